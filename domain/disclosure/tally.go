package disclosure

import "maps"

// Values are up to three measures that add up, such as an amount and a count. The first is never left unused.
type Values [3]int64

// Plus returns the sums.
func (v Values) Plus(other Values) Values {
	for i := range v {
		v[i] += other[i]
	}
	return v
}

// A Partner is a number for one business that contributes.
type Partner int32

// A Card is a number for one customer. Zero is an unknown one, who hides nobody.
type Card int64

// A Cell is what the rules need to know of one figure. The zero Cell is empty.
type Cell struct {
	shares map[Partner]Values
	// cards is no more than the cards that are unknown to any reader, and top no less than any card's share.
	cards int
	top   Values
}

// Values returns what would be published of the cell.
func (c Cell) Values() (sum Values) {
	for _, share := range c.shares {
		sum = sum.Plus(share)
	}
	return sum
}

// absorb makes the cell the union of both. Their cards may be the same ones, so it assumes the worst.
func (c *Cell) absorb(other Cell) {
	if c.cards, c.top = max(c.cards, other.cards), c.top.Plus(other.top); c.shares == nil {
		c.shares = maps.Clone(other.shares)
		return
	}
	for partner, share := range other.shares {
		c.shares[partner] = c.shares[partner].Plus(share)
	}
}

// A Tally adds up one cell's lines, for all partners and for each. Each card's lines must come together, so that it need
// remember no card. The zero Tally is empty.
type Tally struct {
	all      purse
	partners map[Partner]*purse
}

// A purse adds up lines, and notes how they are spread over cards.
type purse struct {
	sum, top, running Values
	card              Card
	cards             int
}

func (p *purse) add(card Card, v Values) {
	if p.sum = p.sum.Plus(v); card == 0 {
		return
	}
	if card != p.card {
		p.settle()
	}
	p.card, p.running = card, p.running.Plus(v)
}

// settle ends the current card. One whose payments were all refunded hides nobody.
func (p *purse) settle() {
	if p.running[0] > 0 {
		p.cards++
	}
	for i, n := range p.running {
		p.top[i] = max(p.top[i], abs(n))
	}
	p.running = Values{}
}

// Add adds a line.
func (t *Tally) Add(partner Partner, card Card, v Values) {
	own := t.partners[partner]
	if own == nil {
		if own = new(purse); t.partners == nil {
			t.partners = map[Partner]*purse{}
		}
		t.partners[partner] = own
	}
	t.all.add(card, v)
	own.add(card, v)
}

// Has reports whether a partner has a line in it.
func (t *Tally) Has(partner Partner) bool { return t.partners[partner] != nil }

// Shared returns the cell of all partners. No line may be added afterwards.
func (t *Tally) Shared() Cell {
	t.all.settle()
	c := Cell{shares: make(map[Partner]Values, len(t.partners)), cards: t.all.cards, top: t.all.top}
	for partner, own := range t.partners {
		own.settle()
		c.shares[partner], c.cards = own.sum, min(c.cards, t.all.cards-own.cards)
	}
	return c
}

// Private returns one partner's cell, and whether it has any line in it. No line may be added afterwards.
func (t *Tally) Private(partner Partner) (Cell, bool) {
	own := t.partners[partner]
	if own == nil {
		return Cell{}, false
	}
	own.settle()
	return Cell{map[Partner]Values{partner: own.sum}, own.cards, own.top}, true
}
