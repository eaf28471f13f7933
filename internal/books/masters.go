package books

import (
	"slices"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// masters are the golden records that a reading's lines name.
type masters struct {
	machines, products, routes *directory
	// plantCosts is nil unless costs differ by plant. Its source records are in atPlant.
	plantCosts *directory
	atPlant    map[plant][]*model.SourceRecord
	// routeOf is the machine's reference to its route, if it has one.
	routeOf string
}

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

type plant struct {
	product model.GoldenID
	branch  string
}

type dated struct {
	plant
	day model.Date
}

func newMasters(cfg *config.Config) *masters {
	m := &masters{
		machines: newDirectory(cfg.WriteOffEntity(writeoff.Machine)), products: newDirectory(cfg.WriteOffEntity(writeoff.Product)),
		routes: newDirectory(cfg.WriteOffEntity(writeoff.Route)),
	}
	if entity := cfg.Entity(cfg.Spec.WriteOff.PlantCosts); entity != nil {
		m.plantCosts = newDirectory(entity)
	}
	for _, attribute := range m.machines.entity.Attributes {
		if m.routeOf == "" && attribute.To == m.routes.entity.Name {
			m.routeOf = attribute.Name
		}
	}
	return m
}

// expect reads every machine at once, if so many lines of some feeds are to come that this is quicker.
func (m *masters) expect(tx *store.Tx, feeds []*feed.Feed, lines int64) error {
	const machinesPerLine = 3
	var sources []string
	for _, f := range feeds {
		if _, mapped := f.Map[writeoff.Machine]; mapped {
			sources = append(sources, f.SourceOf(writeoff.Machine))
		}
	}
	entity := m.machines.entity
	if sources == nil || m.machines.complete != nil || entity.Attributes[entity.Title].Dated {
		return nil
	}
	if more, err := tx.HasMore(entity.Name, machinesPerLine*lines); more || err != nil {
		return err
	}
	m.machines = newDirectory(entity)
	return m.machines.readAll(tx, sources)
}

// read adds the records that some lines need.
func (m *masters) read(tx *store.Tx, entries []*writeoff.Entry) error {
	read := func(d *directory, values bool, key func(*writeoff.Entry) model.Reference) error {
		return d.read(tx, func(yield func(model.Reference) bool) {
			for _, e := range entries {
				if !yield(key(e)) {
					return
				}
			}
		}, values)
	}
	if err := read(m.products, true, func(e *writeoff.Entry) model.Reference { return e.Product }); err != nil {
		return err
	}
	if err := read(m.routes, true, func(e *writeoff.Entry) model.Reference { return e.Route }); err != nil {
		return err
	}
	if err := m.readOwnRoutes(tx, entries); err != nil {
		return err
	}
	if err := read(m.machines, false, func(e *writeoff.Entry) model.Reference { return e.Machine }); err != nil {
		return err
	}
	return m.readPlantCosts(tx)
}

// readOwnRoutes adds the machines of the lines that name no known route, and those machines' routes.
func (m *masters) readOwnRoutes(tx *store.Tx, entries []*writeoff.Entry) error {
	var routeless []*writeoff.Entry
	var machines, routes []model.Reference
	for _, e := range entries {
		if m.routes.find(e.Route, e.Date) == nil {
			routeless, machines = append(routeless, e), append(machines, e.Machine)
		}
	}
	if err := m.machines.read(tx, slices.Values(machines), true); err != nil {
		return err
	}
	for _, e := range routeless {
		if machine := m.machines.find(e.Machine, e.Date); machine != nil {
			routes = append(routes, m.ownRoute(machine, e.Date))
		}
	}
	return m.routes.read(tx, slices.Values(routes), true)
}

func (m *masters) ownRoute(machine *listing, day model.Date) model.Reference {
	return model.ParseReference(m.machines.entity.Text(machine.Members, m.routeOf, day, nil))
}

func (m *masters) readPlantCosts(tx *store.Tx) error {
	if m.plantCosts == nil || m.atPlant != nil {
		return nil
	}
	entity := m.plantCosts.entity
	var records []*store.Version
	var products []model.Reference
	err := tx.List(entity.Name, func(v *store.Version) {
		records, products = append(records, v), append(products, model.ParseReference(entity.Text(v.Members, writeoff.Product, model.LastDate, nil)))
	})
	if err == nil {
		err = m.products.read(tx, slices.Values(products), true)
	}
	m.atPlant = map[plant][]*model.SourceRecord{}
	for i, record := range records {
		if product := m.products.find(products[i], model.LastDate); product != nil {
			key := plant{product.id, entity.Text(record.Members, writeoff.Branch, model.LastDate, nil)}
			m.atPlant[key] = append(m.atPlant[key], record.Members...)
		}
	}
	return err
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
