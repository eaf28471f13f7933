package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

const monitored = `
subscribers:
  depot: {subject: {role: [viewer]}, webhook: {url: %q, secrets: [{env: DEPOT_SECRET}]}}
pulls:
  drop: {feeds: field_machines, files: {folder: %q}}
targets:
  back: {feed: erp_machines, subject: {role: [admin]}, file: "back_{number}.csv"}
`

var metricName = regexp.MustCompile(`\b(nayose|process)_[a-z_]+`)

func TestMetrics(t *testing.T) {
	away := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	t.Cleanup(away.Close)
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		t.Parallel()
		h, dir := starterHub(t, database(t), fmt.Sprintf(monitored, away.URL, t.TempDir()))
		h.env = append(h.env, "DEPOT_SECRET=whsec_"+strings.Repeat("abcd", 8))
		admin, monitor, viewer := h.token("me", "role=admin"), h.token("scraper", "role=monitor"), h.token("viewer", "role=viewer")
		first := h.serve()
		scrape := func(s *testServer, lines ...string) (text string) {
			t.Helper()
			defer func() {
				if t.Failed() {
					t.Log(text)
				}
			}()
			waitUntil(t, fmt.Sprint("the metrics have ", lines), func() bool {
				text = s.expect(http.StatusOK, http.MethodGet, "/metrics", monitor, "").body
				return !slices.ContainsFunc(lines, func(line string) bool { return !strings.Contains(text, "\n"+line+"\n") })
			})
			return text
		}
		first.expect(http.StatusForbidden, http.MethodGet, "/metrics", viewer, "")
		first.expect(http.StatusForbidden, http.MethodGet, "/api/v1/alerts", monitor, "")
		first.expect(http.StatusForbidden, http.MethodGet, "/api/v1/exports/machine", monitor, "")
		scrape(first, `nayose_loads_total{feed="erp_machines",outcome="refused"} 0`, "nayose_ready 1", "nayose_survey_success 1")

		first.expect(http.StatusCreated, http.MethodPost, starterUpload(1), admin, starterRows)
		first.expect(http.StatusUnprocessableEntity, http.MethodPost, starterUpload(2), admin, "Confidential,columns\n1,2\n")
		first.expect(http.StatusNotFound, http.MethodPost, "/api/v1/feeds/Confidential/loads?name=a.csv", admin, starterRows)
		served := scrape(first,
			`nayose_loads_total{feed="erp_machines",outcome="applied"} 1`, `nayose_loads_total{feed="erp_machines",outcome="refused"} 1`,
			`nayose_load_rows_total{feed="erp_machines",outcome="applied"} 1`, `nayose_load_rows_total{feed="erp_machines",outcome="quarantined"} 1`,
			`nayose_load_step_duration_seconds_count{feed="erp_machines",step="apply"} 1`, `nayose_feed_loads{feed="erp_machines",status="refused"} 1`,
			`nayose_subscriber_behind_changes{subscriber="depot"} 1`, `nayose_subscriber_failing{subscriber="depot"} 1`,
			`nayose_alerts{priority="high",state="open"} 2`, `nayose_review_doubts{entity="machine"} 0`, "nayose_revision 2")
		if strings.Contains(served, "Confidential") {
			t.Errorf("a label has a user's text:\n%s", served)
		}
		for _, file := range []string{"deploy/prometheus/rules.yml", "deploy/grafana/dashboard.json", "docs/operations.md"} {
			for _, name := range metricName.FindAllString(string(readFile(t, testenv.Root(file))), -1) {
				if !regexp.MustCompile(`(?m)^(# TYPE )?` + name + `[ {]`).MatchString(served) {
					t.Errorf("%s names %s, which is not served", file, name)
				}
			}
		}

		second := h.serve()
		if text := scrape(second, `nayose_loads_total{feed="erp_machines",outcome="applied"} 0`); strings.Contains(text, "nayose_feed_loads") {
			t.Error("both replicas report the shared figures")
		}
		first.stop()
		scrape(second, `nayose_feed_loads{feed="erp_machines",status="refused"} 1`)

		second.stop()
		path := filepath.Join(dir, "nayose.yaml")
		putFile(t, path, []byte(strings.Replace(string(readFile(t, path)), "Asia/Tokyo", "Asia/Seoul", 1)))
		third := h.serve()
		third.expect(http.StatusAccepted, http.MethodPost, starterUpload(3)+"&wait=0", admin, starterRows)
		scrape(third, "nayose_configuration_unapplied 1", `nayose_feed_loads{feed="erp_machines",status="pending"} 1`,
			`nayose_loads_total{feed="erp_machines",outcome="waiting"} 1`)
		if strings.Contains(scrape(third), `nayose_feed_oldest_pending_seconds{feed="erp_machines"} 0`+"\n") {
			t.Error("the pending load has no age")
		}
	})
}
