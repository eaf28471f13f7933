package match

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/nayose-mdm/nayose/domain/match/compare"
)

// A candidate is a pair of the sample that training looks at.
type candidate struct {
	link
	// blockings has a bit for each of the scorer's blockings that brings the pair together.
	blockings uint64
}

const (
	// mostBlockings is the bits of a candidate, and at least as many as are proposed.
	mostBlockings = 64
	// How many fields are tried alone, and how many two at a time.
	mostAlone  = 16
	mostPaired = 8
	// mostMeetings bounds training's work: how often, in all, two records of the sample may meet in a block.
	mostMeetings = 1_000_000
	// mostChosen bounds the blocks that the hub stores for a record.
	mostChosen = 12
)

// proposeBlockings returns each field alone, its parts, and pairs of the fields that say most about a record.
func (t *training) proposeBlockings() []blocking {
	fields := t.scorer.fields
	information, order := make([]float64, len(fields)), make([]int, len(fields))
	for i := range fields {
		order[i] = i
		for _, r := range t.records {
			if r.value(i).Text != "" {
				information[i] += fields[i].values.Bits() - float64(r.cells[i].commonness)/compare.Eighths
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(information[b], information[a]) })
	var all []blocking
	for _, i := range order[:min(len(order), mostAlone)] {
		all = append(all, blocking{[]int{i}, -1})
		if fields[i].method.HasParts() {
			all = append(all, blocking{nil, i})
		}
	}
	for n, i := range order[:min(len(order), mostPaired)] {
		for _, j := range order[:n] {
			all = append(all, blocking{[]int{j, i}, -1})
		}
	}
	return all
}

// smallestBlocks returns the blocks of each blocking, up to the size at which they have mostMeetings in all.
func (t *training) smallestBlocks() [][][]entry {
	s := t.scorer
	limit := max(int(math.Ceil(float64(t.blockLimit)*t.fraction)), 3)
	blocks := mapped(len(s.blockings), 1, func(position int) [][]entry {
		var entries []entry
		var own []Block
		for i, r := range t.records {
			own = s.appendBlocks(own[:0], &r.profile, position)
			for _, block := range own {
				entries = append(entries, entry{block, int32(i)})
			}
		}
		return slices.Collect(blocksOf(entries, limit))
	})
	meetings := map[int]int{}
	for _, block := range slices.Concat(blocks...) {
		meetings[len(block)] += len(block) * (len(block) - 1) / 2
	}
	largest := 2
	for total := meetings[2]; largest < limit && total+meetings[largest+1] <= mostMeetings; largest++ {
		total += meetings[largest+1]
	}
	for position := range blocks {
		blocks[position] = slices.DeleteFunc(blocks[position], func(block []entry) bool { return len(block) > largest })
	}
	return blocks
}

// candidates returns, in order, the labelled pairs and those that share a small block under any proposed blocking.
func (t *training) candidates(labels []Decision) []candidate {
	t.scorer.blockings = t.proposeBlockings()
	// A label is a meeting under the blocking mostBlockings.
	type meeting struct {
		other    int32
		blocking uint8
	}
	met := make([][]meeting, len(t.records))
	for position, blocks := range t.smallestBlocks() {
		for _, block := range blocks {
			for i, first := range block {
				for _, second := range block[:i] {
					l := newLink(first.record, second.record)
					met[l.a] = append(met[l.a], meeting{l.b, uint8(position)})
				}
			}
		}
	}
	for _, label := range labels {
		if l := newLink(int32(label.A), int32(label.B)); l.a != l.b {
			met[l.a] = append(met[l.a], meeting{l.b, mostBlockings})
		}
	}
	return inStretches(len(met), 512, func(from, to int) (found []candidate) {
		for a := from; a < to; a++ {
			slices.SortFunc(met[a], func(x, y meeting) int { return cmp.Compare(x.other, y.other) })
			for run := range runs(met[a], func(x, y meeting) bool { return x.other == y.other }) {
				c, labelled := candidate{link: link{int32(a), run[0].other}}, false
				for _, m := range run {
					c.blockings, labelled = c.blockings|1<<m.blocking, labelled || m.blocking == mostBlockings
				}
				if labelled || !twins(t.records[c.a], t.records[c.b]) {
					found = append(found, c)
				}
			}
		}
		return found
	})
}

// chooseBlocks returns few blockings that between them find nearly all the likely matches, at a bounded cost.
func (t *training) chooseBlocks(candidates []candidate, chances []float64) []Blocking {
	const leastGain = 0.0002
	var chosen []Blocking
	var taken uint64
	total := 0.0
	for _, chance := range chances {
		total += chance
	}
	// A match is worth this many comparisons, and more where there are so few records that time does not matter.
	all := float64(len(t.records)) / t.fraction
	worth := max(100, 3e8/all)
	for len(chosen) < mostChosen {
		var gain, cost [mostBlockings]float64
		for i, c := range candidates {
			if c.blockings&taken != 0 {
				continue
			}
			for rest := c.blockings; rest != 0; rest &= rest - 1 {
				position := bits.TrailingZeros64(rest)
				gain[position] += chances[i]
				cost[position]++
			}
		}
		best, bestProfit := -1, total*leastGain
		if chosen == nil {
			// Records that arrive later must be compared by something.
			best = 0
		}
		for position := range t.scorer.blockings {
			if profit := gain[position] - cost[position]/worth; profit > bestProfit {
				best, bestProfit = position, profit
			}
		}
		if best < 0 {
			break
		}
		taken |= 1 << best
		var b Blocking
		for _, i := range t.scorer.blockings[best].same {
			b.Same = append(b.Same, t.scorer.fields[i].name)
		}
		if part := t.scorer.blockings[best].part; part >= 0 {
			b.Part = t.scorer.fields[part].name
		}
		chosen = append(chosen, b)
	}
	return chosen
}
