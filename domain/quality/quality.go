// Package quality scores source records against rules. A value that breaks one is counted, never refused.
package quality

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
)

// A Rule says what a good value of one attribute is. References are always checked for dangling.
type Rule struct {
	// The attribute.
	Attribute string `yaml:"attribute"`
	// Every record from a source that maps the attribute should have a value.
	Required bool `yaml:"required,omitempty"`
	// A regular expression that the whole value should match.
	Pattern string `yaml:"pattern,omitempty"`
	// The least good number or date.
	Min string `yaml:"min,omitempty"`
	// The greatest good number or date.
	Max string `yaml:"max,omitempty"`
	// The value should be a JAN (EAN-8 or EAN-13) with the right check digit.
	JAN bool `yaml:"jan,omitempty"`
}

// A Check is one test of one attribute.
type Check struct {
	Attribute string
	// Name is required, pattern, range, jan or dangling.
	Name string
	// passes is nil for Dangling, which needs the crosswalk.
	passes func(text string) bool
}

// The checks that do not look at a value's text.
const (
	Required = "required"
	Dangling = "dangling"
)

// Judge reports whether the check applies to a value, which is blank where the record has none, and whether the value
// passes. Resolves says whether a reference, or each in a list, names a known record.
func (c *Check) Judge(text string, resolves bool) (applies, passes bool) {
	switch {
	case c.Name == Required:
		return true, text != ""
	case text == "":
		return false, false
	case c.Name == Dangling:
		return true, resolves
	}
	return true, c.passes(text)
}

// Compile checks rules against an entity's attributes.
func Compile(rules []Rule, attributes model.Attributes) ([]Check, error) {
	var checks []Check
	for i, rule := range rules {
		more, err := rule.checks(attributes)
		if err != nil {
			return nil, model.At(err, strconv.Itoa(i))
		}
		checks = append(checks, more...)
	}
	for _, attribute := range attributes {
		if attribute.To != "" {
			checks = append(checks, Check{attribute.Name, Dangling, nil})
		}
	}
	return checks, nil
}

func (r Rule) checks(attributes model.Attributes) (checks []Check, err error) {
	attribute := attributes.Named(r.Attribute)
	if attribute == nil {
		return nil, attributes.Unknown(r.Attribute)
	}
	if r.Required {
		checks = append(checks, Check{r.Attribute, Required, nil})
	}
	if r.Pattern != "" {
		pattern, err := regexp.Compile(`^(?:` + r.Pattern + `)$`)
		if err != nil {
			return nil, err
		}
		checks = append(checks, Check{r.Attribute, "pattern", pattern.MatchString})
	}
	if r.Min != "" || r.Max != "" {
		within, err := between(attribute, r.Min, r.Max)
		if err != nil {
			return nil, err
		}
		checks = append(checks, Check{r.Attribute, "range", within})
	}
	if r.JAN {
		checks = append(checks, Check{r.Attribute, "jan", isJAN})
	}
	if checks == nil {
		return nil, errors.New("a rule needs required, pattern, min, max or jan")
	}
	return checks, nil
}

func between(attribute *model.Attribute, least, greatest string) (func(string) bool, error) {
	compare := strings.Compare
	if attribute.Numeric() {
		compare = func(a, b string) int { return decimal.RequireFromString(a).Cmp(decimal.RequireFromString(b)) }
	} else if attribute.Type != model.TypeDate {
		return nil, fmt.Errorf("min and max are for numbers, money and dates, and %s is %s", attribute.Name, attribute.Type)
	}
	for _, bound := range []*string{&least, &greatest} {
		if *bound != "" {
			var err error
			if *bound, err = notation.ReadValue(attribute, *bound); err != nil {
				return nil, err
			}
		}
	}
	return func(text string) bool {
		return (least == "" || compare(text, least) >= 0) && (greatest == "" || compare(text, greatest) <= 0)
	}, nil
}

func isJAN(text string) bool {
	if len(text) != 8 && len(text) != 13 || strings.Trim(text, "0123456789") != "" {
		return false
	}
	sum := 0
	for i := range len(text) {
		sum += int(text[len(text)-1-i]-'0') * (1 + i%2*2)
	}
	return sum%10 == 0
}
