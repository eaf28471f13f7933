package indicator

import (
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/disclosure"
)

// A Line is a sale or a refund at a partner's site.
type Line struct {
	Partner, Site, Machine, Product, Card string
	// Bands has the line's value of each of the Spec's Bandings.
	Bands []string
	// Hour is -1 if it is unknown.
	Hour    int
	Weekday time.Weekday
	Amount  int64
	Refund  bool
	// Earlier marks a sale of the months before, of which only Partner and Card are read.
	Earlier bool
}

// A Group adds up one month of one group of comparable sites. Each card's lines must come together, in any order. It keeps
// no line and no card.
type Group struct {
	spec     Spec
	bandings []string
	numbers  map[string]disclosure.Partner
	partners []*partner

	trade, cards                      disclosure.Tally
	hours, weekdays, products, visits breakdown
	bands                             []breakdown

	// card is the current one, serial its number, and seen what it has done at each partner.
	card   string
	serial disclosure.Card
	seen   map[string]*visit
}

type partner struct {
	name  string
	sites map[string]*Trade
	// machines has each with no site, and with each site at which it stood.
	machines map[[2]string]struct{}
}

type visit struct {
	now, earlier bool
	bands        [maxBandings]string
}

// A breakdown has a tally for each key that has lines.
type breakdown map[string]*disclosure.Tally

func (b breakdown) add(key string, partner disclosure.Partner, card disclosure.Card, v disclosure.Values) {
	t := b[key]
	if t == nil {
		t = new(disclosure.Tally)
		b[key] = t
	}
	t.Add(partner, card, v)
}

// NewGroup starts a group under a checked Spec.
func NewGroup(spec Spec) *Group {
	g := &Group{
		spec: spec, bandings: spec.Bandings(), numbers: map[string]disclosure.Partner{}, seen: map[string]*visit{},
		hours: breakdown{}, weekdays: breakdown{}, products: breakdown{}, visits: breakdown{},
	}
	for range g.bandings {
		g.bands = append(g.bands, breakdown{})
	}
	return g
}

// Add adds a line, which may then be reused.
func (g *Group) Add(l *Line) {
	if l.Card != g.card {
		g.endCard()
		g.card, g.serial = l.Card, g.serial+1
	}
	var card disclosure.Card
	if l.Card != "" {
		if card = g.serial; !l.Refund {
			g.visit(l)
		}
	}
	if l.Earlier {
		return
	}
	number, v, hour := g.number(l.Partner), disclosure.Values{l.Amount, 1}, Unknown
	if l.Refund {
		v[1] = 0
	}
	if l.Hour >= 0 {
		hour = Hours[l.Hour]
	}
	g.trade.Add(number, card, v)
	g.hours.add(hour, number, card, v)
	g.weekdays.add(Weekdays[(l.Weekday+6)%7], number, card, v)
	g.products.add(l.Product, number, card, v)

	p := g.partners[number]
	site := p.sites[l.Site]
	if site == nil {
		site = new(Trade)
		p.sites[l.Site] = site
	}
	if *site = site.Plus(tradeOf(v)); p.meets(l.Machine, "@"+l.Site) {
		if site.Machines++; p.meets(l.Machine, "") {
			g.trade.Add(number, 0, disclosure.Values{2: 1})
		}
	}
}

// meets reports whether it is the first time.
func (p *partner) meets(machine, place string) bool {
	known := len(p.machines)
	p.machines[[2]string{machine, place}] = struct{}{}
	return len(p.machines) > known
}

func tradeOf(v disclosure.Values) Trade { return Trade{v[0], v[1], v[2]} }

func (g *Group) number(name string) disclosure.Partner {
	number, known := g.numbers[name]
	if !known {
		number = disclosure.Partner(len(g.partners))
		g.numbers[name], g.partners = number, append(g.partners, &partner{name, map[string]*Trade{}, map[[2]string]struct{}{}})
	}
	return number
}

// visit notes a card's sale. Of the bands that a card has had in the month, it counts in the last as text.
func (g *Group) visit(l *Line) {
	v := g.seen[l.Partner]
	if v == nil {
		v = new(visit)
		g.seen[l.Partner] = v
	}
	if v.earlier = v.earlier || l.Earlier; l.Earlier {
		return
	}
	v.now = true
	for i, name := range g.bandings {
		if l.Bands[i] > v.bands[i] && slices.Contains(g.spec.Bands[name], l.Bands[i]) {
			v.bands[i] = l.Bands[i]
		}
	}
}

func (g *Group) endCard() {
	one := disclosure.Values{1}
	for name, v := range g.seen {
		if !v.now {
			continue
		}
		number, key := g.numbers[name], New
		if v.earlier {
			key = Returning
		}
		g.cards.Add(number, g.serial, one)
		g.visits.add(key, number, g.serial, one)
		for i, band := range g.bands {
			band.add(v.bands[i], number, g.serial, one)
		}
	}
	clear(g.seen)
}

// Empty reports whether all its lines were earlier ones.
func (g *Group) Empty() bool { return len(g.partners) == 0 }
