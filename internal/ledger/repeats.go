package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Check compares the line IDs of some of a feed's parts with those of every part, of its kin, that could share one.
// What it finds only spares queries work and fills in accounts: Standing is right without it.
type Check struct {
	own   *stack
	parts []*store.ListedPart
	// against has the parts of each of the feed's kin whose IDs and days come near.
	against map[*stack][]*store.ListedPart
	undone  []model.LoadID
	// Whole says that it found no more such parts than it was allowed to look for.
	Whole bool

	// Clashes and Repeats are what Run found.
	Clashes []store.Clash
	Repeats map[model.LoadID]store.Repeats
}

// PlanCheck finds, in the manifest alone, what some parts must be compared with. It gives up past limit parts.
func (l *Ledger) PlanCheck(tx *store.Tx, cfg *config.Config, f *feed.Feed, parts []*store.ListedPart, limit int) (*Check, error) {
	c := &Check{own: l.newStack(tx, f), parts: parts, against: map[*stack][]*store.ListedPart{}}
	heaps, alone := pileUp(parts), !slices.ContainsFunc(parts, func(p *store.ListedPart) bool { return p.LoadID != parts[0].LoadID })
	for _, kin := range Kin(cfg, f) {
		var near []*store.ListedPart
		seen := map[string]bool{}
		for _, h := range heaps {
			found, err := tx.PartsMeeting(kin.Name, around(h.Day, min(f.Reach(), kin.Reach())), h.Least, h.Ceiling(), limit+1)
			if err != nil || len(found) > limit {
				return c, err
			}
			for _, p := range found {
				if !seen[p.Path] && (!alone || p.LoadID != h.LoadID) {
					seen[p.Path], near = true, append(near, p)
				}
			}
		}
		if near == nil {
			continue
		}
		other := l.newStack(tx, kin)
		undone, err := tx.UndoneLoads(kin.Name)
		if err == nil {
			err = other.noteDead(near, false)
		}
		if err != nil {
			return nil, err
		}
		c.against[other], c.undone = near, append(c.undone, undone...)
	}
	c.Whole = true
	return c, nil
}

// Lines returns how many lines the parts to compare with have.
func (c *Check) Lines() (lines int64) {
	for _, parts := range c.against {
		lines += totalOf(parts)
	}
	return lines
}

func totalOf(parts []*store.ListedPart) (lines int64) {
	for _, p := range parts {
		lines += p.Total
	}
	return lines
}

// Covers reports whether the check was of the same parts as a later plan, and against all that the later one has.
func (c *Check) Covers(later *Check) bool {
	compared := map[string]bool{}
	for _, parts := range c.against {
		for _, p := range parts {
			compared[p.Path] = true
		}
	}
	for _, parts := range later.against {
		if slices.ContainsFunc(parts, func(p *store.ListedPart) bool { return !compared[p.Path] }) {
			return false
		}
	}
	return later.Whole && slices.EqualFunc(c.parts, later.parts, func(a, b *store.ListedPart) bool { return a.Path == b.Path })
}

// Run compares. A line counts as repeated if a load that is not undone has its ID and, unless the parts have yet to
// enter the manifest, came before its own.
func (c *Check) Run(ctx context.Context, entered bool) error {
	if len(c.against) == 0 {
		return nil
	}
	l := c.own.ledger
	start := l.LocalSession
	if c.Lines()+totalOf(c.parts) > l.localLines {
		start = l.Session
	}
	s, err := start(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	var queries []string
	for other, parts := range c.against {
		own, parts, err := c.narrow(s, parts)
		if err != nil {
			return err
		}
		if len(parts) > 0 {
			queries = append(queries, c.pairs(own, other, parts))
		}
	}
	if queries == nil {
		return nil
	}
	pairs, err := s.Keep(strings.Join(queries, " UNION ALL "))
	if err != nil {
		return err
	}
	if err := c.findClashes(s, pairs); err != nil || c.Clashes == nil {
		return err
	}
	counting := "other_load NOT IN (" + joinIDs(append(c.undone, 0)) + ")"
	if entered {
		counting += " AND other_load < line_load"
	}
	c.Repeats = map[model.LoadID]store.Repeats{}
	return s.Each("SELECT line_load, count(*), count(*) FILTER (WHERE same) FROM (SELECT line_load, line_row, bool_or(same) AS same FROM "+pairs+
		" WHERE "+counting+" GROUP BY 1, 2) x GROUP BY 1", func(rows *sql.Rows) error {
		var load model.LoadID
		var n store.Repeats
		err := rows.Scan(&load, &n.Lines, &n.Unchanged)
		c.Repeats[load] = n
		return err
	})
}

// narrow returns the parts on both sides that can share an ID. One old line in a file of rising IDs stretches its
// part's bounds over months, so where the other side is much the larger, the IDs themselves pick from it.
func (c *Check) narrow(s *Session, others []*store.ListedPart) (own, near []*store.ListedPart, err error) {
	span := spanOf(others)
	own, _ = split(c.parts, func(p *store.ListedPart) bool { return p.Meets(span.Least, span.Ceiling()) })
	if totalOf(others) <= 4*totalOf(own) {
		return own, others, nil
	}
	for _, run := range runsOf(own, mergedLines) {
		var bounds []string
		err := s.Each("SELECT line_id FROM "+c.own.scan(run)+" x", func(rows *sql.Rows) error {
			var id string
			err := rows.Scan(&id)
			bounds = append(bounds, store.Bound(id))
			return err
		})
		if err != nil {
			return nil, nil, err
		}
		slices.Sort(bounds)
		met, rest := split(others, func(p *store.ListedPart) bool { return p.MeetsAny(bounds) })
		if near, others = append(near, met...), rest; len(others) == 0 {
			break
		}
	}
	return own, near, nil
}

// runsOf cuts parts into runs of one part, or of no more than so many lines.
func runsOf(parts []*store.ListedPart, lines int64) (runs [][]*store.ListedPart) {
	var filled int64
	for _, p := range parts {
		if filled += p.Total; runs == nil || filled > lines {
			runs, filled = append(runs, nil), p.Total
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], p)
	}
	return runs
}

// pairs returns a query with a row for each two lines, of different loads, that are one.
func (c *Check) pairs(own []*store.ListedPart, other *stack, parts []*store.ListedPart) string {
	said := []string{"line_date", "kind"}
	for _, a := range c.own.feed.Attributes() {
		if _, both := other.feed.Map[a.Name]; both {
			said = append(said, Column(a.Name))
		}
	}
	digested := func(lines string) string {
		return "(SELECT line_date, line_load, line_row, line_id, " + Hash(said...) + " AS said FROM " + lines + " x)"
	}
	reach := min(c.own.feed.Reach(), other.feed.Reach())
	return fmt.Sprintf("SELECT x.line_load, x.line_date, x.line_row, %d AS other_feed, o.line_load AS other_load, o.line_date AS other_date, x.said = o.said AS same "+
		"FROM %s x JOIN %s o ON %s AND o.line_load <> x.line_load",
		slices.Index(c.feeds(), other.feed.Name), digested(c.own.scan(own)), keyed(digested(other.scan(parts)), reach), sameLine("o", reach))
}

func (c *Check) feeds() (names []string) {
	for other := range c.against {
		names = append(names, other.feed.Name)
	}
	slices.Sort(names)
	return names
}

func (c *Check) findClashes(s *Session, pairs string) error {
	// A load's lines of one day can be in its own pile, if it has a large part, and in that of the small parts.
	large, small := map[store.Pile]bool{}, map[store.Pile]bool{}
	for _, p := range slices.Concat(append(slices.Collect(maps.Values(c.against)), c.parts)...) {
		if of := (store.Pile{Feed: p.Feed, Day: p.Day, Load: p.LoadID}); p.Pile().Load != 0 {
			large[of] = true
		} else {
			small[of] = true
		}
	}
	pilesOf := func(of store.Pile) (piles []store.Pile) {
		shared := store.Pile{Feed: of.Feed, Day: of.Day}
		if large[of] {
			piles = append(piles, of)
		}
		if small[of] || small[shared] {
			piles = append(piles, shared)
		}
		return piles
	}
	feeds, found := c.feeds(), map[store.Clash]bool{}
	err := s.Each("SELECT DISTINCT line_load, line_date, other_feed, other_load, other_date FROM "+pairs, func(rows *sql.Rows) error {
		var load, otherLoad model.LoadID
		var day, otherDay time.Time
		var other int
		if err := rows.Scan(&load, &day, &other, &otherLoad, &otherDay); err != nil {
			return err
		}
		for _, ours := range pilesOf(store.Pile{Feed: c.own.feed.Name, Day: model.DateOf(day), Load: load}) {
			for _, theirs := range pilesOf(store.Pile{Feed: feeds[other], Day: model.DateOf(otherDay), Load: otherLoad}) {
				found[store.Clash{ours, theirs}] = true
			}
		}
		return nil
	})
	c.Clashes = slices.Collect(maps.Keys(found))
	return err
}
