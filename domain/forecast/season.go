package forecast

import (
	"math"
	"time"
)

// A season is the fleet's daily index for some products, such as the hot ones. Past days have what was measured, which
// takes weather out of the history. Days to come have a classical decomposition into weekdays and holidays, times Holt's
// damped trend (Gardner and McKenzie, 1985).
type season struct {
	calendar *Calendar
	index    []float64
	measured []bool
	// work and rest have, for each day, the sum of the index over the earlier days of their kind.
	work, rest []float64
	// seen and expected are today's sales.
	seen, expected float64
}

// The smoothing of the level and the trend, and the trend's damping.
const levelGain, trendGain, damping = 0.25, 0.02, 0.95

// maxSurprise bounds the logarithm of how far one day pulls, so that a file which is only partly there does little harm.
const maxSurprise = 0.4

func newSeason(c *Calendar) *season {
	days := len(c.kinds)
	s := &season{calendar: c, index: make([]float64, days), measured: make([]bool, days), work: make([]float64, days+1), rest: make([]float64, days+1)}
	s.project(-1)
	return s
}

func (s *season) between(from, to Day) (work, rest float32) {
	return float32(s.work[to+1] - s.work[from]), float32(s.rest[to+1] - s.rest[from])
}

// measure corrects today's index by today's sales.
func (s *season) measure(today Day) {
	if s.expected > 0 {
		s.index[today] *= credible(s.seen, s.expected, 1, pooledUnits)
		s.measured[today] = true
		s.project(today)
	}
	s.seen, s.expected = 0, 0
}

// project forecasts the days after one.
func (s *season) project(today Day) {
	kinds, offsets := s.calendar.kinds, s.offsets(today)
	var level, trend, days float64
	for d := range s.index {
		level, trend = level+damping*trend, damping*trend
		if s.measured[d] {
			days++
			surprise := min(max(math.Log(s.index[d])-offsets[kinds[d]]-level, -maxSurprise), maxSurprise)
			level, trend = level+max(levelGain, 1/days)*surprise, trend+trendGain*surprise
		} else if d > int(today) {
			s.index[d] = math.Exp(level + offsets[kinds[d]])
		}
		if s.work[d+1], s.rest[d+1] = s.work[d], s.rest[d]; kinds[d].rest() {
			s.rest[d+1] += s.index[d]
		} else {
			s.work[d+1] += s.index[d]
		}
	}
}

// offsets returns the logarithm of each kind of day's factor: its mean distance from the working days around it, drawn
// towards that of all working days or all days of rest. A holiday is drawn towards Sunday.
func (s *season) offsets(today Day) (offsets [dayKinds]float64) {
	const reach, pull = 4, 1.0
	kinds := s.calendar.kinds
	var sums, counts [dayKinds]float64
	var restSum, restCount float64
	for d := 0; d <= int(today); d++ {
		var around, n float64
		for near := max(d-reach, 0); near <= min(d+reach, int(today)); near++ {
			if s.measured[near] && !kinds[near].rest() {
				around, n = around+math.Log(s.index[near]), n+1
			}
		}
		if !s.measured[d] || n == 0 {
			continue
		}
		distance := math.Log(s.index[d]) - around/n
		if sums[kinds[d]], counts[kinds[d]] = sums[kinds[d]]+distance, counts[kinds[d]]+1; kinds[d].rest() {
			restSum, restCount = restSum+distance, restCount+1
		}
	}
	for kind := range dayKinds {
		prior := 0.0
		if kind == holiday {
			prior = offsets[time.Sunday]
		} else if kind.rest() {
			prior = restSum / max(restCount, 1)
		}
		offsets[kind] = (sums[kind] + pull*prior) / (counts[kind] + pull)
	}
	return offsets
}
