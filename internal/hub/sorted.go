package hub

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/index"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/store"
)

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
