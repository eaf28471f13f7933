package feed

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A maker maps rows to movements, for one goroutine.
type maker struct {
	movement model.Movement
	// date and kind are the cells of the day and of the position among the type's kinds.
	date, kind model.Cell
	fillers    []filler
}

// newMaker returns a maker. Memos pay only where it will see many rows.
func (f *Feed) newMaker(memos bool) *maker {
	k := &maker{movement: model.Movement{Cells: make([]model.Cell, len(f.values))}}
	add := func(m *mapper, cell *model.Cell, fill func(*model.Cell, fields) error) {
		k.fillers = append(k.fillers, newFiller(m, cell, memos, fill))
	}
	add(f.date, &k.date, f.dateCell)
	add(f.kind, &k.kind, f.kindCell)
	for i, m := range f.values {
		if m == nil {
			continue
		}
		var made []byte
		add(m, &k.movement.Cells[i], func(cell *model.Cell, in fields) error {
			err := m.cell(cell, in, &made)
			if err == nil && !cell.Set && f.Type.Required[i] {
				err = m.blame(in, fmt.Errorf("it is blank, and a movement needs its %s", m.attribute.Name))
			}
			return err
		})
	}
	return k
}

// make returns a row's movement, which is valid until the next row.
func (k *maker) make(f *Feed, in fields) (_ *model.Movement, err error) {
	if k.movement.ID, err = f.key.required(in); err != nil {
		return nil, err
	}
	if err := fillCells(k.fillers, in); err != nil {
		return nil, err
	}
	k.movement.Date, k.movement.Kind = model.Date(k.date.Units), f.Type.Kinds[k.kind.Units]
	return &k.movement, nil
}

func (f *Feed) dateCell(cell *model.Cell, in fields) error {
	date, err := f.date.requiredDay(in)
	cell.Units = int64(date)
	return err
}

func (f *Feed) kindCell(cell *model.Cell, in fields) error {
	name, err := f.kind.required(in)
	if err != nil {
		return unknownKind(err)
	}
	if cell.Units = int64(slices.Index(f.Type.Kinds, f.Type.Kind(name))); cell.Units < 0 {
		return unknownKind(f.kind.blame(in, fmt.Errorf("%s has no kind %q", f.Type.Name, name)))
	}
	return nil
}

// cell maps a value. Made holds a text that is no part of a field.
func (m *mapper) cell(cell *model.Cell, in fields, made *[]byte) (err error) {
	switch m.attribute.Type {
	case model.TypeNumber, model.TypeMoney:
		cell.Units, cell.Set, err = m.scaled(in)
		return err
	case model.TypeReference:
		cell.Text, err = m.reference(in)
	case model.TypeTime:
		*made, err = m.appendInstant((*made)[:0], in)
		cell.Text = unsafe.String(unsafe.SliceData(*made), len(*made))
	default:
		cell.Text, err = m.value(in)
	}
	cell.Set = cell.Text != ""
	return err
}

func unknownKind(err error) error {
	var f *fault
	if errors.As(err, &f) {
		f.cause = "unknown movement kind in " + f.cause
	}
	return err
}
