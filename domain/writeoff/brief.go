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
	// atHome says that the machine's scope is the line's.
	atHome, made bool
}

// Seal readies a line for being summed often. Whoever changes its figures, scope or parties must seal it again, unless
// a party is only hidden.
func (l *Line) Seal() {
	number := func(p *Party) model.GoldenID {
		if p == nil {
			return 0
		}
		return p.Number
	}
	l.sealed = brief{
		quantity: scale(l.Quantity.Decimal), amount: scale(l.Amount.Decimal), made: true,
		machine: number(l.Machine), product: number(l.Product), route: number(l.Route), atHome: l.Machine != nil && l.Machine.Scope == l.Scope,
	}
}

// MachineScope returns Machine.Scope, nearly always without reading the machine.
func (l *Line) MachineScope() model.Scope {
	if l.sealed.atHome {
		return l.Scope
	}
	return l.Machine.Scope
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
