package api

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/nayose-mdm/nayose/graph/generated"
	"github.com/nayose-mdm/nayose/internal/sample"
)

// payingSite has a few days of payments on either side of 1 March, and has released nothing.
func payingSite(t *testing.T) *site {
	s := emptySite(t)
	for _, folder := range []string{"files", "expected"} {
		must(0, os.RemoveAll(filepath.Join(s.dir, folder)))
	}
	must(sample.Write(s.dir, sample.Options{Machines: 200, Days: 4, Seed: 3, Payments: 1500, PaymentDays: 3, PaymentsBefore: 1}))
	s.loadSample()
	return s
}

func (s *site) release(month string) {
	must(s.hub.Owner("owner").ReleaseMonth(s.Context(), month, true))
}

func (s *site) trueSales(partner string) string {
	totals := table(s.file("expected/partner-totals.csv"))
	return totals[slices.IndexFunc(totals, func(r map[string]string) bool { return r["month"] == "2026-03" && r["partner"] == partner })]["sales"]
}

func TestAPartnerHasItsIndicatorsAndNothingElse(t *testing.T) {
	s := payingSite(t)
	s.release("2026-03")
	// Not even a policy that lets everyone do everything gives a partner more.
	s.editConfiguration("\npolicies:", "\npolicies:\n  - {name: careless, allow: [read, load, report, close, steward, operate, monitor, audit, raw]}")
	provider := s.trust("corp")
	s.editConfiguration("vending-stewards: steward}}\n        bottler: {from: org.company, unconfined: [head-office]}", "owners: partner}}\n        partner: {from: owner}")
	must(s.hub.Owner("owner").Configure(t.Context(), "", false))
	partner := s.as("partner", "partner="+sample.LargestPartner)

	month := partner.get("/indicators/2026-03").is(http.StatusOK).has("total.sales", s.trueSales(sample.LargestPartner))
	group := month.at("groups.0.id").String()
	rest := partner.get("/indicators/2026-03/groups/" + group).is(http.StatusOK)
	partner.query(`{ indicatorMonths { month } indicators(month: "2026-03") { total { sales } }
		groupIndicators(month: "2026-03", group: %q) { hours { comparable { sales } } products { key } cards { own } }
		sites(month: "2026-03", group: %[1]q, first: 1) { nodes { name } pageInfo { hasNextPage endCursor } } }`, group).has(
		"indicatorMonths.0.month", "2026-03", "indicators.total.sales", month.at("total.sales").String(),
		"groupIndicators.hours.12.comparable.sales", rest.at("hours.12.comparable.sales").String(),
		"groupIndicators.products.0.key", rest.at("products.0.key").String(), "groupIndicators.cards.own", rest.at("cards.own").String(),
		"sites.pageInfo.hasNextPage", "true", "sites.pageInfo.endCursor", "1")
	if sites := partner.all("/indicators/2026-03/groups/" + group + "/sites?limit=1"); fmt.Sprint(len(sites)) != month.at("groups.0.sites").String() {
		t.Errorf("the pages have %d sites of %s", len(sites), month.at("groups.0.sites"))
	}
	signedIn := func(owner any) client {
		return client{s, must(provider.Keypair.SignJWT(provider.claims(jwt.MapClaims{"groups": []string{"owners"}, "owner": owner})))}
	}
	signedIn("P000002").get("/indicators/2026-03").has("total.sales", s.trueSales("P000002"))
	signedIn([]string{"P000001", "P000002"}).get("/indicators/2026-03").is(http.StatusUnauthorized)

	partner.get("/indicators/2026-03?partner=P000002").is(http.StatusForbidden)
	partner.get("/indicators/2026-02").is(http.StatusNotFound).says("has not been released")
	partner.get("/indicators/..%2Fraw").is(http.StatusUnprocessableEntity)
	stranger := s.as("partner", "partner=' OR 1=1 --")
	stranger.get("/indicators/2026-03").has("total.sales", "0", "groups", "[]")
	stranger.get("/indicators/2026-03/groups/" + group).is(http.StatusNotFound)

	// Every other operation of REST is refused, or lists nothing. An administrator's answer shows that there was something to have.
	admin, guarded, nothing := s.as("admin"), 0, []string{"[]", "entity,source,key,valid_from,valid_to,golden_id"}
	names := strings.NewReplacer("{entity}", "machine", "{type}", "payment", "{name}", "cashless", "{source}", "host", "{key}", s.truth("machine", "host")[0]["key"],
		"/records/{entity}/{id}", "/records/route/route-1", "{feed}", "processor_settlement", "{month}", "2026-03")
	for template, methods := range partner.get(openAPIPath).at("paths").json.(map[string]any) {
		path := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(names.Replace(template), "1")
		if methods.(map[string]any)["get"] == nil || strings.HasPrefix(path, "/indicators") || path == "/events/schema" || path == "/revision" {
			continue
		}
		switch got := partner.get(path); {
		case got.status == http.StatusOK && got.at("items").String() != "[]" && !slices.Contains(nothing, strings.Trim(got.text, "\ufeff\r\n")):
			t.Errorf("a partner has %s: %.200s", path, got.text)
		case got.status != http.StatusOK && admin.get(path).status == http.StatusOK:
			guarded++
		}
	}
	if guarded < 15 {
		t.Errorf("only %d operations were refused that could have answered", guarded)
	}
	schema := generated.NewExecutableSchema(generated.Config{}).Schema()
	var answering []string
	for _, field := range schema.Query.Fields {
		if data := partner.ask(operationOn(schema, schema.Query, field)).at("data." + field.Name).String(); !slices.Contains([]string{null, "[]", `{"nodes":[]}`}, data) {
			answering = append(answering, field.Name)
		}
	}
	if slices.Sort(answering); !slices.Equal(answering, []string{"__schema", "indicatorMonths", "latestCursor", "revision", "revisionAt"}) {
		t.Errorf("these answer a partner: %v", answering)
	}
	visitor := partner.visit()
	for address := range maps.Keys(visitor.crawl(2, "/console/indicators")) {
		if address != "/" && !strings.HasPrefix(address, "/console/indicators") {
			t.Errorf("a partner is led to %s", address)
		}
	}
	for _, page := range []string{"search?q=1", "finance", "finance/reconciliation", "loads", "graphql", "indicators?partner=P000002"} {
		visitor.get("/console/" + page).is(http.StatusForbidden)
	}
}

func TestAPartnersMonth(t *testing.T) {
	b, s := newBrowser(t), payingSite(t)
	for _, claims := range [][]string{{"finance"}, {"viewer"}, {"partner"}, {"admin", "bottler=east"}} {
		s.as(claims[0], claims[1:]...).get("/indicators?partner=P000001").is(http.StatusForbidden)
	}
	b.signIn(s.as("partner", "partner="+sample.LargestPartner))
	b.sees("main", "These figures have not been released yet")
	b.holds(`document.querySelectorAll(".side nav a").length === 1 && !document.getElementById("search")`)

	s.release("2026-02")
	s.release("2026-03")
	b.follow("Site indicators")
	b.holds(fmt.Sprintf(`document.querySelector("#takings b").innerText.replaceAll(",", "") === "¥%s"`, s.trueSales(sample.LargestPartner)))
	b.sees("#months", "April 2026 has not been released yet")
	b.holds(`["own", "comparable"].every(side => [...document.querySelectorAll("#hours .mark." + side)].some(e => e.getBoundingClientRect().height > 20))`)
	b.holds(`document.querySelector("#hours .cross") && document.querySelector("#visits .mark.own") && document.querySelector("#products .mark.comparable")`)
	b.do(b.click("#hours summary"))
	b.sees("#hours table", "Withheld")
	b.leave(b.click("#groups tbody tr:last-child a"))
	b.holds(`document.querySelector("#groups tbody tr:last-child[aria-current] a").innerText === document.querySelector("#group h2").innerText`)
	b.follow("February 2026")
	b.sees("#visits", "Withheld")
	b.follow("日本語")
	b.sees("#months", "2026年4月は未公開です")
}
