package hub

import (
	"cmp"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/index"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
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

// Record returns the record of one ID. One that is absent or hidden is NotFound.
func (v *View) Record(entity, id string) (*Record, error) {
	found, err := v.ByID(entity, id)
	if err != nil || found[0] == nil {
		return nil, cmp.Or(err, fail(NotFound, "there is no %s %q", entity, id))
	}
	return found[0], nil
}

func (v *View) records(entity *config.Entity, ids []model.GoldenID) ([]*Record, error) {
	versions, err := v.resolve(entity.Name, ids)
	records := make([]*Record, len(ids))
	for i, id := range ids {
		records[i] = v.record(entity, versions[id])
	}
	return records, err
}

// resolve returns the version, at the view's revision, of the record that each ID names or leads to.
func (v *View) resolve(entity string, ids []model.GoldenID) (map[model.GoldenID]*store.Version, error) {
	if v.revision == v.tx.Head.Revision {
		return v.tx.Resolve(entity, ids)
	}
	found := map[model.GoldenID]*store.Version{}
	var survivors []model.GoldenID
	err := v.tx.GoldensAt(v.revision, ids, func(version *store.Version) {
		if version.Entity == entity {
			if found[version.ID] = version; version.Kind == store.Merged {
				survivors = append(survivors, version.Related[0])
			}
		}
	})
	if err != nil || survivors == nil {
		return found, err
	}
	// An ID is merged only into one that is in use, so following them ends.
	led, err := v.resolve(entity, survivors)
	for id, version := range found {
		if version.Kind == store.Merged {
			found[id] = led[version.Related[0]]
		}
	}
	return found, err
}

// crosswalk returns the entries that some keys had at the view's revision.
func (v *View) crosswalk(entity string, keys []model.Reference) (store.Crosswalk, error) {
	if v.revision == v.tx.Head.Revision {
		return v.tx.Crosswalk(entity, keys)
	}
	// A source record was then in the golden record that has it now, or in one that it has left.
	ids, wanted := roaring.New(), map[model.RecordID]bool{}
	var terms []string
	err := v.tx.RecordsNamed(entity, keys, func(r store.Record) {
		wanted[r.ID], terms = true, append(terms, index.RecordTerm(r.ID))
		ids.Add(uint32(r.Golden))
	})
	if err != nil {
		return nil, err
	}
	left, err := v.tx.ListedUnder(entity, index.Left, terms...)
	if err != nil {
		return nil, err
	}
	found := store.Crosswalk{}
	return found, v.tx.GoldensAt(v.revision, goldenIDs(roaring.Or(ids, left).ToArray()), func(version *store.Version) {
		for _, m := range version.Members {
			if wanted[m.ID] {
				found[m.Canonical()] = append(found[m.Canonical()], m.Entry(version.ID))
			}
		}
	})
}

func goldenIDs(numbers []uint32) []model.GoldenID {
	ids := make([]model.GoldenID, len(numbers))
	for i, n := range numbers {
		ids[i] = model.GoldenID(n)
	}
	return ids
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
	return v.byKey(entity, day, keys)
}

func (v *View) byKey(entity *config.Entity, day model.Date, keys []model.Reference) ([]*Match, error) {
	entries, ids, err := v.entries(entity.Name, day, keys)
	if err != nil {
		return nil, err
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

// asFiled returns a caller's key as a feed would have read it. One that a feed would refuse stays as it is.
func asFiled(key string) string {
	if read, err := notation.ReadKey(strings.TrimSpace(key)); err == nil {
		return read
	}
	return key
}

// entries returns each key's entry on a day, and its golden ID, whether or not the subject may see it.
func (v *View) entries(entity string, day model.Date, keys []model.Reference) ([]model.CrosswalkEntry, []model.GoldenID, error) {
	keys = slices.Clone(keys)
	for i := range keys {
		keys[i].Key = asFiled(keys[i].Key)
	}
	keys, err := v.storedKeys(entity, keys)
	if err != nil {
		return nil, nil, err
	}
	crosswalk, err := v.crosswalk(entity, keys)
	entries, ids := make([]model.CrosswalkEntry, len(keys)), make([]model.GoldenID, len(keys))
	for i, key := range keys {
		entry, found := crosswalk.On(key, cmp.Or(day, v.today))
		if !found && day == 0 {
			entry, _ = crosswalk.On(key, model.LastDate)
		}
		entries[i], ids[i] = entry, entry.Golden
	}
	return entries, ids, err
}

// MaxTranslate is the most keys that one call translates.
const MaxTranslate = 100_000

// A Translation is what a key names. It is zero for a key that is unknown or hidden.
type Translation struct {
	ID string
	// Keys are the record's keys in the other source that hold on the day, those not retired first.
	Keys []model.CrosswalkEntry
}

// Translate turns one source's keys into another's, as they stand on a day. With no day, that is today, and a key
// that names nothing today gives its newest meaning.
func (v *View) Translate(entityName, from, to string, day model.Date, keys []string) ([]Translation, error) {
	entity, err := v.entity(entityName)
	if err := cmp.Or(err, invalid(model.AllKnown("source", []string{from, to}, v.config.Sources))); err != nil {
		return nil, err
	}
	if len(keys) > MaxTranslate {
		return nil, fail(Invalid, "one call translates at most %d keys, not %d", MaxTranslate, len(keys))
	}
	references := make([]model.Reference, len(keys))
	for i, key := range keys {
		references[i] = model.Reference{Source: from, Key: key}
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	_, ids, err := v.entries(entityName, day, references)
	if err != nil {
		return nil, err
	}
	found, on := make(map[model.GoldenID]Translation, len(ids)), cmp.Or(day, v.today)
	err = v.tx.KeysAt(v.revision, ids, func(version *store.Version) {
		class := v.class(entity, version.Scope)
		if !class.SeesSource(from) {
			return
		}
		t := Translation{ID: version.ID.Format(entityName)}
		for _, m := range version.Members {
			if m.Source == to && m.Valid.Holds(on) && class.SeesSource(to) {
				if t.Keys = append(t.Keys, m.Entry(version.ID)); m.HeldOn(on) && len(t.Keys) > 1 && t.Keys[0].Retired != 0 {
					t.Keys[0], t.Keys[len(t.Keys)-1] = t.Keys[len(t.Keys)-1], t.Keys[0]
				}
			}
		}
		found[version.ID] = t
	})
	translations := make([]Translation, len(keys))
	for i, id := range ids {
		translations[i] = found[id]
	}
	return translations, err
}

// MaxPage is the most records, events or rows that one page holds.
const MaxPage = 1000

func checkLimit(limit int) error {
	if limit < 1 || limit > MaxPage {
		return fail(Invalid, "a page holds from 1 to %d items, not %d", MaxPage, limit)
	}
	return nil
}
