package model

// A KeyMap is a map by references, whatever their leading zeros. It holds keys of digits in a NumberMap, which is several
// times as fast as a map by Reference. The zero KeyMap is empty.
type KeyMap[V any] struct{ sources []sourceKeys[V] }

type sourceKeys[V any] struct {
	source  string
	numbers NumberMap[V]
	texts   map[string]V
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
		return keys.numbers.Get(number)
	}
	value, found = keys.texts[CanonicalKey(key.Key)]
	return value, found
}

// Has reports whether a key has a value.
func (m *KeyMap[V]) Has(key Reference) bool {
	_, found := m.Get(key)
	return found
}

// Set gives a key a value.
func (m *KeyMap[V]) Set(key Reference, value V) {
	keys := m.of(key.Source)
	if keys == nil {
		m.sources = append(m.sources, sourceKeys[V]{source: key.Source, texts: map[string]V{}})
		keys = &m.sources[len(m.sources)-1]
	}
	if number := keyNumber(key.Key); number != 0 {
		keys.numbers.Set(number, value)
	} else {
		keys.texts[CanonicalKey(key.Key)] = value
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
