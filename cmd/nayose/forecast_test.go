package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/sample"
	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

func TestTheSamplesForecastsBeatTheBaselinesAndFitItsTruth(t *testing.T) {
	t.Parallel()
	dir, h := testdb.Folder(t), newHub(t, "")
	must(sample.Write(dir, sample.Options{Machines: 200, Days: 22, Movements: 10, Readings: true, Seed: 7}))
	h.run("load", filepath.Join(dir, "files"))

	scores := strings.Fields(strings.ReplaceAll(h.run("forecast", "backtest", "--format", "csv"), ",", " "))
	if len(scores) != 8 || fmt.Sprint(scores[:3], scores[4], " ", scores[6]) != "[method wape nayose]last_week four_week_mean" {
		t.Fatalf("the backtest prints %v", scores)
	}
	wape := func(i int) float64 { return must(strconv.ParseFloat(scores[i], 64)) }
	if wape(3) > 0.8*wape(5) || wape(3) >= wape(7) {
		t.Errorf("the errors are %v", scores)
	}

	checkSays(t, h.run("forecast", "run"), "routes for 2026-03-18", "2,000 pairs")
	server, token := h.serve(), h.token("admin", "role=admin")
	checkForecasts(t, server, token, dir)
	checkRoutes(t, server, token)

	path := filepath.Join(dir, "plans.xlsx")
	h.run("forecast", "show", "--bottler", "north", "--out", path)
	book := must(excelize.OpenFile(path))
	defer book.Close()
	pages := slices.DeleteFunc(book.GetSheetList(), func(name string) bool { return !strings.Contains(name, "ルート") })
	if layout := must(book.GetPageLayout(pages[0])); len(pages) != strings.Count(h.run("forecast", "show"), " north ") || *layout.FitToHeight != 1 || *layout.FitToWidth != 1 || *layout.Orientation != "portrait" {
		t.Errorf("the workbook has the sheets %v, laid out as %+v", book.GetSheetList(), layout)
	}
}

// refillHub has one machine, which the old system knows as 7 and the new as M1, on a route whose truck takes 3 cases of 10.
func refillHub(t *testing.T, database string, replacements ...string) *testHub {
	h, text := newHub(t, database), string(readFile(t, testenv.Root("cmd/nayose/testdata/refill.yaml")))
	h.env = []string{"NAYOSE_CONFIG=" + putFile(t, filepath.Join(t.TempDir(), "nayose.yaml"), []byte(strings.NewReplacer(replacements...).Replace(text)))}
	return h
}

func (h *testHub) loadRefillMasters() {
	dir := h.TempDir()
	for name, text := range map[string]string{
		"routes": "key,name,truck\nR1,=Harbour,3", "drinks": "key,name,case\nD1,Tea,10",
		"old_machines": "key,serial\n007,S-1", "new_machines": "key,serial,route\nM1,S-1,R1",
	} {
		putFile(h, filepath.Join(dir, name+".csv"), []byte(text+"\n"))
	}
	h.run("load", dir)
}

// dailySales returns a file's lines: a machine's 8 sales on each of some days, counted back from one.
func dailySales(machine string, day model.Date, from, to int, more ...string) []string {
	lines := []string{"id,date,kind,machine,drink,quantity,in_cases,capacity"}
	for back := from; back >= to; back-- {
		lines = append(lines, fmt.Sprintf("%d,%s,sold,%s,D1,8,false,", back, day.AddDays(-back), machine))
	}
	return append(lines, more...)
}

func TestAPlanHasAMachinesWholeHistoryAsItStands(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := refillHub(t, database(t))
		h.loadRefillMasters()
		checkSays(t, h.fail("forecast", "run"), "no sales to forecast from")
		const day model.Date = 20260401
		planned := func(want ...string) {
			t.Helper()
			h.run("forecast", "run")
			checkSays(t, strings.Join(strings.Fields(h.run("forecast", "show", "--machine", "old:7")), " "), want...)
		}
		h.loadLines("old_lines.csv", dailySales("7", day, 14, 2, "x,2026-03-30,sold,99,D1,5,false,", "y,2026-03-30,spoilt,7,D1,500,false,")...)
		h.loadLines("new_lines.csv", dailySales("M1", day, 1, 1, "a,2026-03-30,counted,M1,D1,12,false,60", "b,2026-03-31,filled,M1,D1,1,true,")...)
		checkSays(t, h.run("forecast", "run"), "1 route for 2026-04-01, from the sales of 2026-03-18 to 2026-03-31", "Passed over 1 line")
		checkSays(t, h.fail("forecast", "backtest"), "needs 21 days of sales")
		checkSays(t, h.fail("forecast", "run", "--day", "2026-05-01"), "last sales before 2026-05-01 are of 2026-03-31")

		// A new count comes under the ID of the first, which it displaces.
		h.loadLines("new_lines_2.csv", dailySales("M1", day, 1, 1, "a,2026-03-30,counted,M1,D1,32,false,60")...)
		planned("Tea 8.0 34.0/60 26")
		h.run("load", "undo", "7", "--reason", "a miscount")
		planned("Tea 8.0 14.0/60 30", "no room for 16 more")

		restored := h.successor(database(t))
		restored.run("restore", h.backUp())
		checkSays(t, restored.run("forecast", "show", "--route", "new:R1"), "=Harbour on 2026-04-01", "Load 3 cases of the truck's 3")
	})
}

func TestTheNightlyJobAlertsUntilItHasSalesAndSweepsOldPlans(t *testing.T) {
	t.Parallel()
	h, today := refillHub(t, "", "  truck_cases: 50", "  truck_cases: 50\n  schedule: '@every 1s'"), model.DateOf(time.Now().UTC())
	h.loadRefillMasters()
	h.loadLines("old_lines.csv", dailySales("7", today, 40, 30)...)
	h.run("forecast", "run")
	kept := glob(t, h.data, "plans", "*")[0]
	old := filepath.Join(h.data, "plans", fmt.Sprintf("20200101-%d.plans", time.Now().AddDate(0, 0, -8).UnixMicro()))
	putFile(t, old, []byte("cut short"))
	checkSays(t, h.fail("forecast", "show", "--day", "2020-01-01"), old, "make that day's plans again")

	server, token := h.serve(), h.token("admin", "role=admin")
	alerts := func() string { return server.expect(http.StatusOK, http.MethodGet, "/api/v1/alerts", token, "").body }
	waitUntil(t, "the alert", func() bool { return strings.Contains(alerts(), "load the missing days") })
	h.loadLines("new_lines.csv", dailySales("M1", today, 5, 1)...)
	server.expect(http.StatusAccepted, http.MethodPost, "/api/v1/refills/run", token, "")
	waitUntil(t, "the alert's end", func() bool { return !strings.Contains(alerts(), "load the missing days") })
	if plans := getRefills[struct{ SalesTo string }](server, token, ""); plans.SalesTo != today.AddDays(-1).String() {
		t.Errorf("the plans are from sales up to %s", plans.SalesTo)
	}
	if _, err := os.Stat(old); err == nil {
		t.Error("plans of eight days ago are kept")
	}
	if _, err := os.Stat(kept); err != nil {
		t.Error("plans of a moment ago are gone")
	}
}
