//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/nayose-mdm/nayose/internal/sample"
	"github.com/nayose-mdm/nayose/testenv/testkafka"
)

// timings are in milliseconds, and safe for concurrent use.
type timings struct {
	mutex sync.Mutex
	all   []float64
}

func (t *timings) since(began time.Time) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.all = append(t.all, time.Since(began).Seconds()*1000)
}

func (t *timings) report(b *testing.B, name string) {
	slices.Sort(t.all)
	b.ReportMetric(t.all[len(t.all)/2], name+"-p50-ms")
	b.ReportMetric(t.all[len(t.all)*99/100], name+"-p99-ms")
	b.ReportMetric(t.all[len(t.all)-1], name+"-max-ms")
}

// A mover makes IDocs that give a sample's machines other sites.
type mover struct {
	// idocs are cut where their number and their site go.
	idocs  [][3]string
	number atomic.Int64
}

func newMover(packet []byte) *mover {
	m := &mover{}
	m.number.Store(1e9)
	for _, found := range regexp.MustCompile(`(<IDOC.*<DOCNUM>)\d+(.*<NAME1>)[^<]*(.*</IDOC>)`).FindAllStringSubmatch(string(packet[:min(len(packet), 60<<20)]), -1) {
		m.idocs = append(m.idocs, [3]string{found[1], strings.Replace(found[2], "<CREDAT>202602", "<CREDAT>202603", 1), found[3]})
	}
	return m
}

func (m *mover) push(h *portHub, site string) {
	idoc := m.idocs[rand.IntN(len(m.idocs))]
	reply, err := tryRequest(http.MethodPost, h.server.url+"/api/v1/idoc", h.sap, machinePacket(fmt.Sprint(idoc[0], m.number.Add(1), idoc[1], site, idoc[2])))
	if err != nil || reply.status != http.StatusOK {
		h.Errorf("a push is answered with %d %s %v", reply.status, reply.body, err)
	}
}

// steadily starts a push at a fixed rate until told to stop, however long each takes, and returns how many it started.
func steadily(perSecond int, stop func(pushed int) bool, push func(due time.Time)) (pushed int) {
	var pushing sync.WaitGroup
	defer pushing.Wait()
	for began := time.Now(); !stop(pushed); pushed++ {
		due := began.Add(time.Duration(pushed) * time.Second / time.Duration(perSecond))
		time.Sleep(time.Until(due))
		pushing.Go(func() { push(due) })
	}
	return pushed
}

// BenchmarkPush pushes single IDocs to a hub while it loads a million records, then as fast as 16 senders can, and then
// steadily with a Kafka subscriber. NAYOSE_BENCH_MACHINES makes the hub smaller.
func BenchmarkPush(b *testing.B) {
	machines := benchMachines(450_000)
	dir, plain := benchSample(b, sample.Options{Machines: machines, Days: 1, Movements: 1})
	files := slices.Concat(glob(b, dir, "files/host/VMMST_*.dat"), glob(b, dir, "files/sap/ZVMMAS_*"), glob(b, dir, "files/field/machines_*"))
	m := newMover(readFile(b, files[1]))
	plain.configure("") // Adding the subscriber must change nothing else.
	plain.run(slices.Concat([]string{"load"}, glob(b, dir, "files/host/RTEMST_*.dat"), glob(b, dir, "files/*/[Rr][Oo][Uu]*"))...)
	h := servePort(plain)

	var syncs, duringLoad, flatOut, toKafka timings
	probe := must(os.Create(filepath.Join(b.TempDir(), "probe")))
	for range 200 {
		must(probe.Write(make([]byte, 4096)))
		began := time.Now()
		must(0, probe.Sync())
		syncs.since(began)
	}
	must(0, probe.Close())
	syncs.report(b, "sync")

	var loaded atomic.Bool
	go func() {
		defer loaded.Store(true)
		if out, err := h.command(append([]string{"load"}, files...)...).CombinedOutput(); err != nil {
			b.Errorf("%v: %s", err, out)
		}
	}()
	pushed := steadily(200, func(int) bool { return loaded.Load() }, func(due time.Time) {
		m.push(h, "during")
		duringLoad.since(due)
	})
	duringLoad.report(b, "during-load")
	h.awaitApplied()

	const senders, each = 16, 2000
	var sending sync.WaitGroup
	began := time.Now()
	for sender := range senders {
		sending.Go(func() {
			for i := range each {
				sent := time.Now()
				m.push(h, fmt.Sprint("site ", sender, " ", i))
				flatOut.since(sent)
			}
		})
	}
	sending.Wait()
	h.awaitApplied()
	b.ReportMetric(senders*each/time.Since(began).Seconds(), "applied/s")
	flatOut.report(b, "flat-out")
	pushed += senders * each

	h.server.stop()
	cluster := testkafka.New(b)
	h.configure(fmt.Sprintf("subscribers: {all: {subject: {role: [admin]}, start: nothing, kafka: {brokers: [%q], events: events, partitions: 1}}}\n", cluster.Address))
	h.run("apply")
	h.server = h.serve()
	m.push(h, "0")
	waitUntil(b, "the topic is there", func() bool { return len(cluster.Read("events")) > 0 })
	reader := kafkago.NewReader(kafkago.ReaderConfig{Brokers: []string{cluster.Address}, Topic: "events"})
	defer reader.Close()
	must(reader.ReadMessage(b.Context()))
	const steady = 4000
	sending.Go(func() {
		steadily(200, func(pushed int) bool { return pushed == steady }, func(due time.Time) { m.push(h, fmt.Sprint(due.UnixNano())) })
	})
	// A machine that has two records in SAP may keep the other's site, so a few changes make no event.
	for len(toKafka.all) < steady*99/100 {
		var e struct {
			Data struct {
				Record struct{ Values struct{ Site string } }
			}
		}
		must(0, json.Unmarshal(must(reader.ReadMessage(b.Context())).Value, &e))
		if due, err := strconv.ParseInt(e.Data.Record.Values.Site, 10, 64); err == nil {
			toKafka.since(time.Unix(0, due))
		}
	}
	sending.Wait()
	toKafka.report(b, "kafka")

	h.awaitApplied()
	if newest := h.loads("limit=1")[0]; len(h.loads("status=held"))+len(h.loads("status=refused")) > 0 || newest.ID < int64(pushed+steady) {
		b.Errorf("of %d pushes, the last is %+v, or some are not applied", pushed+steady, newest)
	}
}
