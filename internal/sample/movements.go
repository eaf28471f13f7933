package sample

import (
	"cmp"
	"path/filepath"
)

// reason is a kind of write-off, with each system's code for it.
type reason struct {
	name         string
	sign         int
	hostKind     int
	bwart, grund string
}

var (
	expired   = &reason{"expired", 1, 31, "551", "0001"}
	damaged   = &reason{"damaged", 1, 32, "551", "0002"}
	countLoss = &reason{"count_loss", 1, 33, "702", ""}
	countGain = &reason{"count_gain", -1, 34, "701", ""}

	anyReason = []*reason{expired, expired, expired, expired, expired, expired, damaged, damaged, damaged, countLoss, countLoss, countGain}
	// scrapping holds the reasons that SAP's movement type 552 can reverse.
	scrapping = []*reason{expired, expired, damaged}
)

// line is a write-off as it is booked, and its true worth.
type line struct {
	machine *machine
	// product is nil if no master holds it.
	product *product
	reason  *reason
	count   int
	inCases bool

	quantity, amount int
	valued           bool
}

func (l line) negated() line {
	l.quantity, l.amount = -l.quantity, -l.amount
	return l
}

// reversal is a line that will cancel the host's slip or SAP's document of this number.
type reversal struct {
	line
	original int
}

// books writes both systems' movements and their truth, a day at a time. It holds only the reversals to come.
type books struct {
	*world
	out              *folder
	hht, mseg, truth *file
	// readings is today's file of them, if any are asked for.
	readings *file
	trade    *trade
	today    day
	date     string

	hostMachines, sapMachines, sharedMachines []*machine
	sapProducts                               []*product
	// These hold only the products whose host codes are valid today.
	hostProducts, sharedProducts, reusedProducts []*product
	hostReversals, sapReversals                  map[day][]reversal
	// lineups holds each machine's, by its ID: the first, and the one from the changeover.
	lineups [][2]lineup

	notes                           [][]byte
	scratch                         [88]byte
	slips, documents, lines, counts int
	lastMachine                     *machine
	monthEnds                       map[day]string
	totals                          map[*reason]int
}

// truckLines is the number of lines that load one truck.
const truckLines = 50

// bookingCycle is the number of bookings in which every kind comes up. No day has fewer.
const bookingCycle = 40

func (w *world) writeMovements(out *folder) *books {
	b := &books{
		world: w, out: out, mseg: out.createSAP("MSEG", w.last, ".tsv"), truth: out.create("expected/writeoff-" + month + ".csv"),
		hostReversals: map[day][]reversal{}, sapReversals: map[day][]reversal{}, totals: map[*reason]int{},
		lineups: make([][2]lineup, len(w.machines)), monthEnds: map[day]string{},
	}
	defer b.mseg.close()
	defer b.truth.close()
	b.mseg.printf("MJAHR\tMBLNR\tZEILE\tBUDAT\tBWART\tGRUND\tMATNR\tMENGE\tMEINS\tEQUNR\tROUTE\tXBLNR\tSJAHR\tSMBLN\tSMBLP\n")
	b.truth.printf("source,line_id,date,reason,machine,product,route,quantity,amount,status\n")
	for _, note := range notes {
		b.notes = append(b.notes, out.encode(nil, out.cp932, note))
	}
	b.hostMachines = where(w.machines, func(m *machine) bool { return !m.scrapped && m.host.key != 0 })
	b.sapMachines = where(w.machines, func(m *machine) bool { return !m.scrapped && m.sap.key != 0 })
	b.sharedMachines = where(w.machines, func(m *machine) bool { return !m.scrapped && m.host.key != 0 && m.sap.key != 0 })
	b.sapProducts = where(w.products, func(p *product) bool { return p.sapKey != 0 })
	b.trade = w.newTrade(b.hostMachines)
	for b.today = w.first; b.today <= w.last && out.err == nil; b.today++ {
		if b.writeDay(); w.options.EachDay != nil && out.err == nil {
			out.note(w.options.EachDay(filepath.Join(out.dir, b.dayFile())))
		}
	}
	if w.options.Readings {
		b.writeColumns()
	}
	return b
}

func where[T any](items []T, keep func(*T) bool) []*T {
	var kept []*T
	for i := range items {
		if keep(&items[i]) {
			kept = append(kept, &items[i])
		}
	}
	return kept
}

func (b *books) dayFile() string { return "files/host/HHT_" + b.date + ".dat" }

// writeDay spreads the write-offs among the sales. One booking for 38 machines makes 500,000 lines a month at 560,000.
func (b *books) writeDay() {
	inHost := func(p *product) bool { return p.inHost(b.today) }
	b.hostProducts = where(b.products, inHost)
	b.sharedProducts = where(b.products, func(p *product) bool { return inHost(p) && p.sapKey != 0 })
	b.reusedProducts = where(b.products, func(p *product) bool { return inHost(p) && (p.from != codesStart || p.to != endOfTime) })
	b.date = b.today.compact()
	b.hht = b.out.create(b.dayFile())
	defer b.hht.closeWithControl(b.today)

	lines, bookings := b.options.handHeldLinesADay(), max(cmp.Or(b.options.WriteOffs, len(b.machines)/38), bookingCycle)
	outlets := b.trade.outlets
	if b.options.DaysBefore > 0 && b.today < 0 {
		lines, outlets = 0, nil
	}
	if b.options.Readings {
		b.readings = b.out.create("files/host/COLUMNS_" + b.date + ".csv")
		defer b.readings.close()
		b.readings.printf("LINE,DATE,MACHINE,PRODUCT,STOCK,CAPACITY,BEST_BEFORE\n")
	}
	b.trade.dawn(b.today)
	// The lines that need not be written keep short of the day's number by a margin for those that must.
	room := lines - lines/25 - bookingCycle
	for n := range bookings {
		b.book(n)
		for i := n * len(outlets) / bookings; i < (n+1)*len(outlets)/bookings; i++ {
			b.serve(&outlets[i], (i+1)*room/len(outlets))
		}
	}
	for until := lines - len(b.hostReversals[b.today]); b.hht.records < until; {
		b.loadTruck(b.hostMachines[b.hht.records/truckLines%len(b.hostMachines)])
	}
	for _, r := range b.hostReversals[b.today] {
		b.bookInHost(r.negated(), r.original, false)
	}
	for _, r := range b.sapReversals[b.today] {
		b.bookInSAP(r.negated(), document{bwart: reversalType, reverses: r.original})
	}
	delete(b.hostReversals, b.today)
	delete(b.sapReversals, b.today)
}

// book makes the day's nth booking. Its kind follows from n, so that the smallest sample has every kind.
func (b *books) book(n int) {
	switch kind := n % bookingCycle; {
	case kind == 0:
		// Reversed tomorrow, this crosses each month's end and the day on which its code is reused.
		l := b.newLine(b.hostMachines, pick(b.dice, b.reusedProducts), anyReason)
		b.reverseAfter(1, b.hostReversals, l, b.bookInHost(l, 0, false))
	case kind == 1:
		l := b.newLine(b.hostMachines, pick(b.dice, b.hostProducts), anyReason)
		b.reverseAfter(b.IntN(min(b.options.Days, 10)), b.hostReversals, l, b.bookInHost(l, 0, false))
	case kind == 2:
		l := b.newLine(b.sapMachines, pick(b.dice, b.sharedProducts), scrapping)
		b.reverseAfter(b.IntN(min(b.options.Days, 10)), b.sapReversals, l, b.bookInSAP(l, document{bwart: l.reason.bwart}))
	case kind == 3:
		b.bookInSAP(b.newLine(b.sapMachines, pick(b.dice, b.sharedProducts), scrapping).negated(), document{bwart: reversalType})
	case kind == 4 || kind == 5:
		l := b.newLine(b.sharedMachines, pick(b.dice, b.sharedProducts), anyReason)
		b.bookInSAP(l, document{bwart: l.reason.bwart, slip: b.bookInHost(l, 0, true)})
	case kind == 6:
		b.writeDocument(document{
			bwart: transferType, machine: pick(b.dice, b.sapMachines), product: pick(b.dice, b.sapProducts), count: b.between(1, 5), inCases: true,
		})
	case n%(5*bookingCycle) == 7:
		b.bookInHost(b.newLine(b.hostMachines, nil, anyReason), 0, false)
	case kind%2 == 0:
		b.bookInHost(b.newLine(b.hostMachines, pick(b.dice, b.hostProducts), anyReason), 0, false)
	default:
		l := b.newLine(b.sapMachines, pick(b.dice, b.sapProducts), anyReason)
		b.bookInSAP(l, document{bwart: l.reason.bwart})
	}
}

func (b *books) newLine(machines []*machine, p *product, reasons []*reason) line {
	l := line{machine: pick(b.dice, machines), product: p, reason: pick(b.dice, reasons), count: b.between(1, 15)}
	l.quantity = l.reason.sign * l.count
	if p == nil {
		return l
	}
	if l.inCases = b.percent(10); l.inCases {
		l.count = b.between(1, 2)
		l.quantity = l.reason.sign * l.count * p.perCase
	}
	if cost, ok := p.costOn(b.today); ok {
		l.amount, l.valued = cost.of(l.quantity), true
	}
	return l
}

func (b *books) reverseAfter(days int, reversals map[day][]reversal, l line, original int) {
	on := b.today + day(days)
	reversals[on] = append(reversals[on], reversal{l, original})
}
