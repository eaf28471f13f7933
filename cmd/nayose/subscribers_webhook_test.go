package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/testenv/testdb"
)

func TestWebhooksAreSignedOrderedAndSteered(t *testing.T) {
	t.Parallel()
	old, rotated, picky := newHookReceiver(t, firstSecret), newHookReceiver(t, secondSecret), newHookReceiver(t, firstSecret)
	var asked []time.Time
	rotated.answering(func(header http.Header, events []sentEvent) int {
		if asked = append(asked, time.Now()); len(asked) == 1 {
			header.Set("Retry-After", "1")
			return http.StatusTooManyRequests
		} else if len(events) > 2 {
			return http.StatusRequestEntityTooLarge
		}
		return http.StatusOK
	})
	picky.answering(func(_ http.Header, events []sentEvent) int {
		if slices.ContainsFunc(events, func(e sentEvent) bool { return strings.Contains(e.text, `"name":"Baba"`) }) {
			return http.StatusUnprocessableEntity
		}
		return http.StatusOK
	})
	h := newPublishingHub(t, "", "")
	h.load("depots", "D1,Ueno")
	h.apply(old.hook("old", "subject: {role: [admin]}, start: history", "") + rotated.hook("rotated", "subject: {role: [admin]}", "batch: 10") +
		picky.hook("picky", "subject: {role: [admin]}, start: nothing, entities: [customer]", "batch: 10"))
	h.load("erp", "1,Aoki,T1,east,D1,,", "2,Baba,T2,east,D1,,", "3,Chiba,T3,east,D1,,")
	h.load("depots", "D1,Ueno Park")
	h.load("erp", "2,Baba Ltd,T2,east,D1,,")
	h.server = h.serve()

	held := h.await("picky", "held")
	h.await("old", "following")
	h.await("rotated", "following")
	changes := []string{"created customer-2", "created customer-3", "created customer-4", "updated depot-1", "updated customer-3"}
	checkKinds(t, old.taken(), append([]string{"created depot-1"}, changes...)...)
	checkKinds(t, rotated.taken(), append([]string{"snapshot depot-1"}, changes...)...)
	h.checkEvents(h.admin, rotated.taken())
	if waited := asked[1].Sub(asked[0]); waited < time.Second {
		t.Errorf("Retry-After was heeded for only %v", waited)
	}

	wayOn := "nayose subscriber skip picky " + held.Trouble.Event
	waitUntil(t, "the alert gives the way on", func() bool { return strings.Contains(h.server.log(), wayOn) })
	if list := h.run("subscriber", "list"); held.Behind != 4 || !strings.Contains(list, "customer-3: ") || !strings.Contains(list, "answered 422") {
		t.Errorf("the held subscriber is %+v, and listed as\n%s", held, list)
	}
	partner := h.token("partner", "role=partner")
	h.server.expect(http.StatusForbidden, "GET", "/api/v1/subscribers", partner, "")
	h.server.expect(http.StatusForbidden, "POST", "/api/v1/subscribers/picky/skip?event="+held.Trouble.Event, partner, "")
	h.server.expect(http.StatusNotFound, "POST", "/api/v1/subscribers/none/pause", h.admin, "")
	h.server.expect(http.StatusConflict, "POST", "/api/v1/subscribers/picky/skip?event=1-1", h.admin, "")
	h.server.expect(http.StatusUnprocessableEntity, "POST", "/api/v1/subscribers/old/replay?from=99", h.admin, "")
	h.server.expect(http.StatusOK, "POST", "/api/v1/subscribers/picky/skip?event="+held.Trouble.Event, h.admin, "")
	h.await("picky", "following")
	checkKinds(t, picky.taken(), "created customer-2", "created customer-4", "updated customer-3")
	_, gaps := followed(picky.taken())
	checkKinds(t, gaps, "updated customer-3")

	h.run("subscriber", "replay", "old", "5")
	h.await("old", "following")
	if events := old.taken(); len(events) != 8 || events[6].text != events[4].text || events[7].text != events[5].text {
		t.Errorf("the replay gave %v", events)
	}

	old.answering(func(http.Header, []sentEvent) int { return http.StatusGone })
	h.load("depots", "D2,Kanda")
	h.await("old", "paused")
	old.answering(nil)
	waitUntil(t, "the paused subscriber lags", func() bool { s := h.status("old"); return s.Behind == 1 && s.LagSeconds >= 2 })
	h.run("subscriber", "resume", "old")
	h.await("old", "following")
	h.checkEvents(h.admin, old.taken())

	log := h.run("audit", "list")
	for _, entry := range []string{"skip_event", "event " + held.Trouble.Event + " of revision 4", "replay_subscriber", "pause_subscriber", "resume_subscriber"} {
		if !strings.Contains(log, entry) {
			t.Errorf("the audit log lacks %q:\n%s", entry, log)
		}
	}
	if served := h.server.expect(http.StatusOK, "GET", "/api/v1/events/schema", partner, ""); served.body != string(readFile(t, "../../docs/events.schema.json")) {
		t.Errorf("the schema is served as %s", served.body)
	}
}

// takingOnly makes a receiver take so many more events, and then ask for time.
func (r *hookReceiver) takingOnly(n int) {
	r.answering(func(header http.Header, events []sentEvent) int {
		if n -= len(events); n < 0 {
			header.Set("Retry-After", "1")
			return http.StatusServiceUnavailable
		}
		return http.StatusOK
	})
}

func TestASnapshotIsOfOneRevisionAndResumes(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		t.Parallel()
		r, h := newHookReceiver(t, firstSecret), newPublishingHub(t, database(t), "")
		rows := func(name string) (rows []string) {
			for i := range 600 {
				rows = append(rows, fmt.Sprintf("%d,%s,T%[1]d,east,,,", i+1, name))
			}
			return rows
		}
		h.load("erp", rows("Before")...)
		h.apply(r.hook("copy", "subject: {role: [admin]}", "batch: 100"))
		r.takingOnly(200)
		h.server = h.serve()
		h.await("copy", "failing")
		h.server.kill()
		h.load("erp", rows("After")[550:]...)
		if refusal := h.fail("subscriber", "replay", "copy", "1"); !strings.Contains(refusal, "being sent a snapshot") {
			t.Errorf("a replay in a snapshot gave %s", refusal)
		}
		r.answering(nil)
		h.server = h.serve()
		h.await("copy", "following")
		events := r.taken()
		if h.checkEvents(h.admin, events); len(events) != 650 {
			t.Fatalf("600 records and 50 changes came as %d events", len(events))
		}
		for _, e := range events[:600] {
			if e.Type != "nayose.record.snapshot" || e.Data.Revision != 2 || strings.Contains(e.text, "After") {
				t.Fatalf("the snapshot has %s", e.text)
			}
		}
	})
}

// After a replay, as after a crash, the subscriber holds more than its saved place says.
func TestPolicyChangesPutRightWhatWasSentPastThePlace(t *testing.T) {
	t.Parallel()
	r := newHookReceiver(t, firstSecret)
	of := func(bottlers string) string {
		return r.hook("copy", "subject: {role: [partner], bottler: ["+bottlers+"]}", "")
	}
	h := newPublishingHub(t, "", of("east"))
	h.load("erp", "1,Aoki,T1,east,,,", "2,Baba,T2,west,,,", "3,Chiba,T3,west,,,", "4,Doi,T4,north,,,")
	h.load("erp", "5,Endo,T5,east,,,")
	h.server = h.serve()
	h.await("copy", "following")
	h.server.stop()
	h.run("subscriber", "replay", "copy", "3")

	// The second change comes when only part of the first has been sent.
	h.apply(of("west"))
	h.load("erp", "6,Fujii,T6,east,,,")
	r.takingOnly(2)
	h.server = h.serve()
	h.await("copy", "failing")
	h.server.stop()
	h.apply(of("north"))
	r.answering(nil)
	h.server = h.serve()
	h.await("copy", "following")
	h.checkEvents(h.token("north", "role=partner", "bottler=north"), r.taken())
	checkKinds(t, r.taken(), "created customer-1", "created customer-5", "left customer-1", "entered customer-2",
		"left customer-1", "left customer-2", "left customer-3", "entered customer-4", "left customer-5")

	h.apply(r.hook("copy", "subject: {role: [nobody]}", ""))
	h.await("copy", "blind")
	if records, _ := followed(r.taken()); len(records) > 0 {
		t.Errorf("a subscriber that may read nothing keeps %v", records)
	}
}

func TestAnEventNamesOnlyItsOwnLoads(t *testing.T) {
	t.Parallel()
	h := newPublishingHub(t, "", "")
	h.load("erp", "1,Aoki,T1,east,,,", "2,Baba,T2,east,,,")
	h.load("crm", "a,Aoki,T1,x")
	dir := t.TempDir()
	putFile(t, dir+"/erp_20260201.csv", []byte("id,name,tax,owner,depot,segment,credit\n2,Baba Ltd,T2,east,,,\n"))
	putFile(t, dir+"/crm_20260201.csv", []byte("id,name,tax,labels\na,Aoki,T1,y\n"))
	h.run("load", dir)
	h.server = h.serve()
	var feed struct {
		Items []struct {
			Revision int
			Loads    []int
		}
	}
	h.get("/changes", h.admin, &feed)
	if a, b := feed.Items[3], feed.Items[4]; a.Revision != b.Revision || len(a.Loads) != 1 || len(b.Loads) != 1 || a.Loads[0] == b.Loads[0] {
		t.Errorf("two loads in one revision gave %+v and %+v", a, b)
	}
}
