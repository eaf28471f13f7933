package resolve

import (
	"context"
	"sync"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A listing holds the arguments of a list of records.
type listing struct {
	where        conditions
	search, sort *string
	descending   bool
	near         *hub.Near
	first        int64
	after        *string
	validOn      *model.Date
	knownAt      *int64
	withRetired  bool
}

// A Records is a connection of records, which is counted only when asked.
type Records[T any] struct {
	*Connection[T]
	at    shape.Vantage
	count func() (int, error)
}

func (r *Records[T]) TotalCount() (int, error) { return r.count() }
func (r *Records[T]) KnownAt() int64           { return int64(r.at.View.Revision()) }

func list[T any](ctx context.Context, entity string, as func(*record) T, l listing) (*Records[T], error) {
	r := requestOf(ctx)
	b, position, err := r.resume(given(l.after), l.knownAt, given(l.validOn))
	if err != nil {
		return nil, err
	}
	all := hub.Query{Where: l.where, Search: given(l.search), Near: l.near, Day: b.Day, WithRetired: l.withRetired}
	page := all
	page.Sort, page.Descending, page.After, page.Limit = given(l.sort), l.descending, position, int(l.first)
	hits, more, err := b.View.Find(entity, page)
	if err != nil {
		return nil, err
	}
	connection := connect(b.addPage(hits, more), as)
	if l.near != nil {
		connection.metres = shape.Each(hits, shape.Metres)
	}
	return &Records[T]{connection, b.Vantage, sync.OnceValues(func() (int, error) { return b.View.Count(entity, all) })}, nil
}

func (Queries) Records(ctx context.Context, entity string, where *RecordFilter, search, sort *string, descending bool, near *hub.Near,
	first int64, after *string, validOn *model.Date, knownAt *int64, withRetired bool) (*RecordConnection, error) {
	return list(ctx, entity, asRecord, listing{given(where).conditions(), search, sort, descending, near, first, after, validOn, knownAt, withRetired})
}

func (Queries) Machines(ctx context.Context, where *MachineFilter, search, sort *string, descending bool, near *hub.Near,
	first int64, after *string, validOn *model.Date, knownAt *int64, withRetired bool) (*MachineConnection, error) {
	return list(ctx, machineEntity, asMachine, listing{given(where).conditions(), search, sort, descending, near, first, after, validOn, knownAt, withRetired})
}

func (Queries) Products(ctx context.Context, where *ProductFilter, search, sort *string, descending bool,
	first int64, after *string, validOn *model.Date, knownAt *int64, withRetired bool) (*ProductConnection, error) {
	return list(ctx, productEntity, asProduct, listing{given(where).conditions(), search, sort, descending, nil, first, after, validOn, knownAt, withRetired})
}

func (Queries) Routes(ctx context.Context, where *RouteFilter, search, sort *string, descending bool,
	first int64, after *string, validOn *model.Date, knownAt *int64, withRetired bool) (*RouteConnection, error) {
	return list(ctx, routeEntity, asRoute, listing{given(where).conditions(), search, sort, descending, nil, first, after, validOn, knownAt, withRetired})
}
