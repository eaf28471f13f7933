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
// It needs no run, and is never stale. Results only spare it the keys that are known to match. Only SQL differs from what
// Side gives, so Only would bring the other lines back.
func (r *Reconciler) Counting(ctx context.Context, tx *store.Tx, cfg *config.Config, f *feed.Feed, period model.Period) (*ledger.Lines, error) {
	lines, err := r.ledger.Side(tx, cfg, f, period)
	rec := cfg.ReconciliationOf(f)
	if err != nil || rec == nil || rec.Live.Type != rec.Final.Type || len(lines.Days) == 0 {
		return lines, err
	}
	near := widen(model.Period{From: lines.Days[0], To: lines.Days[len(lines.Days)-1]}, rec.Rules.Window)
	doubtful, err := r.doubt(ctx, tx, cfg, rec, near)
	if err != nil {
		return nil, err
	}
	key, reversal := keyOf(rec.Rules), reverses(rec.Rules)
	const earlier = " AND NOT y.reversal AND (y.line_date < x.line_date OR y.line_date = x.line_date AND y.line_id < x.line_id)"
	// unbeaten returns the lines of a relation that no line of a side outranks.
	unbeaten := func(relation string, side reconcile.Side, outranks string) (string, error) {
		rivals, err := r.ledger.Side(tx, cfg, rec.Feed(side), near)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("(SELECT x.* FROM %[1]s x LEFT JOIN (SELECT %[2]s AS payment, %[3]s AS reversal, line_date, line_id, "+
			"CAST(line_date - INTERVAL '%[4]d' DAY AS DATE) AS earliest, CAST(line_date + INTERVAL '%[4]d' DAY AS DATE) AS latest FROM %[5]s x WHERE %[6]s) y "+
			"ON y.payment = %[2]s AND y.reversal = %[3]s AND y.earliest <= x.line_date AND y.latest >= x.line_date%[7]s WHERE y.payment IS NULL)",
			relation, key, reversal, rec.Rules.Window, rivals.SQL, doubtful, outranks), nil
	}
	from := "SELECT x.* FROM " + lines.SQL + " x WHERE "
	if f == rec.Final {
		firsts, err := unbeaten("("+from+doubtful+")", reconcile.Final, earlier)
		lines.SQL = ledger.Union(from+"NOT "+doubtful, "SELECT * FROM "+firsts+" x")
		return lines, err
	}
	unsettled, err := unbeaten("("+from+doubtful+")", reconcile.Final, "")
	if err == nil {
		lines.SQL, err = unbeaten(unsettled, reconcile.Live, earlier)
	}
	return lines, err
}

// doubt returns a condition that holds for each line of the relation x, in a period, that is not known to be one of a
// matching pair.
func (r *Reconciler) doubt(ctx context.Context, tx *store.Tx, cfg *config.Config, rec *config.Reconciliation, period model.Period) (string, error) {
	s, err := r.survey(ctx, tx, cfg, rec, widen(period, rec.Rules.Window))
	if err != nil {
		return "", err
	}
	// Where results hold and no line nearby is pending, each line that has no finding is one of a pair.
	open := func(d *day) bool {
		return s.stale(d.date) || s.results[d.date].Totals[reconcile.Pending].LiveLines > 0
	}
	var sure, unsure []model.Date
	var findings []string
	for _, date := range s.dates {
		switch {
		case !period.Holds(date) || s.days[date] == nil:
		case slices.ContainsFunc(s.around(date, rec.Rules.Window), open):
			unsure = append(unsure, date)
		default:
			sure, findings = append(sure, date), append(findings, s.results[date].Findings)
		}
	}
	if len(sure) == 0 {
		return "TRUE", nil
	}
	found := fmt.Sprintf("%s IN (SELECT payment FROM %s)", keyOf(rec.Rules), r.ledger.Files(findings...))
	if len(unsure) > 0 {
		found += " OR x.line_date IN " + list(unsure, ledger.Day)
	}
	return "(" + found + ")", nil
}
