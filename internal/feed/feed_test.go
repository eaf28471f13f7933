package feed_test

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

var (
	tokyo = time.FixedZone("Asia/Tokyo", 9*3600)

	itemAttributes = model.Attributes{
		{Name: "name", Type: model.TypeText}, {Name: "size", Type: model.TypeNumber}, {Name: "price", Type: model.TypeMoney},
		{Name: "cost", Type: model.TypeMoney, Dated: true}, {Name: "since", Type: model.TypeDate}, {Name: "hot", Type: model.TypeFlag},
		{Name: "place", Type: model.TypeCoordinates}, {Name: "parent", Type: model.TypeReference, To: "item"}, {Name: "tags", Type: model.TypeList},
		{Name: "parts", Type: model.TypeList, To: "item"},
	}
	stock = &model.MovementType{
		Name: "stock", Kinds: []*model.Kind{{Name: "sale"}, {Name: "expired", Effect: model.Loss}},
		Attributes: model.Attributes{
			{Name: "item", Type: model.TypeReference, To: "item"}, {Name: "quantity", Type: model.TypeNumber},
			{Name: "in_cases", Type: model.TypeFlag}, {Name: "amount", Type: model.TypeMoney}, {Name: "note", Type: model.TypeText},
		},
		Required: []bool{false, true, false, false, false},
	}
	valueMaps = map[string]map[string]string{
		"temperatures": {"H": "hot", "01": "cold"},
		"is_hot":       {"hot": "true", "cold": "false"},
		"is_case":      {"1": "false", "2": "true"},
		"millilitres":  {"ml": "1", "L": "1000", "": "1"},
		"kinds":        {"10": "sale", "31": "expired", "551/0001": "expired", "702": "expired", "99": "lost"},
	}
)

// compile makes a feed from settings in YAML's flow style, which are laid over those of a CSV file of items.
func compile(settings string) (*feed.Feed, error) {
	all := map[string]yaml.Node{}
	for _, text := range []string{`source: erp, files: "a_{date}*.csv", format: {delimited: {}}, key: id`, settings} {
		if err := yaml.Unmarshal([]byte("{"+text+"}"), &all); err != nil {
			return nil, err
		}
	}
	var node yaml.Node
	var spec feed.Spec
	if err := errors.Join(node.Encode(all), node.Decode(&spec)); err != nil {
		return nil, err
	}
	if spec.Movement == "" {
		spec.Entity = cmp.Or(spec.Entity, "item")
	}
	in := feed.Surroundings{
		Zone: tokyo, Sources: []string{"erp", "host"}, Maps: map[string]*feed.ValueMap{},
		Entities: map[string]model.Attributes{"item": itemAttributes}, Movements: map[string]*model.MovementType{"stock": stock},
	}
	for name, entries := range valueMaps {
		var err error
		if in.Maps[name], err = feed.NewValueMap(name, entries); err != nil {
			return nil, err
		}
	}
	return feed.Compile("a", spec, in)
}

func mustCompile(t testing.TB, settings string) *feed.Feed {
	t.Helper()
	f, err := compile(settings)
	if err != nil {
		t.Fatalf("%s: %v", settings, err)
	}
	return f
}

// expect compares an outcome with want, in which … stands for any text.
func expect(t *testing.T, input, got, want string) {
	t.Helper()
	parts := strings.Split(want, "…")
	rest, ok := strings.CutPrefix(got, parts[0])
	for _, part := range parts[1:] {
		_, after, found := strings.Cut(rest, part)
		rest, ok = after, ok && found
	}
	if !ok || rest != "" && !strings.HasSuffix(want, "…") {
		t.Errorf("%s\n   gives %s\nexpected %s", input, got, want)
	}
}

func outcome(result any, err error) string {
	if err != nil {
		return "refused: " + err.Error()
	}
	return fmt.Sprint(result)
}

func TestCompileRefusesMistakes(t *testing.T) {
	const lines = "movement: stock, date: d, kind: k, "
	for settings, cause := range map[string]string{
		"source: crm":                                  `source: there is no source "crm"`,
		"entity: thing":                                `entity: there is no entity "thing"`,
		"movement: cash":                               `movement: there is no movement type "cash"`,
		"movement: stock, entity: item":                "a feed needs either entity or movement",
		"movement: stock":                              "a feed of movements needs date and kind",
		lines + "snapshot: true":                       "snapshot, …are for feeds of records",
		lines + "map: {note: n}":                       "map: quantity is required",
		lines + "map: {note: {field: n, expr: value}}": "map.note: expr is not for movements",
		"kind: {value: sale}":                          "…are for feeds of movements",
		"scope: plant":                                 "scope: only a snapshot",
		"sequence: n":                                  "sequence: …needs time",
		"dated_from: d, time: t":                       "dated_from: dated_from cannot go with",
		"dated_from: d, map: {name: n}":                "map.name: …must be dated",
		"decimal_mark: x":                              "decimal_mark: the mark is",
		"date_order: dmy":                              `date_order: there is no order "dmy"`,
		"hold_above: -1":                               "hold_above: ",
		"format: {}":                                   "format: no format is given",
		"files: []":                                    "a feed needs at least one name pattern",
		`files: "a{day}"`:                              "files: …unknown part",
		`files: "a{scope}"`:                            "files: {scope} is for a snapshot",
		"control: {extension: ctl, line: '{count}'}":   "control: a control file needs",
		"key: {}":                                      "key: a mapping needs either field or value",
		"key: {field: [a, b], pad: [1]}":               "key: pad needs one length for each",
		"key: {field: a, pad: [999]}":                  "key: pad is a number of digits",
		"skip_when: [{field: a}]":                      "skip_when.0: a condition needs",
		"map: {colour: c}":                             `map.colour: there is no attribute "colour"`,
		"map: {name: {field: a, through: x}}":          `map.name: there is no value map "x"`,
		"map: {name: {field: a, expr: '1 +'}}":         "map.name.expr: ",
		"map: {name: {field: a, times: b}}":            "map.name: units, times and per are for numbers",
		"map: {name: {field: a, split: ;}}":            "map.name: split is for lists",
		"map: {name: {field: a, source: host}}":        "map.name: source is for references",
		"map: {parent: {field: a, source: crm}}":       `map.parent: there is no source "crm"`,
		"map: {place: {field: [a, b, c]}}":             "map.place: coordinates take",
		"map: {size: {value: big}}":                    `map.size: "big" is not a number`,
		"map: {size: {field: a, per: {}}}":             "map.size.per: a mapping needs",
	} {
		_, err := compile(settings)
		expect(t, settings, outcome(nil, err), "refused: "+cause+"…")
	}
	_, err := feed.NewValueMap("m", map[string]string{"01": "a", "1": "b"})
	expect(t, "01 and 1", outcome(nil, err), "refused: …only in width, case or leading zeros")
}

func TestFileNames(t *testing.T) {
	modified := time.Date(2026, 5, 5, 0, 0, 0, 0, tokyo)
	f := mustCompile(t, `files: ["a_{date}_{time}.csv", "a_{date}*.csv", latest.csv]`)
	for name, want := range map[string]string{
		"a_20260301.csv": "03-01 00:00", "a_2026-03-01 (2).CSV": "03-01 00:00", "a_20260301_093000.csv": "03-01 09:30", "latest.csv": "05-05 00:00",
		"a_20260301.csv.gz": "03-01 00:00", "a_20260301.csv.ZIP": "03-01 00:00", "a_20260301.zip": "03-01 00:00",
		"a_20260231.csv": "refused: 20260231 in the name is no time…", "a_20260301.xlsx": "no fit", "ba_20260301.csv": "no fit",
	} {
		got := "no fit"
		if moment, err := f.TimeOf(name, modified); f.Takes(name) {
			got = outcome(moment.Format("01-02 15:04"), err)
		}
		expect(t, name, got, want)
	}
	expect(t, "no date", outcome(mustCompile(t, "").TimeOf("a.csv", modified)), "refused: the name does not give the file's date…")
}

func TestControlFiles(t *testing.T) {
	f := mustCompile(t, `control: {extension: .ctrl, line: "{count}|{date}"}`)
	for text, want := range map[string]string{
		"12|20260301": "12", "\ufeff000012 | 20260301\r\n\x1a": "12",
		"": "refused: its control file a_20260301.ctrl is missing…", "12": "refused: …not of the form…",
		"12|20260302": "refused: …different runs",
	} {
		expect(t, text, outcome(f.ControlCount("a_20260301.csv.gz", text, time.Date(2026, 3, 1, 0, 0, 0, 0, tokyo))), want)
	}
	for records, want := range map[int64]string{12: "ok", 11: "refused: …is 12 but the file has 11…cut off…", 13: "refused: …the count is wrong…"} {
		expect(t, fmt.Sprint(records), outcome("ok", f.CheckCount("a.csv", 12, records)), want)
	}
}

func TestHoldAbove(t *testing.T) {
	for settings, most := range map[string]int{"": 20, "hold_above: 0": 0, "hold_above: 50": 50} {
		if f := mustCompile(t, settings); f.Unusual(most, 100) || !f.Unusual(most+1, 100) {
			t.Errorf("%s does not hold from %d%%", cmp.Or(settings, "the default"), most+1)
		}
	}
}
