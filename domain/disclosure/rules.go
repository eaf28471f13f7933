// Package disclosure decides which cells of a table may be published, so that no contributor's figure can be read or
// worked out. It uses the methods of official statistics: a threshold rule, the p% rule, and secondary suppression under
// the aggregation criterion, by which whatever subtraction leaves must itself pass both rules.
package disclosure

import (
	"cmp"
	"fmt"

	"github.com/nayose-mdm/nayose/domain/model"
)

// Rules say when a cell is too small or too lopsided to be published. A zero setting means its default.
type Rules struct {
	// The fewest partners, the reader included, behind a figure of comparable sites. From 3, and 5 unless set.
	Partners int `yaml:"partners,omitempty"`
	// The fewest cards behind a figure, without those of any one partner if it is of comparable sites. From 3, and 10 unless set.
	Cards int `yaml:"cards,omitempty"`
	// The greatest share, in percent, that one partner or one card may have of what is left when a reader takes its own away. From 50 to 90, and 75 unless set.
	Dominance int `yaml:"dominance,omitempty"`
}

// Checked returns the rules with their defaults, and refuses those that would protect nobody.
func (r Rules) Checked() (Rules, error) {
	r = Rules{cmp.Or(r.Partners, 5), cmp.Or(r.Cards, 10), cmp.Or(r.Dominance, 75)}
	switch {
	case r.Partners < 3:
		return r, model.At(fmt.Errorf("give 3 or more, not %d: of two partners, each can work out the other's figure", r.Partners), "partners")
	case r.Cards < 3:
		return r, model.At(fmt.Errorf("give 3 or more, not %d: of two customers, each can work out the other's figure", r.Cards), "cards")
	case r.Dominance < 50 || r.Dominance > 90:
		return r, model.At(fmt.Errorf("give from 50 to 90 percent, not %d", r.Dominance), "dominance")
	}
	return r, nil
}

// An Audience is whose figures a table holds, and so who must be protected from its readers.
type Audience int

const (
	// Shared tables hold several partners' figures and are read by any of them, so they protect partners and customers.
	Shared Audience = iota
	// Private tables hold their one reader's figures, so they protect customers.
	Private
)

// Safe reports whether a cell may be published. It holds for every reader at once, each of whom knows its own share.
func (r Rules) Safe(c Cell, audience Audience) bool {
	if c.cards < r.Cards {
		return false
	}
	for measure := range len(Values{}) {
		var partners int
		var all, first, second int64
		for _, share := range c.shares {
			// Refunds can make a share negative. As is usual, its size is what counts.
			if size := abs(share[measure]); size > 0 {
				partners, all = partners+1, all+size
				first, second = max(first, size), max(second, min(first, size))
			}
		}
		switch {
		case partners == 0 && measure > 0:
		case audience == Private:
			if r.dominates(c.top[measure], all) {
				return false
			}
		// The p% rule: the best estimate of anyone's share is the second largest partner's of the largest's.
		case partners < r.Partners, r.dominates(first, all-second), r.dominates(c.top[measure], all-first):
			return false
		}
	}
	return true
}

// dominates is exact for sums up to 9 × 10^16.
func (r Rules) dominates(part, whole int64) bool { return 100*part > int64(r.Dominance)*whole }

func abs(n int64) int64 { return max(n, -n) }
