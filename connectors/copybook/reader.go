package copybook

import (
	"fmt"
	"path/filepath"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
)

type reader struct {
	*decoder
	records record.Source
	wanted  map[string]bool
	row     connectors.Row
	shapes  map[string]shape
	// named counts the names in shapes.
	named int
}

func newReader(p *plan, records record.Source, wanted map[string]bool) *reader {
	return &reader{
		decoder: newDecoder(p), records: records, wanted: wanted, shapes: map[string]shape{},
		row: connectors.Row{Segments: make([]connectors.Segment, 1)},
	}
}

func (r *reader) Next() (*connectors.Row, error) {
	rec, err := r.records.Next()
	if err != nil {
		return nil, err
	}
	row, segment := &r.row, &r.row.Segments[0]
	row.Place, row.Raw, row.Skip, row.Faults = rec.Place, rec.Data, rec.Skip, row.Faults[:0]
	if row.Skip == "" && r.skips(rec.Data) {
		row.Skip = "selector"
	}
	if row.Skip != "" {
		*segment = connectors.Segment{}
		return row, nil
	}
	end := r.decode(rec.Data)
	if rec.Doubtful && !r.exact && len(rec.Data) < end {
		return nil, rec.CutOff(end)
	}
	if r.undecided && r.spare {
		return nil, fmt.Errorf("%s: %w", rec.Place, errStorage)
	}
	s := r.sharedShape()
	segment.Names, segment.Kinds, segment.Values = s.names, s.kinds, r.values
	if r.overruns() {
		row.Faults = append(row.Faults, record.Misfit(rec, r.layout.root.size))
	}
	ended := false
	for i := range r.problems {
		p := &r.problems[i]
		name := r.nameOf(p, s)
		// The caller would take a wanted field that is blank for one that the source left blank.
		if !p.counts() && (!p.excused || !r.wanted[name]) {
			continue
		}
		if p.index != nowhere {
			r.values[p.index] = nil
		}
		if len(row.Faults) < maxFaults && (!ended || p.reason != missing) {
			row.Faults = append(row.Faults, r.fault(p, name))
		}
		ended = ended || p.reason == missing
	}
	return row, nil
}

// overruns reports whether the record has data that the layout leaves unread.
func (d *decoder) overruns() bool {
	length := d.length(d.layout)
	return len(d.data) > length && len(d.page.TrimRight(d.data)) > length
}

func (r *reader) sharedShape() shape {
	s, ok := r.shapes[string(r.trace)]
	if !ok {
		s = r.shape()
		if r.named += len(s.names) + len(r.trace); r.named > maxNames {
			clear(r.shapes)
			r.named = len(s.names)
		}
		r.shapes[string(r.trace)] = s
	}
	return s
}

func (r *reader) nameOf(p *problem, s shape) string {
	if p.index == nowhere {
		return p.item.pattern()
	}
	return s.names[p.index]
}

var kindNames = map[kind]string{
	kindZoned: "a zoned number", kindEdited: "a number of its picture", kindPacked: "a packed number", kindFloat: "an IEEE float",
}

func (d *decoder) fault(p *problem, name string) connectors.Fault {
	it := p.item
	src := d.bytes(p.at, p.at+it.size)
	advice := "is " + filepath.Base(d.spec.Layout) + " its layout?"
	if p.excused {
		advice = "if another REDEFINES applies to such records, add a selector"
	}
	var cause string
	switch {
	case p.reason == unmappable:
		return d.unmappable(it, p.at, name)
	case p.reason == missing:
		cause = fmt.Sprintf("the record ends after %d bytes", len(d.data))
	case p.reason == unplaced:
		cause = "its place is unknown, after a counter that cannot be read"
	case p.reason == badCount:
		cause = fmt.Sprintf("% X is not a count from 0 to %d for %s", src, p.array.occurs, p.array.title())
	case p.reason == badChoice:
		d.lost = false
		value, _ := d.value(it, p.at)
		cause, advice = fmt.Sprintf("% X, or %q, selects no alternative", src, value), "add it to the selector's cases or skip"
	case it.kind == kindFloat && !d.ieee:
		cause, advice = fmt.Sprintf("% X is not an IBM float", src), "does the file need floats: ieee?"
	default:
		cause = fmt.Sprintf("% X is not %s", src, kindNames[it.kind])
	}
	return connectors.Fault{Field: name, Cause: fmt.Sprintf("%s at byte %d: %s; %s", name, p.at, cause, advice)}
}

func (d *decoder) unmappable(it *item, at int, name string) connectors.Fault {
	_, err := d.text(it, d.bytes(at, at+it.size))
	switch {
	case it.kind == kindUTF16:
		return record.Unmappable(name, at, err, "UTF-16", "does PIC N need national: dbcs?")
	case it.class == classNational:
		return record.Unmappable(name, at, err, d.page.Name(), "does PIC N need national: utf16?")
	}
	return record.Unmappable(name, at, err, d.page.Name(), record.CheckEncoding)
}

func (r *reader) AppendJSON(dst []byte) []byte {
	if r.row.Skip != "" {
		return append(dst, "{}"...)
	}
	return r.appendJSON(dst)
}
