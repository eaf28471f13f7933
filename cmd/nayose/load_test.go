package main

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/connectors/codepage"
	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

func parseCSV(t testing.TB, text string) (rows []map[string]string) {
	t.Helper()
	lines, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, column := range lines[0] {
			row[column] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func (h *testHub) writeOffs() string {
	path := filepath.Join(h.TempDir(), "lines.csv")
	h.run("report", "writeoff", "--period", "2026-03", "--out", path)
	return string(readFile(h, path))
}

var goldenID = regexp.MustCompile(`(machine|product|route)-\d+`)

// state returns the clusters, values and write-offs, with each golden ID replaced by its keys, since IDs depend on history.
func (h *testHub) state() []string {
	keys := map[string]string{}
	for _, row := range parseCSV(h, h.run("export", "crosswalk")) {
		keys[row["golden_id"]] += row["source"] + ":" + row["key"] + row["valid_from"] + row["valid_to"] + " "
	}
	var text strings.Builder
	text.WriteString(h.run("export", "machine") + h.run("export", "product") + h.run("export", "route"))
	for _, line := range parseCSV(h, h.writeOffs()) {
		delete(line, "load")
		for _, column := range slices.Sorted(maps.Keys(line)) {
			text.WriteString(line[column] + ",")
		}
		text.WriteString("\n")
	}
	return slices.Sorted(strings.Lines(goldenID.ReplaceAllStringFunc(text.String(), func(id string) string { return keys[id] })))
}

func checkSame(t testing.TB, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("got  %swant %s", got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d lines, want %d", len(got), len(want))
	}
}

// checkTruth compares a hub's clusters and write-off lines with those that the generator knows to be right.
func (h *testHub) checkTruth(sample string) {
	h.Helper()
	key := func(row map[string]string) string {
		return row["entity"] + row["source"] + strings.TrimLeft(row["key"], "0") + row["valid_from"]
	}
	golden := map[string]string{}
	for _, row := range parseCSV(h, h.run("export", "crosswalk")) {
		golden[key(row)] = row["golden_id"]
	}
	ids, labels := map[string]string{}, map[string]string{}
	for _, row := range parseCSV(h, string(readFile(h, filepath.Join(sample, "expected", "crosswalk.csv")))) {
		id, label := golden[key(row)], row["truth"]
		if known, seen := ids[label]; id == "" || seen && known != id || !seen && labels[id] != "" {
			h.Fatalf("%v is in %q", row, id)
		}
		ids[label], labels[id] = id, label
	}
	var got []string
	for _, line := range parseCSV(h, h.writeOffs()) {
		got = append(got, strings.Join([]string{line["source"], line["line_id"], line["date"], line["reason"], labels[line["machine_id"]],
			labels[line["product_id"]], labels[line["route_id"]], line["quantity"], line["amount"], line["status"]}, ",")+"\n")
	}
	want := slices.Collect(strings.Lines(strings.ReplaceAll(string(readFile(h, filepath.Join(sample, "expected", "writeoff-2026-03.csv"))), "\r", "")))[1:]
	checkSame(h, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func TestSampleGivesItsTruth(t *testing.T) {
	t.Parallel()
	sample := writeSample(t, 38)
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := newHub(t, database(t))
		h.run("load", filepath.Join(sample, "files"))
		h.checkTruth(sample)
		h.run("verify")
	})
}

func TestRolloutScenario(t *testing.T) {
	t.Parallel()
	check := testenv.Shared(t, "rollout/check")
	if out, err := exec.Command(testenv.Program(t, "python3"), check, "nayose", exampleConfig).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestOrderAndRepeatsDoNotMatter(t *testing.T) {
	t.Parallel()
	sample := writeSample(t, 3)
	first := newHub(t, "")
	first.run("load", filepath.Join(sample, "files"))
	want := first.state()

	if out := first.run("load", filepath.Join(sample, "files")); !strings.Contains(out, "Loaded 0 files") {
		t.Errorf("a second load did something:\n%s", out)
	}
	checkSame(t, first.state(), want)

	files := slices.DeleteFunc(glob(t, sample, "files", "*", "*"), func(path string) bool { return strings.HasSuffix(path, ".ctrl") })
	for seed := range uint64(3) {
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
		h := newHub(t, "")
		for _, file := range files {
			h.run("load", file)
		}
		checkSame(t, h.state(), want)
		h.run("verify")
	}
}

func recode(t *testing.T, content []byte, from, to string) []byte {
	t.Helper()
	source, err := codepage.Lookup(from)
	if err != nil {
		t.Fatal(err)
	}
	target, err := codepage.Lookup(to)
	if err != nil {
		t.Fatal(err)
	}
	text, err := source.AppendDecode(nil, content)
	if err == nil {
		content, err = target.AppendEncode(nil, string(text))
	}
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestBadFilesChangeNothing(t *testing.T) {
	t.Parallel()
	sample := writeSample(t, 1)
	h := newHub(t, "")
	h.run("load", filepath.Join(sample, "files"))
	want, verdict := h.state(), h.run("verify")

	same := func(content []byte) []byte { return content }
	half := func(content []byte) []byte { return content[:len(content)/2|1] }
	inPage := func(from, to string) func([]byte) []byte {
		return func(content []byte) []byte { return recode(t, content, from, to) }
	}
	const productName, productBytes = 21, 83
	dates := regexp.MustCompile(`\d{8}`)
	for _, c := range []struct {
		name, file, control, want string
		spoil                     func([]byte) []byte
	}{
		{"wrong count", "host/VMMST_*.dat", "1|20260601", `control count in VMMST_20260601.ctrl is 1 but the file has \d+ records`, same},
		{"another day's control", "host/HHT_*.dat", "1|20260101", `is for the date 20260101, not 20260601`, same},
		{"empty control", "host/HHT_*.dat", " ", `control file HHT_20260601.ctrl is missing or empty`, same},
		{"cut between records", "host/VMMST_*.dat", "", `has 10 records; the file was cut off`, func(b []byte) []byte { return b[:2000] }},
		{"cut copybook", "host/VMMST_*.dat", "", `cut off`, half},
		{"cut fixed width", "host/HHT_*.dat", "", `cut off`, half},
		{"cut XML", "sap/ZVMMAS_*.xml", "", `cut off`, half},
		{"cut flat IDoc", "sap/MATMAS_*.txt", "", `cut off`, func(b []byte) []byte { return b[:bytes.IndexByte(b, '\n')+200] }},
		{"cut TSV", "sap/MSEG_*.tsv", "", `cut off`, func(b []byte) []byte { return b[:len(b)-30] }},
		{"cut in the last amount", "sap/RETIRE_*.csv", "", `cut off`, func(b []byte) []byte { return bytes.TrimSpace(b) }},
		{"UTF-8 for CP932 in columns", "field/machines_*.csv", "", `UTF-8`, inPage("CP932", "UTF-8")},
		{"CP932 for UTF-8", "sap/ROUTES_*.csv", "", `code page`, inPage("UTF-8", "CP932")},
		{"UTF-8 for CP932 in fixed width", "host/HHT_*.dat", "", `UTF-8`, inPage("CP932", "UTF-8")},
		{"CP932 for EBCDIC", "host/RTEMST_*.dat", "", `IBM930`, inPage("IBM930", "CP932")},
		{"939 for 930", "host/PRDMST_*.dat", "", `IBM939`, func(b []byte) []byte {
			for record := range slices.Chunk(b, productBytes) {
				copy(record[productName:], recode(t, record[productName:productName+40], "IBM930", "IBM939"))
			}
			return b
		}},
	} {
		original := glob(t, sample, "files", c.file)[0]
		path := putFile(t, filepath.Join(t.TempDir(), dates.ReplaceAllString(filepath.Base(original), "20260601")), c.spoil(readFile(t, original)))
		if stem, isHost := strings.CutSuffix(original, ".dat"); isHost {
			if c.control == "" {
				count, _, _ := strings.Cut(string(readFile(t, stem+".ctrl")), "|")
				c.control = count + "|20260601"
			}
			putFile(t, strings.TrimSuffix(path, ".dat")+".ctrl", []byte(c.control))
		}
		if out := h.fail("load", path); !regexp.MustCompile(regexp.QuoteMeta(path) + `: refused: .*` + c.want).MatchString(out) {
			t.Errorf("%s: want %s in:\n%s", c.name, c.want, out)
		}
	}
	checkSame(t, h.state(), want)
	if after := h.run("verify"); after != verdict {
		t.Errorf("the hub went from %s to %s", verdict, after)
	}
}

func TestKilledLoadsShowWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	sample := writeSample(t, 5)
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := newHub(t, database(t))
		random := rand.New(rand.NewPCG(1, 0))
		for lines := 1; lines < 18; lines += 3 {
			cmd := h.command("load", filepath.Join(sample, "files"))
			out, err := cmd.StdoutPipe()
			if err != nil || cmd.Start() != nil {
				t.Fatal(err)
			}
			for scanner, n := bufio.NewScanner(out), 0; n < lines && scanner.Scan(); n++ {
			}
			// The delay spreads the kills over the steps of the next file.
			time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond)
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
			h.run("verify")
		}
		h.run("load", filepath.Join(sample, "files"))
		h.checkTruth(sample)
	})
}

func TestTwoProcessesLoadOneFolder(t *testing.T) {
	t.Parallel()
	sample := writeSample(t, 3)
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := newHub(t, database(t))
		other := h.command("load", filepath.Join(sample, "files"))
		if err := other.Start(); err != nil {
			t.Fatal(err)
		}
		h.run("load", filepath.Join(sample, "files"))
		if err := other.Wait(); err != nil {
			t.Fatal(err)
		}
		h.checkTruth(sample)
		h.run("verify")
	})
}

func TestVerifyFindsDamage(t *testing.T) {
	t.Parallel()
	h := newHub(t, "")
	h.run("load", filepath.Join(writeSample(t, 1), "files"))
	if err := os.Remove(glob(t, h.data, "ledger", "*", "*", "*", "*")[0]); err != nil {
		t.Fatal(err)
	}
	if out := h.fail("verify"); !strings.Contains(out, "the ledger's part") {
		t.Errorf("a lost part went unnoticed:\n%s", out)
	}
	for _, raw := range glob(t, h.data, "raw", "*", "*") {
		if content := readFile(t, raw); bytes.HasPrefix(content, []byte("ROUTE,")) {
			putFile(t, raw, append(content, '\n'))
		}
	}
	if out := h.fail("verify"); !strings.Contains(out, "its bytes have changed") || !strings.Contains(out, "is in the crosswalk, but in no load") {
		t.Errorf("a changed raw file went unnoticed:\n%s", out)
	}
}

func TestDemoServesItsWorkbook(t *testing.T) {
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), "nayose", "demo", "--listen", "127.0.0.1:0")
	cmd.Env = append(os.Environ(), "TMPDIR="+testdb.Folder(t))
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal(err)
	}
	var link []string
	for scanner := bufio.NewScanner(out); link == nil && scanner.Scan(); {
		link = regexp.MustCompile(`(http://127.0.0.1:\d+)/#token=(\w+)&period=(\S+)`).FindStringSubmatch(scanner.Text())
	}
	if link == nil {
		t.Fatal("the demo printed no link")
	}
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, link[1]+"/api/v1/reports/writeoff?period="+link[3], nil)
	request.Header.Set("Authorization", "Bearer "+link[2])
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK || !bytes.HasPrefix(body, []byte("PK")) {
		t.Errorf("got %s, %v: %.200s", response.Status, err, body)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if _, _ = io.Copy(io.Discard, out); cmd.Wait() != nil {
		t.Error("the demo did not stop cleanly")
	}
}
