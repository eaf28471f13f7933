package learn

import (
	"math"

	"github.com/nayose-mdm/nayose/domain/match/compare"
)

// An overlap says how far fields repeat each other, as a surname repeats a full name, or a postcode a town.
type overlap struct {
	// own is the share of each field's evidence that no other gives too.
	own []float64
	// between holds, for each field, its correlation among strangers with each earlier one.
	between [][]float64
}

type moments struct{ n, x, y, xx, yy, xy float64 }

func (m *moments) add(x, y, times float64) {
	m.n, m.x, m.y = m.n+times, m.x+times*x, m.y+times*y
	m.xx, m.yy, m.xy = m.xx+times*x*x, m.yy+times*y*y, m.xy+times*x*y
}

// correlation is zero where it would be negative, or rest on few pairs.
func (m *moments) correlation() float64 {
	spreadX, spreadY := m.n*m.xx-m.x*m.x, m.n*m.yy-m.y*m.y
	if m.n < 30 || min(spreadX, spreadY) < 1e-12*m.n*m.n {
		return 0
	}
	return max(m.n*m.xy-m.x*m.y, 0) / math.Sqrt(spreadX*spreadY)
}

// measureOverlap looks at the pairs outside the classes. Shared turns a correlation into a share of evidence.
func (x *mixture) measureOverlap(classes [][]float64, shared func(float64) float64) overlap {
	n := len(x.Fields)
	all, present, values := make([]moments, n*n), make([]float64, n), make([]float64, n)
	var held []int
	x.eachStranger(classes, func(p *Pair, times float64) {
		held = held[:0]
		for i, o := range p.Fields {
			if o.Similarity == compare.Missing {
				continue
			}
			// Squaring favours the close agreement that weighs most.
			s := float64(o.Similarity) / float64(compare.Closest)
			values[i], present[i] = s*s, present[i]+times
			for _, j := range held {
				all[i*n+j].add(values[i], values[j], times)
			}
			held = append(held, i)
		}
	})
	o := overlap{make([]float64, n), make([][]float64, n)}
	for i := range n {
		for j := range i {
			m := &all[i*n+j]
			r := shared(m.correlation())
			if o.between[i] = append(o.between[i], r); r > 0 {
				o.own[i], o.own[j] = o.own[i]+r*m.n/present[i], o.own[j]+r*m.n/present[j]
			}
		}
	}
	for i, repeats := range o.own {
		o.own[i] = 1 / (1 + repeats)
	}
	return o
}
