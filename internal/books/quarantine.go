package books

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A gap is a quarantined row that may bear on the period.
type gap struct {
	store.QuarantinedRow
	load *store.Load
	// key is blank if the row's could not be read.
	key model.Reference
}

func dayOf(cfg *config.Config, load *store.Load) model.Date {
	return model.DateOf(time.Unix(load.SourceTime, 0).In(cfg.Zone))
}

// gapsOf returns those of a load's quarantined rows whose dates, which may be zero, are wanted.
func gapsOf(tx *store.Tx, cfg *config.Config, load *store.Load, wanted func(model.Date) bool) (gaps []gap, err error) {
	if load.Quarantined == 0 {
		return nil, nil
	}
	rows, err := tx.Quarantine(load.ID, 0, math.MaxInt32)
	for _, row := range rows {
		if wanted(row.Date) {
			gaps = append(gaps, gap{row, load, model.Reference{Source: cfg.Feeds[load.Feed].Source, Key: row.Key}})
		}
	}
	return gaps, err
}

// listed returns gaps, given in the sources' order, as the report lists them. A fault that several loads repeat is
// listed for the newest.
func listed(gaps []gap) (rows []writeoff.QuarantinedRow) {
	type fault struct {
		feed, signature string
		day             model.Date
	}
	newest := map[fault]*store.Load{}
	for _, g := range gaps {
		newest[fault{g.load.Feed, g.Signature, g.Date}] = g.load
	}
	for _, g := range gaps {
		if newest[fault{g.load.Feed, g.Signature, g.Date}] == g.load {
			rows = append(rows, writeoff.QuarantinedRow{Load: g.Load, Feed: g.load.Feed, File: g.load.File, Place: g.Place, Cause: g.Cause})
		}
	}
	return rows
}

// unfilled returns the gaps whose lines no newer load holds.
func (s *shelf) unfilled(cfg *config.Config, gaps []gap) ([]gap, error) {
	ids := map[model.LoadID][]model.Reference{}
	for _, g := range gaps {
		if g.key.Key != "" {
			ids[g.Load] = append(ids[g.Load], g.key)
		}
	}
	// A load's own parts span its gaps' IDs, so one search for all would read a month's sales.
	for load, own := range ids {
		if err := s.draw(func(part store.Part) bool { return s.recency[part.LoadID] > s.recency[load] }, ledger.LineID, own); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(gaps, func(g gap) bool {
		near := ledger.Near(cfg.Feeds[g.load.Feed], cmp.Or(g.Date, dayOf(cfg, g.load)))
		return slices.ContainsFunc(s.book.With(g.key), func(line *writeoff.Entry) bool { return line.Recency > s.recency[g.Load] && near.Holds(line.Date) })
	}), nil
}

// gaps returns the quarantined rows that may hold a dated value of the directory's entity, such as a cost or a branch,
// for a day up to last. Lines are valued without them, and nothing else would show it.
func (d *directory) gaps(tx *store.Tx, cfg *config.Config, last model.Date) (all []gap, err error) {
	for _, name := range cfg.FeedNames() {
		f := cfg.Feeds[name]
		if f.Entity != d.entity.Name || !slices.ContainsFunc(f.Attributes(), func(a *model.Attribute) bool { return a.Dated }) {
			continue
		}
		loads, err := tx.LoadsOf(name)
		if err != nil {
			return nil, err
		}
		// Only a row that states its own start reaches back before its file.
		loads = slices.DeleteFunc(standing(cfg, loads), func(load *store.Load) bool { return f.DatedFrom == nil && dayOf(cfg, load) > last })
		for i, load := range loads {
			gaps, err := gapsOf(tx, cfg, load, func(day model.Date) bool { return day <= last })
			if err == nil && gaps != nil {
				gaps, err = d.unrestated(tx, f, gaps, loads[i+1:])
			}
			if err != nil {
				return nil, err
			}
			all = append(all, gaps...)
		}
	}
	return all, nil
}

// unrestated returns the gaps of one load that the feed's later loads leave open.
func (d *directory) unrestated(tx *store.Tx, f *feed.Feed, gaps []gap, later []*store.Load) ([]gap, error) {
	if f.Snapshot && len(later) > 0 {
		return nil, nil
	}
	var keys []model.Reference
	for _, g := range gaps {
		keys = append(keys, g.key)
	}
	if err := d.read(tx, slices.Values(keys), true); err != nil {
		return nil, err
	}
	for _, load := range later {
		claim, err := tx.Claim(load.ID)
		if err != nil {
			return nil, err
		}
		gaps = slices.DeleteFunc(gaps, func(g gap) bool {
			golden := d.find(g.key, model.LastDate)
			return golden != nil && slices.ContainsFunc(golden.Members, func(m *model.SourceRecord) bool {
				return m.Canonical() == g.key.Canonical() && claim.Asserted.Contains(uint32(m.ID)) &&
					(g.Date == 0 || slices.ContainsFunc(m.Values, func(v model.Value) bool { return v.From == g.Date }))
			})
		})
	}
	return gaps, nil
}
