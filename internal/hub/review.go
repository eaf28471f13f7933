package hub

import (
	"cmp"
	"slices"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/match"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Doubt is two golden records that may be one.
type Doubt struct {
	A, B        *Record
	Probability float64
	// Cause is rival (another link is as good), conflict (a constraint forbids a strong link) or score.
	Cause string
	// Comparison is of the two source records that raised it.
	Comparison Comparison
}

// Review returns a page of an entity's review queue: the nearest to an even chance first and, for a subject that may see
// it, those with the most money at stake. Next is the offset of the following page, or zero after the last. Offsets
// count only the doubts that the subject sees, so that they tell nothing of the others.
func (v *View) Review(entityName string, offset, limit int) (doubts []Doubt, next int, err error) {
	if err := checkLimit(limit); err != nil {
		return nil, 0, err
	}
	offset = max(offset, 0)
	err = v.eachDoubt(entityName, offset, limit+1, func(d Doubt) bool {
		if len(doubts) == limit {
			next = offset + limit
			return false
		}
		doubts = append(doubts, d)
		return true
	})
	return doubts, next, err
}

// eachDoubt passes the doubts that the subject sees, less the first few, to take for as long as it wants more. It reads
// about as many as are expected to be wanted, and more at a time if those do not do.
func (v *View) eachDoubt(entityName string, skip, expected int, take func(Doubt) bool) error {
	entity, err := v.entity(entityName)
	if err := cmp.Or(err, v.steward(entityName)); err != nil {
		return err
	}
	weighted, read := v.seesEveryStake(entity), 0
	if v.readsEverything() && v.wholly(access.Steward, access.Target{Entity: entityName, Source: model.Steward}) {
		read, skip = skip, 0
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	for wanted := min(min(skip, MaxPage)+expected, MaxPage); ; wanted = min(2*wanted, MaxPage) {
		stored, err := v.tx.Doubts(entityName, weighted, read, wanted)
		if err != nil {
			return err
		}
		found, err := v.doubts(entity, stored)
		for _, d := range found {
			if skip--; skip < 0 && !take(d) {
				return err
			}
		}
		if read += len(stored); err != nil || len(stored) < wanted {
			return err
		}
	}
}

// seesEveryStake reports whether the subject sees the money at stake, from every source, wherever it may be a steward.
func (v *View) seesEveryStake(entity *config.Entity) bool {
	stake := entity.Attributes.Named(entity.Spec.Stake)
	// The nil scope meets a denial in any region, and a blank name stands for every bottler or branch.
	scopes := []*model.Scope{nil}
	orBlank := func(names []string) []string {
		if len(names) == 0 {
			return []string{""}
		}
		return names
	}
	for _, region := range v.grants.Regions(access.Steward, entity.Name) {
		for _, bottler := range orBlank(region.Bottlers) {
			for _, branch := range orBlank(region.Branches) {
				scopes = append(scopes, scopeOf(entity, model.Scope{Bottler: bottler, Branch: branch}))
			}
		}
	}
	return stake != nil && !slices.ContainsFunc(scopes, func(scope *model.Scope) bool {
		return slices.ContainsFunc(v.config.Sources, func(source string) bool {
			return !v.grants.Allows(access.Read, access.Target{Entity: entity.Name, Source: source, Scope: scope, Attribute: stake})
		})
	})
}

// doubts returns those doubts whose two records the subject may decide on, and of which it sees all that matching
// reads. Otherwise a doubt's presence and place in the queue would tell of hidden values.
func (v *View) doubts(entity *config.Entity, stored []store.Doubt) (doubts []Doubt, err error) {
	var ids []model.RecordID
	for _, d := range stored {
		ids = append(ids, d.RecordA, d.RecordB)
	}
	var goldens []model.GoldenID
	if err := v.tx.Records(ids, func(r store.Record) { goldens = append(goldens, r.Golden) }); err != nil {
		return nil, err
	}
	records, err := v.records(entity, goldens)
	sides := map[model.RecordID]side{}
	for _, record := range records {
		if record != nil && record.seesAllMatched() &&
			v.grants.Allows(access.Steward, access.Target{Entity: entity.Name, Source: model.Steward, Scope: scopeOf(entity, record.Scope)}) {
			for _, s := range record.sides() {
				sides[s.member.ID] = s
			}
		}
	}
	for _, d := range stored {
		if a, b := sides[d.RecordA], sides[d.RecordB]; a.member != nil && b.member != nil {
			doubts = append(doubts, Doubt{a.record, b.record, d.Probability, d.Cause, compare(a, b)})
		}
	}
	return doubts, err
}

// seesAllMatched reports whether no part of a comparison with any of the record's source records is withheld.
func (r *Record) seesAllMatched() bool {
	return !slices.ContainsFunc(r.version.Members, func(m *model.SourceRecord) bool {
		return !m.Alias && compare(side{r, m}, side{r, m}).Withheld
	})
}

// A side is a visible source record in its golden record.
type side struct {
	record *Record
	member *model.SourceRecord
}

func (r *Record) sides() (sides []side) {
	for _, member := range r.version.Members {
		if r.seesMember(member) {
			sides = append(sides, side{r, member})
		}
	}
	return sides
}

// A Comparison explains, field by field, why two source records are or are not linked.
type Comparison struct {
	A, B model.CrosswalkEntry
	match.Explanation
	// Withheld says that parts rest on attributes which the subject may not see, and are left out.
	Withheld bool
	// Decision is "same" or "apart" where a steward's Act outranks all the rest.
	Decision string
	Act      model.ActID
}

func compare(a, b side) Comparison {
	entity := a.record.entity
	c := Comparison{A: a.record.entry(a.member), B: b.record.entry(b.member)}
	c.Explanation = entity.Matcher.Explain(entity.Matcher.Prepare(a.member), entity.Matcher.Prepare(b.member))
	hidden := func(attribute string) bool {
		i := entity.Position(attribute)
		return !a.record.class.Sees(i, a.member.Source) || !b.record.class.Sees(i, b.member.Source)
	}
	withheld := func(reason match.Reason) bool { return slices.ContainsFunc(reason.Attributes, hidden) }
	fields := len(c.Fields)
	c.Fields = slices.DeleteFunc(c.Fields, func(field match.FieldComparison) bool { return hidden(field.Attribute) })
	c.Rules, c.Conflicts, c.Withheld = slices.DeleteFunc(c.Rules, withheld), slices.DeleteFunc(c.Conflicts, withheld), len(c.Fields) < fields
	if c.Score == nil {
		return c
	}
	if slices.ContainsFunc(c.Score.Attributes, hidden) {
		// Even a visible field's weight depends on what the others make of the pair.
		c.Score, c.Withheld = nil, true
		for i := range c.Fields {
			c.Fields[i].Weight = 0
		}
		return c
	}
	c.Fields = append(c.Fields, c.Score.Pooled...)
	return c
}

// Explain compares each pair of a record's source records or, given another record, each of its with each of the
// other's. It returns at most MaxPage pairs.
func (v *View) Explain(record, other *Record) (comparisons []Comparison, err error) {
	these, those := record.sides(), record.sides()
	within := other == nil || other.ID == record.ID
	if !within {
		if those = other.sides(); other.entity != record.entity {
			return nil, fail(Invalid, "%s and %s cannot be compared", record.ID, other.ID)
		}
	}
	var ids []model.RecordID
	for _, s := range these {
		ids = append(ids, s.member.ID)
	}
	v.mutex.Lock()
	decisions, err := v.tx.Decisions(record.Entity, ids)
	v.mutex.Unlock()
	decided := map[[2]model.RecordID]store.Decision{}
	for _, d := range decisions {
		decided[[2]model.RecordID{d.RecordID, d.OtherID}] = d
	}
	for i, a := range these {
		for j, b := range those {
			if within && j <= i || len(comparisons) == MaxPage {
				continue
			}
			c, d := compare(a, b), decided[[2]model.RecordID{a.member.ID, b.member.ID}]
			c.Decision, c.Act = string(d.Kind), d.ActID
			comparisons = append(comparisons, c)
		}
	}
	return comparisons, err
}

// Backlog counts the doubts in the subject's review queue of an entity.
func (v *View) Backlog(entity string) (Figure[int], error) {
	_, err := v.entity(entity)
	if err := cmp.Or(err, v.steward(entity)); err != nil {
		return Figure[int]{}, err
	}
	return figure(v, "backlog "+entity, func(v *View) (n int, err error) {
		err = v.eachDoubt(entity, 0, MaxPage, func(Doubt) bool { n++; return true })
		return n, err
	})
}
