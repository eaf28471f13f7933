package books

import (
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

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
