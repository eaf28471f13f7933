package learn

import (
	"math"
	"slices"
)

// pairOdds returns each candidate's odds against its likeliest alternative, before its rivals are weighed.
func (x *mixture) pairOdds() []float64 {
	odds, others := x.odds(&x.Match), slices.Repeat([]float64{1}, len(x.Candidates))
	for k := range x.Neighbours {
		for i, o := range x.odds(&x.Neighbours[k]) {
			others[i] = max(others[i], o)
		}
	}
	for i := range odds {
		odds[i] /= others[i]
	}
	return odds
}

// identifies reports whether the matches agree on most of what tells records apart. Where there are no duplicates, the
// class settles on anything that records share, such as their town.
func (x *mixture) identifies() bool {
	var idle, total float64
	for j, t := range x.typical(x.matches) {
		information := sum(t) * math.Log2((sum(x.all[j])+1)/(x.all[j].same()+1))
		total += information
		if t.lead(x.all[j]) < 0.15 && sum(t) > 10*few {
			idle += information
		}
	}
	return idle <= total/2
}

// valley returns the score, in bits, at which strangers have thinned out and matches have not yet begun. Fields that
// repeat each other only in close pairs make a model too sure, and then it lies well above even odds.
func (x *mixture) valley() float64 {
	const lowest, highest, reach = -8, 20, 3
	var counts [highest - lowest + 1]float64
	for i, o := range x.pairOdds() {
		if bits := math.Round(math.Log2(o)); bits >= lowest && x.matches[i] >= o/(1+o)/2 {
			counts[int(min(bits, highest))-lowest]++
		}
	}
	density := func(bits int) (d float64) {
		for k := -reach; k <= reach; k++ {
			d += counts[bits+k-lowest] * float64(reach+1-max(k, -k))
		}
		return d
	}
	valley, last := -2, 14
	// Rivals and neighbours have already taken the close pairs that are no match.
	if x.exclusive() || len(x.Neighbours) > 0 {
		last = 0
	}
	// Of a flat floor it takes the far side, since a wrong link does more harm than a missed one.
	floor := density(valley)
	for bits := valley; bits <= last && density(bits) <= 1.25*floor; bits++ {
		if density(bits) < 1.1*floor && sum(counts[bits-lowest:]) > sum(counts[-lowest:])/2 {
			valley, floor = bits, min(floor, density(bits))
		}
	}
	return float64(valley)
}

// wrong reports whether a label contradicts a pair's odds.
func (l Label) wrong(odds float64) bool { return l == Same && odds < 1 || l == Different && odds >= 1 }

func (x *mixture) mislabelled() (n int) {
	for i, o := range x.pairOdds() {
		if x.Candidates[i].Label.wrong(o) {
			n++
		}
	}
	return n
}

// correction returns the score, in bits, at which links best agree with the labels. Stewards mostly label the model's
// mistakes, so a label is worth only a few of the unlabelled pairs whose outcome would change with it.
func (x *mixture) correction() (best float64) {
	if !slices.ContainsFunc(x.Candidates, func(p Pair) bool { return p.Label != Unknown }) {
		return 0
	}
	const labelWorth, farthest = 5, 30
	odds, least := x.pairOdds(), math.MaxInt
	for distance := range farthest + 1 {
		for _, bits := range []int{distance, -distance} {
			cost := 0
			for i, o := range odds {
				switch moved, label := math.Ldexp(o, -bits), x.Candidates[i].Label; {
				case label.wrong(moved):
					cost += labelWorth
				case label == Unknown && (o < 1) != (moved < 1):
					cost++
				}
			}
			if cost < least {
				best, least = float64(bits), cost
			}
		}
	}
	return best
}
