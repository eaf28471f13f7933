package hub

import (
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A matter is what a result tells of: some attributes of two feeds' lines. A subject sees all of it or nothing, since
// even an outcome says whether values were equal.
type matter struct {
	feeds      [2]string
	attributes []string
	// machine is the attribute that gives a payment its scope, if any does.
	machine string
}

func matterOf(rec *config.Reconciliation) matter {
	return matter{[2]string{rec.Live.Name, rec.Final.Name}, rec.Rules.Attributes(), rec.Rules.Machine}
}

// seesMatter reports whether the subject may do an action on a matter in a scope or, if that is nil, wherever it is
// not confined. What the configuration no longer has is hidden.
func (d *door) seesMatter(action access.Action, m matter, scope *model.Scope) bool {
	for _, name := range m.feeds {
		f := d.config.Feeds[name]
		if f == nil || f.Type == nil || !d.grants.Allows(action, access.Target{Entity: f.Movement, Source: f.Source, Scope: scope}) {
			return false
		}
		for _, attribute := range m.attributes {
			if a := f.Type.Attributes.Named(attribute); a == nil || !d.grants.Allows(action, access.Target{Entity: f.Movement, Source: f.Source, Scope: scope, Attribute: a}) {
				return false
			}
		}
	}
	return true
}

func (d *door) seesAll(action access.Action, m matter) bool {
	return d.seesMatter(action, m, nil) && d.seesMatter(action, m, &unplaced)
}

// A chart has the places of some machines' keys on one day.
type chart struct {
	// places is empty unless names were wanted.
	places map[string]reconcile.Place
	// seen has the keys whose payments the subject sees.
	seen map[string]bool
}

// shows reports whether the subject sees a payment whose lines name these machines.
func (c chart) shows(machines []string) bool {
	return !slices.ContainsFunc(machines, func(key string) bool { return !c.seen[key] })
}

// chart places the keys of a matter's machine. Scopes come from all sources; names, if wanted, from those that the
// subject sees.
func (v *View) chart(action access.Action, m matter, keys []string, day model.Date, named bool) (c chart, err error) {
	c = chart{map[string]reconcile.Place{}, map[string]bool{}}
	final := v.config.Feeds[m.feeds[1]]
	attribute := final.Type.Attributes.Named(m.machine)
	if attribute == nil || v.config.Entity(attribute.To) == nil {
		sees := v.seesMatter(action, m, &unplaced)
		for _, key := range keys {
			c.seen[key] = sees
		}
		return c, nil
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	sees := map[model.Scope]bool{}
	err = v.movementReader(final.Type).Scopes(v.ctx, final, attribute, day, keys, func(key string, scope model.Scope) {
		if !remembered(sees, scope, func() bool { return v.seesMatter(action, m, new(scope)) }) {
			return
		}
		if c.seen[key] = true; named {
			c.places[key] = reconcile.Place{MachineKey: key, Scope: scope}
		}
	})
	// A fleet's records would not fit in memory at once.
	for some := range slices.Chunk(slices.Sorted(maps.Keys(c.places)), 20_000) {
		if err == nil {
			err = v.nameMachines(v.config.Entity(attribute.To), final.SourceOf(m.machine), some, day, c.places)
		}
	}
	return c, err
}

// nameMachines gives some keys' places their machines and routes, as far as the subject sees them.
func (v *View) nameMachines(entity *config.Entity, source string, keys []string, day model.Date, places map[string]reconcile.Place) error {
	references := make([]model.Reference, len(keys))
	for i, key := range keys {
		references[i] = model.Reference{Source: source, Key: key}
	}
	machines, err := v.goldensOn(entity.Name, references, day)
	if err != nil {
		return err
	}
	routeOf := map[string]model.Reference{}
	for key, machine := range machines {
		place, record := places[key.Key], v.record(entity, machine)
		place.Machine = partyOf(record, day)
		if places[key.Key] = place; record == nil || entity.Follows == nil {
			continue
		}
		if route := record.Value(entity.Follows.Name, day).Text; route == entity.Text(machine.Members, entity.Follows.Name, day, nil) {
			routeOf[key.Key] = model.ParseReference(route)
		}
	}
	if len(routeOf) == 0 {
		return nil
	}
	routes, err := v.goldensOn(entity.Follows.To, slices.Collect(maps.Values(routeOf)), day)
	parties := map[model.Reference]reconcile.Party{}
	for key, route := range routeOf {
		place := places[key]
		place.Route = remembered(parties, route, func() reconcile.Party {
			return partyOf(v.record(v.config.Entity(entity.Follows.To), routes[route]), day)
		})
		places[key] = place
	}
	return err
}

func partyOf(record *Record, day model.Date) reconcile.Party {
	if record == nil {
		return reconcile.Party{}
	}
	return reconcile.Party{ID: record.ID, Name: record.titleOn(day)}
}

// goldensOn returns the golden records that keys named on a day, whether or not the subject sees them.
func (v *View) goldensOn(entity string, keys []model.Reference, day model.Date) (map[model.Reference]*store.Version, error) {
	crosswalk, err := v.tx.Crosswalk(entity, keys)
	if err != nil {
		return nil, err
	}
	naming := map[model.GoldenID][]model.Reference{}
	for _, key := range keys {
		if entry, ok := crosswalk.On(key, day); ok && !slices.Contains(naming[entry.Golden], key) {
			naming[entry.Golden] = append(naming[entry.Golden], key)
		}
	}
	goldens := map[model.Reference]*store.Version{}
	return goldens, v.tx.Goldens(slices.Collect(maps.Keys(naming)), func(golden *store.Version) {
		for _, key := range naming[golden.ID] {
			goldens[key] = golden
		}
	})
}
