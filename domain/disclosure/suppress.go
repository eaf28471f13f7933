package disclosure

import (
	"cmp"
	"slices"
)

// secondarySuppression is switched off by one test, to show that its check then finds withheld cells.
var secondarySuppression = true

// Withheld says which cells of one breakdown of a published total must be withheld. Those are the unsafe ones and, smallest
// first, as many others as it takes to make their sum safe, since a reader has that sum by subtraction.
//
// Breakdowns of one total are tied to each other by that total alone, so each can be protected by itself. An empty cell is
// unsafe like any small one; leave out those that are known to be empty.
func (r Rules) Withheld(cells []Cell, audience Audience) []bool {
	withheld := make([]bool, len(cells))
	type spare struct {
		index int
		size  int64
	}
	var spares []spare
	var rest Cell
	for i, c := range cells {
		if withheld[i] = !r.Safe(c, audience); withheld[i] {
			rest.absorb(c)
		} else {
			spares = append(spares, spare{i, c.Values()[0]})
		}
	}
	if len(spares) == len(cells) || !secondarySuppression {
		return withheld
	}
	slices.SortStableFunc(spares, func(a, b spare) int { return cmp.Compare(a.size, b.size) })
	for _, s := range spares {
		if r.Safe(rest, audience) {
			break
		}
		withheld[s.index] = true
		rest.absorb(cells[s.index])
	}
	return withheld
}
