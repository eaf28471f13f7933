// Package refill turns forecasts into a route's plan for a day: which machines to visit, what to load, and what will expire.
package refill

import (
	"math"
	"strconv"

	"github.com/nayose-mdm/nayose/domain/forecast"
	"github.com/nayose-mdm/nayose/domain/model"
)

// Units is an expected number of units, in hundredths.
type Units int64

func unitsOf(expected float64) Units { return Units(math.Round(100 * expected)) }

// Float returns the number.
func (u Units) Float() float64 { return float64(u) / 100 }

// String gives one decimal place.
func (u Units) String() string { return strconv.FormatFloat(u.Float(), 'f', 1, 64) }

// A Route is one route's plan.
type Route struct {
	Summary
	// Machines has the stops first, from the one that saves the most, and then the others.
	Machines []Machine
	Load     []Load
	// Expiring starts with the earliest.
	Expiring []Expiry
}

// A Summary is a route's plan in figures.
type Summary struct {
	// ID is zero for the machines that have no route, which are forecast and not planned.
	ID    model.GoldenID
	Scope model.Scope
	// Forecast counts the machines, and Pairs their products. Uncounted of those machines have no stock reading.
	Forecast, Pairs, Uncounted int
	// Silent machines have not reported for four weeks, and are not forecast.
	Silent int
	Stops  int
	Saves  Units
	// Cases are loaded, of the Wanted that would fill every stop, on a truck that takes Truck.
	Cases, Wanted, Truck int
	// Flags counts the columns with stock that will expire.
	Flags int
}

// Add takes in another route's figures.
func (s *Summary) Add(other *Summary) {
	s.Forecast, s.Pairs, s.Uncounted, s.Silent = s.Forecast+other.Forecast, s.Pairs+other.Pairs, s.Uncounted+other.Uncounted, s.Silent+other.Silent
	s.Stops, s.Saves, s.Flags = s.Stops+other.Stops, s.Saves+other.Saves, s.Flags+other.Flags
	s.Cases, s.Wanted, s.Truck = s.Cases+other.Cases, s.Wanted+other.Wanted, s.Truck+other.Truck
}

// A Machine is one machine's forecast, and what a visit would do.
type Machine struct {
	ID model.GoldenID
	// Stop is its place among the route's stops, from one, or zero if it is none.
	Stop int
	// Daily says that it reports by itself. Reported, Filled and Counted are the days of its last report, refill and reading.
	Daily                     bool
	Reported, Filled, Counted model.Date
	// Saves and Fill are the sums of its columns'.
	Saves Units
	Fill  int
	// Weeks has, by season, each day's demand as a multiple of a column's Daily, from the plan's day.
	Weeks   [][forecast.Week]float32
	Columns []Column
}

// A Column is all that a machine holds of one product.
type Column struct {
	Product model.GoldenID
	Season  int
	// Daily is the mean demand of the coming week's days, and Demand that of the whole horizon.
	Daily, Demand Units
	// Stock is what is expected to be left on the plan's morning. It and Capacity are unknown if Uncounted.
	Stock     Units
	Capacity  int
	Uncounted bool
	// Fill is the units to put in, and Saves the sales within the horizon that would be lost without them.
	Fill  int
	Saves Units
	// Short is the units of Fill for which the truck has no room. They are no longer in it.
	Short int
	// FromPeers says that the forecast rests mostly on other machines and like products, and RanOut that it allows for
	// a sell-out in the last two weeks.
	FromPeers, RanOut bool
}

// Week returns a column's demand on each of seven days from the plan's.
func (m *Machine) Week(c *Column) (days [forecast.Week]Units) {
	for i, share := range m.Weeks[c.Season] {
		days[i] = unitsOf(c.Daily.Float() * float64(share))
	}
	return days
}

// A Load is what the truck takes of one product.
type Load struct {
	Product         model.GoldenID
	Cases, CaseSize int
	// Assumed says that the product has no case size, so the commonest was taken.
	Assumed bool
	// Units go into so many Machines. Short more were wanted.
	Units, Machines, Short int
}

// An Expiry is stock that is not expected to sell in time.
type Expiry struct {
	Machine, Product model.GoldenID
	BestBefore       model.Date
	// ByShelfLife says that no date was read, so BestBefore is the latest that the product's shelf life allows.
	ByShelfLife bool
	// Of the Stock that may have that date, Unsold will be left then.
	Stock, Unsold Units
}

// Stops returns the machines to visit.
func (r *Route) Stops() []Machine { return r.Machines[:r.Summary.Stops] }
