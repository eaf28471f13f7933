package api

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/examples/vending"
	"github.com/nayose-mdm/nayose/internal/hub"
	"github.com/nayose-mdm/nayose/internal/sample"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A site is a hub under the example configuration, served on loopback, beside a synthetic delivery.
type site struct {
	testing.TB
	dir    string
	hub    *hub.Hub
	server *httptest.Server
}

func emptySite(t testing.TB) *site {
	t.Helper()
	return siteBeside(t, sample.Options{Machines: 200, Days: 10, Seed: 3})
}

func siteBeside(t testing.TB, options sample.Options) *site {
	t.Helper()
	s := &site{TB: t, dir: testdb.Folder(t)}
	_, err := sample.Write(s.dir, options)
	if err := errors.Join(err, os.CopyFS(s.dir, vending.Files)); err != nil {
		t.Fatal(err)
	}
	s.hub = must(hub.Open(t.Context(), hub.Options{Data: filepath.Join(s.dir, "data"), Config: filepath.Join(s.dir, "nayose.yaml")}))
	s.server = httptest.NewServer(Handler(s.hub, DefaultLimits))
	t.Cleanup(func() {
		s.server.Close()
		s.hub.Close()
	})
	return s
}

func loadedSite(t testing.TB) *site {
	t.Helper()
	s := emptySite(t)
	s.loadSample()
	return s
}

func (s *site) loadSample() {
	t, owner := s.TB, s.hub.Owner("owner")
	for _, file := range must(owner.Files(t.Context(), []string{filepath.Join(s.dir, "files")}, "", "")) {
		file.Body = bytes.NewReader(must(os.ReadFile(file.Path)))
		if load := must(owner.Await(t.Context(), must(owner.Send(t.Context(), file.Upload)).ID)); load.Status != hub.Applied {
			t.Fatalf("%s is %s: %s", file.Path, load.Status, load.Cause)
		}
	}
}

func (s *site) file(path string) string { return string(must(os.ReadFile(filepath.Join(s.dir, path)))) }

// editConfiguration changes the file, which is not yet to put it in force.
func (s *site) editConfiguration(old, replacement string) {
	s.Helper()
	text := s.file("nayose.yaml")
	if !strings.Contains(text, old) {
		s.Fatalf("the configuration lacks %q", old)
	}
	if err := os.WriteFile(filepath.Join(s.dir, "nayose.yaml"), []byte(strings.Replace(text, old, replacement, 1)), 0o600); err != nil {
		s.Fatal(err)
	}
}

// truth returns the rows of the sample's true crosswalk for one entity and source.
func (s *site) truth(entity, source string) (rows []map[string]string) {
	for _, row := range table(s.file("expected/crosswalk.csv")) {
		if row["entity"] == entity && row["source"] == source {
			rows = append(rows, row)
		}
	}
	return rows
}

func table(text string) (rows []map[string]string) {
	lines := must(csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff"))).ReadAll())
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, name := range lines[0] {
			row[name] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}

type client struct {
	*site
	token string
}

// as returns a client whose token has a role and further claims, each as name=value.
func (s *site) as(role string, more ...string) client {
	claims := access.Claims{"role": {role}}
	for _, claim := range more {
		name, value, _ := strings.Cut(claim, "=")
		claims[name] = []string{value}
	}
	owner := s.hub.Owner("owner")
	name := fmt.Sprintf("%s-%d", role, len(must(owner.Tokens(s.Context()))))
	return client{s, must(owner.CreateToken(s.Context(), name, claims, 0))}
}

// An answer is a response, or a part of its JSON.
type answer struct {
	t       testing.TB
	request string
	status  int
	header  http.Header
	text    string
	json    any
}

func (c client) do(method, path, contentType, body string) answer {
	request := must(http.NewRequestWithContext(c.Context(), method, c.server.URL+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", contentType)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.server.Client().Do(request)
	if err != nil {
		c.Fatal(err)
	}
	defer response.Body.Close()
	a := answer{t: c.TB, request: fmt.Sprintf("%s %s %.300s", method, path, body), status: response.StatusCode, header: response.Header}
	a.text = string(must(io.ReadAll(response.Body)))
	if strings.HasSuffix(strings.Split(a.header.Get("Content-Type"), ";")[0], "json") {
		decoder := json.NewDecoder(strings.NewReader(a.text))
		decoder.UseNumber()
		if err := decoder.Decode(&a.json); err != nil {
			c.Fatalf("%s: %v", a.request, err)
		}
	}
	return a
}

func (c client) get(path string) answer { return c.do(http.MethodGet, basePath+path, "", "") }

func (c client) post(path, body string) answer {
	return c.do(http.MethodPost, basePath+path, "application/json", body)
}

func (c client) send(feed, query, content string) answer {
	return c.do(http.MethodPost, basePath+"/feeds/"+feed+"/loads?"+query, "application/octet-stream", content)
}

// ask returns GraphQL's whole answer.
func (c client) ask(query string) answer {
	return c.do(http.MethodPost, "/graphql", "application/json", string(must(json.Marshal(map[string]string{"query": query}))))
}

// query returns the data of a query that must have no errors.
func (c client) query(format string, args ...any) answer {
	c.Helper()
	a := c.ask(fmt.Sprintf(format, args...)).is(http.StatusOK)
	if a.at("errors").json != nil {
		c.Fatalf("%s: %.1000s", a.request, a.text)
	}
	return a.at("data")
}

func (a answer) is(status int) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("%s: got %d, want %d: %.1000s", a.request, a.status, status, a.text)
	}
	return a
}

// at follows a path of names and positions, joined by dots. What is not there is null.
func (a answer) at(path string) answer {
	for step := range strings.SplitSeq(path, ".") {
		object, _ := a.json.(map[string]any)
		list, _ := a.json.([]any)
		a.json = object[step]
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			a.json = list[i]
		}
	}
	return a
}

// String gives a string bare, and anything else as JSON.
func (a answer) String() string {
	if text, ok := a.json.(string); ok {
		return text
	}
	return string(must(json.Marshal(a.json)))
}

func (a answer) items() (items []answer) {
	list, _ := a.json.([]any)
	for i := range list {
		items = append(items, a.at(strconv.Itoa(i)))
	}
	return items
}

// has checks pairs of a path and what must be there.
func (a answer) has(pairs ...any) answer {
	a.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got, want := a.at(pairs[i].(string)).String(), fmt.Sprint(pairs[i+1]); got != want {
			a.t.Fatalf("%s: %s is %s, want %s in %.1000s", a.request, pairs[i], got, want, a.text)
		}
	}
	return a
}

func (a answer) says(words string) answer {
	a.t.Helper()
	if !strings.Contains(a.text, words) {
		a.t.Fatalf("%s: no %q in %.1000s", a.request, words, a.text)
	}
	return a
}

// all returns the items of every page of a REST list, whose path already has a query.
func (c client) all(path string) (items []answer) {
	c.Helper()
	for cursor := ""; ; {
		page := c.get(path + "&cursor=" + cursor).is(http.StatusOK)
		items, cursor = append(items, page.at("items").items()...), page.at("next").String()
		if page.at("more").json != true {
			return items
		}
	}
}

const (
	null       = "null"
	routesHead = "ROUTE,WERKS,SEQNO,BEZEI\n"
)

// in returns the client for a subtest.
func (c client) in(t *testing.T) client {
	return client{&site{t, c.dir, c.hub, c.server}, c.token}
}
