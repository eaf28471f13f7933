package books

import (
	"slices"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// An inquiry implements writeoff.Masters, and notes in a footprint what it is asked. Several can share masters to which
// nothing is being added.
type inquiry struct {
	*masters
	footprint *footprint
	terms     map[dated]*writeoff.Terms
	numbers   writeoff.Numbers
	// routed and priced hold the last answer for each key, which is nearly always the next too: lines come by date.
	routed model.KeyMap[routing]
	priced model.KeyMap[pricedOn]
}

// A routing is what a route's key means on a day, or on every day if that is zero.
type routing struct {
	day   model.Date
	party *writeoff.Party
	scope model.Scope
}

type pricedOn struct {
	day   model.Date
	terms *writeoff.Terms
}

func (m *masters) inquire(f *footprint) *inquiry {
	return &inquiry{masters: m, footprint: f, terms: map[dated]*writeoff.Terms{}, numbers: writeoff.Numbers{}}
}

type dated struct {
	plant
	day model.Date
}

func (m *inquiry) find(d *directory, key model.Reference, day model.Date) *listing {
	l := d.find(key, day)
	m.footprint.note(d.entity.Name, key, l, day)
	return l
}

func (m *inquiry) Place(machineKey, routeKey model.Reference, day model.Date) (*writeoff.Party, *writeoff.Party, model.Scope) {
	machine, route := m.find(m.machines, machineKey, day), m.route(routeKey, day)
	if route.party == nil && machine != nil {
		m.footprint.Routed.Add(uint32(machine.id))
		if route = m.route(m.ownRoute(machine, day), day); routeKey.Key != "" {
			route.party = nil
		}
	}
	return m.machines.party(machine, day), route.party, route.scope
}

func (m *inquiry) route(key model.Reference, day model.Date) routing {
	r, known := m.routed.Get(key)
	if known && (r.day == 0 || r.day == day) {
		return r
	}
	r = routing{day: day}
	if route := m.find(m.routes, key, day); route != nil {
		r.party, r.scope = m.routes.party(route, day), commonScope(m.routes.scope(route, key, day))
		if meant, _ := m.routes.keys.Get(key); meant.always != nil && route.steady && route.party != nil {
			r.day = 0
		}
	}
	m.routed.Set(key, r)
	return r
}

func (m *inquiry) Product(key model.Reference, branch string, day model.Date) *writeoff.Terms {
	if len(m.atPlant) > 0 {
		return m.product(key, branch, day)
	}
	last, _ := m.priced.Get(key)
	if last.day != day {
		last = pricedOn{day, m.product(key, branch, day)}
		m.priced.Set(key, last)
	}
	return last.terms
}

func (m *inquiry) product(key model.Reference, branch string, day model.Date) *writeoff.Terms {
	product := m.find(m.products, key, day)
	if product == nil {
		return nil
	}
	when := dated{plant{product.id, branch}, day}
	local := m.atPlant[when.plant]
	if local == nil || branch == "" {
		when.branch, local = "", nil
	}
	if terms, known := m.terms[when]; known {
		return terms
	}
	entity, members := m.products.entity, pricing(product.Members, day)
	terms := &writeoff.Terms{Party: m.products.party(product, day), CaseSize: number(entity, members, writeoff.UnitsPerCase, day)}
	if local != nil && price(terms, m.plantCosts.entity, local, day) {
		terms.CostSource += "/" + branch
	} else {
		price(terms, entity, members, day)
	}
	m.numbers.Share(&terms.CaseSize, &terms.Cost, &terms.Per)
	m.terms[when] = terms
	return terms
}

// price gives terms the cost that some source records have on a day, and reports whether they have one.
func price(terms *writeoff.Terms, entity *config.Entity, members []*model.SourceRecord, day model.Date) bool {
	cost := entity.Survival.On(members, entity.Attributes.Index(writeoff.Cost), day, nil)
	if cost.Text == "" {
		return false
	}
	terms.Cost, terms.Per, terms.CostSource = number(entity, members, writeoff.Cost, day), decimal.New(1, 0), cost.Source()
	if entity.Attributes.Named(writeoff.CostPer) != nil {
		terms.Per = number(entity, members, writeoff.CostPer, day)
	}
	return true
}

func number(entity *config.Entity, members []*model.SourceRecord, attribute string, day model.Date) decimal.Decimal {
	n, _ := decimal.NewFromString(entity.Text(members, attribute, day, nil)) // No value is zero.
	return n
}

// CostedOn returns the first of some days on which a product has a cost of its own, or zero.
func CostedOn(entity *config.Entity, product *store.Version, days model.Period) model.Date {
	for day := days.From; day <= days.To; day = day.AddDays(1) {
		if terms := new(writeoff.Terms); price(terms, entity, pricing(product.Members, day), day) && terms.Per.IsPositive() {
			return day
		}
	}
	return 0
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
