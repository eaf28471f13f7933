package sample

import "math/rand/v2"

// dice is the one source of chance, so that a seed decides every byte.
type dice struct{ *rand.Rand }

// newDice returns dice that owe nothing to those of any other stream.
func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) percent(n int) bool { return d.IntN(100) < n }

// between includes both ends.
func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func pick[T any](d dice, from []T) T { return from[d.IntN(len(from))] }

func shuffled[T any](d dice, items []T) []*T {
	order := make([]*T, len(items))
	for i, at := range d.Perm(len(items)) {
		order[i] = &items[at]
	}
	return order
}

// numbers hands out the numbers of a range, each once and in no order. A range must be far larger than its use.
type numbers struct {
	dice      dice
	low, high int
	taken     map[int]bool
}

func (d dice) numbers(low, high int) numbers {
	return numbers{d, low, high, map[int]bool{}}
}

func (n numbers) next() int {
	for {
		if number := n.dice.between(n.low, n.high); n.take(number) {
			return number
		}
	}
}

// take claims a number and says whether it was free.
func (n numbers) take(number int) bool {
	if n.taken[number] {
		return false
	}
	n.taken[number] = true
	return true
}
