package books

import (
	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// converter returns a function that reads a feed's movements by the attributes that the report knows.
func converter(f *feed.Feed) func(*model.Movement) *writeoff.Entry {
	var steps []func(*writeoff.Entry, []model.Cell)
	for i, attribute := range f.Type.Attributes {
		source, places := f.SourceOf(attribute.Name), attribute.Places()
		reference := func(into func(*writeoff.Entry) *model.Reference) {
			steps = append(steps, func(e *writeoff.Entry, cells []model.Cell) {
				*into(e) = model.Reference{Source: source, Key: cells[i].Text}
			})
		}
		number := func(into func(*writeoff.Entry) *decimal.Decimal) {
			known := map[int64]decimal.Decimal{}
			steps = append(steps, func(e *writeoff.Entry, cells []model.Cell) {
				n, ok := known[cells[i].Units]
				if !ok {
					n = shortest(cells[i].Units, places)
					known[cells[i].Units] = n
				}
				*into(e) = n
			})
		}
		text := func(into func(*writeoff.Entry) *string) {
			steps = append(steps, func(e *writeoff.Entry, cells []model.Cell) { *into(e) = cells[i].Text })
		}
		if _, mapped := f.Map[attribute.Name]; !mapped {
			continue
		}
		switch attribute.Name {
		case writeoff.Machine:
			reference(func(e *writeoff.Entry) *model.Reference { return &e.Machine })
		case writeoff.Product:
			reference(func(e *writeoff.Entry) *model.Reference { return &e.Product })
		case writeoff.Route:
			reference(func(e *writeoff.Entry) *model.Reference { return &e.Route })
		case writeoff.Reverses:
			reference(func(e *writeoff.Entry) *model.Reference { return &e.Reverses })
		case writeoff.Twin:
			reference(func(e *writeoff.Entry) *model.Reference { return &e.Twin })
		case writeoff.Quantity:
			number(func(e *writeoff.Entry) *decimal.Decimal { return &e.Quantity })
		case writeoff.Cost:
			number(func(e *writeoff.Entry) *decimal.Decimal { return &made(&e.Asset).Cost })
		case writeoff.Depreciation:
			number(func(e *writeoff.Entry) *decimal.Decimal { return &made(&e.Asset).Depreciation })
		case writeoff.Proceeds:
			number(func(e *writeoff.Entry) *decimal.Decimal { return &made(&e.Asset).Proceeds })
		case writeoff.InCases:
			steps = append(steps, func(e *writeoff.Entry, cells []model.Cell) { e.InCases = cells[i].Text == "true" })
		case writeoff.Note:
			text(func(e *writeoff.Entry) *string { return &e.Note })
		case writeoff.Posted:
			steps = append(steps, func(e *writeoff.Entry, cells []model.Cell) {
				if cells[i].Set {
					e.Posted = decimal.NewNullDecimal(shortest(cells[i].Units, places))
				}
			})
		case writeoff.Bottler:
			text(func(e *writeoff.Entry) *string { return &made(&e.Balance).Bottler })
		case writeoff.Account:
			text(func(e *writeoff.Entry) *string { return &made(&e.Balance).Account })
		case writeoff.CostCentre:
			text(func(e *writeoff.Entry) *string { return &made(&e.Balance).CostCentre })
		case writeoff.Amount:
			number(func(e *writeoff.Entry) *decimal.Decimal { return &made(&e.Balance).Amount })
		}
	}
	return func(m *model.Movement) *writeoff.Entry {
		e := &writeoff.Entry{ID: model.Reference{Source: f.Source, Key: m.ID}, Date: m.Date, Kind: m.Kind, Row: m.Row}
		for _, step := range steps {
			step(e, m.Cells)
		}
		return e
	}
}

// made returns what a pointer points to, which it makes if need be.
func made[T any](p **T) *T {
	if *p == nil {
		*p = new(T)
	}
	return *p
}

// shortest returns a scaled integer without its trailing zeros, which later sums would have to carry.
func shortest(units int64, places int32) decimal.Decimal {
	for places > 0 && units%10 == 0 {
		units, places = units/10, places-1
	}
	return decimal.New(units, -places)
}
