package feed

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/nayose-mdm/nayose/connectors"
)

// A fieldSet is the fields that a feed reads. Mappers name them by position, which is called a slot.
type fieldSet struct {
	names []string
	// bySegment finds a slot by the segment's path and the field's name. Only IDocs have paths, so each name is
	// entered both whole under the empty path and split at its last dot.
	bySegment map[string]map[string]int
	// slotsOf lists the slots in each member of bySegment.
	slotsOf map[string][]int
}

func (s *fieldSet) add(name string) int {
	if slot := slices.Index(s.names, name); slot >= 0 {
		return slot
	}
	slot := len(s.names)
	s.names = append(s.names, name)
	s.enter("", name, slot)
	if dot := strings.LastIndexByte(name, '.'); dot > 0 {
		s.enter(name[:dot], name[dot+1:], slot)
	}
	return slot
}

func (s *fieldSet) enter(path, name string, slot int) {
	if s.bySegment == nil {
		s.bySegment, s.slotsOf = map[string]map[string]int{}, map[string][]int{}
	}
	if s.bySegment[path] == nil {
		s.bySegment[path] = map[string]int{}
	}
	s.bySegment[path][name], s.slotsOf[path] = slot, append(s.slotsOf[path], slot)
}

// A field is one slot's value.
type field struct {
	text string
	// exact says that the text came from a numeric type, so no locale applies.
	exact bool
	// stated is false where a delta leaves the stored value as it is.
	stated bool
}

// fields are the values of a row, or of a record's rows so far, by slot.
type fields []field

// A binder fills fields from a connector's rows.
type binder struct {
	set *fieldSet
	// shapes holds, for each segment position, how the last row's names were bound.
	shapes []shape
}

type shape struct {
	path  string
	names []string
	// columns pairs each slot of the segment with its position in names, or -1.
	columns []column
}

type column struct{ slot, position int }

// bind fills in from a row. The texts point into the connector's buffer, and die with the row.
func (b *binder) bind(in fields, row *connectors.Row) {
	if len(row.Segments) != 1 || row.Segments[0].Path != "" {
		clear(in)
	}
	for i := range row.Segments {
		segment := &row.Segments[i]
		values, kinds := segment.Values, segment.Kinds
		for _, c := range b.shape(i, segment).columns {
			if c.position < 0 {
				in[c.slot] = field{stated: true}
				continue
			}
			kind, value := connectors.Text, values[c.position]
			if kinds != nil {
				kind = kinds[c.position]
			}
			if kind == connectors.Keep {
				in[c.slot] = field{}
				continue
			}
			f := &in[c.slot]
			f.text, f.exact, f.stated = unsafe.String(unsafe.SliceData(value), len(value)), kind == connectors.Number, true
		}
	}
}

func (b *binder) shape(position int, segment *connectors.Segment) *shape {
	if position == len(b.shapes) {
		b.shapes = append(b.shapes, shape{})
	}
	s := &b.shapes[position]
	if s.path == segment.Path && len(s.names) == len(segment.Names) && len(s.names) > 0 && &s.names[0] == &segment.Names[0] {
		return s
	}
	s.path, s.names, s.columns = segment.Path, segment.Names, s.columns[:0]
	for name, slot := range b.set.bySegment[segment.Path] {
		s.columns = append(s.columns, column{slot, slices.Index(segment.Names, name)})
	}
	return s
}
