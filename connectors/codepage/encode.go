package codepage

import (
	"errors"
	"fmt"
	"unicode/utf8"
)

// twins are the characters to which IBM and Windows give different code points. Either stands in for the other in a
// page that has only one.
var twins = [][2]string{
	{"\u301C", "\uFF5E"}, // wave dash
	{"\u2212", "\uFF0D"}, // minus
	{"\u2014", "\u2015"}, // dash
	{"\u2016", "\u2225"}, // double bar
	{"\u00A6", "\uFFE4"}, // broken bar
	{"\u00A5", `\`},      // yen
	{"\u203E", "~"},      // overline
}

// AppendEncode appends text in the page, ending in the single-byte state. On an error dst comes back at its old length.
func (p *Page) AppendEncode(dst []byte, text string) ([]byte, error) {
	if !utf8.ValidString(text) {
		return dst, errors.New("the text to encode is not UTF-8")
	}
	if p.family == unicode8 {
		return append(dst, text...), nil
	}
	p.reversed.Do(p.reverse)
	out, shifted := dst, false
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		code, ok := p.codes[text[:size]]
		// 1390 and 1399 have single codes for some letters with a mark after them.
		if next, more := utf8.DecodeRuneInString(text[size:]); more > 0 && next >= utf8.RuneSelf {
			if pair, found := p.codes[text[:size+more]]; found {
				code, ok, size = pair, true, size+more
			}
		}
		if !ok {
			return dst, fmt.Errorf("%s has no %#U", p.name, r)
		}
		text = text[size:]
		wide := code > 0xFF
		if p.family == ebcdic && wide != shifted {
			if shifted = wide; shifted {
				out = append(out, shiftOut)
			} else {
				out = append(out, shiftIn)
			}
		}
		if wide {
			out = append(out, byte(code>>8))
		}
		out = append(out, byte(code))
	}
	if shifted {
		out = append(out, shiftIn)
	}
	return out, nil
}

// reverse gives a character that has several codes the one that Windows writes: the lowest, passing over NEC's copy of
// IBM's extensions in CP932.
func (p *Page) reverse() {
	p.codes = map[string]uint16{}
	add := func(text string, code uint16) {
		if _, taken := p.codes[text]; !taken && text != "" {
			p.codes[text] = code
		}
	}
	for code, g := range p.single {
		add(g.String(), uint16(code))
	}
	if p.double == nil {
		return
	}
	for code, g := range p.double {
		if lead := code >> 8; g != 0 && (p.family == ebcdic || lead != 0xED && lead != 0xEE) {
			add(g.String(), uint16(code))
		}
	}
	for _, pair := range twins {
		for side, text := range pair {
			if code, ok := p.codes[text]; ok {
				add(pair[1-side], code)
			}
		}
	}
}
