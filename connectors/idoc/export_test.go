package idoc

import (
	"fmt"
	"strings"
	"testing"
)

func parserSegment(definition, typ, unit string, fields ...string) string {
	text, at := fmt.Sprintf("BEGIN_SEGMENT %s\r\n SEGMENTTYPE %s\r\n BEGIN_FIELDS\r\n", definition, typ), 64
	for _, name := range fields {
		text += fmt.Sprintf("  NAME %s\r\n  TEXT Gr\xf6\xdfe\r\n  LENGTH 000004\r\n  %s_FIRST %06d\r\n  %[2]s_LAST %06[4]d\r\n"+
			"  VALUE 'X'\r\n  VALUE_TEXT Yes\r\n\r\n", name, unit, at, at+3)
		at += 4
	}
	return text + " END_FIELDS\r\nEND_SEGMENT\r\n"
}

func parserExport(unit string) string {
	return "BEGIN_SEGMENT_SECTION\r\nBEGIN_IDOC ZVEND01\r\nBEGIN_GROUP 1\r\n" +
		parserSegment("Z2MACHINE_HEAD01002", "Z1MACHINE_HEAD01", unit, "ID", "/AB/KIND") +
		parserSegment("Z2SPOT000", "Z1SPOT", unit, "ROOM") + "END_GROUP\r\nEND_IDOC\r\nEND_SEGMENT_SECTION\r\n"
}

const (
	fourLong     = `<x:simpleType><x:restriction base="x:string"><x:maxLength value="4"/></x:restriction></x:simpleType>`
	nestedSchema = `<?xml version="1.0" encoding="ISO-8859-1"?><x:schema xmlns:x="http://www.w3.org/2001/XMLSchema">
<x:element name="ZVEND01"><x:complexType><x:sequence><x:element name="IDOC"><x:complexType><x:sequence>
<x:element name="EDI_DC40"><x:complexType><x:sequence><x:element name="TABNAM"/></x:sequence></x:complexType></x:element>
<x:element name="Z1MACHINE_HEAD01"><x:complexType><x:sequence>
  <x:element name="ID">` + fourLong + `</x:element><x:element name="_-AB_-KIND">` + fourLong + `</x:element>
  <x:element name="Z1SPOT"><x:complexType><x:sequence><x:element name="ROOM">` + fourLong + `</x:element>
  </x:sequence></x:complexType></x:element>
</x:sequence></x:complexType></x:element>
</x:sequence></x:complexType></x:element></x:sequence></x:complexType></x:element></x:schema>`
	namedSchema = `<definitions><types><schema>
<simpleType name="char4"><restriction><length value="4"/></restriction></simpleType>
<complexType name="C"/><complexType name="S"><sequence><element name="ROOM" type="t:char4"/></sequence></complexType>
<complexType name="H"><sequence><element name="ID" type="t:char4"/><element name="_-AB_-KIND" type="t:char4"/>
  <element ref="t:Z1SPOT"/><element name="Z1MACHINE_HEAD01" type="t:H"/></sequence></complexType>
<complexType name="I"><sequence><element name="EDI_DC40" type="t:C"/><element name="Z1MACHINE_HEAD01" type="t:H"/>
</sequence></complexType><element name="Z1SPOT" type="t:S"/>
<element name="ZVEND01"><complexType><sequence><element name="IDOC" type="t:I"/></sequence></complexType></element>
</schema></types></definitions>`
	cHeader = `typedef struct z2machine_head01002 { /* Head } */
  Char id[4]; /* Number */
  Char /ab/kind[4];
} Z2MACHINE_HEAD01002;
typedef struct z1spot { Char room[4]; } Z1SPOT;`
)

func TestExports(t *testing.T) {
	for name, export := range map[string]string{
		"parser": parserExport("CHARACTER"), "old parser": parserExport("BYTE"), "XSD": nestedSchema,
		"WSDL": byteOrderMark + namedSchema, "C": cHeader,
	} {
		t.Run(name, func(t *testing.T) {
			parent := 0
			if name == "C" {
				parent = 1
			}
			tr := trial{Spec{Layouts: []string{export}}, []string{"Z1MACHINE_HEAD01./AB/KIND", "Z1SPOT.ROOM"}}
			got := tr.one(t, controlLine+line("Z2MACHINE_HEAD01001", 1, 0, "M1  COLD")+line("Z2SPOT", 2, parent, "2F"))
			if want := `"Z1MACHINE_HEAD01":[{"ID":"M1","/AB/KIND":"COLD","Z1SPOT":[{"ROOM":"2F"}]}]}`; !strings.HasSuffix(got.json, want) {
				t.Errorf("got %s", got.json)
			}
		})
	}
}

func TestExportReplacesABuiltInLayout(t *testing.T) {
	trial{Spec: Spec{Layouts: []string{parserSegment("E2MARAM000", "E1MARAM", "BYTE", "A", "B")}}}.
		gives(t, controlLine+line("E2MARAM000", 1, 0, "1   2"), "E1MARAM A=1 B=2")
}

func TestBadExports(t *testing.T) {
	good := parserExport("BYTE")
	for cause, export := range map[string]string{
		"layout export0: it defines no IDoc segment": "01 RECORD PIC X.",
		"cut off":                      good[:len(good)/2],
		`line 10: BYTE_FIRST of ID is`: strings.Replace(good, "000064", "x", 1),
		"/AB/KIND of Z1MACHINE_HEAD01 has no place": strings.Replace(good, "000068", "000066", 1),
		"unexpected EOF": nestedSchema[:300],
	} {
		trial{Spec: Spec{Layouts: []string{export}}}.refuses(t, "", cause)
	}
	unsized := strings.Replace(nestedSchema, `name="ID">`+fourLong, `name="ID">`, 1)
	trial{Spec{Layouts: []string{unsized}}, []string{"Z1MACHINE_HEAD01./AB/KIND"}}.refuses(t, controlLine, "WE60")
	trial{Spec: Spec{Offsets: "words"}}.refuses(t, "", "use characters or bytes")
}
