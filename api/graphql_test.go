package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql/introspection"

	"github.com/nayose-mdm/nayose/domain/model"
)

func TestGraphQLReads(t *testing.T) {
	s := loadedSite(t)
	admin := s.as("admin")

	t.Run("any system's key finds the record", func(t *testing.T) {
		c, ids := admin.in(t), map[string]string{}
		for _, row := range s.truth("machine", "host")[:20] {
			found := c.query(`{ a: machine(source: "host", key: %q) { id } b: record(entity: "machine", source: "host", key: %q) { __typename id } }`,
				row["key"], strings.TrimLeft(row["key"], "0"))
			ids[row["truth"]] = found.has("b.id", found.at("a.id"), "b.__typename", "Machine").at("a.id").String()
		}
		for _, row := range s.truth("machine", "sap") {
			if id := ids[row["truth"]]; id != "" {
				c.query(`{ a: machine(source: "sap", key: %q) { id } b: machine(id: %q) { id matchedKey { key } } }`, row["key"], id).has("a.id", id, "b.id", id, "b.matchedKey", null)
			}
		}
		c.query(`{ a: machine(source: "host", key: "none") { id } b: machine(id: "machine-999999") { id } c: product(id: "junk") { id } }`).has("a", null, "b", null, "c", null)
	})

	t.Run("typed fields equal the export", func(t *testing.T) {
		c := admin.in(t)
		for entity, fields := range map[string]string{
			"machine": "serial maker model site address spot installed host_number: hostNumber acquisition_cost: acquisitionCost commission contact_phone: contactPhone route { id } products { id } location { latitude longitude }",
			"product": "name jan volume_ml: volumeMl temperature units_per_case: unitsPerCase shelf_life_days: shelfLifeDays cost cost_per: costPer",
			"route":   "name number branch bottler",
		} {
			nodes := c.query(`{ all: %ss(first: 1000, validOn: "2026-03-01") { nodes { id %s } } }`, entity, fields).at("all.nodes").items()
			rows := table(c.get("/exports/" + entity + "?validOn=2026-03-01").text)
			if len(rows) != len(nodes) || len(rows) == 0 {
				t.Fatalf("%d rows and %d nodes of %s", len(rows), len(nodes), entity)
			}
			for i, row := range rows {
				for column, want := range row {
					switch latitude, longitude, _ := strings.Cut(want, ","); {
					case column == "lineup":
						if got := strings.Join(ids(nodes[i].at("products").items()), "|"); got != want {
							t.Errorf("%s has the products %s, want %s", row["id"], got, want)
						}
					case want == "":
						nodes[i].has(column, null)
					case column == "route":
						nodes[i].has("route.id", want)
					case column == "location":
						nodes[i].has("location.latitude", latitude, "location.longitude", longitude)
					default:
						nodes[i].has(column, want)
					}
				}
			}
		}
		product := c.query(`{ products(first: 1) { nodes { cost unitsPerCase } } }`).at("products.nodes.0")
		_, money := product.at("cost").json.(string)
		if _, number := product.at("unitsPerCase").json.(json.Number); !money || !number {
			t.Errorf("money is a string and a number is not, but got %s", product)
		}
	})

	t.Run("a reused key resolves by date", func(t *testing.T) {
		rows := s.truth("product", "host")
		reused := rows[slices.IndexFunc(rows, func(row map[string]string) bool { return row["valid_from"] > "2026" })]
		eve := must(model.ParseDate(reused["valid_from"])).AddDays(-1).String()
		found := admin.in(t).query(`fragment F on Product { id validOn matchedKey { validFrom validTo } }
			{ old: product(source: "host", key: %[1]q, validOn: %q) { ...F } new: product(source: "host", key: %[1]q, validOn: %[3]q) { ...F } }`,
			reused["key"], eve, reused["valid_from"])
		found.has("old.matchedKey.validTo", eve, "new.matchedKey.validFrom", reused["valid_from"], "old.validOn", eve)
		if found.at("old.id").String() == found.at("new.id").String() {
			t.Errorf("one product on both days: %s", found)
		}
		admin.in(t).get("/crosswalk/product/host/"+reused["key"]+"?validOn="+eve).has("id", found.at("old.id"), "matchedKey.validTo", eve)
	})

	t.Run("references agree both ways, page by page", func(t *testing.T) {
		c, want := admin.in(t), map[string][]string{}
		for after, more := "", true; more; {
			page := c.query(`{ machines(first: 70, after: %q) { edges { cursor node { id route { id } reference(attribute: "route") { id } } } pageInfo { hasNextPage endCursor } } }`, after).at("machines")
			for _, edge := range page.at("edges").items() {
				route := edge.at("node.route.id").String()
				want[route] = append(want[route], edge.has("node.reference.id", route).at("node.id").String())
			}
			after, more = page.at("pageInfo.endCursor").String(), page.at("pageInfo.hasNextPage").json == true
		}
		routes := c.query(`{ routes { nodes { id machines(first: 2) { nodes { id route { id } } pageInfo { hasNextPage endCursor } } } } }`).at("routes.nodes").items()
		for _, route := range routes {
			id := route.at("id").String()
			got := route.at("machines.nodes").items()
			for _, machine := range got {
				machine.has("route.id", id)
			}
			if route.has("machines.pageInfo.hasNextPage", len(want[id]) > 2); len(want[id]) > 2 {
				got = append(got, c.query(`{ route(id: %q) { referring(entity: "machine", attribute: "route", after: %q, first: 200) { nodes { id } } } }`,
					id, route.at("machines.pageInfo.endCursor")).at("route.referring.nodes").items()...)
			}
			if ids := ids(got); !slices.Equal(ids, want[id]) {
				t.Errorf("%s has %v, want %v", id, ids, want[id])
			}
		}
		if len(want) < 5 {
			t.Errorf("only %d routes have machines", len(want))
		}
	})

	t.Run("lineage and explanations", func(t *testing.T) {
		c, key := admin.in(t), s.truth("machine", "host")[0]["key"]
		machine := c.query(`{ machine(source: "host", key: %q) { id value(attribute: "commission") { source key load rule changed } sources { source }
			explain { a { source } rules fields { name verdict } } } }`, key).at("machine")
		machine.has("value.source", "host", "value.key", key, "value.rule", "priority", "value.changed", "2026-02-24T00:00:00+09:00").says(`"verdict":"same"`)
		c.query(`{ load(id: %s) { feed status } none: load(id: 9999) { id } }`, machine.at("value.load")).has("load.feed", "host_machines", "load.status", "applied", "none", null)
		c.get("/records/machine/"+machine.at("id").String()).has("values.commission.load", machine.at("value.load"), "sources.0.source", machine.at("sources.0.source"))
		c.get("/records/machine/"+machine.at("id").String()+"/explain").has("0.rules", machine.at("explain.0.rules"))
	})

	t.Run("quality and entities", func(t *testing.T) {
		c := admin.in(t)
		c.query(`{ quality(entity: "machine") { entity source attribute check checked passed examples } entities { name } }`).
			has("quality", c.get("/quality/machine").says(`"pattern"`), "entities.0.name", c.get("/entities").at("0.name"))
	})
}

func ids(records []answer) (ids []string) {
	for _, r := range records {
		ids = append(ids, r.at("id").String())
	}
	return ids
}

func TestTheSchemaFollowsTheConfiguration(t *testing.T) {
	s := loadedSite(t)
	admin := s.as("admin")
	s.editConfiguration("commission: {type: number, scale: 1,", "commission: {type: text,")
	s.editConfiguration("entities:\n", "entities:\n  depot:\n    attributes: {name: {type: text}, docks: {type: list}, route: {type: reference, to: route}}\n")
	admin.query(`mutation { applyConfiguration { revision } }`)

	machine := admin.query(`{ machine(source: "host", key: %q) { commission value(attribute: "commission") { type } } }`, s.truth("machine", "host")[0]["key"])
	machine.has("machine.commission", null, "machine.value.type", "text")
	admin.query(`mutation { create(entity: "depot", reason: "opened", values: [{name: "docks", text: "a|b"}, {name: "route", text: "host:101001"}]) { id } }`)
	admin.query(`{ records(entity: "depot") { nodes { __typename value(attribute: "docks") { text members }
		reference(attribute: "route") { ... on Route { number } referring(entity: "depot", attribute: "route") { nodes { entity } } } } } }`).at("records.nodes.0").
		has("__typename", "OtherRecord", "value.members", `["a","b"]`, "value.text", "a|b", "reference.number", 1, "reference.referring.nodes.0.entity", "depot")
}

func TestGraphQLRefusals(t *testing.T) {
	admin := emptySite(t).as("admin")
	doubling := "{ ...F0 } fragment F30 on Query { revision }"
	for i := range 30 {
		doubling += fmt.Sprintf(" fragment F%d on Query { ...F%d ...F%[2]d }", i, i+1)
	}
	for _, test := range []struct {
		query       string
		status      int
		code, words string
	}{
		{`{ machines(first: 1001) { nodes { id } } }`, 200, "INVALID", "from 1 to 1000"},
		{`{ machines(first: -1) { nodes { id } } }`, 200, "INVALID", "from 1 to 1000"},
		{`{ machines(after: "junk") { nodes { id } } }`, 200, "INVALID", "not a cursor"},
		{`{ loads(after: "junk") { nodes { id } } }`, 200, "INVALID", "not a cursor"},
		{`{ acts(status: "hold") { nodes { id } } }`, 200, "INVALID", "choose from"},
		{`{ machine(key: "1") { id } }`, 200, "INVALID", "either id, or source and key"},
		{`{ machine(source: "host", key: "1", knownAt: 99) { id } }`, 200, "INVALID", "revisions go from"},
		{`{ machine(id: "machine-1", validOn: "2026-02-30") { id } }`, 200, "INVALID", "YYYY-MM-DD"},
		{`{ records(entity: "mashine") { nodes { id } } }`, 200, "NOT_FOUND", "choose from"},
		{`{ machines { nodes { colour } } }`, 422, "GRAPHQL_VALIDATION_FAILED", "colour"},
		{`{ machines {`, 422, "GRAPHQL_PARSE_FAILED", "EOF"},
		{`{ ... @defer { revision } }`, 422, "GRAPHQL_VALIDATION_FAILED", "sent whole"},
		{`{ routes(first: 1000) { nodes { machines(first: 1000) { nodes { id } } } } }`, 422, "TOO_COMPLEX", "page sizes multiply"},
		{`query($n: Int! = 1000) { routes(first: $n) { nodes { machines(first: $n) { nodes { id } } } } }`, 422, "TOO_COMPLEX", "page sizes multiply"},
		{doubling, 422, "TOO_COMPLEX", "250000"},
		{`{ machine(id: "1") { ` + strings.Repeat(`reference(attribute: "route") { `, 15) + "id" + strings.Repeat("}", 17), 422, "TOO_DEEP", "16"},
		{"{" + strings.Repeat(" revision", 2000) + "}", 422, "GRAPHQL_PARSE_FAILED", "token limit"},
		{"{ revision }" + strings.Repeat(" ", maxBodyBytes), 413, "TOO_LARGE", "262144 bytes"},
	} {
		admin.ask(test.query).is(test.status).has("errors.0.extensions.code", test.code).says(test.words)
	}
	admin.do(http.MethodPost, "/graphql", "application/json", "{ revision }").is(http.StatusUnprocessableEntity).says("must be JSON")
	admin.query("%s", introspection.Query).says(`"MachineConnection"`)
}

// BenchmarkLookup counts the whole handler, with its token check, and no network.
func BenchmarkLookup(b *testing.B) {
	s := loadedSite(b)
	token, handler := s.as("viewer").token, s.server.Config.Handler
	var bodies []string
	for _, row := range s.truth("machine", "host") {
		bodies = append(bodies, fmt.Sprintf(`{"query": "query($key: String) { machine(source: \"host\", key: $key) { id serial site } }", "variables": {"key": %q}}`, row["key"]))
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		request, response := httptest.NewRequestWithContext(b.Context(), http.MethodPost, "/graphql", strings.NewReader(bodies[i%len(bodies)])), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		if handler.ServeHTTP(response, request); !strings.Contains(response.Body.String(), `"id":"machine-`) {
			b.Fatal(response.Body)
		}
	}
}
