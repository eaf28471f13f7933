package resolve

import (
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A Filter holds the tests of one attribute, of whichever type.
type Filter struct {
	Is, IsNot, Below, AtMost, Above, AtLeast, StartsWith *string
	In, NotIn                                            []string
	Present                                              *bool
}

type conditions []hub.Condition

// and adds a filter's tests of an attribute.
func (all conditions) and(attribute string, f *Filter) conditions {
	if f == nil {
		return all
	}
	add := func(op hub.Op, values ...string) {
		all = append(all, hub.Condition{Attribute: attribute, Op: op, Values: values})
	}
	for _, test := range []struct {
		op    hub.Op
		value *string
	}{
		{hub.Is, f.Is}, {hub.IsNot, f.IsNot}, {hub.Below, f.Below}, {hub.AtMost, f.AtMost},
		{hub.Above, f.Above}, {hub.AtLeast, f.AtLeast}, {hub.StartsWith, f.StartsWith},
	} {
		if test.value != nil {
			add(test.op, *test.value)
		}
	}
	if f.In != nil {
		add(hub.Is, f.In...)
	}
	if len(f.NotIn) > 0 {
		add(hub.IsNot, f.NotIn...)
	}
	if given(f.Present) {
		add(hub.Present)
	} else if f.Present != nil {
		add(hub.Absent)
	}
	return all
}

// An AttributeFilter tests an attribute by its configured name.
type AttributeFilter struct {
	Name string
	Filter
}

// A RecordFilter holds what any entity can be filtered by.
type RecordFilter struct {
	Bottler, Branch *Filter
	Attributes      []*AttributeFilter
}

func (f RecordFilter) conditions() conditions {
	all := conditions{}.and(hub.Bottler, f.Bottler).and(hub.Branch, f.Branch)
	for _, attribute := range f.Attributes {
		all = all.and(attribute.Name, &attribute.Filter)
	}
	return all
}

// A MachineFilter has a filter for each field of Machine.
type MachineFilter struct {
	RecordFilter
	Serial, Maker, Model, Site, Address, Spot, Installed, Route, Products, HostNumber, AcquisitionCost, Commission, ContactPhone *Filter
}

func (f MachineFilter) conditions() conditions {
	return f.RecordFilter.conditions().and("serial", f.Serial).and("maker", f.Maker).and("model", f.Model).and("site", f.Site).
		and("address", f.Address).and("spot", f.Spot).and("installed", f.Installed).and(routeAttribute, f.Route).
		and(lineupAttribute, f.Products).and("host_number", f.HostNumber).and("acquisition_cost", f.AcquisitionCost).
		and("commission", f.Commission).and("contact_phone", f.ContactPhone)
}

// A ProductFilter has a filter for each field of Product.
type ProductFilter struct {
	RecordFilter
	Name, JAN, VolumeML, Temperature, UnitsPerCase, ShelfLifeDays, Cost, CostPer *Filter
}

func (f ProductFilter) conditions() conditions {
	return f.RecordFilter.conditions().and("name", f.Name).and("jan", f.JAN).and("volume_ml", f.VolumeML).
		and("temperature", f.Temperature).and("units_per_case", f.UnitsPerCase).and("shelf_life_days", f.ShelfLifeDays).
		and("cost", f.Cost).and("cost_per", f.CostPer)
}

// A RouteFilter has a filter for each field of Route.
type RouteFilter struct {
	RecordFilter
	Name, Number *Filter
}

func (f RouteFilter) conditions() conditions {
	return f.RecordFilter.conditions().and("name", f.Name).and("number", f.Number)
}
