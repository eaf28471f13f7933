package feed_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// A column that nothing reads makes each day's row another, so that none is passed over.
func TestRowsThatAreSaidAgainFoldAsIfEachWereApplied(t *testing.T) {
	feeds := []string{"map: {name: a, cost: b}", "map: {cost: b}, retire_when: [{field: a, is: '20260310'}]", "dated_from: a, map: {cost: b}"}
	rapid.Check(t, func(r *rapid.T) {
		settings := rapid.SampledFrom(feeds).Draw(r, "feed") + fmt.Sprint(", snapshot: ", rapid.Bool().Draw(r, "snapshot"))
		same, marked, rows := newSource(t, settings), newSource(t, settings), ""
		for day := 1; day <= 20; day++ {
			if rapid.IntRange(0, 3).Draw(r, "change") == 0 {
				rows = rapid.SampledFrom([]string{"", "1,20260101,5,?\n", "1,20260101,,?\n", "1,20260310,6,?\n", "01,20260101,5,?\n", "1,20260101,5,?\n1,20260310,6,?\n"}).Draw(r, "rows")
			}
			same.load(day, "id,a,b,mark\n2,20260101,1,\n"+rows)
			marked.load(day, "id,a,b,mark\n2,20260101,1,\n"+strings.ReplaceAll(rows, "?", fmt.Sprint(day)))
		}
		fold := func(s *source) *model.SourceRecord {
			key := model.RecordKey{Source: s.Source, Key: "1"}
			record, err := feed.NewHistory(map[string]*feed.Feed{s.Name: s.Feed}, s.claims).Fold(model.RecordID(s.id(key)), key, s.changes[key])
			if err != nil || same.claims[19].Repeated.IsEmpty() {
				r.Fatal(err, s.problems)
			}
			return record
		}
		if got, want := fold(same), fold(marked); !reflect.DeepEqual(got, want) {
			r.Fatalf("got %+v, want %+v", got, want)
		}
	})
}
