package writeoff

import (
	"cmp"

	"github.com/shopspring/decimal"
)

// Numbers holds one of each small decimal. A month's lines have few distinct ones, and are summed several times as fast
// if they share them.
type Numbers map[[2]int64]decimal.Decimal

// Share replaces each number by the first that was written the same.
func (known Numbers) Share(numbers ...*decimal.Decimal) {
	for _, n := range numbers {
		if n.IsZero() || n.NumDigits() > unitsDigits {
			continue
		}
		key := [2]int64{n.CoefficientInt64(), int64(n.Exponent())}
		if first, ok := known[key]; ok {
			*n = first
		} else {
			known[key] = *n
		}
	}
}

// An exact is a running sum of decimals. Those of one scale are added as integers, which allocates nothing.
type exact struct {
	units    int64
	exponent int32
	// rest holds what units cannot.
	rest decimal.Decimal
}

// Units below unitsLimit can take a number of unitsDigits without overflowing.
const unitsDigits, unitsLimit = 15, 1 << 62

func (e *exact) add(n decimal.Decimal) { e.addScaled(scale(n), &n) }

func (e *exact) addAmount(l *Line) { e.addScaled(l.brief().amount, &l.Amount.Decimal) }

// addScaled takes one number in both its forms.
func (e *exact) addScaled(s scaled, n *decimal.Decimal) {
	if s == (scaled{}) {
		return
	}
	if e.units == 0 {
		e.exponent = s.exponent
	}
	if !s.tooLong && s.exponent == e.exponent && -unitsLimit < e.units && e.units < unitsLimit {
		e.units += s.units
	} else {
		e.rest = e.rest.Add(*n)
	}
}

func (e *exact) value() decimal.Decimal {
	if e.rest.IsZero() {
		return decimal.New(e.units, e.exponent)
	}
	return e.rest.Add(decimal.New(e.units, e.exponent))
}

func (e *exact) compare(other *exact) int {
	if e.rest.IsZero() && other.rest.IsZero() && (e.exponent == other.exponent || e.units == 0 || other.units == 0) {
		return cmp.Compare(e.units, other.units)
	}
	return e.value().Cmp(other.value())
}

// A sum is a Total in the making.
type sum struct {
	valued, duplicates, unvalued int64
	quantity, amount             exact
	reasons                      []reasonSum
	// rare takes scrapped machines and adjustments.
	rare *Total
}

type reasonSum struct {
	name          string
	amount, prior exact
}

func (s *sum) reason(name string) *reasonSum {
	for i := range s.reasons {
		if s.reasons[i].name == name {
			return &s.reasons[i]
		}
	}
	s.reasons = append(s.reasons, reasonSum{name: name})
	return &s.reasons[len(s.reasons)-1]
}

func (s *sum) addRare(t Total) {
	if s.rare == nil {
		s.rare = &Total{}
	}
	s.rare.Add(t)
}

func (s *sum) addLine(line *Line) {
	switch a := line.Asset; {
	case a != nil:
		s.addRare(Total{Scrapped: 1, Cost: a.Cost, Depreciation: a.Depreciation, Proceeds: a.Proceeds, Loss: a.Loss})
	case line.Status == Valued:
		s.valued++
		s.quantity.addScaled(line.brief().quantity, &line.Quantity.Decimal)
		s.amount.addAmount(line)
		s.reason(line.Reason).amount.addAmount(line)
	case line.Status == Duplicate:
		s.duplicates++
	default:
		s.unvalued++
	}
}

func (s *sum) addPrior(line *Line) {
	if line.Asset != nil {
		s.addRare(Total{PriorLoss: line.Asset.Loss})
	} else {
		s.reason(line.Reason).prior.addAmount(line)
	}
}

func (s *sum) addAdjustment(line *Line, worth decimal.Decimal) {
	if line.Asset != nil {
		s.addRare(Total{AdjustedLoss: worth})
	} else {
		s.addRare(Total{Adjusted: worth})
	}
}

func (s *sum) total() Total {
	t := Total{
		Valued: s.valued, Duplicates: s.duplicates, Unvalued: s.unvalued, Quantity: s.quantity.value(), Amount: s.amount.value(),
		ByReason: map[string]decimal.Decimal{}, PriorByReason: map[string]decimal.Decimal{},
	}
	for i := range s.reasons {
		r := &s.reasons[i]
		t.ByReason[r.name], t.PriorByReason[r.name] = r.amount.value(), r.prior.value()
		t.Prior = t.Prior.Add(t.PriorByReason[r.name])
	}
	if s.rare != nil {
		t.Add(*s.rare)
	}
	return t
}
