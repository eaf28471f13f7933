// Package match decides which source records are the same thing. Its clusters depend only on the records and the
// configuration, never on their order, and each set of linked records can be clustered without the rest.
package match

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Block is a hash that records must share before they are compared.
type Block uint64

// A Record is a source record in the form in which it is compared.
type Record struct {
	Key model.RecordKey
	// Blocks has no repeats.
	Blocks []Block
	// single says that the record's source holds no second record of the same thing.
	single bool
	// ruled counts the Blocks that are the rules'. Those of the scored model follow.
	ruled  int32
	values []string
	profile
}

// Prepare normalises a source record. Dated attributes are compared by their newest value. A retired record still
// matches, so that its keys go on resolving, but it does not keep its successor out of the cluster.
func (m *Matcher) Prepare(source *model.SourceRecord) *Record {
	r := &Record{
		Key:    source.Identity(),
		single: source.HeldOn(model.LastDate) && slices.Contains(m.onePerSource, source.Source),
		values: make([]string, len(m.values)),
	}
	for i := range m.values {
		if text := newest(source, m.values[i].attribute); text != "" {
			r.values[i] = m.values[i].normalise(text)
		}
	}
	blocks := make([]Block, 0, 32)
	for i := range m.rules {
		if block, ok := m.block(r, i); ok {
			blocks = append(blocks, block)
		}
	}
	r.ruled = int32(len(blocks))
	if s := m.scorer; s != nil {
		r.profile = s.profile(source)
		for i := range s.blockings {
			blocks = s.appendBlocks(blocks, &r.profile, i)
		}
	}
	r.Blocks = append(make([]Block, 0, len(blocks)), blocks...)
	return r
}

func newest(source *model.SourceRecord, attribute string) string {
	if found := source.On(attribute, model.LastDate); found != nil {
		return found.Text
	}
	return ""
}

// block returns the record's block under one rule, if it has all the rule's values. Blocks are stored, so changing how
// they are computed needs a new engine version.
func (m *Matcher) block(r *Record, rule int) (Block, bool) {
	hash := uint64(rule)
	for _, i := range m.rules[rule].same {
		if r.values[i] == "" {
			return 0, false
		}
		hash = xxh3.HashStringSeed(r.values[i], hash)
	}
	return Block(hash), true
}

// BlockLimit returns the most records that a block may have and still link them.
func (m *Matcher) BlockLimit() int { return m.blockLimit }

// Linked reports whether either of two records that share a block can affect the other's cluster.
func (m *Matcher) Linked(a, b *Record) bool {
	return slices.ContainsFunc(m.rules, func(r rule) bool { return r.links(a, b) }) ||
		m.scorer != nil && m.scorer.score(a, b) >= m.scorer.review
}

func (r *rule) links(a, b *Record) bool {
	return same(a, b, r.same) && !slices.ContainsFunc(r.unless, func(i int) bool { return differ(a, b, i) })
}

// apart reports whether two records must not share a cluster.
func (m *Matcher) apart(a, b *Record) bool {
	return twins(a, b) || slices.ContainsFunc(m.conflicts, func(c conflict) bool { return c.holds(a, b) })
}

// twins reports whether two records come from one source that holds each thing once.
func twins(a, b *Record) bool { return a.single && b.single && a.Key.Source == b.Key.Source }

func (c *conflict) holds(a, b *Record) bool { return differ(a, b, c.differ) && same(a, b, c.same) }

func same(a, b *Record, values []int) bool {
	return !slices.ContainsFunc(values, func(i int) bool { return a.values[i] == "" || a.values[i] != b.values[i] })
}

func differ(a, b *Record, value int) bool {
	return a.values[value] != b.values[value] && a.values[value] != "" && b.values[value] != ""
}
