package survive

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Strategy is how a value wins.
type Strategy string

// The strategies. Ties go to the more trusted source.
const (
	Priority Strategy = "priority"
	Newest   Strategy = "newest"
	Frequent Strategy = "frequent"
	Longest  Strategy = "longest"
	Union    Strategy = "union"
	// Pinned is no rule's strategy: it marks a steward's value.
	Pinned Strategy = "pinned"
)

var strategies = []Strategy{Priority, Newest, Frequent, Longest, Union}

// A Spec says which source's value a golden record takes.
type Spec struct {
	// Sources from the most to the least trusted. Those left out follow in the order of their names.
	Sources []string `yaml:"sources,omitempty"`
	// Rules for the attributes that do not simply take the most trusted source's value.
	Rules []Rule `yaml:"rules,omitempty"`
}

// A Rule chooses the values of some attributes.
type Rule struct {
	// The attributes that the rule governs.
	Attributes []string `yaml:"attributes"`
	// One of priority (the default), newest (last changed, by the source's time), frequent, longest and union (for lists).
	By Strategy `yaml:"by,omitempty"`
	// An order of trust that replaces the entity's.
	Sources []string `yaml:"sources,omitempty"`
	// Takes all the attributes from one record, which is chosen by the first of them.
	Together bool `yaml:"together,omitempty"`
}

// Rules are an entity's survivorship, ready to run.
type Rules struct {
	attributes model.Attributes
	rules      []*rule
}

type rule struct {
	by      Strategy
	sources []string
	// group holds the positions of the attributes that come from one record.
	group []int
}

func (r *rule) rank(source string) int {
	if i := slices.Index(r.sources, source); i >= 0 {
		return i
	}
	return len(r.sources)
}

// Compile checks a Spec against the entity's attributes and the hub's sources.
func Compile(spec Spec, attributes model.Attributes, sources []string) (*Rules, error) {
	if err := model.AllKnown("source", spec.Sources, sources); err != nil {
		return nil, model.At(err, "sources")
	}
	r := &Rules{attributes, make([]*rule, len(attributes))}
	for i, declared := range spec.Rules {
		if err := r.add(declared, spec.Sources, sources); err != nil {
			return nil, model.At(err, "rules", strconv.Itoa(i))
		}
	}
	for i := range r.rules {
		if r.rules[i] == nil {
			r.rules[i] = &rule{Priority, spec.Sources, []int{i}}
		}
	}
	return r, nil
}

func (r *Rules) add(declared Rule, trusted, sources []string) error {
	by := cmp.Or(declared.By, Priority)
	if !slices.Contains(strategies, by) {
		return model.At(model.Unknown("strategy", by, strategies), "by")
	}
	if err := model.AllKnown("source", declared.Sources, sources); err != nil {
		return model.At(err, "sources")
	}
	if declared.Sources != nil {
		trusted = declared.Sources
	}
	if by == Union && declared.Together {
		return errors.New("a union comes from many records, so it cannot be together")
	}
	together := &rule{by: by, sources: trusted}
	for _, name := range declared.Attributes {
		i := r.attributes.Index(name)
		switch {
		case i < 0:
			return r.attributes.Unknown(name)
		case r.rules[i] != nil:
			return fmt.Errorf("%s already has a rule", name)
		case by == Union && r.attributes[i].Type != model.TypeList:
			return fmt.Errorf("only a list can be a union, and %s is %s", name, r.attributes[i].Type)
		case !declared.Together:
			r.rules[i] = &rule{by, trusted, []int{i}}
		case len(together.group) > 0 && r.attributes[i].Dated != r.attributes[together.group[0]].Dated:
			return errors.New("attributes that come together must all be dated, or none")
		default:
			r.rules[i], together.group = together, append(together.group, i)
		}
	}
	return nil
}

// Together reports whether two attributes always come from one record.
func (r *Rules) Together(a, b int) bool { return r.rules[a] == r.rules[b] }
