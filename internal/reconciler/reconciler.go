// Package reconciler reconciles two feeds of the ledger a day at a time, in durable steps:
//
//	digest  each side's lines become narrow rows of hashes
//	sift    the digests are grouped by key, to find the odd ones: all but those with one like line on each side
//	meet    two days that are near each other are joined, to find the keys that they share, which are odd too
//	gather  the day's lines are fetched for the keys that are odd on it or near it
//	total   the day's other lines are added up by machine
//	judge   domain/reconcile decides on each gathered key, from its lines on all the days near
//
// A step is named by its inputs and is done once for them, so a run that is killed or repeated does only what is left.
package reconciler

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Reconciler is safe for concurrent use, by several processes too.
type Reconciler struct {
	store  *store.Store
	blobs  blob.Folder
	ledger *ledger.Ledger
	// LinesPerShare is about the most lines that are grouped at once, which keeps them within the processor's cache.
	LinesPerShare int64
}

// New returns a hub's reconciler.
func New(s *store.Store, blobs blob.Folder, l *ledger.Ledger) *Reconciler {
	return &Reconciler{s, blobs, l, 200_000}
}

var sides = [2]reconcile.Side{reconcile.Live, reconcile.Final}

// A day is both sides' standing lines of one date.
type day struct {
	date model.Date
	// lines are in the order of sides.
	lines   [2]*ledger.Lines
	overdue bool
	// print differs where the lines or their grace do.
	print string
}

func (d *day) size() int64 { return d.lines[0].AtMost + d.lines[1].AtMost }

// A survey is where a reconciliation stands at one revision.
type survey struct {
	*config.Reconciliation
	revision model.Revision
	// days has those with lines, in the period and as far around it as bears on it.
	days    map[model.Date]*day
	results map[model.Date]*store.ReconciledDay
	// dates are those of the period that have lines or results, in order.
	dates []model.Date
}

func (r *Reconciler) survey(ctx context.Context, tx *store.Tx, cfg *config.Config, rec *config.Reconciliation, period model.Period) (*survey, error) {
	s := &survey{Reconciliation: rec, revision: tx.Head.Revision, days: map[model.Date]*day{}, results: map[model.Date]*store.ReconciledDay{}}
	now := time.Now().In(cfg.Zone)
	var all [2]*ledger.Lines
	for i, side := range sides {
		var err error
		if all[i], err = r.ledger.Side(tx, cfg, rec.Feed(side), widen(period, s.reach())); err != nil {
			return nil, err
		}
		for _, date := range all[i].Days {
			s.days[date] = &day{date: date, overdue: rec.Rules.Overdue(date, now)}
		}
	}
	for date, d := range s.days {
		for i := range sides {
			d.lines[i] = all[i].Only(func(p *store.Part) bool { return p.Day == date })
		}
		d.print = fingerprint(rec.Print, date, d.lines[0].Mark, d.lines[1].Mark, d.overdue)
	}
	results, err := r.store.Inbox.ReconciledDays(ctx, rec.Name, period)
	for _, result := range results {
		s.results[result.Day] = result
	}
	s.dates = slices.AppendSeq(slices.Collect(maps.Keys(s.days)), maps.Keys(s.results))
	slices.Sort(s.dates)
	s.dates = slices.DeleteFunc(slices.Compact(s.dates), func(date model.Date) bool { return !period.Holds(date) })
	return s, err
}

// widen adds days at a period's closed ends.
func widen(period model.Period, days int) model.Period {
	if period.From != 0 {
		period.From = max(period.From.AddDays(-days), model.FirstDate)
	}
	if period.To != 0 {
		period.To = min(period.To.AddDays(days), model.LastDate)
	}
	return period
}

// reach is how far the lines lie that bear on a day: it is judged from the days near it, which gather by the odd keys
// of the days near them.
func (s *survey) reach() int { return 2 * s.Rules.Window }

// around returns the days with lines within so many of a date, in order.
func (s *survey) around(date model.Date, reach int) (days []*day) {
	for n := -reach; n <= reach; n++ {
		if d := s.days[date.AddDays(n)]; d != nil {
			days = append(days, d)
		}
	}
	return days
}

// inputs differs where a date's results could.
func (s *survey) inputs(date model.Date) string {
	if s.days[date] == nil {
		return ""
	}
	var prints []string
	for _, d := range s.around(date, s.reach()) {
		prints = append(prints, d.print)
	}
	// Results that were worked out without this step are stale.
	return fingerprint(meetStep, prints)
}

func (s *survey) stale(date model.Date) bool {
	return s.results[date] == nil || s.results[date].Inputs != s.inputs(date)
}

func fingerprint(parts ...any) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendln(nil, parts...)))
}

// A Day is one date's results.
type Day struct {
	Date model.Date
	// Stale says that lines, rules or the end of the grace have changed what the results rest on, or that there are none yet.
	Stale bool
	// Revision is the one at which they were last found to hold, and FinishedAt when. Both are zero if there are none.
	Revision   model.Revision
	FinishedAt time.Time
	Totals     reconcile.Totals

	findings, rest string
	lines          [2]*ledger.Lines
}

// Mark differs where a day's results do.
func (d Day) Mark() string { return fingerprint(d.findings, d.rest, d.Revision, d.FinishedAt.Unix()) }

// Days returns the results of a period's days, as they stand against a revision. Those that were worked out under other
// rules are left out, since they may tell of other attributes.
func (r *Reconciler) Days(ctx context.Context, tx *store.Tx, cfg *config.Config, rec *config.Reconciliation, period model.Period) (days []Day, err error) {
	s, err := r.survey(ctx, tx, cfg, rec, period)
	if err != nil {
		return nil, err
	}
	for _, date := range s.dates {
		d := Day{Date: date, Stale: s.stale(date), Totals: reconcile.Totals{}}
		if result := cmp.Or(s.results[date], &store.ReconciledDay{}); result.Rules == rec.Print && result.Findings != "" {
			d.Revision, d.FinishedAt, d.Totals = result.Revision, time.Unix(result.FinishedAt, 0).In(cfg.Zone), result.Totals
			d.findings, d.rest = result.Findings, result.Rest
		}
		if s.days[date] != nil {
			d.lines = s.days[date].lines
		}
		if d.Stale || s.days[date] != nil {
			days = append(days, d)
		}
	}
	return days, nil
}
