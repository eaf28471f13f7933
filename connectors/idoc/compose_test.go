package idoc

import (
	"strings"
	"testing"
)

func TestXMLReadsBack(t *testing.T) {
	doc := func(number, text string) IDoc {
		return IDoc{
			Control: []Field{{Name: "IDOCTYP", Value: "MATMAS05"}, {Name: "DOCNUM", Value: number}},
			Segments: []Segment{{
				Type:     "E1MARAM",
				Fields:   []Field{{Name: "/CWM/TARA", Value: "X"}, {Name: "MTART", Keep: true}, {Name: "MATNR", Value: "4711"}},
				Children: []Segment{{Type: "E1MAKTM", Fields: []Field{{Name: "SPRAS", Value: "J"}, {Name: "MAKTX", Value: text}}}},
			}},
		}
	}
	packet, err := XML(doc("1", "緑茶 <&>"), doc("2", "a/b"))
	if err != nil {
		t.Fatal(err)
	}
	got, err := plain.read(string(packet))
	want := "E1MARAM MATNR=4711 MTART:keep /CWM/TARA=X\nE1MAKTM[J] SPRAS=J MAKTX=緑茶 <&>"
	if err != nil || len(got) != 2 || got[0].data != want || got[1].values["EDI_DC40.DOCNUM"] != "2" {
		t.Fatalf("read %v and %v from\n%s", got, err, packet)
	}
	for text, cause := range map[string]string{
		"/": "keep what it has", "a\nb": "U+000A", strings.Repeat("𠮷", 21): "42 characters, and the field holds 40",
	} {
		if _, err := XML(doc("1", text)); err == nil || !strings.Contains(err.Error(), "E1MAKTM.MAKTX") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v, want %q", text, err, cause)
		}
	}
}
