package indicator

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/disclosure"
)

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
