package copybook

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
)

// A writer follows IBM's conventions wherever the spec is silent, and GnuCOBOL's signs and byte order in ASCII.
type writer struct {
	*format
	slots  []slot
	others []string
	// blank is a record in which the fields that are not given are blank or zero.
	blank   []byte
	lineEnd string
}

// A slot is one field in one member of each array that holds it.
type slot struct {
	*item
	full string
	at   int
}

func (s slot) overlaps(other slot) bool { return s.at < other.at+other.size && other.at < s.at+s.size }

// appendSlots lists an item's fields, each REDEFINES after its target. Shift is how far the member lies behind the first.
func (it *item) appendSlots(slots []slot, shift int, indexes []int) []slot {
	for member := range max(1, it.occurs) {
		at, within := shift+member*it.size, indexes
		if it.occurs > 0 {
			within = append(slices.Clip(indexes), member+1)
		}
		if it.isField() {
			slots = append(slots, slot{it, it.fullName(within), it.offset + at})
		}
		for _, child := range it.children {
			for _, view := range child.views() {
				slots = view.appendSlots(slots, at, within)
			}
		}
	}
	return slots
}

// maxBlock is the longest block that z/OS writes without the large block interface.
const maxBlock, descriptorSize = 32760, 4

func (f *format) variableLength() bool { return f.spec.Recfm == recfmV || f.spec.Recfm == recfmVB }

func (f *format) Writer(fields []string, style connectors.Style) (connectors.Writer, error) {
	l := f.layouts[0]
	switch {
	case f.ends.Any() || f.spec.HeaderBytes+f.spec.TrailerBytes > 0:
		return nil, record.ErrEnds
	case l.root.varies:
		return nil, errors.New("a record with OCCURS DEPENDING ON cannot be written")
	case f.length(l) < l.root.size:
		return nil, fmt.Errorf("record_length is %d, and the copybook needs %d bytes", f.length(l), l.root.size)
	case f.variableLength() && l.root.size > maxBlock-2*descriptorSize:
		return nil, fmt.Errorf("a V or VB record holds at most %d bytes", maxBlock-2*descriptorSize)
	case f.spec.Recfm == recfmText && style.LineEnd == "":
		return nil, errors.New("recfm text needs a line end")
	}
	w, all := &writer{format: f, blank: record.Blanks(f.page, f.length(l))}, l.root.appendSlots(nil, 0, nil)
	if f.spec.Recfm == recfmText {
		w.lineEnd = style.LineEnd
	}
	for _, name := range fields {
		if err := l.has(name); err != nil {
			return nil, err
		}
		s := all[slices.IndexFunc(all, func(s slot) bool { return s.full == name })]
		if !s.writable() {
			return nil, fmt.Errorf("%s is an edited, floating-point or national number, which cannot be written", name)
		}
		if i := slices.IndexFunc(w.slots, s.overlaps); i >= 0 {
			return nil, fmt.Errorf("%s and %s share their bytes; write only one", w.slots[i].full, name)
		}
		w.slots = append(w.slots, s)
	}
	taken := slices.Clone(w.slots)
	for _, s := range all {
		if slices.ContainsFunc(taken, s.overlaps) {
			continue
		}
		taken, w.others = append(taken, s), append(w.others, s.full)
		if s.kind == kindFloat {
			clear(w.blank[s.at:][:s.size])
		} else if s.writable() {
			if err := w.put(w.blank, s, connectors.Cell{}); err != nil {
				return nil, err
			}
		}
	}
	return w, nil
}

func (it *item) writable() bool {
	return it.kind != kindEdited && it.kind != kindFloat && (it.kind != kindZoned || it.usage != usageNational)
}

func (w *writer) Others() []string { return w.others }

func (w *writer) Record(cells []connectors.Cell) ([]byte, error) {
	data := slices.Clone(w.blank)
	for i, s := range w.slots {
		if err := w.put(data, s, cells[i]); err != nil {
			return nil, err
		}
	}
	return data, nil
}

func (w *writer) File(records [][]byte, _ connectors.Stamp) ([]byte, error) {
	if !w.variableLength() {
		return record.Join(w.page, records, w.lineEnd)
	}
	var file []byte
	for block := range slices.Chunk(records, (maxBlock-descriptorSize)/(descriptorSize+len(w.blank))) {
		if w.spec.Recfm == recfmVB {
			file = w.appendDescriptor(file, len(block)*(descriptorSize+len(w.blank)))
		}
		for _, data := range block {
			file = append(w.appendDescriptor(file, len(data)), data...)
		}
	}
	return file, nil
}

func (w *writer) appendDescriptor(dst []byte, length int) []byte {
	form := descriptors[max(0, slices.Index(descriptorNames, w.spec.RDW))]
	if !form.Exclusive {
		length += descriptorSize
	}
	if form.LittleEndian {
		return binary.LittleEndian.AppendUint16(append(dst, 0, 0), uint16(length))
	}
	return append(binary.BigEndian.AppendUint16(dst, uint16(length)), 0, 0)
}
