package api

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/internal/sample"
)

const refillPolicies = `policies:
  - {name: no mainframe, subject: {role: [outsider]}, deny: [read], sources: [host]}
  - {name: no capacities, subject: {role: [temp]}, deny: [read], attributes: [capacity]}
  - {name: no case sizes, subject: {role: [casual]}, deny: [read], attributes: [units_per_case], sources: [sap]}
  - {name: no spots, subject: {role: [driver]}, deny: [read], attributes: [spot, site]}
  - {name: all else, subject: {role: [outsider, temp, casual, driver]}, allow: [read, refill]}
`

// plannedSite has plans for 2026-03-07.
func plannedSite(t *testing.T) *site {
	s := siteBeside(t, sample.Options{Machines: 200, Days: 8, Seed: 3, Movements: 6, Readings: true})
	s.editConfiguration("policies:\n", refillPolicies)
	must(s.hub.Owner("owner").Configure(t.Context(), "more roles", false))
	s.loadSample()
	must(s.hub.Owner("owner").PlanRefills(t.Context(), 0))
	return s
}

func TestRefillPlans(t *testing.T) {
	s := plannedSite(t)
	admin, east := s.as("admin"), s.as("viewer", "bottler=east")
	routes := admin.get("/refills").is(http.StatusOK).has("day", "2026-03-07").at("routes").items()
	north := routes[slices.IndexFunc(routes, func(r answer) bool { return r.at("bottler").String() == "north" })].at("route.id").String()
	plan := admin.get("/refills/routes/" + north).is(http.StatusOK)
	machine, site := plan.at("stops.0.machine.id").String(), plan.at("stops.0.machine.name").String()
	paths := []string{"/refills/routes/" + north, "/refills/machines/" + machine, "/refills/workbook?route=" + north, "/refills/workbook?bottler=north"}

	t.Run("GraphQL says the same", func(t *testing.T) {
		const stops = "stop saves fill why machine { id key } columns { product { id } daily week stock why }"
		got := admin.in(t).query(`{ refillPlan(route: %q) { stops { %s } load { cases why } figures { saves } } machineOutlook(machine: "host:%s") { forecast { stop } } }`,
			north, stops, plan.at("stops.0.machine.key")).has("machineOutlook.forecast.stop", 1)
		for _, path := range []string{"stops.0.saves", "stops.0.why", "stops.0.columns.0.week", "stops.0.columns.0.stock", "load.0.why", "figures.saves"} {
			got.has("refillPlan."+path, plan.at(path))
		}
		first := admin.in(t).query(`{ refillPlans(first: 10, lang: "ja") { next } }`).at("refillPlans.next")
		admin.in(t).query(`{ refillPlans(after: %q) { next routes { route { id } } } }`, first).has("refillPlans.next", null, "refillPlans.routes.0.route.id", routes[10].at("route.id"))
	})

	t.Run("a bottler's staff have only their routes", func(t *testing.T) {
		east := east.in(t)
		own := admin.get("/refills?bottler=east")
		east.get("/refills").has("total", own.at("total"), "routes", own.at("routes"))
		east.get("/refills?bottler=north").has("routes", "[]", "total.machines", 0)
		for _, path := range paths {
			admin.in(t).get(path).is(http.StatusOK)
			east.get(path).is(http.StatusNotFound)
		}
		east.post("/refills/run", "").is(http.StatusForbidden)
		east.visit().get("/console/refills/routes/" + north).is(http.StatusNotFound)
	})

	t.Run("a hidden input hides the plans, and a hidden name only itself", func(t *testing.T) {
		for _, role := range []string{"outsider", "temp", "casual"} {
			c := s.as(role).in(t)
			c.get("/refills").has("routes", "[]", "total.saves", 0)
			for _, path := range paths {
				c.get(path).is(http.StatusNotFound)
			}
		}
		if seen := s.as("driver").in(t).get(paths[0]).has("stops.0.saves", plan.at("stops.0.saves"), "stops.0.machine.details", "[]"); strings.Contains(seen.text, site) {
			t.Errorf("the hidden name %s shows", site)
		}
		for _, role := range []string{"partner", "erp"} {
			for _, path := range append(paths, "/refills") {
				s.as(role).in(t).get(path).is(http.StatusForbidden)
			}
		}
	})

	t.Run("refusals", func(t *testing.T) {
		admin := admin.in(t)
		admin.get("/refills?day=2026-01-01").is(http.StatusNotFound).says("the latest are for 2026-03-07")
		admin.get("/refills?cursor=x").is(http.StatusUnprocessableEntity)
		admin.get("/refills?cursor=9999").has("routes", "[]")
		admin.get("/refills/routes/" + machine).is(http.StatusNotFound)
		admin.get("/refills/machines/nowhere:1").is(http.StatusNotFound)
		admin.ask(`{ refillPlans(first: 0) { day } }`).says("from 1 to")
	})

	t.Run("in a browser", func(t *testing.T) {
		b := newBrowser(t)
		b.signIn(s.as("viewer", "bottler=north"))
		b.follow("Refill plans")
		b.holds(`document.querySelectorAll("#routes tbody tr").length === ` + strconv.Itoa(len(admin.get("/refills?bottler=north").at("routes").items())))
		b.follow(plan.at("route.name").String())
		b.sees("#stops", plan.at("stops.0.why").String())
		if book := b.download("Download to print", "refills-2026-03-07.xlsx"); !strings.HasPrefix(book, "PK") {
			t.Errorf("the workbook starts with %.20q", book)
		}
		b.follow(site)
		b.sees("#columns", plan.at("stops.0.columns.0.why").String())
		b.follow("日本語")
		b.sees("main", "訪問 1 位")
	})
}
