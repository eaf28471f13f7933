package main

import (
	"bytes"
	"maps"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/internal/sample"
	"github.com/nayose-mdm/nayose/testenv/testkafka"
)

// BenchmarkPublish sends a hub's history, and then a snapshot, to both topics. NAYOSE_BENCH_MACHINES scales it down.
func BenchmarkPublish(b *testing.B) {
	machines := benchMachines(100_000)
	dir, hub := benchSample(b, sample.Options{Machines: machines, Days: 1, Movements: 1})
	h, cluster := &publishingHub{testHub: hub}, testkafka.New(b)
	h.configure("subscribers: {" + kafkaSubscriber(cluster, "all", "role: [admin]", "") + "}\n")
	h.admin = h.token("admin", "role=admin")
	for _, files := range []string{"host/VMMST_*.dat", "sap/ZVMMAS_*", "field/machines_*"} {
		h.run(append([]string{"load"}, glob(b, dir, "files", files)...)...)
	}
	exported, sent := len(parseCSV(b, h.run("export", "machine"))), 0
	for _, phase := range []string{"changes", "snapshot"} {
		if phase == "snapshot" {
			h.run("subscriber", "snapshot", "all")
		}
		resetPeakMemory()
		began := time.Now()
		h.server = h.serve()
		h.await("all", "following")
		took := time.Since(began)
		h.server.stop()
		state, events := h.server.process.ProcessState, len(cluster.Read("all.events"))-sent
		sent += events
		b.ReportMetric(float64(events), phase+"-events")
		b.ReportMetric(float64(events)/took.Seconds(), phase+"-events/s")
		b.ReportMetric(float64((state.UserTime()+state.SystemTime()).Microseconds())/float64(events), phase+"-cpu-µs/event")
		b.ReportMetric(peakMegabytes(h.server.process), phase+"-MB")
	}
	live := map[string]bool{}
	for _, m := range cluster.Read("all.records") {
		live[m.Key] = bytes.Contains(m.Value, []byte(`"retired":false`))
	}
	if maps.DeleteFunc(live, func(_ string, is bool) bool { return !is }); len(live) != exported {
		b.Fatalf("the topic has %d machines, and the export %d", len(live), exported)
	}
}
