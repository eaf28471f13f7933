package copybook

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/nayose-mdm/nayose/connectors/codepage"
)

// bytes returns as much of a stretch as the record has.
func (d *decoder) bytes(from, to int) []byte {
	if to > len(d.data) {
		from, to = min(from, len(d.data)), len(d.data)
	}
	return d.data[from:to]
}

// value decodes one field. A record may end early where the rest would be blanks, so text and display numbers that it
// lacks read as blanks.
func (d *decoder) value(it *item, at int) ([]byte, reason) {
	if d.lost {
		return nil, unplaced
	}
	src := d.bytes(at, at+it.size)
	if !it.kind.numeric() {
		text, err := d.text(it, src)
		if err != nil {
			return nil, unmappable
		}
		return text, sound
	}
	var number []byte
	switch {
	case it.kind == kindZoned && len(src) == it.size && it.usage != usageNational:
		number = d.zoned(it, src, d.zero)
	case !it.kind.binary():
		number = d.shown(it, src)
	case len(src) < it.size:
	case it.kind == kindPacked:
		number = d.packed(it, src)
	case it.kind == kindBinary:
		number = d.binary(it, src)
	default:
		number = d.float(it, src)
	}
	switch {
	case number != nil:
		return number, sound
	case d.spec.BlankNumbers && d.unset(src) && (len(src) == 0 || it.kind <= kindPacked):
		return nil, sound
	case len(src) < it.size:
		return nil, missing
	}
	return nil, malformed
}

func (d *decoder) unset(src []byte) bool {
	return len(d.page.TrimRight(src)) == 0 || bytes.Count(src, []byte{0xFF}) == len(src)
}

func (d *decoder) text(it *item, src []byte) ([]byte, error) {
	if it.kind != kindUTF16 {
		return d.page.Field(&d.arena, src, it.kind == kindDBCS)
	}
	start := len(d.arena)
	for i := 0; i < len(src); i += 2 {
		r := rune(-1)
		if i+2 <= len(src) {
			r = rune(binary.BigEndian.Uint16(src[i:]))
		}
		if utf16.IsSurrogate(r) && i+4 <= len(src) {
			if pair := utf16.DecodeRune(r, rune(binary.BigEndian.Uint16(src[i+2:]))); pair != utf8.RuneError {
				r, i = pair, i+2
			}
		}
		if !utf8.ValidRune(r) {
			return nil, &codepage.UnmappableError{Offset: i, Bytes: src[i:min(i+2, len(src))]}
		}
		d.arena = utf8.AppendRune(d.arena, r)
	}
	return codepage.Trim(d.arena[start:]), nil
}

// shown reads a display number that needs preparing: it is edited, in UTF-16, or has lost its final blanks.
func (d *decoder) shown(it *item, src []byte) []byte {
	zero, size := d.zero, it.size
	d.scratch = append(d.scratch[:0], src...)
	if it.usage == usageNational {
		zero, size, d.scratch = '0', size/2, d.scratch[:0]
		for ; len(src) >= 2; src = src[2:] {
			d.scratch = append(d.scratch, byte(min(binary.BigEndian.Uint16(src), 0xFF)))
		}
	}
	for len(d.scratch) < size {
		d.scratch = append(d.scratch, byteOf(' ', zero))
	}
	if it.kind == kindZoned {
		return d.zoned(it, d.scratch, zero)
	}
	return d.edited(it, d.scratch, zero)
}
