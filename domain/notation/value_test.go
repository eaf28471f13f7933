package notation_test

import (
	"testing"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
)

func TestReadKey(t *testing.T) {
	for text, want := range map[string]string{
		"00975934": "00975934", "S-86309": "S-86309", "Ｓ－８６３０９": "S-86309", "S−86309": "S-86309", "ｶﾞｽ1": "ガス1", "a-b": "a-b",
		"'007": "007", "4054419.0": "4054419", "4,054,419": "4054419", "4,054,419.00": "4054419", "4\u00a0054\u00a0419": "4054419",
		"1.5": "1.5", "100.200": "100.200", "1,23": "1,23", "12E34": "12E34",
		"4.59999E+12": "!rounded", "4,59999E+12": "!rounded", "5E+12": "!rounded", "3月1日": "!into a date", "1-Mar": "!into a date",
	} {
		key, err := notation.ReadKey(text)
		expect(t, text, key, err, want)
	}
}

func TestPad(t *testing.T) {
	for text, want := range map[string]string{"7": "0007", "": "", "12345": "12345", "A7": "A7", "1-2": "1-2", "1.5": "1.5", "4.054.419": "!thousands"} {
		key, err := notation.Pad(text, 4)
		expect(t, text, key, err, want)
	}
}

func TestReadValue(t *testing.T) {
	for as, cases := range map[model.Type]map[string]string{
		model.TypeText:      {"ﾎｯﾄ　１": "ﾎｯﾄ　１", "a\u00a0b": "a b", "神\ufa19": "神\ufa19", "4.59999E+12": "!rounded", "a\x00": "!zero byte"},
		model.TypeNumber:    {"1,234.500": "1234.5", "0.1234": "!more than 3 decimal"},
		model.TypeMoney:     {"1,200": "1200", "0.125": "!more than 2 decimal"},
		model.TypeDate:      {"R8.3.1": "2026-03-01"},
		model.TypeFlag:      {"X": "true", "ＴＲＵＥ": "true", "有": "true", "0": "false", "×": "false", "maybe": "!neither"},
		model.TypeReference: {"sap:1": "sap:1", "1": "!source:key"},
		model.TypeList:      {"b\x1f a\x1f\x1fb": "a\x1fb", "a\x1f4.5E+12": "!rounded"},
		model.TypeCoordinates: {
			"35.60, 139.7": "35.6,139.7", "35,6\x1f139,7": "35.6,139.7", "３３．９-\x1f-70": "-33.9,-70", "0\x1f0.0": "",
			"139.7,35.6": "!latitude", "35.6": "!longitude", "NaN,1": "!latitude", "0x1p2,1": "!latitude", "3.56E+01,139": "35.6,139", "--1,1": "!latitude", "35,6,139,7": "!longitude",
		},
	} {
		for text, want := range cases {
			value, err := notation.ReadValue(&model.Attribute{Type: as}, text)
			expect(t, text, value, err, want)
		}
	}
}

// FuzzReadValue checks that a canonical value reads as itself.
func FuzzReadValue(f *testing.F) {
	for i, seed := range []string{"a\u00a0b", "1.500", "1,200円", "R8.3.1", "はい", "35.60,139.7", "sap:1", "b\x1fa"} {
		f.Add(seed, uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, as uint8) {
		attribute := &model.Attribute{Type: model.Types[int(as)%len(model.Types)]}
		value, err := notation.ReadValue(attribute, text)
		if err != nil || value == "" {
			return
		}
		if again, err := notation.ReadValue(attribute, value); err != nil || again != value {
			t.Fatalf("%q as %s gives %q, and then %q, %v", text, attribute.Type, value, again, err)
		}
	})
}
