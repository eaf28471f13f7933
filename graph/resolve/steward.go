package resolve

import (
	"cmp"
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// An Act is something that a steward did.
type Act struct {
	*shape.Act
	request *request
}

// A Setting gives an attribute or a field its value.
type Setting struct{ Name, Text string }

func (r *request) act(act *shape.Act) *Act { return &Act{act, r} }

func (r *request) acted(act *hub.Act, err error) (*Act, error) {
	if err != nil {
		return nil, err
	}
	return r.act(shape.ActOf(act)), nil
}

func (a *Act) Settings() []*Setting {
	return shape.Each(slices.Sorted(maps.Keys(a.Values)), func(name string) *Setting { return &Setting{name, a.Values[name]} })
}

func (a *Act) Record() (Record, error) {
	id := given(a.Result)
	if len(a.IDs) > 0 {
		id = cmp.Or(id, a.IDs[0])
	}
	if id == "" {
		return nil, nil
	}
	found, err := a.request.find(*a.Entity, &id, nil, nil, nil, nil)
	return asRecord(found), err
}

// A Doubt is two records that may be one.
type Doubt struct {
	shape.Doubt
	A, B Record
}

func (b *batch) doubt(d hub.Doubt) *Doubt {
	return &Doubt{shape.DoubtOf(d), asRecord(b.add(d.A)), asRecord(b.add(d.B))}
}

// A Load is one delivery.
type Load struct {
	*shape.Load
	request *request
}

func (r *request) load(load *shape.Load) *Load { return &Load{load, r} }

func (r *request) loaded(load *hub.Load, err error) (*Load, error) {
	if err != nil {
		return nil, err
	}
	return r.load(shape.LoadOf(load)), nil
}

func (l *Load) Quarantine(first int, after *string) (*QuarantinedRowConnection, error) {
	return read(l.request, func(v *hub.View) (*QuarantinedRowConnection, error) {
		page, err := shape.Quarantine(v, l.ID, given(after), first)
		return &QuarantinedRowConnection{page: page}, err
	})
}

// Effects are what a revision changes, or would.
type Effects struct {
	shape.Effects
	Examples []*Event
}

func (r *request) effects(effects *hub.Effects, err error) (*Effects, error) {
	if err != nil {
		return nil, err
	}
	shaped, examples := shape.EffectsOf(effects)
	return read(r, func(v *hub.View) (*Effects, error) {
		return &Effects{shaped, shape.Each(examples, r.batch(v, 0).event)}, nil
	})
}
