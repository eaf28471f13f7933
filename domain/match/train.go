package match

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/nayose-mdm/nayose/domain/match/compare"
	"github.com/nayose-mdm/nayose/domain/match/learn"
	"github.com/nayose-mdm/nayose/domain/model"
)

// Records gives access to source records that need not all be in memory as such. It is safe for concurrent use.
type Records interface {
	Len() int
	Key(i int) model.RecordKey
	// Record may build the record in the buffer.
	Record(i int, buffer *model.SourceRecord) *model.SourceRecord
}

type recordSlice []*model.SourceRecord

func (s recordSlice) Len() int                                                { return len(s) }
func (s recordSlice) Key(i int) model.RecordKey                               { return s[i].Identity() }
func (s recordSlice) Record(i int, _ *model.SourceRecord) *model.SourceRecord { return s[i] }

// PrepareAll prepares records on every processor.
func (m *Matcher) PrepareAll(records Records) []*Record {
	return inStretches(records.Len(), 1024, func(from, to int) []*Record {
		var buffer model.SourceRecord
		prepared := make([]*Record, 0, to-from)
		for i := from; i < to; i++ {
			prepared = append(prepared, m.Prepare(records.Record(i, &buffer)))
		}
		return prepared
	})
}

// ErrNothingToLearn is Train's error for records of which no two have a value to compare.
var ErrNothingToLearn = errors.New("training needs at least two records with values to compare; load some first")

// Train learns a scored model from records with distinct keys, whatever their order. It needs no labels, and takes
// those that it is given as certain. If the spec already has scored fields, they keep their attributes, normalisers and
// kinds, the thresholds stay, and all else is learned afresh; otherwise each attribute's kind is inferred.
func Train(spec Spec, attributes model.Attributes, records []*model.SourceRecord, labels []Decision) (*Scored, error) {
	return TrainOn(spec, attributes, recordSlice(records), labels)
}

// How many records training reads, and how many random pairs show it what strangers look like.
const (
	mostSampled = 60_000
	randomPairs = 40_000
)

// A training is a sample, prepared under the fields that are being learned.
type training struct {
	*Matcher
	scored  *Scored
	records []*Record
	// fraction is the sample's share of all records.
	fraction float64
}

// TrainOn is Train for records in any form. It reads only a sample of many.
func TrainOn(spec Spec, attributes model.Attributes, records Records, labels []Decision) (*Scored, error) {
	sample, labels := sampleOf(records, labels)
	scored := &Scored{Link: 0.5, Review: 0.1}
	if spec.Scored != nil && len(spec.Scored.Fields) > 0 {
		scored.Link, scored.Review = cmp.Or(spec.Scored.Link, scored.Link), cmp.Or(spec.Scored.Review, scored.Review)
		for _, f := range spec.Scored.Fields {
			scored.Fields = append(scored.Fields, Field{Name: f.Name, From: f.From, With: f.With, As: f.As, Ignore: f.Ignore, Kind: f.Kind})
		}
	} else {
		scored.Fields = inferFields(spec, attributes, sample)
	}
	if len(sample) < 2 || len(scored.Fields) == 0 {
		return nil, ErrNothingToLearn
	}
	spec.Scored = scored
	m, err := Compile(spec, attributes, spec.OnePerSource)
	if err != nil {
		return nil, err
	}
	t := training{Matcher: m, scored: scored, fraction: float64(len(sample)) / float64(records.Len())}
	if err := t.prepare(sample); err != nil {
		return nil, err
	}
	candidates := t.candidates(labels)
	learned, chances := learn.Fit(t.evidence(candidates, labels))
	scored.adopt(learned)
	scored.Blocks = t.chooseBlocks(candidates, chances)
	return scored, nil
}

// sampleOf returns the records whose keys hash lowest, in the order of those hashes, then any others that labels name.
// Every pair is as likely to be in it as any other, so shares of pairs hold for the whole. It returns the labels with
// positions in the sample.
func sampleOf(records Records, labels []Decision) ([]*model.SourceRecord, []Decision) {
	hashed := func(i int) entry {
		key := records.Key(i)
		return entry{Block(xxh3.HashStringSeed(key.Key, xxh3.HashStringSeed(key.Source, uint64(key.From)))), int32(i)}
	}
	labelled := map[int]int{}
	for _, label := range labels {
		labelled[label.A], labelled[label.B] = 0, 0
	}
	var chosen []entry
	highest := math.MaxUint64 / Block(max(records.Len(), mostSampled)) * mostSampled
	for i := range records.Len() {
		e := hashed(i)
		if _, ok := labelled[i]; ok || e.block <= highest || records.Len() <= mostSampled {
			chosen = append(chosen, e)
		}
	}
	slices.SortFunc(chosen, func(a, b entry) int {
		if a.block != b.block {
			return cmp.Compare(a.block, b.block)
		}
		return records.Key(int(a.record)).Compare(records.Key(int(b.record)))
	})
	sample := make([]*model.SourceRecord, len(chosen))
	for i, e := range chosen {
		sample[i] = records.Record(int(e.record), new(model.SourceRecord))
		if _, ok := labelled[int(e.record)]; ok {
			labelled[int(e.record)] = i
		}
	}
	moved := make([]Decision, len(labels))
	for i, label := range labels {
		moved[i] = Decision{labelled[label.A], labelled[label.B], label.Same}
	}
	return sample, moved
}

// prepare counts the frequencies of each field, and then prepares the sample under them.
func (t *training) prepare(sample []*model.SourceRecord) error {
	s := t.scorer
	failures := mapped(len(s.fields), 1, func(j int) error {
		f, declared := &s.fields[j], &t.scored.Fields[j]
		written, values, present := map[string]int{}, map[string]int{}, 0
		for _, source := range sample {
			written[f.read(source)]++
		}
		for raw, n := range written {
			if text := f.clean(raw); text != "" {
				values[text] += n
				present += n
			}
		}
		declared.Values = compare.Summarise(values, present, t.fraction)
		if f.method.HasTerms() {
			terms := map[string]int{}
			for text, n := range values {
				f.method.CountTerms(terms, text, n)
			}
			declared.Terms = compare.Summarise(terms, present, t.fraction)
		}
		return f.compileFrequencies(*declared)
	})
	t.records = t.PrepareAll(recordSlice(sample))
	return cmp.Or(failures...)
}

func (t *training) evidence(candidates []candidate, labels []Decision) *learn.Evidence {
	e := &learn.Evidence{Fraction: t.fraction}
	for i := range t.scorer.fields {
		f := &t.scorer.fields[i]
		e.Fields = append(e.Fields, learn.Field{Kind: t.scored.Fields[i].Kind, Steps: f.method.Steps, Rarity: f.values.Bits()})
	}
	var sources []string
	for _, r := range t.records {
		if !slices.Contains(sources, r.Key.Source) {
			sources = append(sources, r.Key.Source)
		}
		e.Records = append(e.Records, learn.Record{Source: slices.Index(sources, r.Key.Source), Single: r.single})
	}
	find := func(l link) (int, bool) {
		return slices.BinarySearchFunc(candidates, l, func(c candidate, l link) int { return c.compare(l) })
	}
	links := make([]link, len(candidates))
	for i, c := range candidates {
		links[i] = c.link
	}
	e.Candidates = t.observe(links)
	for _, label := range labels {
		if i, ok := find(newLink(int32(label.A), int32(label.B))); ok && !label.Same {
			e.Candidates[i].Label = learn.Different
		} else if ok && e.Candidates[i].Label == learn.Unknown {
			e.Candidates[i].Label = learn.Same
		}
	}
	random := rand.NewPCG(1, 1)
	links = nil
	for range min(randomPairs, 4*len(t.records)*len(t.records)) {
		n := uint64(len(t.records))
		if l := newLink(int32(random.Uint64()%n), int32(random.Uint64()%n)); l.a != l.b && !twins(t.records[l.a], t.records[l.b]) {
			links = append(links, l)
		}
	}
	e.Random = t.observe(links)
	for i, l := range links {
		_, e.Random[i].Candidate = find(l)
	}
	return e
}

func (t *training) observe(links []link) []learn.Pair {
	width := len(t.scorer.fields)
	all := make([]learn.Observation, len(links)*width)
	return mapped(len(links), 2048, func(i int) learn.Pair {
		l, row := links[i], all[i*width:][:width]
		for j := range row {
			row[j] = t.scorer.observe(&t.records[l.a].profile, &t.records[l.b].profile, j)
		}
		return learn.Pair{A: l.a, B: l.b, Fields: row}
	})
}

// adopt takes a learned model's weights, to a hundredth of a bit.
func (s *Scored) adopt(learned learn.Model) {
	round := func(bits float64) float64 { return weightOf(bits).bits() }
	prior := func(c learn.Class) Prior { return Prior{round(c.Prior), round(c.Prior + c.SameSource)} }
	weights := func(c learn.Curve) Weights {
		w := Weights{Same: round(c.Same), Common: round(c.Common)}
		for _, bits := range c.Similar {
			w.Similar = append(w.Similar, round(bits))
		}
		return w
	}
	s.Prior = prior(learned.Match)
	for _, class := range learned.Neighbours {
		s.Neighbours = append(s.Neighbours, prior(class))
	}
	for i := range s.Fields {
		f := &s.Fields[i]
		f.Weights = weights(learned.Match.Fields[i])
		for _, class := range learned.Neighbours {
			f.Neighbours = append(f.Neighbours, weights(class.Fields[i]))
		}
	}
}
