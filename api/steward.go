package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func routeStewardship(rest huma.API) {
	read(rest, operation("GET /review/{entity}", "review", "List pairs that may be one, by doubt and money at stake"), review)
	read(rest, operation("GET /quality/{entity}", "scoreQuality", "Score each source's values"), scoreQuality)
	read(rest, operation("GET /acts", "listActs", "List stewards' acts, newest first"), listActs)
	read(rest, operation("GET /acts/{id}", "getAct", "Get an act"), getAct)
	handle(rest, acting(rest, operation("POST /acts", "makeAct", "Make an act")), makeAct)
	handle(rest, acting(rest, operation("POST /acts/{id}/undo", "undoAct", "Take an act back, by a new one")), undoAct)
	handle(rest, operation("POST /acts/{id}/approve", "approveAct", "Apply an act that waits for a second person"), approveAct)
	handle(rest, operation("POST /acts/{id}/reject", "rejectAct", "Turn down an act that waits for a second person"), rejectAct)
}

type doubt struct {
	shape.Doubt
	A *record `json:"a"`
	B *record `json:"b"`
}

func review(v *hub.View, in *struct {
	Entity string `path:"entity"`
	Paging
}) (shape.Page[*doubt], error) {
	page, err := shape.Review(v, in.Entity, in.Cursor, in.Limit)
	return convertPage(page, func(d hub.Doubt) *doubt { return &doubt{shape.DoubtOf(d), recordOn(d.A, 0), recordOn(d.B, 0)} }), err
}

func scoreQuality(v *hub.View, in *struct {
	Entity string `path:"entity"`
}) ([]*shape.Score, error) {
	scores, err := v.Quality(in.Entity)
	return shape.Each(scores, shape.ScoreOf), err
}

// ActPath names an act.
type ActPath struct {
	ID model.ActID `path:"id"`
}

func listActs(v *hub.View, in *struct {
	Status string `query:"status" enum:"pending,held,refused,applied,discarded"`
	Paging
}) (shape.Page[*shape.Act], error) {
	return shape.Acts(v, in.Status, in.Cursor, in.Limit)
}

func getAct(v *hub.View, in *ActPath) (*shape.Act, error) {
	act, err := v.Act(in.ID)
	if err != nil {
		return nil, err
	}
	return shape.ActOf(act), nil
}

// Grounds are what every act states.
type Grounds struct {
	Reason string         `json:"reason"`
	Seen   model.Revision `json:"seen,omitempty" doc:"The revision at which the steward looked. If a record has changed since, the act gets 409."`
}

type actRequest struct {
	Kind string `json:"kind" enum:"merge,not_a_match,unmerge,pin,clear,create,map_key,correct"`
	Grounds
	Entity  string            `json:"entity,omitempty" doc:"For all but correct."`
	IDs     []string          `json:"ids,omitempty" doc:"Two or more for merge and not_a_match; one for unmerge, pin, clear and map_key."`
	Keys    []shape.Reference `json:"keys,omitempty" doc:"Those to take out for unmerge; one for map_key."`
	Values  map[string]string `json:"values,omitempty" doc:"By attribute for pin, clear (with blank values) and create; by field for correct."`
	From    day               `json:"from,omitempty" format:"date" doc:"For pin and clear of dated attributes, and for map_key."`
	To      day               `json:"to,omitempty" format:"date"`
	Load    model.LoadID      `json:"load,omitempty" doc:"For correct."`
	Row     int64             `json:"row,omitempty" doc:"For correct."`
	Discard bool              `json:"discard,omitempty" doc:"For correct, in place of values."`
}

// acting documents the answers of an operation that makes an act.
func acting(rest huma.API, op huma.Operation) huma.Operation {
	return answering[shape.Act](rest, op, map[int]string{http.StatusCreated: "Applied.", http.StatusAccepted: "Held for a second person."})
}

type madeAct struct {
	Status   int
	Location string `header:"Location"`
	Body     *shape.Act
}

func made(act *hub.Act, err error) (*madeAct, error) {
	if err != nil {
		return nil, err
	}
	out := &madeAct{http.StatusAccepted, fmt.Sprintf("%s/acts/%d", basePath, act.ID), shape.ActOf(act)}
	if act.Status == hub.Applied {
		out.Status = http.StatusCreated
	}
	return out, nil
}

func makeAct(ctx context.Context, caller *hub.Caller, in *struct{ Body actRequest }) (*madeAct, error) {
	r := in.Body
	return made(caller.Act(ctx, hub.Request{
		Kind: r.Kind, Entity: r.Entity, Reason: r.Reason, Seen: r.Seen, IDs: r.IDs, Values: r.Values,
		Keys:   shape.Each(r.Keys, func(key shape.Reference) model.Reference { return shape.KeyOf(&key) }),
		During: model.Period{From: r.From.Date, To: r.To.Date}, Load: r.Load, Row: r.Row, Discard: r.Discard,
	}))
}

func undoAct(ctx context.Context, caller *hub.Caller, in *struct {
	ActPath
	Body Grounds
}) (*madeAct, error) {
	return made(caller.Act(ctx, hub.Request{Kind: model.ActUndo, Undoes: in.ID, Reason: in.Body.Reason, Seen: in.Body.Seen}))
}

func reviewed(act *hub.Act, err error) (*reply[*shape.Act], error) {
	if err != nil {
		return nil, err
	}
	return &reply[*shape.Act]{shape.ActOf(act)}, nil
}

func approveAct(ctx context.Context, caller *hub.Caller, in *ActPath) (*reply[*shape.Act], error) {
	return reviewed(caller.Approve(ctx, in.ID))
}

func rejectAct(ctx context.Context, caller *hub.Caller, in *struct {
	ActPath
	Body *motive
}) (*reply[*shape.Act], error) {
	return reviewed(caller.Reject(ctx, in.ID, in.Body.reason()))
}
