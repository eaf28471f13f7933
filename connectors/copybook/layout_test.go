package copybook

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/connectors"
)

func TestSourceForms(t *testing.T) {
	card := func(lines ...string) (text string) {
		for i, line := range lines {
			text += fmt.Sprintf("%06d%-66s%08d\r\n", i*100, line, i)
		}
		return text
	}
	for name, layout := range map[string]string{
		"both margins":           card(" 01 R.", "* 05 OLD PIC X.", "/", "D    05 DEBUG PIC X.", "   05 A PIC XX.", "   05 B PIC S9(3) COMP-3."),
		"period in column 72":    card(" 05 A PIC XX.", fmt.Sprintf("%66s", "05 B PIC S9(3) COMP-3.")),
		"continued word":         card(" 05 A PIC XX VALUE 'A. B", "-    'C'.", " 05 B PIC S9(3) COM", "-    P-3."),
		"text as sequence":       "01.021 05 A PIC XX.\n*CHG01 05 B PIC S9(3) COMP-3.",
		"free form":              "01 R.\n  05 A PIC XX. *> a remark\n* 05 OLD PIC X.\n  05 B PIC S9(3) COMP-3.",
		"level across column 7":  "     15 A PIC XX.\n     15 B PIC S9(3) COMP-3.",
		"entry in column 7":      "      05 A PIC XX.\n      05 B PIC S9(3) COMP-3.",
		"past column 72":         fmt.Sprintf("000100 05 A PIC XX.\n%-75sCOMP-3.", "000200 05 B PIC S9(3)"),
		"no final period":        "       05 A PIC XX.\n       05 B PIC S9(3) COMP-3",
		"mixed case and spacing": "\uFEFF01 r. . 5 A picture is x (2), value spaces. 5 B\n usage is comp-3; pic s999..\x1A",
		"listing directives":     "       EJECT\n       05 A PIC XX.\n       SKIP2\n       05 B PIC S9(3) COMP-3.",
		"what takes no space": `77 W PIC X(9). 01 R. 05 A PIC XX. 88 OK VALUES 'A' THRU 'B', "PIC".
			05 B PIC S9(3) COMP-3 VALUE -1. 66 C RENAMES A THRU B.`,
		"file description":  "FD F BLOCK CONTAINS 5 RECORDS\n LABEL RECORD STANDARD.\n01 R. 05 A PIC XX. 05 B PIC S9(3) COMP-3.",
		"declared table":    "EXEC SQL DECLARE T TABLE ( A CHAR(2) ) END-EXEC. 01 R. 10 A PIC XX. 10 B PIC S9(3)V COMP-3.",
		"whole program":     "ID DIVISION. PROGRAM-ID. P. DATA DIVISION. LINKAGE SECTION. 01 R. 05 A PIC XX. 05 B PIC S999 COMP-3. PROCEDURE DIVISION. GOBACK.",
		"comments in CP932": string(encode("CP932", fmt.Sprintf("      * 商品\n%-72s表示\n        PIC XX.\n       05 B PIC S999 COMP-3.", "       05 A"))),
		"unnamed items":     "01 R. 05 FILLER. 10 A PIC XX. 05 COMP-3. 10 B PIC S9(3).",
	} {
		t.Run(name, func(t *testing.T) {
			got := read(layout, Spec{}, host("AB<012D>"))
			if got.wantRows(t, "A=AB B=-12"); len(got.json) != 1 || got.json[0] != `{"A":"AB","B":-12}` {
				t.Error(got.json)
			}
		})
	}
	read("  05 A PIC X.\n  05 ID PIC X.", Spec{}, host("AB")).wantRows(t, "A=A ID=B")
}

func TestCopy(t *testing.T) {
	f, err := New(Spec{Layout: "lib/T.cpy"}, files(map[string]string{
		"lib/T.cpy": `01 R. COPY PART REPLACING ==:TAG:== BY ==OLD==. COPY "PART" REPLACING ==:TAG:== BY ==NEW== ==PIC X== BY ==PIC 99==.
			COPY MORE OF LIB REPLACING LEADING ==WS-== BY ====.`,
		"lib/PART.cpy": "05 :TAG:-NO PIC X.",
		"lib/MORE.cbl": "05 WS-END PIC X.",
	}))
	if err != nil {
		t.Fatal(err)
	}
	readAll(f, bytes.NewReader(host("A12Z")), nil).wantRows(t, "OLD-NO=A NEW-NO=12 END=Z")
}

func TestBadLayouts(t *testing.T) {
	deep := ""
	for level := range maxDimensions + 1 {
		deep += fmt.Sprintf("%d G OCCURS 1. ", level+2)
	}
	for layout, message := range map[string]string{
		"":                                     "there is no entry",
		"id,name\n1,x":                         "is this a copybook",
		"05 A PIC X.\n05 B PIC X\n05 C PIC X.": "T.cpy line 2: B lacks its final period",
		"05 A PIC X WOBBLY.":                   `"WOBBLY"`,
		"05 A PIC Q.":                          "no symbol",
		"05 A PIC X(0).":                       "count in brackets",
		"05 A.":                                "neither a PIC nor items",
		"05 A PIC X. 10 B PIC X.":              "has a PIC",
		"05 A PIC X COMP-3.":                   "not a plain number",
		"05 FILLER PIC X.":                     "no named field",
		"05 A PIC G.":                          "set the encoding",
		"05 A PIC X. 05 B PIC X. 05 C REDEFINES A PIC X.":                 "not the item before it",
		"05 A PIC X OCCURS 3 DEPENDING ON N.":                             "N, which is not a field",
		"05 N PIC 9 OCCURS 2. 05 A PIC X OCCURS 3 DEPENDING ON N.":        "each member of N",
		"05 A PIC X OCCURS 3 DEPENDING ON N. 05 N PIC 9.":                 "no set place",
		"5 G. 9 N PIC 9. 5 H. 9 N PIC 9. 5 A PIC X OCCURS 3 DEPENDING N.": "may be G.N or H.N",
		"COPY T.":                       "does a member copy itself",
		"COPY GONE.":                    "put GONE.cpy beside",
		"COPY '../T'.":                  "beside the copybook",
		"05 A PIC X OCCURS 1000001.":    "limit of 1000000",
		"05 A PIC X(99) OCCURS 999999.": "limit of 16777216 bytes",
		"05 G OCCURS 2000. 10 A PIC X OCCURS 2000.": "limit of 1000000 fields",
		"05 A PIC 9(129).":                          "limit of 128 digits",
		deep + "49 A PIC X.":                        "nested deeper than the limit of 16",
		strings.Repeat(" ", maxSource+1):            "larger than the limit",
	} {
		read(layout, Spec{}, nil).wantError(t, message)
	}
}

func TestBadSpecs(t *testing.T) {
	selector := func(field string, cases map[string]string) Spec {
		return Spec{Selectors: []Selector{{Field: field, Cases: cases}}}
	}
	for message, spec := range map[string]Spec{
		"use F, V, VB or text":  {Recfm: "U"},
		"unknown encoding":      {Encoding: "JEF"},
		"rdw needs recfm":       {RDW: "ibm"},
		"for fixed records":     {Recfm: "V", RecordLength: 9},
		"must be from 0":        {HeaderBytes: -1},
		"used, padded, maximum": {DependingOn: "most"},
		"needs cases or skip":   selector("K", nil),
		"is not a field":        selector("NONE", map[string]string{"1": "A"}),
		"no REDEFINES":          selector("K", map[string]string{"1": "K"}),
		"not an alternative":    selector("K", map[string]string{"1": "A", "2": "K"}),
	} {
		read("05 K PIC 9. 05 A PIC X. 05 B REDEFINES A PIC 9.", spec, nil).wantError(t, message)
	}
}

const orders = `01 ORDER. 05 NO PIC 9(3). 05 FROM. 10 NAME PIC X. 05 TO. 10 NAME PIC X. 05 F PIC X. 05 F PIC X.
	05 ITEM OCCURS 2 ASCENDING KEY IS QTY INDEXED BY I J. 10 QTY PIC S9. 10 TAG PIC X OCCURS 2 TIMES.`

func TestNames(t *testing.T) {
	got := read(orders, Spec{}, host(`007A"FGJ12B34`), "NO", "TO.NAME", "ITEM[2].TAG[1]")
	got.wantRows(t, `NO=007 FROM.NAME=A TO.NAME=" ORDER.F=F ORDER.F#2=G ITEM[1].QTY=-1 ITEM[1].TAG[1]=1 ITEM[1].TAG[2]=2 ITEM[2].QTY=2 ITEM[2].TAG[1]=3 ITEM[2].TAG[2]=4`)
	want := `{"NO":7,"FROM":{"NAME":"A"},"TO":{"NAME":"\""},"F":"F","F#2":"G","ITEM":[{"QTY":-1,"TAG":["1","2"]},{"QTY":2,"TAG":["3","4"]}]}`
	if got.json[0] != want {
		t.Error(got.json[0])
	}
	for name, message := range map[string]string{
		"NAME": "it has FROM.NAME, TO.NAME", "FROM": "it has FROM.NAME", "no": "it has NO", "ITEM[3].QTY": "it has ITEM[2].QTY",
		"ITEM[].QTY": "no field", "PRICE": "T.cpy has no field PRICE; its fields are NO,",
	} {
		read(orders, Spec{}, nil, name).wantError(t, message)
	}
}

func TestRowsOfOneShapeShareNames(t *testing.T) {
	f, _ := newFormat("05 N PIC 9. 05 A PIC X OCCURS 3 DEPENDING N.", Spec{DependingOn: "used"})
	r, err := f.Open(bytes.NewReader(host("1A2BC1D")), nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []*string
	for range 3 {
		row, err := r.Next()
		if err != nil {
			t.Fatal(err)
		}
		segment := row.Segments[0]
		if names = append(names, &segment.Names[0]); segment.Kinds[0] != connectors.Number || segment.Kinds[1] != connectors.Text {
			t.Error(segment.Kinds)
		}
	}
	if names[0] != names[2] || names[0] == names[1] {
		t.Error(names)
	}
}

const counted = "05 N PIC 9. 05 A PIC X OCCURS 0 TO 3 DEPENDING ON N. 05 Z PIC S9(3) COMP-3."

func TestDependingOn(t *testing.T) {
	for form, data := range map[string]string{
		"used":    "1A<001C>0<002C>3BCD<003C>",
		"padded":  "1A<001C>  0<002C>   3BCD<003C>",
		"maximum": "1A  <001C>0   <002C>3BCD<003C>",
	} {
		for _, setting := range []string{form, ""} {
			read(counted, Spec{DependingOn: setting}, host(data)).wantRows(t, "N=1 A[1]=A Z=1", "N=0 Z=2", "N=3 A[1]=B A[2]=C A[3]=D Z=3")
		}
	}
	read(counted, Spec{DependingOn: "padded"}, host("4ABC<001C>")).wantFault(t, "N", "F4 is not a count from 0 to 3 for A")
	read(counted, Spec{DependingOn: "used"}, host("1A<001C>4ABC<001C>")).wantError(t, "record 2", "end cannot be found", "F4")
	read(counted, Spec{DependingOn: "used"}, host("1A<001C>3AB")).wantError(t, "record 2", "cut off")
}

func TestAmbiguousDependingOnIsRefused(t *testing.T) {
	const layout = "05 N PIC 9. 05 A PIC X OCCURS 2 DEPENDING ON N. 05 Z PIC X."
	read(layout, Spec{}, host("1ABC1DEF")).wantError(t, "set depending_on")
	late := host(strings.Repeat("2ABC", 2*sampleRows) + "1A B")
	read(layout, Spec{}, late).wantError(t, fmt.Sprint("record ", 2*sampleRows+1), "set depending_on")
}

const parties = `01 R. 05 KIND PIC 99. 05 FIRM. 10 NAME PIC X(4). 10 STAFF PIC 999. 05 PERSON REDEFINES FIRM. 10 AGE PIC S999 COMP-3.`

func TestSelectors(t *testing.T) {
	selector := Selector{Field: "KIND", Cases: map[string]string{"1": "FIRM", "02": "PERSON"}, Skip: []string{"9"}}
	spec := Spec{Selectors: []Selector{selector}}
	read(parties, spec, host("09HEADING01ACME01202<042C>     ")).wantRows(t, "selector", "KIND=01 NAME=ACME STAFF=012", "KIND=02 AGE=42")
	read(parties, spec, host("03ACME012")).wantFault(t, "KIND", `F0 F3, or "03", selects no alternative`)
	read(parties, spec, host("01ACME0X2")).wantFault(t, "STAFF", "byte 6")
	spec.Selectors[0].Otherwise = "FIRM"
	read(parties, spec, host("03ACME012")).wantRows(t, "KIND=03 NAME=ACME STAFF=012")
}

func TestSeveralRecordLevels(t *testing.T) {
	const layout = "01 HEAD. 05 KIND PIC 9(4) COMP. 05 DAY PIC 9(8). 01 LINE. 05 KIND PIC 9(4) COMP. 05 QTY PIC 99."
	data := append(described(host("<0001>20260301")), described(host("<0002>12"))...)
	got := read(layout, Spec{Selectors: []Selector{{Field: "KIND", Cases: map[string]string{"1": "HEAD", "2": "LINE"}}}}, data)
	if got.wantRows(t, "HEAD.KIND=1 DAY=20260301", "LINE.KIND=2 QTY=12"); got.json[1] != `{"LINE":{"KIND":2,"QTY":12}}` {
		t.Error(got.json)
	}
	read(layout, Spec{}, data).wantRows(t, "HEAD.KIND=1 DAY=20260301 LINE.KIND=1 QTY=20", "HEAD.KIND=2 DAY= LINE.KIND=2 QTY=12")
}

func TestRedefinesWithoutSelector(t *testing.T) {
	got := read(parties, Spec{}, host("01ACME012"))
	got.wantRows(t, "KIND=01 NAME=ACME STAFF=012 AGE=")
	if want := `{"KIND":1,"FIRM":{"NAME":"ACME","STAFF":12},"PERSON":{"AGE":{"invalid":"C1 C3"}}}`; got.json[0] != want {
		t.Error(got.json)
	}
	read(parties, Spec{}, host("01ACME012"), "AGE").wantFault(t, "AGE", "add a selector")
	read(parties, Spec{}, host("01ACME0X2")).wantFault(t, "STAFF", "F0 E7 F2")
	read("05 FILLER PIC XX. 05 A REDEFINES FILLER PIC 99.", Spec{}, host("XX")).wantFault(t, "A", "E7 E7")
}
