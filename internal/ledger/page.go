package ledger

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// pageBytes is the size of the rows that make one page of each column. They are encoded while a core's cache holds them.
const pageBytes = 512 << 10

// A column is one column of a part.
type column struct {
	element  *format.SchemaElement
	physical format.Type
	// cell is the position in a movement of an attribute.
	cell int
	// The rows of the open page are numbers, or texts back to back between offsets.
	numbers []int64
	texts   []byte
	offsets []uint32

	// pages holds the finished pages, which would take plainBytes without the codec.
	pages      []byte
	plainBytes int64
	nullCount  int64
	codec      format.CompressionCodec
}

// scratch is what encoding a page reuses.
type scratch struct {
	days                       []int32
	levels                     []uint8
	runs, values, page, packed []byte
}

func (c *column) reset() {
	c.pages, c.plainBytes, c.nullCount = c.pages[:0], 0, 0
	c.startPage()
}

func (c *column) startPage() {
	c.numbers, c.texts, c.offsets = c.numbers[:0], c.texts[:0], append(c.offsets[:0], 0)
}

func (c *column) appendText(text string) {
	if text != "" {
		c.texts = append(c.texts, text...)
	}
	c.offsets = append(c.offsets, uint32(len(c.texts)))
}

func (c *column) encoding() format.Encoding {
	if c.physical == format.ByteArray {
		return format.DeltaLengthByteArray
	}
	return format.DeltaBinaryPacked
}

func (c *column) endPage(rows int, s *scratch) error {
	page, err := c.encode(s)
	if err != nil {
		return err
	}
	stored := page
	if first := len(c.pages) == 0; first || c.codec == format.Snappy {
		s.packed = s2.EncodeSnappy(s.packed[:cap(s.packed)], page)
		// A column has one codec, so its first page decides whether compressing it pays.
		if c.codec = format.Uncompressed; !first || 4*len(s.packed) < 3*len(page) {
			c.codec, stored = format.Snappy, s.packed
		}
	}
	header, err := thrift.Marshal(new(thrift.CompactProtocol), &format.PageHeader{
		Type: format.DataPage, UncompressedPageSize: int32(len(page)), CompressedPageSize: int32(len(stored)), CRC: int32(crc32.ChecksumIEEE(stored)),
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues: int32(rows), Encoding: c.encoding(), DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
			Statistics: format.Statistics{NullCount: c.nulls(rows)},
		}),
	})
	if size := len(header) + len(stored); len(c.pages)+size > cap(c.pages) {
		// Left to append, a large column grows by a quarter, and is copied five times over.
		c.pages = slices.Grow(c.pages, len(c.pages)+size)
	}
	c.pages, c.plainBytes = append(append(c.pages, header...), stored...), c.plainBytes+int64(len(header)+len(page))
	c.nullCount += c.nulls(rows)
	c.startPage()
	return err
}

func (c *column) optional() bool { return c.element.RepetitionType.V == format.Optional }

// nulls counts those of a page that has been encoded.
func (c *column) nulls(rows int) int64 {
	if !c.optional() {
		return 0
	}
	return int64(rows - len(c.numbers))
}

// encode returns the open page's body. It leaves only the numbers that are not null.
func (c *column) encode(s *scratch) (_ []byte, err error) {
	switch {
	case c.physical == format.ByteArray:
		s.values, err = parquet.DeltaLengthByteArray.EncodeByteArray(s.values, c.texts, c.offsets)
	case c.physical == format.Int32:
		s.values, err = parquet.DeltaBinaryPacked.EncodeInt32(s.values, s.days)
	case c.optional():
		return c.encodeOptional(s)
	default:
		s.values, err = parquet.DeltaBinaryPacked.EncodeInt64(s.values, c.numbers)
	}
	return s.values, err
}

// encodeOptional returns which rows have a number, behind the length of that list, and then the numbers.
func (c *column) encodeOptional(s *scratch) (_ []byte, err error) {
	levels, set := slices.Grow(s.levels[:0], len(c.numbers))[:len(c.numbers)], c.numbers[:0]
	for i, n := range c.numbers {
		if levels[i] = 0; n != null {
			levels[i], set = 1, append(set, n)
		}
	}
	s.levels, c.numbers = levels, set
	if s.runs, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(s.runs, levels); err != nil {
		return nil, err
	}
	s.values, err = parquet.DeltaBinaryPacked.EncodeInt64(s.values, set)
	s.page = append(append(binary.LittleEndian.AppendUint32(s.page[:0], uint32(len(s.runs))), s.runs...), s.values...)
	return s.page, err
}

// chunk describes the finished pages, which lie at an offset in their file.
func (c *column) chunk(rows int, offset int64) format.ColumnChunk {
	return format.ColumnChunk{MetaData: format.ColumnMetaData{
		Type: c.physical, Encoding: []format.Encoding{format.RLE, c.encoding()}, PathInSchema: []string{c.element.Name}, Codec: c.codec,
		NumValues: int64(rows), TotalUncompressedSize: c.plainBytes, TotalCompressedSize: int64(len(c.pages)), DataPageOffset: offset,
		Statistics: format.Statistics{NullCount: c.nullCount},
	}}
}
