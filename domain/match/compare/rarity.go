package compare

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"
)

// Frequencies say how common a field's values, or its terms, were in training.
type Frequencies struct {
	// How many records were counted.
	Records int `yaml:"records"`
	// How many other records share, on average, one that is not listed.
	Unlisted float64 `yaml:"unlisted"`
	// How many records had each of the commonest.
	Counts map[string]int `yaml:"counts,omitempty,flow"`
}

const (
	// MaxListed is the most counts that Frequencies may list.
	MaxListed = 4000
	// leastListed keeps out what one thing's own duplicates could account for.
	leastListed = 3
)

// Summarise lists the commonest of counts, which came from a number of records that were a fraction of all.
func Summarise(counts map[string]int, records int, fraction float64) *Frequencies {
	var common []int
	for _, n := range counts {
		if n >= leastListed {
			common = append(common, n)
		}
	}
	least := leastListed
	if len(common) > MaxListed {
		slices.Sort(common)
		least = common[len(common)-MaxListed-1] + 1
	}
	f := &Frequencies{Records: max(records, 1), Counts: map[string]int{}}
	holders, others := 1, 0
	for text, n := range counts {
		if n >= least {
			f.Counts[text] = n
		} else {
			holders, others = holders+n, others+n*(n-1)
		}
	}
	if holders == 1 && len(common) > 0 {
		others = slices.Min(common) - 1
	}
	f.Unlisted = math.Ceil(100*max(float64(others)/float64(holders), fraction)) / 100
	return f
}

// A Rarity is Frequencies ready for use. The zero Rarity finds everything equally rare.
type Rarity struct {
	// listed is a hash table, a power of two long and mostly empty, of hashes whose last byte is replaced by the rarity.
	// It is read for every term of every record, and a map takes three times as long.
	listed   []uint64
	unlisted uint8
}

// Eighths is how many units of rarity make a bit.
const Eighths = 8

// Compile checks the frequencies, which may be nil.
func (f *Frequencies) Compile() (Rarity, error) {
	if f == nil {
		return Rarity{}, nil
	}
	if f.Records < 1 || !(f.Unlisted > 0 && f.Unlisted <= float64(f.Records)) {
		return Rarity{}, errors.New("records must be at least 1, and unlisted above 0 and at most records")
	}
	if len(f.Counts) > MaxListed {
		return Rarity{}, fmt.Errorf("counts lists %d, and the limit is %d; leave out the rarest", len(f.Counts), MaxListed)
	}
	rarity := func(others float64) uint8 {
		return uint8(min(math.Round(Eighths*math.Log2(float64(f.Records)/others)), math.MaxUint8))
	}
	r := Rarity{make([]uint64, 4<<bits.Len(uint(len(f.Counts)))), rarity(f.Unlisted)}
	for _, text := range slices.Sorted(maps.Keys(f.Counts)) {
		n := f.Counts[text]
		if n < 2 || n > f.Records {
			return Rarity{}, fmt.Errorf("the count of %q is %d, but must be from 2 to records", text, n)
		}
		hash := xxh3.HashString(text)
		*r.slot(hash) = hash&^0xff | uint64(min(rarity(float64(n-1)), r.unlisted))
	}
	return r, nil
}

// slot returns where a hash is listed, or the empty place where it would be.
func (r *Rarity) slot(hash uint64) *uint64 {
	for i := hash >> 32; ; i++ {
		if slot := &r.listed[i&uint64(len(r.listed)-1)]; *slot == 0 || *slot>>8 == hash>>8 {
			return slot
		}
	}
}

func (r *Rarity) of(hash uint64) uint8 {
	if r.listed != nil {
		if slot := *r.slot(hash); slot != 0 {
			return uint8(slot)
		}
	}
	return r.unlisted
}

// Bits returns the rarity of an unlisted value.
func (r *Rarity) Bits() float64 { return float64(r.unlisted) / Eighths }

// Lists reports whether a value is among the commonest.
func (r *Rarity) Lists(text string) bool {
	return r.listed != nil && *r.slot(xxh3.HashString(text)) != 0
}

// Commonness returns how many times, in Eighths, the frequency of an unlisted value must double to reach this one's.
func (r *Rarity) Commonness(text string) uint8 { return r.unlisted - r.of(xxh3.HashString(text)) }

// A Term is a word or an n-gram: 24 bits of its hash above 8 of its rarity.
type Term uint32

func (t Term) weight() int { return int(t&0xff) + 1 }

// HasTerms reports whether the kind compares values by their terms.
func (m *Method) HasTerms() bool { return m.split != nil }

// CountTerms adds the number of records that have a cleaned text to the count of each of its distinct terms.
func (m *Method) CountTerms(counts map[string]int, text string, records int) {
	terms := make([]string, 0, 64)
	m.split(text, func(term string) { terms = append(terms, term) })
	slices.SortFunc(terms, cmp.Compare)
	for _, term := range slices.Compact(terms) {
		counts[term] += records
	}
}

// AppendTerms appends the terms of a cleaned text.
func (m *Method) AppendTerms(terms []Term, text string, rarity *Rarity) []Term {
	switch {
	case text != "" && m.measure != nil:
		return m.measure(terms, text)
	case m.split == nil:
		return terms
	}
	start := len(terms)
	m.split(text, func(term string) {
		hash := xxh3.HashString(term)
		terms = append(terms, Term(hash)<<8|Term(rarity.of(hash)))
	})
	if m.ordered {
		return terms
	}
	slices.Sort(terms[start:])
	return terms[:start+len(slices.Compact(terms[start:]))]
}
