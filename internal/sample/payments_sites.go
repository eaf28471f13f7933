package sample

import (
	"maps"
	"slices"
	"strconv"
)

// listedUpTo is the most payments a day for which the truth lists each one.
const listedUpTo = 10_000

// siteTruth adds up, for each partner and month, the payments that count. In a small sample it also lists them.
type siteTruth struct {
	*world
	lines *file
	// sums are by month, and then by a machine's ID and term.
	sums   map[string][][2]lineSum
	months map[day]string
}

func (w *world) newSiteTruth(out *folder) *siteTruth {
	t := &siteTruth{world: w, sums: map[string][][2]lineSum{}, months: map[day]string{}}
	if w.options.Payments <= listedUpTo {
		t.lines = out.create("expected/site-payments.csv")
		t.lines.printf("partner,site,area,site_kind,machine,date,hour,product,card,age_band,sex,amount\n")
	}
	return t
}

// add takes a payment's lines that count. Only those that the processor settled have a card.
func (t *siteTruth) add(lines []payment, settled bool) {
	for _, p := range lines {
		if !p.terminal.listed {
			continue
		}
		if t.months[p.day] == "" {
			t.months[p.day] = p.day.iso()[:len(month)]
		}
		month, term := t.months[p.day], t.term(p.day)
		if t.sums[month] == nil {
			t.sums[month] = make([][2]lineSum, len(t.machines))
		}
		sum := &t.sums[month][p.terminal.id][term]
		if sum.amount += p.amount; p.amount > 0 {
			sum.lines++
		}
		if t.lines != nil {
			t.list(p, p.terminal.contracts[term], settled)
		}
	}
}

func (t *siteTruth) list(p payment, c *contract, settled bool) {
	var card, sold string
	if settled {
		card = string(appendHex(nil, p.card))
	} else {
		p.ageBand, p.gender = "", ""
	}
	for i := range t.products {
		if known := &t.products[i]; known.hostCode == p.code && known.inHost(p.day) {
			sold = "p" + strconv.Itoa(known.id)
		}
	}
	t.lines.printf("%s,%s,%s,%s,m%d,%s,%d,%s,%s,%s,%s,%d\n",
		c.owner, c.site, c.area, siteKinds[c.kind].name, p.terminal.id, p.day.iso(), p.second/3600, sold, card, p.ageBand, p.gender, p.amount)
}

func (t *siteTruth) close(out *folder, terminals []terminal) {
	if t.lines != nil {
		t.lines.close()
	}
	f := out.create("expected/partner-totals.csv")
	defer f.close()
	f.printf("month,partner,sales,count\n")
	for _, month := range slices.Sorted(maps.Keys(t.sums)) {
		owners := map[string]lineSum{}
		for _, terminal := range terminals {
			for term, sum := range t.sums[month][terminal.id] {
				if owner := terminal.contracts[term].owner; sum != (lineSum{}) {
					owners[owner] = lineSum{owners[owner].lines + sum.lines, owners[owner].amount + sum.amount}
				}
			}
		}
		for _, owner := range slices.Sorted(maps.Keys(owners)) {
			f.printf("%s,%s,%d,%d\n", month, owner, owners[owner].amount, owners[owner].lines)
		}
	}
}
