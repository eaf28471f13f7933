package hub

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/refill"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/planning"
	"github.com/nayose-mdm/nayose/internal/report"
)

type (
	// A RefillSheet is a route's plan, or one machine's part of it, with the names of what it mentions.
	RefillSheet = planning.Sheet
	// RefillNames are those names.
	RefillNames = planning.Names
	// A RefillName is one of them.
	RefillName = planning.Name
)

// RefillPlans are those of a day's plans that one subject may see. They last as long as their view.
type RefillPlans struct {
	planning.Heading
	// Days are all that have plans, from the latest.
	Days []model.Date
	// Routes are in the order of bottler, branch and ID. The machines that have no route are one with no ID.
	Routes []*refill.Summary

	view    *View
	plans   *planning.Plans
	entries map[model.GoldenID]*planning.Entry
}

// SeesRefills reports whether there can be plans that the subject may see.
func (v *View) SeesRefills() bool { return v.config.Refill != nil && v.May(access.Refill) }

// RefillPlans returns a day's plans: with no day, today's or else the latest.
func (v *View) RefillPlans(day model.Date) (*RefillPlans, error) {
	if !v.May(access.Refill) {
		return nil, fail(Forbidden, "no policy allows %s to see refill plans", v.caller.subject.Name)
	}
	if v.config.Refill == nil {
		return nil, &Error{NotFound, planning.ErrNotSetUp}
	}
	planner := v.caller.hub.planner()
	days, err := planner.Days(v.ctx)
	if len(days) == 0 || err != nil {
		return nil, cmp.Or(err, fail(NotFound, "no refill plans have been made yet; a serving hub makes them each night, and nayose forecast run at once"))
	}
	if day == 0 && slices.Contains(days, v.today) {
		day = v.today
	}
	plans, err := planner.Open(v.ctx, cmp.Or(day, days[0]))
	if plans == nil || err != nil {
		return nil, cmp.Or(err, fail(NotFound, "there are no refill plans for %s; the latest are for %s", day, days[0]))
	}
	p := &RefillPlans{Heading: plans.Heading, Days: days, view: v, plans: plans, entries: map[model.GoldenID]*planning.Entry{}}
	p.MadeAt = p.MadeAt.In(v.config.Zone)
	seen := map[model.Scope]bool{}
	for i := range plans.Entries {
		e := &plans.Entries[i]
		if _, decided := seen[e.Scope]; !decided {
			seen[e.Scope] = v.seesPlans(plans, e.Scope)
		}
		if seen[e.Scope] {
			p.Routes, p.entries[e.ID] = append(p.Routes, &e.Summary), e
		}
	}
	slices.SortStableFunc(p.Routes, func(a, b *refill.Summary) int {
		return cmp.Or(cmp.Compare(a.Scope.Bottler, b.Scope.Bottler), cmp.Compare(a.Scope.Branch, b.Scope.Branch))
	})
	return p, nil
}

// seesPlans reports whether the subject may read all that the plans of a scope follow from, and have plans of it. A plan
// is made once, from all sources, so it is shown whole or not at all.
func (d *door) seesPlans(plans *planning.Plans, scope model.Scope) bool {
	for _, input := range plans.Inputs {
		target := access.Target{Entity: input.Entity, Source: input.Source, Scope: &scope}
		var attributes model.Attributes
		if movement := d.config.Movements[input.Entity]; movement != nil {
			attributes = movement.Attributes
		} else if entity := d.config.Entity(input.Entity); entity != nil {
			if attributes = entity.Attributes; entity.Name == plans.Products {
				target.Scope = scopeOf(entity, unplaced)
			}
		}
		if input.Attribute != "" {
			target.Attribute = cmp.Or(attributes.Named(input.Attribute), &model.Attribute{Name: input.Attribute})
		}
		if !d.grants.Allows(access.Read, target) || !d.grants.Allows(access.Refill, target) {
			return false
		}
	}
	return true
}

// Within returns the plans with only the Routes of a bottler and a branch, either of which may be blank for all.
func (p *RefillPlans) Within(scope model.Scope) *RefillPlans {
	some := *p
	some.Routes = slices.DeleteFunc(slices.Clone(p.Routes), func(r *refill.Summary) bool {
		return cmp.Or(scope.Bottler, r.Scope.Bottler) != r.Scope.Bottler || cmp.Or(scope.Branch, r.Scope.Branch) != r.Scope.Branch
	})
	return &some
}

// Total adds up the routes.
func (p *RefillPlans) Total() (total refill.Summary) {
	for _, route := range p.Routes {
		total.Add(route)
	}
	return total
}

// Name returns the names of some routes.
func (p *RefillPlans) Name(routes ...*refill.Summary) (RefillNames, error) {
	names, ids := RefillNames{}, make([]model.GoldenID, len(routes))
	for i, route := range routes {
		ids[i] = route.ID
	}
	return names, p.name(names, p.plans.Routes, ids)
}

// name adds the names that are not there yet, as the subject sees the records now.
func (p *RefillPlans) name(names RefillNames, entityName string, ids []model.GoldenID) error {
	v, r := p.view, p.view.config.Refill
	ids = slices.DeleteFunc(ids, func(id model.GoldenID) bool {
		_, known := names[id]
		if !known {
			names[id] = RefillName{ID: id.Format(entityName)}
		}
		return known || id == 0
	})
	entity := v.config.Entity(entityName)
	if entity == nil {
		return nil
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	records, err := v.records(entity, ids)
	for i, record := range records {
		if record == nil {
			continue
		}
		name := RefillName{ID: names[ids[i]].ID, Title: record.Title(), Key: p.keyOf(record, r)}
		for _, attribute := range r.Details[entity] {
			if text := record.Value(attribute, p.Day).Text; text != "" {
				name.Details = append(name.Details, text)
			}
		}
		names[ids[i]] = name
	}
	return err
}

// keyOf returns the key that the first feed of sales has for a record on the plans' day.
func (p *RefillPlans) keyOf(record *Record, r *config.Refill) string {
	sales := r.Lines[0]
	source := sales.Feed.SourceOf(sales.Machine.Name)
	if record.Entity == r.Products.Name {
		source = sales.Feed.SourceOf(sales.Product.Name)
	}
	entry, _ := model.EntryOn(slices.DeleteFunc(record.Keys(), func(e model.CrosswalkEntry) bool { return e.Source != source }), p.Day)
	return entry.Key
}

// meanings returns the IDs under which plans may have what a golden ID or source:key names.
func (p *RefillPlans) meanings(entity, text string) ([]model.GoldenID, error) {
	ids := []model.GoldenID{model.ParseGoldenID(entity, text)}
	if strings.Contains(text, ":") {
		matches, err := p.view.ByKey(entity, p.Day, model.ParseReference(text))
		if err != nil || matches[0] == nil {
			return nil, err
		}
		ids[0] = matches[0].version.ID
	} else if records, err := p.view.ByID(entity, text); err != nil {
		return nil, err
	} else if records[0] != nil {
		ids = append(ids, records[0].version.ID)
	}
	return slices.DeleteFunc(ids, func(id model.GoldenID) bool { return id == 0 }), nil
}

// Route returns the plan of the route that a golden ID or source:key names.
func (p *RefillPlans) Route(route string) (*RefillSheet, error) {
	ids, err := p.meanings(p.plans.Routes, route)
	for _, id := range ids {
		if e := p.entries[id]; e != nil {
			return p.sheet(e, RefillNames{}, func(*refill.Route) {})
		}
	}
	return nil, cmp.Or(err, fail(NotFound, "there is no plan of the route %s for %s", route, p.Day))
}

// Machine returns a sheet that has only the machine that a golden ID or source:key names, whether or not it is a stop.
func (p *RefillPlans) Machine(machine string) (*RefillSheet, error) {
	ids, err := p.meanings(p.plans.Machines, machine)
	for _, id := range ids {
		for _, e := range p.entries {
			if i := slices.Index(e.Machines, id); i >= 0 {
				return p.sheet(e, RefillNames{}, func(r *refill.Route) {
					r.Machines, r.Load = r.Machines[i:i+1], nil
					r.Expiring = slices.DeleteFunc(r.Expiring, func(e refill.Expiry) bool { return e.Machine != id })
				})
			}
		}
	}
	return nil, cmp.Or(err, fail(NotFound, "there is no forecast of the machine %s for %s", machine, p.Day))
}

// Each passes every route's plan to take.
func (p *RefillPlans) Each(take func(*RefillSheet) error) error {
	names := RefillNames{}
	for _, route := range p.Routes {
		sheet, err := p.sheet(p.entries[route.ID], names, func(*refill.Route) {})
		if err == nil {
			err = cmp.Or(take(sheet), p.view.ctx.Err())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *RefillPlans) sheet(e *planning.Entry, names RefillNames, narrow func(*refill.Route)) (*RefillSheet, error) {
	r, err := p.view.caller.hub.planner().Route(p.plans, e)
	if err != nil {
		return nil, err
	}
	narrow(r)
	var machines, products []model.GoldenID
	for i := range r.Machines {
		machines = append(machines, r.Machines[i].ID)
		for j := range r.Machines[i].Columns {
			products = append(products, r.Machines[i].Columns[j].Product)
		}
	}
	err = cmp.Or(p.name(names, p.plans.Routes, []model.GoldenID{r.ID}), p.name(names, p.plans.Machines, machines), p.name(names, p.plans.Products, products))
	return &RefillSheet{Heading: p.Heading, Route: r, Names: names}, err
}

// maxPrintedRoutes bounds the sheets of a workbook.
const maxPrintedRoutes = 1000

// Workbook returns a function that writes the plans, or one route's, and needs the view no longer.
func (p *RefillPlans) Workbook(route, language string) (func(io.Writer) error, error) {
	spoken, err := report.ParseLanguage(language)
	if err != nil {
		return nil, invalid(err)
	}
	var sheets []*RefillSheet
	add := func(s *RefillSheet) error {
		if s.Machines = slices.Clone(s.Stops()); s.ID != 0 {
			sheets = append(sheets, s)
		}
		return nil
	}
	switch {
	case route != "":
		var sheet *RefillSheet
		if sheet, err = p.Route(route); err == nil {
			err = add(sheet)
		}
	case len(p.Routes) > maxPrintedRoutes:
		err = fail(Invalid, "a workbook takes at most %d routes, not %d; name a bottler, a branch or a route", maxPrintedRoutes, len(p.Routes))
	default:
		if err = p.Each(add); err == nil && len(sheets) == 0 {
			err = fail(NotFound, "there is no such route's plan for %s", p.Day)
		}
	}
	if err != nil {
		return nil, err
	}
	return func(w io.Writer) error { return report.WriteRefills(w, sheets, spoken) }, p.view.noteDownload(eventReport, "refill plans "+p.Day.String())
}
