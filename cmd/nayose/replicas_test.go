package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/text/encoding/japanese"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// replica returns the place of the same hub on another machine, whose folder is empty.
func (h *testHub) replica() *testHub {
	other := newHub(h.TB, h.database)
	other.env = slices.Clone(h.env)
	return other
}

// A pair is two serving replicas behind a balancer, which gives a request to each in turn.
type pair struct {
	*testHub
	servers    [2]atomic.Pointer[testServer]
	turn       atomic.Int64
	sap, admin string
	// putOff counts the answers of 503.
	putOff atomic.Int64
}

func servePair(h *testHub) *pair {
	p := &pair{testHub: h, sap: h.token("sap", "role=erp", "source=sap"), admin: h.token("admin", "role=admin")}
	for i := range p.servers {
		p.servers[i].Store(h.replica().serve())
	}
	return p
}

// insist makes a request until it succeeds, as a sender would. A replica may be gone or say when to come back, and no more.
func (p *pair) insist(method, path, token, body string) string {
	for p.Context().Err() == nil && !p.Failed() {
		reply, err := tryRequest(method, p.servers[p.turn.Add(1)%2].Load().url+path, token, body)
		switch {
		case err != nil:
		case reply.status < http.StatusMultipleChoices:
			return reply.body
		case reply.header.Get("Retry-After") == "":
			p.Errorf("%s %s is answered with %d %s", method, path, reply.status, reply.body)
		case reply.status == http.StatusServiceUnavailable:
			p.putOff.Add(1)
		}
		time.Sleep(100 * time.Millisecond)
	}
	return "{}"
}

func (p *pair) awaitApplied() {
	p.Helper()
	waitUntil(p, "no load is pending", func() bool {
		return !strings.Contains(p.insist(http.MethodGet, "/api/v1/loads?status=pending&limit=1", p.admin, ""), `"pending"`)
	})
}

// follow reads the change feed from its start, until it has reached its end and done says so.
func (p *pair) follow(done func() bool) (events []followedEvent) {
	for cursor := ""; p.Context().Err() == nil && !p.Failed(); {
		var page shape.Page[followedEvent]
		last := done()
		must(0, json.Unmarshal([]byte(p.insist(http.MethodGet, "/api/v1/changes?limit=1000&cursor="+url.QueryEscape(cursor), p.admin, "")), &page))
		if events, cursor = append(events, page.Items...), page.Next; !page.More {
			if last {
				break
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
	return events
}

type followedEvent struct {
	ID, Kind string
	Revision int64
}

// uploads returns the path to which each file of a folder is sent, with its content, in the order of the command load.
func uploads(t testing.TB, files string) (all [][2]string) {
	cfg := must(config.Load(exampleConfig))
	paths := slices.DeleteFunc(glob(t, files, "*", "*"), func(path string) bool { return filepath.Ext(path) == ".ctrl" })
	rank := func(path string) int { return cfg.Rank(must(cfg.FeedFor(filepath.Base(path)))) }
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	for _, path := range paths {
		f, query := must(cfg.FeedFor(filepath.Base(path))), url.Values{"name": {filepath.Base(path)}, "wait": {"0"}}
		if control := f.ControlName(path); control != "" {
			query.Set("control", string(readFile(t, control)))
		}
		all = append(all, [2]string{"/api/v1/feeds/" + f.Name + "/loads?" + query.Encode(), string(readFile(t, path))})
	}
	return all
}

func TestTwoReplicasMakeOneRecordOfANewMachine(t *testing.T) {
	t.Parallel()
	h := newHub(t, testdb.Postgres(t))
	h.env = []string{"NAYOSE_BLOBS=" + testdb.Bucket(t)}
	h.configure("", "    files: machines_{date}*.csv\n", "    files: machines_{date}*.csv\n    gates: {volume: {min: 0, max: 0}}\n")
	p := servePair(h)
	const machines = 12
	for n := 1; n <= machines; n++ {
		typed := must(japanese.ShiftJIS.NewEncoder().String("管理番号,製造番号,メーカー,型式,設置先名,住所,設置場所,設置日,緯度,経度,ルートID,担当者電話\n" +
			fmt.Sprintf("V%d,HK%07[1]d,,FX-30,site %[1]d,東京都港区芝%[1]d-1-1,,2020/4/1,,,,\n", n)))
		var both sync.WaitGroup
		both.Go(func() {
			p.insist(http.MethodPost, "/api/v1/idoc", p.sap, machinePacket(machineIDoc(n, n, fmt.Sprint("site ", n))))
		})
		both.Go(func() {
			p.insist(http.MethodPost, fmt.Sprintf("/api/v1/feeds/field_machines/loads?name=machines_202603%02d.csv", n), p.admin, typed)
		})
		both.Wait()
	}
	p.awaitApplied()
	kinds := map[string]int{}
	for _, e := range p.follow(func() bool { return true }) {
		kinds[e.Kind]++
	}
	if keys := parseCSV(t, h.run("export", "crosswalk")); len(keys) != 2*machines || !maps.Equal(kinds, map[string]int{"created": machines, "updated": machines}) {
		t.Errorf("%d keys came with the events %v", len(keys), kinds)
	}
	h.run("verify")
}

func TestAHubKnowsWhereItsBlobsAre(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h, blobs := newHub(t, database(t)), testdb.Bucket(t)
		h.env = []string{"NAYOSE_BLOBS=" + blobs}
		h.token("first", "role=admin")
		none, second, inFolder := *h, newHub(t, ""), newHub(t, "")
		none.env, second.env = nil, h.env
		inFolder.run("verify")
		for want, said := range map[string]string{
			"give that with --blobs": none.fail("verify"),
			"not in s3://":           h.fail("verify", "--blobs", testdb.Bucket(t)),
			"another database":       second.fail("verify"),
			"in a folder":            inFolder.fail("verify", "--blobs", blobs),
			"--trino needs --blobs":  inFolder.fail("verify", "--trino", "http://nayose@127.0.0.1:1?catalog=hive"),
		} {
			if !strings.Contains(said, want) {
				t.Errorf("%q lacks %q", said, want)
			}
		}
		h.run("verify")
	})
}

func TestAReplicaWithAnotherFolderIsRefused(t *testing.T) {
	t.Parallel()
	h := newHub(t, testdb.Postgres(t))
	h.run("load", glob(t, writeSample(t, 1), "files", "sap", "ROUTES_*")[0])
	if said := h.replica().fail("verify"); !strings.Contains(said, "does not hold this hub's files") {
		t.Error(said)
	}
	moved := h.replica()
	must(0, os.CopyFS(moved.data, os.DirFS(h.data)))
	moved.run("verify")
}

func TestAFailingBucketRefusesNoDelivery(t *testing.T) {
	t.Parallel()
	address := must(url.Parse(testdb.Bucket(t)))
	var failing atomic.Value
	failing.Store("none")
	h := newHub(t, "")
	address.RawQuery = "endpoint=" + flakyProxy(t, address.Query().Get("endpoint"), func(r *http.Request) bool {
		return strings.Contains(r.Method+" "+r.URL.Path, failing.Load().(string))
	})
	h.env = []string{"NAYOSE_BLOBS=" + address.String(), "AWS_MAX_ATTEMPTS=1"}
	served := servePort(h)
	files := uploads(t, filepath.Join(writeSample(t, 1), "files"))
	large := files[slices.IndexFunc(files, func(file [2]string) bool { return len(file[1]) > 64<<10 })]
	movements := files[slices.IndexFunc(files, func(file [2]string) bool { return strings.Contains(file[0], "host_movements") })]

	failing.Store("/raw/")
	if reply := served.server.expect(http.StatusServiceUnavailable, http.MethodPost, large[0], served.admin, large[1]); reply.header.Get("Retry-After") == "" {
		t.Errorf("the answer has the headers %v", reply.header)
	}
	failing.Store("/ledger/")
	served.server.expect(http.StatusAccepted, http.MethodPost, movements[0], served.admin, movements[1])
	waitUntil(t, "the load has failed or ended", func() bool { return served.loads("")[0].Failures > 0 || served.loads("")[0].Status != "pending" })
	failing.Store("none")
	if served.awaitApplied(); len(served.loads("status=applied")) != 1 {
		t.Errorf("the loads are %+v", served.loads(""))
	}
	h.run("verify")
}

// flakyProxy returns the URL of a proxy that answers some requests with 500.
func flakyProxy(t testing.TB, target string, fails func(*http.Request) bool) string {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(target)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fails(r) {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}
