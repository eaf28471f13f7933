package api

import (
	"bytes"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql"
	"github.com/gin-gonic/gin"

	"github.com/nayose-mdm/nayose/graph"
)

func TestNoRouteIsOpenWithoutAToken(t *testing.T) {
	s := emptySite(t)
	revoked := s.as("admin")
	if err := s.hub.Owner("owner").RevokeToken(t.Context(), "admin-0"); err != nil {
		t.Fatal(err)
	}
	routes := append(s.server.Config.Handler.(*gin.Engine).Routes(),
		gin.RouteInfo{Method: http.MethodGet, Path: "/nothing"}, gin.RouteInfo{Method: http.MethodGet, Path: "/graphql"})
	var reached []string
	for _, route := range routes {
		// A page asks a stranger to sign in, and an asset is the same for all.
		page := strings.HasPrefix(route.Path, "/console/")
		if strings.HasPrefix(route.Path, "/console/assets/") {
			continue
		}
		for _, stranger := range []client{{s, ""}, {s, "nys_UNKNOWN"}, revoked} {
			a := stranger.do(route.Method, regexp.MustCompile(`:\w+`).ReplaceAllString(route.Path, "1"), "application/json", `{"query": "{ __schema { types { name } } }"}`)
			if a.header.Get("X-Content-Type-Options") != "nosniff" || a.header.Get("Cache-Control") != "no-store" {
				t.Errorf("%s has the headers %v", a.request, a.header)
			}
			if a.status != http.StatusUnauthorized {
				reached = append(reached, route.Method+" "+route.Path)
			} else if !strings.HasPrefix(a.header.Get("WWW-Authenticate"), "Bearer") || !page && a.header.Get("Content-Type") != problemType {
				t.Errorf("%s has the headers %v", a.request, a.header)
			}
		}
	}
	slices.Sort(reached)
	if reached = slices.Compact(reached); !slices.Equal(reached, []string{"GET /", "GET /console/oidc/begin/:provider", "GET /console/sign-in", "GET /healthz", "GET /readyz"}) {
		t.Errorf("of %d routes, these are open: %v", len(routes), reached)
	}
}

func TestRoles(t *testing.T) {
	s := loadedSite(t)
	admin := s.as("admin")

	t.Run("an east viewer sees no north machine", func(t *testing.T) {
		east := s.as("viewer", "bottler=east").in(t)
		seen := east.query(`{ machines(first: 1000) { nodes { id } } routes(first: 100) { nodes { machines(first: 200) { nodes { id } } } } }`).text +
			east.get("/changes?limit=1000").is(http.StatusOK).text + east.get("/records/machine?limit=1000").text
		exported := east.get("/exports/crosswalk").is(http.StatusOK).text
		count := map[string]int{}
		for _, m := range admin.in(t).query(`{ machines(first: 1000) { nodes { id bottler keys { source key } } } }`).at("machines.nodes").items() {
			id, bottler := m.at("id").String(), m.at("bottler").String()
			count[bottler]++
			if strings.Contains(exported, id+"\n") != (bottler == "east") || strings.Contains(seen, `"`+id+`"`) != (bottler == "east") {
				t.Errorf("%s of %s is wrongly shown or hidden", id, bottler)
			}
			if bottler == "north" {
				east.query(`{ a: machine(id: %q) { id } b: machine(source: %q, key: %q) { id } }`, id, m.at("keys.0.source"), m.at("keys.0.key")).has("a", null, "b", null)
				for _, path := range []string{"", "/history", "/explain", "/diff?from=1"} {
					east.get("/records/machine/" + id + path).is(http.StatusNotFound)
				}
				east.get("/crosswalk/machine/" + m.at("keys.0.source").String() + "/" + m.at("keys.0.key").String()).is(http.StatusNotFound)
			}
		}
		if count["east"] == 0 || count["north"] == 0 {
			t.Errorf("the sample has %v", count)
		}
	})

	t.Run("only finance sees costs", func(t *testing.T) {
		for role, sees := range map[string]bool{"finance": true, "viewer": false, "steward": false} {
			c := s.as(role).in(t)
			product := c.query(`{ products(first: 1) { nodes { id cost values { attribute } sources { values { attribute } } history { nodes { differences { field } } } } } }`)
			_, typed := product.at("products.nodes.0.cost").json.(string)
			if typed != sees || strings.Contains(product.text, `:"cost"`) != sees {
				t.Errorf("%s got %s", role, product.text)
			}
			for _, path := range []string{"/records/product/" + product.at("products.nodes.0.id").String(), "/changes?limit=1000"} {
				if strings.Contains(c.get(path).is(http.StatusOK).text, `"cost"`) != sees {
					t.Errorf("%s is wrongly shown or denied costs at %s", role, path)
				}
			}
			c.get("/reports/writeoff?period=2026-03&format=csv").is(map[bool]int{true: http.StatusOK, false: http.StatusForbidden}[sees])
		}
	})

	t.Run("a system sends only its own feeds", func(t *testing.T) {
		routes := routesHead + "R1,P110,0090,new\n"
		s.as("erp", "source=host").in(t).send("sap_routes", "name=ROUTES_20260401.csv", routes).is(http.StatusForbidden)
		s.as("viewer").in(t).send("sap_routes", "name=ROUTES_20260401.csv", routes).is(http.StatusForbidden)
		sap := s.as("erp", "source=sap").in(t)
		id := sap.send("sap_routes", "name=ROUTES_20260401.csv", routes).is(http.StatusCreated).at("id")
		sap.post("/loads/"+id.String()+"/undo", "").is(http.StatusForbidden)
		for _, load := range sap.all("/loads?limit=7") {
			if !strings.HasPrefix(load.at("feed").String(), "sap_") {
				t.Errorf("it sees %s", load)
			}
		}
	})

	t.Run("a viewer decides nothing", func(t *testing.T) {
		viewer := s.as("viewer").in(t)
		viewer.ask(`mutation { create(entity: "route", values: [{name: "name", text: "x"}], reason: "r") { id } }`).has("errors.0.extensions.code", "FORBIDDEN")
		viewer.ask(`mutation { planConfiguration { revision } }`).has("errors.0.extensions.code", "FORBIDDEN")
		viewer.get("/review/machine").is(http.StatusForbidden)
	})

	t.Run("a role with no policy reads nothing", func(t *testing.T) {
		partner := s.as("partner").in(t)
		partner.ask(`{ machines { nodes { id } } }`).has("errors.0.extensions.code", "FORBIDDEN", "data", null)
		partner.get("/exports/machine").is(http.StatusForbidden)
	})

	t.Run("metrics are for operators", func(t *testing.T) {
		s.as("finance").in(t).do(http.MethodGet, "/metrics", "", "").is(http.StatusForbidden)
		admin.in(t).do(http.MethodGet, "/metrics", "", "").is(http.StatusOK).says("go_goroutines").
			says(`nayose_http_requests_total{route="GET /metrics",status="403"} 1`).
			says(`nayose_http_request_duration_seconds_count{route="GET /metrics"} 1`)
	})
}

func TestTheHubsOwnErrorsAreOnlyLogged(t *testing.T) {
	s := emptySite(t)
	admin := s.as("admin")
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	s.hub.Close()

	admin.get("/revision").is(http.StatusInternalServerError).has("detail", "internal error")
	response, _ := graph.New().Run(t.Context(), s.hub.Owner("owner"), &graphql.RawParams{Query: `{ machine(id: "machine-1") { id } }`})
	if err := response.Errors[0]; err.Message != "internal error" || err.Extensions["code"] != "INTERNAL" {
		t.Errorf("GraphQL says %v", err)
	}
	if n := strings.Count(log.String(), "database is closed"); n != 2 {
		t.Errorf("the log has %s", &log)
	}
	if ready := admin.do(http.MethodGet, "/readyz", "", "").is(http.StatusServiceUnavailable); ready.text != "not ready\n" {
		t.Errorf("readyz says %q", ready.text)
	}
}
