package report

import (
	"bytes"
	"database/sql"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2" // A reader of Parquet that shares no code with its writer.
	"github.com/xuri/excelize/v2"

	"github.com/nayose-mdm/nayose/domain/model"
)

var everyType = model.Attributes{
	{Name: "key", Type: model.TypeText}, {Name: "note", Type: model.TypeText}, {Name: "cost", Type: model.TypeMoney},
	{Name: "size", Type: model.TypeNumber}, {Name: "day", Type: model.TypeDate}, {Name: "active", Type: model.TypeFlag},
	{Name: "tags", Type: model.TypeList},
}

var typedRows = [][]string{
	{"007", `=1+"1"`, "1200.5", "-0.125", "2026-03-01", "true", "@a" + model.ListSeparator + "b|c"},
	{"008", "", "", "", "", "", ""},
	{"1e5", "コーラ", "1234567890123456.78", "3", "1899-12-31", "false", "x"},
}

// listingOf returns a listing of n of typedRows, over and over, that then fails unless err is nil.
func listingOf(n int, err error) Listing {
	return Listing{"things", everyType, func(yield func([]string, error) bool) {
		for i := range n {
			if !yield(typedRows[i%len(typedRows)], nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}}
}

func listed(t *testing.T, l Listing, format string) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := l.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestListingsAsText(t *testing.T) {
	for format, want := range map[string]string{
		"csv": `key,note,cost,size,day,active,tags
007,"'=1+""1""",1200.5,-0.125,2026-03-01,true,'@a|b|c
008,,,,,,
`,
		"jsonl": `{"key":"007","note":"=1+\"1\"","cost":"1200.5","size":-0.125,"day":"2026-03-01","active":true,"tags":["@a","b|c"]}
{"key":"008","note":null,"cost":null,"size":null,"day":null,"active":null,"tags":[]}
`,
	} {
		if got := string(listed(t, listingOf(2, nil), format)); got != want {
			t.Errorf("%s is\n%s", format, got)
		}
	}
}

func TestDuckDBReadsAListingsTypes(t *testing.T) {
	db, path := must(sql.Open("duckdb", "")), filepath.Join(t.TempDir(), "things.parquet")
	defer db.Close()
	for n, want := range map[int]string{
		0: "",
		3: `{'key': 007, 'note': '=1+"1"', 'cost': 1200.50, 'size': -0.125, 'day': 2026-03-01, 'active': true, 'tags': [@a, b|c]}
{'key': 008, 'note': NULL, 'cost': NULL, 'size': NULL, 'day': NULL, 'active': NULL, 'tags': []}
{'key': 1e5, 'note': コーラ, 'cost': 1234567890123456.78, 'size': 3.000, 'day': 1899-12-31, 'active': false, 'tags': [x]}`,
	} {
		var types, rows string
		err := errors.Join(os.WriteFile(path, listed(t, listingOf(n, nil), "parquet"), 0o600),
			db.QueryRow("SELECT string_agg(column_type, ' ') FROM (DESCRIBE FROM '"+path+"')").Scan(&types),
			db.QueryRow("SELECT coalesce(string_agg(t::text, chr(10)), '') FROM '"+path+"' t").Scan(&rows))
		if err != nil || rows != want || types != "VARCHAR VARCHAR DECIMAL(18,2) DECIMAL(18,3) DATE BOOLEAN VARCHAR[]" {
			t.Errorf("%v\n%s\n%s", err, types, rows)
		}
	}
}

func TestAListingsCellsAreTyped(t *testing.T) {
	b := writtenBy(t, listingOf(3, nil).writeWorkbook)
	b.wantRows("things", "key|note|cost|size|day|active|tags|", `007|=1+"1"|1200.5|-0.125|46082|1|@a|b|c|`, "1e5|コーラ|1234567890123456.78|3|1899-12-31|0|x|")
	for kind, cells := range map[excelize.CellType]string{
		excelize.CellTypeInlineString: "A2 B2 G2 A4 C4 E4", excelize.CellTypeUnset: "C2 D2 E2 D4", excelize.CellTypeBool: "F2 F4",
	} {
		for name := range strings.FieldsSeq(cells) {
			if got := must(b.GetCellType("things", name)); got != kind || must(b.GetCellFormula("things", name)) != "" {
				t.Errorf("%s has the type %d, or a formula", name, got)
			}
		}
	}
}

func TestAListingContinuesOnFurtherSheets(t *testing.T) {
	for n, want := range map[int][]int{0: {0}, 4: {4}, 5: {4, 1}, 8: {4, 4}, 9: {4, 4, 1}} {
		b := writtenBy(t, func(w io.Writer) error { return listingOf(n, nil).writeSheets(w, 5) })
		var got []int
		for i, name := range b.GetSheetList() {
			rows, panes := b.rows(name), must(b.GetPanes(name))
			if got = append(got, len(rows)-1); rows[0][0] != "key" || !panes.Freeze || panes.YSplit != 1 || len(rows) > 1 && rows[1][0] != typedRows[i*4%3][0] {
				t.Errorf("%s has %v under %+v", name, rows, panes)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%d rows are on sheets of %v", n, got)
		}
	}
}

func TestAListingThatFailsSaysSo(t *testing.T) {
	failure := errors.New("the store has gone")
	for _, format := range ListingFormats() {
		for _, n := range []int{0, 2000} {
			if err := listingOf(n, failure).Write(io.Discard, format); !errors.Is(err, failure) {
				t.Errorf("%s after %d rows: %v", format, n, err)
			}
		}
		if err := listingOf(20_000, nil).Write(new(smallDisk(100)), format); !errors.Is(err, errDiskFull) {
			t.Errorf("%s on a full disk: %v", format, err)
		}
	}
}

func BenchmarkListingOf100000Rows(b *testing.B) {
	for _, format := range ListingFormats() {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				if err := listingOf(100_000, nil).Write(io.Discard, format); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
