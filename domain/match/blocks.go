package match

import (
	"cmp"
	"iter"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// An entry says that a record, by position, is in a block.
type entry struct {
	block  Block
	record int32
}

func sameBlock(a, b entry) bool { return a.block == b.block }

// spread is odd, so multiplying by it turns distinct numbers into distinct blocks, and it scatters them like hashes.
const spread = 0x9e3779b97f4a7c15

// blocksOf yields the blocks that have from two to limit records, in no order that means anything.
func blocksOf(entries []entry, limit int) iter.Seq[[]entry] {
	return func(yield func([]entry) bool) {
		for block := range runs(grouped(entries), sameBlock) {
			if len(block) > 1 && len(block) <= limit && !yield(block) {
				return
			}
		}
	}
}

// grouped returns entries sorted by block. Blocks are hashes, so their top bits deal them into small, even piles.
func grouped(entries []entry) []entry {
	width := min(max(bits.Len(uint(len(entries)))-4, 0), 16)
	ends := make([]int32, 1<<width+1)
	for _, e := range entries {
		ends[e.block>>(64-width)+1]++
	}
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	sorted := make([]entry, len(entries))
	for _, e := range entries {
		pile := e.block >> (64 - width)
		sorted[ends[pile]] = e
		ends[pile]++
	}
	start := int32(0)
	for _, end := range ends {
		slices.SortFunc(sorted[start:end], func(a, b entry) int { return cmp.Compare(a.block, b.block) })
		start = end
	}
	return sorted
}

// An index lists the records that share a block with each record.
type index struct {
	// members holds each block's records in rising order, and then -1.
	members []int32
	// places holds, from starts[record] to starts[record+1], where a record stands in members.
	places, starts []int32
}

func appendMembers(members []int32, block []entry) []int32 {
	start := len(members)
	for _, e := range block {
		members = append(members, e.record)
	}
	slices.Sort(members[start:])
	return append(members, -1)
}

func newIndex(records int, members []int32) *index {
	x := &index{members: members, starts: make([]int32, records+2)}
	for _, record := range x.members {
		if record >= 0 {
			x.starts[record+2]++
		}
	}
	for i := 2; i < len(x.starts); i++ {
		x.starts[i] += x.starts[i-1]
	}
	x.places = make([]int32, x.starts[records+1])
	for place, record := range x.members {
		if record >= 0 {
			x.places[x.starts[record+1]] = int32(place)
			x.starts[record+1]++
		}
	}
	return x
}

// blockOrder returns the records that are in any block, with those of one block together: compared in that order, they
// are still in the processor's cache.
func (x *index) blockOrder() (records []int32) {
	seen := make([]bool, len(x.starts))
	for _, record := range x.members {
		if record >= 0 && !seen[record] {
			seen[record], records = true, append(records, record)
		}
	}
	return records
}

// later returns, in order and in the buffer, the later records that share a block with one.
func (x *index) later(record int32, buffer []int32) []int32 {
	buffer = buffer[:0]
	for _, place := range x.places[x.starts[record]:x.starts[record+1]] {
		for place++; x.members[place] >= 0; place++ {
			buffer = append(buffer, x.members[place])
		}
	}
	slices.Sort(buffer)
	return slices.Compact(buffer)
}

// runs yields each longest stretch of items that are alike.
func runs[Item any](items []Item, alike func(a, b Item) bool) iter.Seq[[]Item] {
	return func(yield func([]Item) bool) {
		for start, end := 0, 0; start < len(items); start = end {
			for end++; end < len(items) && alike(items[start], items[end]); end++ {
			}
			if !yield(items[start:end]) {
				return
			}
		}
	}
}

// inStretches divides the numbers below n into stretches, works on them on every processor, and returns their results
// in order.
func inStretches[Item any](n, stretch int, work func(from, to int) []Item) []Item {
	if n <= stretch {
		return work(0, n)
	}
	results := make([][]Item, (n+stretch-1)/stretch)
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(results); i = int(next.Add(1)) - 1 {
				results[i] = work(i*stretch, min((i+1)*stretch, n))
			}
		})
	}
	workers.Wait()
	return slices.Concat(results...)
}

// mapped returns what work gives for each number below n, using every processor.
func mapped[Item any](n, stretch int, work func(int) Item) []Item {
	items := make([]Item, n)
	inStretches(n, stretch, func(from, to int) []struct{} {
		for i := from; i < to; i++ {
			items[i] = work(i)
		}
		return nil
	})
	return items
}
