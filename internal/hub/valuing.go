package hub

import (
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A basis is the attributes of one entity from which a report's lines are worked out, in all sources. A subject gets
// what is worked out from a record only if it sees every source that could have a say in it: to ask which source won
// would itself tell of hidden values.
type basis struct {
	view       *View
	entity     *config.Entity
	attributes []string
	goldens    map[string]*store.Version
	decided    map[placedParty]bool
}

type placedParty struct {
	id    string
	scope model.Scope
}

// bases are a product's terms, and a machine's route, which a line takes if it names none.
type bases struct{ terms, route *basis }

func (v *View) newBases() bases {
	entity := func(role string) *config.Entity {
		return v.config.Entity(v.config.Movements[v.config.Spec.WriteOff.Stock].Attributes.Named(role).To)
	}
	of := func(role string, counts func(*model.Attribute) bool) *basis {
		b := &basis{view: v, entity: entity(role), goldens: map[string]*store.Version{}, decided: map[placedParty]bool{}}
		for _, a := range b.entity.Attributes {
			if counts(a) {
				b.attributes = append(b.attributes, a.Name)
			}
		}
		return b
	}
	return bases{
		of(writeoff.Product, func(a *model.Attribute) bool {
			return a.Name == writeoff.Cost || a.Name == writeoff.CostPer || a.Name == writeoff.UnitsPerCase
		}),
		of(writeoff.Machine, func(a *model.Attribute) bool { return a.To == entity(writeoff.Route).Name }),
	}
}

// present is View.party, and remembers the record.
func (all bases) present(entity *config.Entity, golden *store.Version, day model.Date) *writeoff.Party {
	party := all.terms.view.party(entity, golden, day)
	for _, b := range []*basis{all.terms, all.route} {
		if b.entity.Name == entity.Name {
			b.goldens[party.ID] = golden
		}
	}
	return party
}

// hides reports whether the subject misses one of the attributes from a source that has a say in it.
func (b *basis) hides(source string, scope model.Scope, says func(attribute string) bool) bool {
	return slices.ContainsFunc(b.attributes, func(attribute string) bool {
		return !b.view.class(b.entity, scope).Sees(b.entity.Attributes.Index(attribute), source) && says(attribute)
	})
}

// partial reports whether the basis of any record could be hidden.
func (b *basis) partial() bool {
	return slices.ContainsFunc(b.view.config.Sources, func(source string) bool {
		return b.hides(source, unplaced, func(attribute string) bool {
			return source == model.Steward || b.view.config.Maps(source, b.entity.Name, attribute)
		})
	})
}

// hidden reports whether part of a party's basis is hidden in a line's scope. An unknown party has none.
func (b *basis) hidden(party *writeoff.Party, scope model.Scope) bool {
	if party == nil {
		return false
	}
	hidden, known := b.decided[placedParty{party.ID, scope}]
	if !known {
		hidden = slices.ContainsFunc(b.goldens[party.ID].Members, func(m *model.SourceRecord) bool {
			return b.hides(m.Source, scope, func(attribute string) bool {
				return b.view.config.Maps(m.Source, b.entity.Name, attribute) || len(m.Timeline(attribute)) > 0
			}) || b.hides(model.Steward, scope, func(attribute string) bool {
				return slices.ContainsFunc(m.Pins, func(pin model.Pin) bool { return pin.Attribute == attribute })
			})
		})
		b.decided[placedParty{party.ID, scope}] = hidden
	}
	return hidden
}

// withholdRoute takes from a booking a route that it may have had from a hidden value of its machine.
func (all bases) withholdRoute(b *writeoff.Booking) {
	if b.RouteKey == "" && all.route.hidden(b.Machine, b.Scope) {
		b.Route = nil
	}
}

// withholdTwin leaves a duplicate saying only that it is one, if its twin could be a hidden line.
func (v *View) withholdTwin(line *writeoff.Line) {
	if line.Twin != "" && slices.ContainsFunc(v.config.Sources, func(source string) bool {
		return source != model.Steward && !v.sees(sight{v.config.Spec.WriteOff.Stock, source, line.Scope})
	}) {
		line.Twin = ""
		line.Problems = slices.DeleteFunc(line.Problems, func(p writeoff.Problem) bool {
			return p == writeoff.TwinDiffers || p == writeoff.TwinNotReversed
		})
	}
}
