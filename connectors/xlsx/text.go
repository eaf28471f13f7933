package xlsx

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf16"

	"github.com/nayose-mdm/nayose/connectors/table"
)

var errTooLong = fmt.Errorf("it has more text than the limit of %d bytes", MaxRow)

// tokens streams the XML of a large part. Namespaces and nesting go unchecked, so nothing accumulates.
type tokens struct {
	decoder *xml.Decoder
	// in runs dry inside a token longer than any row.
	in io.LimitedReader
}

func newTokens(in io.Reader) *tokens {
	t := &tokens{in: io.LimitedReader{R: in}}
	t.decoder = xml.NewDecoder(&t.in)
	return t
}

func (t *tokens) next() (xml.Token, error) {
	t.in.N = 8 * MaxRow
	token, err := t.decoder.RawToken()
	if t.in.N == 0 {
		return nil, errTooLong
	}
	return token, err
}

// within is next inside an element, where the part must not end.
func (t *tokens) within() (xml.Token, error) {
	token, err := t.next()
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return token, err
}

// appendText appends the text of the element that has just begun. Of rich text it takes the runs, and leaves out their
// furigana.
func (t *tokens) appendText(dst []byte, element string) ([]byte, error) {
	start, inText, inFurigana := len(dst), element == "v", false
	for {
		token, err := t.within()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			inText, inFurigana = token.Name.Local == "t", inFurigana || token.Name.Local == "rPh"
		case xml.CharData:
			if inText && !inFurigana {
				dst = append(dst, token...)
			}
			if len(dst)-start > MaxRow {
				return nil, errTooLong
			}
		case xml.EndElement:
			if token.Name.Local == element {
				return append(dst[:start], table.Trim(unescape(dst[start:]))...), nil
			}
			inText, inFurigana = false, inFurigana && token.Name.Local != "rPh"
		}
	}
}

var escapes = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)

// unescape undoes _x000D_, the way a workbook writes what XML cannot hold, and makes each line break an LF.
func unescape(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	text = escapes.ReplaceAllFunc(text, func(run []byte) []byte {
		var units []uint16
		for escape := range slices.Chunk(run, len("_x0000_")) {
			unit, _ := strconv.ParseUint(string(escape[2:6]), 16, 16)
			units = append(units, uint16(unit))
		}
		return []byte(string(utf16.Decode(units)))
	})
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

// sharedStrings holds the text that cells refer to by number.
type sharedStrings struct {
	text []byte
	ends []uint32
}

func (s *sharedStrings) at(number []byte) ([]byte, error) {
	i, err := strconv.Atoi(string(number))
	if err != nil || i < 0 || i >= len(s.ends) {
		return nil, fmt.Errorf("the shared text %.20q is missing", number)
	}
	if i == 0 {
		return s.text[:s.ends[0]], nil
	}
	return s.text[s.ends[i-1]:s.ends[i]], nil
}

func (b *workbook) readStrings(part string) error {
	in, err := b.open(part, MaxStrings)
	if err != nil {
		return err
	}
	s, t := &b.strings, newTokens(in)
	for {
		token, err := t.next()
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "si" {
			s.text, err = t.appendText(s.text, "si")
			s.ends = append(s.ends, uint32(len(s.text)))
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return damaged(fmt.Errorf("%s: %w", part, err))
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}
