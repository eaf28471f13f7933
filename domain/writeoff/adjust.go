package writeoff

import (
	"iter"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
)

// An Adjustment books a change to a line of a closed month: it takes back the line as it was, and books it as it is.
type Adjustment struct {
	// Day is the first of the month that bears it.
	Day model.Date
	// Was is nil for a line that is new to the bottler's month, and Now for one that has left it.
	Was, Now *Line
	// Moved says that the missing side exists, under another bottler or outside the selection.
	Moved bool
}

// Line returns the line as it is or, if it has left, as it was.
func (a *Adjustment) Line() *Line {
	if a.Now != nil {
		return a.Now
	}
	return a.Was
}

// Sides yields the line as it was with the negative of its worth, and then as it is with its worth.
func (a *Adjustment) Sides() iter.Seq2[*Line, decimal.Decimal] {
	return func(yield func(*Line, decimal.Decimal) bool) {
		if (a.Was == nil || yield(a.Was, a.Was.Worth().Neg())) && a.Now != nil {
			yield(a.Now, a.Now.Worth())
		}
	}
}

// Worth returns what the adjustment adds to the books.
func (a *Adjustment) Worth() (worth decimal.Decimal) {
	for _, side := range a.Sides() {
		worth = worth.Add(side)
	}
	return worth
}

// An Aspect is something about a line that can change after a close.
type Aspect string

// The first four say that a line came or went, and the others what differs.
const (
	Added    Aspect = "added"
	Removed  Aspect = "removed"
	MovedIn  Aspect = "moved_in"
	MovedOut Aspect = "moved_out"

	OfStatus   Aspect = "status"
	OfReason   Aspect = "reason"
	OfBranch   Aspect = "branch"
	OfRoute    Aspect = "route"
	OfMachine  Aspect = "machine"
	OfProduct  Aspect = "product"
	OfQuantity Aspect = "quantity"
	OfCost     Aspect = "cost"
	OfAmount   Aspect = "amount"
)

// A Change is one aspect as it was and is. Both are blank for a line that came or went.
type Change struct {
	Aspect   Aspect
	Was, Now string
}

// aspects are a line's figures and dimensions. Names, notes and the file that holds it are not among them.
var aspects = []struct {
	Aspect
	text func(*Line) string
}{
	{OfStatus, func(l *Line) string { return string(l.Status) }},
	{OfReason, func(l *Line) string { return l.Reason }},
	{OfBranch, func(l *Line) string { return l.Scope.Branch }},
	{OfRoute, ByRoute.identity},
	{OfMachine, ByMachine.identity},
	{OfProduct, ByProduct.identity},
	{OfQuantity, func(l *Line) string { return figure(l.Quantity) }},
	{OfCost, func(l *Line) string {
		if a := l.Asset; a != nil {
			return a.Cost.String() + " - " + a.Depreciation.String() + " - " + a.Proceeds.String()
		} else if l.Status != Valued {
			return ""
		}
		return l.Cost.String() + "/" + l.CostPer.String()
	}},
	{OfAmount, func(l *Line) string { return figure(l.Counted()) }},
}

func (d Dimension) identity(l *Line) string {
	party, booked := d.party(l)
	if party != nil {
		return party.ID
	}
	return model.CanonicalKey(booked)
}

func figure(n decimal.NullDecimal) string {
	if !n.Valid {
		return ""
	}
	return n.Decimal.String()
}

// Changes says what the adjustment is for. It is empty only where there is nothing to adjust.
func (a *Adjustment) Changes() (changes []Change) {
	switch {
	case a.Was == nil && a.Moved:
		return []Change{{Aspect: MovedIn}}
	case a.Was == nil:
		return []Change{{Aspect: Added}}
	case a.Now == nil && a.Moved:
		return []Change{{Aspect: MovedOut}}
	case a.Now == nil:
		return []Change{{Aspect: Removed}}
	}
	for _, aspect := range aspects {
		if was, now := aspect.text(a.Was), aspect.text(a.Now); was != now {
			changes = append(changes, Change{aspect.Aspect, was, now})
		}
	}
	return changes
}

type lineKey struct {
	model.Reference
	day      model.Date
	scrapped bool
}

func keyOf(l *Line) lineKey {
	return lineKey{model.Reference{Source: l.Source, Key: model.CanonicalKey(l.LineID)}, l.Date, l.Asset != nil}
}

// Booked is what the bottlers that have closed one month have booked for it so far, by bottler.
type Booked map[string]map[lineKey]*Line

// Close enters the lines with which a bottler closed the month.
func (b Booked) Close(bottler string, lines []*Line) {
	b[bottler] = make(map[lineKey]*Line, len(lines))
	for _, line := range lines {
		b[bottler][keyOf(line)] = line
	}
}

// Adjust enters an adjustment to the month that a later close has frozen. They must come in the order of their closes.
func (b Booked) Adjust(a Adjustment) {
	if line := a.Line(); a.Now == nil {
		delete(b[line.Scope.Bottler], keyOf(line))
	} else {
		b[line.Scope.Bottler][keyOf(line)] = line
	}
}

// Pending returns the adjustments, with no Day, that bring what is booked to the month's lines as they are now. A
// bottler that has not closed the month needs none.
func (b Booked) Pending(fresh []*Line) (pending []Adjustment) {
	now := make(map[lineKey]*Line, len(fresh))
	for _, line := range fresh {
		key := keyOf(line)
		now[key] = line
		booked, closed := b[line.Scope.Bottler]
		if !closed {
			continue
		}
		a := Adjustment{Was: booked[key], Now: line}
		if a.Was == nil {
			for _, other := range b {
				a.Moved = a.Moved || other[key] != nil
			}
		}
		if len(a.Changes()) > 0 {
			pending = append(pending, a)
		}
	}
	for bottler, booked := range b {
		for key, was := range booked {
			if line := now[key]; line == nil || line.Scope.Bottler != bottler {
				pending = append(pending, Adjustment{Was: was, Moved: line != nil})
			}
		}
	}
	slices.SortFunc(pending, func(a, b Adjustment) int {
		if c := compareLines(a.Line(), b.Line()); c != 0 {
			return c
		}
		return compareBlankLast(a.Line().Scope.Bottler+string(a.Line().Status), b.Line().Scope.Bottler+string(b.Line().Status))
	})
	return pending
}
