package formats_test

import (
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/nayose-mdm/nayose/connectors/delimited"
	"github.com/nayose-mdm/nayose/connectors/formats"
	"github.com/nayose-mdm/nayose/connectors/xlsx"
)

func TestNewDemandsOneFormat(t *testing.T) {
	for cause, spec := range map[string]formats.Spec{
		"no format":                   {},
		"delimited and xlsx":          {Delimited: &delimited.Spec{}, XLSX: &xlsx.Spec{}},
		"delimited: unknown encoding": {Delimited: &delimited.Spec{Encoding: "x"}},
	} {
		if _, err := formats.New(spec, nil); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v; expected %q", err, cause)
		}
	}
}

func TestOpenLeavesOutMarginsAndSaysSo(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"a.cpy": "       01 R.\n          05 N PIC S9(5) COMP-3.\n          05 T PIC X(4).\n",
		"a.dat": "\xc8\xc4\xd9" + strings.Repeat("\x00\x12\x3c\xc1\xc2\xc3\xc4", 8) + "\xc5\xd5",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	file, err := formats.Open("a.dat", formats.Hints{Layouts: []string{"a.cpy"}, Recfm: "F"})
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if row, err := file.Next(); err != nil || !strings.Contains(row.Skip, "header_bytes: 3, trailer_bytes: 2") {
		t.Errorf("the first row is %+v, %v", row, err)
	}
	if _, err := file.Next(); err != nil || string(file.AppendJSON(nil)) != `{"N":123,"T":"ABCD"}` {
		t.Errorf("the second row is %s, %v", file.AppendJSON(nil), err)
	}
}

func TestDetect(t *testing.T) {
	read := func(string) ([]byte, error) { return []byte("fields: [{name: a, width: 2}]"), nil }
	type hints = formats.Hints
	for _, c := range []struct {
		name, head string
		hints      hints
		expected   string
	}{
		{"a.CSV", "id\n", hints{Encoding: "932"}, `delimited: encoding: "932"`},
		{"a.xls", "\xff\xfea\x00\t\x00b\x00", hints{}, "delimited: {}"},
		{"a.txt", "[id]|[name]", hints{Settings: []string{"separator=|", "columns=[a, b]", "ends_with_newline=true"}},
			"delimited: separator: '|' columns: - a - b ends_with_newline: true"},
		{"a", "PK\x03\x04", hints{Settings: []string{"sheet=03"}}, `xlsx: sheet: "03"`},
		{"a.txt", "\uFEFF [ {", hints{}, "json: {}"},
		{"a.dat", "EDI_DC40  100", hints{Layouts: []string{"a.txt", "b.txt"}}, "idoc: layouts: - a.txt - b.txt"},
		{"a", "<MATMAS05>\n<IDOC", hints{}, "idoc: {}"},
		{"a.txt", "{\"", hints{Layouts: []string{"a.cpy"}, Recfm: "VB"}, "copybook: layout: a.cpy recfm: VB"},
		{"a.dat", "12", hints{Layouts: []string{"a.yaml"}, Encoding: "CP932"}, "fixed_width: encoding: CP932 fields: - name: a width: 2"},
		{"a.dat", "12", hints{Format: "json"}, "json: {}"},
		{"a.dat", "EDI_DC40  100", hints{Recfm: "text"}, "idoc: {}"},
		{"a.json", "", hints{Encoding: "utf8"}, "json: {}"},
		{"a.csv", "", hints{Recfm: "VB"}, "the format delimited has no setting recfm"},
		{"a.txt", "BEGIN_RECORD_SECTION\n TEXT a, b", hints{}, "it is a layout, not data"},
		{"a.xsd", "<?xml version=\"1.0\"?>\n<xsd:schema xmlns", hints{}, "it is a layout, not data"},
		{"a.dat", "\x00\x2c\xf1", hints{}, "its format cannot be told"},
		{"a.csv", "", hints{Format: "csv"}, `there is no format "csv"`},
		{"a.json", "", hints{Encoding: "CP932"}, "the format json has no setting encoding"},
		{"a.csv", "", hints{Settings: []string{"separator"}}, `the setting "separator" has no value`},
	} {
		spec, err := formats.Detect(c.name, []byte(c.head), c.hints, read)
		text, _ := yaml.Marshal(spec)
		got := strings.Join(strings.Fields(string(text)), " ")
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), ";")
		}
		if got != c.expected {
			t.Errorf("%s %q gives %s; expected %s", c.name, c.head, got, c.expected)
		}
	}
}
