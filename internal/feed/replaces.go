package feed

import (
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors/unwrap"
	"github.com/nayose-mdm/nayose/domain/model"
)

// Replaces is the scope of a file of movements. It replaces every line of older files that agrees with it in all that
// is set here.
type Replaces struct {
	// The days on which the file has lines.
	Days bool `yaml:"days,omitempty"`
	// With days: only the values of these attributes that the file has on each day.
	Attributes List `yaml:"attributes,omitempty"`
	// Parts of the file's name: date, scope or both.
	Name List `yaml:"name,omitempty"`
	// Name patterns of supplementary files, which replace nothing. * is any text.
	Supplements List `yaml:"supplements,omitempty"`
}

func (f *Feed) compileReplaces() error {
	switch r := f.Replaces; {
	case f.Type == nil && (r != nil || f.RepeatsWithin != nil):
		return errors.New("replaces and repeats_within are for feeds of movements")
	case f.RepeatsWithin != nil && (*f.RepeatsWithin < 0 || *f.RepeatsWithin > maxReach):
		return model.At(fmt.Errorf("give from 0 to %d days, or leave it out for IDs that are unique for ever", maxReach), "repeats_within")
	case r == nil:
		return nil
	}
	return model.At(f.checkReplaces(), "replaces")
}

func (f *Feed) checkReplaces() error {
	r := f.Replaces
	switch {
	case f.ReissueReplaces:
		return errors.New("reissue_replaces goes by the whole name, and this by a scope; keep one of them")
	case !r.Days && len(r.Attributes) > 0:
		return model.At(errors.New("attributes narrow the days that a file replaces, so they need days: true"), "attributes")
	case !r.Days && len(r.Name) == 0:
		return errors.New("it needs days, name or both; leave it out for a feed that only appends")
	}
	for _, name := range r.Attributes {
		if f.Attributes().Named(name) == nil {
			return model.At(f.Attributes().Unknown(name), "attributes")
		}
	}
	if err := model.AllKnown("part of a name", r.Name, []string{"date", "scope"}); err != nil {
		return model.At(err, "name")
	}
	for _, part := range r.Name {
		if !f.namesHave("{" + part + "}") {
			return model.At(fmt.Errorf("every pattern under files must have {%s}", part), "name")
		}
	}
	for _, pattern := range r.Supplements {
		if _, err := path.Match(pattern, ""); err != nil || strings.Contains(pattern, "{") {
			return model.At(fmt.Errorf("%q is not a name in which * stands for any text", pattern), "supplements")
		}
	}
	return nil
}

// ReplacesByName reports whether a file's name has a say in what it replaces.
func (f *Feed) ReplacesByName() bool {
	return f.ReissueReplaces || f.Replaces != nil && len(f.Replaces.Name) > 0
}

// ReplacesDays reports whether a file replaces lines only on the days that it has lines on.
func (f *Feed) ReplacesDays() bool { return f.Replaces != nil && f.Replaces.Days }

// Replacing reports whether a file replaces its scope, rather than only adding to it.
func (f *Feed) Replacing(file string) bool {
	if f.Replaces == nil {
		return f.ReissueReplaces
	}
	return !slices.ContainsFunc(f.Replaces.Supplements, func(pattern string) bool {
		fits, _ := path.Match(lowerExtension(pattern), lowerExtension(unwrap.Name(file))) // The pattern has been checked.
		packed, _ := path.Match(lowerExtension(pattern), lowerExtension(file))
		return fits || packed
	})
}

// IssueOf returns what the name of a file of movements must share with another's for either to replace the other. A
// name that fits no pattern shares that only with itself.
func (f *Feed) IssueOf(file string) string {
	if !f.ReplacesByName() {
		return ""
	}
	if f.ReissueReplaces || !f.Takes(file) {
		return unwrap.Name(file)
	}
	var issue string
	for _, name := range f.Replaces.Name {
		part, _ := f.namePart(file, name)
		if name == "date" {
			part = strings.ReplaceAll(part, "-", "")
		}
		issue += "/" + fold(part)
	}
	return issue
}

const (
	// Everywhen is the reach of a feed whose IDs are unique for ever.
	Everywhen = math.MaxInt32
	maxReach  = 3660
)

// Reach returns how many days apart two lines with one ID can be, and be one line.
func (f *Feed) Reach() int {
	if f.RepeatsWithin == nil {
		return Everywhen
	}
	return *f.RepeatsWithin
}
