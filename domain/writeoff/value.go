package writeoff

import (
	"cmp"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
)

// Masters tell what a line's keys meant on a day, from all sources.
type Masters interface {
	// Place returns a line's machine and route, each nil if unknown, and whose the line is. A line that names no route
	// has its machine's.
	Place(machine, route model.Reference, day model.Date) (*Party, *Party, model.Scope)
	// Product returns a product's terms in a branch, or nil for an unknown product.
	Product(product model.Reference, branch string, day model.Date) *Terms
}

// Terms are a product and what it is worth on one day.
type Terms struct {
	*Party
	// CaseSize and Per are zero where they are unknown. Cost is the price of Per units.
	CaseSize, Cost, Per decimal.Decimal
	CostSource          string
}

// A Valuer applies the write-off rules to a book.
type Valuer struct {
	book     *Book
	stock    *model.MovementType
	masters  Masters
	decimals int32
	// twins and reversals have, for a line, the first of those that name it.
	twins, reversals map[*Entry]*Entry
	// takenBack counts a line's reversals that are neither duplicates nor reversed in turn.
	takenBack map[*Entry]int
	figures   map[factors]figures
	numbers   Numbers
}

// factors are all that a line's figures follow from. Lines whose numbers are the very same values share their figures,
// which saves most of a month's arithmetic and memory.
type factors struct {
	booked, caseSize, cost, per decimal.Decimal
	negative, inCases           bool
}

type figures struct{ quantity, amount decimal.NullDecimal }

func (v *Valuer) figure(of factors) figures {
	f, known := v.figures[of]
	if known {
		return f
	}
	quantity := of.booked
	if of.negative {
		quantity = quantity.Neg()
	}
	if !of.inCases {
		f.quantity = decimal.NewNullDecimal(quantity)
	} else if of.caseSize.IsPositive() {
		f.quantity = decimal.NewNullDecimal(quantity.Mul(of.caseSize))
	}
	if f.quantity.Valid && of.per.IsPositive() {
		// The one division and the one rounding, halves away from zero.
		f.amount = decimal.NewNullDecimal(f.quantity.Decimal.Mul(of.cost).DivRound(of.per, v.decimals))
	}
	v.numbers.Share(&f.quantity.Decimal, &f.amount.Decimal)
	v.figures[of] = f
	return f
}

// NewValuer takes a book that holds, beside the lines to be valued, their originals, the twins of both, and the
// reversals of all those.
func NewValuer(book *Book, stock *model.MovementType, masters Masters, decimals int32) *Valuer {
	v := &Valuer{
		book: book, stock: stock, masters: masters, decimals: decimals,
		twins: map[*Entry]*Entry{}, reversals: map[*Entry]*Entry{}, takenBack: map[*Entry]int{}, figures: map[factors]figures{}, numbers: Numbers{},
	}
	note := func(first map[*Entry]*Entry, named, by *Entry) {
		if other := first[named]; other == nil || compareEntries(by, other) < 0 {
			first[named] = by
		}
	}
	originals := map[*Entry]*Entry{}
	for _, e := range book.all {
		if twin := book.Named(e.Twin, e.Date); twin != nil && twin != e {
			note(v.twins, twin, e)
		}
		if original := book.Named(e.Reverses, e.Date); original != nil && e.Kind.Effect == model.Reversal {
			note(v.reversals, original, e)
			originals[e] = original
		}
	}
	for reversal, original := range originals {
		if v.twins[reversal] == nil && v.reversals[reversal] == nil {
			v.takenBack[original]++
		}
	}
	return v
}

// Line values a stock write-off. It reports false for the reversal of something that was no write-off, such as a sale.
func (v *Valuer) Line(e *Entry) (line Line, isWriteOff bool) {
	line, isWriteOff = v.line(e, nil)
	line.Seal()
	return line, isWriteOff
}

// line takes the reversals that led to e, so that a circle of them ends.
func (v *Valuer) line(e *Entry, reversedBy []*Entry) (Line, bool) {
	line := Line{Booking: v.booking(e), ProductKey: e.Product.Key, Booked: e.Quantity, InCases: e.InCases, Note: e.Note}
	var original *Entry
	if e.Kind.Effect == model.Reversal && e.Reverses.Key != "" {
		if line.Reverses, original = e.Reverses.Key, v.book.Named(e.Reverses, e.Date); original == nil || original == e || slices.Contains(reversedBy, original) {
			line.Problems, original = append(line.Problems, OriginalMissing), nil
		}
	}
	if original == nil {
		v.valueOnItsDate(&line, e)
	} else if original.Kind.Effect == "" || !v.reverse(&line, original, append(reversedBy, e)) {
		return line, false
	}
	if twin := v.twins[e]; twin != nil {
		v.displace(&line, twin, append(reversedBy, e))
	}
	// An ERP writes the amount without a sign, or with that of the stock account, so only its size is taken.
	if line.Posted = e.Posted; e.Posted.Valid {
		takesBack := line.Quantity.Decimal.IsNegative() || !line.Quantity.Valid && e.Kind.Effect != model.Loss
		if e.Posted.Decimal.IsNegative() != takesBack {
			line.Posted = negative(e.Posted)
		}
	}
	return line, true
}

func (v *Valuer) booking(e *Entry) Booking {
	b := Booking{
		Source: e.ID.Source, LineID: e.ID.Key, Date: e.Date, MachineKey: e.Machine.Key, RouteKey: e.Route.Key,
		Load: e.Load, File: e.File, Row: e.Row,
	}
	b.Machine, b.Route, b.Scope = v.masters.Place(e.Machine, e.Route, e.Date)
	if b.Machine == nil && e.Machine.Key != "" {
		b.Problems = append(b.Problems, UnknownMachine)
	}
	if b.Route == nil {
		b.Problems = append(b.Problems, UnknownRoute)
	}
	return b
}

func (v *Valuer) valueOnItsDate(line *Line, e *Entry) {
	line.Reason, line.Status = cmp.Or(e.Kind.Of, e.Kind.Name), Unvalued
	reversesGain := e.Kind.Of != "" && v.stock.Kind(e.Kind.Of).Effect == model.Gain
	of := factors{booked: e.Quantity, negative: e.Kind.Effect != model.Loss && !reversesGain, inCases: e.InCases}
	terms := v.masters.Product(e.Product, line.Scope.Branch, e.Date)
	if terms != nil {
		line.Product, of.caseSize, of.cost, of.per = terms.Party, terms.CaseSize, terms.Cost, terms.Per
	}
	f := v.figure(of)
	line.Quantity, line.Amount = f.quantity, f.amount
	switch {
	case terms == nil:
		line.Problems = append(line.Problems, UnknownProduct)
	case !line.Quantity.Valid:
		line.Problems = append(line.Problems, NoCaseSize)
	case !line.Amount.Valid:
		line.Problems = append(line.Problems, NoCost)
	default:
		line.Status, line.Cost, line.CostPer, line.CostSource = Valued, terms.Cost, terms.Per, terms.CostSource
	}
}

// reverse makes a line the negative of its original, whatever has happened to the product's code or cost since.
func (v *Valuer) reverse(line *Line, original *Entry, reversedBy []*Entry) bool {
	was, isWriteOff := v.line(original, reversedBy)
	if !isWriteOff {
		return false
	}
	line.Reason, line.Status, line.Product = was.Reason, was.Status, was.Product
	line.Cost, line.CostPer, line.CostSource = was.Cost, was.CostPer, was.CostSource
	line.Quantity, line.Amount = negative(was.Quantity), negative(was.Amount)
	switch twin := v.twins[original]; {
	case was.Status == Unvalued:
		line.Problems = append(line.Problems, OriginalUnvalued)
	case twin != nil && v.twins[reversedBy[len(reversedBy)-1]] == nil:
		// The original never counted, so neither does this; only a reversal of the twin takes the amount back.
		if theirs := v.reversals[twin]; theirs == nil {
			line.Twin, line.Problems = twin.ID.Key, append(line.Problems, TwinNotReversed)
		} else {
			line.Twin = theirs.ID.Key
		}
	}
	if v.takenBack[original] > 1 {
		line.Problems = append(line.Problems, ReversedTwice)
	}
	return true
}

func negative(n decimal.NullDecimal) decimal.NullDecimal {
	return decimal.NullDecimal{Decimal: n.Decimal.Neg(), Valid: n.Valid}
}

// displace makes a line the duplicate of its twin. What kept it from being valued no longer matters.
func (v *Valuer) displace(line *Line, twin *Entry, seen []*Entry) {
	line.Status, line.Twin, line.Amount = Duplicate, twin.ID.Key, decimal.NullDecimal{}
	line.Cost, line.CostPer, line.CostSource, line.Problems = decimal.Decimal{}, decimal.Decimal{}, "", nil
	if slices.Contains(seen, twin) || twin.Kind.Effect == "" {
		line.Problems = []Problem{TwinDiffers}
		return
	}
	other, _ := v.line(twin, seen)
	if other.Reason != line.Reason || line.Quantity.Valid && !other.Quantity.Decimal.Equal(line.Quantity.Decimal) ||
		line.Product != nil && other.Product != nil && line.Product.ID != other.Product.ID {
		line.Problems = []Problem{TwinDiffers}
	}
}

// Scrap values a scrapped machine.
func (v *Valuer) Scrap(e *Entry) Line {
	asset := *e.Asset
	asset.Loss = asset.Cost.Sub(asset.Depreciation).Sub(asset.Proceeds).Round(v.decimals)
	line := Line{Booking: v.booking(e), Reason: e.Kind.Name, Status: Scrapped, Asset: &asset}
	line.Seal()
	return line
}
