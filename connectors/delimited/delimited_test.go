package delimited_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/delimited"
	"github.com/nayose-mdm/nayose/connectors/table/tabletest"
	"github.com/nayose-mdm/nayose/testenv"
)

var (
	want  = []string{"id", "name", "cost"}
	cp932 = delimited.Spec{Encoding: "CP932"}
	utf16 = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
)

func format(t testing.TB, spec delimited.Spec) connectors.Format {
	t.Helper()
	f, err := delimited.New(spec, nil)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func read(t testing.TB, spec delimited.Spec, file string, want []string) []string {
	t.Helper()
	return tabletest.Read(t, format(t, spec), strings.NewReader(file), want)
}

func encode(t testing.TB, e encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestFilesAsPeopleSaveThemGiveTheCleanResult(t *testing.T) {
	const clean = "id,name,cost\n007,表ソ,120\n008,\"b, c\",\n"
	for name, file := range map[string]string{
		"clean":              clean,
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
		"no last line end":   strings.TrimSpace(clean),
		"DOS end mark":       clean + "\x1a",
		"byte-order mark":    "\uFEFF" + clean,
		"UTF-16":             encode(t, utf16, clean),
		"semicolons":         "id;name;cost\n007;表ソ;120\n008;b, c;\n",
		"tabs":               "id\tname\tcost\n007\t表ソ\t120\n008\tb, c\t\n",
		"bars":               "id|name|cost\n007|表ソ|120\n008|b, c|\n",
		"sep line":           "sep=^\nid^name^cost\n007^表ソ^120\n008^b, c^\n",
		"titles":             "Costs; March,,\n\"Made by \"A\"\nExported,2026-03-01\n\n" + clean,
		"empty rows":         "\n,,\nid,name,cost\n \n007,表ソ,120\n,,\n008,\"b, c\",\n,,,,\n\n",
		"padding":            " id , name,cost\n007 ,\u3000表ソ\u00a0,120\x00\n008, \"b, c \" , \n",
		"zeros by formula":   "id,name,cost\n=\"007\",表ソ,120\n\"=\"\"008\"\"\",\"b, c\",\n",
		"trailing separator": "id,name,cost,\n007,表ソ,120\n008,\"b, c\",,\n",
		"joined files":       "Costs\nid,name,cost\n007,表ソ,120\nCosts\n\uFEFF\"id\",name,cost\n008,\"b, c\",\n",
		"units and rule":     "id,name,cost\n,,(円)\n---,----,----\n007,表ソ,120\n008,\"b, c\",\n",
		"totals and notes":   clean + "品川 小 計,,120\n,Total:,\"1,200円\"\n※税抜,,\n\n(2 rows affected)\n以上",
	} {
		for _, want := range [][]string{want, nil} {
			t.Run(name, func(t *testing.T) {
				got := slices.DeleteFunc(read(t, delimited.Spec{}, file, want), func(line string) bool { return strings.HasSuffix(line, ")") })
				if want == nil && name == "trailing separator" {
					tabletest.Expect(t, got, "2 007|表ソ|120|", "3 008|b, c||")
					return
				}
				tabletest.Expect(t, got, "… 007|表ソ|120", "… 008|b, c|")
			})
		}
	}
}

func TestRowsAndRefusals(t *testing.T) {
	const top, header = "id,name,cost\n", "1 (header)"
	for _, c := range []struct {
		name     string
		spec     delimited.Spec
		file     string
		expected []string
	}{
		{name: "case, width, order and added columns", file: "C O_ST,note,ＩＤ,Name\n5,x,1,a\n", expected: []string{header, "2 1|a|5"}},
		{name: "every line is accounted for", file: "Costs\n\n" + top + "1,\"a\r\nb\",5\n2,5\" disc,6\n" + top + "合計,,11\n",
			expected: []string{"1 (title)", "3 (header)", "4 1|a\nb|5", "6 2|5\" disc|6", "7 (header)", "8 (total)"}},
		{name: "no header", spec: delimited.Spec{Columns: []string{"id", "", "cost", "name"}}, file: "1;x;5,5;a\n", expected: []string{"1 1|a|5,5"}},
		{name: "no header, and a sep line", spec: delimited.Spec{Columns: want}, file: "sep=:\n1:a:5\n", expected: []string{"2 1|a|5"}},
		{name: "declared separator", spec: delimited.Spec{Separator: "tab"}, file: top, expected: []string{`refused: …it has "id,name,cost"`}},
		{name: "empty", expected: []string{"refused: it is empty…"}},
		{name: "missing column", file: "Costs\nid,nome,cost\n1,a,5\n",
			expected: []string{`refused: the header in line 2 has no column "name"; it has "id", "nome", "cost"`}},
		{name: "column twice", file: "id,name,cost,ID\n", expected: []string{`refused: …"id" twice, as columns 1 and 4…`}},
		{name: "second header in another order", file: top + "1,a,5\ncost,name,id\n6,b,2\n",
			expected: []string{header, "2 1|a|5", "refused: line 3 is a second header…"}},
		{name: "data above the header", file: "1,a,5\n" + top, expected: []string{"1 || ! it looks like data…", "2 (header)"}},
		{name: "a firm called Total", file: top + "1,Total,5\nTotal,Oil,6\nTotal,7,8\n",
			expected: []string{header, "2 1|Total|5", "3 Total|Oil|6", "4 || ! …may be a row of totals…"}},
		{name: "unknown footer", file: top + "1,,\n\nChecked by Sato,,\n", expected: []string{header, "2 1||", "4 || ! …like a note…"}},
		{name: "shifted cells", file: top + "1,a, b,\n2,5\n3,c,6\n",
			expected: []string{header, "2 || ! it has 4 cells…", "3 || ! it has 2 of the 3 cells…", "4 3|c|6"}},
		{name: "a lost cell before a trailing separator", file: "id,name,cost,\n1,5,\n", expected: []string{header, "2 || ! it has 3 of the 4 cells…"}},
		{name: "spreadsheet errors", file: "id,name,cost,x\n1,a,#N/A,\n2,#1,5,#REF!\n", expected: []string{header, "2 1|a| ! cost: #N/A …", "3 2|#1|5"}},

		{name: "stray quote", file: top + "1,\"a,5\n2,b,6\n3,c,7\n",
			expected: []string{header, "2 || ! a quote is never closed…", "3 2|b|6", "4 3|c|7"}},
		{name: "stray quote before a quoted cell", file: top + "1,\"a,5\n2,b,6\n3,\"c\nd\",7\n",
			expected: []string{header, "2 || ! a quote is never closed…", "3 2|b|6", "4 3|c\nd|7"}},
		{name: "two stray quotes", file: top + "1,\"a,5\n2,b,6\n3,c\",7\n4,d,8\n",
			expected: []string{header, "2 || ! a quoted cell runs on to line 4…", "5 4|d|8"}},
		{name: "two stray quotes from the header on", file: "id,name,cost,\"x\n1,a,5,6\"\n", expected: []string{"refused: the header in line 1: a quoted cell runs on…"}},
		{name: "line break in the header", file: "id,\"na\nme\",cost\n1,a,5\n", expected: []string{header, "3 1|a|5"}},
		{name: "text after a quote", file: top + "1,\"a\" b,5\n2,b,6\n", expected: []string{header, "2 || ! text follows…", "3 2|b|6"}},

		{name: "cut off in a row", file: top + "1,a", expected: []string{header, "refused: line 2 has 2 of 3 cells…cut off…"}},
		{name: "cut off in quotes", file: top + "1,a,\"5\n6", expected: []string{header, "refused: line 2 …cut off…"}},
		{name: "cut off in UTF-8", file: top + "1,a,\xe5\x86", expected: []string{header, "refused: line 2 ends in half a character…"}},
		{name: "cut off in CP932", spec: cp932, file: top + "1,a,\x89", expected: []string{header, "refused: line 2 ends in half a character…"}},
		{name: "cut off in UTF-16", file: encode(t, utf16, top+"1,a,5") + "0", expected: []string{header, "refused: line 2 ends in half a character…"}},
		{name: "cut off in the last cell", spec: delimited.Spec{EndsWithNewline: true}, file: top + "1,a,5",
			expected: []string{header, "refused: line 2 has no line end…"}},

		{name: "second bytes that look like separators", spec: cp932, file: encode(t, japanese.ShiftJIS, "id|name|cost\n1|ポ表|5\n"),
			expected: []string{header, "2 1|ポ表|5"}},
		{name: "a mark overrides the encoding", spec: cp932, file: "\uFEFF" + top + "1,品川,5\n", expected: []string{header, "2 1|品川|5"}},
		{name: "EBCDIC", spec: delimited.Spec{Encoding: "IBM037"}, file: encode(t, charmap.CodePage037, top+"1,a,5\u0085"),
			expected: []string{header, "2 1|a|5"}},
		{name: "half a character before a separator", spec: cp932, file: top + "1,a\x89,5\n",
			expected: []string{header, "2 1||5 ! name: 89 is not CP932 text (encoding)"}},
		{name: "bad UTF-8", file: top + "1,\xff\xfe,\x80\n2,\uFFFD,5\n", expected: []string{header,
			"2 1|| ! name: FF FE is not UTF-8 text (encoding) ! cost: 80 is not UTF-8 text (encoding)", "3 2||5 ! name: U+FFFD…"}},
		{name: "CP932 for UTF-8", file: encode(t, japanese.ShiftJIS, "番号,名前\n"), expected: []string{"refused: …The code page is the likely cause…"}},
		{name: "UTF-8 that decodes as CP932", spec: cp932, file: top + "1,ああ,5\n", expected: []string{"refused: its text is UTF-8, but CP932…"}},
		{name: "one line of UTF-8 in CP932", spec: cp932, file: top + "1,\x82\xa0,5\n2,ああ,6\n",
			expected: []string{header, "2 1|あ|5", "3 || ! its text is UTF-8…(encoding)"}},
		{name: "UTF-16 without a mark", file: encode(t, utf16, top)[2:], expected: []string{"refused: …UTF-16 without a byte-order mark…"}},
		{name: "a workbook", file: "PK\x03\x04", expected: []string{"refused: it is a workbook…"}},

		{name: "long line", file: top + strings.Repeat("x", delimited.MaxRow+1), expected: []string{header, "refused: line 2 is longer than the limit…"}},
		{name: "long quote", file: top + `"` + strings.Repeat("x\n", delimited.MaxRow), expected: []string{header, "refused: line 2 …within the limit…"}},
		{name: "many cells", file: top + strings.Repeat(",", 20000), expected: []string{header, "refused: line 2 has more than the limit…"}},
	} {
		t.Run(c.name, func(t *testing.T) { tabletest.Expect(t, read(t, c.spec, c.file, want), c.expected...) })
	}
}

func TestHeaderIsFoundWithoutWantedColumns(t *testing.T) {
	for file, expected := range map[string][]string{
		"Sales\nname,2025,2026\na,1,2\nb,,\n":  {"1 (title)", "2 (header)", "3 a|1|2", "4 b||"},
		",name,town\n0,a,b\n":                  {"1 (header)", "2 0|a|b"},
		"a;b\n1,5;2,5\n3,5;4,5\n":              {"1 (header)", "2 1,5|2,5", "3 3,5|4,5"},
		"a,b\nc,d\ne,f,g\n":                    {"1 (header)", "2 c|d", "3 | ! it has 3 cells…"},
		"a,a\n1,2\n":                           {"1 (header)", "2 1|2"},
		"name\nSato\n":                         {"1 (header)", "2 Sato"},
		"Group,,Values,\na,b,c,d\n1,x,2,3\n":   {"1 (title)", "2 (header)", "3 1|x|2|3"},
		"name,town\nKondo, Ltd,Ota\n":          {"1 (header)", "2 | ! it has 3 cells…"},
		"name,town\nSato,Ota\nSato,town\n":     {"1 (header)", "2 Sato|Ota", "3 Sato|town"},
		"a,b,c,d,e\n1,x,,,\n2,y,,,\n3,z,,,9\n": {"1 (header)", "2 1|x|||", "3 2|y|||", "4 3|z|||9"},
	} {
		tabletest.Expect(t, read(t, delimited.Spec{}, file, nil), expected...)
	}
}

func TestTitleWithTheOneWantedNameIsNoHeader(t *testing.T) {
	got := read(t, delimited.Spec{}, "Date,2026-03-31,\nid,date,name\n1,2026-03-01,a\n", []string{"date"})
	tabletest.Expect(t, got, "1 (title)", "2 (header)", "3 2026-03-01")
}

func TestRawIsTheRowsBytes(t *testing.T) {
	const row = "1, \"\x82\xa0\r\nb\",5"
	rows, err := format(t, cp932).Open(strings.NewReader("id,name,cost\r\n"+row+"\r\n"), want)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = rows.Next()
	if got, err := rows.Next(); err != nil || string(got.Raw) != row {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestReadErrorIsNoEndOfFile(t *testing.T) {
	in := io.MultiReader(strings.NewReader("id,name,cost\n"+strings.Repeat("1,"+strings.Repeat("a", 9000)+",5\n", 200)), iotest.ErrReader(errors.New("disk")))
	got := tabletest.Read(t, format(t, delimited.Spec{}), in, want)
	tabletest.Expect(t, got[200:], "201 1|a…|5", "refused: disk")
}

func TestBadSpecs(t *testing.T) {
	for _, spec := range []delimited.Spec{{Encoding: "x"}, {Separator: `"`}, {Separator: "、"}, {Columns: []string{}}, {Columns: []string{"a", "a"}}} {
		if _, err := delimited.New(spec, nil); err == nil {
			t.Errorf("%+v is accepted", spec)
		}
	}
}

func TestWhatEncodingCSVWritesIsReadBack(t *testing.T) {
	testenv.Seed()
	cell := rapid.StringMatching(`(x[a表",;|\t ]{0,6}(\ny)?z)?`)
	rapid.Check(t, func(r *rapid.T) {
		var file strings.Builder
		w := csv.NewWriter(&file)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(r, "separator"), rapid.Bool().Draw(r, "CRLF")
		records, expected, line := [][]string{want}, []string{"1 (header)"}, 2
		for i := range rapid.IntRange(0, 8).Draw(r, "rows") {
			record := []string{fmt.Sprint(i), cell.Draw(r, "name"), fmt.Sprint(i * 7)}
			records, expected = append(records, record), append(expected, fmt.Sprintf("%d %s", line, strings.Join(record, "|")))
			line += 1 + strings.Count(record[1], "\n")
		}
		if err := w.WriteAll(records); err != nil {
			r.Fatal(err)
		}
		if got := read(t, delimited.Spec{}, file.String(), want); !slices.Equal(got, expected) {
			r.Fatalf("%q gives %q", file.String(), got)
		}
	})
}

func movements(rows int, name string) []byte {
	file := bytes.NewBufferString("id,date,machine,name,count,cost,note\r\n")
	for i := range rows {
		fmt.Fprintf(file, "%012d,2026-03-%02d,V%07d,%s,%d,%d.50,\"paid, by card\"\r\n", i, i%28+1, i*7, name, i%9, i%500)
	}
	return file.Bytes()
}

func TestRowsAllocateNothing(t *testing.T) {
	rows, err := format(t, cp932).Open(bytes.NewReader(append(movements(0, ""), bytes.Repeat([]byte("V1,\x95\x69,c,\"d\",5,6,7\r\n"), 120_000)...)), want)
	if err != nil {
		t.Fatal(err)
	}
	allocations := testing.AllocsPerRun(100_000, func() {
		if row, err := rows.Next(); err != nil || len(row.Faults) > 0 {
			t.Fatal(row, err)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations a row", allocations)
	}
}

func FuzzDelimited(f *testing.F) {
	f.Add("Title\nid,name,cost\n1,\"a\nb\",5\n2,\"b,6\n3,\x89,=\"07\"\r合計,,5", false)
	f.Add("sep=;\nid;name;cost;\n1;\x82\xa0;5\n", true)
	formats := map[bool]connectors.Format{false: format(f, delimited.Spec{}), true: format(f, cp932)}
	f.Fuzz(func(t *testing.T, file string, japanese bool) {
		tabletest.Read(t, formats[japanese], strings.NewReader(file), want)
		tabletest.Read(t, formats[japanese], strings.NewReader(file), nil)
	})
}

func BenchmarkDelimited(b *testing.B) {
	b.Run("UTF-8", func(b *testing.B) {
		tabletest.Benchmark(b, format(b, delimited.Spec{}), movements(500_000, "緑茶ボトル"), want)
	})
	b.Run("CP932", func(b *testing.B) {
		tabletest.Benchmark(b, format(b, cp932), movements(500_000, encode(b, japanese.ShiftJIS, "緑茶ボトル")), want)
	})
}
