package match

import (
	"cmp"
	"slices"

	"github.com/nayose-mdm/nayose/domain/match/compare"
)

const (
	// rivalMargin is how far a link must lead another with which it cannot hold.
	rivalMargin = bit * 3 / 4
	// groupMargin is the further evidence that joins two groups, where a mistake costs many records.
	groupMargin = bit
	// conflictMargin is the further evidence that makes a link worth review although a constraint forbids it.
	conflictMargin = 7 * bit
	// mostCompared is how many members speak for a cluster, so that a link costs the same however large that is.
	mostCompared = 8
	// rounds is how often a link is tried. Other links can remove its rival, or add to its evidence.
	rounds = 3
)

type scoredLink struct {
	link
	weight weight
}

// scoredLinks returns the links between clusters that are worth review or more.
func (p *partition) scoredLinks(oversized map[Block]bool) []scoredLink {
	// Taking a share of the blocks at a time keeps the sort's memory small.
	shares := 1 + len(p.records)/200_000
	x := newIndex(len(p.records), inStretches(shares, 1, func(share, _ int) (members []int32) {
		entries := make([]entry, 0, len(p.records))
		for i, r := range p.records {
			for _, block := range r.Blocks[r.ruled:] {
				if int(block&0xffff)*shares>>16 == share && !oversized[block] {
					entries = append(entries, entry{block, int32(i)})
				}
			}
		}
		for block := range blocksOf(entries, p.blockLimit) {
			members = appendMembers(members, block)
		}
		return members
	}))
	order := x.blockOrder()
	return inStretches(len(order), 512, func(from, to int) (links []scoredLink) {
		var others []int32
		for _, a := range order[from:to] {
			others = x.later(a, others)
			for _, b := range others {
				if p.cluster[a] == p.cluster[b] {
					continue
				}
				if w := p.scorer.score(p.records[a], p.records[b]); w >= p.scorer.review {
					links = append(links, scoredLink{link{a, b}, w})
				}
			}
		}
		return links
	})
}

// applyScores works on each connected set of links apart, since none can affect another.
func (p *partition) applyScores(links []scoredLink) {
	root := slices.Clone(p.cluster)
	find := func(i int32) int32 {
		for ; root[i] != i; i = root[i] {
			root[i] = root[root[i]]
		}
		return i
	}
	for _, l := range links {
		root[find(l.a)] = find(l.b)
	}
	for i, others := range p.refused {
		for _, j := range others {
			root[find(i)] = find(j)
		}
	}
	entries := make([]entry, len(links))
	for i, l := range links {
		entries[i] = entry{Block(find(l.a)) * spread, int32(i)}
	}
	sets := slices.Collect(runs(grouped(entries), sameBlock))
	first := slices.Repeat([]int32{-1}, len(p.records))
	p.doubts = append(p.doubts, inStretches(len(sets), 256, func(from, to int) []Doubt {
		g := linkage{partition: *p, first: first, scores: map[[2]link]weight{}}
		g.doubts = nil
		for _, set := range sets[from:to] {
			g.links = g.links[:0]
			for _, e := range set {
				g.links = append(g.links, links[e.record])
			}
			g.follow()
		}
		return g.doubts
	})...)
}

// A linkage is a partition, with doubts of its own, and one connected set of links.
type linkage struct {
	partition
	links []scoredLink
	// first and following chain each record's links, strongest first. An end is twice a link's position, plus one for
	// its second record. The last end is followed by -1.
	first, following []int32
	// scores holds group scores under the clusters and their second members, which change with every join.
	scores map[[2]link]weight
}

// follow joins clusters along the links, strongest first, and doubts those that it could not follow.
func (g *linkage) follow() {
	slices.SortFunc(g.links, func(x, y scoredLink) int { return cmp.Or(cmp.Compare(y.weight, x.weight), x.compare(y.link)) })
	g.following = slices.Grow(g.following[:0], 2*len(g.links))[:2*len(g.links)]
	for i, l := range slices.Backward(g.links) {
		for side, record := range [2]int32{l.a, l.b} {
			end := int32(2*i + side)
			g.following[end], g.first[record] = g.first[record], end
		}
	}
	open := slices.Clone(g.links)
	for round := 1; round <= rounds; round++ {
		open = slices.DeleteFunc(open, func(l scoredLink) bool {
			clusters := g.clustersOf(l.link)
			if clusters.a == clusters.b {
				return true
			}
			if !g.compatible(clusters) {
				// A record that has found its match elsewhere explains the conflict away.
				if l.weight >= g.scorer.link+conflictMargin && g.alone(clusters.a) && g.alone(clusters.b) {
					g.doubt(l.link, l.weight.probability(), CauseConflict)
				}
				return true
			}
			cause, w := g.objection(l, clusters)
			if cause == "" {
				g.join(clusters)
			} else if round == rounds && w >= g.scorer.review {
				g.doubt(l.link, w.probability(), cause)
			}
			return cause == ""
		})
	}
}

func (p *partition) alone(cluster int32) bool { return p.next[cluster] < 0 }

// objection returns the cause, if any, not to join two compatible clusters along a link, and their score.
func (g *linkage) objection(l scoredLink, clusters link) (cause string, w weight) {
	w, needed := l.weight, g.scorer.link
	if !g.alone(clusters.a) || !g.alone(clusters.b) {
		w = g.groupScore(clusters)
	}
	if !g.alone(clusters.a) && !g.alone(clusters.b) {
		needed += groupMargin
	}
	switch {
	case w < needed:
		return CauseScore, w
	case g.hasRival(clusters.a, clusters.b, l.weight) || g.hasRival(clusters.b, clusters.a, l.weight):
		return CauseRival, w
	}
	return "", w
}

// hasRival reports whether a cluster is drawn about as strongly to another as to its partner, and cannot have both:
// they conflict or, if it is one record that would bridge them, they are plainly different things.
func (g *linkage) hasRival(cluster, partner int32, w weight) bool {
	for i, n := cluster, 0; i >= 0 && n < mostCompared; i, n = g.next[i], n+1 {
		for end := g.first[i]; end >= 0 && g.links[end/2].weight > w-rivalMargin; end = g.following[end] {
			l := g.links[end/2]
			rival := g.cluster[l.a+l.b-i]
			if rival == cluster || rival == partner {
				continue
			}
			both, own := newLink(partner, rival), newLink(cluster, rival)
			exclusive := !g.compatible(both) || g.alone(cluster) && !g.alone(partner) && !g.alone(rival) && g.groupScore(both) < g.scorer.review
			if exclusive && g.compatible(own) && g.groupScore(own) >= g.scorer.link {
				return true
			}
		}
	}
	return false
}

func (g *linkage) groupScore(clusters link) weight {
	key := [2]link{clusters, {g.next[clusters.a], g.next[clusters.b]}}
	w, known := g.scores[key]
	if !known {
		w = g.scoreWholes(clusters)
		g.scores[key] = w
	}
	return w
}

// scoreWholes scores two clusters field by field, so that what one member lacks another can supply, and one odd member
// cannot chain them. Each field weighs halfway between its closest pair and the mean of its pairs.
func (p *partition) scoreWholes(clusters link) weight {
	speakers := func(cluster int32, records []*Record) []*Record {
		for i := cluster; i >= 0 && len(records) < mostCompared; i = p.next[i] {
			records = append(records, p.records[i])
		}
		return records
	}
	as, bs := speakers(clusters.a, make([]*Record, 0, mostCompared)), speakers(clusters.b, make([]*Record, 0, mostCompared))
	s := p.scorer
	total := s.prior(as[0], bs[0])
	for _, a := range as {
		for _, b := range bs {
			if prior := s.prior(a, b); prior[matches] > total[matches] {
				total = prior
			}
		}
	}
	for field := range s.fields {
		var sum, best evidence
		var count weight
		closest := compare.Missing
		for _, a := range as {
			for _, b := range bs {
				if o := s.observe(&a.profile, &b.profile, field); o.Similarity != compare.Missing {
					var e evidence
					s.fields[field].weigh(&e, o)
					if o.Similarity > closest {
						best, closest = e, o.Similarity
					}
					for class, w := range e {
						sum[class] += w
					}
					count++
				}
			}
		}
		for class := range total {
			total[class] += (best[class] + sum[class]/max(count, 1)) / 2
		}
	}
	return total.score()
}
