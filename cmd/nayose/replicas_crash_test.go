package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testdb"
	"github.com/nayose-mdm/nayose/testenv/testserver"
)

func TestReplicasOutliveAKillAndACrashOfPostgreSQL(t *testing.T) {
	t.Parallel()
	scenario, env := testenv.Shared(t, "rollout"), []string{"NAYOSE_BLOBS=" + testdb.Bucket(t), "NAYOSE_TRINO=" + testdb.Trino(t)}
	postgres := testserver.NewPostgres(t)
	h := newHub(t, postgres.URL)
	h.env = env
	p := servePair(h)

	// Each sender moves a machine of its own to the sites "1", "2" and so on, while a reader follows the change feed.
	var moves [4]int
	var sending, reading sync.WaitGroup
	var sent, applied atomic.Bool
	var followed []followedEvent
	t.Cleanup(func() { sending.Wait(); reading.Wait() })
	for sender := range moves {
		sending.Go(func() {
			for n := &moves[sender]; !sent.Load() && t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
				*n++
				p.insist(http.MethodPost, "/api/v1/idoc", p.sap, machinePacket(machineIDoc(*n*len(moves)+sender, 1+sender, strconv.Itoa(*n))))
			}
		})
	}
	reading.Go(func() { followed = p.follow(applied.Load) })

	files, loads := uploads(t, filepath.Join(scenario, "files")), map[int64]bool{}
	for i, file := range files {
		var load listedLoad
		must(0, json.Unmarshal([]byte(p.insist(http.MethodPost, file[0], p.admin, file[1])), &load))
		switch loads[load.ID] = true; i {
		case len(files) / 6, len(files) * 4 / 6:
			// Each replica is lost in its turn, with its folder.
			lost := &p.servers[2*i/len(files)]
			lost.Load().kill()
			lost.Store(h.replica().serve())
		case len(files) * 2 / 6, len(files) * 5 / 6:
			before := p.putOff.Load()
			postgres.Crash()
			waitUntil(t, "senders are put off", func() bool { return p.putOff.Load() > before+20 || t.Failed() })
			postgres.Start()
		}
	}
	sent.Store(true)
	sending.Wait()
	p.awaitApplied()
	applied.Store(true)
	if reading.Wait(); t.Failed() {
		return
	}

	for id := range loads {
		var load listedLoad
		if must(0, json.Unmarshal([]byte(p.insist(http.MethodGet, fmt.Sprint("/api/v1/loads/", id), p.admin, "")), &load)); load.Status != "applied" {
			t.Errorf("an acknowledged file is %+v", load)
		}
	}
	if !slices.Equal(followed, p.follow(applied.Load)) || !slices.IsSortedFunc(followed, func(a, b followedEvent) int { return cmp.Compare(a.Revision, b.Revision) }) {
		t.Error("the change feed, as it was followed, is not what it is now")
	}
	events, machines := map[string]int{}, map[string]map[string]string{}
	for _, e := range followed {
		events[e.ID]++
	}
	for _, row := range parseCSV(t, h.run("export", "machine")) {
		machines[row["serial"]] = row
	}
	for sender, n := range moves {
		if m := machines[fmt.Sprintf("HK%07d", 1+sender)]; m["site"] != strconv.Itoa(n) || events[m["id"]] != n {
			t.Errorf("after %d acknowledged moves, a machine has %d events and is %v", n, events[m["id"]], m)
		}
	}
	t.Logf("%d files, %v moves, %d events, %d answers of 503\n%s", len(loads), moves, len(followed), p.putOff.Load(), h.run("verify"))
	h.run("audit", "verify")
	h.checkRollout(filepath.Join(scenario, "expected"))
	if kept := must(os.ReadDir(h.data)); len(kept) != 2 || kept[0].Name() != "cache" || kept[1].Name() != "partial" {
		t.Errorf("a replica's folder holds %v", kept)
	}
}

// checkRollout holds a hub to the scenario's clusters, at the precision and recall that it asks for, and to every write-off line.
func (h *testHub) checkRollout(expected string) {
	h.Helper()
	key := func(row map[string]string) string {
		if row["entity"] != "product" || row["source"] != "host" {
			delete(row, "valid_from") // No other key is used twice.
		}
		return row["entity"] + row["source"] + strings.TrimLeft(row["key"], "0") + row["valid_from"]
	}
	golden := map[string]string{}
	for _, row := range parseCSV(h, h.run("export", "crosswalk")) {
		golden[key(row)] = row["golden_id"]
	}
	// Each key makes a pair with every earlier one that has its ID, its label, or both.
	var found, actual, right float64
	byID, byLabel, byBoth := map[string]float64{}, map[string]float64{}, map[[2]string]float64{}
	for _, row := range parseCSV(h, string(readFile(h, filepath.Join(expected, "crosswalk.csv")))) {
		id, label := golden[key(row)], row["truth"]
		if id == "" {
			h.Fatalf("the crosswalk lacks %v", row)
		}
		found, actual, right = found+byID[id], actual+byLabel[label], right+byBoth[[2]string{id, label}]
		byID[id]++
		byLabel[label]++
		byBoth[[2]string{id, label}]++
	}
	if right < 0.999*found || right < 0.995*actual {
		h.Errorf("of %v pairs that are found and %v that are real, %v are right", found, actual, right)
	}
	got, want := parseCSV(h, h.writeOffs()), parseCSV(h, string(readFile(h, filepath.Join(expected, "writeoff-2026-03.csv"))))
	lines := map[string]map[string]string{}
	for _, line := range got {
		lines[line["source"]+line["line_id"]] = line
	}
	for _, wanted := range want {
		line := lines[wanted["source"]+wanted["line_id"]]
		for column, value := range wanted {
			if id := line[column+"_id"]; line[column] != value && byBoth[[2]string{id, value}] == 0 || id != "" && value == "" {
				h.Fatalf("the %s of %v should be as in %v", column, line, wanted)
			}
		}
	}
	if len(got) != len(want) {
		h.Errorf("got %d write-off lines, want %d", len(got), len(want))
	}
}
