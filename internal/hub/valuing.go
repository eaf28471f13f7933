package hub

import (
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A sight is what decides whether a subject sees a line.
type sight struct {
	movement, source string
	scope            model.Scope
}

// sees reports whether the subject may have the movement, in all its attributes. Any stock line could be valued at a
// plant's cost, so it must also see all of those.
func (v *View) sees(s sight) bool {
	spec, movement := v.config.Spec.WriteOff, v.config.Movements[s.movement]
	if movement == nil { // A closed month can outlive the setting.
		return v.readsEverything() && v.grants.Allows(access.Report, access.Target{Scope: &s.scope})
	}
	for _, attribute := range movement.Attributes {
		if !v.grants.Allows(access.Report, access.Target{Entity: s.movement, Source: s.source, Scope: &s.scope, Attribute: attribute}) {
			return false
		}
	}
	if plantCosts := v.config.Entity(spec.PlantCosts); plantCosts != nil && s.movement == spec.Stock {
		return !v.newBasis(plantCosts, writeoff.Cost, writeoff.CostPer, writeoff.Product, writeoff.Branch).partial(s.scope)
	}
	return true
}

// seesEveryLine reports whether the subject's access could hide no line of a scope, nor anything that one is worked out from.
func (v *View) seesEveryLine(scope model.Scope) bool {
	spec, l := v.config.Spec.WriteOff, v.newScreen()
	return !l.terms.partial(scope) && !l.route.partial(scope) && !slices.ContainsFunc(v.config.Sources, func(source string) bool {
		return !v.sees(sight{spec.Stock, source, scope}) || spec.Scrap != "" && !v.sees(sight{spec.Scrap, source, scope})
	})
}

// A basis is the attributes of one entity from which a report's lines are worked out, in all sources. A subject gets
// what is worked out from a record only if it sees every source that could have a say in it: to ask which source won
// would itself tell of hidden values.
type basis struct {
	view       *View
	entity     *config.Entity
	attributes []string
	// partly and decided remember the answers of partial and hidden.
	partly  map[model.Scope]bool
	decided map[placedVersion]bool
}

type placedVersion struct {
	number int64
	scope  model.Scope
}

func (v *View) newBasis(entity *config.Entity, attributes ...string) *basis {
	attributes = slices.DeleteFunc(attributes, func(name string) bool { return entity.Attributes.Named(name) == nil })
	return &basis{v, entity, attributes, map[model.Scope]bool{}, map[placedVersion]bool{}}
}

// hides reports whether the subject misses one of the attributes from a source that has a say in it.
func (b *basis) hides(source string, scope model.Scope, says func(attribute string) bool) bool {
	return slices.ContainsFunc(b.attributes, func(attribute string) bool {
		return !b.view.class(b.entity, scope).Sees(b.entity.Position(attribute), source) && says(attribute)
	})
}

// partial reports whether the basis of any record could be hidden in a scope.
func (b *basis) partial(scope model.Scope) bool {
	return slices.ContainsFunc(b.view.config.Sources, func(source string) bool {
		return b.hides(source, scope, func(attribute string) bool {
			return source == model.Steward || b.view.config.Maps(source, b.entity.Name, attribute)
		})
	})
}

// doubtful reports whether a record must be read to tell if its basis is hidden in a scope. Unlike partial, it allows
// for a closed month's record that has values which no feed gives any more.
func (b *basis) doubtful(party *writeoff.Party, scope model.Scope) bool {
	return party != nil && remembered(b.partly, scope, func() bool {
		return !b.view.grants.Allows(access.Read, access.Target{Entity: b.entity.Name, Scope: scopeOf(b.entity, scope)}) ||
			slices.ContainsFunc(b.view.config.Sources, func(source string) bool { return b.hides(source, scope, func(string) bool { return true }) })
	})
}

// hidden reports whether part of a party's basis is hidden in a line's scope. An unknown party has none.
func (b *basis) hidden(party *writeoff.Party, scope model.Scope, versions map[int64]*store.Version) bool {
	return b.doubtful(party, scope) && remembered(b.decided, placedVersion{party.Version, scope}, func() bool {
		return slices.ContainsFunc(versions[party.Version].Members, func(m *model.SourceRecord) bool {
			return b.hides(m.Source, scope, func(attribute string) bool {
				return b.view.config.Maps(m.Source, b.entity.Name, attribute) || len(m.Timeline(attribute)) > 0
			}) || b.hides(model.Steward, scope, func(attribute string) bool {
				return slices.ContainsFunc(m.Pins, func(pin model.Pin) bool { return pin.Attribute == attribute })
			})
		})
	})
}

func remembered[K comparable, V any](known map[K]V, key K, find func() V) V {
	value, ok := known[key]
	if !ok {
		value = find()
		known[key] = value
	}
	return value
}

// A screen turns lines that were valued from all sources, now or at a close, into what one subject may see today. It
// reads a golden record only where the subject's access could hide part of it.
type screen struct {
	view *View
	// terms are a product's, and route is a machine's, which a line takes if it names none.
	terms, route *basis
	// names are the titles of machines, products and routes. A party shows as it is unless its title is doubtful.
	names    [3]*basis
	sights   map[sight]bool
	versions map[int64]*store.Version
	parties  map[*writeoff.Party]*writeoff.Party
	// doubted are the admitted lines that may not show as they are.
	doubted map[*writeoff.Line]bool
}

func (v *View) newScreen() *screen {
	machines, products, routes := v.config.WriteOffEntity(writeoff.Machine), v.config.WriteOffEntity(writeoff.Product), v.config.WriteOffEntity(writeoff.Route)
	var toRoute []string
	for _, attribute := range machines.Attributes {
		if attribute.To == routes.Name {
			toRoute = append(toRoute, attribute.Name)
		}
	}
	l := &screen{
		view: v, terms: v.newBasis(products, writeoff.Cost, writeoff.CostPer, writeoff.UnitsPerCase), route: v.newBasis(machines, toRoute...),
		sights: map[sight]bool{}, versions: map[int64]*store.Version{}, parties: map[*writeoff.Party]*writeoff.Party{},
		doubted: map[*writeoff.Line]bool{},
	}
	for i, entity := range []*config.Entity{machines, products, routes} {
		var naming []string
		for j, attribute := range entity.Attributes {
			if j == entity.Title || entity.Survival.Together(j, entity.Title) {
				naming = append(naming, attribute.Name)
			}
		}
		l.names[i] = v.newBasis(entity, naming...)
	}
	return l
}

func (l *screen) sees(s sight) bool {
	return remembered(l.sights, s, func() bool { return l.view.sees(s) })
}

// admit returns nil for a line whose movement is hidden, and notes which records are needed to show any other.
func (l *screen) admit(line *writeoff.Line) *writeoff.Line {
	s := sight{l.view.config.Spec.WriteOff.Stock, line.Source, line.Scope}
	if line.Asset != nil {
		s.movement = l.view.config.Spec.WriteOff.Scrap
	}
	if !l.sees(s) {
		return nil
	}
	doubt := func(party *writeoff.Party) { l.versions[party.Version], l.doubted[line] = nil, true }
	if line.Machine != nil && l.names[0].doubtful(line.Machine, line.MachineScope()) {
		doubt(line.Machine)
	}
	for i, party := range [...]*writeoff.Party{1: line.Product, 2: line.Route} {
		if party != nil && l.names[i].doubtful(party, party.Scope) {
			doubt(party)
		}
	}
	if l.terms.doubtful(line.Product, line.Scope) {
		doubt(line.Product)
	}
	if line.RouteKey == "" && l.route.doubtful(line.Machine, line.Scope) {
		doubt(line.Machine)
	}
	return line
}

// show returns an admitted line as the subject may see it, or nil.
func (l *screen) show(line *writeoff.Line) *writeoff.Line {
	if !l.doubted[line] && line.Twin == "" {
		return line
	}
	if l.terms.hidden(line.Product, line.Scope, l.versions) {
		return nil
	}
	parties := [...]*writeoff.Party{line.Machine, line.Product, line.Route}
	shown := parties
	for i, party := range parties {
		if party != nil && l.names[i].doubtful(party, party.Scope) {
			shown[i] = remembered(l.parties, party, func() *writeoff.Party { return l.party(l.names[i].entity, party, line.Date) })
		}
	}
	if line.RouteKey == "" && l.route.hidden(line.Machine, line.Scope, l.versions) {
		shown[2] = nil
	}
	if shown == parties && !l.hidesTwin(line) {
		return line
	}
	seen := *line
	if seen.Machine, seen.Product, seen.Route = shown[0], shown[1], shown[2]; l.hidesTwin(line) {
		seen.Twin = ""
		seen.Problems = slices.DeleteFunc(slices.Clone(line.Problems), func(p writeoff.Problem) bool {
			return p == writeoff.TwinDiffers || p == writeoff.TwinNotReversed
		})
	}
	return &seen
}

// hidesTwin reports whether a duplicate's twin could be a hidden line. It then says only that it is one.
func (l *screen) hidesTwin(line *writeoff.Line) bool {
	return line.Twin != "" && slices.ContainsFunc(l.view.config.Sources, func(source string) bool {
		return source != model.Steward && !l.sees(sight{l.view.config.Spec.WriteOff.Stock, source, line.Scope})
	})
}

func (l *screen) party(entity *config.Entity, whole *writeoff.Party, day model.Date) *writeoff.Party {
	party := &writeoff.Party{ID: whole.ID, Number: whole.Number}
	if record := l.view.record(entity, l.versions[whole.Version]); record != nil {
		party.Name = record.titleOn(day)
		party.Keys = slices.DeleteFunc(slices.Clone(whole.Keys), func(key model.Reference) bool { return !record.class.SeesSource(key.Source) })
	}
	return party
}

// confine removes what the subject may not see. The report is partial if the subject's access could hide a line,
// whether or not it did. The view's mutex must be held.
func (v *View) confine(r *writeoff.Report) error {
	l := v.newScreen()
	r.Partial = !v.seesEveryLine(unplaced)
	for i, row := range r.Quarantined {
		if f := v.config.Feeds[row.Feed]; f.Type == nil && !v.readsAll(f) {
			r.Quarantined[i].Cause = ""
		}
	}
	r.Closings = slices.DeleteFunc(r.Closings, func(c writeoff.Closing) bool { return !v.seesEveryLine(model.Scope{Bottler: c.Bottler}) })
	for i := range r.Closings {
		r.Closings[i].Overridden = v.shownBlockers(r.Closings[i].Overridden)
	}
	if r.Partial {
		r.Quarantined = nil
		for i := range r.Unapplied {
			r.Unapplied[i].Cause = ""
		}
	} else if !slices.ContainsFunc(append(l.names[:], l.terms, l.route), func(b *basis) bool { return b.doubtful(&writeoff.Party{}, unplaced) }) {
		return nil
	}
	r.Filter(l.admit)
	err := v.tx.Versions(slices.Sorted(maps.Keys(l.versions)), func(version *store.Version) { l.versions[version.Number] = version })
	if err == nil {
		r.Filter(l.show)
	}
	return err
}
