package disclosure

import (
	"slices"
	"testing"
)

var usual = Rules{Partners: 5, Cards: 10, Dominance: 75}

// spread returns a tally in which each partner's amount comes evenly from so many cards of its own.
func spread(cards int, amounts ...int64) *Tally {
	t := new(Tally)
	for partner, amount := range amounts {
		for card := range cards {
			t.Add(Partner(partner), Card(1+partner*cards+card), Values{amount / int64(cards)})
		}
	}
	return t
}

func TestWhichCellsAreSafe(t *testing.T) {
	oneBigSpender, oneRover, mostlyOnePartners, refunded := spread(10, 100, 100, 100, 100, 100), new(Tally), spread(2, 100, 100, 100, 100, 100), spread(3, 300, 300, 300, 300, 300)
	for n := range 50 {
		oneBigSpender.Add(Partner(n%5), 1000, Values{100})
		oneRover.Add(Partner(n), 1, Values{100})
		mostlyOnePartners.Add(0, Card(1000+n), Values{1})
	}
	refunded.Add(4, 15, Values{-300})
	for name, c := range map[string]struct {
		*Tally
		safe bool
	}{
		"five alike":                        {spread(10, 100, 100, 100, 100, 100), true},
		"four":                              {spread(10, 100, 100, 100, 100), false},
		"none":                              {new(Tally), false},
		"75% of what the second leaves":     {spread(10, 900, 800, 100, 100, 100), true},
		"46% of all, and 76% to the second": {spread(10, 930, 800, 100, 100, 100), false},
		"one card has most of it":           {oneBigSpender, false},
		"one card at fifty partners":        {oneRover, false},
		"eight cards beside one partner's":  {mostlyOnePartners, false},
		"a refund cancels the fifth":        {refunded, false},
	} {
		if got := usual.Safe(c.Shared(), Shared); got != c.safe {
			t.Errorf("%s: safe is %t", name, got)
		}
	}
}

func TestTheSmallestSafeCellHidesAnUnsafeOne(t *testing.T) {
	even := func(amount int64) Cell { return spread(10, amount, amount, amount, amount, amount).Shared() }
	for _, c := range []struct {
		cells []Cell
		want  []bool
	}{
		{[]Cell{even(300), even(100), even(200)}, []bool{false, false, false}},
		{[]Cell{even(300), even(100), even(200), {}}, []bool{false, true, false, true}},
		// With the smallest alone, what is left would still be nearly all one partner's.
		{[]Cell{even(3000), even(100), even(500), spread(10, 3000).Shared()}, []bool{false, true, true, true}},
	} {
		if got := usual.Withheld(c.cells, Shared); !slices.Equal(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}
