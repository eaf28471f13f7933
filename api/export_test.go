package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
)

func TestEveryFormatExportsTheSameRecords(t *testing.T) {
	s := loadedSite(t)
	admin, east := s.as("admin"), s.as("viewer", "bottler=east")
	for _, c := range []client{admin, east} {
		for _, name := range []string{"crosswalk", "machine"} {
			in := func(format string) string {
				a := c.get("/exports/" + name + "?format=" + format).is(http.StatusOK)
				if a.header.Get("Content-Type") != mediaTypes[format] || !strings.Contains(a.header.Get("Content-Disposition"), name+"."+format) {
					t.Errorf("%s comes with %v", format, a.header)
				}
				return a.text
			}
			want, lines := table(in("csv")), strings.Split(strings.TrimSpace(in("jsonl")), "\n")
			sheet := must(must(excelize.OpenReader(strings.NewReader(in("xlsx")))).GetRows(name))
			stored := strings.NewReader(in("parquet"))
			if n := int(must(parquet.OpenFile(stored, stored.Size())).NumRows()); len(want) == 0 || len(lines) != len(want) || len(sheet) != len(want)+1 || n != len(want) {
				t.Fatalf("%s has %d rows as CSV, %d as JSON Lines, %d as xlsx and %d as Parquet", name, len(want), len(lines), len(sheet)-1, n)
			}
			lineups := 0
			for i, line := range lines {
				var row map[string]any
				if err := json.Unmarshal([]byte(line), &row); err != nil {
					t.Fatal(err)
				}
				for _, column := range []string{"id", "key", "route", "installed", "acquisition_cost"} {
					if text, _ := row[column].(string); text != want[i][column] {
						t.Fatalf("%s is %q in %s", column, want[i][column], line)
					}
				}
				if lineup := fmt.Sprint(row["lineup"]); strings.Contains(lineup, ":") || c == east && row["acquisition_cost"] != nil {
					t.Fatalf("a reference is unresolved, or a cost shows, in %s", line)
				} else if strings.Contains(lineup, " product-") && lineup == fmt.Sprint(strings.Split(want[i]["lineup"], "|")) {
					lineups++
				}
			}
			if name == "machine" && lineups == 0 {
				t.Error("no machine has a line-up of golden IDs")
			}
		}
	}
	admin.get("/exports/machine?format=pdf").is(http.StatusUnprocessableEntity)
	admin.get("/exports/nothing?format=xlsx").is(http.StatusNotFound)
}
