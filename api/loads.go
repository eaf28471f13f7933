package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func routeLoads(rest huma.API) {
	read(rest, operation("GET /loads", "listLoads", "List loads, newest first"), listLoads)
	read(rest, operation("GET /loads/{id}", "getLoad", "Get a load"), getLoad)
	read(rest, operation("GET /loads/{id}/quarantine", "listQuarantine", "List the rows that a load could not take"), listQuarantine)
	handle(rest, operation("POST /loads/{id}/release", "releaseLoad", "Apply a held load"), settle((*hub.Caller).Release))
	handle(rest, operation("POST /loads/{id}/retry", "retryLoad", "Try a failed load's step now, or read a refused load again"), settle((*hub.Caller).Retry))
	handle(rest, operation("POST /loads/{id}/discard", "discardLoad", "Turn down a held, refused or failing load"), settle((*hub.Caller).Discard))
	handle(rest, operation("POST /loads/{id}/undo", "undoLoad", "Take an applied load back out"), revise((*hub.Caller).UndoLoad))
	handle(rest, operation("POST /loads/{id}/redo", "redoLoad", "Put an undone load back"), revise((*hub.Caller).RedoLoad))
	handle(rest, operation("POST /configuration/plan", "planConfiguration", "Tell what the configuration file would change"), planConfiguration)
	handle(rest, operation("POST /configuration/apply", "applyConfiguration", "Put the configuration file in force"), applyConfiguration)
}

// LoadPath names a load.
type LoadPath struct {
	ID model.LoadID `path:"id"`
}

// A motive is the optional body of a request that needs no reason.
type motive struct {
	Reason string `json:"reason,omitempty"`
}

func (m *motive) reason() string {
	if m == nil {
		return ""
	}
	return m.Reason
}

func listLoads(v *hub.View, in *struct {
	Feed   string `query:"feed"`
	Status string `query:"status" enum:"pending,held,refused,applied,discarded" doc:"Applied also picks undone loads."`
	Paging
}) (shape.Page[*shape.Load], error) {
	return shape.Loads(v, in.Feed, in.Status, in.Cursor, in.Limit)
}

func getLoad(v *hub.View, in *LoadPath) (*shape.Load, error) {
	load, err := v.OpenLoad(in.ID)
	if err != nil {
		return nil, err
	}
	return shape.LoadOf(load), nil
}

func listQuarantine(v *hub.View, in *struct {
	LoadPath
	Paging
}) (shape.Page[*shape.QuarantinedRow], error) {
	return shape.Quarantine(v, int64(in.ID), in.Cursor, in.Limit)
}

type settleInput struct {
	LoadPath
	Body *motive
}

func settle(do func(*hub.Caller, context.Context, model.LoadID, string) (*hub.Load, error)) handler[settleInput, reply[*shape.Load]] {
	return func(ctx context.Context, caller *hub.Caller, in *settleInput) (*reply[*shape.Load], error) {
		load, err := do(caller, ctx, in.ID, in.Body.reason())
		if err != nil {
			return nil, err
		}
		return &reply[*shape.Load]{shape.LoadOf(load)}, nil
	}
}

type effects struct {
	shape.Effects
	Examples []*edit `json:"examples" doc:"The first few events of each count."`
}

func effectsReply(e *hub.Effects, err error) (*reply[effects], error) {
	shaped, examples := shape.EffectsOf(e)
	return &reply[effects]{effects{shaped, shape.Each(examples, editOf)}}, err
}

type reviseInput struct {
	LoadPath
	DryRun bool `query:"dryRun" doc:"Only tells what would change."`
	Body   *motive
}

func revise(do func(*hub.Caller, context.Context, model.LoadID, string, bool) (*hub.Effects, error)) handler[reviseInput, reply[effects]] {
	return func(ctx context.Context, caller *hub.Caller, in *reviseInput) (*reply[effects], error) {
		return effectsReply(do(caller, ctx, in.ID, in.Body.reason(), in.DryRun))
	}
}

func planConfiguration(ctx context.Context, caller *hub.Caller, _ *struct{}) (*reply[effects], error) {
	return effectsReply(caller.Configure(ctx, "", true))
}

func applyConfiguration(ctx context.Context, caller *hub.Caller, in *struct{ Body *motive }) (*reply[effects], error) {
	return effectsReply(caller.Configure(ctx, in.Body.reason(), false))
}
