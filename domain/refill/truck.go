package refill

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/nayose-mdm/nayose/domain/forecast"
)

// A truck is loaded by marginal analysis: each next case is the one that saves the most. A product's cases are worth
// less and less, so no other load of as many cases saves more.
type truck struct {
	// wanted has each product's units, by its position.
	wanted  map[int32][]unit
	chances []float64
}

// A unit is room for one in a column, and the sales that filling it saves.
type unit struct {
	worth  float64
	column *Column
}

// want notes the units that would fill a stop.
func (k *truck) want(t *Terms, m *Machine, o *forecast.Outlook) {
	// Units that save nothing within the horizon go by how soon they will sell.
	const tieBreak = 1e-6
	if k.wanted == nil {
		k.wanted = map[int32][]unit{}
	}
	for i := range m.Columns {
		c, known := &m.Columns[i], &o.Columns[i]
		if c.Fill == 0 {
			continue
		}
		stock, sum := int(math.Round(c.Stock.Float())), math.SmallestNonzeroFloat32
		k.chances = t.horizon(o, known).Selling(k.chances[:0], stock, c.Fill)
		for _, chance := range k.chances {
			sum += chance
		}
		units := k.wanted[known.Product]
		for n, chance := range k.chances {
			units = append(units, unit{c.Saves.Float()*chance/sum + tieBreak*c.Daily.Float()/float64(stock+n+1), c})
		}
		k.wanted[known.Product] = units
	}
}

// load chooses the cases, and takes from the stops what has no room.
func (k *truck) load(t *Terms, r *Route) {
	type lot struct {
		product int32
		worth   float64
	}
	var lots []lot
	products := slices.Sorted(maps.Keys(k.wanted))
	for _, product := range products {
		units := k.wanted[product]
		slices.SortStableFunc(units, func(a, b unit) int { return cmp.Compare(b.worth, a.worth) })
		for some := range slices.Chunk(units, t.Products[product].CaseSize) {
			lots = append(lots, lot{product: product})
			for _, u := range some {
				lots[len(lots)-1].worth += u.worth
			}
		}
	}
	slices.SortStableFunc(lots, func(a, b lot) int { return cmp.Compare(b.worth, a.worth) })
	r.Wanted, r.Cases = len(lots), min(len(lots), r.Truck)
	cases := map[int32]int{}
	for _, l := range lots[:r.Cases] {
		cases[l.product]++
	}
	for _, product := range products {
		if load := share(&t.Products[product], cases[product], k.wanted[product]); load.Cases > 0 {
			r.Load = append(r.Load, load)
		}
	}
	slices.SortStableFunc(r.Load, func(a, b Load) int { return cmp.Compare(b.Cases, a.Cases) })
}

// share gives a product's cases to the worthiest of its units.
func share(p *Product, cases int, units []unit) Load {
	load := Load{Product: p.ID, Cases: cases, CaseSize: p.CaseSize, Assumed: p.Assumed, Units: min(cases*p.CaseSize, len(units))}
	for _, u := range units[load.Units:] {
		u.column.Fill, u.column.Short, u.column.Saves, load.Short = u.column.Fill-1, u.column.Short+1, 0, load.Short+1
	}
	saves := map[*Column]float64{}
	for _, u := range units[:load.Units] {
		saves[u.column] += u.worth
	}
	for c, saved := range saves {
		c.Saves = unitsOf(saved)
	}
	load.Machines = len(saves)
	return load
}
