package fixedwidth

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/codepage"
	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
	"github.com/nayose-mdm/nayose/testenv"
)

var slips = Spec{Encoding: "CP932", Fields: []Field{{"slip", 4}, {"count", 3}, {"note", 8}}}

func encode(page, text string) string {
	p, err := codepage.Lookup(page)
	if err != nil {
		panic(err)
	}
	data, err := p.AppendEncode(nil, text)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// read returns each row as its values between bars, or else as its rule or first fault.
func read(spec Spec, data string, want ...string) (rows []string, err error) {
	f, err := New(spec, nil)
	if err != nil {
		return nil, err
	}
	r, err := f.Open(iotest.HalfReader(strings.NewReader(data)), want)
	for err == nil {
		var row *connectors.Row
		if row, err = r.Next(); err != nil {
			break
		}
		text := string(bytes.Join(row.Segments[0].Values, []byte("|")))
		switch object := r.AppendJSON(nil); {
		case !utf8.ValidString(text) || !json.Valid(object):
			panic(fmt.Sprintf("%q gave %q", text, object))
		case row.Skip != "":
			text = row.Skip
		case len(row.Faults) > 0:
			text = fmt.Sprintf("%s, %s", row.Place, row.Faults[0].Cause)
		}
		rows = append(rows, text)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return rows, err
}

func wantRows(t *testing.T, spec Spec, data string, want ...string) {
	t.Helper()
	if got, err := read(spec, data); err != nil || !slices.Equal(got, want) {
		t.Errorf("%.80q gave %.200q, %v; want %.200q", data, got[max(0, len(got)-5):], err, want[max(0, len(want)-5):])
	}
}

func wantError(t *testing.T, spec Spec, data, message string) {
	t.Helper()
	if _, err := read(spec, data); err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("%.80q gave the error %v; want one with %q", data, err, message)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const a, b, c = "0001012        ", "0002  3表示　  ", "0003100        "
	for _, data := range []string{
		a + "\r\n" + b + "\r\n" + c + "\r\n",
		a + "\n" + b + "\r\n" + c,
		a + "\r" + b + "\r" + c + "\r",
		"\r\n" + a + "\r\n   \r\n" + b + "     \r\n" + c + "\r\n\r\n\x1A",
		"0001012\n0002  3表示\n0003100\n",
		"0001012\n0002  3表示\n0003100",
		a + b + c,
		a + b + c + "\r\n\x1A",
	} {
		for _, mark := range []string{"", "\uFEFF"} {
			wantRows(t, slips, mark+encode("CP932", data), "0001|012|", "0002|3|表示", "0003|100|")
		}
	}
}

func TestEBCDICLines(t *testing.T) {
	spec := slips
	spec.Encoding = "IBM930"
	line := encode("IBM930", "0001012表示  ")
	for _, end := range []string{"\x15", "\x25", "\r\x25", ""} {
		wantRows(t, spec, line+end+line+end, "0001|012|表示", "0001|012|表示")
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	const line = "0001012 note   "
	for cut := 1; cut < len(line); cut++ {
		wantError(t, slips, line+"\r\n"+line[:cut], "line 2: the file is cut off")
		wantError(t, slips, line+line[:cut], "record 2: the file is cut off")
	}
	wantError(t, slips, "0001012\n000201", "cut off")
}

func TestDamagedLines(t *testing.T) {
	const good = "0001012        \n"
	for line, cause := range map[string]string{
		"000212        ":        "the line has 14 bytes and its layout 15",
		"000201":                "the line has 6 bytes and its layout 15",
		"0002012a long note":    "the line has 18 bytes and its layout 15",
		"0002012 \xFF      ":    "note at byte 8: FF is not a character of CP932",
		"0002012       \x95":    "note at byte 14: 95 is not a character of CP932",
		"000201\x95\x5C       ": "count at byte 6: 95 is not a character of CP932",
	} {
		got, err := read(slips, good+"\n"+line+"\n"+good)
		if err != nil || len(got) != 3 || !strings.HasPrefix(got[1], "line 3, "+cause) || got[2] != "0001|012|" {
			t.Errorf("%q gave %q, %v", line, got, err)
		}
	}
}

func TestWrongCodePage(t *testing.T) {
	const plain = "0001012        \r\n"
	for _, lead := range []int{30, 50_000} {
		for _, note := range []string{"取消    ", "済      ", "ﾀﾅｵﾛｼ   ", "取消  "} {
			wantError(t, slips, strings.Repeat(plain, lead)+"0002012"+note+"\r\n"+plain, "seems to be UTF-8, not CP932")
		}
	}
	japanese := encode("CP932", "0002012取消    \r\n")
	wantError(t, slips, encode("IBM930", plain+plain), "seems to be EBCDIC")
	wantError(t, Spec{Encoding: "IBM930", Fields: slips.Fields}, plain+japanese, "not EBCDIC")
	wantError(t, Spec{Fields: slips.Fields}, japanese+plain+japanese, "seems to be CP932, not UTF-8")
	wantError(t, slips, "\xFF\xFE0\x000\x00", "UTF-16")
	// These kana are also valid UTF-8.
	wantRows(t, slips, encode("CP932", "0001012ﾃｽ      \n"), "0001|012|ﾃｽ")
	wantRows(t, slips, japanese+japanese+"0003012取消  \r\n", "0002|012|取消", "0002|012|取消",
		"line 3, the line is UTF-8 while others are CP932; have the file sent in one encoding")
}

func TestHeaderAndTrailer(t *testing.T) {
	spec := slips
	spec.HeaderRecords, spec.TrailerRecords, spec.TrailerPrefix = 1, 2, "T"
	wantRows(t, spec, "H a header of any length\n0001012\n0002013\nT2\nE", "header", "0001|012|", "0002|013|", "trailer", "trailer")
	wantRows(t, spec, "H\nT0\nE\n", "header", "trailer", "trailer")
	wantError(t, spec, "H\n0001012\n0002013\nT2\n", "cut off: its trailer is missing")
	wantError(t, spec, "H\n", "cut off: it ends before its trailer")
}

func TestBadSpecs(t *testing.T) {
	for message, spec := range map[string]Spec{
		"fields is empty":  {},
		"unknown encoding": {Encoding: "KEIS"},
		"has no name":      {Fields: []Field{{"", 1}}},
		"two fields":       {Fields: []Field{{"a", 1}, {"a", 1}}},
		"at least 1 byte":  {Fields: []Field{{"a", 0}}},
		"past the limit":   {Fields: []Field{{"a", record.MaxLength}, {"b", 1}}},
		"must be from 0":   {HeaderRecords: -1},
	} {
		wantError(t, spec, "", message)
	}
	if _, err := read(slips, "", "slip", "price"); err == nil || !strings.Contains(err.Error(), "no field price") {
		t.Error(err)
	}
	wantError(t, slips, "0001012\n"+strings.Repeat("x", record.MaxLength+1), "line 2: the line is longer than the limit")
}

// The reports univocity-parsers 436 and pentaho-kettle 2731 are of readers that counted characters.
func TestWidthsCountBytes(t *testing.T) {
	spec := Spec{Encoding: "MS932", Fields: []Field{{"a", 1}, {"b", 6}, {"c", 8}}}
	wantRows(t, spec, encode("CP932", "7ソ表ｱｲ20260301\n"), "7|ソ表ｱｲ|20260301")
	spec.Encoding = "UTF-8"
	wantRows(t, spec, "7ソ表20260301\n", "7|ソ表|20260301")
}

// The report duckdb 23322 is of a valid file refused far from its start.
func TestCharactersAcrossBufferEdges(t *testing.T) {
	const count = 100_000
	wantRows(t, slips, strings.Repeat(encode("CP932", "0001012表示能力\r\n"), count), slices.Repeat([]string{"0001|012|表示能力"}, count)...)
}

func TestRowsComeBack(t *testing.T) {
	testenv.Seed()
	rapid.Check(t, func(t *rapid.T) {
		end := rapid.SampledFrom([]string{"\n", "\r\n", ""}).Draw(t, "end")
		strip := end != "" && rapid.Bool().Draw(t, "strip")
		var data string
		var want []string
		for i, note := range rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune(`表ソｱﾞ髙a0|"\`)), 0, 4, -1), 1, 20).Draw(t, "notes") {
			line := fmt.Sprintf("%04d  7", i) + encode("CP932", note)
			if !strip {
				line += strings.Repeat(" ", 15-len(line))
			}
			data, want = data+line+end, append(want, fmt.Sprintf("%04d|7|%s", i, note))
		}
		if got, err := read(slips, data); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

// FuzzRead relies on read, which panics at a value that is not UTF-8 and at a row that is not JSON.
func FuzzRead(f *testing.F) {
	f.Add("0001012\x95\x5C      \r\n0002013\n\x1A", uint8(0))
	f.Add("\xF0\xF0\xF0\xF1\xF0\xF1\xF2\x0E\x45\xC3\x0F\x15", uint8(1))
	f.Add("\uFEFFH\n0001012取消\nT", uint8(14))
	f.Fuzz(func(t *testing.T, data string, settings uint8) {
		spec := Spec{
			Encoding: []string{"CP932", "IBM1390", "UTF-8", "Windows-1252"}[settings&3], Fields: slips.Fields,
			HeaderRecords: int(settings >> 2 & 1), TrailerRecords: int(settings >> 3 & 3),
		}
		if rows, _ := read(spec, data); len(rows) > len(data) {
			t.Fatalf("%d bytes gave %d rows", len(data), len(rows))
		}
	})
}

// movements returns a format of 86 bytes and 1,000 lines of it, one in 16 with a Japanese note.
func movements(t testing.TB) (connectors.Format, []byte) {
	spec := Spec{Encoding: "CP932"}
	for i, width := range []int{12, 8, 6, 8, 5, 2, 5, 1, 7, 12, 20} {
		spec.Fields = append(spec.Fields, Field{fmt.Sprint("field", i), width})
	}
	f, err := New(spec, nil)
	if err != nil {
		t.Fatal(err)
	}
	var data []byte
	for i := range 1000 {
		note := strings.Repeat(" ", 20)
		if i%16 == 0 {
			note = encode("CP932", "賞味期限切れ        ")
		}
		data = fmt.Appendf(data, "%012d20260301101004%08d%05d10%05d1%07d%12s%s\r\n", i, i*7919, i%300, i%40, i%40*160, "", note)
	}
	return f, data
}

func drain(t testing.TB, f connectors.Format, data []byte, copies int) {
	parts := make([]io.Reader, copies)
	for i := range parts {
		parts[i] = bytes.NewReader(data)
	}
	r, err := f.Open(io.MultiReader(parts...), nil)
	for err == nil {
		var row *connectors.Row
		if row, err = r.Next(); err == nil && len(row.Faults) > 0 {
			t.Fatal(row.Faults)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
}

// The target is 200 MB/s.
func BenchmarkMovements(b *testing.B) {
	const copies = 1000
	f, data := movements(b)
	b.SetBytes(int64(copies * len(data)))
	for b.Loop() {
		drain(b, f, data, copies)
	}
}

func TestMemoryIsFlat(t *testing.T) {
	f, data := movements(t)
	allocated := func(copies int) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		drain(t, f, data, copies)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if small, large := allocated(10), allocated(100); large > small+32<<10 {
		t.Errorf("allocated %d bytes, and %d for a file ten times larger", small, large)
	}
}
