package feed

import (
	"encoding/binary"
	"unsafe"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A filler fills one cell of each row. Most columns of a large file repeat their neighbours' values or have few, so it
// remembers what its mapper has made of short fields.
type filler struct {
	// last is the key of the field whose mapping still stands in the cell, and text holds that mapping's text.
	last fieldKey
	cell *model.Cell
	text []byte
	// slot is that of the mapper's only input, or -1.
	slot int
	// memo holds mappings of the shortest fields, or is nil. Doubt grows with its misses and shrinks with its hits.
	memo  *[1 << memoBits]remembered
	doubt int
	make  func(cell *model.Cell, in fields) error
}

const (
	memoBits = 10
	// maxDoubt is where a memo is given up, since missing it costs room in the cache.
	maxDoubt = 16 << memoBits
)

// A fieldKey is equal only for equal fields of up to 24 bytes, and is never zero. Its words overlap to cover the text.
type fieldKey struct{ head, middle, tail, form uint64 }

// remembered is the cell of a field of up to 8 bytes, in half a line of the cache.
type remembered struct {
	head       uint64
	units      int64
	form, size uint8
	set        bool
	text       [13]byte
}

func newFiller(m *mapper, cell *model.Cell, memo bool, fill func(*model.Cell, fields) error) filler {
	f := filler{cell: cell, slot: -1, make: fill}
	if len(m.inputs) == 1 {
		if f.slot = m.inputs[0]; memo {
			f.memo = new([1 << memoBits]remembered)
		}
	}
	return f
}

// fillCells runs each filler whose field is not the one that it last read.
func fillCells(fillers []filler, in fields) error {
	for i := range fillers {
		f := &fillers[i]
		var key fieldKey
		if f.slot >= 0 {
			field := &in[f.slot]
			text, n := unsafe.Slice(unsafe.StringData(field.text), len(field.text)), len(field.text)
			if key.form = uint64(n)<<2 | 1; field.exact {
				key.form |= 2
			}
			switch words := binary.LittleEndian; {
			case n > 24:
				key.form = 0
			case n > 8:
				key.head, key.middle, key.tail = words.Uint64(text), words.Uint64(text[n/2-4:]), words.Uint64(text[n-8:])
			case n >= 4:
				key.head = uint64(words.Uint32(text)) | uint64(words.Uint32(text[n-4:]))<<32
			case n > 0:
				key.head = uint64(text[0]) | uint64(text[n/2])<<8 | uint64(text[n-1])<<16
			}
		}
		if last := &f.last; (key.head^last.head)|(key.middle^last.middle)|(key.tail^last.tail)|(key.form^last.form) == 0 && key.form != 0 {
			continue
		}
		f.last = key
		if err := f.fill(in); err != nil {
			f.last.form = 0
			return err
		}
	}
	return nil
}

// fill maps the field whose key is last.
func (f *filler) fill(in fields) error {
	cell, head, form := f.cell, f.last.head, f.last.form
	var r *remembered
	if f.memo != nil && form != 0 && form>>2 <= 8 {
		const golden = 0x9E3779B97F4A7C15
		if r = &f.memo[(head^head>>29)*golden>>(64-memoBits)]; r.head == head && r.form == uint8(form) {
			cell.Text, cell.Units, cell.Set = unsafe.String(&r.text[0], r.size), r.units, r.set
			f.doubt = max(f.doubt-4, 0)
			return nil
		}
		if f.doubt++; f.doubt > maxDoubt {
			f.memo = nil
		}
	}
	if err := f.make(cell, in); err != nil || form == 0 {
		return err
	}
	if r != nil && len(cell.Text) <= len(r.text) {
		r.head, r.form, r.units, r.set, r.size = head, uint8(form), cell.Units, cell.Set, uint8(copy(r.text[:], cell.Text))
	}
	f.text = append(f.text[:0], cell.Text...)
	cell.Text = unsafe.String(unsafe.SliceData(f.text), len(f.text))
	return nil
}
