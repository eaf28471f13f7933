// Package fixedwidth reads text whose fields are told apart by their position in bytes.
package fixedwidth

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/codepage"
	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
)

// Spec describes a fixed-width file. Its records may end in CRLF or LF, or follow each other with no line ends.
type Spec struct {
	// Encoding is the file's code page, such as CP932 or IBM930. The default is UTF-8.
	Encoding string `yaml:"encoding,omitempty"`
	// Fields lists every field of a record, in order.
	Fields []Field `yaml:"fields"`
	// HeaderRecords is how many records at the start of the file are no data.
	HeaderRecords int `yaml:"header_records,omitempty"`
	// TrailerRecords is how many records at the end of the file are no data.
	TrailerRecords int `yaml:"trailer_records,omitempty"`
	// TrailerPrefix is the text that the trailer starts with. A file without such a trailer is refused as cut off.
	TrailerPrefix string `yaml:"trailer_prefix,omitempty"`
}

// Field is one field of a fixed-width record.
type Field struct {
	// Name is what mappings call the field.
	Name string `yaml:"name"`
	// Width counts bytes, not characters: a kanji takes two in CP932.
	Width int `yaml:"width"`
}

type format struct {
	page  *codepage.Page
	ends  record.Ends
	names []string
	// stops holds the offset at which each field ends.
	stops []int
	width int
}

// New checks spec. A fixed-width spec names no file, so nothing is read.
func New(spec Spec, _ connectors.ReadFile) (connectors.Format, error) {
	page, err := codepage.Lookup(spec.Encoding)
	if err != nil {
		return nil, err
	}
	f := &format{page: page}
	if f.ends, err = record.NewEnds(spec.HeaderRecords, spec.TrailerRecords, spec.TrailerPrefix, page); err != nil {
		return nil, err
	}
	if len(spec.Fields) == 0 {
		return nil, errors.New("fields is empty; list each field's name and width")
	}
	for i, field := range spec.Fields {
		switch {
		case field.Name == "":
			return nil, fmt.Errorf("field %d has no name", i+1)
		case slices.Contains(f.names, field.Name):
			return nil, fmt.Errorf("two fields are named %s; rename one", field.Name)
		case field.Width < 1:
			return nil, fmt.Errorf("field %s needs a width of at least 1 byte", field.Name)
		case field.Width > record.MaxLength-f.width:
			return nil, fmt.Errorf("field %s takes the record past the limit of %d bytes", field.Name, record.MaxLength)
		}
		f.width += field.Width
		f.names, f.stops = append(f.names, field.Name), append(f.stops, f.width)
	}
	return f, nil
}

func (f *format) Open(source io.Reader, want []string) (connectors.Reader, error) {
	for _, name := range want {
		if !slices.Contains(f.names, name) {
			return nil, fmt.Errorf("the layout has no field %s; its fields are %s", name, strings.Join(f.names, ", "))
		}
	}
	in, err := record.NewInput(source, 0, 0)
	if err != nil {
		return nil, err
	}
	if err := in.DropMark(f.page); err != nil {
		return nil, err
	}
	sample, err := in.Sample(f.width)
	if err != nil {
		return nil, err
	}
	if err := f.page.CheckFamily(sample.Bytes()); err != nil {
		return nil, err
	}
	framing := sample.Text(f.page, f.width)
	r := f.newReader(record.NewScanner(in, framing, f.ends))
	if err := r.study(record.NewScanner(&sample, framing, record.Ends{})); err != nil {
		return nil, err
	}
	return r, nil
}
