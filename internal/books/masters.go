package books

import (
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Present says how a golden record appears to the report's reader on a day.
type Present func(entity *config.Entity, golden *store.Version, day model.Date) *writeoff.Party

// A directory is the golden records of one entity that a report's lines name.
type directory struct {
	entity    *config.Entity
	present   Present
	crosswalk store.Crosswalk
	goldens   map[model.GoldenID]*listing
}

type listing struct {
	*store.Version
	// party serves every day, unless one of the record's keys holds only for a time.
	party *writeoff.Party
}

func readDirectory(tx *store.Tx, entity *config.Entity, present Present, keys map[model.Reference]bool) (*directory, error) {
	d := &directory{entity: entity, present: present, goldens: map[model.GoldenID]*listing{}}
	var err error
	if d.crosswalk, err = tx.Crosswalk(entity.Name, slices.Collect(maps.Keys(keys))); err != nil {
		return nil, err
	}
	var ids []model.GoldenID
	for _, entries := range d.crosswalk {
		for _, entry := range entries {
			ids = append(ids, entry.Golden)
		}
	}
	return d, tx.Goldens(ids, func(v *store.Version) { d.goldens[v.ID] = &listing{Version: v} })
}

// find returns what a key named on a day, or nil.
func (d *directory) find(key model.Reference, day model.Date) *listing {
	entry, _ := d.crosswalk.On(key, day)
	return d.goldens[entry.Golden]
}

func (d *directory) party(l *listing, day model.Date) *writeoff.Party {
	if l == nil {
		return nil
	}
	if l.party != nil {
		return l.party
	}
	party := d.present(d.entity, l.Version, day)
	timely := func(m *model.SourceRecord) bool { return m.Valid != model.Period{} }
	if !d.entity.Attributes[d.entity.Title].Dated && !slices.ContainsFunc(l.Members, timely) {
		l.party = party
	}
	return party
}

// scope returns whose a record was on a day, under one of its keys. Records are matched by their newest values, so
// those that agree now may have been apart then; the key's own past counts, unless a steward pinned another.
func (d *directory) scope(l *listing, key model.Reference, day model.Date) model.Scope {
	if d.entity.Follows != nil {
		return l.Scope
	}
	named := slices.Clone(l.Members)
	for i, member := range named {
		if member.Canonical() != key.Canonical() {
			named[i] = &model.SourceRecord{Alias: true, Pins: member.Pins}
		}
	}
	if own := d.entity.OwnScope(named, day); own != (model.Scope{}) && d.entity.OwnScope(named, model.LastDate) == l.Scope {
		return own
	}
	return d.entity.OwnScope(l.Members, day)
}

// masters implements writeoff.Masters.
type masters struct {
	machines, products, routes *directory
	// routeOf is the machine's reference to its route, if it has one.
	routeOf string
	terms   map[dated]*writeoff.Terms
	scopes  map[datedKey]model.Scope
}

type dated struct {
	listing *listing
	day     model.Date
}

type datedKey struct {
	key model.Reference
	day model.Date
}

func readMasters(tx *store.Tx, cfg *config.Config, present Present, entries []*writeoff.Entry) (m *masters, err error) {
	m = &masters{terms: map[dated]*writeoff.Terms{}, scopes: map[datedKey]model.Scope{}}
	entity := func(role string) *config.Entity {
		return cfg.Entity(cfg.Movements[cfg.Spec.WriteOff.Stock].Attributes.Named(role).To)
	}
	machines, products, routes := map[model.Reference]bool{}, map[model.Reference]bool{}, map[model.Reference]bool{}
	for _, e := range entries {
		machines[e.Machine], products[e.Product], routes[e.Route] = true, true, true
	}
	if m.machines, err = readDirectory(tx, entity(writeoff.Machine), present, machines); err != nil {
		return nil, err
	}
	for _, attribute := range m.machines.entity.Attributes {
		if m.routeOf == "" && attribute.To == entity(writeoff.Route).Name {
			m.routeOf = attribute.Name
		}
	}
	for _, machine := range m.machines.goldens {
		for _, member := range machine.Members {
			for _, value := range member.Timeline(m.routeOf) {
				routes[model.ParseReference(value.Text)] = true
			}
			for _, pin := range member.Pins {
				routes[model.ParseReference(pin.Text)] = true
			}
		}
	}
	if m.routes, err = readDirectory(tx, entity(writeoff.Route), present, routes); err != nil {
		return nil, err
	}
	m.products, err = readDirectory(tx, entity(writeoff.Product), present, products)
	return m, err
}

func (m *masters) Place(machineKey, routeKey model.Reference, day model.Date) (*writeoff.Party, *writeoff.Party, model.Scope) {
	machine, route := m.machines.find(machineKey, day), m.routes.find(routeKey, day)
	owner, ownerKey := route, routeKey
	if owner == nil && machine != nil {
		ownerKey = model.ParseReference(m.machines.entity.Text(machine.Members, m.routeOf, day, nil))
		if owner = m.routes.find(ownerKey, day); routeKey.Key == "" {
			route = owner
		}
	}
	scope, known := m.scopes[datedKey{ownerKey, day}]
	if owner != nil && !known {
		scope = m.routes.scope(owner, ownerKey, day)
		m.scopes[datedKey{ownerKey, day}] = scope
	}
	return m.machines.party(machine, day), m.routes.party(route, day), scope
}

func (m *masters) Product(key model.Reference, day model.Date) *writeoff.Terms {
	product := m.products.find(key, day)
	if terms, known := m.terms[dated{product, day}]; known || product == nil {
		return terms
	}
	entity, members := m.products.entity, pricing(product.Members, day)
	number := func(attribute string) decimal.Decimal {
		n, _ := decimal.NewFromString(entity.Text(members, attribute, day, nil)) // No value is zero.
		return n
	}
	terms := &writeoff.Terms{Party: m.products.party(product, day), CaseSize: number(writeoff.UnitsPerCase)}
	if cost := entity.Survival.On(members, entity.Attributes.Index(writeoff.Cost), day, nil); cost.Text != "" {
		terms.Cost, terms.Per, terms.CostSource = number(writeoff.Cost), decimal.New(1, 0), cost.Source()
		if entity.Attributes.Named(writeoff.CostPer) != nil {
			terms.Per = number(writeoff.CostPer)
		}
	}
	m.terms[dated{product, day}] = terms
	return terms
}

// pricing returns a product's source records as they count for its cost and case size. Stock is often written off after
// its product is dropped, so a retired record keeps its say unless its source still holds another.
func pricing(members []*model.SourceRecord, day model.Date) []*model.SourceRecord {
	counting := slices.Clone(members)
	for i, member := range members {
		if !slices.ContainsFunc(members, func(m *model.SourceRecord) bool {
			return m.Source == member.Source && m.HeldOn(day) && m.Valid.From <= day
		}) {
			kept := *member
			kept.Retired, counting[i] = 0, &kept
		}
	}
	return counting
}
