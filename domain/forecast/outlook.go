package forecast

// An Outlook is what is known and expected of one machine.
type Outlook struct {
	// Daily says that it reports by itself, and not only when it is visited.
	Daily bool
	// Reported is the day of its last report, and Through the last whose sales are known. Filled and Counted are the days
	// of its last refill and reading. Any of them may be Never.
	Reported, Through, Filled, Counted Day
	Columns                            []Column

	// sums has, for each season and each day after Through, the demand for a rate of one up to that day.
	sums [][]float64
}

// A Column is all that a machine holds of one product, at the end of the outlook's day Through.
type Column struct {
	Product int32
	Season  int
	// Counted says that Stock is known. Capacity is zero if it is not.
	Counted         bool
	Stock, Capacity int
	// Old is the most units that are best before the day BestBefore, which may be Never.
	Old        int
	BestBefore Day
	// Drawn is the units sold since the machine's last visit.
	Drawn int
	// RanOut is the last day on which it was sold out, or Never.
	RanOut Day
	// FromPeers says that its forecast rests more on other machines and like products than on its own sales.
	FromPeers bool

	rate  float64
	units float32
}

// Outlook fills in a machine's outlook up to a day, and reuses its room. It reports whether anything is known of it.
func (f *Fleet) Outlook(machine int, until Day, o *Outlook) bool {
	m := &f.machines[machine]
	if m.through == Never {
		return false
	}
	l := m.level
	if !l.known() {
		l.work = float32(max(f.trade.units/max(f.trade.expected, 1), leastLevel))
		l.rest = l.work
	}
	*o = Outlook{Daily: m.daily(), Reported: m.last, Through: m.through, Filled: m.filled, Counted: m.counted, Columns: o.Columns[:0], sums: o.sums}
	if len(o.sums) != len(f.seasons) {
		o.sums = make([][]float64, len(f.seasons))
	}
	var levels [dayKinds]float64
	for kind := range dayKinds {
		levels[kind] = l.on(kind, len(m.columns))
	}
	for i, s := range f.seasons {
		sums := append(o.sums[i][:0], 0)
		for d := m.through + 1; d <= until; d++ {
			sums = append(sums, sums[len(sums)-1]+levels[f.calendar.kinds[d]]*s.index[d])
		}
		o.sums[i] = sums
	}
	for i := range m.columns {
		c := &m.columns[i]
		o.Columns = append(o.Columns, Column{
			Product: c.product, Season: f.products[c.product].Season, Counted: c.counted, Stock: max(int(c.stock), 0), Capacity: int(c.capacity),
			Old: int(c.old), BestBefore: c.bestBefore, Drawn: int(c.drawn), RanOut: c.ranOut,
			FromPeers: l.expect(c.work, c.rest)*f.popularity.of[c.product] < tasteShape, rate: float64(f.rate(&l, c)), units: c.units,
		})
	}
	return true
}

// Seasons returns how many there are.
func (o *Outlook) Seasons() int { return len(o.sums) }

// Custom returns what a column with a rate of one is asked for over some days after Through. From may be a day past to.
func (o *Outlook) Custom(season int, from, to Day) float64 {
	return o.sums[season][to-o.Through] - o.sums[season][from-1-o.Through]
}

// Demand returns a column's demand over such days.
func (o *Outlook) Demand(c *Column, from, to Day) Demand {
	return Demand{c.rate * o.Custom(c.Season, from, to), shape(c.units, to-from+1)}
}
