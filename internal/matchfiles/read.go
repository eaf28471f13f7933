package matchfiles

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors/delimited"
)

// A file is one source's rows.
type file struct {
	path, source string
	// columns names the columns after the ID.
	columns []string
	// Rows are in order. A row is its cells, the ID first, each followed by cellEnd. One string a row keeps a million of them small.
	rows []string
}

// cellEnd is a byte that UTF-8 never has.
const cellEnd = "\xff"

// mostColumns bounds training, whose work grows with the square of the columns.
const mostColumns = 200

func sourceOf(path string) string {
	name := filepath.Base(path)
	return strings.TrimSuffix(name, filepath.Ext(name))
}

func readFile(path, encoding string) (*file, error) {
	format, err := delimited.New(delimited.Spec{Encoding: encoding}, nil)
	if err != nil {
		return nil, err
	}
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	reader, err := format.Open(in, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f := &file{path: path, source: sourceOf(path)}
	var read []line
	var text []byte
	for {
		row, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return f, f.adopt(read)
		case err != nil:
			return nil, fmt.Errorf("%s: %w", path, err)
		case len(row.Faults) > 0:
			return nil, fmt.Errorf("%s %s: %s", path, row.Place, row.Faults[0].Cause)
		case row.Skip != "":
			continue
		}
		segment := row.Segments[0]
		if f.columns == nil {
			if n := len(segment.Names) - 1; n < 1 || n > mostColumns {
				return nil, fmt.Errorf("%s has %d columns after its ID; matching needs from 1 to %d", path, n, mostColumns)
			}
			f.columns = slices.Clone(segment.Names[1:])
		}
		text = text[:0]
		for _, value := range segment.Values {
			text = append(append(text, value...), cellEnd...)
		}
		if len(segment.Values[0]) == 0 {
			return nil, fmt.Errorf("%s %s: the first column, %s, is the ID, and is blank; give every row one", path, row.Place, segment.Names[0])
		}
		read = append(read, line{string(text), row.Place.Number})
	}
}

type line struct {
	row    string
	number int64
}

// adopt takes the rows, unless two have one ID.
func (f *file) adopt(lines []line) error {
	slices.SortFunc(lines, func(a, b line) int { return strings.Compare(a.row, b.row) })
	f.rows = make([]string, len(lines))
	var stretch strings.Builder
	for i, l := range lines {
		// Rows are copied end to end, so that they are read quickly in this order and their memory goes as they are.
		if stretch.Cap()-stretch.Len() < len(l.row) {
			stretch.Reset()
			stretch.Grow(max(len(l.row), 64<<10))
		}
		stretch.WriteString(l.row)
		f.rows[i] = stretch.String()[stretch.Len()-len(l.row):]
		if i > 0 && firstCell(l.row) == firstCell(f.rows[i-1]) {
			other := lines[i-1].number
			return fmt.Errorf("%s line %d: the ID %.80q is also on line %d; the first column must differ in every row",
				f.path, max(l.number, other), firstCell(l.row), min(l.number, other))
		}
	}
	return nil
}

func firstCell(row string) string { return row[:strings.IndexByte(row, cellEnd[0])] }

// cellsOf appends a row's cells after its ID.
func cellsOf(cells []string, row string) []string {
	for row = row[len(keyOf(row)):]; row != ""; {
		cell := firstCell(row)
		cells, row = append(cells, cell), row[len(cell)+len(cellEnd):]
	}
	return cells
}
