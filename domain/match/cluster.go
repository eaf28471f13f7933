package match

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// A Decision is a steward's word that two records, by position, are or are not the same thing. It outranks every rule
// and constraint. Where decisions contradict each other, "not the same" wins.
type Decision struct {
	A, B int
	Same bool
}

// A Result names records by their positions.
type Result struct {
	// Clusters, and the members of each, are in the order of their keys.
	Clusters [][]int
	// Doubts are in the order of their records' keys, and there is at most one for a pair of clusters.
	Doubts []Doubt
}

// A Doubt is a pair of records, in different clusters, that a steward should review. A has the lesser key.
type Doubt struct {
	A, B int
	// Probability is that the two are the same thing. It is one half for a rule's link, which has no score.
	Probability float64
	// Cause is CauseRival, CauseConflict or CauseScore.
	Cause string
}

// The causes of doubt.
const (
	CauseRival    = "rival"    // another link is as good, and both cannot hold
	CauseConflict = "conflict" // the link is strong, but a constraint forbids it
	CauseScore    = "score"    // the evidence is enough for review, but not for a link
)

// Cluster partitions records, which must have distinct keys and include every record that is Linked to one of them or
// shares a decision with one. Oversized holds the blocks that pass the limit among all the entity's records; it may be
// nil when these are all.
//
// Decisions apply first, then rules in their order, then scores.
func (m *Matcher) Cluster(records []*Record, oversized map[Block]bool, decisions []Decision) Result {
	given := keyOrder(records)
	sorted, rank := make([]*Record, len(records)), make([]int32, len(records))
	for i, position := range given {
		sorted[i], rank[position] = records[position], int32(i)
	}
	p := newPartition(m, sorted)
	p.applyDecisions(decisions, rank)
	for rule := range m.rules {
		p.applyRule(rule, oversized)
	}
	if m.scorer != nil {
		p.applyScores(p.scoredLinks(oversized))
	}
	return Result{p.clusters(given), p.openDoubts(given)}
}

// keyOrder returns positions in the order of the records' keys. It sorts copies of the keys' starts, which lie together
// in memory as the records do not.
func keyOrder(records []*Record) []int {
	type start struct {
		source   string
		key      [8]byte
		position int
	}
	starts := make([]start, len(records))
	for i, r := range records {
		starts[i] = start{source: r.Key.Source, position: i}
		copy(starts[i].key[:], r.Key.Key)
	}
	slices.SortFunc(starts, func(a, b start) int {
		if a.source != b.source {
			return cmp.Compare(a.source, b.source)
		}
		if a.key != b.key {
			return cmp.Compare(binary.BigEndian.Uint64(a.key[:]), binary.BigEndian.Uint64(b.key[:]))
		}
		return records[a.position].Key.Compare(records[b.position].Key)
	})
	positions := make([]int, len(starts))
	for i, s := range starts {
		positions[i] = s.position
	}
	return positions
}

func (p *partition) applyDecisions(decisions []Decision, rank []int32) {
	var links []link
	for _, d := range decisions {
		if a, b := rank[d.A], rank[d.B]; d.Same {
			links = append(links, newLink(a, b))
		} else {
			p.refused[a], p.refused[b] = append(p.refused[a], b), append(p.refused[b], a)
		}
	}
	slices.SortFunc(links, link.compare)
	for _, l := range links {
		if clusters := p.clustersOf(l); clusters.a != clusters.b && !p.separated(clusters) {
			p.join(clusters)
		}
	}
}

// clusters returns the clusters with each record at its given position.
func (p *partition) clusters(given []int) [][]int {
	var clusters [][]int
	all := make([]int, 0, len(given))
	for first, cluster := range p.cluster {
		if int(cluster) != first {
			continue
		}
		start := len(all)
		for i := range p.members(cluster) {
			all = append(all, int(i))
		}
		members := all[start:len(all):len(all)]
		slices.Sort(members)
		for i, member := range members {
			members[i] = given[member]
		}
		clusters = append(clusters, members)
	}
	return clusters
}

func (p *partition) doubt(l link, probability float64, cause string) {
	p.doubts = append(p.doubts, Doubt{int(l.a), int(l.b), probability, cause})
}

// openDoubts returns the likeliest doubt of each pair of clusters, with each record at its given position. A doubt is
// settled if its records came together after all, if a steward separated them, or if other links have since made
// their clusters conflict.
func (p *partition) openDoubts(given []int) []Doubt {
	records := func(d Doubt) link { return link{int32(d.A), int32(d.B)} }
	doubts := slices.DeleteFunc(p.doubts, func(d Doubt) bool {
		clusters := p.clustersOf(records(d))
		return clusters.a == clusters.b || p.separated(clusters) || d.Cause != CauseConflict && !p.compatible(clusters)
	})
	slices.SortFunc(doubts, func(x, y Doubt) int {
		return cmp.Or(p.clustersOf(records(x)).compare(p.clustersOf(records(y))), cmp.Compare(y.Probability, x.Probability),
			records(x).compare(records(y)), cmp.Compare(x.Cause, y.Cause))
	})
	doubts = slices.CompactFunc(doubts, func(x, y Doubt) bool { return p.clustersOf(records(x)) == p.clustersOf(records(y)) })
	slices.SortFunc(doubts, func(x, y Doubt) int { return records(x).compare(records(y)) })
	for i, d := range doubts {
		doubts[i].A, doubts[i].B = given[d.A], given[d.B]
	}
	return doubts
}
