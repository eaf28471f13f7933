package hub

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/index"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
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

// Near asks for the records within a distance of a point, nearest first.
type Near struct {
	// Attribute is blank for the entity's first coordinates.
	Attribute                   string
	Latitude, Longitude, Metres float64
}

// MaxMetres is the furthest that Near looks.
const MaxMetres = 100_000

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

// Up to this many candidates are read and sorted. More are met along the attribute's lists.
const fewToSort = 1000

func (p *paging) sorted() error {
	a := p.entity.Attributes.Named(p.Sort)
	if a == nil {
		return invalid(p.entity.Attributes.Unknown(p.Sort))
	}
	if !p.indexed(a) || a.To != "" || a.Type == model.TypeList || a.Type == model.TypeCoordinates {
		return fail(Invalid, "records cannot be sorted by %s; that takes a text, number, money, date or flag that is configured with index", a.Name)
	}
	hitOf := func(r *Record) Hit {
		if text := p.text(r, a); text != "" {
			return Hit{Record: r, term: index.Term(a, text)}
		}
		return Hit{Record: r}
	}
	// A range of the sorted attribute bounds the walk, and leaves no record without a value.
	terms, bounded := index.Range{To: index.Last}, false
	p.ranges = slices.DeleteFunc(p.ranges, func(r fieldRange) bool {
		if r.field == a.Name {
			terms, bounded = index.Range{From: max(terms.From, r.terms.From), To: min(terms.To, r.terms.To)}, true
		}
		return r.field == a.Name
	})
	if err := p.narrow(p.candidates); err != nil {
		return err
	}
	if p.candidates.GetCardinality() <= fewToSort {
		var hits []Hit
		err := p.scan(p.candidates, 0, fewToSort, func(r *Record) bool { hits = append(hits, hitOf(r)); return true })
		p.addInOrder(hits)
		return err
	}
	lastUnsorted := p.after.id
	if p.after.term != "" || p.after.id == 0 {
		if err := p.walk(a, terms, hitOf); err != nil || p.full() || bounded {
			return err
		}
		lastUnsorted = 0
	}
	return p.scan(p.candidates, lastUnsorted, p.Limit+1, func(r *Record) bool { return p.text(r, a) != "" || p.add(Hit{Record: r}) })
}

// walk follows an attribute's lists in order. A record is taken under the one term that the subject sees.
func (p *paging) walk(a *model.Attribute, terms index.Range, hitOf func(*Record) Hit) error {
	if !p.Descending {
		terms.From = max(terms.From, p.after.term)
	} else if p.after.term != "" {
		terms.To = min(terms.To, p.after.term)
	}
	var last *store.Listing
	for batch := p.Limit + 1; !p.full(); batch = min(2*batch, MaxPage) {
		listings, err := p.tx.Walk(p.entity.Name, a.Name, terms, p.Descending, last, batch)
		if err != nil || len(listings) == 0 {
			return err
		}
		last = &listings[len(listings)-1]
		var places []place
		for i := 0; i < len(listings) && !p.full() && err == nil; i++ {
			places = p.appendPlaces(places, listings[i])
			if len(places) > p.Limit || i == len(listings)-1 {
				places, err = nil, p.addListed(places, hitOf)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *paging) appendPlaces(places []place, listing store.Listing) []place {
	ids := roaring.Values
	if p.Descending {
		ids = roaring.Backward
	}
	for id := range ids(roaring.And(listing.IDs, p.candidates)) {
		if at := (place{listing.Term, model.GoldenID(id)}); at.compare(p.after, p.Descending) > 0 {
			places = append(places, at)
		}
	}
	return places
}

func (p *paging) addListed(places []place, hitOf func(*Record) Hit) error {
	for run := range slices.Chunk(places, max(p.Limit+1, 32)) {
		ids := make([]model.GoldenID, len(run))
		for i, at := range run {
			ids[i] = at.id
		}
		records, err := p.read(ids)
		if err != nil {
			return err
		}
		for i, r := range records {
			if r != nil && hitOf(r).term == run[i].term && !p.add(hitOf(r)) {
				return nil
			}
		}
	}
	return nil
}

// around returns a function that passes to take the records within a distance of a point that it has not passed before.
func (f *filter) around(near *Near) (func(metres float64, take func(Hit)) error, error) {
	i := slices.IndexFunc(f.entity.Attributes, func(a *model.Attribute) bool {
		return a.Type == model.TypeCoordinates && (near.Attribute == "" || a.Name == near.Attribute)
	})
	switch {
	case i < 0:
		return nil, fail(Invalid, "%s has no coordinates %s", f.entity.Name, near.Attribute)
	case !(math.Abs(near.Latitude) <= 90 && math.Abs(near.Longitude) <= 180 && near.Metres > 0 && near.Metres <= MaxMetres):
		return nil, fail(Invalid, "near takes a latitude, a longitude, and up to %d metres", MaxMetres)
	}
	a, centre := f.entity.Attributes[i], index.Point{Latitude: near.Latitude, Longitude: near.Longitude}
	unread := f.candidates.Clone()
	var beyond []Hit
	return func(metres float64, take func(Hit)) (err error) {
		ids := unread.Clone()
		if f.indexed(a) {
			var lists []*roaring.Bitmap
			for _, terms := range centre.Around(metres) {
				listed, err := f.tx.ListedWithin(f.entity.Name, a.Name, terms, unread, math.MaxInt32-1)
				if err != nil {
					return err
				}
				lists = append(lists, listed)
			}
			ids.And(roaring.FastOr(lists...))
		}
		unread.AndNot(ids)
		err = f.scan(ids, 0, MaxPage, func(r *Record) bool {
			if text := f.text(r, a); text != "" {
				if distance := centre.Metres(index.PointOf(text)); distance <= near.Metres {
					beyond = append(beyond, Hit{Record: r, Metres: distance, term: string(binary.BigEndian.AppendUint64(nil, math.Float64bits(distance)))})
				}
			}
			return true
		})
		beyond = slices.DeleteFunc(beyond, func(hit Hit) bool {
			if hit.Metres <= metres {
				take(hit)
			}
			return hit.Metres <= metres
		})
		return err
	}, nil
}

// nearest looks in widening circles until the page is full.
func (p *paging) nearest() error {
	within, err := p.around(p.Near)
	for metres := 0.0; err == nil && metres < p.Near.Metres && !p.full(); {
		var hits []Hit
		metres = min(max(1.5*metres, 100), p.Near.Metres)
		err = within(metres, func(hit Hit) { hits = append(hits, hit) })
		p.addInOrder(hits)
	}
	return err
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
	if f.tests == nil && v.revision == v.tx.Head.Revision {
		if n, known, err := v.census(entity, q.WithRetired); known || err != nil {
			return n, err
		}
	}
	err = f.scan(f.candidates, 0, MaxPage, func(*Record) bool { n++; return true })
	return n, err
}

// census counts records without reading them, which it can unless the subject sees only some sources of a scope.
func (v *View) census(entity *config.Entity, withRetired bool) (n int, known bool, err error) {
	counts, err := v.tx.Census(entity.Name, withRetired)
	for scope, count := range counts {
		switch hidden := slices.DeleteFunc(slices.Clone(v.config.Sources), v.class(entity, scope).SeesSource); len(hidden) {
		case 0:
			n += count
		case len(v.config.Sources):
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
