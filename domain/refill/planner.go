package refill

import (
	"cmp"
	"math"
	"slices"

	"github.com/nayose-mdm/nayose/domain/forecast"
	"github.com/nayose-mdm/nayose/domain/model"
)

// Terms are what all routes of a day are planned under.
type Terms struct {
	Calendar *forecast.Calendar
	Day      forecast.Day
	// Visits is the most stops of a route. Horizon is the days, from Day, whose sales a visit can save.
	Visits, Horizon int
	// Products are in the order in which the fleet knows them.
	Products []Product
}

// A Product is what planning needs to know of one.
type Product struct {
	ID model.GoldenID
	// CaseSize is at least one, and Assumed says that it is not the product's own.
	CaseSize int
	Assumed  bool
	// ShelfLife is in days, and zero if unknown.
	ShelfLife int
}

// Until is the last day that planning forecasts.
func (t *Terms) Until() forecast.Day { return t.Day + forecast.Day(max(t.Horizon, forecast.Week)) - 1 }

// A Member is a machine of a route, with its position in the fleet.
type Member struct {
	ID      model.GoldenID
	InFleet int
}

// A machine that has not reported for silentAfter days may be gone, and a sell-out is worth telling for recently days.
const silentAfter, recently = 28, 14

// Plan plans the route that a summary names, for its truck, from a fleet that has learnt no day from the plan's on.
func (t *Terms) Plan(route Summary, fleet *forecast.Fleet, members []Member) *Route {
	r := &Route{Summary: route}
	var o forecast.Outlook
	inFleet := map[model.GoldenID]int{}
	for _, member := range members {
		switch {
		case !fleet.Outlook(member.InFleet, t.Until(), &o):
		case t.Day-o.Reported > silentAfter:
			r.Silent++
		default:
			t.addMachine(r, member.ID, &o)
			inFleet[member.ID] = member.InFleet
		}
	}
	r.rank()
	if r.ID != 0 {
		stops := r.Machines[:min(t.Visits, len(r.Machines))]
		var truck truck
		for i := range stops {
			fleet.Outlook(inFleet[stops[i].ID], t.Until(), &o)
			truck.want(t, &stops[i], &o)
		}
		truck.load(t, r)
		r.number(stops)
	}
	slices.SortFunc(r.Expiring, func(a, b Expiry) int {
		return cmp.Or(cmp.Compare(a.BestBefore, b.BestBefore), cmp.Compare(a.Machine, b.Machine), cmp.Compare(a.Product, b.Product))
	})
	r.Flags = len(r.Expiring)
	return r
}

func worthier(a, b Machine) int {
	return cmp.Or(cmp.Compare(b.Saves, a.Saves), cmp.Compare(b.Fill, a.Fill), cmp.Compare(a.ID, b.ID))
}

func (r *Route) rank() { slices.SortFunc(r.Machines, worthier) }

// number ranks the stops by what the truck lets them save. A machine that gets nothing is no stop.
func (r *Route) number(stops []Machine) {
	for i := range stops {
		stops[i].total()
	}
	slices.SortFunc(stops, worthier)
	for i := 0; i < len(stops) && stops[i].Fill > 0; i++ {
		stops[i].Stop, r.Summary.Stops, r.Saves = i+1, i+1, r.Saves+stops[i].Saves
	}
}

func (m *Machine) total() {
	m.Saves, m.Fill = 0, 0
	for i := range m.Columns {
		m.Saves, m.Fill = m.Saves+m.Columns[i].Saves, m.Fill+m.Columns[i].Fill
	}
}

func (t *Terms) addMachine(r *Route, id model.GoldenID, o *forecast.Outlook) {
	date := t.Calendar.Date
	m := Machine{
		ID: id, Daily: o.Daily, Reported: date(o.Reported), Filled: date(o.Filled), Counted: date(o.Counted),
		Weeks: make([][forecast.Week]float32, o.Seasons()), Columns: make([]Column, len(o.Columns)),
	}
	for season := range m.Weeks {
		mean := o.Custom(season, t.Day, t.Day+forecast.Week-1) / forecast.Week
		for i := range forecast.Day(forecast.Week) {
			m.Weeks[season][i] = float32(o.Custom(season, t.Day+i, t.Day+i) / mean)
		}
	}
	for i := range o.Columns {
		m.Columns[i] = t.column(o, &o.Columns[i])
		if expiry, will := t.expiry(o, &o.Columns[i], &m.Columns[i]); will {
			expiry.Machine = id
			r.Expiring = append(r.Expiring, expiry)
		}
	}
	if m.total(); m.uncounted() {
		r.Uncounted++
	}
	r.Machines, r.Forecast, r.Pairs = append(r.Machines, m), r.Forecast+1, r.Pairs+len(m.Columns)
}

func (m *Machine) uncounted() bool {
	return !slices.ContainsFunc(m.Columns, func(c Column) bool { return !c.Uncounted })
}

func (t *Terms) horizon(o *forecast.Outlook, c *forecast.Column) forecast.Demand {
	return o.Demand(c, t.Day, t.Day+forecast.Day(t.Horizon)-1)
}

// column values a visit by the newsvendor's loss function: the demand that finds the column empty within the horizon if
// it is left alone, less that which would even if it were filled.
func (t *Terms) column(o *forecast.Outlook, c *forecast.Column) Column {
	product, ahead, since := &t.Products[c.Product], t.horizon(o, c), o.Demand(c, o.Through+1, t.Day-1)
	daily := o.Demand(c, t.Day, t.Day+forecast.Week-1).Mean / forecast.Week
	planned := Column{
		Product: product.ID, Season: c.Season, Daily: unitsOf(daily), Demand: unitsOf(ahead.Mean), Uncounted: !c.Counted || c.Capacity <= 0,
		FromPeers: c.FromPeers, RanOut: c.RanOut >= t.Day-recently,
	}
	if planned.Uncounted {
		if !o.Daily || o.Filled != forecast.Never {
			planned.Fill = int(math.Round(float64(c.Drawn) + since.Mean))
		}
		return planned
	}
	lost := 0.0
	if since.Mean > 0 {
		lost = since.Beyond(c.Stock)
	}
	stock, full := max(float64(c.Stock)-since.Mean+lost, 0), c.Capacity
	if product.ShelfLife > 0 {
		// More than this would expire before its turn came.
		full = min(full, int(math.Ceil(daily*float64(product.ShelfLife))))
	}
	planned.Stock, planned.Capacity, planned.Fill = unitsOf(stock), c.Capacity, max(full-int(math.Round(stock)), 0)
	if planned.Fill > 0 {
		leftAlone := o.Demand(c, o.Through+1, t.Day+forecast.Day(t.Horizon)-1).Beyond(c.Stock) - lost
		planned.Saves = unitsOf(max(leftAlone-ahead.Beyond(full), 0))
	}
	return planned
}

// expiry takes the oldest units to sell first, at the coming week's pace.
func (t *Terms) expiry(o *forecast.Outlook, c *forecast.Column, planned *Column) (e Expiry, will bool) {
	last, old, life := int(c.BestBefore), c.Old, t.Products[c.Product].ShelfLife
	if e.ByShelfLife = c.BestBefore == forecast.Never; e.ByShelfLife {
		last, old = int(max(o.Filled, o.Counted))+life, c.Stock
	}
	if !c.Counted || e.ByShelfLife && life == 0 {
		return e, false
	}
	stock := float64(old) - o.Demand(c, o.Through+1, t.Day-1).Mean
	unsold := stock - planned.Daily.Float()*float64(max(last-int(t.Day)+1, 0))
	if unsold < 0.5 {
		return e, false
	}
	e.Product, e.BestBefore, e.Stock, e.Unsold = planned.Product, t.Calendar.Date(0).AddDays(last), unitsOf(stock), unitsOf(unsold)
	return e, true
}
