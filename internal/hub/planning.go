package hub

import (
	"context"
	"errors"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/schedule"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/jobs"
	"github.com/nayose-mdm/nayose/internal/planning"
)

const refillJob = "refill"

func (h *Hub) planner() *planning.Planner {
	return &planning.Planner{Store: h.store, Blobs: h.blobs, Ledger: h.ledger}
}

func (h *Hub) refillDuties() []duty {
	return []duty{{kind: refillJob, workers: 1, work: h.planRefills, schedules: func(cfg *config.Config) map[string]schedule.Cron {
		if cfg.Refill == nil {
			return nil
		}
		return map[string]schedule.Cron{"": cfg.Refill.Schedule}
	}}}
}

// planRefills plans the day that is due. A hub that has never had a sale has nothing to miss.
func (h *Hub) planRefills(ctx context.Context, _ string) error {
	_, err := h.planner().Plan(ctx, planning.Request{})
	if errors.Is(err, planning.ErrNotSetUp) || errors.Is(err, planning.ErrNoSales) {
		return nil
	}
	return err
}

func shownLack(err error) error {
	if errors.As(err, &planning.Lacking{}) {
		return &Error{Conflict, err}
	}
	return err
}

// RefillRun is all routes' plans for a day, as whoever operates the hub is told of them.
type RefillRun = planning.Plans

// PlanRefills makes a day's plans here and now. No day means the one that is due or, if the sales are too old for that,
// the day after the last of them.
func (c *Caller) PlanRefills(ctx context.Context, day model.Date) (*RefillRun, error) {
	if err := c.askToPlan(ctx, day); err != nil {
		return nil, err
	}
	plans, err := c.hub.planner().Plan(ctx, planning.Request{Day: day, Latest: day == 0})
	return plans, shownLack(err)
}

// StartPlanningRefills has a serving hub make the plans that are due, without waiting for its schedule.
func (c *Caller) StartPlanningRefills(ctx context.Context) error {
	if err := c.askToPlan(ctx, 0); err != nil {
		return err
	}
	return c.hub.jobs.Hurry(ctx, jobs.Name{Kind: refillJob})
}

func (c *Caller) askToPlan(ctx context.Context, day model.Date) error {
	_, stored, err := c.enterAsOperator(ctx)
	if err != nil {
		return err
	}
	if stored.Config.Refill == nil {
		return &Error{Conflict, planning.ErrNotSetUp}
	}
	return c.note(ctx, eventPlanRefills, "refill plans", day.String())
}

// A Backtest is how forecasts would have done on the hub's own history.
type Backtest = planning.Backtest

// maxBacktestWeeks is a year's.
const maxBacktestWeeks = 52

// Backtest scores the last so many weeks up to a day, or up to yesterday. It tells of all sources, so it is for whoever
// holds the hub's files.
func (c *Caller) Backtest(ctx context.Context, until model.Date, weeks int) (*Backtest, error) {
	if !c.owner {
		return nil, fail(Forbidden, "a backtest is run from the command line")
	}
	if weeks < 1 || weeks > maxBacktestWeeks {
		return nil, fail(Invalid, "a backtest scores from 1 to %d weeks", maxBacktestWeeks)
	}
	b, err := c.hub.planner().Backtest(ctx, until, weeks)
	return b, shownLack(err)
}
