package match

import (
	"cmp"
	"iter"
	"slices"
)

// A link joins two records, or two clusters, by position.
type link struct{ a, b int32 }

func newLink(a, b int32) link { return link{min(a, b), max(a, b)} }

func (l link) compare(other link) int {
	return cmp.Or(cmp.Compare(l.a, other.a), cmp.Compare(l.b, other.b))
}

// A partition is the clusters so far. Its records are in the order of their keys, so that a position breaks a tie in
// the same way whatever else is being clustered. A cluster is named by its first member.
type partition struct {
	*Matcher
	records []*Record
	cluster []int32
	// next chains each cluster's members from its name, and is -1 after the last.
	next []int32
	// refused lists, for a record, those that a steward said it is not.
	refused map[int32][]int32
	doubts  []Doubt
}

func newPartition(m *Matcher, records []*Record) *partition {
	p := &partition{
		Matcher: m,
		records: records,
		cluster: make([]int32, len(records)),
		next:    make([]int32, len(records)),
		refused: map[int32][]int32{},
	}
	for i := range records {
		p.cluster[i], p.next[i] = int32(i), -1
	}
	return p
}

// clustersOf returns the link between the clusters of a link's records.
func (p *partition) clustersOf(l link) link { return newLink(p.cluster[l.a], p.cluster[l.b]) }

// members yields a cluster's records.
func (p *partition) members(cluster int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i := cluster; i >= 0 && yield(i); i = p.next[i] {
		}
	}
}

// separated reports whether a steward keeps two clusters apart.
func (p *partition) separated(clusters link) bool {
	if len(p.refused) == 0 {
		return false
	}
	for i := range p.members(clusters.a) {
		if slices.ContainsFunc(p.refused[i], func(j int32) bool { return p.cluster[j] == clusters.b }) {
			return true
		}
	}
	return false
}

// compatible reports whether no constraint or decision keeps two clusters apart.
func (p *partition) compatible(clusters link) bool {
	if len(p.conflicts) == 0 && len(p.onePerSource) == 0 {
		return !p.separated(clusters)
	}
	for i := clusters.a; i >= 0; i = p.next[i] {
		if len(p.conflicts) == 0 && !p.records[i].single {
			continue
		}
		for j := clusters.b; j >= 0; j = p.next[j] {
			if p.apart(p.records[i], p.records[j]) {
				return false
			}
		}
	}
	return !p.separated(clusters)
}

func (p *partition) join(clusters link) {
	last := clusters.b
	for i := range p.members(clusters.b) {
		p.cluster[i], last = clusters.a, i
	}
	p.next[last], p.next[clusters.a] = p.next[clusters.a], clusters.b
}
