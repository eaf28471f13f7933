//go:build unix

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/sample"
	"github.com/nayose-mdm/nayose/testenv"
)

// These benchmarks time the real binary on disk, and check its answers. Run each once, with -benchtime 1x.
// NAYOSE_BENCH_PYTHON is a Python that has Splink and DuckDB, for the peers.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// measured runs a command, which must succeed.
func measured(t testing.TB, cmd *exec.Cmd) answer {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	resetPeakMemory()
	began := time.Now()
	out, err := cmd.Output()
	if err != nil {
		t.Errorf("%v: %v\n%.2000s%.2000s", cmd.Args, err, out, &stderr)
	}
	return answer{string(out), time.Since(began), peakMegabytes(cmd)}
}

// resetPeakMemory goes before a command, since on Linux a child's peak starts at its parent's.
func resetPeakMemory() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}

func peakMegabytes(ended *exec.Cmd) float64 {
	return float64(ended.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

// measure runs a command, reports its seconds and peak memory under a name, and returns what it printed.
func measure(b *testing.B, name string, cmd *exec.Cmd) string {
	a := measured(b, cmd)
	b.ReportMetric(a.took.Seconds(), name+"-s")
	b.ReportMetric(a.megabytes, name+"-MB")
	return a.text
}

// benchSeed is the day's, so that nothing can be tuned to it.
func benchSeed() uint64 { return uint64(time.Now().Unix() / (24 * 60 * 60)) }

// benchMachines returns NAYOSE_BENCH_MACHINES, or else the size that a benchmark's target is for.
func benchMachines(full int) int {
	return must(strconv.Atoi(cmp.Or(os.Getenv("NAYOSE_BENCH_MACHINES"), strconv.Itoa(full))))
}

func peer(b *testing.B, script string, args ...string) *exec.Cmd {
	return exec.Command(testenv.Variable(b, "NAYOSE_BENCH_PYTHON"), append([]string{testenv.Shared(b, "peers/"+script)}, args...)...)
}

func benchSample(b *testing.B, options sample.Options) (dir string, h *testHub) {
	b.ReportMetric(0, "ns/op")
	dir, options.Seed = b.TempDir(), benchSeed()
	must(sample.Write(dir, options))
	return dir, &testHub{TB: b, data: b.TempDir(), database: os.Getenv("NAYOSE_BENCH_DATABASE")}
}

// awaitLink starts a server and returns the submatches of the first line that it prints with its address in it.
func awaitLink(b *testing.B, cmd *exec.Cmd, link string) []string {
	out := must(cmd.StdoutPipe())
	cmd.Stderr = cmd.Stdout
	must(0, cmd.Start())
	b.Cleanup(func() { _ = cmd.Wait() })
	for scanner := bufio.NewScanner(out); scanner.Scan(); {
		if found := regexp.MustCompile(link).FindStringSubmatch(scanner.Text()); found != nil {
			return found
		}
	}
	b.Fatal("the server printed no address")
	return nil
}

func call(method, url, token, body string) string {
	request := must(http.NewRequest(method, url, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	must(0, err)
	defer response.Body.Close()
	answer := string(must(io.ReadAll(response.Body)))
	if response.StatusCode >= http.StatusAccepted {
		panic(response.Status + answer)
	}
	return answer
}

func BenchmarkDemo(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	cmd := exec.CommandContext(b.Context(), "nayose", "demo", "--listen", "127.0.0.1:0")
	cmd.Env = append(os.Environ(), "TMPDIR="+b.TempDir())
	began := time.Now()
	link := awaitLink(b, cmd, `(http://\S+)/#token=(\w+)`)
	call(http.MethodGet, link[1]+"/api/v1/records/machine", link[2], "")
	b.ReportMetric(time.Since(began).Seconds(), "serving-s")
}

// BenchmarkMillion matches, loads and changes a million machine records, beside Splink on the same records.
func BenchmarkMillion(b *testing.B) {
	dir, h := benchSample(b, sample.Options{Machines: 450_000, Days: 1, Movements: 1})
	files := slices.Concat(glob(b, dir, "files/host/VMMST_*.dat"), glob(b, dir, "files/sap/ZVMMAS_*"), glob(b, dir, "files/field/machines_*"))
	set := matchingSet(b, dir, files)

	var splink struct {
		Wall   float64 `json:"wall_s"`
		Peak   float64 `json:"peak_mb"`
		Fixed  struct{ F1 float64 }
		AddOne map[string]struct {
			Wall float64 `json:"wall_s"`
		} `json:"add_one"`
	}
	must(0, json.Unmarshal(must(peer(b, "splink_baseline.py", set, "--no-sweep", "--add-one").Output()), &splink))
	b.ReportMetric(splink.Wall, "splink-s")
	b.ReportMetric(splink.Peak, "splink-MB")
	b.ReportMetric(splink.Fixed.F1, "splink-F1")
	b.ReportMetric(1000*(splink.AddOne["score"].Wall+splink.AddOne["recluster"].Wall), "splink-one-ms")

	clusters := filepath.Join(dir, "clusters.csv")
	measure(b, "match", h.command("match", filepath.Join(set, "host.csv"), filepath.Join(set, "sap.csv"), filepath.Join(set, "field.csv"), "--out", clusters))
	b.ReportMetric(pairwiseF1(b, filepath.Join(set, "truth.csv"), string(readFile(b, clusters)), "id", "cluster"), "match-F1")

	h.run(slices.Concat([]string{"load"}, glob(b, dir, "files/host/RTEMST_*.dat"), glob(b, dir, "files/*/[Rr][Oo][Uu]*"))...)
	measure(b, "load", h.command(append([]string{"load"}, files...)...))
	b.ReportMetric(pairwiseF1(b, filepath.Join(set, "truth.csv"), h.run("export", "crosswalk"), "key", "golden_id"), "load-F1")
	changeOne(b, h, files[1])
}

// changeOne moves machines one at a time, each by an IDoc, and times each from its sending until GraphQL shows it.
func changeOne(b *testing.B, h *testHub, packet string) {
	token := strings.TrimSpace(h.run("token", "create", "bench", "--attr", "role=admin"))
	server := awaitLink(b, h.command("serve", "--listen", "127.0.0.1:0"), `http://\S+`)[0]
	idocs := regexp.MustCompile(`(?s)<IDOC.*?<EQUNR>(\d+)<.*?</IDOC>`).FindAllStringSubmatch(string(readFile(b, packet)[:1<<20]), 201)
	var times []float64
	for i, idoc := range idocs {
		address := fmt.Sprintf("新町%d-1-1", i+1)
		body := regexp.MustCompile(`<ADDRESS>[^<]*`).ReplaceAllString(strings.Replace(idoc[0], "<CREDAT>202602", "<CREDAT>202603", 1), "<ADDRESS>"+address)
		began := time.Now()
		call(http.MethodPost, server+"/api/v1/feeds/sap_machines/loads?name=ZVMMAS_20260324.xml", token, "<ZVMMAS01>"+body+"</ZVMMAS01>")
		answer := call(http.MethodPost, server+"/graphql", token, `{"query": "{ machine(source: \"sap\", key: \"`+idoc[1]+`\") { address } }"}`)
		if times = append(times, time.Since(began).Seconds()*1000); !strings.Contains(answer, address) {
			b.Fatalf("after moving %s to %s: %s", idoc[1], address, answer)
		}
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2], "one-ms")
}

// matchingSet writes the machines' files of host, sap and field as plain CSV with their truth, as matchers take them.
func matchingSet(b *testing.B, dir string, files []string) string {
	set, cfg := filepath.Join(dir, "machines"), must(config.Load(exampleConfig))
	must(0, os.Mkdir(set, 0o700))
	write := func(name string, rows [][]string) {
		var text bytes.Buffer
		must(0, csv.NewWriter(&text).WriteAll(rows))
		putFile(b, filepath.Join(set, name+".csv"), text.Bytes())
	}
	for _, path := range files {
		f := must(cfg.FeedFor(filepath.Base(path)))
		mapped := f.NewPreview(math.MaxInt)
		must(0, mapped.AddRecords(must(f.ReadRecords(bytes.NewReader(readFile(b, path)), filepath.Base(path), nil)).Entries))
		rows := [][]string{{"id", "serial", "maker", "model", "site", "address", "spot", "installed", "lat", "lng"}}
		for _, row := range mapped.Rows {
			value := func(column string) string {
				if i := slices.Index(mapped.Columns, column); i >= 0 {
					return row[i]
				}
				return ""
			}
			// Splink needs IDs that no two sources share.
			plain := []string{f.Source[:1] + strings.TrimLeft(row[0], "0")}
			for _, column := range rows[0][1:8] {
				plain = append(plain, value(column))
			}
			latitude, longitude, _ := strings.Cut(value("location"), ",")
			rows = append(rows, append(plain, latitude, longitude))
		}
		write(f.Source, rows)
	}
	truth := [][]string{{"source", "id", "entity"}}
	for _, row := range parseCSV(b, string(readFile(b, filepath.Join(dir, "expected/crosswalk.csv")))) {
		if row["entity"] == "machine" {
			truth = append(truth, []string{row["source"], row["source"][:1] + strings.TrimLeft(row["key"], "0"), row["truth"]})
		}
	}
	write("truth", truth)
	return set
}

// pairwiseF1 scores a CSV that has a source, an ID and a cluster for each record.
func pairwiseF1(b *testing.B, truth, found, idColumn, clusterColumn string) float64 {
	clusters := map[string]string{}
	for _, row := range parseCSV(b, found) {
		if id := row[idColumn]; row["entity"] == "" {
			clusters[id] = row[clusterColumn]
		} else if row["entity"] == "machine" {
			clusters[row["source"][:1]+strings.TrimLeft(id, "0")] = row[clusterColumn]
		}
	}
	var right, claimed, wanted int
	sizes := map[[2]string]int{}
	pairs := func(label, cluster string) int {
		sizes[[2]string{label, cluster}]++
		return sizes[[2]string{label, cluster}] - 1
	}
	for _, row := range parseCSV(b, string(readFile(b, truth))) {
		label, cluster := row["entity"], clusters[row["id"]]
		right, claimed, wanted = right+pairs(label, cluster), claimed+pairs("", cluster), wanted+pairs(label, "")
	}
	return 2 * float64(right) / float64(claimed+wanted)
}

// BenchmarkDay loads a day of 14 million movements beside DuckDB, and reports on it.
func BenchmarkDay(b *testing.B) {
	dir, h := benchSample(b, sample.Options{Machines: 560_000, Days: 1})
	day := glob(b, dir, "files/host/HHT_*.dat")[0]
	b.ReportMetric(must(strconv.ParseFloat(strings.TrimSpace(string(must(peer(b, "duckdb_baseline.py", day).Output()))), 64)), "duckdb-s")
	measure(b, "day", h.command("load", day))
	h.run("load", filepath.Join(dir, "files"))
	out := measure(b, "workbook", h.command("report", "writeoff", "--period", "2026-03", "--out", filepath.Join(dir, "report.xlsx")))
	b.Log(out)
	var amounts [2]int
	for i, lines := range []string{h.writeOffs(), string(readFile(b, filepath.Join(dir, "expected/writeoff-2026-03.csv")))} {
		for _, line := range parseCSV(b, lines) {
			amount, _ := strconv.Atoi(line["amount"])
			amounts[i] += amount
		}
	}
	if amounts[0] != amounts[1] {
		b.Errorf("the write-offs come to %d, not %d", amounts[0], amounts[1])
	}
}
