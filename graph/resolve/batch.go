package resolve

import (
	"sync"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A batch is the records at one place in an answer, such as a page. Each will be asked the same questions, so the first
// to be asked for a reference reads it for them all, with no timer to wait for. What it reads is the next batch.
type batch struct {
	request *request
	shape.Vantage
	// members are all added before any is asked anything.
	members []*hub.Record

	targets   answers[forward, *targets]
	referrers answers[backward, *referrers]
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

// resume returns an empty batch at the vantage that a cursor holds or, with none, that the arguments give.
func (r *request) resume(cursor string, knownAt *int64, day model.Date) (b *batch, position string, err error) {
	newest, err := r.view()
	if err != nil {
		return nil, "", err
	}
	at, position, err := shape.Resume(newest, cursor, (*model.Revision)(knownAt), day)
	return r.batch(at.View, at.Day), position, err
}

func (r *request) batch(v *hub.View, day model.Date) *batch {
	return &batch{request: r, Vantage: shape.Vantage{View: v, Day: day}}
}

// next returns an empty batch at the same revision.
func (b *batch) next(day model.Date) *batch { return b.request.batch(b.View, day) }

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

func (b *batch) addPage(hits []hub.Hit, more bool) shape.Page[*record] {
	return shape.With(b.Page(hits, more), shape.Each(hits, func(hit hub.Hit) *record { return b.add(hit.Record) }))
}

type forward struct {
	attribute, to string
	day           model.Date
}

// targets are what a batch's attribute names.
type targets struct {
	shape.Targets
	records map[*hub.Match]*record
}

// follow returns the visible records that an attribute names on a day.
func (r *record) follow(attribute string, day model.Date) ([]*record, error) {
	value := r.golden.Value(attribute, day)
	if value.Text == "" || value.Attribute.To == "" {
		return nil, nil
	}
	found, err := r.batch.targets.to(forward{attribute, value.Attribute.To, day}, func() (_ *targets, err error) {
		next, found := r.batch.next(day), &targets{records: map[*hub.Match]*record{}}
		found.Targets, err = next.Follow(r.batch.members, attribute, value.Attribute.To)
		for _, match := range found.Targets {
			found.records[match] = next.addMatch(match)
		}
		return found, err
	})
	return shape.Each(found.Of(value), func(match *hub.Match) *record { return found.records[match] }), err
}
