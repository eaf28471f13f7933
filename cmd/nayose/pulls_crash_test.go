package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/testenv/testdb"
)

func TestAPullThatIsKilledTakesEachFileOnce(t *testing.T) {
	t.Parallel()
	const files = 60
	dir := testdb.Folder(t)
	h := pullingHub(t, "", "drop: {feeds: counted, files: {folder: %s, settle: 0s, remove: true}}", dir)
	for i := range files {
		name := fmt.Sprintf("%s/counted_2025%02d%02d", dir, 1+i/20, 1+i%20)
		putFile(t, name+".csv", itemsFile(fmt.Sprint(i+1), fmt.Sprint("n", i)))
		putFile(t, name+".ctrl", []byte("1"))
	}
	left := func() int { return len(must(os.ReadDir(dir))) }
	for before := left(); before > 0; before = left() {
		run := h.command("pull", "drop")
		must(0, run.Start())
		waitUntil(t, "the pull has got further", func() bool { return left() <= max(before-5, 0) })
		_, _ = run.Process.Kill(), run.Wait()
	}
	h.serve()
	waitUntil(t, "every file is applied", func() bool { return len(strings.Fields(h.itemNames())) == files })
	if loads := h.run("load", "list", "--limit", "1000"); strings.Count(loads, "counted_") != files || strings.Count(loads, "1 applied") != files {
		t.Errorf("the loads are:\n%s", loads)
	}
}
