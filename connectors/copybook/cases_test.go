package copybook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/testenv"
)

// A flat record maps the path of each value, such as ".A[0].B", to a string or a json.Number.
type flat map[string]any

func (f flat) add(path string, value any) flat {
	switch v := value.(type) {
	case map[string]any:
		for key, member := range v {
			f.add(path+"."+strings.ReplaceAll(key, "_", "-"), member)
		}
	case []any:
		f[path+".length"] = json.Number(fmt.Sprint(len(v)))
		for i, member := range v {
			f.add(fmt.Sprintf("%s[%d]", path, i), member)
		}
	case string:
		f[path] = strings.Trim(v, " \x00")
	default:
		f[path] = v
	}
	return f
}

// flatten reads a run of JSON objects, less any single member that wraps each record or all of them.
func flatten(t *testing.T, text []byte, unwrap bool) []flat {
	t.Helper()
	var records []flat
	in := json.NewDecoder(bytes.NewReader(text))
	for in.UseNumber(); in.More(); {
		var object map[string]any
		if err := in.Decode(&object); err != nil {
			t.Fatal(err)
		}
		members := []any{object}
		if unwrap && len(object) == 1 {
			members = slices.Collect(maps.Values(object))
			if list, ok := members[0].([]any); ok {
				members = list
			}
		}
		for _, member := range members {
			records = append(records, flat{}.add("", member))
		}
	}
	return records
}

func sameValue(path string, got, want any) bool {
	a, isNumber := got.(json.Number)
	b, wantsNumber := want.(json.Number)
	if !isNumber || !wantsNumber {
		return got == want
	}
	x, y := decimal.RequireFromString(a.String()), decimal.RequireFromString(b.String())
	if path == ".FLOAT-01" || path == ".DOUBLE-01" {
		return x.Sub(y).Abs().LessThanOrEqual(y.Abs().Shift(-6))
	}
	return x.Equal(y)
}

func caseFile(t *testing.T, name, file string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Shared(t, "formats/mainframe/cases"), name, file))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readCase(t *testing.T, name, file string, spec Spec) (reading, []flat) {
	t.Helper()
	got := read(string(caseFile(t, name, "copybook.cpy")), spec, caseFile(t, name, file))
	if got.err != nil {
		t.Fatal(got.err)
	}
	return got, flatten(t, []byte(strings.Join(got.json, "\n")), false)
}

func segments(cases map[string]string) []Selector {
	return []Selector{{Field: "SEGMENT-ID", Cases: cases}}
}

func TestPublicCases(t *testing.T) {
	companies := segments(map[string]string{"C": "STATIC-DETAILS", "P": "CONTACTS"})
	for _, c := range []struct {
		name, data, expected string
		spec                 Spec
		records              int
		// quirks are the fields that the publisher's tool reads wrongly or leniently.
		quirks []string
	}{
		{name: "cobrix-all-numerics", records: 100},
		{name: "cobrix-file-header-footer", spec: Spec{HeaderBytes: 10, TrailerBytes: 12}, records: 50},
		{name: "cobrix-fixed-segments", expected: "expected.jsons", records: 50,
			spec: Spec{Selectors: segments(map[string]string{"C": "COMPANY", "P": "PERSON", "B": "PO-BOX"})}},
		{name: "cobrix-nested-odo-unframed", spec: Spec{Encoding: "ASCII"}, records: 5},
		{name: "cobrix-odo-maxsize", records: 10, quirks: []string{"COMPANY-ID-STR", "ACCOUNT-TYPE-X"}},
		{name: "cobrix-rdw-le-inclusive", spec: Spec{Recfm: "V", Selectors: companies}, records: 100, quirks: []string{"TAXPAYER-NUM"}},
		{name: "cobrix-rdw-le-segments", spec: Spec{Recfm: "V", Selectors: companies}, records: 1000, quirks: []string{"TAXPAYER-NUM"}},
		{name: "cobrix-seven-segments", records: 951, quirks: []string{"FLOOR", "ROOM-NUMBER"}, spec: Spec{Recfm: "V", Selectors: segments(map[string]string{
			"1": "COMPANY", "2": "DEPT", "3": "EMPLOYEE", "4": "OFFICE", "5": "CUSTOMER", "6": "CONTACT", "7": "CONTRACT"})}},
		{name: "dtar020-packed", expected: "expected.json", records: 379},
		{name: "dtar1000-rdw-comp", expected: "expected.json", spec: Spec{Recfm: "V"}, records: 147},
		{name: "nested-odo-text", expected: "expected.json", spec: Spec{Encoding: "ASCII", Recfm: "text"}, records: 20},
		{name: "japanese-vending", data: "data.ibm930.bin", spec: Spec{Encoding: "IBM930"}, records: 5},
		{name: "japanese-vending", data: "data.ibm939.bin", spec: Spec{Encoding: "IBM939"}, records: 5},
		{name: "japanese-vending", data: "data.ibm1390.bin", spec: Spec{Encoding: "IBM1390"}, records: 5},
		{name: "japanese-vending", data: "data.ibm1399.bin", spec: Spec{Encoding: "IBM1399"}, records: 5},
		{name: "japanese-vending", data: "data.cp932.bin", expected: "expected.cp932.jsonl", spec: Spec{Encoding: "CP932"}, records: 5},
	} {
		bare := c.spec
		bare.Recfm, bare.Selectors = "", nil
		for label, spec := range map[string]Spec{"configured": c.spec, "bare": bare} {
			t.Run(c.name+"/"+c.spec.Encoding+"/"+label, func(t *testing.T) {
				quirk := func(path string) bool {
					return slices.ContainsFunc(c.quirks, func(name string) bool { return strings.Contains(path, name) })
				}
				result, got := readCase(t, c.name, cmp.Or(c.data, "data.bin"), spec)
				want := flatten(t, caseFile(t, c.name, cmp.Or(c.expected, "expected.jsonl")), true)
				if len(got) != c.records || len(want) == 0 {
					t.Fatalf("got %d records, want %d, with %d expected", len(got), c.records, len(want))
				}
				for _, fault := range result.faults {
					if !quirk(fault.Field) {
						t.Fatal(fault)
					}
				}
				if spec.HeaderBytes > 0 {
					for _, records := range [][]flat{got, want} {
						slices.SortFunc(records, func(a, b flat) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
					}
				}
				for i, record := range want {
					for path, value := range record {
						addedByTool := path != strings.ToUpper(path) && (strings.Contains(path, "-Id") || strings.Contains(path, "-Length"))
						binaryAsText := strings.HasSuffix(path, "TAXPAYER-STR") && record[".STATIC-DETAILS.TAXPAYER.TAXPAYER-TYPE"] == "N"
						if !addedByTool && !binaryAsText && !quirk(path) && !sameValue(path, got[i][path], value) {
							t.Fatalf("record %d, %s: got %#v, want %#v", i+1, path, got[i][path], value)
						}
					}
					for path := range got[i] {
						if _, ok := record[path]; !ok && label == "configured" && !quirk(path) {
							t.Fatalf("record %d has %s, which is not expected", i+1, path)
						}
					}
				}
			})
		}
	}
}

func TestPublicCaseWithPackedCounter(t *testing.T) {
	const name = "aws-vb-odo-packed-count"
	var want []string
	for line := range strings.FieldsFuncSeq(string(caseFile(t, name, "expected.psv")), func(r rune) bool { return r == '\n' || r == '\r' }) {
		cells := strings.Split(strings.TrimRight(line, "|"), "|")
		row := fmt.Sprintf("OUTK-TYPE=%s OUTK-SEQT=%s OUT-REC-CNT=%s", cells[0], cells[1], strings.TrimLeft(cells[2], "0"))
		for i := 3; i < len(cells); i += 2 {
			row += fmt.Sprintf(" OUT-REC[%d].OUT-REC-NO=%s OUT-REC[%[1]d].OUT-NAME=%[3]s", i/2, cells[i], strings.Trim(cells[i+1], " \x00"))
		}
		want = append(want, row)
	}
	for _, recfm := range []string{"", "V", "VB"} {
		got, _ := readCase(t, name, "data.bin", Spec{Recfm: recfm})
		got.wantRows(t, want...)
	}
}

func TestPublicCaseEqualsItsASCIITwin(t *testing.T) {
	const name = "carddemo-dailytran-zoned"
	got, records := readCase(t, name, "data.bin", Spec{})
	twin, _ := readCase(t, name, "ascii_twin.txt", Spec{Encoding: "ASCII", Recfm: "text"})
	twin.wantRows(t, got.rows...)
	var sum decimal.Decimal
	for _, record := range records {
		sum = sum.Add(decimal.RequireFromString(fmt.Sprint(record[".DALYTRAN-AMT"])))
	}
	if len(records) != 300 || sum.String() != "104801.54" {
		t.Errorf("%d records sum to %s", len(records), sum)
	}
}

func TestPublicCaseWithSync(t *testing.T) {
	for _, sync := range []string{"", "natural"} {
		got, records := readCase(t, "gnucobol-comp-sync", "data.bin", Spec{Encoding: "ASCII", Sync: sync})
		if len(records) != 40 || len(got.faults) > 0 {
			t.Fatalf("%d records, faults %v", len(records), got.faults)
		}
		for _, record := range records {
			if !sameValue("", record[".NumA"], record[".Num16"]) || record[".sep17"] != ";" {
				t.Fatal(record)
			}
		}
	}
}

func TestPublicCasesWithWrongSettings(t *testing.T) {
	wrong := func(name, file string, spec Spec) reading {
		return read(string(caseFile(t, name, "copybook.cpy")), spec, caseFile(t, name, file))
	}
	wrong("cobrix-file-header-footer", "data.bin", Spec{}).wantError(t, "header_bytes: 10 and trailer_bytes: 12")
	wrong("dtar020-packed", "data.bin", Spec{Recfm: "V"}).wantError(t, "try recfm F")
	wrong("dtar1000-rdw-comp", "data.bin", Spec{Recfm: "F"}).wantError(t, "set recfm to V")
	wrong("nested-odo-text", "data.bin", Spec{Recfm: "text"}).wantError(t, "wrong code page", "ASCII")
	wrong("cobrix-seven-segments", "data.bin", Spec{Encoding: "CP932"}).wantError(t, "wrong code page", "EBCDIC")
	for file, declared := range map[string]string{"930": "939", "939": "930", "1390": "1399", "1399": "1390"} {
		wrong("japanese-vending", "data.ibm"+file+".bin", Spec{Encoding: declared}).wantError(t, "seems to be IBM"+file)
	}
}
