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
			steps = append(steps, func(e *writeoff.Entry, cells []model.Cell) { *into(e) = shortest(cells[i].Units, places) })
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
			number(func(e *writeoff.Entry) *decimal.Decimal { return &e.Cost })
		case writeoff.Depreciation:
			number(func(e *writeoff.Entry) *decimal.Decimal { return &e.Depreciation })
		case writeoff.Proceeds:
			number(func(e *writeoff.Entry) *decimal.Decimal { return &e.Proceeds })
		case writeoff.InCases:
			steps = append(steps, func(e *writeoff.Entry, cells []model.Cell) { e.InCases = cells[i].Text == "true" })
		case writeoff.Note:
			steps = append(steps, func(e *writeoff.Entry, cells []model.Cell) { e.Note = cells[i].Text })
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

// shortest returns a scaled integer without its trailing zeros, which later sums would have to carry.
func shortest(units int64, places int32) decimal.Decimal {
	for places > 0 && units%10 == 0 {
		units, places = units/10, places-1
	}
	return decimal.New(units, -places)
}
