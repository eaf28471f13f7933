package feed_test

import (
	"strings"
	"testing"
)

func TestListsOfReferences(t *testing.T) {
	for _, c := range []struct{ mapping, cells, want string }{
		{"{field: a, split: ;}", "S-2; Ｓ－１；S-2;;0,", "erp:S-1, erp:S-2"},
		{"{field: a, split: ;, source: host}", "7;007;8.0,", "host:007, host:8"},
		{"{field: [a, b], split: ;, pad: [3, 4]}", "1;2,3", "erp:0003, erp:001, erp:002"},
		{"{field: a, split: ;, through: temperatures, blank: x}", "H;x;1,", "erp:cold, erp:hot"},
		{"{field: a, split: ;}", ",", ""},
		{"{field: a, split: ;}", "1;4.5E+12,", `a: "4.5E+12" is a long number…`},
	} {
		f := mustCompile(t, "map: {parts: "+c.mapping+"}")
		reading, err := f.ReadRecords(strings.NewReader("id,a,b\n1,"+c.cells+"\n"), "a_20260301.csv", nil)
		if err != nil {
			t.Fatal(err)
		}
		if len(reading.Quarantined) > 0 {
			expect(t, c.cells, reading.Quarantined[0].Cause, c.want)
			continue
		}
		preview := f.NewPreview(1)
		err = preview.AddRecords(reading.Entries)
		expect(t, c.cells, outcome(preview.Rows[0][1], err), c.want)
	}
}
