package books

import (
	"context"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Report values a period's write-offs as of a transaction's revision. The configuration must have a write-off section.
// It fills in all but the deliveries that have not been applied.
func Report(ctx context.Context, tx *store.Tx, cfg *config.Config, l *ledger.Ledger, period model.Period, present Present) (*writeoff.Report, error) {
	spec := cfg.Spec.WriteOff
	revisions, err := tx.Revisions(tx.Head.Revision)
	if err != nil {
		return nil, err
	}
	r := &writeoff.Report{
		Period: period, Revision: tx.Head.Revision, RevisedAt: time.Unix(revisions[tx.Head.Revision].CommittedAt, 0).In(cfg.Zone),
		Configuration: cfg.Fingerprint, Currency: spec.Currency, Decimals: spec.Decimals,
	}
	var shelves [2]*shelf
	for i, movement := range []string{spec.Stock, spec.Scrap} {
		if shelves[i], err = openShelf(ctx, tx, cfg, l, movement); err != nil {
			return nil, err
		}
		if err := shelves[i].drawPeriod(period); err != nil {
			return nil, err
		}
	}
	stock, scrap := shelves[0], shelves[1]
	if err := stock.drawRelated(); err != nil {
		return nil, err
	}
	masters, err := readMasters(tx, cfg, present, append(stock.book.Lines(), scrap.book.Lines()...))
	if err != nil {
		return nil, err
	}
	valuer := writeoff.NewValuer(stock.book, cfg.Movements[spec.Stock], masters, spec.Decimals)
	tallies := map[model.LoadID]*tally{}
	for _, load := range slices.Concat(stock.loads, scrap.loads) {
		tallies[load.ID] = &tally{}
	}
	entries := stock.book.WriteOffs(period)
	r.Lines = make([]writeoff.Line, 0, len(entries))
	for _, e := range entries {
		tallies[e.Load].standing++
		if line, isWriteOff := valuer.Line(e); isWriteOff {
			r.Lines = append(r.Lines, line)
		} else {
			tallies[e.Load].noWriteOff++
		}
	}
	for _, e := range scrap.book.WriteOffs(period) {
		tallies[e.Load].standing++
		r.Scrapped = append(r.Scrapped, valuer.Scrap(e))
	}
	r.Reasons = reasons(cfg.Movements[spec.Stock], r.Lines)
	for _, s := range shelves {
		if err := s.account(tx, cfg, r, tallies); err != nil {
			return nil, err
		}
	}
	for _, d := range []*directory{masters.products, masters.routes} {
		gaps, err := d.gaps(tx, cfg, period.To)
		if err != nil {
			return nil, err
		}
		r.Quarantined = append(r.Quarantined, listed(gaps)...)
	}
	return r, nil
}

// A tally counts a load's write-offs in the period that no newer load repeats, and those of them that reverse a sale.
type tally struct{ standing, noWriteOff int64 }

func reasons(stock *model.MovementType, lines []writeoff.Line) (reasons []writeoff.Reason) {
	used := map[string]bool{}
	for i := range lines {
		used[lines[i].Reason] = true
	}
	for _, kind := range stock.Kinds {
		if kind.Effect == model.Loss || kind.Effect == model.Gain || used[kind.Name] {
			reasons = append(reasons, writeoff.Reason{Name: kind.Name, Label: kind.Label})
		}
	}
	return reasons
}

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
	all, err := s.unfilled(all)
	r.Quarantined = append(r.Quarantined, listed(all)...)
	return err
}
