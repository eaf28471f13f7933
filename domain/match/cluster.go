package match

import (
	"cmp"
	"slices"
)

// Cluster partitions records, which must include every record that is Linked to one of them. Oversized holds the blocks
// that pass the limit among all the entity's records; it may be nil when these are all. Each cluster lists positions in
// records, in the order of their keys.
//
// Rules apply in their order. A link is dropped if it would put two conflicting records together, and so are links
// that pull one cluster towards two which conflict: taking either would be a guess.
func (m *Matcher) Cluster(records []*Record, oversized map[Block]bool) [][]int {
	p := newPartition(m, records)
	for rule := range m.rules {
		p.applyRule(rule, oversized)
	}
	clusters := slices.DeleteFunc(p.members, func(members []int) bool { return members == nil })
	for _, members := range clusters {
		slices.SortFunc(members, func(a, b int) int { return records[a].Key.Compare(records[b].Key) })
	}
	return clusters
}

// A partition is the clusters so far. Each is named by the position of its member with the least key.
type partition struct {
	*Matcher
	records []*Record
	cluster []int
	members [][]int
}

func newPartition(m *Matcher, records []*Record) *partition {
	p := &partition{m, records, make([]int, len(records)), make([][]int, len(records))}
	alone := make([]int, len(records))
	for i := range records {
		p.cluster[i], alone[i] = i, i
		p.members[i] = alone[i : i+1 : i+1]
	}
	return p
}

// A link joins two records, by position.
type link struct{ a, b int }

func (p *partition) applyRule(rule int, oversized map[Block]bool) {
	type entry struct {
		block  Block
		record int
	}
	entries := make([]entry, 0, len(p.records))
	for i, r := range p.records {
		if block, ok := p.block(r, rule); ok && !oversized[block] {
			entries = append(entries, entry{block, i})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.block, b.block) })
	rivals := map[int][]int{}
	for start, end := 0, 0; start < len(entries); start = end {
		for end < len(entries) && entries[end].block == entries[start].block {
			end++
		}
		if end-start > p.blockLimit {
			continue
		}
		for i, first := range entries[start:end] {
			for _, second := range entries[start+i+1 : end] {
				a, b := p.cluster[first.record], p.cluster[second.record]
				if a != b && p.rules[rule].links(p.records[first.record], p.records[second.record]) && p.compatible(a, b) {
					rivals[a], rivals[b] = append(rivals[a], b), append(rivals[b], a)
				}
			}
		}
	}
	p.joinAll(p.undisputed(rivals))
}

// undisputed returns the links between clusters that no rival disputes. Rivals lists each cluster's neighbours.
func (p *partition) undisputed(rivals map[int][]int) []link {
	disputed := map[link]bool{}
	for cluster, neighbours := range rivals {
		slices.Sort(neighbours)
		neighbours = slices.Compact(neighbours)
		rivals[cluster] = neighbours
		for i, a := range neighbours {
			for _, b := range neighbours[:i] {
				if !p.compatible(a, b) {
					disputed[p.ordered(cluster, a)], disputed[p.ordered(cluster, b)] = true, true
				}
			}
		}
	}
	var links []link
	for cluster, neighbours := range rivals {
		for _, other := range neighbours {
			if cluster < other {
				if l := p.ordered(cluster, other); !disputed[l] {
					links = append(links, l)
				}
			}
		}
	}
	return links
}

// ordered returns the link between two records with the lesser key first.
func (p *partition) ordered(a, b int) link {
	if p.records[a].Key.Compare(p.records[b].Key) > 0 {
		return link{b, a}
	}
	return link{a, b}
}

// joinAll applies links of equal strength in the order of their keys.
func (p *partition) joinAll(links []link) {
	slices.SortFunc(links, func(x, y link) int {
		if x.a != y.a {
			return p.records[x.a].Key.Compare(p.records[y.a].Key)
		}
		return p.records[x.b].Key.Compare(p.records[y.b].Key)
	})
	for _, l := range links {
		if a, b := p.cluster[l.a], p.cluster[l.b]; a != b && p.compatible(a, b) {
			p.join(p.ordered(a, b))
		}
	}
}

func (p *partition) compatible(a, b int) bool {
	for _, i := range p.members[a] {
		for _, j := range p.members[b] {
			if p.apart(p.records[i], p.records[j]) {
				return false
			}
		}
	}
	return true
}

func (p *partition) join(l link) {
	for _, i := range p.members[l.b] {
		p.cluster[i] = l.a
	}
	p.members[l.a], p.members[l.b] = append(p.members[l.a], p.members[l.b]...), nil
}
