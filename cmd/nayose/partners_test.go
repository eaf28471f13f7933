package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/connectors/codepage"
	"github.com/nayose-mdm/nayose/internal/sample"
	"github.com/nayose-mdm/nayose/testenv/audit"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// A reading is all that a partner can fetch of March, which is the same text for as long as its figures are.
type reading struct {
	shape.Indicators
	groups []shape.GroupIndicators
	sites  []shape.Page[shape.Site]
	text   string
}

// readMarch reads as a partner or, with a query that names one, as staff.
func (s *testServer) readMarch(token, query string) (r reading) {
	s.Helper()
	get := func(path string, into any) {
		body := s.expect(http.StatusOK, "GET", "/api/v1/indicators/2026-03"+path+query, token, "").body
		r.text += body
		must(0, json.Unmarshal([]byte(body), into))
	}
	get("", &r.Indicators)
	r.groups, r.sites = make([]shape.GroupIndicators, len(r.Groups)), make([]shape.Page[shape.Site], len(r.Groups))
	for i, g := range r.Groups {
		get("/groups/"+g.ID, &r.groups[i])
		get("/groups/"+g.ID+"/sites", &r.sites[i])
	}
	return r
}

// sidesOf returns what a group shows of the partner's own sites, and of comparable ones.
func sidesOf(g shape.GroupIndicators) (sides [2]audit.Published) {
	trade := func(breakdown string, cells ...*shape.TradeCell) {
		for _, c := range cells {
			for i, t := range []*shape.Trade{c.Own, c.Comparable} {
				if t != nil {
					sides[i].Show("sales", breakdown, c.Key, must(strconv.ParseInt(t.Sales, 10, 64)))
					sides[i].Show("count", breakdown, c.Key, t.Count)
				}
			}
		}
	}
	cards := func(breakdown string, cells ...*shape.CardCell) {
		for _, c := range cells {
			for i, n := range []*int64{c.Own, c.Comparable} {
				if n != nil {
					sides[i].Show("cards", breakdown, c.Key, *n)
				}
			}
		}
	}
	trade("", &shape.TradeCell{Own: g.Own, Comparable: g.Comparable})
	trade("hours", g.Hours...)
	trade("weekdays", g.Weekdays...)
	trade("products", g.Products...)
	cards("", g.Cards)
	cards("visits", g.Visits...)
	for _, b := range g.Bands {
		cards(b.Attribute, b.Cells...)
	}
	return sides
}

// productNames returns what the hub calls each of a sample's true products.
func (h *testHub) productNames(dir string) map[string]string {
	named, byKey, names := map[string]string{}, map[string]string{}, map[string]string{}
	for _, p := range parseCSV(h, h.run("export", "product")) {
		named[p["id"]] = p["name"] + " " + p["volume_ml"] + " " + p["temperature"]
	}
	key := func(r map[string]string) string {
		return r["entity"] + r["source"] + strings.TrimLeft(r["key"], "0") + r["valid_from"]
	}
	for _, r := range parseCSV(h, h.run("export", "crosswalk")) {
		byKey[key(r)] = named[r["golden_id"]]
	}
	for _, r := range parseCSV(h, string(readFile(h, dir+"/expected/crosswalk.csv"))) {
		names[r["truth"]] = byKey[key(r)]
	}
	return names
}

// trueGroups returns March's payments by area and kind of site, under the default thresholds.
func trueGroups(rows []map[string]string, products map[string]string) map[string]audit.Group {
	groups, earlier := map[string]audit.Group{}, map[string]bool{}
	for _, r := range rows {
		if r["date"] < "2026-03" && r["amount"][0] != '-' {
			earlier[r["partner"]+r["area"]+r["site_kind"]+r["card"]] = true
		}
	}
	for _, r := range rows {
		if !strings.HasPrefix(r["date"], "2026-03") {
			continue
		}
		customer := map[string]string{"visits": "new", "age_band": r["age_band"], "sex": r["sex"]}
		if earlier[r["partner"]+r["area"]+r["site_kind"]+r["card"]] {
			customer["visits"] = "returning"
		}
		groups[r["area"]+r["site_kind"]] = audit.Group{
			Partners: 5, Cards: 10, Percent: 75,
			Customers: map[string][]string{"visits": {"new", "returning"}, "sex": {"F", "M"}, "age_band": strings.Fields("10-19 20-29 30-39 40-49 50-59 60-99")},
			Payments: append(groups[r["area"]+r["site_kind"]].Payments, audit.Payment{
				Partner: r["partner"], Card: r["card"], Product: products[r["product"]], Hour: must(strconv.Atoi(r["hour"])), Customer: customer,
				Weekday: strings.ToLower(must(time.Parse(time.DateOnly, r["date"])).Format("Mon")), Amount: must(strconv.ParseInt(r["amount"], 10, 64)),
			}),
		}
	}
	return groups
}

// checkTrade compares a group's or a site's figures with those of the true payments of March that have some values.
func checkTrade(t *testing.T, got *shape.Trade, rows []map[string]string, values ...string) {
	t.Helper()
	var sales, count int64
	machines := map[string]bool{}
	for _, r := range rows {
		wanted := strings.HasPrefix(r["date"], "2026-03")
		for pair := range slices.Chunk(values, 2) {
			wanted = wanted && r[pair[0]] == pair[1]
		}
		if wanted {
			amount := must(strconv.ParseInt(r["amount"], 10, 64))
			sales, count, machines[r["partner"]+r["machine"]] = sales+amount, count+min(max(amount, 0), 1), true
		}
	}
	ticket := decimal.New((20*sales+count)/(2*count), -1)
	if got.Sales != fmt.Sprint(sales) || got.Count != count || *got.Machines != int64(len(machines)) || *got.AverageTicket != ticket.String() {
		t.Errorf("%v: got %s, want %d in %d sales of %s at %d machines", values, must(json.Marshal(got)), sales, count, ticket, len(machines))
	}
}

func TestPartnersSeeTheTruthOnceAndNobodyElses(t *testing.T) {
	t.Parallel()
	dir, h := testdb.Folder(t), newHub(t, "")
	must(sample.Write(dir, sample.Options{Machines: 400, Days: 22, Seed: 7, Payments: 400, PaymentDays: 16, PaymentsBefore: 4}))
	h.run("load", dir+"/files")
	if said := h.fail("partners", "release", "2026-03"); !strings.Contains(said, "processor_settlement has no payment on 2026-03-18") {
		t.Errorf("half a month is refused with %s", said)
	}
	h.run("partners", "release", "2026-03", "--anyway")
	server, admin := h.serve(), h.token("admin", "role=admin")
	rows := parseCSV(t, string(readFile(t, dir+"/expected/site-payments.csv")))
	groups, before, cells := trueGroups(rows, h.productNames(dir)), map[string]reading{}, [2]int{}
	totals := slices.DeleteFunc(parseCSV(t, string(readFile(t, dir+"/expected/partner-totals.csv"))), func(r map[string]string) bool { return r["month"] != "2026-03" })
	for _, want := range totals[:20] {
		partner := want["partner"]
		r := server.readMarch(admin, "?partner="+partner)
		if before[partner] = r; r.Total.Sales != want["sales"] || fmt.Sprint(r.Total.Count) != want["count"] {
			t.Errorf("%s has %+v, want %v", partner, r.Total, want)
		}
		for i, g := range r.groups {
			where := []string{"area", g.By[0].Value, "site_kind", g.By[1].Value}
			if checkTrade(t, g.Own, rows, append(where, "partner", partner)...); g.Comparable != nil {
				checkTrade(t, g.Comparable, rows, where...)
			}
			for _, site := range r.sites[i].Items {
				checkTrade(t, site.Own, rows, append(where, "partner", partner, "site", site.Name)...)
			}
			sides := sidesOf(g)
			for _, finding := range groups[g.By[0].Value+g.By[1].Value].Findings(partner, sides[0], sides[1]) {
				t.Error(finding)
			}
			for side, shown := range sides {
				cells[side] += min(len(shown.Cells["sales"]), len(shown.Cells["cards"]))
			}
		}
	}
	if cells[0] < 20 || cells[1] < 20 {
		t.Fatalf("only %v breakdowns were shown, so little was tested", cells)
	}
	largest := h.token("largest", "role=partner", "partner="+sample.LargestPartner)
	if server.readMarch(largest, "").text != before[sample.LargestPartner].text {
		t.Error("a partner and staff read different figures")
	}

	// A late payment, a change of owner and a merge leave every reading as it was, in a restored hub too.
	keyOf := func(partner, source string) string {
		sold := rows[slices.IndexFunc(rows, func(r map[string]string) bool { return r["partner"] == partner && r["date"] > "2026-03" })]
		keys := parseCSV(t, string(readFile(t, dir+"/expected/crosswalk.csv")))
		return keys[slices.IndexFunc(keys, func(r map[string]string) bool { return r["truth"] == sold["machine"] && r["source"] == source })]["key"]
	}
	names := slices.Sorted(maps.Keys(before))
	h.run("load",
		putFile(t, filepath.Join(t.TempDir(), "PAYMENTS_late.jsonl"), fmt.Appendf(nil,
			`{"event":"L1","transaction":"L1","type":"sale","machine":%q,"time":"2026-03-02T10:00:00+09:00","amount":777,"product":"1","brand":"qr"}`, keyOf(names[1], "host"))),
		putFile(t, filepath.Join(t.TempDir(), "contracts_20260501.csv"), contracts(keyOf(names[2], "field")+",2026/3/1,"+names[3]+",Depot,North,outdoor")))
	h.run("act", "merge", "machine/host:"+keyOf(names[4], "host"), "machine/host:"+keyOf(names[5], "host"), "--reason", "one machine")
	if said := h.fail("partners", "release", "2026-03", "--anyway"); !strings.Contains(said, "released once") {
		t.Errorf("a second release is refused with %s", said)
	}
	backup, restored := filepath.Join(t.TempDir(), "backup"), newHub(t, "")
	h.run("backup", backup)
	restored.run("restore", backup)
	for _, s := range []*testServer{server, restored.serve()} {
		for _, partner := range names[:7] {
			if s.readMarch(admin, "?partner="+partner).text != before[partner].text {
				t.Errorf("%s's March has changed", partner)
			}
		}
	}
	if months := restored.run("partners", "months"); !regexp.MustCompile(`2026-02 +waiting +it may have been released after the backup`).MatchString(months) {
		t.Errorf("a restored hub has\n%s", months)
	}

	// Restating corrects partners' own totals, and shows no other figure that was not shown before.
	h.run("partners", "restate", "2026-03")
	for i, partner := range names[:7] {
		was, now := before[partner], server.readMarch(admin, "?partner="+partner)
		if late := must(strconv.Atoi(now.Total.Sales)) - must(strconv.Atoi(was.Total.Sales)); i == 1 && late != 777 || i == 2 && late >= 0 || i == 3 && late <= 0 || now.RestatedAt == nil {
			t.Errorf("%s's sales changed by %d, on %v", partner, late, now.RestatedAt)
		}
		for _, g := range now.groups {
			var first [2]audit.Published
			if at := slices.IndexFunc(was.groups, func(old shape.GroupIndicators) bool { return old.ID == g.ID }); at >= 0 {
				first = sidesOf(was.groups[at])
			}
			sides := sidesOf(g)
			if fmt.Sprint(sides[1].Totals, sides[1].Cells["cards"], sides[1].Cells["sales"]["hours"]) != fmt.Sprint(first[1].Totals, first[1].Cells["cards"], first[1].Cells["sales"]["hours"]) {
				t.Errorf("%s's comparison went from %v to %v", partner, first[1], sides[1])
			}
			if changed := sides[0].Totals["sales"] != first[0].Totals["sales"]; changed && len(sides[0].Cells["sales"])+len(sides[0].Cells["cards"]) > 0 {
				t.Errorf("%s's changed total is broken down into %v", partner, sides[0].Cells)
			}
		}
	}
}

func TestAMonthIsReleasedOnTrinoIntoABucket(t *testing.T) {
	t.Parallel()
	h, trino, dir := newHub(t, ""), testdb.Trino(t), testdb.Folder(t)
	h.env = []string{"NAYOSE_BLOBS=" + testdb.Bucket(t)}
	must(sample.Write(dir, sample.Options{Machines: 400, Days: 2, Seed: 7, Payments: 1500, PaymentsBefore: 1}))
	h.run("load", dir+"/files")
	h.run("partners", "release", "2026-03", "--anyway", "--trino", trino)
	rows := parseCSV(t, string(readFile(t, dir+"/expected/site-payments.csv")))
	r := h.serve().readMarch(h.token("largest", "role=partner", "partner="+sample.LargestPartner), "")
	groups, compared := trueGroups(rows, h.productNames(dir)), 0
	for _, g := range r.groups {
		checkTrade(t, g.Own, rows, "partner", sample.LargestPartner, "area", g.By[0].Value, "site_kind", g.By[1].Value)
		sides := sidesOf(g)
		for _, finding := range groups[g.By[0].Value+g.By[1].Value].Findings(sample.LargestPartner, sides[0], sides[1]) {
			t.Error(finding)
		}
		compared += len(sides[1].Cells["cards"])
	}
	if compared == 0 {
		t.Errorf("none of %d groups compares its cards", len(r.groups))
	}
}

// contracts returns a sheet of the field service's, whose rows are in ASCII.
func contracts(rows ...string) []byte {
	header := must(must(codepage.Lookup("CP932")).AppendEncode(nil, "管理番号,開始日,オーナーID,契約先名,地域,業態\r\n"))
	return append(header, strings.Join(rows, "\r\n")+"\r\n"...)
}

func TestAServingHubReleasesAMonthOnceItIsWhole(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		dir, h := t.TempDir(), newHub(t, database(t))
		for _, file := range must(txtar.ParseFile("testdata/scripts/partners.txtar")).Files {
			putFile(t, filepath.Join(dir, file.Name), file.Data)
		}
		h.env = append(h.env, "NAYOSE_CONFIG="+dir+"/nayose.yaml")
		h.run(slices.Concat([]string{"load", dir + "/tills_1.csv", dir + "/readers_1.csv"}, glob(t, dir, "*_20260101.csv"))...)
		server, a, b := h.serve(), h.token("a", "role=partner", "partner=A"), h.token("b", "role=partner", "partner=B")
		alerted := func() bool { return strings.Contains(h.run("alert", "list"), "tills has no payment on 2026-03-30") }
		waitUntil(t, "the missing day is an alert", alerted)
		if said := server.expect(http.StatusNotFound, "GET", "/api/v1/indicators/2026-03", a, "").body; !strings.Contains(said, "has not been released") {
			t.Errorf("a partner is told %s", said)
		}
		h.run("load", dir+"/tills_2.csv")
		waitUntil(t, "the month is released", func() bool {
			return strings.Contains(server.expect(http.StatusOK, "GET", "/api/v1/indicators", a, "").body, "2026-03") && !alerted()
		})
		// Both of the machine's numbers count, for whoever had it on the day in Tokyo, and a top-up is no sale.
		for token, want := range map[string]string{a: "Shop 2.35 3 0.783 1", b: "Depot 1 1 1 1"} {
			r := server.readMarch(token, "")
			site := r.sites[0].Items[0]
			if got := fmt.Sprint(site.Name, " ", r.Total.Sales, " ", r.Total.Count, " ", *r.Total.AverageTicket, " ", *site.Own.Machines); got != want || len(r.groups) != 1 {
				t.Errorf("got %s in %d groups, want %s", got, len(r.groups), want)
			}
		}
	})
}
