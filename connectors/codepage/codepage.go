// Package codepage converts between UTF-8 and the code pages of mainframes and Japanese PCs. Nothing is ever replaced:
// what a page lacks is an error.
package codepage

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/charmap"
)

// A Page is one code page. It is safe for concurrent use, and Lookup returns the same pointer for all its names.
type Page struct {
	name    string
	aliases []string
	family  family
	fill    func(*Page)

	filled sync.Once
	single [256]glyph
	double *[1 << 16]glyph

	reversed sync.Once
	codes    map[string]uint16
}

type family uint8

const (
	unicode8 family = iota
	// asciiBased pages tell a double-byte character by its first byte.
	asciiBased
	// ebcdic pages put double-byte characters between shift-out and shift-in.
	ebcdic
)

const (
	shiftOut = 0x0E
	shiftIn  = 0x0F
)

var pages = []*Page{
	{name: "UTF-8", aliases: []string{"", "UTF8", "65001", "1208"}, family: unicode8, fill: func(*Page) {}},
	{name: "CP932", aliases: []string{"932", "943", "SHIFTJIS", "SJIS", "31J"}, family: asciiBased, fill: generated("cp932")},
	{name: "ASCII", aliases: []string{"ASCII", "USASCII", "367"}, family: asciiBased, fill: mapped(charmap.ISO8859_1, 128)},
	{name: "ISO-8859-1", aliases: []string{"ISO88591", "LATIN1", "819"}, family: asciiBased, fill: mapped(charmap.ISO8859_1, 256)},
	{name: "Windows-1252", aliases: []string{"1252"}, family: asciiBased, fill: mapped(charmap.Windows1252, 256)},
	{name: "IBM037", aliases: []string{"37", "EBCDIC"}, family: ebcdic, fill: mapped(charmap.CodePage037, 256)},
	{name: "IBM500", aliases: []string{"500"}, family: ebcdic, fill: generated("ibm500")},
	{name: "IBM1047", aliases: []string{"1047"}, family: ebcdic, fill: mapped(charmap.CodePage1047, 256)},
	{name: "IBM1140", aliases: []string{"1140"}, family: ebcdic, fill: mapped(charmap.CodePage1140, 256)},
	// CCSID 290 is the single-byte half of 930. iconv's table of that name has no lower case and widens the kana.
	{name: "IBM290", aliases: []string{"290", "EBCDICJPKANA"}, family: ebcdic, fill: generated("ibm930")},
	{name: "IBM930", aliases: []string{"930", "5026"}, family: ebcdic, fill: generated("ibm930", "ibm300")},
	{name: "IBM939", aliases: []string{"939", "5035"}, family: ebcdic, fill: generated("ibm939", "ibm300")},
	{name: "IBM1390", aliases: []string{"1390"}, family: ebcdic, fill: generated("ibm1390", "ibm16684")},
	{name: "IBM1399", aliases: []string{"1399"}, family: ebcdic, fill: generated("ibm1399", "ibm16684")},
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// Lookup returns the page of a name such as "IBM930", "cp930", "930" or "Shift_JIS". The empty name is UTF-8.
func Lookup(name string) (*Page, error) {
	key := separators.Replace(strings.ToUpper(name))
	for _, prefix := range []string{"X", "CCSID", "IBM", "CP", "MS", "WINDOWS", "0", "0", "0"} {
		if rest := strings.TrimPrefix(key, prefix); rest != "" {
			key = rest
		}
	}
	var names []string
	for _, p := range pages {
		if slices.Contains(p.aliases, key) {
			p.filled.Do(func() { p.fill(p) })
			return p, nil
		}
		names = append(names, p.name)
	}
	return nil, fmt.Errorf("unknown encoding %q; use one of %s", name, strings.Join(names, ", "))
}

// Name returns the page's usual name.
func (p *Page) Name() string { return p.name }

// EBCDIC reports whether the page is a mainframe's. All the others agree with ASCII on bytes below 0x80.
func (p *Page) EBCDIC() bool { return p.family == ebcdic }

// DoubleByte reports whether the page has characters of exactly two bytes, as the Japanese pages do.
func (p *Page) DoubleByte() bool { return p.double != nil }
