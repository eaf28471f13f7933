// Package audit checks published tables as a statistical office does: it works out all that a reader can, and compares that
// with the truth. It shares no code with disclosure control.
package audit

import (
	"fmt"
	"maps"
	"slices"
)

// A Line is one true contribution to one measure, with its cell in each breakdown.
type Line struct {
	Partner, Card string
	Value         int64
	Cells         map[string]string
}

// A Table is one measure of one population, as it is and as it was published.
type Table struct {
	Lines []Line
	// Possible has each breakdown's cells that a reader expects. It is also told of any other that has lines.
	Possible map[string][]string
	Total    *int64
	Shown    map[string]map[string]int64
}

// A Reader says what someone knows beforehand, and what must be kept from it.
type Reader struct {
	// Knows is the partner whose every line it has, if any.
	Knows string
	// Any sum that it can work out must, without what it knows, have so many partners and cards, none above so many percent.
	// With no Partners, the table is the reader's own.
	Partners, Cards, Percent int
	// Takings says that the total and the empty cells are the reader's own business.
	Takings bool
}

// Findings returns what is wrong in a table, and what the reader can recover from it.
func (r Reader) Findings(t Table) []string {
	t.Possible = maps.Clone(t.Possible)
	for breakdown, cells := range t.Possible {
		cells = slices.AppendSeq(slices.Clone(cells), maps.Keys(t.Shown[breakdown]))
		for _, l := range t.Lines {
			if !slices.Contains(cells, l.Cells[breakdown]) {
				cells = append(cells, l.Cells[breakdown])
			}
		}
		slices.Sort(cells)
		t.Possible[breakdown] = slices.Compact(cells)
	}
	return slices.Concat(t.errors(), r.determined(t), r.bounded(t))
}

func (t Table) sum(in func(Line) bool) (sum int64) {
	for _, l := range t.Lines {
		if in(l) {
			sum += l.Value
		}
	}
	return sum
}

func (t Table) errors() (found []string) {
	if want := t.sum(func(Line) bool { return true }); t.Total != nil && *t.Total != want {
		found = append(found, fmt.Sprintf("wrong: the total is %d, not %d", *t.Total, want))
	}
	for breakdown, cells := range t.Shown {
		for cell, value := range cells {
			if want := t.sum(func(l Line) bool { return l.Cells[breakdown] == cell }); value != want {
				found = append(found, fmt.Sprintf("wrong: %s %q is %d, not %d", breakdown, cell, value, want))
			}
		}
	}
	return found
}

// determined finds the figures that follow from the published ones by any linear combination. There is an unknown for each
// other partner's total, and for its share of each cell.
func (r Reader) determined(t Table) (found []string) {
	type unknown struct{ partner, breakdown, cell string }
	numbers, s := map[unknown]int{}, system{}
	var others []string
	for _, l := range t.Lines {
		if l.Partner != r.Knows && !slices.Contains(others, l.Partner) {
			others = append(others, l.Partner)
		}
	}
	sumOf := func(partners []string, breakdown string, cells ...string) row {
		sum := row{}
		for _, partner := range partners {
			for _, cell := range cells {
				u := unknown{partner, breakdown, cell}
				if numbers[u] == 0 {
					numbers[u] = len(numbers) + 1
				}
				sum[numbers[u]] = 1
			}
		}
		return sum
	}
	for breakdown, cells := range t.Possible {
		for i := range others {
			parts := sumOf(others[i:i+1], breakdown, cells...)
			parts.subtract(sumOf(others[i:i+1], "", ""), 1)
			s.add(parts)
		}
		for cell := range t.Shown[breakdown] {
			s.add(sumOf(others, breakdown, cell))
		}
	}
	if t.Total != nil {
		s.add(sumOf(others, "", ""))
	}
	check := func(breakdown, cell string, shown bool) {
		if !shown && len(others) > 0 && s.implies(sumOf(others, breakdown, cell)) {
			found = append(found, fmt.Sprintf("determined: the withheld %s %q", breakdown, cell))
		}
		for i, partner := range others {
			if r.Partners > 0 && s.implies(sumOf(others[i:i+1], breakdown, cell)) {
				found = append(found, fmt.Sprintf("determined: %s's share of %s %q", partner, breakdown, cell))
			}
		}
	}
	check("", "", t.Total != nil)
	for breakdown, cells := range t.Possible {
		for _, cell := range cells {
			_, shown := t.Shown[breakdown][cell]
			check(breakdown, cell, shown || r.Takings && !slices.ContainsFunc(t.Lines, func(l Line) bool { return l.Cells[breakdown] == cell }))
		}
	}
	return found
}

// bounded finds the figures that a reader can estimate too well. Its best bound on anyone's share of a cell is the least sum
// that it can work out and that holds the cell: the cell itself, or else the total less all the cells that are shown.
func (r Reader) bounded(t Table) (found []string) {
	check := func(what string, in func(Line) bool) {
		partners, cards := map[string]int64{}, map[string]int64{}
		for _, l := range t.Lines {
			if l.Partner != r.Knows && in(l) {
				partners[l.Partner] += l.Value
				cards[l.Card] += l.Value
			}
		}
		delete(cards, "")
		if r.Takings && len(partners) == 0 {
			return
		}
		var bound int64
		for _, share := range partners {
			bound += max(share, -share)
		}
		near := func(shares map[string]int64) bool {
			return slices.ContainsFunc(slices.Collect(maps.Values(shares)), func(share int64) bool { return 100*max(share, -share) > int64(r.Percent)*bound })
		}
		if len(partners) < r.Partners || len(cards) < r.Cards || near(cards) || r.Partners > 0 && near(partners) {
			found = append(found, fmt.Sprintf("bounded: %s leaves %d to the partners %v and %d cards", what, bound, partners, len(cards)))
		}
	}
	if t.Total != nil && !r.Takings {
		check("the total", func(Line) bool { return true })
	}
	for breakdown, shown := range t.Shown {
		for cell := range shown {
			check(fmt.Sprintf("%s %q", breakdown, cell), func(l Line) bool { return l.Cells[breakdown] == cell })
		}
		if len(shown) > 0 && len(shown) < len(t.Possible[breakdown]) && t.Total != nil {
			check("the total less the shown "+breakdown, func(l Line) bool {
				_, is := shown[l.Cells[breakdown]]
				return !is
			})
		}
	}
	return found
}
