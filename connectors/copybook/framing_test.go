package copybook

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

const priced = "05 NAME PIC X(4). 05 COST PIC S9(3) COMP-3."

func TestFramings(t *testing.T) {
	// The costs hold the bytes of EBCDIC's and ASCII's line ends.
	a, b := host("TEA <250C>"), host("COLA<150D>")
	for name, c := range map[string]struct {
		data []byte
		spec Spec
	}{
		"fixed":                   {slices.Concat(a, b), Spec{Recfm: "FB"}},
		"fixed with a last 1A":    {slices.Concat(a, b, []byte{0x1A}), Spec{}},
		"fixed with line ends":    {slices.Concat(a, []byte{0x15}, b, []byte{0x15}), Spec{Recfm: "text"}},
		"fixed with CRLF":         {slices.Concat(a, []byte("\r\n"), b), Spec{Recfm: "F"}},
		"longer than the layout":  {slices.Concat(a, host("XY"), b, host("XY")), Spec{RecordLength: 8}},
		"header and trailer":      {slices.Concat(host("HDR"), a, b, host("T")), Spec{HeaderBytes: 3, TrailerBytes: 1}},
		"variable":                {slices.Concat(described(a), described(b)), Spec{Recfm: "V"}},
		"variable named VB":       {slices.Concat(described(a), described(b)), Spec{Recfm: "VB"}},
		"blocked named V":         {described(described(a), described(b)), Spec{Recfm: "V"}},
		"blocks of one":           {slices.Concat(described(described(a)), described(described(b))), Spec{Recfm: "V"}},
		"extended block":          {slices.Concat(host("<80000018>"), described(a), described(b)), Spec{Recfm: "VB"}},
		"exclusive":               {slices.Concat(host("<00060000>"), a, host("<00060000>"), b), Spec{Recfm: "V"}},
		"little-endian":           {slices.Concat(host("<00000A00>"), a, host("<00000A00>"), b), Spec{Recfm: "V", RDW: "little_endian"}},
		"little-endian exclusive": {slices.Concat(host("<00000600>"), a, host("<00000600>"), b), Spec{Recfm: "V"}},
		"spanned": {slices.Concat(described(host("<00060100>"), a[:2]), described(host("<00060300>"), a[2:4]),
			described(host("<00060200>"), a[4:], described(b))), Spec{Recfm: "VBS"}},
	} {
		t.Run(name, func(t *testing.T) {
			read(priced, c.spec, c.data).wantRows(t, "NAME=TEA COST=250", "NAME=COLA COST=-150")
			c.spec.Recfm, c.spec.RDW = "", ""
			read(priced, c.spec, c.data).wantRows(t, "NAME=TEA COST=250", "NAME=COLA COST=-150")
		})
	}
	for _, recfm := range []string{"", "V", "VB", "text"} {
		read(priced, Spec{Recfm: recfm}, nil).wantRows(t)
	}
}

func TestLengthInTheLayoutIsNoDescriptor(t *testing.T) {
	const layout = "05 LL PIC 9(4) COMP. 05 ZZ PIC 9(4) COMP. 05 A PIC X."
	own := described(host("A"))
	want := slices.Repeat([]string{"LL=5 ZZ=0 A=A"}, 4)
	read(layout, Spec{}, bytes.Repeat(own, 4)).wantRows(t, want...)
	read(layout, Spec{Recfm: "V"}, bytes.Repeat(described(own), 4)).wantRows(t, want...)
}

func TestText(t *testing.T) {
	const layout = "05 NO PIC 99. 05 SUM PIC ZZ9-. 05 NAME PIC X(5)."
	for _, recfm := range []string{"", "text"} {
		spec := Spec{Encoding: "UTF-8", Recfm: recfm}
		for _, data := range []string{"01 12      \n02  3-COLA \n", "\uFEFF01 12\r\n\r\n02  3-COLA\r\n\x1A", "01 12\n02  3-COLA ", "01 12      02  3-COLA "} {
			read(layout, spec, []byte(data)).wantRows(t, "NO=01 SUM=12 NAME=", "NO=02 SUM=-3 NAME=COLA")
		}
		read(layout, spec, []byte("01 12      \n02  3-CO")).wantError(t, "line 2", "cut off")
	}
	read(layout, Spec{Encoding: "UTF-8", Recfm: "text"}, []byte("01 12 TEA  MORE\n02  3\n")).wantFault(t, "", "15 bytes and its layout 11")
}

func TestStrayLineEndInFixedRecords(t *testing.T) {
	for _, count := range []int{0, 3, 100_000} {
		want := append([]string{"A=A\nBC"}, slices.Repeat([]string{"A=DEFG"}, count)...)
		read("01 A PIC X(4).", Spec{Encoding: "ASCII"}, []byte("A\nBC"+strings.Repeat("DEFG", count))).wantRows(t, want...)
	}
}

func TestShortVariableRecord(t *testing.T) {
	read("05 NO PIC 99. 05 NAME PIC X(9).", Spec{Recfm: "V"}, described(host("01TEA"))).wantRows(t, "NO=01 NAME=TEA")
	read(priced+" 05 MORE PIC 9(4) COMP.", Spec{Recfm: "V"}, described(host("TEA <25>"))).wantFault(t, "COST", "the record ends after 5 bytes")
}

func TestHeaderAndTrailerRecords(t *testing.T) {
	spec := Spec{HeaderRecords: 1, TrailerPrefix: "END"}
	read(priced, spec, host("HEAD  TEA <001C>END 01")).wantRows(t, "header", "NAME=TEA COST=1", "trailer")
	read(priced, spec, host("HEAD  TEA <001C>")).wantError(t, "cut off", "trailer is missing")
}

func TestEveryCutIsRefused(t *testing.T) {
	a := host("TEA <250C>")
	for recfm, unit := range map[string][]byte{"F": a, "V": described(a), "VB": described(described(a), described(a))} {
		data := bytes.Repeat(unit, 6)
		for cut := 1; cut < len(unit); cut++ {
			for _, declared := range []string{recfm, ""} {
				read(priced, Spec{Recfm: declared}, data[:len(data)-cut]).wantError(t, "cut off")
			}
		}
	}
}

func TestWrongLengthSuggestsTheRightOne(t *testing.T) {
	read(priced, Spec{}, host(strings.Repeat("TEA <250C>XYZXY", 7))).wantError(t, "record_length: 11")
}

func TestFailureToReadIsNoCutOff(t *testing.T) {
	f, _ := newFormat(priced, Spec{})
	failure := errors.New("connection lost")
	for _, records := range []int{1, 100_000} {
		data := bytes.Repeat(host("TEA <250C>"), records)
		if got := readAll(f, io.MultiReader(bytes.NewReader(data[:len(data)-1]), iotest.ErrReader(failure)), nil); !errors.Is(got.err, failure) {
			t.Error(got.err)
		}
	}
}

func TestWrongCodePage(t *testing.T) {
	const layout = "05 NO PIC 9(4). 05 NAME PIC X(30). 05 COST PIC S9(3) COMP-3."
	file := func(page string, names ...string) (data []byte) {
		for _, name := range names {
			data = slices.Concat(data, encode(page, "1024"), pad(page, name, 30), host("<120C>"))
		}
		return data
	}
	kana := []string{"ｶﾞｽﾀﾞｲ", "ﾌﾞﾚﾝﾄﾞ ｺｰﾋｰ", "ｵﾁｬ 500ml"}
	english := []string{"Tokyo", "Nagoya", "Sapporo", "Kyoto", "Sendai", "Fukuoka", "Osaka", "Niigata"}
	kanji := []string{"自販機", "賞味期限切れ", "缶へこみ"}
	for _, c := range []struct {
		actual, declared, named string
		names                   []string
	}{
		{"ASCII", "IBM037", "ASCII", english}, {"CP932", "IBM930", "CP932", kana}, {"UTF-8", "IBM930", "UTF-8", kanji},
		{"IBM930", "CP932", "EBCDIC", kanji}, {"IBM037", "UTF-8", "EBCDIC", english}, {"IBM037", "Latin-1", "EBCDIC", english},
		{"UTF-8", "CP932", "be UTF-8", kanji}, {"CP932", "UTF-8", "be CP932", kanji},
		{"IBM939", "IBM930", "be IBM939", kana}, {"IBM930", "IBM939", "be IBM930", kana},
		{"IBM939", "IBM930", "be IBM939", english}, {"IBM930", "IBM939", "be IBM930", english},
		{"IBM1399", "IBM1390", "be IBM1399", kana}, {"IBM1390", "IBM1399", "be IBM1390", kana},
		{"IBM930", "IBM037", "be IBM930", kana}, {"IBM939", "IBM037", "Japanese EBCDIC", kanji},
	} {
		t.Run(c.actual+" as "+c.declared, func(t *testing.T) {
			data := file(c.actual, c.names...)
			read(layout, Spec{Encoding: c.declared}, data).wantError(t, "wrong code page", c.named)
			if got := read(layout, Spec{Encoding: c.actual}, data); got.err != nil || len(got.faults) > 0 {
				t.Error(got.err, got.faults)
			}
		})
	}
	for page, names := range map[string][]string{
		"IBM930": {"Aｺｰｽ", "Bｺｰｽ", "Cｺｰｽ", "Dｺｰｽ", "Eｺｰｽ", "Fｺｰｽ", "500mlﾍﾟｯﾄ", "ｱﾞｰ", "iｺｰﾋｰ"},
		"IBM037": {"O´Brien", "d´Arc", "L´Oréal", "Müller"},
	} {
		if got := read(layout, Spec{Encoding: page}, file(page, names...)); got.err != nil {
			t.Errorf("unusual spellings were taken for another page: %v", got.err)
		}
	}
}
