package feed

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/nayose-mdm/nayose/domain/notation"
)

// scaled returns a number in units of the attribute's last decimal place.
func (m *mapper) scaled(in fields) (units int64, set bool, err error) {
	n, set, err := m.number(in)
	if set && err == nil {
		units, err = n.At(m.attribute.Places())
	}
	return units, set && err == nil, m.blame(in, err)
}

func (m *mapper) number(in fields) (n notation.Number, set bool, err error) {
	text, err := m.text(in, false)
	if text == "" || err != nil {
		return n, false, err
	}
	mark := m.mark
	if len(m.slots) == 0 || m.through != nil || in[m.slots[0]].exact {
		mark = '.'
	}
	if m.units != nil {
		n, err = m.withUnit(text, mark)
	} else {
		n, err = notation.ReadNumber(text, mark, m.attribute.Places())
	}
	var operand notation.Number
	if m.times != nil && err == nil && n.Units != 0 {
		if operand, err = m.times.operand(in); err == nil {
			n, err = n.Times(operand)
		}
	}
	if m.per != nil && err == nil && n.Units != 0 {
		if operand, err = m.per.operand(in); err == nil {
			n, err = n.Per(operand, m.attribute.Places())
		}
	}
	return n, true, err
}

// checkOperands reads the factor and the divisor of a row that keeps the number itself. They will meet the stored
// number when the record is folded, which is too late to quarantine the row.
func (m *mapper) checkOperands(in fields) error {
	if slices.ContainsFunc(m.slots, func(slot int) bool { return in[slot].stated }) {
		return nil
	}
	for _, other := range [2]*mapper{m.times, m.per} {
		if other != nil {
			if _, _, err := other.number(in); err != nil {
				return other.blame(in, err)
			}
		}
	}
	return nil
}

func (m *mapper) operand(in fields) (notation.Number, error) {
	n, set, err := m.number(in)
	if err == nil && !set {
		err = fmt.Errorf("it is blank, and %s needs it", m.attribute.Name)
	}
	return n, m.blame(in, err)
}

// figureOf returns a number without its unit, if the mapping has units.
func (m *mapper) figureOf(text string) string {
	if m.units == nil {
		return text
	}
	return strings.TrimRightFunc(text, func(r rune) bool { return !unicode.IsDigit(r) })
}

func (m *mapper) withUnit(text string, mark byte) (notation.Number, error) {
	figure := m.figureOf(text)
	n, err := notation.ReadNumber(figure, mark, m.attribute.Places())
	if err != nil {
		return n, fmt.Errorf("%q is not a number with a unit: %w", text, err)
	}
	factorText, err := m.units.lookUp(text[len(figure):], false)
	if err != nil {
		return n, fmt.Errorf("the unit of %q: %w", text, err)
	}
	factor, err := notation.ReadNumber(factorText, '.', 0)
	if err != nil {
		return n, err
	}
	return n.Times(factor)
}
