package refill

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/domain/forecast"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A slot has sold steadily for four weeks, and was counted last night unless its capacity is zero.
type slot struct {
	product, daily, stock int32
	capacity              int16
	bestBefore            forecast.Day
}

const today = 28

// plan plans a route of machines, whose IDs count from one, for products in cases of six.
func plan(visits, truck int, machines ...[]slot) *Route {
	calendar := forecast.NewCalendar(20260302, 60, nil)
	fleet := forecast.NewFleet(calendar, make([]forecast.Product, 3), len(machines))
	for day := range today {
		var lines forecast.Lines
		for m, slots := range machines {
			for _, s := range slots {
				count := forecast.Count{Machine: int32(m), Product: s.product, Units: s.daily}
				if lines.Sales = append(lines.Sales, count); day == today-3 {
					lines.Refills = append(lines.Refills, count)
				}
				if count.Units = s.stock; day == today-1 && s.capacity > 0 {
					lines.Readings = append(lines.Readings, forecast.Reading{Count: count, Capacity: s.capacity, BestBefore: s.bestBefore})
				}
			}
		}
		fleet.Learn(&lines)
	}
	var members []Member
	for m := range machines {
		members = append(members, Member{model.GoldenID(m + 1), m})
	}
	products := []Product{{ID: 100, CaseSize: 6}, {ID: 101, CaseSize: 6}, {ID: 102, CaseSize: 6, ShelfLife: 5}}
	return (&Terms{calendar, today, visits, 3, products}).Plan(Summary{ID: 9, Truck: truck}, fleet, members)
}

const undated = forecast.Never

func TestStopsGoBySalesSavedAndNotByEmptiness(t *testing.T) {
	r := plan(3, 100,
		[]slot{{0, 1, 0, 30, undated}},   // Empty, and slow.
		[]slot{{0, 10, 15, 60, undated}}, // Runs out tomorrow.
		[]slot{{0, 20, 90, 90, undated}}, // The best seller, and full.
		[]slot{{0, 1, 20, 30, undated}},
		[]slot{{0, 8, 0, 0, undated}}, // Never counted.
	)
	var order []model.GoldenID
	for _, m := range r.Stops() {
		order = append(order, m.ID)
	}
	if !slices.Equal(order, []model.GoldenID{2, 1, 5}) {
		t.Fatalf("the stops are %v", order)
	}
	first, uncounted := r.Machines[0], r.Machines[2]
	if math.Abs(first.Saves.Float()-15) > 0.5 || first.Fill != 45 || uncounted.Fill != 16 || uncounted.Saves != 0 {
		t.Errorf("the first stop is %+v, and the uncounted one %+v", first, uncounted)
	}
	if want := (Load{Product: 100, Cases: 16, CaseSize: 6, Units: 45 + 30 + 16, Machines: 3}); len(r.Load) != 1 || r.Load[0] != want {
		t.Errorf("the load is %+v", r.Load)
	}
	for text, want := range map[string]string{
		first.Why(3).English: "0 sold out, 1 running out", first.Columns[0].Why().English: "Lasts about 1.5 days", r.Machines[1].Why(3).Japanese: "売切 1",
		uncounted.Why(3).English: "Stock is unknown", r.Lacks().English: "1 of 5 machines have no reading", r.Load[0].Why().Japanese: "3 台に 91 本、余り 5 本",
	} {
		if !strings.Contains(text, want) || strings.Contains(text, "%!") {
			t.Errorf("%q lacks %q", text, want)
		}
	}
}

func TestStockThatWillExpireIsFlaggedAndNotAddedTo(t *testing.T) {
	r := plan(1, 100, []slot{{0, 2, 20, 20, today + 4}, {1, 2, 20, 20, today + 30}, {2, 2, 14, 30, undated}})
	if len(r.Expiring) != 2 || r.Flags != 2 || r.Summary.Stops != 0 {
		t.Fatalf("the plan is %+v", r)
	}
	for i, want := range []Expiry{{1, 100, 20260403, false, 2000, 1000}, {1, 102, 20260403, true, 1400, 400}} {
		got := r.Expiring[i]
		if math.Abs((got.Unsold - want.Unsold).Float()) < 0.2 {
			got.Unsold = want.Unsold
		}
		if got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestNoOtherLoadThatFitsSavesMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(product int32) slot {
			return slot{product, rapid.Int32Range(0, 9).Draw(t, "daily"), rapid.Int32Range(0, 20).Draw(t, "stock"), 20, undated}
		}
		slots, truck := []slot{draw(0), draw(1)}, rapid.IntRange(1, 6).Draw(t, "truck")
		r := plan(1, truck, slots)
		// A truck that is given only one product takes as many of its cases as it is allowed.
		saves := func(product, cases int) Units {
			only := slices.Clone(slots)
			only[1-product].stock = 20
			return plan(1, cases, only).Saves
		}
		for first := range truck + 1 {
			if other := saves(0, first) + saves(1, truck-first); other > r.Saves+2 {
				t.Fatalf("%d cases of the first product save %s, and the plan %s", first, other, r.Saves)
			}
		}
		cases := 0
		for _, l := range r.Load {
			c := r.Machines[0].Columns[l.Product-100]
			if cases += l.Cases; c.Fill != l.Units || l.Units > 6*l.Cases || l.Units <= 6*(l.Cases-1) || c.Fill+c.Short != 20-int(slots[l.Product-100].stock) {
				t.Fatalf("the load %+v does not fit the column %+v", l, c)
			}
		}
		if cases != r.Cases || cases != min(truck, r.Wanted) {
			t.Fatalf("%d cases are loaded on a truck for %d, of %d", cases, truck, r.Wanted)
		}
	})
}
