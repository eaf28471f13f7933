package resolve

import (
	"context"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A Counted connection knows its length.
type Counted[T any] struct {
	Connection[T]
	Total int
}

// The connections of the write-off report.
type (
	WriteOffSubtotalConnection   = Counted[*shape.WriteOffSubtotal]
	WriteOffLineConnection       = Counted[*shape.WriteOffLine]
	WriteOffAdjustmentConnection = Counted[*shape.WriteOffAdjustment]
	WriteOffExceptionConnection  = Counted[*shape.WriteOffException]
)

// readBooks is read with the long time limit, since the first request for a month values it.
func readBooks[T any](ctx context.Context, from func(*hub.View) (T, error)) (T, error) {
	shape.Prolong(ctx)
	return read(requestOf(ctx), from)
}

func listBooks[T any](ctx context.Context, from func(*hub.View) (shape.CountedPage[T], error)) (*Counted[T], error) {
	page, err := readBooks(ctx, from)
	return &Counted[T]{Connection[T]{page: page.Page}, page.Total}, err
}

func (Queries) WriteOffSummary(ctx context.Context, of shape.WriteOffQuery) (*shape.WriteOffSummary, error) {
	return readBooks(ctx, func(v *hub.View) (*shape.WriteOffSummary, error) { return shape.SummariseWriteOffs(v, of) })
}

func (Queries) WriteOffBreakdown(ctx context.Context, of shape.WriteOffQuery, by string, first int64, after *string) (*WriteOffSubtotalConnection, error) {
	return listBooks(ctx, func(v *hub.View) (shape.CountedPage[*shape.WriteOffSubtotal], error) {
		return shape.WriteOffBreakdown(v, of, by, given(after), int(first))
	})
}

func (Queries) WriteOffLines(ctx context.Context, of shape.WriteOffQuery, first int64, after *string) (*WriteOffLineConnection, error) {
	return listBooks(ctx, func(v *hub.View) (shape.CountedPage[*shape.WriteOffLine], error) {
		return shape.WriteOffLines(v, of, given(after), int(first))
	})
}

func (Queries) WriteOffAdjustments(ctx context.Context, of shape.WriteOffQuery, lang string, first int64, after *string) (*WriteOffAdjustmentConnection, error) {
	return listBooks(ctx, func(v *hub.View) (shape.CountedPage[*shape.WriteOffAdjustment], error) {
		return shape.WriteOffAdjustments(v, of, lang, given(after), int(first))
	})
}

func (Queries) WriteOffExceptions(ctx context.Context, of shape.WriteOffQuery, lang string, first int64, after *string) (*WriteOffExceptionConnection, error) {
	return listBooks(ctx, func(v *hub.View) (shape.CountedPage[*shape.WriteOffException], error) {
		return shape.WriteOffExceptions(v, of, lang, given(after), int(first))
	})
}

func (Queries) CheckClose(ctx context.Context, month, bottler string) (*shape.CloseCheck, error) {
	return readBooks(ctx, func(v *hub.View) (*shape.CloseCheck, error) { return shape.CheckClose(v, month, bottler) })
}

func (Queries) Closes(ctx context.Context) ([]*shape.PeriodClose, error) {
	return read(requestOf(ctx), shape.PeriodCloses)
}

func (Mutations) AskToClose(ctx context.Context, month, bottler string, override *string) (*shape.PeriodClose, error) {
	return shape.CloseOf(requestOf(ctx).writer().AskToClose(ctx, hub.CloseRequest{Month: month, Bottler: bottler, Override: given(override)}))
}

func (Mutations) ApproveClose(ctx context.Context, id int64) (*shape.PeriodClose, error) {
	return shape.CloseOf(requestOf(ctx).writer().ApproveClose(ctx, id))
}

func (Mutations) RejectClose(ctx context.Context, id int64, reason string) (*shape.PeriodClose, error) {
	return shape.CloseOf(requestOf(ctx).writer().RejectClose(ctx, id, reason))
}

func (Mutations) EnterCost(ctx context.Context, product, cost string, per *string, from, to model.Date, reason string) (*Act, error) {
	r := requestOf(ctx)
	return r.acted(r.writer().EnterCost(ctx, hub.CostEntry{Product: product, Cost: cost, Per: given(per), During: model.Period{From: from, To: to}, Reason: reason}))
}
