package copybook

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
)

// put writes a cell into a record in which its field is blank. In a numeric field, blank text (no date, no key) is
// zeros, as COBOL programs have it, but a blank number is never passed off as zero.
func (w *writer) put(data []byte, s slot, cell connectors.Cell) error {
	place := data[s.at:][:s.size]
	switch {
	case !s.kind.numeric():
		return w.putText(place, s, cell)
	case cell.Text != "" || cell.Kind != connectors.Number:
	case w.spec.BlankNumbers && s.kind != kindBinary:
		return nil
	default:
		return connectors.Unfitf(s.full, "there is no value, and the field can only hold a number; give it a default")
	}
	digits, negative, err := s.digitsOf(cmp.Or(cell.Text, "0"))
	switch {
	case err != nil:
		return err
	case s.kind == kindZoned:
		w.putZoned(place, s, digits, negative)
		return nil
	case s.kind == kindPacked:
		return putPacked(place, s, digits, negative)
	}
	return w.putBinary(place, s, digits, negative)
}

func (w *writer) putText(place []byte, s slot, cell connectors.Cell) error {
	if s.kind == kindUTF16 {
		var encoded []byte
		for _, unit := range utf16.Encode([]rune(cell.Text)) {
			encoded = binary.BigEndian.AppendUint16(encoded, unit)
		}
		copy(place, bytes.Repeat([]byte{0, ' '}, s.size/2))
		return cmp.Or(connectors.CheckText(s.full, cell.Text), record.Fit(place, encoded, s.full, connectors.Text))
	}
	encoded, err := record.Encode(w.page, s.full, cell.Text)
	if err != nil || s.kind == kindText {
		return cmp.Or(err, record.Fit(place, encoded, s.full, cell.Kind))
	}
	// Between two wide blanks, text that is double-byte throughout has no shift byte but the first and the last.
	padded, err := w.page.AppendEncode(nil, "\u3000"+cell.Text+"\u3000")
	if err != nil {
		return err
	}
	if w.page.EBCDIC() {
		padded = padded[1 : len(padded)-1]
	}
	for _, r := range cell.Text {
		if alone, err := w.page.AppendEncode(nil, string(r)); err == nil && len(alone) == 1 {
			return connectors.Unfitf(s.full, "%#U is a single-byte character, and the field holds only double-byte ones", r)
		}
	}
	copy(place, bytes.Repeat(padded[:2], s.size/2))
	return record.Fit(place, padded[2:len(padded)-2], s.full, connectors.Text)
}

var plainNumber = regexp.MustCompile(`^(-?)(\d+)(?:[.,](\d+))?$`)

// digitsOf returns exactly as many digits as the picture has.
func (s slot) digitsOf(text string) (digits string, negative bool, err error) {
	parts := plainNumber.FindStringSubmatch(text)
	if parts == nil {
		return "", false, connectors.Unfitf(s.full, "the value is not a number, and the field is PIC %s", s.pictureText)
	}
	digits = parts[2] + parts[3] + strings.Repeat("0", max(0, s.scale-len(parts[3])))
	kept := max(0, len(digits)-max(0, len(parts[3])-s.scale))
	lost := strings.Trim(digits[kept:], "0")
	digits = strings.TrimLeft(digits[:kept], "0")
	switch negative = parts[1] != "" && digits != ""; {
	case lost != "":
		err = connectors.Unfitf(s.full, "the value has more decimal places than PIC %s", s.pictureText)
	case len(digits) > s.digits:
		err = connectors.Unfitf(s.full, "the value has more digits than PIC %s", s.pictureText)
	case negative && !s.signed:
		err = connectors.Unfitf(s.full, "the value is negative, and PIC %s has no sign", s.pictureText)
	}
	return strings.Repeat("0", max(0, s.digits-len(digits))) + digits, negative, err
}

func (w *writer) putZoned(place []byte, s slot, digits string, negative bool) {
	if s.blankWhenZero && strings.Trim(digits, "0") == "" {
		return
	}
	// The zones of a digit, and of one that carries a plus or a minus.
	zero, plus, minus := byte('0'), byte('0'), byte('p')
	if w.page.EBCDIC() {
		zero, plus, minus = 0xF0, 0xC0, 0xD0
	} else if w.spec.Signs == signsNetCOBOL {
		plus, minus = 0x40, 0x50
	}
	signAt, first, zone, symbol := len(place)-1, 0, plus, byte('+')
	if s.signLeading {
		signAt, first = 0, len(place)-len(digits)
	}
	if negative {
		zone, symbol = minus, '-'
	}
	for i := range len(digits) {
		place[first+i] = zero | digits[i]&0x0F
	}
	if s.signSeparate {
		place[signAt] = byteOf(symbol, zero)
	} else if s.signed {
		place[signAt] = zone | place[signAt]&0x0F
	}
}

func putPacked(place []byte, s slot, digits string, negative bool) error {
	switch {
	case s.usage == usagePackedUnsigned && negative:
		return connectors.Unfitf(s.full, "the value is negative, and COMP-6 has no sign")
	case s.usage == usagePackedUnsigned:
	case negative:
		digits += "D"
	case s.signed:
		digits += "C"
	default:
		digits += "F"
	}
	_, err := hex.Decode(place, []byte(strings.Repeat("0", 2*len(place)-len(digits))+digits))
	return err
}

func (w *writer) putBinary(place []byte, s slot, digits string, negative bool) error {
	n, _ := new(big.Int).SetString(digits, 10)
	if bits := n.BitLen(); bits > 8*len(place) || s.signed && bits == 8*len(place) {
		return connectors.Unfitf(s.full, "the value is too large for a binary number of %d bytes", len(place))
	}
	if negative {
		n.Sub(new(big.Int).Lsh(big.NewInt(1), uint(8*len(place))), n)
	}
	if n.FillBytes(place); s.order == littleEndian || s.order == nativeOrder && w.littleEndian() {
		slices.Reverse(place)
	}
	return nil
}

// littleEndian reports the byte order of COMP-5 where no file shows another.
func (f *format) littleEndian() bool {
	return f.spec.ByteOrder == orderLittle || f.spec.ByteOrder == "" && !f.page.EBCDIC()
}
