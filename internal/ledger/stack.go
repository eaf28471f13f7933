package ledger

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A stack is one feed's manifest at a revision. It knows which lines are live: neither undone nor replaced.
type stack struct {
	ledger *Ledger
	tx     *store.Tx
	feed   *feed.Feed
	// dead has, by path, the loads whose lines in a compacted part do not count.
	dead map[string][]model.LoadID
	// covers has, by path, the parts of the newer loads that replace only some of a part's lines.
	covers map[string][]*store.ListedPart
	newest map[string]*store.Load
}

func (l *Ledger) newStack(tx *store.Tx, f *feed.Feed) *stack {
	return &stack{
		ledger: l, tx: tx, feed: f,
		dead: map[string][]model.LoadID{}, covers: map[string][]*store.ListedPart{}, newest: map[string]*store.Load{},
	}
}

// live returns the parts of some days that may have live lines, in the order of their days.
func (s *stack) live(days model.Period) ([]*store.ListedPart, error) {
	parts, err := s.tx.PartsOn(s.feed.Name, days)
	if err != nil {
		return nil, err
	}
	parts = slices.DeleteFunc(parts, func(p *store.ListedPart) bool { return p.Undone })
	if err := s.noteDead(parts, true); err != nil {
		return nil, err
	}
	switch {
	case s.feed.ReplacesDays():
		return s.unreplacedByDay(parts), nil
	case s.feed.ReplacesByName():
		return s.unreplacedByName(parts)
	}
	return parts, nil
}

// noteDead reads which loads are void in compacted parts and, if asked, which are undone.
func (s *stack) noteDead(parts []*store.ListedPart, undoneToo bool) error {
	compacted, _ := split(parts, func(p *store.ListedPart) bool { return p.LoadID == 0 })
	if len(compacted) == 0 {
		return nil
	}
	voids, err := s.tx.Voids(s.feed.Name)
	var undone []model.LoadID
	if err == nil && undoneToo {
		undone, err = s.tx.UndoneLoads(s.feed.Name)
	}
	for _, p := range compacted {
		s.dead[p.Path] = slices.Concat(voids[p.Path], undone)
	}
	return err
}

func (s *stack) unreplacedByName(parts []*store.ListedPart) (live []*store.ListedPart, err error) {
	for _, p := range parts {
		issue := s.feed.IssueOf(p.File)
		newest, known := s.newest[issue]
		if !known {
			if newest, err = s.tx.NewestIssue(s.feed.Name, issue); err != nil {
				return nil, err
			}
			s.newest[issue] = newest
		}
		if newest == nil || newest.Rank() <= p.Newest {
			live = append(live, p)
		}
	}
	return live, nil
}

// replacing reports whether a part's load replaces its scope. The parts of such a load are never compacted.
func replacing(f *feed.Feed, p *store.ListedPart) bool { return p.LoadID != 0 && f.Replacing(p.File) }

func (s *stack) unreplacedByDay(parts []*store.ListedPart) []*store.ListedPart {
	type scope struct {
		day   model.Date
		issue string
	}
	replacers := map[scope][]*store.ListedPart{}
	for _, p := range parts {
		if key := (scope{p.Day, s.feed.IssueOf(p.File)}); replacing(s.feed, p) {
			replacers[key] = append(replacers[key], p)
		}
	}
	return slices.DeleteFunc(parts, func(p *store.ListedPart) bool {
		newer, _ := split(replacers[scope{p.Day, s.feed.IssueOf(p.File)}], func(r *store.ListedPart) bool { return r.Oldest > p.Oldest })
		s.covers[p.Path] = newer
		return len(s.feed.Replaces.Attributes) == 0 && slices.ContainsFunc(newer, func(r *store.ListedPart) bool { return r.Oldest > p.Newest })
	})
}

// mark stands for a part's live lines.
func (s *stack) mark(p *store.ListedPart) int64 {
	mark := p.Mark
	if dead := s.dead[p.Path]; len(dead) > 0 {
		mark += int64(xxh3.HashString(joinIDs(dead)))
	}
	for _, cover := range s.covers[p.Path] {
		mark += 5 * cover.Mark
	}
	return mark
}

// relation returns the live lines of parts that live has returned.
func (s *stack) relation(parts []*store.ListedPart) string {
	covered, whole := split(parts, func(p *store.ListedPart) bool { return len(s.covers[p.Path]) > 0 })
	if len(covered) == 0 {
		return s.scan(whole)
	}
	queries := []string{"SELECT * FROM " + s.scan(whole) + " x"}
	issues := groupBy(covered, func(p *store.ListedPart) string { return s.feed.IssueOf(p.File) })
	for _, issue := range slices.Sorted(maps.Keys(issues)) {
		var covers []*store.ListedPart
		seen := map[string]bool{}
		for _, p := range issues[issue] {
			for _, cover := range s.covers[p.Path] {
				if !seen[cover.Path] {
					seen[cover.Path], covers = true, append(covers, cover)
				}
			}
		}
		queries = append(queries, "SELECT x.* FROM "+s.scan(issues[issue])+" x LEFT JOIN "+s.scopes(covers)+" WHERE c.line_moment IS NULL")
	}
	return Union(queries...)
}

// scopes returns what follows JOIN to pair each line of the relation x with the scope c, if any, in which one of the
// covering parts replaces it.
func (s *stack) scopes(covers []*store.ListedPart) string {
	columns, groups, same := []string{"line_date"}, []string{"1"}, []string{"c.line_date = x.line_date", "c.line_moment > x.line_moment"}
	for i, name := range s.feed.Replaces.Attributes {
		value := func(relation string) string {
			if s.feed.Type.Attributes.Named(name).Type == model.TypeReference {
				return Canonical(relation + Column(name))
			}
			return relation + Column(name)
		}
		columns, groups = append(columns, value("")+" AS "+Column(name)), append(groups, strconv.Itoa(i+2))
		same = append(same, "c."+Column(name)+" IS NOT DISTINCT FROM "+value("x."))
	}
	return fmt.Sprintf("(SELECT %s, max(line_moment) AS line_moment FROM %s x GROUP BY %s) c ON %s",
		strings.Join(columns, ", "), s.scan(covers), strings.Join(groups, ", "), strings.Join(same, " AND "))
}

func groupBy[T any, Key comparable](all []T, key func(T) Key) map[Key][]T {
	groups := map[Key][]T{}
	for _, one := range all {
		groups[key(one)] = append(groups[key(one)], one)
	}
	return groups
}

// scan returns the lines of parts, but for those of dead loads.
func (s *stack) scan(parts []*store.ListedPart) string {
	if len(parts) == 0 {
		return "(SELECT CAST(NULL AS DATE) AS line_date, CAST(0 AS BIGINT) AS line_load, CAST(0 AS BIGINT) AS line_row, '' AS line_id, '' AS kind, " +
			"'' AS line_moment" + s.attributes(nil) + " WHERE FALSE)"
	}
	from := func(parts []*store.ListedPart, load, moment string) string {
		paths := make([]string, len(parts))
		for i, p := range parts {
			paths[i] = p.Path
		}
		return "SELECT line_date, CAST(" + load + " AS BIGINT) AS line_load, line_row, line_id, kind, " + moment + " AS line_moment" +
			s.attributes(s.feed.Map) + " FROM " + s.ledger.Files(paths...)
	}
	var queries []string
	compacted, single := split(parts, func(p *store.ListedPart) bool { return p.LoadID == 0 })
	if len(single) > 0 {
		loads, moments := make([]int64, len(single)), make([]string, len(single))
		for i, p := range single {
			loads[i], moments[i] = int64(p.LoadID), p.Oldest
		}
		queries = append(queries, from(single, perFile(loads), perFile(moments)))
	}
	byDead := groupBy(compacted, func(p *store.ListedPart) string { return joinIDs(s.dead[p.Path]) })
	for _, dead := range slices.Sorted(maps.Keys(byDead)) {
		query := from(byDead[dead], "line_load", "line_moment")
		if dead != "" {
			query += " WHERE line_load NOT IN (" + dead + ")"
		}
		queries = append(queries, query)
	}
	return Union(queries...)
}

// attributes returns the rest of a select list: the columns of the mapped attributes, and no value for the others.
func (s *stack) attributes(mapped map[string]feed.Mapping) string {
	var list strings.Builder
	for _, a := range s.feed.Type.Attributes {
		switch _, has := mapped[a.Name]; {
		case has:
			list.WriteString(", ")
		case a.Numeric():
			fmt.Fprintf(&list, ", CAST(NULL AS DECIMAL(18, %d)) AS ", a.Places())
		default:
			list.WriteString(", '' AS ")
		}
		list.WriteString(Column(a.Name))
	}
	return list.String()
}
