package matchfiles

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
)

// rows presents the files' rows as source records, one file after another.
type rows struct {
	files []*file
	// columns are each file's, in the order of their attributes.
	columns [][]*column
	// ends holds the position after each file's last row.
	ends []int
	// lastReading lets go of each row as it is read, so that rows and prepared records are not all held at once.
	lastReading bool
}

func newRows(files []*file) (*rows, model.Attributes) {
	r := &rows{files: files}
	for _, f := range files {
		r.columns, r.ends = append(r.columns, columnsOf(f)), append(r.ends, r.Len()+len(f.rows))
	}
	attributes := align(r.columns)
	for _, columns := range r.columns {
		slices.SortFunc(columns, func(a, b *column) int { return cmp.Compare(a.attribute, b.attribute) })
	}
	return r, attributes
}

func (r *rows) Len() int {
	if len(r.ends) == 0 {
		return 0
	}
	return r.ends[len(r.ends)-1]
}

// locate returns the position of a row's file, and its own in that file.
func (r *rows) locate(i int) (file, row int) {
	file, _ = slices.BinarySearch(r.ends, i+1)
	return file, i - r.ends[file] + len(r.files[file].rows)
}

func (r *rows) Key(i int) model.RecordKey {
	file, row := r.locate(i)
	return model.RecordKey{Source: r.files[file].source, Key: keyOf(r.files[file].rows[row])}
}

func (r *rows) Record(i int, buffer *model.SourceRecord) *model.SourceRecord {
	file, row := r.locate(i)
	text := r.files[file].rows[row]
	if r.lastReading {
		r.files[file].rows[row] = ""
	}
	cells := cellsOf(make([]string, 0, 32), text)
	buffer.Reference = model.Reference{Source: r.files[file].source, Key: strings.Clone(keyOf(text))}
	buffer.Values = slices.Grow(buffer.Values[:0], len(cells))
	for _, c := range r.columns[file] {
		value := cells[c.cell]
		if value != "" && c.longitude >= 0 {
			value += "," + cells[c.longitude]
		}
		if value != "" {
			buffer.Values = append(buffer.Values, model.Value{Attribute: c.attribute, Text: value})
		}
	}
	return buffer
}

// keyOf returns a row's ID with its cellEnd, without which 007 and 7 would be one key.
func keyOf(row string) string { return row[:len(firstCell(row))+len(cellEnd)] }
