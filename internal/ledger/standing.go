package ledger

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Lines are some of one feed's lines at a revision.
type Lines struct {
	Feed *feed.Feed
	// SQL is a relation in brackets, to which a query gives a name. Its columns are line_date, line_load, line_row,
	// line_id, kind, line_moment (the load's Rank) and every attribute of the movement type, in that order. A missing
	// text is empty, and a missing number, which is a DECIMAL, null. IDs and references are as the source wrote them.
	SQL string
	// AtMost is no less than the number of lines, and Days has every day that any is on, in order.
	AtMost int64
	Days   []model.Date
	// Mark changes when the lines may have, and not when they are compacted. It learns of a repeat on another day only
	// once that has been checked. Until then Doubt, which also changes with checking, stands for the lines that may be one.
	Mark, Doubt int64

	own   *stack
	parts []*store.ListedPart
	// threats has, for each part in which a newer load may repeat a line, where that could be.
	threats map[*store.ListedPart][]threat
}

// A threat is a heap of one feed's live parts. It is sure if the heap is known to clash with the threatened one.
type threat struct {
	stack *stack
	heap  *heap
	sure  bool
}

// Standing is the one definition of which lines count. A line stands unless
//
//   - its load is undone;
//   - it is in the scope that a newer load, not undone, replaces; or
//   - a newer load of the same source and movement type has a line with its ID, within reach of its date, that passes
//     the first two tests.
//
// Newer is in the source's time, so neither the order of arrival nor any undo and redo leaves a trace. A zero end of
// the days is open. The result needs the transaction no longer, and is safe for concurrent use.
func (l *Ledger) Standing(tx *store.Tx, cfg *config.Config, f *feed.Feed, days model.Period) (*Lines, error) {
	return l.standing(tx, f, Kin(cfg, f), days)
}

// Side is Standing for a feed by itself. If the feed is reconciled with another of its source, that one displaces none
// of its lines, since both are to be compared.
func (l *Ledger) Side(tx *store.Tx, cfg *config.Config, f *feed.Feed, days model.Period) (*Lines, error) {
	rec := cfg.ReconciliationOf(f)
	return l.standing(tx, f, slices.DeleteFunc(Kin(cfg, f), func(kin *feed.Feed) bool {
		return rec != nil && kin != f && cfg.ReconciliationOf(kin) == rec
	}), days)
}

func (l *Ledger) standing(tx *store.Tx, f *feed.Feed, rivals []*feed.Feed, days model.Period) (*Lines, error) {
	all := &Lines{Feed: f, own: l.newStack(tx, f), threats: map[*store.ListedPart][]threat{}}
	var err error
	if all.parts, err = all.own.live(days); err != nil {
		return nil, err
	}
	clashes, err := tx.Clashes(f.Name, days)
	if err != nil {
		return nil, err
	}
	heaps := pileUp(all.parts)
	for _, kin := range rivals {
		other := all.own
		if kin != f {
			other = l.newStack(tx, kin)
		}
		if err := all.findThreats(heaps, clashes, other); err != nil {
			return nil, err
		}
	}
	return all.Only(func(*store.Part) bool { return true }), nil
}

// Only returns the lines that are in the wanted parts. Those of other parts still displace them.
func (all *Lines) Only(wanted func(*store.Part) bool) *Lines {
	some := &Lines{Feed: all.Feed, own: all.own, threats: all.threats}
	var stacks []*stack
	rivals, seen := map[*stack][]*store.ListedPart{}, map[*heap]bool{}
	for _, p := range all.parts {
		if !wanted(&p.Part) {
			continue
		}
		some.parts, some.Days = append(some.parts, p), append(some.Days, p.Day)
		some.AtMost, some.Mark = some.AtMost+p.Total, some.Mark+all.own.mark(p)
		for _, t := range all.threats[p] {
			if seen[t.heap] {
				continue
			}
			if seen[t.heap] = true; rivals[t.stack] == nil {
				stacks = append(stacks, t.stack)
			}
			rivals[t.stack] = append(rivals[t.stack], t.heap.parts...)
		}
	}
	some.Days, some.Mark, some.Doubt = slices.Compact(some.Days), some.Mark+some.markOfThreats(true), some.markOfThreats(false)
	contested, safe := split(some.parts, func(p *store.ListedPart) bool { return len(all.threats[p]) > 0 })
	if some.SQL = all.own.relation(safe); len(contested) == 0 {
		return some
	}
	span := spanOf(contested)
	query, unbeaten := "SELECT x.* FROM "+all.own.relation(contested)+" x", make([]string, len(stacks))
	for i, other := range stacks {
		name, reach := fmt.Sprint("r", i), min(all.Feed.Reach(), other.feed.Reach())
		near, _ := split(rivals[other], func(p *store.ListedPart) bool { return threatens(p, span) })
		query += fmt.Sprintf(" LEFT JOIN %s %s ON %s AND %[2]s.line_moment > x.line_moment", keyed(other.relation(near), reach), name, sameLine(name, reach))
		unbeaten[i] = name + ".line_moment IS NULL"
	}
	some.SQL = Union("SELECT * FROM "+some.SQL+" x", query+" WHERE "+strings.Join(unbeaten, " AND "))
	return some
}

func (all *Lines) markOfThreats(sure bool) (mark int64) {
	seen := map[*heap]bool{}
	for _, p := range all.parts {
		for _, t := range all.threats[p] {
			if t.sure == sure && !seen[t.heap] {
				seen[t.heap] = true
				for _, rival := range t.heap.parts {
					mark += 3 * t.stack.mark(rival)
				}
			}
		}
	}
	return mark
}

// Kin returns the feeds whose lines share their IDs with a feed's, itself among them.
func Kin(cfg *config.Config, f *feed.Feed) (kin []*feed.Feed) {
	for _, name := range cfg.FeedNames() {
		if other := cfg.Feeds[name]; name == f.Name {
			kin = append(kin, f)
		} else if other.Source == f.Source && other.Movement == f.Movement {
			kin = append(kin, other)
		}
	}
	return kin
}

// keyed adds to a relation of lines the columns that sameLine needs. No attribute's name has a space.
func keyed(lines string, reach int) string {
	columns := Canonical(LineID) + ` AS "line key"`
	if reach != 0 && reach != feed.Everywhen {
		columns += fmt.Sprintf(`, CAST(line_date - INTERVAL '%d' DAY AS DATE) AS "first day", CAST(line_date + INTERVAL '%[1]d' DAY AS DATE) AS "last day"`, reach)
	}
	return "(SELECT x.*, " + columns + " FROM " + lines + " x)"
}

// sameLine returns the condition that a line of the relation x and one of a keyed relation are one line.
func sameLine(other string, reach int) string {
	same := other + `."line key" = ` + Canonical("x."+LineID)
	switch reach {
	case feed.Everywhen:
		return same
	case 0:
		return same + " AND " + other + ".line_date = x.line_date"
	}
	return same + fmt.Sprintf(` AND %s."first day" <= x.line_date AND %[1]s."last day" >= x.line_date`, other)
}

// Near returns the days on which a line would repeat one of a feed's with its ID.
func Near(f *feed.Feed, day model.Date) model.Period { return around(day, f.Reach()) }

// around returns the days within reach of one.
func around(day model.Date, reach int) model.Period {
	if reach == feed.Everywhen {
		return model.Period{}
	}
	return model.Period{From: day.AddDays(-reach), To: day.AddDays(reach)}
}

func split[T any](all []T, is func(T) bool) (those, rest []T) {
	for _, one := range all {
		if is(one) {
			those = append(those, one)
		} else {
			rest = append(rest, one)
		}
	}
	return those, rest
}

// A heap is the parts of one pile that are all checked or all not.
type heap struct {
	*store.ListedPart
	pile  store.Pile
	parts []*store.ListedPart
}

// spanOf returns the first of some parts with its IDs and moments widened to those of all.
func spanOf(parts []*store.ListedPart) *store.ListedPart {
	span := *parts[0]
	for _, p := range parts {
		span.Least, span.Greatest = min(span.Least, p.Least), max(span.Ceiling(), p.Ceiling())
		span.Oldest, span.Newest = min(span.Oldest, p.Oldest), max(span.Newest, p.Newest)
	}
	return &span
}

// pileUp sorts parts into heaps, so that thousands of small ones are compared as one.
func pileUp(parts []*store.ListedPart) (heaps []*heap) {
	type key struct {
		store.Pile
		checked bool
	}
	known := map[key]*heap{}
	for _, p := range parts {
		h := known[key{p.Pile(), p.Checked}]
		if h == nil {
			h = &heap{pile: p.Pile()}
			known[key{p.Pile(), p.Checked}], heaps = h, append(heaps, h)
		}
		h.parts = append(h.parts, p)
	}
	for _, h := range heaps {
		h.ListedPart = spanOf(h.parts)
	}
	return heaps
}

// threatens reports whether one part could hold a newer line with the ID of a line in another.
func threatens(rival, p *store.ListedPart) bool {
	return rival.Newest > p.Oldest && rival.Meets(p.Least, p.Ceiling())
}

// findThreats notes where a feed may repeat the lines of some heaps. Two checked parts can share an ID only if their
// piles clash, so most queries compare no lines at all.
func (all *Lines) findThreats(heaps []*heap, clashes map[store.Clash]bool, other *stack) error {
	reach := min(all.Feed.Reach(), other.feed.Reach())
	days, err := suspectDays(heaps, clashes, other, reach)
	if err != nil {
		return err
	}
	for _, day := range days {
		parts, err := other.live(around(day, 0))
		if err != nil {
			return err
		}
		for _, theirs := range pileUp(parts) {
			for _, ours := range heaps {
				sure := clashes[store.Clash{ours.pile, theirs.pile}]
				if ours.Checked && theirs.Checked && !sure || !around(day, reach).Holds(ours.Day) {
					continue
				}
				for _, p := range ours.parts {
					if threatens(theirs.ListedPart, p) {
						all.threats[p] = append(all.threats[p], threat{other, theirs, sure})
					}
				}
			}
		}
	}
	return nil
}

// suspectDays returns the days on which a feed may repeat the lines of some heaps.
func suspectDays(heaps []*heap, clashes map[store.Clash]bool, other *stack, reach int) ([]model.Date, error) {
	if len(heaps) == 0 {
		return nil, nil
	}
	days := map[model.Date]bool{}
	for clash := range clashes {
		if clash[1].Feed == other.feed.Name {
			days[clash[1].Day] = true
		}
	}
	suspects, err := other.tx.UncheckedParts(other.feed.Name)
	if err != nil {
		return nil, err
	}
	for _, p := range suspects {
		days[p.Day] = true
	}
	for _, h := range heaps {
		if h.Checked {
			continue
		}
		near, err := other.tx.PartsMeeting(other.feed.Name, around(h.Day, reach), h.Least, h.Ceiling(), math.MaxInt32)
		if err != nil {
			return nil, err
		}
		for _, p := range near {
			days[p.Day] = true
		}
	}
	return slices.Sorted(maps.Keys(days)), nil
}
