//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/internal/sample"
)

// A client is one kept-alive connection. It writes its requests by hand, because it shares the server's processors.
type client struct {
	net.Conn
	in    *bufio.Reader
	token string
}

func dial(b *testing.B, server, token string) *client {
	conn := must(net.Dial("tcp", strings.TrimPrefix(server, "http://")))
	b.Cleanup(func() { _ = conn.Close() })
	return &client{conn, bufio.NewReader(conn), token}
}

// post returns the milliseconds until an answer, which must hold want.
func (c *client) post(path, body, want string) float64 {
	began := time.Now()
	must(fmt.Fprintf(c, "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		path, c.token, len(body), body))
	response, err := http.ReadResponse(c.in, nil)
	must(0, err)
	defer response.Body.Close()
	answer := must(io.ReadAll(response.Body))
	if !bytes.Contains(answer, []byte(want)) || bytes.Contains(answer, []byte(`"errors"`)) {
		panic(fmt.Sprintf("%.200s gave %.500s", body, answer))
	}
	return time.Since(began).Seconds() * 1000
}

func graphQL(query string) string { return fmt.Sprintf(`{"query": %q}`, query) }

var servedSubjects = []string{"admin", "viewer"}

// BenchmarkServing reads a hub of a million machine records as an admin and as a viewer confined to one bottler.
func BenchmarkServing(b *testing.B) {
	dir, h := benchSample(b, sample.Options{Machines: 450_000, Days: 1, Movements: 1})
	h.run("load", filepath.Join(dir, "files"))
	tokens := map[string]string{
		"admin":  strings.TrimSpace(h.run("token", "create", "admin", "--attr", "role=admin")),
		"viewer": strings.TrimSpace(h.run("token", "create", "viewer", "--attr", "role=viewer", "--attr", "bottler=east")),
	}
	server := awaitLink(b, h.command("serve", "--listen", "127.0.0.1:0"), `http://\S+`)[0]

	// Both subjects ask about the machines that the viewer sees.
	visible := func(export string) []map[string]string {
		return parseCSV(b, call(http.MethodGet, server+"/api/v1/exports/"+export, tokens["viewer"], ""))
	}
	var keys [][2]string
	for _, row := range visible("crosswalk") {
		if row["entity"] == "machine" && row["source"] == "host" {
			keys = append(keys, [2]string{row["key"], row["golden_id"]})
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	random.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	machines := slices.DeleteFunc(visible("machine"), func(m map[string]string) bool {
		return m["location"] == "" || m["serial"] == "" || m["installed"] == ""
	})
	random.Shuffle(len(machines), func(i, j int) { machines[i], machines[j] = machines[j], machines[i] })
	machines = slices.Clone(machines[:1000])

	// The first round warms the disk's cache, and the second overwrites its figures.
	for range 2 {
		clients := map[string]*client{}
		for _, name := range servedSubjects {
			clients[name] = dial(b, server, tokens[name])
			lookUp(b, name, server, tokens[name], keys)
			translate(b, name, clients[name], keys[:100_000])
		}
		readPages(b, clients, machines)
	}
}

// lookUp asks for 40,000 different machines by key, over 8 connections, as fast as they are answered.
func lookUp(b *testing.B, name, server, token string, keys [][2]string) {
	const connections, lookups = 8, 40_000
	times := make([]float64, lookups)
	var group sync.WaitGroup
	began := time.Now()
	for first := range connections {
		c := dial(b, server, token)
		group.Go(func() {
			for i := first; i < lookups; i += connections {
				times[i] = c.post("/graphql", `{"query": "query($key: String) { machine(source: \"host\", key: $key) { id serial model site address } }", `+
					`"variables": {"key": "`+keys[i][0]+`"}}`, `"`+keys[i][1]+`"`)
			}
		})
	}
	group.Wait()
	b.ReportMetric(lookups/time.Since(began).Seconds(), name+"-lookups/s")
	slices.Sort(times)
	b.ReportMetric(times[lookups*99/100], name+"-p99-ms")
}

func translate(b *testing.B, name string, c *client, keys [][2]string) {
	var list []string
	for _, key := range keys {
		list = append(list, key[0])
	}
	times := make([]float64, 5)
	for i := range times {
		times[i] = c.post("/api/v1/translate/machine", `{"from": "host", "to": "sap", "keys": ["`+strings.Join(list, `","`)+`"]}`, `"`+keys[len(keys)-1][1]+`"`)
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2], name+"-translate-ms")
}

// readPages asks for a page of 50 of each kind about each machine, and reports the median of each kind. The subjects take
// turns, and each goes first half of the time, so that the machine's drift and caches favour neither.
func readPages(b *testing.B, clients map[string]*client, machines []map[string]string) {
	for kind, arguments := range map[string]func(m map[string]string) string{
		"search": func(m map[string]string) string {
			return fmt.Sprintf("search: %q", string([]rune(m["site"])[:2]))
		},
		"serial": func(m map[string]string) string { return fmt.Sprintf("search: %q", m["serial"]) },
		"filter": func(m map[string]string) string {
			return fmt.Sprintf("where: {model: {is: %q}, installed: {atLeast: %q}}", m["model"], m["installed"])
		},
		"sorted": func(m map[string]string) string {
			return fmt.Sprintf(`where: {model: {is: %q}}, sort: "installed", descending: true`, m["model"])
		},
		"near": func(m map[string]string) string {
			latitude, longitude, _ := strings.Cut(m["location"], ",")
			return fmt.Sprintf("near: {latitude: %s, longitude: %s, metres: 5000}", latitude, longitude)
		},
	} {
		timesOf := map[string][]float64{}
		for i, m := range machines {
			query := graphQL("{ machines(" + arguments(m) + ") { nodes { id serial model site address } } }")
			for turn := range servedSubjects {
				name := servedSubjects[(i+turn)%len(servedSubjects)]
				timesOf[name] = append(timesOf[name], clients[name].post("/graphql", query, `"machine-`))
			}
		}
		for name, times := range timesOf {
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2], name+"-"+kind+"-ms")
			b.ReportMetric(times[len(times)*95/100], name+"-"+kind+"-p95-ms")
		}
	}
}
