package learn

import (
	"math"
	"slices"
)

// pairCounts counts the pairs that could match.
type pairCounts struct {
	within, across float64
	// singles counts each source's single records.
	singles []float64
}

func (e *Evidence) sources() (n int) {
	for _, r := range e.Records {
		n = max(n, r.Source+1)
	}
	return n
}

// exclusive reports whether every source holds each thing once.
func (e *Evidence) exclusive() bool {
	return !slices.ContainsFunc(e.Records, func(r Record) bool { return !r.Single })
}

func (e *Evidence) countPairs() pairCounts {
	sizes := make([]float64, e.sources())
	c := pairCounts{singles: make([]float64, len(sizes))}
	for _, r := range e.Records {
		sizes[r.Source]++
		if r.Single {
			c.singles[r.Source]++
		}
	}
	for i, n := range sizes {
		c.within += n*(n-1)/2 - c.singles[i]*(c.singles[i]-1)/2
		c.across += n * sum(sizes[:i])
	}
	return c
}

// priors returns the log odds of a pair across sources, and what a pair within one adds. Where sources hold each thing
// once, a record that has found its match leaves the field, which shortens the odds for the rest.
func (e *Evidence) priors(c pairCounts, chances []float64, exclusive bool) (prior, sameSource float64) {
	n := len(c.singles)
	within, across, paired := 0.5, 0.5, make([]float64, n*n)
	for i, q := range chances {
		a, b := e.Records[e.Candidates[i].A], e.Records[e.Candidates[i].B]
		if a.Source == b.Source {
			within += q
			continue
		}
		across += q
		if exclusive && a.Single && b.Single {
			paired[max(a.Source, b.Source)*n+min(a.Source, b.Source)] += q
		}
	}
	free := c.across
	for i := range n {
		for j := range i {
			left := func(source int) float64 { return max(c.singles[source]-paired[i*n+j], c.singles[source]/50) }
			free -= c.singles[i]*c.singles[j] - left(i)*left(j)
		}
	}
	prior, own := math.Log2(across/(free+1)), math.Log2(within/(c.within+1))
	switch {
	case c.across == 0:
		return own, 0
	case c.within == 0:
		return prior, 0
	}
	return prior, own - prior
}

// chances turns odds into probabilities, given that a record matches at most one single record of each source. It
// passes beliefs between rivals until they settle.
func (e *Evidence) chances(odds []float64) []float64 {
	sources := e.sources()
	// A seat is a record's one place for a single record of a source. A claim is a pair's odds at one of its two seats,
	// given its rivals at the other.
	type claim struct {
		pair  int
		seats [2]int
		odds  [2]float64
	}
	var claims []claim
	for i, p := range e.Candidates {
		a, b := e.Records[p.A], e.Records[p.B]
		switch p.Label {
		case Same:
			odds[i] = 1e14
		case Different:
			odds[i] = 0
		}
		if odds[i] > 1e-4 && (a.Single || b.Single) {
			c := claim{pair: i, seats: [2]int{-1, -1}}
			if b.Single {
				c.seats[0] = int(p.A)*sources + b.Source
			}
			if a.Single {
				c.seats[1] = int(p.B)*sources + a.Source
			}
			claims = append(claims, c)
		}
	}
	var totals []float64
	if len(claims) > 0 {
		totals = make([]float64, len(e.Records)*sources)
	}
	rivalry := func(c *claim, side int) float64 {
		if c.seats[side] < 0 {
			return 1
		}
		return 1 + max(totals[c.seats[side]]-c.odds[side], 0)
	}
	for range 10 {
		for i := range claims {
			c := &claims[i]
			for side, seat := range c.seats {
				if seat >= 0 {
					now := odds[c.pair] / rivalry(c, 1-side)
					totals[seat], c.odds[side] = totals[seat]+now-c.odds[side], now
				}
			}
		}
	}
	for i := range claims {
		odds[claims[i].pair] /= rivalry(&claims[i], 0) * rivalry(&claims[i], 1)
	}
	for i, o := range odds {
		odds[i] = o / (1 + o)
	}
	return odds
}
