package disclosure_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/domain/disclosure"
	"github.com/nayose-mdm/nayose/domain/indicator"
	"github.com/nayose-mdm/nayose/testenv/audit"
)

var ages = []string{"young", "middle", "old"}

// invent returns a month of a group near the thresholds: of few or lopsided partners, with rare hours and products, cards
// that rove or spend much, refunds, and payments with no card.
func invent(dice *rand.Rand) (lines []indicator.Line, truth audit.Group) {
	truth = audit.Group{
		Customers: map[string][]string{"visits": {"new", "returning"}, "age": ages}, Partners: 3 + dice.IntN(3), Cards: 3 + dice.IntN(8), Percent: 50 + dice.IntN(41),
	}
	skewed := func(n int) int { return dice.IntN(1 + dice.IntN(n)) }
	partners, hours, cards, loyal := 2+dice.IntN(9), []int{3, 8, 24}[dice.IntN(3)], 10+dice.IntN(300), dice.IntN(4)
	for range 20 + dice.IntN(900) {
		card, partner := skewed(cards), skewed(partners)
		if dice.IntN(3) == 0 {
			partner = dice.IntN(partners)
		}
		l := indicator.Line{
			Partner: fmt.Sprint("P", partner), Card: fmt.Sprint("C", card), Product: fmt.Sprint("drink ", skewed(6)), Bands: []string{ages[card%7%3]},
			Hour: skewed(hours), Weekday: time.Weekday(skewed(7)), Amount: int64(100 + 10*dice.IntN(9)),
		}
		switch n := dice.IntN(200); {
		case n < 2:
			l.Card = ""
		case n < 3:
			l.Amount *= 50
		case n < 6:
			lines = append(lines, l)
			l.Amount, l.Refund, l.Hour = -l.Amount, true, skewed(hours)
		}
		if card == 9 {
			l.Bands[0] = "not a band"
		}
		lines = append(lines, l)
	}
	for _, l := range lines {
		customer := map[string]string{"visits": "new", "age": strings.TrimPrefix(l.Bands[0], "not a band")}
		if l.Card != "" && int(l.Card[len(l.Card)-1]+l.Partner[1])%4 < loyal {
			customer["visits"], lines = "returning", append(lines, indicator.Line{Partner: l.Partner, Card: l.Card, Earlier: true})
		}
		truth.Payments = append(truth.Payments, audit.Payment{
			Partner: l.Partner, Card: l.Card, Product: l.Product, Weekday: strings.ToLower(l.Weekday.String()[:3]), Hour: l.Hour, Amount: l.Amount, Customer: customer,
		})
	}
	dice.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	slices.SortStableFunc(lines, func(a, b indicator.Line) int { return cmp.Compare(a.Card, b.Card) })
	return lines, truth
}

func published(total *indicator.Trade, t indicator.Tables) (p audit.Published, cells int) {
	trade := func(breakdown, cell string, t indicator.Trade) {
		p.Show("sales", breakdown, cell, t.Sales)
		p.Show("count", breakdown, cell, t.Count)
	}
	if total != nil {
		trade("", "", *total)
	}
	if t.Cards != nil {
		p.Show("cards", "", "", *t.Cards)
	}
	for breakdown, shown := range map[string]map[string]indicator.Trade{"hours": t.Hours, "weekdays": t.Weekdays, "products": t.Products} {
		for cell, t := range shown {
			trade(breakdown, cell, t)
		}
		cells += len(shown)
	}
	for breakdown, shown := range map[string]map[string]int64{"visits": t.Visits, "age": t.Bands["age"]} {
		for cell, n := range shown {
			p.Show("cards", breakdown, cell, n)
		}
		cells += len(shown)
	}
	return p, cells
}

// auditWorlds releases invented groups, and audits each as each of its partners. It counts the comparable cells shown.
func auditWorlds(t *testing.T, worlds uint64) (findings []string, shown int) {
	for seed := range worlds {
		lines, truth := invent(rand.New(rand.NewPCG(seed, 10)))
		g := indicator.NewGroup(indicator.Spec{
			Bands: map[string][]string{"age": ages}, Withhold: disclosure.Rules{Partners: truth.Partners, Cards: truth.Cards, Dominance: truth.Percent},
		})
		for i := range lines {
			g.Add(&lines[i])
		}
		var owns []indicator.Own
		comparable, err := g.Release(func(own indicator.Own) error {
			owns = append(owns, own)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		shared, cells := published(comparable.Total, comparable.Tables)
		shown += cells
		for _, own := range owns {
			private, _ := published(&own.Total, own.Tables)
			for _, finding := range truth.Findings(own.Partner, private, shared) {
				findings = append(findings, fmt.Sprintf("%s with the seed %d", finding, seed))
			}
		}
	}
	return findings, shown
}

func TestNoWithheldFigureCanBeRecovered(t *testing.T) {
	const worlds = 100
	findings, shown := auditWorlds(t, worlds)
	if len(findings) > 0 {
		t.Errorf("%d findings, such as\n%s", len(findings), strings.Join(findings[:min(len(findings), 10)], "\n"))
	}
	if shown < 5*worlds {
		t.Errorf("only %d comparable cells were shown, so little was tested", shown)
	}
}

func TestTheAuditRecoversFiguresWithoutSecondarySuppression(t *testing.T) {
	disclosure.WithoutSecondarySuppression(t)
	findings, _ := auditWorlds(t, 30)
	for _, kind := range []string{"determined: the withheld", "bounded: the total less the shown"} {
		if !slices.ContainsFunc(findings, func(finding string) bool { return strings.HasPrefix(finding, kind) }) {
			t.Errorf("none of %d findings starts with %q", len(findings), kind)
		}
	}
}
