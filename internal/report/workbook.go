// Package report writes a write-off report as a workbook for finance and as CSV for scripts, and exports in each format.
package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
)

// WriteWorkbook writes the report as an Excel workbook, summary first. Every figure is a stored number: the workbook
// has no formula, so it shows the same in every program and for ever. The report must be sorted. Progress, unless it is
// nil, is told now and then how many of all rows have been written.
func WriteWorkbook(w io.Writer, r *writeoff.Report, language Language, progress func(written, all int)) error {
	b := newBook(r, language, excelize.TotalRows)
	b.progress = progress
	if err := b.write(w); err != nil {
		return fmt.Errorf("writing the workbook: %w", err)
	}
	return nil
}

// A book lays one report out in one language.
type book struct {
	Language
	report  *writeoff.Report
	totals  writeoff.Totals
	reasons map[string]string
	// sheetRows is the most rows that a sheet can hold.
	sheetRows int
	progress  func(written, all int)
}

func newBook(r *writeoff.Report, language Language, sheetRows int) *book {
	b := &book{Language: language, report: r, totals: r.Totals(), reasons: map[string]string{}, sheetRows: sheetRows}
	for _, reason := range r.Reasons {
		b.reasons[reason.Name] = cmp.Or(b.say(reason.Label.English, reason.Label.Japanese), reason.Label.English)
	}
	return b
}

func (b *book) write(w io.Writer) error {
	file := excelize.NewFile()
	defer file.Close()
	styles, err := newStyles(file, b.Language, int(b.report.Decimals))
	if err != nil {
		return err
	}
	// Column widths are counted in digits of the default font, so it is one that every system has or stands in for.
	if err := file.SetDefaultFont(English.font()); err != nil {
		return err
	}
	if err := file.SetDocProps(b.properties()); err != nil {
		return err
	}
	lines := make(chan []sheet, 1)
	go func() { lines <- b.lineTable().sheets(b) }()
	exceptions, control := b.Exceptions(b.report), b.control()
	outliers, posted := b.report.Outliers(), b.report.PostedTie()
	sheets := slices.Concat(
		[]sheet{b.summary(exceptions, control, posted)},
		b.branchTable().sheets(b), b.routeTable().sheets(b), b.productTable().sheets(b),
		ifAny(b, b.outlierTable(outliers)), <-lines, b.scrapTable().sheets(b), ifAny(b, b.adjustmentTable()),
		b.exceptionTable(exceptions).sheets(b), b.controlTable(control).sheets(b),
		ifAny(b, b.postedTable(posted)), ifAny(b, b.ledgerTable()), ifAny(b, b.closingTable()),
	)
	if b.progress != nil {
		watch(sheets, b.progress)
	}
	if err := file.SetSheetName(file.GetSheetName(0), sheets[0].name); err != nil {
		return err
	}
	for _, s := range sheets {
		if err := s.setUp(file, b.footer()); err != nil {
			return fmt.Errorf("sheet %s: %w", s.name, err)
		}
	}
	// A chart adds these in a map's order, and a closed month's workbook must be the same to the byte.
	types := file.ContentTypes.Defaults
	sort.Slice(types, func(i, j int) bool { return types[i].Extension < types[j].Extension })
	return save(w, file, sheets, styles)
}

// ifAny leaves out a table that has no records.
func ifAny[T any](b *book, t table[T]) []sheet {
	if len(t.records) == 0 {
		return nil
	}
	return t.sheets(b)
}

// watch makes sheets tell of their rows as they are written.
func watch(sheets []sheet, progress func(written, all int)) {
	const every = 1 << 12
	written, all := 0, 0
	for i, s := range sheets {
		all += s.length
		sheets[i].written = func(rows int) {
			if written += rows; written/every != (written-rows)/every {
				progress(written, all)
			}
		}
	}
}

func (b *book) title() string {
	return b.say("Write-off report", "在庫廃棄・自販機除却報告書")
}

func (b *book) properties() *excelize.DocProperties {
	revised := b.report.RevisedAt.UTC().Format(time.RFC3339)
	return &excelize.DocProperties{
		Title: b.title() + " " + b.period(), Creator: "Nayose", Language: string(b.Language), Created: revised, Modified: revised,
	}
}

func (b *book) period() string {
	day := func(d model.Date) string {
		if d == 0 {
			return "…"
		}
		return d.In(time.UTC).Format(b.say("2 January 2006", "2006年1月2日"))
	}
	return day(b.report.Period.From) + b.say(" to ", "～") + day(b.report.Period.To)
}

// caption stands under every sheet's title, so that a sheet passed on alone still says what it covers.
func (b *book) caption() string {
	unit := b.report.Currency
	if unit == "JPY" {
		unit = b.say(unit, "円")
	}
	caption := fmt.Sprintf(b.say("%s  |  Amounts in %s", "対象期間：%s　（金額単位：%s）"), b.period(), unit)
	s := b.report.Selection
	for _, selected := range [][2]string{
		{b.say("Bottler", "ボトラー"), s.Bottler}, {b.say("Branch", "営業所"), s.Branch}, {b.say("Route", "ルート"), s.Route},
		{b.say("Machine", "自販機"), s.Machine}, {b.say("Product", "商品"), s.Product},
	} {
		if selected[1] != "" {
			caption += fmt.Sprintf(b.say("  |  %s: %s", "　%s：%s"), selected[0], b.assigned(writeoff.Selected(selected[1])))
		}
	}
	if b.closed() {
		caption += b.say("  |  Closed", "　【締め済】")
	}
	if b.report.Partial {
		caption += b.say("  |  Partial view", "　※閲覧権限の範囲のみ")
	}
	return caption
}

// footer is in Excel's notation, where & starts a code.
func (b *book) footer() string {
	return fmt.Sprintf(b.say("&L&8%s  |  Revision %d  |  Configuration %s&R&8&A  |  Page &P of &N", "&L&8%s　リビジョン %d　設定 %s&R&8&A　&P / &N ページ"),
		b.title()+" "+b.period(), b.report.Revision, strings.ReplaceAll(b.report.Configuration, "&", "&&"))
}

func (b *book) closed() bool { return !b.report.Open && len(b.report.Closings) > 0 }

// whole reports whether the report holds every line of its loads, and so can account for their rows.
func (b *book) whole() bool { return !b.report.Partial && !b.report.Extract }

func (b *book) reason(name string) string { return cmp.Or(b.reasons[name], name) }
