package match

import (
	"slices"

	"github.com/nayose-mdm/nayose/domain/match/compare"
)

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
	// Weight is the sum, in bits, of Prior and the weights of Pooled and of the explanation's Fields.
	Weight, Prior float64
	Probability   float64
	// Neighbours says that the likeliest alternative is that the two are different things with much in common. Every
	// weight is then evidence against that, so what neighbours also share counts for little.
	Neighbours bool
	// Pooled are the fields that are read from several attributes.
	Pooled []FieldComparison
	// Attributes are those of every scored field.
	Attributes []string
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
	if m.scorer != nil {
		m.scorer.explain(&e, a, b)
	}
	return e
}

// explain adds the score. A scored field takes the place of a rule's value that has its name and attribute, unless one
// of them sees a difference where the other does not.
func (s *scorer) explain(e *Explanation, a, b *Record) {
	total := s.evidence(a, b)
	alternative := 1 + slices.Index(total[1:], slices.Max(total[1:]))
	net := func(part evidence) float64 {
		if total[alternative] > 0 {
			return (part[matches] - part[alternative]).bits()
		}
		return part[matches].bits()
	}
	score := &Score{Weight: net(total), Prior: net(s.prior(a, b)), Probability: total.score().probability(), Neighbours: total[alternative] > 0}
	for i := range s.fields {
		f, o := &s.fields[i], s.observe(&a.profile, &b.profile, i)
		var part evidence
		f.weigh(&part, o)
		c := FieldComparison{f.name, f.attribute, a.value(i).Text, b.value(i).Text, verdictOf(o.Similarity), net(part)}
		score.Attributes = append(append(score.Attributes, f.attribute), f.with...)
		ruled := slices.IndexFunc(e.Fields, func(other FieldComparison) bool {
			return other.Name == c.Name && other.Attribute == c.Attribute && (other.Verdict == Same) == (c.Verdict == Same)
		})
		switch {
		case len(f.with) > 0:
			score.Pooled = append(score.Pooled, c)
		case ruled >= 0:
			e.Fields[ruled] = c
		default:
			e.Fields = append(e.Fields, c)
		}
	}
	slices.Sort(score.Attributes)
	score.Attributes, e.Score = slices.Compact(score.Attributes), score
}

func verdictOf(s compare.Similarity) Verdict {
	switch {
	case s == compare.Missing:
		return Missing
	case s == compare.Same:
		return Same
	case s >= compare.Closest/2:
		return Similar
	}
	return Differs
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
