package copybook

import (
	"encoding/binary"
	"strconv"
)

// A decoder walks a layout over one record at a time.
type decoder struct {
	*plan
	data   []byte
	values [][]byte
	// trace holds each count and each selector's choice, which is all that a row's shape depends on.
	trace    []byte
	problems []problem
	arena    []byte
	sighted  []sighting

	// lost says that a bad counter or selector has left the place of later fields unknown.
	lost bool
	// exact says that the record ends where the layout or one of its alternatives does.
	exact bool
	// spare says that some array has unused members.
	spare bool
	// guessing counts the alternatives being read with no selector to say that they apply.
	guessing int
	// evidence is gathered only from a sample.
	evidence *evidence

	zero    byte
	scratch []byte
}

// A sighting is where a watched field was last read.
type sighting struct{ at, index int }

const nowhere = -1

// A problem is a field that did not decode.
type problem struct {
	item *item
	sighting
	reason reason
	// array is the one that a counter cannot count.
	array *item
	// excused marks a problem in an alternative that need not apply, because another reads better.
	excused bool
}

type reason uint8

const (
	sound reason = iota
	unmappable
	malformed
	missing
	badCount
	badChoice
	// unplaced fields follow a bad counter or selector, whose problem accounts for them.
	unplaced
)

func (p *problem) counts() bool { return !p.excused && p.reason != unplaced }

func newDecoder(p *plan) *decoder {
	d := &decoder{plan: p, sighted: make([]sighting, p.layout.watched+1), zero: '0'}
	if p.page.EBCDIC() {
		d.zero = 0xF0
	}
	return d
}

// decode returns the offset at which the layout ends in this record.
func (d *decoder) decode(data []byte) int {
	d.reset(data)
	end := d.group(d.layout.root, 0)
	d.exact = d.exact || end == len(data)
	return end
}

func (d *decoder) reset(data []byte) {
	d.data, d.values, d.trace, d.problems, d.arena = data, d.values[:0], d.trace[:0], d.problems[:0], d.arena[:0]
	d.lost, d.exact, d.spare = false, false, false
	for i := range d.sighted {
		d.sighted[i].index = nowhere
	}
}

// skips reports whether a selector marks a record as no data.
func (d *decoder) skips(data []byte) bool {
	for _, s := range d.layout.skips {
		d.reset(data)
		if value, ok := d.consult(s.field, d.layout.root, 0); ok && s.skip[string(s.canonical(value))] {
			return true
		}
	}
	return false
}

func (d *decoder) group(g *item, at int) int {
	for _, it := range g.children {
		switch {
		case it.area != nil:
			at = d.area(it.area, at)
		case it.single:
			d.field(it, at+it.slack)
			at += it.slack + it.size
		default:
			at = d.item(it, at)
		}
	}
	return at + g.tail
}

func (d *decoder) item(it *item, at int) int {
	if at += it.slack; it.silent() {
		return at + it.span()
	}
	count := max(1, it.occurs)
	if it.counter != nil {
		count = d.count(it, at)
		d.note(count)
	}
	for range count {
		if it.kind == kindGroup {
			at = d.group(it, at)
			continue
		}
		if it.fields > 0 {
			d.field(it, at)
		}
		at += it.size
	}
	if count < it.occurs {
		d.spare = true
		if !d.compact {
			end := at + (it.occurs-count)*it.size
			d.weighUnused(at, end)
			return end
		}
	}
	return at
}

func (d *decoder) note(decision int) {
	d.trace = binary.AppendVarint(d.trace, int64(decision))
}

func (d *decoder) field(it *item, at int) {
	here := sighting{at, len(d.values)}
	if it.watch > 0 {
		d.sighted[it.watch] = here
	}
	value, why := d.value(it, at)
	if why != sound {
		d.problems = append(d.problems, problem{item: it, sighting: here, reason: why})
	}
	d.values = append(d.values, value)
	if d.evidence != nil {
		d.weigh(it, at, value, why == sound)
	}
}

// locate finds the counter or selector of user, which starts at an offset. One that has not been read yet lies at its
// distance in the layout.
func (d *decoder) locate(field, user *item, at int) sighting {
	if seen := d.sighted[field.watch]; seen.index != nowhere && field.precedes(user) {
		return seen
	}
	return sighting{max(0, at+field.offset-user.offset), nowhere}
}

func (d *decoder) consult(field, user *item, at int) ([]byte, bool) {
	seen := d.locate(field, user, at)
	value, why := d.value(field, seen.at)
	if why != sound && seen.index == nowhere {
		d.problems = append(d.problems, problem{item: field, sighting: seen, reason: why})
	}
	return value, why == sound
}

func (d *decoder) count(array *item, at int) int {
	value, ok := d.consult(array.counter, array, at)
	if ok && len(value) == 0 {
		return 0
	}
	if ok {
		if count, err := strconv.Atoi(string(value)); err == nil && count >= 0 && count <= array.occurs {
			return count
		}
		seen := d.locate(array.counter, array, at)
		d.problems = append(d.problems, problem{item: array.counter, sighting: seen, reason: badCount, array: array})
	}
	d.lost = d.lost || d.compact
	return 0
}

func (d *decoder) area(a *area, at int) int {
	if a.selector == nil {
		return d.everyView(a, at)
	}
	s, first := a.selector, a.views[0]
	choice := noView
	if value, ok := d.consult(s.field, first, at+first.slack); ok {
		if choice, ok = s.cases[string(s.canonical(value))]; !ok {
			choice = s.otherwise
		}
		if choice == noView {
			seen := d.locate(s.field, first, at+first.slack)
			d.problems = append(d.problems, problem{item: s.field, sighting: seen, reason: badChoice})
		}
	}
	d.note(choice)
	if choice != noView {
		return d.view(a, a.views[choice], at)
	}
	for _, v := range a.views {
		d.lost = d.lost || v.varies && d.compact
	}
	return at + a.size
}

// view reads one alternative, and returns where the area ends if that one applies.
func (d *decoder) view(a *area, v *item, at int) int {
	end := d.item(v, at)
	d.exact = d.exact || end == len(d.data)
	if v.varies && d.compact {
		return end
	}
	return at + a.size
}

// everyView reads all the alternatives, and excuses the problems of all but the one that has fewest.
func (d *decoder) everyView(a *area, at int) int {
	candidates := 0
	for _, v := range a.views {
		if !v.silent() {
			candidates++
		}
	}
	guess := min(1, max(0, candidates-1))
	d.guessing += guess
	start, lost := len(d.problems), d.lost
	best := struct {
		count, from, to, end int
		lost                 bool
	}{count: maxFields * 2, end: at + a.size, lost: lost}
	for _, v := range a.views {
		if v.silent() {
			continue
		}
		from, count := len(d.problems), 0
		d.lost = lost
		end := d.view(a, v, at)
		for i := range d.problems[from:] {
			if d.problems[from+i].counts() {
				count++
			}
		}
		if count < best.count {
			best.count, best.from, best.to, best.end, best.lost = count, from, len(d.problems), end, d.lost
		}
	}
	for i := start; i < len(d.problems); i++ {
		d.problems[i].excused = d.problems[i].excused || i < best.from || i >= best.to
	}
	d.guessing -= guess
	d.lost = best.lost
	return best.end
}
