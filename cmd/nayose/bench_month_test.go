//go:build unix

package main

import (
	"cmp"
	"context"
	"encoding/json"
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
	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/internal/sample"
)

// BenchmarkMonth loads February's write-offs, and March's days of 14 million movements on 560,000 machines, and times
// March's workbook of 500,000 lines, the API's and the console's pages, and the close. To scale it down, set
// NAYOSE_BENCH_MACHINES, NAYOSE_BENCH_MOVEMENTS (a machine a day) and NAYOSE_BENCH_WRITEOFFS (a day). NAYOSE_BENCH_KEEP
// names a folder in which to leave the hub, and to find it the next time; the close can be timed on it only once.
func BenchmarkMonth(b *testing.B) {
	dir := cmp.Or(os.Getenv("NAYOSE_BENCH_KEEP"), b.TempDir())
	hubOf := func(b *testing.B) *testHub {
		b.ReportMetric(0, "ns/op")
		h := &testHub{TB: b, data: filepath.Join(dir, "data"), database: os.Getenv("NAYOSE_BENCH_DATABASE")}
		// March's files are a thousand times the size of February's, which would otherwise hold them.
		const files = "    files: HHT_{date}*.dat\n"
		h.configure("", files, files+"    gates: {volume: {max: 0}}\n")
		return h
	}
	if _, err := os.Stat(filepath.Join(dir, "expected")); err != nil {
		loadMonth(b, dir, hubOf(b))
	}
	b.Run("workbook", func(b *testing.B) {
		h, workbook := hubOf(b), filepath.Join(b.TempDir(), "march.xlsx")
		b.Log(measure(b, "workbook", h.command("report", "writeoff", "--period", "2026-03", "--out", workbook)))
		checkSummarySheet(b, dir, workbook)
		checkEveryLine(b, dir, h.writeOffs())
	})
	b.Run("api", func(b *testing.B) { timeWriteOffAPI(b, dir, hubOf(b)) })
	b.Run("console", func(b *testing.B) { timeFinancePages(b, dir, hubOf(b)) })
	b.Run("close", func(b *testing.B) {
		h := hubOf(b)
		h.run("period", "close", "2026-03", "--bottler", "east", "--override", "the sample has unvalued lines")
		approval := h.command("period", "approve", "1")
		approval.Env = append(approval.Env, "NAYOSE_USER=approver")
		measure(b, "approve", approval)
		measure(b, "closed", h.command("report", "writeoff", "--period", "2026-03", "--bottler", "east", "--out", filepath.Join(b.TempDir(), "east.xlsx")))
	})
}

func loadMonth(b *testing.B, dir string, h *testHub) {
	setting := func(name, otherwise string) int { return must(strconv.Atoi(cmp.Or(os.Getenv(name), otherwise))) }
	// A day is loaded while the next is written. A failure stops the writing, which would fill the disk.
	loading, failed := errgroup.WithContext(b.Context())
	loading.SetLimit(1)
	made := must(sample.Write(dir, sample.Options{
		Machines: setting("NAYOSE_BENCH_MACHINES", "560000"), Movements: setting("NAYOSE_BENCH_MOVEMENTS", "25"),
		WriteOffs: setting("NAYOSE_BENCH_WRITEOFFS", "0"), Days: 36, DaysBefore: 28, Seed: benchSeed(),
		EachDay: func(path string) error {
			loading.Go(func() error {
				if out, err := h.command("load", path).CombinedOutput(); err != nil {
					return fmt.Errorf("%w: %s", err, out)
				}
				return cmp.Or(os.Remove(path), os.Remove(strings.TrimSuffix(path, ".dat")+".ctrl"), dropRawFiles(h.data))
			})
			return context.Cause(failed)
		},
	}))
	must(0, loading.Wait())
	h.run("load", filepath.Join(dir, "files"))
	must(0, cmp.Or(os.RemoveAll(filepath.Join(dir, "files")), dropRawFiles(h.data)))
	b.Logf("%d movements, of which %d are March's write-offs", made.Movements, made.WriteOffs)
}

// freshToken has a name that a kept hub has not seen.
func (h *testHub) freshToken(claims ...string) string {
	return h.token(fmt.Sprint("bench-", time.Now().UnixNano()), claims...)
}

func timeWriteOffAPI(b *testing.B, dir string, h *testHub) {
	server, token := h.serve(), h.freshToken("role=finance")
	defer server.stop()
	page := func(path string) (body string, ms float64) {
		began := time.Now()
		body = server.expect(http.StatusOK, http.MethodGet, "/api/v1/writeoffs/"+path+"period=2026-03", token, "").body
		return body, time.Since(began).Seconds() * 1000
	}
	body, ms := page("summary?")
	b.ReportMetric(ms, "first-page-ms")
	var summary struct{ Total struct{ Amount string } }
	if must(0, json.Unmarshal([]byte(body), &summary)); summary.Total.Amount != expectedTotals(b, dir)["stock_total"] {
		b.Errorf("the summary comes to %s, not %s", summary.Total.Amount, expectedTotals(b, dir)["stock_total"])
	}
	for name, path := range map[string]string{
		"summary": "summary?", "bottler": "summary?bottler=east&", "routes": "breakdown?by=route&", "machines": "breakdown?by=machine&bottler=north&",
		"lines": "lines?", "exceptions": "exceptions?",
	} {
		_, ms := page(path)
		b.ReportMetric(ms, name+"-ms")
	}
	var first struct {
		Items []struct{ Machine struct{ ID string } }
	}
	body, _ = page("lines?")
	must(0, json.Unmarshal([]byte(body), &first))
	name := fmt.Sprint("Renamed", time.Now().Unix())
	h.run("act", "pin", first.Items[0].Machine.ID, "site="+name, "--reason", "a benchmark")
	body, ms = page("lines?")
	if b.ReportMetric(ms, "renamed-ms"); !strings.Contains(body, name) {
		b.Error("the lines lack a machine's new name")
	}
}

// timeFinancePages asks a hub that has just started for March's summary until it has figures, and then five times
// for each finance page of the whole month, which are the slowest.
func timeFinancePages(b *testing.B, dir string, h *testHub) {
	const summary = "/console/finance?period=2026-03"
	server := h.serve()
	defer server.stop()
	for _, claims := range [][]string{{"role=admin"}, {"role=finance", "bottler=east"}} {
		role := strings.TrimPrefix(claims[0], "role=")
		u := signInToConsole(b, server.url, h.freshToken(claims...))
		var page string
		var took, meanwhile, slowest, slowestFirst time.Duration
		began := time.Now()
		waitUntil(b, "the summary has its figures", func() bool {
			time.Sleep(min(time.Since(began), 500*time.Millisecond))
			page, took = u.get(summary)
			meanwhile = max(meanwhile, took)
			return strings.Contains(page, `id="total"`)
		})
		b.ReportMetric(time.Since(began).Seconds(), role+"-figures-s")
		b.ReportMetric(meanwhile.Seconds()*1000, role+"-meanwhile-ms")
		if want := expectedTotals(b, dir)["stock_total"]; strings.Contains(strings.ReplaceAll(page, ",", ""), want) != (role == "admin") {
			b.Errorf("the total of %s is for unconfined subjects alone, and the summary of %s is %s", want, role, page)
		}
		for _, path := range []string{"?", "?by=route&", "?by=machine&", "?by=product&", "/lines?", "/exceptions?", "/adjustments?", "/close?"} {
			times := make([]time.Duration, 5)
			for i := range times {
				if page, times[i] = u.get("/console/finance" + path + "period=2026-03"); strings.Contains(page, `id="valuing"`) {
					b.Errorf("%s has no figures", path)
				}
			}
			first := times[0]
			slices.Sort(times)
			b.Logf("%-8s %-14s %7.1f ms, at first %7.1f ms", role, path, times[2].Seconds()*1000, first.Seconds()*1000)
			slowest, slowestFirst = max(slowest, times[2]), max(slowestFirst, first)
		}
		b.ReportMetric(slowest.Seconds()*1000, role+"-slowest-ms")
		b.ReportMetric(slowestFirst.Seconds()*1000, role+"-slowest-first-ms")
	}
}

// dropRawFiles removes the hub's copies of the files that it has loaded, which no report reads.
func dropRawFiles(data string) error { return os.RemoveAll(filepath.Join(data, "raw")) }

func expectedTotals(b *testing.B, dir string) map[string]string {
	totals := map[string]string{}
	for _, row := range parseCSV(b, string(readFile(b, filepath.Join(dir, "expected/totals-2026-03.csv")))) {
		totals[row["item"]] = row["amount"]
	}
	return totals
}

func checkSummarySheet(b *testing.B, dir, workbook string) {
	file := must(excelize.OpenFile(workbook))
	defer file.Close()
	totals := map[string]string{}
	for _, row := range slices.Backward(must(file.GetRows("Summary", excelize.Options{RawCellValue: true}))) {
		if len(row) > 1 {
			totals[row[0]] = row[len(row)-1]
		}
	}
	expected := expectedTotals(b, dir)
	for item, label := range map[string]string{
		"expired": "Expired", "damaged": "Damaged", "count_loss": "Count loss", "count_gain": "Count gain",
		"stock_total": "Stock total", "machine_retirements": "Loss on scrapped machines",
	} {
		if totals[label] != expected[item] {
			b.Errorf("%s is %s, not %s", label, totals[label], expected[item])
		}
	}
	if prior := totals["Stock total then"]; prior == "" || prior == "0" {
		b.Error("the workbook lacks February")
	}
}

func checkEveryLine(b *testing.B, dir, found string) {
	figures := func(text string) (lines []string) {
		for _, l := range parseCSV(b, text) {
			lines = append(lines, strings.Join([]string{l["source"], l["line_id"], l["date"], l["reason"], l["quantity"], l["amount"], l["status"]}, " "))
		}
		slices.Sort(lines)
		return lines
	}
	if got, want := figures(found), figures(string(readFile(b, filepath.Join(dir, "expected/writeoff-2026-03.csv")))); !slices.Equal(got, want) {
		b.Errorf("the %d lines are not the %d of the truth", len(got), len(want))
	}
}
