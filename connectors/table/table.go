// Package table reads a grid of cells as people lay one out: it finds the header, and tells data from titles, totals
// and notes. Delimited files and workbooks supply the cells.
package table

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/nayose-mdm/nayose/connectors"
)

const (
	// MaxColumns is the most cells that a line may have. It is Excel's own limit.
	MaxColumns = 16384
	// HeadLines is how many lines with text are searched for the header.
	HeadLines = 100
)

// A Source yields the lines of a grid, each valid until the next call, and then io.EOF.
type Source interface {
	Next() (*Line, error)
}

// A Line is one line of a file or one row of a sheet.
type Line struct {
	Place connectors.Place
	Raw   []byte
	// Cells are valid UTF-8 and trimmed.
	Cells [][]byte
	// Kinds is in the order of Cells, or nil when every cell is text.
	Kinds []connectors.Kind
	Flaws []Flaw
	// Broken says why the line cannot be split into cells.
	Broken string
	// Addressed says that each cell names its column, so that none can have shifted.
	Addressed bool
	// MergedFrom is the number of the highest line from which a merged cell reaches down into this one, or 0.
	MergedFrom int64
	// Unterminated says that the file ends in this line.
	Unterminated bool
}

// A Flaw is why one cell cannot be read.
type Flaw struct {
	// Column counts from 0.
	Column int
	Cause  string
	// Encoding marks bytes that the code page lacks. Such a cell is blank.
	Encoding bool
}

// Empty reports whether the line holds nothing but separators and padding.
func (l *Line) Empty() bool {
	return l.Broken == "" && len(l.Flaws) == 0 && !slices.ContainsFunc(l.Cells, isFilled)
}

// Head returns copies of the first lines that are not empty, with the error that ended them early, if any.
func Head(source Source) ([]Line, error) {
	var head []Line
	for len(head) < HeadLines {
		line, err := source.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return head, err
		}
		if line.Empty() {
			continue
		}
		kept := Line{Place: line.Place, Flaws: slices.Clone(line.Flaws), Broken: line.Broken}
		for _, cell := range line.Cells {
			// Many cells can share one long string, and no column's name is long.
			kept.Cells = append(kept.Cells, bytes.ToValidUTF8(cell[:min(len(cell), maxName)], nil))
		}
		head = append(head, kept)
	}
	return head, nil
}

func isFilled(cell []byte) bool { return len(cell) > 0 }

// extent returns the number of cells with text, and the number of cells up to the last of them.
func extent(cells [][]byte) (filled, reach int) {
	for i, cell := range cells {
		if isFilled(cell) {
			filled, reach = filled+1, i+1
		}
	}
	return filled, reach
}
