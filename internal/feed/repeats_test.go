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
		// Some files come late.
		files, order := map[int]string{}, []int{}
		for day := 1; day <= 31; day++ {
			if rapid.IntRange(0, 5).Draw(r, "change") == 5 || day == 1 {
				rows = rapid.SampledFrom([]string{"1,20260101,5,?\n", "", "1,20260101,,?\n", "1,20260310,6,?\n", "01,20260101,5,?\n", "1,20260101,5,?\n1,20260310,6,?\n"}).Draw(r, "rows")
			}
			if files[day], order = "id,a,b,mark\n2,20260101,1,\n"+rows, append(order, day); rapid.IntRange(0, 9).Draw(r, "late") == 9 {
				early := rapid.IntRange(0, day-1).Draw(r, "overtakes")
				order[early], order[day-1] = order[day-1], order[early]
			}
		}
		for _, day := range order {
			same.load(day, files[day])
			marked.load(day, strings.ReplaceAll(files[day], "?", fmt.Sprint(day)))
		}
		undone := rapid.IntRange(0, 30).Draw(r, "undone")
		same.claims[undone].Undone, marked.claims[undone].Undone = true, true
		fold := func(s *source) *model.SourceRecord {
			key := model.RecordKey{Source: s.Source, Key: "1"}
			history := feed.NewHistory(map[string]*feed.Feed{s.Name: s.Feed}, s.claims)
			history.Hasten()
			record, err := history.Fold(model.RecordID(s.id(key)), key, s.changes[key])
			if err != nil || s.last == nil {
				r.Fatal(err, s.problems)
			}
			return record
		}
		if got, want := fold(same), fold(marked); !reflect.DeepEqual(got, want) {
			r.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestARowSaidAgainOutlastsAnotherFeedsPriceFromALaterDay(t *testing.T) {
	daily, prices := newSource(t, "map: {cost: a}"), newSource(t, "dated_from: a, map: {cost: b}")
	prices.Name = "prices"
	prices.load(2, "id,a,b\n1,20260320,9\n")
	for day := 1; day <= 25; day++ {
		daily.load(day, "id,a,b\n1,5,\n")
	}
	history, key := feed.NewHistory(map[string]*feed.Feed{daily.Name: daily.Feed, prices.Name: prices.Feed}, daily.claims), daily.keys[0]
	history.Hasten()
	record, err := history.Fold(0, key, append(daily.changes[key], prices.changes[key]...))
	if err != nil || describe(record) != "1 cost=5 cost=5@03-20" {
		t.Errorf("got %s, %v", describe(record), err)
	}
}
