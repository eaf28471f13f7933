package copybook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/testenv"
)

// drawNumber returns a field's clauses, its bytes and its value.
func drawNumber(t *rapid.T) (clauses string, data []byte, value string) {
	digits := rapid.StringMatching(`[0-9]{1,31}`).Draw(t, "digits")
	scale := rapid.IntRange(0, len(digits)-1).Draw(t, "scale")
	n, _ := new(big.Int).SetString(digits, 10)
	sign := "C"
	if rapid.Bool().Draw(t, "negative") {
		sign = "D"
		n.Neg(n)
	}
	clauses = fmt.Sprintf("PIC S9(%d)V%s", len(digits)-scale, strings.Repeat("9", scale))
	value = decimal.NewFromBigInt(n, int32(-scale)).StringFixed(int32(scale))
	switch form := rapid.IntRange(0, 2).Draw(t, "form"); {
	case form == 0:
		return clauses, host(digits[:len(digits)-1] + "<" + sign + digits[len(digits)-1:] + ">"), value
	case form == 1 && len(digits) >= 10 && len(digits) <= 18:
		return clauses + " COMP", host(fmt.Sprintf("<%016X>", uint64(n.Int64()))), value
	}
	return clauses + " COMP-3", host("<" + strings.Repeat("0", 1-len(digits)%2) + digits + sign + ">"), value
}

func TestRecordsComeBackInAnyFraming(t *testing.T) {
	testenv.Seed()
	rapid.Check(t, func(t *rapid.T) {
		layout, record, pairs := "01 R.", []byte{}, []string{}
		for i := range rapid.IntRange(1, 8).Draw(t, "fields") {
			clauses, data, value := drawNumber(t)
			if rapid.Bool().Draw(t, "text") {
				value = rapid.StringOfN(rapid.RuneFrom([]rune("自販機AZ09ｱｺｰ")), 0, 6, -1).Draw(t, "value")
				clauses, data = "PIC X(24)", pad("930", value, 24)
			}
			layout += fmt.Sprintf("\n05 F%d %s.", i, clauses)
			record, pairs = append(record, data...), append(pairs, fmt.Sprintf("F%d=%s", i, value))
		}
		count := rapid.IntRange(1, 5).Draw(t, "records")
		for recfm, data := range map[string][]byte{
			"F": bytes.Repeat(record, count), "V": bytes.Repeat(described(record), count), "VB": described(bytes.Repeat(described(record), count)),
		} {
			f, err := newFormat(layout, Spec{Encoding: "930", Recfm: recfm})
			if err != nil {
				t.Fatal(err)
			}
			got := readAll(f, iotest.OneByteReader(bytes.NewReader(data)), nil)
			if want := slices.Repeat([]string{strings.Join(pairs, " ")}, count); got.err != nil || !slices.Equal(got.rows, want) {
				t.Fatalf("%s: got %q, %v, want %q", recfm, got.rows, got.err, want)
			}
		}
	})
}

// drawGroup returns entries with arrays, counters and alternatives in any arrangement.
func drawGroup(t *rapid.T, level int) (text string) {
	for i := range rapid.IntRange(1, 3).Draw(t, "items") {
		name := rapid.SampledFrom([]string{"A", "B", "FILLER"}).Draw(t, "name")
		text += fmt.Sprintf("%d N%d PIC 9. %[1]d %[3]s ", level, i, name)
		for view := range rapid.IntRange(1, 2).Draw(t, "views") {
			if view > 0 {
				text += fmt.Sprintf("%d C REDEFINES %s ", level, name)
			}
			text += rapid.SampledFrom([]string{"", "", "OCCURS 2", fmt.Sprint("OCCURS 2 DEPENDING N", i)}).Draw(t, "occurs")
			if level < 4 && rapid.IntRange(0, 2).Draw(t, "group") == 0 {
				text += ".\n" + drawGroup(t, level+1)
			} else {
				text += rapid.SampledFrom([]string{" PIC X", " PIC S9V9", " PIC 9P COMP-3", " PIC SP9 COMP SYNC", " PIC -Z.9"}).Draw(t, "picture") + ".\n"
			}
		}
	}
	return text
}

func TestAnyLayoutGivesSoundRows(t *testing.T) {
	testenv.Seed()
	rapid.Check(t, func(t *rapid.T) {
		f, err := newFormat(drawGroup(t, 2), Spec{Recfm: "V", DependingOn: rapid.SampledFrom([]string{"used", "maximum"}).Draw(t, "form")})
		if err != nil {
			t.Fatal(err)
		}
		data := rapid.SliceOfN(rapid.SampledFrom(host("001122 -.J<1F>")), 1, 80).Draw(t, "data")
		r, err := f.Open(bytes.NewReader(described(data)), nil)
		if err != nil {
			t.Fatal(err)
		}
		row, err := r.Next()
		if err != nil {
			t.Fatal(err)
		}
		segment := row.Segments[0]
		if len(slices.Compact(slices.Sorted(slices.Values(segment.Names)))) != len(segment.Values) || !json.Valid(r.AppendJSON(nil)) {
			t.Fatalf("names %q, values %q, JSON %s", segment.Names, segment.Values, r.AppendJSON(nil))
		}
		if _, err := f.Open(bytes.NewReader(nil), segment.Names); err != nil {
			t.Fatal(err)
		}
	})
}

var fuzzLayouts = []string{
	orders, counted, parties, priced,
	"01 H. 05 K PIC X. 05 N PIC 9 COMP-5. 05 G OCCURS 3 DEPENDING N. 10 M PIC 9. 10 FILLER PIC X OCCURS 2 DEPENDING M. 01 L. 05 K PIC X. 05 A COMP-1 SYNC.",
	"05 A PIC $$,$$9.99CR. 05 B PIC S99 LEADING SEPARATE. 05 C PIC N(2). 05 D PIC S9(20) COMP. 05 E PIC 99 NATIONAL. 05 F COMP-2.",
	"000100 01 R.\n000200* REMARK\n000300    05 A PIC X(2) VALUE 'A\n000400-   'B'.\n000500    COPY T REPLACING ==A== BY ==B==.",
}

// FuzzRead checks that any copybook and any data give an error or sound rows.
func FuzzRead(f *testing.F) {
	for i, layout := range fuzzLayouts {
		f.Add(layout, host("1A<001C>0<002C>3BCD<003C>"), uint8(i))
		f.Add(layout, described(described(host("01ACME012")), described(host("02<042C>"))), uint8(i*4+2))
		f.Add(layout, []byte("01 1,200.00CR-12\r\n2AB\n"), uint8(i*16+7))
	}
	f.Fuzz(func(t *testing.T, layout string, data []byte, settings uint8) {
		spec := Spec{
			Recfm:       []string{"", "V", "VB", "text"}[settings&3],
			Encoding:    []string{"IBM037", "CP932", "IBM1399", "UTF-8"}[settings>>2&3],
			DependingOn: []string{"", "used", "padded", "maximum"}[settings>>4&3],
		}
		if settings&64 != 0 {
			spec.Selectors = []Selector{{Field: "KIND", Cases: map[string]string{"1": "FIRM", "2": "PERSON"}, Skip: []string{"9"}}}
		}
		opened, err := newFormat(layout, spec)
		if err != nil || opened.(*format).layouts[0].root.fields > 1000 {
			return
		}
		got := readAll(opened, bytes.NewReader(data), nil)
		for i, text := range got.json {
			if !json.Valid([]byte(text)) || !utf8.ValidString(got.rows[i]) {
				t.Fatalf("%q gave %q", got.rows[i], text)
			}
		}
	})
}
