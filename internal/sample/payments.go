package sample

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
)

const (
	secondsADay = 24 * 60 * 60
	// cutOff is the second of the day from which the processor leaves a payment to its next file.
	cutOff = secondsADay - 5*60
	// maxSkew is how many seconds the processor's clock may lead a terminal's without it being a correction.
	maxSkew = 2
)

var cardBrands = []string{"transit", "transit", "credit", "qr", "qr", "prepaid"}

// A payment is one cashless sale or refund, as one side tells it.
type payment struct {
	id, card               uint64
	terminal               *terminal
	code, amount           int
	day                    day
	second                 int
	brand, ageBand, gender string
}

func (p payment) later(seconds int) payment {
	p.day, p.second = p.day+day((p.second+seconds)/secondsADay), (p.second+seconds)%secondsADay
	return p
}

func (p payment) refunded(after int) payment {
	p.amount = -p.amount
	return p.later(after)
}

// A till writes what the terminals sent and what the processor settled. It has dice of its own, so that no other file
// depends on it.
type till struct {
	// dice hides the world's.
	dice
	*world
	out *folder
	// sent and settled hold the open files of each side, by day.
	sent, settled map[day]*paymentFile
	dates         map[day]*spelledDay
	truth         paymentTruth
	sites         *siteTruth
	count         uint64
	// lastFile is the day whose files also take what later ones would, so that no file is unusually short.
	lastFile day
}

type paymentFile struct {
	*file
	date string
}

type spelledDay struct{ compact, iso string }

func (w *world) writePayments(out *folder) int {
	if w.options.Payments == 0 {
		return 0
	}
	t := &till{
		dice: newDice(w.options.Seed, 2), world: w, out: out, truth: newPaymentTruth(out),
		sent: map[day]*paymentFile{}, settled: map[day]*paymentFile{}, dates: map[day]*spelledDay{}, sites: w.newSiteTruth(out),
	}
	terminals := w.writeContracts(out)
	t.lastFile = min(w.last, day(w.options.paymentDays()-1))
	for today := day(-w.options.PaymentsBefore); today <= t.lastFile && out.err == nil; today++ {
		t.writeDay(today, t.newTown(today, terminals))
		t.closeDay(today)
	}
	t.truth.close(out)
	t.sites.close(out, terminals)
	return int(t.count)
}

// writeDay spoils every hundredth payment, or more where a day would otherwise lack a kind of break.
func (t *till) writeDay(today day, town *town) {
	products := where(t.products, func(p *product) bool { return p.inHost(today) })
	payments := t.options.Payments
	stride := min(100, max(1, payments/len(mishaps)))
	for n := range payments {
		t.count++
		// A few products sell far better than the rest.
		product := products[t.IntN(1+t.IntN(len(products)))]
		p := payment{
			id: scramble(t.count ^ t.options.Seed<<40), code: product.hostCode, amount: product.sellsFor(), day: today, second: secondOf(n+1, payments),
		}
		town.place(&p)
		switch {
		case n%stride == 0:
			mishaps[n/stride%len(mishaps)](t, p)
		case n == payments-1 || t.percent(5):
			// The day's last payment crosses midnight.
			t.tell("matched", "", []payment{p}, []payment{p.later(maxSkew)})
		default:
			t.tell("matched", "", []payment{p}, []payment{p})
		}
	}
}

// mishaps lists what befalls the spoilt payments, in turn: of each 2,000 payments, 7 are corrected, 4 are only in the
// file, 2 only in real time, 3 duplicated and 4 reversed.
var mishaps = []func(*till, payment){
	(*till).reprice, (*till).neverSend, (*till).refund, (*till).sendTwice, (*till).neverSettle,
	(*till).reprice, (*till).neverSend, (*till).void, (*till).settleTwice, (*till).swapProduct,
	(*till).reprice, (*till).neverSend, (*till).refund, (*till).sendTwice, (*till).neverSettle,
	(*till).rebrand, (*till).neverSend, (*till).refundTomorrow, (*till).reprice, (*till).retime,
}

func (t *till) reprice(p payment) {
	final := p
	final.amount += 10
	t.tell("corrected", "amount", []payment{p}, []payment{final})
}

func (t *till) rebrand(p payment) {
	final := p
	final.amount, final.brand = p.amount-20, "debit"
	t.tell("corrected", "amount;brand", []payment{p}, []payment{final})
}

func (t *till) swapProduct(p payment) {
	sent := p
	sent.code = t.unknownCode
	t.tell("corrected", "product", []payment{sent}, []payment{p})
}

func (t *till) retime(p payment) {
	t.tell("corrected", "time", []payment{p}, []payment{p.later(3600)})
}

func (t *till) neverSend(p payment)   { t.tell("only_final", "", nil, []payment{p}) }
func (t *till) neverSettle(p payment) { t.tell("only_live", "", []payment{p}, nil) }
func (t *till) sendTwice(p payment)   { t.tell("duplicated", "", []payment{p, p}, []payment{p}) }
func (t *till) settleTwice(p payment) { t.tell("duplicated", "", []payment{p}, []payment{p, p}) }
func (t *till) void(p payment)        { t.tell("reversed", "", []payment{p, p.refunded(20)}, nil) }

func (t *till) refund(p payment) {
	lines := []payment{p, p.refunded(60)}
	t.tell("reversed", "", lines, lines)
}

func (t *till) refundTomorrow(p payment) {
	lines := []payment{p, p.refunded(secondsADay)}
	t.tell("reversed", "", lines, lines)
}

// tell writes one payment's lines on both sides, and its truth.
func (t *till) tell(outcome, fields string, sent, settled []payment) {
	for i := range sent {
		t.send(&sent[i])
	}
	for i := range settled {
		t.settle(&settled[i])
	}
	t.sites.add(t.truth.add(outcome, fields, sent, settled), len(settled) > 0)
}

// scramble is a bijection whose results look random.
func scramble(n uint64) uint64 {
	n = (n + 1) * 0x9E3779B97F4A7C15
	n = (n ^ n>>32) * 0xD6E8FEB86659FD93
	return n ^ n>>32
}

func appendHex(b []byte, n uint64) []byte {
	var bytes [8]byte
	binary.BigEndian.PutUint64(bytes[:], n)
	return hex.AppendEncode(b, bytes[:])
}

func appendTransactionID(b []byte, id uint64) []byte {
	return appendHex(appendHex(b, id), scramble(id))[:len(b)+20]
}

func appendDigits(b []byte, n, width int) []byte {
	b = append(b, "000000000"[:width]...)
	putDigits(b[len(b)-width:], n)
	return b
}

func appendClock(b []byte, second int) []byte {
	b = append(appendDigits(b, second/3600, 2), ':')
	return appendDigits(append(appendDigits(b, second/60%60, 2), ':'), second%60, 2)
}

func appendTexts(b []byte, texts ...string) []byte {
	for _, text := range texts {
		b = append(b, text...)
	}
	return b
}

func (p *payment) kind(sale, refund string) string {
	if p.amount < 0 {
		return refund
	}
	return sale
}

func (t *till) spell(d day) *spelledDay {
	if t.dates[d] == nil {
		t.dates[d] = &spelledDay{d.compact(), d.iso()}
	}
	return t.dates[d]
}

func (t *till) send(p *payment) {
	batch := min(p.day, t.lastFile)
	f := t.sent[batch]
	if f == nil {
		f = &paymentFile{t.out.create("files/cashless/PAYMENTS_" + batch.compact() + ".jsonl"), batch.compact()}
		t.sent[batch] = f
	}
	b := appendDigits(appendTexts(f.buffer.AvailableBuffer(), `{"event":"E`, f.date), f.records+1, 9)
	b = appendTransactionID(append(b, `","transaction":"`...), p.id)
	b = appendDigits(appendTexts(b, `","type":"`, p.kind("sale", "refund"), `","machine":"`), p.terminal.key, 8)
	b = appendDigits(append(b, `","product":"`...), p.code, 5)
	b = appendClock(appendTexts(b, `","time":"`, t.spell(p.day).iso, "T"), p.second)
	b = strconv.AppendInt(append(b, `+09:00","amount":`...), int64(p.amount), 10)
	f.record(appendTexts(b, `,"brand":"`, p.brand, "\"}\n"))
}

func (t *till) settle(p *payment) {
	batch := min(p.later(secondsADay-cutOff).day, t.lastFile)
	f := t.settled[batch]
	if f == nil {
		f = &paymentFile{t.out.create("files/processor/SETTLEMENT_" + batch.compact() + ".csv"), batch.compact()}
		t.settled[batch] = f
		f.printf("record_id,transaction_id,type,merchant_id,terminal_id,item_code,transaction_date,transacted_at,amount,fee,currency," +
			"brand,approval_code,card_token,age_band,sex,payout_date\n")
		f.records = 0
	}
	date := t.spell(p.day)
	b := appendDigits(appendTexts(f.buffer.AvailableBuffer(), "S", f.date), f.records+1, 9)
	b = appendTransactionID(append(b, ','), p.id)
	b = appendDigits(appendTexts(b, ",", p.kind("SALE", "REFUND"), ",M00004599990001,"), p.terminal.key, 8)
	b = appendDigits(append(b, ','), p.code, 5)
	b = appendClock(appendTexts(b, ",", date.compact, ",", date.iso, " "), p.second)
	b = strconv.AppendInt(append(b, ','), int64(p.amount), 10)
	b = strconv.AppendInt(append(b, ','), int64(p.amount*3/100), 10)
	b = appendDigits(appendTexts(b, ",JPY,", p.brand, ","), int(p.id%1_000_000), 6)
	b = appendHex(appendHex(append(b, ','), p.card), scramble(p.card))
	f.record(appendTexts(b, ",", p.ageBand, ",", p.gender, ",20260415\n"))
}

func (t *till) closeDay(d day) {
	if f := t.sent[d]; f != nil {
		f.close()
	}
	if f := t.settled[d]; f != nil {
		f.closeWithControl(d)
	}
}
