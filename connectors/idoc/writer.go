package idoc

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
)

// A writer makes one IDoc in XML of each record. Every field of a written segment that it is not given is "/".
type writer struct {
	layouts *catalogue
	top     branch
	control map[string]string
}

// A branch is one segment of each IDoc.
type branch struct {
	*layout
	// step is its type with its key, as a path has it.
	step string
	// keyed has the fields that its key gives, and cells the position of each field that a record gives.
	keyed    map[string]string
	cells    map[string]int
	children []*branch
}

// replace is the message function that sets a segment's fields, whether or not the receiver has it yet.
const replace = "005"

func (f *format) Writer(fields []string, style connectors.Style) (connectors.Writer, error) {
	if _, err := parseWants(fields, f.layouts); err != nil {
		return nil, err
	}
	w := &writer{layouts: f.layouts, top: branch{layout: &layout{}}, control: map[string]string{"DIRECT": "2", "SNDPRT": "LS", "RCVPRT": "LS"}}
	for i, name := range fields {
		dot := strings.LastIndexByte(name, '.')
		b, err := &w.top, error(nil)
		for step := range strings.SplitSeq(name[:dot], ".") {
			if b, err = w.descend(b, step, 0); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		if !b.has(name[dot+1:]) {
			return nil, fmt.Errorf("the layout of %s has no field %s", b.typ, name[dot+1:])
		}
		b.cells[name[dot+1:]] = i
	}
	maps.Copy(w.control, style.Control)
	for name := range style.Control {
		if !f.layouts.ofType(controlType).has(name) || slices.Contains([]string{"DOCNUM", "CREDAT", "CRETIM"}, name) {
			return nil, fmt.Errorf("%s is no field of the control record that can be set", name)
		}
	}
	for _, name := range []string{"IDOCTYP", "MESTYP", "SNDPOR", "SNDPRN", "RCVPRN"} {
		if w.control[name] == "" {
			return nil, fmt.Errorf("the control record needs IDOCTYP, MESTYP, SNDPOR, SNDPRN and RCVPRN, and lacks %s", name)
		}
	}
	_, err := w.File([][]byte{nil}, connectors.Stamp{})
	return w, err
}

// descend returns the branch of a step below another, through the ancestors that a path leaves out.
func (w *writer) descend(from *branch, step string, depth int) (*branch, error) {
	typ, key, _ := strings.Cut(strings.TrimSuffix(step, "]"), "[")
	l := w.layouts.ofType(typ)
	switch {
	case typ == controlType:
		return nil, errors.New("the control record is the same for every record")
	case len(l.columns) == 0:
		return nil, fmt.Errorf("without a layout for %s, its other fields would be blanked; export the IDoc type from WE60 and add the file to layouts", typ)
	case len(l.parents) == 0 || slices.Contains(l.parents, from.typ):
	case len(l.parents) > 1 || l.parents[0] == "" || len(w.layouts.ofType(l.parents[0]).key) > 0 || depth > maxDepth:
		return nil, fmt.Errorf("the layouts do not say where %s stands", typ)
	default:
		var err error
		if from, err = w.descend(from, l.parents[0], depth+1); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(from.children, func(b *branch) bool { return b.step == step }); i >= 0 {
		return from.children[i], nil
	}
	b := &branch{layout: l, step: step, keyed: map[string]string{"MSGFN": replace}, cells: map[string]int{}}
	values := append(strings.Split(key, ","), make([]string, len(l.key))...)
	for i, name := range l.key {
		b.keyed[name] = values[i]
	}
	for iso, language := range languages {
		if language == cmp.Or(b.keyed["SPRAS"], b.keyed["TDSPRAS"]) {
			b.keyed["SPRAS_ISO"] = iso
		}
	}
	from.children = append(from.children, b)
	slices.SortStableFunc(from.children, func(a, b *branch) int { return a.rank - b.rank })
	return b, nil
}

// segments leaves out those that would only keep, since the receiver might create them.
func (b *branch) segments(cells []connectors.Cell) (segments []Segment) {
	for _, child := range b.children {
		s := Segment{Type: child.typ, Children: child.segments(cells)}
		says := len(s.Children) > 0
		for _, c := range child.columns {
			value, keyed := child.keyed[c.name]
			f := Field{Name: c.name, Value: value, Keep: !keyed && !isLiteral(c.name)}
			if i, given := child.cells[c.name]; given && cells[i].Kind != connectors.Keep {
				f, says = Field{Name: c.name, Value: cells[i].Text}, true
				if figure, negative := strings.CutPrefix(f.Value, "-"); negative && cells[i].Kind == connectors.Number {
					f.Value = figure + "-"
				}
			}
			s.Fields = append(s.Fields, f)
		}
		if says {
			segments = append(segments, s)
		}
	}
	return segments
}

func (w *writer) Others() []string { return nil }

func (w *writer) Record(cells []connectors.Cell) ([]byte, error) {
	return w.layouts.appendSegments(nil, w.top.segments(cells))
}

func (w *writer) File(records [][]byte, stamp connectors.Stamp) ([]byte, error) {
	return enclose(records, func(i int) []Field {
		fields := []Field{
			{Name: "DOCNUM", Value: fmt.Sprintf("%016d", stamp.First+int64(i))},
			{Name: "CREDAT", Value: stamp.Time.Format("20060102")}, {Name: "CRETIM", Value: stamp.Time.Format("150405")},
		}
		for name, value := range w.control {
			fields = append(fields, Field{Name: name, Value: value})
		}
		return fields
	})
}
