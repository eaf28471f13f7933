package copybook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A selector is a Selector bound to a layout.
type selector struct {
	field *item
	// cases and otherwise are indexes of views; otherwise is noView where the spec has none.
	cases     map[string]int
	otherwise int
	skip      map[string]bool
}

const noView = -1

// canonical makes 01 and 1 the same value of a numeric selector.
func (s *selector) canonical(value []byte) []byte {
	if s.field.kind.numeric() {
		return withoutZeros(value)
	}
	return value
}

func withoutZeros(number []byte) []byte {
	for len(number) > 1 && number[0] == '0' && number[1] != '.' {
		number = number[1:]
	}
	return number
}

// link finds the fields that counters and selectors name.
func (l *layout) link(spec *Spec) error {
	byName := map[string][]*item{}
	for _, it := range l.items {
		name := strings.ToUpper(it.name)
		byName[name] = append(byName[name], it)
	}
	find := func(path []string) []*item {
		return slices.DeleteFunc(slices.Clone(byName[strings.ToUpper(path[len(path)-1])]), func(it *item) bool {
			return it.name == "" || !it.under(path[:len(path)-1])
		})
	}
	for _, it := range l.items {
		if it.dependingOn == nil {
			continue
		}
		var err error
		if it.counter, err = l.watch(find(it.dependingOn), it, spec); err != nil {
			return it.at.errorf("%s is DEPENDING ON %s, which %v", it.title(), strings.Join(it.dependingOn, "."), err)
		}
	}
	for _, s := range spec.Selectors {
		if err := l.bind(s, spec, func(name string) []*item { return find(strings.Split(name, ".")) }); err != nil {
			return fmt.Errorf("the selector on %q: %w", s.Field, err)
		}
	}
	return nil
}

// under reports whether groups of these names, outermost first, hold the item.
func (it *item) under(groups []string) bool {
	for g := it.parent; g != nil && len(groups) > 0; g = g.parent {
		if strings.EqualFold(g.name, groups[len(groups)-1]) {
			groups = groups[:len(groups)-1]
		}
	}
	return len(groups) == 0
}

func (it *item) within(group *item) bool {
	return it != nil && (it == group || it.parent.within(group))
}

func (it *item) precedes(other *item) bool { return it.offset+it.size <= other.offset }

// watch picks the field that user depends on, the nearest of its namesakes, and checks that a decoder can find it.
// Its error continues the words "the field".
func (l *layout) watch(namesakes []*item, user *item, spec *Spec) (*item, error) {
	var nearest []*item
	for g := cmp.Or(user.parent, user); g != nil && nearest == nil; g = g.parent {
		if i := slices.IndexFunc(namesakes, func(it *item) bool { return it.kind != kindGroup && it.parent == g }); i >= 0 {
			nearest = namesakes[i : i+1]
			break
		}
		for _, it := range namesakes {
			if it.kind != kindGroup && it.within(g) {
				nearest = append(nearest, it)
			}
		}
	}
	if nearest == nil {
		return nil, fmt.Errorf("is not a field of %s", l.root.at.file)
	}
	field := nearest[0]
	for _, other := range nearest {
		if other.offset != field.offset || other.size != field.size {
			return nil, fmt.Errorf("may be %s or %s; qualify it with its group", field.pattern(), other.pattern())
		}
	}
	for g := field; g != nil; g = g.parent {
		if g.occurs > 0 && !user.parent.within(g) {
			return nil, fmt.Errorf("has a value in each member of %s", g.title())
		}
	}
	if !field.precedes(user) {
		for _, it := range l.items {
			moves := it.dependingOn != nil && it.offset >= user.offset && it.offset < field.offset && spec.DependingOn != storeMaximum
			if moves || it.occurs > 0 && user.parent.within(it) && !field.within(it) {
				return nil, fmt.Errorf("comes after the array %s and so has no set place", it.title())
			}
		}
	}
	if field.watch == 0 {
		l.watched++
		field.watch = l.watched
	}
	return field, nil
}

func (l *layout) bind(spec Selector, all *Spec, find func(string) []*item) error {
	var shared *area
	view := func(name string) (int, error) {
		found := find(name)
		for _, it := range l.items {
			if it.area == nil || shared != nil && it.area != shared {
				continue
			}
			if i := slices.IndexFunc(it.area.views, func(v *item) bool { return slices.Contains(found, v) }); i >= 0 && len(found) == 1 {
				shared = it.area
				return i, nil
			}
		}
		switch {
		case len(found) > 1:
			return 0, fmt.Errorf("several items are named %s; qualify it as GROUP.%[1]s", name)
		case shared != nil:
			return 0, fmt.Errorf("%s is not an alternative to %s; give each set of alternatives its own selector", name, shared.views[0].title())
		}
		return 0, fmt.Errorf("%s has no REDEFINES, target of one or second 01 level named %s", all.Layout, name)
	}
	s := &selector{cases: map[string]int{}, otherwise: noView, skip: map[string]bool{}}
	values := slices.Sorted(maps.Keys(spec.Cases))
	views := make([]int, len(values))
	var err error
	for i, value := range values {
		if views[i], err = view(spec.Cases[value]); err != nil {
			return err
		}
	}
	if spec.Otherwise != "" {
		if s.otherwise, err = view(spec.Otherwise); err != nil {
			return err
		}
	}
	user := l.root
	switch {
	case shared == nil && len(spec.Skip) == 0:
		return errors.New("it needs cases or skip")
	case shared != nil && shared.selector != nil:
		return fmt.Errorf("%s and its alternatives already have a selector", shared.views[0].title())
	case shared != nil:
		user, shared.selector = shared.views[0], s
	}
	fields := find(spec.Field)
	if len(spec.Skip) > 0 {
		// A record is skipped before it is walked, so the field needs a set place in it.
		_, err = l.watch(fields, l.root, all)
		l.skips = append(l.skips, s)
	}
	if err == nil {
		s.field, err = l.watch(fields, user, all)
	}
	if err != nil {
		return fmt.Errorf("the field %w", err)
	}
	key := func(value string) string { return string(s.canonical(bytes.TrimSpace([]byte(value)))) }
	for i, value := range values {
		s.cases[key(value)] = views[i]
	}
	for _, value := range spec.Skip {
		if _, both := s.cases[key(value)]; both {
			return fmt.Errorf("%q is in both cases and skip", value)
		}
		s.skip[key(value)] = true
	}
	return nil
}
