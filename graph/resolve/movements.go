package resolve

import (
	"context"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A MovementCondition tests one field of a line.
type MovementCondition struct {
	Field     string
	Is, IsNot []string
	From, To  *string
}

func selectMovements(period *string, from, to *model.Date, where []*MovementCondition) (hub.MovementSelection, error) {
	s, err := hub.SelectMovements(given(period), during(from, to), nil)
	s.Where = shape.Each(where, func(c *MovementCondition) hub.MovementCondition {
		return hub.MovementCondition{Field: c.Field, Is: c.Is, IsNot: c.IsNot, From: given(c.From), To: given(c.To)}
	})
	return s, err
}

func (Queries) MovementTypes(ctx context.Context) ([]*shape.MovementType, error) {
	return read(requestOf(ctx), func(v *hub.View) ([]*shape.MovementType, error) { return shape.MovementTypes(v), nil })
}

func (Queries) MovementSums(ctx context.Context, movement string, period *string, from, to *model.Date, where []*MovementCondition,
	by, measures, order []string, limit, offset int64) (*shape.MovementTable, error) {
	s, err := selectMovements(period, from, to, where)
	if err != nil {
		return nil, err
	}
	q := hub.MovementQuestion{Selection: s, By: by, Measures: measures, Order: order, Offset: int(offset), Limit: int(limit)}
	return read(requestOf(ctx), func(v *hub.View) (*shape.MovementTable, error) { return shape.MovementSums(v, movement, q) })
}

func (Queries) MovementLines(ctx context.Context, movement string, period *string, from, to *model.Date, where []*MovementCondition,
	fields []string, first int64, after *string) (*shape.MovementTable, error) {
	s, err := selectMovements(period, from, to, where)
	if err != nil {
		return nil, err
	}
	return read(requestOf(ctx), func(v *hub.View) (*shape.MovementTable, error) {
		return shape.MovementLines(v, movement, s, fields, given(after), int(first))
	})
}
