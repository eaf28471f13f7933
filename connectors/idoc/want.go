package idoc

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// wants are the fields that the caller will read.
type wants struct {
	names []string
	// fields has the wanted fields of each segment type on a wanted path; a keyed ancestor may have none.
	fields map[string][]string
	// repeats has the types of which the caller reads a numbered repeat, such as E1MARAM[2].
	repeats map[string]bool
}

var pathKey = regexp.MustCompile(`\[[^\]]*\]`)

func parseWants(names []string, layouts *catalogue) (wants, error) {
	w := wants{names: slices.Clone(names), fields: map[string][]string{}, repeats: map[string]bool{}}
	for _, name := range names {
		steps := strings.Split(pathKey.ReplaceAllString(name, "[]"), ".")
		field := steps[len(steps)-1]
		if len(steps) < 2 {
			return w, fmt.Errorf("field %s names no segment; write it as in E1MARAM.MATNR", name)
		}
		for i, step := range steps[:len(steps)-1] {
			typ, _, bracketed := strings.Cut(step, "[")
			last := i == len(steps)-2
			switch key := layouts.ofType(typ).key; {
			case len(key) > 0 && !bracketed:
				return w, fmt.Errorf("field %s does not say which %s it means; give its key, as in %s[%s]",
					name, typ, typ, strings.Join(key, ","))
			case i == 0 && layouts.keyedParent(typ) != "":
				return w, fmt.Errorf("field %s does not say under which %s; start it with that segment and its key",
					name, layouts.keyedParent(typ))
			case !bracketed && !last:
				return w, fmt.Errorf("field %s: a path has only the ancestors that have a key; leave out %s", name, typ)
			}
			fields := w.fields[typ]
			if last {
				fields = append(fields, field)
			}
			w.fields[typ], w.repeats[typ] = fields, w.repeats[typ] || bracketed
		}
	}
	return w, nil
}

// checkLayouts refuses flat files where a wanted field, or the key that leads to it, could only be read as blank.
func (w wants) checkLayouts(layouts *catalogue) error {
	const wayOut = "export the IDoc type from WE60 (parser text or XSD) and add the file to layouts"
	for _, typ := range slices.Sorted(maps.Keys(w.fields)) {
		l := layouts.ofType(typ)
		for _, field := range slices.Concat(w.fields[typ], l.key) {
			switch {
			case l.has(field), field == rawField && len(l.columns) == 0, field == surplusField:
			case len(l.columns) == 0:
				return fmt.Errorf("%s.%s cannot be found in a flat file without a layout for %s; %s", typ, field, typ, wayOut)
			default:
				return fmt.Errorf("the layout of %s has no field %s; correct the name, or %s", typ, field, wayOut)
			}
		}
	}
	return nil
}

// keyedParent returns the parent of a type that stands under one keyed type only, and otherwise "".
func (c *catalogue) keyedParent(typ string) string {
	if parents := c.ofType(typ).parents; len(parents) == 1 && len(c.ofType(parents[0]).key) > 0 {
		return parents[0]
	}
	return ""
}
