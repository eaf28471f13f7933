package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/schedule"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// A RefillSpec sets up demand forecasts and refill plans.
type RefillSpec struct {
	// When a serving hub makes the plans: for that day or, from noon, for the next. "0 4 * * *" unless set.
	Schedule schedule.Cron `yaml:"schedule,omitempty"`
	// The units that a machine has sold of a product since its last report.
	Sales RefillLinesSpec `yaml:"sales"`
	// The units that a filler put in.
	Refills *RefillLinesSpec `yaml:"refills,omitempty"`
	// The units that a machine holds of each product after that day's sales and refills. Without these, plans can only replace what has sold.
	Readings *RefillLinesSpec `yaml:"readings,omitempty"`
	// Which attributes play which part.
	Attributes RefillAttributesSpec `yaml:"attributes,omitempty"`
	// Public holidays, past and coming, as YYYY-MM-DD.
	Holidays []string `yaml:"holidays,omitempty"`
	// The most machines to visit on a route. 20 unless set.
	Visits *int `yaml:"visits,omitempty"`
	// The cases that a truck takes, unless its route says otherwise.
	TruckCases int `yaml:"truck_cases"`
	// The days for which a machine that is passed over must last, and so whose sales a visit can save. 3 unless set.
	HorizonDays *int `yaml:"horizon_days,omitempty"`
	// The days of history to learn from. 56 unless set.
	HistoryDays *int `yaml:"history_days,omitempty"`
	// The days for which plans are kept once made. The last made is always kept. 7 unless set.
	KeepDays *int `yaml:"keep_days,omitempty"`
}

// A RefillLinesSpec picks movements.
type RefillLinesSpec struct {
	// Their feeds. No event may be in two of them.
	Feeds []string `yaml:"feeds"`
	// Their kinds, of which none may be a write-off.
	Kinds []string `yaml:"kinds"`
}

// A RefillAttributesSpec names the attributes that plans read. One that is left out is the attribute of its own name, if there is one.
type RefillAttributesSpec struct {
	// Of lines: the reference to the machine. A line that has none is passed over.
	Machine string `yaml:"machine,omitempty"`
	// Of lines: the reference to the product.
	Product string `yaml:"product,omitempty"`
	// Of lines: the number of units.
	Quantity string `yaml:"quantity,omitempty"`
	// Of lines: the flag that the quantity counts cases.
	InCases string `yaml:"in_cases,omitempty"`
	// Of readings: the number of units that the column takes.
	Capacity string `yaml:"capacity,omitempty"`
	// Of readings: the date by which the oldest unit should be sold.
	BestBefore string `yaml:"best_before,omitempty"`
	// Of machines: the reference to the route.
	Route string `yaml:"route,omitempty"`
	// Of products: the text by which they rise and fall together, such as hot or cold.
	Season string `yaml:"season,omitempty"`
	// Of products: the attributes that, with the season, make a new one like others. None unless set.
	Peers []string `yaml:"peers,omitempty"`
	// Of products: the number of units in a case.
	UnitsPerCase string `yaml:"units_per_case,omitempty"`
	// Of products: the number of days that they keep.
	ShelfLifeDays string `yaml:"shelf_life_days,omitempty"`
	// Of machines: the attributes that are shown beside the title, such as where it stands. None unless set.
	MachineDetails []string `yaml:"machine_details,omitempty"`
	// Of products: those that are shown beside the title, such as the size. None unless set.
	ProductDetails []string `yaml:"product_details,omitempty"`
	// Of routes: the number of cases that the truck takes.
	TruckCases string `yaml:"truck_cases,omitempty"`
}

// A Refill is a RefillSpec, ready to run. The name of an attribute that there is none of is blank.
type Refill struct {
	Schedule                                          schedule.Cron
	Lines                                             []*RefillLines
	Machines, Products, Routes                        *Entity
	Route, Season, UnitsPerCase, ShelfLife, TruckSize string
	Peers                                             []string
	Details                                           map[*Entity][]string
	Holidays                                          []model.Date
	Visits, TruckCases, Horizon, History, Keep        int
}

// A RefillPart is what a line tells.
type RefillPart int

// The parts.
const (
	RefillSale RefillPart = iota
	RefillRefill
	RefillReading
)

// RefillLines are the lines that plans read of one feed. An attribute that it does not map is nil.
type RefillLines struct {
	Feed *feed.Feed
	// Parts has the kinds that are read.
	Parts                                                     map[string]RefillPart
	Machine, Product, Quantity, InCases, Capacity, BestBefore *model.Attribute
}

// Attributes returns those that are read, in the order of the fields.
func (l *RefillLines) Attributes() model.Attributes {
	return slices.DeleteFunc(model.Attributes{l.Machine, l.Product, l.Quantity, l.InCases, l.Capacity, l.BestBefore}, func(a *model.Attribute) bool { return a == nil })
}

// Tells reports whether some kind plays a part.
func (l *RefillLines) Tells(part RefillPart) bool {
	for _, played := range l.Parts {
		if played == part {
			return true
		}
	}
	return false
}

func (c *Config) compileRefill(document, connectors.ReadFile) error {
	spec := c.Spec.Refill
	if spec == nil {
		return nil
	}
	r := &Refill{Schedule: cmp.Or(spec.Schedule, "0 4 * * *")}
	c.Refill = r
	_, err := r.Schedule.In(c.Zone)
	if err = cmp.Or(model.At(err, "schedule"), r.readNumbers(spec), r.readHolidays(spec.Holidays), c.readRefillLines(spec)); err == nil {
		err = model.At(c.readRefillMasters(spec.Attributes), "attributes")
	}
	return model.At(err, "refill")
}

func (r *Refill) readNumbers(spec *RefillSpec) error {
	for _, n := range []struct {
		name               string
		given, into        *int
		usual, least, most int
	}{
		{"visits", spec.Visits, &r.Visits, 20, 1, 1000}, {"truck_cases", &spec.TruckCases, &r.TruckCases, 0, 1, 100_000},
		{"horizon_days", spec.HorizonDays, &r.Horizon, 3, 1, 28}, {"history_days", spec.HistoryDays, &r.History, 56, 14, 366},
		{"keep_days", spec.KeepDays, &r.Keep, 7, 1, maxRetentionDays},
	} {
		if *n.into = *cmp.Or(n.given, &n.usual); *n.into < n.least || *n.into > n.most {
			return model.At(fmt.Errorf("give a number from %d to %d", n.least, n.most), n.name)
		}
	}
	return nil
}

func (r *Refill) readHolidays(texts []string) error {
	for i, text := range texts {
		date, err := model.ParseDate(text)
		if err != nil {
			return model.At(err, "holidays", fmt.Sprint(i))
		}
		r.Holidays = append(r.Holidays, date)
	}
	return nil
}

func (c *Config) readRefillLines(spec *RefillSpec) error {
	for part, lines := range []*RefillLinesSpec{RefillSale: &spec.Sales, RefillRefill: spec.Refills, RefillReading: spec.Readings} {
		if lines == nil {
			continue
		}
		name := []string{RefillSale: "sales", RefillRefill: "refills", RefillReading: "readings"}[part]
		if len(lines.Feeds) == 0 || len(lines.Kinds) == 0 {
			return model.At(errors.New("name at least one feed and one kind"), name)
		}
		for _, feedName := range lines.Feeds {
			if err := c.addRefillFeed(feedName, lines, RefillPart(part), spec.Attributes); err != nil {
				return model.At(err, name)
			}
		}
	}
	return nil
}

func (c *Config) addRefillFeed(name string, spec *RefillLinesSpec, part RefillPart, names RefillAttributesSpec) error {
	f, err := c.movementFeed(name)
	if err != nil {
		return model.At(err, "feeds")
	}
	r := c.Refill
	if rec := c.ReconciliationOf(f); rec != nil && slices.Contains(spec.Feeds, rec.Live.Name) && slices.Contains(spec.Feeds, rec.Final.Name) {
		return model.At(fmt.Errorf("%s and %s tell of the same events, which would count twice; name one", rec.Live.Name, rec.Final.Name), "feeds")
	}
	i := slices.IndexFunc(r.Lines, func(l *RefillLines) bool { return l.Feed == f })
	if i < 0 {
		i, r.Lines = len(r.Lines), append(r.Lines, &RefillLines{Feed: f, Parts: map[string]RefillPart{}})
	}
	l := r.Lines[i]
	for _, kind := range spec.Kinds {
		switch _, taken := l.Parts[kind]; {
		case f.Type.Kind(kind) == nil:
			return model.At(fmt.Errorf("%s, the movement type of %s, has no kind %s", f.Type.Name, name, kind), "kinds")
		case f.Type.Kind(kind).Effect != "":
			return model.At(fmt.Errorf("%s is a write-off", kind), "kinds")
		case taken:
			return model.At(fmt.Errorf("the kind %s of %s is named twice", kind, name), "kinds")
		}
		l.Parts[kind] = part
	}
	return model.At(c.findRefillColumns(l, part, names), "feeds")
}

// playing returns the attribute that plays a part, or nil if the part is optional and nothing has its usual name.
func playing(owner string, all model.Attributes, given, usual string, as model.Type, optional bool) (*model.Attribute, error) {
	name := cmp.Or(given, usual)
	if optional && given == "" && all.Named(name) == nil {
		return nil, nil
	}
	if err := need(all, name, as); err != nil {
		return nil, fmt.Errorf("plans need %s to have the %s %s: %w", owner, as, name, err)
	}
	return all.Named(name), nil
}

func (c *Config) findRefillColumns(l *RefillLines, part RefillPart, names RefillAttributesSpec) error {
	f, r := l.Feed, c.Refill
	for _, column := range []struct {
		into           **model.Attribute
		given, usual   string
		as             model.Type
		read, optional bool
	}{
		{&l.Machine, names.Machine, "machine", model.TypeReference, true, false}, {&l.Product, names.Product, "product", model.TypeReference, true, false},
		{&l.Quantity, names.Quantity, "quantity", model.TypeNumber, true, false},
		{&l.InCases, names.InCases, "in_cases", model.TypeFlag, part != RefillReading, true},
		{&l.Capacity, names.Capacity, "capacity", model.TypeNumber, part == RefillReading, false},
		{&l.BestBefore, names.BestBefore, "best_before", model.TypeDate, part == RefillReading, true},
	} {
		if !column.read {
			continue
		}
		a, err := playing(f.Type.Name, f.Type.Attributes, column.given, column.usual, column.as, column.optional)
		if err != nil {
			return err
		}
		if _, mapped := f.Map[cmp.Or(column.given, column.usual)]; mapped {
			*column.into = a
		} else if !column.optional {
			return fmt.Errorf("%s does not map %s", f.Name, a.Name)
		}
	}
	machines, products := c.Entity(l.Machine.To), c.Entity(l.Product.To)
	r.Machines, r.Products = cmp.Or(r.Machines, machines), cmp.Or(r.Products, products)
	if machines == nil || products == nil || machines != r.Machines || products != r.Products {
		return fmt.Errorf("the %s and the %s of %s must each refer to an entity, the same in every feed", l.Machine.Name, l.Product.Name, f.Name)
	}
	return nil
}

func (c *Config) readRefillMasters(names RefillAttributesSpec) error {
	r := c.Refill
	route, err := playing(r.Machines.Name, r.Machines.Attributes, names.Route, "route", model.TypeReference, false)
	if err != nil {
		return model.At(err, "route")
	}
	if r.Route, r.Routes = route.Name, c.Entity(route.To); r.Machines.Scoped() && r.Machines.Follows != route {
		return model.At(fmt.Errorf("a plan is seen by those who see its route, so the scope of %s must follow %s", r.Machines.Name, route.Name), "route")
	}
	for _, part := range []struct {
		into         *string
		of           *Entity
		given, usual string
		as           model.Type
	}{
		{&r.Season, r.Products, names.Season, "season", model.TypeText}, {&r.UnitsPerCase, r.Products, names.UnitsPerCase, "units_per_case", model.TypeNumber},
		{&r.ShelfLife, r.Products, names.ShelfLifeDays, "shelf_life_days", model.TypeNumber}, {&r.TruckSize, r.Routes, names.TruckCases, "truck_cases", model.TypeNumber},
	} {
		if a, err := playing(part.of.Name, part.of.Attributes, part.given, part.usual, part.as, true); err != nil {
			return model.At(err, part.usual)
		} else if a != nil {
			*part.into = a.Name
		}
	}
	r.Peers, r.Details = names.Peers, map[*Entity][]string{r.Machines: names.MachineDetails, r.Products: names.ProductDetails}
	known := func(entity *Entity, setting string, attributes []string) error {
		if i := slices.IndexFunc(attributes, func(name string) bool { return entity.Attributes.Named(name) == nil }); i >= 0 {
			return model.At(entity.Attributes.Unknown(attributes[i]), setting)
		}
		return nil
	}
	return cmp.Or(known(r.Products, "peers", r.Peers), known(r.Machines, "machine_details", names.MachineDetails), known(r.Products, "product_details", names.ProductDetails))
}
