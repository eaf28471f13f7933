package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestARepeatInALargePackedFile(t *testing.T) {
	h := newHub(t, "")
	h.configure("", "\nfeeds:\n", `
feeds:
  tills: {source: host, movement: stock, files: "tills_{date}.csv", format: {delimited: {}}, key: id, date: day, kind: {value: sale},
    map: {quantity: count, in_cases: {value: "false"}, note: note}}
`)
	var file bytes.Buffer
	packed := gzip.NewWriter(&file)
	fmt.Fprint(packed, "id,day,count,note\n")
	for i := range 20_000 {
		fmt.Fprintf(packed, "%d,2026-03-01,1,\"two\nlines\"\n", i*7919%20_000+1)
	}
	fmt.Fprint(packed, "0001,2026-03-02,5,\n20001,2026-03-02,x,\n20001,2026-03-02,6,\n")
	if err := packed.Close(); err != nil {
		t.Fatal(err)
	}
	shows := func(out string, wants ...string) {
		t.Helper()
		for _, want := range wants {
			if !strings.Contains(out, want) {
				t.Errorf("%q is not in\n%s", want, out)
			}
		}
		h.run("verify")
	}
	h.run("load", putFile(t, filepath.Join(t.TempDir(), "tills_20260302.csv.gz"), file.Bytes()))
	shows(h.run("load", "show", "1"), "20,001 applied, 2 quarantined", "line 40002", "the line ID 0001 is already at line 2")
	if parts := glob(t, h.data, "ledger/feed=tills/day=2026-03-02/*/*"); len(parts) != 1 {
		t.Errorf("the first reading has left parts behind: %v", parts)
	}
	h.run("act", "correct", "1", "20001", "id=20002", "--reason", "keyed twice")
	shows(h.run("load", "show", "1"), "20,002 applied, 1 quarantined")
}
