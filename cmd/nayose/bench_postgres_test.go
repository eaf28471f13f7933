//go:build unix

package main

import (
	"slices"
	"testing"

	"github.com/nayose-mdm/nayose/internal/sample"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// BenchmarkPostgres loads the same million records into SQLite and into the PostgreSQL server that NAYOSE_TEST_DATABASE names.
func BenchmarkPostgres(b *testing.B) {
	postgres := testdb.Postgres(b)
	dir, _ := benchSample(b, sample.Options{Machines: 450_000, Days: 1, Movements: 1})
	var crosswalks []string
	for _, on := range [][2]string{{"sqlite", ""}, {"postgres", postgres}} {
		h := &testHub{TB: b, data: b.TempDir(), database: on[1]}
		h.run(slices.Concat([]string{"load"}, glob(b, dir, "files/host/RTEMST_*.dat"), glob(b, dir, "files/*/[Rr][Oo][Uu]*"))...)
		measure(b, on[0], h.command(slices.Concat([]string{"load"},
			glob(b, dir, "files/host/VMMST_*.dat"), glob(b, dir, "files/sap/ZVMMAS_*"), glob(b, dir, "files/field/machines_*"))...))
		crosswalks = append(crosswalks, h.run("export", "crosswalk"))
	}
	if crosswalks[0] != crosswalks[1] {
		b.Error("the two databases give different crosswalks")
	}
}
