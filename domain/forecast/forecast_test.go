package forecast

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/domain/model"
)

// monday is the first day of every test's calendar.
const monday model.Date = 20260302

var twoSeasons = []Product{{Season: 0, Peers: 0}, {Season: 1, Peers: 1}}

func newFleet(products []Product, machines int, holidays ...model.Date) *Fleet {
	return NewFleet(NewCalendar(monday, 120, holidays), products, machines)
}

func poisson(r *rand.Rand, mean float64) (n int32) {
	for left := r.ExpFloat64(); left < mean; left += r.ExpFloat64() {
		n++
	}
	return n
}

// sell has every machine report every product daily, with Poisson sales about a mean.
func sell(f *Fleet, days Day, mean func(machine, product int, d Day) float64) {
	r := rand.New(rand.NewPCG(1, 2))
	for range days {
		var lines Lines
		for m := range f.machines {
			for p := range f.products {
				if mean := mean(m, p, f.today); mean >= 0 {
					lines.Sales = append(lines.Sales, Count{int32(m), int32(p), poisson(r, mean)})
				}
			}
		}
		f.Learn(&lines)
	}
}

// expect checks the mean, over some machines, of a product's forecast for some days.
func expect(t *testing.T, f *Fleet, machines []int, product int32, from, to Day, want, tolerance float64) {
	t.Helper()
	var o Outlook
	got := 0.0
	for _, m := range machines {
		f.Outlook(m, to, &o)
		for i := range o.Columns {
			if o.Columns[i].Product == product {
				got += o.Demand(&o.Columns[i], from, to).Mean / float64(len(machines))
			}
		}
	}
	if !(math.Abs(got/want-1) <= tolerance) {
		t.Errorf("product %d is forecast at %.3f for days %d to %d, want %.3f within %.0f%%", product, got, from, to, want, 100*tolerance)
	}
}

func numbers(from, to int) (all []int) {
	for n := from; n < to; n++ {
		all = append(all, n)
	}
	return all
}

func TestEachMachineHasItsOwnWeekAndAHolidayIsLikeItsSunday(t *testing.T) {
	const holidayToCome = 58
	f := newFleet(twoSeasons, 40, monday.AddDays(holidayToCome))
	sell(f, 56, func(m, _ int, d Day) float64 {
		if office := m < 20; office == (d%7 < 5) {
			return 10
		}
		return 2
	})
	offices, parks := numbers(0, 20), numbers(20, 40)
	expect(t, f, offices, 0, 57, 57, 10, 0.07)
	expect(t, f, offices, 0, 62, 62, 2, 0.15)
	expect(t, f, offices, 0, holidayToCome, holidayToCome, 2, 0.15)
	expect(t, f, parks, 0, 57, 57, 2, 0.1)
	expect(t, f, parks, 0, holidayToCome, holidayToCome, 10, 0.1)
}

func TestHotFallsWhileColdRises(t *testing.T) {
	mean := func(_, product int, d Day) float64 { return 5 * math.Exp([]float64{0.01, -0.02}[product]*float64(d)) }
	f := newFleet(twoSeasons, 60)
	sell(f, 56, mean)
	expect(t, f, numbers(0, 60), 0, 58, 58, mean(0, 0, 58), 0.08)
	expect(t, f, numbers(0, 60), 1, 58, 58, mean(0, 1, 58), 0.15)
}

func TestSparseSalesWithNoLinesForNothing(t *testing.T) {
	f, r := newFleet(twoSeasons[:1], 300), rand.New(rand.NewPCG(3, 4))
	for range 56 {
		var lines Lines
		for m := range int32(300) {
			if units := poisson(r, 0.2); units > 0 {
				lines.Sales = append(lines.Sales, Count{m, 0, units})
			}
		}
		f.Learn(&lines)
	}
	expect(t, f, numbers(0, 300), 0, 56, 62, 1.4, 0.1)
}

func TestANewProductStartsFromItsPeers(t *testing.T) {
	const small, large, newSmall, newLarge = 0, 1, 2, 3
	f := newFleet([]Product{{Peers: 0}, {Peers: 1}, {Peers: 0}, {Peers: 1}}, 20)
	sell(f, 28, func(_, product int, _ Day) float64 {
		return []float64{small: 1, large: 6, newSmall: -1, newLarge: -1}[product]
	})
	lines := Lines{Sales: []Count{{0, small, 1}, {0, large, 6}}}
	for product := range int32(4) {
		lines.Readings = append(lines.Readings, Reading{Count{0, product, 20}, 20, Never})
	}
	f.Learn(&lines)
	expect(t, f, []int{0}, newSmall, 29, 35, 7, 0.25)
	expect(t, f, []int{0}, newLarge, 29, 35, 42, 0.25)
	var o Outlook
	if f.Outlook(0, 35, &o); o.Columns[large].FromPeers || !o.Columns[newLarge].FromPeers {
		t.Errorf("only the new product is forecast from its peers, but the columns are %+v", o.Columns)
	}
}

// trade sells 5 a day from columns that are filled every so many days, and reports daily or at those visits.
func trade(f *Fleet, capacity int32, round Day, daily bool) {
	r, stock, unreported := rand.New(rand.NewPCG(5, 6)), make([]int32, len(f.machines)), make([]int32, len(f.machines))
	for d := range Day(56) {
		var lines Lines
		for m := range int32(len(stock)) {
			sold, visited := min(poisson(r, 5), stock[m]), (d+Day(m))%round == 0
			if stock[m], unreported[m] = stock[m]-sold, unreported[m]+sold; daily || visited {
				lines.Sales, unreported[m] = append(lines.Sales, Count{m, 0, unreported[m]}), 0
			}
			if visited {
				lines.Refills = append(lines.Refills, Count{m, 0, capacity - stock[m]})
				lines.Readings, stock[m] = append(lines.Readings, Reading{Count{m, 0, capacity}, int16(capacity), Never}), capacity
			}
		}
		f.Learn(&lines)
	}
}

func TestSellOutsDoNotHideDemand(t *testing.T) {
	f := newFleet(twoSeasons[:1], 60)
	trade(f, 12, 6, true) // It sells 2 a day.
	expect(t, f, numbers(0, 60), 0, 56, 62, 35, 0.15)

	f = newFleet(twoSeasons[:1], 60)
	trade(f, 27, 6, false) // Most rounds end empty, and it sells 4.4 a day.
	expect(t, f, numbers(0, 60), 0, 56, 62, 35, 0.1)
}

func TestSalesKnownOnlyBetweenVisits(t *testing.T) {
	f := newFleet(twoSeasons[:1], 60)
	trade(f, 200, 5, false)
	expect(t, f, numbers(0, 60), 0, 56, 62, 35, 0.05)
	var o Outlook
	if f.Outlook(2, 62, &o); o.Daily || o.Through != 53 || o.Columns[0].Stock != 200 {
		t.Errorf("a machine that was last filled on day 53 is %+v", o)
	}
}

func TestAMissingDayIsNotADayWithoutSales(t *testing.T) {
	f := newFleet(twoSeasons[:1], 30)
	sell(f, 42, func(_, _ int, d Day) float64 {
		if d%3 == 2 || d > 37 {
			return -1
		}
		return 8
	})
	expect(t, f, numbers(0, 30), 0, 42, 48, 56, 0.06)
}

func TestStockFollowsReadingsRefillsAndSales(t *testing.T) {
	f := newFleet(twoSeasons, 1)
	var o Outlook
	for _, step := range []struct {
		Lines
		stock, old, columns int
		counted             bool
	}{
		{Lines{Readings: []Reading{{Count{0, 0, 6}, 10, 40}, {Count{0, 0, 9}, 10, 50}, {Count{0, 1, 1}, 10, Never}}}, 15, 6, 2, true},
		{Lines{Sales: []Count{{0, 0, 5}, {0, 0, -1}}}, 11, 2, 2, true},
		{Lines{Sales: []Count{{0, 0, 1}}, Refills: []Count{{0, 0, 24}}}, 20, 1, 2, true},
		{Lines{Sales: []Count{{0, 0, 0}}, Readings: []Reading{{Count{0, 0, 18}, 20, 40}}}, 18, 1, 1, true},
		{Lines{Sales: []Count{{0, 0, 19}}}, 0, 0, 1, true},
		{Lines{Sales: []Count{{0, 0, 5}}}, 0, 0, 1, false},
	} {
		f.Learn(&step.Lines)
		f.Outlook(0, 10, &o)
		if c := o.Columns[0]; c.Stock != step.stock || c.Old != step.old || c.Counted != step.counted || len(o.Columns) != step.columns {
			t.Errorf("after %+v the columns are %+v", step, o.Columns)
		}
	}
}

func TestTheBacktestsBaselinesAndThatNoMethodPeeks(t *testing.T) {
	score := func(coming int32) Score {
		f := newFleet(twoSeasons[:1], 1)
		b := f.Backtest(1)
		for d := range int32(42) {
			units := d
			if d == 35 {
				b.Origin()
			}
			if d >= 35 {
				units = coming
			}
			f.Learn(&Lines{Sales: []Count{{0, 0, units}}})
		}
		return b.Daily
	}
	// The last week sold 28 to 34, and the last four 20.5 a day.
	s := score(30)
	if s.Reports != 7 || s.Units != 210 || s.Errors[LastWeek] != 2+1+0+1+2+3+4 || s.Errors[FourWeekMean] != 7*9.5 {
		t.Errorf("the score is %+v", s)
	}
	if other := score(500); other.Forecasts != s.Forecasts {
		t.Errorf("what the week sold changed its forecasts from %v to %v", s.Forecasts, other.Forecasts)
	}
}

func TestDemandAgreesWithItsDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, stock := Demand{rapid.Float64Range(0.01, 40).Draw(t, "mean"), rapid.Float64Range(2, 200).Draw(t, "shape")}, rapid.IntRange(0, 60).Draw(t, "stock")
		logGamma := func(x float64) float64 {
			y, _ := math.Lgamma(x)
			return y
		}
		var beyond, above, under, upTo float64
		for n := 0.0; n < 1500; n++ {
			chance := math.Exp(logGamma(n+d.Shape) - logGamma(d.Shape) - logGamma(n+1) + d.Shape*math.Log(d.Shape/(d.Shape+d.Mean)) + n*math.Log(d.Mean/(d.Shape+d.Mean)))
			if n > float64(stock) {
				beyond, above = beyond+(n-float64(stock))*chance, above+chance
			}
			if n < d.Median() {
				under += chance
			}
			if n <= d.Median() {
				upTo += chance
			}
		}
		if math.Abs(d.Beyond(stock)-beyond) > 1e-6 || math.Abs(d.Selling(nil, stock, 1)[0]-above) > 1e-6 || under > 0.5 || upTo < 0.5-1e-9 {
			t.Fatalf("beyond is %v, want %v; selling %v, want %v; the median %v", d.Beyond(stock), beyond, d.Selling(nil, stock, 1), above, d.Median())
		}
	})
}

func TestNoLinesMakeAForecastThatIsNoNumber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFleet(twoSeasons, 2)
		count := rapid.Custom(func(t *rapid.T) Count {
			return Count{rapid.Int32Range(0, 1).Draw(t, "machine"), rapid.Int32Range(0, 1).Draw(t, "product"), rapid.SampledFrom([]int32{-50, 0, 0, 1, 7, 10_000}).Draw(t, "units")}
		})
		counts := rapid.SliceOfN(count, 0, 3)
		for range rapid.IntRange(1, 60).Draw(t, "days") {
			lines := Lines{Sales: counts.Draw(t, "sales"), Refills: counts.Draw(t, "refills")}
			for _, c := range counts.Draw(t, "readings") {
				lines.Readings = append(lines.Readings, Reading{c, 20, Never})
			}
			f.Learn(&lines)
		}
		var o Outlook
		for m := range 2 {
			for i := 0; f.Outlook(m, 70, &o) && i < len(o.Columns); i++ {
				if d := o.Demand(&o.Columns[i], 60, 70); !(d.Mean > 0 && d.Mean < 1e9 && d.Shape > 0) {
					t.Fatalf("the demand is %+v", d)
				}
			}
		}
	})
}
