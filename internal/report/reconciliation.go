package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"github.com/xuri/excelize/v2"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/reconciler"
)

// WriteReconciliation writes a reconciliation as an Excel workbook, summary first. Like the write-off workbook, it has
// no formula.
func WriteReconciliation(w io.Writer, r *reconciler.Report, language Language) error {
	s := &statement{Language: language, report: r, places: r.Rules.Fields[0].Places()}
	p := paper{language, s.caption(), int(s.places), excelize.TotalRows}
	sheets := slices.Concat(s.outcomeTable().on(p), s.dayTable().on(p), s.routeTable().on(p), s.machineTable().on(p), s.breakTable().on(p))
	return p.write(w, s.title(), r.Revision, sheets)
}

// A statement lays one reconciliation out in one language.
type statement struct {
	Language
	report *reconciler.Report
	places int32
}

func (s *statement) title() string {
	return fmt.Sprintf(s.say("Reconciliation: %s", "照合結果：%s"), s.report.Name)
}

func (s *statement) caption() string {
	r, period := s.report, s.report.Period
	if len(r.Days) > 0 {
		period = model.Period{From: cmp.Or(period.From, r.Days[0].Date), To: cmp.Or(period.To, r.Days[len(r.Days)-1].Date)}
	}
	caption := fmt.Sprintf(s.say("%s to %s  |  Live: %s  |  Final: %s", "対象期間：%s～%s　速報：%s　確定：%s"),
		cmp.Or(period.From.String(), "…"), cmp.Or(period.To.String(), "…"), r.Rules.Live, r.Rules.Final)
	if r.Partial {
		caption += s.say("  |  Partial view", "　※閲覧権限の範囲のみ")
	}
	if r.Stale() {
		caption = s.say("OUT OF DATE (see By day)  |  ", "【再照合待ちの日があります（日別を参照）】　") + caption
	}
	return caption
}

func (s *statement) outcome(o reconcile.Outcome) string {
	switch o {
	case reconcile.Matched:
		return s.say("Matched", "一致")
	case reconcile.Pending:
		return s.say("Pending", "確定待ち")
	case reconcile.Corrected:
		return s.say("Corrected", "訂正")
	case reconcile.OnlyFinal:
		return s.say("Only final", "確定のみ")
	case reconcile.OnlyLive:
		return s.say("Only live", "速報のみ")
	case reconcile.Duplicated:
		return s.say("Duplicated", "重複")
	case reconcile.Reversed:
		return s.say("Reversed", "取消")
	}
	return ""
}

func (s *statement) money(units int64) cell { return amount(decimal.New(units, -s.places)) }

func (s *statement) sideColumns() []column[reconcile.Tally] {
	type tally = reconcile.Tally
	return []column[tally]{
		summed(s.say("Live lines", "速報件数"), func(t *tally) cell { return count(t.LiveLines) }),
		summed(s.say("Live amount", "速報金額"), func(t *tally) cell { return s.money(t.LiveAmount) }),
		summed(s.say("Final lines", "確定件数"), func(t *tally) cell { return count(t.FinalLines) }),
		summed(s.say("Final amount", "確定金額"), func(t *tally) cell { return s.money(t.FinalAmount) }),
		summed(s.say("Final less live", "差額（確定－速報）"), func(t *tally) cell { return s.money(t.FinalAmount - t.LiveAmount) }),
	}
}

func (s *statement) subtotalColumns() (columns []column[reconcile.Subtotal]) {
	for i, outcome := range reconcile.Outcomes {
		columns = append(columns, summed(s.outcome(outcome), func(t *reconcile.Subtotal) cell { return count(t.Payments[i]) }))
	}
	return append(columns, through(func(t *reconcile.Subtotal) *reconcile.Tally { return &t.All }, s.sideColumns()...)...)
}

// outcomeTable ties the outcomes to both feeds.
func (s *statement) outcomeTable() table[outcomeRow] {
	totals := s.report.Totals()
	all, ledger := totals.Sum(reconcile.Outcomes), s.report.Ledger
	t := table[outcomeRow]{
		name: s.say("Summary", "サマリー"), title: s.title(), leading: 1, totals: []labelled[outcomeRow]{{s.total(), outcomeRow{Tally: all}}},
		note: s.say("The final feed's values win. A line counts on its own day, and a payment on that of its first line.",
			"確定データの値を正とします。明細はその日付に、決済件数は最初の明細の日付に計上します。"),
		columns: append([]column[outcomeRow]{
			shown(s.say("Outcome", "照合区分"), func(r *outcomeRow) cell { return text(s.outcome(r.outcome)) }),
			summed(s.say("Payments", "決済件数"), func(r *outcomeRow) cell {
				if r.linesOnly {
					return cell{format: asCount}
				}
				return count(r.Payments)
			}),
		}, through(func(r *outcomeRow) *reconcile.Tally { return &r.Tally }, s.sideColumns()...)...),
	}
	for _, outcome := range reconcile.Outcomes {
		t.records = append(t.records, outcomeRow{outcome: outcome, Tally: totals[outcome]})
	}
	if !s.report.Partial {
		gap := reconcile.Tally{
			LiveLines: ledger.LiveLines - all.LiveLines, LiveAmount: ledger.LiveAmount - all.LiveAmount,
			FinalLines: ledger.FinalLines - all.FinalLines, FinalAmount: ledger.FinalAmount - all.FinalAmount,
		}
		t.totals = append(t.totals,
			labelled[outcomeRow]{s.say("Both feeds as loaded", "取込済明細の合計"), outcomeRow{Tally: ledger, linesOnly: true}},
			labelled[outcomeRow]{s.say("Not accounted for", "未照合"), outcomeRow{Tally: gap, linesOnly: true}})
	}
	return t
}

type outcomeRow struct {
	outcome reconcile.Outcome
	reconcile.Tally
	linesOnly bool
}

type dayRow struct {
	reconciler.Day
	reconcile.Subtotal
}

func (s *statement) dayTable() table[dayRow] {
	t := table[dayRow]{
		name: s.say("By day", "日別"), title: s.say("Payments by day", "日別集計"), leading: 1,
		columns: slices.Concat(
			[]column[dayRow]{shown(s.say("Date", "日付"), func(r *dayRow) cell { return date(r.Date) })},
			through(func(r *dayRow) *reconcile.Subtotal { return &r.Subtotal }, s.subtotalColumns()...),
			[]column[dayRow]{shown(s.say("Results", "状態"), func(r *dayRow) cell {
				if r.Stale {
					return text(s.say("Out of date", "再照合待ち")).in(warning)
				}
				return text(s.say("Up to date", "最新"))
			})},
		),
	}
	var all dayRow
	for _, d := range s.report.Days {
		row := dayRow{Day: d}
		for outcome, tally := range d.Totals {
			row.Add(outcome, tally)
		}
		all.Merge(&row.Subtotal)
		t.records = append(t.records, row)
	}
	t.totals = []labelled[dayRow]{{s.total(), all}}
	return t
}

func (s *statement) routeColumns() []column[reconcile.Place] {
	return append(
		through(func(p *reconcile.Place) *model.Scope { return &p.Scope }, s.bottlerColumn(), s.branchColumn()),
		shown(s.say("Route", "ルート名"), func(p *reconcile.Place) cell { return text(s.assigned(cmp.Or(p.Route.Name, p.Route.ID))) }),
	)
}

func (s *statement) machineColumns() []column[reconcile.Place] {
	return []column[reconcile.Place]{
		shown(s.say("Site", "設置先"), func(p *reconcile.Place) cell {
			return text(cmp.Or(p.Machine.Name, p.Machine.ID, s.say("Unknown", "マスタ未登録")))
		}),
		shown(s.say("Machine no.", "自販機番号"), func(p *reconcile.Place) cell { return text(p.MachineKey) }),
		shown(s.say("Machine ID", "自販機統合ID"), func(p *reconcile.Place) cell { return text(p.Machine.ID) }),
	}
}

func placeOf(t *reconcile.Subtotal) *reconcile.Place { return &t.Place }

func comparePlaces(a, b reconcile.Subtotal) int {
	return cmp.Or(cmp.Compare(a.Scope.Bottler, b.Scope.Bottler), cmp.Compare(a.Scope.Branch, b.Scope.Branch),
		cmp.Compare(a.Route.Name, b.Route.Name), cmp.Compare(a.Route.ID, b.Route.ID), cmp.Compare(a.MachineKey, b.MachineKey))
}

func (s *statement) routeTable() table[reconcile.Subtotal] {
	var all reconcile.Subtotal
	var routes []reconcile.Subtotal
	known := map[reconcile.Place]int{}
	for i := range s.report.Machines {
		machine := &s.report.Machines[i]
		route := reconcile.Place{Route: machine.Route, Scope: machine.Scope}
		if _, has := known[route]; !has {
			known[route], routes = len(routes), append(routes, reconcile.Subtotal{Place: route})
		}
		routes[known[route]].Merge(machine)
		all.Merge(machine)
	}
	slices.SortFunc(routes, comparePlaces)
	return table[reconcile.Subtotal]{
		name: s.say("By route", "ルート別"), title: s.say("Payments by branch and route", "営業所・ルート別集計"), leading: 3,
		note:    s.say("A payment is under the machine that the final feed gives it, and that machine's route on the day.", "確定データの自販機と、その日のルートで集計しています。"),
		columns: slices.Concat(through(placeOf, s.routeColumns()...), s.subtotalColumns()),
		records: routes, totals: []labelled[reconcile.Subtotal]{{s.total(), all}},
	}
}

func (s *statement) machineTable() table[reconcile.Subtotal] {
	var listed, others, all reconcile.Subtotal
	var machines []reconcile.Subtotal
	for i := range s.report.Machines {
		machine := &s.report.Machines[i]
		if all.Merge(machine); machine.Breaks.LiveLines+machine.Breaks.FinalLines == 0 {
			others.Merge(machine)
			continue
		}
		listed.Merge(machine)
		machines = append(machines, *machine)
	}
	gap := func(t reconcile.Tally) int64 { return max(t.FinalAmount-t.LiveAmount, t.LiveAmount-t.FinalAmount) }
	slices.SortFunc(machines, func(a, b reconcile.Subtotal) int {
		return cmp.Or(cmp.Compare(gap(b.Breaks), gap(a.Breaks)), cmp.Compare(b.Breaks.Payments, a.Breaks.Payments), comparePlaces(a, b))
	})
	return table[reconcile.Subtotal]{
		name: s.say("By machine", "自販機別"), title: s.say("Machines with breaks, largest difference first", "不一致のある自販機（差額の大きい順）"), leading: 2,
		columns: slices.Concat(through(placeOf, s.machineColumns()...), through(placeOf, s.routeColumns()...), s.subtotalColumns()),
		records: machines,
		totals: []labelled[reconcile.Subtotal]{
			{s.say("With breaks", "不一致あり"), listed}, {s.say("All other machines", "その他の自販機"), others}, {s.total(), all},
		},
	}
}

func (s *statement) breakTable() table[reconciler.Break] {
	type entry = reconciler.Break
	place := func(b *entry) *reconcile.Place { return &b.Place }
	ids := func(side reconcile.Side) func(*entry) cell {
		return func(b *entry) cell {
			var ids []string
			for _, line := range b.Lines {
				if line.Side == side {
					ids = append(ids, line.ID)
				}
			}
			return text(strings.Join(ids, ", "))
		}
	}
	var all entry
	for _, b := range s.report.Breaks {
		all.Add(b.Tally)
	}
	return table[entry]{
		name: s.say("Breaks", "不一致明細"), title: s.say("Payments that do not match", "不一致明細"), leading: 2,
		note: s.say("A payment with lines on several days has a row for each day.", "明細が複数日にまたがる決済は、日ごとに1行表示します。"),
		columns: slices.Concat(
			[]column[entry]{
				shown(s.say("Date", "日付"), func(b *entry) cell { return date(b.Date) }),
				shown(s.say("Key", "照合キー"), func(b *entry) cell { return text(strings.ReplaceAll(b.Key, model.ListSeparator, " / ")) }),
				shown(s.say("Outcome", "照合区分"), func(b *entry) cell { return text(s.outcome(b.Outcome)) }),
				shown(s.say("Changes (live → final)", "訂正内容（速報→確定）"), func(b *entry) cell { return prose(s.changes(b.Changes)) }),
			},
			through(func(b *entry) *reconcile.Tally { return &b.Tally }, s.sideColumns()...),
			through(place, s.machineColumns()...), through(place, s.routeColumns()...),
			[]column[entry]{shown(s.say("Live line IDs", "速報明細ID"), ids(reconcile.Live)), shown(s.say("Final line IDs", "確定明細ID"), ids(reconcile.Final))},
		),
		records: s.report.Breaks, totals: []labelled[entry]{{s.total(), all}},
	}
}

func (s *statement) changes(changes []reconcile.Change) string {
	lines := make([]string, len(changes))
	for i, c := range changes {
		value := func(text string) string {
			if t, err := time.Parse(time.RFC3339, text); err == nil && s.report.Rules.IsTime(c.Field) {
				return t.In(s.report.Zone).Format(time.DateTime)
			}
			return cmp.Or(text, s.say("(none)", "（なし）"))
		}
		if lines[i] = fmt.Sprintf("%s: %s → %s", c.Field, value(c.Old), value(c.New)); c.Reversal {
			lines[i] += s.say(" (in the reversal)", "（取消明細）")
		}
	}
	return strings.Join(lines, "\n")
}
