package hub

import (
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/books"
	"github.com/nayose-mdm/nayose/internal/config"
)

// promptPayments is the most that a prompt view sorts by what its subject sees.
const promptPayments = 20_000

// recount is share for the totals alone. Those follow from the subject's claims, the revision and the days' results, so
// they are worked out once for each. Callers must not change them.
func (v *View) recount(rec *config.Reconciliation, summary *Reconciliation) error {
	known, key := v.caller.hub.visitors.memos.known, fmt.Sprintf("recount %q %s %d %s", v.caller.subject.Name, v.claims, v.revision, rec.Name)
	for _, d := range summary.Days {
		key += fmt.Sprint(" ", d.Date, d.Stale, d.Mark())
	}
	if days, is := known.Get(key); is {
		summary.Days = slices.Clone(days.([]ReconciledDay))
		return nil
	}
	if v.ctx.Value(promptly{}) != nil && summary.Totals().Sum(reconcile.Outcomes).Payments > promptPayments {
		return books.ErrSlow
	}
	if err := v.share(rec, summary, nil); err != nil {
		return err
	}
	known.Add(key, slices.Clone(summary.Days))
	return nil
}
