package resolve

import (
	"encoding/json"
	"strings"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// The entities that have types of their own.
const (
	machineEntity = "machine"
	productEntity = "product"
	routeEntity   = "route"
)

// The attributes of a machine that name the other two.
const (
	routeAttribute  = "route"
	lineupAttribute = "lineup"
)

// The types of Record.
type (
	Machine     struct{ *record }
	Product     struct{ *record }
	Route       struct{ *record }
	OtherRecord struct{ *record }
)

func asMachine(r *record) *Machine { return &Machine{r} }
func asProduct(r *record) *Product { return &Product{r} }
func asRoute(r *record) *Route     { return &Route{r} }

// one gives a record its type, unless there is none.
func one[T any](r *record, err error, as func(*record) *T) (*T, error) {
	if r == nil {
		return nil, err
	}
	return as(r), err
}

// typed returns an attribute's value, or nil if it is absent, hidden or configured with another type.
func (r *record) typed(attribute string, want model.Type) *string {
	if value := r.golden.Value(attribute, r.batch.Day); value.Text != "" && value.Attribute.Type == want {
		return new(value.Text)
	}
	return nil
}

func (r *record) text(attribute string) *string { return r.typed(attribute, model.TypeText) }

func (r *record) number(attribute string) *json.Number {
	return (*json.Number)(r.typed(attribute, model.TypeNumber))
}

func (m *Machine) Serial() *string          { return m.text("serial") }
func (m *Machine) Maker() *string           { return m.text("maker") }
func (m *Machine) Model() *string           { return m.text("model") }
func (m *Machine) Site() *string            { return m.text("site") }
func (m *Machine) Address() *string         { return m.text("address") }
func (m *Machine) Spot() *string            { return m.text("spot") }
func (m *Machine) Installed() *string       { return m.typed("installed", model.TypeDate) }
func (m *Machine) HostNumber() *string      { return m.text("host_number") }
func (m *Machine) AcquisitionCost() *string { return m.typed("acquisition_cost", model.TypeMoney) }
func (m *Machine) Commission() *json.Number { return m.number("commission") }
func (m *Machine) ContactPhone() *string    { return m.text("contact_phone") }

// Coordinates are in degrees.
type Coordinates struct{ Latitude, Longitude json.Number }

func (m *Machine) Location() *Coordinates {
	text := m.typed("location", model.TypeCoordinates)
	if text == nil {
		return nil
	}
	latitude, longitude, _ := strings.Cut(*text, ",")
	return &Coordinates{json.Number(latitude), json.Number(longitude)}
}

// names reports whether an attribute is configured to name records of an entity.
func names(attributes model.Attributes, attribute, to string) bool {
	a := attributes.Named(attribute)
	return a != nil && a.To == to
}

func (m *Machine) Route(validOn *model.Date) (*Route, error) {
	targets, err := m.follow(routeAttribute, m.day(validOn))
	if len(targets) != 1 || targets[0].golden.Entity != routeEntity {
		return nil, err
	}
	return asRoute(targets[0]), err
}

func (m *Machine) Products(validOn *model.Date) ([]*Product, error) {
	if !names(m.golden.Attributes(), lineupAttribute, productEntity) {
		return nil, nil
	}
	targets, err := m.follow(lineupAttribute, m.day(validOn))
	return shape.Each(targets, asProduct), err
}

// machines returns the machines whose attribute names the record, or nil if machines are hidden or have no such attribute.
func (r *record) machines(attribute string, first int, after *string, validOn *model.Date, withRetired bool) (*MachineConnection, error) {
	machine, err := r.batch.View.Entity(machineEntity)
	if !names(machine.Attributes, attribute, r.golden.Entity) {
		return nil, unless(err, hub.NotFound, hub.Forbidden)
	}
	return referring(r, backward{machineEntity, attribute, r.golden.Entity, given(validOn), first, given(after), withRetired}, asMachine)
}

func (p *Product) Name() *string               { return p.text("name") }
func (p *Product) JAN() *string                { return p.text("jan") }
func (p *Product) VolumeML() *json.Number      { return p.number("volume_ml") }
func (p *Product) Temperature() *string        { return p.text("temperature") }
func (p *Product) UnitsPerCase() *json.Number  { return p.number("units_per_case") }
func (p *Product) ShelfLifeDays() *json.Number { return p.number("shelf_life_days") }
func (p *Product) Cost() *string               { return p.typed("cost", model.TypeMoney) }
func (p *Product) CostPer() *json.Number       { return p.number("cost_per") }

func (p *Product) Machines(first int, after *string, validOn *model.Date, withRetired bool) (*MachineConnection, error) {
	return p.machines(lineupAttribute, first, after, validOn, withRetired)
}

func (r *Route) Name() *string        { return r.text("name") }
func (r *Route) Number() *json.Number { return r.number("number") }

func (r *Route) Machines(first int, after *string, validOn *model.Date, withRetired bool) (*MachineConnection, error) {
	return r.machines(routeAttribute, first, after, validOn, withRetired)
}
