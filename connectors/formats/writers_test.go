package formats_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/copybook"
	"github.com/nayose-mdm/nayose/connectors/delimited"
	"github.com/nayose-mdm/nayose/connectors/fixedwidth"
	"github.com/nayose-mdm/nayose/connectors/formats"
	"github.com/nayose-mdm/nayose/connectors/idoc"
	"github.com/nayose-mdm/nayose/testenv"
)

// A pen writes some fields of one format.
type pen struct {
	spec    formats.Spec
	layout  string
	fields  []string
	lineEnd string
}

func (p pen) open(t rapid.TB) (connectors.Format, connectors.Writer) {
	t.Helper()
	format, err := formats.New(p.spec, func(string) ([]byte, error) { return []byte(p.layout), nil })
	if err != nil {
		t.Fatal(err)
	}
	w, err := format.(connectors.Writable).Writer(p.fields, connectors.Style{LineEnd: p.lineEnd, Control: map[string]string{
		"IDOCTYP": "MATMAS05", "MESTYP": "MATMAS", "SNDPOR": "HUB", "SNDPRN": "HUB", "RCVPRN": "PRD",
	}})
	if err != nil {
		t.Fatal(err)
	}
	return format, w
}

// roundTrip returns the file of some rows, and the values that it reads back as.
func (p pen) roundTrip(t rapid.TB, rows ...[]connectors.Cell) (file []byte, read []map[string]string) {
	t.Helper()
	format, w := p.open(t)
	var records [][]byte
	for _, cells := range rows {
		data, err := w.Record(cells)
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, data)
	}
	file, err := w.File(records, connectors.Stamp{Time: time.Unix(1e9, 0), First: 7})
	if err != nil {
		t.Fatal(err)
	}
	r, err := format.Open(bytes.NewReader(file), p.fields)
	for err == nil {
		var row *connectors.Row
		if row, err = r.Next(); err != nil || row.Skip != "" {
			continue
		}
		if len(row.Faults) > 0 {
			t.Fatalf("%v in %q", row.Faults, file)
		}
		values := map[string]string{}
		for _, s := range row.Segments {
			for i, name := range s.Names {
				if name = strings.TrimPrefix(s.Path+"."+name, "."); s.Kinds != nil && s.Kinds[i] == connectors.Keep {
					values[name] = "kept"
				} else {
					values[name] = string(s.Values[i])
				}
			}
		}
		read = append(read, values)
	}
	if !errors.Is(err, io.EOF) || len(read) != len(rows) {
		t.Fatalf("read %d of %d rows, then %v, from %q", len(read), len(rows), err, file)
	}
	return file, read
}

func cobol(spec copybook.Spec, clauses ...string) pen {
	spec.Layout = "r.cpy"
	p := pen{spec: formats.Spec{Copybook: &spec}, layout: "01 R.", lineEnd: "\n"}
	for i, clause := range clauses {
		p.layout, p.fields = p.layout+fmt.Sprintf("\n05 F%d %s.", i, clause), append(p.fields, fmt.Sprint("F", i))
	}
	return p
}

func texts(values ...string) (cells []connectors.Cell) {
	for _, text := range values {
		cells = append(cells, connectors.Cell{Text: text})
	}
	return cells
}

func TestWrittenTextReadsBack(t *testing.T) {
	testenv.Seed()
	rapid.Check(t, func(t *rapid.T) {
		encoding := rapid.SampledFrom([]string{"UTF-8", "CP932", "IBM930", "IBM939"}).Draw(t, "encoding")
		lineEnd, names := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"), []string{"F0", "F1", "F2"}
		pens := []pen{
			{spec: formats.Spec{FixedWidth: &fixedwidth.Spec{Encoding: encoding, Fields: []fixedwidth.Field{{Name: "F0", Width: 4}, {Name: "F1", Width: 50}, {Name: "F2", Width: 50}}}}, fields: names, lineEnd: lineEnd},
			cobol(copybook.Spec{Encoding: encoding, Recfm: rapid.SampledFrom([]string{"F", "V", "VB", "text"}).Draw(t, "recfm")}, "PIC 9(4)", "PIC X(50)", "PIC X(50)"),
			{spec: formats.Spec{IDoc: &idoc.Spec{}}, fields: []string{"E1MARAM.MATNR", "E1MAKTM[J].MAKTX", "E1MARCM[1000].E1MARDM[0001].BSKRF"}},
		}
		if !strings.HasPrefix(encoding, "IBM") {
			pens = append(pens, pen{spec: formats.Spec{Delimited: &delimited.Spec{Encoding: encoding}}, fields: names, lineEnd: lineEnd})
		}
		text := rapid.Map(rapid.StringOfN(rapid.RuneFrom([]rune(`自販機表ソAZ09ｱｺｰ ,;"<&'`)), 0, 8, -1), strings.TrimSpace)
		var rows [][]connectors.Cell
		for i := range rapid.IntRange(1, 4).Draw(t, "rows") {
			rows = append(rows, texts(fmt.Sprintf("%04d", i+1), "自動販売機"+text.Draw(t, "a"), text.Draw(t, "b")))
		}
		for _, p := range pens {
			file, read := p.roundTrip(t, rows...)
			for i, cells := range rows {
				for j, name := range p.fields {
					if read[i][name] != cells[j].Text {
						t.Fatalf("%s is %q, not %q, in %q", name, read[i][name], cells[j].Text, file)
					}
				}
			}
		}
	})
}

func TestWrittenNumbersReadBack(t *testing.T) {
	testenv.Seed()
	rapid.Check(t, func(t *rapid.T) {
		digits := rapid.StringMatching(`[0-9]{1,18}`).Draw(t, "digits")
		scale := rapid.IntRange(0, len(digits)-1).Draw(t, "scale")
		want, sign := decimal.RequireFromString(digits).Shift(int32(-scale)), ""
		usages := []string{"", "COMP-3", "COMP", "COMP-5"}
		if rapid.Bool().Draw(t, "signed") {
			sign, usages = "S", append(usages, "SIGN LEADING", "SIGN LEADING SEPARATE", "SIGN TRAILING SEPARATE")
			want = want.Mul(decimal.NewFromInt(rapid.SampledFrom([]int64{1, -1}).Draw(t, "sign")))
		}
		clause := fmt.Sprintf("PIC %s9(%d)V%s %s", sign, len(digits)-scale, strings.Repeat("9", scale), rapid.SampledFrom(usages).Draw(t, "usage"))
		spec := copybook.Spec{
			Encoding: rapid.SampledFrom([]string{"IBM037", "ASCII"}).Draw(t, "encoding"), Recfm: "F", BinarySizes: "2-4-8",
			ByteOrder: rapid.SampledFrom([]string{"big", "little"}).Draw(t, "order"),
		}
		file, read := cobol(spec, "PIC X(8)", strings.TrimSpace(clause)).roundTrip(t, []connectors.Cell{{Text: "MACHINES"}, {Text: want.String(), Kind: connectors.Number}})
		if got, err := decimal.NewFromString(read[0]["F1"]); err != nil || !got.Equal(want) {
			t.Fatalf("%s is %q, not %s, in % X", clause, read[0]["F1"], want, file)
		}
	})
}

func TestWrittenBytes(t *testing.T) {
	for _, c := range []struct{ clause, text, bytes string }{
		{"PIC S9(3)V9 COMP-3", "-12.5", "00125d"}, {"PIC 9(3) COMP-3", "", "000f"}, {"PIC S9(3)", "12", "f0f1c2"},
		{"PIC S9(4) COMP", "-2", "fffe"}, {"PIC 9(2)PP", "1200", "f1f2"}, {"PIC X(6)", "A亜", "c10e48670f40"}, {"PIC G(2)", "亜", "48674040"},
	} {
		_, w := cobol(copybook.Spec{Encoding: "IBM930"}, c.clause).open(t)
		if data, err := w.Record(texts(c.text)); err != nil || hex.EncodeToString(data) != c.bytes {
			t.Errorf("%q as %s is %x, %v; want %s", c.text, c.clause, data, err, c.bytes)
		}
	}
}

func TestBlocksHoldManyRecords(t *testing.T) {
	rows := make([][]connectors.Cell, 70)
	for i := range rows {
		rows[i] = texts(fmt.Sprint("ROW", i))
	}
	file, read := cobol(copybook.Spec{Recfm: "VB"}, "PIC X(1000)").roundTrip(t, rows...)
	if len(file) != 70*1004+3*4 || read[69]["F0"] != "ROW69" {
		t.Errorf("%d bytes end in %v", len(file), read[69])
	}
}

func TestIconvReadsWhatIsWritten(t *testing.T) {
	iconv := testenv.Program(t, "iconv")
	for _, encoding := range []string{"CP932", "IBM930", "IBM939"} {
		file, _ := cobol(copybook.Spec{Encoding: encoding, Recfm: "text"}, "PIC 9(3)", "PIC X(30)", "PIC X").roundTrip(t, texts("7", "品川ﾋﾞﾙ 3F 表ソ", "Z"))
		cmd := exec.CommandContext(t.Context(), iconv, "-f", encoding, "-t", "UTF-8")
		cmd.Stdin = bytes.NewReader(file)
		if out, err := cmd.Output(); err != nil || strings.Join(strings.Fields(string(out)), " ") != "007品川ﾋﾞﾙ 3F 表ソ Z" {
			t.Errorf("%s: %q, %v", encoding, out, err)
		}
	}
}

func TestUnfitValuesAreErrors(t *testing.T) {
	host := copybook.Spec{Encoding: "IBM930"}
	csv := pen{spec: formats.Spec{Delimited: &delimited.Spec{Encoding: "CP932"}}, fields: []string{"F0"}, lineEnd: "\n"}
	for _, c := range []struct {
		pen         pen
		text, cause string
	}{
		{cobol(host, "PIC X(5)"), "品川", "takes 6 bytes, and the field holds 5"},
		{cobol(host, "PIC G(5)"), "品A", "single-byte"},
		{cobol(host, "PIC 9(3) COMP-3"), "1000", "more digits"},
		{cobol(host, "PIC 9(3)V9"), "1.25", "more decimal places"},
		{cobol(host, "PIC 9(3) COMP"), "-1", "has no sign"},
		{cobol(host, "PIC 9(3)"), "A1", "not a number"},
		{cobol(host, "PIC 9(3)"), "", "there is no value"},
		{cobol(host, "PIC X(9)"), "a\x0eb", "U+000E"},
		{csv, "a\r\nb", "line end"},
		{csv, "𠮷", "CP932 has no U+20BB7"},
		{pen{spec: formats.Spec{FixedWidth: &fixedwidth.Spec{Fields: []fixedwidth.Field{{Name: "F0", Width: 5}}}}, fields: []string{"F0"}}, "品川", "takes 6 bytes"},
	} {
		_, w := c.pen.open(t)
		_, err := w.Record([]connectors.Cell{{Text: c.text, Kind: connectors.Number}})
		if unfit, ok := errors.AsType[*connectors.Unfit](err); !ok || unfit.Field != "F0" || !strings.Contains(unfit.Cause, c.cause) {
			t.Errorf("%q gave %v, want %q", c.text, err, c.cause)
		}
	}
}

func TestIDocsKeepWhatTheyAreNotGiven(t *testing.T) {
	p := pen{spec: formats.Spec{IDoc: &idoc.Spec{}}, fields: []string{"E1MARMM[CS].UMREZ", "E1MAKTM[J].MAKTX", "E1MARAM.MATNR", "E1MARAM.EAN11", "E1MARAM.VOLUM"}}
	_, read := p.roundTrip(t, []connectors.Cell{{Kind: connectors.Keep}, {Text: "茶"}, {Text: "1"}, {}, {Text: "-1.5", Kind: connectors.Number}})
	for name, want := range map[string]string{
		"E1MARAM.MTART": "kept", "E1MARAM.EAN11": "", "E1MARAM.VOLUM": "1.5-", "E1MARAM.MSGFN": "005", "E1MAKTM[J].SPRAS_ISO": "JA",
		"E1MARMM[CS].MEINH": "", "EDI_DC40.DOCNUM": "0000000000000007", "EDI_DC40.DIRECT": "2",
	} {
		if read[0][name] != want {
			t.Errorf("%s is %q, want %q", name, read[0][name], want)
		}
	}
}
