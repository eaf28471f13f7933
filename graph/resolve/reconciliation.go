package resolve

import (
	"context"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A BreakConnection is a page of breaks.
type BreakConnection struct {
	Connection[*shape.Break]
	Stale bool
}

func (Queries) Reconciliations(ctx context.Context) ([]string, error) {
	return read(requestOf(ctx), func(v *hub.View) ([]string, error) { return v.Reconciliations(), nil })
}

func (Queries) Reconciliation(ctx context.Context, name string, from, to *model.Date) (*shape.Reconciliation, error) {
	return read(requestOf(ctx), func(v *hub.View) (*shape.Reconciliation, error) {
		return shape.ReconciliationOf(v, name, during(from, to))
	})
}

func (Queries) Breaks(
	ctx context.Context, name string, from, to *model.Date, outcome *string, key []string, machine *string, first int64, after *string,
) (*BreakConnection, error) {
	filter := hub.BreakFilter{
		Period: during(from, to), Outcome: reconcile.Outcome(given(outcome)), Key: key, Machine: given(machine),
	}
	return read(requestOf(ctx), func(v *hub.View) (*BreakConnection, error) {
		page, err := shape.Breaks(v, name, filter, given(after), int(first))
		return &BreakConnection{Connection[*shape.Break]{page: page.Page}, page.Stale}, err
	})
}
