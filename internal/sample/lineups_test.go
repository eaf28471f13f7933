package sample

import (
	"strings"
	"testing"
)

func TestLineupsNameKnownRecordsAndSomeChange(t *testing.T) {
	files, _ := write(t, Options{Machines: 300, Days: 8})
	known := map[string]bool{}
	for _, r := range files.rows(t, "expected/crosswalk.csv") {
		known[r[0]+" "+r[1]+" "+r[2]] = true
	}
	last, changed := map[string]string{}, 0
	for _, r := range files.rows(t, "files/field/lineups_20260225.csv") {
		products := strings.Split(r[2], ";")
		if !known["machine field "+r[0]] || len(products) < shortestLineup {
			t.Errorf("bad row %v", r)
		}
		for _, key := range products {
			if !known["product field "+key] {
				t.Errorf("%s offers the unknown product %s", r[0], key)
			}
		}
		if before, had := last[r[0]]; had && before != r[2] {
			changed++
		}
		last[r[0]] = r[2]
	}
	if changed == 0 || changed == len(last) {
		t.Errorf("%d of %d line-ups change, want some", changed, len(last))
	}
}
