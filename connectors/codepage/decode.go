package codepage

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf8"
)

// An UnmappableError reports bytes that are no character of a page, or only half of one.
type UnmappableError struct {
	// Offset counts from 0 in the bytes that were given.
	Offset int
	Bytes  []byte
}

func (e *UnmappableError) Error() string {
	return fmt.Sprintf("% X at byte %d is not a character of the code page", e.Bytes, e.Offset)
}

func unmappable(src []byte, at, size int) error {
	return &UnmappableError{Offset: at, Bytes: bytes.Clone(src[at:min(at+size, len(src))])}
}

// AppendDecode appends one field or line as UTF-8. It starts in the single-byte state, and needs no final shift-in.
// On an error, which is an *UnmappableError, dst comes back at its old length. All of dst's spare capacity may be
// written to.
func (p *Page) AppendDecode(dst, src []byte) ([]byte, error) {
	return p.decode(dst, src, false)
}

func appendValid(dst, src []byte) ([]byte, error) {
	if utf8.Valid(src) {
		return append(dst, src...), nil
	}
	for at := 0; ; {
		r, size := utf8.DecodeRune(src[at:])
		if r == utf8.RuneError && size == 1 {
			return dst, unmappable(src, at, 1)
		}
		at += size
	}
}

func (p *Page) decode(dst, src []byte, shifted bool) ([]byte, error) {
	if p.family == unicode8 {
		return appendValid(dst, src)
	}
	// No byte gives more than three of UTF-8, and a glyph is stored whole.
	out := slices.Grow(dst, 3*len(src)+8)
	n := len(out)
	out = out[:cap(out)]
	for i := 0; i < len(src); i++ {
		b := src[i]
		g := p.single[b]
		if shifted || g == 0 {
			switch {
			case p.double == nil:
				return dst, unmappable(src, i, 1)
			case p.family == ebcdic && (b == shiftOut || b == shiftIn):
				shifted = b == shiftOut
				continue
			case p.family == ebcdic && !shifted, i+1 == len(src):
				return dst, unmappable(src, i, 1)
			}
			if g = p.double[uint16(b)<<8|uint16(src[i+1])]; g == 0 {
				return dst, unmappable(src, i, 2)
			}
			i++
		}
		binary.LittleEndian.PutUint64(out[n:], uint64(g))
		n += g.size()
	}
	return out[:n], nil
}
