package match

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/normalise"
)

// A Spec says which source records are the same thing.
type Spec struct {
	// Normalised values, by the names that rules use. A rule may also name an attribute, which is compared as it is.
	Values map[string]Value `yaml:"values,omitempty"`
	// Rules that link two records, strongest first.
	Rules []Rule `yaml:"rules,omitempty"`
	// Differences that keep two records apart, however they are linked through others.
	Never []Conflict `yaml:"never,omitempty"`
	// Sources that hold each thing at most once.
	OnePerSource []string `yaml:"one_per_source,omitempty"`
	// Evidence that is weighed after the rules. The train command writes it.
	Scored *Scored `yaml:"scored,omitempty"`
	// Matching ignores values that more records than this share, since they identify nothing. 100 unless set.
	BlockLimit int `yaml:"block_limit,omitempty"`
}

// A Value is an attribute in the form in which it is compared.
type Value struct {
	// The attribute, if it is not the one with the value's own name.
	From string `yaml:"from,omitempty"`
	// Normalisers, applied in order: text, code, serial, sorted, key, kana, company, address, spot.
	As []string `yaml:"as,omitempty"`
	// Placeholders that count as no value.
	Ignore []string `yaml:"ignore,omitempty"`
}

// A Rule links two records.
type Rule struct {
	// What explanations call the rule.
	Name string `yaml:"name"`
	// Values that both records must have, and have equal.
	Same []string `yaml:"same"`
	// Values that must not differ where both records have them.
	UnlessDiffer []string `yaml:"unless_differ,omitempty"`
}

// A Conflict keeps two records apart.
type Conflict struct {
	// A value that both records have, and that differs.
	Differ string `yaml:"differ"`
	// Limits the conflict to records that have these values equal.
	WhenSame []string `yaml:"when_same,omitempty"`
}

const defaultBlockLimit = 100

// A Matcher is an entity's Spec, ready to run. It is safe for concurrent use.
type Matcher struct {
	values       []value
	rules        []rule
	conflicts    []conflict
	onePerSource []string
	blockLimit   int
	// scorer is nil where only rules link.
	scorer *scorer
}

type value struct {
	name, attribute string
	steps           []normalise.Func
	ignore          []string
}

// Rules and conflicts name values by position.
type (
	rule struct {
		name         string
		same, unless []int
	}
	conflict struct {
		differ int
		same   []int
	}
)

// Compile checks a Spec against the entity's attributes and the hub's sources.
func Compile(spec Spec, attributes model.Attributes, sources []string) (*Matcher, error) {
	if err := model.AllKnown("source", spec.OnePerSource, sources); err != nil {
		return nil, model.At(err, "one_per_source")
	}
	m := &Matcher{onePerSource: spec.OnePerSource, blockLimit: cmp.Or(spec.BlockLimit, defaultBlockLimit)}
	if m.blockLimit < 2 {
		return nil, model.At(errors.New("the limit must be at least 2"), "block_limit")
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Values)) {
		if err := m.addValue(name, spec.Values[name], attributes); err != nil {
			return nil, model.At(err, "values", name)
		}
	}
	for i, declared := range spec.Rules {
		same, err1 := m.positions(declared.Same, attributes)
		unless, err2 := m.positions(declared.UnlessDiffer, attributes)
		err := cmp.Or(err1, err2)
		if declared.Name == "" || len(declared.Same) == 0 {
			err = errors.New("a rule needs a name and at least one value under same")
		}
		if err != nil {
			return nil, model.At(err, "rules", strconv.Itoa(i))
		}
		m.rules = append(m.rules, rule{declared.Name, same, unless})
	}
	for i, declared := range spec.Never {
		all, err := m.positions(append([]string{declared.Differ}, declared.WhenSame...), attributes)
		if err != nil {
			return nil, model.At(err, "never", strconv.Itoa(i))
		}
		m.conflicts = append(m.conflicts, conflict{all[0], all[1:]})
	}
	if spec.Scored != nil {
		var err error
		if m.scorer, err = compileScored(spec.Scored, attributes); err != nil {
			return nil, model.At(err, "scored")
		}
	}
	return m, nil
}

func (m *Matcher) addValue(name string, declared Value, attributes model.Attributes) error {
	v, err := compileValue(name, declared, attributes)
	m.values = append(m.values, v)
	return err
}

func compileValue(name string, declared Value, attributes model.Attributes) (value, error) {
	v := value{name: name, attribute: cmp.Or(declared.From, name)}
	for _, step := range declared.As {
		f, ok := normalise.Lookup(step)
		if !ok {
			return v, model.Unknown("normaliser", step, normalise.Names())
		}
		v.steps = append(v.steps, f)
	}
	for _, placeholder := range declared.Ignore {
		v.ignore = append(v.ignore, v.normalise(placeholder))
	}
	return v, checkComparable(v.attribute, attributes)
}

func checkComparable(name string, attributes model.Attributes) error {
	attribute := attributes.Named(name)
	if attribute == nil {
		return attributes.Unknown(name)
	}
	if attribute.To != "" {
		return fmt.Errorf("%s is a reference, which each source writes in its own keys, so it cannot be compared", name)
	}
	return nil
}

func (m *Matcher) positions(names []string, attributes model.Attributes) ([]int, error) {
	positions := make([]int, len(names))
	for i, name := range names {
		positions[i] = slices.IndexFunc(m.values, func(v value) bool { return v.name == name })
		if positions[i] < 0 {
			positions[i] = len(m.values)
			if err := m.addValue(name, Value{}, attributes); err != nil {
				return nil, err
			}
		}
	}
	return positions, nil
}

func (v *value) normalise(text string) string {
	for _, step := range v.steps {
		text = step(text)
	}
	if slices.Contains(v.ignore, text) {
		return ""
	}
	return text
}
