package writeoff_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/testenv"
)

func lineToSum(status writeoff.Status, reason, amount string, booking writeoff.Booking) *writeoff.Line {
	line := &writeoff.Line{Booking: booking, Status: status, Reason: reason, Quantity: decimal.NewNullDecimal(decimal.NewFromInt(1))}
	if status == writeoff.Valued {
		line.Amount = decimal.NewNullDecimal(decimal.RequireFromString(amount))
	}
	return line
}

func TestTotalsAreExactAndKeepScrapApart(t *testing.T) {
	r := writeoff.Report{
		Lines: []*writeoff.Line{
			lineToSum(writeoff.Valued, "expired", "9007199254740993.10", writeoff.Booking{}),
			lineToSum(writeoff.Valued, "expired", "0.20", writeoff.Booking{}),
			lineToSum(writeoff.Valued, "count_gain", "-0.01", writeoff.Booking{}),
			lineToSum(writeoff.Duplicate, "expired", "", writeoff.Booking{}),
			lineToSum(writeoff.Unvalued, "expired", "", writeoff.Booking{}),
		},
		Scrapped: []*writeoff.Line{{Asset: &writeoff.Asset{Loss: decimal.NewFromInt(500)}}, {Asset: &writeoff.Asset{Loss: decimal.NewFromInt(-20)}}},
	}
	all := r.Totals().All
	got := fmt.Sprint(all.Amount, all.ByReason["expired"], all.Quantity, all.Valued, all.Duplicates, all.Unvalued, all.Scrapped, all.Loss)
	if want := "9007199254740993.29 9007199254740993.3 3 3 1 1 2 480"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTotalsListRoutesInOrderWithAllTheirKeys(t *testing.T) {
	east, north := model.Scope{Bottler: "east", Branch: "b"}, model.Scope{Bottler: "north", Branch: "a"}
	before := &writeoff.Party{ID: "route-1", Name: "One", Keys: []model.Reference{{Source: "host", Key: "01"}}}
	after := &writeoff.Party{ID: "route-1", Name: "One", Keys: []model.Reference{{Source: "host", Key: "01"}, {Source: "sap", Key: "R1"}}}
	var r writeoff.Report
	for _, booking := range []writeoff.Booking{
		{}, {Source: "host", RouteKey: "99"}, {Scope: north, Route: after}, {Scope: east, Route: before}, {Scope: east, Route: after},
	} {
		r.Lines = append(r.Lines, lineToSum(writeoff.Valued, "expired", "10", booking))
	}
	var got []string
	for _, route := range r.Totals().Routes {
		got = append(got, fmt.Sprint(route.Scope, route.Party, route.Unknown, route.Amount))
	}
	want := []string{
		"{east b} &{route-1 One 0 [host:01 sap:R1] 0 { }} : 20", "{north a} &{route-1 One 0 [host:01 sap:R1] 0 { }} : 10", "{ } <nil> host:99 10", "{ } <nil> : 10",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if len(before.Keys) != 1 {
		t.Errorf("summing changed a line's route: %v", before)
	}
}

func TestEveryListOfTotalsAddsUpToTheLines(t *testing.T) {
	testenv.Seed()
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"", "a", "b"})
		party := rapid.SampledFrom([]*writeoff.Party{nil, {ID: "1"}, {ID: "2"}})
		status := rapid.SampledFrom([]writeoff.Status{writeoff.Valued, writeoff.Duplicate, writeoff.Unvalued})
		var r writeoff.Report
		var cents int64
		for range rapid.IntRange(0, 40).Draw(t, "lines") {
			amount := rapid.Int64Range(-1e12, 1e12).Draw(t, "cents")
			line := lineToSum(status.Draw(t, "status"), name.Draw(t, "reason"), decimal.New(amount, -2).String(), writeoff.Booking{
				Scope: model.Scope{Bottler: name.Draw(t, "bottler"), Branch: name.Draw(t, "branch")},
				Route: party.Draw(t, "route"), RouteKey: name.Draw(t, "key"), Load: model.LoadID(rapid.IntRange(1, 3).Draw(t, "load")),
			})
			line.Product = party.Draw(t, "product")
			if line.Status == writeoff.Valued {
				cents += amount
			}
			r.Lines = append(r.Lines, line)
		}
		totals := r.Totals()
		lists := map[string][]writeoff.Subtotal{
			"all": {{Total: totals.All}}, "bottlers": totals.Bottlers, "branches": totals.Branches, "routes": totals.Routes, "products": totals.Products,
		}
		for _, load := range totals.Loads {
			lists["loads"] = append(lists["loads"], writeoff.Subtotal{Total: load})
		}
		for name, list := range lists {
			var amount, byReason decimal.Decimal
			var lines int64
			for _, s := range list {
				amount, lines = amount.Add(s.Amount), lines+s.Valued+s.Duplicates+s.Unvalued
				for _, part := range s.ByReason {
					byReason = byReason.Add(part)
				}
			}
			if want := decimal.New(cents, -2); !amount.Equal(want) || !byReason.Equal(want) || lines != int64(len(r.Lines)) {
				t.Fatalf("%s: %d lines of %s, by reason %s; want %d of %s", name, lines, amount, byReason, len(r.Lines), want)
			}
		}
		if !slices.IsSortedFunc(totals.Products, func(a, b writeoff.Subtotal) int { return b.Amount.Cmp(a.Amount) }) {
			t.Fatal("the largest product is not first")
		}
	})
}

func TestABreakdownByMachineIsAPageOfAllMachinesSorted(t *testing.T) {
	testenv.Seed()
	rapid.Check(t, func(t *rapid.T) {
		type machine struct{ bottler, name string }
		type figures struct{ amount, prior int64 }
		var order []machine
		sums, r := map[machine]figures{}, writeoff.Report{Prior: &writeoff.Report{}}
		for _, into := range []*writeoff.Report{&r, r.Prior} {
			for range rapid.IntRange(0, 30).Draw(t, "lines") {
				number, amount := rapid.IntRange(0, 8).Draw(t, "machine"), rapid.Int64Range(-2, 5).Draw(t, "amount")
				m := machine{rapid.SampledFrom([]string{"", "a"}).Draw(t, "bottler"), []string{"", "01", "1"}[number%3]}
				booking := writeoff.Booking{Source: "host", MachineKey: m.name, Scope: model.Scope{Bottler: m.bottler}}
				if number > 2 {
					m.name = fmt.Sprint("machine-", number)
					booking.Machine = &writeoff.Party{ID: m.name, Number: model.GoldenID(number)}
				}
				line := lineToSum(writeoff.Valued, "expired", fmt.Sprint(amount), booking)
				if into.Add(line); rapid.Bool().Draw(t, "sealed") {
					line.Seal()
				}
				sum, met := sums[m]
				if !met {
					order = append(order, m)
				}
				if into == r.Prior {
					sum.prior += amount
				} else {
					sum.amount += amount
				}
				sums[m] = sum
			}
		}
		slices.SortStableFunc(order, func(a, b machine) int { return int(sums[b].amount - sums[a].amount) })
		offset, limit := rapid.IntRange(0, 6).Draw(t, "offset"), rapid.IntRange(1, 4).Draw(t, "limit")
		var got, want []string
		for _, m := range order[min(offset, len(order)):min(offset+limit, len(order))] {
			want = append(want, fmt.Sprint(m, sums[m].amount, sums[m].prior))
		}
		page, all := r.Breakdown(writeoff.ByMachine, offset, limit)
		for _, s := range page {
			m := machine{s.Scope.Bottler, s.Unknown.Key}
			if s.Party != nil {
				m.name = s.Party.ID
			}
			got = append(got, fmt.Sprint(m, s.Amount, s.Prior))
		}
		if !slices.Equal(got, want) || all != len(order) {
			t.Fatalf("got %q of %d, want %q of %d", got, all, want, len(order))
		}
	})
}

func TestABreakdownHasNothingAtTheGreatestOffset(t *testing.T) {
	r := writeoff.Report{Lines: []*writeoff.Line{lineToSum(writeoff.Valued, "expired", "1", writeoff.Booking{})}}
	for _, by := range writeoff.Dimensions {
		if page, all := r.Breakdown(by, math.MaxInt, 10); len(page) != 0 || all != 1 {
			t.Errorf("by %s: got %v of %d", by, page, all)
		}
	}
}
