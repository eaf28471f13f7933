//go:build unix

package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/internal/sample"
)

// BenchmarkPartners releases a month of 4.65 million payments, each in both feeds, at 300,000 machines, with a week of
// February to return from. It then times the pages of the largest partner, of a chain and of owners of single sites, with
// 25 months released, of which 24 are links to the one. NAYOSE_BENCH_DIVISOR divides the size.
func BenchmarkPartners(b *testing.B) {
	divisor := must(strconv.Atoi(cmp.Or(os.Getenv("NAYOSE_BENCH_DIVISOR"), "1")))
	dir, h := benchSample(b, sample.Options{
		Machines: 300_000 / divisor, Days: 38, Movements: 1, Payments: 150_000 / divisor, PaymentDays: 32, PaymentsBefore: 7, EachDay: os.Remove,
	})
	for _, unused := range slices.Concat(glob(b, dir, "files/sap/MSEG_*"), glob(b, dir, "files/host/HHT_*"), glob(b, dir, "files/field/lineups_*")) {
		must(0, os.Remove(unused))
	}
	// Each source's files go once the hub has its copies.
	for _, source := range []string{"host", "sap", "field", "cashless", "processor"} {
		h.run("load", dir+"/files/"+source)
		must(0, os.RemoveAll(dir+"/files/"+source))
	}
	h.run("reconcile", "run", "cashless")
	b.Log(measure(b, "release", h.command("partners", "release", "2026-03")))
	edition := h.data + "/partners/2026-03/1.sqlite"
	b.ReportMetric(float64(must(os.Stat(edition)).Size())/1e6, "edition-MB")
	for back := range 24 {
		folder := h.data + "/partners/" + time.Date(2026, time.February-time.Month(back), 1, 0, 0, 0, 0, time.UTC).Format("2006-01")
		must(0, cmp.Or(os.Mkdir(folder, 0o700), os.Link(edition, folder+"/1.sqlite")))
	}

	server := h.serve()
	totals := slices.DeleteFunc(parseCSV(b, string(readFile(b, dir+"/expected/partner-totals.csv"))), func(r map[string]string) bool { return r["month"] != "2026-03" })
	for name, partners := range map[string][]map[string]string{"largest": totals[:1], "chain": totals[1:2], "small": totals[len(totals)-10:]} {
		var pages, calls []time.Duration
		for _, want := range partners {
			token := h.token(want["partner"], "role=partner", "partner="+want["partner"])
			u := signInToConsole(b, server.url, token)
			r := server.readMarch(token, "")
			if r.Total.Sales != want["sales"] || fmt.Sprint(r.Total.Count) != want["count"] {
				b.Errorf("got %+v, want %v", r.Total, want)
			}
			for i := range 100 / len(partners) {
				group := r.Groups[i%len(r.Groups)]
				page, took := u.get("/console/indicators?group=" + group.ID)
				if pages = append(pages, took); !strings.Contains(strings.ReplaceAll(page, ",", ""), "<b>¥"+group.Own.Sales+"</b>") {
					b.Fatalf("the page lacks the group's sales, %s", group.Own.Sales)
				}
				began := time.Now()
				call("GET", server.url+"/api/v1/indicators/2026-03/groups/"+group.ID, token, "")
				calls = append(calls, time.Since(began))
			}
			if len(partners) == 1 {
				b.Logf("the %s partner has %d groups and %d sales", name, len(r.Groups), r.Total.Count)
			}
		}
		slices.Sort(pages)
		b.ReportMetric(pages[len(pages)/2].Seconds()*1000, name+"-page-median-ms")
		b.ReportMetric(slices.Max(pages).Seconds()*1000, name+"-page-max-ms")
		b.ReportMetric(slices.Max(calls).Seconds()*1000, name+"-REST-max-ms")
		if slices.Max(pages) > 200*time.Millisecond {
			b.Errorf("a page of the %s partner took %s, and should take under 200 ms", name, slices.Max(pages))
		}
	}
}
