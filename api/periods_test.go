package api

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const march = "period=2026-03"

func amountAt(a answer, path string) int { return must(strconv.Atoi(a.at(path).String())) }

func TestDrillingDownAddsUp(t *testing.T) {
	finance := loadedSite(t).as("finance")
	summary := finance.get("/writeoffs/summary?"+march).is(http.StatusOK).has("open", "true", "priorPeriod", "2026-02")
	wanted, query := amountAt(summary, "total.amount"), march
	for _, step := range [][2]string{{"bottler", "bottler"}, {"branch", "branch"}, {"route", "party.id"}, {"machine", "party.id"}} {
		items, sum := finance.all("/writeoffs/breakdown?"+query+"&by="+step[0]), 0
		for _, item := range items {
			sum += amountAt(item, "total.amount")
		}
		if sum != wanted {
			t.Fatalf("%s by %s comes to %d, not %d", query, step[0], sum, wanted)
		}
		wanted, query = amountAt(items[0], "total.amount"), query+"&"+step[0]+"="+items[0].at(step[1]).String()
	}
	for _, line := range finance.all("/writeoffs/lines?" + query) {
		if line.at("status").String() == "valued" {
			wanted -= amountAt(line, "amount")
		}
	}
	if wanted != 0 {
		t.Errorf("the lines of %s leave %d over", query, wanted)
	}
	finance.get("/writeoffs/exceptions?"+march).has("total", summary.at("exceptions").String(), "items.0.counted", "false")
	finance.get("/writeoffs/summary?" + march + "&branch=nowhere").is(http.StatusNotFound)
	finance.ask(`{ writeOffSummary(of: {period: "2026-03"}) { total { amount } } writeOffLines(of: {period: "2026-03"}, first: 1) { pageInfo { hasNextPage } } }`).
		has("data.writeOffSummary.total.amount", summary.at("total.amount").String(), "data.writeOffLines.pageInfo.hasNextPage", "true")
}

func TestABottlerClosesItsOwnMonthAndAClosedMonthKeepsToEachView(t *testing.T) {
	s := loadedSite(t)
	first, second, north := s.as("finance", "bottler=east"), s.as("finance", "bottler=east"), s.as("finance", "bottler=north")
	branch := s.as("finance", "branch="+first.get("/writeoffs/breakdown?by=branch&"+march).at("items.0.branch").String())
	readers, lines := []client{first, north, branch, s.as("auditor")}, func(c client) string { return c.get("/reports/writeoff?format=csv&" + march).is(http.StatusOK).text }
	var before []string
	for _, reader := range readers {
		before = append(before, lines(reader))
	}

	const request = `{"month": "2026-03", "bottler": "east", "override": "known gaps"}`
	for _, stranger := range []client{north, branch, s.as("auditor"), s.as("steward")} {
		stranger.post("/closes", request).is(http.StatusForbidden)
	}
	first.post("/closes", `{"month": "2026-03", "bottler": "east"}`).is(http.StatusConflict).says("unvalued lines")
	first.post("/closes", request).is(http.StatusAccepted).has("id", "1", "status", "waiting")
	first.post("/closes/1/approve", "").is(http.StatusForbidden)
	north.post("/closes/1/approve", "").is(http.StatusNotFound)
	second.ask(`mutation { approveClose(id: 1) { status reference } }`).has("data.approveClose.status", "closed", "data.approveClose.reference", "WO202603-1000")

	for i, reader := range readers {
		if lines(reader) != before[i] {
			t.Errorf("closing changed what reader %d sees", i)
		}
	}
	first.get("/writeoffs/summary?"+march).has("open", "false", "closes.0", "1")
	north.get("/writeoffs/summary?"+march).has("open", "true", "closes", "[]")
	north.get("/writeoffs/summary?bottler=east&" + march).is(http.StatusForbidden)
	first.get("/reports/journals/1").is(http.StatusOK).says("WO202603-1000,1000,2026-03-31,JPY,1,")
	for _, stranger := range []client{north, branch} {
		stranger.get("/reports/journals/1").is(http.StatusNotFound)
		if listed := stranger.get("/closes").String(); listed != "[]" {
			t.Errorf("a stranger gets %s", listed)
		}
	}
	s.as("auditor").get("/audit?event=approve_close").has("items.0.object", "close 1")
}

func TestFinanceEntersAndUndoesAMissingCostButIsNoSteward(t *testing.T) {
	s := loadedSite(t)
	finance, admin := s.as("finance"), s.as("admin")
	unknown := finance.get("/writeoffs/exceptions?"+march).has("items.0.kind", "unknown_product").at("items.0.line.productKey").String()
	product := admin.post("/acts", `{"kind": "create", "entity": "product", "values": {"name": "New tea"}, "reason": "missing"}`).is(http.StatusCreated).at("result").String()
	admin.post("/acts", fmt.Sprintf(`{"kind": "map_key", "entity": "product", "ids": [%q], "keys": [{"source": "host", "key": %q}], "reason": "missing"}`,
		product, unknown)).is(http.StatusCreated)
	unvalued := func() int { return amountAt(finance.get("/writeoffs/summary?"+march), "total.unvalued") }
	before, entry := unvalued(), fmt.Sprintf(`{"product": %q, "cost": "55.5", "from": "2026-03-01", "to": "2026-03-31", "reason": "an invoice"}`, product)
	s.as("auditor").post("/costs", entry).is(http.StatusForbidden)
	act := finance.post("/costs", entry).is(http.StatusCreated).at("id").String()
	if unvalued() >= before {
		t.Error("the cost valued no line")
	}
	finance.post("/costs", entry).is(http.StatusConflict)
	finance.post("/acts", fmt.Sprintf(`{"kind": "pin", "entity": "product", "ids": [%q], "values": {"cost": "1", "cost_per": "1"},
		"from": "2026-03-01", "to": "2026-03-31", "reason": "cheaper"}`, product)).is(http.StatusForbidden)
	if finance.post("/acts/"+act+"/undo", `{"reason": "the wrong invoice"}`).is(http.StatusCreated); unvalued() != before {
		t.Error("the undo left the cost")
	}
}

func TestAKeptWorkbookIsOnlyForTheViewThatItWasBuiltFor(t *testing.T) {
	s := loadedSite(t)
	var serving sync.WaitGroup
	serving.Go(func() { s.hub.Run(t.Context()) })
	t.Cleanup(serving.Wait)
	east := s.as("finance", "bottler=east")
	east.post("/workbooks", `{"period": "2026-03", "lang": "ja"}`).is(http.StatusAccepted).has("id", "1")
	for deadline := time.Now().Add(time.Minute); east.get("/workbooks/1").at("status").String() != "ready"; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal(east.get("/workbooks/1").text)
		}
	}
	east.post("/workbooks", `{"period": "2026-03", "lang": "ja"}`).has("id", "1", "percent", "100")
	kept := s.as("finance", "bottler=east").get("/reports/workbooks/1").is(http.StatusOK).text
	if !strings.HasPrefix(kept, "PK") || kept != east.get("/reports/writeoff?lang=ja&"+march).text {
		t.Error("the kept workbook is not the one that the subject gets directly")
	}
	for _, other := range []client{s.as("finance", "bottler=north"), s.as("finance")} {
		other.get("/reports/workbooks/1").is(http.StatusNotFound)
		other.get("/workbooks").has("items", "[]")
	}
	east.post("/workbooks", `{"period": "2026-03", "bottler": "north"}`).is(http.StatusForbidden)
}
