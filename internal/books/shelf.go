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
	// lines has the standing lines of each of the feeds.
	lines []*ledger.Lines
	book  *writeoff.Book
	// drawn reports whether the book has all of a part's lines.
	drawn func(store.Part) bool
}

func openShelf(ctx context.Context, tx *store.Tx, cfg *config.Config, l *ledger.Ledger, movement string) (*shelf, error) {
	s := &shelf{ctx: ctx, ledger: l, recency: map[model.LoadID]int{}, book: writeoff.NewBook()}
	var names []string
	for _, name := range cfg.FeedNames() {
		if f := cfg.Feeds[name]; f.Type != nil && f.Movement == movement {
			lines, err := l.Standing(tx, cfg, f, model.Period{})
			if err != nil {
				return nil, err
			}
			s.feeds, s.lines, names = append(s.feeds, f), append(s.lines, lines), append(names, name)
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

// again returns the shelf with an empty book.
func (s *shelf) again() *shelf {
	fresh := *s
	fresh.book = writeoff.NewBook()
	return &fresh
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

// draw enters in the book the standing lines of the wanted parts. Given a column, it takes only those that have one of
// the keys in it.
func (s *shelf) draw(wanted func(store.Part) bool, column string, keys []model.Reference) error {
	// A compacted part is wanted if the share of any load in its day and class is.
	shared := map[store.Part]bool{}
	class := func(p *store.Part) store.Part { return store.Part{Feed: p.Feed, Day: p.Day, WriteOff: p.WriteOff} }
	for _, part := range s.parts {
		if part.Path == "" && wanted(part) {
			shared[class(&part)] = true
		}
	}
	for _, all := range s.lines {
		if _, mapped := all.Feed.Map[column]; !mapped && column != "" && column != ledger.LineID {
			continue
		}
		filter, bounds := filterOf(all.Feed, column, keys)
		lines := all.Only(func(p *store.Part) bool {
			return (p.LoadID == 0 && shared[class(p)] || p.LoadID != 0 && wanted(*p)) && (column != ledger.LineID || p.MeetsAny(bounds))
		})
		searches := []*ledger.Lines{lines}
		if column == ledger.LineID {
			// Of a sale that is found by its ID, it matters only that it is one, and whose twin.
			sales := lines.Only(func(p *store.Part) bool { return !p.WriteOff }).Bare(writeoff.Twin)
			searches = []*ledger.Lines{lines.Only(func(p *store.Part) bool { return p.WriteOff }), sales}
		}
		convert := converter(all.Feed)
		for _, lines := range searches {
			err := s.ledger.Read(s.ctx, lines, filter, func(load model.LoadID, m *model.Movement) {
				e := convert(m)
				e.Load, e.Recency = load, s.recency[load]
				e.File = s.loads[e.Recency].File
				s.book.Add(e)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// filterOf returns the filter for those of the keys that a feed's column can hold and, for line IDs, their sorted bounds.
func filterOf(f *feed.Feed, column string, keys []model.Reference) (filter *ledger.Filter, bounds []string) {
	if column == "" {
		return nil, nil
	}
	filter, source := &ledger.Filter{Column: column}, f.Source
	if column != ledger.LineID {
		source = f.SourceOf(column)
	}
	for _, key := range keys {
		if key.Source != source {
			continue
		}
		if filter.Keys = append(filter.Keys, key.Key); column == ledger.LineID {
			bounds = append(bounds, store.Bound(key.Key))
		}
	}
	slices.Sort(bounds)
	return filter, bounds
}

func idsOf(entries []*writeoff.Entry) []model.Reference {
	ids := make([]model.Reference, len(entries))
	for i, e := range entries {
		ids[i] = e.ID
	}
	return ids
}

// drawPeriod enters the period's write-offs.
func (s *shelf) drawPeriod(period model.Period) error {
	s.drawn = func(part store.Part) bool { return part.WriteOff && period.Holds(part.Day) }
	return s.draw(s.drawn, "", nil)
}

// drawRelated enters the lines, of any month, that decide how the period's are valued.
func (s *shelf) drawRelated() error {
	for {
		if err := s.drawLinked(); err != nil {
			return err
		}
		lines := s.book.Len()
		if err := s.drawNamesakes(); err != nil || s.book.Len() == lines {
			return err
		}
	}
}

// recurs reports whether several lines can stand under an ID.
func (s *shelf) recurs(id model.Reference) bool {
	return id.Key != "" && slices.ContainsFunc(s.feeds, func(f *feed.Feed) bool { return f.Source == id.Source && f.Reach() != feed.Everywhen })
}

// drawNamesakes enters the lines that a reversal or a twin could mean rather than the one in the book, being nearer.
func (s *shelf) drawNamesakes() error {
	var ids []model.Reference
	days := model.Period{From: model.LastDate}
	for _, e := range s.book.Lines() {
		for _, id := range [...]model.Reference{e.Reverses, e.Twin} {
			if !s.recurs(id) {
				continue
			}
			switch named := s.book.Named(id, e.Date); {
			case named == nil || named.Date == e.Date:
			case named.Date < e.Date:
				ids, days = append(ids, id), model.Period{From: min(days.From, named.Date), To: max(days.To, e.Date)}
			default:
				ids, days = append(ids, id), model.Period{To: max(days.To, named.Date)}
			}
		}
	}
	if ids == nil {
		return nil
	}
	return s.draw(func(part store.Part) bool { return days.Holds(part.Day) }, ledger.LineID, ids)
}

// drawLinked enters the originals of the book's lines, the twins of both, and the reversals of those.
func (s *shelf) drawLinked() error {
	asked := new(model.KeyMap[bool])
	if err := s.drawOriginals(asked); err != nil {
		return err
	}
	if err := s.draw(func(part store.Part) bool { return !s.drawn(part) }, writeoff.Twin, idsOf(s.book.Lines())); err != nil {
		return err
	}
	if err := s.drawOriginals(asked); err != nil {
		return err
	}
	var reversible []model.Reference
	for _, e := range s.book.Lines() {
		if asked.Has(e.ID) || e.Twin.Key != "" && asked.Has(e.Twin) || e.Kind.Effect == model.Reversal {
			reversible = append(reversible, e.ID)
		}
	}
	return s.draw(func(part store.Part) bool { return part.WriteOff && !s.drawn(part) }, writeoff.Reverses, reversible)
}

// drawOriginals enters the lines that reversals name, and those that these name in turn. Sales are searched only for
// what is not a write-off, since they are a thousand times as many.
func (s *shelf) drawOriginals(asked *model.KeyMap[bool]) error {
	for {
		var missing []model.Reference
		for _, e := range s.book.Lines() {
			if e.Kind.Effect == model.Reversal && e.Reverses.Key != "" && !asked.Has(e.Reverses) {
				if asked.Set(e.Reverses, true); s.book.With(e.Reverses) == nil {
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
			missing = slices.DeleteFunc(missing, func(id model.Reference) bool { return s.book.With(id) != nil })
		}
	}
}
