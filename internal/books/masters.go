package books

import (
	"slices"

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

type plant struct {
	product model.GoldenID
	branch  string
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
