// Package connectors defines how a format turns bytes into rows. Each format is a package below this one, and knows
// nothing of entities or feeds.
package connectors

import (
	"io"
	"strconv"
)

// A Format opens files of one layout. It is safe for concurrent use.
type Format interface {
	// Open starts reading in. Want lists the fields that the caller will read, by full name, and is nil when the caller
	// takes whatever the file has. A format that can tell that a wanted field is absent refuses the file, and one that
	// matches names loosely reports a wanted field under the caller's spelling.
	Open(in io.Reader, want []string) (Reader, error)
}

// A Reader streams the rows of one file in constant memory.
type Reader interface {
	// Next returns the next row, which is valid until the following call, or io.EOF after the last. Any other error
	// refuses the whole file, and names the place and the cause; the caller adds the file's name.
	Next() (*Row, error)
	// AppendJSON appends the row that Next last returned as one JSON object, nested as its layout nests it.
	AppendJSON(dst []byte) []byte
}

// ReadFile returns a layout file that a configuration names.
type ReadFile func(name string) ([]byte, error)

// A Row is one record, line or IDoc.
type Row struct {
	Place Place
	// Segments has one member, with an empty path, in every format but IDoc.
	Segments []Segment
	// Raw is the row as the file holds it.
	Raw []byte
	// Faults quarantine the row. A field that has a fault is blank; the others keep their values, so that the caller can
	// still tell which record the row was about.
	Faults []Fault
	// Skip names the rule by which the row is no data, such as "header" or "trailer".
	Skip string
	// Address is nil in every format but IDoc. It is never modified, and rows that have the same may share it.
	Address *Address
}

// An Address says whom a row is from and for.
type Address struct {
	Sender, Client, Receiver string
	// Test says that its sender marked it as not meant for real.
	Test bool
}

// A Place locates a row in its file.
type Place struct {
	// Unit is "record", "line", "row" or "IDoc".
	Unit string
	// Number counts from 1.
	Number int64
}

func (p Place) String() string { return p.Unit + " " + strconv.FormatInt(p.Number, 10) }

// A Segment is a run of fields that a later row replaces together: a field that it leaves out is blank.
// A field's full name is its segment's path, a dot and its name, or its name alone where the path is empty.
type Segment struct {
	// Path is unique in its row and names the same segment in every row: "E1MARAM", "E1MARMM[CS]".
	Path string
	// Names is never modified. Rows of one shape share one slice, so a caller may bind names to positions once.
	Names []string
	// Values are valid UTF-8 without their padding, in the order of Names.
	Values [][]byte
	// Kinds is in the order of Names, or nil when every value is Text.
	Kinds []Kind
	// Deleted says that the source removed this segment.
	Deleted bool
}

// A Kind says how to read a value.
type Kind uint8

const (
	// Text is whatever a person or a program wrote.
	Text Kind = iota
	// Number comes from a numeric type: an optional minus, digits, and an optional point and digits. It may keep the
	// leading zeros that its layout stores, because such numbers are often keys.
	Number
	// Keep says that the source sent no value and the stored one holds.
	Keep
)

// A Fault is why a row cannot be read.
type Fault struct {
	// Field is the full name of the field, or empty when the row cannot be split into fields at all.
	Field string
	// Cause is a whole message less the file and the place: "PR-COST at byte 79: 40 40 40 40 is not a packed number".
	Cause string
	// Encoding marks bytes that the code page lacks. Many such faults mean that the file is in another code page.
	Encoding bool
}
