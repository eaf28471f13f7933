// Package jsonrows reads JSON and JSON Lines as rows. A nested value is a field with a name such as a.b or items[1].qty.
package jsonrows

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/table"
)

// Spec describes a file of JSON objects: an array of them, one a line (JSON Lines), or one after another. A nested
// value has a name such as "site.name" or "items[1].qty", counting from 1. An array of plain values is also one field,
// which a list attribute takes as it is.
type Spec struct {
	// Path names the key that holds the array of rows, where an object wraps it: "value", or "d.results".
	Path string `yaml:"path,omitempty"`
	// Optional lists fields that the sender leaves out when they are blank. A file is refused if none of its rows has
	// a field that the feed reads, unless the field is listed here.
	Optional []string `yaml:"optional,omitempty"`
	// Partial says that a row holds only what changes: a field that it leaves out keeps its value, and null clears it.
	Partial bool `yaml:"partial,omitempty"`
}

const (
	// MaxRow is the most bytes that a row may have.
	MaxRow = 16 << 20
	// MaxDepth is how deeply a row's values may nest.
	MaxDepth = 64
	// MaxFields is the most values that a row may have.
	MaxFields = 100_000

	sampleSize = 1 << 20
)

type format struct {
	path     []string
	optional []string
	partial  bool
}

// New returns the format that spec describes.
func New(spec Spec, _ connectors.ReadFile) (connectors.Format, error) {
	f := &format{optional: spec.Optional, partial: spec.Partial}
	if spec.Path != "" {
		f.path = strings.Split(spec.Path, ".")
	}
	if slices.Contains(f.path, "") {
		return nil, fmt.Errorf(`path %q must be keys with dots between them, such as "d.results"`, spec.Path)
	}
	return f, nil
}

// lenient leaves duplicate keys and bad text to the flattener, which can name the field and spare the rest of the file.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func (f *format) Open(in io.Reader, want []string) (connectors.Reader, error) {
	text, start, _, err := table.OpenText(in, sampleSize)
	if err != nil {
		return nil, err
	}
	binder := newBinder(want, f.optional, f.partial)
	if f.path == nil && isLines(start) {
		return newReader(newLines(text), binder), nil
	}
	return newReader(newDocument(text, f.path), binder), nil
}

// isLines reports whether a file has an object a line. Its first line may be a bad one.
func isLines(start []byte) bool {
	if bytes.HasPrefix(table.Trim(start), []byte("[")) {
		return false
	}
	first, err := jsontext.NewDecoder(bytes.NewBuffer(start), lenient...).ReadValue()
	if err == nil && bytes.ContainsAny(first, "\r\n") || errors.Is(err, io.ErrUnexpectedEOF) {
		return false
	}
	for line := range bytes.FieldsFuncSeq(start, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if line[0] == '{' && jsontext.Value(line).IsValid(lenient...) {
			return true
		}
	}
	return false
}

// A source finds the text of each row.
type source interface {
	// next returns io.EOF after the last row.
	next() (text, error)
}

// A text is a row as the file has it. One that is open had no line end.
type text struct {
	raw   []byte
	place connectors.Place
	open  bool
}

type reader struct {
	source    source
	flattener flattener
	binder    *binder
	row       connectors.Row
}

func newReader(source source, binder *binder) *reader {
	return &reader{source: source, binder: binder, row: connectors.Row{Segments: make([]connectors.Segment, 1)}}
}

func (r *reader) Next() (*connectors.Row, error) {
	t, err := r.source.next()
	if errors.Is(err, io.EOF) {
		if err := r.binder.checkAllSeen(); err != nil {
			return nil, err
		}
	}
	if err != nil {
		return nil, err
	}
	return r.decode(t)
}

func (r *reader) decode(t text) (*connectors.Row, error) {
	row := &r.row
	row.Raw, row.Place, row.Faults = t.raw, t.place, row.Faults[:0]
	err := r.flattener.flatten(t.raw)
	switch {
	case err == nil:
		r.binder.fill(row, &r.flattener)
		return row, nil
	case errors.Is(err, errLimit):
		return nil, fmt.Errorf("%s %w", t.place, err)
	case t.open && errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("%s stops in the middle and has no line end, so the file was cut off; have it sent again", t.place)
	}
	row.Segments[0] = connectors.Segment{}
	row.Faults = append(row.Faults, connectors.Fault{Cause: describe(err)})
	return row, nil
}

// AppendJSON appends the row as the file has it, on one line, or an empty object if that is not JSON.
func (r *reader) AppendJSON(dst []byte) []byte {
	if out, err := jsontext.AppendFormat(dst, r.row.Raw); err == nil && out[len(dst)] == '{' {
		return out
	}
	return append(dst, "{}"...)
}

func describe(err error) string {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return err.Error()
	}
	return fmt.Sprintf("it is not JSON at byte %d: %v", syntax.ByteOffset+1, syntax.Err)
}
