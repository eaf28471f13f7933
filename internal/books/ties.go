package books

import (
	"cmp"
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Ties compares a report of whole months, as Report gave it, with the ERP's ledger. A closed month has the ties that it
// was closed with. Its journal is posted only afterwards, so the month that follows ties it again.
func (r *Reading) Ties(report *writeoff.Report, bottlers Bottlers) (all []writeoff.Tie, err error) {
	enter := func(ties []writeoff.Tie) {
		type book struct {
			bottler string
			month   model.Date
		}
		again := map[book]bool{}
		for _, t := range ties {
			again[book{t.Bottler, t.Month}] = true
		}
		all = append(slices.DeleteFunc(all, func(t writeoff.Tie) bool { return again[book{t.Bottler, t.Month}] }), ties...)
	}
	for _, c := range r.closings {
		if bottlers.pick(c.Bottler) && report.Period.Holds(c.Month) {
			enter(c.Basis.Ties)
		}
	}
	if spec := r.cfg.Spec.WriteOff; spec.Balances != "" {
		balances, err := r.balances(model.Period{From: model.MonthOf(report.Period.From.AddDays(-1)).From, To: report.Period.To})
		if err != nil {
			return nil, err
		}
		only := func(wanted func(bottler string, month model.Date) bool) []writeoff.Balance {
			return slices.DeleteFunc(slices.Clone(balances), func(b writeoff.Balance) bool {
				return !bottlers.pick(b.Bottler) || !wanted(b.Bottler, model.MonthOf(b.Day).From)
			})
		}
		enter(spec.Journal.Tie(report, only(func(bottler string, month model.Date) bool {
			return report.Period.Holds(month) && r.closings.Find(bottler, month) == nil
		})))
		openFrom := r.closings.OpenFrom()
		for _, closer := range slices.Sorted(maps.Keys(openFrom)) {
			last := writeoff.Month(openFrom[closer].AddDays(-1))
			theirs := only(func(bottler string, month model.Date) bool { return bottler == closer && month == last.Period.From })
			if len(theirs) == 0 || !report.Period.Holds(openFrom[closer]) {
				continue
			}
			closed, err := r.Report(last, Bottlers{closer}, false)
			if err != nil {
				return nil, err
			}
			enter(spec.Journal.Tie(closed, theirs))
		}
	}
	slices.SortStableFunc(all, func(a, b writeoff.Tie) int { return cmp.Compare(a.Month, b.Month) })
	return all, nil
}

// balances returns the ERP's ledger balances that are dated in a period, in the order of their dates.
func (r *Reading) balances(period model.Period) (balances []writeoff.Balance, err error) {
	s, err := openShelf(r.ctx, r.tx, r.cfg, r.ledger, r.cfg.Spec.WriteOff.Balances)
	if err == nil {
		err = s.draw(func(part store.Part) bool { return period.Holds(part.Day) }, "", nil)
	}
	if err != nil {
		return nil, err
	}
	entries := s.book.Lines()
	slices.SortFunc(entries, func(a, b *writeoff.Entry) int {
		return slices.Compare([]int64{int64(a.Date), int64(a.Recency), a.Row}, []int64{int64(b.Date), int64(b.Recency), b.Row})
	})
	for _, e := range entries {
		e.Balance.Source, e.Balance.Day = e.ID.Source, e.Date
		balances = append(balances, *e.Balance)
	}
	return balances, nil
}
