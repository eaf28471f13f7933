package main

import "testing"

func TestNothingIsSweptDuringABackup(t *testing.T) {
	t.Parallel()
	h := smallHub(t, "", "")
	h.loadLines("moves_20260310.csv", movesHeader, "1,2026-03-10,sale,M1,P1,1")
	h.loadLines("moves_20260311.csv", movesHeader, "2,2026-03-10,sale,M1,P1,1")
	h.whileBackingUp(func() {
		checkSays(t, h.run("movements", "tidy", "--keep", "0"), "compacted 2 into 1 and removed 0 files")
	})
	checkSays(t, h.run("movements", "tidy", "--keep", "0"), "removed 2 files")
}
