package record

import (
	"bytes"
	"errors"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/codepage"
)

// Encode returns a value in a code page, shift bytes included.
func Encode(page *codepage.Page, field, text string) ([]byte, error) {
	if err := connectors.CheckText(field, text); err != nil {
		return nil, err
	}
	encoded, err := page.AppendEncode(nil, text)
	if err != nil {
		return nil, connectors.Unfitf(field, "%v", err)
	}
	return encoded, nil
}

// Fit copies an encoded value into its field, which must already be blank. A number goes to the right.
func Fit(place, encoded []byte, field string, kind connectors.Kind) error {
	if len(encoded) > len(place) {
		return connectors.Unfitf(field, "the value takes %d bytes, and the field holds %d", len(encoded), len(place))
	}
	if kind == connectors.Number {
		place = place[len(place)-len(encoded):]
	}
	copy(place, encoded)
	return nil
}

// Blanks returns a record of blanks.
func Blanks(page *codepage.Page, length int) []byte {
	return bytes.Repeat([]byte{page.Space()}, length)
}

// ErrEnds refuses to write a layout that has a header or a trailer.
var ErrEnds = errors.New("a header or a trailer cannot be written, since the layout does not say what it holds; use a control file")

// Any reports whether a file has a header or a trailer.
func (e Ends) Any() bool { return e.header+e.trailer > 0 }

// Join returns the records, each followed by a line end, which may be empty.
func Join(page *codepage.Page, records [][]byte, lineEnd string) ([]byte, error) {
	end, err := page.AppendEncode(nil, lineEnd)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	return append(bytes.Join(records, end), end...), nil
}
