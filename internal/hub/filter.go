package hub

import (
	"cmp"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/index"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// An Op is how a Condition tests a value. A list passes if any member does.
type Op string

// The operators. Is and IsNot take any number of values, Present and Absent none, and the rest one.
const (
	Is Op = "is"
	// IsNot also passes a record that has no value.
	IsNot      Op = "is_not"
	Below      Op = "below"
	AtMost     Op = "at_most"
	Above      Op = "above"
	AtLeast    Op = "at_least"
	StartsWith Op = "starts_with"
	Present    Op = "present"
	Absent     Op = "absent"
)

// Ops lists every operator.
var Ops = []Op{Is, IsNot, Below, AtMost, Above, AtLeast, StartsWith, Present, Absent}

// A Condition can test a record's scope in place of an attribute.
const (
	Bottler = index.Bottler
	Branch  = index.Branch
)

// A Condition tests one attribute, as the subject sees it. A reference's values are golden IDs, or source:key.
type Condition struct {
	Attribute string
	Op        Op
	Values    []string
}

const (
	maxConditions = 20
	maxWords      = 10
	// A range that has more listings than this narrows too little to be worth reading.
	maxListings = 20_000
)

// A filter is a query's conditions, ready to run. The view's mutex is held while it is used.
type filter struct {
	*View
	entity      *config.Entity
	day         model.Date
	withRetired bool
	// candidates hold every record that passes, and others.
	candidates *roaring.Bitmap
	tests      []func(*Record) bool
	// ranges have yet to narrow the candidates.
	ranges []fieldRange
}

type fieldRange struct {
	field string
	terms index.Range
}

func (v *View) newFilter(entity *config.Entity, q Query) (f *filter, err error) {
	words := strings.Fields(q.Search)
	if len(q.Where) > maxConditions || len(words) > maxWords || len(q.Search) > 1000 {
		return nil, fail(Invalid, "a query has at most %d conditions, and %d words of 1,000 bytes in all to search for", maxConditions, maxWords)
	}
	f = &filter{View: v, entity: entity, day: q.Day, withRetired: q.WithRetired}
	if f.candidates, err = f.reachable(); err != nil {
		return nil, err
	}
	for _, condition := range q.Where {
		if err := f.addCondition(condition); err != nil {
			return nil, err
		}
	}
	for _, word := range words {
		if err := f.addWord(word); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// reachable returns the records that have ever been in one of the subject's regions.
func (f *filter) reachable() (*roaring.Bitmap, error) {
	regions := f.grants.Regions(access.Read, f.entity.Name)
	if !f.entity.Scoped() || slices.ContainsFunc(regions, access.Region.Whole) {
		return f.tx.ListedUnder(f.entity.Name, index.All, "")
	}
	// These lists are the longest there are, so they are combined in place.
	reached := roaring.New()
	for _, region := range regions {
		var within *roaring.Bitmap
		for field, values := range map[string][]string{Bottler: region.Bottlers, Branch: region.Branches} {
			if len(values) == 0 {
				continue
			}
			ids, err := f.tx.ListedUnder(f.entity.Name, field, terms(values)...)
			if err != nil {
				return nil, err
			}
			if within != nil {
				ids.And(within)
			}
			within = ids
		}
		within.Or(reached)
		reached = within
	}
	return reached, nil
}

func terms(keys []string) []string {
	cut := make([]string, len(keys))
	for i, key := range keys {
		cut[i] = index.Cut(key)
	}
	return cut
}

// indexed reports whether an attribute has lists, which are of the configuration in force.
func (f *filter) indexed(a *model.Attribute) bool {
	if a.Name == Bottler || a.Name == Branch {
		return true
	}
	now := f.config.Entity(f.entity.Name).Attributes.Named(a.Name)
	return now != nil && now.Type == a.Type && now.To == a.To && index.Indexed(now)
}

func (f *filter) text(r *Record, a *model.Attribute) string {
	switch a.Name {
	case Bottler:
		return r.Scope.Bottler
	case Branch:
		return r.Scope.Branch
	}
	return r.Value(a.Name, f.day).Text
}

func (f *filter) addCondition(c Condition) error {
	a := f.entity.Attributes.Named(c.Attribute)
	if c.Attribute == Bottler || c.Attribute == Branch {
		a = &model.Attribute{Name: c.Attribute, Type: model.TypeText}
	}
	if a == nil {
		return invalid(f.entity.Attributes.Unknown(c.Attribute))
	}
	c, err := f.storedCondition(f.entity.Name, a, c)
	if err != nil {
		return err
	}
	keys, err := f.keys(a, c)
	if err != nil {
		return err
	}
	passes, within := test(c.Op, keys)
	f.tests = append(f.tests, func(r *Record) bool {
		found := false
		for member := range index.Members(a, f.text(r, a)) {
			found = found || passes(index.Key(a, member))
		}
		return found != (c.Op == IsNot || c.Op == Absent)
	})
	if !f.indexed(a) {
		return nil
	}
	if within != nil {
		f.ranges = append(f.ranges, fieldRange{a.Name, *within})
	} else if c.Op == Is {
		ids, err := f.tx.ListedUnder(f.entity.Name, a.Name, terms(keys)...)
		f.candidates.And(ids)
		return err
	}
	return nil
}

// narrow takes the ranges' lists into account for some candidates. The lists are many, so a page that is soon full
// does better without them.
func (f *filter) narrow(candidates *roaring.Bitmap) error {
	for _, r := range f.ranges {
		// A listing takes less than half as long to read as a record.
		ids, err := f.tx.ListedWithin(f.entity.Name, r.field, r.terms, candidates, min(maxListings, 2*int(candidates.GetCardinality())))
		if err != nil {
			return err
		}
		if ids != nil {
			candidates.And(ids)
		}
	}
	return nil
}

// test returns what an operator, or its opposite for IsNot and Absent, asks of a key, and the terms that can pass.
func test(op Op, keys []string) (func(string) bool, *index.Range) {
	switch op {
	case Is, IsNot:
		return func(key string) bool { return slices.Contains(keys, key) }, nil
	case Below, AtMost:
		return func(key string) bool { return key < keys[0] || op == AtMost && key == keys[0] }, &index.Range{To: index.Cut(keys[0])}
	case Above, AtLeast:
		return func(key string) bool { return key > keys[0] || op == AtLeast && key == keys[0] }, &index.Range{From: index.Cut(keys[0]), To: index.Last}
	case StartsWith:
		return func(key string) bool { return strings.HasPrefix(key, keys[0]) }, new(index.Prefix(keys[0]))
	}
	return func(string) bool { return true }, nil
}

// keys checks a condition, and returns the keys of its values.
func (f *filter) keys(a *model.Attribute, c Condition) (keys []string, err error) {
	switch exists, among := c.Op == Present || c.Op == Absent, c.Op == Is || c.Op == IsNot; {
	case !slices.Contains(Ops, c.Op):
		return nil, invalid(model.Unknown("operator", c.Op, Ops))
	case exists && len(c.Values) > 0, !exists && !among && len(c.Values) != 1, len(c.Values) > MaxPage:
		return nil, fail(Invalid, "%s: %s cannot take %d values", a.Name, c.Op, len(c.Values))
	case !exists && a.Type == model.TypeCoordinates, !exists && !among && (a.To != "" || a.Type == model.TypeFlag),
		c.Op == StartsWith && a.Type != model.TypeText && a.Type != model.TypeList:
		return nil, fail(Invalid, "%s is %s, which %s cannot test", a.Name, a.Type, c.Op)
	}
	if a.To != "" {
		return f.referenceKeys(a, c.Values)
	}
	for _, text := range c.Values {
		if a.Type != model.TypeText && a.Type != model.TypeList {
			if text, err = notation.ReadValue(a, text); err != nil {
				return nil, fail(Invalid, "%s: %w", a.Name, err)
			}
		}
		keys = append(keys, index.Key(a, text))
	}
	return keys, nil
}

// referenceKeys returns the keys by which a reference can name some records. A key that names none stands for itself.
func (f *filter) referenceKeys(a *model.Attribute, names []string) (keys []string, err error) {
	var ids []model.GoldenID
	var references []model.Reference
	for _, name := range names {
		if id, reference := model.ParseGoldenID(a.To, name), model.ParseReference(name); id != 0 {
			ids = append(ids, id)
		} else if reference.Key != "" && slices.Contains(f.config.Sources, reference.Source) {
			references, keys = append(references, reference), append(keys, index.Key(a, name))
		} else {
			return nil, fail(Invalid, "%s: name a %s by its ID, or as source:key with one of the sources %s", a.Name, a.To, strings.Join(f.config.Sources, ", "))
		}
	}
	target, hidden := f.View.entity(a.To)
	if hidden != nil {
		return keys, nil
	}
	records, err1 := f.records(target, ids)
	matches, err2 := f.byKey(target, f.day, references)
	if err := cmp.Or(err1, err2); err != nil {
		return nil, err
	}
	for _, match := range matches {
		if match != nil {
			records = append(records, match.Record)
		}
	}
	named, err := f.keysNaming(target, slices.DeleteFunc(records, func(r *Record) bool { return r == nil }), f.day)
	for key := range named {
		keys = append(keys, key)
	}
	return keys, err
}

func (f *filter) passes(r *Record) bool {
	return !slices.ContainsFunc(f.tests, func(passes func(*Record) bool) bool { return !passes(r) })
}

// read returns the record of each ID that passes the filter, and nil for the rest.
func (f *filter) read(ids []model.GoldenID) ([]*Record, error) {
	passing := make(map[model.GoldenID]*Record, len(ids))
	err := f.tx.GoldensAt(f.revision, ids, func(version *store.Version) {
		r := f.record(f.entity, version)
		if r != nil && (f.withRetired || !r.Retired()) && f.passes(r) {
			passing[version.ID] = r
		}
	})
	records := make([]*Record, len(ids))
	for i, id := range ids {
		records[i] = passing[id]
	}
	return records, err
}

// scan passes to take, in the order of their IDs, those of some records after one that pass the filter, until take
// returns false. It reads batch of them at first, and then more at a time.
func (f *filter) scan(ids *roaring.Bitmap, after model.GoldenID, batch int, take func(*Record) bool) error {
	rest := ids.Iterator()
	for rest.AdvanceIfNeeded(uint32(after) + 1); rest.HasNext(); batch = min(2*batch, MaxPage) {
		var run []model.GoldenID
		for len(run) < batch && rest.HasNext() {
			run = append(run, model.GoldenID(rest.Next()))
		}
		records, err := f.read(run)
		if err != nil {
			return err
		}
		for _, r := range records {
			if r != nil && !take(r) {
				return nil
			}
		}
	}
	return nil
}
