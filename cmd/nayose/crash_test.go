package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/testenv/testdb"
	"github.com/nayose-mdm/nayose/testenv/testkafka"
)

// pushChanges has each sender move its own machines in turn to the sites "1", "2" and so on, and sends each IDoc until
// it is acknowledged, as SAP would. It counts those that are.
func pushChanges(t testing.TB, url func() string, token string, senders, machinesEach, rounds int, acknowledged *atomic.Int64) (wait func()) {
	var sending sync.WaitGroup
	for sender := range senders {
		sending.Go(func() {
			for i := range rounds * machinesEach {
				packet := machinePacket(machineIDoc(1+i*senders+sender, 1+sender*machinesEach+i%machinesEach, fmt.Sprint(1+i/machinesEach)))
				for t.Context().Err() == nil {
					reply, err := tryRequest(http.MethodPost, url()+"/api/v1/idoc", token, packet)
					if err == nil && reply.status == http.StatusOK {
						break
					} else if err == nil && reply.status < http.StatusInternalServerError {
						t.Errorf("a push is answered with %d %s", reply.status, reply.body)
						return
					}
					time.Sleep(20 * time.Millisecond)
				}
				// At about a thousand a second, a hub lives long enough to be killed while it applies and publishes too.
				acknowledged.Add(1)
				time.Sleep(10 * time.Millisecond)
			}
		})
	}
	t.Cleanup(sending.Wait)
	return sending.Wait
}

// A siteEvent is what these tests read of an event.
type siteEvent struct {
	Subject string
	Data    struct {
		Version, Previous int64
		Record            struct{ Values map[string]string }
	}
}

func TestNothingIsLostWhileTheHubIsKilledAndTheBrokerIsAway(t *testing.T) {
	const senders, machinesEach = 16, 25
	t.Parallel()
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		t.Parallel()
		cluster, plain := testkafka.New(t), newHub(t, database(t))
		rounds, kills := 25, 50
		if plain.database != "" { // A start takes longer there, and the test of replicas kills more.
			rounds, kills = 5, 10
		}
		changes := senders * machinesEach * rounds
		plain.configure(fmt.Sprintf("subscribers: {all: {subject: {role: [admin]}, start: history, kafka: {brokers: [%q], events: events, records: records}}}\n", cluster.Address))
		h := servePort(plain)
		var url atomic.Value
		var acknowledged atomic.Int64
		url.Store(h.server.url)
		wait := pushChanges(t, func() string { return url.Load().(string) }, h.sap, senders, machinesEach, rounds, &acknowledged)

		dice := rand.New(rand.NewPCG(1, 2))
		for kill := range kills {
			// Each falls at a random point of its own share of the changes.
			due := int64(float64(changes) * (float64(kill) + dice.Float64()) / float64(kills+2))
			for acknowledged.Load() < due && !t.Failed() {
				time.Sleep(time.Duration(dice.IntN(2000)) * time.Microsecond)
			}
			switch kill % 20 {
			case 5:
				cluster.Stop()
			case 9:
				cluster.Start()
			}
			h.server.kill()
			h.server = h.serve()
			url.Store(h.server.url)
		}
		// One outage begins and ends within a process's life.
		cluster.Stop()
		wait()
		h.awaitApplied()
		cluster.Start()

		exported := parseCSV(t, h.run("export", "machine"))
		waitUntil(t, "all is published", func() bool {
			var s struct {
				State  string
				Behind int
			}
			must(0, json.Unmarshal([]byte(h.server.expect(http.StatusOK, http.MethodGet, "/api/v1/subscribers/all", h.admin, "").body), &s))
			return s.State == "following" && s.Behind == 0
		})
		sites, last := map[string][]string{}, map[string]siteEvent{}
		for _, message := range cluster.Read("events") {
			var e siteEvent
			must(0, json.Unmarshal(message.Value, &e))
			if held := last[message.Key].Data.Version; e.Data.Version <= held {
				continue // It was sent again, after a kill.
			} else if e.Data.Previous != held {
				t.Fatalf("after version %d comes %s", held, message.Value)
			}
			sites[message.Key], last[message.Key] = append(sites[message.Key], e.Data.Record.Values["site"]), e
		}
		var want []string
		for round := range rounds {
			want = append(want, fmt.Sprint(1+round))
		}
		if len(exported) != senders*machinesEach || len(last) != len(exported) {
			t.Fatalf("%d machines are exported, and %d published", len(exported), len(last))
		}
		for _, row := range exported {
			if !slices.Equal(sites[row["id"]], want) {
				t.Errorf("%s went to the sites %v", row["id"], sites[row["id"]])
			}
			for attribute, value := range row {
				if copied := last[row["id"]].Data.Record.Values[attribute]; attribute != "id" && copied != value {
					t.Errorf("%s has the %s %q, and its copy %q", row["id"], attribute, value, copied)
				}
			}
		}
		if said := h.run("verify"); !strings.Contains(said, counted(changes, "load")) {
			t.Errorf("verify says %s", said)
		}
		h.run("audit", "verify")
	})
}
