package formats_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/xuri/excelize/v2"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/formats"
	"github.com/nayose-mdm/nayose/testenv"
)

func openShared(t rapid.TB, settings string, in io.Reader) (connectors.Reader, error) {
	var spec formats.Spec
	if err := yaml.Unmarshal([]byte(settings), &spec); err != nil {
		t.Fatal(err)
	}
	format, err := formats.New(spec, func(string) ([]byte, error) {
		return []byte("       01 R.\n       05 A PIC X(2).\n       05 B PIC 9(3).\n"), nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return format.Open(in, []string{"A", "B"})
}

// drain appends all that a reader or a run gives, and reports whether it ended without an error.
func drain(all *[]string, next func() (*connectors.Row, error)) bool {
	for {
		row, err := next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				*all = append(*all, err.Error())
			}
			return errors.Is(err, io.EOF)
		}
		text := fmt.Sprintf("%s %q %q %v", row.Place, row.Raw, row.Skip, row.Faults)
		for _, s := range row.Segments {
			text += fmt.Sprintf(" %q %q %v", s.Names, s.Values, s.Kinds)
		}
		*all = append(*all, text)
	}
}

// checkShares reads a file whole, and then in runs that are all taken before any is decoded.
func checkShares(t rapid.TB, settings string, file func() io.Reader, size int) {
	reader, err := openShared(t, settings, file())
	if err != nil {
		return
	}
	var want, got []string
	drain(&want, reader.Next)
	reader, _ = openShared(t, settings, file())
	shares := []connectors.Share{connectors.ShareOf(reader), connectors.ShareOf(reader), connectors.ShareOf(reader)}
	for more, sound := true, true; more && sound; {
		taken := 0
		for ; more && taken < len(shares); taken++ {
			more = shares[taken].Take(size)
		}
		for _, share := range shares[:taken] {
			sound = sound && drain(&got, share.Next)
		}
	}
	if !slices.Equal(got, want) {
		i := 0
		for i < min(len(got), len(want)) && got[i] == want[i] {
			i++
		}
		t.Fatalf("from row %d, runs of %d bytes give\n%.300q\nand the whole file\n%.300q", i, size, got[i:min(i+3, len(got))], want[i:min(i+3, len(want))])
	}
}

func TestSharesGiveWhatTheReaderWould(t *testing.T) {
	testenv.Seed()
	cells := []string{
		"1,2,3", "1,2,3", "x,y,z", `"1","2,5","3"`, "1,\"two\nlines\",3", "1,\"a\n\n4,5,6\n\",3", `1,"stray,3`, `1,2" disc,"open`, `1,2,shut"`, `1,"a""b",""`,
		"1,\u3000\"x", "\x81\x40\"x,2,3", "1,2,\x95\x7c\"", `1,"""`, "", ",,", "alone", "Title", "合計,1,2", "Total,1,2", "A,B,C", "B,A,C", "(円),(本),", "※ note", "1,2", "1,\xff,3", "1,日本,3",
	}
	records := []string{"ab123", "ab123", "cd 45", "ef1", "", "  ", "\x95\xe2007", "日本", "é123", "gh1234567", "\xff\xff123", "TR999"}
	objects := []string{`{"A":1}`, `{"A":"x","B":2}`, `{"B":{"c":1}}`, `{"A":1,"A":2}`, `{"A":`, "", `[1]`, "{\"A\":\"\xff\"}"}
	for _, c := range []struct {
		settings     string
		starts, rows []string
	}{
		{"delimited: {}", []string{"A,B,C\n", "Title\n\n1,2,3\nA,B,C\n", "sep=,\nA,B,C\n", "\xef\xbb\xbfA,B,C\n"}, cells},
		{"delimited: {encoding: CP932, ends_with_newline: true}", []string{"A,B,C\n"}, slices.DeleteFunc(slices.Clone(cells), func(s string) bool { return strings.ContainsAny(s, "計円日") })},
		{"delimited: {columns: [A, B, C]}", []string{""}, cells},
		{"fixed_width: {encoding: CP932, fields: [{name: A, width: 2}, {name: B, width: 3}]}", []string{"", "ab123\n"}, records},
		{"fixed_width: {header_records: 2, trailer_prefix: TR, fields: [{name: A, width: 2}, {name: B, width: 3}]}", []string{""}, records},
		{"copybook: {layout: r.cpy, encoding: CP932, recfm: text, trailer_records: 2}", []string{"ab123\n"}, records[:7]},
		{"json: {}", []string{"{\"A\":1}\n", "{\n\"A\":1}\n"}, objects},
		{"json: {partial: true}", []string{"{\"A\":1}\n"}, objects},
	} {
		t.Run(c.settings, rapid.MakeCheck(func(t *rapid.T) {
			end := rapid.SampledFrom([]string{"\n", "\n", "\r\n", "\r"}).Draw(t, "end")
			text := rapid.SampledFrom(c.starts).Draw(t, "start") + strings.Join(rapid.SliceOfN(rapid.SampledFrom(c.rows), 5, 40).Draw(t, "rows"), "\n")
			text = strings.ReplaceAll(text+rapid.SampledFrom([]string{"\n", "", "\nTR999\n"}).Draw(t, "last"), "\n", end)
			checkShares(t, c.settings, func() io.Reader { return strings.NewReader(text) }, rapid.IntRange(1, 120).Draw(t, "size"))
		}))
	}
}

func TestSharesOfLargeFiles(t *testing.T) {
	book := excelize.NewFile()
	for i := range 50 {
		_ = book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &[]any{"A", []any{"B", i}[min(i, 1)]})
	}
	var workbook bytes.Buffer
	if err := book.Write(&workbook); err != nil {
		t.Fatal(err)
	}
	checkShares(t, "xlsx: {}", func() io.Reader { return bytes.NewReader(workbook.Bytes()) }, 300)

	// The head shows nothing of the code page, so it is a later line that confirms it, or else one that belies it.
	head := strings.Repeat("ab123\n", 50_000)
	for _, rest := range []string{"\x95\xe2007\nab123\nab123\n日本\n", "ab123\n日本\n\x95\xe2007\n"} {
		const layout = "fixed_width: {encoding: CP932, fields: [{name: A, width: 2}, {name: B, width: 3}]}"
		checkShares(t, layout, func() io.Reader { return strings.NewReader(head + rest) }, 20)
	}

	rows := strings.Repeat("1,"+strings.Repeat("x", 2000)+"\n", 700)
	for _, text := range []string{
		"A,B\n" + rows + "1,\"stray\n" + rows,
		"A,B\n1,2\n" + strings.Repeat(strings.Repeat(" ", 9999)+"\n", 500) + "3,4\n",
		"A,B\n" + rows + strings.Repeat("x", 2<<20),
	} {
		checkShares(t, "delimited: {}", func() io.Reader { return strings.NewReader(text) }, 100_000)
	}
	checkShares(t, "delimited: {}", func() io.Reader {
		return io.MultiReader(strings.NewReader("A,B\n"+rows+"1,"), iotest.ErrReader(errors.New("the disk failed")))
	}, 100_000)
}
