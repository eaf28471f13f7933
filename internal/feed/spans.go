package feed

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// A span is some claims in a row, all of one feed, that a fold can pass in one step.
type span struct {
	claims int
	// repeated has the records that all of them repeat, and serial is their least.
	repeated *roaring.Bitmap
	serial   int64
}

// Hasten goes before many folds, whose time then hardly grows with the snapshots that have come. As in a Fenwick tree, a
// claim's span is as long as the greatest power of two that divides its position.
func (h *History) Hasten() {
	for _, claims := range h.claims {
		for i, first := range slices.Backward(claims) {
			// A snapshot with its scope in its name also says where a record is.
			if first.Scopes != nil && first.step.feed.scope == nil {
				continue
			}
			s := span{1, first.Repeated, first.Serial}
			for s.claims < i&-i && i+s.claims < len(claims) {
				next := claims[i+s.claims]
				if next.span.claims == 0 || next.Feed != first.Feed {
					break
				}
				s = span{s.claims + next.span.claims, roaring.And(s.repeated, next.span.repeated), min(s.serial, next.span.serial)}
			}
			claims[i].span = s
		}
	}
}

// passes reports whether the first claim's span only says again what has been seen to change nothing.
func (f *folding) passes(claims []standing, changes []Change) bool {
	first := &claims[0]
	if first.span.claims < 2 || !first.span.repeated.Contains(uint32(f.record.ID)) || !f.idle(f.state(first.step.feed), first.Precedent(changes).Body) {
		return false
	}
	// A change that all of them come after, and were read after, is the same precedent to each.
	last := claims[first.span.claims-1].Moment
	return !slices.ContainsFunc(changes, func(c Change) bool {
		return c.Compare(last) <= 0 && (c.Serial >= first.span.serial || c.Compare(first.Moment) >= 0)
	})
}
