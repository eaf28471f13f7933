package forecast

// popularity is how each product sells against the average column of the machines that have it. It is an empirical
// Bayes estimate: a product is drawn towards its peers, and they towards their season, so a new one starts from theirs.
type popularity struct {
	products []Product
	of       []float32
	sales    []tally
}

type tally struct{ units, expected float64 }

func (t *tally) add(other tally) {
	t.units, t.expected = t.units+other.units, t.expected+other.expected
}

func (t tally) ratio(prior float64) float64 { return credible(t.units, t.expected, prior, pooledUnits) }

func newPopularity(products []Product) *popularity {
	p := &popularity{products, make([]float32, len(products)), make([]tally, len(products))}
	p.endDay()
	return p
}

func (p *popularity) endDay() {
	seasons, peers, keep := make([]tally, len(p.products)), make([]tally, len(p.products)), float64(fading(1, halfLife))
	for i, product := range p.products {
		seasons[product.Season].add(p.sales[i])
		peers[product.Peers].add(p.sales[i])
	}
	for i, product := range p.products {
		p.of[i] = float32(p.sales[i].ratio(peers[product.Peers].ratio(seasons[product.Season].ratio(1))))
		p.sales[i] = tally{p.sales[i].units * keep, p.sales[i].expected * keep}
	}
}
