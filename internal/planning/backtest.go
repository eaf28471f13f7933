package planning

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/forecast"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
)

// A Backtest is how forecasts would have done on the hub's own history.
type Backtest struct {
	// History was learnt from. Origins are the first days of the weeks that were forecast from the days before them.
	History model.Period
	Origins []model.Date
	// One in Every of the machines was scored.
	Every int
	// All is Daily, the reports of one day, and Longer.
	All, Daily, Longer forecast.Score
	// Unmatched counts the lines whose machine, product or case size is unknown.
	Unmatched int64
}

const (
	// leastHistory is the days that the first origin has before it.
	leastHistory = 2 * forecast.Week
	// scoredMachines bounds the machines that are scored, whose baselines take far more memory than a forecast.
	scoredMachines = 20_000
)

// Backtest forecasts each of the last so many weeks up to a day, or up to yesterday, from the days before that week.
func (p *Planner) Backtest(ctx context.Context, until model.Date, weeks int) (*Backtest, error) {
	b, h, err := p.prepareBacktest(ctx, until, weeks)
	if err != nil {
		return nil, err
	}
	b.Every = 1 + len(h.machineKeys.byGolden)/(scoredMachines+1)
	var tests []*forecast.Backtest
	for _, fleet := range h.fleets {
		tests = append(tests, fleet.Backtest(b.Every))
	}
	for day := range h.calendar.Day(b.History.To) + 1 {
		if slices.Contains(b.Origins, h.calendar.Date(day)) {
			for _, test := range tests {
				test.Origin()
			}
		}
		if err := h.learn(ctx, day); err != nil {
			return nil, err
		}
	}
	for _, test := range tests {
		b.Daily.Add(test.Daily)
		b.Longer.Add(test.Longer)
	}
	b.All, b.Unmatched = b.Daily, h.end()
	if b.All.Add(b.Longer); b.All.Units == 0 {
		return nil, lacking("nothing can be scored: no product that a machine had reported for a week before sold there from %s to %s; %d lines name no known machine and product",
			b.Origins[0], b.History.To, b.Unmatched)
	}
	return b, nil
}

func (p *Planner) prepareBacktest(ctx context.Context, until model.Date, weeks int) (*Backtest, *history, error) {
	tx, cfg, days, err := p.begin(ctx, func(cfg *config.Config) model.Date {
		return cmp.Or(until, model.DateOf(time.Now().In(cfg.Zone)).AddDays(-1))
	})
	if err != nil {
		return nil, nil, err
	}
	defer tx.Close()
	last := days[len(days)-1]
	b := &Backtest{History: model.Period{From: since(days, last.AddDays(1-weeks*forecast.Week-cfg.Refill.History)), To: last}}
	for week := weeks; week > 0; week-- {
		if origin := last.AddDays(1 - week*forecast.Week); origin >= b.History.From.AddDays(leastHistory) {
			b.Origins = append(b.Origins, origin)
		}
	}
	if len(b.Origins) == 0 {
		return nil, nil, lacking("a backtest needs %d days of sales, and there are only those from %s to %s", leastHistory+forecast.Week, b.History.From, last)
	}
	h, err := p.openHistory(ctx, tx, cfg, b.History)
	return b, h, err
}
