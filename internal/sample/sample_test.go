package sample

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/nayose-mdm/nayose/domain/normalise"
)

// delivery holds a sample's files by their paths.
type delivery map[string][]byte

func write(t *testing.T, o Options) (delivery, Summary) {
	t.Helper()
	dir := t.TempDir()
	summary, err := Write(dir, o)
	if err != nil {
		t.Fatal(err)
	}
	files := delivery{}
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			files[path], err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files, summary
}

func (d delivery) rows(t *testing.T, name string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(d[name])).ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatalf("%s: %d rows, %v", name, len(rows), err)
	}
	return rows[1:]
}

func TestTheSeedDecidesEveryByte(t *testing.T) {
	first, _ := write(t, Options{Machines: 300, Days: 8, Seed: 7})
	again, _ := write(t, Options{Machines: 300, Days: 8, Seed: 7})
	other, _ := write(t, Options{Machines: 300, Days: 8, Seed: 8})
	if !maps.EqualFunc(first, again, bytes.Equal) {
		t.Error("one seed gave two samples")
	}
	if maps.EqualFunc(first, other, bytes.Equal) {
		t.Error("two seeds gave one sample")
	}
}

func TestControlCountsAndRecordLengths(t *testing.T) {
	files, summary := write(t, Options{Machines: 2000, Days: 3, Movements: 4})
	lengths := map[string]int{"VMMST": 200, "PRDMST": 83, "RTEMST": 38, "HHT": 88}
	checked, size := 0, 0
	for name, data := range files {
		size += len(data)
		stem, ok := strings.CutSuffix(name, ".dat")
		if !ok {
			continue
		}
		checked++
		kind, date, _ := strings.Cut(filepath.Base(stem), "_")
		count := len(data) / lengths[kind]
		if want := fmt.Sprintf("%d|%s\n", count, date); len(data)%lengths[kind] != 0 || string(files[stem+".ctrl"]) != want {
			t.Errorf("%s has %d bytes and the control %q", name, len(data), files[stem+".ctrl"])
		}
		if kind == "HHT" && count != 8000 {
			t.Errorf("%s has %d lines, want 8000", name, count)
		}
	}
	if checked != 6 || int64(size) != summary.Bytes {
		t.Errorf("%d host files and %d bytes, want 6 and %d", checked, size, summary.Bytes)
	}
}

func TestTheTruthAgreesWithItself(t *testing.T) {
	for _, o := range []Options{{Machines: minMachines, Days: 1}, {Machines: 600, Days: 38, Seed: 1}} {
		files, summary := write(t, o)
		known, keys := map[string]bool{"": true}, map[string]bool{}
		for _, r := range files.rows(t, "expected/crosswalk.csv") {
			key := strings.Join(r[:4], ",")
			if keys[key] {
				t.Errorf("the key %s is used twice", key)
			}
			keys[key], known[r[5]] = true, true
		}
		if want := 1 + summary.Machines + summary.Products + summary.Routes; len(known) != want {
			t.Errorf("%d labels, want %d", len(known), want)
		}

		lines := files.rows(t, "expected/writeoff-2026-03.csv")
		sums, statuses := map[string]int{}, map[string]bool{}
		for _, r := range lines {
			if !strings.HasPrefix(r[2], month) || !known[r[4]] || !known[r[5]] || !known[r[6]] || (r[8] != "") != (r[9] == "valued") {
				t.Errorf("bad line %v", r)
			}
			amount, _ := strconv.Atoi(r[8])
			sums[r[3]] += amount
			sums["stock_total"] += amount
			statuses[r[9]] = true
		}
		if len(lines) != summary.WriteOffs || len(statuses) != 3 {
			t.Errorf("%d lines with statuses %v, want %d with all three", len(lines), statuses, summary.WriteOffs)
		}
		for _, r := range files.rows(t, "files/sap/RETIRE_"+newCalendar(o.Days).last.compact()+".csv") {
			if strings.HasPrefix(r[1], "202603") {
				var cost, depreciation, proceeds int
				if _, err := fmt.Sscanf(strings.Join(r[2:], " "), "%d %d- %d", &cost, &depreciation, &proceeds); err != nil {
					t.Fatal(err)
				}
				sums["machine_retirements"] += cost - depreciation - proceeds
			}
		}
		for _, r := range files.rows(t, "expected/totals-2026-03.csv") {
			if r[1] != strconv.Itoa(sums[r[0]]) {
				t.Errorf("%s is %s, but its lines add up to %d", r[0], r[1], sums[r[0]])
			}
		}
	}
}

func TestEveryMachineCanBeLinkedAndToldApart(t *testing.T) {
	w := newWorld(Options{Machines: 20_000, Days: 1})
	owners := map[string]int{}
	moved, replaced, lookalikes := 0, 0, 0
	serials := map[int]bool{}
	for _, m := range w.machines {
		serials[m.serial] = true
	}
	for i := range w.machines {
		m := &w.machines[i]
		if m.oldSite != nil {
			moved++
		}
		if i > 0 && w.machines[i-1].site == m.site && w.machines[i-1].spot == m.spot {
			replaced++
		}
		// Each record must share a clue with an earlier one; no two machines may share any.
		for n, e := range m.entries() {
			site, spot := m.site, m.spot
			if e == &m.host && m.oldSite != nil {
				site, spot = m.oldSite, m.oldSpot
			}
			var clues []string
			if int(e.serial) == m.serial {
				clues = append(clues, normalise.Serial(w.spellSerial(m, *e)))
			} else if serials[int(e.serial)] {
				lookalikes++
			}
			if !e.noSpot {
				clues = append(clues, normalise.Address(w.spellAddress(site))+" "+normalise.Spot(w.spellSpot(spot, *e)))
			}
			linked := n == 0
			for _, clue := range clues {
				clue += " " + normalise.Code(w.spellModel(m.model))
				owner, seen := owners[clue]
				if seen && owner != m.id {
					t.Fatalf("machines %d and %d share %s", owner, m.id, clue)
				}
				owners[clue], linked = m.id, linked || seen
			}
			if !linked {
				t.Fatalf("nothing links record %d of machine %d: %v", n, m.id, clues)
			}
		}
	}
	if moved == 0 || replaced == 0 || lookalikes == 0 {
		t.Errorf("%d moved, %d replaced and %d with a stranger's serial; want some of each", moved, replaced, lookalikes)
	}
}

func TestNamesFitTheHostAndStayDistinct(t *testing.T) {
	seen := map[string]bool{}
	for _, brand := range brands {
		for _, flavour := range flavours {
			host := hostKana(brand + " " + flavour)
			folded := normalise.Kana(host)
			if utf8.RuneCountInString(host) > 40 || seen[folded] || folded != normalise.Kana(brand+"・"+flavour) {
				t.Errorf("%s %s is %q on the host", brand, flavour, host)
			}
			seen[folded] = true
		}
	}
}

func TestHalvesRoundAwayFromZero(t *testing.T) {
	for quantity, want := range map[int]int{1: 33, 2: 65, -1: -33, -3: -98} {
		if got := (price{3250, 100}).of(quantity); got != want {
			t.Errorf("%d at 32.50 = %d, want %d", quantity, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	dir := t.TempDir()
	for _, o := range []Options{{Days: 1}, {Machines: maxMachines + 1, Days: 1}, {Machines: 100}, {Machines: 100, Days: 1, Movements: -1}} {
		if _, err := Write(dir, o); err == nil {
			t.Errorf("%+v was accepted", o)
		}
	}
	o := Options{Machines: 100, Days: 1}
	if _, err := Write(dir, o); err != nil {
		t.Fatal(err)
	}
	if _, err := Write(dir, o); err == nil || !strings.Contains(err.Error(), "not empty") {
		t.Errorf("writing over a sample gave %v", err)
	}
}
