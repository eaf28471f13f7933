package table

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nayose-mdm/nayose/connectors"
)

// A Reader is the connectors.Reader of a table.
type Reader struct {
	source Source
	sorter
	// reach counts the header's cells up to its last name.
	reach int
	row   connectors.Row
}

// NewReader returns the rows of source, which starts at the top of the file, under a header that has no Problem.
// Every line with text becomes a row.
func NewReader(source Source, header *Header) *Reader {
	r := &Reader{source: source, sorter: newSorter(header)}
	_, r.reach = extent(header.Line.Cells)
	r.row.Segments = []connectors.Segment{{Names: header.names}}
	return r
}

// Fork returns a reader that goes on from where r stands, with lines from another source.
func (r *Reader) Fork(source Source) *Reader {
	fork := &Reader{source: source, sorter: r.sorter, reach: r.reach}
	fork.folder, fork.titles = folder{}, maps.Clone(r.titles)
	fork.row.Segments = []connectors.Segment{{Names: r.header.names}}
	return fork
}

// Next implements connectors.Reader.
func (r *Reader) Next() (*connectors.Row, error) {
	line, err := r.source.Next()
	for err == nil && line.Empty() {
		r.gap = true
		line, err = r.source.Next()
	}
	if err != nil {
		return nil, err
	}
	skip, doubt, err := r.sort(line)
	if err != nil {
		return nil, err
	}
	row, segment := &r.row, &r.row.Segments[0]
	row.Place, row.Raw, row.Skip, row.Faults = line.Place, line.Raw, skip, row.Faults[:0]
	segment.Values, segment.Kinds = segment.Values[:0], segment.Kinds[:0]

	switch {
	case skip != "":
	case line.Unterminated && line.Broken == "" && len(line.Cells) < r.reach:
		return nil, fmt.Errorf("%s has %d of %d cells and no line end, so the file was cut off; have it sent again",
			line.Place, len(line.Cells), r.reach)
	default:
		if cause := r.misfit(line); cause != "" {
			row.Faults = append(row.Faults, connectors.Fault{Cause: cause, Encoding: slices.ContainsFunc(line.Flaws, isEncoding)})
		} else if doubt != "" {
			row.Faults = append(row.Faults, connectors.Fault{Cause: doubt})
		} else {
			r.fill(line)
		}
	}
	for len(segment.Values) < len(segment.Names) {
		segment.Values = append(segment.Values, nil)
	}
	for segment.Kinds != nil && len(segment.Kinds) < len(segment.Names) {
		segment.Kinds = append(segment.Kinds, connectors.Text)
	}
	return row, nil
}

// misfit says why a line's cells cannot be put under the header's names. One separator too many or too few shifts
// every later cell, and blanks at the end do not show where, so only a line that ends in a value of the last named
// column, or beyond it, may leave out the nameless columns after it.
func (r *Reader) misfit(line *Line) string {
	cells, width := len(line.Cells), len(r.header.names)
	switch {
	case line.Broken != "" || line.Addressed || cells == width:
		return line.Broken
	case cells > width:
		return fmt.Sprintf("it has %d cells, but %s has %d; put a value that holds the separator in quotes, or remove a surplus separator",
			cells, r.header.title(), width)
	case cells < r.reach || !isFilled(line.Cells[cells-1]):
		return fmt.Sprintf("it has %d of the %d cells of %s; write a separator for each cell, blank ones too",
			cells, width, r.header.title())
	}
	return ""
}

func (r *Reader) fill(line *Line) {
	segment := &r.row.Segments[0]
	if len(line.Cells) > len(segment.Names) {
		segment.Names = slices.Clone(segment.Names)
		for len(segment.Names) < len(line.Cells) {
			segment.Names = append(segment.Names, unnamed(len(segment.Names)))
		}
	}
	segment.Values = append(segment.Values, line.Cells...)
	segment.Kinds = append(segment.Kinds, line.Kinds...)
	for _, flaw := range line.Flaws {
		r.reject(flaw)
	}
	for i, value := range segment.Values {
		if len(value) > 0 && value[0] == '#' && isErrorValue(value) {
			r.reject(Flaw{Column: i, Cause: ErrorValue(value)})
		}
	}
}

// reject ignores what is wrong with a column that nobody reads, unless it casts doubt on the code page.
func (r *Reader) reject(flaw Flaw) {
	wanted := r.header.wanted
	if !flaw.Encoding && wanted != nil && (flaw.Column >= len(wanted) || !wanted[flaw.Column]) {
		return
	}
	segment := &r.row.Segments[0]
	name := segment.Names[flaw.Column]
	segment.Values[flaw.Column] = nil
	if segment.Kinds != nil {
		segment.Kinds[flaw.Column] = connectors.Text
	}
	r.row.Faults = append(r.row.Faults, connectors.Fault{Field: name, Cause: name + ": " + flaw.Cause, Encoding: flaw.Encoding})
}

func isEncoding(flaw Flaw) bool { return flaw.Encoding }

// AppendJSON leaves out a column with neither a name nor a value. A number with leading zeros becomes a string.
func (r *Reader) AppendJSON(dst []byte) []byte {
	segment, header := &r.row.Segments[0], r.header.Line.Cells
	dst = append(dst, '{')
	start := len(dst)
	for i, value := range segment.Values {
		if !isFilled(value) && (i >= len(header) || !isFilled(header[i])) {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		// Quoting fails only on invalid UTF-8, which no name or cell has.
		dst, _ = jsontext.AppendQuote(dst, segment.Names[i])
		dst = append(dst, ':')
		if segment.Kinds != nil && segment.Kinds[i] == connectors.Number && jsontext.Value(value).IsValid() {
			dst = append(dst, value...)
		} else {
			dst, _ = jsontext.AppendQuote(dst, value)
		}
	}
	return append(dst, '}')
}
