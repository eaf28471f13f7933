package writeoff

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Total is the exact sum of some stock lines and scrapped machines. Nothing in it is rounded again.
type Total struct {
	// Valued, Duplicates and Unvalued count stock lines by status.
	Valued, Duplicates, Unvalued int64
	// Quantity and Amount sum the valued lines only. ByReason splits Amount.
	Quantity, Amount decimal.Decimal
	ByReason         map[string]decimal.Decimal
	// Scrapped counts machines. Their figures are never part of Amount.
	Scrapped                           int64
	Cost, Depreciation, Proceeds, Loss decimal.Decimal
}

// Add adds another total to t.
func (t *Total) Add(other Total) {
	t.Valued += other.Valued
	t.Duplicates += other.Duplicates
	t.Unvalued += other.Unvalued
	t.Quantity = t.Quantity.Add(other.Quantity)
	for reason, amount := range other.ByReason {
		t.addAmount(reason, amount)
	}
	t.Scrapped += other.Scrapped
	t.Cost = t.Cost.Add(other.Cost)
	t.Depreciation = t.Depreciation.Add(other.Depreciation)
	t.Proceeds = t.Proceeds.Add(other.Proceeds)
	t.Loss = t.Loss.Add(other.Loss)
}

func (t *Total) addLine(line *Line) {
	switch line.Status {
	case Valued:
		t.Valued++
		t.Quantity = t.Quantity.Add(line.Quantity.Decimal)
		t.addAmount(line.Reason, line.Amount.Decimal)
	case Duplicate:
		t.Duplicates++
	case Unvalued:
		t.Unvalued++
	}
}

func (t *Total) addAmount(reason string, amount decimal.Decimal) {
	if t.ByReason == nil {
		t.ByReason = map[string]decimal.Decimal{}
	}
	t.Amount = t.Amount.Add(amount)
	t.ByReason[reason] = t.ByReason[reason].Add(amount)
}

// A Subtotal is the total of one bottler, branch, route or product. What does not tell it from the others of its
// kind is blank.
type Subtotal struct {
	Total
	Scope model.Scope
	// Party is the route or product, with every key that it had on any of its lines. It is nil where that is unknown,
	// and Unknown then holds the number that was booked, if any.
	Party   *Party
	Unknown model.Reference
}

// Totals are a report's sums. Each list adds up to All, except that Products leaves out scrapped machines.
type Totals struct {
	All Total
	// Bottlers, Branches and Routes are in the order of their names, blank ones last. A route that changed branch in
	// the period is under both.
	Bottlers, Branches, Routes []Subtotal
	// Products has the largest amount first.
	Products []Subtotal
	Loads    map[model.LoadID]Total
}

// Totals sums the report's lines and scrapped machines.
func (r *Report) Totals() Totals {
	routes, products, loads := subtotals{}, subtotals{}, subtotals{}
	var summing sync.WaitGroup
	for _, subtotalOf := range []func(*Line) *Subtotal{
		func(l *Line) *Subtotal { return routes.ofParty(l.Scope, l.Route, l.Source, l.RouteKey) },
		func(l *Line) *Subtotal { return products.ofParty(model.Scope{}, l.Product, l.Source, l.ProductKey) },
		func(l *Line) *Subtotal { return loads.of(subtotalKey{load: l.Load}) },
	} {
		summing.Go(func() {
			for i := range r.Lines {
				subtotalOf(&r.Lines[i]).addLine(&r.Lines[i])
			}
		})
	}
	summing.Wait()
	for _, s := range r.Scrapped {
		total := Total{Scrapped: 1, Cost: s.Cost, Depreciation: s.Depreciation, Proceeds: s.Proceeds, Loss: s.Loss}
		routes.ofParty(s.Scope, s.Route, s.Source, s.RouteKey).Add(total)
		loads.of(subtotalKey{load: s.Load}).Add(total)
	}

	totals := Totals{Loads: map[model.LoadID]Total{}}
	bottlers, branches := subtotals{}, subtotals{}
	for _, route := range routes {
		totals.All.Add(route.Total)
		bottlers.of(subtotalKey{scope: model.Scope{Bottler: route.Scope.Bottler}}).Add(route.Total)
		branches.of(subtotalKey{scope: route.Scope}).Add(route.Total)
	}
	for key, load := range loads {
		totals.Loads[key.load] = load.Total
	}
	totals.Bottlers, totals.Branches = bottlers.sorted(), branches.sorted()
	totals.Routes, totals.Products = routes.sorted(), products.sorted()
	slices.SortStableFunc(totals.Products, func(a, b Subtotal) int { return b.Amount.Cmp(a.Amount) })
	return totals
}

type subtotalKey struct {
	scope   model.Scope
	party   string
	unknown model.Reference
	load    model.LoadID
}

type subtotals map[subtotalKey]*Subtotal

func (s subtotals) of(key subtotalKey) *Subtotal {
	subtotal := s[key]
	if subtotal == nil {
		subtotal = &Subtotal{Scope: key.scope, Unknown: key.unknown}
		s[key] = subtotal
	}
	return subtotal
}

func (s subtotals) ofParty(scope model.Scope, party *Party, source, booked string) *Subtotal {
	if party == nil {
		key := subtotalKey{scope: scope}
		if booked != "" {
			key.unknown = model.Reference{Source: source, Key: booked}
		}
		return s.of(key)
	}
	subtotal := s.of(subtotalKey{scope: scope, party: party.ID})
	if subtotal.Party == nil {
		subtotal.Party = &Party{ID: party.ID, Name: party.Name}
	}
	for _, key := range party.Keys {
		if !slices.Contains(subtotal.Party.Keys, key) {
			subtotal.Party.Keys = append(subtotal.Party.Keys, key)
		}
	}
	return subtotal
}

func (s subtotals) sorted() []Subtotal {
	name := func(key subtotalKey) string {
		if party := s[key].Party; party != nil {
			return party.Name
		}
		return ""
	}
	list := make([]Subtotal, 0, len(s))
	for _, key := range slices.SortedFunc(maps.Keys(s), func(a, b subtotalKey) int {
		return cmp.Or(
			compareBlankLast(a.scope.Bottler, b.scope.Bottler),
			compareBlankLast(a.scope.Branch, b.scope.Branch),
			compareBlankLast(name(a), name(b)),
			compareBlankLast(a.party, b.party),
			compareBlankLast(a.unknown.Source, b.unknown.Source),
			compareBlankLast(a.unknown.Key, b.unknown.Key),
		)
	}) {
		list = append(list, *s[key])
	}
	return list
}

func compareBlankLast(a, b string) int {
	if a == "" || b == "" {
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}

// UnitCost returns the cost of one unit to four places, or null for a line with no cost. It is for showing: the
// line's amount comes from Cost and CostPer, unrounded.
func (l *Line) UnitCost() decimal.NullDecimal {
	if l.CostPer.IsZero() {
		return decimal.NullDecimal{}
	}
	return decimal.NewNullDecimal(l.Cost.DivRound(l.CostPer, 4))
}

// Unaccounted returns how many of the load's rows are neither set aside nor in total, the load's own. It is zero
// when the load ties.
func (c LoadCount) Unaccounted(total Total) int64 {
	return c.Rows - c.Skipped - c.Quarantined - c.OtherPeriods - c.NoWriteOff - c.Superseded -
		total.Valued - total.Duplicates - total.Unvalued - total.Scrapped
}
