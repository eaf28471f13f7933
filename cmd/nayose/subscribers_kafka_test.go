package main

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testdb"
	"github.com/nayose-mdm/nayose/testenv/testkafka"
)

// kafkaSubscriber writes the topics NAME.events and NAME.records.
func kafkaSubscriber(cluster *testkafka.Cluster, name, claims, more string) string {
	return fmt.Sprintf("%s: {subject: {%s}, kafka: {brokers: [%q], events: %[1]s.events, records: %[1]s.records, %[4]s}},", name, claims, cluster.Address, more)
}

// ofRecord returns one ID's events, without repeats.
func ofRecord(events []sentEvent, id string) (own []sentEvent) {
	for _, e := range events {
		if e.Subject == id && !slices.ContainsFunc(own, func(other sentEvent) bool { return other.ID == e.ID }) {
			own = append(own, e)
		}
	}
	return own
}

func TestKafkaSubscribersFollowTheirViews(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		t.Parallel()
		cluster := testkafka.New(t)
		subscribers := func(claims string) string {
			return kafkaSubscriber(cluster, "all", "role: [admin]", "") + kafkaSubscriber(cluster, "east", "role: [partner], "+claims, "")
		}
		h := newPublishingHub(t, database(t), "")
		h.load("erp", "1,Aoki,T1,east,D1,retail,777001.5", "2,Baba-west,T2,west,D1,trade,777002")
		h.load("depots", "D1,Ueno")
		h.apply(subscribers("bottler: [east]"))
		h.load("crm", "a,Aoki-crm,T9,x-crm;y-crm")
		h.server = h.serve()
		check := func(token string) (all, east []sentEvent) {
			t.Helper()
			h.await("all", "following")
			h.await("east", "following")
			all, east = eventsIn(t, cluster, "all.events"), eventsIn(t, cluster, "east.events")
			h.checkEvents(h.admin, all)
			h.checkEvents(token, east)
			h.checkCopy(h.admin, compacted(t, cluster, "all.records"))
			h.checkCopy(token, compacted(t, cluster, "east.records"))
			return all, east
		}
		eastern := h.token("east", "role=partner", "bottler=east")
		check(eastern)

		cluster.Stop()
		h.load("crm", "a,Aoki-crm,T1,x-crm;y-crm")
		h.load("erp", "1,Aoki,T1,east,D1,retail,777003")
		if s := h.await("all", "failing"); s.Behind == 0 {
			t.Errorf("without its broker, the subscriber is %+v", s)
		}
		cluster.Start()
		h.load("erp", "1,Aoki Ltd,T1,east,D1,trade,777003", "2,Baba,T2,east,D1,trade,777002", "3,Chiba,T3,east,,,")
		h.load("crm", "a,Aoki-crm,T9,x-crm;y-crm")
		h.load("erp", "2,Baba-west,T2,west,D1,trade,777002", "3,gone,T3,east,,,")
		h.load("erp", "4,Doi,T4,east,,,")
		h.server.kill()
		h.run("load", "undo", "9", "--reason", "sent by mistake")
		h.server = h.serve()
		all, east := check(eastern)
		checkKinds(t, ofRecord(all, "customer-4"), "created customer-4", "merged customer-4", "split customer-4")
		checkKinds(t, ofRecord(all, "customer-5"), "created customer-5", "retired customer-5")
		checkKinds(t, ofRecord(all, "customer-6"), "created customer-6", "removed customer-6")
		checkKinds(t, ofRecord(east, "customer-2"), "entered customer-2", "left customer-2")
		aoki := ofRecord(east, "customer-1")
		if checkKinds(t, aoki, "snapshot customer-1", "updated customer-1"); t.Failed() {
			return
		}
		const changes = `[{"field":"name","old":"Aoki","new":"Aoki Ltd"},{"field":"segment","from":"2026-01-06","old":"retail","new":"trade"}]`
		if got := aoki[1].Data; string(got.Changes) != changes || got.Previous != aoki[0].Data.Version {
			t.Errorf("after hidden changes, %s is followed by %s", aoki[0].text, aoki[1].text)
		}
		for _, m := range append(cluster.Read("east.events"), cluster.Read("east.records")...) {
			for _, hidden := range []string{"crm", "west", "77700", "credit", "customer-4"} {
				if strings.Contains(m.Key+string(m.Value), hidden) {
					t.Errorf("the partner was sent %q: %s", hidden, m.Value)
				}
			}
		}

		h.apply(subscribers("bottler: [west]"))
		western := h.token("west", "role=partner", "bottler=west")
		after, east := check(western)
		checkKinds(t, ofRecord(east, "customer-1")[2:], "left customer-1")
		checkKinds(t, ofRecord(east, "customer-2")[2:], "entered customer-2")
		if len(after) != len(all) || len(ofRecord(east, "depot-3")) != 1 {
			t.Errorf("records that look the same were sent again: %v %v", after, east)
		}

		var head struct{ Cursor string }
		h.get("/revision", western, &head)
		h.apply(subscribers("bottler: [west]"), "name: admins", "name: operators")
		h.server.expect(http.StatusOK, "GET", "/api/v1/changes?cursor="+head.Cursor, western, "")
		h.apply(subscribers("bottler: [west]"), ", tags: [finance]", "", "segment: {type: text,", "segment: {type: text, tags: [finance],")
		_, east = check(western)
		if baba := ofRecord(east, "customer-2")[3:]; len(baba) != 1 || baba[0].Data.Cause != "policy" || strings.Contains(baba[0].text, "trade") {
			t.Errorf("a change of tags gave %v", baba)
		}
		number, _, _ := strings.Cut(head.Cursor, "-")
		for _, cursor := range []string{head.Cursor, number} {
			if reply := h.server.expect(http.StatusConflict, "GET", "/api/v1/changes?cursor="+cursor, western, ""); !strings.Contains(reply.body, "from no cursor") {
				t.Errorf("the refusal is %s", reply.body)
			}
		}
		h.server.expect(http.StatusOK, "GET", "/api/v1/changes?cursor="+number, h.admin, "")
	})
}

func TestKafkaTopicsAreFitToKeepRecords(t *testing.T) {
	t.Parallel()
	cluster := testkafka.New(t, kfake.SeedTopics(1, "timed.records"), kfake.BrokerConfigs(map[string]string{"message.max.bytes": "4000"}))
	h := newPublishingHub(t, "", kafkaSubscriber(cluster, "timed", "role: [admin]", "")+kafkaSubscriber(cluster, "all", "role: [admin]", "partitions: 1"))
	h.load("erp", "1,Aoki,T1,east,,,", "2,"+strings.Repeat("B", 4000)+",T2,east,,,", "3,Chiba,T3,east,,,")
	h.server = h.serve()
	if s := h.await("timed", "failing"); !strings.Contains(s.Trouble.Cause, "timed.records has cleanup.policy=delete") || cluster.Read("timed.records") != nil {
		t.Errorf("a topic that would lose records gave %+v", s)
	}
	held := h.await("all", "held").Trouble
	if held.Record != "customer-2" || !strings.Contains(held.Cause, "Too Large") {
		t.Errorf("an event that is too large gave %+v", held)
	}
	h.run("subscriber", "skip", "all", held.Event)
	h.load("erp", "2,Baba,T2,east,,,")
	// The next event has the long name as its old value.
	waitUntil(t, "it is held again", func() bool { return !slices.Contains([]string{"", held.Event}, h.status("all").Trouble.Event) })
	h.run("subscriber", "snapshot", "all")
	h.await("all", "following")
	h.checkEvents(h.admin, eventsIn(t, cluster, "all.events"))

	sent := len(cluster.Read("all.records"))
	h.server.expect(http.StatusOK, "POST", "/api/v1/subscribers/all/replay?from=2", h.admin, "")
	if h.await("all", "held"); len(cluster.Read("all.records")) != sent {
		t.Error("a replay put old records in the compacted topic")
	}
	h.run("subscriber", "snapshot", "all")
	h.await("all", "following")
	must(cluster.Client().DeleteTopics(t.Context(), &kafkago.DeleteTopicsRequest{Topics: []string{"all.records"}}))
	h.server.stop()
	h.server = h.serve()
	waitUntil(t, "a lost topic is filled again", func() bool { return len(cluster.Read("all.records")) == 3 })
	h.checkCopy(h.admin, compacted(t, cluster, "all.records"))
}

func TestKafkaSignsInOverTLS(t *testing.T) {
	t.Parallel()
	authority := certify(t, "authority", nil)
	trusted := putFile(t, filepath.Join(t.TempDir(), "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Certificate[0]}))
	mechanisms := map[string]string{"plain": "PLAIN", "short": "SCRAM-SHA-256", "long": "SCRAM-SHA-512"}
	options := []kfake.Opt{kfake.EnableSASL(), kfake.TLS(&tls.Config{Certificates: []tls.Certificate{*certify(t, "broker", authority)}})}
	for user, mechanism := range mechanisms {
		options = append(options, kfake.Superuser(mechanism, user, "open sesame"))
	}
	cluster := testkafka.New(t, options...)
	subscriber := func(name, trust, mechanism, user, password string) string {
		return kafkaSubscriber(cluster, name, "role: [admin]", fmt.Sprintf("tls: {%s}, sasl: {mechanism: %s, user: %s, password: {env: %s}}", trust, mechanism, user, password))
	}
	subscribers := subscriber("wrong", "ca: "+trusted, "PLAIN", "plain", "FIRST") + subscriber("wary", "", "PLAIN", "plain", "PASSWORD")
	for user, mechanism := range mechanisms {
		subscribers += subscriber(user, "ca: "+trusted, mechanism, user, "PASSWORD")
	}
	h := newPublishingHub(t, "", subscribers)
	h.load("depots", "D1,Ueno")
	h.server = h.serve()
	for user := range mechanisms {
		h.await(user, "following")
	}
	if s := h.await("wary", "failing"); !strings.Contains(s.Trouble.Cause, "certificate") {
		t.Errorf("an unknown authority gave %+v", s)
	}
	if s := h.await("wrong", "failing"); s.Behind != 1 || strings.Contains(s.Trouble.Cause+h.server.log(), firstSecret) {
		t.Errorf("a wrong password gave %+v", s)
	}
}

func TestKcatReadsWhatIsPublished(t *testing.T) {
	t.Parallel()
	program, cluster := testenv.Program(t, "kcat"), testkafka.New(t, kfake.SeedTopics(6, "java"))
	kcat := func(input string, args ...string) []string {
		cmd := exec.CommandContext(t.Context(), program, append([]string{"-b", cluster.Address}, args...)...)
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("kcat %v: %v", args, err)
		}
		return slices.Collect(strings.Lines(string(out)))
	}
	h := newPublishingHub(t, "", kafkaSubscriber(cluster, "all", "role: [admin]", ""))
	var rows []string
	for i := range 30 {
		rows = append(rows, fmt.Sprintf("%d,青木商店,T%[1]d,east,,,", i+1))
	}
	h.load("erp", rows...)
	h.load("erp", "30,青木商店,T1,east,,,")
	h.server = h.serve()
	h.await("all", "following")
	consume := func(topic, format string) []string { return kcat("", "-C", "-e", "-q", "-t", topic, "-f", format+`\n`) }

	var events []sentEvent
	var keys string
	for _, line := range consume("all.events", "%h %s") {
		text, typed := strings.CutPrefix(line, "content-type=application/cloudevents+json; charset=utf-8 ")
		if !typed {
			t.Fatalf("kcat read %s", line)
		}
		events = append(events, decodeSent(t, []byte(text)))
		keys += events[len(events)-1].Subject + ":x\n"
	}
	h.checkEvents(h.admin, events)
	merged := events[slices.IndexFunc(events, func(e sentEvent) bool { return e.Type == "nayose.record.merged" })].Subject
	if sizes := consume("all.records", "%k %S"); !slices.Contains(sizes, merged+" -1\n") {
		t.Errorf("the merged ID has no tombstone: %q", sizes)
	}
	kcat(keys, "-P", "-t", "java", "-K", ":", "-X", "partitioner=murmur2")
	checkSame(t, slices.Sorted(slices.Values(consume("all.events", "%k %p"))), slices.Sorted(slices.Values(consume("java", "%k %p"))))
}
