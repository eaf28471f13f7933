package jsonrows

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/table"
)

// maxOutlines bounds the bytes of outlines whose shapes are remembered.
const maxOutlines = 4 << 20

// A binder turns flattened rows into segments, and keeps track of which wanted fields the file has shown.
type binder struct {
	want []string
	// unseen holds the wanted fields that are not optional and that no row has had.
	unseen []string
	// firstNames is nil until a row has been bound.
	firstNames []string
	hasArray   bool
	partial    bool

	shapes   map[string]*shape
	outlines int
}

// A shape is all that follows from a row's outline.
type shape struct {
	// names has those of fields, and then those that a partial row leaves out.
	names  []string
	fields []field
	faults []connectors.Fault
	// parents are plain values where a wanted field needs an object or an array. They must be blank.
	parents []parent
}

type field struct {
	entry int
	// wanted says that the caller reads the field, and twice that the row has two values for it.
	wanted, twice bool
}

type parent struct {
	entry int
	fault connectors.Fault
}

func newBinder(want, optional []string, partial bool) *binder {
	want = slices.Compact(slices.Sorted(slices.Values(want)))
	unseen := slices.DeleteFunc(slices.Clone(want), func(name string) bool { return partial || slices.Contains(optional, name) })
	return &binder{want: want, unseen: unseen, partial: partial, shapes: map[string]*shape{}}
}

func (b *binder) fill(row *connectors.Row, f *flattener) {
	s := b.shapes[string(f.outline)]
	if s == nil {
		if b.outlines += len(f.outline); b.outlines > maxOutlines {
			clear(b.shapes)
			b.outlines = len(f.outline)
		}
		s = b.bind(f)
		b.shapes[string(f.outline)] = s
	}
	row.Faults = append(row.Faults, s.faults...)
	for _, p := range s.parents {
		if len(f.entries[p.entry].value) > 0 {
			row.Faults = append(row.Faults, p.fault)
		}
	}
	segment := &row.Segments[0]
	segment.Names, segment.Values, segment.Kinds = s.names, segment.Values[:0], segment.Kinds[:0]
	for i, field := range s.fields {
		e := &f.entries[field.entry]
		if e.flaw != "" && (e.encoding || field.wanted) {
			row.Faults = append(row.Faults, connectors.Fault{Field: s.names[i], Cause: s.names[i] + ": " + e.flaw, Encoding: e.encoding})
		}
		if e.flaw != "" || field.twice {
			e.value, e.kind = nil, connectors.Text
		}
		segment.Values, segment.Kinds = append(segment.Values, e.value), append(segment.Kinds, e.kind)
	}
	for range s.names[len(s.fields):] {
		segment.Values, segment.Kinds = append(segment.Values, nil), append(segment.Kinds, connectors.Keep)
	}
}

var index = regexp.MustCompile(`\[[0-9]+\]`)

func (b *binder) bind(f *flattener) *shape {
	s := &shape{}
	names := make([]string, len(f.entries))
	twice := make([]bool, len(f.entries))
	wanted := make([]bool, len(f.entries))
	first := map[string]int{}
	// loose has each name folded, and anyIndex also without its numbers: a short array is no sign of a wrong name.
	loose, anyIndex := map[string][]int{}, map[string]bool{}
	for i, e := range f.entries {
		names[i] = string(f.outline[e.nameStart:e.nameEnd])
		if earlier, ok := first[names[i]]; ok {
			twice[earlier] = true
			continue
		}
		first[names[i]] = i
		if b.want != nil {
			key := table.Fold(names[i])
			loose[key], anyIndex[index.ReplaceAllString(key, "[]")] = append(loose[key], i), true
		}
	}
	fault := func(name, cause string) connectors.Fault {
		return connectors.Fault{Field: name, Cause: name + ": " + cause}
	}

	spelling := map[int]string{}
	var kept []string
	for _, name := range b.want {
		key := table.Fold(name)
		matches := slices.DeleteFunc(slices.Clone(loose[key]), func(i int) bool {
			return wanted[i] || names[i] != name && slices.Contains(b.want, names[i])
		})
		if i, exact := first[name]; exact {
			matches = []int{i}
		}
		seen := len(matches) > 0 || len(loose[key]) == 0 && anyIndex[index.ReplaceAllString(key, "[]")]
		if len(matches) > 0 {
			i := matches[0]
			spelling[i], wanted[i], twice[i] = name, true, twice[i] || len(matches) > 1
			if class := f.class(&f.entries[i]); class == object || class == nested {
				s.faults = append(s.faults, fault(name, "it holds further fields, not a value; read one of them by its full name"))
			}
		} else if i, rest := nearestParent(key, loose); rest != "" {
			// A null or an empty array hides the names below it.
			class := f.class(&f.entries[i])
			seen = seen || class == scalar || class == list
			if class == scalar || class == list && index.FindString(rest) != rest {
				s.parents = append(s.parents, parent{i, fault(name, names[i]+" holds a value, not further fields")})
			} else if (class == object) != (rest[0] == '.') && class != list {
				s.faults = append(s.faults, fault(name, names[i]+" is an array where an object is needed, or the reverse"))
			}
		}
		if !seen && b.partial {
			kept = append(kept, name)
		}
		if seen {
			b.unseen = slices.DeleteFunc(b.unseen, func(unseen string) bool { return unseen == name })
		}
	}

	for i, name := range names {
		class := f.class(&f.entries[i])
		if first[name] != i {
			continue
		}
		if wanted[i] {
			name = spelling[i]
		}
		if twice[i] {
			s.faults = append(s.faults, fault(name, "the row has this key twice; have the sender write it once"))
		}
		// An array or object whose key is bad text stays, blank, so that its flaw is reported.
		if class == scalar || class == list || f.entries[i].flaw != "" {
			s.names = append(s.names, name)
			s.fields = append(s.fields, field{entry: i, wanted: wanted[i] || b.want == nil && class == scalar, twice: twice[i]})
		}
		b.hasArray = b.hasArray || class == nested
	}
	if b.firstNames == nil {
		b.firstNames = append([]string{}, s.names...)
	}
	s.names = append(s.names, kept...)
	return s
}

// nearestParent returns the entry whose folded name is the longest start of key, and the rest of key, or no rest.
func nearestParent(key string, loose map[string][]int) (entry int, rest string) {
	for end := len(key) - 1; end > 0; end-- {
		if entries := loose[key[:end]]; (key[end] == '.' || key[end] == '[') && entries != nil {
			return entries[0], key[end:]
		}
	}
	return 0, ""
}

func (b *binder) checkAllSeen() error {
	if b.firstNames == nil || len(b.unseen) == 0 {
		return nil
	}
	way := "if the sender leaves out blank fields, list them under the setting optional"
	if b.hasArray && len(b.unseen) == len(b.want) {
		way = pathHint
	}
	return fmt.Errorf("no row has the field %s; the first has %s; %s", table.Quote(b.unseen), table.Quote(b.firstNames), way)
}
