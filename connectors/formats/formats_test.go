package formats_test

import (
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
