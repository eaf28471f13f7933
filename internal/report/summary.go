package report

import (
	"fmt"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/nayose-mdm/nayose/domain/writeoff"
)

const (
	// summaryWidth is the least width of the summary, which then fills a page, and labelWidth that of its labels.
	summaryWidth, labelWidth = 92, 40
	chartRows                = 14
)

// A summary is the first sheet as it is built: a label, a column for each bottler, and one for the total.
type summary struct {
	*book
	rows  []row
	spans []span
}

func (b *book) summary(exceptions []Exception, c control, posted writeoff.PostedTie) sheet {
	s := &summary{book: b}
	s.add(titleHeight, text(b.title()).in(title))
	s.add(rowHeight, text(b.caption()).in(caption))
	s.add(gapHeight)
	for _, notice := range append(b.notices(exceptions, c), b.tieNotices(posted)...) {
		s.add(headerHeight, notice)
		s.spans = append(s.spans, span{len(s.rows), 1})
	}

	s.section(b.say("Stock written off", "在庫廃棄・棚卸差異"))
	header := len(s.rows)
	for _, reason := range b.report.Reasons {
		s.figures(b.reason(reason.Name), body, func(t *writeoff.Total) cell { return amount(t.ByReason[reason.Name]) })
	}
	s.figures(b.stockTotal(), total, func(t *writeoff.Total) cell { return amount(t.Amount) })
	if len(b.report.Adjustments) > 0 {
		s.figures(b.adjusted(), body, func(t *writeoff.Total) cell { return amount(t.Adjusted) })
		s.figures(b.booked(), total, func(t *writeoff.Total) cell { return amount(t.Booked()) })
	}

	result, charted := sheet{name: b.say("Summary", "総括表")}, b.totals.All.Valued > 0
	if charted {
		s.add(gapHeight)
		result.chartRow = len(s.rows) + 1
		for range chartRows {
			s.add(rowHeight)
		}
	}

	s.section(b.say("Scrapped machines (apart from stock)", "自販機除却（在庫とは別集計）"))
	s.figures(b.machinesScrapped(), body, func(t *writeoff.Total) cell { return count(t.Scrapped) })
	s.figures(b.scrapLoss(), total, func(t *writeoff.Total) cell { return amount(t.Loss) })
	if b.adjustsScrap() {
		s.figures(b.adjusted(), body, func(t *writeoff.Total) cell { return amount(t.AdjustedLoss) })
		s.figures(b.booked(), total, func(t *writeoff.Total) cell { return amount(t.BookedLoss()) })
	}

	s.addPrior()
	s.addPosted(posted)
	s.addOmissions()
	s.addBasis()

	result.rows, result.length, result.spans, result.widths = slices.Values(s.rows), len(s.rows), s.spans, s.widths()
	if charted {
		result.chart = b.chart(result, header)
	}
	return result
}

// notices tell a reader, before any figure, how far the figures can be relied on.
func (b *book) notices(exceptions []Exception, c control) []cell {
	var notices []cell
	warn := func(english, japanese string) { notices = append(notices, prose(b.say(english, japanese)).in(warning)) }
	r := b.report
	if r.Partial {
		warn("Partial view: these figures hold only the lines that your access lets you see.",
			"閲覧権限の範囲内の明細のみを集計しています。全社の合計ではありません。")
	}
	if slices.ContainsFunc(r.Closings, func(c writeoff.Closing) bool { return c.Override != "" }) {
		warn("A month was closed although something was missing. The reason is under Closes.", "未解決の事項を残して締めた月があります。理由は「締め記録」シートをご確認ください。")
	}
	if r.Open && len(r.Closings) > 0 {
		warn("Only part of this report is closed. The rest can still change.", "締め済は一部のみです。その他の数値は今後変わることがあります。")
	}
	switch {
	case b.totals.All.Unvalued > 0 || len(r.Quarantined) > 0 || len(r.Unapplied) > 0:
		warn("These figures may be incomplete: some lines, rows or loads are left out.\nThey are counted below and listed under Exceptions.",
			"集計に含まれていない明細・行・ファイルがあります。件数は下表、詳細は「要確認事項」シートをご確認ください。")
	case len(exceptions) > 0:
		warn("Some lines need checking. They are listed under Exceptions.", "確認が必要な明細があります。「要確認事項」シートをご確認ください。")
	}
	if !b.ties(c) {
		warn("The loads do not tie to these figures. The differences are under Control totals.",
			"取込ファイルと集計結果が一致していません。「件数・金額照合」シートの差異をご確認ください。")
	}
	if len(r.Lines) == 0 && len(r.Scrapped) == 0 {
		notices = append(notices, prose(b.say("No write-off and no scrapped machine was found in this period.", "対象期間の在庫廃棄・自販機除却はありません。")).in(total))
	} else if len(notices) == 0 {
		notices = append(notices, prose(b.say("No line is unvalued, no row or load is left out, and the loads tie to these figures.",
			"未評価の明細・エラー行・未反映のファイルはなく、取込ファイルと集計結果は一致しています。")).in(total))
	}
	return notices
}

func (s *summary) addPrior() {
	if s.report.Prior == nil {
		if s.closed() {
			s.add(rowHeight)
			s.add(rowHeight, text(s.say("The period before is not shown, since part of it was never closed.", "前期間は締めの対象外の月を含むため、記載していません。")).in(caption))
		}
		return
	}
	s.section(s.prior() + s.say(": ", "：") + s.report.Prior.Name)
	for _, reason := range s.report.Reasons {
		s.figures(s.reason(reason.Name), body, func(t *writeoff.Total) cell { return amount(t.PriorByReason[reason.Name]) })
	}
	s.figures(s.say("Stock total then", "前期間の廃棄・差異合計"), total, func(t *writeoff.Total) cell { return amount(t.Prior) })
	s.figures(s.change(), body, func(t *writeoff.Total) cell { return amount(t.Change()) })
	s.figures(s.say("Loss on scrapped machines then", "前期間の自販機除却損"), body, func(t *writeoff.Total) cell { return amount(t.PriorLoss) })
}

func (s *summary) addPosted(tie writeoff.PostedTie) {
	if tie.Lines == 0 {
		return
	}
	s.add(rowHeight)
	s.add(rowHeight, text(s.say("Lines that carry the ERP's amount", "ERP計上額との照合")).in(section))
	s.fact(s.say("Lines", "件数"), count(int64(tie.Lines)))
	s.fact(s.ours(), amount(tie.Ours))
	s.fact(s.postedByERP(), amount(tie.Posted))
	s.fact(s.difference(), flagged(amount(tie.Ours.Sub(tie.Posted))))
}

func (s *summary) addOmissions() {
	s.section(s.say("Left out of these figures", "集計に含まれないもの（件数）"))
	s.figures(s.say("Unvalued lines", "未評価の明細"), body, func(t *writeoff.Total) cell { return flagged(count(t.Unvalued)) })
	s.figures(s.say("Duplicates (the other booking counts)", "重複の明細（重複先で計上済）"), body, func(t *writeoff.Total) cell { return count(t.Duplicates) })
	quarantined := flagged(count(int64(len(s.report.Quarantined))))
	if s.report.Partial {
		quarantined = text(s.say("not in this view", "権限外")).in(figureText)
	}
	if s.closed() { // What was missing at the close is under Closes.
		return
	}
	s.fact(s.say("Quarantined rows", "エラー行"), quarantined)
	loads := map[string]int64{}
	for _, load := range s.report.Unapplied {
		loads[load.Status]++
	}
	s.fact(s.say("Held loads", "保留中のファイル"), flagged(count(loads["held"])))
	s.fact(s.say("Refused loads", "取込エラーのファイル"), flagged(count(loads["refused"])))
	s.fact(s.say("Pending loads", "処理待ちのファイル"), flagged(count(loads["pending"])))
}

func (s *summary) addBasis() {
	r := s.report
	s.add(rowHeight)
	s.add(rowHeight, text(s.say("Basis", "出力条件")).in(section))
	s.fact(s.say("First day", "期間開始日"), date(r.Period.From))
	s.fact(s.say("Last day", "期間終了日"), date(r.Period.To))
	s.fact(s.say("Revision", "リビジョン"), serial(r.Revision))
	s.fact(fmt.Sprintf(s.say("Revised at (UTC%s)", "データ更新日時（UTC%s）"), r.RevisedAt.Format("-07:00")), moment(r.RevisedAt))
	s.fact(s.say("Configuration", "設定"), text(r.Configuration).in(figureText))
}

func (s *summary) add(height int, cells ...cell) { s.rows = append(s.rows, row{cells, height}) }

func (s *summary) section(name string) {
	cells := []cell{text(name).in(heading)}
	for _, bottler := range s.totals.Bottlers {
		cells = append(cells, text(s.assigned(bottler.Scope.Bottler)).in(figureHeading))
	}
	s.add(rowHeight)
	s.add(rowHeight+4, append(cells, text(s.total()).in(figureHeading))...)
}

// figures adds a row with a figure for each bottler and for all.
func (s *summary) figures(label string, l look, figure func(*writeoff.Total) cell) {
	cells := []cell{text(label)}
	for _, bottler := range s.totals.Bottlers {
		cells = append(cells, figure(&bottler.Total))
	}
	s.add(rowHeight, dressed(l, append(cells, figure(&s.totals.All)))...)
}

// fact adds a row with a value that belongs to no bottler.
func (s *summary) fact(label string, value cell) {
	s.add(rowHeight, slices.Concat([]cell{text(label)}, make([]cell, len(s.totals.Bottlers)), []cell{value})...)
}

// widths makes the bottlers' columns alike.
func (s *summary) widths() []int {
	columns := len(s.totals.Bottlers) + 1
	label, bottler, last := labelWidth, 0, 0
	for _, r := range s.rows {
		if len(r.cells) <= columns {
			continue
		}
		room := func(c cell) int { return c.room(int(s.report.Decimals)) }
		label, last = max(label, room(r.cells[0])), max(last, room(r.cells[columns]))
		for _, c := range r.cells[1:columns] {
			bottler = max(bottler, room(c))
		}
	}
	share := (summaryWidth - label) / columns
	return slices.Concat([]int{label}, slices.Repeat([]int{max(bottler, share)}, columns-1), []int{max(last, share)})
}

// chart draws the table under the header row: a group of columns for each reason, a colour for each bottler.
func (b *book) chart(s sheet, header int) *excelize.Chart {
	// These are how excelize reckons the sheet's cells when it ties the chart's corners to them.
	const pixelsPerDigit, pixelsPerRow = 8, 18
	font := excelize.Font{Family: b.font(), Size: 9, Color: grey}
	reasons := func(column string) string {
		return fmt.Sprintf("'%[1]s'!$%[2]s$%[3]d:$%[2]s$%[4]d", s.name, column, header+1, header+len(b.report.Reasons))
	}
	name := b.say("Stock written off, by reason and bottler", "在庫廃棄・棚卸差異（事由別・ボトラー別）")
	chart := &excelize.Chart{
		Type:       excelize.Col,
		Title:      excelize.ChartTitle{Paragraph: []excelize.RichTextRun{{Text: name, Font: &excelize.Font{Family: b.font(), Size: 10, Bold: true, Color: navy}}}},
		Format:     excelize.GraphicOptions{AltText: name},
		Dimension:  excelize.ChartDimension{Width: uint(sum(s.widths)*pixelsPerDigit - pixelsPerDigit), Height: chartRows * pixelsPerRow},
		Legend:     excelize.ChartLegend{Position: "bottom", Font: &font},
		Border:     excelize.LineOptions{Type: excelize.LineNone},
		VaryColors: new(false),
		GapWidth:   new(uint(80)),
		XAxis:      excelize.ChartAxis{Font: font, TickLabelPosition: excelize.ChartTickLabelLow},
		YAxis:      excelize.ChartAxis{Font: font, MajorGridLines: true, NumFmt: excelize.ChartNumFmt{CustomNumFmt: b.signed("#,##0")}},
	}
	for i := range b.totals.Bottlers {
		column := columnName(i + 2)
		chart.Series = append(chart.Series, excelize.ChartSeries{
			Name: fmt.Sprintf("'%s'!$%s$%d", s.name, column, header), Categories: reasons("A"), Values: reasons(column),
			Fill: solid(seriesColours[i%len(seriesColours)]),
		})
	}
	return chart
}
