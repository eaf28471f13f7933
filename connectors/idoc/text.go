package idoc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/nayose-mdm/nayose/connectors/codepage"
)

const (
	digits      = "0123456789"
	eightBlanks = 0x2020202020202020
)

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }
func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func trimRight(text []byte) []byte {
	n := len(text)
	for n >= 8 && binary.LittleEndian.Uint64(text[n-8:]) == eightBlanks {
		n -= 8
	}
	for n > 0 && isSpace(text[n-1]) {
		n--
	}
	return text[:n]
}

func trimLeft(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

func trim(text []byte) []byte { return trimLeft(trimRight(text)) }

// asciiPrefix returns how many bytes of text precede the first that is not ASCII.
func asciiPrefix(text []byte) int {
	n := 0
	for len(text)-n >= 8 && binary.LittleEndian.Uint64(text[n:])&0x8080808080808080 == 0 {
		n += 8
	}
	for n < len(text) && text[n] < utf8.RuneSelf {
		n++
	}
	return n
}

// excerpt quotes the start of text for a message.
func excerpt(text []byte) string { return fmt.Sprintf("%.40q", trimRight(text)) }

// checkNotUTF8 catches UTF-8 that another page would decode into nonsense without complaint. One or two Shift-JIS
// characters can be valid UTF-8 by chance, so there it takes two three-byte characters in a row.
func checkNotUTF8(text []byte, page *codepage.Page) error {
	if page == utf8Page || asciiPrefix(text) == len(text) || !utf8.Valid(text) {
		return nil
	}
	evident := !page.DoubleByte()
	for i := 3; i < len(text) && !evident; i++ {
		evident = text[i-3] >= 0xE0 && text[i] >= 0xE0
	}
	if evident {
		return fmt.Errorf("the text is UTF-8, not %s; correct the encoding", page.Name())
	}
	return nil
}

// appendText appends text as UTF-8. An error is the cause of an encoding fault.
func appendText(dst, text []byte, page *codepage.Page) ([]byte, error) {
	if bytes.IndexByte(text, 0) >= 0 {
		return dst, errors.New("byte 00 is not text; is the file damaged?")
	}
	if err := checkNotUTF8(text, page); err != nil {
		return dst, err
	}
	dst, err := page.AppendDecode(dst, text)
	if bad, ok := errors.AsType[*codepage.UnmappableError](err); ok {
		err = fmt.Errorf("% X is not a character of %s; is the file in another encoding?", bad.Bytes, page.Name())
	}
	return dst, err
}
