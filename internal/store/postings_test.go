package store

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/index"
)

func TestASearchTermListsEveryIDHoweverTheyCame(t *testing.T) {
	conform(t, func(t *testing.T, open func() (*Store, error)) {
		s, dice, all := must(open()), rand.New(rand.NewPCG(1, 2)), roaring.New()
		for _, n := range []int{1, manyRecent - 2, 1, 1, 3, 2 * manyRecent, 40, manyRecent, 2 * manyRecent, 5} {
			added := roaring.New()
			for range n {
				added.Add(dice.Uint32N(3 << chunkBits))
			}
			all.Or(added)
			tx, ids := must(s.Write(ctx)), added.ToArray()
			must(0, tx.AddPostings("thing", Postings{index.Text: {"ab": &ids}}, 3<<chunkBits))
			if got := must(tx.ListedUnder("thing", index.Text, "ab")); !got.Equals(all) {
				t.Fatalf("after %d more, the term lists %d IDs of %d", n, got.GetCardinality(), all.GetCardinality())
			}
			last := slices.Max(added.ToArray())
			if !must(tx.ListedWithin("thing", index.Text, index.Prefix("a"), roaring.BitmapOf(last), 10)).Contains(last) {
				t.Fatalf("after %d more, the term's first letter does not find %d", n, last)
			}
			must(0, tx.Commit(Revision{}))
			tx.Close()
		}
	})
}
