package forecast

import "math"

// A Method is a way to forecast.
type Method int

// The methods that a backtest compares.
const (
	// Nayose is the median of this package's distribution, which is the point forecast that an absolute error calls for
	// (Gneiting, 2011).
	Nayose Method = iota
	// LastWeek repeats the latest known day of the same weekday, and FourWeekMean the mean of the last 28 known days.
	LastWeek
	FourWeekMean
	// NayoseMean is the mean of that distribution, which is what plans show as demand.
	NayoseMean
	Methods
)

func (m Method) String() string {
	return [Methods]string{"nayose", "last_week", "four_week_mean", "nayose_mean"}[m]
}

// A Score sums up forecasts of some reports' sales, each of one product in one machine.
type Score struct {
	// Reports were scored, and sold so many Units. SoldOut were left out, since their demand is not known.
	Reports, SoldOut int64
	Units            float64
	// Errors has each method's absolute errors, and Forecasts its forecasts.
	Errors, Forecasts [Methods]float64
}

// Add takes in another score.
func (s *Score) Add(other Score) {
	s.Reports, s.SoldOut, s.Units = s.Reports+other.Reports, s.SoldOut+other.SoldOut, s.Units+other.Units
	for m := range Methods {
		s.Errors[m] += other.Errors[m]
		s.Forecasts[m] += other.Forecasts[m]
	}
}

// WAPE is a method's absolute error as a share of the units sold.
func (s *Score) WAPE(m Method) float64 { return s.Errors[m] / s.Units }

// Bias is the share by which a method forecast more than was sold.
func (s *Score) Bias(m Method) float64 { return s.Forecasts[m]/s.Units - 1 }

// A Backtest scores forecasts, each made at an origin, against the reports of the week that follows it.
type Backtest struct {
	// Daily has the reports of one day, and Longer those of several.
	Daily, Longer Score

	fleet *Fleet
	every int
	// pasts has the columns of each machine that is scored, by product.
	pasts    []map[int32]*past
	outlooks []Outlook
	until    Day
}

const fourWeeks = 4 * Week

// A past is a column's sales as the baselines see them: as they were sold, and evenly over the days of a report.
type past struct {
	// sales and days are rings. An entry holds for the day beside it.
	sales [fourWeeks]float32
	days  [fourWeeks]Day

	// column is in the outlook of the last origin, or nil if it had less than a week's past then.
	column   *Column
	weekdays [Week]float32
	mean     float32
}

// Backtest starts to score every so many of the fleet's machines, from the first. It must come before the first day is learnt.
func (f *Fleet) Backtest(every int) *Backtest {
	scored := (len(f.machines) + every - 1) / every
	f.backtest = &Backtest{fleet: f, every: every, pasts: make([]map[int32]*past, scored), outlooks: make([]Outlook, scored), until: Never}
	return f.backtest
}

// Origin has every method forecast the coming week from the days learnt so far.
func (b *Backtest) Origin() {
	b.until = b.fleet.today + Week - 1
	for i, pasts := range b.pasts {
		for _, p := range pasts {
			p.column = nil
		}
		o := &b.outlooks[i]
		if !b.fleet.Outlook(i*b.every, b.until, o) {
			continue
		}
		for j := range o.Columns {
			if p := pasts[o.Columns[j].Product]; p != nil && p.freeze(o.Through) {
				p.column = &o.Columns[j]
			}
		}
	}
}

// freeze makes the baselines' forecasts, and reports whether every weekday has been seen.
func (p *past) freeze(through Day) bool {
	var sum, days float32
	seen := 0
	for d := max(through-fourWeeks+1, 0); d <= through; d++ {
		if at := d % fourWeeks; p.days[at] == d {
			p.weekdays[d%Week], sum, days, seen = p.sales[at], sum+p.sales[at], days+1, seen|1<<(d%Week)
		}
	}
	p.mean = sum / max(days, 1)
	return seen == 1<<Week-1
}

func (b *Backtest) report(machine int, m *machine) {
	if b == nil || machine%b.every != 0 {
		return
	}
	i, today := machine/b.every, b.fleet.today
	if b.pasts[i] == nil {
		b.pasts[i] = map[int32]*past{}
	}
	for j := range m.columns {
		c := &m.columns[j]
		if c.unseen {
			continue
		}
		p, sold := b.pasts[i][c.product], float32(max(c.sold, 0))
		if p == nil {
			p = &past{days: [fourWeeks]Day{0: Never}}
			b.pasts[i][c.product] = p
		}
		if p.column != nil && today <= b.until {
			b.score(&b.outlooks[i], p, m.from, float64(sold), c.supply)
		}
		for d := m.from; d <= today; d++ {
			p.sales[d%fourWeeks], p.days[d%fourWeeks] = sold/float32(today-m.from+1), d
		}
	}
}

func (b *Backtest) score(o *Outlook, p *past, from Day, sold float64, supply supply) {
	s, to := &b.Longer, b.fleet.today
	if from == to {
		s = &b.Daily
	}
	if supply != enough {
		s.SoldOut++
		return
	}
	demand := o.Demand(p.column, from, to)
	forecasts := [Methods]float64{Nayose: demand.Median(), NayoseMean: demand.Mean, FourWeekMean: float64(p.mean) * float64(to-from+1)}
	for d := from; d <= to; d++ {
		forecasts[LastWeek] += float64(p.weekdays[d%Week])
	}
	s.Reports, s.Units = s.Reports+1, s.Units+sold
	for m, forecast := range forecasts {
		s.Errors[m] += math.Abs(forecast - sold)
		s.Forecasts[m] += forecast
	}
}
