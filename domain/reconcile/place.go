package reconcile

import (
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Party is a golden record as one subject sees it. It is blank if the record is unknown or hidden.
type Party struct{ ID, Name string }

// A Place is where a payment was made.
type Place struct {
	// MachineKey is the machine's number as the feeds have it.
	MachineKey     string
	Machine, Route Party
	Scope          model.Scope
}

// A Subtotal is the payments of one machine or route.
type Subtotal struct {
	Place
	// Payments counts those of each outcome, in the order of Outcomes.
	Payments [outcomeCount]int64
	// All adds up every outcome, and Breaks those that are breaks.
	All, Breaks Tally
}

const outcomeCount = 7

// Add adds the payments of one outcome.
func (s *Subtotal) Add(outcome Outcome, tally Tally) {
	s.Payments[slices.Index(Outcomes, outcome)] += tally.Payments
	if s.All.Add(tally); slices.Contains(Breaks, outcome) {
		s.Breaks.Add(tally)
	}
}

// Merge adds another subtotal.
func (s *Subtotal) Merge(other *Subtotal) {
	for i, n := range other.Payments {
		s.Payments[i] += n
	}
	s.All.Add(other.All)
	s.Breaks.Add(other.Breaks)
}
