package hub

import (
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Difference is one way in which two versions of a record differ. A side that lacks the value is blank.
type Difference struct {
	// Field is an attribute, or one of "(key)", "(bottler)" and "(branch)".
	Field string
	// From is the day from which a dated value differs.
	From     model.Date
	Old, New string
}

// Differences compares two records, either of which may be nil.
func Differences(before, after *Record) (found []Difference) {
	var keys [2][]string
	var scopes [2]model.Scope
	var attributes []string
	for i, r := range [2]*Record{before, after} {
		if r == nil {
			continue
		}
		scopes[i] = r.Scope
		for _, key := range r.Keys() {
			keys[i] = append(keys[i], describeKey(key))
		}
		for _, attribute := range r.Attributes() {
			if !slices.Contains(attributes, attribute.Name) {
				attributes = append(attributes, attribute.Name)
			}
		}
	}
	add := func(d Difference) {
		if d.Old != d.New {
			found = append(found, d)
		}
	}
	add(Difference{"(key)", 0, strings.Join(keys[0], ", "), strings.Join(keys[1], ", ")})
	add(Difference{"(bottler)", 0, scopes[0].Bottler, scopes[1].Bottler})
	add(Difference{"(branch)", 0, scopes[0].Branch, scopes[1].Branch})
	for _, attribute := range attributes {
		var last Difference
		for _, now := range steps(before, after, attribute) {
			if now.Old != last.Old || now.New != last.New {
				add(now)
			}
			last = now
		}
	}
	return found
}

// steps returns both records' values of an attribute from each day on which either changes.
func steps(before, after *Record, attribute string) (steps []Difference) {
	var old, now []Value
	if before != nil {
		old = before.Timeline(attribute)
	}
	if after != nil {
		now = after.Timeline(attribute)
	}
	for step := (Difference{Field: attribute}); len(old)+len(now) > 0; steps = append(steps, step) {
		step.From = model.LastDate + 1
		for _, side := range [2][]Value{old, now} {
			if len(side) > 0 {
				step.From = min(step.From, side[0].From)
			}
		}
		if len(old) > 0 && old[0].From == step.From {
			step.Old, old = old[0].Text, old[1:]
		}
		if len(now) > 0 && now[0].From == step.From {
			step.New, now = now[0].Text, now[1:]
		}
	}
	return steps
}

func describeKey(key model.CrosswalkEntry) string {
	text := key.String()
	if key.Valid != (model.Period{}) {
		text += " (" + key.Valid.From.String() + ".." + key.Valid.To.String() + ")"
	}
	if key.Retired != 0 {
		text += " retired " + key.Retired.String()
	}
	return text
}

func looksAlike(a, b *Record) bool {
	if a == nil || b == nil {
		return a == b
	}
	return len(Differences(a, b)) == 0
}
