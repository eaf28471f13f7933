package books

import (
	"cmp"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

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
	state     *state
	// unread counts the quarantined rows that are movements. Those of master data follow them.
	unread int
}

// A drawing is the lines of some days, and those that bear on them, on their way from the ledger.
type drawing struct {
	period       model.Period
	stock, scrap *shelf
	// entries are the period's own stock lines, in order.
	entries   []*writeoff.Entry
	footprint *footprint
	progress  *meter
}

func (d *drawing) lines() []*writeoff.Entry {
	return append(d.stock.book.Lines(), d.scrap.book.Lines()...)
}

// draw fills the books. It gives read each line once, the period's own while it looks for the others.
func (d *drawing) draw(read func([]*writeoff.Entry) error) error {
	for _, s := range []*shelf{d.stock, d.scrap} {
		if err := s.drawPeriod(d.period); err != nil {
			return err
		}
	}
	d.progress.step()
	var reading errgroup.Group
	own, all := d.stock.book.Lines(), d.lines()
	reading.Go(func() error { return read(all) })
	err := d.stock.drawRelated()
	var related []*writeoff.Entry
	for i, e := range d.stock.book.Lines() {
		if i >= len(own) || e != own[i] {
			related = append(related, e)
		}
	}
	d.entries, d.footprint = d.stock.book.WriteOffs(d.period), newFootprint(d, d.lines())
	d.progress.step()
	if err := cmp.Or(reading.Wait(), err); err != nil {
		return err
	}
	d.progress.step()
	return read(related)
}

// valuations values periods, each within one month, or takes them from the cache.
func (r *Reading) valuations(periods ...model.Period) (map[model.Period]*valuation, error) {
	found := map[model.Period]*valuation{}
	missing, err := r.recall(found, periods)
	if err != nil || missing == nil {
		return found, err
	}
	lines, err := r.size(missing)
	if err := cmp.Or(err, r.afford(lines)); err != nil {
		return nil, err
	}
	// Small months wait for no large one.
	var progress *meter
	if lines > quickLines {
		release, err := r.cache.turn(r.ctx)
		if err != nil {
			return nil, err
		}
		defer release()
		if missing, err = r.recall(found, missing); err != nil {
			return nil, err
		}
		progress = &r.cache.meter
		progress.reset(len(missing))
		defer progress.reset(0)
	}
	// A month is valued beside the one that it is compared with. More at once would only take more memory.
	for pair := range slices.Chunk(missing, 2) {
		valued, err := r.valueTogether(pair, progress)
		if err != nil {
			return nil, err
		}
		for _, v := range valued {
			found[v.Period] = v
			r.keep(v)
			r.advance()
		}
	}
	return found, nil
}

func (r *Reading) valueTogether(periods []model.Period, progress *meter) ([]*valuation, error) {
	lines, err := r.size(periods)
	if err != nil {
		return nil, err
	}
	var working errgroup.Group
	var transaction sync.Mutex
	transaction.Lock()
	working.Go(func() error {
		defer transaction.Unlock()
		return r.masters.expect(r.tx, slices.Concat(r.stock.feeds, r.scrap.feeds), lines)
	})
	drawings, valued := make([]*drawing, len(periods)), make([]*valuation, len(periods))
	for i, period := range periods {
		drawings[i] = &drawing{period: period, stock: r.stock.again(), scrap: r.scrap.again(), progress: progress}
		working.Go(func() error {
			return drawings[i].draw(func(entries []*writeoff.Entry) error {
				transaction.Lock()
				defer transaction.Unlock()
				return r.masters.read(r.tx, entries)
			})
		})
	}
	if err := working.Wait(); err != nil {
		return nil, err
	}
	for i, d := range drawings {
		working.Go(func() error {
			v, tallies := r.value(d)
			valued[i] = v
			progress.step()
			transaction.Lock()
			defer transaction.Unlock()
			return cmp.Or(d.stock.account(r.tx, r.cfg, &v.Report, tallies), d.scrap.account(r.tx, r.cfg, &v.Report, tallies))
		})
	}
	if err := working.Wait(); err != nil {
		return nil, err
	}
	for _, v := range valued {
		v.unread = len(v.Quarantined)
		if err := r.listMastersGaps(v); err != nil {
			return nil, err
		}
	}
	return valued, nil
}

// value only reads the masters, and leaves the transaction alone.
func (r *Reading) value(d *drawing) (*valuation, map[model.LoadID]*tally) {
	spec, v := r.cfg.Spec.WriteOff, &valuation{footprint: d.footprint, state: r.state}
	v.Period = d.period
	valuer := writeoff.NewValuer(d.stock.book, r.cfg.Movements[spec.Stock], r.masters.inquire(d.footprint), spec.Decimals)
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
	return v, tallies
}

// listMastersGaps lists, after the quarantined movements, the quarantined rows of master data that may bear on the lines.
func (r *Reading) listMastersGaps(v *valuation) error {
	v.Quarantined = v.Quarantined[:v.unread:v.unread]
	for _, directory := range []*directory{r.masters.products, r.masters.routes, r.masters.plantCosts} {
		if directory == nil {
			continue
		}
		gaps, err := directory.gaps(r.tx, r.cfg, v.Period.To)
		if err != nil {
			return err
		}
		v.Quarantined = append(v.Quarantined, listed(gaps)...)
	}
	return nil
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
