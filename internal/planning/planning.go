// Package planning makes refill plans from the ledger and the golden records, and keeps them.
package planning

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/refill"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Planner reads all sources. It is safe for concurrent use.
type Planner struct {
	Store  *store.Store
	Blobs  blob.Folder
	Ledger *ledger.Ledger
}

// These are within a Lacking.
var (
	ErrNotSetUp = errors.New("the configuration has no refill block, which says what to forecast from")
	ErrNoSales  = errors.New("there are no sales to forecast from; load the feeds that refill.sales names")
)

// Unwrap returns the cause.
func (l Lacking) Unwrap() error { return l.error }

// maxLag is the most days that the last sales may lie before a plan's day.
const maxLag = 14

// A Request says which day to plan.
type Request struct {
	// Day is zero for the one that is due: today or, from noon, tomorrow.
	Day model.Date
	// Latest plans the day after the last sales if those are too old for the day that is due.
	Latest bool
}

// begin opens a transaction, which the caller closes, and returns the days up to one that have sales.
func (p *Planner) begin(ctx context.Context, until func(*config.Config) model.Date) (tx *store.Tx, cfg *config.Config, days []model.Date, err error) {
	if tx, err = p.Store.Read(ctx); err != nil {
		return nil, nil, nil, err
	}
	stored, err := tx.InForce()
	if err == nil && stored.Config.Refill == nil {
		err = Lacking{ErrNotSetUp}
	}
	if err == nil {
		if days, err = p.salesDays(tx, stored.Config, until(stored.Config)); err == nil && len(days) == 0 {
			err = Lacking{ErrNoSales}
		}
	}
	if err != nil {
		tx.Close()
		return nil, nil, nil, err
	}
	return tx, stored.Config, days, nil
}

// since returns the first of some days that is not before one. The last must not be.
func since(days []model.Date, first model.Date) model.Date {
	i, _ := slices.BinarySearch(days, first)
	return days[i]
}

func (p *Planner) prepare(ctx context.Context, request Request) (*Plans, *history, error) {
	day := request.Day
	tx, cfg, days, err := p.begin(ctx, func(cfg *config.Config) model.Date {
		day = cmp.Or(day, model.DateOf(time.Now().Add(12*time.Hour).In(cfg.Zone)))
		return day.AddDays(-1)
	})
	if err != nil {
		return nil, nil, err
	}
	defer tx.Close()
	r, last := cfg.Refill, days[len(days)-1]
	if stale := last < day.AddDays(-maxLag); stale && request.Latest {
		day = last.AddDays(1)
	} else if stale {
		return nil, nil, lacking("the last sales before %s are of %s, and a plan needs some of the %d days before its own; load the missing days", day, last, maxLag)
	}
	plans := &Plans{
		Heading:  Heading{Day: day, Revision: tx.Head.Revision, History: model.Period{From: since(days, last.AddDays(1-r.History)), To: last}, Horizon: r.Horizon},
		Machines: r.Machines.Name, Products: r.Products.Name, Routes: r.Routes.Name, Inputs: inputsOf(cfg),
	}
	h, err := p.openHistory(ctx, tx, cfg, model.Period{From: plans.History.From, To: day.AddDays(-1)})
	return plans, h, err
}

// Plan forecasts every machine and product from the days before one, plans every route for it, and keeps the result. It
// waits while another process does so.
func (p *Planner) Plan(ctx context.Context, request Request) (*Plans, error) {
	lock, err := p.Store.Lock(ctx, "refill plans")
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	plans, h, err := p.prepare(lock, request)
	if err != nil {
		return nil, err
	}
	terms := &refill.Terms{Calendar: h.calendar, Day: h.calendar.Day(plans.Day), Visits: h.Visits, Horizon: h.Horizon, Products: h.products}
	for day := range terms.Day {
		if err := h.learn(lock, day); err != nil {
			return nil, err
		}
	}
	plans.Unmatched = h.end()
	err = p.keep(plans, func(add func(*refill.Route) error) error {
		group, within := everyCore(lock)
		for _, r := range h.routes {
			group.Go(func() error {
				if within.Err() != nil {
					return within.Err()
				}
				return add(terms.Plan(r.Summary, h.fleets[r.fleet], r.members))
			})
		}
		if err := group.Wait(); err != nil || len(plans.Entries) > 0 {
			return err
		}
		return lacking("no line of sales from %s to %s names a known machine and product (%d do not); load the masters", plans.History.From, plans.History.To, plans.Unmatched)
	})
	if err != nil {
		return nil, err
	}
	return plans, p.sweep(lock, h.Keep)
}

// An Input is something that plans follow from: an attribute of an entity or movement type, as a source has it.
type Input struct{ Entity, Source, Attribute string }

func inputsOf(cfg *config.Config) (inputs []Input) {
	r := cfg.Refill
	for _, l := range r.Lines {
		for _, a := range l.Attributes() {
			if inputs = append(inputs, Input{l.Feed.Movement, l.Feed.Source, a.Name}); a.To != "" {
				inputs = append(inputs, Input{Entity: a.To, Source: l.Feed.SourceOf(a.Name)})
			}
		}
	}
	add := func(entity *config.Entity, names ...string) {
		for _, attribute := range entity.SurvivingWith(names...) {
			name := attribute.Name
			for _, source := range cfg.Sources {
				if source == model.Steward || cfg.Maps(source, entity.Name, name) {
					inputs = append(inputs, Input{entity.Name, source, name})
				}
			}
		}
	}
	add(r.Machines, r.Route)
	add(r.Products, append([]string{r.Season, r.UnitsPerCase, r.ShelfLife}, r.Peers...)...)
	add(r.Routes, r.TruckSize)
	return inputs
}
