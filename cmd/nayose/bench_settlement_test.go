//go:build unix

package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/internal/sample"
)

// BenchmarkSettlement loads and reconciles a settlement file of 7 GB, against payments that are already in the hub. It
// then does so again in a copy of that hub, killing the reconciliation half-way. NAYOSE_BENCH_DIVISOR divides the size.
// At full size it needs about 45 GB of disk.
func BenchmarkSettlement(b *testing.B) {
	divisor := must(strconv.Atoi(cmp.Or(os.Getenv("NAYOSE_BENCH_DIVISOR"), "1")))
	dir, h := benchSample(b, sample.Options{Machines: max(450_000/divisor, 200), Days: 1, Movements: 1, Payments: 39_600_000 / divisor})
	h.database = "" // A copy of the folder must be a copy of the hub.
	live, files := filepath.Join(dir, "files/cashless"), filepath.Join(dir, "files/processor")
	b.ReportMetric(float64(must(os.Stat(glob(b, files, "*.csv")[0])).Size())/1e9, "file-GB")
	h.run("load", live)
	must(0, os.RemoveAll(live))
	killed := newHub(b, "")
	killed.data = b.TempDir()

	measure(b, "load", h.command("load", files))
	linkHub(b, h.data, killed.data)
	began := time.Now()
	measure(b, "reconcile", h.command("reconcile", "run", "cashless"))
	half := time.Since(began) / 2
	h.checkReconciled(dir)

	began = time.Now()
	before := killed.reconcileUntil(func(string) bool { return time.Since(began) > half })
	after := killed.reconcileUntil(func(string) bool { return false })
	b.ReportMetric(time.Since(began).Seconds(), "killed-and-resumed-s")
	if checkNoStepRepeats(b, append(before, after...)); len(after) == 0 {
		b.Error("the kill came after the last step")
	}
	b.Logf("killed after %q", before[len(before)-1])
	killed.checkReconciled(dir)
}

// linkHub copies a stopped hub. Its blobs never change, so they are only linked.
func linkHub(b *testing.B, from, to string) {
	b.Helper()
	must(0, filepath.WalkDir(from, func(path string, entry os.DirEntry, err error) error {
		copied := filepath.Join(to, strings.TrimPrefix(path, from))
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(copied, 0o700)
		case filepath.Dir(path) == from:
			return os.WriteFile(copied, readFile(b, path), 0o600)
		}
		return os.Link(path, copied)
	}))
}
