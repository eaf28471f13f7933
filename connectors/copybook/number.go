package copybook

import (
	"encoding/binary"
	"math/big"
	"strconv"
	"strings"
)

// The numeric decoders append a field's exact decimal value to the arena, or return false.

// emit appends a number whose last scale digits follow the point.
func (d *decoder) emit(negative bool, digits []byte, scale int) {
	zeros := 0
	for zeros < len(digits) && digits[zeros] == '0' {
		zeros++
	}
	digits = digits[zeros:]
	out := d.arena
	if negative && len(digits) > 0 {
		out = append(out, '-')
	}
	whole := len(digits) - max(scale, 0)
	if whole > 0 {
		out = append(out, digits[:whole]...)
		for digits = digits[whole:]; scale < 0; scale++ {
			out = append(out, '0')
		}
	} else {
		out = append(out, '0')
	}
	if scale > 0 {
		for out = append(out, '.'); whole < 0; whole++ {
			out = append(out, '0')
		}
		out = append(out, digits...)
	}
	d.arena = out
}

// The characters of numbers have the same bytes in every EBCDIC page, so numbers never pass through a code page.
const (
	asciiSymbols  = " +-.,*CRDB"
	ebcdicSymbols = "\x40\x4E\x60\x4B\x6B\x5C\xC3\xD9\xC4\xC2"
)

// byteOf returns a symbol's byte in the family whose digits start at zero.
func byteOf(symbol, zero byte) byte {
	if zero == '0' {
		return symbol
	}
	return ebcdicSymbols[strings.IndexByte(asciiSymbols, symbol)]
}

// signOf reads a sign nibble.
func signOf(nibble byte) (negative, ok bool) { return nibble == 0xB || nibble == 0xD, nibble >= 0xA }

// overpunch reads a byte that is both a digit and a sign.
func (d *decoder) overpunch(b, zero byte) (digit byte, negative, ok bool) {
	digit = b & 0x0F
	switch {
	case zero != '0':
		negative, ok = signOf(b >> 4)
		return digit, negative, ok && digit <= 9
	case d.signs == signsNetCOBOL:
		return digit, b>>4 == 5, digit <= 9 && (b>>4 == 4 || b>>4 == 5)
	case 'p' <= b && b <= 'y':
		return digit, true, true
	}
	at := strings.IndexByte("{ABCDEFGHI}JKLMNOPQR", b)
	return byte(at % 10), at >= 10, at >= 0
}

func (d *decoder) zoned(it *item, src []byte, zero byte) bool {
	negative, signAt := false, len(src)-1
	if it.signLeading {
		signAt = 0
	}
	if it.blankWhenZero && len(d.page.TrimRight(src)) == 0 {
		d.emit(false, nil, it.scale)
		return true
	}
	signed := it.signed || d.signs == signsLenient
	if it.signSeparate {
		sign := src[signAt]
		if negative = sign == byteOf('-', zero); !negative && sign != byteOf('+', zero) && sign != byteOf(' ', zero) {
			return false
		}
		if src, signed = src[:len(src)-1:len(src)], false; it.signLeading {
			src = src[1 : len(src)+1]
		}
	}
	digits := d.digits[:len(src)]
	// blanks counts the places before the first digit, which may hold blanks and then a sign.
	blanks := 0
	for i, b := range src {
		digit := b - zero
		if digit > 9 {
			leads := i == blanks && i < len(src)-1
			switch digit = 0; {
			case leads && (b == 0 || b == byteOf(' ', zero)):
				blanks++
			case leads && signed && (b == byteOf('-', zero) || b == byteOf('+', zero)):
				negative, signed = b == byteOf('-', zero), false
			case signed && i == signAt:
				var ok bool
				if digit, negative, ok = d.overpunch(b, zero); !ok {
					return false
				}
			default:
				return false
			}
		}
		digits[i] = '0' + digit
	}
	if !it.signed && it.scale == 0 && !negative {
		d.arena = append(d.arena, digits...)
	} else {
		d.emit(negative, digits, it.scale)
	}
	return true
}

func (d *decoder) packed(it *item, src []byte) bool {
	for len(src) > 1 && src[0] == 0 {
		src = src[1:]
	}
	digits := d.digits[:2*len(src)]
	// Adding 6 to a nibble above 9 carries into bit 4. The last nibble is judged apart, as it may be the sign.
	var carry, low byte
	for i, b := range src {
		carry |= (b>>4 + 6) | (low + 6)
		low = b & 0x0F
		binary.BigEndian.PutUint16(digits[2*i:], uint16(b>>4)<<8|uint16(low)|'0'<<8|'0')
	}
	negative, hasSign := signOf(low)
	if hasSign {
		digits = digits[:len(digits)-1]
	}
	if carry&0x10 != 0 || hasSign == (it.usage == usagePackedUnsigned) || negative && !it.signed && d.signs != signsLenient {
		return false
	}
	d.emit(negative, digits, it.scale)
	return true
}

// inOrder returns a binary field's bytes, high one first.
func (d *decoder) inOrder(it *item, src []byte) []byte {
	if it.order == bigEndian || it.order == nativeOrder && !d.little {
		return src
	}
	d.scratch = d.scratch[:0]
	for i := range src {
		d.scratch = append(d.scratch, src[len(src)-1-i])
	}
	return d.scratch
}

func unsigned(src []byte) uint64 {
	var n uint64
	for _, b := range src {
		n = n<<8 | uint64(b)
	}
	return n
}

// binary gives the stored value even where it has more digits than the picture, as compilers allow.
func (d *decoder) binary(it *item, src []byte) bool {
	src = d.inOrder(it, src)
	negative := it.signed && src[0]&0x80 != 0
	var digits []byte
	if len(src) <= 8 {
		n := unsigned(src)
		if negative {
			n = 1<<(8*len(src)) - n
		}
		digits = strconv.AppendUint(d.digits[:0], n, 10)
	} else {
		n := new(big.Int).SetBytes(src)
		if negative {
			n.Sub(new(big.Int).Lsh(big.NewInt(1), uint(8*len(src))), n)
		}
		digits = n.Append(d.digits[:0], 10)
	}
	d.emit(negative, digits, it.scale)
	return true
}
