package indicator

import (
	"cmp"
	"slices"
	"strings"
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

// A Site is one place's trade.
type Site struct {
	Name string
	Trade
}

// Own is what one partner sees of its sites in a group. Its takings are its own money, and are never withheld.
type Own struct {
	Partner string
	Total   Trade
	Sites   []Site
	Tables  Tables
}

// Comparable is what every partner in a group sees of it. Total is nil if the whole group is withheld.
type Comparable struct {
	Total  *Trade
	Tables Tables
}

// Release ends the group. It passes on what each partner sees of its own, and returns what all see.
func (g *Group) Release(take func(Own) error) (Comparable, error) {
	g.endCard()
	for number, p := range g.partners {
		side := side{rules: g.spec.Withhold, audience: disclosure.Private, partner: disclosure.Partner(number)}
		total, _ := side.cell(&g.trade)
		own := Own{Partner: p.name, Total: tradeOf(total.Values()), Tables: g.tables(side)}
		for name, trade := range p.sites {
			own.Sites = append(own.Sites, Site{name, *trade})
		}
		slices.SortFunc(own.Sites, func(a, b Site) int { return cmp.Or(cmp.Compare(b.Sales, a.Sales), strings.Compare(a.Name, b.Name)) })
		if err := take(own); err != nil {
			return Comparable{}, err
		}
	}
	side := side{rules: g.spec.Withhold, audience: disclosure.Shared}
	total, safe := side.total(&g.trade)
	if !safe {
		return Comparable{}, nil
	}
	return Comparable{new(tradeOf(total)), g.tables(side)}, nil
}

// tables breaks down only the totals that are safe, since cells add up to them.
func (g *Group) tables(s side) (t Tables) {
	if _, safe := s.total(&g.trade); safe {
		t.Hours = publish(s, g.hours, Hours, tradeOf)
		t.Weekdays = publish(s, g.weekdays, Weekdays, tradeOf)
		// Nobody can tell which products there are beside those shown, so some always count as withheld.
		t.Products = publish(s, g.products, []string{Unknown}, tradeOf)
	}
	cards, safe := s.total(&g.cards)
	if !safe {
		return t
	}
	// A band that has no card says that every customer is in the others, which is to tell each one's.
	s.emptyTells = true
	count := func(v disclosure.Values) int64 { return v[0] }
	t.Cards, t.Visits, t.Bands = &cards[0], publish(s, g.visits, Visits, count), map[string]map[string]int64{}
	for i, name := range g.bandings {
		t.Bands[name] = publish(s, g.bands[i], g.spec.Bands[name], count)
	}
	return t
}

// A side is one partner's part of a group, or the whole.
type side struct {
	rules    disclosure.Rules
	audience disclosure.Audience
	partner  disclosure.Partner
	// emptyTells says that an empty cell must be withheld even from the partner whose it is.
	emptyTells bool
}

func (s side) cell(t *disclosure.Tally) (_ disclosure.Cell, hasLines bool) {
	switch {
	case t == nil:
		return disclosure.Cell{}, false
	case s.audience == disclosure.Private:
		return t.Private(s.partner)
	}
	return t.Shared(), true
}

func (s side) total(t *disclosure.Tally) (_ disclosure.Values, safe bool) {
	c, _ := s.cell(t)
	return c.Values(), s.rules.Safe(c, s.audience)
}

// publish returns the cells that may be shown, of those that have lines and those that a reader expects.
func publish[T any](s side, b breakdown, expected []string, value func(disclosure.Values) T) map[string]T {
	shown := map[string]T{}
	var keys []string
	var cells []disclosure.Cell
	all := slices.Clone(expected)
	for key, t := range b {
		if s.audience == disclosure.Shared || t.Has(s.partner) {
			all = append(all, key)
		}
	}
	slices.Sort(all)
	for _, key := range slices.Compact(all) {
		switch c, hasLines := s.cell(b[key]); {
		case !hasLines && s.audience == disclosure.Private && !s.emptyTells:
			shown[key] = value(disclosure.Values{})
		default:
			keys, cells = append(keys, key), append(cells, c)
		}
	}
	for i, withheld := range s.rules.Withheld(cells, s.audience) {
		if !withheld {
			shown[keys[i]] = value(cells[i].Values())
		}
	}
	return shown
}
