package forecast

// A Fleet is some machines that learn from each other, such as a branch's. It is not safe for concurrent use, except
// that Outlook may be called from several goroutines.
type Fleet struct {
	calendar   *Calendar
	products   []Product
	machines   []machine
	seasons    []*season
	popularity *popularity
	// trade is all machines' sales against the index, which gives the level of one that is not known yet.
	trade tally
	// today is the next day to learn, and lastLit the last on which any machine had sales.
	today, lastLit Day
	// spans has, by season, the index over the days of the report in hand.
	spans []span
	slots slots
	// backtest, if set, is told of every report.
	backtest *Backtest
}

type span struct{ work, rest float32 }

// NewFleet returns so many machines, of which nothing is known.
func NewFleet(calendar *Calendar, products []Product, machines int) *Fleet {
	f := &Fleet{calendar: calendar, products: products, machines: make([]machine, machines), popularity: newPopularity(products), slots: make(slots, len(products))}
	for i := range f.machines {
		f.machines[i] = machine{first: Never, last: Never, through: Never, filled: Never, counted: Never}
	}
	for _, p := range products {
		for len(f.seasons) <= p.Season {
			f.seasons, f.spans = append(f.seasons, newSeason(calendar)), append(f.spans, span{})
		}
	}
	return f
}

// Learn takes in the next day of the calendar. A machine's sales cover the days since its last report, and a day on
// which no machine has any is taken to be missing.
func (f *Fleet) Learn(day ...*Lines) {
	lit := f.tally(day)
	for i := range f.machines {
		m := &f.machines[i]
		if m.open(f.today, f.lastLit, lit); m.from != Never {
			f.unconstrain(m)
		}
	}
	for _, s := range f.seasons {
		s.measure(f.today)
	}
	for i := range f.machines {
		m := &f.machines[i]
		if m.from != Never {
			f.update(m)
			f.backtest.report(i, m)
		}
		if m.through == f.today {
			m.settle(f.today)
		}
	}
	f.read(day)
	f.popularity.endDay()
	if lit {
		f.lastLit = f.today
	}
	f.today++
}

func (f *Fleet) tally(day []*Lines) (lit bool) {
	for _, lines := range day {
		for _, sale := range lines.Sales {
			m := &f.machines[sale.Machine]
			m.column(sale.Product, f.slots).sold += sale.Units
			m.sells, lit = true, true
		}
		for _, refill := range lines.Refills {
			m := &f.machines[refill.Machine]
			m.column(refill.Product, f.slots).added += refill.Units
			m.filled = f.today
		}
		for i := range lines.Readings {
			f.machines[lines.Readings[i].Machine].counted = f.today
		}
	}
	return lit
}

func (f *Fleet) read(day []*Lines) {
	for _, lines := range day {
		for i := range lines.Readings {
			f.machines[lines.Readings[i].Machine].read(&lines.Readings[i], f.slots)
		}
	}
	for i := range f.machines {
		if m := &f.machines[i]; m.counted == f.today {
			m.endReading()
		}
	}
}

func (f *Fleet) cover(m *machine) {
	for i, s := range f.seasons {
		f.spans[i].work, f.spans[i].rest = s.between(m.from, f.today)
	}
}

// rate returns a column's demand as a multiple of its machine's level.
func (f *Fleet) rate(l *level, c *column) float32 {
	popularity := f.popularity.of[c.product]
	return (c.units + tasteShape) * popularity / (l.expect(c.work, c.rest)*popularity + tasteShape)
}

// shape is that of a column's demand over some days: its rate is uncertain, and so is each day's custom.
func shape(units float32, days Day) float64 {
	return 1 / (1/float64(units+tasteShape) + dayVariance/float64(max(days, 1)))
}

// unconstrain sets the demand behind each of a report's sales, and adds it to the measure of today's index.
func (f *Fleet) unconstrain(m *machine) {
	f.cover(m)
	// A report of many days says little of today. It is weighed by the machine's habit, and not by its own length, which
	// is short just when sales were good.
	days, share := f.today-m.from+1, float32(m.reports)/float32(m.last-m.first+1)
	for i := range m.columns {
		c := &m.columns[i]
		c.demand, c.supply = float32(max(c.sold, 0)), c.judgeSupply()
		if c.supply != enough {
			c.ranOut = f.today
		}
		if !m.known() || c.unseen {
			continue
		}
		season := f.products[c.product].Season
		expected := f.rate(&m.level, c) * m.expect(f.spans[season].work, f.spans[season].rest)
		switch c.supply {
		case empty:
			c.demand = expected
			continue
		case soldOut:
			c.demand = float32(Demand{float64(expected), shape(c.units, days)}.given(int(c.sold)))
		case enough:
		}
		s := f.seasons[season]
		s.seen, s.expected = s.seen+float64(c.demand*share), s.expected+float64(expected*share)
	}
}

// update learns from a report. A column's first line only starts its clock, as in Croston's method, since nothing says
// for how long it had been on sale.
func (f *Fleet) update(m *machine) {
	f.cover(m)
	days := f.today - m.from + 1
	var units, work, rest float32
	for i := range m.columns {
		if c := &m.columns[i]; !c.unseen && (c.supply != empty || m.known()) {
			s := f.spans[f.products[c.product].Season]
			units, work, rest = units+c.demand, work+s.work, rest+s.rest
		}
	}
	if work+rest == 0 {
		return
	}
	m.fade(days)
	m.learn(units, work, rest, len(m.columns))
	if f.trade.add(tally{float64(units), float64(work + rest)}); days == 1 {
		kind := &m.kinds[f.calendar.kinds[f.today]]
		kind.units, kind.exposure = kind.units+units, kind.exposure+work+rest
	}
	keep := fading(days, halfLife)
	for i := range m.columns {
		c := &m.columns[i]
		if c.unseen || c.supply == empty {
			continue
		}
		s := f.spans[f.products[c.product].Season]
		c.units, c.work, c.rest = c.units*keep+c.demand, c.work*keep+s.work, c.rest*keep+s.rest
		f.popularity.sales[c.product].add(tally{float64(c.demand), float64(m.expect(s.work, s.rest))})
	}
}
