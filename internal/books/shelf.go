// Package books draws a period's write-offs from the ledger and values them against golden records, from all sources.
package books

import (
	"context"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A shelf is the loads and parts of one movement type that count at a revision, and the book that is drawn from them.
type shelf struct {
	ctx    context.Context
	ledger *ledger.Ledger
	feeds  []*feed.Feed
	// loads are in the sources' order, and recency has each one's position.
	loads   []*store.Load
	recency map[model.LoadID]int
	parts   []store.Part
	book    *writeoff.Book
}

func openShelf(ctx context.Context, tx *store.Tx, cfg *config.Config, l *ledger.Ledger, movement string) (*shelf, error) {
	s := &shelf{ctx: ctx, ledger: l, recency: map[model.LoadID]int{}, book: writeoff.NewBook()}
	var names []string
	for _, name := range cfg.FeedNames() {
		if f := cfg.Feeds[name]; f.Type != nil && f.Movement == movement {
			s.feeds, names = append(s.feeds, f), append(names, name)
		}
	}
	loads, err := tx.LoadsOf(names...)
	if err != nil {
		return nil, err
	}
	s.loads = standing(cfg, loads)
	for i, load := range s.loads {
		s.recency[load.ID] = i
	}
	parts, err := tx.Parts(names...)
	s.parts = slices.DeleteFunc(parts, func(part store.Part) bool {
		_, counts := s.recency[part.LoadID]
		return !counts
	})
	return s, err
}

// standing returns the loads, given in the sources' order, that are neither undone nor replaced by a re-issue.
func standing(cfg *config.Config, loads []*store.Load) []*store.Load {
	loads = slices.DeleteFunc(loads, func(load *store.Load) bool { return load.Undone })
	issue := func(load *store.Load) feed.Issue { return cfg.Feeds[load.Feed].Issue(load.File) }
	newest := map[feed.Issue]*store.Load{}
	for _, load := range loads {
		newest[issue(load)] = load
	}
	return slices.DeleteFunc(loads, func(load *store.Load) bool {
		return cfg.Feeds[load.Feed].ReissueReplaces && newest[issue(load)] != load
	})
}

func (s *shelf) partsOf(f *feed.Feed, wanted func(store.Part) bool) []store.Part {
	var parts []store.Part
	for _, part := range s.parts {
		if part.Feed == f.Name && wanted(part) {
			parts = append(parts, part)
		}
	}
	return parts
}

// draw enters in the book the lines of the wanted parts. Given a column, it takes only those that have one of the keys
// in it.
func (s *shelf) draw(wanted func(store.Part) bool, column string, keys []model.Reference) error {
	for _, f := range s.feeds {
		var filter *ledger.Filter
		if column != "" {
			filter = &ledger.Filter{Column: column}
			source := f.Source
			if column != ledger.LineID {
				source = f.SourceOf(column)
			}
			for _, key := range keys {
				if key.Source == source {
					filter.Keys = append(filter.Keys, key.Key)
				}
			}
		}
		convert := converter(f)
		err := s.ledger.Read(s.ctx, f, s.partsOf(f, wanted), filter, func(part *store.Part, m *model.Movement) {
			e := convert(m)
			e.Load, e.Recency = part.LoadID, s.recency[part.LoadID]
			e.File = s.loads[e.Recency].File
			s.book.Add(e)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func idsOf(entries []*writeoff.Entry) []model.Reference {
	ids := make([]model.Reference, len(entries))
	for i, e := range entries {
		ids[i] = e.ID
	}
	return ids
}

// drawPeriod enters the period's write-offs, and any newer issue of them: on another day, or on the same day as
// something that is no write-off.
func (s *shelf) drawPeriod(period model.Period) error {
	inPeriod := func(part store.Part) bool { return part.WriteOff && period.Holds(part.Day) }
	if err := s.draw(inPeriod, "", nil); err != nil {
		return err
	}
	type feedDay struct {
		feed string
		day  model.Date
	}
	oldest, oldestOn := len(s.loads), map[feedDay]int{}
	for _, part := range s.parts {
		if key, recency := (feedDay{part.Feed, part.Day}), s.recency[part.LoadID]; inPeriod(part) {
			if known, ok := oldestOn[key]; !ok || recency < known {
				oldest, oldestOn[key] = min(oldest, recency), recency
			}
		}
	}
	return s.draw(func(part store.Part) bool {
		if part.WriteOff {
			return !inPeriod(part) && s.recency[part.LoadID] > oldest
		}
		known, ok := oldestOn[feedDay{part.Feed, part.Day}]
		return ok && s.recency[part.LoadID] > known
	}, ledger.LineID, idsOf(s.book.Lines()))
}

// drawRelated enters the lines, of any month, that decide how the period's are valued.
func (s *shelf) drawRelated() error {
	asked := map[model.Reference]bool{}
	if err := s.drawOriginals(asked); err != nil {
		return err
	}
	if err := s.drawNaming(func(store.Part) bool { return true }, writeoff.Twin, idsOf(s.book.Lines())); err != nil {
		return err
	}
	if err := s.drawOriginals(asked); err != nil {
		return err
	}
	var reversible []model.Reference
	for _, e := range s.book.Lines() {
		if asked[e.ID.Canonical()] || asked[e.Twin.Canonical()] || e.Kind.Effect == model.Reversal {
			reversible = append(reversible, e.ID)
		}
	}
	return s.drawNaming(func(part store.Part) bool { return part.WriteOff }, writeoff.Reverses, reversible)
}

// drawNaming enters the lines that name one of the keys in a column, and any newer issue of them, which may not.
func (s *shelf) drawNaming(wanted func(store.Part) bool, column string, keys []model.Reference) error {
	known := map[*writeoff.Entry]bool{}
	for _, e := range s.book.Lines() {
		known[e] = true
	}
	if err := s.draw(wanted, column, keys); err != nil {
		return err
	}
	return s.draw(wanted, ledger.LineID, idsOf(slices.DeleteFunc(s.book.Lines(), func(e *writeoff.Entry) bool { return known[e] })))
}

// drawOriginals enters the lines that reversals name, and those that these name in turn. Sales are searched only for
// what is not a write-off, since they are a thousand times as many.
func (s *shelf) drawOriginals(asked map[model.Reference]bool) error {
	for {
		var missing []model.Reference
		for _, e := range s.book.Lines() {
			if original := e.Reverses.Canonical(); e.Kind.Effect == model.Reversal && original.Key != "" && !asked[original] {
				if asked[original] = true; s.book.Line(original) == nil {
					missing = append(missing, e.Reverses)
				}
			}
		}
		if missing == nil {
			return nil
		}
		for _, writeOff := range []bool{true, false} {
			if err := s.draw(func(part store.Part) bool { return part.WriteOff == writeOff }, ledger.LineID, missing); err != nil {
				return err
			}
			missing = slices.DeleteFunc(missing, func(id model.Reference) bool { return s.book.Line(id) != nil })
		}
	}
}
