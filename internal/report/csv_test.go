package report

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"
)

func TestCSVHasEveryLine(t *testing.T) {
	r := smallMonth()
	r.Lines[4].Note = "=1+1,\n\"x\""
	var out bytes.Buffer
	if err := WriteCSV(&out, r); err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(&out).ReadAll()
	if err != nil || len(records) != len(r.Lines)+1 {
		t.Fatalf("%d records, error %v", len(records), err)
	}
	for n, want := range map[int]string{
		0: "source|line_id|date|reason|machine_id|product_id|route_id|quantity|amount|status|",
		3: "host|000000000003|2026-03-03|expired|machine-7|product-1||10.5|700|valued|||",
		5: "host|000000000005|2026-03-05|expired|machine-7|product-1|route-1|-3|-200|valued|east|品川|00975934|00042|101001|株式会社山田製作所|" +
			"緑茶 500ml|品川01|-3|false|6655|100|sap|000000000900||'=1+1,\n\"x\"|1|host/HHT_20260331.dat|5|original_missing reversed_twice",
		6: "host|000000000006|2026-03-06|expired|machine-7|product-1|route-1|4||duplicate|",
		7: "host|000000000007|2026-03-07|damaged|machine-7||route-2|||unvalued|",
	} {
		if got := strings.Join(records[n], "|"); !strings.HasPrefix(got, want) {
			t.Errorf("record %d is\n%s, want\n%s", n, got, want)
		}
	}
}

func TestSafeText(t *testing.T) {
	for _, text := range []string{"=1+1", "+81 3", "-2+3", "@SUM(A1)", "＝1+1", "\t=1", "\r\n=1", " =1", "　＋1", "\x00=1"} {
		if got := SafeText(text); got != "'"+text {
			t.Errorf("SafeText(%q) = %q", text, got)
		}
	}
	for _, text := range []string{"", " ", "00042", "a=b", "品川-1", "ｰ"} {
		if got := SafeText(text); got != text {
			t.Errorf("SafeText(%q) = %q", text, got)
		}
	}
}
