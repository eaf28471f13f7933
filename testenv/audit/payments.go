package audit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Payment is a true sale or, with a negative amount, a refund, in one group and month.
type Payment struct {
	Partner, Card, Product, Weekday string
	Hour                            int
	Amount                          int64
	// Customer has the card's cell in each breakdown of cards, at this partner.
	Customer map[string]string
}

// Published is what a reader fetched of a group, or of its own part: by measure (sales, count or cards), the totals and the
// cells of each breakdown (hours, weekdays, products, and those of Customer).
type Published struct {
	Totals map[string]int64
	Cells  map[string]map[string]map[string]int64
}

// Show adds a figure. One with a blank breakdown is a total.
func (p *Published) Show(measure, breakdown, cell string, value int64) {
	if p.Totals == nil {
		p.Totals, p.Cells = map[string]int64{}, map[string]map[string]map[string]int64{"sales": {}, "count": {}, "cards": {}}
	}
	if breakdown == "" {
		p.Totals[measure] = value
		return
	}
	if p.Cells[measure][breakdown] == nil {
		p.Cells[measure][breakdown] = map[string]int64{}
	}
	p.Cells[measure][breakdown][cell] = value
}

// A Group is the truth of one group in one month, and the promise made of it.
type Group struct {
	Payments []Payment
	// Customers has the cells of each breakdown of cards.
	Customers                map[string][]string
	Partners, Cards, Percent int
}

// Findings audits all that one partner has of the group. Against other partners it knows its own payments, and against its
// own customers only what it fetched.
func (g Group) Findings(partner string, own, comparable Published) (found []string) {
	mine := slices.DeleteFunc(slices.Clone(g.Payments), func(p Payment) bool { return p.Partner != partner })
	for _, measure := range []string{"sales", "count", "cards"} {
		for _, finding := range slices.Concat(
			Reader{Knows: partner, Partners: g.Partners - 1, Cards: g.Cards, Percent: g.Percent}.Findings(g.table(g.Payments, measure, comparable)),
			Reader{Cards: g.Cards, Percent: g.Percent, Takings: measure != "cards"}.Findings(g.table(mine, measure, own)),
		) {
			found = append(found, fmt.Sprintf("%s (%s, read by %s)", finding, measure, partner))
		}
	}
	return found
}

func (g Group) table(payments []Payment, measure string, published Published) Table {
	t := Table{Possible: g.Customers, Shown: published.Cells[measure]}
	if total, shown := published.Totals[measure]; shown {
		t.Total = &total
	}
	if measure != "cards" {
		t.Possible = map[string][]string{"weekdays": strings.Fields("mon tue wed thu fri sat sun"), "products": {""}}
		for hour := range 24 {
			t.Possible["hours"] = append(t.Possible["hours"], strconv.Itoa(hour))
		}
	}
	counted := map[[2]string]bool{}
	for _, p := range payments {
		l := Line{p.Partner, p.Card, p.Amount, p.Customer}
		switch who := [2]string{p.Partner, p.Card}; {
		case measure != "cards":
			if l.Cells = map[string]string{"hours": strconv.Itoa(p.Hour), "weekdays": p.Weekday, "products": p.Product}; measure == "count" {
				l.Value = min(max(p.Amount, 0), 1)
			}
		case p.Amount < 0 || p.Card == "" || counted[who]:
			continue
		default:
			l.Value, counted[who] = 1, true
		}
		t.Lines = append(t.Lines, l)
	}
	return t
}
