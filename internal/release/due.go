package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Candidate is a month that has payments, and has not been released.
type Candidate struct {
	Month string
	Days  model.Period
	// Due is the first day on which it may be released, and Obstacle a sign that it is still incomplete, or blank.
	Due      model.Date
	Obstacle string
	// Mark changes when its payments may have, and with each load of owners.
	Mark int64
}

// Candidates returns the months that wait, earliest first.
func Candidates(ctx context.Context, tx *store.Tx, inbox store.Inbox, cfg *config.Config, l *ledger.Ledger, released []Edition) (months []Candidate, err error) {
	in, lines := cfg.Indicators, map[string]*ledger.Lines{}
	var firsts []model.Date
	for _, f := range in.Feeds {
		if lines[f.Name], err = l.Side(tx, cfg, f, model.Period{}); err != nil {
			return nil, err
		}
		for _, day := range lines[f.Name].Days {
			firsts = append(firsts, model.MonthOf(day).From)
		}
	}
	waiting, owners, err := surveyLoads(ctx, inbox, cfg)
	slices.Sort(firsts)
	for _, first := range slices.Compact(firsts) {
		c := Candidate{Month: model.MonthName(first), Days: model.MonthOf(first), Obstacle: waiting, Mark: int64(owners)}
		if c.Due = c.Days.To.AddDays(1 + in.Spec.WaitDays); slices.ContainsFunc(released, func(e Edition) bool { return e.Month == c.Month }) {
			continue
		}
		for _, f := range in.Feeds {
			own := lines[f.Name]
			c.Mark += own.Only(func(p *store.Part) bool { return c.Days.Holds(p.Day) }).Mark
			expected := own.Days
			// A live feed's gaps are made good by its final one, which must have all of its days.
			if rec := cfg.ReconciliationOf(f); rec != nil && lines[rec.Live.Name] != nil && lines[rec.Final.Name] != nil {
				if f == rec.Live {
					continue
				}
				expected = slices.Concat(expected, lines[rec.Live.Name].Days)
			}
			if c.Obstacle == "" {
				c.Obstacle = gap(f.Name, own.Days, expected, c.Days)
			}
		}
		months = append(months, c)
	}
	return months, err
}

// gap says what a feed lacks of a month in which it was expected: any day since it began, or a sign that it has moved on.
func gap(feed string, has, expected []model.Date, month model.Period) string {
	if !slices.ContainsFunc(expected, month.Holds) {
		return ""
	}
	for day := max(month.From, slices.Min(expected)); day <= month.To; day = day.AddDays(1) {
		if _, found := slices.BinarySearch(has, day); !found {
			return fmt.Sprintf("%s has no payment on %s", feed, day)
		}
	}
	if has[len(has)-1] == month.To {
		return fmt.Sprintf("%s has no payment after %s, so the last of that day may be missing", feed, month.To)
	}
	return ""
}

// surveyLoads names a load of payments or owners that is not yet applied, and finds the newest of owners. Pushes are always
// under way, and are not awaited.
func surveyLoads(ctx context.Context, inbox store.Inbox, cfg *config.Config) (waiting string, newest model.LoadID, err error) {
	in := cfg.Indicators
	var owners []string
	for name, f := range cfg.Feeds {
		if _, mapped := f.Map[in.Spec.Partner]; mapped && f.Entity == in.Machines.Name {
			owners = append(owners, name)
		}
	}
	applied, err1 := inbox.Receipts(ctx, store.ReceiptFilter{Feeds: owners, Statuses: []store.Status{store.Applied}, Limit: 1})
	open, err2 := inbox.Receipts(ctx, store.ReceiptFilter{Feeds: append(owners, in.Spec.Feeds...), Statuses: []store.Status{store.Pending, store.Held}})
	if len(applied) > 0 {
		newest = applied[0].ID
	}
	for _, r := range open {
		if !r.Pushed || r.Status == store.Held {
			waiting = fmt.Sprintf("load %d of %s is %s", r.ID, r.Feed, r.Status)
		}
	}
	return waiting, newest, cmp.Or(err1, err2)
}
