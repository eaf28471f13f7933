package learn

import (
	"math"
	"slices"

	"github.com/nayose-mdm/nayose/domain/match/compare"
)

// A mixture is a model with the chances that it gives. A step replaces its slices and never writes to them, so a copy
// can go on alone.
type mixture struct {
	*Evidence
	Model
	pairs pairCounts
	// rest stands for the pairs that are not candidates.
	rest []standIn
	// all tallies every pair of records.
	all []tally
	overlap
	// matches and neighbours are each candidate's chances of being one.
	matches    []float64
	neighbours [][]float64
	// related is each candidate's chance of being no stranger, as first found. Only such pairs can be neighbours.
	related []float64
}

// A standIn is a pair that stands for a number of strangers.
type standIn struct {
	pair  *Pair
	times float64
}

// newMixture supposes that half the records have a match, and that matches mostly agree.
func newMixture(e *Evidence) *mixture {
	x := &mixture{Evidence: e, pairs: e.countPairs(), all: e.tallies()}
	total := x.pairs.within + x.pairs.across
	for i := range e.Random {
		if !e.Random[i].Candidate {
			x.rest = append(x.rest, standIn{&e.Random[i], total / float64(len(e.Random))})
		}
	}
	x.eachStranger(nil, func(p *Pair, times float64) { count(x.all, p, times) })
	// Matches, which are still among the strangers, make fields seem to overlap more than they do.
	x.overlap = x.measureOverlap(nil, func(r float64) float64 { return r * r })
	x.Match = Class{
		Prior:  math.Log2(float64(len(e.Records)) * e.Fraction / 4 / (total + 1)),
		Fields: x.curves(e.tallies(), x.all),
	}
	x.constrain()
	x.expect()
	return x
}

// eachStranger yields pairs that together stand for all but the classes, whose chances are given.
func (x *mixture) eachStranger(classes [][]float64, yield func(p *Pair, times float64)) {
	for _, s := range x.rest {
		yield(s.pair, s.times)
	}
	for i := range x.Candidates {
		times := 1.0
		for _, chances := range classes {
			times -= chances[i]
		}
		if times > negligible {
			yield(&x.Candidates[i], times)
		}
	}
}

// narrowed returns a mixture without the hopeless candidates, which are most of them, and the positions of the others.
func (x mixture) narrowed() (_ *mixture, kept []int) {
	const hopeless, thinning = 1e-6, 8
	e := *x.Evidence
	e.Candidates, x.rest = nil, slices.Clip(x.rest)
	for i, o := range x.odds(&x.Match) {
		if p := &x.Candidates[i]; o > hopeless || p.Label == Same {
			e.Candidates, kept = append(e.Candidates, *p), append(kept, i)
		} else if i%thinning == 0 {
			x.rest = append(x.rest, standIn{p, thinning})
		}
	}
	x.Evidence = &e
	x.expect()
	return &x, kept
}

// improved returns the mixture after some rounds of expectation maximisation, or sooner if it settles.
func (x mixture) improved(rounds int) *mixture {
	for round := range rounds {
		if round%4 == 0 {
			x.overlap = x.measureOverlap(append([][]float64{x.matches}, x.neighbours...), func(r float64) float64 { return r })
		}
		before := x.matches
		x.maximise()
		x.expect()
		moved := 0.0
		for i, q := range x.matches {
			moved += math.Abs(q - before[i])
		}
		if round > 0 && moved < sum(before)/200 {
			break
		}
	}
	return &x
}

// expect finds the chances under the model.
func (x *mixture) expect() {
	others := slices.Repeat([]float64{1}, len(x.Candidates))
	x.neighbours = nil
	for k := range x.Neighbours {
		x.neighbours = append(x.neighbours, x.odds(&x.Neighbours[k]))
		for i, o := range x.neighbours[k] {
			others[i] += o
		}
	}
	odds := x.odds(&x.Match)
	for i := range odds {
		odds[i] /= others[i]
	}
	x.matches = x.chances(odds)
	for _, chances := range x.neighbours {
		for i, o := range chances {
			chances[i] = (1 - x.matches[i]) * o / others[i] * x.related[i]
		}
	}
}

// maximise finds the model under the chances.
func (x *mixture) maximise() {
	strangers := x.tallies()
	for j := range strangers {
		copy(strangers[j], x.all[j])
	}
	for i, q := range x.matches {
		for _, chances := range x.neighbours {
			q += chances[i]
		}
		if q > negligible {
			count(strangers, &x.Candidates[i], -q)
		}
	}
	class := func(chances []float64, exclusive bool) Class {
		c := Class{Fields: x.curves(x.typical(chances), strangers)}
		c.Prior, c.SameSource = x.priors(x.pairs, chances, exclusive)
		return c
	}
	x.Match, x.Neighbours = class(x.matches, true), nil
	for _, chances := range x.neighbours {
		x.Neighbours = append(x.Neighbours, class(chances, false))
	}
	x.constrain()
}

// curves weighs each outcome by how much likelier it is in a class than among strangers.
func (x *mixture) curves(class, strangers []tally) []Curve {
	// belief is how many pairs the supposition is worth: that half a class are the same, and the rest lean to similar.
	const belief = 10.0
	// unseen is how many strangers with nothing in common are supposed, since a few records show too few.
	const unseen = 200
	curves := make([]Curve, len(x.Fields))
	for j, f := range x.Fields {
		own, members, others := x.own[j], sum(class[j])+belief, sum(strangers[j])+unseen
		c := Curve{Common: own, Similar: make([]float64, f.Steps), support: class[j]}
		if sum(x.all[j]) == 0 {
			curves[j] = Curve{Similar: c.Similar, support: c.support}
			continue
		}
		before := math.Inf(1)
		for i := range c.Similar {
			supposed := belief * (1 + 2*float64(i)/float64(f.Steps-1)) / float64(4*f.Steps)
			m := (class[j][i] + min(supposed, x.all[j][i]/2+0.01)) / members
			u := max(strangers[j][i], 0)
			if i == 0 {
				u += unseen
			}
			// Chance likeness of texts thins out as it grows, so a surplus is matches. With one field, only this finds them.
			if (f.Kind == compare.Text || f.Kind == compare.Name) && 2*i >= f.Steps {
				u = max(min(u, before/2), u/8)
			}
			before, c.Similar[i] = u, own*math.Log2(m*others/(u+1))
			if i > 0 && x.all[j][i] == 0 {
				c.Similar[i] = c.Similar[i-1]
			}
		}
		// Frequencies count a thing's own duplicates, so its value is up to four times rarer than it seems.
		rarer := min(math.Log2((x.all[j].same()+1)/(max(strangers[j].same(), 0)+1)), 2)
		c.Same = own * (math.Log2((class[j].same()+belief/2)/members) + f.Rarity + rarer)
		curves[j] = c
	}
	return curves
}

// constrain makes closer values never speak less for a match.
func (x *mixture) constrain() {
	for j := range x.Fields {
		c := &x.Match.Fields[j]
		makeRising(c.Similar, c.support)
		// The lift says that equal values are rarer among strangers than was thought, which holds for every class.
		lift := max(c.Similar[len(c.Similar)-1]-c.Same, 0)
		c.Same += lift
		for _, class := range x.Neighbours {
			class.Fields[j].Same += lift
		}
	}
}

// makeRising replaces each run of values that falls by its mean, weighted by support.
func makeRising(values []float64, support tally) {
	mass := func(i int) float64 { return support[i] + 0.01 }
	for i := 1; i < len(values); i++ {
		total, weight, start := values[i]*mass(i), mass(i), i
		for start > 0 && values[start-1] > total/weight {
			start--
			total, weight = total+values[start]*mass(start), weight+mass(start)
		}
		for j := start; j <= i; j++ {
			values[j] = total / weight
		}
	}
}
