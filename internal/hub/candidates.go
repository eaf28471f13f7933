package hub

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/match"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// An Outcome says what a new record would be to an existing one.
type Outcome string

// The outcomes.
const (
	// Linked joins it.
	Linked Outcome = "linked"
	// Duplicate would be linked or doubted, but that its source holds each thing once and has this under another key.
	Duplicate Outcome = "duplicate"
	// Doubted goes to the review queue with it.
	Doubted Outcome = "doubted"
)

var outcomes = []Outcome{Linked, Duplicate, Doubted}

// A Candidate is a golden record that a new source record matches.
type Candidate struct {
	Record  *Record
	Outcome Outcome
	// Comparisons have the new record as A, and each of the golden record's source records as B.
	Comparisons []Comparison
}

// Candidates returns the records, surest first, that a new one with these values would match. Its source may be blank.
// The answer is the one that the hub would give if it held only what the subject sees.
func (v *View) Candidates(entityName, source string, values map[string]string) ([]Candidate, error) {
	entity, err := v.entity(entityName)
	if err != nil {
		return nil, err
	}
	if source != "" && !slices.Contains(v.config.Sources, source) {
		return nil, invalid(model.Unknown("source", source, v.config.Sources))
	}
	record := &model.SourceRecord{Reference: model.Reference{Source: source}}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		attribute := entity.Attributes.Named(name)
		if attribute == nil {
			return nil, invalid(entity.Attributes.Unknown(name))
		}
		text := strings.TrimSpace(values[name])
		if text == "" {
			continue
		}
		if text, err = readValue(attribute, text); err != nil {
			return nil, err
		}
		record.Values = append(record.Values, model.Value{Attribute: name, Text: text})
	}
	if record.Values, err = v.storedValues(entity, record.Values); err != nil {
		return nil, err
	}
	return v.candidatesOf(entity, record)
}

// A neighbour is a visible source record, prepared from its visible values alone.
type neighbour struct {
	side
	prepared *match.Record
}

func neighbourOf(s side) neighbour {
	visible, attributes := *s.member, s.record.entity.Attributes
	visible.Values = slices.DeleteFunc(slices.Clone(visible.Values), func(value model.Value) bool {
		return !s.record.class.Sees(attributes.Index(value.Attribute), visible.Source)
	})
	return neighbour{s, s.record.entity.Matcher.Prepare(&visible)}
}

// A neighbourhood is the golden records to which a new record has a link, ready to be clustered with it.
type neighbourhood struct {
	matcher *match.Matcher
	members []neighbour
	// decisions hold each golden record together, and those apart that a steward separated.
	decisions []match.Decision
	oversized map[match.Block]bool
}

func (v *View) candidatesOf(entity *config.Entity, record *model.SourceRecord) ([]Candidate, error) {
	probe := entity.Matcher.Prepare(record)
	v.mutex.Lock()
	n, err := v.neighbourhood(entity, probe)
	v.mutex.Unlock()
	if err != nil {
		return nil, err
	}
	found, sourceless := n.outcomes(probe), *record
	sourceless.Source = ""
	for id := range n.outcomes(entity.Matcher.Prepare(&sourceless)) {
		if found[id] != Linked && slices.ContainsFunc(n.members, func(m neighbour) bool {
			return m.record.ID == id && m.member.Source == record.Source && m.member.HeldOn(model.LastDate)
		}) {
			found[id] = Duplicate
		}
	}
	var candidates []Candidate
	for _, m := range n.members {
		if found[m.record.ID] == "" {
			continue
		}
		if len(candidates) == 0 || candidates[len(candidates)-1].Record != m.record {
			candidates = append(candidates, Candidate{Record: m.record, Outcome: found[m.record.ID]})
		}
		last := &candidates[len(candidates)-1]
		last.Comparisons = append(last.Comparisons, m.compare(record.Reference, probe))
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int {
		return cmp.Compare(slices.Index(outcomes, a.Outcome), slices.Index(outcomes, b.Outcome))
	})
	return candidates, nil
}

func (m neighbour) compare(name model.Reference, probe *match.Record) Comparison {
	entity := m.record.entity
	c := Comparison{A: model.CrosswalkEntry{Reference: name}, B: m.record.entry(m.member), Explanation: entity.Matcher.Explain(probe, m.prepared)}
	if c.Score != nil {
		c.Fields = append(c.Fields, c.Score.Pooled...)
	}
	fields := len(c.Fields)
	c.Fields = slices.DeleteFunc(c.Fields, func(field match.FieldComparison) bool {
		return !m.record.class.Sees(entity.Position(field.Attribute), m.member.Source)
	})
	c.Withheld = len(c.Fields) < fields
	return c
}

func (v *View) neighbourhood(entity *config.Entity, probe *match.Record) (*neighbourhood, error) {
	n := &neighbourhood{matcher: entity.Matcher, oversized: map[match.Block]bool{}}
	linked := map[model.GoldenID]*Record{}
	for _, block := range probe.Blocks {
		members, err := v.block(entity, block)
		if err != nil {
			return nil, err
		}
		// The new record would be one more.
		n.oversized[block] = len(members) >= n.matcher.BlockLimit()
		for _, m := range members {
			if !n.oversized[block] && n.matcher.Linked(probe, m.prepared) {
				linked[m.record.version.ID] = m.record
			}
		}
	}
	positions := map[model.RecordID]int{}
	for _, id := range slices.Sorted(maps.Keys(linked)) {
		for i, s := range linked[id].sides() {
			if positions[s.member.ID] = len(n.members); i > 0 {
				n.decisions = append(n.decisions, match.Decision{A: len(n.members) - 1, B: len(n.members), Same: true})
			}
			n.members = append(n.members, neighbourOf(s))
		}
	}
	if len(linked) < 2 {
		return n, nil
	}
	decisions, err := v.tx.Decisions(entity.Name, slices.Collect(maps.Keys(positions)))
	for _, d := range decisions {
		a, hasA := positions[d.RecordID]
		if b, hasB := positions[d.OtherID]; hasA && hasB && d.Kind == store.Apart {
			n.decisions = append(n.decisions, match.Decision{A: a, B: b})
		}
	}
	return n, err
}

// block returns the records whose visible values put them in a block, or enough of them to reach the limit. Hidden ones
// do not count towards it, since that would tell of them.
func (v *View) block(entity *config.Entity, block match.Block) (members []neighbour, err error) {
	var goldens []model.GoldenID
	err = v.tx.Look([]store.Hash{store.BlockHash(entity.Name, block)}, func(_ store.Lookup, id model.GoldenID) { goldens = append(goldens, id) })
	slices.Sort(goldens)
	for ids := range slices.Chunk(slices.Compact(goldens), entity.Matcher.BlockLimit()) {
		if err != nil || len(members) >= entity.Matcher.BlockLimit() {
			break
		}
		var records []*Record
		records, err = v.records(entity, ids)
		for _, record := range slices.DeleteFunc(records, func(r *Record) bool { return r == nil }) {
			for _, s := range record.sides() {
				if m := neighbourOf(s); slices.Contains(m.prepared.Blocks, block) {
					members = append(members, m)
				}
			}
		}
	}
	return members, err
}

// outcomes clusters a new record with its neighbours, and returns the IDs of those that it joins or puts in doubt.
func (n *neighbourhood) outcomes(probe *match.Record) map[string]Outcome {
	records, own := make([]*match.Record, len(n.members), len(n.members)+1), len(n.members)
	for i, m := range n.members {
		records[i] = m.prepared
	}
	result := n.matcher.Cluster(append(records, probe), n.oversized, n.decisions)
	cluster := result.Clusters[slices.IndexFunc(result.Clusters, func(c []int) bool { return slices.Contains(c, own) })]
	found := map[string]Outcome{}
	for _, doubt := range result.Doubts {
		if slices.Contains(cluster, doubt.A) {
			found[n.members[doubt.B].record.ID] = Doubted
		} else if slices.Contains(cluster, doubt.B) {
			found[n.members[doubt.A].record.ID] = Doubted
		}
	}
	for _, i := range cluster {
		if i != own {
			found[n.members[i].record.ID] = Linked
		}
	}
	return found
}
