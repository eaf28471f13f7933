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
	inCases                    bool
	cancels                    int
	note                       []byte
}

// sell writes a line that is no write-off: a sale or, less often, a refill.
func (b *books) sell(m *machine) {
	p := pick(b.dice, b.hostProducts)
	s := slip{machine: m, code: p.hostCode, kind: saleKind, count: b.between(1, 30)}
	if s.count <= 3 {
		s.kind, s.inCases = refillKind, true
	} else {
		s.takings = s.count * (100 + p.ml/70*10)
		b.noteSale(m, p)
	}
	b.writeSlip(&s)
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

// writeSlip runs millions of times a day, so it allocates nothing.
func (b *books) writeSlip(s *slip) int {
	const blank = "000000000000" + "00000000" + "000000" + "00000000" + "00000" + "00" + "00000" + "1" + "0000000" +
		"            " + "                    " + "\r\n"
	number := firstSlip + b.slips
	b.slips++
	r := append(b.scratch[:0], blank...)
	putDigits(r[:12], number)
	copy(r[12:20], b.date)
	putDigits(r[20:26], s.machine.site.route.hostKey())
	putDigits(r[26:34], int(s.machine.host.key))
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
