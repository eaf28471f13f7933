package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func routeRefills(rest huma.API) {
	read(rest, operation("GET /refills", "listRefillPlans", "List the routes that have a plan for a day"), listRefillPlans)
	read(rest, operation("GET /refills/routes/{route}", "getRefillPlan", "Get a route's stops, load and expiring stock"), getRefillPlan)
	read(rest, operation("GET /refills/machines/{machine}", "getMachineOutlook", "Get a machine's forecast"), getMachineOutlook)
	handle(rest, giving(operation("GET /refills/workbook", "reportRefillPlans", "Get a workbook with a page for each route"), "xlsx"), reportRefillPlans)
	handle(rest, accepted("POST /refills/run", "runRefillPlans", "Start making the plans that are due"), func(ctx context.Context, caller *hub.Caller, _ *struct{}) (*struct{}, error) {
		return nil, caller.StartPlanningRefills(ctx)
	})
}

// PlannedDay holds the parameters of every read of refill plans.
type PlannedDay struct {
	Day      day    `query:"day" format:"date" doc:"The day that is planned. Left out, it is today or else the latest."`
	Language string `query:"lang" enum:"en,ja" default:"en" doc:"That of the explanations."`
}

// PlannedRoutes narrows a day's plans.
type PlannedRoutes struct {
	PlannedDay
	Bottler string `query:"bottler"`
	Branch  string `query:"branch"`
}

func (in *PlannedRoutes) scope() model.Scope {
	return model.Scope{Bottler: in.Bottler, Branch: in.Branch}
}

func listRefillPlans(v *hub.View, in *struct {
	PlannedRoutes
	Paging
}) (*shape.RefillPlans, error) {
	return shape.RefillPlansOf(v, in.Day.Date, in.scope(), in.Language, in.Cursor, in.Limit)
}

func getRefillPlan(v *hub.View, in *struct {
	Route string `path:"route" doc:"A golden ID or source:key."`
	PlannedDay
}) (*shape.RefillPlan, error) {
	return shape.RefillPlanOf(v, in.Route, in.Day.Date, in.Language)
}

func getMachineOutlook(v *hub.View, in *struct {
	Machine string `path:"machine" doc:"A golden ID or source:key."`
	PlannedDay
}) (*shape.MachineOutlook, error) {
	return shape.MachineOutlookOf(v, in.Machine, in.Day.Date, in.Language)
}

func reportRefillPlans(ctx context.Context, _ *hub.Caller, in *struct {
	PlannedRoutes
	Route string `query:"route" doc:"Only this one: a golden ID or source:key."`
}) (*huma.StreamResponse, error) {
	return viewing(ctx, func(v *hub.View) (*huma.StreamResponse, error) {
		plans, err := v.RefillPlans(in.Day.Date)
		if err != nil {
			return nil, err
		}
		write, err := plans.Within(in.scope()).Workbook(in.Route, in.Language)
		return download("refills-"+plans.Day.String(), "xlsx", write), err
	})
}
