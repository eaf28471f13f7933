package copybook

import (
	"encoding/binary"
	"math/big"
	"strings"
)

// The numeric decoders return a field's exact decimal value, or nil. Each writes bare digits into a room, where
// punctuate finishes them without a copy.

// room returns space in the arena, and the place in it for a field's first digit. No byte holds three digits.
func (d *decoder) room(it *item) (room []byte, from int) {
	margin := max(it.scale, -it.scale) + len("-0")
	start := len(d.arena)
	end := start + 2*margin + 3*it.size
	if end > cap(d.arena) {
		// Earlier values keep the old arena alive, so nothing is copied.
		d.arena = make([]byte, 2*end)
	}
	d.arena = d.arena[:end]
	return d.arena[start:end], margin
}

// punctuate makes a number of the digits room[from:to], the last scale of which follow the point.
func punctuate(room []byte, from, to int, negative bool, scale int) []byte {
	for from < to && room[from] == '0' {
		from++
	}
	if from == to {
		negative, scale = false, max(scale, 0)
	}
	for ; scale < 0; scale++ {
		room[to] = '0'
		to++
	}
	for to-from <= scale {
		from--
		room[from] = '0'
	}
	if scale > 0 {
		for i := to; i > to-scale; i-- {
			room[i] = room[i-1]
		}
		room[to-scale] = '.'
		to++
	}
	if negative {
		from--
		room[from] = '-'
	}
	return room[from:to]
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

func (d *decoder) zoned(it *item, src []byte, zero byte) []byte {
	negative, signAt := false, len(src)-1
	if it.signLeading {
		signAt = 0
	}
	room, from := d.room(it)
	if it.blankWhenZero && len(d.page.TrimRight(src)) == 0 {
		return punctuate(room, from, from, false, it.scale)
	}
	signed := it.signed || d.signs == signsLenient
	if it.signSeparate {
		sign := src[signAt]
		if negative = sign == byteOf('-', zero); !negative && sign != byteOf('+', zero) && sign != byteOf(' ', zero) {
			return nil
		}
		if signed = false; it.signLeading {
			src = src[1:]
		} else {
			src = src[:signAt]
		}
	}
	digits := room[from:][:len(src)]
	// blanks counts the places before the first digit, which may hold blanks and then a sign.
	blanks := 0
	for i := plainDigits(digits, src, zero); i < len(src); i++ {
		b := src[i]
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
					return nil
				}
			default:
				return nil
			}
		}
		digits[i] = '0' + digit
	}
	if !it.signed && it.scale == 0 && !negative {
		return digits
	}
	return punctuate(room, from, from+len(digits), negative, it.scale)
}

// plainDigits converts unsigned digits eight at a time, and returns how many.
func plainDigits(dst, src []byte, zero byte) int {
	const each = 0x0101010101010101
	done := 0
	for ; done+8 <= len(src); done += 8 {
		digits := binary.LittleEndian.Uint64(src[done:]) ^ uint64(zero)*each
		if (digits|(digits+6*each))&(0xF0*each) != 0 {
			break
		}
		binary.LittleEndian.PutUint64(dst[done:], digits|'0'*each)
	}
	return done
}

func (d *decoder) packed(it *item, src []byte) []byte {
	for len(src) > 1 && src[0] == 0 {
		src = src[1:]
	}
	room, from := d.room(it)
	digits := room[from:][:2*len(src)]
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
		return nil
	}
	return punctuate(room, from, from+len(digits), negative, it.scale)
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
func (d *decoder) binary(it *item, src []byte) []byte {
	src = d.inOrder(it, src)
	negative := it.signed && src[0]&0x80 != 0
	room, from := d.room(it)
	if len(src) > 8 {
		n := new(big.Int).SetBytes(src)
		if negative {
			n.Sub(new(big.Int).Lsh(big.NewInt(1), uint(8*len(src))), n)
		}
		return punctuate(room, from, from+copy(room[from:], n.String()), negative, it.scale)
	}
	n := unsigned(src)
	if negative {
		n = 1<<(8*len(src)) - n
	}
	to := from + 3*len(src)
	for from = to; n > 0; n /= 10 {
		from--
		room[from] = '0' + byte(n%10)
	}
	return punctuate(room, from, to, negative, it.scale)
}
