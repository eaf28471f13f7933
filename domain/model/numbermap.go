package model

import (
	"math/bits"
	"math/rand/v2"
)

// A NumberMap is a map by numbers other than zero. It finds one by a single read of memory, where Go's map takes three,
// and those reads are most of what a million lookups cost. The zero NumberMap is empty.
type NumberMap[V any] struct {
	// slots are a power of two, of which under three quarters are used.
	slots []numberSlot[V]
	used  int
}

type numberSlot[V any] struct {
	number uint64
	value  V
}

// numberSeed keeps a source from sending keys that collide.
var numberSeed = rand.Uint64()

// slot returns the one that holds a number or, if none does, the free one that would.
func (m *NumberMap[V]) slot(number uint64) *numberSlot[V] {
	const odd = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(number^numberSeed, odd)
	high, low = bits.Mul64(high^low, odd)
	for i := high ^ low; ; i++ {
		if s := &m.slots[i&uint64(len(m.slots)-1)]; s.number == number || s.number == 0 {
			return s
		}
	}
}

// Get returns a number's value, and whether it has one.
func (m *NumberMap[V]) Get(number uint64) (value V, found bool) {
	if m.used == 0 {
		return value, false
	}
	s := m.slot(number)
	return s.value, s.number != 0
}

// Set gives a number a value.
func (m *NumberMap[V]) Set(number uint64, value V) {
	m.Grow(1)
	s := m.slot(number)
	if s.number == 0 {
		m.used++
	}
	*s = numberSlot[V]{number, value}
}

// Grow makes room for n more numbers.
func (m *NumberMap[V]) Grow(n int) {
	needed := (m.used + n) * 4 / 3
	if needed < len(m.slots) {
		return
	}
	old := m.slots
	m.slots = make([]numberSlot[V], 1<<bits.Len(uint(needed)))
	for _, s := range old {
		if s.number != 0 {
			*m.slot(s.number) = s
		}
	}
}
