package copybook

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestFields(t *testing.T) {
	ascii := Spec{Encoding: "ASCII"}
	for _, c := range []struct {
		clauses, data, want string
		spec                Spec
	}{
		{clauses: "PIC 9(5)", data: "00420", want: "00420"},
		{clauses: "PIC 9(5)", data: "  420", want: "00420"},
		{clauses: "PIC 9(3)V99", data: "00420", want: "4.20"},
		{clauses: "PIC S9(3)", data: "04K", want: "-42"},
		{clauses: "PIC S9(3)", data: "00}", want: "0"},
		{clauses: "PIC S9(3)", data: "04<B2>", want: "-42"},
		{clauses: "PIC S9(3)", data: "04<A2>", want: "42"},
		{clauses: "PIC S9(4)", data: " -42", want: "-42"},
		{clauses: "PIC S9(3) SIGN LEADING", data: "J42", want: "-142"},
		{clauses: "PIC S9(3) LEADING SEPARATE", data: "-042", want: "-42"},
		{clauses: "PIC S9V9 SIGN IS TRAILING SEPARATE CHARACTER", data: "42+", want: "4.2"},
		{clauses: "PIC S9(3)", data: "04K", want: "-42", spec: ascii},
		{clauses: "PIC S9(3)", data: "04r", want: "-42", spec: ascii},
		{clauses: "PIC S9(3)", data: "04R", want: "-42", spec: Spec{Encoding: "ASCII", Signs: "netcobol"}},
		{clauses: "PIC 9(3) BLANK WHEN ZERO", data: "   ", want: "0"},
		{clauses: "PIC 9(3)", data: "   ", want: "", spec: Spec{BlankNumbers: true}},
		{clauses: "PIC 9(3) COMP-3", data: "<FFFF>", want: "", spec: Spec{BlankNumbers: true}},
		{clauses: "PIC 9(2) USAGE NATIONAL", data: "<0034 0032>", want: "42"},
		{clauses: "PIC S9(4)V99 PACKED-DECIMAL", data: "<0012 345D>", want: "-123.45"},
		{clauses: "COMPUTATIONAL-3 PIC 9(8)", data: "<00 0000 000F>", want: "0"},
		{clauses: "PIC 9(4) COMP-6", data: "<1234>", want: "1234"},
		{clauses: "PIC 9(3)PP COMP-3", data: "<123F>", want: "12300"},
		{clauses: "PIC 9(3)PP COMP-3", data: "<000F>", want: "0"},
		{clauses: "PIC S9(4) COMP", data: "<8000>", want: "-32768"},
		{clauses: "PIC 9(4) COMP", data: "<FFFF>", want: "65535"},
		{clauses: "PIC S9(18) BINARY", data: "<8000 0000 0000 0000>", want: "-9223372036854775808"},
		{clauses: "PIC S9(20) BINARY", data: "<FF FFFF FFFF FFFF FFFE>", want: "-2"},
		{clauses: "PIC S9(4) COMP-5", data: "<002A>", want: "42"},
		{clauses: "PIC S9(4) COMP-5", data: "<2A00>", want: "42", spec: Spec{ByteOrder: "little"}},
		{clauses: "PIC 99 COMP", data: "<2A>", want: "42", spec: Spec{BinarySizes: "1-2-4-8"}},
		{clauses: "PIC 9(7) COMP", data: "<00002A>", want: "42", spec: Spec{BinarySizes: "1-8"}},
		{clauses: "PIC XXX COMP-X", data: "<010000>", want: "65536"},
		{clauses: "COMP-1", data: "<41100000>", want: "1"},
		{clauses: "COMP-1", data: "<C276A000>", want: "-118.625"},
		{clauses: "COMP-1", data: "<80000000>", want: "0"},
		{clauses: "COMP-2", data: "<4019 9999 9999 999A>", want: "0.1"},
		{clauses: "COMP-1", data: "<3FC00000>", want: "1.5", spec: Spec{Floats: "ieee"}},
		{clauses: "PIC ZZ,ZZ9.99-", data: " 1,234.50-", want: "-1234.50"},
		{clauses: "PIC $$$,$$9.99CR", data: "    $12.00CR", want: "-12.00"},
		{clauses: "PIC **,**9DB", data: "****12  ", want: "12"},
		{clauses: "PIC ---,--9", data: " -1,200", want: "-1200"},
		{clauses: "PIC ---9", data: "  -7", want: "-7"},
		{clauses: "PIC ZZZ.ZZ", data: "      ", want: "0"},
		{clauses: "PIC Z(3)VZZ-", data: "   05-", want: "-0.05"},
		{clauses: `PIC \\\,\\9`, data: " ¥1,200", want: "1200", spec: Spec{Encoding: "IBM930"}},
		{clauses: "PIC Z.ZZZ.ZZ9", data: "1.234.567", want: "1234567"},
		{clauses: "PIC 9,999", data: "1,234", want: "1234"},
		{clauses: "PIC 9,999", data: "1,234", want: "1.234", spec: Spec{DecimalComma: true}},
		{clauses: "PIC 9.999", data: "1.234", want: "1.234"},
		{clauses: "PIC 9999/99/99", data: "2026/03/01", want: "2026/03/01"},
		{clauses: "PIC 99.99.9999", data: "01.03.2026", want: "01.03.2026"},
		{clauses: "PIC 999-9999", data: "100-0001", want: "100-0001"},
		{clauses: "PIC X(6) JUSTIFIED RIGHT", data: "  ab<0000>", want: "ab"},
		{clauses: "PIC G(3) DISPLAY-1", data: "<4040 45C3 4040>", want: "自", spec: Spec{Encoding: "IBM930"}},
		{clauses: "PIC N(2)", data: "<45C3 4040>", want: "自", spec: Spec{Encoding: "IBM939"}},
		{clauses: "PIC N(2)", data: "表　", want: "表", spec: Spec{Encoding: "CP932"}},
		{clauses: "PIC N(3)", data: "<D842 DFB7 0020>", want: "𠮷"},
		{clauses: "PIC N(1)", data: "<81EA>", want: "自", spec: Spec{Encoding: "IBM930", National: "utf16"}},
	} {
		t.Run(c.clauses, func(t *testing.T) {
			read("01 R. 05 A "+c.clauses+". 05 Z PIC X.", c.spec, encode(cmp.Or(c.spec.Encoding, "IBM037"), c.data+"Z")).wantRows(t, "A="+c.want+" Z=Z")
		})
	}
}

func TestBadFieldIsAFaultAndSparesTheOthers(t *testing.T) {
	for _, c := range []struct{ clauses, data, cause string }{
		{"PIC S9(5)V99 COMP-3", "    ", "A at byte 2: 40 40 40 40 is not a packed number; is T.cpy its layout?"},
		{"PIC S9(3) COMP-3", "<1A2C>", "1A 2C is not a packed number"},
		{"PIC S9(3) COMP-3", "<0000>", "00 00 is not a packed number"},
		{"PIC 9(3) COMP-3", "<123D>", "12 3D is not a packed number"},
		{"PIC 9(3)", "   ", "40 40 40 is not a zoned number"},
		{"PIC 9(3)", "12 ", "F1 F2 40 is not a zoned number"},
		{"PIC S9(3)", "1A2", "F1 C1 F2 is not a zoned number"},
		{"PIC S99 LEADING SEPARATE", "123", "F1 F2 F3 is not a zoned number"},
		{"PIC 99.99", " 1234", "is not a number of its picture"},
		{"PIC ZZZ9", "1 23", "is not a number of its picture"},
		{"PIC ZZZ9", "    ", "is not a number of its picture"},
		{"PIC X(4)", " A<57>B", "A at byte 4: 57 is not a character of IBM930"},
		{"PIC X(4)", "<0E45C345>", "A at byte 5: 45 is not a character of IBM930"},
		{"PIC N(1)", "<3042>", "national: utf16"},
		{"PIC N(1) NATIONAL", "<D800>", "D8 00 is not a character of UTF-16"},
		{"COMP-1", "<41010000>", "41 01 00 00 is not an IBM float"},
	} {
		t.Run(c.clauses, func(t *testing.T) {
			got := read("05 K PIC 99. 05 A "+c.clauses+". 05 Z PIC X.", Spec{Encoding: "IBM930", Floats: "ibm"}, encode("IBM930", "07"+c.data+"Z"))
			got.wantFault(t, "A", c.cause)
			if got.rows[0] != "K=07 A= Z=Z" || !strings.HasPrefix(got.json[0], `{"K":7,"A":{"invalid":"`) {
				t.Error(got.rows, got.json)
			}
			if got.faults[0].Encoding != strings.Contains(got.faults[0].Cause, "character") {
				t.Error(got.faults)
			}
		})
	}
}

func TestFloatFormIsFound(t *testing.T) {
	var big, little []byte
	var want []string
	for i := range 200 {
		value := float64(i*37) + 0.25
		big = fmt.Appendf(big, "<%016X>", math.Float64bits(value))
		little = binary.LittleEndian.AppendUint64(little, math.Float64bits(value))
		want = append(want, fmt.Sprint("A=", value))
	}
	read("01 A COMP-2.", Spec{}, host(string(big))).wantRows(t, want...)
	read("01 A COMP-2.", Spec{Encoding: "ASCII"}, host(string(big))).wantRows(t, want...)
	read("01 A COMP-2.", Spec{Encoding: "ASCII"}, little).wantRows(t, want...)
	read("01 A COMP-2.", Spec{}, host("<4080000000000000 4020000000000000 401999999999999A 4264000000000000>")).wantRows(t, "A=0.5", "A=0.125", "A=0.1", "A=100")
	read("01 A COMP-1.", Spec{}, host("<41100000 41010000>")).wantError(t, "set floats")
}

func TestByteOrderIsFound(t *testing.T) {
	const layout = "01 A PIC S9(9) COMP-5."
	ascii := Spec{Encoding: "ASCII"}
	read(layout, ascii, host("<01000000 02000000>")).wantRows(t, "A=1", "A=2")
	read(layout, ascii, host("<00000001 00000002>")).wantRows(t, "A=1", "A=2")
	read(layout, ascii, host("<01000002>")).wantError(t, "set byte_order")
}

func TestNetCOBOLSignsAreFound(t *testing.T) {
	read("01 A PIC S99.", Spec{Encoding: "ASCII"}, []byte("1@2S3P4A")).wantRows(t, "A=10", "A=-23", "A=-30", "A=41")
	if got := read("01 A PIC S99.", Spec{Encoding: "ASCII"}, []byte("1@2S3041")); len(got.faults) != 2 {
		t.Errorf("damage among plain digits passed as signs: %v", got.rows)
	}
}

func TestSync(t *testing.T) {
	const layout = `01 R. 05 A PIC X. 05 B PIC S9(4) COMP SYNC. 05 C PIC X. 05 D PIC S9(18) COMP SYNC.
		05 G OCCURS 2. 10 E PIC S9(9) COMP SYNC. 10 F PIC X. 05 H COMP-2 SYNC.`
	read(layout, Spec{}, host("A<00 0001>C<000000 0000000000000002 00000003>F<000000 00000004>G<000000 4110000000000000>")).
		wantRows(t, "A=A B=1 C=C D=2 G[1].E=3 G[1].F=F G[2].E=4 G[2].F=G H=1")
	const wide = "01 R. 05 A PIC 9. 05 B PIC S9(18) COMP SYNC."
	read(wide, Spec{}, host("1<000000 0000000000000002>")).wantRows(t, "A=1 B=2")
	read(wide, Spec{Sync: "natural"}, host("1<00000000000000 0000000000000002>")).wantRows(t, "A=1 B=2")
}

func TestBinarySizesAreFound(t *testing.T) {
	data := bytes.Repeat([]byte("12\x00\x00\x2A34"), 20)
	read("05 A PIC 99. 05 B PIC 9(6) COMP. 05 C PIC 99.", Spec{Encoding: "ASCII"}, data).wantRows(t, slices.Repeat([]string{"A=12 B=42 C=34"}, 20)...)
}
