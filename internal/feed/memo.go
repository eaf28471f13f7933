package feed

import (
	"encoding/binary"
	"strings"
	"unsafe"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A memo holds what one mapper has lately made of short fields. Most columns of a large file have few values, or repeat
// their neighbours', and looking one up costs far less than mapping it again. Its length is a power of two.
type memo []remembered

// memoSize keeps a feed's memos within a core's own cache.
const memoSize = 1 << 10

type remembered struct {
	key  fieldKey
	cell model.Cell
	// text holds the cell's, if it fits.
	text [maxRemembered]byte
}

const maxRemembered = 24

// A fieldKey is equal only for equal fields, and is never zero. Its words overlap to cover a text of any length.
type fieldKey struct{ head, middle, tail, form uint64 }

// find returns where the mapping of a row belongs, or nil if it has no place, and whether it is there. If it is not,
// the caller must keep or drop it.
func (m memo) find(of *mapper, in fields) (r *remembered, found bool) {
	if len(m) == 0 || len(of.inputs) != 1 {
		return nil, false
	}
	field := &in[of.inputs[0]]
	text, n := unsafe.Slice(unsafe.StringData(field.text), len(field.text)), len(field.text)
	key := fieldKey{form: uint64(n)<<2 | 1}
	if field.exact {
		key.form |= 2
	}
	switch {
	case n > maxRemembered:
		return nil, false
	case n >= 8:
		key.head, key.middle, key.tail = binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[n/2-4:]), binary.LittleEndian.Uint64(text[n-8:])
	case n >= 4:
		key.head = uint64(binary.LittleEndian.Uint32(text)) | uint64(binary.LittleEndian.Uint32(text[n-4:]))<<32
	case n > 0:
		key.head = uint64(text[0]) | uint64(text[n/2])<<8 | uint64(text[n-1])<<16
	}
	const golden = 0x9E3779B97F4A7C15
	hash := (key.head + key.tail<<1) * golden
	r = &m[int((hash^hash>>32)*golden>>48)&(len(m)-1)]
	if (r.key.head^key.head)|(r.key.middle^key.middle)|(r.key.tail^key.tail)|(r.key.form^key.form) == 0 {
		return r, true
	}
	r.key = key
	return r, false
}

// keep copies a cell, unless making it failed. It returns that error.
func (r *remembered) keep(cell *model.Cell, err error) error {
	switch {
	case r == nil:
	case err != nil:
		r.key = fieldKey{}
	case len(cell.Text) > len(r.text):
		r.cell = model.Cell{Text: strings.Clone(cell.Text), Units: cell.Units, Set: cell.Set}
	default:
		r.cell = model.Cell{Text: unsafe.String(&r.text[0], copy(r.text[:], cell.Text)), Units: cell.Units, Set: cell.Set}
	}
	return err
}
