package hub

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/index"
	"github.com/nayose-mdm/nayose/domain/model"
)

// Near asks for the records within a distance of a point, nearest first.
type Near struct {
	// Attribute is blank for the entity's first coordinates.
	Attribute                   string
	Latitude, Longitude, Metres float64
}

// MaxMetres is the furthest that Near looks.
const MaxMetres = 100_000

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
