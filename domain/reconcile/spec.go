// Package reconcile compares what a live feed said of each payment with what a final one says.
package reconcile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
)

// A Spec says how two movement feeds are compared. Both must map every attribute that it names.
type Spec struct {
	// The feed whose lines come first, such as payments in real time.
	Live string `yaml:"live"`
	// The feed whose values win, such as the processor's daily file.
	Final string `yaml:"final"`
	// What names one payment in both feeds: required attributes, or line_id. They are compared as text.
	Key []string `yaml:"key,flow"`
	// The required money or number that is added up. It is compared exactly.
	Amount string `yaml:"amount"`
	// The reference that says whose a payment is, and by which breaks are grouped. It is compared too. Left out, only subjects who see every bottler see anything.
	Machine string `yaml:"machine,omitempty"`
	// The other attributes to compare.
	Compare []string `yaml:"compare,omitempty,flow"`
	// By how much a compared time (2s, 5m) or number (0.5) may differ and still match.
	Tolerance map[string]string `yaml:"tolerance,omitempty"`
	// The kinds of line that take back the payment which has their key. Their amounts are added as they stand, so map them to negative ones.
	Reversals []string `yaml:"reversals,omitempty,flow"`
	// The hours after the end of its day for which a live line is pending, and not yet missing from the final feed.
	GraceHours int `yaml:"grace_hours"`
	// How many days apart the lines of one payment may be dated. 1 unless set.
	WithinDays *int `yaml:"within_days,omitempty"`
}

// LineID is the part of a key that is the line's own ID.
const LineID = "line_id"

const (
	maxWithinDays = 31
	maxGraceHours = 366 * 24
)

// A Feed is what the rules need to know of one side.
type Feed struct {
	Type *model.MovementType
	// SourceOf returns the source whose keys an attribute holds, or nothing if the feed does not map it.
	SourceOf func(attribute string) string
}

// A Field is a compared attribute.
type Field struct {
	*model.Attribute
	// Tolerance is in seconds, or in units of a number's last decimal place.
	Tolerance int64
}

// Rules are a Spec, ready to run.
type Rules struct {
	Spec
	// Fields starts with the amount.
	Fields []Field
	// Window is WithinDays, or its default.
	Window int
	// machine is the position of the machine in Fields, or -1.
	machine int
}

// Compile checks a Spec against its feeds.
func Compile(spec Spec, live, final Feed) (*Rules, error) {
	r := &Rules{Spec: spec, Window: 1}
	if spec.WithinDays != nil {
		r.Window = *spec.WithinDays
	}
	switch {
	case r.Window < 0 || r.Window > maxWithinDays:
		return nil, model.At(fmt.Errorf("it is from 0 to %d days", maxWithinDays), "within_days")
	case spec.GraceHours < 0 || spec.GraceHours > maxGraceHours:
		return nil, model.At(fmt.Errorf("it is from 0 to %d hours", maxGraceHours), "grace_hours")
	case len(spec.Key) == 0:
		return nil, errors.New("a reconciliation needs a key")
	}
	both := pair{live, final}
	for _, name := range spec.Key {
		if name != LineID {
			if _, err := both.attribute(name, true); err != nil {
				return nil, model.At(err, "key")
			}
		}
	}
	for _, kind := range spec.Reversals {
		if live.Type.Kind(kind) == nil && final.Type.Kind(kind) == nil {
			return nil, model.At(fmt.Errorf("neither feed's movements have the kind %q", kind), "reversals")
		}
	}
	if err := r.compileFields(both); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Tolerance)) {
		if err := r.tolerate(name, spec.Tolerance[name]); err != nil {
			return nil, model.At(err, "tolerance", name)
		}
	}
	return r, nil
}

type pair [2]Feed

// attribute returns an attribute that means the same on both sides.
func (p pair) attribute(name string, required bool) (a *model.Attribute, err error) {
	for i, side := range []Side{Live, Final} {
		t := p[i].Type
		at := t.Attributes.Index(name)
		switch {
		case at < 0:
			return nil, t.Attributes.Unknown(name)
		case p[i].SourceOf(name) == "":
			return nil, fmt.Errorf("the %s feed does not map %s", side, name)
		case required && !t.Required[at]:
			return nil, fmt.Errorf("%s must list %s as required, since a line without it cannot be reconciled", t.Name, name)
		case a != nil && (a.Type != t.Attributes[at].Type || a.To != t.Attributes[at].To || a.Places() != t.Attributes[at].Places()):
			return nil, fmt.Errorf("%s has another type or scale in %s than in %s", name, t.Name, p[0].Type.Name)
		}
		a = t.Attributes[at]
	}
	if one, other := p[0].SourceOf(name), p[1].SourceOf(name); a.To != "" && one != other {
		return nil, fmt.Errorf("%s holds keys of %s in one feed and of %s in the other, which cannot be compared; if they are the same keys, map it with source", name, one, other)
	}
	return a, nil
}

func (r *Rules) compileFields(both pair) error {
	add := func(setting, name string) error {
		a, err := both.attribute(name, setting == "amount")
		switch {
		case err != nil:
		case setting == "amount" && !a.Numeric():
			err = fmt.Errorf("%s is not money or a number", name)
		case setting == "machine" && a.Type != model.TypeReference:
			err = fmt.Errorf("%s is not a reference", name)
		case r.field(name) < 0:
			r.Fields = append(r.Fields, Field{Attribute: a})
		}
		return model.At(err, setting)
	}
	if err := add("amount", r.Amount); err != nil {
		return err
	}
	if r.Machine != "" {
		if err := add("machine", r.Machine); err != nil {
			return err
		}
	}
	for _, name := range r.Compare {
		if err := add("compare", name); err != nil {
			return err
		}
	}
	r.machine = r.field(r.Machine)
	return nil
}

func (r *Rules) field(name string) int {
	return slices.IndexFunc(r.Fields, func(f Field) bool { return f.Name == name })
}

func (r *Rules) tolerate(name, text string) error {
	at := r.field(name)
	if at < 1 {
		return errors.New("a tolerance is for an attribute under compare, other than the amount")
	}
	switch f := &r.Fields[at]; {
	case f.Type == model.TypeTime:
		span, err := time.ParseDuration(text)
		if f.Tolerance = int64(span / time.Second); err != nil || span < 0 {
			return fmt.Errorf("%q is not a length of time such as 2s or 5m", text)
		}
		return nil
	case f.Numeric():
		n, err := notation.ReadNumber(text, '.', f.Places())
		if err == nil {
			f.Tolerance, err = n.At(f.Places())
		}
		if f.Tolerance < 0 {
			return errors.New("a tolerance cannot be negative")
		}
		return err
	}
	return errors.New("a tolerance is for a time, a number or money")
}

// Overdue reports whether a day's grace has run out.
func (r *Rules) Overdue(day model.Date, now time.Time) bool {
	return !now.Before(day.AddDays(1).In(now.Location()).Add(time.Duration(r.GraceHours) * time.Hour))
}

// Attributes returns the names of all the attributes of which a result tells something.
func (r *Rules) Attributes() []string {
	names := slices.DeleteFunc(slices.Clone(r.Key), func(name string) bool { return name == LineID })
	for _, f := range r.Fields {
		names = append(names, f.Name)
	}
	return names
}

// Money returns units of the amount as decimal text.
func (r *Rules) Money(units int64) string {
	return notation.Number{Units: units, Scale: r.Fields[0].Places()}.String()
}

// IsTime reports whether an attribute is a compared time.
func (r *Rules) IsTime(name string) bool {
	at := r.field(name)
	return at >= 0 && r.Fields[at].Type == model.TypeTime
}
