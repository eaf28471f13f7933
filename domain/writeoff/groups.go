package writeoff

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
)

type groupKey struct {
	scope model.Scope
	// name is the party's ID or else, with its source, the number that was booked.
	source, name string
}

func (d Dimension) key(l *Line, scope model.Scope) groupKey {
	switch party, booked := d.party(l); {
	case party != nil:
		return groupKey{scope: scope, name: party.ID}
	case booked != "":
		return groupKey{scope, l.Source, booked}
	}
	return groupKey{scope: scope}
}

// A numbering counts the groups of one dimension from zero, in the order in which they are met.
type numbering struct {
	by    Dimension
	count int32
	// known has a group under the position of its scope, from 1, and its party's number. Others has the rest.
	scopes map[model.Scope]uint64
	known  model.NumberMap[int32]
	others map[groupKey]int32
}

func newNumbering(by Dimension) *numbering {
	return &numbering{by: by, scopes: map[model.Scope]uint64{}, others: map[groupKey]int32{}}
}

// place returns a line's key in known, or zero if it belongs in others.
func (n *numbering) place(l *Line, scope model.Scope) uint64 {
	var number model.GoldenID
	if party, booked := n.by.party(l); party != nil || booked != "" {
		if number = n.by.number(l); party == nil || number == 0 || number > math.MaxUint32 {
			return 0
		}
	}
	position := n.scopes[scope]
	if position == 0 {
		position = uint64(len(n.scopes) + 1)
		n.scopes[scope] = position
	}
	return position<<32 | uint64(number)
}

// find returns the group of a line in a scope, if that has been met.
func (n *numbering) find(l *Line, scope model.Scope) (group int32, met bool) {
	if place := n.place(l, scope); place != 0 {
		return n.known.Get(place)
	}
	group, met = n.others[n.by.key(l, scope)]
	return group, met
}

// of returns the group of a line in a scope, and whether the line is its first.
func (n *numbering) of(l *Line, scope model.Scope) (group int32, first bool) {
	if group, met := n.find(l, scope); met {
		return group, false
	}
	if place := n.place(l, scope); place != 0 {
		n.known.Set(place, n.count)
	} else {
		n.others[n.by.key(l, scope)] = n.count
	}
	n.count++
	return n.count - 1, true
}

// A part is one way in which a line counts in a report: as its own, as the period before's, or as a side of an adjustment.
type part struct {
	prior, adjusts bool
	worth          decimal.Decimal
}

// parts yields all that counts in a breakdown.
func (r *Report) parts(by Dimension) iter.Seq2[*Line, part] {
	return func(yield func(*Line, part) bool) {
		give := func(l *Line, p part) bool { return by == ByProduct && l.Asset != nil || yield(l, p) }
		for line := range r.All() {
			if !give(line, part{}) {
				return
			}
		}
		for _, adjustment := range r.Adjustments {
			for line, worth := range adjustment.Sides() {
				if !give(line, part{adjusts: true, worth: worth}) {
					return
				}
			}
		}
		if r.Prior == nil {
			return
		}
		for line := range r.Prior.All() {
			if (line.Amount.Valid || line.Asset != nil) && !give(line, part{prior: true}) {
				return
			}
		}
	}
}

type group struct {
	groupKey
	sum
	// party is the first line's, until another line's has more keys. Met is the last line's.
	party, met *Party
}

// meet takes in the keys that the party has on another line.
func (g *group) meet(party *Party) {
	if party == nil || g.met == party {
		return
	}
	g.met = party
	for _, key := range party.Keys {
		if !slices.Contains(g.party.Keys, key) {
			wider := *g.party
			wider.Keys = append(slices.Clip(wider.Keys), key)
			g.party = &wider
		}
	}
}

// groups sums the report one way, in the order of names.
func (r *Report) groups(by Dimension) []*group {
	groups := sumParts(by, r.parts(by))
	slices.SortFunc(groups, compareGroups)
	return groups
}

func sumParts(by Dimension, parts iter.Seq2[*Line, part]) (groups []*group) {
	numbers := newNumbering(by)
	for line, p := range parts {
		party, _ := by.party(line)
		i, first := numbers.of(line, by.scope(line))
		if first {
			groups = append(groups, &group{groupKey: by.key(line, by.scope(line)), party: party, met: party})
		}
		switch g := groups[i]; {
		case p.prior:
			g.addPrior(line)
		case p.adjusts:
			g.addAdjustment(line, p.worth)
		default:
			g.meet(party)
			g.addLine(line)
		}
	}
	return groups
}

// largestMachines returns up to n groups as largest does, equal ones in the order of their first lines, and how many
// there are. Of the others, which are nearly as many as the lines, it sums only the amounts.
func (r *Report) largestMachines(n int) (top []*group, all int) {
	numbers, amounts, groupOf := newNumbering(ByMachine), make([]exact, 0, len(r.Lines)), make([]int32, 0, 2*len(r.Lines))
	numbers.known.Grow(len(r.Lines))
	for line, p := range r.parts(ByMachine) {
		i, first := numbers.of(line, line.Scope)
		if groupOf = append(groupOf, i); first {
			amounts = append(amounts, exact{})
		}
		if !p.prior && !p.adjusts && line.Status == Valued {
			amounts[i].addAmount(line)
		}
	}
	wanted := make([]bool, len(amounts))
	for _, i := range highest(len(amounts), n, func(i int) *exact { return &amounts[i] }) {
		wanted[i] = true
	}
	return largest(sumParts(ByMachine, func(yield func(*Line, part) bool) {
		next := 0
		for line, p := range r.parts(ByMachine) {
			if next++; wanted[groupOf[next-1]] && !yield(line, p) {
				return
			}
		}
	}), n), len(amounts)
}

// largest returns up to n groups, the largest amount first and equal ones in their order.
func largest(groups []*group, n int) (top []*group) {
	for _, i := range highest(len(groups), n, func(i int) *exact { return &groups[i].amount }) {
		top = append(top, groups[i])
	}
	return top
}

// highest returns the positions of up to n of some amounts as largest orders them, without sorting the others.
func highest(amounts, n int, amount func(int) *exact) (top []int) {
	var least *exact
	trim := func() {
		slices.SortFunc(top, func(a, b int) int { return cmp.Or(amount(b).compare(amount(a)), a-b) })
		if len(top) > n && n > 0 {
			least = amount(top[n-1])
		}
		top = top[:min(n, len(top))]
	}
	for i := range amounts {
		if least == nil || amount(i).compare(least) > 0 {
			if top = append(top, i); len(top)/2 > n {
				trim()
			}
		}
	}
	trim()
	return top
}

func compareGroups(a, b *group) int {
	title := func(g *group) (name, id string) {
		if g.party == nil {
			return "", ""
		}
		return g.party.Name, g.party.ID
	}
	aName, aID := title(a)
	bName, bID := title(b)
	return cmp.Or(
		compareBlankLast(a.scope.Bottler, b.scope.Bottler), compareBlankLast(a.scope.Branch, b.scope.Branch),
		compareBlankLast(aName, bName), compareBlankLast(aID, bID),
		compareBlankLast(a.source, b.source), compareBlankLast(a.name, b.name),
	)
}
