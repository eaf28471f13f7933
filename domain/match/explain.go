package match

import "slices"

// An Explanation says why two records are or are not linked. Each part names the attributes that it rests on, so that
// it can be withheld from a reader who may not see them.
type Explanation struct {
	Fields []FieldComparison
	// Rules are those that link the two records, strongest first.
	Rules []Reason
	// Conflicts are those that keep the two records apart.
	Conflicts []Reason
	// Score is nil unless the entity has a scored model.
	Score *Score
}

// A FieldComparison compares one value of two records.
type FieldComparison struct {
	// Name is the value's, and Attribute is where it comes from.
	Name, Attribute string
	// A and B are normalised, and blank where the record has no value.
	A, B    string
	Verdict Verdict
	// Weight is the evidence, in bits, that the value adds to the score. It is zero for a value that is not scored.
	Weight float64
}

// A Verdict says how two values compare.
type Verdict string

// The verdicts. Only a scored value can be similar.
const (
	Same    Verdict = "same"
	Similar Verdict = "similar"
	Differs Verdict = "differs"
	Missing Verdict = "missing"
)

// A Reason is a rule or a conflict that holds for two records.
type Reason struct {
	Name       string
	Attributes []string
}

// A Score is the scored model's opinion of two records, before their rivals are weighed.
type Score struct {
	// Weight is the prior plus the fields' weights, in bits.
	Weight      float64
	Probability float64
	Attributes  []string
}

// Explain compares two records, whether or not they share a block.
func (m *Matcher) Explain(a, b *Record) Explanation {
	var e Explanation
	for i, v := range m.values {
		field := FieldComparison{Name: v.name, Attribute: v.attribute, A: a.values[i], B: b.values[i], Verdict: Same}
		if differ(a, b, i) {
			field.Verdict = Differs
		} else if field.A == "" || field.B == "" {
			field.Verdict = Missing
		}
		e.Fields = append(e.Fields, field)
	}
	for _, r := range m.rules {
		if r.links(a, b) {
			e.Rules = append(e.Rules, Reason{r.name, m.attributes(slices.Concat(r.same, r.unless))})
		}
	}
	if twins(a, b) {
		e.Conflicts = append(e.Conflicts, Reason{Name: a.Key.Source + " holds each thing once"})
	}
	for _, c := range m.conflicts {
		if c.holds(a, b) {
			name := m.values[c.differ].name + " differs"
			e.Conflicts = append(e.Conflicts, Reason{name, m.attributes(append([]int{c.differ}, c.same...))})
		}
	}
	return e
}

// attributes returns, in order and once each, the attributes from which values come.
func (m *Matcher) attributes(values []int) []string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = m.values[v].attribute
	}
	slices.Sort(names)
	return slices.Compact(names)
}
