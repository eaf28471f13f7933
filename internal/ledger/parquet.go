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
type layout struct {
	schema *parquet.Schema
	fields []field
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
	text := func() parquet.Node { return parquet.Encoded(parquet.String(), &parquet.Plain) }
	group := parquet.Group{
		"line_row": parquet.Encoded(parquet.Int(64), &parquet.DeltaBinaryPacked), LineID: text(), "kind": text(), dateColumn: parquet.Date(),
	}
	for i, attribute := range f.Type.Attributes {
		if _, mapped := f.Map[attribute.Name]; !mapped {
			continue
		}
		l.fields = append(l.fields, field{attribute.Name, attribute.Numeric(), attribute, i})
		if group[attribute.Name] = parquet.Optional(text()); attribute.Numeric() {
			group[attribute.Name] = parquet.Optional(parquet.Decimal(int(attribute.Places()), 18, parquet.Int64Type))
		}
	}
	l.schema = parquet.NewSchema(f.Type.Name, group)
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
	w := parquet.NewWriter(out, l.schema, parquet.Compression(&parquet.Snappy))
	values := make([]parquet.Value, min(b.rows, 2048))
	put := func(name string, value func(row int) parquet.Value) error {
		leaf, _ := l.schema.Lookup(name)
		for start := 0; start < b.rows; start += len(values) {
			run := values[:min(len(values), b.rows-start)]
			for i := range run {
				if v := value(start + i); v.IsNull() {
					run[i] = v.Level(0, 0, leaf.ColumnIndex)
				} else {
					run[i] = v.Level(0, leaf.MaxDefinitionLevel, leaf.ColumnIndex)
				}
			}
			if _, err := w.ColumnWriters()[leaf.ColumnIndex].WriteRowValues(run); err != nil {
				return err
			}
		}
		return nil
	}
	day := parquet.Int32Value(int32(b.day.In(time.UTC).Unix() / (24 * 60 * 60)))
	err := put(dateColumn, func(int) parquet.Value { return day })
	for i, f := range l.fields {
		value := b.columns[i].text
		if f.numeric {
			value = b.columns[i].number
		}
		err = errors.Join(err, put(f.name, value))
	}
	return errors.Join(err, w.Close())
}

func (c *column) number(row int) parquet.Value {
	if c.numbers[row] == null {
		return parquet.NullValue()
	}
	return parquet.Int64Value(c.numbers[row])
}

func (c *column) text(row int) parquet.Value {
	var start int64
	if row > 0 {
		start = c.numbers[row-1]
	}
	if start == c.numbers[row] {
		return parquet.NullValue()
	}
	return parquet.ByteArrayValue(c.texts[start:c.numbers[row]])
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
