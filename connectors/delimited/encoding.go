package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/nayose-mdm/nayose/connectors/codepage"
	"github.com/nayose-mdm/nayose/connectors/table"
)

const utf8Name = "UTF-8"

// checkIsText refuses a file whose first bytes show that it is not text in the page.
func checkIsText(start []byte, page *codepage.Page) error {
	sample := start[:min(len(start), 64)]
	switch {
	case bytes.HasPrefix(start, []byte("PK\x03\x04")) || bytes.HasPrefix(start, []byte("\xD0\xCF\x11\xE0")):
		return errors.New("it is a workbook or an archive, not text; save it as CSV, or give the feed the format xlsx")
	case 4*bytes.Count(sample, []byte{0}) > len(sample) && !bytes.Contains(sample, []byte{0, 0, 0}):
		return errors.New("it seems to be UTF-16 without a byte-order mark; save it as UTF-8")
	case page.Name() != utf8Name && isUTF8(start[:bytes.LastIndexAny(start, "\r\n")+1]):
		return fmt.Errorf("its text is UTF-8, but %s is declared. The code page is the likely cause: %s", page.Name(), advice(page))
	}
	return nil
}

// isUTF8 reports whether raw is UTF-8 with two long characters in a row. Japanese text in UTF-8 can decode as CP932
// without an error, into nonsense, whereas real CP932 all but never has this shape.
func isUTF8(raw []byte) bool {
	if !utf8.Valid(raw) {
		return false
	}
	for i := 0; i+3 < len(raw); i++ {
		if raw[i] >= 0xE0 && raw[i+3] >= 0xE0 {
			return true
		}
	}
	return false
}

func advice(page *codepage.Page) string {
	if page.Name() == utf8Name {
		return "save the file as UTF-8, or set the encoding to the file's own (Excel's plain CSV is CP932 in Japan)"
	}
	return "save the file as " + page.Name() + ", or set the encoding to the file's own"
}

// hole stands in decoded text for bytes that the page lacks. UTF-8 never has it.
const hole = 0xFF

// decode returns one line as UTF-8. It goes on past bad bytes so that the line's other cells can be read.
func (s *scanner) decode(raw []byte) []byte {
	s.text = slices.Grow(s.text, 3*len(raw)+8)
	start := len(s.text)
	for {
		text, err := s.page.AppendDecode(s.text, raw)
		bad, failed := errors.AsType[*codepage.UnmappableError](err)
		if !failed {
			s.text = text
			s.damaged = s.damaged || table.HasLoss(text[start:])
			return text[start:]
		}
		s.text, _ = s.page.AppendDecode(s.text, raw[:bad.Offset])
		s.text, s.damaged = append(s.text, hole), true
		// What follows half a character may be a separator or a quote.
		size := len(bad.Bytes)
		if size == 2 && (bad.Bytes[1] < '@' || bad.Bytes[1] == s.separator) {
			size = 1
		}
		s.holes = append(s.holes, bad.Bytes[:size])
		raw = raw[bad.Offset+size:]
	}
}

// endsInHalfCharacter reports whether the last character decoded is incomplete. Half a character of UTF-16 has become
// U+FFFD by now.
func (s *scanner) endsInHalfCharacter(raw []byte) bool {
	if s.page.Name() != utf8Name {
		return s.page.DoubleByte() && bytes.HasSuffix(s.text, []byte{hole}) && len(s.holes[len(s.holes)-1]) == 1
	}
	for i := len(raw) - 1; i >= max(0, len(raw)-3); i-- {
		if utf8.RuneStart(raw[i]) {
			return !utf8.FullRune(raw[i:]) || table.HasLoss(raw[i:])
		}
	}
	return false
}

// markDamage blanks each cell that has lost characters, and gives it a flaw.
func (s *scanner) markDamage() {
	holes := s.holes
	for i, cell := range s.line.Cells {
		flaw := table.Flaw{Column: i, Encoding: true}
		switch count := bytes.Count(cell, []byte{hole}); {
		case count > 0:
			flaw.Cause = fmt.Sprintf("% .8X is not %s text", bytes.Join(holes[:count], nil), s.page.Name())
			holes = holes[count:]
		case table.HasLoss(cell):
			flaw.Cause = table.Loss
		default:
			continue
		}
		s.line.Cells[i], s.line.Flaws = nil, append(s.line.Flaws, flaw)
	}
}
