package hub

import (
	"cmp"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/index"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Page asks for records in the order of their IDs.
type Page struct {
	// After is the ID of the last record of the page before, or blank.
	After       string
	Limit       int
	WithRetired bool
}

// Referrers are a page of the records that name one target.
type Referrers struct {
	Records []*Record
	More    bool
}

// Referring returns, for each target, a page of the records of an entity whose attribute, a reference or a list of
// them, names it on a day. The number of queries does not grow with the targets.
func (v *View) Referring(entityName, attribute string, day model.Date, page Page, targets ...*Record) ([]Referrers, error) {
	entity, err := v.entity(entityName)
	if err := cmp.Or(err, checkLimit(page.Limit)); err != nil {
		return nil, err
	}
	after, err := parsePlace(entityName, page.After)
	if err != nil || len(targets) == 0 {
		return nil, err
	}
	a := entity.Attributes.Named(attribute)
	for _, target := range targets {
		if a == nil || a.To != target.Entity {
			return nil, fail(Invalid, "%s has no reference %q to %s", entityName, attribute, target.Entity)
		}
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	named, err1 := v.keysNaming(targets[0].entity, targets, day)
	f, err2 := v.newFilter(entity, Query{Day: day, WithRetired: page.WithRetired})
	if err := cmp.Or(err1, err2); err != nil {
		return nil, err
	}
	f.candidates.RemoveRange(0, uint64(after.id)+1)
	found, err := f.referrers(a, cmp.Or(day, v.today), named, page.Limit+1)
	pages := make([]Referrers, len(targets))
	for i, target := range targets {
		records := found[target.ID]
		pages[i] = Referrers{records[:min(len(records), page.Limit)], len(records) > page.Limit}
	}
	return pages, err
}

// referrers returns, by the ID that a key names, the first records whose attribute holds such a key.
func (f *filter) referrers(a *model.Attribute, day model.Date, named map[string]string, limit int) (map[string][]*Record, error) {
	listed, err := f.tx.Listed(f.entity.Name, a.Name, terms(slices.Collect(maps.Keys(named)))...)
	lists := map[string][]*roaring.Bitmap{}
	for key, target := range named {
		if !f.indexed(a) {
			lists[target] = []*roaring.Bitmap{f.candidates}
		} else if ids := listed[index.Cut(key)]; ids != nil {
			lists[target] = append(lists[target], ids)
		}
	}
	rest := map[string]roaring.IntPeekable{}
	for target := range lists {
		rest[target] = roaring.And(roaring.FastOr(lists[target]...), f.candidates).Iterator()
	}
	found := map[string][]*Record{}
	// A list has every record that ever named its key. Where many did so only later, each round takes twice as many.
	const easyRounds, longest = 4, 5
	for round := 0; len(rest) > 0 && err == nil; round++ {
		wanted := limit << min(max(round-easyRounds, 0), longest)
		var ids []model.GoldenID
		var owners []string
		for target, next := range rest {
			if len(found[target]) == limit || !next.HasNext() {
				delete(rest, target)
			}
			for n := len(found[target]); rest[target] != nil && n < wanted && next.HasNext(); n++ {
				ids, owners = append(ids, model.GoldenID(next.Next())), append(owners, target)
			}
		}
		begun := ids
		if round > easyRounds {
			if begun, err = f.begun(ids, a, day); err != nil {
				return nil, err
			}
		}
		var records []*Record
		records, err = f.read(begun)
		for i, r := range records {
			if r != nil && len(found[owners[i]]) < limit && slices.ContainsFunc(slices.Collect(index.Members(a, f.text(r, a))), func(member string) bool { return named[index.Key(a, member)] == owners[i] }) {
				found[owners[i]] = append(found[owners[i]], r)
			}
		}
	}
	return found, err
}

// begun puts zero in place of the IDs to which no source or steward has given a value of an attribute by a day. That is
// far quicker to tell than what survives.
func (f *filter) begun(ids []model.GoldenID, a *model.Attribute, day model.Date) ([]model.GoldenID, error) {
	if f.revision != f.tx.Head.Revision {
		return ids, nil
	}
	has := map[model.GoldenID]model.GoldenID{}
	err := f.tx.GoldensWith([]string{a.Name}, ids, func(version *store.Version) {
		if slices.ContainsFunc(version.Members, func(m *model.SourceRecord) bool {
			return len(m.Pins) > 0 || slices.ContainsFunc(m.Timeline(a.Name), func(value model.Value) bool { return value.From <= day })
		}) {
			has[version.ID] = version.ID
		}
	})
	begun := make([]model.GoldenID, len(ids))
	for i, id := range ids {
		begun[i] = has[id]
	}
	return begun, err
}

// keysNaming returns those of the targets' keys that name them on a day, as source:key in canonical form, each with its
// target's ID.
func (v *View) keysNaming(entity *config.Entity, targets []*Record, day model.Date) (map[string]string, error) {
	var keys []model.Reference
	var owners []*Record
	for _, target := range targets {
		for _, key := range target.Keys() {
			keys, owners = append(keys, key.Canonical()), append(owners, target)
		}
	}
	_, ids, err := v.entries(entity.Name, day, keys)
	named := map[string]string{}
	for i, id := range ids {
		if id == owners[i].version.ID {
			named[keys[i].String()] = owners[i].ID
		}
	}
	return named, err
}
