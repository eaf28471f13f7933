package feed_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/testenv"
)

// gathered is a sink that keeps each movement as text, by its row.
type gathered struct {
	mutex sync.Mutex
	lines map[int64]string
	ids   map[string]int
}

func (g *gathered) Abandon() { g.lines, g.ids = map[int64]string{}, map[string]int{} }

func (g *gathered) Lane() func(*model.Movement) error {
	return func(m *model.Movement) error {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		g.lines[m.Row] += fmt.Sprint(m.ID, " ", m.Date, " ", m.Kind.Name, m.Cells)
		g.ids[strings.Clone(model.CanonicalKey(m.ID))]++
		return nil
	}
}

func pour(f *feed.Feed, text string, corrections feed.Corrections, lead int64, workers, runBytes int) (feed.Account, *gathered, error) {
	g := &gathered{}
	g.Abandon()
	account, err := f.PourAtPace(strings.NewReader(text), corrections, lead, workers, runBytes, g)
	return account, g, err
}

func told(account feed.Account, g *gathered, err error) string {
	tally := account.Tally.Summary()
	account.Tally = feed.Tally{}
	return outcome(fmt.Sprintf("%+v\n%s\n%v", account, tally, g.lines), err)
}

const lineSettings = `control: {extension: .ctrl, line: "{count} {sum}", sums: [{field: count}]},
	gates: {line_dates: {days_before: 9}, checks: [{name: some, expr: "sum_quantity > 0"}]},
	movement: stock, key: id, date: day, kind: {field: type, through: kinds}, skip_when: [{field: type, is: "00"}],
	map: {item: item, quantity: count, note: item}`

func drawLines(t *rapid.T) string {
	var text strings.Builder
	sorted, odd := rapid.Bool().Draw(t, "sorted"), rapid.IntRange(2, 30).Draw(t, "one odd value in")
	pick := func(usual string, others ...string) string {
		if rapid.IntRange(0, odd).Draw(t, "odd") != 1 {
			return usual
		}
		return rapid.SampledFrom(others).Draw(t, "value")
	}
	for i := range rapid.IntRange(0, 60).Draw(t, "rows") {
		id := rapid.IntRange(1, 60).Draw(t, "id")
		if !sorted {
			i = id
		}
		row := strings.Join([]string{
			pick(fmt.Sprint(i), fmt.Sprintf("%03d", id), fmt.Sprint("x", id), ""), pick("20260301", "2026-03-02", "soon"), pick("10", "31", "00", "77"),
			pick("7", "0", "\"two\nlines\"", "\xff", "abcdefghijkl1mnopqrstuvw", "abcdefghijkl2mnopqrstuvw", strings.Repeat("long", 9), "\"stray"),
			pick("3", "-2", "", "1.500", `"2,000"`, `"2,5"`),
		}, ",")
		text.WriteString(pick(row, "", "id,day,type,item,count", "合計,,,,9", "1,2") + "\n")
	}
	return text.String()
}

func TestAnyPaceGivesTheSameResult(t *testing.T) {
	testenv.Seed()
	headed := mustCompile(t, lineSettings+`, decimal_mark: "."`)
	bare := mustCompile(t, lineSettings+`, format: {delimited: {columns: [id, day, type, item, count]}}`)
	rapid.Check(t, func(t *rapid.T) {
		f, text := bare, drawLines(t)
		if rapid.Bool().Draw(t, "headed") {
			f, text = headed, "id,day,type,item,count\n"+text
		}
		corrections := feed.Corrections{}
		for range 3 {
			account, g, err := pour(f, text, corrections, math.MaxInt64, 1, 0)
			lead, workers, size := rapid.Int64Range(0, 5).Draw(t, "lead"), rapid.IntRange(1, 5).Draw(t, "workers"), rapid.IntRange(1, 300).Draw(t, "size")
			if got, want := told(pour(f, text, corrections, lead, workers, size)), told(account, g, err); got != want {
				t.Fatalf("%q gives\n%s\nand on one core\n%s", text, got, want)
			}
			if err != nil {
				return
			}
			if len(g.ids) != len(g.lines) || account.Rows != account.Skipped+int64(len(g.lines)+len(account.Quarantined)) {
				t.Fatalf("%q gives %+v and the IDs %v", text, account, g.ids)
			}
			for _, q := range account.Quarantined {
				var id string
				var first int64
				if n, _ := fmt.Sscanf(q.Cause, "the line ID %s is already at line %d", &id, &first); n == 2 {
					if stands, _, _ := strings.Cut(g.lines[first], " "); model.CanonicalKey(stands) != model.CanonicalKey(id) {
						t.Fatalf("%s: %s, but that line is %q", q.Place, q.Cause, g.lines[first])
					}
				}
				corrections[q.Signature] = rapid.SampledFrom([]feed.Correction{
					{Discard: true}, {Fields: map[string]string{"id": fmt.Sprint(q.Row + 3)}}, {Fields: map[string]string{"count": "1", "type": "10"}},
				}).Draw(t, "correction")
			}
		}
	})
}

func TestACorrectedRepeatCanDisplaceALaterLine(t *testing.T) {
	f, text := mustCompile(t, lineSettings), "id,day,type,item,count\n1,20260301,10,,1\n01,20260301,10,,2\n2,20260301,10,,3\n"
	account, _, err := pour(f, text, nil, 0, 2, 1)
	if err != nil || len(account.Quarantined) != 1 {
		t.Fatalf("%+v, %v", account, err)
	}
	account, g, err := pour(f, text, feed.Corrections{account.Quarantined[0].Signature: {Fields: map[string]string{"id": "2"}}}, 0, 2, 1)
	expect(t, text, outcome(fmt.Sprint(slices.Sorted(maps.Keys(g.lines)), account.Quarantined), err), "[2 3] [{3 line 4 2 …the line ID 2 is already at line 3 …")
}

func TestTooManyFaultsRefuseAFileAtAnyPace(t *testing.T) {
	f := mustCompile(t, lineSettings)
	var sound strings.Builder
	for i := range 100_001 {
		fmt.Fprintf(&sound, "%d,20260301,10,,1\n", i+1)
	}
	for rows, want := range map[string]string{
		sound.String() + sound.String():                         "refused: more than 100000 lines repeat an earlier line's ID; the first is line 100003, whose ID 1 is already at line 2; …",
		strings.Repeat("7,20260301,10,,1\n", 100_002):           "refused: more than 100000 rows would be quarantined; the first is line 3, the line ID 7 is already at line 2",
		"1,20260301,10,,1\n" + strings.Repeat("1,2\n", 120_000): "refused: 100001 of 100002 rows cannot be read, …",
	} {
		expect(t, rows[:40], told(pour(f, "id,day,type,item,count\n"+rows, nil, 10, 3, 20_000)), want)
	}
}
