package resolve

import (
	"maps"
	"slices"
	"sync"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A batch is the records at one place in an answer, such as a page. Each will be asked the same questions, so the first
// to be asked for a reference reads it for them all, with no timer to wait for. What it reads is the next batch.
type batch struct {
	request *request
	// day is zero for today.
	day model.Date
	// members are all added before any is asked anything.
	members []*hub.Record

	targets   answers[forward, map[model.Reference]*record]
	referrers answers[backward, map[*hub.Record]shape.Page[*record]]
}

type forward struct {
	attribute, to string
	day           model.Date
}

type backward struct {
	entity, attribute, to string
	day                   model.Date
	page                  hub.Page
}

// answers works out each question's answer once.
type answers[Question comparable, Answer any] struct{ known sync.Map }

func (a *answers[Question, Answer]) to(question Question, work func() (Answer, error)) (Answer, error) {
	answer, found := a.known.Load(question)
	if !found {
		answer, _ = a.known.LoadOrStore(question, sync.OnceValues(work))
	}
	return answer.(func() (Answer, error))()
}

func (r *request) batch(day model.Date) *batch { return &batch{request: r, day: day} }

func (b *batch) add(golden *hub.Record) *record {
	if golden == nil {
		return nil
	}
	b.members = append(b.members, golden)
	return &record{golden: golden, batch: b}
}

func (b *batch) addMatch(match *hub.Match) *record {
	if match == nil {
		return nil
	}
	r := b.add(match.Record)
	r.entry = &match.Entry
	return r
}

func (b *batch) addPage(records []*hub.Record, more bool) shape.Page[*record] {
	return shape.With(shape.Records(records, more), shape.Each(records, b.add))
}

// reference returns the entity and the key that an attribute names on a day. The entity is blank if it names none.
func reference(golden *hub.Record, attribute string, day model.Date) (to string, key model.Reference) {
	if value := golden.Value(attribute, day); value.Text != "" {
		return value.Attribute.To, model.ParseReference(value.Text)
	}
	return "", key
}

// follow returns the visible record that an attribute names on a day, or nil.
func (r *record) follow(attribute string, day model.Date) (*record, error) {
	to, key := reference(r.golden, attribute, day)
	if to == "" {
		return nil, nil
	}
	question := forward{attribute, to, day}
	targets, err := r.batch.targets.to(question, func() (map[model.Reference]*record, error) { return r.batch.readTargets(question) })
	return targets[key], err
}

func (b *batch) readTargets(q forward) (map[model.Reference]*record, error) {
	targets := map[model.Reference]*record{}
	for _, member := range b.members {
		if to, key := reference(member, q.attribute, q.day); to == q.to {
			targets[key] = nil
		}
	}
	keys, next := slices.Collect(maps.Keys(targets)), b.request.batch(q.day)
	matches, err := read(b.request, func(v *hub.View) ([]*hub.Match, error) { return v.ByKey(q.to, q.day, keys...) })
	if err != nil {
		return nil, unless(err, hub.NotFound, hub.Forbidden)
	}
	for i, match := range matches {
		targets[keys[i]] = next.addMatch(match)
	}
	return targets, nil
}

// referrers returns a page of the records of an entity whose attribute names this one on a day.
func (r *record) referrers(entity, attribute string, day model.Date, page hub.Page) (shape.Page[*record], error) {
	question := backward{entity, attribute, r.golden.Entity, day, page}
	pages, err := r.batch.referrers.to(question, func() (map[*hub.Record]shape.Page[*record], error) { return r.batch.readReferrers(question) })
	return pages[r.golden], err
}

func (b *batch) readReferrers(q backward) (map[*hub.Record]shape.Page[*record], error) {
	targets := slices.DeleteFunc(slices.Clone(b.members), func(member *hub.Record) bool { return member.Entity != q.to })
	found, err := read(b.request, func(v *hub.View) ([]hub.Referrers, error) {
		return v.Referring(q.entity, q.attribute, q.day, q.page, targets...)
	})
	pages, next := map[*hub.Record]shape.Page[*record]{}, b.request.batch(q.day)
	for i, referrers := range found {
		pages[targets[i]] = next.addPage(referrers.Records, referrers.More)
	}
	return pages, err
}
