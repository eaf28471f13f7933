package idoc

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
)

// rowBuffers let a document become a row without allocating.
type rowBuffers struct {
	paths  map[string]string
	shapes map[string]shape
	// uses counts the segments of this IDoc that have claimed each path.
	uses    map[string]int
	scratch []byte
	values  [][]byte
	kinds   []connectors.Kind
}

// A shape is the names that a segment filled.
type shape struct {
	names []string
	// repeated is a name that occurs twice.
	repeated string
}

func newRowBuffers() rowBuffers {
	return rowBuffers{paths: map[string]string{}, shapes: map[string]shape{}}
}

// fill sets the segments and faults of a row.
func (d *document) fill(row *connectors.Row) error {
	d.uses, d.values, d.kinds = emptied(d.uses), d.values[:0], d.kinds[:0]
	row.Segments, row.Faults = row.Segments[:0], row.Faults[:0]
	for i := range d.segments {
		if err := d.setPath(i); err != nil {
			return err
		}
		out, err := d.rowSegment(i)
		if err != nil {
			return err
		}
		row.Segments = append(row.Segments, out)
	}
	for _, f := range d.flaws {
		name := d.segments[f.segment].path + "." + f.field
		row.Faults = append(row.Faults, connectors.Fault{Field: name, Cause: name + ": " + f.cause, Encoding: f.encoding})
	}
	return nil
}

func isNoData(value []byte) bool { return len(value) == 1 && value[0] == '/' }

// languages gives SAP's own key for an ISO language code.
var languages = map[string]string{
	"AR": "A", "CS": "C", "DA": "K", "DE": "D", "EL": "G", "EN": "E", "ES": "S", "FI": "U", "FR": "F", "HE": "B",
	"HU": "H", "IT": "I", "JA": "J", "KO": "3", "NL": "N", "NO": "O", "PL": "L", "PT": "P", "RU": "R", "SV": "V",
	"TH": "2", "TR": "T", "ZF": "M", "ZH": "1",
}

// appendKey appends a segment's key. "/" in a key counts as blank, and blanks at its end are left out.
func (s *segment) appendKey(dst []byte) []byte {
	end := len(dst)
	for _, name := range s.key {
		start := len(dst)
		if value := s.value(name); len(value) > 0 && !isNoData(value) {
			dst = append(dst, value...)
		} else if name == "SPRAS" || name == "TDSPRAS" {
			dst = append(dst, languages[string(s.value("SPRAS_ISO"))]...)
		}
		if len(dst) > start {
			end = len(dst)
		}
		dst = append(dst, ',')
	}
	return dst[:end]
}

// setPath names a segment. Where the name cannot be trusted to find what the caller reads, the row gets a fault.
func (d *document) setPath(i int) error {
	s := &d.segments[i]
	if s.parent != top {
		s.prefix = d.segments[s.parent].prefix
	}
	path := append(d.scratch[:0], s.prefix...)
	if s.prefix != "" {
		path = append(path, '.')
	}
	path = append(path, s.typ...)
	_, wanted := d.wanted.fields[s.typ]
	keyed, blankKey := len(s.key) > 0, false
	if keyed {
		start := len(path) + 1
		path = append(s.appendKey(append(path, '[')), ']')
		blankKey = len(path) == start+1
	}
	if len(path) > maxPath {
		return fmt.Errorf("the path %s is longer than the limit of %d bytes; are the keys right?", excerpt(path), maxPath)
	}
	s.path = d.intern(path)
	d.uses[s.path]++
	use := d.uses[s.path]
	if use > 1 {
		path = append(strconv.AppendInt(append(path, '['), int64(use), 10), ']')
		s.path = d.intern(path)
	}
	if keyed || use > 1 {
		s.prefix = s.path
	}
	d.scratch = path

	switch {
	case !wanted || len(s.fields) == 0:
	// Dunning data for the default area has a blank key.
	case blankKey && s.typ != "E1KNB5M":
		d.addFlaw(flaw{segment: i, field: s.key[0], cause: "the key is blank or /, so the segment that it changes is unknown"})
	case keyed && use > 1:
		d.addFlaw(flaw{segment: i, field: s.key[0], cause: "an earlier segment has the same key; does keys lack a field?"})
	case use > 1 && s.parent == top && s.layout == d.segments[1].layout && !d.wanted.repeats[s.typ]:
		d.addFlaw(flaw{segment: i, field: s.fields[0].name, cause: "the IDoc holds a second object; have each sent in its own"})
	}
	return nil
}

func (d *document) intern(path []byte) string {
	text, ok := d.paths[string(path)]
	if !ok {
		text, d.paths = string(path), bounded(d.paths)
		d.paths[text] = text
	}
	return text
}

// isLiteral reports whether "/" is data in a field: in long texts it starts a new line.
func isLiteral(name string) bool {
	return name == "TDFORMAT" || name == "FORMAT_COL" || name == "TDLINE" || name == rawField || name == surplusField
}

func (d *document) rowSegment(i int) (connectors.Segment, error) {
	s := &d.segments[i]
	wanted := d.wanted.fields[s.typ]
	// A material number of more than 18 characters is in MATNR_LONG alone.
	number := s.value("MATNR_LONG")
	if short := s.value("MATNR"); isNoData(number) || len(short) > 0 && !isNoData(short) {
		number = nil
	}
	first, keeps := len(d.values), false
	d.scratch = d.scratch[:0]
	add := func(name string, value []byte) {
		kind := connectors.Text
		if i > 0 && isNoData(value) && !isLiteral(name) {
			kind, keeps, value = connectors.Keep, true, nil
		}
		d.scratch = append(append(d.scratch, name...), 0)
		d.values, d.kinds = append(d.values, value), append(d.kinds, kind)
	}
	for _, f := range s.fields {
		switch {
		case number != nil && f.name == "MATNR":
		case wanted != nil && bytes.Contains(f.value, []byte("###")) && slices.Contains(wanted, f.name):
			d.addFlaw(flaw{segment: i, field: f.name, cause: excerpt(f.value) +
				" has a run of #, which SAP writes for characters that the port's code page lacks; make it a Unicode port"})
		default:
			add(f.name, f.value)
		}
	}
	if number != nil {
		add("MATNR", number)
	}
	shape := d.shape(d.scratch)
	if shape.repeated != "" {
		return connectors.Segment{}, fmt.Errorf("%s has two values for %s", s.path, shape.repeated)
	}
	out := connectors.Segment{
		Path: s.path, Names: shape.names, Values: slices.Clip(d.values[first:]), Deleted: string(s.value("MSGFN")) == "003",
	}
	if keeps {
		out.Kinds = slices.Clip(d.kinds[first:])
	}
	return out, nil
}

// shape returns the shape of some names, each of which is followed by a zero byte.
func (d *document) shape(joined []byte) shape {
	s, ok := d.shapes[string(joined)]
	if ok {
		return s
	}
	key := string(joined)
	s.names = strings.Split(key, "\x00")
	s.names = slices.Clip(s.names[:len(s.names)-1])
	sorted := slices.Sorted(slices.Values(s.names))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			s.repeated = sorted[i]
		}
	}
	d.shapes = bounded(d.shapes)
	d.shapes[key] = s
	return s
}
