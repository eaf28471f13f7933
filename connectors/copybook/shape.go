package copybook

import (
	"encoding/binary"
	"fmt"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
)

// A replay visits the items of a decoded record again, led by its trace.
type replay struct {
	trace   []byte
	indexes []int
	// field is called for each value in turn.
	field func(it *item, indexes []int)
	// mark, if set, is called with each bracket that JSON would put around an item or one of its members.
	mark func(it *item, bracket byte)
}

func (r *replay) decision() int {
	n, size := binary.Varint(r.trace)
	r.trace = r.trace[size:]
	return int(n)
}

func (r *replay) group(g *item) {
	for _, it := range g.children {
		switch {
		case it.area == nil:
			r.item(it)
		case it.area.selector == nil:
			for _, v := range it.area.views {
				r.item(v)
			}
		default:
			if choice := r.decision(); choice != noView {
				r.item(it.area.views[choice])
			}
		}
	}
}

func (r *replay) item(it *item) {
	if it.silent() {
		return
	}
	if it.occurs == 0 {
		r.member(it)
		return
	}
	count := it.occurs
	if it.counter != nil {
		count = r.decision()
	}
	r.bracket(it, '[')
	for i := range count {
		r.indexes = append(r.indexes, i+1)
		r.member(it)
		r.indexes = r.indexes[:len(r.indexes)-1]
	}
	r.bracket(it, ']')
}

func (r *replay) member(it *item) {
	if it.kind == kindGroup {
		r.bracket(it, '{')
		r.group(it)
		r.bracket(it, '}')
	} else if it.fields > 0 {
		r.field(it, r.indexes)
	}
}

func (r *replay) bracket(it *item, bracket byte) {
	if r.mark != nil && it.key != nil {
		r.mark(it, bracket)
	}
}

// A shape is what rows with the same counts and choices share.
type shape struct {
	names []string
	kinds []connectors.Kind
}

func (d *decoder) shape() shape {
	s := shape{make([]string, 0, len(d.values)), make([]connectors.Kind, 0, len(d.values))}
	r := replay{trace: d.trace, field: func(it *item, indexes []int) {
		kind := connectors.Text
		if it.kind.numeric() {
			kind = connectors.Number
		}
		s.names, s.kinds = append(s.names, it.fullName(indexes)), append(s.kinds, kind)
	}}
	r.group(d.layout.root)
	return s
}

// appendJSON shows a field that did not decode as {"invalid":"HEX"}, and a number that is not set as null.
func (d *decoder) appendJSON(dst []byte) []byte {
	failed := map[int]*problem{}
	for i := range d.problems {
		failed[d.problems[i].index] = &d.problems[i]
	}
	dst = append(dst, '{')
	begin := func(it *item, keyed bool) {
		if last := dst[len(dst)-1]; last != '{' && last != '[' {
			dst = append(dst, ',')
		}
		if keyed {
			dst = append(dst, it.key...)
		}
	}
	index := 0
	r := replay{trace: d.trace}
	r.mark = func(it *item, bracket byte) {
		if bracket == '[' || bracket == '{' {
			begin(it, bracket == '[' || it.occurs == 0)
		}
		dst = append(dst, bracket)
	}
	r.field = func(it *item, _ []int) {
		begin(it, it.occurs == 0)
		switch value, p := d.values[index], failed[index]; {
		case p != nil && p.reason == unplaced:
			dst = append(dst, `{"invalid":""}`...)
		case p != nil && len(value) == 0:
			dst = fmt.Appendf(dst, `{"invalid":"% X"}`, d.bytes(p.at, p.at+it.size))
		case !it.kind.numeric():
			dst = record.AppendString(dst, value)
		case len(value) == 0:
			dst = append(dst, "null"...)
		default:
			dst = append(dst, withoutZeros(value)...)
		}
		index++
	}
	r.group(d.layout.root)
	return append(dst, '}')
}
