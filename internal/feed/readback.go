package feed

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/notation"
)

func (f *Feed) mapperOf(attribute string) *mapper {
	return f.byName[slices.IndexFunc(f.byName, func(m *mapper) bool { return m.attribute.Name == attribute })]
}

// Inputs returns the fields from which the feed makes an attribute that it maps.
func (f *Feed) Inputs(attribute string) (names []string) {
	for _, slot := range f.mapperOf(attribute).inputs {
		names = append(names, f.fields.names[slot])
	}
	return names
}

func (m *mapper) given(text func(field string) string) fields {
	in := make(fields, len(m.feed.fields.names))
	for _, slot := range m.inputs {
		in[slot] = field{text: text(m.feed.fields.names[slot]), stated: true}
	}
	return in
}

// ReadBack returns the value that the feed would make of some fields, for an attribute that it maps.
func (f *Feed) ReadBack(attribute string, text func(field string) string) (string, error) {
	m := f.mapperOf(attribute)
	return m.value(m.given(text))
}

// Factors returns what the feed multiplies and divides an attribute's number by, given some fields.
func (f *Feed) Factors(attribute string, text func(field string) string) (times, per notation.Number, err error) {
	m := f.mapperOf(attribute)
	operand := func(other *mapper) (notation.Number, error) {
		if other == nil {
			return notation.Number{Units: 1}, nil
		}
		return other.operand(m.given(text))
	}
	times, err1 := operand(m.times)
	per, err2 := operand(m.per)
	return times, per, cmp.Or(err1, err2)
}

// Text returns the content of a control file, less its line end.
func (c *Control) Text(count int, at time.Time) string {
	return strings.NewReplacer("{count}", strconv.Itoa(count), "{date}", at.Format("20060102"), "*", "").Replace(c.Line)
}
