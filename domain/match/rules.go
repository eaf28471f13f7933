package match

import (
	"slices"
)

// unscored is the probability of a doubt that a rule raised.
const unscored = 0.5

// applyRule joins the clusters that one rule links. A link is dropped if it would put two conflicting records together,
// and so are links that pull one cluster towards two which conflict: taking either would be a guess.
//
// A weaker rule is expected to link neighbours that conflicts or stronger rules have told apart, so only under the
// first rule is such a link a doubt.
func (p *partition) applyRule(rule int, oversized map[Block]bool) {
	entries := make([]entry, 0, len(p.records))
	for i, r := range p.records {
		if block, ok := p.block(r, rule); ok && !oversized[block] {
			entries = append(entries, entry{block, int32(i)})
		}
	}
	var links []link
	for block := range blocksOf(entries, p.blockLimit) {
		for i, first := range block {
			for _, second := range block[:i] {
				l := newLink(first.record, second.record)
				switch clusters := p.clustersOf(l); {
				case clusters.a == clusters.b || !p.rules[rule].links(p.records[l.a], p.records[l.b]):
				case p.compatible(clusters):
					links = append(links, l)
				case rule == 0:
					p.doubt(l, unscored, CauseConflict)
				}
			}
		}
	}
	slices.SortFunc(links, link.compare)
	for _, l := range p.undisputed(links) {
		switch clusters := p.clustersOf(l); {
		case clusters.a == clusters.b:
		case p.compatible(clusters):
			p.join(clusters)
		default:
			p.doubt(l, unscored, CauseConflict)
		}
	}
}

// undisputed returns the links that no rival disputes, and doubts the others.
func (p *partition) undisputed(links []link) []link {
	// A pull is a link as one of its clusters sees it: a is that cluster and b the other.
	pulls := make([]link, 0, 2*len(links))
	for _, l := range links {
		a, b := p.cluster[l.a], p.cluster[l.b]
		pulls = append(pulls, link{a, b}, link{b, a})
	}
	slices.SortFunc(pulls, link.compare)
	disputed := map[link]bool{}
	for rivals := range runs(slices.Compact(pulls), func(x, y link) bool { return x.a == y.a }) {
		for i, x := range rivals {
			for _, y := range rivals[:i] {
				if !p.compatible(newLink(x.b, y.b)) {
					disputed[newLink(x.a, x.b)], disputed[newLink(y.a, y.b)] = true, true
				}
			}
		}
	}
	return slices.DeleteFunc(links, func(l link) bool {
		if !disputed[p.clustersOf(l)] {
			return false
		}
		p.doubt(l, unscored, CauseRival)
		return true
	})
}
