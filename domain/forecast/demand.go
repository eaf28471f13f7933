package forecast

import "math"

// A Demand is a negative binomial distribution of units: Poisson, with a mean that is itself uncertain.
type Demand struct{ Mean, Shape float64 }

// chances walks through the probabilities of 0, 1, 2 and so on.
type chances struct{ units, chance, shape, ratio float64 }

func (d Demand) chances() chances {
	return chances{chance: math.Exp(-d.Shape * math.Log1p(d.Mean/d.Shape)), shape: d.Shape, ratio: d.Mean / (d.Mean + d.Shape)}
}

func (c *chances) next() {
	c.chance *= c.ratio * (c.units + c.shape) / (c.units + 1)
	c.units++
}

// negligible is a probability that is lost in rounding.
const negligible = 1e-9

// below returns the probability of fewer than so many units, and their share of the mean.
func (d Demand) below(units int) (chance, mean float64) {
	for c := d.chances(); c.units < float64(units) && chance < 1-negligible; c.next() {
		chance, mean = chance+c.chance, mean+c.units*c.chance
	}
	return chance, mean
}

// Median returns the least units that are as likely as not to be enough.
func (d Demand) Median() float64 {
	c := d.chances()
	if c.chance == 0 {
		return math.Round(d.Mean) // It is too large for the walk, and nearly symmetric.
	}
	for sum := c.chance; sum < 0.5; sum += c.chance {
		c.next()
	}
	return c.units
}

// Beyond returns the units that are expected to be asked for after a stock has run out.
func (d Demand) Beyond(stock int) float64 {
	chance, mean := d.below(stock)
	if chance >= 1-negligible {
		return 0
	}
	return max(d.Mean-mean-float64(stock)*(1-chance), 0)
}

// Selling appends the probability that each of some more units, put behind a stock, is sold.
func (d Demand) Selling(to []float64, stock, more int) []float64 {
	for c, left := d.chances(), 1.0; c.units < float64(stock+more); c.next() {
		if left -= c.chance; c.units >= float64(stock) {
			to = append(to, max(left, 0))
		}
	}
	return to
}

// given returns the expected demand when it is known only to have been at least so many units: the E step of EM for
// censored counts.
func (d Demand) given(atLeast int) float64 {
	chance, mean := d.below(atLeast)
	if chance > 1-1000*negligible {
		return float64(atLeast)
	}
	return max((d.Mean-mean)/(1-chance), float64(atLeast))
}
