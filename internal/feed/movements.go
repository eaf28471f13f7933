package feed

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
)

// ReadMovements streams a file's movements to sink, which must copy whatever it keeps.
func (f *Feed) ReadMovements(in io.Reader, corrections Corrections, sink func(*model.Movement) error) (Account, error) {
	s := f.newScanner(corrections)
	movement := &model.Movement{Cells: make([]model.Cell, len(f.values))}
	// A write-off that a file lists twice would count twice.
	writeOffs := map[string]connectors.Place{}
	s.take = func(row *connectors.Row) error {
		if err := f.mapMovement(movement, s.in); err != nil {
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
		return sink(movement)
	}
	err := s.run(in)
	return s.Account, err
}

func (f *Feed) mapMovement(movement *model.Movement, in fields) (err error) {
	if movement.ID, err = f.key.required(in); err != nil {
		return err
	}
	if movement.Date, err = f.date.requiredDay(in); err != nil {
		return err
	}
	kind, err := f.kind.required(in)
	if err != nil {
		return unknownKind(err)
	}
	if movement.Kind = f.Type.Kind(kind); movement.Kind == nil {
		return unknownKind(f.kind.blame(in, fmt.Errorf("%s has no kind %q", f.Type.Name, kind)))
	}
	for i, m := range f.values {
		if m == nil {
			continue
		}
		cell := &movement.Cells[i]
		switch m.attribute.Type {
		case model.TypeNumber, model.TypeMoney:
			cell.Units, cell.Set, err = m.scaled(in)
		case model.TypeReference:
			cell.Text, err = m.reference(in)
			cell.Set = cell.Text != ""
		default:
			cell.Text, err = m.value(in)
			cell.Set = cell.Text != ""
		}
		if err == nil && !cell.Set && f.Type.Required[i] {
			err = m.blame(in, fmt.Errorf("it is blank, and a movement needs its %s", m.attribute.Name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func unknownKind(err error) error {
	var f *fault
	if errors.As(err, &f) {
		f.cause = "unknown movement kind in " + f.cause
	}
	return err
}
