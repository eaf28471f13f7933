//go:build unix

package main

import (
	"archive/zip"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"
)

// A feature is one job, as each interface that offers it is asked for it. A word in braces stands for a value of the try's.
type feature struct {
	name string
	// command is arguments. A request is a path, and then after a blank the body that makes it a POST.
	command, rest, graphQL, console string
	// want is in every interface's answer, once its commas are out, or else in that of a REST request that follows untimed.
	want, then string
	// whole says that the job grows with the hub, and once that it cannot be repeated.
	whole, once bool
	// partner has a partner ask, in place of an administrator.
	partner bool
}

var interfaces = []string{"command", "REST", "GraphQL", "console", "Kafka"}

// A timing is of one feature through one interface.
type timing struct {
	median, first time.Duration
	// megabytes is a command's peak memory.
	megabytes float64
}

// A timesheet holds one hub's timings, by feature and interface.
type timesheet struct {
	features []feature
	timings  map[[2]string]timing
}

// A timedHub times features on one hub.
type timedHub struct {
	*testHub
	timesheet
	b *testing.B
	// values returns the words in braces and their values, in turn, for a try's number.
	values func(try int) []string
	tries  int

	server         *testServer
	admin, partner asker
}

func newTimedHub(b *testing.B, database string) *timedHub {
	b.ReportMetric(0, "ns/op")
	return &timedHub{testHub: &testHub{TB: b, data: b.TempDir(), database: database}, b: b, timesheet: timesheet{timings: map[[2]string]timing{}}}
}

// open serves the hub, and signs in an administrator.
func (h *timedHub) open() {
	h.server = h.serve()
	h.admin = h.signIn("admin", "role=admin")
}

// An asker has a token for the APIs, and a session of the console.
type asker struct {
	token string
	consoleUser
}

func (h *timedHub) signIn(name string, claims ...string) asker {
	token := h.token(name, claims...)
	return asker{token, signInToConsole(h.b, h.server.url, token)}
}

func (h *timedHub) asker(f feature) asker {
	if f.partner {
		return h.partner
	}
	return h.admin
}

// An answer is what one try gave.
type answer struct {
	text      string
	took      time.Duration
	megabytes float64
}

func (h *timedHub) time(features ...feature) {
	for _, f := range features {
		for i, ask := range []func(feature, string) answer{h.askCommand, h.askREST, h.askGraphQL, h.askConsole} {
			if request := []string{f.command, f.rest, f.graphQL, f.console}[i]; request != "" {
				h.timeWay(f, interfaces[i], func(fill func(string) string) answer { return ask(f, fill(request)) })
			}
		}
	}
}

// timeWay makes five tries, or as many as begin within two seconds, and checks each answer.
func (h *timedHub) timeWay(f feature, way string, ask func(fill func(string) string) answer) {
	var t timing
	var times []time.Duration
	for began := time.Now(); times == nil || !f.once && len(times) < 5 && time.Since(began) < 2*time.Second; {
		h.tries++
		fill := strings.NewReplacer(append(h.values(h.tries), "{try}", fmt.Sprint(h.tries))...).Replace
		a := ask(fill)
		if f.then != "" {
			a.text = h.askREST(f, fill(f.then)).text
		}
		if !strings.Contains(strings.ReplaceAll(unzipped(a.text), ",", ""), fill(f.want)) {
			h.Errorf("%s, by %s, lacks %q: %.600s", f.name, way, fill(f.want), a.text)
		}
		times, t.megabytes = append(times, a.took), max(t.megabytes, a.megabytes)
	}
	t.first = times[0]
	slices.Sort(times)
	if t.median = times[(len(times)-1)/2]; !slices.Contains(h.features, f) {
		h.features = append(h.features, f)
	}
	h.timings[[2]string{f.name, way}] = t
}

// unzipped returns the start of each part of a workbook, and any other text as it is.
func unzipped(text string) string {
	archive, err := zip.NewReader(strings.NewReader(text), int64(len(text)))
	if err != nil {
		return text
	}
	var parts strings.Builder
	for _, file := range archive.File {
		must(io.Copy(&parts, io.LimitReader(must(file.Open()), 1<<20)))
	}
	return parts.String()
}

// askCommand answers with what the command prints and, if it has an argument that starts with @, writes to that file.
func (h *timedHub) askCommand(_ feature, request string) answer {
	args, out := strings.Fields(request), ""
	if i := slices.IndexFunc(args, func(arg string) bool { return arg[0] == '@' }); i >= 0 {
		out = filepath.Join(h.TempDir(), args[i][1:])
		args[i] = out
		defer os.RemoveAll(out)
	}
	a := measured(h, h.command(args...))
	if written, err := os.ReadFile(out); err == nil {
		a.text = unzipped(string(written)) + a.text
	}
	return a
}

func (h *timedHub) askREST(f feature, request string) answer {
	method, path, body := http.MethodGet, request, ""
	if before, after, posts := strings.Cut(request, " "); posts {
		method, path, body = http.MethodPost, before, after
	}
	if body != "" && strings.Contains(path, "/feeds/") && strings.Contains(path, "/records/") {
		method = http.MethodPut
	}
	return h.request(f, method, "/api/v1"+path, body)
}

func (h *timedHub) askGraphQL(f feature, request string) answer {
	return h.request(f, http.MethodPost, "/graphql", graphQL(request))
}

func (h *timedHub) request(f feature, method, path, body string) answer {
	began := time.Now()
	reply := must(tryRequest(method, h.server.url+path, h.asker(f).token, body))
	took := time.Since(began)
	if reply.status >= http.StatusAccepted || strings.HasPrefix(reply.body, `{"errors"`) {
		h.Errorf("%s %s gives %d: %.600s", path, body, reply.status, reply.body)
	}
	return answer{text: reply.body, took: took}
}

// askConsole waits for a page that shows progress to have its figures.
func (h *timedHub) askConsole(f feature, request string) (a answer) {
	u := h.asker(f)
	path, form, posts := strings.Cut("/console"+request, " ")
	if posts {
		a.text, a.took = u.post(path, must(url.ParseQuery(form)))
		return a
	}
	began := time.Now()
	waitUntil(h, path+" has its figures", func() bool {
		a.text, _ = u.get(path)
		return !strings.Contains(a.text, `id="valuing"`)
	})
	a.took = time.Since(began)
	return a
}

// print gives each median in milliseconds, with the first try's time if that was over twice as long.
func (s *timesheet) print(title string) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\t%s\tcommand's MB\n", title, strings.Join(interfaces, "\t"))
	for _, f := range s.features {
		fmt.Fprint(table, f.name)
		for _, way := range interfaces {
			fmt.Fprint(table, "\t")
			if t, timed := s.timings[[2]string{f.name, way}]; timed {
				if fmt.Fprintf(table, "%.1f", t.median.Seconds()*1000); t.first > 2*t.median+50*time.Millisecond {
					fmt.Fprintf(table, " (first %d)", t.first.Milliseconds())
				}
			}
		}
		fmt.Fprintf(table, "\t%.0f\n", s.timings[[2]string{f.name, "command"}].megabytes)
	}
	must(0, table.Flush())
}

// checkGrowth fails if time or memory grew faster than a job did from a hub of a tenth the size. The margins are for noise.
func (s *timesheet) checkGrowth(b *testing.B, tenth *timesheet) {
	for _, f := range s.features {
		allowed := 3.0
		if f.whole {
			allowed = 15
		}
		for _, way := range interfaces {
			now := s.timings[[2]string{f.name, way}]
			before, timed := tenth.timings[[2]string{f.name, way}]
			if timed && (now.median.Seconds() > allowed*before.median.Seconds()+0.05 || now.megabytes > allowed*before.megabytes) {
				b.Errorf("%s, by %s, grows from %s and %.0f MB to %s and %.0f MB", f.name, way, before.median, before.megabytes, now.median, now.megabytes)
			}
		}
	}
}
