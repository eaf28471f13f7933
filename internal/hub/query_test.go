package hub_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/index"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

const queriedConfig = `
time_zone: UTC
sources: {a: "", b: ""}
entities:
  thing:
    attributes:
      code: {type: text}
      name: {type: text, index: true, search: true}
      size: {type: number, index: true}
      place: {type: coordinates, index: true}
      owner: {type: text}
      parent: {type: reference, to: thing}
    scope: {bottler: owner}
    match: {rules: [{name: code, same: [code]}]}
    survivorship: {sources: [b, a]}
feeds:
  a: {source: a, entity: thing, files: "a_{date}.csv", format: {delimited: {}}, key: id, hold_above: 100,
      map: &map {code: code, name: name, size: size, place: {field: [lat, lon]}, owner: owner, parent: parent}}
  b: {source: b, entity: thing, files: "b_{date}.csv", format: {delimited: {}}, key: id, hold_above: 100, map: *map}
policies:
  - {name: readers, subject: {role: [reader]}, allow: [read], sources: [a], narrow_by: [bottler]}
`

func things(random *rand.Rand, n int) string {
	one := func(from ...string) string { return from[random.IntN(len(from))] }
	text := "id,code,name,size,lat,lon,owner,parent\n"
	for id := range n {
		place := fmt.Sprintf("%.4f,%.4f", 35+random.Float64()/10, 139+random.Float64()/10)
		text += fmt.Sprintf("%d,%s,%s,%s,%s,%s,%d\n", id+1, one("", "", strconv.Itoa(random.IntN(n))), one("", "ミナモ コーラ", "ｺｰﾗ ｾﾞﾛ", "髙橋ソーダ", "SV-12"),
			one("", "-10", "-9.5", "-0.25", "0", "0.25", "9", "9.5", "10", strconv.Itoa(random.IntN(999))), one(",", place), one("east", "east", "east", "north"), 1+random.IntN(40))
	}
	return text
}

// A probe is a query with its meaning spelt out over all the records.
type probe struct {
	query  hub.Query
	passes func(*hub.Record) bool
	order  func(a, b *hub.Record) int
}

func probes() []probe {
	text := func(r *hub.Record, attribute string) string { return r.Value(attribute, 0).Text }
	size := func(r *hub.Record) float64 { n, _ := strconv.ParseFloat(text(r, "size"), 64); return n }
	where := func(attribute string, op hub.Op, values ...string) []hub.Condition {
		return []hub.Condition{{Attribute: attribute, Op: op, Values: values}}
	}
	bySize := func(sign int) func(a, b *hub.Record) int {
		return func(a, b *hub.Record) int {
			if text(a, "size") == "" || text(b, "size") == "" {
				return -cmp.Compare(min(len(text(a, "size")), 1), min(len(text(b, "size")), 1))
			}
			return sign * cmp.Or(cmp.Compare(size(a), size(b)), cmp.Compare(model.ParseGoldenID("thing", a.ID), model.ParseGoldenID("thing", b.ID)))
		}
	}
	metres := func(r *hub.Record) float64 {
		return index.Point{Latitude: 35.05, Longitude: 139.05}.Metres(index.PointOf(text(r, "place")))
	}
	cola := func(r *hub.Record) bool {
		return text(r, "name") == "ミナモ コーラ" || text(r, "name") == "ｺｰﾗ ｾﾞﾛ"
	}
	all := func(*hub.Record) bool { return true }
	return []probe{
		{hub.Query{}, all, nil},
		{hub.Query{Sort: "size"}, all, bySize(1)},
		{hub.Query{Sort: "size", Descending: true}, all, bySize(-1)},
		{hub.Query{Search: "ｺｰﾗ"}, cola, nil},
		{hub.Query{Search: "こーら ゼロ", Sort: "size", Descending: true}, func(r *hub.Record) bool { return text(r, "name") == "ｺｰﾗ ｾﾞﾛ" }, bySize(-1)},
		{hub.Query{Search: "高"}, func(r *hub.Record) bool { return text(r, "name") == "髙橋ソーダ" }, nil},
		{hub.Query{Search: "sv12"}, func(r *hub.Record) bool { return text(r, "name") == "SV-12" }, nil},
		{hub.Query{Search: "0077"}, func(r *hub.Record) bool {
			return slices.ContainsFunc(r.Keys(), func(key model.CrosswalkEntry) bool { return key.Key == "77" })
		}, nil},
		{hub.Query{Where: where("size", hub.Is, "9.50", "-10")}, func(r *hub.Record) bool { return size(r) == 9.5 || size(r) == -10 }, nil},
		{hub.Query{Where: where("size", hub.Below, "-0.25")}, func(r *hub.Record) bool { return size(r) < -0.25 }, nil},
		{hub.Query{Where: where("size", hub.AtLeast, "9.5"), Sort: "size"}, func(r *hub.Record) bool { return size(r) >= 9.5 }, bySize(1)},
		{hub.Query{Where: where("size", hub.IsNot, "0")}, func(r *hub.Record) bool { return text(r, "size") != "0" }, nil},
		{hub.Query{Where: where("name", hub.Absent)}, func(r *hub.Record) bool { return text(r, "name") == "" }, nil},
		{hub.Query{Where: where("name", hub.StartsWith, "ミナ")}, func(r *hub.Record) bool { return text(r, "name") == "ミナモ コーラ" }, nil},
		{hub.Query{Where: where("code", hub.StartsWith, "7")}, func(r *hub.Record) bool { return strings.HasPrefix(text(r, "code"), "7") }, nil},
		{hub.Query{Where: where(hub.Bottler, hub.Is, "east")}, func(r *hub.Record) bool { return r.Scope.Bottler == "east" }, nil},
		{hub.Query{Near: &hub.Near{Latitude: 35.05, Longitude: 139.05, Metres: 4000}}, func(r *hub.Record) bool { return metres(r) <= 4000 },
			func(a, b *hub.Record) int { return cmp.Compare(metres(a), metres(b)) }},
	}
}

// checkProbes compares each query, read in pages, with the records that it means among all.
func checkProbes(t *testing.T, view *hub.View, all []*hub.Record) {
	t.Helper()
	for _, p := range probes() {
		meant := slices.DeleteFunc(slices.Clone(all), func(r *hub.Record) bool { return !p.passes(r) })
		if p.order != nil {
			slices.SortStableFunc(meant, p.order)
		}
		var got, want []string
		for _, r := range meant {
			want = append(want, r.ID)
		}
		q := p.query
		q.Limit = 90
		for more := true; more; {
			hits, next, err := view.Find("thing", q)
			if more = next; err != nil {
				t.Fatal(err)
			}
			for _, hit := range hits {
				got, q.After = append(got, hit.ID), hit.Cursor
			}
		}
		if count := must(view.Count("thing", p.query)); !slices.Equal(got, want) || count != len(want) {
			t.Errorf("%+v at revision %d finds %d and counts %d, not the %d meant in their order", p.query, view.Revision(), len(got), count, len(want))
		}
	}
}

// links returns what some keys name and what refers to that.
func links(view *hub.View) (found []string) {
	for key := range 40 {
		match := must(view.ByKey("thing", 0, model.Reference{Source: "a", Key: strconv.Itoa(key + 1)}))[0]
		if match == nil {
			continue
		}
		children := must(view.Referring("thing", "parent", 0, hub.Page{Limit: hub.MaxPage}, match.Record))[0].Records
		count := must(view.Count("thing", hub.Query{Where: []hub.Condition{{Attribute: "parent", Op: hub.Is, Values: []string{match.ID}}}}))
		found = append(found, fmt.Sprint(describe(match.Record), len(children), count == len(children), must(view.Translate("thing", "a", "b", 0, []string{match.Entry.Key}))))
	}
	return found
}

func TestQueriesFindWhatAScanFindsAtEveryRevision(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		config := filepath.Join(t.TempDir(), "nayose.yaml")
		must(0, os.WriteFile(config, []byte(queriedConfig), 0o600))
		h, random := open(t, config, database(t)), rand.New(rand.NewPCG(1, 2))
		owner := h.Owner("owner")
		send(owner, &file{name: "a_20260101.csv", text: things(random, 1800)})
		send(owner, &file{name: "b_20260101.csv", text: things(random, 600)})
		reader := must(h.Authenticate(ctx, must(owner.CreateToken(ctx, "reader", access.Claims{"role": {"reader"}, "bottler": {"east"}}, 0))))

		callers := []*hub.Caller{owner, reader}
		var then [2][]*hub.Record
		var linked [2][]string
		for i, caller := range callers {
			view := must(caller.View(ctx))
			then[i], linked[i] = records(caller, "thing"), links(view)
			view.Close()
		}
		// Records change, merge and split, and a change of rules builds the lists afresh.
		send(owner, &file{name: "a_20260102.csv", text: things(random, 300)})
		for round := range 2 {
			for i, caller := range callers {
				view := must(caller.View(ctx))
				past := must(view.At(3))
				if _, _, err := view.Find("thing", hub.Query{Limit: 1, Where: []hub.Condition{{Attribute: "parent", Op: hub.IsNot, Values: []string{"7"}}}}); err == nil {
					t.Error("a key without its source was taken")
				}
				checkProbes(t, view, records(caller, "thing"))
				checkProbes(t, past, then[i])
				if got := links(past); !slices.Equal(got, linked[i]) || strings.Contains(fmt.Sprint(got), "false") {
					t.Errorf("keys and references at revision 3 are\n%v, and were\n%v", got, linked[i])
				}
				view.Close()
			}
			if round == 0 {
				must(0, os.WriteFile(config, []byte(strings.Replace(queriedConfig, "code: {type: text}", "code: {type: text, index: true}", 1)), 0o600))
				must(owner.Configure(ctx, "", false))
			}
		}
	})
}
