package xlsx_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/table/tabletest"
	"github.com/nayose-mdm/nayose/connectors/xlsx"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func format(t testing.TB, sheet string) connectors.Format {
	t.Helper()
	f, err := xlsx.New(xlsx.Spec{Sheet: sheet}, nil)
	must(t, err)
	return f
}

func read(t testing.TB, file []byte, want ...string) []string {
	t.Helper()
	return tabletest.Read(t, format(t, ""), bytes.NewReader(file), want)
}

func fill(t testing.TB, book *excelize.File, sheet string, rows ...[]any) {
	t.Helper()
	_, err := book.NewSheet(sheet)
	must(t, err)
	for i, row := range rows {
		must(t, book.SetSheetRow(sheet, fmt.Sprint("A", i+1), &row))
	}
}

func save(t testing.TB, book *excelize.File) []byte {
	t.Helper()
	file, err := book.WriteToBuffer()
	must(t, err)
	return file.Bytes()
}

// assemble writes a workbook of one sheet from XML, for cells that excelize does not write.
func assemble(t testing.TB, method uint16, sheet, strings string) []byte {
	t.Helper()
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, text := range map[string]string{
		"_rels/.rels":     `<R><Relationship Type="r/officeDocument" Target="xl/workbook.xml"/></R>`,
		"xl/workbook.xml": `<workbook><sheets><sheet name="S" r:id="1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<R><Relationship Id="1" Type="r/worksheet" Target="/xl/Sheet.xml"/>` +
			`<Relationship Type="r/sharedStrings" Target="text.xml"/></R>`,
		"xl/Sheet.xml": `<worksheet><sheetData><row><c t="inlineStr"><is><t>v</t></is></c></row>` + sheet,
		"xl/text.xml":  "<sst>" + strings + "</sst>",
	} {
		part, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		must(t, err)
		_, err = io.WriteString(part, text)
		must(t, err)
	}
	must(t, archive.Close())
	return file.Bytes()
}

func TestNumbersAndDates(t *testing.T) {
	for _, c := range []struct {
		value    float64
		builtIn  int
		custom   string
		from1904 bool
		expected string
	}{
		{value: 0.30000000000000004, expected: "#0.3"},
		{value: 4599999666848, builtIn: 11, expected: "#4599999666848"},
		{value: -1.5e-7, expected: "#-0.00000015"},
		{value: 1234.567, custom: `#,##0.0"days";[Red]\-#,##0.0`, expected: "#1234.567"},
		{value: 12, custom: "0.00E+00", expected: "#12"},
		{value: 12, custom: `General\ \m`, expected: "#12"},
		{value: 123, custom: "00000", expected: "#00123"},
		{value: 600001, custom: `000\-0000`, expected: "#0600001"},
		{value: 999999999999999, expected: "#999999999999999"},
		{value: 1234567890123456, expected: " ! v: Excel keeps 15 digits…"},
		{value: 46082, builtIn: 14, expected: "2026-03-01"},
		{value: 46082, builtIn: 57, expected: "2026-03-01"},
		{value: 46082, custom: `[$-411]ggge"年"m"月"d"日";@`, expected: "2026-03-01"},
		{value: 44620, builtIn: 14, from1904: true, expected: "2026-03-01"},
		{value: 46082.5 + 1.0/86400, builtIn: 22, expected: "2026-03-01 12:00:01"},
		{value: 46081.99999999, builtIn: 14, expected: "2026-03-01"},
		{value: 2958465, builtIn: 14, expected: "9999-12-31"},
		{value: 59, builtIn: 14, expected: "1900-02-28"},
		{value: 61, builtIn: 14, expected: "1900-03-01"},
		{value: 0.75, custom: "h:mm AM/PM", expected: "18:00:00"},
		{value: 1.5, custom: "[h]:mm", expected: "36:00:00"},
		{value: 0, builtIn: 14, expected: " ! v: 0 is formatted as a date…"},
		{value: 60, builtIn: 14, expected: " ! v: 60 is formatted as a date…"},
		{value: 20260301, builtIn: 14, expected: " ! v: 20260301 is formatted as a date…"},
	} {
		book := excelize.NewFile()
		fill(t, book, "Sheet1", []any{"v"}, []any{c.value})
		style := &excelize.Style{NumFmt: c.builtIn}
		if c.custom != "" {
			style.CustomNumFmt = &c.custom
		}
		id, err := book.NewStyle(style)
		must(t, err)
		must(t, book.SetCellStyle("Sheet1", "A2", "A2", id))
		must(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &c.from1904}))
		tabletest.Expect(t, read(t, save(t, book), "v"), "1 (header)", "2 "+c.expected)
	}
}

const (
	end    = "</sheetData></worksheet>"
	shared = `<si><r><t>品</t></r> <r><rPr/><t>川</t></r><rPh><t>シナガワ</t></rPh></si><si><t>a_x000D_&#10;_x005F_x0041_ </t></si>`
)

func TestCells(t *testing.T) {
	for cell, expected := range map[string]string{
		`<c t="s"><v>0</v></c>`:                                    "2 品川",
		`<c t="s"><v>1</v></c>`:                                    "2 a\n_x0041_",
		`<c t="inlineStr"><is><t>007</t></is></c>`:                 "2 007",
		`<x:c r="A2"><x:f>1+1</x:f><x:v>2</x:v></x:c>`:             "2 #2",
		`<c t="str"><f>""</f><v></v></c><c t="e"><v>#N/A</v></c>`:  "2 ",
		`<c t="b"><v>0</v></c>`:                                    "2 FALSE",
		`<c t="d"><v>2026-03-01T00:00:00.000Z</v></c>`:             "2 2026-03-01",
		`<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`:                    "2  ! v: #DIV/0! is a spreadsheet's error, not a value; correct or clear the cell",
		`<c><f>1+1</f><v/></c>`:                                    "2  ! v: its formula has never been worked out…",
		`<c><v>1</v></c><c r="C2"><v>12345678901234567890</v></c>`: "2 #1",
		`<c t="s"><v>2</v></c>`:                                    "refused: the workbook is cut off or damaged…",
		`<c r="B2"><v>1</v></c><c r="A2"><v>1</v></c>`:             "refused: …out of place…",
		`<c><v>1</v></c`:                                           "refused: the workbook is cut off or damaged…",
	} {
		got := read(t, assemble(t, zip.Store, "<row>"+cell+"</row>"+end, shared), "v")
		if strings.HasPrefix(expected, "refused") {
			tabletest.Expect(t, got, expected)
		} else {
			tabletest.Expect(t, got, "1 (header)", expected)
		}
	}
}

func TestMergedCells(t *testing.T) {
	book := excelize.NewFile()
	fill(t, book, "Sheet1",
		[]any{"Stock"},
		[]any{"branch", "cost", "count"},
		[]any{nil, nil, "cases", "units"},
		[]any{"品川", 10, 1, 2},
		[]any{nil, 20, 3, 4},
		nil,
		[]any{"大田", 30, 5, 6},
		[]any{"港", nil, 7, 8},
		[]any{"合計", nil, 16, 20})
	for _, cells := range []string{"A1:D1", "A2:A3", "B2:B3", "C2:D2", "A4:A6", "B7:B8", "A9:B9"} {
		from, to, _ := strings.Cut(cells, ":")
		must(t, book.MergeCell("Sheet1", from, to))
	}
	tabletest.Expect(t, read(t, save(t, book), "branch", "units"),
		"1 (title)", "2 (title)", "3 (header)", "4 品川|#2", "5 品川|#4", "7 大田|#6", "8 港|#8", "9 (total)")
	tabletest.Expect(t, read(t, save(t, book), "branch", "cost"),
		"1 (title)", "2 (header)", "3 (header)", "4 品川|#10", "5 品川|#20", "7 大田|#30", "8 港| ! cost: the number 30 is merged…", "9 (total)")
}

func TestChoiceOfSheet(t *testing.T) {
	book := excelize.NewFile()
	fill(t, book, "Notes", []any{"Read me"})
	fill(t, book, "Old", []any{"id", "name"}, []any{1, "old"})
	fill(t, book, "March", []any{"ID", "Name"}, []any{2, "new"})
	file := save(t, book)
	want := []string{"id", "name"}
	tabletest.Expect(t, read(t, file, want...), `refused: the sheets "Old", "March" could each…`)
	tabletest.Expect(t, read(t, file, "id", "cost"), `refused: sheet "Old": the header in row 1 has no column "cost"…`)
	tabletest.Expect(t, tabletest.Read(t, format(t, "old"), bytes.NewReader(file), want), "1 (header)", "2 #1|old")
	tabletest.Expect(t, tabletest.Read(t, format(t, "May"), bytes.NewReader(file), want), `refused: …no sheet "May"; it has "Sheet1", …`)
	must(t, book.SetSheetVisible("Old", false))
	tabletest.Expect(t, read(t, save(t, book), want...), "1 (header)", "2 #2|new")
	tabletest.Expect(t, read(t, save(t, book)), "1 (header)", "2 #2|new")
}

func TestRefusals(t *testing.T) {
	var encrypted bytes.Buffer
	must(t, excelize.NewFile().Write(&encrypted, excelize.Options{Password: "x"}))
	whole := assemble(t, zip.Store, "<row><c><v>12345</v></c></row>"+end, "")
	for expected, file := range map[string][]byte{
		"…encrypted…":           encrypted.Bytes(),
		"…(.xls)…":              []byte("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"),
		"it is no .xlsx…":       []byte("<html>"),
		"…cut off or damaged…":  whole[:len(whole)/2],
		"…checksum…":            bytes.Replace(whole, []byte("12345"), []byte("12346"), 1),
		"…unexpected EOF…":      assemble(t, zip.Store, "<row><c><v>1</v></c></row>", ""),
		"…500 times its size…":  assemble(t, zip.Deflate, strings.Repeat(" ", 17<<20), ""),
		"…more text than the …": assemble(t, zip.Store, "<row>"+strings.Repeat(`<c t="s"><v>0</v></c>`, 200)+"</row>"+end, "<si><t>"+strings.Repeat("x", 9000)+"</t></si>"),
		"there is no header…":   save(t, excelize.NewFile()),
	} {
		tabletest.Expect(t, read(t, file, "v"), "refused: "+expected)
	}
}

func FuzzSheet(f *testing.F) {
	f.Add(`<row r="2"><c r="A2" t="s"><v>0</v></c><c><f/><v>1e3</v></c></row><row><c r="C3" t="b"><v>1</v></c></row></sheetData><mergeCell ref="A2:B3"/>`, shared)
	f.Fuzz(func(t *testing.T, sheet, strings string) {
		tabletest.Read(t, format(t, ""), bytes.NewReader(assemble(t, zip.Store, sheet, strings)), nil)
	})
}

func BenchmarkXLSX(b *testing.B) {
	book := excelize.NewFile()
	rows := [][]any{{"id", "date", "machine", "name", "count", "cost", "note"}}
	for i := range 50_000 {
		day := time.Date(2026, 3, i%28+1, 0, 0, 0, 0, time.UTC)
		rows = append(rows, []any{i, day, fmt.Sprintf("V%07d", i*7), "緑茶ボトル", i % 9, float64(i%500) + 0.5, "paid, by card"})
	}
	fill(b, book, "Sheet1", rows...)
	tabletest.Benchmark(b, format(b, ""), save(b, book), []string{"id", "date", "cost"})
}
