package idoc

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/nayose-mdm/nayose/connectors/codepage"
)

// A unit is what the positions of a flat record count.
type unit uint8

const (
	inBytes unit = iota
	// inCharacters counts as SAP does, in UTF-16 code units: a kanji outside the BMP takes two positions.
	inCharacters
	// inCodePoints counts as most other programs do, and differs from inCharacters only outside the BMP.
	inCodePoints
	units
)

func (u unit) String() string {
	if u == inBytes {
		return "bytes"
	}
	return "characters"
}

// A grid is a record divided into positions.
type grid struct {
	// cells has the first byte of each position.
	cells []byte
	// at has the offset of each position and of the end, and is nil where they are bytes.
	at []int32
}

func (g grid) offset(position int) int {
	position = min(position, len(g.cells))
	if g.at == nil {
		return position
	}
	return int(g.at[position])
}

func isLeadByte(b byte) bool { return 0x81 <= b && b <= 0x9F || 0xE0 <= b && b <= 0xFC }

// offsets settles which unit a file counts in. Under the wrong one, every field after some Japanese text is shifted.
type offsets struct {
	page   *codepage.Page
	unit   unit
	stated bool
	// lead is by how much the records so far fit the unit better than the other one.
	lead int
	// relied says that a record has been read which the other unit would have read differently.
	relied bool
	grids  [units]grid
}

// Evidence for a unit. Only what is decisive overturns a default or contradicts the configuration.
const (
	slight   = 1
	decisive = 2
	certain  = 40
)

func newOffsets(page *codepage.Page, stated string) offsets {
	o := offsets{page: page, unit: inCharacters, stated: stated != ""}
	if stated == inBytes.String() || stated == "" && page.DoubleByte() {
		o.unit = inBytes
	}
	return o
}

// measure divides a record. The grid is valid until the next call for its unit.
func (o *offsets) measure(record []byte, u unit) grid {
	if u == inBytes || o.page != utf8Page && !o.page.DoubleByte() || asciiPrefix(record) == len(record) {
		return grid{cells: record}
	}
	cells, at := o.grids[u].cells[:0], o.grids[u].at[:0]
	for i := 0; i < len(record); i++ {
		b := record[i]
		cells, at = append(cells, b), append(at, int32(i))
		switch {
		case b < utf8.RuneSelf:
		case o.page == utf8Page:
			_, size := utf8.DecodeRune(record[i:])
			if i += size - 1; size == 4 && u == inCharacters {
				cells, at = append(cells, b), append(at, int32(i+1))
			}
		case isLeadByte(b):
			i++
		}
	}
	o.grids[u] = grid{cells, append(at, int32(len(record)))}
	return o.grids[u]
}

// A frame places a layout in a record.
type frame struct {
	*layout
	// base is the position of the first column, and size that of the longest record.
	base, size int
	// whole says that the record's end is known to be the one that the sender wrote.
	whole bool
}

// fit scores how much a grid looks like a record of the layout: values start where fields do, the record ends where
// one should, the language is one, and Japanese text neither crosses into the next field nor lands in a code.
func (f frame) fit(g grid) int {
	score, cells := 0, g.cells
	switch full := f.whole && len(cells) == f.base+f.length(); {
	case len(cells) == f.size, full && cells[len(cells)-1] == ' ':
		score += decisive + slight
	// A record that has lost its trailing blanks can have any length.
	case full:
		score += slight
	}
	for _, c := range f.columns {
		i := f.base + c.start
		if i >= len(cells) {
			break
		}
		if i < 2 {
			continue
		}
		value := cells[i:min(f.base+c.end, len(cells))]
		if cells[i] != ' ' && cells[i-1] == ' ' && cells[i-2] == ' ' {
			score += decisive
		}
		if c.name == "SPRAS_ISO" && languages[string(value)] != "" {
			score += decisive
		}
		if cells[i] >= utf8.RuneSelf && cells[i-1] != ' ' && cells[i-1]|cells[i-2] >= utf8.RuneSelf {
			score -= slight
		}
		if c.end-c.start <= 4 && asciiPrefix(value) < len(value) {
			score -= decisive
		}
	}
	return score
}

// agree reports whether all units read the same values, because nothing follows the field that holds the first
// character outside ASCII.
func (f frame) agree(record []byte) bool {
	first := asciiPrefix(record) - f.base
	for _, c := range f.columns {
		if first < c.end {
			return len(trimRight(record))-f.base <= c.end
		}
	}
	return true
}

// divide returns the grid by which to read a record, or refuses a record that counts in the other unit.
func (o *offsets) divide(record []byte, f frame) (grid, error) {
	byBytes := grid{cells: record}
	if o.unit == inBytes && o.lead >= certain {
		return byBytes, nil
	}
	byCharacters := o.measure(record, inCharacters)
	if byCharacters.at == nil {
		return byBytes, nil
	}
	if o.page == utf8Page && !utf8.Valid(record) {
		// Bytes of another code page say nothing of the unit, and get a fault of their own.
		return o.measure(record, o.unit), nil
	}
	if o.page == utf8Page && slices.ContainsFunc(trimRight(record), func(b byte) bool { return b >= 0xF0 }) {
		if g := o.measure(record, inCodePoints); f.fit(g) > f.fit(byCharacters) {
			byCharacters = g
		}
	}
	grids := [...]grid{inBytes: byBytes, inCharacters: byCharacters}
	if o.lead >= certain || f.agree(record) {
		return grids[o.unit], nil
	}
	other := inBytes + inCharacters - o.unit
	o.lead += f.fit(grids[o.unit]) - f.fit(grids[other])
	switch {
	case o.lead <= -decisive && !o.stated && !o.relied:
		o.unit, o.lead = other, -o.lead
	case o.lead <= -decisive:
		return grids[other], fmt.Errorf("the fields of %s line up when counted in %s, not in %s; set offsets to %[2]s",
			f.typ, other, o.unit)
	// Only a Unicode system writes UTF-8, but either kind writes Shift-JIS, so there a tie settles nothing.
	case !o.stated && (o.lead < 0 || o.lead == 0 && o.page != utf8Page):
		return grids[other], fmt.Errorf("the fields of %s may be counted in characters or in bytes; set offsets to "+
			"characters if the SAP system is a Unicode one, and to bytes if not", f.typ)
	}
	o.relied = true
	return grids[o.unit], nil
}
