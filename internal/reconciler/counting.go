package reconciler

import (
	"context"
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Counting returns those of a feed's standing lines that count when each payment is to count once. Of the lines with one
// key on days near each other, the first final payment counts, or failing that the first live one; and so do the final
// reversals, or failing those the live ones. A feed that is not reconciled with another of its type loses no line.
//
// It needs no run, and is never stale. Results only spare it the keys that are known to match.
func (r *Reconciler) Counting(ctx context.Context, tx *store.Tx, cfg *config.Config, f *feed.Feed, period model.Period) (*ledger.Lines, error) {
	lines, err := r.ledger.Standing(tx, cfg, f, ledger.Selection{Days: period})
	rec := cfg.ReconciliationOf(f)
	if err != nil || rec == nil || rec.Live.Type != rec.Final.Type || len(lines.Days) == 0 {
		return lines, err
	}
	near := widen(model.Period{From: lines.Days[0], To: lines.Days[len(lines.Days)-1]}, rec.Rules.Window)
	doubtful, err := r.doubt(ctx, tx, cfg, rec, near)
	if err != nil {
		return nil, err
	}
	key, reversal, window := keyOf(rec.Rules), reverses(rec.Rules), rec.Rules.Window
	rivals := func(side reconcile.Side, outranks string) (string, error) {
		all, err := r.ledger.Standing(tx, cfg, rec.Feed(side), ledger.Selection{Days: near})
		if err != nil {
			return "", err
		}
		return fmt.Sprintf(" AND NOT EXISTS (SELECT 1 FROM (SELECT %s AS payment, %s AS reversal, line_date, line_id FROM %s x WHERE %s) y "+
			"WHERE y.payment = %[1]s AND y.reversal = %[2]s AND abs(date_diff('day', y.line_date, x.line_date)) <= %[5]d%s)",
			key, reversal, all.SQL, doubtful, window, outranks), nil
	}
	const earlier = " AND NOT y.reversal AND (y.line_date < x.line_date OR y.line_date = x.line_date AND y.line_id < x.line_id)"
	from := "SELECT x.* FROM " + lines.SQL + " x WHERE "
	if f == rec.Final {
		repeats, err := rivals(reconcile.Final, earlier)
		lines.SQL = ledger.Union(from+"NOT "+doubtful, from+doubtful+repeats)
		return lines, err
	}
	repeats, err := rivals(reconcile.Live, earlier)
	if err != nil {
		return nil, err
	}
	settled, err := rivals(reconcile.Final, "")
	lines.SQL = ledger.Union(from + doubtful + settled + repeats)
	return lines, err
}

// doubt returns a condition that holds for each line of the relation x, in a period, that is not known to be one of a
// matching pair.
func (r *Reconciler) doubt(ctx context.Context, tx *store.Tx, cfg *config.Config, rec *config.Reconciliation, period model.Period) (string, error) {
	s, err := r.survey(ctx, tx, cfg, rec, period)
	if err != nil {
		return "", err
	}
	// On a day whose results hold, with nothing pending, each line that has no finding is one of a pair.
	var sure []model.Date
	var findings []string
	for _, date := range s.dates {
		if result := s.results[date]; !s.stale(date) && result.Findings != "" && result.Totals[reconcile.Pending].LiveLines == 0 {
			sure, findings = append(sure, date), append(findings, result.Findings)
		}
	}
	if len(sure) == 0 {
		return "TRUE", nil
	}
	found := fmt.Sprintf("%s IN (SELECT payment FROM %s)", keyOf(rec.Rules), r.ledger.Files(findings...))
	if slices.ContainsFunc(s.dates, func(date model.Date) bool { return !slices.Contains(sure, date) }) {
		found += " OR x.line_date NOT IN " + list(sure, ledger.Day)
	}
	return "(" + found + ")", nil
}
