package copybook

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/codepage"
)

// A reading is all that a file gave.
type reading struct {
	json []string
	// rows holds each row as NAME=value pairs, or as the rule that skipped it.
	rows   []string
	faults []connectors.Fault
	err    error
}

func files(texts map[string]string) connectors.ReadFile {
	return func(name string) ([]byte, error) {
		if text, ok := texts[name]; ok {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	}
}

func newFormat(layout string, spec Spec) (connectors.Format, error) {
	spec.Layout = "T.cpy"
	return New(spec, files(map[string]string{"T.cpy": layout}))
}

func read(layout string, spec Spec, data []byte, want ...string) reading {
	f, err := newFormat(layout, spec)
	if err != nil {
		return reading{err: err}
	}
	return readAll(f, bytes.NewReader(data), want)
}

func readAll(f connectors.Format, in io.Reader, want []string) (got reading) {
	r, err := f.Open(in, want)
	for err == nil {
		var row *connectors.Row
		if row, err = r.Next(); err != nil {
			break
		}
		var pairs []string
		for i, name := range row.Segments[0].Names {
			pairs = append(pairs, name+"="+string(row.Segments[0].Values[i]))
		}
		got.rows = append(got.rows, cmp.Or(row.Skip, strings.Join(pairs, " ")))
		got.json = append(got.json, string(r.AppendJSON(nil)))
		got.faults = append(got.faults, row.Faults...)
	}
	if !errors.Is(err, io.EOF) {
		got.err = err
	}
	return got
}

func (got reading) wantRows(t *testing.T, rows ...string) {
	t.Helper()
	if got.err != nil || len(got.faults) > 0 || !slices.Equal(got.rows, rows) {
		t.Errorf("got %.400q, faults %.300v, error %v\nwant %.400q", got.rows[:min(9, len(got.rows))], got.faults[:min(3, len(got.faults))], got.err, rows[:min(9, len(rows))])
	}
}

func (got reading) wantError(t *testing.T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if got.err == nil || !strings.Contains(got.err.Error(), part) {
			t.Errorf("got error %v, want one with %q", got.err, part)
		}
	}
}

func (got reading) wantFault(t *testing.T, field, cause string) {
	t.Helper()
	if got.err != nil || len(got.faults) != 1 || got.faults[0].Field != field || !strings.Contains(got.faults[0].Cause, cause) {
		t.Errorf("got faults %v, error %v; want one on %q with %q", got.faults, got.err, field, cause)
	}
}

// encode turns text into a page's bytes. What stands between < and > is hex.
func encode(page, text string) []byte {
	p, err := codepage.Lookup(page)
	var out []byte
	for err == nil && text != "" {
		var plain, digits string
		plain, text, _ = strings.Cut(text, "<")
		digits, text, _ = strings.Cut(text, ">")
		if out, err = p.AppendEncode(out, plain); err == nil {
			out, err = hex.AppendDecode(out, []byte(strings.ReplaceAll(digits, " ", "")))
		}
	}
	if err != nil {
		panic(err)
	}
	return out
}

func host(text string) []byte { return encode("IBM037", text) }

// pad fills a field with blanks to a width in bytes.
func pad(page, text string, width int) []byte {
	field := encode(page, text)
	return append(field, bytes.Repeat(encode(page, " "), width-len(field))...)
}

// described puts IBM's descriptor word before the parts.
func described(parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return slices.Concat(binary.BigEndian.AppendUint16(nil, uint16(len(body)+4)), []byte{0, 0}, body)
}
