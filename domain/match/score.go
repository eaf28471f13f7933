package match

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/nayose-mdm/nayose/domain/match/compare"
	"github.com/nayose-mdm/nayose/domain/match/learn"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A profile holds a record's scored fields end to end, which keeps a million of them small and cheap to collect.
type profile struct {
	text  string
	terms []compare.Term
	cells []cell
}

// A cell says where one field's text and terms end, and how common its value is.
type cell struct {
	text, terms uint32
	commonness  uint8
}

func (p *profile) value(field int) compare.Value {
	var start cell
	if field > 0 {
		start = p.cells[field-1]
	}
	end := p.cells[field]
	return compare.Value{Text: p.text[start.text:end.text], Terms: p.terms[start.terms:end.terms]}
}

// read returns the field's text as the source has it.
func (f *field) read(source *model.SourceRecord) string {
	text := newest(source, f.attribute)
	for _, attribute := range f.with {
		text += " " + newest(source, attribute)
	}
	return text
}

// clean returns the text that is compared.
func (f *field) clean(text string) string {
	if text = f.normalise(strings.ReplaceAll(text, model.ListSeparator, " ")); text == "" {
		return ""
	}
	return f.method.Clean(text, len(f.steps) > 0)
}

// A memo holds what was made of common values, such as makers and dates, which most records repeat.
type memo [1 << 14]atomic.Pointer[remembered]

type remembered struct {
	written string
	compare.Value
	commonness uint8
}

// profile is safe for concurrent use.
func (s *scorer) profile(source *model.SourceRecord) profile {
	cells, text, terms := make([]cell, len(s.fields)), make([]byte, 0, 512), make([]compare.Term, 0, 128)
	for i := range s.fields {
		f := &s.fields[i]
		raw := f.read(source)
		slot := &f.memo[xxh3.HashString(raw)%uint64(len(f.memo))]
		if known := slot.Load(); known != nil && known.written == raw {
			text, terms = append(text, known.Text...), append(terms, known.Terms...)
			cells[i] = cell{uint32(len(text)), uint32(len(terms)), known.commonness}
			continue
		}
		clean, start := f.clean(raw), len(terms)
		text, terms = append(text, clean...), f.method.AppendTerms(terms, clean, &f.terms)
		cells[i] = cell{uint32(len(text)), uint32(len(terms)), f.values.Commonness(clean)}
		if f.values.Lists(clean) && slot.Load() == nil {
			value := compare.Value{Text: strings.Clone(clean), Terms: append([]compare.Term(nil), terms[start:]...)}
			slot.Store(&remembered{strings.Clone(raw), value, cells[i].commonness})
		}
	}
	return profile{string(text), append([]compare.Term(nil), terms...), cells}
}

// appendBlocks appends a profile's distinct blocks under one blocking. Blocks are stored, so changing how they are
// computed needs a new engine version.
func (s *scorer) appendBlocks(blocks []Block, p *profile, position int) []Block {
	b, hash := &s.blockings[position], ^uint64(position)
	for _, i := range b.same {
		text := p.value(i).Text
		if text == "" {
			return blocks
		}
		hash = xxh3.HashStringSeed(text, hash)
	}
	if b.part < 0 {
		return append(blocks, Block(hash))
	}
	f := &s.fields[b.part]
	salt := xxh3.HashStringSeed("part", hash)
	for _, part := range f.method.AppendParts(nil, p.value(b.part), &f.terms) {
		if block := Block(part*spread ^ salt); !slices.Contains(blocks, block) {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func (s *scorer) observe(a, b *profile, field int) learn.Observation {
	return learn.Observation{
		Similarity: s.fields[field].method.Compare(a.value(field), b.value(field)),
		Commonness: max(a.cells[field].commonness, b.cells[field].commonness),
	}
}

// weigh adds the weights of an observation to a sum.
func (f *field) weigh(sum *evidence, o learn.Observation) {
	for class := range f.curves {
		sum[class] += f.curves[class].weigh(o)
	}
}

func (s *scorer) prior(a, b *Record) (e evidence) {
	for class, p := range s.priors {
		e[class] = p.of(a, b)
	}
	return e
}

func (s *scorer) evidence(a, b *Record) evidence {
	sum := s.prior(a, b)
	for i := range s.fields {
		s.fields[i].weigh(&sum, s.observe(&a.profile, &b.profile, i))
	}
	return sum
}

// score returns the log odds that two records are the same thing.
func (s *scorer) score(a, b *Record) weight { return s.evidence(a, b).score() }
