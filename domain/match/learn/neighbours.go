package learn

import (
	"slices"

	"github.com/nayose-mdm/nayose/domain/match/compare"
)

// withoutNeighbours takes neighbours out of the matches, a kind at a time.
func (x *mixture) withoutNeighbours() *mixture {
	// Labels decide where a split gets this many more of them right, or wrong.
	const clearly = 3
	for len(x.Neighbours) < MostNeighbours {
		seeded := x.split()
		split := seeded.improved(10)
		if gain := x.mislabelled() - split.mislabelled(); gain <= -clearly || gain < clearly && !split.foundNeighbours(sum(seeded.matches)) {
			break
		}
		x = split
	}
	return x
}

// split returns a mixture in which the surest matches stay matches, and the other likely pairs are a new kind of
// neighbour.
func (x mixture) split() *mixture {
	odds := x.pairOdds()
	sure := x.cleanest(x.mutuallyBest(odds))
	likely := make([]float64, len(odds))
	neighbours := make([]float64, len(odds))
	for i, o := range odds {
		likely[i] = o / (1 + o)
		switch x.Candidates[i].Label {
		case Same:
			likely[i], sure[i] = 1, 1
		case Different:
			sure[i] = 0
		}
		neighbours[i] = max(likely[i]-sure[i], 0)
	}
	if x.related == nil {
		x.related = likely
	}
	x.matches, x.neighbours = sure, append(slices.Clip(x.neighbours), neighbours)
	return &x
}

// mutuallyBest returns the chances of the matches that are each record's best in the other's source. Of several sources,
// it takes none within one.
func (x *mixture) mutuallyBest(odds []float64) []float64 {
	sources := x.sources()
	best := make([]float64, len(x.Records)*sources)
	seats := func(p *Pair) (a, b *float64) {
		return &best[int(p.A)*sources+x.Records[p.B].Source], &best[int(p.B)*sources+x.Records[p.A].Source]
	}
	for i, o := range odds {
		a, b := seats(&x.Candidates[i])
		*a, *b = max(*a, o), max(*b, o)
	}
	chances := make([]float64, len(odds))
	for i, o := range odds {
		p := &x.Candidates[i]
		if a, b := seats(p); *a == o && *b == o && (sources == 1 || !x.within(p)) {
			chances[i] = x.matches[i]
		}
	}
	return chances
}

// cleanest keeps, of a sample, the quarter or so of the chances whose pairs are unlike in fewest fields. A sample
// lacks most records' matches, so there a record's best is as often a neighbour.
func (x *mixture) cleanest(chances []float64) []float64 {
	if x.Fraction == 1 {
		return chances
	}
	faults, mass := make([]int, len(chances)), make([]float64, len(x.Fields)+1)
	for i, q := range chances {
		for j, o := range x.Candidates[i].Fields {
			if step, _ := o.Similarity.Between(x.Fields[j].Steps); o.Similarity != compare.Missing && step < x.Fields[j].alikeFrom() {
				faults[i]++
			}
		}
		mass[faults[i]] += q
	}
	most := 0
	for sum(mass[:most+1]) < sum(mass)/4 {
		most++
	}
	for i := range chances {
		if faults[i] > most {
			chances[i] = 0
		}
	}
	return chances
}

// alikeFrom returns the first step at which two values are likelier a slip than two values.
func (f Field) alikeFrom() int {
	if f.Kind == compare.Code || f.Kind == compare.Date {
		return f.Steps - 2
	}
	return (f.Steps + 1) / 2
}

// foundNeighbours reports whether the newest class is of different things, rather than of matches with more errors.
// Errors strike fields at random; neighbours differ in the same fields nearly always. Seeds counts the matches with which
// the split began.
func (x *mixture) foundNeighbours(seeds float64) bool {
	newest := len(x.Neighbours) - 1
	matches, neighbours := x.typical(x.matches), x.typical(x.neighbours[newest])
	// A field's gap is how often it is alike in a match and unlike in a neighbour.
	gaps := make([]float64, len(x.Fields))
	var lead, secondGap float64
	for j, f := range x.Fields {
		m, n := matches[j], neighbours[j]
		gaps[j] = sum(m[f.alikeFrom():]) / (sum(m) + few) * sum(n[:f.alikeFrom()]) / (sum(n) + few)
		lead = max(lead, m.lead(n))
		for i, correlation := range x.between[j] {
			if correlation < 0.2 {
				secondGap = max(secondGap, min(gaps[i], gaps[j]))
			}
		}
	}
	gap, found := slices.Max(gaps), sum(x.neighbours[newest])
	share := found / (found + sum(x.matches))
	depletion := x.Neighbours[newest].SameSource - x.Match.SameSource
	switch {
	case x.exclusive():
		// Pairs that lost to a rival are known to be different things, so the class need only be told apart.
		return lead > 0.6 && share > 0.05
	case depletion > 2.5 && (gap > 0.7 || gap > 0.45 && lead > 0.6 && sum(x.matches) > 0.6*seeds):
		// Sources seldom hold a match twice, but hold these pairs as often as chance would have it.
		return true
	}
	// No one error explains two unrelated fields. A change, such as a move, can, but not for so many.
	return secondGap > 0.65 && share > 0.3
}
