package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// pages returns the nodes of every page of a GraphQL list, whose field has a verb for its cursor and is called list.
func (c client) pages(field string) (nodes []answer) {
	c.Helper()
	for after, more := "", true; more; {
		page := c.query(`{ list: `+field+` { nodes { id } pageInfo { hasNextPage endCursor } } }`, after).at("list")
		nodes = append(nodes, page.at("nodes").items()...)
		after, more = page.at("pageInfo.endCursor").String(), page.at("pageInfo.hasNextPage").json == true
	}
	return nodes
}

func sameIDs(t *testing.T, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) || len(want) == 0 {
		t.Errorf("%s gives %v, want %v", what, got, want)
	}
}

func TestListsAgreeWithTheExport(t *testing.T) {
	admin := loadedSite(t).as("admin")
	const day = "2026-03-05"
	rows := table(admin.get("/exports/machine?validOn=" + day).text)
	picked := func(passes func(row map[string]string) bool) (ids []string) {
		for _, row := range rows {
			if passes(row) {
				ids = append(ids, row["id"])
			}
		}
		return ids
	}
	first := rows[slices.IndexFunc(rows, func(row map[string]string) bool { return row["lineup"] != "" && row["location"] != "" })]
	product, _, _ := strings.Cut(first["lineup"], "|")
	offers := func(row map[string]string) bool { return slices.Contains(strings.Split(row["lineup"], "|"), product) }

	t.Run("filters and counts", func(t *testing.T) {
		c := admin.in(t)
		for _, test := range []struct {
			graphQL string
			rest    []string
			passes  func(row map[string]string) bool
		}{
			{`installed: {atLeast: "2018-01-01", below: "2022-01-01"}`, []string{"installed:atLeast:2018-01-01", "installed:below:2022-01-01"},
				func(r map[string]string) bool { return r["installed"] >= "2018" && r["installed"] < "2022" }},
			{`maker: {in: ["北斗電機", "東洋冷機"], isNot: "東洋冷機"}`, []string{"maker:in:北斗電機|東洋冷機", "maker:isNot:東洋冷機"},
				func(r map[string]string) bool { return r["maker"] == "北斗電機" }},
			{`commission: {above: 15.5}`, []string{"commission:above:15.5"},
				func(r map[string]string) bool { n, _ := strconv.ParseFloat(r["commission"], 64); return n > 15.5 }},
			{`attributes: [{name: "location", present: false}]`, []string{"location:absent"}, func(r map[string]string) bool { return r["location"] == "" }},
			{fmt.Sprintf(`route: {is: %q}`, first["route"]), []string{"route:is:" + first["route"]}, func(r map[string]string) bool { return r["route"] == first["route"] }},
			{fmt.Sprintf(`products: {is: %q}`, product), []string{"lineup:is:" + product}, offers},
		} {
			want := picked(test.passes)
			sameIDs(t, test.graphQL, ids(c.pages(`machines(where: {`+test.graphQL+`}, validOn: "`+day+`", first: 30, after: %q)`)), want)
			c.query(`{ machines(where: {%s}, validOn: %q, first: 1) { totalCount } }`, test.graphQL, day).has("machines.totalCount", len(want))
			path := "/records/machine?limit=30&" + url.Values{"where": test.rest, "validOn": {day}}.Encode()
			sameIDs(t, path, ids(c.all(path)), want)
			c.get(path+"&count=true").has("total", len(want))
			c.get(path).has("total", null)
		}
		north := ids(c.all("/records/machine?bottler=north"))
		sameIDs(t, "a scope", ids(c.pages(`records(entity: "machine", where: {bottler: {is: "north"}}, after: %q)`)), north)
		sameIDs(t, "a confined viewer", ids(c.as("viewer", "bottler=north").all("/records/machine?")), north)
	})

	t.Run("every typed filter names a configured attribute", func(t *testing.T) {
		c := admin.in(t)
		for _, typed := range []string{"Machine", "Product", "Route"} {
			for _, field := range c.query(`{ __type(name: "%sFilter") { inputFields { name } } }`, typed).at("__type.inputFields").items() {
				if name := field.at("name").String(); name != "attributes" {
					counts := c.query(`{ all: %[1]ss { totalCount } with: %[1]ss(where: {%[2]s: {present: true}}) { totalCount }
						without: %[1]ss(where: {%[2]s: {present: false}}) { totalCount } }`, strings.ToLower(typed), name)
					counts.has("all.totalCount", must(counts.at("with.totalCount").json.(json.Number).Int64())+must(counts.at("without.totalCount").json.(json.Number).Int64()))
				}
			}
		}
	})

	t.Run("sorting", func(t *testing.T) {
		c, installed := admin.in(t), map[string]string{}
		for _, row := range rows {
			installed[row["id"]] = row["installed"]
		}
		got := ids(c.pages(`machines(sort: "installed", descending: true, first: 30, after: %q)`))
		if len(got) != len(rows) || !slices.IsSortedFunc(got, func(a, b string) int { return strings.Compare(installed[b], installed[a]) }) {
			t.Errorf("the order is %v", got)
		}
		sameIDs(t, "REST", ids(c.all("/records/machine?sort=installed&descending=true&limit=30")), got)
	})

	t.Run("half-width kana find full-width", func(t *testing.T) {
		c := admin.in(t)
		var want []string
		for _, row := range table(c.get("/exports/product").text) {
			if strings.Contains(row["name"], "サイダー") || strings.Contains(row["name"], "ｻｲﾀﾞ") {
				want = append(want, row["id"])
			}
		}
		sameIDs(t, "GraphQL", ids(c.pages(`products(search: "ｻｲﾀﾞｰ", after: %q)`)), want)
		sameIDs(t, "REST", ids(c.all("/records/product?search="+url.QueryEscape("ｻｲﾀﾞｰ"))), want)
	})

	t.Run("near a point", func(t *testing.T) {
		c := admin.in(t)
		latitude, longitude, _ := strings.Cut(first["location"], ",")
		edges := c.query(`{ machines(near: {latitude: %s, longitude: %s, metres: 100000}, first: 1000) { edges { metres node { id } } } }`, latitude, longitude).at("machines.edges").items()
		items := c.all("/records/machine?limit=7&near=" + first["location"] + ",100000")
		if len(edges) != len(items) || len(edges) < 8 {
			t.Fatalf("GraphQL finds %d and REST %d", len(edges), len(items))
		}
		var metres []float64
		for i, edge := range edges {
			items[i].has("id", edge.at("node.id"), "metres", edge.at("metres"))
			metres = append(metres, must(edge.at("metres").json.(json.Number).Float64()))
		}
		if metres[0] != 0 || !slices.IsSorted(metres) || slices.Max(metres) == 0 {
			t.Errorf("the distances are %v", metres)
		}
	})

	t.Run("line-ups both ways", func(t *testing.T) {
		c, want := admin.in(t), picked(offers)
		found := c.query(`{ product(id: %q, validOn: %q) { machines(first: 1) { totalCount pageInfo { endCursor } } referring(entity: "machine", attribute: "lineup", first: 1000) { nodes { id } } } }`, product, day).at("product")
		sameIDs(t, "referring", ids(found.has("machines.totalCount", len(want)).at("referring.nodes").items()), want)
		rest := c.query(`{ product(id: %q) { machines(first: 1000, after: %q) { nodes { id validOn } } } }`, product, found.at("machines.pageInfo.endCursor")).at("product.machines.nodes")
		sameIDs(t, "the second page", ids(rest.has("0.validOn", day).items()), want[1:])

		lineup := strings.Split(first["lineup"], "|")
		sameIDs(t, "references", ids(c.query(`{ machine(id: %q) { references(attribute: "lineup", validOn: %q) { id } } }`, first["id"], day).at("machine.references").items()), lineup)
		c.get("/records/machine/"+first["id"]+"?validOn="+day).has("values.route.id", first["route"], "values.lineup.ids", string(must(json.Marshal(lineup))))
		c.get("/records/machine?validOn="+day).has("items.0.values.route.id", rows[0]["route"])
		c.ask(fmt.Sprintf(`{ machine(id: %q) { reference(attribute: "lineup") { id } } }`, first["id"])).says("ask for references")
	})
}

func TestThePastStaysAsItWasKnown(t *testing.T) {
	s := loadedSite(t)
	admin := s.as("admin")
	const firstPages = `{ revision machines(first: 2) { totalCount knownAt pageInfo { endCursor } }
		route(id: "route-1") { name machines(first: 1) { totalCount pageInfo { endCursor } } } }`
	before := admin.query(firstPages)
	revision, name := before.has("machines.knownAt", before.at("revision")).at("revision"), before.at("route.name")
	all, served := ids(admin.all("/records/machine?")), ids(admin.all("/records/machine?where=route:is:route-1"))
	next := admin.get("/records/machine?limit=2").has("knownAt", revision).at("next")
	gone := served[len(served)-1]
	key := admin.get("/records/machine/" + gone).at("keys.0")

	survivor := admin.query(`mutation { merge(entity: "machine", ids: [%q, %q], reason: "one") { result } }`, served[0], gone).has("merge.result", served[0]).at("merge.result")
	admin.query(`mutation { pin(entity: "route", id: "route-1", values: [{name: "name", text: "Harbour"}], reason: "renamed") { id } }`)

	byKey := fmt.Sprintf(`source: %q, key: %q`, key.at("source"), key.at("key"))
	admin.query(`{ now: machine(%[1]s) { id route { name } } then: machine(%[1]s, knownAt: %[2]s) { id route { name machines { totalCount } } }
		machines(knownAt: %[2]s) { totalCount } routes(search: "Harbour", knownAt: %[2]s) { totalCount } }`, byKey, revision).
		has("now.id", survivor, "now.route.name", "Harbour", "then.id", gone, "then.route.name", name, "then.route.machines.totalCount", len(served),
			"machines.totalCount", len(all), "routes.totalCount", 0)
	admin.get(fmt.Sprintf("/crosswalk/machine/%s/%s?knownAt=%s", key.at("source"), key.at("key"), revision)).has("id", gone)
	admin.post("/translate/machine?knownAt="+revision.String(), fmt.Sprintf(`{"from": %q, "to": "sap", "keys": [%q]}`, key.at("source"), key.at("key"))).has("items.0.id", gone)

	later := admin.query(`{ machines(first: 1000, after: %q) { knownAt nodes { id } } route(id: "route-1") { name machines(first: 1000, after: %q) { totalCount nodes { id route { name } } } } }`,
		before.at("machines.pageInfo.endCursor"), before.at("route.machines.pageInfo.endCursor"))
	later.has("machines.knownAt", revision, "route.name", "Harbour", "route.machines.nodes.0.route.name", name, "route.machines.totalCount", len(served))
	sameIDs(t, "a cursor", ids(later.at("machines.nodes").items()), all[2:])
	sameIDs(t, "a nested cursor", ids(later.at("route.machines.nodes").items()), served[1:])
	sameIDs(t, "a REST cursor", ids(admin.get("/records/machine?limit=1000&cursor="+next.String()).at("items").items()), all[2:])

	admin.get("/records/machine?knownAt=1&cursor=" + next.String()).is(http.StatusUnprocessableEntity).says("leave knownAt out")
	admin.get("/records/machine?validOn=2026-03-01&cursor=" + next.String()).is(http.StatusUnprocessableEntity).says("leave validOn out")
}

func TestListRefusals(t *testing.T) {
	admin := emptySite(t).as("admin")
	for query, words := range map[string]string{
		"where=serial":                  "ATTRIBUTE:TEST:VALUE",
		"where=serial:like:A":           "choose from above, absent",
		"where=serial:is":               "needs a value",
		"where=serial:present:true":     "takes no value",
		"where=colour:is:red":           `no attribute \"colour\"`,
		"where=installed:above:someday": "installed",
		"near=35,139":                   "LATITUDE,LONGITUDE,METRES",
		"near=NaN,139,5":                "near takes",
		"sort=spot":                     "index",
		"cursor=machine-1":              "not a cursor",
	} {
		admin.get("/records/machine?" + query).is(http.StatusUnprocessableEntity).says(words)
	}
}

func keysBody(keys []string) string {
	return string(must(json.Marshal(keysToTranslate{"host", "sap", keys})))
}

func TestTranslation(t *testing.T) {
	s := loadedSite(t)
	admin, inSAP := s.as("admin"), map[string]string{}
	for _, row := range s.truth("product", "sap") {
		inSAP[row["truth"]] = row["key"]
	}
	const day = "2026-01-15"
	keys, want := []string{"none"}, []string{""}
	for _, row := range s.truth("product", "host") {
		if row["valid_from"] <= day && (row["valid_to"] == "" || day <= row["valid_to"]) {
			keys, want = append(keys, strings.TrimLeft(row["key"], "0")), append(want, inSAP[row["truth"]])
		}
	}
	items := admin.post("/translate/product?validOn="+day, keysBody(keys)).is(http.StatusOK).has("items.0", `{"key":"none"}`).at("items").items()
	if len(items) != len(keys) {
		t.Fatalf("%d keys give %d items", len(keys), len(items))
	}
	for i, item := range items {
		if got, _ := item.has("key", keys[i]).at("to.0").json.(string); model.CanonicalKey(got) != model.CanonicalKey(want[i]) {
			t.Errorf("%s gives %s, want %q", keys[i], item, want[i])
		}
	}

	most := slices.Repeat([]string{"000000000000000001"}, hub.MaxTranslate)
	admin.post("/translate/machine", keysBody(most)).is(http.StatusOK)
	admin.post("/translate/machine", keysBody(append(most, "1"))).is(http.StatusUnprocessableEntity).says("at most 100000 keys")
	admin.post("/translate/machine", keysBody([]string{strings.Repeat("1", maxTranslateBytes)})).is(http.StatusRequestEntityTooLarge)
	admin.post("/translate/machine", `{"from": "hots", "to": "sap", "keys": []}`).is(http.StatusUnprocessableEntity).says("choose from")
}
