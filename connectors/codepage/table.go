package codepage

import (
	"embed"
	"encoding/binary"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

//go:generate go run generate.go

//go:embed tables/*.txt
var tables embed.FS

// A glyph holds the UTF-8 of one code in its low bytes and their count in its top byte, so that decoding is one load
// and one store. It has room for the codes that stand for two code points. Zero is no character.
type glyph uint64

func newGlyph(text string) glyph {
	var b [8]byte
	b[7] = byte(copy(b[:7], text))
	return glyph(binary.LittleEndian.Uint64(b[:]))
}

func (g glyph) size() int { return int(g >> 56) }

func (g glyph) String() string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(g))[:g.size()])
}

// generated fills a page from tables. A line is four hex digits and then either "+" and the quoted characters of that
// code and those after it, or "=" and the quoted text of that code alone.
func generated(names ...string) func(*Page) {
	return func(p *Page) {
		for _, name := range names {
			for line := range strings.Lines(string(must(tables.ReadFile("tables/" + name + ".txt")))) {
				if line[0] == '#' {
					continue
				}
				code := must(strconv.ParseUint(line[:4], 16, 16))
				text := must(strconv.Unquote(strings.TrimSpace(line[5:])))
				if line[4] == '=' {
					p.set(code, text)
					continue
				}
				for char := range strings.SplitSeq(text, "") {
					p.set(code, char)
					code++
				}
			}
		}
	}
}

// mapped fills a page from the first count bytes of one of x/text's.
func mapped(m *charmap.Charmap, count uint64) func(*Page) {
	return func(p *Page) {
		for code := range count {
			if r := m.DecodeByte(byte(code)); r != utf8.RuneError {
				p.set(code, string(r))
			}
		}
	}
}

func (p *Page) set(code uint64, text string) {
	if code <= 0xFF {
		p.single[code] = newGlyph(text)
		return
	}
	if p.double == nil {
		p.double = new([1 << 16]glyph)
	}
	p.double[code] = newGlyph(text)
}

// must is for the embedded tables, every code of which the tests read.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
