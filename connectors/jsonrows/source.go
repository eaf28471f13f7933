package jsonrows

import (
	"bufio"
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

// errLimit refuses the file, where another error in a row would only quarantine it.
var errLimit = errors.New("is past the limit")

const pathHint = "if the rows are an array inside it, name that array's key with the setting path"

var errTooLong = fmt.Errorf("%w of %d MiB; %s", errLimit, MaxRow>>20, pathHint)

// lines reads JSON Lines, where a bad row ends at its line's end.
type lines struct {
	scanner *bufio.Scanner
	number  int64
	open    bool
}

func newLines(in *bufio.Reader) *lines {
	l := &lines{scanner: bufio.NewScanner(in)}
	l.scanner.Buffer(make([]byte, min(in.Size(), 64<<10)), MaxRow)
	l.scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := table.LineEnd(data, "\n\r")
		switch {
		case end >= 0 && bytes.HasPrefix(data[end:], []byte("\r\n")):
			return end + 2, data[:end], nil
		case end >= 0 && (end+1 < len(data) || data[end] == '\n' || atEOF):
			return end + 1, data[:end], nil
		case atEOF && len(data) > 0:
			l.open = true
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	return l
}

func (l *lines) next() (t text, err error) {
	for len(t.raw) == 0 {
		more := l.scanner.Scan()
		l.number++
		t.place = connectors.Place{Unit: "line", Number: l.number}
		switch err := l.scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return t, fmt.Errorf("%s %w", t.place, errTooLong)
		case err != nil:
			return t, err
		case !more:
			return t, io.EOF
		}
		t.raw, t.open = table.Trim(l.scanner.Bytes()), l.open
	}
	return t, nil
}

// A document is a run of JSON values, each a row, an array of rows, or an object with such an array at path.
// After bad syntax nothing shows where the next row starts, so that refuses the file.
type document struct {
	in      meter
	decoder *jsontext.Decoder
	path    []string
	inArray bool
	number  int64
}

func newDocument(in io.Reader, path []string) *document {
	d := &document{in: meter{in: in}, path: path}
	d.decoder = jsontext.NewDecoder(&d.in, lenient...)
	return d
}

func (d *document) next() (t text, err error) {
	d.number++
	t.place = connectors.Place{Unit: "record", Number: d.number}
	if err = d.seekRow(); err == nil {
		t.raw, err = d.decoder.ReadValue()
	}
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, errLimit):
		err = fmt.Errorf("%s %w", t.place, errTooLong)
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("the JSON stops unfinished in line %d, so the file was cut off; have it sent again", d.in.breaks+1)
	case isSyntax:
		unread := d.decoder.UnreadBuffer()
		after := unread[max(0, min(syntax.ByteOffset-d.decoder.InputOffset(), int64(len(unread)))):]
		line := d.in.breaks - bytes.Count(after, []byte{'\n'}) + 1
		err = fmt.Errorf("line %d is not JSON at byte %d of the file: %w; have the sender correct it", line, syntax.ByteOffset+1, syntax.Err)
	}
	return t, err
}

// seekRow moves to where the next row, the end of the file or an error is read.
func (d *document) seekRow() (err error) {
	for err == nil {
		d.in.mark = d.decoder.InputOffset()
		switch kind := d.decoder.PeekKind(); {
		case d.inArray && kind == ']':
			err = d.leaveArray()
		case !d.inArray && (kind == '[' || d.path != nil && kind != 0):
			err = d.enterArray()
		default:
			return nil
		}
	}
	return err
}

func (d *document) enterArray() error {
	for depth, key := range d.path {
		if err := d.expect('{', depth); err != nil {
			return err
		}
		found, others, err := d.seekKey(key)
		if err != nil {
			return err
		}
		if !found {
			return fmt.Errorf("%s has no key %q for the setting path; it has %s", d.nameAt(depth), key, table.Quote(others))
		}
	}
	d.inArray = true
	return d.expect('[', len(d.path))
}

func (d *document) leaveArray() error {
	d.inArray = false
	if _, err := d.decoder.ReadToken(); err != nil {
		return err
	}
	for depth, key := range slices.Backward(d.path) {
		found, _, err := d.seekKey(key)
		if err != nil {
			return err
		}
		if found {
			return fmt.Errorf("%s has the key %q twice; have the sender write it once", d.nameAt(depth), key)
		}
	}
	return nil
}

func (d *document) expect(kind jsontext.Kind, depth int) error {
	token, err := d.decoder.ReadToken()
	if err == nil && token.Kind() != kind {
		return fmt.Errorf("%s is %s, where the setting path needs %s", d.nameAt(depth), kindName(token.Kind()), kindName(kind))
	}
	return err
}

func (d *document) nameAt(depth int) string {
	if depth == 0 {
		return "the outermost value"
	}
	return fmt.Sprintf("%q", strings.Join(d.path[:depth], "."))
}

// seekKey reads an object up to key, or past its end, and returns the first keys that it passed.
func (d *document) seekKey(key string) (found bool, others []string, err error) {
	for {
		token, err := d.decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return false, others, err
		}
		if token.String() == key {
			return true, nil, nil
		}
		if len(others) < 20 {
			others = append(others, token.String())
		}
		for depth, started := d.decoder.StackDepth(), false; !started || d.decoder.StackDepth() > depth; started = true {
			d.in.mark = d.decoder.InputOffset()
			if _, err := d.decoder.ReadToken(); err != nil {
				return false, nil, err
			}
		}
	}
}

// A meter counts line breaks, and stops the decoder from buffering more than MaxRow past mark.
type meter struct {
	in         io.Reader
	read, mark int64
	breaks     int
}

func (m *meter) Read(p []byte) (int, error) {
	if m.read-m.mark > MaxRow {
		return 0, errTooLong
	}
	n, err := m.in.Read(p)
	m.read += int64(n)
	m.breaks += bytes.Count(p[:n], []byte{'\n'})
	return n, err
}

func kindName(kind jsontext.Kind) string {
	switch kind {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case 'n':
		return "null"
	}
	return "a plain value"
}
