package writeoff

import (
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
)

// Unassigned selects the lines that have no bottler, branch, route, machine or product.
const Unassigned = "-"

// A Selection narrows a report. A blank field selects all. A route, machine or product is a golden ID or source:key.
type Selection struct {
	Bottler, Branch, Route, Machine, Product string
}

// Selected returns the name of a bottler or branch as a line has it, which is blank for Unassigned.
func Selected(name string) string {
	if name == Unassigned {
		return ""
	}
	return name
}

// Keeps returns the test of whether a line is selected.
func (s Selection) Keeps() func(*Line) bool {
	named := func(wanted, name string) bool { return wanted == "" || Selected(wanted) == name }
	route, machine, product := ByRoute.test(s.Route), ByMachine.test(s.Machine), ByProduct.test(s.Product)
	return func(l *Line) bool {
		return named(s.Bottler, l.Scope.Bottler) && named(s.Branch, l.Scope.Branch) && route(l) && machine(l) && product(l)
	}
}

func (d Dimension) test(wanted string) func(*Line) bool {
	if wanted == "" {
		return func(*Line) bool { return true }
	}
	key := model.ParseReference(wanted).Canonical()
	isKey := func(other model.Reference) bool { return other.Source == key.Source && other.Canonical() == key }
	return func(l *Line) bool {
		party, booked := d.party(l)
		switch {
		case party != nil:
			return party.ID == wanted || key.Key != "" && slices.ContainsFunc(party.Keys, isKey)
		case booked == "":
			return wanted == Unassigned
		}
		return isKey(model.Reference{Source: l.Source, Key: booked})
	}
}

// Filter puts in the place of every line, the prior period's and those of adjustments too, what show returns for it.
// A line for which that is nil is left out.
func (r *Report) Filter(show func(*Line) *Line) {
	filter := func(lines []*Line) []*Line {
		kept := lines[:0]
		for _, line := range lines {
			if line = show(line); line != nil {
				kept = append(kept, line)
			}
		}
		return kept
	}
	r.Lines, r.Scrapped = filter(r.Lines), filter(r.Scrapped)
	kept := r.Adjustments[:0]
	for _, a := range r.Adjustments {
		for _, side := range []**Line{&a.Was, &a.Now} {
			if *side != nil {
				*side = show(*side)
				a.Moved = a.Moved || *side == nil
			}
		}
		if (a.Was != nil || a.Now != nil) && len(a.Changes()) > 0 {
			kept = append(kept, a)
		}
	}
	if r.Adjustments = kept; r.Prior != nil {
		r.Prior.Filter(show)
	}
}
