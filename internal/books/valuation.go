package books

import (
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A valuation is the write-offs of some days of one month as they are now, closed or not. It is shared, and never changed.
type valuation struct {
	// Report has the lines, and the loads and quarantined rows that bear on them.
	writeoff.Report
	footprint *footprint
}

// A drawing is the lines of some days, and those that bear on them, on their way from the ledger.
type drawing struct {
	period       model.Period
	stock, scrap *shelf
	// entries are the period's own stock lines, in order.
	entries []*writeoff.Entry
	done    chan error
}

// again returns the shelf with an empty book.
func (s *shelf) again() *shelf {
	fresh := *s
	fresh.book = writeoff.NewBook()
	return &fresh
}

func (d *drawing) draw() error {
	for _, s := range []*shelf{d.stock, d.scrap} {
		if err := s.drawPeriod(d.period); err != nil {
			return err
		}
	}
	err := d.stock.drawRelated()
	d.entries = d.stock.book.WriteOffs(d.period)
	return err
}

// valuations values periods, each within one month, or takes them from the cache. Each is drawn from the ledger while
// the one before is valued.
func (r *Reading) valuations(periods ...model.Period) (map[model.Period]*valuation, error) {
	found := map[model.Period]*valuation{}
	key := func(p model.Period) string { return "valuation " + r.state.Key + " " + p.From.String() + p.To.String() }
	missing := func() (drawings []*drawing) {
		for _, period := range periods {
			if known, ok := r.cache.get(key(period)).(*valuation); ok {
				found[period] = known
			} else if found[period] == nil {
				drawings = append(drawings, &drawing{period: period, done: make(chan error, 1)})
			}
		}
		return drawings
	}
	if missing() == nil {
		return found, nil
	}
	release, err := r.cache.turn(r.ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	drawings := missing()
	if err := r.openShelves(); err != nil {
		return nil, err
	}
	start := func(i int) {
		if i < len(drawings) {
			d := drawings[i]
			d.stock, d.scrap = r.stock.again(), r.scrap.again()
			go func() { d.done <- d.draw() }()
		}
	}
	start(0)
	for i, d := range drawings {
		if err := <-d.done; err != nil {
			return nil, err
		}
		start(i + 1)
		v, err := r.value(d)
		if err != nil {
			return nil, err
		}
		found[d.period], drawings[i] = v, nil
		r.cache.put(key(d.period), v, len(v.Lines))
		r.advance()
	}
	return found, nil
}

func (r *Reading) value(d *drawing) (*valuation, error) {
	spec, all := r.cfg.Spec.WriteOff, append(d.stock.book.Lines(), d.scrap.book.Lines()...)
	if err := r.masters.read(r.tx, all); err != nil {
		return nil, err
	}
	v := &valuation{footprint: newFootprint(d, all)}
	v.Period, r.masters.footprint = d.period, v.footprint
	valuer := writeoff.NewValuer(d.stock.book, r.cfg.Movements[spec.Stock], r.masters, spec.Decimals)
	tallies := map[model.LoadID]*tally{}
	for _, load := range slices.Concat(d.stock.loads, d.scrap.loads) {
		tallies[load.ID] = &tally{}
	}
	lines := make([]writeoff.Line, 0, len(d.entries))
	v.Lines = make([]*writeoff.Line, 0, len(d.entries))
	for _, e := range d.entries {
		tallies[e.Load].standing++
		if line, isWriteOff := valuer.Line(e); isWriteOff {
			lines = append(lines, line)
			v.Lines = append(v.Lines, &lines[len(lines)-1])
		} else {
			tallies[e.Load].noWriteOff++
		}
	}
	for _, e := range d.scrap.book.WriteOffs(d.period) {
		tallies[e.Load].standing++
		v.Scrapped = append(v.Scrapped, new(valuer.Scrap(e)))
	}
	for _, s := range []*shelf{d.stock, d.scrap} {
		if err := s.account(r.tx, r.cfg, &v.Report, tallies); err != nil {
			return nil, err
		}
	}
	for _, directory := range []*directory{r.masters.products, r.masters.routes, r.masters.plantCosts} {
		if directory == nil {
			continue
		}
		gaps, err := directory.gaps(r.tx, r.cfg, d.period.To)
		if err != nil {
			return nil, err
		}
		v.Quarantined = append(v.Quarantined, listed(gaps)...)
	}
	return v, nil
}

// A tally counts a load's write-offs in the period that no newer load repeats, and those of them that reverse a sale.
type tally struct{ standing, noWriteOff int64 }

// account adds the control totals and quarantined rows of the loads that bear on the period.
func (s *shelf) account(tx *store.Tx, cfg *config.Config, r *writeoff.Report, tallies map[model.LoadID]*tally) error {
	counts := make([]writeoff.LoadCount, len(s.loads))
	for _, part := range s.parts {
		switch count := &counts[s.recency[part.LoadID]]; {
		case !r.Period.Holds(part.Day):
			count.OtherPeriods += part.Total
		case part.WriteOff:
			count.Superseded += part.Total
		default:
			count.NoWriteOff += part.Total
		}
	}
	var all []gap
	for i, load := range s.loads {
		count := counts[i]
		hasLines := count.Superseded+count.NoWriteOff > 0
		// A row with no readable date may be of any day up to its file's.
		undatedFits := hasLines || count.OtherPeriods == 0 && dayOf(cfg, load) >= r.Period.From
		gaps, err := gapsOf(tx, cfg, load, func(day model.Date) bool { return r.Period.Holds(day) || day == 0 && undatedFits })
		if err != nil {
			return err
		}
		if all = append(all, gaps...); !hasLines && gaps == nil {
			continue
		}
		count.Load, count.Feed, count.File, count.Control = load.ID, load.Feed, load.File, load.Control
		count.Rows, count.Skipped, count.Quarantined = load.Total, load.Skipped, load.Quarantined
		count.Superseded -= tallies[load.ID].standing
		count.NoWriteOff += tallies[load.ID].noWriteOff
		r.Loads = append(r.Loads, count)
	}
	all, err := s.unfilled(cfg, all)
	r.Quarantined = append(r.Quarantined, listed(all)...)
	return err
}
