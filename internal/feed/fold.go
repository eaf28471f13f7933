package feed

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/wire"
)

// Fold returns a source record from all its stored changes, given in any order, or nil if no load that stands has a
// change for it.
func (h *History) Fold(id model.RecordID, key model.RecordKey, changes []Change) (*model.SourceRecord, error) {
	var buffer [4]step
	f := folding{record: model.SourceRecord{ID: id, Valid: model.Period{From: key.From}}}
	f.record.Source = key.Source
	if writings := h.Written.Writings[id]; writings != nil {
		f.echoing = &echoing{inseparable: h.Written.Inseparable, waiting: slices.Clone(writings)}
	}
	steps, claims := h.steps(buffer[:0], changes), h.claims[key.Source]
	for len(steps)+len(claims) > 0 {
		var err error
		switch {
		case len(claims) == 0 || len(steps) > 0 && steps[0].compare(claims[0].step) <= 0:
			steps, err = steps[1:], f.apply(steps[0])
		case f.passes(claims, changes):
			claims = claims[claims[0].span.claims:]
		default:
			claims, err = claims[1:], f.heed(&claims[0], changes)
		}
		if err != nil {
			return nil, err
		}
	}
	if f.record.Key == "" {
		return nil, nil
	}
	return f.finish(), nil
}

// A folding is a source record part-way through its history.
type folding struct {
	record model.SourceRecord
	// origins has the feed that set each of the record's values.
	origins []*Feed
	states  []*state
	// omitted and deleted are the days since which a snapshot has left the record out, and a change has removed it.
	omitted, deleted model.Date
	// echoing is nil unless the hub has written to the record.
	echoing *echoing
	// edits counts the changes so far to the record, and to deleted.
	edits int
}

// A state is the record's fields in one feed's layout.
type state struct {
	feed   *Feed
	fields fields
	// scope is where the feed's snapshots last had the record, if placed.
	scope  string
	placed bool
	// body is the last that was applied. Idle says that applying it again changes nothing, on any later day, for as long as
	// the folding has so many edits.
	body  string
	idle  bool
	edits int
}

func (f *folding) state(feed *Feed) *state {
	for _, s := range f.states {
		if s.feed == feed {
			return s
		}
	}
	f.states = append(f.states, &state{feed: feed, fields: make(fields, len(feed.fields.names))})
	return f.states[len(f.states)-1]
}

// heed takes a load's word that it said again what its feed last said and, if it is a snapshot, on whether the record exists.
func (f *folding) heed(claim *standing, changes []Change) (err error) {
	id, step := uint32(f.record.ID), claim.step
	repeated := claim.Repeated.Contains(id)
	if repeated {
		step.body = claim.Precedent(changes).Body
		err = f.apply(step)
	}
	switch {
	case !step.feed.Snapshot:
	case repeated || claim.Asserted.Contains(id):
		if f.omitted = 0; len(claim.Scopes) == 1 && step.feed.scope == nil {
			s := f.state(step.feed)
			s.scope, s.placed = claim.Scopes[0], true
		}
	case f.record.Key != "" && claim.Complete && f.omitted == 0:
		s := f.state(step.feed)
		if _, within := slices.BinarySearch(claim.Scopes, s.scope); claim.Scopes == nil || s.placed && within {
			f.omitted = step.day()
		}
	}
	return err
}

// apply passes over a body that has just been seen to change nothing, as a daily snapshot's mostly does. The first of a run
// shows nothing, since a field that it keeps may be one that it then sets.
func (f *folding) apply(step step) error {
	s := f.state(step.feed)
	if f.idle(s, step.body) {
		return nil
	}
	again, edits := step.body == s.body, f.edits
	err := f.applyRows(s, step)
	if s.body, s.edits, s.idle = step.body, edits, again && f.edits == edits && f.echoing == nil; s.idle {
		day := step.day()
		s.idle = !slices.ContainsFunc(f.record.Values, func(v model.Value) bool { return v.From > day })
	}
	return err
}

func (f *folding) idle(s *state, body string) bool {
	return s.idle && s.edits == f.edits && f.omitted == 0 && body == s.body
}

func (f *folding) applyRows(s *state, step step) error {
	feed := step.feed
	var days []model.Date
	for body := (wire.Decoder{Rest: step.body}); body.Rest != ""; {
		day := model.Date(body.Int())
		removed := s.merge(&body)
		if body.Err != nil {
			return body.Err
		}
		key, valid, deleted := f.record.Key, f.record.Valid, f.deleted
		// The row was checked when it was read, so the key and its dates can be mapped.
		f.record.Key, _ = feed.key.required(s.fields)
		if feed.validTo != nil {
			if f.record.Valid.To, _ = feed.validTo.day(s.fields); f.record.Valid.To == model.LastDate {
				f.record.Valid.To = 0
			}
		}
		if feed.scope != nil {
			s.scope, s.placed = fold(s.fields[feed.scope.slots[0]].text), true
		}
		if day != 0 {
			// A price list names a record without saying that it is in use.
			days = append(days, day)
		} else if f.omitted = 0; removed || slices.ContainsFunc(feed.retireWhen, func(c condition) bool { return c.holds(s.fields) }) {
			f.deleted = cmp.Or(f.deleted, step.day())
		} else {
			f.deleted = 0
		}
		if key != f.record.Key || valid != f.record.Valid || deleted != f.deleted {
			f.edits++
		}
		if !removed {
			f.mapValues(s, step, day)
		}
	}
	if feed.datedFrom != nil && feed.Snapshot {
		f.omitted = 0
		for i := len(f.origins) - 1; i >= 0; i-- {
			if f.origins[i] == feed && !slices.Contains(days, f.record.Values[i].From) {
				f.remove(i)
			}
		}
	}
	return nil
}

// merge lays one stored row over the fields, and marks as stated those that it sets or clears. It reports whether the
// row removes the segment that holds the key, and so the record.
func (s *state) merge(body *wire.Decoder) (removed bool) {
	for i := range s.fields {
		s.fields[i].stated = false
	}
	var buffer [32]field
	before := append(buffer[:0], s.fields...)
	for range body.Len() {
		path, deleted := body.Text(), body.Bool()
		slots := s.feed.fields.bySegment[path]
		for _, slot := range s.feed.fields.slotsOf[path] {
			s.fields[slot] = field{stated: true}
		}
		if deleted {
			s.clearBelow(path)
		}
		holdsKey := deleted && slices.ContainsFunc(s.feed.key.slots, func(slot int) bool { return slices.Contains(s.feed.fields.slotsOf[path], slot) })
		removed = removed || holdsKey
		for name := body.Text(); name != ""; name = body.Text() {
			kind, text := connectors.Kind(body.Int()), body.Text()
			switch slot, read := slots[name]; {
			case !read, deleted && !holdsKey:
			case kind == connectors.Keep:
				s.fields[slot] = before[slot]
			default:
				s.fields[slot] = field{text, kind == connectors.Number, true}
			}
		}
	}
	return removed
}

// clearBelow blanks the fields of a segment's children.
func (s *state) clearBelow(path string) {
	for slot, name := range s.feed.fields.names {
		if strings.HasPrefix(name, path+".") {
			s.fields[slot] = field{stated: true}
		}
	}
}

func (f *folding) mapValues(s *state, step step, day model.Date) {
	if f.record.Values == nil {
		f.record.Values, f.origins = make([]model.Value, 0, len(step.feed.Map)), make([]*Feed, 0, len(step.feed.Map))
	}
	for _, m := range step.feed.byName {
		if !m.touches(s.fields) {
			continue
		}
		// Only a delta that came before its base can fail here. The value appears once the base has come.
		text, err := m.value(s.fields)
		if err != nil {
			text = ""
		}
		value := model.Value{Attribute: m.attribute.Name, From: day, Text: text, Load: step.load, Changed: step.Time}
		if f.echoing == nil || !f.isEcho(m.attribute, value, step) {
			f.take(m.attribute, value, step)
		}
	}
	if f.echoing != nil {
		f.adoptInseparable(step, day)
	}
}

func (f *folding) take(attribute *model.Attribute, value model.Value, step step) {
	if attribute.Dated && value.From == 0 {
		f.setFromNow(value, step)
	} else {
		f.set(value, step.feed, attribute.Dated)
	}
}

// setFromNow sets a dated value that has no stated start: it holds from the day of the change, or always if it
// is the first or corrects the first at the same time.
func (f *folding) setFromNow(value model.Value, step step) {
	if timeline := f.record.Timeline(value.Attribute); len(timeline) > 1 || len(timeline) == 1 && (timeline[0].From != 0 || timeline[0].Changed != step.Time) {
		value.From = step.day()
	}
	if held := f.record.On(value.Attribute, value.From); held == nil && value.Text != "" || held != nil && held.Text != value.Text {
		f.set(value, step.feed, true)
	}
}

// set keeps the values in order. A value that is said again keeps the load and time at which it last changed.
func (f *folding) set(value model.Value, origin *Feed, keepBlank bool) {
	i, found := len(f.record.Values), false
	if i > 0 && f.record.Values[i-1].Attribute >= value.Attribute {
		i, found = slices.BinarySearchFunc(f.record.Values, value, func(a, b model.Value) int {
			return cmp.Or(strings.Compare(a.Attribute, b.Attribute), cmp.Compare(a.From, b.From))
		})
	}
	switch {
	case value.Text == "" && !keepBlank:
		if found {
			f.remove(i)
		}
	case !found:
		f.record.Values, f.origins = slices.Insert(f.record.Values, i, value), slices.Insert(f.origins, i, origin)
		f.edits++
	case f.record.Values[i].Text != value.Text:
		f.record.Values[i], f.origins[i] = value, origin
		f.edits++
	}
}

func (f *folding) remove(i int) {
	f.record.Values, f.origins = slices.Delete(f.record.Values, i, i+1), slices.Delete(f.origins, i, i+1)
	f.edits++
}

func (f *folding) finish() *model.SourceRecord {
	record := f.record
	if record.Retired = cmp.Or(f.deleted, f.omitted); f.omitted != 0 {
		record.Retired = min(record.Retired, f.omitted)
	}
	return &record
}
