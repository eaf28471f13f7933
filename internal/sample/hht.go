package sample

import "strconv"

const (
	firstSlip = 700_000_000_001

	saleKind, refillKind, reversalKind = 10, 20, 39
)

// slip is one line from a hand-held terminal.
type slip struct {
	machine                    *machine
	code, kind, count, takings int
	inCases, truck             bool
	cancels                    int
	note                       []byte
}

// serve gives a machine its day, and writes what it reports. A column that sold nothing has a line too, while the
// day's file has fewer than room.
func (b *books) serve(o *outlet, room int) {
	b.trade.sell(o)
	visited := b.trade.visited(o, b.today)
	if !visited && !o.online {
		return
	}
	s := slip{machine: o.machine, kind: saleKind}
	for i := range o.columns {
		if c := &o.columns[i]; c.unreported > 0 || i == 0 || b.hht.records < room {
			p := &b.products[c.product]
			s.code, s.count, s.takings, c.unreported = p.hostCode, int(c.unreported), int(c.unreported)*p.sellsFor(), 0
			b.writeSlip(&s)
			b.noteSale(o.machine, p)
		}
	}
	if !visited {
		return
	}
	refill := func(c *column, units int) {
		if units > 0 {
			b.writeSlip(&slip{machine: o.machine, code: b.products[c.product].hostCode, kind: refillKind, count: units})
		}
	}
	b.trade.rearrange(o, b.today, func(c *column) { refill(c, int(c.stock)) })
	for i := range o.columns {
		refill(&o.columns[i], b.trade.fill(&o.columns[i], b.today))
	}
	if b.readings != nil {
		b.writeReadings(o)
	}
}

// loadTruck writes a transfer of cases to a route's truck, which names no machine.
func (b *books) loadTruck(m *machine) {
	p := pick(b.trade.dice, b.hostProducts)
	b.writeSlip(&slip{machine: m, truck: true, code: p.hostCode, kind: refillKind, count: b.trade.between(1, 3), inCases: true})
}

// bookInHost writes a write-off, or the reversal of the slip that it cancels, and returns its own slip.
func (b *books) bookInHost(l line, cancels int, duplicate bool) int {
	s := slip{
		machine: l.machine, code: b.unknownCode, kind: l.reason.hostKind, count: l.count, inCases: l.inCases,
		cancels: cancels, note: pick(b.dice, b.notes),
	}
	if l.product != nil {
		s.code = l.product.hostCode
	}
	if cancels != 0 {
		s.kind = reversalKind
	}
	number := b.writeSlip(&s)
	b.expect("host", strconv.Itoa(number), l, duplicate)
	return number
}

// writeSlip runs millions of times a day, so it allocates nothing, and keeps what it can of the line before.
func (b *books) writeSlip(s *slip) int {
	const blank = "00000" + "00" + "00000" + "1" + "0000000" + "            " + "                    " + "\r\n"
	number, r := firstSlip+b.slips, b.scratch[:]
	if b.slips++; b.slips == 1 || r[11] == '9' {
		putDigits(r[:12], number)
	} else {
		r[11]++
	}
	if copy(r[12:20], b.date); s.machine != b.lastMachine || s.truck {
		copy(r[20:34], "000000"+"00000000")
		putDigits(r[20:26], s.machine.site.route.hostKey())
		putDigits(r[26:34], int(s.machine.host.key))
	}
	if b.lastMachine = s.machine; s.truck {
		copy(r[26:34], "        ")
		b.lastMachine = nil
	}
	copy(r[34:], blank)
	putDigits(r[34:39], s.code)
	putDigits(r[39:41], s.kind)
	putDigits(r[41:46], s.count)
	if s.inCases {
		r[46] = '2'
	}
	putDigits(r[47:54], s.takings)
	putDigits(r[54:66], s.cancels)
	copy(r[66:86], s.note)
	b.hht.record(r)
	return number
}

// putDigits writes n at the right of a field and leaves the rest as it is; for zero, all of it.
func putDigits(field []byte, n int) {
	for i, rest := len(field)-1, uint(n); rest > 0; i, rest = i-1, rest/10 {
		field[i] = byte('0' + rest%10)
	}
}
