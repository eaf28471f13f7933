package sample

import (
	"math"
	"slices"
	"time"
)

// An outlet is a machine that sells, with what it really holds.
type outlet struct {
	*machine
	habit   *habit
	columns []column
	// custom is the units that a column of an ordinary product is asked for on a usual day. It wanders.
	custom float64
	// online says that it reports every day. Any other is read when it is visited.
	online bool
	// Its filler comes about every round days.
	round     int
	nextVisit day
}

// A column holds one product. The oldest units are sold first.
type column struct {
	taste               float32
	product, unreported uint16
	// oldUntil is the best-before day of the old units, and freshUntil that of the others.
	oldUntil, freshUntil int16
	capacity, stock, old uint8
}

// longestRound bounds the days between two visits, with a Sunday and the holidays of May.
const longestRound = 17

// A trade is the selling and filling of all machines. It has dice of its own, so that no write-off depends on it.
type trade struct {
	// dice hides the world's.
	dice
	*world
	outlets []outlet
	// popularity goes by a product's ID.
	popularity []float64
	// unseasonable and occasions are today's, in each branch.
	unseasonable map[*branch]float64
	occasions    map[*branch]*occasion
	// onOffer has the products that a filler may put in today, and novelties the new ones among them.
	onOffer, novelties []*product
}

// newTrade shares out a column for each of a day's hand-held lines.
func (w *world) newTrade(machines []*machine) *trade {
	t := &trade{
		dice: newDice(w.options.Seed, 11), world: w, outlets: make([]outlet, len(machines)),
		unseasonable: map[*branch]float64{}, occasions: map[*branch]*occasion{},
	}
	for range w.products {
		t.popularity = append(t.popularity, t.spread(0.6))
	}
	first := w.first
	if w.options.DaysBefore > 0 {
		first = 0
	}
	t.offer(first)
	lines := w.options.handHeldLinesADay()
	columns, shelf := make([]column, lines), slices.Clone(t.onOffer)
	for i, m := range machines {
		o := &t.outlets[i]
		*o = outlet{machine: m, habit: habitOf(m.site), custom: 1.3 * t.spread(0.6), online: t.percent(75)}
		o.round = min(max(int(7/o.custom), 3), 10)
		o.nextVisit = first + day(t.IntN(o.round))
		o.columns = columns[i*lines/len(machines) : (i+1)*lines/len(machines)]
		o.columns = o.columns[:min(len(o.columns), len(shelf))]
		for n := range o.columns {
			other := t.between(n, len(shelf)-1)
			shelf[n], shelf[other] = shelf[other], shelf[n]
			c := &o.columns[n]
			t.install(c, shelf[n], first)
			// It is part of the way through a round, and what is left may have stood for long.
			c.stock = uint8(t.between(int(c.capacity)/2, int(c.capacity)))
			c.old, c.oldUntil = c.stock, int16(int(first)+t.between(20, shelf[n].shelfLife))
		}
	}
	return t
}

// offer leaves out a product whose code could lapse before the filler is back.
func (t *trade) offer(today day) {
	t.onOffer = where(t.products, func(p *product) bool { return p.inHost(today) && p.inHost(today+longestRound) })
	t.novelties = slices.DeleteFunc(slices.Clone(t.onOffer), func(p *product) bool { return !p.launched() })
}

func (t *trade) install(c *column, p *product, today day) {
	*c = column{product: uint16(p.id), taste: float32(t.popularity[p.id] * t.spread(0.5)), capacity: uint8(t.between(14, 20))}
	if p.ml < 300 {
		c.capacity += 10
	}
	t.fill(c, today)
}

// fill tops a column up with goods that have spent up to half their life in warehouses, and returns how many went in.
func (t *trade) fill(c *column, today day) int {
	if c.old == 0 {
		c.old, c.oldUntil = c.stock, c.freshUntil
	}
	life, added := t.products[c.product].shelfLife, c.capacity-c.stock
	if c.stock = c.capacity; added > 0 {
		c.freshUntil = int16(int(today) + t.between(life/2, life))
	}
	if c.old == 0 {
		c.old, c.oldUntil = c.stock, c.freshUntil
	}
	return int(added)
}

// dawn draws each branch's weather, which lasts for some days.
func (t *trade) dawn(today day) {
	t.offer(today)
	for i := range branches {
		b := &branches[i]
		t.unseasonable[b] = 0.6*t.unseasonable[b] + 2.2*t.NormFloat64()
		t.occasions[b] = t.occasionOn(today, t.unseasonable[b], t.percent(25))
	}
}

// sell serves a day's customers. Of those who find a column empty, every fourth tries the next.
func (t *trade) sell(o *outlet) {
	today := t.occasions[o.site.route.branch]
	o.custom *= t.spread(0.02)
	if t.IntN(300) == 0 {
		return // It is out of order.
	}
	custom, turnedAway := o.custom*today.footfall(o.habit)*t.spread(0.2), 0
	for i := range o.columns {
		c := &o.columns[i]
		wanted := t.arrivals(math.Min(custom*float64(c.taste*today.appeal[c.product]), 100)) + turnedAway/4
		sold := uint8(min(wanted, int(c.stock)))
		c.stock, c.old, c.unreported, turnedAway = c.stock-sold, c.old-min(sold, c.old), c.unreported+uint16(sold), wanted-int(sold)
	}
}

// visited reports whether the filler comes today, and if so sets the next visit.
func (t *trade) visited(o *outlet, today day) bool {
	if occasion := t.occasions[o.site.route.branch]; today < o.nextVisit || occasion.weekday == time.Sunday || occasion.holiday {
		return false
	}
	o.nextVisit = today + day(o.round+t.between(-1, 1))
	return true
}

// rearrange takes out what is being withdrawn, and now and then puts a novelty, or a cold drink for a hot one, in a column.
func (t *trade) rearrange(o *outlet, today day, changed func(*column)) {
	replace := func(c *column, p *product) bool {
		if slices.ContainsFunc(o.columns, func(other column) bool { return int(other.product) == p.id }) {
			return false
		}
		t.install(c, p, today)
		changed(c)
		return true
	}
	for i := range o.columns {
		if c := &o.columns[i]; t.products[c.product].to < today+longestRound {
			_ = slices.ContainsFunc(t.onOffer, func(p *product) bool { return replace(c, p) })
		}
	}
	switch c, p := &o.columns[t.IntN(len(o.columns))], pick(t.dice, t.onOffer); {
	case len(t.novelties) > 0 && t.percent(15):
		replace(c, pick(t.dice, t.novelties))
	case t.products[c.product].hot && !p.hot && t.percent(30):
		replace(c, p)
	}
}
