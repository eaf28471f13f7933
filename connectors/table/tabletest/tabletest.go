// Package tabletest checks formats whose rows have one segment.
package tabletest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/nayose-mdm/nayose/connectors"
)

// Read returns a line for each row: its number, then its wanted values with bars between them and # before a number,
// or the rule that skips it, and then its faults. A refusal is the last line. It fails the test on a row that breaks the
// contract of package connectors.
func Read(t testing.TB, format connectors.Format, in io.Reader, want []string) (lines []string) {
	t.Helper()
	rows, err := format.Open(in, want)
	for last := int64(0); err == nil; {
		var row *connectors.Row
		if row, err = rows.Next(); err != nil {
			break
		}
		segment := row.Segments[0]
		if row.Place.Number <= last || len(segment.Values) != len(segment.Names) ||
			len(segment.Kinds) > 0 && len(segment.Kinds) != len(segment.Names) {
			t.Fatalf("after row %d comes %+v", last, row)
		}
		last = row.Place.Number
		if object := rows.AppendJSON(nil); !json.Valid(object) || bytes.ContainsAny(object, "\r\n") {
			t.Fatalf("%s is not one line of JSON: %s", row.Place, object)
		}
		for _, value := range segment.Values {
			if !utf8.Valid(value) || bytes.Contains(value, []byte("\uFFFD")) {
				t.Fatalf("%s has the value %q", row.Place, value)
			}
		}
		lines = append(lines, describe(row, want))
	}
	if !errors.Is(err, io.EOF) {
		lines = append(lines, "refused: "+err.Error())
	}
	return lines
}

func describe(row *connectors.Row, want []string) string {
	if row.Skip != "" {
		return fmt.Sprintf("%d (%s)", row.Place.Number, row.Skip)
	}
	segment := row.Segments[0]
	if want == nil {
		want = segment.Names
	}
	values := make([]string, len(want))
	for i, name := range want {
		if at := slices.Index(segment.Names, name); at >= 0 {
			if values[i] = string(segment.Values[at]); segment.Kinds != nil && segment.Kinds[at] == connectors.Number {
				values[i] = "#" + values[i]
			}
		}
	}
	line := fmt.Sprintf("%d %s", row.Place.Number, strings.Join(values, "|"))
	for _, fault := range row.Faults {
		line += " ! " + fault.Cause
		if fault.Encoding {
			line += " (encoding)"
		}
	}
	return line
}

// Expect compares the lines of Read. In an expected line, … stands for any text.
func Expect(t testing.TB, got []string, expected ...string) {
	t.Helper()
	matches := func(line, pattern string) bool {
		return regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), "…", ".*") + "$").MatchString(line)
	}
	if !slices.EqualFunc(got, expected, matches) {
		t.Errorf("got\n%.2000s\nexpected\n%s", strings.Join(got, "\n"), strings.Join(expected, "\n"))
	}
}

// Benchmark reads every row of data, which must have no fault.
func Benchmark(b *testing.B, format connectors.Format, data []byte, want []string) {
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	count := 0
	for b.Loop() {
		rows, err := format.Open(bytes.NewReader(data), want)
		for ; err == nil; count++ {
			var row *connectors.Row
			if row, err = rows.Next(); err == nil && len(row.Faults) > 0 {
				b.Fatal(row.Faults)
			}
		}
		if !errors.Is(err, io.EOF) {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(count)/b.Elapsed().Seconds(), "rows/s")
}
