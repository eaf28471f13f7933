package copybook

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Each test here is an input that broke another reader, named after the public report of it.

func TestCobrix497JapaneseAddress(t *testing.T) {
	read("01 A PIC X(20).", Spec{Encoding: "930"}, pad("930", "東京都港区 1F", 20)).wantRows(t, "A=東京都港区 1F")
}

func TestZowe4202ShiftsIn1390(t *testing.T) {
	for _, page := range []string{"IBM1390", "IBM1399"} {
		read("05 A PIC X(9). 05 B PIC XX.", Spec{Encoding: page}, encode(page, "か゚𠀋①XOK")).wantRows(t, "A=か゚𠀋①X B=OK")
	}
}

func TestOpenSourceCOBOL592WideColumns(t *testing.T) {
	layout := "000100 05 " + strings.Repeat("コード", 8) + "       PIC 99.00000100\n000200 05 B PIC X."
	read(layout, Spec{}, host("12A")).wantRows(t, strings.Repeat("コード", 8)+"=12 B=A")
}

func TestCobrix109LengthCountsItself(t *testing.T) {
	read("01 A PIC X(4).", Spec{Recfm: "V"}, host("<00080000>ABCD<00080000>EFGH")).wantRows(t, "A=ABCD", "A=EFGH")
}

func TestCobrix434ManyBlocks(t *testing.T) {
	var data, block []byte
	var want []string
	for i := range 40_000 {
		block, want = append(block, described(host(fmt.Sprint(i)))...), append(want, fmt.Sprint("A=", i))
		if i%97 == 0 || i == 39_999 {
			data, block = append(data, described(block)...), nil
		}
	}
	read("01 A PIC X(5).", Spec{Recfm: "VB"}, data).wantRows(t, want...)
}

func TestCobrix589WrongByteOrderOfDescriptors(t *testing.T) {
	data := described(described(host("AB")))
	read("01 A PIC XX.", Spec{Recfm: "VB", RDW: "little_endian"}, data).wantError(t, "00 0A 00 00", "leave out rdw")
}

func TestCobrix642LengthInDigits(t *testing.T) {
	read("01 A PIC X(5).", Spec{Recfm: "VB"}, host("0104ABCDEFG")).wantError(t, "F0 F1 F0 F4", "digits 0104")
}

func TestCobrix179DescriptorsLost(t *testing.T) {
	read(counted, Spec{Recfm: "V"}, host("1A<001C>0<002C>")).wantError(t, "transfers can drop descriptors", "recfm F")
}

func TestCobrix51FixedReadAsVariable(t *testing.T) {
	got := read("05 N PIC 9(4) COMP. 05 A PIC XX OCCURS 3.", Spec{Recfm: "V"}, bytes.Repeat(host("<0006 0000>ABCD"), 5))
	if got.wantError(t, "8-byte records", "recfm F"); len(got.rows) > 0 {
		t.Error(got.rows)
	}
}

func TestCobrix259PackedAfterArray(t *testing.T) {
	data := slices.Concat(described(host("0<001C>")), described(host("2AB<002D>")))
	read(counted, Spec{Recfm: "V"}, data).wantRows(t, "N=0 Z=1", "N=2 A[1]=A A[2]=B Z=-2")
}

func TestCobrix668SeveralArrays(t *testing.T) {
	const layout = "05 M PIC 9. 05 A PIC X OCCURS 3 DEPENDING M. 05 N PIC 9. 05 B PIC X OCCURS 3 DEPENDING N."
	for _, data := range []string{"1A2BC", "1A  2BC "} {
		read(layout, Spec{Recfm: "V"}, described(host(data))).wantRows(t, "M=1 A[1]=A N=2 B[1]=B B[2]=C")
	}
}

func TestCobrix679WrongCopybook(t *testing.T) {
	read(priced, Spec{}, host("TEA 12")).wantFault(t, "COST", "COST at byte 4: F1 F2 is not a packed number")
}

func TestCobrix837LeadingScale(t *testing.T) {
	read("01 A PIC SVPP9(5) COMP-3.", Spec{}, host("<06547C>")).wantRows(t, "A=0.0006547")
}

func TestCobrix669TrailingPointUnderGroupUsage(t *testing.T) {
	read("01 G COMP-3. 05 A PIC S9(7)PPPV.", Spec{}, host("<0000012D>")).wantRows(t, "A=-12000")
}

func TestCobrix240DecimalComma(t *testing.T) {
	read("01 A PIC +9999999,99.", Spec{}, host("-0001234,56")).wantRows(t, "A=-1234.56")
}

func TestCobrix474LetterInUnsignedDigit(t *testing.T) {
	read("01 A PIC 9.", Spec{}, host("D")).wantFault(t, "A", "C4 is not a zoned number")
	read("01 A PIC 9.", Spec{Signs: "lenient"}, host("D")).wantRows(t, "A=4")
}

func TestCobrix96Tabs(t *testing.T) {
	read("\t01 R.\n\t\t05\tA\tPIC X.\n  \t05 B\t\t\t\t\t\t\t\t\tPIC X.", Spec{}, host("AB")).wantRows(t, "A=A B=B")
}

func TestCobrix172QualifiedCounter(t *testing.T) {
	const layout = "05 G. 10 N PIC 9. 05 H. 10 N PIC 9. 05 A PIC X OCCURS 2 DEPENDING ON N OF H."
	read(layout, Spec{}, host("12AB")).wantRows(t, "G.N=1 H.N=2 A[1]=A A[2]=B")
}

func TestMainframeDataUtilities3RedefinedField(t *testing.T) {
	const layout = "05 G OCCURS 2. 10 A PIC XX. 10 B REDEFINES A PIC S999 COMP-3. 10 KIND PIC X."
	spec := Spec{Selectors: []Selector{{Field: "KIND", Cases: map[string]string{"T": "A", "N": "B"}}}}
	read(layout, spec, host("OKT<042C>N")).wantRows(t, "G[1].A=OK G[1].KIND=T G[2].B=42 G[2].KIND=N")
}

func TestMVSMF111TwoLineEnds(t *testing.T) {
	for _, end := range []string{"<15>", "<25>", "<0D25>"} {
		read("01 A PIC X(5).", Spec{Recfm: "text"}, host("ONE"+end+"THREE"+end)).wantRows(t, "A=ONE", "A=THREE")
	}
}
