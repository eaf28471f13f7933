package feed

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
)

// ReadMovements streams a file's movements to sink, which must copy whatever it keeps.
func (f *Feed) ReadMovements(in io.Reader, corrections Corrections, sink func(*model.Movement) error) (Account, error) {
	s := f.newScanner(corrections)
	movement := &model.Movement{Cells: make([]model.Cell, len(f.values))}
	last := &lastRow{values: make([]lastInput, len(f.values))}
	// A write-off that a file lists twice would count twice.
	writeOffs := map[string]connectors.Place{}
	s.take = func(row *connectors.Row) error {
		if err := f.mapMovement(movement, s.in, last); err != nil {
			last.forget()
			return err
		}
		if movement.Kind.Effect != "" {
			id := model.CanonicalKey(movement.ID)
			if first, repeated := writeOffs[id]; repeated {
				return &fault{found: string(row.Raw), cause: fmt.Sprintf("the line ID %s is already at %s", movement.ID, first)}
			}
			writeOffs[strings.Clone(id)] = row.Place
		}
		movement.Row = row.Place.Number
		s.Tally.movement(f, movement)
		return sink(movement)
	}
	err := s.run(in)
	return s.Account, err
}

// A lastRow holds what each mapper last read. Neighbouring movements share most of their fields, and what a mapper
// made of the same field still stands in the movement.
type lastRow struct {
	date, kind lastInput
	values     []lastInput
}

type lastInput struct {
	text         []byte
	exact, known bool
}

func (l *lastRow) forget() {
	l.date.known, l.kind.known = false, false
	for i := range l.values {
		l.values[i].known = false
	}
}

// repeats reports whether a mapper of one field would read what it last read. If not, it moves the field into memory
// of its own, so that what the mapper makes of it outlives the row.
func (l *lastInput) repeats(m *mapper, in fields) bool {
	if len(m.inputs) != 1 {
		return false
	}
	field := &in[m.inputs[0]]
	if l.known && field.exact == l.exact && field.text == string(l.text) {
		return true
	}
	l.text, l.exact, l.known = append(l.text[:0], field.text...), field.exact, true
	field.text = unsafe.String(unsafe.SliceData(l.text), len(l.text))
	return false
}

func (f *Feed) mapMovement(movement *model.Movement, in fields, last *lastRow) (err error) {
	if movement.ID, err = f.key.required(in); err != nil {
		return err
	}
	if !last.date.repeats(f.date, in) {
		if movement.Date, err = f.date.requiredDay(in); err != nil {
			return err
		}
	}
	if !last.kind.repeats(f.kind, in) {
		if movement.Kind, err = f.movementKind(in); err != nil {
			return unknownKind(err)
		}
	}
	for i, m := range f.values {
		if m == nil || last.values[i].repeats(m, in) {
			continue
		}
		cell := &movement.Cells[i]
		if err := m.cell(cell, in); err != nil {
			return err
		}
		if !cell.Set && f.Type.Required[i] {
			return m.blame(in, fmt.Errorf("it is blank, and a movement needs its %s", m.attribute.Name))
		}
	}
	return nil
}

func (f *Feed) movementKind(in fields) (*model.Kind, error) {
	name, err := f.kind.required(in)
	if err != nil {
		return nil, err
	}
	if kind := f.Type.Kind(name); kind != nil {
		return kind, nil
	}
	return nil, f.kind.blame(in, fmt.Errorf("%s has no kind %q", f.Type.Name, name))
}

func (m *mapper) cell(cell *model.Cell, in fields) (err error) {
	switch m.attribute.Type {
	case model.TypeNumber, model.TypeMoney:
		cell.Units, cell.Set, err = m.scaled(in)
		return err
	case model.TypeReference:
		cell.Text, err = m.reference(in)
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
