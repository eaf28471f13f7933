package planning

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nayose-mdm/nayose/domain/forecast"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/refill"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// masters are the golden records as planning knows them, from all sources.
type masters struct {
	*config.Refill
	day model.Date

	productKeys directory[int32]
	// These three are in one order.
	products []refill.Product
	likes    []forecast.Product
	versions []*store.Version

	machineKeys directory[place]
	// fleets counts the machines of each bottler and branch, whose forecasts learn from no other's.
	fleets []int
	routes []*route
}

// A place is a machine's position in its fleet.
type place struct{ fleet, machine int32 }

type route struct {
	refill.Summary
	fleet   int32
	members []refill.Member
}

// A directory finds what the keys of some sources name.
type directory[T any] struct {
	sources  map[string]*keys[T]
	byGolden map[model.GoldenID]T
}

// keys are one source's. Most have one meaning for all time, and are found at once.
type keys[T any] struct {
	lasting  map[string]T
	dated    map[string][]model.CrosswalkEntry
	byGolden map[model.GoldenID]T
}

func (k *keys[T]) find(written []byte, day model.Date) (found T, ok bool) {
	key := model.CanonicalKey(string(written))
	if found, ok = k.lasting[key]; !ok {
		entry, _ := model.EntryOn(k.dated[key], day)
		found, ok = k.byGolden[entry.Golden]
	}
	return found, ok
}

// readKeys returns the golden IDs that the sources' keys name, in order. Once byGolden has them, settle must follow.
func (d *directory[T]) readKeys(tx *store.Tx, entity string, sources []string) (ids []model.GoldenID, err error) {
	d.sources, d.byGolden = map[string]*keys[T]{}, map[model.GoldenID]T{}
	for _, source := range sources {
		if d.sources[source] != nil {
			continue
		}
		k := &keys[T]{lasting: map[string]T{}, dated: map[string][]model.CrosswalkEntry{}, byGolden: d.byGolden}
		d.sources[source] = k
		err := tx.RecordsOf(entity, source, func(r store.Record) {
			if r.Golden != 0 {
				k.dated[r.Key], ids = append(k.dated[r.Key], r.Entry()), append(ids, r.Golden)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

func (d *directory[T]) settle() {
	for _, k := range d.sources {
		all := k.dated
		k.dated = map[string][]model.CrosswalkEntry{}
		for key, entries := range all {
			if found, ok := d.byGolden[entries[0].Golden]; ok && len(entries) == 1 && entries[0].Valid == (model.Period{}) {
				k.lasting[key] = found
			} else {
				k.dated[key] = entries
			}
		}
	}
}

func readMasters(ctx context.Context, tx *store.Tx, r *config.Refill, day model.Date) (*masters, error) {
	m := &masters{Refill: r, day: day}
	var machineSources, productSources []string
	for _, l := range r.Lines {
		machineSources, productSources = append(machineSources, l.Feed.SourceOf(l.Machine.Name)), append(productSources, l.Feed.SourceOf(l.Product.Name))
	}
	if err := m.readProducts(tx, productSources); err != nil {
		return nil, err
	}
	return m, m.readMachines(ctx, tx, machineSources)
}

// whole returns a record's number on a day, or zero if it has none that is at least one.
func whole(entity *config.Entity, v *store.Version, attribute string, day model.Date) int {
	number, _ := strconv.ParseFloat(entity.Text(v.Members, attribute, day, nil), 64)
	return int(min(max(number, 0), math.MaxInt16))
}

// numbering numbers texts from zero as they come.
type numbering map[string]int

func (n numbering) of(text string) int {
	if _, known := n[text]; !known {
		n[text] = len(n)
	}
	return n[text]
}

// maxSeasons bounds what is worked out for each machine and day.
const maxSeasons = 32

func (m *masters) readProducts(tx *store.Tx, sources []string) error {
	ids, err := m.productKeys.readKeys(tx, m.Products.Name, sources)
	if err == nil {
		err = tx.Goldens(ids, func(v *store.Version) { m.versions = append(m.versions, v) })
	}
	slices.SortFunc(m.versions, func(a, b *store.Version) int { return cmp.Compare(a.ID, b.ID) })
	seasons, peers, sizes, commonest := numbering{}, numbering{}, map[int]int{}, 1
	for i, v := range m.versions {
		likeness := []string{m.Products.Text(v.Members, m.Season, m.day, nil)}
		for _, name := range m.Peers {
			likeness = append(likeness, m.Products.Text(v.Members, name, m.day, nil))
		}
		p := refill.Product{ID: v.ID, CaseSize: whole(m.Products, v, m.UnitsPerCase, m.day), ShelfLife: whole(m.Products, v, m.ShelfLife, m.day)}
		if sizes[p.CaseSize]++; p.CaseSize > 0 && sizes[p.CaseSize] > sizes[commonest] {
			commonest = p.CaseSize
		}
		m.productKeys.byGolden[v.ID], m.products = int32(i), append(m.products, p)
		m.likes = append(m.likes, forecast.Product{Season: seasons.of(likeness[0]), Peers: peers.of(strings.Join(likeness, model.ListSeparator))})
	}
	if len(seasons) > maxSeasons {
		return lacking("products have %d different values of %s, and there can be %d seasons; name a coarser attribute as refill.attributes.season", len(seasons), m.Season, maxSeasons)
	}
	for i := range m.products {
		if p := &m.products[i]; p.CaseSize == 0 {
			p.CaseSize, p.Assumed = commonest, true
		}
	}
	m.productKeys.settle()
	return err
}

func (m *masters) readMachines(ctx context.Context, tx *store.Tx, sources []string) error {
	routes, crosswalk, fleets := map[model.GoldenID]*route{0: {}}, store.Crosswalk{}, map[model.Scope]int32{}
	err := tx.List(m.Routes.Name, func(v *store.Version) {
		r := &route{Summary: refill.Summary{ID: v.ID, Scope: v.Scope, Truck: cmp.Or(whole(m.Routes, v, m.TruckSize, m.day), m.TruckCases)}}
		if routes[v.ID] = r; m.Routes.Follows == nil {
			r.Scope = m.Routes.OwnScope(v.Members, m.day)
		}
		for _, member := range v.Members {
			crosswalk[member.Canonical()] = append(crosswalk[member.Canonical()], member.Entry(v.ID))
		}
	})
	ids, failure := m.machineKeys.readKeys(tx, m.Machines.Name, sources)
	if err = cmp.Or(err, failure); err != nil {
		return err
	}
	add := func(v *store.Version) {
		entry, _ := model.EntryOn(crosswalk[model.ParseReference(m.Machines.Text(v.Members, m.Route, m.day, nil)).Canonical()], m.day)
		r := routes[entry.Golden]
		if _, known := fleets[r.Scope]; !known {
			fleets[r.Scope], m.fleets = int32(len(m.fleets)), append(m.fleets, 0)
		}
		r.fleet = fleets[r.Scope]
		// A retired machine's history still tells of its products.
		if slices.ContainsFunc(v.Members, func(member *model.SourceRecord) bool { return member.HeldOn(m.day) }) {
			r.members = append(r.members, refill.Member{ID: v.ID, InFleet: m.fleets[r.fleet]})
		}
		m.machineKeys.byGolden[v.ID] = place{r.fleet, int32(m.fleets[r.fleet])}
		m.fleets[r.fleet]++
	}
	var wanted []string
	for _, attribute := range m.Machines.SurvivingWith(m.Route) {
		wanted = append(wanted, attribute.Name)
	}
	for some := range slices.Chunk(ids, 1<<13) {
		var versions []*store.Version
		if err := cmp.Or(ctx.Err(), tx.GoldensWith(wanted, some, func(v *store.Version) { versions = append(versions, v) })); err != nil {
			return err
		}
		slices.SortFunc(versions, func(a, b *store.Version) int { return cmp.Compare(a.ID, b.ID) })
		for _, v := range versions {
			add(v)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(routes)) {
		if len(routes[id].members) > 0 {
			m.routes = append(m.routes, routes[id])
		}
	}
	m.machineKeys.settle()
	return nil
}
