package api

import (
	"context"
	"flag"
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/oauth2-proxy/mockoidc"
	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/api/console"
	"github.com/nayose-mdm/nayose/examples/vending"
	"github.com/nayose-mdm/nayose/internal/hub"
	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// working has the hub do its background work until the function that it returns is called.
func (s *site) working() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.hub.Run(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// A visitor is a browser that runs no script and follows no redirect.
type visitor struct {
	testing.TB
	address string
	browser *http.Client
	proof   string
}

func (s *site) stranger() *visitor {
	return &visitor{TB: s.TB, address: s.server.URL, browser: &http.Client{
		Jar: must(cookiejar.New(nil)), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (c client) visit() *visitor {
	v := c.stranger()
	v.post("/console/sign-in", "token", c.token).is(http.StatusSeeOther)
	v.get("/console/nothing").is(http.StatusNotFound)
	return v
}

var proofInPage = regexp.MustCompile(`name="proof" content="(\w+)"`)

// do makes a request with headers given as names and values in turn.
func (v *visitor) do(method, address, body string, headers ...string) answer {
	v.Helper()
	if strings.HasPrefix(address, "/") {
		address = v.address + address
	}
	request := must(http.NewRequestWithContext(v.Context(), method, address, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for header := range slices.Chunk(headers, 2) {
		if request.Header.Set(header[0], header[1]); header[0] == "Host" {
			request.Host = header[1]
		}
	}
	response, err := v.browser.Do(request)
	if err != nil {
		v.Fatal(err)
	}
	defer response.Body.Close()
	a := answer{t: v.TB, request: method + " " + address, status: response.StatusCode, header: response.Header, text: string(must(io.ReadAll(response.Body)))}
	if found := proofInPage.FindStringSubmatch(a.text); found != nil {
		v.proof = found[1]
	}
	return a
}

func (v *visitor) get(address string) answer { return v.do(http.MethodGet, address, "") }

// post sends a form of names and values in turn, as the last page would.
func (v *visitor) post(path string, fields ...string) answer {
	form := url.Values{"proof": {v.proof}}
	for field := range slices.Chunk(fields, 2) {
		form.Add(field[0], field[1])
	}
	return v.do(http.MethodPost, path, form.Encode())
}

// settled gets a page once nothing on it is still being worked out.
func (v *visitor) settled(path string) answer {
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(20 * time.Millisecond) {
		if a := v.get(path); !strings.Contains(a.text, " data-live") {
			return a
		}
	}
	v.Fatalf("%s never settles", path)
	return answer{}
}

func shows(a answer, texts ...string) {
	a.t.Helper()
	for _, text := range texts {
		if !strings.Contains(html.UnescapeString(a.text), text) {
			_, page, _ := strings.Cut(a.text, "<main")
			a.t.Errorf("%s does not show %q: %d %.1500s", a.request, text, a.status, page)
		}
	}
}

var linkInPage = regexp.MustCompile(`<a [^>]*href="(/[^"]*)"`)

// crawl follows links from some pages, but only a few of each shape, and returns each page by its address.
func (v *visitor) crawl(each int, waiting ...string) map[string]answer {
	pages, shapes := map[string]answer{}, map[string]int{}
	for ; len(waiting) > 0; waiting = waiting[1:] {
		address := must(url.Parse(waiting[0]))
		query := address.Query()
		shape := regexp.MustCompile(`\d+`).ReplaceAllString(address.Path, "") + fmt.Sprint(slices.Sorted(maps.Keys(query)))
		if _, seen := pages[waiting[0]]; seen || shapes[shape] == each || len(query) > 4 || query.Has("lang") ||
			query.Has("period") && query.Get("period") != "2026-03" || strings.HasPrefix(address.Path, console.DownloadPrefix) {
			continue
		}
		a := v.settled(waiting[0])
		pages[waiting[0]], shapes[shape] = a, shapes[shape]+1
		for _, link := range linkInPage.FindAllStringSubmatch(a.text, -1) {
			waiting = append(waiting, html.UnescapeString(link[1]))
		}
	}
	return pages
}

func TestEachRoleIsLedOnlyToItsOwnPages(t *testing.T) {
	s := loadedSite(t)
	defer s.working()()
	inline := regexp.MustCompile(`<style|<script>| style=| on[a-z]+="|(src|href)="http|%!`)
	for _, c := range []struct {
		claims     []string
		has, lacks []string
	}{
		{[]string{"admin"}, []string{"review", "upload", "finance/close", "finance/reconciliation", "subscribers", "rest", "quality"}, nil},
		{[]string{"steward"}, []string{"queue", "quarantine"}, []string{"finance", "upload", "alerts"}},
		{[]string{"finance", "bottler=east"}, []string{"finance/close"}, []string{"review", "loads", "alerts"}},
		{[]string{"nobody"}, nil, []string{"search", "finance", "review", "loads", "graphql"}},
	} {
		v := s.as(c.claims[0], c.claims[1:]...).visit()
		v.get("/?period=2026-03&lang=ja")
		pages := v.crawl(1, "/")
		for _, a := range pages {
			policy := a.is(http.StatusOK).header.Get("Content-Security-Policy")
			if found := inline.FindString(a.text); found != "" || !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
				t.Errorf("%s has %q, under the policy %q", a.request, found, policy)
			}
			shows(a, `<html lang="ja">`)
		}
		for _, page := range c.has {
			if _, reached := pages[console.Prefix+page]; !reached {
				t.Errorf("%v is not led to %s", c.claims, page)
			}
		}
		for _, page := range c.lacks {
			v.get(console.Prefix + page).is(http.StatusForbidden)
		}
	}
}

func TestBadInputGetsAPageThatSaysWhy(t *testing.T) {
	s := emptySite(t)
	defer s.working()()
	v := s.as("admin").visit()
	for _, a := range v.crawl(1, "/") {
		if a.status != http.StatusOK {
			shows(a.is(http.StatusConflict), "nothing has been loaded")
		}
	}
	for path, want := range map[string]string{
		"/console/records/machine/machine-1":                 `there is no machine "machine-1"`,
		"/console/records/planet/%00":                        "planet",
		"/console/records/machine/machine-1?on=soon":         "soon",
		"/console/loads/99999999999999999999":                "there is no load",
		"/console/loads?status=lost":                         "lost",
		"/console/search?q=" + strings.Repeat("a+", 20):      "words",
		"/console/compare?entity=machine&a=1&b=2":            "no machine has the ID or key",
		"/console/downloads/journals/1":                      "there is no close 1",
		"/?period=March":                                     "March",
		"/console/finance/reconciliation?name=cash&period=x": `"x"`,
	} {
		a := v.get(path)
		if shows(a, `id="fault"`, want); a.status/100 != 4 {
			t.Errorf("%s gives %d", path, a.status)
		}
	}
	shows(v.get("/console/search?q=%00%ff&offset=-1").is(http.StatusOK), "Nothing was found")
	shows(v.post("/console/upload", "do", "preview").is(http.StatusUnprocessableEntity), "malformed")
	shows(v.post("/console/acts", "do", "launch").is(http.StatusUnprocessableEntity), "launch")
}

func TestSessionsHoldOnEveryReplicaUntilTheyEnd(t *testing.T) {
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		dir := testdb.Folder(t)
		must(0, os.CopyFS(dir, vending.Files))
		options := hub.Options{Data: filepath.Join(dir, "data"), Config: filepath.Join(dir, "nayose.yaml"), Database: database(t)}
		var replicas [2]*site
		for i := range replicas {
			s := &site{TB: t, hub: must(hub.Open(t.Context(), options))}
			s.server, replicas[i] = httptest.NewServer(Handler(s.hub, DefaultLimits)), s
			defer s.hub.Close()
			defer s.server.Close()
		}
		admin, other := replicas[0].as("admin"), replicas[1].server.URL
		leaving, staying := admin.visit(), admin.visit()
		cookies := leaving.browser.Jar.Cookies(must(url.Parse(other)))
		leaving.get(other + "/console/quarantine").is(http.StatusOK)
		leaving.post(other + "/console/sign-out").is(http.StatusSeeOther)
		leaving.browser.Jar.SetCookies(must(url.Parse(other)), cookies)
		shows(leaving.get("/console/loads").is(http.StatusUnauthorized), "the session has ended", `name="next" value="/console/loads"`)

		staying.get("/console/loads").is(http.StatusOK)
		must(0, replicas[1].hub.Owner("owner").RevokeToken(t.Context(), "admin-0"))
		shows(staying.get("/console/loads").is(http.StatusUnauthorized), "revoked")
		shows(replicas[0].as("auditor").get("/audit?subject=admin-0"), `"sign_in"`, `"sign_out"`)
	})
}

func TestOnlyTheSessionsOwnPagesChangeAnything(t *testing.T) {
	s := emptySite(t)
	admin := s.as("admin")
	v, another := admin.visit(), admin.visit()
	const query = `{"query": "{ __typename }"}`
	v.do(http.MethodPost, "/graphql", query, "Content-Type", "application/json").is(http.StatusUnauthorized)
	v.do(http.MethodPost, "/graphql", query, "Content-Type", "application/json", console.ProofHeader, another.proof).is(http.StatusForbidden)
	v.do(http.MethodPost, "/graphql", query, "Content-Type", "application/json", console.ProofHeader, v.proof).is(http.StatusOK)
	for _, route := range s.server.Config.Handler.(*gin.Engine).Routes() {
		if route.Method == http.MethodPost && strings.HasPrefix(route.Path, console.Prefix) {
			v.do(http.MethodPost, route.Path, "proof="+v.proof+"&token="+admin.token, "Sec-Fetch-Site", "cross-site").is(http.StatusForbidden)
			if route.Path != "/console/sign-in" {
				v.do(http.MethodPost, route.Path, "").is(http.StatusForbidden)
				v.do(http.MethodPost, route.Path, "proof="+another.proof).is(http.StatusForbidden)
			}
		}
	}
	v.get("/console/loads").is(http.StatusOK)

	for next, want := range map[string]string{
		"/console/loads?status=held": "/console/loads?status=held", "https://elsewhere.example/console/": "/", "//elsewhere.example/console/": "/",
		`/\elsewhere.example`: "/", "/console/..//elsewhere.example": "/", "javascript:1": "/", "/api/v1/revision": "/",
	} {
		if got := s.stranger().post("/console/sign-in", "token", admin.token, "next", next).header.Get("Location"); got != want {
			t.Errorf("%q leads to %q, want %q", next, got, want)
		}
	}
	for host, secure := range map[string]bool{"localhost:8080": false, "[::1]:8080": false, "nayose.example": true, "localhost.example": true} {
		a := s.stranger().do(http.MethodPost, "/console/sign-in", "token="+admin.token, "Host", host)
		cookie := must(http.ParseSetCookie(a.header.Get("Set-Cookie")))
		if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.Secure != secure || strings.HasPrefix(cookie.Name, "__Host-") != secure {
			t.Errorf("%s gets the cookie %s", host, cookie)
		}
	}
}

func TestSigningInAtAProvider(t *testing.T) {
	s := emptySite(t)
	p := s.trust("corp")
	t.Setenv("CONSOLE_SECRET", p.ClientSecret)
	s.editConfiguration("        bottler: {from: org.company, unconfined: [head-office]}\n", "")
	offer := fmt.Sprintf("  providers: {corp: {client_id: %q, client_secret: {env: CONSOLE_SECRET}, scopes: [groups]}}\n", p.ClientID)
	s.editConfiguration("\nconsole:\n", "\nconsole:\n  url: "+s.server.URL+"\n"+offer)
	must(s.hub.Owner("owner").Configure(t.Context(), "", false))

	// back returns where the provider sends a visitor back to, when it was asked with some parameters changed.
	back := func(v *visitor, changes ...string) string {
		p.QueueUser(&mockoidc.MockUser{Subject: "alice", Groups: []string{"vending-stewards"}})
		shows(v.get("/console/review").is(http.StatusUnauthorized), "Sign in with corp")
		page := must(url.Parse(v.get("/console/oidc/begin/corp?next=/console/review").is(http.StatusSeeOther).header.Get("Location")))
		query := page.Query()
		if query.Get("code_challenge_method") != "S256" {
			t.Errorf("%s has no PKCE", page)
		}
		for change := range slices.Chunk(changes, 2) {
			query.Set(change[0], change[1])
		}
		page.RawQuery = query.Encode()
		return v.get(page.String()).is(http.StatusFound).header.Get("Location")
	}
	for parameter, want := range map[string]string{"state": "did not begin", "nonce": "another sign-in", "code_challenge": "refused the code"} {
		v := s.stranger()
		shows(v.get(back(v, parameter, "another")).is(http.StatusUnauthorized), want)
	}
	v := s.stranger()
	address := back(v)
	shows(s.stranger().get(address).is(http.StatusUnauthorized), "did not begin")
	shows(v.get(v.get(address).is(http.StatusSeeOther).header.Get("Location")).is(http.StatusOK), "corp:alice", "Are these the same?")

	s.editConfiguration("vending-stewards: steward", "vending-stewards: viewer")
	must(s.hub.Owner("owner").Configure(t.Context(), "", false))
	v.get("/console/review").is(http.StatusForbidden)
	s.editConfiguration(offer, "")
	must(s.hub.Owner("owner").Configure(t.Context(), "", false))
	shows(v.get("/console/search").is(http.StatusUnauthorized), "no longer takes this provider")
}

// TestHiddenValuesChangeNoPage follows links through two hubs that differ only in what a subject may not see.
func TestHiddenValuesChangeNoPage(t *testing.T) {
	testenv.Seed()
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue {
		defer func() { _ = checks.Value.Set(checks.DefValue) }()
		_ = checks.Value.Set("1")
	}
	// A session's proof, the time of day and revisions may differ.
	bookkeeping := regexp.MustCompile(`[0-9a-f]{64}|\d+ \w+ \d{4} \d\d:\d\d|(?i:revision |"seen" value=")\d+`)
	read := func(c client, northern string) map[string]string {
		texts := map[string]string{}
		for address, a := range c.visit().crawl(2, "/?period=2026-03", "/console/search?q=station", "/console/search?q=M5", northern) {
			texts[address] = bookkeeping.ReplaceAllString(a.text, "")
		}
		return texts
	}
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		for _, r := range []restriction{{tagDenied: "finance"}, {sourceDenied: "host", tagDenied: "personal", bottler: "east"}} {
			rapid.Check(t, func(rt *rapid.T) {
				w := drawWorlds(rt, r)
				one, other := w.build(t, database, 0), w.build(t, database, 1)
				defer one.working()()
				defer other.working()()
				northern := "/console/records/machine/" + one.as("admin").get("/crosswalk/machine/sap/M5").at("id").String()
				other.as("admin") // Tokens are named by their number, which must stay the same in both hubs.
				these, those := read(one.as("staff", r.claims()...), northern), read(other.as("staff", r.claims()...), northern)
				for address, text := range these {
					if text != those[address] {
						rt.Errorf("%s leaks to %v:\n%s", address, r.claims(), firstDifference(text, those[address]))
					}
				}
				whole := func(s *site) (text string) {
					admin := s.as("admin")
					v := admin.visit()
					for _, machine := range admin.get("/records/machine").at("items").items() {
						text += v.get("/console/records/machine/" + machine.at("id").String()).is(http.StatusOK).text
					}
					return bookkeeping.ReplaceAllString(text, "")
				}
				if len(these) < 30 || whole(one) == whole(other) {
					rt.Errorf("%d pages were read, and the hubs must differ for an administrator", len(these))
				}
			})
		}
	})
}
