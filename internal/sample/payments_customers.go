package sample

import "time"

// busyness is each hour's share of a day's payments, in hundredths.
var busyness = [24]int{1, 1, 1, 1, 1, 2, 3, 5, 7, 6, 7, 6, 9, 7, 6, 7, 6, 6, 5, 4, 3, 3, 2, 1}

// secondOf returns when the nth of a day's payments, counted from 1, is made. The last is in the day's last second.
func secondOf(n, payments int) int {
	// Positions are in 3,600ths of a hundredth of the day's payments.
	position, hour := n*100*3600/payments, 0
	for ; hour < 23 && position >= busyness[hour]*3600; hour++ {
		position -= busyness[hour] * 3600
	}
	return max(hour*3600+position/busyness[hour]-1, 0)
}

// A town chooses where each of a day's payments is made, and by whom.
type town struct {
	dice
	seed uint64
	term int
	// byKind has the day's terminals, and weights the running sums by which each hour chooses a kind.
	byKind  [][]*terminal
	weights [24][]int
	// A site has so many regulars, and the whole world so many strangers.
	regulars, strangers int
}

func (t *till) newTown(today day, terminals []terminal) *town {
	payments := t.options.Payments
	w := &town{
		dice: t.dice, seed: t.options.Seed, term: t.term(today), byKind: make([][]*terminal, len(siteKinds)),
		regulars: min(max(12*payments/len(terminals), 3), 1<<20), strangers: 8 * payments,
	}
	for i := range terminals {
		kind := terminals[i].contracts[w.term].kind
		w.byKind[kind] = append(w.byKind[kind], &terminals[i])
	}
	weekday := today.time().Weekday()
	for hour := range w.weights {
		sum := 0
		for i, kind := range siteKinds {
			weight := onWeekdays
			if weekday == time.Saturday || weekday == time.Sunday {
				weight = kind.atWeekends
			}
			sum += weight * kind.byHour[hour] * len(w.byKind[i])
			w.weights[hour] = append(w.weights[hour], sum)
		}
	}
	return w
}

// place fills in a payment's terminal and customer. Most are by a site's regulars, of whom some come far more often.
func (w *town) place(p *payment) {
	weights, kind := w.weights[p.second/3600], 0
	for n := w.IntN(weights[len(weights)-1]); n >= weights[kind]; {
		kind++
	}
	p.terminal = pick(w.dice, w.byKind[kind])
	customer, crowd := uint64(w.IntN(w.strangers)), &siteKinds[len(siteKinds)-1]
	if w.percent(70) {
		customer, crowd = p.terminal.contracts[w.term].crowd<<32|uint64(min(w.IntN(w.regulars), w.IntN(w.regulars))), &siteKinds[kind]
	}
	p.card = scramble(customer ^ w.seed<<52)
	p.brand, p.ageBand = cardBrands[p.card%6], crowd.ages[p.card>>8%uint64(len(crowd.ages))]
	p.gender = crowd.genders[p.card>>24%uint64(len(crowd.genders)):][:1]
}
