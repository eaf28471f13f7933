// Package delimited reads CSV, TSV and their kin as programs write them and as people save them.
//
// It splits lines itself. encoding/csv knows no lone CR, allocates for each row, keeps no raw bytes, and cannot go
// back to the rows that a stray quote has swallowed.
package delimited

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/codepage"
	"github.com/nayose-mdm/nayose/connectors/table"
)

// Spec describes a file of separated values, such as CSV or TSV.
type Spec struct {
	// Encoding is the file's code page, such as CP932. The default is UTF-8. A byte-order mark, of UTF-8 or UTF-16,
	// overrides it.
	Encoding string `yaml:"encoding,omitempty"`
	// Separator is the character between cells, or the word "tab". Without it, the separator is the one of comma,
	// semicolon, tab and bar under which the header has the feed's columns. A first line such as "sep=;" overrides it.
	Separator string `yaml:"separator,omitempty"`
	// Columns names the columns, in order, of a file that has no header.
	Columns []string `yaml:"columns,omitempty"`
	// EndsWithNewline says that the sender always ends its last line, so a file that stops without a line end was cut
	// off and is refused.
	EndsWithNewline bool `yaml:"ends_with_newline,omitempty"`
}

// MaxRow is the most bytes that a row may have, line breaks in its cells included.
const MaxRow = 1 << 20

type format struct {
	spec       Spec
	page       *codepage.Page
	separators []byte
}

// New returns the format that spec describes.
func New(spec Spec, _ connectors.ReadFile) (connectors.Format, error) {
	page, err := codepage.Lookup(spec.Encoding)
	if err != nil {
		return nil, err
	}
	f := &format{spec: spec, page: page}
	switch s := spec.Separator; {
	case s == "":
		f.separators = []byte(",;\t|")
	case strings.EqualFold(s, "tab") || s == `\t`:
		f.separators = []byte{'\t'}
	case len(s) == 1 && s[0] < 0x80 && !strings.Contains("\"\r\n", s):
		f.separators = []byte(s)
	default:
		return nil, fmt.Errorf(`separator %q must be "tab" or one ASCII character other than a quote or a line end`, s)
	}
	if spec.Columns != nil {
		named := slices.DeleteFunc(slices.Clone(spec.Columns), func(name string) bool { return strings.TrimSpace(name) == "" })
		if len(named) == 0 {
			return nil, errors.New("columns names no column; leave it out for a file with a header")
		}
		if err := table.Given(spec.Columns, named).Problem; err != nil {
			return nil, err
		}
	}
	return f, nil
}

var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([\t -!#-~])"?[,;\t]*[\r\n]`)

func (f *format) Open(in io.Reader, want []string) (connectors.Reader, error) {
	// The buffer holds the longest row with its CR and LF, and so shows when a row is longer.
	text, start, marked, err := table.OpenText(in, MaxRow+2)
	if err != nil {
		return nil, err
	}
	page := f.page
	if marked {
		if page, err = codepage.Lookup(utf8Name); err != nil {
			return nil, err
		}
	}
	if err := checkIsText(start, page); err != nil {
		return nil, err
	}
	separators, firstLine := f.separators, int64(1)
	if match := separatorLine.FindSubmatch(start); match != nil {
		separators, firstLine = bytes.Clone(match[1]), 2
	}

	var best *trial
	for _, separator := range separators {
		s := newScanner(nil, page, separator)
		s.window, s.atEOF = start, true
		if t := f.try(s, firstLine, want); best == nil || t.beats(best) {
			best = t
		}
	}
	if err := best.problem(page); err != nil {
		return nil, err
	}

	s := newScanner(text, page, best.separator)
	s.mustEnd, s.width, s.headerLine = f.spec.EndsWithNewline, len(best.header.Line.Cells), best.header.Line.Place.Number
	if best.header.Line.Place.Number == 0 && firstLine == 2 {
		if _, err := s.Next(); err != nil {
			return nil, err
		}
	}
	return reader{table.NewReader(s, best.header), s}, nil
}

// A trial is the start of a file as one separator splits it.
type trial struct {
	separator byte
	head      []table.Line
	// stop is the error that ended head.
	stop   error
	header *table.Header
	// fit counts the lines as wide as the header, if that has several columns.
	fit int
}

func (f *format) try(s *scanner, firstLine int64, want []string) *trial {
	t := &trial{separator: s.separator}
	t.head, t.stop = table.Head(s)
	t.head = slices.DeleteFunc(t.head, func(line table.Line) bool { return line.Place.Number < firstLine })
	if f.spec.Columns != nil {
		t.header = table.Given(f.spec.Columns, want)
	} else {
		t.header = table.Find(t.head, want)
	}
	for _, line := range t.head {
		if len(line.Cells) > 1 && len(line.Cells) == len(t.header.Line.Cells) {
			t.fit++
		}
	}
	return t
}

func (t *trial) beats(other *trial) bool {
	return cmp.Or(
		cmp.Compare(t.header.Found, other.header.Found),
		cmp.Compare(t.fit, other.fit),
		cmp.Compare(len(t.header.Line.Cells), len(other.header.Line.Cells)),
	) > 0
}

// problem prefers the code page as the cause, since a header that cannot be decoded lacks its columns too.
func (t *trial) problem(page *codepage.Page) error {
	suspects := []table.Line{t.header.Line}
	if t.header.Problem != nil && t.header.Found == 0 && t.header.Line.Place.Number > 0 {
		suspects = t.head
	}
	for _, line := range suspects {
		if i := slices.IndexFunc(line.Flaws, func(f table.Flaw) bool { return f.Encoding }); i >= 0 {
			return fmt.Errorf("the header cannot be read: in %s, %s. The code page is the likely cause: %s",
				line.Place, line.Flaws[i].Cause, advice(page))
		}
	}
	if len(t.head) == 0 && t.stop != nil {
		return t.stop
	}
	return t.header.Problem
}
