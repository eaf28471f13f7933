// Package learn finds the weights of evidence from compared pairs of records, without labels. It works in one fixed
// order, so the same pairs give the same weights.
package learn

import (
	"math"

	"github.com/nayose-mdm/nayose/domain/match/compare"
)

// An Observation is how one field of two records compares.
type Observation struct {
	Similarity compare.Similarity
	// Commonness is that of the commoner value.
	Commonness uint8
}

// A Label is what is known of a pair.
type Label uint8

// The labels.
const (
	Unknown Label = iota
	Same
	Different
)

// A Pair is two records, by position, compared in every field.
type Pair struct {
	A, B   int32
	Fields []Observation
	Label  Label
	// Candidate marks a random pair that is also a candidate.
	Candidate bool
}

// A Field describes one column of observations.
type Field struct {
	Kind  compare.Kind
	Steps int
	// Rarity is that of a value with no commonness, in bits.
	Rarity float64
}

// A Record is where a record comes from.
type Record struct {
	Source int
	// Single says that the source holds no second record of the same thing.
	Single bool
}

// Evidence is what there is to learn from.
type Evidence struct {
	Fields  []Field
	Records []Record
	// Fraction is the share of all records that Records are.
	Fraction float64
	// Candidates include nearly every match among the records. Random is drawn from all the pairs that could match.
	Candidates, Random []Pair
}

// A Model tells matches from strangers and, where there are any, from neighbours: different things that have much in
// common, such as two machines of one site or two colours of one product.
type Model struct {
	Match      Class
	Neighbours []Class
}

// A Class gives the log odds, in bits, that a pair is of the class rather than strangers.
type Class struct {
	Prior, SameSource float64
	Fields            []Curve
}

// A Curve is one field's weights: for equal rare values, lost for each doubling of their frequency, and for each step
// of similarity.
type Curve struct {
	Same, Common float64
	Similar      []float64
	// support is how many pairs each weight rests on.
	support tally
}

func (c *Curve) weigh(o Observation) float64 {
	switch o.Similarity {
	case compare.Missing:
		return 0
	case compare.Same:
		return c.Same - c.Common*float64(o.Commonness)/compare.Eighths
	}
	step, beyond := o.Similarity.Between(len(c.Similar))
	if beyond == 0 {
		return c.Similar[step]
	}
	return c.Similar[step] + (c.Similar[step+1]-c.Similar[step])*float64(beyond)/float64(compare.Closest)
}

func (e *Evidence) within(p *Pair) bool { return e.Records[p.A].Source == e.Records[p.B].Source }

// odds returns the odds of each candidate, taken alone.
func (e *Evidence) odds(c *Class) []float64 {
	odds := make([]float64, len(e.Candidates))
	for i := range e.Candidates {
		p := &e.Candidates[i]
		bits := c.Prior
		if e.within(p) {
			bits += c.SameSource
		}
		for j, o := range p.Fields {
			bits += c.Fields[j].weigh(o)
		}
		odds[i] = math.Exp2(min(bits, 200))
	}
	return odds
}

// MostNeighbours is the most kinds of neighbour that a model has.
const MostNeighbours = 3

// Fit returns the model, and the chance that each candidate is a match.
//
// It first divides pairs into matches and strangers by expectation maximisation. Things that merely have much in common
// end among the matches, so it then tries to split them off, a kind at a time. Last it moves even odds to where scores
// are scarcest, and from there towards the labels.
func Fit(e *Evidence) (Model, []float64) {
	supposed := newMixture(e)
	x, kept := supposed.improved(2).narrowed()
	if x = x.improved(6); x.identifies() {
		x = x.withoutNeighbours()
		x.Match.Prior -= x.valley()
	} else {
		// There may be no matches at all, so only overwhelming agreement should link.
		x.Model = supposed.Model
		x.Match.Prior -= 6
	}
	x.Match.Prior -= x.correction()
	x.expect()
	chances := make([]float64, len(e.Candidates))
	for i, position := range kept {
		chances[position] = x.matches[i]
	}
	return x.Model, chances
}
