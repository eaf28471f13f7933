package planning

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/domain/forecast"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A history is some days' lines that stand at one revision, and the fleets that learn from them.
type history struct {
	*masters
	ledger   *ledger.Ledger
	calendar *forecast.Calendar
	// lines is in the order of the configuration's.
	lines   []*ledger.Lines
	fleets  []*forecast.Fleet
	sorters []*sorter
}

// Lacking is the error of a forecast for which the hub has too little.
type Lacking struct{ error }

func lacking(format string, args ...any) error { return Lacking{fmt.Errorf(format, args...)} }

// salesDays returns the days up to one on which the feeds of sales have lines, in order.
func (p *Planner) salesDays(tx *store.Tx, cfg *config.Config, until model.Date) (days []model.Date, err error) {
	for _, l := range cfg.Refill.Lines {
		if !l.Tells(config.RefillSale) {
			continue
		}
		lines, err := p.Ledger.Standing(tx, cfg, l.Feed, model.Period{To: until})
		if err != nil {
			return nil, err
		}
		days = append(days, lines.Only(func(part *store.Part) bool { return !part.WriteOff }).Days...)
	}
	slices.Sort(days)
	return days, nil
}

// ahead is the days past a history that its calendar covers: more than any horizon.
const ahead = 32

// openHistory reads the masters as they are on the day after some days. The history needs the transaction no longer.
func (p *Planner) openHistory(ctx context.Context, tx *store.Tx, cfg *config.Config, days model.Period) (*history, error) {
	m, err := readMasters(ctx, tx, cfg.Refill, days.To.AddDays(1))
	if err != nil {
		return nil, err
	}
	h := &history{masters: m, ledger: p.Ledger, calendar: forecast.NewCalendar(days.From, between(days.From, days.To)+ahead, m.Holidays)}
	for _, l := range m.Lines {
		lines, err := p.Ledger.Standing(tx, cfg, l.Feed, days)
		if err != nil {
			return nil, err
		}
		h.lines = append(h.lines, lines)
	}
	for _, machines := range m.fleets {
		h.fleets = append(h.fleets, forecast.NewFleet(h.calendar, m.likes, machines))
	}
	return h, nil
}

func between(from, to model.Date) int { return int(forecast.NewCalendar(from, 0, nil).Day(to)) }

// everyCore returns a group that runs as much at once as there are cores.
func everyCore(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	return group, ctx
}

// learn has every fleet learn the next day. Only that day's lines are in memory.
func (h *history) learn(ctx context.Context, day forecast.Day) error {
	date, used := h.calendar.Date(day), 0
	// Months of lines are in no cache, so some pieces wait for the disk while others are decoded.
	reading, within := errgroup.WithContext(ctx)
	reading.SetLimit(4 * runtime.GOMAXPROCS(0))
	for i, all := range h.lines {
		feed := h.Lines[i]
		for _, piece := range h.ledger.Pieces(all.Only(func(p *store.Part) bool { return p.Day == date && !p.WriteOff }), feed.Attributes()) {
			if used == len(h.sorters) {
				h.sorters = append(h.sorters, &sorter{masters: h.masters, calendar: h.calendar, fleets: make([]forecast.Lines, len(h.fleets))})
			}
			s := h.sorters[used]
			used++
			s.start(feed, date)
			reading.Go(func() error { return piece(within, s.take) })
		}
	}
	if err := reading.Wait(); err != nil {
		return err
	}
	learning, _ := everyCore(ctx)
	for i, fleet := range h.fleets {
		lines := make([]*forecast.Lines, used)
		for j := range lines {
			lines[j] = &h.sorters[j].fleets[i]
		}
		learning.Go(func() error {
			fleet.Learn(lines...)
			return ctx.Err()
		})
	}
	return learning.Wait()
}

// end frees the room of a day's lines, and returns how many of all days were unmatched.
func (h *history) end() (unmatched int64) {
	for _, s := range h.sorters {
		unmatched += s.unmatched
	}
	h.sorters = nil
	return unmatched
}
