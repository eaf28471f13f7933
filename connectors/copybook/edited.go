package copybook

import (
	"bytes"
	"strings"
)

// edited reads a number as it was printed: blanks, stars, a currency sign and a sign around digits with their marks.
func (d *decoder) edited(it *item, src []byte, zero byte) []byte {
	room, from := d.room(it)
	digits, fraction := room[from:from], nowhere
	var negative, signed, ended, currency bool
	sign := func(minus bool) bool {
		first := !signed
		negative, signed, ended = minus, true, len(digits) > 0
		return first
	}
	for i := 0; i < len(src); i++ {
		b, symbol := src[i], src[i]
		if zero != '0' && b != 0 {
			symbol = '?'
			if at := strings.IndexByte(ebcdicSymbols, b); at >= 0 {
				symbol = asciiSymbols[at]
			}
		}
		follows := func(next byte) bool { return i+1 < len(src) && src[i+1] == byteOf(next, zero) }
		ok := true
		switch {
		case b-zero <= 9:
			digits, ok = append(digits, b-zero+'0'), !ended
		case symbol == ' ' || symbol == 0:
			ended = len(digits) > 0
		case symbol == '*':
			ok = len(digits) == 0 && strings.Contains(it.symbols, "*")
		case symbol == it.point:
			fraction, ok = len(digits), fraction == nowhere && !ended
		case symbol == it.grouping:
			ok = fraction == nowhere
		case symbol == '+' || symbol == '-':
			ok = sign(symbol == '-')
		case symbol == 'C' && follows('R'), symbol == 'D' && follows('B'):
			ok = sign(true)
			i++
		case !currency && len(digits) == 0 && d.isCurrency(b) && strings.Contains(it.symbols, "$"):
			currency = true
		case it.signed && !signed && (i == len(src)-1 || i == 0):
			var digit byte
			digit, negative, ok = d.overpunch(b, zero)
			digits, signed, ok = append(digits, '0'+digit), true, ok && !ended
		default:
			ok = false
		}
		if !ok {
			return nil
		}
	}
	scale := it.scale
	switch {
	case len(digits) == 0:
		// Zero prints as no digit only where the picture suppresses them all.
		if strings.Contains(it.symbols, "9") && !it.blankWhenZero {
			return nil
		}
	case fraction != nowhere:
		scale = len(digits) - fraction
	case it.point != 0 && len(bytes.Trim(digits, "0")) > 0:
		// Without its point, 1234 might be 12.34.
		return nil
	}
	return punctuate(room, from, from+len(digits), negative, scale)
}

func (d *decoder) isCurrency(b byte) bool {
	var room [16]byte
	text, _ := d.page.AppendDecode(room[:0], []byte{b})
	return len(text) > 0 && pictureSpellings.Replace(string(text)) == "$"
}
