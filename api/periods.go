package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func routePeriods(rest huma.API) {
	routeWriteOffs(rest)
	readBooks(rest, operation("GET /closes/check", "checkClose", "Tell what closing a month would freeze, and what blocks it"), checkClose)
	handle(rest, accepted("POST /closes", "askToClose", "Ask to close a bottler's month, for a second person to approve"), askToClose)
	read(rest, operation("GET /closes", "listCloses", "List closes, newest first"), listCloses)
	read(rest, operation("GET /closes/{id}", "getClose", "Get a close"), getClose)
	handle(rest, operation("POST /closes/{id}/approve", "approveClose", "Close the month for ever, at the figures that were asked for"), approveClose)
	handle(rest, operation("POST /closes/{id}/reject", "rejectClose", "Turn down a close that waits"), rejectClose)
	handle(rest, giving(operation("GET /reports/journals/{id}", "getJournal", "Get a close's journal for the ERP"), "csv"), getJournal)
	handle(rest, acting(rest, operation("POST /costs", "enterCost", "Enter a product's missing cost, as an act")), enterCost)
}

// ClosedMonth names one bottler's month.
type ClosedMonth struct {
	Month   string `json:"month" query:"month" required:"true" example:"2026-03"`
	Bottler string `json:"bottler" query:"bottler" required:"true" doc:"- for the lines that have none."`
}

// ClosePath names a close.
type ClosePath struct {
	ID int64 `path:"id"`
}

func checkClose(v *hub.View, in *ClosedMonth) (*shape.CloseCheck, error) {
	return shape.CheckClose(v, in.Month, in.Bottler)
}

func closeReply(c *hub.Close, err error) (*reply[*shape.PeriodClose], error) {
	body, err := shape.CloseOf(c, err)
	return &reply[*shape.PeriodClose]{body}, err
}

type closeRequest struct {
	ClosedMonth
	Override string `json:"override,omitempty" doc:"The reason for closing in spite of blockers."`
}

func askToClose(ctx context.Context, caller *hub.Caller, in *struct{ Body closeRequest }) (*reply[*shape.PeriodClose], error) {
	return closeReply(caller.AskToClose(ctx, hub.CloseRequest{Month: in.Body.Month, Bottler: in.Body.Bottler, Override: in.Body.Override}))
}

func listCloses(v *hub.View, _ *struct{}) ([]*shape.PeriodClose, error) { return shape.PeriodCloses(v) }

func getClose(v *hub.View, in *ClosePath) (*shape.PeriodClose, error) {
	return shape.CloseOf(v.PeriodClose(in.ID))
}

func approveClose(ctx context.Context, caller *hub.Caller, in *ClosePath) (*reply[*shape.PeriodClose], error) {
	return closeReply(caller.ApproveClose(ctx, in.ID))
}

type closeRejection struct {
	Reason string `json:"reason"`
}

func rejectClose(ctx context.Context, caller *hub.Caller, in *struct {
	ClosePath
	Body closeRejection
}) (*reply[*shape.PeriodClose], error) {
	return closeReply(caller.RejectClose(ctx, in.ID, in.Body.Reason))
}

func getJournal(ctx context.Context, _ *hub.Caller, in *ClosePath) (*huma.StreamResponse, error) {
	journal, err := viewing(ctx, func(v *hub.View) (hub.JournalFile, error) { return v.Journal(in.ID) })
	if err != nil {
		return nil, err
	}
	return download(journal.Reference, "csv", journal.Write), nil
}

type costEntry struct {
	Product string `json:"product" doc:"A golden ID, or source:key."`
	Cost    string `json:"cost" example:"66.55"`
	Per     string `json:"per,omitempty" doc:"The units that the cost is for. Left out, one."`
	From    day    `json:"from" format:"date"`
	To      day    `json:"to" format:"date"`
	Reason  string `json:"reason"`
}

func enterCost(ctx context.Context, caller *hub.Caller, in *struct{ Body costEntry }) (*madeAct, error) {
	e := in.Body
	return made(caller.EnterCost(ctx, hub.CostEntry{
		Product: e.Product, Cost: e.Cost, Per: e.Per, During: model.Period{From: e.From.Date, To: e.To.Date}, Reason: e.Reason,
	}))
}
