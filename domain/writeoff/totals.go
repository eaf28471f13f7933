package writeoff

import (
	"cmp"
	"maps"
	"math"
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
	// Adjusted and AdjustedLoss sum the adjustments to closed months, which are no part of Amount and Loss.
	Adjusted, AdjustedLoss decimal.Decimal
	// Prior, PriorByReason and PriorLoss are the Amount, ByReason and Loss of the period before.
	Prior, PriorLoss decimal.Decimal
	PriorByReason    map[string]decimal.Decimal
}

// Add adds another total to t.
func (t *Total) Add(other Total) {
	t.Valued += other.Valued
	t.Duplicates += other.Duplicates
	t.Unvalued += other.Unvalued
	t.Scrapped += other.Scrapped
	add := func(to *decimal.Decimal, n decimal.Decimal) {
		if !n.IsZero() {
			*to = to.Add(n)
		}
	}
	add(&t.Quantity, other.Quantity)
	add(&t.Amount, other.Amount)
	add(&t.Cost, other.Cost)
	add(&t.Depreciation, other.Depreciation)
	add(&t.Proceeds, other.Proceeds)
	add(&t.Loss, other.Loss)
	add(&t.Adjusted, other.Adjusted)
	add(&t.AdjustedLoss, other.AdjustedLoss)
	add(&t.Prior, other.Prior)
	add(&t.PriorLoss, other.PriorLoss)
	t.ByReason, t.PriorByReason = addEach(t.ByReason, other.ByReason), addEach(t.PriorByReason, other.PriorByReason)
}

func addEach(to, amounts map[string]decimal.Decimal) map[string]decimal.Decimal {
	if to == nil {
		return maps.Clone(amounts)
	}
	for reason, amount := range amounts {
		to[reason] = to[reason].Add(amount)
	}
	return to
}

// Booked returns the stock that the period bears: its own, and the adjustments.
func (t *Total) Booked() decimal.Decimal { return t.Amount.Add(t.Adjusted) }

// BookedLoss is Booked for scrapped machines.
func (t *Total) BookedLoss() decimal.Decimal { return t.Loss.Add(t.AdjustedLoss) }

// Change returns by how much Amount exceeds the prior period's.
func (t *Total) Change() decimal.Decimal { return t.Amount.Sub(t.Prior) }

// A Subtotal is the total of one bottler, branch, route, machine or product. What does not tell it from the others of
// its kind is blank.
type Subtotal struct {
	Total
	Scope model.Scope
	// Party is the route, machine or product, with every key that it had on any of its lines. It is nil where that is
	// unknown, and Unknown then holds the number that was booked, if any.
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
	// Loads sums the period's own lines.
	Loads map[model.LoadID]Total
}

// Totals sums the report every way that the workbook shows.
func (r *Report) Totals() Totals {
	totals := Totals{Loads: map[model.LoadID]Total{}}
	var summing sync.WaitGroup
	summing.Go(func() { totals.Routes = subtotals(r.groups(ByRoute)) })
	summing.Go(func() { totals.Products = subtotals(largest(r.groups(ByProduct), math.MaxInt)) })
	summing.Go(func() { totals.Branches = subtotals(r.groups(ByBranch)) })
	loads := map[model.LoadID]*sum{}
	for line := range r.All() {
		if loads[line.Load] == nil {
			loads[line.Load] = &sum{}
		}
		loads[line.Load].addLine(line)
	}
	for id, load := range loads {
		totals.Loads[id] = load.total()
	}
	summing.Wait()
	totals.All, totals.Bottlers = rollUp(totals.Branches)
	return totals
}

// Overall returns the report's total, and each bottler's.
func (r *Report) Overall() (all Total, bottlers []Subtotal) {
	return rollUp(subtotals(r.groups(ByBottler)))
}

// rollUp adds up subtotals that are in the order of their bottlers.
func rollUp(parts []Subtotal) (all Total, bottlers []Subtotal) {
	for _, part := range parts {
		if len(bottlers) == 0 || bottlers[len(bottlers)-1].Scope.Bottler != part.Scope.Bottler {
			bottlers = append(bottlers, Subtotal{Scope: model.Scope{Bottler: part.Scope.Bottler}})
		}
		bottlers[len(bottlers)-1].Add(part.Total)
		all.Add(part.Total)
	}
	return all, bottlers
}

// Breakdown returns up to limit subtotals from an offset on, the largest amount first, and how many there are.
func (r *Report) Breakdown(by Dimension, offset, limit int) (page []Subtotal, all int) {
	var top []*group
	end := min(offset, math.MaxInt-limit) + limit
	if by == ByMachine {
		top, all = r.largestMachines(end)
	} else {
		groups := r.groups(by)
		top, all = largest(groups, end), len(groups)
	}
	return subtotals(top[min(offset, len(top)):]), all
}

// A Dimension is a way to group lines.
type Dimension string

// The dimensions.
const (
	ByBottler Dimension = "bottler"
	ByBranch  Dimension = "branch"
	ByRoute   Dimension = "route"
	ByMachine Dimension = "machine"
	ByProduct Dimension = "product"
)

// Dimensions lists every dimension.
var Dimensions = []Dimension{ByBottler, ByBranch, ByRoute, ByMachine, ByProduct}

// party returns a line's route, machine or product, and the number that was booked for it.
func (d Dimension) party(l *Line) (*Party, string) {
	switch d {
	case ByRoute:
		return l.Route, l.RouteKey
	case ByMachine:
		return l.Machine, l.MachineKey
	case ByProduct:
		return l.Product, l.ProductKey
	}
	return nil, ""
}

// number returns that of a line's party, if it has one.
func (d Dimension) number(l *Line) model.GoldenID {
	switch d {
	case ByRoute:
		return l.brief().route
	case ByMachine:
		return l.brief().machine
	}
	return l.brief().product
}

func (d Dimension) scope(l *Line) model.Scope {
	switch d {
	case ByBottler:
		return model.Scope{Bottler: l.Scope.Bottler}
	case ByProduct:
		return model.Scope{}
	}
	return l.Scope
}

func compareBlankLast(a, b string) int {
	if a == "" || b == "" {
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}

func subtotals(groups []*group) []Subtotal {
	list := make([]Subtotal, len(groups))
	for i, g := range groups {
		if list[i] = (Subtotal{Total: g.total(), Scope: g.scope, Party: g.party}); g.party == nil {
			list[i].Unknown = model.Reference{Source: g.source, Key: g.name}
		}
	}
	return list
}

// Unaccounted returns how many of the load's rows are neither set aside nor in total, the load's own. It is zero
// when the load ties.
func (c LoadCount) Unaccounted(total Total) int64 {
	return c.Rows - c.Skipped - c.Quarantined - c.OtherPeriods - c.NoWriteOff - c.Superseded -
		total.Valued - total.Duplicates - total.Unvalued - total.Scrapped
}
