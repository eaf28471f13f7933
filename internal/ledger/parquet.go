package ledger

import (
	"bufio"
	"encoding/binary"
	"io"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// LineID is the column that holds a line's ID.
const LineID = "line_id"

const dateColumn = "line_date"

// A layout is the columns of one feed's parts: those of every line, the attributes that the feed maps, and the date.
// A missing text is empty, and a missing number null.
type layout struct {
	// cells has the position in a movement of each attribute's column.
	cells []int
	// schema has the root, and then every column.
	schema []format.SchemaElement
}

// The positions of the columns that every line has.
const (
	rowColumn = iota
	idColumn
	kindColumn
	firstAttribute
)

func newLayout(f *feed.Feed) *layout {
	l := &layout{schema: []format.SchemaElement{{Name: f.Type.Name}, element("line_row", format.Int64), textElement(LineID), textElement("kind")}}
	for i, attribute := range f.Type.Attributes {
		if _, mapped := f.Map[attribute.Name]; !mapped {
			continue
		}
		e := textElement(attribute.Name)
		if attribute.Numeric() {
			e = decimalElement(attribute.Name, attribute.Places(), f.Type.Required[i])
		}
		l.cells, l.schema = append(l.cells, i), append(l.schema, e)
	}
	date := element(dateColumn, format.Int32)
	date.ConvertedType, date.LogicalType.Value = thrift.New(deprecated.Date), &format.DateType{}
	l.schema = append(l.schema, date)
	l.schema[0].NumChildren.Set(int32(len(l.schema) - 1))
	return l
}

func element(name string, physical format.Type) format.SchemaElement {
	return format.SchemaElement{Name: name, Type: thrift.New(physical), RepetitionType: thrift.New(format.Required)}
}

func textElement(name string) format.SchemaElement {
	e := element(name, format.ByteArray)
	e.ConvertedType, e.LogicalType.Value = thrift.New(deprecated.UTF8), &format.StringType{}
	return e
}

func decimalElement(name string, places int32, required bool) format.SchemaElement {
	const digits = 18
	e := element(name, format.Int64)
	e.ConvertedType, e.LogicalType.Value = thrift.New(deprecated.Decimal), &format.DecimalType{Scale: places, Precision: digits}
	e.Scale, e.Precision = thrift.New(places), thrift.New[int32](digits)
	if !required {
		e.RepetitionType.Set(format.Optional)
	}
	return e
}

// A batch is the rows of one part, by column. It puts the file together from parquet-go's encoders and structures,
// because that library's own writer takes each value in a box, which would cost as much as all the rest of a load.
type batch struct {
	*layout
	partition
	columns []column
	// rows counts all its rows and size their bytes, of which paged and encoded are in finished pages.
	rows, paged   int
	size, encoded int
	// least and greatest are among the IDs of the finished pages.
	least, greatest string
}

// null stands for no number. A real one has at most 18 digits.
const null = -1 << 63

func (l *layout) newBatch() *batch {
	b := &batch{layout: l, columns: make([]column, len(l.schema)-1)}
	for i := range b.columns {
		b.columns[i].element, b.columns[i].physical = &l.schema[i+1], l.schema[i+1].Type.V
	}
	for i, cell := range l.cells {
		b.columns[firstAttribute+i].cell = cell
	}
	return b
}

func (b *batch) reset(key partition) {
	*b = batch{layout: b.layout, partition: key, columns: b.columns}
	for i := range b.columns {
		b.columns[i].reset()
	}
}

// append returns about the bytes that the movement takes before it is encoded.
func (b *batch) append(m *model.Movement) int {
	columns, size := b.columns, 8*len(b.columns)+len(m.ID)+len(m.Kind.Name)
	columns[rowColumn].numbers = append(columns[rowColumn].numbers, m.Row)
	columns[idColumn].appendText(m.ID)
	columns[kindColumn].appendText(m.Kind.Name)
	cells, attributes := m.Cells, columns[firstAttribute:len(columns)-1]
	for i := range attributes {
		c := &attributes[i]
		switch cell := &cells[c.cell]; {
		case c.physical == format.ByteArray:
			size += len(cell.Text)
			c.appendText(cell.Text)
		case cell.Set:
			c.numbers = append(c.numbers, cell.Units)
		default:
			c.numbers = append(c.numbers, null)
		}
	}
	b.rows, b.size = b.rows+1, b.size+size
	return size
}

// endPages encodes the rows that are in no page yet.
func (b *batch) endPages(s *scratch) error {
	rows := b.rows - b.paged
	if rows == 0 {
		return nil
	}
	b.widenBounds()
	s.days = s.days[:0]
	for day := int32(b.day.In(time.UTC).Unix() / (24 * 60 * 60)); len(s.days) < rows; {
		s.days = append(s.days, day)
	}
	for i := range b.columns {
		if err := b.columns[i].endPage(rows, s); err != nil {
			return err
		}
	}
	b.paged, b.encoded = b.rows, b.size
	return nil
}

// widenBounds takes in the IDs of the open page, in the order of store.Bound.
func (b *batch) widenBounds() {
	before := func(a, b []byte) bool { return len(a) < len(b) || len(a) == len(b) && string(a) < string(b) }
	ids, least, greatest := &b.columns[idColumn], []byte(b.least), []byte(b.greatest)
	for i := 1; i < len(ids.offsets); i++ {
		id := ids.texts[ids.offsets[i-1]:ids.offsets[i]]
		for len(id) > 0 && id[0] == '0' {
			id = id[1:]
		}
		switch {
		case b.paged == 0 && i == 1:
			least, greatest = id, id
		case before(greatest, id):
			greatest = id
		case before(id, least):
			least = id
		}
	}
	b.least, b.greatest = string(least), string(greatest)
}

// write writes the pages as a file of one row group. It gives no bounds of values: queries pick parts by the manifest.
func (b *batch) write(to io.Writer) error {
	const magic = "PAR1"
	// The buffer makes one write of a small part, and keeps the first error for Flush.
	out := bufio.NewWriter(to)
	_, _ = out.WriteString(magic)
	group := format.RowGroup{NumRows: int64(b.rows), FileOffset: int64(len(magic))}
	for i := range b.columns {
		c := &b.columns[i]
		group.Columns = append(group.Columns, c.chunk(b.rows, group.FileOffset+group.TotalCompressedSize))
		group.TotalCompressedSize, group.TotalByteSize = group.TotalCompressedSize+int64(len(c.pages)), group.TotalByteSize+c.plainBytes
		_, _ = out.Write(c.pages)
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &format.FileMetaData{
		Version: 2, Schema: b.schema, NumRows: group.NumRows, RowGroups: []format.RowGroup{group}, CreatedBy: "nayose version 1",
	})
	if err != nil {
		return err
	}
	_, _ = out.Write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	return out.Flush()
}

// CountRows returns the rows that a part's own footer says it has.
func CountRows(blobs blob.Folder, part store.Part) (int64, error) {
	footer, err := readFooter(blobs, part.Path)
	if err != nil {
		return 0, err
	}
	return footer.NumRows, nil
}

func readFooter(blobs blob.Folder, key string) (*format.FileMetaData, error) {
	file, err := blobs.Peek(key)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	opened, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	return opened.Metadata(), nil
}
