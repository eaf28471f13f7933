package copybook

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
)

func (it *item) isField() bool { return it.kind != kindGroup && it.name != "" }

// name gives each field the shortest label that is its own, and each item its key in JSON.
func (l *layout) name() {
	fields := slices.DeleteFunc(slices.Clone(l.items), func(it *item) bool { return !it.isField() })
	for _, it := range fields {
		it.qualify(0)
	}
	for depth, grew := 1, true; grew; depth++ {
		grew = false
		for _, namesakes := range byPattern(fields) {
			for _, it := range namesakes {
				grew = len(namesakes) > 1 && it.qualify(depth) || grew
			}
		}
	}
	for _, namesakes := range byPattern(fields) {
		for i, it := range namesakes {
			it.suffix = ordinal(i)
		}
	}
	top := l.root
	if only := top.children[0]; len(top.children) == 1 && only.kind == kindGroup && only.area == nil && only.occurs == 0 {
		top = only
	}
	top.giveKeys(map[string]int{})
}

func ordinal(earlier int) string {
	if earlier == 0 {
		return ""
	}
	return "#" + strconv.Itoa(earlier+1)
}

func byPattern(fields []*item) map[string][]*item {
	namesakes := map[string][]*item{}
	for _, it := range fields {
		pattern := it.pattern()
		namesakes[pattern] = append(namesakes[pattern], it)
	}
	return namesakes
}

// qualify labels a field with the arrays that hold it and its nearest depth named groups, and reports whether it has
// that many.
func (it *item) qualify(depth int) bool {
	it.label = []*item{it}
	for g := it.parent; g != nil; g = g.parent {
		if g.occurs > 0 || g.name != "" && depth > 0 {
			it.label = append(it.label, g)
		}
		if g.name != "" {
			depth--
		}
	}
	slices.Reverse(it.label)
	return depth <= 0
}

// fullName returns a field's name in the members with these indexes, outermost first. Without them its brackets are
// empty.
func (it *item) fullName(indexes []int) string {
	var name []byte
	for i, part := range it.label {
		if i > 0 {
			name = append(name, '.')
		}
		name = append(name, part.title()...)
		if part.occurs > 0 {
			if name = append(name, '['); len(indexes) > 0 {
				name, indexes = strconv.AppendInt(name, int64(indexes[0]), 10), indexes[1:]
			}
			name = append(name, ']')
		}
	}
	return string(name) + it.suffix
}

func (it *item) pattern() string { return it.fullName(nil) }

// giveKeys names the members of one JSON object. Those of a FILLER group count as its parent's.
func (it *item) giveKeys(taken map[string]int) {
	for _, child := range it.children {
		for _, v := range child.views() {
			if v.fields == 0 || v.name == "" && v.occurs == 0 {
				v.giveKeys(taken)
				continue
			}
			v.key = append(record.AppendString(nil, []byte(v.title()+ordinal(taken[v.title()]))), ':')
			taken[v.title()]++
			v.giveKeys(map[string]int{})
		}
	}
}

var subscript = regexp.MustCompile(`\[([1-9]\d*)\]`)

// has returns nil if some record can have a field of this name.
func (l *layout) has(name string) error {
	var indexes []int
	for _, match := range subscript.FindAllStringSubmatch(name, -1) {
		index, _ := strconv.Atoi(match[1])
		indexes = append(indexes, index)
	}
	bare := subscript.ReplaceAllString(name[strings.LastIndex(name, ".")+1:], "")
	var near, all []string
	for _, it := range l.items {
		if !it.isField() {
			continue
		}
		var limits []int
		related := false
		for g := it; g != nil; g = g.parent {
			related = related || strings.EqualFold(g.name, bare)
			if g.occurs > 0 {
				limits = slices.Insert(limits, 0, g.occurs)
			}
		}
		if slices.EqualFunc(indexes, limits, func(index, limit int) bool { return index <= limit }) && it.fullName(indexes) == name {
			return nil
		}
		if all = append(all, it.fullName(limits)); related {
			near = append(near, it.fullName(limits))
		}
	}
	if len(near) > 0 {
		return fmt.Errorf("%s has no field %s; it has %s", l.root.at.file, name, some(near))
	}
	return fmt.Errorf("%s has no field %s; its fields are %s", l.root.at.file, name, some(all))
}

func some(names []string) string {
	const most = 30
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
