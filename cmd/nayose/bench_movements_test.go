//go:build unix

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkMovementQueries asks a serving hub about a day of 25 lines for each of 560,000 machines, or of as many as
// NAYOSE_BENCH_MACHINES says, twice each: the second time finds what the first derived. It then adds a day and
// re-issues one.
func BenchmarkMovementQueries(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	machines := benchMachines(560_000)
	lines, routes, dir := 25*machines, max(machines/80, 2), b.TempDir()
	h := &testHub{TB: b, data: b.TempDir(), database: os.Getenv("NAYOSE_BENCH_DATABASE")}
	h.env = []string{"NAYOSE_CONFIG=" + putFile(b, filepath.Join(dir, "nayose.yaml"), []byte(strings.Replace(movementsConfiguration, "files: lines.csv", "files: lines*.csv", 1)))}
	write := func(name, header string, n int, row func(w io.Writer, i int)) string {
		file := must(os.Create(filepath.Join(dir, name)))
		w := bufio.NewWriter(file)
		fmt.Fprintln(w, header)
		for i := range n {
			row(w, i)
		}
		must(0, cmp.Or(w.Flush(), file.Close()))
		return file.Name()
	}
	h.run("load",
		write("routes.csv", "id,from,bottler", routes, func(w io.Writer, i int) { fmt.Fprintf(w, "%d,2026-01-01,%s\n", i+1, []string{"east", "north"}[i%2]) }),
		write("products.csv", "id,name,size", 500, func(w io.Writer, i int) { fmt.Fprintf(w, "%d,P%d,24\n", i+1, i) }),
		write("machines.csv", "id,from,maker,phone,route", machines, func(w io.Writer, i int) { fmt.Fprintf(w, "%d,2026-01-01,M%d,,%d\n", i+1, i%3, i%routes+1) }))
	day := func(name string, day int) string {
		return write(name, "id,date,machine,product,route,quantity,cases,amount,note", lines, func(w io.Writer, i int) {
			fmt.Fprintf(w, "%012d,2026-03-%02d,%08d,%05d,%06d,1,%t,130,\n", day*lines+i, day, i/25+1, i%500+1, i/25%routes+1, i%25 == 0)
		})
	}
	measure(b, "first-day", h.command("load", day("lines1.csv", 1)))
	measure(b, "next-day", h.command("load", day("lines2.csv", 2)))

	admin, east := h.token("admin", "role=admin"), h.token("east", "role=staff", "bottler=east")
	s, eastern := h.serve(), 0
	for i := range machines {
		eastern += 25 * (1 - i%routes%2)
	}
	for _, q := range []struct {
		name, token, query string
		want               int
	}{
		{"total", admin, "measures=amount", 130 * lines},
		{"bottler", admin, "by=bottler", lines},
		{"units", admin, "by=product.name&measures=units", 48 * machines},
		{"maker", admin, "by=machine.maker", lines},
		{"machine", admin, "by=machine&order=-count&limit=10", 250},
		{"confined", east, "by=route&limit=10000", eastern},
	} {
		for _, cache := range []string{"cold", "warm"} {
			began, sum := time.Now(), 0
			for _, row := range askMovements(s, q.token, "sums?from=2026-03-01&to=2026-03-01&"+q.query).Rows {
				sum += must(strconv.Atoi(row[len(row)-1]))
			}
			if b.ReportMetric(time.Since(began).Seconds(), q.name+"-"+cache+"-s"); sum != q.want {
				b.Errorf("%s adds up to %d, not %d", q.name, sum, q.want)
			}
		}
	}
	began := time.Now()
	if page := askMovements(s, admin, "lines?to=2026-03-01&where=machine=a:2"); len(page.Rows) != 25 {
		b.Errorf("a machine has %d lines", len(page.Rows))
	}
	b.ReportMetric(time.Since(began).Seconds(), "lines-s")
	s.stop()
	if out := measure(b, "export", h.command("movements", "export", "stock", "--to", "2026-03-01", "--out", filepath.Join(dir, "out"))); !strings.Contains(out, counted(lines, "line")) {
		b.Error(out)
	}
	if out := measure(b, "repeated-day", h.command("load", day("lines3.csv", 2))); !strings.Contains(out, counted(lines, "line")+" repeated") {
		b.Error(out)
	}
	if out := measure(b, "repeated-sum", h.command("movements", "sum", "stock", "--format", "csv")); out != fmt.Sprintf("count\n%d\n", 2*lines) {
		b.Error(out)
	}
}
