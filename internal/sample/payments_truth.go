package sample

import (
	"maps"
	"slices"
)

// paymentTruth lists the payments that do not match, and adds up all of them.
type paymentTruth struct {
	breaks *file
	totals map[string]*paymentTotal
}

type paymentTotal struct {
	payments int
	// winning is each payment once: the processor's lines where it has any, less repeats.
	sent, settled, winning lineSum
}

type lineSum struct{ lines, amount int }

func (s *lineSum) add(lines []payment) {
	for i := range lines {
		s.lines, s.amount = s.lines+1, s.amount+lines[i].amount
	}
}

func newPaymentTruth(out *folder) paymentTruth {
	t := paymentTruth{out.create("expected/payment-breaks.csv"), map[string]*paymentTotal{}}
	t.breaks.printf("key,outcome,fields\n")
	return t
}

// add returns the lines that count.
func (t paymentTruth) add(outcome, fields string, sent, settled []payment) []payment {
	total := t.totals[outcome]
	if total == nil {
		total = &paymentTotal{}
		t.totals[outcome] = total
	}
	total.payments++
	total.sent.add(sent)
	total.settled.add(settled)
	winning := settled
	if len(settled) == 0 {
		winning = sent
	}
	if outcome == "duplicated" {
		winning = winning[:1]
	}
	if total.winning.add(winning); outcome != "matched" {
		t.breaks.record(appendTexts(appendTransactionID(t.breaks.buffer.AvailableBuffer(), winning[0].id), ",", outcome, ",", fields, "\n"))
	}
	return winning
}

func (t paymentTruth) close(out *folder) {
	t.breaks.close()
	f := out.create("expected/payment-totals.csv")
	defer f.close()
	f.printf("outcome,payments,live_lines,live_amount,final_lines,final_amount,winning_lines,winning_amount\n")
	for _, outcome := range slices.Sorted(maps.Keys(t.totals)) {
		s := t.totals[outcome]
		f.printf("%s,%d,%d,%d,%d,%d,%d,%d\n",
			outcome, s.payments, s.sent.lines, s.sent.amount, s.settled.lines, s.settled.amount, s.winning.lines, s.winning.amount)
	}
}
