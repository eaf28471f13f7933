package reconciler

import (
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
)

// A Summary is a reconciliation's results for a period, as one subject may see them.
type Summary struct {
	Name   string
	Rules  *reconcile.Rules
	Period model.Period
	// Revision is the one against which staleness was told.
	Revision model.Revision
	Days     []Day
	// Partial says that the subject's access could hide a payment, whether or not it did.
	Partial bool
}

// Stale reports whether any day's results are out of date or missing.
func (s *Summary) Stale() bool {
	return slices.ContainsFunc(s.Days, func(d Day) bool { return d.Stale })
}

// Totals adds up the days.
func (s *Summary) Totals() reconcile.Totals {
	totals := reconcile.Totals{}
	for _, d := range s.Days {
		for outcome, tally := range d.Totals {
			totals.Add(outcome, tally)
		}
	}
	return totals
}

// A Report is all that a workbook shows.
type Report struct {
	*Summary
	Zone *time.Location
	// Machines has a subtotal for each machine and route that it was on, in no order.
	Machines []reconcile.Subtotal
	Breaks   []Break
	// Ledger is both feeds' lines, counted apart from the results. A partial report has none.
	Ledger reconcile.Tally
}
