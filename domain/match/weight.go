package match

import (
	"fmt"
	"math"
	"slices"

	"github.com/nayose-mdm/nayose/domain/match/compare"
	"github.com/nayose-mdm/nayose/domain/match/learn"
)

// A Prior is a weight, in bits, before any field is compared.
type Prior struct {
	// For two records of different sources.
	Across float64 `yaml:"across"`
	// For two records of one source.
	Within float64 `yaml:"within"`
}

// Weights say, in bits, what a field's comparison is worth.
type Weights struct {
	// The weight of equal values that are rare.
	Same float64 `yaml:"same"`
	// What equal values lose each time that their frequency doubles.
	Common float64 `yaml:"common,omitempty"`
	// The weights of unequal values, at even steps from nothing in common to nearly the same.
	Similar []float64 `yaml:"similar,omitempty,flow"`
}

// A weight is evidence in hundredths of a bit. Being whole, weights add up alike in any order and on any machine.
type weight int32

const bit weight = 100

const (
	mostBits  = 1000
	mostSteps = 101
)

func weightOf(bits float64) weight { return weight(math.Round(bits * float64(bit))) }

func (w weight) bits() float64 { return float64(w) / float64(bit) }

// probability is rounded, because processors differ in the last places of a power.
func (w weight) probability() float64 { return math.Round(1e6/(1+math.Exp2(-w.bits()))) / 1e6 }

func checkBits(weights ...float64) error {
	if slices.ContainsFunc(weights, func(bits float64) bool { return !(math.Abs(bits) <= mostBits) }) {
		return fmt.Errorf("a weight must be from -%d to %[1]d bits", mostBits)
	}
	return nil
}

type prior struct{ across, within weight }

func (p Prior) compile() (prior, error) {
	return prior{weightOf(p.Across), weightOf(p.Within)}, checkBits(p.Across, p.Within)
}

func (p prior) of(a, b *Record) weight {
	if a.Key.Source == b.Key.Source {
		return p.within
	}
	return p.across
}

type curve struct {
	same, common weight
	similar      []weight
}

func (w Weights) compile() (curve, error) {
	c := curve{same: weightOf(w.Same), common: weightOf(w.Common)}
	if len(w.Similar) > mostSteps {
		return c, fmt.Errorf("similar may have at most %d steps", mostSteps)
	}
	for _, bits := range w.Similar {
		c.similar = append(c.similar, weightOf(bits))
	}
	return c, checkBits(append([]float64{w.Same, w.Common}, w.Similar...)...)
}

func (c *curve) weigh(o learn.Observation) weight {
	switch {
	case o.Similarity == compare.Same:
		return c.same - c.common*weight(o.Commonness)/compare.Eighths
	case o.Similarity == compare.Missing || len(c.similar) == 0:
		return 0
	}
	step, beyond := o.Similarity.Between(len(c.similar))
	w := c.similar[step]
	if beyond > 0 {
		w += (c.similar[step+1] - w) * weight(beyond) / weight(compare.Closest)
	}
	return w
}

// An evidence holds the weight, against strangers, for a match and then for each kind of neighbour.
type evidence [1 + learn.MostNeighbours]weight

// matches is the position of a match in an evidence.
const matches = 0

// score returns the log odds of a match against the likeliest alternative.
func (e evidence) score() weight { return e[matches] - max(slices.Max(e[1:]), 0) }
