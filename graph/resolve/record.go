package resolve

import (
	"cmp"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A Record is a Machine, a Product, a Route or an OtherRecord.
type Record interface{ isRecord() }

// A record has the fields that all types of Record share.
type record struct {
	golden *hub.Record
	// entry is nil unless a key led here.
	entry *model.CrosswalkEntry
	batch *batch
}

func (*record) isRecord() {}

func asRecord(r *record) Record {
	if r == nil {
		return nil
	}
	switch r.golden.Entity {
	case machineEntity:
		return asMachine(r)
	case productEntity:
		return asProduct(r)
	case routeEntity:
		return asRoute(r)
	}
	return &OtherRecord{r}
}

// day returns the day that a field asks for, or else the inherited one. Zero is today.
func (r *record) day(validOn *model.Date) model.Date { return cmp.Or(given(validOn), r.batch.Day) }

func (r *record) ID() string       { return r.golden.ID }
func (r *record) Entity() string   { return r.golden.Entity }
func (r *record) Title() *string   { return shape.Optional(r.golden.Title()) }
func (r *record) Retired() bool    { return r.golden.Retired() }
func (r *record) Revision() int64  { return int64(r.golden.Revision) }
func (r *record) Bottler() *string { return shape.Optional(r.golden.Scope.Bottler) }
func (r *record) Branch() *string  { return shape.Optional(r.golden.Scope.Branch) }

func (r *record) ValidOn() model.Date { return cmp.Or(r.batch.Day, r.batch.View.Today()) }

func (r *record) Keys() []*shape.Entry { return shape.Each(r.golden.Keys(), shape.EntryOf) }

func (r *record) MatchedKey() *shape.Entry {
	if r.entry == nil {
		return nil
	}
	return shape.EntryOf(*r.entry)
}

func (r *record) Value(attribute string, validOn *model.Date) *shape.Value {
	if value := r.golden.Value(attribute, r.day(validOn)); value.Text != "" {
		return shape.ValueOf(value)
	}
	return nil
}

func (r *record) Values(validOn *model.Date) []*shape.Value {
	return shape.Each(r.golden.Values(r.day(validOn)), shape.ValueOf)
}

func (r *record) Timeline(attribute string) []*shape.Value {
	return shape.Each(r.golden.Timeline(attribute), shape.ValueOf)
}

func (r *record) Sources() []*shape.SourceRecord {
	return shape.Each(r.golden.Sources(), shape.SourceRecordOf)
}

func (r *record) History(first int, after *string) (*EventConnection, error) {
	page, err := shape.History(r.batch.View, r.golden.Entity, r.golden.ID, r.golden.Revision, given(after), first)
	return connect(page, r.batch.next(r.batch.Day).event), err
}

func (r *record) Explain(other *string) ([]*shape.Comparison, error) {
	return shape.Explain(r.batch.View, r.golden, given(other))
}

func (r *record) Reference(attribute string, validOn *model.Date) (Record, error) {
	if a := r.golden.Attributes().Named(attribute); a != nil && a.Type == model.TypeList {
		return nil, shape.Invalid("%s is a list; ask for references", attribute)
	}
	targets, err := r.References(attribute, validOn)
	if len(targets) == 0 {
		return nil, err
	}
	return targets[0], err
}

func (r *record) References(attribute string, validOn *model.Date) ([]Record, error) {
	targets, err := r.follow(attribute, r.day(validOn))
	return shape.Each(targets, asRecord), err
}

func (r *record) Referring(entity, attribute string, first int, after *string, validOn *model.Date, withRetired bool) (*RecordConnection, error) {
	return referring(r, backward{entity, attribute, r.golden.Entity, given(validOn), first, given(after), withRetired}, asRecord)
}

// An Event is a change to one record.
type Event struct {
	shape.Event
	Before, After Record
	event         hub.Event
}

func (b *batch) event(e hub.Event) *Event {
	return &Event{shape.EventOf(e), asRecord(b.add(e.Before)), asRecord(b.add(e.After)), e}
}

func (e *Event) Differences() []*shape.Difference {
	return shape.Each(hub.Differences(e.event.Before, e.event.After), shape.DifferenceOf)
}
