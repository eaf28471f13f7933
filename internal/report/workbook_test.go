package report

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/shopspring/decimal"
	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/testenv"
)

// A readBack is a workbook that was written and opened again.
type readBack struct {
	*excelize.File
	t   *testing.T
	raw []byte
}

func written(t *testing.T, r *writeoff.Report, language Language) readBack {
	t.Helper()
	return writtenBy(t, func(w io.Writer) error { return WriteWorkbook(w, r, language, nil) })
}

func writtenBy(t *testing.T, write func(io.Writer) error) readBack {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return readBack{must(excelize.OpenReader(bytes.NewReader(out.Bytes()))), t, out.Bytes()}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (b readBack) rows(sheet string) [][]string {
	return must(b.GetRows(sheet, excelize.Options{RawCellValue: true}))
}

func (b readBack) part(name string) string {
	return string(must(fs.ReadFile(must(zip.NewReader(bytes.NewReader(b.raw), int64(len(b.raw)))), name)))
}

// wantRows checks that the sheet has rows that begin so, with | between cells.
func (b readBack) wantRows(sheet string, wanted ...string) {
	b.t.Helper()
	var text string
	for _, row := range b.rows(sheet) {
		text += "\n" + strings.Join(row, "|") + "|"
	}
	for _, want := range wanted {
		if !strings.Contains(text, "\n"+want) {
			b.t.Errorf("%s has no row %q:%s", sheet, want, text)
		}
	}
}

// at names the cell of a table's record, counted from zero, under a heading.
func (b readBack) at(sheet, heading string, record int) string {
	b.t.Helper()
	i := slices.Index(b.rows(sheet)[headerRow-1], heading)
	if i < 0 {
		b.t.Fatalf("%s has no column %q", sheet, heading)
	}
	return columnName(i+1) + strconv.Itoa(headerRow+1+record)
}

// column returns the cells under a heading, as far as the blank row before the totals.
func (b readBack) column(sheet, heading string) (cells []string) {
	rows := b.rows(sheet)
	i := slices.Index(rows[headerRow-1], heading)
	for _, row := range rows[headerRow:] {
		if len(row) == 0 {
			break
		}
		cells = append(cells, append(row, make([]string, i+1)...)[i])
	}
	return cells
}

func TestSummaryHoldsTheFiguresAndWhatIsMissing(t *testing.T) {
	b := written(t, smallMonth(), English)
	b.wantRows(b.GetSheetName(0),
		"These figures may be incomplete",
		"Stock written off|east|north|Unassigned|Total|",
		"Expired|1234367|0|700|1235067|", "Damaged|0|4321|0|4321|", "Count gain|-2500|0|0|-2500|", "Stock total|1231867|4321|700|1236888|",
		"Loss on scrapped machines|0|87000|0|87000|",
		"Unvalued lines|0|1|0|1|", "Duplicates (the other booking counts)|1|0|0|1|",
		"Quarantined rows||||1|", "Held loads||||1|", "Refused loads||||0|", "Pending loads||||1|",
		"First day||||46082|", "Revision||||57|", "Configuration||||3fa9c41e07b2|",
	)
	if !strings.Contains(b.part("xl/worksheets/sheet1.xml"), "<v>1236888</v>") {
		t.Error("the stock total is not stored as a whole number")
	}
	if chart := b.part("xl/charts/chart1.xml"); strings.Count(chart, "<ser>") != 3 || !strings.Contains(chart, "!$D$7:$D$9") {
		t.Errorf("the chart does not draw each bottler's reasons: %s", chart)
	}
	bottom := must(strconv.Atoi(regexp.MustCompile(`<xdr:to>.*?<xdr:row>(\d+)`).FindStringSubmatch(b.part("xl/drawings/drawing1.xml"))[1]))
	if next := slices.IndexFunc(b.rows("Summary"), func(r []string) bool { return len(r) > 0 && strings.HasPrefix(r[0], "Scrapped") }); bottom >= next {
		t.Errorf("the chart reaches row %d, over the table in row %d", bottom, next)
	}
}

func TestSheetsListEverything(t *testing.T) {
	b := written(t, smallMonth(), English)
	b.wantRows("By branch", "north|仙台|0|4321|0|4321|65|1|1|1|87000|", "Unassigned|Unassigned|700|")
	b.wantRows("By route", "east|品川|品川01|1234367|0|-2500|1231867|18510|3|0|0|0|route-1|101001|R1|", "Unassigned|Unassigned|Unknown (host 101001)|700|")
	b.wantRows("By product", "緑茶 500ml|1235067|0|0|1235067|18558.5|3|0|product-1|00042|000000000000100042|", "Unknown (host 09999)|0|0|0|0|0|0|1|")
	b.wantRows("Lines",
		"46082|host|000000000001|east|品川|Expired|Valued|18551|66.55|1234567|緑茶 500ml|product-1|00042|000000000000100042|00042|"+
			"株式会社山田製作所|machine-7|F-1, F-2|00975934|10000007|00975934|品川01|route-1|101001|R1|101001|18551|units|6655|100|sap|||||1|host/HHT_20260331.dat|1|",
		"46087|host|000000000006|east|品川|Expired|Duplicate|4|||", "46088|host|000000000007|north|仙台|Damaged|Unvalued||||||||09999|",
		"Total|||||||||1236888|")
	b.wantRows("Scrapped machines", "46089|sap|10000007|north|仙台|600000|510000|3000|87000|", "Total|||||600000|510000|3000|87000|")
	b.wantRows("Exceptions",
		"Held load|Left out|it would retire 98% of the records|Check the delivery", "Pending load|Left out|It has been received",
		`Quarantined row|Left out|the kind "77"`, "Unknown product|Left out|No product had the number 09999 on this date.|Load a product master",
		"Original missing|Counted|It reverses line 000000000900,", "Reversed twice|Counted|")
}

func TestCellsAreTyped(t *testing.T) {
	r := smallMonth()
	r.Currency, r.Decimals, r.Lines[3].Amount = "USD", 2, some("-1234567890.10")
	b := written(t, r, English)
	for heading, want := range map[string]struct {
		shown string
		kind  excelize.CellType
	}{
		"Date": {"2026-03-04", excelize.CellTypeUnset}, "Quantity (units)": {"-38", excelize.CellTypeUnset},
		"Amount": {"-1,234,567,890.10", excelize.CellTypeUnset}, "Unit cost": {"66.55", excelize.CellTypeUnset},
		"Line ID": {"000000000004", excelize.CellTypeInlineString}, "Product no. (sap)": {"000000000000100077", excelize.CellTypeInlineString},
	} {
		at := b.at("Lines", heading, 3)
		shown, kind := strings.TrimSpace(must(b.GetCellValue("Lines", at))), must(b.GetCellType("Lines", at))
		if shown != want.shown || kind != want.kind {
			t.Errorf("%s shows %q as type %d, want %v", heading, shown, kind, want)
		}
		if width := must(b.GetColWidth("Lines", at[:1])); width < float64(len(shown)+padding) {
			t.Errorf("%s is %v wide, too narrow for %q", heading, width, shown)
		}
	}
	if got := b.column("Lines", "Amount")[3]; got != "-1234567890.1" {
		t.Errorf("the amount is stored as %s", got)
	}
	if width := must(b.GetColWidth("Lines", b.at("Lines", "Site", 0)[:1])); width < 18+padding {
		t.Errorf("nine wide characters have a column %v wide", width)
	}
}

func TestEverySheetTiesToTheSummary(t *testing.T) {
	r := busyMonth(400)
	var want decimal.Decimal
	for _, l := range r.Lines {
		want = want.Add(l.Amount.Decimal)
	}
	b := written(t, r, English)
	for sheet, heading := range map[string]string{
		"By branch": "Stock total", "By route": "Stock total", "By product": "Stock total", "Lines": "Amount", "Control totals": "Stock total",
	} {
		var got decimal.Decimal
		for _, cell := range b.column(sheet, heading) {
			got = got.Add(dec("0" + cell))
		}
		if !got.Equal(want) {
			t.Errorf("%s adds up to %s, want %s", sheet, got, want)
		}
	}
}

func TestControlTotalsShowWhatDoesNotTie(t *testing.T) {
	const notice = "The loads do not tie"
	b := written(t, smallMonth(), English)
	b.wantRows("Control totals",
		"host/HHT_20260331.dat|1|hht|1000|1000|2|1|30|956|4|5|1|1|0|0|1236888|0|", "sap/RETIRE_20260331.csv|2|retirements||3|0|0|2|0|0|0|0|0|1|0|0|87000|",
		"Summary sheet||||||||||5|1|1|1||1236888|87000|", "Difference||||||||||0|0|0|0||0|0|")
	if strings.Contains(b.part("xl/worksheets/sheet1.xml"), notice) {
		t.Error("the summary doubts loads that tie")
	}

	lostRows := smallMonth()
	lostRows.Loads[0].Rows += 3
	b = written(t, lostRows, English)
	b.wantRows("Summary", notice)
	if got := b.column("Control totals", "Rows unaccounted"); !slices.Equal(got, []string{"3", "0"}) {
		t.Errorf("rows unaccounted: %v", got)
	}

	lostLoad := smallMonth()
	lostLoad.Loads = lostLoad.Loads[:1]
	b = written(t, lostLoad, English)
	b.wantRows("Summary", notice)
	b.wantRows("Control totals", "Difference||||||||||0|0|0|-1||0|-87000|")
}

func TestPartialViewClaimsNoRowCounts(t *testing.T) {
	r := smallMonth()
	r.Partial, r.Quarantined, r.Loads = true, nil, []writeoff.LoadCount{{Load: 1, File: "a"}, {Load: 2, File: "b"}}
	b := written(t, r, English)
	b.wantRows("Summary", "Partial view", "Quarantined rows||||not in this view|")
	b.wantRows("Lines", "1 March 2026 to 31 March 2026  |  Amounts in JPY  |  Partial view|")
	b.wantRows("Control totals", "File|Load|Feed|Valued lines|", "Difference|||0|0|0|0|0|0|")
	if strings.Contains(b.part("xl/worksheets/sheet1.xml"), "do not tie") {
		t.Error("the summary takes hidden row counts for a difference")
	}
}

func TestEmptyPeriod(t *testing.T) {
	b := written(t, emptyMonth(), English)
	b.wantRows("Summary", "No write-off and no scrapped machine", "Expired|0|", "Stock total|0|", "Loss on scrapped machines|0|")
	for _, sheet := range b.GetSheetList()[1:] {
		b.wantRows(sheet, "None in this period.")
	}
	written(t, &writeoff.Report{}, Japanese).wantRows("総括表", "廃棄・差異合計|0|")
}

func TestLinesContinueOnFurtherSheets(t *testing.T) {
	const limit = 40
	for lines, sheets := range map[int][]string{33: {"Lines"}, 34: {"Lines", "Lines (2)"}, 99: {"Lines", "Lines (2)", "Lines (3)"}} {
		r := busyMonth(lines)
		b := writtenBy(t, newBook(r, English, limit).write)
		names := slices.DeleteFunc(b.GetSheetList(), func(name string) bool { return !strings.HasPrefix(name, "Lines") })
		if !slices.Equal(names, sheets) {
			t.Fatalf("%d lines are on %q", lines, names)
		}
		var ids []string
		for _, name := range names {
			if n := len(b.rows(name)); n > limit {
				t.Errorf("%s has %d rows", name, n)
			}
			ids = append(ids, b.column(name, "Line ID")...)
		}
		if !slices.EqualFunc(ids, r.Lines, func(id string, l *line) bool { return id == l.LineID }) {
			t.Errorf("%d lines came back as %v", lines, ids)
		}
		b.wantRows(names[len(names)-1], "Total|||||||||"+r.Totals().All.Amount.String())
	}
}

func TestEveryTableIsFrozenFilterableAndPrints(t *testing.T) {
	for _, language := range []Language{English, Japanese} {
		b := written(t, smallMonth(), language)
		for i, sheet := range b.GetSheetList() {
			xml := b.part("xl/worksheets/sheet" + strconv.Itoa(i+1) + ".xml")
			wanted := []string{`fitToPage="true"`, `paperSize="9"`, `fitToWidth=`, "&amp;P", "3fa9c41e07b2", strconv.Itoa(len(b.rows(sheet))) + `"></dimension>`}
			if i > 0 {
				wanted = append(wanted, `state="frozen"`, `ySplit="5"`, `<autoFilter ref="$A$5:`)
				header := b.rows(sheet)[headerRow-1]
				if len(slices.Compact(slices.Sorted(slices.Values(header)))) != len(header) {
					t.Errorf("%s repeats a heading: %q", sheet, header)
				}
				if !slices.ContainsFunc(b.GetDefinedName(), func(n excelize.DefinedName) bool {
					return n.Name == "_xlnm.Print_Titles" && n.Scope == sheet && strings.HasSuffix(n.RefersTo, "!$5:$5")
				}) {
					t.Errorf("%s does not repeat its header in print", sheet)
				}
			}
			for _, want := range wanted {
				if !strings.Contains(xml, want) {
					t.Errorf("%s lacks %s", sheet, want)
				}
			}
		}
	}
}

func TestTextFromASourceStaysText(t *testing.T) {
	testenv.Seed()
	piece := rapid.OneOf(rapid.StringN(1, 3, -1), rapid.SampledFrom([]string{
		"=1+1", "@A1", "_x000D_", "_x005F", "x0041_", "_", "\r", "\n", "\t", " ", "\x00", "\x1b", "\uffff", "<f>", "&amp;", "]]>", `"`, "𠮷",
	}))
	var texts []string
	rapid.Check(t, func(t *rapid.T) { texts = append(texts, strings.Join(rapid.SliceOfN(piece, 1, 6).Draw(t, "text"), "")) })
	r := busyMonth(len(texts))
	for i, text := range texts {
		r.Lines[i].Note, r.Lines[i].Scope.Branch, r.Lines[i].Product.Name = text, text, text
		r.Quarantined = append(r.Quarantined, writeoff.QuarantinedRow{File: text, Place: text, Cause: text})
	}
	r.Lines[0].Scope.Bottler = "=1+1"
	b := written(t, r, English)
	for i, got := range b.column("Lines", "Note") {
		if got != texts[i] {
			t.Errorf("%q came back as %q", texts[i], got)
		}
	}
	for i, sheet := range b.GetSheetList() {
		if len(b.rows(sheet)) < headerRow || strings.Contains(b.part("xl/worksheets/sheet"+strconv.Itoa(i+1)+".xml"), "<f>") {
			t.Errorf("%s is unreadable or has a formula", sheet)
		}
	}
}

func TestTextThatNoCellCanHold(t *testing.T) {
	r := smallMonth()
	r.Lines[0].Note, r.Lines[1].Note, r.Lines[2].Note = strings.Repeat("𠮷", 20000), strings.Repeat("あ", excelize.TotalCellChars), "a\xffb"
	notes := written(t, r, English).column("Lines", "Note")
	if n := len(utf16.Encode([]rune(notes[0]))); n != excelize.TotalCellChars || !strings.HasSuffix(notes[0], "𠮷…") {
		t.Errorf("long text was cut to %d units, or with no mark", n)
	}
	if notes[1] != r.Lines[1].Note {
		t.Error("text that just fits was cut")
	}
	if notes[2] != "a\ufffdb" {
		t.Errorf("a stray byte came back as %q", notes[2])
	}
}

func TestEveryProblemIsExplained(t *testing.T) {
	for _, p := range []writeoff.Problem{
		writeoff.UnknownProduct, writeoff.NoCost, writeoff.NoCaseSize, writeoff.OriginalUnvalued, writeoff.TwinDiffers,
		writeoff.TwinNotReversed, writeoff.UnknownMachine, writeoff.UnknownRoute, writeoff.OriginalMissing, writeoff.ReversedTwice,
	} {
		for _, language := range []Language{English, Japanese} {
			if e := language.explain(p); !strings.Contains(e.cause, "{}") || e.remedy == "" {
				t.Errorf("%s in %s: %+v", p, language, e)
			}
		}
	}
}

func TestSameReportGivesSameSheets(t *testing.T) {
	first, second := written(t, busyMonth(100), Japanese), written(t, busyMonth(100), Japanese)
	for _, sheet := range first.GetSheetList() {
		if !slices.EqualFunc(first.rows(sheet), second.rows(sheet), slices.Equal) {
			t.Errorf("%s differs between two workbooks of one report", sheet)
		}
	}
}

var errDiskFull = errors.New("disk full")

type smallDisk int

func (d *smallDisk) Write(p []byte) (int, error) {
	if *d -= smallDisk(len(p)); *d < 0 {
		return 0, errDiskFull
	}
	return len(p), nil
}

func TestAFailedWriteIsReported(t *testing.T) {
	r := busyMonth(2000)
	for _, room := range []smallDisk{0, 20_000, 100_000} {
		if err := WriteWorkbook(new(room), r, English, nil); !errors.Is(err, errDiskFull) {
			t.Errorf("workbook with room for %d bytes: %v", room, err)
		}
		if err := WriteCSV(new(room), r); !errors.Is(err, errDiskFull) {
			t.Errorf("CSV with room for %d bytes: %v", room, err)
		}
	}
}

func TestParseLanguage(t *testing.T) {
	if language, err := ParseLanguage("ja"); language != Japanese || err != nil {
		t.Errorf("ja gave %q, %v", language, err)
	}
	if _, err := ParseLanguage("jp"); err == nil || !strings.Contains(err.Error(), "use en or ja") {
		t.Errorf("jp gave %v", err)
	}
}
