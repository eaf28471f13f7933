package writeoff

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
)

// An Outlier is a route, machine or product that wrote off far more than its peers: the others of its kind and bottler
// that have a positive amount in the report.
type Outlier struct {
	Dimension Dimension
	Party     *Party
	// Scope has no branch for a product.
	Scope model.Scope
	Lines int64
	// Median is the peers' lower median, and Prior the outlier's own amount in the period before.
	Amount, Median, Prior decimal.Decimal
	Peers                 int
	// Score is Iglewicz and Hoaglin's modified z-score of the amount's logarithm. Amounts are skewed, and on their own
	// scale every large one would stand out.
	Score float64
	first *Line
}

const (
	// OutlierScore is the score above which an amount is out of line.
	OutlierScore = 3.5
	// FewestPeers is how many a median needs to mean something.
	FewestPeers = 8
)

// Outliers lists routes, then products, then machines, each with the highest score first.
func (r *Report) Outliers() []Outlier {
	var found [3][]Outlier
	var finding sync.WaitGroup
	for i, by := range []Dimension{ByRoute, ByProduct, ByMachine} {
		finding.Go(func() { found[i] = r.outliers(by) })
	}
	finding.Wait()
	return slices.Concat(found[:]...)
}

type peer struct {
	first  *Line
	lines  int64
	amount exact
}

// peers are one bottler's routes, machines or products.
type peers struct {
	*numbering
	all []peer
}

func (r *Report) outliers(by Dimension) (found []Outlier) {
	bottlers := map[string]*peers{}
	for _, line := range r.Lines {
		if party, _ := by.party(line); party == nil || line.Status != Valued {
			continue
		}
		group := bottlers[line.Scope.Bottler]
		if group == nil {
			group = &peers{numbering: newNumbering(by)}
			bottlers[line.Scope.Bottler] = group
		}
		i, first := group.of(line, model.Scope{})
		if first {
			group.all = append(group.all, peer{first: line})
		}
		group.all[i].lines++
		group.all[i].amount.addAmount(line)
	}
	for _, group := range bottlers {
		found = append(found, group.outliers(by)...)
	}
	slices.SortFunc(found, func(a, b Outlier) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), strings.Compare(a.Party.ID, b.Party.ID), strings.Compare(a.Scope.Bottler, b.Scope.Bottler))
	})
	if r.Prior != nil && len(found) > 0 {
		addPriors(found, by, r.Prior.Lines)
	}
	return found
}

func addPriors(outliers []Outlier, by Dimension, lines []*Line) {
	numbers, priors := newNumbering(by), make([]exact, len(outliers))
	for _, o := range outliers {
		numbers.of(o.first, ByBottler.scope(o.first))
	}
	for _, line := range lines {
		if i, met := numbers.find(line, ByBottler.scope(line)); met {
			priors[i].addAmount(line)
		}
	}
	for i := range outliers {
		outliers[i].Prior = priors[i].value()
	}
}

func (g *peers) outliers(by Dimension) (found []Outlier) {
	positive, logs := make([]*peer, 0, len(g.all)), make([]float64, 0, len(g.all))
	for i := range g.all {
		if size := g.all[i].amount.size(); size > 0 {
			positive, logs = append(positive, &g.all[i]), append(logs, math.Log(size))
		}
	}
	if len(logs) < FewestPeers {
		return nil
	}
	middle, spread := centre(logs)
	median := positive[slices.Index(logs, middle)].amount.value()
	for i, p := range positive {
		if score := (logs[i] - middle) / spread; score > OutlierScore {
			party, _ := by.party(p.first)
			scope := model.Scope{Bottler: p.first.Scope.Bottler, Branch: by.scope(p.first).Branch}
			found = append(found, Outlier{
				Dimension: by, Party: party, Scope: scope, Lines: p.lines, Amount: p.amount.value(), Median: median, Peers: len(logs),
				Score: math.Round(score*100) / 100, first: p.first,
			})
		}
	}
	return found
}

// centre returns the lower median, and the standard deviation that the median absolute deviation implies. Where over
// half the values are equal that is zero, and the mean absolute deviation stands in.
func centre(values []float64) (median, spread float64) {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	median = sorted[(len(sorted)-1)/2]
	var total float64
	for i, value := range sorted {
		sorted[i] = math.Abs(value - median)
		total += sorted[i]
	}
	slices.Sort(sorted)
	if deviation := sorted[len(sorted)/2]; deviation > 0 {
		return median, deviation / 0.6745
	}
	return median, 1.253314 * total / float64(len(sorted))
}

// size returns the sum roughly, for a score and never for a figure.
func (e *exact) size() float64 {
	if e.rest.IsZero() {
		return float64(e.units) * math.Pow10(int(e.exponent))
	}
	return e.value().InexactFloat64()
}
