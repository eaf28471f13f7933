package forecast

import (
	"math"
	"slices"
)

type machine struct {
	level
	columns []column

	// first and last are the days of its reports. Its sales are known up to through, which passes last while the silence of
	// a daily machine is taken for no sales.
	first, last, through Day
	// filled and counted are the days of its last refill and reading.
	filled, counted Day
	// reports counts them, and unvisited says that one came without a visit.
	reports   int16
	unvisited bool

	// sells says that it has sales lines today, and from is the first day that they cover, or Never if none is known.
	sells bool
	from  Day
}

// A column is all that a machine holds of one product.
type column struct {
	product int32
	// units is the discounted demand, and work and rest are the index summed over the days on which it was seen.
	units, work, rest float32
	// sold, added and demand are today's.
	sold, added int32
	demand      float32

	// stock is the last reading, with refills and less sales. Of it, old units are best before a day.
	stock, capacity, old int16
	bestBefore           Day
	// drawn is the units sold since the machine's last visit.
	drawn int16
	// ranOut is the last day on which it was found sold out.
	ranOut Day
	// counted says that stock is known, listed that today's reading has the column, and unseen that it is new today.
	counted, listed, unseen bool
	supply                  supply
}

// A supply says how stock limited the sales of a report.
type supply uint8

const (
	enough supply = iota
	// soldOut makes the sales a lower bound of demand, and empty makes them no evidence.
	soldOut
	empty
)

// slots has, for each product, its column in the last machine that was looked through. A machine's lines come together,
// so one look serves them all.
type slots []int32

// column finds a product's column, or adds it.
func (m *machine) column(product int32, slots slots) *column {
	if at := int(slots[product]); at < len(m.columns) && m.columns[at].product == product {
		return &m.columns[at]
	}
	slots[product] = int32(len(m.columns))
	for i := range m.columns {
		slots[m.columns[i].product] = int32(i)
	}
	if int(slots[product]) == len(m.columns) {
		if len(m.columns) == cap(m.columns) {
			// Doubling would waste a third of the memory that a large fleet takes.
			m.columns = append(make([]column, 0, len(m.columns)+8), m.columns...)
		}
		m.columns = append(m.columns, column{product: product, bestBefore: Never, ranOut: Never, unseen: true})
	}
	return &m.columns[slots[product]]
}

// daily reports whether the machine tells its sales by itself, on most days.
func (m *machine) daily() bool {
	return m.unvisited && m.reports > 1 && 2*int(m.reports) > int(m.last-m.first)+1
}

// longestQuiet is the most days for which a daily machine's silence means no sales, as over a long weekend.
const longestQuiet = 4

// outage is the sales that a daily machine would not miss by chance. After a silence worth more, it was out of reach.
const outage = 20

// open works out whether today tells of the machine's sales, and of which days. Lit says that any machine has sales today,
// and lastLit is the last day before on which one had.
func (m *machine) open(today, lastLit Day, lit bool) {
	visited, daily := m.filled == today || m.counted == today, m.daily()
	reported, known := m.sells || visited, m.through
	if m.from = Never; !reported && (!lit || !daily || today-m.last > longestQuiet) {
		return
	}
	switch m.through = today; {
	case !lit || known == Never || daily && known < lastLit && m.work*float32(len(m.columns))*float32(today-known) > outage:
		// Nothing says how many days the lines cover.
	case daily && known >= lastLit:
		m.from = today
	default:
		m.from = known + 1
	}
	if reported {
		if m.reports == 0 {
			m.first = today
		}
		m.last, m.reports, m.unvisited = today, m.reports+1, m.unvisited || !visited
	}
}

func (c *column) judgeSupply() supply {
	switch stock := int32(c.stock); {
	case !c.counted:
	case stock <= 0 && (c.sold <= 0 || c.added > 0):
		return empty
	case stock > 0 && (c.sold == stock || c.sold > stock && c.added == 0):
		return soldOut
	}
	return enough
}

// miscount is how far sales may pass a column's stock before its reading is disbelieved.
const miscount = 2

func narrow(n int32) int16 { return int16(min(max(n, -math.MaxInt16), math.MaxInt16)) }

// settle books today's sales and refills to the stock.
func (m *machine) settle(today Day) {
	visited := m.filled == today || m.sells && !m.daily()
	for i := range m.columns {
		c := &m.columns[i]
		stock := int32(c.stock) - c.sold
		if c.added > 0 && stock >= -miscount {
			stock = max(stock, 0)
		}
		if stock += c.added; c.capacity > 0 {
			stock = min(stock, int32(c.capacity))
		}
		c.stock, c.counted = narrow(stock), c.counted && stock >= -miscount
		c.old = narrow(min(max(int32(c.old)-c.sold, 0), max(stock, 0)))
		if c.drawn = narrow(max(int32(c.drawn)+c.sold, 0)); visited {
			c.drawn = 0
		}
		c.sold, c.unseen = 0, false
		if m.counted != today {
			c.added = 0
		}
	}
	m.sells = false
}

// read takes in a line of today's reading.
func (m *machine) read(r *Reading, slots slots) {
	c := m.column(r.Product, slots)
	units := narrow(max(r.Units, 0))
	if c.unseen = false; c.listed {
		// It is a second column of the same product.
		c.stock, c.capacity = narrow(int32(c.stock)+int32(units)), narrow(int32(c.capacity)+int32(r.Capacity))
		if r.BestBefore != Never && (c.bestBefore == Never || r.BestBefore < c.bestBefore) {
			c.bestBefore, c.old = r.BestBefore, units
		}
		return
	}
	// The oldest are sold first, so a date that stays belongs to no more units than before, and never to today's refill.
	old := int32(units)
	if r.BestBefore == c.bestBefore && c.old > 0 {
		old = min(old, int32(c.old))
	} else if c.added < old {
		old -= max(c.added, 0)
	}
	c.stock, c.capacity, c.old, c.bestBefore, c.counted, c.listed = units, r.Capacity, narrow(old), r.BestBefore, true, true
}

// endReading drops the columns that a reading of most of the machine leaves out.
func (m *machine) endReading() {
	listed := 0
	for i := range m.columns {
		if m.columns[i].listed {
			listed++
		}
	}
	if 2*listed >= len(m.columns) {
		m.columns = slices.DeleteFunc(m.columns, func(c column) bool { return !c.listed })
	}
	for i := range m.columns {
		m.columns[i].listed, m.columns[i].added = false, 0
	}
}
