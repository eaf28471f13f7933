package learn

import "github.com/nayose-mdm/nayose/domain/match/compare"

// A tally counts observations of a field at each step of similarity, and then those that are the same.
type tally []float64

func (t tally) same() float64 { return t[len(t)-1] }

// tallies returns an empty tally for each field.
func (e *Evidence) tallies() []tally {
	all := make([]tally, len(e.Fields))
	for i, f := range e.Fields {
		all[i] = make(tally, f.Steps+1)
	}
	return all
}

// count shares a similarity that lies between two steps among them.
func count(tallies []tally, p *Pair, times float64) {
	for j, o := range p.Fields {
		switch t := tallies[j]; o.Similarity {
		case compare.Missing:
		case compare.Same:
			t[len(t)-1] += times
		default:
			step, beyond := o.Similarity.Between(len(t) - 1)
			upper := times * float64(beyond) / float64(compare.Closest)
			t[step] += times - upper
			t[step+1] += upper
		}
	}
}

// negligible is a chance too small to be worth counting.
const negligible = 1e-3

// typical tallies a class, given each candidate's chance of being in it. No record counts more than once, or a few
// large groups would speak for all.
func (e *Evidence) typical(chances []float64) []tally {
	degree := make([]float64, len(e.Records))
	for i, q := range chances {
		if p := &e.Candidates[i]; q > negligible {
			degree[p.A] += q
			degree[p.B] += q
		}
	}
	tallies := e.tallies()
	for i, q := range chances {
		if p := &e.Candidates[i]; q > negligible {
			count(tallies, p, q/max(1, degree[p.A], degree[p.B]))
		}
	}
	return tallies
}

// few pads the size of a tally, so that a handful of pairs proves nothing.
const few = 5

// lead returns how much more often a pair of one tally is the more similar than a pair of another, from -1 to 1.
func (t tally) lead(other tally) (lead float64) {
	for i, n := range t {
		lead += n * (sum(other[:i]) - sum(other[i+1:]))
	}
	return lead / ((sum(t) + few) * (sum(other) + few))
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}
