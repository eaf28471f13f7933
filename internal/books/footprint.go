package books

import (
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A footprint is what a valuation drew on. A change that misses it cannot alter a figure; one that meets it may not.
type footprint struct {
	// Days are the period's and those of the lines that bear on it, and Mark is the ledger's for the lines of those days.
	Days map[model.Date]bool
	Mark int64
	// Missing are the IDs under which a new line of any day would count: originals that no load held, and IDs that recur.
	Missing []model.Reference
	// Named are the golden records that lines named, and Routed the machines whose own routes were read.
	Named, Routed *roaring.Bitmap
	// Unknown are the keys that named nothing, and Last is the last day for which anything was looked up.
	Unknown map[entityKey]bool
	Last    model.Date
}

type entityKey struct {
	Entity string
	Key    model.Reference
}

func newFootprint(d *drawing, entries []*writeoff.Entry) *footprint {
	f := &footprint{
		Days: map[model.Date]bool{}, Named: roaring.New(), Routed: roaring.New(), Unknown: map[entityKey]bool{},
	}
	for day := d.period.From; day <= d.period.To; day = day.AddDays(1) {
		f.Days[day] = true
	}
	for _, e := range entries {
		if !d.period.Holds(e.Date) {
			f.Days[e.Date] = true
		}
		if e.Reverses.Key != "" && d.stock.book.With(e.Reverses) == nil || d.stock.recurs(e.Reverses) {
			f.Missing = append(f.Missing, e.Reverses)
		}
		if d.stock.recurs(e.Twin) {
			f.Missing = append(f.Missing, e.Twin)
		}
	}
	f.Mark = f.markOn(d.stock, d.scrap)
	return f
}

func (f *footprint) markOn(stock, scrap *shelf) (mark int64) {
	for _, lines := range slices.Concat(stock.lines, scrap.lines) {
		own := lines.Only(func(part *store.Part) bool { return f.Days[part.Day] })
		mark += own.Mark + own.Doubt
	}
	return mark
}

func (f *footprint) note(entity string, key model.Reference, found *listing, day model.Date) {
	if f.Last = max(f.Last, day); found != nil {
		f.Named.Add(uint32(found.id))
	} else if key.Key != "" {
		f.Unknown[entityKey{entity, key.Canonical()}] = true
	}
}

// footprints are those of closed months, by month.
type footprints map[model.Date]*footprint

func (all footprints) drop(touched func(*footprint) bool) {
	maps.DeleteFunc(all, func(_ model.Date, f *footprint) bool { return touched(f) })
}

// dropTouched removes the months whose figures may have changed since a state. Its cost is that of the changes.
func (r *Reading) dropTouched(months footprints, then *state) error {
	switch {
	case then.Key == r.state.Key || len(months) == 0:
		return nil
	case then.Configuration != r.state.Configuration || then.Revision > r.state.Revision || then.LastVersion < r.tx.Head.HorizonVersion:
		clear(months)
		return nil
	}
	if err := r.dropByMovements(months, then); err != nil {
		return err
	}
	return r.dropByMasters(months, then.LastVersion)
}

// dropByMovements looks for the two ways in which a line of another day can alter a figure: as a new twin, and as an
// original that was missing.
func (r *Reading) dropByMovements(months footprints, then *state) error {
	if err := r.openShelves(); err != nil {
		return err
	}
	months.drop(func(f *footprint) bool { return f.Mark != f.markOn(r.stock, r.scrap) })
	for id, load := range then.Loads {
		// A load that has gone may have hidden an older issue of any twin or original.
		if r.state.Loads[id] != load {
			months.drop(func(f *footprint) bool { return load.NamesTwins || f.Missing != nil })
		}
	}
	if len(months) == 0 {
		return nil
	}
	isNew := func(part store.Part) bool { return then.Loads[part.LoadID] != r.state.Loads[part.LoadID] }
	twins, found := r.stock.again(), r.stock.again()
	if err := twins.draw(func(part store.Part) bool { return isNew(part) && r.state.Loads[part.LoadID].NamesTwins }, "", nil); err != nil {
		return err
	}
	var displaced, missing []model.Reference
	for _, e := range twins.book.Lines() {
		if e.Twin.Key != "" {
			displaced = append(displaced, e.Twin)
		}
	}
	for _, f := range months {
		missing = append(missing, f.Missing...)
	}
	if err := found.draw(func(part store.Part) bool { return part.WriteOff }, ledger.LineID, displaced); err != nil {
		return err
	}
	for _, e := range found.book.Lines() {
		months.drop(func(f *footprint) bool { return f.Days[e.Date] })
	}
	err := found.draw(isNew, ledger.LineID, missing)
	months.drop(func(f *footprint) bool {
		return slices.ContainsFunc(f.Missing, func(id model.Reference) bool { return found.book.With(id) != nil })
	})
	return err
}

func (r *Reading) dropByMasters(months footprints, after int64) error {
	if len(months) == 0 {
		return nil
	}
	return r.eachChange(after, func(w *watch, was, now *store.Version) bool {
		months.drop(w.touches(was, now))
		return len(months) > 0
	})
}
