package writeoff

import (
	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A brief repeats what sums need of a line and would have to follow pointers for, which takes ten times as long as the sums.
type brief struct {
	quantity, amount scaled
	// machine, product and route are the parties' numbers.
	machine, product, route model.GoldenID
	made                    bool
}

// Seal readies a line for being summed often. Its figures, and which parties it has, must not change afterwards, except
// that a party can be taken away.
func (l *Line) Seal() {
	number := func(p *Party) model.GoldenID {
		if p == nil {
			return 0
		}
		return p.Number
	}
	l.sealed = brief{scale(l.Quantity.Decimal), scale(l.Amount.Decimal), number(l.Machine), number(l.Product), number(l.Route), true}
}

func (l *Line) brief() *brief {
	if !l.sealed.made {
		l = new(*l)
		l.Seal()
	}
	return &l.sealed
}

// A scaled is a decimal as an integer, unless it is too long for that.
type scaled struct {
	units    int64
	exponent int32
	tooLong  bool
}

func scale(n decimal.Decimal) scaled {
	switch {
	case n.IsZero():
		return scaled{}
	case n.NumDigits() > unitsDigits:
		return scaled{tooLong: true}
	}
	return scaled{units: n.CoefficientInt64(), exponent: n.Exponent()}
}
