package api

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/internal/hub"
	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// A restriction says what is hidden from a subject under testdata/hidden.yaml. A blank part hides nothing.
type restriction struct {
	sourceDenied, tagDenied, bottler string
	// clerk sees every record, but money only in its bottler's.
	clerk bool
}

func (r restriction) claims() (claims []string) {
	for name, value := range map[string]string{"source_denied": r.sourceDenied, "tag_denied": r.tagDenied, "bottler": r.bottler} {
		if value != "" {
			claims = append(claims, name+"="+value)
		}
	}
	if r.clerk {
		claims = append(claims, "role=clerk")
	}
	return claims
}

// hides takes a blank bottler for what belongs to everyone, and a blank tag for a value that has none.
func (r restriction) hides(source, bottler, tag string) bool {
	foreign := bottler != "" && cmp.Or(r.bottler, bottler) != bottler
	return source == r.sourceDenied || tag != "" && tag == r.tagDenied || foreign && (!r.clerk || tag == "finance")
}

// A pair is a text as each of two hubs gets it.
type pair [2]string

func both(format string, args ...any) pair {
	text := fmt.Sprintf(format, args...)
	return pair{text, text}
}

// worlds are the deliveries and pins of two hubs, which differ only in what a restriction hides.
type worlds struct {
	*rapid.T
	restriction
	files map[string]pair
	pins  []pair
}

const (
	worldMachines = 6
	worldProducts = 4
)

// draw picks one value for both hubs or, if it is hidden, one for each.
func (w *worlds) draw(hidden bool, from ...string) pair {
	values := rapid.SampledFrom(from)
	drawn := both("%s", values.Draw(w.T, "value"))
	if hidden {
		drawn[1] = values.Draw(w.T, "other value")
	}
	return drawn
}

func (w *worlds) row(file, head string, cells ...pair) {
	text := cmp.Or(w.files[file], both("%s\n", head))
	for side := range text {
		for i, cell := range cells {
			text[side] += strings.Repeat(",", min(i, 1)) + cell[side]
		}
		text[side] += "\n"
	}
	w.files[file] = text
}

// ownerOf returns a machine's bottler and that bottler's routes, among which it can move without changing its scope.
func ownerOf(machine int) (bottler string, routes []string) {
	if machine <= 4 {
		return "east", []string{"R1", "R2"}
	}
	return "north", []string{"R3", "R4"}
}

func (w *worlds) deliverMasters(step int, day string) {
	for i, bottler := range []string{"east", "east", "north", "north"} {
		w.row(fmt.Sprintf("%d/sap_routes_%s.csv", step, day), "id,bottler,name",
			both("R%d", i+1), both("%s", bottler), w.draw(w.hides("sap", bottler, ""), "harbour", "hill"))
	}
	for _, source := range []string{"host", "sap", "field"} {
		// The host holds only every other record, so some clusters have nothing hidden in them.
		held := func(n int) bool { return source != "host" || n%2 == 0 }
		for n := 1; n <= worldProducts && source != "field"; n++ {
			if hidden := w.hides(source, "", ""); held(n) {
				w.row(fmt.Sprintf("%d/%s_products_%s.csv", step+1, source, day), "id,jan,name,units_per_case,cost", both("P%d", n), both("49%d", n),
					w.draw(hidden, "コーラ", "緑茶"), w.draw(hidden, "24", "30", ""), w.draw(w.hides(source, "", "finance"), "50", "70", ""))
			}
		}
		for n := 1; n <= worldMachines; n++ {
			if held(n) {
				w.deliverMachine(fmt.Sprintf("%d/%s_machines_%s.csv", step+2, source, day), source, n)
			}
		}
	}
}

func (w *worlds) deliverMachine(file, source string, n int) {
	const head = "id,serial,site,installed,latitude,longitude,route,lineup,gone,acquisition_cost,contact_phone"
	bottler, routes := ownerOf(n)
	hidden := w.hides(source, bottler, "")
	gone := both("")
	if strings.HasSuffix(file, "0305.csv") {
		gone = w.draw(hidden, "", "", "x")
	}
	w.row(file, head, both("M%d", n), both("S%d", n), w.draw(hidden, "station", "school", ""), w.draw(hidden, "2019-01-01", "2021-01-01", ""),
		w.draw(hidden, "35.001,139", "35.002,139", "36,139", ","), w.draw(hidden, routes...), w.draw(hidden, "P1;P2", "P2;P3", "P9", ""), gone,
		w.draw(w.hides(source, bottler, "finance"), "100", "200", "300", "400", ""), w.draw(w.hides(source, bottler, "personal"), "0311", "0322", ""))
	if n == worldMachines {
		w.row(file, head, both("bad,,,,,,%s,,", routes[0]), w.draw(w.hides(source, bottler, "finance"), "much", "little"), both(""))
	}
}

func (w *worlds) deliverStock(step int) {
	const head = "id,date,machine,product,route,quantity,in_cases,twin"
	for _, source := range []string{"host", "sap"} {
		for n := range 2 * worldMachines {
			bottler, routes := ownerOf(1 + n/2)
			hidden, id, twin := w.hides(source, bottler, ""), both("L%d", n), both("")
			// Which two lines are one event is held fixed, as clusters are.
			if source == "host" && n%5 == 0 {
				id, twin = w.draw(hidden, fmt.Sprint("A", n), fmt.Sprint("B", n)), id
			}
			w.row(fmt.Sprintf("%d/%s_stock_20260310.csv", step, source), head, id, w.draw(hidden, "2026-03-02", "2026-03-09"), both("M%d", 1+n/2),
				w.draw(hidden, "P1", "P2", "P3", "P4"), w.draw(hidden, "", routes[0]), w.draw(hidden, "1", "2"), w.draw(hidden, "true", "false"), twin)
		}
	}
}

func drawWorlds(t *rapid.T, r restriction) *worlds {
	w := &worlds{T: t, restriction: r, files: map[string]pair{}}
	w.deliverMasters(1, "20260220")
	w.deliverMasters(4, "20260305")
	w.deliverStock(7)
	for _, pin := range []struct {
		machine        int
		attribute, tag string
	}{{1, "acquisition_cost", "finance"}, {3, "contact_phone", "personal"}, {5, "site", ""}} {
		bottler, _ := ownerOf(pin.machine)
		values := w.draw(w.hides("steward", bottler, pin.tag), "100", "200")
		for side, value := range values {
			values[side] = fmt.Sprintf("M%d %s %s", pin.machine, pin.attribute, value)
		}
		w.pins = append(w.pins, values)
	}
	return w
}

// build returns one of the two hubs, loaded.
func (w *worlds) build(t *testing.T, database testdb.Maker, side int) *site {
	s := &site{TB: t, hub: must(hub.Open(t.Context(), hub.Options{Data: testdb.Folder(w.T), Config: "testdata/hidden.yaml", Database: database(w.T)}))}
	s.server = httptest.NewServer(Handler(s.hub, DefaultLimits))
	w.Cleanup(func() {
		s.server.Close()
		s.hub.Close()
	})
	admin := s.as("admin")
	for _, file := range slices.Sorted(maps.Keys(w.files)) {
		_, name, _ := strings.Cut(file, "/")
		admin.send(name[:strings.LastIndex(name, "_")], "name="+name, w.files[file][side]).is(http.StatusCreated)
	}
	for _, pin := range w.pins {
		parts := strings.Fields(pin[side])
		admin.query(`mutation { pin(entity: "machine", id: %q, values: [{name: %q, text: %q}], reason: "agreed") { id } }`,
			admin.get("/crosswalk/machine/sap/"+parts[0]).at("id"), parts[1], parts[2])
	}
	return s
}

// bookkeeping are the fields that may tell that something hidden changed, or that hold the time of day.
var bookkeeping = []string{"revision", "cursor", "next", "at", "received"}

func withoutBookkeeping(value any) any {
	switch v := value.(type) {
	case map[string]any:
		maps.DeleteFunc(v, func(name string, _ any) bool { return slices.Contains(bookkeeping, name) })
		for _, inner := range v {
			withoutBookkeeping(inner)
		}
	case []any:
		for _, inner := range v {
			withoutBookkeeping(inner)
		}
	}
	return value
}

// sightings hold all that a client was told, by kind of path and then by request.
type sightings map[string]map[string]string

func (s sightings) note(path string, a answer) {
	text := a.text
	if a.json != nil {
		text = answer{json: withoutBookkeeping(a.json)}.String()
	} else if a.header.Get("Content-Type") == mediaTypes["xlsx"] {
		text = cellsOf(text)
	}
	if s[path] == nil {
		s[path] = map[string]string{}
	}
	s[path][a.request] = fmt.Sprintln(a.status, a.header.Get("ETag"), text)
}

// cellsOf returns a workbook's text, without the rows that say when it was made.
func cellsOf(file string) string {
	book := must(excelize.OpenReader(strings.NewReader(file)))
	defer book.Close()
	var text strings.Builder
	for _, sheet := range book.GetSheetList() {
		for _, row := range must(book.GetRows(sheet)) {
			if line := fmt.Sprintln(sheet, row); !strings.Contains(strings.ToLower(line), "revis") {
				text.WriteString(line)
			}
		}
	}
	return text.String()
}

// sight asks a hub everything.
func sight(c client) sightings {
	seen := sightings{}
	get := func(path, format string, args ...any) { seen.note(path, c.get(fmt.Sprintf(format, args...))) }
	// A list is noted item by item, since its cursors may differ.
	walk := func(path, request string) {
		items := []any{}
		for _, item := range c.all(request) {
			items = append(items, item.json)
		}
		seen.note(path, answer{request: request, json: items})
	}
	// Revision 8 falls between the two deliveries of masters.
	for _, when := range []string{"", "&validOn=2026-03-01", "&knownAt=8"} {
		for path, selections := range map[string][]string{
			"filter": {
				"where=site:is:station", "where=site:absent", "where=installed:atLeast:2020-01-01", "where=acquisition_cost:above:150",
				"where=acquisition_cost:isNot:100", "where=contact_phone:startsWith:031", "where=contact_phone:present",
				"where=route:is:route-1", "where=route:in:sap:R3|sap:R2", "where=lineup:is:sap:P2", "bottler=north",
			},
			"sort":   {"sort=site", "sort=installed&descending=true", "sort=acquisition_cost", "sort=contact_phone&withRetired=true"},
			"search": {"search=station", "search=0311", "search=M2", "search=s"},
			"near":   {"near=35,139,150", "near=35,139,5000"},
		} {
			for _, selection := range selections {
				walk(path, "/records/machine?limit=4&"+selection+when)
				get("count", "/records/machine?limit=1&count=true&%s%s", selection, when)
			}
		}
		walk("search", "/records/product?sort=cost&search="+url.QueryEscape("ｺｰﾗ")+when)
		get("count", "/records/machine?limit=1&count=true%s", when)
		for _, sources := range []string{`"from": "sap", "to": "host"`, `"from": "host", "to": "sap"`, `"from": "sap", "to": "field"`} {
			seen.note("lookup", c.post("/translate/machine?"+when, `{`+sources+`, "keys": ["M1", "M2", "M4", "M6"]}`))
		}
	}
	seen.note("relations", c.query(`{
		routes { nodes { name machines { totalCount nodes { id products { name cost } } } } }
		products(validOn: "2026-03-01") { nodes { id machines(first: 1) { totalCount nodes { site route { name } } pageInfo { hasNextPage } } } } }`))
	seen.note("history", c.query(`{ machines(withRetired: true) { nodes { history { nodes { kind after { title } before { values { text } } } } } } }`))
	for n := 1; n <= 4+worldProducts+worldMachines; n++ {
		entity := "machine"
		if n <= 4+worldProducts {
			entity = []string{"route", "product"}[(n-1)/4]
		}
		record := fmt.Sprintf("/records/%s/%s-%d", entity, entity, n)
		get("lookup", "%s", record)
		get("lookup", "%s?knownAt=8", record)
		get("history", "%s/history", record)
		get("history", "%s/diff?from=8", record)
		get("explanation", "%s/explain", record)
		get("explanation", "%s/explain?other=%s-%d", record, entity, n+1)
		get("lookup", "/crosswalk/machine/host/M%d", n)
		get("quarantine", "/loads/%d/quarantine", n)
	}
	for _, entity := range []string{"machine", "product", "route"} {
		walk("review", "/review/"+entity+"?limit=2")
		get("quality", "/quality/%s", entity)
		get("export", "/exports/%s?withRetired=true", entity)
		get("export", "/exports/%s?format=jsonl&validOn=2026-03-01", entity)
	}
	get("export", "/exports/crosswalk")
	walk("loads", "/loads?limit=5")
	walk("acts", "/acts?limit=2")
	walk("changes", "/changes?limit=20")
	get("report", "/reports/writeoff?period=2026-03&format=csv")
	get("report", "/reports/writeoff?period=2026-03")
	seen.note("match", c.post("/records/machine/match", `{"values": {"site": "station"}}`))
	for _, act := range []string{
		`"kind": "correct", "load": 4, "row": 4, "values": {"colour": "red"}`,
		`"kind": "unmerge", "entity": "machine", "ids": ["machine-9"], "keys": [{"source": "host", "key": "M9"}]`,
		`"kind": "pin", "entity": "machine", "ids": ["machine-14"], "values": {"acquisition_cost": "much"}`,
	} {
		seen.note("errors", c.post("/acts", `{"reason": "r", `+act+`}`))
	}
	get("errors", "/records/machine?where=acquisition_cost:above:much")
	return seen
}

func TestHiddenValuesChangeNoAnswer(t *testing.T) {
	testenv.Seed()
	// One draw holds hundreds of values and loads two hubs. Ask for more with -rapid.checks.
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue {
		defer func() { _ = checks.Value.Set(checks.DefValue) }()
		_ = checks.Value.Set("1")
	}
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		// telling are the paths on which the hubs have been seen to differ for an administrator, so that a leak would show.
		telling, paths := map[string]bool{}, map[string]bool{}
		ran, restrictions := 0, []restriction{
			{sourceDenied: "host"}, {tagDenied: "finance"}, {tagDenied: "personal"}, {bottler: "east"}, {bottler: "north", clerk: true},
			{sourceDenied: "host", tagDenied: "finance", bottler: "east"},
		}
		for _, r := range restrictions {
			t.Run(strings.Join(slices.Sorted(slices.Values(r.claims())), ","), func(t *testing.T) {
				ran++
				rapid.Check(t, func(rt *rapid.T) {
					w := drawWorlds(rt, r)
					sites := [2]*site{w.build(t, database, 0), w.build(t, database, 1)}
					one, other := sight(sites[0].as("staff", r.claims()...)), sight(sites[1].as("staff", r.claims()...))
					for path := range one {
						paths[path] = true
						for request, told := range one[path] {
							if told != other[path][request] {
								rt.Errorf("%s leaks by %s:\n%s", request, path, firstDifference(told, other[path][request]))
							}
						}
					}
					if len(telling) < len(paths)-1 {
						one, other = sight(sites[0].as("admin")), sight(sites[1].as("admin"))
						for path := range one {
							if !maps.Equal(one[path], other[path]) {
								telling[path] = true
							}
						}
					}
				})
			})
		}
		for path := range paths {
			// No refusal quotes a stored value, even to an administrator.
			if !telling[path] && path != "errors" && ran == len(restrictions) {
				t.Errorf("the hubs never differ by %s, so the test shows nothing of it", path)
			}
		}
	})
}

func firstDifference(a, b string) string {
	i := 0
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	from := max(i-200, 0)
	return fmt.Sprintf("  …%.400s\n  …%.400s", a[from:], b[from:])
}
