package report

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
)

func dec(text string) decimal.Decimal { return decimal.RequireFromString(text) }

func some(text string) decimal.NullDecimal { return decimal.NewNullDecimal(dec(text)) }

func emptyMonth() *writeoff.Report {
	return &writeoff.Report{
		Span: writeoff.Month(20260301), Open: true, Revision: 57, Configuration: "3fa9c41e07b2", Currency: "JPY",
		RevisedAt: time.Date(2026, 4, 2, 9, 30, 15, 0, time.FixedZone("JST", 9*60*60)),
		Reasons: []writeoff.Reason{
			{Name: "expired", Label: writeoff.Label{English: "Expired", Japanese: "賞味期限切れ"}},
			{Name: "damaged", Label: writeoff.Label{English: "Damaged", Japanese: "破損"}},
			{Name: "count_gain", Label: writeoff.Label{English: "Count gain", Japanese: "棚卸差益"}},
		},
	}
}

func newParty(id, name string, keys ...string) *party {
	p := &party{ID: id, Name: name}
	for _, key := range keys {
		p.Keys = append(p.Keys, model.ParseReference(key))
	}
	return p
}

// smallMonth has one of everything, in figures that can be checked by eye: expired 1,234,567 + 700 - 200, damaged
// 4,321, count gain -2,500, so 1,236,888 of stock; and a loss of 87,000 on one machine.
func smallMonth() *writeoff.Report {
	tea := newParty("product-1", "緑茶 500ml", "host:00042", "sap:000000000000100042")
	coffee := newParty("product-2", "微糖コーヒー 185g", "sap:000000000000100077")
	machine := newParty("machine-7", "株式会社山田製作所", "field:F-1", "field:F-2", "host:00975934", "sap:10000007")
	shinagawa, sendai := newParty("route-1", "品川01", "host:101001", "sap:R1"), newParty("route-2", "仙台03", "host:143003")
	east, north := model.Scope{Bottler: "east", Branch: "品川"}, model.Scope{Bottler: "north", Branch: "仙台"}
	row := int64(0)
	book := func(id string, route *party, scope model.Scope, problems ...writeoff.Problem) booking {
		row++
		return booking{
			Source: "host", LineID: id, Date: model.Date(20260300 + row), MachineKey: "00975934", RouteKey: "101001", Machine: machine,
			Route: route, Scope: scope, Load: 1, File: "host/HHT_20260331.dat", Row: row, Problems: problems,
		}
	}
	valued := func(k booking, reason string, product *party, quantity, amount string) *line {
		return &line{
			Booking: k, Reason: reason, Status: writeoff.Valued, Product: product, ProductKey: product.Keys[0].Key, Booked: dec(quantity),
			Quantity: some(quantity), Cost: dec("6655"), CostPer: dec("100"), CostSource: "sap", Amount: some(amount),
		}
	}
	r := emptyMonth()
	r.Lines = []*line{
		valued(book("000000000001", shinagawa, east), "expired", tea, "18551", "1234567"),
		valued(book("000000000002", sendai, north), "damaged", coffee, "65", "4321"),
		valued(book("000000000003", nil, model.Scope{}, writeoff.UnknownRoute), "expired", tea, "10.5", "700"),
		valued(book("000000000004", shinagawa, east), "count_gain", coffee, "-38", "-2500"),
		valued(book("000000000005", shinagawa, east, writeoff.OriginalMissing, writeoff.ReversedTwice), "expired", tea, "-3", "-200"),
		{
			Booking: book("000000000006", shinagawa, east), Reason: "expired", Status: writeoff.Duplicate, Product: tea, ProductKey: "00042",
			Booked: dec("4"), Quantity: some("4"), Twin: "2026-4900000505-0001",
		},
		{
			Booking: book("000000000007", sendai, north, writeoff.UnknownProduct), Reason: "damaged", Status: writeoff.Unvalued,
			ProductKey: "09999", Booked: dec("2"), InCases: true,
		},
	}
	r.Lines[4].Reverses = "000000000900"
	scrapped := book("10000007", sendai, north)
	scrapped.Source, scrapped.Load, scrapped.File = "sap", 2, "sap/RETIRE_20260331.csv"
	r.Scrapped = []*line{{Booking: scrapped, Status: writeoff.Scrapped, Asset: &writeoff.Asset{Cost: dec("600000"), Depreciation: dec("510000"), Proceeds: dec("3000"), Loss: dec("87000")}}}
	r.Loads = []writeoff.LoadCount{
		{Load: 1, Feed: "hht", File: "host/HHT_20260331.dat", Control: 1000, Rows: 1000, Skipped: 2, Quarantined: 1, OtherPeriods: 30, NoWriteOff: 956, Superseded: 4},
		{Load: 2, Feed: "retirements", File: scrapped.File, Control: -1, Rows: 3, OtherPeriods: 2},
	}
	r.Quarantined = []writeoff.QuarantinedRow{{Load: 1, File: "host/HHT_20260331.dat", Place: "line 41, kind", Cause: `the kind "77" is not in the value map; add it to the configuration`}}
	r.Unapplied = []writeoff.UnappliedLoad{
		{Load: 3, Feed: "host_machines", File: "host/VMMST_20260330.dat", Status: "held", Cause: "it would retire 98% of the records"},
		{Load: 4, Feed: "hht", File: "host/HHT_20260401.dat", Status: "pending"},
	}
	return r
}

// busyMonth is a synthetic month of so many lines, each with numbers in three sources, and one in fifty unvalued.
func busyMonth(lines int) *writeoff.Report {
	random, r := rand.New(rand.NewPCG(1, 2)), emptyMonth()
	parties := func(entity, name string, n int) []*party {
		list := make([]*party, n)
		for i := range list {
			list[i] = newParty(fmt.Sprint(entity, "-", i+1), fmt.Sprint(name, random.IntN(n)), fmt.Sprintf("field:F-%06d", random.IntN(1e6)),
				fmt.Sprintf("host:%08d", random.IntN(1e8)), fmt.Sprintf("sap:%018d", random.IntN(1e8)))
		}
		return list
	}
	machines := parties("machine", "株式会社山田製作所 第", lines/2+1)
	products, routes := parties("product", "微糖コーヒー ", lines/250+5), parties("route", "品川", lines/60+5)
	for day := range 31 {
		r.Loads = append(r.Loads, writeoff.LoadCount{Load: model.LoadID(day + 1), Feed: "hht", File: fmt.Sprintf("host/HHT_202603%02d.dat", day+1), Control: -1})
	}
	r.Lines = make([]*line, lines)
	for i := range r.Lines {
		day, route := i*31/lines, random.IntN(len(routes))
		load, machine, product := &r.Loads[day], machines[random.IntN(len(machines))], products[random.IntN(len(products))]
		load.Rows++
		quantity, cost, per := decimal.NewFromInt(random.Int64N(48)+1), decimal.New(random.Int64N(600000)+300000, -2), decimal.NewFromInt(100)
		l := &line{
			Booking: booking{
				Source: "host", LineID: fmt.Sprint(700000000000 + i), Date: model.Date(20260301 + day), Load: load.Load, File: load.File, Row: load.Rows,
				Machine: machine, MachineKey: machine.Keys[1].Key, Route: routes[route], RouteKey: routes[route].Keys[1].Key,
				Scope: model.Scope{Bottler: fmt.Sprint("bottler ", route%12+1), Branch: fmt.Sprint("営業所", route%360+1)},
			},
			Reason: r.Reasons[random.IntN(len(r.Reasons))].Name, Product: product, ProductKey: product.Keys[1].Key,
			Booked: quantity, Quantity: decimal.NewNullDecimal(quantity), Status: writeoff.Unvalued,
		}
		if i%50 == 49 {
			l.Problems = []writeoff.Problem{writeoff.NoCost}
		} else {
			l.Status, l.Cost, l.CostPer, l.CostSource = writeoff.Valued, cost, per, "sap"
			l.Amount = decimal.NewNullDecimal(quantity.Mul(cost).DivRound(per, 0))
		}
		r.Lines[i] = l
	}
	return r
}
