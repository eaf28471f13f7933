package planning

import (
	"bytes"
	"math"
	"slices"

	"github.com/nayose-mdm/nayose/domain/forecast"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/ledger"
)

// A sorter turns one piece of a day's lines into each fleet's, under golden records.
type sorter struct {
	*masters
	calendar *forecast.Calendar
	fleets   []forecast.Lines
	// unmatched counts the lines whose machine, product or case size is unknown.
	unmatched int64

	feed          *config.RefillLines
	date          model.Date
	productSource string
	// These remember what the piece's texts have turned out to mean.
	products    [1 << 13]productKey
	bestBefores map[string]forecast.Day
	caseSizes   map[int32]int
}

func (s *sorter) start(feed *config.RefillLines, date model.Date) {
	clear(s.products[:])
	s.productSource = feed.Feed.SourceOf(feed.Product.Name)
	s.feed, s.date, s.bestBefores, s.caseSizes = feed, date, map[string]forecast.Day{}, map[int32]int{}
	for i := range s.fleets {
		s.fleets[i].Reset()
	}
}

// maxUnits is the most that a line can tell of one column. More is taken for a mistake, and counts as unmatched.
const maxUnits = 10_000

// A scale turns a number of a line into whole units.
type scale float64

func scaleOf(a *model.Attribute) scale {
	if a == nil {
		return 0
	}
	return scale(math.Pow10(-int(a.Places())))
}

func (s scale) units(number int64, each int) (int32, bool) {
	units := math.RoundToEven(float64(number) * float64(s) * float64(each))
	return int32(units), math.Abs(units) <= maxUnits
}

func (s *sorter) take(lines int, columns []ledger.Vector) {
	f, attributes := s.feed, s.feed.Attributes()
	column := func(a *model.Attribute) *ledger.Vector {
		if a == nil {
			return nil
		}
		return &columns[1+slices.Index(attributes, a)]
	}
	kinds, machines, products, quantities, inCases := &columns[0], column(f.Machine), column(f.Product), column(f.Quantity), column(f.InCases)
	capacities, bestBefores := column(f.Capacity), column(f.BestBefore)
	machineKeys, quantity, capacity := s.machineKeys.sources[f.Feed.SourceOf(f.Machine.Name)], scaleOf(f.Quantity), scaleOf(f.Capacity)

	// Lines come in runs of one kind and of one machine.
	var lastKind, lastMachine []byte
	var part config.RefillPart
	var at place
	var read, known bool
	for i := range lines {
		if kind := kinds.Text(i); !bytes.Equal(kind, lastKind) {
			lastKind = kind
			part, read = f.Parts[string(kind)]
		}
		machine := machines.Text(i)
		if !read || len(machine) == 0 {
			continue
		}
		if !bytes.Equal(machine, lastMachine) {
			lastMachine = machine
			at, known = machineKeys.find(machine, s.date)
		}
		product, each := s.product(products.Text(i)), 1
		if product >= 0 && inCases != nil && string(inCases.Text(i)) == "true" {
			each = s.caseSize(product)
		}
		units, fits := quantity.units(quantities.Numbers[i], each)
		if !known || product < 0 || each == 0 || !fits {
			s.unmatched++
			continue
		}
		switch to, count := &s.fleets[at.fleet], (forecast.Count{Machine: at.machine, Product: product, Units: units}); part {
		case config.RefillSale:
			to.Sales = append(to.Sales, count)
		case config.RefillRefill:
			to.Refills = append(to.Refills, count)
		case config.RefillReading:
			reading := forecast.Reading{Count: count, BestBefore: s.bestBefore(bestBefores, i)}
			if room, fits := capacity.units(capacities.Numbers[i], 1); fits {
				reading.Capacity = int16(room)
			}
			to.Readings = append(to.Readings, reading)
		}
	}
}

type productKey struct {
	written string
	product int32
}

// product returns -1 for a key that names none. Every line asks, and a map would take a sixth of the whole job.
func (s *sorter) product(key []byte) int32 {
	var hash uint32
	for _, b := range key {
		hash = (hash + uint32(b)) * 0x9E3779B1
	}
	known := &s.products[hash>>19]
	if len(key) == 0 {
		return -1
	} else if known.written != string(key) {
		product, found := s.productKeys.sources[s.productSource].find(key, s.date)
		if *known = (productKey{string(key), product}); !found {
			known.product = -1
		}
	}
	return known.product
}

// caseSize returns zero for a product that has none on the day.
func (s *sorter) caseSize(product int32) int {
	size, known := s.caseSizes[product]
	if !known {
		size = whole(s.Products, s.versions[product], s.UnitsPerCase, s.date)
		s.caseSizes[product] = size
	}
	return size
}

func (s *sorter) bestBefore(dates *ledger.Vector, line int) forecast.Day {
	if dates == nil {
		return forecast.Never
	}
	day, known := s.bestBefores[string(dates.Text(line))]
	if !known {
		day = forecast.Never
		if date, err := model.ParseDate(string(dates.Text(line))); err == nil {
			day = s.calendar.Day(date)
		}
		s.bestBefores[string(dates.Text(line))] = day
	}
	return day
}
