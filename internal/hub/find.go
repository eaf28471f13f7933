package hub

import (
	"cmp"
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// ByID returns the record of each ID, or nil. An ID that was merged away gives the record that it now leads to.
func (v *View) ByID(entityName string, ids ...string) ([]*Record, error) {
	entity, err := v.entity(entityName)
	if err != nil {
		return nil, err
	}
	numbers := make([]model.GoldenID, len(ids))
	for i, id := range ids {
		numbers[i] = model.ParseGoldenID(entityName, id)
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return v.records(entity, numbers)
}

func (v *View) records(entity *config.Entity, ids []model.GoldenID) ([]*Record, error) {
	versions, err := v.tx.Resolve(entity.Name, ids)
	records := make([]*Record, len(ids))
	for i, id := range ids {
		records[i] = v.record(entity, versions[id])
	}
	return records, err
}

// A Match is the record that a key names, with the crosswalk's entry that was taken.
type Match struct {
	*Record
	Entry model.CrosswalkEntry
}

// ByKey returns what each key, with or without its leading zeros, names on a day, or nil. With no day, a key that
// names nothing today gives its newest meaning.
func (v *View) ByKey(entityName string, day model.Date, keys ...model.Reference) ([]*Match, error) {
	entity, err := v.entity(entityName)
	if err != nil {
		return nil, err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	crosswalk, err := v.tx.Crosswalk(entityName, keys)
	if err != nil {
		return nil, err
	}
	entries, ids := make([]model.CrosswalkEntry, len(keys)), make([]model.GoldenID, len(keys))
	for i, key := range keys {
		entry, found := crosswalk.On(key, cmp.Or(day, v.today))
		if !found && day == 0 {
			entry, _ = crosswalk.On(key, model.LastDate)
		}
		entries[i], ids[i] = entry, entry.Golden
	}
	records, err := v.records(entity, ids)
	matches := make([]*Match, len(keys))
	for i, record := range records {
		if record != nil && record.class.SeesSource(keys[i].Source) {
			matches[i] = &Match{record, entries[i]}
		}
	}
	return matches, err
}

// MaxPage is the most records, events or rows that one page holds.
const MaxPage = 1000

// A Page asks for records in the order of their IDs.
type Page struct {
	// After is the ID of the last record of the page before, or blank.
	After       string
	Limit       int
	WithRetired bool
}

func checkLimit(limit int) error {
	if limit < 1 || limit > MaxPage {
		return fail(Invalid, "a page holds from 1 to %d items, not %d", MaxPage, limit)
	}
	return nil
}

func (p Page) start(entity string) (model.GoldenID, error) {
	after := model.ParseGoldenID(entity, p.After)
	if after == 0 && p.After != "" {
		return 0, fail(Invalid, "%q is not a cursor of %s records", p.After, entity)
	}
	return after, checkLimit(p.Limit)
}

// List returns a page of an entity's records, and whether more follow.
func (v *View) List(entityName string, page Page) (records []*Record, more bool, err error) {
	entity, err := v.entity(entityName)
	if err != nil {
		return nil, false, err
	}
	query := store.Page{Entity: entityName, WithRetired: page.WithRetired, Limit: page.Limit + 1}
	if query.After, err = page.start(entityName); err != nil {
		return nil, false, err
	}
	if entity.Scoped() {
		query.Regions = v.grants.Regions(access.Read, entityName)
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	// A subject that sees only some sources skips the records that have none of them.
	for read := query.Limit; read == query.Limit && len(records) <= page.Limit && err == nil; {
		read = 0
		err = v.tx.List(query, func(version *store.Version) {
			read, query.After = read+1, version.ID
			if r := v.record(entity, version); r != nil && (page.WithRetired || !r.Retired()) {
				records = append(records, r)
			}
		})
	}
	return records[:min(len(records), page.Limit)], len(records) > page.Limit, err
}

// Each passes all of an entity's records to take, in the order of their IDs, until it returns an error.
func (v *View) Each(entity string, withRetired bool, take func(*Record) error) error {
	for page, more := (Page{Limit: MaxPage, WithRetired: withRetired}), true; more; {
		var records []*Record
		var err error
		if records, more, err = v.List(entity, page); err != nil {
			return err
		}
		for _, record := range records {
			if page.After, err = record.ID, take(record); err != nil {
				return err
			}
		}
	}
	return nil
}

// Referrers are a page of the records that name one target.
type Referrers struct {
	Records []*Record
	More    bool
}

// Referring returns, for each target, a page of the records of an entity whose reference attribute names it on a day.
// The number of queries does not grow with the targets.
func (v *View) Referring(entityName, attribute string, day model.Date, page Page, targets ...*Record) ([]Referrers, error) {
	entity, err := v.entity(entityName)
	if err != nil {
		return nil, err
	}
	after, err := page.start(entityName)
	if err != nil || len(targets) == 0 {
		return nil, err
	}
	for _, target := range targets {
		if a := entity.Attributes.Named(attribute); a == nil || a.To != target.Entity {
			return nil, fail(Invalid, "%s has no reference %q to %s", entityName, attribute, target.Entity)
		}
	}
	named, err := v.keysNaming(targets, day)
	if err != nil {
		return nil, err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	candidates, err := v.candidates(entityName, attribute, named, after)
	found := map[string][]*Record{}
	for len(candidates) > 0 && err == nil {
		var ids []model.GoldenID
		var owners []string
		for target, rest := range candidates {
			n := min(len(rest), page.Limit+1-len(found[target]))
			ids, owners = append(ids, rest[:n]...), append(owners, slices.Repeat([]string{target}, n)...)
			if candidates[target] = rest[n:]; n == 0 {
				delete(candidates, target)
			}
		}
		var records []*Record
		records, err = v.records(entity, ids)
		for i, r := range records {
			if r != nil && (page.WithRetired || !r.Retired()) && named[model.ParseReference(r.Value(attribute, day).Text).Canonical()] == owners[i] {
				found[owners[i]] = append(found[owners[i]], r)
			}
		}
	}
	pages := make([]Referrers, len(targets))
	for i, target := range targets {
		records := found[target.ID]
		pages[i] = Referrers{records[:min(len(records), page.Limit)], len(records) > page.Limit}
	}
	return pages, err
}

// keysNaming returns those of the targets' keys that name them on a day, each with its target's ID.
func (v *View) keysNaming(targets []*Record, day model.Date) (map[model.Reference]string, error) {
	var keys []model.Reference
	var owners []string
	for _, target := range targets {
		for _, key := range target.Keys() {
			keys, owners = append(keys, key.Canonical()), append(owners, target.ID)
		}
	}
	matches, err := v.ByKey(targets[0].Entity, day, keys...)
	named := map[model.Reference]string{}
	for i, match := range matches {
		if match != nil && match.ID == owners[i] {
			named[keys[i]] = match.ID
		}
	}
	return named, err
}

// candidates returns, in order and by the ID that a key names, the records after one whose attribute ever held the key.
func (v *View) candidates(entity, attribute string, named map[model.Reference]string, after model.GoldenID) (map[string][]model.GoldenID, error) {
	targets := map[store.Hash][]string{}
	for key, target := range named {
		hash := store.ReferenceHash(entity, attribute, key)
		targets[hash] = append(targets[hash], target)
	}
	candidates := map[string][]model.GoldenID{}
	err := v.tx.Look(slices.Collect(maps.Keys(targets)), func(lookup store.Lookup, id model.GoldenID) {
		for _, target := range targets[lookup.Hash] {
			if id > after {
				candidates[target] = append(candidates[target], id)
			}
		}
	})
	for target, ids := range candidates {
		slices.Sort(ids)
		candidates[target] = slices.Compact(ids)
	}
	return candidates, err
}
