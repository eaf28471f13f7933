package main

import (
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/internal/sample"
)

// A consoleUser is signed in to the console.
type consoleUser struct {
	*testing.B
	browser *http.Client
	server  string
}

func signInToConsole(b *testing.B, server, token string) consoleUser {
	u := consoleUser{b, &http.Client{Jar: must(cookiejar.New(nil))}, server}
	response, err := u.browser.PostForm(server+"/console/sign-in", url.Values{"token": {token}, "next": {"/?period=2026-03"}})
	must(0, err)
	response.Body.Close()
	return u
}

func (u consoleUser) get(path string) (page string, took time.Duration) {
	return u.do(must(http.NewRequest(http.MethodGet, u.server+path, nil)))
}

// post sends a page's form, and follows it to the next page.
func (u consoleUser) post(path string, form url.Values) (page string, took time.Duration) {
	page, _ = u.get(path)
	form.Set("proof", regexp.MustCompile(`name="proof" content="(\w+)"`).FindStringSubmatch(page)[1])
	request := must(http.NewRequest(http.MethodPost, u.server+path, strings.NewReader(form.Encode())))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return u.do(request)
}

func (u consoleUser) do(request *http.Request) (page string, took time.Duration) {
	began := time.Now()
	response, err := u.browser.Do(request)
	must(0, err)
	defer response.Body.Close()
	page = string(must(io.ReadAll(response.Body)))
	if took = time.Since(began); response.StatusCode != http.StatusOK || !strings.Contains(page, `id="sign-out"`) {
		u.Fatalf("%s gives %s: %s", request.URL, response.Status, page)
	}
	return page, took
}

// timePages follows links from some pages to two of each shape. It returns, by path, the median of five requests for the
// slowest page, and the slowest request.
func (u consoleUser) timePages(waiting ...string) (medians, worsts map[string]time.Duration) {
	links, numbers := regexp.MustCompile(`<a [^>]*href="(/[^"]*)"`), regexp.MustCompile(`/(\w+-)?\d+$`)
	medians, worsts = map[string]time.Duration{}, map[string]time.Duration{}
	seen, shapes := map[string]bool{}, map[string]int{}
	for given := len(waiting); len(waiting) > 0; waiting, given = waiting[1:], given-1 {
		address := must(url.Parse(waiting[0]))
		path, query := numbers.ReplaceAllString(address.Path, "/one"), address.Query()
		shape := path + strings.Join(slices.Sorted(maps.Keys(query)), " ") + query.Get("by")
		enough := 2
		// Finance's filters combine in hundreds of ways, so a page is tried once for each breakdown and each few of them.
		if strings.Contains(path, "/finance") {
			shape, enough = fmt.Sprint(path, query.Get("by"), min(len(query), 4)), 1
		}
		if given <= 0 && shapes[shape] >= enough || seen[waiting[0]] || strings.Contains(path, "/downloads/") || query.Has("lang") ||
			query.Has("period") && query.Get("period") != "2026-03" {
			continue
		}
		seen[waiting[0]], shapes[shape] = true, shapes[shape]+1
		var page string
		times := make([]time.Duration, 5)
		for i := range times {
			// A page that only shows progress is asked for again until it has its figures.
			waitUntil(u, waiting[0]+" has its figures", func() bool {
				page, times[i] = u.get(waiting[0])
				worsts[path] = max(worsts[path], times[i])
				return !strings.Contains(page, `id="valuing"`)
			})
		}
		slices.Sort(times)
		if testing.Verbose() {
			u.Logf("%9.1f ms  %s", times[len(times)/2].Seconds()*1000, waiting[0])
		}
		medians[path] = max(medians[path], times[len(times)/2])
		for _, link := range links.FindAllStringSubmatch(page, -1) {
			waiting = append(waiting, html.UnescapeString(link[1]))
		}
	}
	return medians, worsts
}

// BenchmarkConsole times every page that links lead to on a hub of a million source records, for an administrator and
// for confined subjects. NAYOSE_BENCH_MACHINES makes the hub smaller, and -v lists the pages.
func BenchmarkConsole(b *testing.B) {
	machines := benchMachines(450_000)
	dir, h := benchSample(b, sample.Options{Machines: machines, Days: 38, Movements: 1, Payments: machines / 10})
	putFile(b, filepath.Join(dir, "files", "sap", "ZVMMAS_20260402.jsonl"), doubtfulMachines)
	h.run("load", filepath.Join(dir, "files"))
	h.run("reconcile", "run", "cashless")
	h.run("forecast", "run")
	server := h.serve()
	var slowest, slowestFinance time.Duration
	for _, claims := range [][]string{{"role=admin"}, {"role=steward", "bottler=north"}, {"role=finance", "bottler=east"}} {
		role := strings.TrimPrefix(claims[0], "role=")
		u := signInToConsole(b, server.url, h.token(role, claims...))
		began, meanwhile := time.Now(), time.Duration(0)
		waitUntil(b, "the home page has its figures", func() bool {
			page, took := u.get("/")
			meanwhile = max(meanwhile, took)
			return !strings.Contains(page, " data-live")
		})
		b.ReportMetric(time.Since(began).Seconds(), role+"-figures-s")
		b.ReportMetric(float64(meanwhile.Milliseconds()), role+"-home-meanwhile-ms")
		start := []string{"/"}
		for _, text := range []string{"1", "東", "病院", "東京都 1丁目", "KD19", "90000001", "host:101001", "nothing-like-this"} {
			start = append(start, "/console/search?q="+url.QueryEscape(text))
		}
		if page, _ := u.get("/console/search?q=90000001"); strings.Contains(page, "汐風区立図書館") != (role == "admin") {
			b.Errorf("a machine with no bottler is for unconfined subjects alone, and the search of %s gives %s", role, page)
		}
		medians, worsts := u.timePages(start...)
		for _, path := range slices.Sorted(maps.Keys(medians)) {
			worst, target := &slowest, 100*time.Millisecond
			if strings.Contains(path, "/finance") {
				worst, target = &slowestFinance, time.Second
			}
			b.Logf("%-8s %-36s %7.1f ms, at worst %7.1f ms", role, path, medians[path].Seconds()*1000, worsts[path].Seconds()*1000)
			if *worst = max(*worst, medians[path]); medians[path] > target {
				b.Errorf("%s takes %s for %s, and should take under %s", path, medians[path], role, target)
			}
		}
	}
	b.ReportMetric(slowest.Seconds()*1000, "slowest-page-ms")
	b.ReportMetric(slowestFinance.Seconds()*1000, "slowest-finance-page-ms")
}
