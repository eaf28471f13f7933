package match

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/nayose-mdm/nayose/domain/match/compare"
	"github.com/nayose-mdm/nayose/domain/match/learn"
	"github.com/nayose-mdm/nayose/domain/model"
)

// Scored links records by the sum of their evidence, after the rules. The train command writes it. Weights are in bits:
// each bit doubles the odds that two records are the same thing.
type Scored struct {
	// The weight of two records before any field is compared.
	Prior Prior `yaml:"prior,flow"`
	// The same for their being neighbours: different things with much in common, such as two machines of one site. Where
	// neighbours are likelier than strangers, their weight is taken off the score.
	Neighbours []Prior `yaml:"neighbours,omitempty,flow"`
	// The probability from which two records are linked.
	Link float64 `yaml:"link"`
	// The probability from which two records that are not linked go to review.
	Review float64 `yaml:"review"`
	// Which records are compared: those that share any one of these.
	Blocks []Blocking `yaml:"blocks"`
	// The evidence.
	Fields []Field `yaml:"fields"`
}

// A Blocking brings together the records that agree on all that it names.
type Blocking struct {
	// Fields that must be equal.
	Same []string `yaml:"same,omitempty,flow"`
	// A field of which a part must be equal: a rare word, half a code or name, a model's stem or a square kilometre.
	Part string `yaml:"part,omitempty"`
}

// A Field is one piece of evidence. It weighs nothing where either record lacks it.
type Field struct {
	// What blocks and explanations call the field.
	Name string `yaml:"name"`
	// The attribute, if it is not the one with the field's own name.
	From string `yaml:"from,omitempty"`
	// Further attributes, whose text is added to the first's.
	With []string `yaml:"with,omitempty,flow"`
	// Normalisers, applied in order before the kind's own cleaning.
	As []string `yaml:"as,omitempty,flow"`
	// Placeholders that count as no value.
	Ignore []string `yaml:"ignore,omitempty,flow"`
	// How values are compared: code, name, text, prose, models, quantities, number, date or coordinates.
	Kind compare.Kind `yaml:"kind"`
	// The evidence that two records are the same thing, rather than strangers.
	Weights Weights `yaml:"weights,omitempty,flow"`
	// The evidence that they are neighbours, rather than strangers.
	Neighbours []Weights `yaml:"neighbours,omitempty,flow"`
	// How common the values are.
	Values *compare.Frequencies `yaml:"values,omitempty"`
	// How common the words and n-grams are, for the kinds that have them.
	Terms *compare.Frequencies `yaml:"terms,omitempty"`
}

// A scorer is Scored, ready to run.
type scorer struct {
	link, review weight
	// priors, and each field's curves, are those of matches and then of each kind of neighbour.
	priors    []prior
	fields    []field
	blockings []blocking
}

type field struct {
	value
	with          []string
	method        *compare.Method
	curves        []curve
	values, terms compare.Rarity
	memo          *memo
}

// A blocking names fields by position. Its part is -1 if it has none.
type blocking struct {
	same []int
	part int
}

func compileScored(spec *Scored, attributes model.Attributes) (*scorer, error) {
	if !(0 < spec.Review && spec.Review <= spec.Link && spec.Link < 1) {
		return nil, errors.New("review and link are probabilities, above 0 and below 1, and review must not be above link")
	}
	odds := func(p float64) weight { return weightOf(math.Log2(p / (1 - p))) }
	s := &scorer{link: odds(spec.Link), review: odds(spec.Review)}
	if len(spec.Neighbours) > learn.MostNeighbours {
		return nil, model.At(fmt.Errorf("there may be at most %d kinds", learn.MostNeighbours), "neighbours")
	}
	var err error
	if s.priors, err = compileClasses(spec.Prior, spec.Neighbours, "prior", Prior.compile); err != nil {
		return nil, err
	}
	var names []string
	for i, declared := range spec.Fields {
		f, err := compileField(declared, attributes)
		if err == nil && slices.Contains(names, f.name) {
			err = fmt.Errorf("another field is called %s; rename one, and give its attribute under from", f.name)
		}
		if err == nil && len(declared.Neighbours) > len(spec.Neighbours) {
			err = fmt.Errorf("it has weights for %d kinds of neighbour, but the model has priors for %d", len(declared.Neighbours), len(spec.Neighbours))
		}
		if err != nil {
			return nil, model.At(err, "fields", strconv.Itoa(i))
		}
		s.fields, names = append(s.fields, f), append(names, f.name)
	}
	for i, declared := range spec.Blocks {
		b, err := s.compileBlocking(declared, names)
		if err != nil {
			return nil, model.At(err, "blocks", strconv.Itoa(i))
		}
		s.blockings = append(s.blockings, b)
	}
	return s, nil
}

func compileField(declared Field, attributes model.Attributes) (f field, err error) {
	if declared.Name == "" {
		return f, errors.New("a field needs a name")
	}
	for _, name := range declared.With {
		if err := checkComparable(name, attributes); err != nil {
			return f, model.At(err, "with")
		}
	}
	if f.value, err = compileValue(declared.Name, Value{declared.From, declared.As, declared.Ignore}, attributes); err != nil {
		return f, err
	}
	if f.method = compare.Lookup(declared.Kind); f.method == nil {
		return f, model.At(model.Unknown("kind", declared.Kind, compare.Kinds()), "kind")
	}
	if declared.Terms != nil && !f.method.HasTerms() {
		return f, model.At(fmt.Errorf("the kind %s has no terms; remove them", declared.Kind), "terms")
	}
	f.with = declared.With
	f.curves, err = compileClasses(declared.Weights, declared.Neighbours, "weights", Weights.compile)
	return f, cmp.Or(err, f.compileFrequencies(declared))
}

// compileClasses compiles what is declared for matches, under a key, and then for each kind of neighbour.
func compileClasses[Declared, Compiled any](match Declared, neighbours []Declared, key string, compile func(Declared) (Compiled, error)) ([]Compiled, error) {
	var all []Compiled
	path := []string{key}
	for i, declared := range append([]Declared{match}, neighbours...) {
		compiled, err := compile(declared)
		if err != nil {
			return nil, model.At(err, path...)
		}
		all, path = append(all, compiled), []string{"neighbours", strconv.Itoa(i)}
	}
	return all, nil
}

func (f *field) compileFrequencies(declared Field) error {
	f.memo = new(memo)
	var errValues, errTerms error
	f.values, errValues = declared.Values.Compile()
	f.terms, errTerms = declared.Terms.Compile()
	return cmp.Or(model.At(errValues, "values"), model.At(errTerms, "terms"))
}

func (s *scorer) compileBlocking(declared Blocking, names []string) (blocking, error) {
	b := blocking{part: slices.Index(names, declared.Part)}
	for _, name := range declared.Same {
		b.same = append(b.same, slices.Index(names, name))
	}
	switch {
	case declared.Part == "" && len(declared.Same) == 0:
		return b, errors.New("a block needs a field under same or part")
	case declared.Part != "" && b.part < 0:
		return b, model.Unknown("field", declared.Part, names)
	case b.part >= 0 && !s.fields[b.part].method.HasParts():
		return b, fmt.Errorf("the kind of %s has no parts; put it under same", declared.Part)
	}
	return b, model.AllKnown("field", declared.Same, names)
}
