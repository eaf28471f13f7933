package ledger

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// LineID is the column that holds a line's ID.
const LineID = "line_id"

// A layout is the columns of one feed's parts: those of every line, then the attributes that the feed maps.
// A missing text is empty, and a missing number null.
type layout struct {
	schema  *parquet.Schema
	options []parquet.WriterOption
	fields  []field
}

// The positions in fields of the columns that every line has.
const (
	rowField = iota
	idField
	kindField
	firstAttribute
)

const dateColumn = "line_date"

type field struct {
	name    string
	numeric bool
	// attribute is nil for the columns that every line has, and cell its position in a movement.
	attribute *model.Attribute
	cell      int
}

func newLayout(f *feed.Feed) *layout {
	l := &layout{fields: []field{rowField: {name: "line_row", numeric: true}, idField: {name: LineID}, kindField: {name: "kind"}}}
	text := func() parquet.Node { return parquet.Encoded(parquet.String(), &parquet.DeltaLengthByteArray) }
	group := parquet.Group{
		"line_row": parquet.Encoded(parquet.Int(64), &parquet.DeltaBinaryPacked), LineID: text(), "kind": text(),
		dateColumn: parquet.Encoded(parquet.Date(), &parquet.DeltaBinaryPacked),
	}
	for i, attribute := range f.Type.Attributes {
		if _, mapped := f.Map[attribute.Name]; !mapped {
			continue
		}
		l.fields = append(l.fields, field{attribute.Name, attribute.Numeric(), attribute, i})
		if group[attribute.Name] = text(); attribute.Numeric() {
			if group[attribute.Name] = parquet.Decimal(int(attribute.Places()), 18, parquet.Int64Type); !f.Type.Required[i] {
				group[attribute.Name] = parquet.Optional(group[attribute.Name])
			}
		}
	}
	l.schema = parquet.NewSchema(f.Type.Name, group)
	l.options = []parquet.WriterOption{l.schema, parquet.Compression(&parquet.Snappy), parquet.DataPageStatistics(false)}
	// Queries pick parts by the manifest, and bounds cost a comparison for every value.
	for name := range group {
		l.options = append(l.options, parquet.SkipPageBounds(name))
	}
	return l
}

// A batch is the rows of one part, by column.
type batch struct {
	partition
	rows    int
	columns []column
}

// A column holds numbers, or texts back to back with their ends in numbers.
type column struct {
	numbers []int64
	texts   []byte
}

// null stands for no number. A real one has at most 18 digits.
const null = -1 << 63

func (b *batch) reset(key partition) {
	b.partition, b.rows = key, 0
	for i := range b.columns {
		b.columns[i] = column{b.columns[i].numbers[:0], b.columns[i].texts[:0]}
	}
}

func (c *column) appendText(text string) {
	c.texts = append(c.texts, text...)
	c.numbers = append(c.numbers, int64(len(c.texts)))
}

func (b *batch) append(l *layout, m *model.Movement) {
	b.rows++
	b.columns[rowField].numbers = append(b.columns[rowField].numbers, m.Row)
	b.columns[idField].appendText(m.ID)
	b.columns[kindField].appendText(m.Kind.Name)
	for i := firstAttribute; i < len(l.fields); i++ {
		switch c, cell := &b.columns[i], &m.Cells[l.fields[i].cell]; {
		case !l.fields[i].numeric:
			c.appendText(cell.Text)
		case cell.Set:
			c.numbers = append(c.numbers, cell.Units)
		default:
			c.numbers = append(c.numbers, null)
		}
	}
}

func (b *batch) encode(l *layout, out io.Writer) error {
	w := parquet.NewWriter(out, l.options...)
	values := make([]parquet.Value, min(b.rows, 1024))
	// put writes a column in runs, which fill sets to the values from a row on.
	put := func(name string, fill func(run []parquet.Value, row int, optional bool)) error {
		leaf, _ := l.schema.Lookup(name)
		for row := 0; row < b.rows; row += len(values) {
			run := values[:min(len(values), b.rows-row)]
			fill(run, row, leaf.Node.Optional())
			if _, err := w.ColumnWriters()[leaf.ColumnIndex].WriteRowValues(run); err != nil {
				return err
			}
		}
		return nil
	}
	for i := range values {
		values[i] = parquet.Int32Value(int32(b.day.In(time.UTC).Unix() / (24 * 60 * 60)))
	}
	err := put(dateColumn, func([]parquet.Value, int, bool) {})
	for i, f := range l.fields {
		fill := b.columns[i].fillTexts
		if f.numeric {
			fill = b.columns[i].fillNumbers
		}
		err = errors.Join(err, put(f.name, fill))
	}
	return errors.Join(err, w.Close())
}

func (c *column) fillNumbers(run []parquet.Value, row int, optional bool) {
	for i, n := range c.numbers[row : row+len(run)] {
		switch {
		case !optional:
			run[i] = parquet.Int64Value(n)
		case n == null:
			run[i] = parquet.Value{}
		default:
			run[i] = parquet.Int64Value(n).Level(0, 1, 0)
		}
	}
}

func (c *column) fillTexts(run []parquet.Value, row int, _ bool) {
	var start int64
	if row > 0 {
		start = c.numbers[row-1]
	}
	for i, end := range c.numbers[row : row+len(run)] {
		run[i], start = parquet.ByteArrayValue(c.texts[start:end]), end
	}
}

// CountRows returns the rows that a part's own footer says it has.
func CountRows(blobs blob.Folder, part store.Part) (int64, error) {
	file, err := os.Open(blobs.Path(part.Path))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	opened, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return 0, err
	}
	return opened.NumRows(), nil
}
