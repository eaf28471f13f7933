package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/internal/sample"
)

// BenchmarkRefill forecasts and plans 25 products for each of 560,000 machines from eight weeks of history, and holds the
// answers against the sample's truth. Making the history takes 20 minutes of one core and 17 GB, so NAYOSE_BENCH_KEEP can
// name a folder in which it is kept and found again. NAYOSE_BENCH_MACHINES changes the size.
func BenchmarkRefill(b *testing.B) {
	const columns = 25
	b.ReportMetric(0, "ns/op")
	machines := benchMachines(560_000)
	dir, h := cmp.Or(os.Getenv("NAYOSE_BENCH_KEEP"), b.TempDir()), newHub(b, os.Getenv("NAYOSE_BENCH_DATABASE"))
	h.data = filepath.Join(dir, "data")
	if _, err := os.Stat(h.data); err != nil {
		makeHistory(h, dir, sample.Options{Machines: machines, Movements: columns, Days: 56, Readings: true, Seed: benchSeed()})
	}
	// A hub that was kept runs under the configuration that it was made with.
	h.env = append(h.env, "NAYOSE_CONFIG=")

	out := measure(b, "plans", h.command("forecast", "run"))
	b.Log(out)
	if pairs := regexp.MustCompile(`([\d,]+) pairs`).FindStringSubmatch(out)[1]; pairs != count(machines*columns) {
		b.Errorf("%s pairs were forecast, not %s", pairs, count(machines*columns))
	}
	server, token := h.serve(), h.freshToken("role=admin")
	defer server.stop()
	checkForecasts(b, server, token, dir)
	began := time.Now()
	checkRoutes(b, server, token)
	b.ReportMetric(time.Since(began).Seconds()*1000/(checkedRoutes+1), "route-ms")
}

// makeHistory loads each day while the next is written, and keeps neither its files nor the hub's copies of them.
func makeHistory(h *testHub, dir string, options sample.Options) {
	h.configure("")
	loading, failed := errgroup.WithContext(h.Context())
	loading.SetLimit(1)
	options.EachDay = func(path string) error {
		readings := strings.NewReplacer("HHT_", "COLUMNS_", ".dat", ".csv").Replace(path)
		loading.Go(func() error {
			if out, err := h.command("load", path, readings).CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, out)
			}
			return cmp.Or(os.Remove(path), os.Remove(strings.TrimSuffix(path, ".dat")+".ctrl"), os.Remove(readings), dropRawFiles(h.data))
		})
		return context.Cause(failed)
	}
	must(sample.Write(dir, options))
	must(0, loading.Wait())
	h.run("load", filepath.Join(dir, "files"))
	must(0, cmp.Or(os.RemoveAll(filepath.Join(dir, "files")), dropRawFiles(h.data)))
}

type plannedMachine struct {
	Stop    int
	Saves   float64
	Fill    int
	Columns []struct {
		Product         struct{ ID, Key string }
		Daily           float64
		Stock, Capacity float64
		Fill            int
	}
}

func getRefills[T any](s *testServer, token, path string) (value T) {
	must(0, json.Unmarshal([]byte(s.expect(http.StatusOK, http.MethodGet, "/api/v1/refills"+path, token, "").body), &value))
	return value
}

// checkForecasts holds some machines' forecasts against what they really hold, and will really be asked for.
func checkForecasts(t testing.TB, s *testServer, token, dir string) {
	const checked = 300
	truths := map[string]map[string]map[string]string{}
	for _, row := range parseCSV(t, string(readFile(t, filepath.Join(dir, "expected/columns.csv")))) {
		if machine := row["host_machine"]; truths[machine] != nil {
			truths[machine][row["host_product"]] = row
		} else if len(truths) < checked {
			truths[machine] = map[string]map[string]string{row["host_product"]: row}
		}
	}
	var demand, forecast, missed, estimated, stockMissed float64
	for key, truth := range truths {
		machine := getRefills[struct{ Forecast plannedMachine }](s, token, "/machines/host:"+key).Forecast
		if len(machine.Columns) != len(truth) {
			t.Errorf("machine %s has %d products, not %d", key, len(machine.Columns), len(truth))
		}
		for _, c := range machine.Columns {
			number := func(name string) float64 { return must(strconv.ParseFloat(truth[c.Product.Key][name], 64)) }
			if truth[c.Product.Key]["reports"] == "on_visit" {
				estimated, stockMissed = estimated+1, stockMissed+math.Abs(c.Stock-number("stock"))
			} else if c.Stock != number("stock") {
				t.Errorf("machine %s holds %v of %s, not %v", key, number("stock"), c.Product.Key, c.Stock)
			}
			if c.Capacity != number("capacity") {
				t.Errorf("machine %s takes %v of %s, not %v", key, number("capacity"), c.Product.Key, c.Capacity)
			}
			demand, forecast, missed = demand+number("daily_demand"), forecast+c.Daily, missed+math.Abs(c.Daily-number("daily_demand"))
		}
	}
	t.Logf("against the true demand the error is %.3f and the bias %+.3f; a stock that is not reported is off by %.2f units", missed/demand, forecast/demand-1, stockMissed/estimated)
	if missed/demand > 0.3 || math.Abs(forecast/demand-1) > 0.15 || stockMissed/estimated > 2 {
		t.Error("the forecasts are too far from the truth")
	}
}

const checkedRoutes = 18

// checkRoutes checks that some routes' stops are in order, fit their columns and are covered by a load that fits the truck.
func checkRoutes(t testing.TB, s *testServer, token string) {
	for _, route := range getRefills[struct {
		Routes []struct{ Route struct{ ID string } }
	}](s, token, fmt.Sprint("?limit=", checkedRoutes)).Routes {
		plan := getRefills[struct {
			Stops []plannedMachine
			Load  []struct {
				Product         struct{ ID string }
				Cases, CaseSize int
			}
		}](s, token, "/routes/"+route.Route.ID)
		left, cases := map[string]int{}, 0
		for _, l := range plan.Load {
			left[l.Product.ID], cases = l.Cases*l.CaseSize, cases+l.Cases
		}
		if len(plan.Stops) == 0 || len(plan.Stops) > 20 || cases > 200 {
			t.Errorf("%s has %d stops and %d cases", route.Route.ID, len(plan.Stops), cases)
		}
		for i, stop := range plan.Stops {
			if stop.Stop != i+1 || i > 0 && stop.Saves > plan.Stops[i-1].Saves {
				t.Errorf("stop %d of %s is out of order", i+1, route.Route.ID)
			}
			for _, c := range stop.Columns {
				if left[c.Product.ID] -= c.Fill; left[c.Product.ID] < 0 || c.Stock+float64(c.Fill) > c.Capacity+0.51 {
					t.Errorf("stop %d of %s gets more of %s than is loaded, or fits", i+1, route.Route.ID, c.Product.ID)
				}
			}
		}
	}
}
