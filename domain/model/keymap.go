package model

import (
	"math/bits"
	"math/rand/v2"
)

// A KeyMap is a map by references, whatever their leading zeros. It finds a key of digits by one read of memory, where a
// map by Reference takes four, and those reads are most of what a million lookups cost. The zero KeyMap is empty.
type KeyMap[V any] struct{ sources []sourceKeys[V] }

type sourceKeys[V any] struct {
	source string
	// slots are a power of two, of which under three quarters are used.
	slots []keySlot[V]
	used  int
	texts map[string]V
}

// A keySlot holds a key's keyNumber, or zero if it is free.
type keySlot[V any] struct {
	number uint64
	value  V
}

// keySeed keeps a source from sending keys that collide.
var keySeed = rand.Uint64()

// slot returns the one that holds a number or, if none does, the free one that would.
func (k *sourceKeys[V]) slot(number uint64) *keySlot[V] {
	const odd = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(number^keySeed, odd)
	high, low = bits.Mul64(high^low, odd)
	for i := high ^ low; ; i++ {
		if s := &k.slots[i&uint64(len(k.slots)-1)]; s.number == number || s.number == 0 {
			return s
		}
	}
}

func (m *KeyMap[V]) of(source string) *sourceKeys[V] {
	for i := range m.sources {
		if m.sources[i].source == source {
			return &m.sources[i]
		}
	}
	return nil
}

// Get returns a key's value, and whether it has one.
func (m *KeyMap[V]) Get(key Reference) (value V, found bool) {
	keys := m.of(key.Source)
	if keys == nil {
		return value, false
	}
	if number := keyNumber(key.Key); number != 0 {
		s := keys.slot(number)
		return s.value, s.number != 0
	}
	value, found = keys.texts[CanonicalKey(key.Key)]
	return value, found
}

// Set gives a key a value.
func (m *KeyMap[V]) Set(key Reference, value V) {
	keys := m.of(key.Source)
	if keys == nil {
		m.sources = append(m.sources, sourceKeys[V]{source: key.Source, slots: make([]keySlot[V], 8), texts: map[string]V{}})
		keys = &m.sources[len(m.sources)-1]
	}
	number := keyNumber(key.Key)
	if number == 0 {
		keys.texts[CanonicalKey(key.Key)] = value
		return
	}
	s := keys.slot(number)
	if s.number == 0 {
		keys.used++
	}
	if *s = (keySlot[V]{number, value}); 4*keys.used < 3*len(keys.slots) {
		return
	}
	old := keys.slots
	keys.slots = make([]keySlot[V], 2*len(old))
	for _, s := range old {
		if s.number != 0 {
			*keys.slot(s.number) = s
		}
	}
}

// keyNumber returns the value of a key that is all digits, at most 19 after its leading zeros, and zero for any other.
func keyNumber(key string) (n uint64) {
	for i := range len(key) {
		digit := key[i] - '0'
		if digit > 9 || n >= 1e18 {
			return 0
		}
		n = n*10 + uint64(digit)
	}
	return n
}
