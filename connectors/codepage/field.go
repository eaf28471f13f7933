package codepage

import (
	"bytes"
	"encoding/binary"
	"errors"
)

const (
	everyByte        = 0x0101010101010101
	ideographicSpace = "\u3000"
)

// Space returns the byte of a blank.
func (p *Page) Space() byte {
	if p.family == ebcdic {
		return 0x40
	}
	return ' '
}

// TrimRight drops the blanks and zero bytes that pad src.
func (p *Page) TrimRight(src []byte) []byte {
	// A blank has one bit set in both families, so one mask tests for it and for zero.
	other := ^p.Space()
	n := len(src)
	for n >= 8 && binary.LittleEndian.Uint64(src[n-8:])&(uint64(other)*everyByte) == 0 {
		n -= 8
	}
	for n > 0 && src[n-1]&other == 0 {
		n--
	}
	return src[:n]
}

// Unpad drops the blanks and zero bytes at both ends of src, of which lead were at its start.
func (p *Page) Unpad(src []byte) (_ []byte, lead int) {
	src = p.TrimRight(src)
	for other := ^p.Space(); lead < len(src) && src[lead]&other == 0; {
		lead++
	}
	return src[lead:], lead
}

// Padded reports whether Unpad would drop anything.
func (p *Page) Padded(src []byte) bool {
	other := ^p.Space()
	return len(src) > 0 && (src[0]&other == 0 || src[len(src)-1]&other == 0)
}

// Plain reports whether src is ASCII, and so needs no decoding.
func (p *Page) Plain(src []byte) bool { return p.family != ebcdic && isASCII(src) }

// Field decodes a padded field, and trims blanks of either width and zero bytes from both ends. The value is part of
// src where that is plain ASCII; otherwise it is appended to *arena. Double says that the field starts in the
// double-byte state, as PIC G does. An error is an *UnmappableError.
func (p *Page) Field(arena *[]byte, src []byte, double bool) ([]byte, error) {
	src, lead := p.Unpad(src)
	if len(src) == 0 || p.Plain(src) {
		return src, nil
	}
	start := len(*arena)
	out, err := p.decode(*arena, src, double && p.family == ebcdic && p.double != nil)
	if err != nil {
		if bad, ok := errors.AsType[*UnmappableError](err); ok {
			bad.Offset += lead
		}
		return nil, err
	}
	*arena = out
	return Trim(out[start:]), nil
}

// Trim drops blanks of either width and zero bytes from both ends of UTF-8 text.
func Trim(text []byte) []byte {
	for len(text) > 0 {
		switch first, last := text[0], text[len(text)-1]; {
		case last&^' ' == 0:
			text = text[:len(text)-1]
		case first&^' ' == 0:
			text = text[1:]
		case last == ideographicSpace[2] && bytes.HasSuffix(text, []byte(ideographicSpace)):
			text = text[:len(text)-len(ideographicSpace)]
		case first == ideographicSpace[0] && bytes.HasPrefix(text, []byte(ideographicSpace)):
			text = text[len(ideographicSpace):]
		default:
			return text
		}
	}
	return text
}

func isASCII(src []byte) bool {
	var all uint64
	for ; len(src) >= 8; src = src[8:] {
		all |= binary.LittleEndian.Uint64(src)
	}
	for _, b := range src {
		all |= uint64(b)
	}
	return all&(0x80*everyByte) == 0
}
