package books

import (
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/config"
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

// eachChange passes the watched records' versions that follow a number to take, in order, while that returns true.
func (r *Reading) eachChange(after int64, take func(w *watch, was, now *store.Version) bool) error {
	const page = 4096
	if err := r.afford(r.state.LastVersion - after); err != nil {
		return err
	}
	watched := r.masters.watched()
	for after < r.state.LastVersion {
		var versions []*store.Version
		var numbers []int64
		start := after
		err := r.tx.VersionsAfter(after, page, func(v *store.Version) {
			if after = v.Number; watched[v.Entity] != nil {
				versions, numbers = append(versions, v), append(numbers, v.Previous)
			}
		})
		previous := map[int64]*store.Version{0: {}}
		if err == nil {
			err = r.tx.Versions(numbers, func(v *store.Version) { previous[v.Number] = v })
		}
		if err != nil || after == start {
			return err
		}
		for _, v := range versions {
			if !take(watched[v.Entity], previous[v.Previous], v) {
				return nil
			}
		}
	}
	return nil
}

// A watch knows which changes to one entity's records can alter a figure.
type watch struct {
	// attributes are those that are read, and those that survive together with them.
	attributes model.Attributes
	role       string
	entity     *config.Entity
}

// plantCost is the role of the entity of plants' costs.
const plantCost = "plant cost"

func (m *masters) watched() map[string]*watch {
	watched := map[string]*watch{}
	add := func(role string, entity *config.Entity, names ...string) {
		watched[entity.Name] = &watch{entity.SurvivingWith(names...), role, entity}
	}
	add(writeoff.Machine, m.machines.entity, m.routeOf)
	add(writeoff.Product, m.products.entity, writeoff.Cost, writeoff.CostPer, writeoff.UnitsPerCase)
	if add(writeoff.Route, m.routes.entity); m.routes.entity.Scoped() {
		add(writeoff.Route, m.routes.entity, m.routes.entity.Spec.Scope.Bottler, m.routes.entity.Spec.Scope.Branch)
	}
	if m.plantCosts != nil {
		add(plantCost, m.plantCosts.entity, writeoff.Cost, writeoff.CostPer, writeoff.Product, writeoff.Branch)
	}
	return watched
}

// never is later than any day.
const never = model.LastDate + 1

// touches returns the test of whether a record's change from one version to the next meets a footprint.
func (w *watch) touches(was, now *store.Version) func(*footprint) bool {
	lost, values := never, never
	var gained []*model.SourceRecord
	counterpart := func(m *model.SourceRecord, in *store.Version) *model.SourceRecord {
		if i := slices.IndexFunc(in.Members, func(other *model.SourceRecord) bool { return other.ID == m.ID }); i >= 0 {
			return in.Members[i]
		}
		return nil
	}
	for _, old := range was.Members {
		if member := counterpart(old, now); member == nil {
			lost, values = min(lost, old.Valid.From), 0
		} else if values = min(values, w.firstDifference(old, member)); old.Valid != member.Valid {
			lost, gained = min(lost, earlier(old.Valid.To, member.Valid.To)), append(gained, member)
		}
	}
	for _, member := range now.Members {
		if counterpart(member, was) == nil {
			if gained = append(gained, member); w.role == plantCost && len(now.Members) == 1 {
				values = min(values, firstChange(nil, member.Timeline(writeoff.Cost)), w.firstPinned(&model.SourceRecord{}, member))
			} else {
				values = 0
			}
		}
	}
	// A route's past scope depends on its present one.
	if w.role == writeoff.Route && (values != never || was.Scope != now.Scope) {
		values = 0
	}
	// A plant's costs of all days belong to its newest product and branch.
	for _, name := range []string{writeoff.Product, writeoff.Branch} {
		if w.role == plantCost && len(was.Members) > 0 && w.entity.Text(was.Members, name, model.LastDate, nil) != w.entity.Text(now.Members, name, model.LastDate, nil) {
			values = 0
		}
	}
	id := uint32(now.ID)
	return func(f *footprint) bool {
		read := w.role == plantCost || w.role != writeoff.Machine && f.Named.Contains(id) || f.Routed.Contains(id)
		return read && min(values, lost) <= f.Last || lost <= f.Last && f.Named.Contains(id) || slices.ContainsFunc(gained, func(m *model.SourceRecord) bool {
			// A key with a start or an end can also take days from another record.
			return m.Valid.From <= f.Last && (m.Valid != model.Period{} || f.Unknown[entityKey{now.Entity, m.Canonical()}])
		})
	}
}

// firstDifference returns the first day on which two states of a source record could give other values.
func (w *watch) firstDifference(was, now *model.SourceRecord) model.Date {
	if was.Alias != now.Alias {
		return 0
	}
	first := w.firstPinned(was, now)
	for _, attribute := range w.attributes {
		if first = min(first, firstChange(was.Timeline(attribute.Name), now.Timeline(attribute.Name))); was.Retired == now.Retired {
			continue
		}
		if first = min(first, earlier(was.Retired, now.Retired)); !attribute.Dated {
			return 0
		}
	}
	return first
}

func (w *watch) firstPinned(was, now *model.SourceRecord) model.Date {
	first := never
	for _, pin := range slices.Concat(was.Pins, now.Pins) {
		if slices.Contains(was.Pins, pin) != slices.Contains(now.Pins, pin) && w.attributes.Named(pin.Attribute) != nil {
			first = min(first, pin.During.From)
		}
	}
	return first
}

func firstChange(was, now []model.Value) model.Date {
	first := never
	for _, pair := range [][2][]model.Value{{was, now}, {now, was}} {
		for _, value := range pair[0] {
			if !slices.ContainsFunc(pair[1], func(other model.Value) bool {
				return other.From == value.From && other.Text == value.Text && other.Changed == value.Changed
			}) {
				first = min(first, value.From)
			}
		}
	}
	return first
}

// earlier returns the earlier of two ends, of which zero is none.
func earlier(a, b model.Date) model.Date {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
