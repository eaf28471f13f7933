package feed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"
	"golang.org/x/text/width"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
)

// A mapper is a Mapping, ready to run. One that reads a single field allocates nothing for a movement.
type mapper struct {
	*Mapping
	feed      *Feed
	attribute *model.Attribute
	slots     []int
	// inputs are slots, and those of the factor and the divisor.
	inputs     []int
	program    *vm.Program
	through    []*ValueMap
	units      *ValueMap
	times, per *mapper
	mark       byte
	// zeros are the characters of a key that names nothing.
	zeros string
	// verbatim says that it has one field, and no step between that and its type.
	verbatim bool
}

// operands are what an expression may read.
type operands struct {
	Value  string   `expr:"value"`
	Fields []string `expr:"fields"`
}

// A fault is why a row is quarantined.
type fault struct {
	// field and found identify the fault when another delivery repeats it.
	field, found string
	cause        string
	// unstated marks a fault that the stored value of a field which the row keeps may mend.
	unstated bool
}

func (f *fault) Error() string { return f.cause }

// blame returns the fault for an error in the mapper's own fields.
func (m *mapper) blame(in fields, err error) error {
	if err == nil {
		return nil
	}
	return m.faultOf(in, err)
}

func (m *mapper) faultOf(in fields, err error) error {
	if _, already := errors.AsType[*fault](err); already {
		return err
	}
	f := &fault{field: strings.Join(m.Field, "+"), cause: err.Error()}
	if f.field != "" {
		f.cause = f.field + ": " + f.cause
	}
	for _, slot := range m.slots {
		f.found += in[slot].text + "\x00"
		f.unstated = f.unstated || !in[slot].stated
	}
	return f
}

// touches reports whether a row states any of the mapper's inputs.
func (m *mapper) touches(in fields) bool {
	return len(m.inputs) == 0 || slices.ContainsFunc(m.inputs, func(slot int) bool { return in[slot].stated })
}

// text runs the steps that come before the attribute's type is read. Keys get their spelling mended field by field.
func (m *mapper) text(in fields, key bool) (text string, err error) {
	if m.verbatim {
		if text = in[m.slots[0]].text; key {
			return notation.ReadKey(text)
		}
		return text, nil
	}
	if text, err = m.joined(in, key); err != nil {
		return "", err
	}
	if m.program != nil {
		if text, err = m.evaluate(in, text); err != nil {
			return "", err
		}
	}
	return m.translate(text)
}

func (m *mapper) evaluate(in fields, joined string) (string, error) {
	all := operands{Value: joined}
	for _, slot := range m.slots {
		all.Fields = append(all.Fields, in[slot].text)
	}
	result, err := expr.Run(m.program, all)
	text, _ := result.(string)
	return text, err
}

// translate runs the steps from trim_suffix to through.
func (m *mapper) translate(text string) (_ string, err error) {
	if m.TrimSuffix != "" {
		text = strings.TrimSpace(strings.TrimSuffix(text, m.TrimSuffix))
	}
	if text == "" || m.Blank != nil && slices.Contains(m.Blank, text) {
		text = m.Default
	}
	for i, valueMap := range m.through {
		if text != "" && err == nil {
			text, err = valueMap.lookUp(text, i == 0 && len(m.slots) > 1 && m.Join == "/")
		}
	}
	return text, err
}

// joined returns the mapper's fields as one text, which is blank if all of them are.
func (m *mapper) joined(in fields, key bool) (text string, err error) {
	separator, anySet := m.Join, false
	switch {
	case len(m.slots) == 0:
		return m.Value, nil
	case len(m.slots) > 1 && (m.attribute.Type == model.TypeList || m.attribute.Type == model.TypeCoordinates):
		separator = model.ListSeparator
	}
	for i, slot := range m.slots {
		part := in[slot].text
		anySet = anySet || part != ""
		if key || m.Pad != nil {
			if part, err = m.spell(part, i, key); err != nil {
				return "", err
			}
		}
		if i > 0 {
			part = text + separator + part
		}
		text = part
	}
	if !anySet {
		return "", nil
	}
	return text, nil
}

// spell mends the text of the mapper's ith field, and restores its zeros.
func (m *mapper) spell(text string, i int, key bool) (_ string, err error) {
	if key {
		text, err = notation.ReadKey(text)
	}
	if m.Pad != nil && err == nil {
		return notation.Pad(text, m.Pad[i])
	}
	return text, err
}

// value returns the canonical text of the attribute's value, or nothing.
func (m *mapper) value(in fields) (string, error) {
	switch m.attribute.Type {
	case model.TypeNumber, model.TypeMoney:
		units, set, err := m.scaled(in)
		if !set {
			return "", err
		}
		return notation.Number{Units: units, Scale: m.attribute.Places()}.String(), nil
	case model.TypeDate:
		date, err := m.day(in)
		return date.String(), err
	case model.TypeTime:
		text, err := m.appendInstant(nil, in)
		return string(text), err
	case model.TypeReference:
		key, err := m.reference(in)
		if key == "" {
			return "", err
		}
		return model.Reference{Source: m.feed.SourceOf(m.attribute.Name), Key: key}.String(), nil
	case model.TypeList:
		if m.attribute.To != "" {
			text, err := m.references(in)
			return text, m.blame(in, err)
		}
	}
	text, err := m.text(in, m.Pad != nil)
	if text != "" && err == nil {
		if m.Split != "" {
			text = strings.ReplaceAll(text, m.Split, model.ListSeparator)
		}
		text, err = notation.ReadValue(m.attribute, text)
	}
	return text, m.blame(in, err)
}

// required returns a key, or any other text that a row cannot do without.
func (m *mapper) required(in fields) (string, error) {
	text, err := m.text(in, true)
	if err == nil && text == "" {
		err = fmt.Errorf("the %s is blank", m.attribute.Name)
	}
	if err == nil {
		err = m.checkKey(text)
	}
	return text, m.blame(in, err)
}

func (m *mapper) checkKey(key string) error {
	if len(key) > MaxKeyBytes || strings.IndexByte(key, 0) >= 0 {
		return fmt.Errorf("the %s is longer than %d bytes or holds a zero byte", m.attribute.Name, MaxKeyBytes)
	}
	return nil
}

// MaxKeyBytes is the longest that a key or a line ID may be.
const MaxKeyBytes = 255

// reference returns the key of another record. Sources fill the field with zeros where there is none.
func (m *mapper) reference(in fields) (string, error) {
	key, err := m.text(in, true)
	if err == nil {
		err = m.checkKey(key)
	}
	if err != nil || strings.TrimLeft(key, m.zeros) == "" {
		return "", m.blame(in, err)
	}
	return key, nil
}

// references returns a list of references. Each member is read as a reference's field would be.
func (m *mapper) references(in fields) (string, error) {
	var list strings.Builder
	source := m.feed.SourceOf(m.attribute.Name)
	for i := range max(len(m.slots), 1) {
		cell := m.Value
		if len(m.slots) > 0 {
			cell = in[m.slots[i]].text
		}
		for _, member := range m.members(cell) {
			key, err := m.spell(strings.TrimSpace(member), i, true)
			if err == nil {
				key, err = m.translate(key)
			}
			if err = cmp.Or(err, m.checkKey(key)); err != nil {
				return "", err
			}
			if strings.TrimLeft(key, m.zeros) != "" {
				list.WriteString(model.Reference{Source: source, Key: key}.String() + model.ListSeparator)
			}
		}
	}
	return notation.ReadValue(m.attribute, list.String())
}

// members splits a cell of keys. People type the separator in either width.
func (m *mapper) members(cell string) []string {
	if m.Split != "" {
		cell = strings.ReplaceAll(strings.ReplaceAll(cell, m.Split, model.ListSeparator), width.Widen.String(m.Split), model.ListSeparator)
	}
	return strings.Split(cell, model.ListSeparator)
}
