// Package forecast learns the demand for each product in each machine from sales, refills and stock readings. It takes
// one day at a time and keeps a few numbers for each column, so its memory does not grow with the history, and no
// forecast can see a later day.
//
// A column's demand on a day is its own rate, times its machine's level for that kind of day, times the fleet's index
// for its season. The rate is a discounted Poisson-gamma estimate (Harvey and Fernandes, 1989) whose prior is the
// product's popularity, and that of its peers. Days without a sale are evidence like any other, so sparse sales need no
// method of their own.
package forecast

import (
	"math"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Day counts from the first of a Calendar.
type Day int16

// Never is the day of what has not happened.
const Never Day = math.MinInt16

// Week is the number of days in one.
const Week = 7

// A dayKind is a weekday, or holiday.
type dayKind uint8

const (
	holiday dayKind = Week + iota
	dayKinds
)

func (k dayKind) rest() bool {
	return k == dayKind(time.Saturday) || k == dayKind(time.Sunday) || k == holiday
}

// A Calendar knows what kind of day each is.
type Calendar struct {
	first model.Date
	kinds []dayKind
}

// NewCalendar covers so many days, which must include all that are forecast.
func NewCalendar(first model.Date, days int, holidays []model.Date) *Calendar {
	c := &Calendar{first, make([]dayKind, days)}
	for i := range c.kinds {
		date := first.AddDays(i)
		if c.kinds[i] = dayKind(date.In(time.UTC).Weekday()); slices.Contains(holidays, date) {
			c.kinds[i] = holiday
		}
	}
	return c
}

// Date returns a day's date, and zero for Never.
func (c *Calendar) Date(d Day) model.Date {
	if d == Never {
		return 0
	}
	return c.first.AddDays(int(d))
}

// Day returns a date's day. A date more than some decades away gives the nearest that has one.
func (c *Calendar) Day(date model.Date) Day {
	days := (date.In(time.UTC).Unix() - c.first.In(time.UTC).Unix()) / (24 * 60 * 60)
	return Day(min(max(days, -math.MaxInt16/2), math.MaxInt16/2))
}

// A Product says which others one is like. Seasons and groups of peers are numbered from zero, and peers share a season.
type Product struct{ Season, Peers int }

// A Count is units of a product in a machine. Both are known by their positions.
type Count struct{ Machine, Product, Units int32 }

// A Reading is what a column holds after a day's sales and refills.
type Reading struct {
	Count
	// Capacity is zero if unknown, and BestBefore, which is that of the oldest unit, Never.
	Capacity   int16
	BestBefore Day
}

// Lines are some of one day's. Those of one machine and product add up.
type Lines struct {
	Sales, Refills []Count
	Readings       []Reading
}

// Reset empties the lines, and keeps their room.
func (l *Lines) Reset() { l.Sales, l.Refills, l.Readings = l.Sales[:0], l.Refills[:0], l.Readings[:0] }

// What is assumed before any data is seen. A variance is that of a factor whose mean is one.
const (
	// halfLife is the days after which evidence counts half, and recentHalfLife that for a machine's latest trade.
	halfLife, recentHalfLife = 28.0, 5.0
	// tasteShape is the gamma shape of a column's rate about its product's popularity.
	tasteShape = 3
	// dayVariance is that of a machine's custom from one day to the next.
	dayVariance = 0.05
	// restVariance is that of machines' days of rest, and quirkVariance that of one weekday or of the latest trade.
	restVariance, quirkVariance = 0.3, 0.02
	// pooledUnits is the sales at which a product's or a day's own figure weighs as much as what was expected of it.
	pooledUnits = 30
)

// credible is Bühlmann's estimate of the ratio of what was seen to what was expected, drawn towards a prior ratio.
func credible(seen, expected, prior, weight float64) float64 {
	return (seen + weight) / (expected + weight/prior)
}

func fading(days Day, halfLife float64) float32 { return float32(math.Exp2(-float64(days) / halfLife)) }
