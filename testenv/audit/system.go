package audit

// prime is the modulus of the arithmetic, which is so exact. Every equation starts with coefficients of 1 and -1.
const prime = 1<<31 - 1

// A row is a linear combination of numbered unknowns, with no zero in it.
type row map[int]int64

func (r row) subtract(other row, times int64) {
	for unknown, coefficient := range other {
		if r[unknown] = (r[unknown] + (prime-times)*coefficient) % prime; r[unknown] == 0 {
			delete(r, unknown)
		}
	}
}

// A system has the combinations whose values are known, in echelon form, by their greatest unknowns.
type system map[int]row

// reduce takes from a row all that is known, by Gaussian elimination, and returns its greatest unknown, or zero if none is left.
func (s system) reduce(r row) (pivot int) {
	for {
		pivot = 0
		for unknown := range r {
			pivot = max(pivot, unknown)
		}
		known := s[pivot]
		if known == nil {
			return pivot
		}
		r.subtract(known, r[pivot]*inverse(known[pivot])%prime)
	}
}

func (s system) add(r row) {
	if pivot := s.reduce(r); pivot != 0 {
		s[pivot] = r
	}
}

func (s system) implies(r row) bool { return s.reduce(r) == 0 }

// inverse is by Fermat's little theorem.
func inverse(n int64) int64 {
	result := int64(1)
	for power := prime - 2; power > 0; power, n = power/2, n*n%prime {
		if power%2 == 1 {
			result = result * n % prime
		}
	}
	return result
}
