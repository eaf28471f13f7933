package sample

import "strconv"

// product has a key of zero for each system that lacks it.
type product struct {
	id             int
	brand, flavour string
	size
	jan     string
	perCase int

	hostCode int
	from, to day
	hostCost price

	sapKey int
	costs  []datedCost
	// shelfLife is as SAP first sent it. delta is the field that it sent later, if hasDelta.
	shelfLife int
	hasDelta  bool
	delta     string

	fieldKey int
}

// price is so many yen for so many units.
type price struct{ yen, units int }

// of values a quantity in whole yen, halves away from zero.
func (p price) of(quantity int) int {
	if quantity < 0 {
		return -p.of(-quantity)
	}
	return (2*quantity*p.yen + p.units) / (2 * p.units)
}

type datedCost struct {
	from day
	price
}

// noData is the IDoc field that keeps the stored value.
const noData = "/"

func (p *product) name() string { return p.brand + " " + p.flavour }

// inHost reports whether the product has a host code on a day.
func (p *product) inHost(d day) bool { return p.hostCode != 0 && p.from <= d && d <= p.to }

// sellsFor returns what a customer pays.
func (p *product) sellsFor() int { return 100 + p.ml/70*10 }

// byTemperature picks a system's word for the product's temperature.
func (p *product) byTemperature(cold, hot string) string {
	if p.hot {
		return hot
	}
	return cold
}

func (p *product) finalShelfLife() string {
	if p.hasDelta && p.delta != noData {
		return p.delta
	}
	return strconv.Itoa(p.shelfLife)
}

// costOn is SAP's standard cost or, for a product with none, the host's.
func (p *product) costOn(d day) (price, bool) {
	for i := len(p.costs) - 1; i >= 0; i-- {
		if p.costs[i].from <= d {
			return p.costs[i].price, true
		}
	}
	return p.hostCost, p.hostCode != 0
}

// addProducts gives products their difficulties by position, so that the smallest sample has them all.
func (w *world) addProducts() {
	hostCodes, sapKeys, fieldKeys := w.numbers(1_000, 99_999), w.numbers(4_000_000, 4_099_999), w.numbers(10_000, 99_999)
	items := w.numbers(0, 99_999)
	w.unknownCode = hostCodes.next()
	// Products come in families of one name, which only volume and temperature tell apart.
	for _, name := range w.Perm(len(brands) * len(flavours))[:min(max(w.options.Machines/20, 20), 160)] {
		for _, s := range w.Perm(len(sizes))[:3] {
			id := len(w.products)
			p := product{
				id: id, brand: brands[name%len(brands)], flavour: flavours[name/len(brands)], size: sizes[s],
				jan: jan(items.next()), perCase: 24, shelfLife: pick(w.dice, []int{180, 270, 365}),
				hostCode: hostCodes.next(), from: codesStart, to: endOfTime, hostCost: price{w.between(2800, 7900), 100},
				sapKey: sapKeys.next(), costs: w.standardCosts(),
			}
			if p.ml < 200 {
				p.perCase = 30
			}
			if w.percent(70) {
				p.fieldKey = fieldKeys.next()
			}
			switch id % 60 {
			case 1, 31:
				earlier := &w.products[id-1]
				earlier.to, p.from, p.hostCode = w.changeover-1, w.changeover, earlier.hostCode
			case 5, 15, 25, 30, 35, 45, 55:
				p.sapKey, p.costs = 0, nil
			case 8, 38:
				p.hostCode = 0
			case 12:
				p.costs = nil
			case 42:
				p.hostCode, p.costs = 0, nil
			case 3:
				p.hasDelta, p.delta = true, "540"
			case 23:
				p.hasDelta, p.delta = true, ""
			case 43:
				p.hasDelta, p.delta = true, noData
			}
			w.products = append(w.products, p)
		}
	}
}

func (w *world) standardCosts() []datedCost {
	var costs []datedCost
	for _, from := range []day{yearStart, 0, costsExtracted} {
		if from == yearStart || w.percent(40) {
			units := pick(w.dice, []int{1, 10, 100, 1000})
			costs = append(costs, datedCost{from, price{w.between(28*units, 79*units), units}})
		}
	}
	return costs
}

// jan adds a company prefix and the check digit to an item number of five digits.
func jan(item int) string {
	digits := strconv.Itoa(459_999_900_000 + item)
	sum := 0
	for i, digit := range digits {
		sum += int(digit-'0') * (1 + 2*(i%2))
	}
	return digits + strconv.Itoa((10-sum%10)%10)
}
