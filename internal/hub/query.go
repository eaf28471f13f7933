package hub

import (
	"cmp"
	"encoding/hex"
	"math"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Query asks for a page of an entity's records. They come in the order of their IDs unless it has Sort or Near.
type Query struct {
	// Where must all hold.
	Where []Condition
	// Search has words, each of which must be in a searched attribute, or be a key.
	Search string
	Near   *Near
	// Sort is an indexed attribute. Records without it come last, either way.
	Sort       string
	Descending bool
	// Day is the business date of dated values and keys.
	Day         model.Date
	WithRetired bool
	// After is the Cursor of the last hit of the page before.
	After string
	Limit int
}

// A Hit is a record that a query found.
type Hit struct {
	*Record
	// Cursor holds the hit's place in the query's order, but no revision.
	Cursor string
	// Metres is the distance from Near's point.
	Metres float64
	// term orders it. It is blank where only its ID does.
	term string
}

// A place is where a hit stands in a query's order. The zero place is before all.
type place struct {
	term string
	id   model.GoldenID
}

func (h Hit) place() place { return place{h.term, h.version.ID} }

// compare orders places by term, blank ones last, and then by ID.
func (p place) compare(other place, descending bool) int {
	switch order := cmp.Or(strings.Compare(p.term, other.term), cmp.Compare(p.id, other.id)); {
	case other == place{}:
		return 1
	case p.term == "" && other.term == "":
		return order
	case p.term == "" || other.term == "", descending:
		return -order
	default:
		return order
	}
}

func parsePlace(entity, cursor string) (p place, err error) {
	id, term, _ := strings.Cut(cursor, ".")
	bytes, err := hex.DecodeString(term)
	if p = (place{string(bytes), model.ParseGoldenID(entity, id)}); cursor != "" && (err != nil || p.id == 0 || p.id >= math.MaxUint32) {
		return p, fail(Invalid, "%q is not a cursor of %s records", cursor, entity)
	}
	return p, nil
}

// A paging gathers one hit more than a page, to learn whether more follow.
type paging struct {
	*filter
	Query
	after place
	hits  []Hit
}

// add takes a hit, and reports whether more are wanted.
func (p *paging) add(hit Hit) bool {
	if hit.Cursor = hit.ID; hit.term != "" {
		hit.Cursor += "." + hex.EncodeToString([]byte(hit.term))
	}
	p.hits = append(p.hits, hit)
	return !p.full()
}

func (p *paging) full() bool { return len(p.hits) > p.Limit }

// Find returns a page of the records that a query picks, and whether more follow.
func (v *View) Find(entityName string, q Query) (hits []Hit, more bool, err error) {
	entity, err := v.entity(entityName)
	if err := cmp.Or(err, checkLimit(q.Limit)); err != nil {
		return nil, false, err
	}
	p := &paging{Query: q}
	if p.after, err = parsePlace(entityName, q.After); err != nil {
		return nil, false, err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if p.filter, err = v.newFilter(entity, q); err != nil {
		return nil, false, err
	}
	switch {
	case q.Near != nil && (q.Sort != "" || q.Descending):
		err = fail(Invalid, "records near a point come nearest first, and cannot be sorted")
	case q.Near != nil:
		err = p.nearest()
	case q.Sort != "":
		err = p.sorted()
	case q.Descending:
		err = fail(Invalid, "name an attribute to sort by")
	default:
		err = p.byID()
	}
	return p.hits[:min(len(p.hits), q.Limit)], p.full(), err
}

// byID tries the first few candidates as they are, and then narrows the rest a chunk at a time.
func (p *paging) byID() error {
	add := func(r *Record) bool { return p.add(Hit{Record: r}) }
	if p.ranges == nil {
		return p.scan(p.candidates, p.after.id, p.Limit+1, add)
	}
	p.candidates.RemoveRange(0, uint64(p.after.id)+1)
	// Select fails, and so leaves none to try, only if the candidates are no more than these few.
	last, _ := p.candidates.Select(uint32(3 * (p.Limit + 1)))
	for narrowing := false; !p.candidates.IsEmpty() && !p.full(); narrowing = true {
		if narrowing {
			last = store.LastInChunk(p.candidates.Minimum())
		}
		run := p.candidates.Clone()
		run.RemoveRange(uint64(last)+1, math.MaxUint32+1)
		if p.candidates.AndNot(run); narrowing {
			if err := p.narrow(run); err != nil {
				return err
			}
		}
		if err := p.scan(run, 0, p.Limit+1, add); err != nil {
			return err
		}
	}
	return nil
}

// addInOrder takes the first of some hits that follow the page before.
func (p *paging) addInOrder(hits []Hit) {
	hits = slices.DeleteFunc(hits, func(hit Hit) bool { return hit.place().compare(p.after, p.Descending) <= 0 })
	slices.SortFunc(hits, func(a, b Hit) int { return a.place().compare(b.place(), p.Descending) })
	for i := 0; i < len(hits) && p.add(hits[i]); i++ {
	}
}

// Count returns how many records a query picks, on all its pages.
func (v *View) Count(entityName string, q Query) (n int, err error) {
	entity, err := v.entity(entityName)
	if err != nil {
		return 0, err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	f, err := v.newFilter(entity, q)
	if err != nil {
		return 0, err
	}
	if err := f.narrow(f.candidates); err != nil {
		return 0, err
	}
	if q.Near != nil {
		within, err := f.around(q.Near)
		if err == nil {
			err = within(q.Near.Metres, func(Hit) { n++ })
		}
		return n, err
	}
	ofValues := func(c Condition) bool { return c.Attribute != Bottler && c.Attribute != Branch }
	if q.Search == "" && !slices.ContainsFunc(q.Where, ofValues) && v.revision == v.tx.Head.Revision {
		if n, known, err := f.census(); known || err != nil {
			return n, err
		}
	}
	err = f.scan(f.candidates, 0, MaxPage, func(*Record) bool { n++; return true })
	return n, err
}

// census counts records by their scopes alone, without reading them, which it can unless the subject sees only some sources
// of a scope.
func (f *filter) census() (n int, known bool, err error) {
	counts, err := f.tx.Census(f.entity.Name, f.withRetired)
	for scope, count := range counts {
		if !f.passes(&Record{Scope: scope}) {
			continue
		}
		switch hidden := slices.DeleteFunc(slices.Clone(f.config.Sources), f.class(f.entity, scope).SeesSource); len(hidden) {
		case 0:
			n += count
		case len(f.config.Sources):
		default:
			return 0, false, err
		}
	}
	return n, true, err
}

// Each passes all of an entity's records to take, in the order of their IDs, until it returns an error. Take may use
// the view.
func (v *View) Each(entity string, withRetired bool, take func(*Record) error) error {
	for q, more := (Query{Limit: MaxPage, WithRetired: withRetired}), true; more; {
		var hits []Hit
		var err error
		if hits, more, err = v.Find(entity, q); err != nil {
			return err
		}
		for _, hit := range hits {
			if q.After, err = hit.Cursor, take(hit.Record); err != nil {
				return err
			}
		}
	}
	return nil
}
