package idoc

import (
	"errors"
	"fmt"
	"slices"
)

const (
	// rawField holds the data of a flat segment that has no layout.
	rawField = "SDATA"
	// surplusField holds what a flat record has past the end of its layout, as a later version of a segment does.
	surplusField = "SDATA_REST"
	// top is the parent of the control record and of top-level segments.
	top = -1
)

var errOldRelease = errors.New("EDI_DC is the control record of release 3; set the SAP port to release 4 record types")

// A document is the IDoc being read. Both forms fill it, so that twins cannot differ in anything that follows.
type document struct {
	layouts *catalogue
	wanted  wants
	// root is the name of the XML element around the IDoc.
	root string
	// segments starts with the control record. A parent precedes its children.
	segments []segment
	flaws    []flaw
	// text backs the values.
	text []byte

	rowBuffers
}

type segment struct {
	*layout
	parent, depth int
	// fields leaves out the blank ones.
	fields []field
	// path is the segment's own, and prefix the one that its children's start with.
	path, prefix string
}

type field struct {
	name  string
	value []byte
}

// A flaw becomes a fault once its segment has a path.
type flaw struct {
	segment  int
	field    string
	cause    string
	encoding bool
}

func newDocument(layouts *catalogue, wanted wants) *document {
	return &document{layouts: layouts, wanted: wanted, text: make([]byte, 0, 1024), rowBuffers: newRowBuffers()}
}

func (d *document) reset() {
	d.segments, d.flaws, d.text = d.segments[:0], d.flaws[:0], d.text[:0]
}

// addSegment returns the index of a new segment.
func (d *document) addSegment(l *layout, parent int) (int, error) {
	n, depth := len(d.segments), 1
	if parent != top {
		depth += d.segments[parent].depth
	}
	switch {
	case n > maxSegments:
		return 0, fmt.Errorf("the IDoc has more than the limit of %d segments; have the sender split it", maxSegments)
	case depth > maxDepth:
		return 0, fmt.Errorf("%s is nested deeper than the limit of %d levels", l.typ, maxDepth)
	}
	d.segments = slices.Grow(d.segments, 1)[:n+1]
	d.segments[n] = segment{layout: l, parent: parent, depth: depth, fields: slices.Grow(d.segments[n].fields[:0], 16)}
	return n, nil
}

// addField gives a segment the value that d.text holds from start onwards, less its padding.
func (d *document) addField(segment int, name string, start int) {
	value := trimRight(d.text[start:])
	if name != rawField && name != surplusField {
		value = trimLeft(value)
	}
	if s := &d.segments[segment]; len(value) > 0 {
		s.fields = append(s.fields, field{name, slices.Clip(value)})
	}
}

// addFlaw keeps the first hundred flaws, which say all that a person needs.
func (d *document) addFlaw(f flaw) {
	if len(d.flaws) < 100 {
		d.flaws = append(d.flaws, f)
	}
}

func (s *segment) value(name string) []byte {
	for i := range s.fields {
		if s.fields[i].name == name {
			return s.fields[i].value
		}
	}
	return nil
}

// bounded returns a cache, or an empty one once a file of ever new names has filled it.
func bounded[V any](cache map[string]V) map[string]V {
	if len(cache) > 4096 {
		return map[string]V{}
	}
	return cache
}

// emptied clears a map, and lets go of one that a large IDoc made slow to clear.
func emptied[K comparable](m map[K]int) map[K]int {
	if m == nil || len(m) > 256 {
		return map[K]int{}
	}
	clear(m)
	return m
}
