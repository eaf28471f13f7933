package resolve

import (
	"cmp"
	"sync"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A backward asks for a page of the records of an entity whose attribute names a record of the entity to.
type backward struct {
	entity, attribute, to string
	validOn               model.Date
	first                 int
	after                 string
	withRetired           bool
}

// referrers answer a backward for a whole batch, by the ID of each member.
type referrers struct {
	at     shape.Vantage
	pages  map[string]shape.Page[*record]
	counts func() (map[string]int, error)
}

func referring[T any](r *record, q backward, as func(*record) T) (*Records[T], error) {
	found, err := r.batch.referrers.to(q, func() (*referrers, error) { return r.batch.readReferrers(q) })
	if err != nil {
		return nil, err
	}
	return &Records[T]{connect(found.pages[r.golden.ID], as), found.at, func() (int, error) {
		counts, err := found.counts()
		return counts[r.golden.ID], err
	}}, nil
}

func (b *batch) readReferrers(q backward) (_ *referrers, err error) {
	next, page := b.next(cmp.Or(q.validOn, b.Day)), hub.Page{Limit: q.first, WithRetired: q.withRetired}
	if q.after != "" {
		if next, page.After, err = b.request.resume(q.after, nil, q.validOn); err != nil {
			return nil, err
		}
	}
	ids, targets, err := b.seenFrom(next.View, q.to)
	if err != nil {
		return nil, err
	}
	found, err := next.View.Referring(q.entity, q.attribute, next.Day, page, targets...)
	pages := map[string]shape.Page[*record]{}
	for i, referrers := range found {
		pages[ids[i]] = next.addPage(shape.Each(referrers.Records, func(r *hub.Record) hub.Hit { return hub.Hit{Record: r, Cursor: r.ID} }), referrers.More)
	}
	return &referrers{next.Vantage, pages, sync.OnceValues(func() (map[string]int, error) {
		return q.count(next.Vantage, ids, targets)
	})}, err
}

// seenFrom returns the batch's records of an entity as a view has them, which a cursor may have set to another
// revision, beside their IDs in the batch.
func (b *batch) seenFrom(v *hub.View, entity string) (ids []string, records []*hub.Record, err error) {
	for _, member := range b.members {
		if member.Entity == entity {
			ids, records = append(ids, member.ID), append(records, member)
		}
	}
	if v.Revision() == b.View.Revision() {
		return ids, records, nil
	}
	then, err := v.ByID(entity, ids...)
	kept := 0
	for i, record := range then {
		if record != nil {
			ids[kept], records[kept], kept = ids[i], record, kept+1
		}
	}
	return ids[:kept], records[:kept], err
}

// count reads a full page for all the targets at once, and counts one by one only those with more referrers than that.
func (q backward) count(at shape.Vantage, ids []string, targets []*hub.Record) (map[string]int, error) {
	found, err := at.View.Referring(q.entity, q.attribute, at.Day, hub.Page{Limit: hub.MaxPage, WithRetired: q.withRetired}, targets...)
	counts := map[string]int{}
	for i, referrers := range found {
		if counts[ids[i]] = len(referrers.Records); referrers.More && err == nil {
			naming := hub.Condition{Attribute: q.attribute, Op: hub.Is, Values: []string{targets[i].ID}}
			counts[ids[i]], err = at.View.Count(q.entity, hub.Query{Where: []hub.Condition{naming}, Day: at.Day, WithRetired: q.withRetired})
		}
	}
	return counts, err
}
