package store

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// A Record is a source record's row in the crosswalk. Its values are in its golden record.
type Record struct {
	ID model.RecordID
	model.RecordKey
	// Written is the key as the source writes it.
	Written     string
	To, Retired model.Date
	// Golden is zero while no load that stands has a change for the record.
	Golden model.GoldenID
	// Digest tells whether a fold has changed the record without reading its values.
	Digest int64
}

// Entry returns the record as the crosswalk shows it.
func (r *Record) Entry() model.CrosswalkEntry {
	return model.CrosswalkEntry{
		Reference: model.Reference{Source: r.Source, Key: r.Written},
		Valid:     model.Period{From: r.From, To: r.To}, Retired: r.Retired, Golden: r.Golden,
	}
}

const selectRecords = "SELECT id, source, record_key, valid_from, written, valid_to, retired, golden_id, digest FROM records WHERE "

func scanRecord(take func(Record)) func(*sql.Rows) error {
	var id, from, to, retired, golden int64
	var r Record
	return func(rows *sql.Rows) error {
		if err := rows.Scan(&id, &r.Source, &r.Key, &from, &r.Written, &to, &retired, &golden, &r.Digest); err != nil {
			return err
		}
		r.ID, r.From, r.To, r.Retired, r.Golden = model.RecordID(id), model.Date(from), model.Date(to), model.Date(retired), model.GoldenID(golden)
		take(r)
		return nil
	}
}

// Records passes the records with the given IDs to take.
func (t *Tx) Records(ids []model.RecordID, take func(Record)) error {
	return among(t, selectRecords+"id IN (...)", nil, ids, appendID, scanRecord(take))
}

// RecordsOf passes all of an entity's records from one source, or from all if that is blank, to take.
func (t *Tx) RecordsOf(entity, source string, take func(Record)) error {
	if source == "" {
		return t.query(selectRecords+"entity = ?", []any{entity}, scanRecord(take))
	}
	return t.query(selectRecords+"entity = ? AND source = ?", []any{entity, source}, scanRecord(take))
}

// RecordsByKey passes to take the records, of every period, that have one of the canonical keys.
func (t *Tx) RecordsByKey(entity, source string, keys []string, take func(Record)) error {
	slices.Sort(keys)
	return among(t, selectRecords+"entity = ? AND source = ? AND record_key IN (...)", []any{entity, printable(source)}, slices.Compact(keys),
		func(args []any, key string) []any { return append(args, printable(key)) }, scanRecord(take))
}

// A Crosswalk holds the entries of some keys, by their canonical references.
type Crosswalk map[model.Reference][]model.CrosswalkEntry

// On returns what a key names on a day.
func (c Crosswalk) On(reference model.Reference, day model.Date) (model.CrosswalkEntry, bool) {
	return model.EntryOn(c[reference.Canonical()], day)
}

// RecordsNamed passes to take the records, of every period, of some keys, which may repeat.
func (t *Tx) RecordsNamed(entity string, references []model.Reference, take func(Record)) error {
	keys := map[string][]string{}
	for _, reference := range references {
		keys[reference.Source] = append(keys[reference.Source], model.CanonicalKey(reference.Key))
	}
	for source := range keys {
		if err := t.RecordsByKey(entity, source, keys[source], take); err != nil {
			return err
		}
	}
	return nil
}

// Crosswalk returns the entries of the given keys.
func (t *Tx) Crosswalk(entity string, references []model.Reference) (Crosswalk, error) {
	found := make(Crosswalk, len(references))
	return found, t.RecordsNamed(entity, references, func(r Record) {
		if reference := (model.Reference{Source: r.Source, Key: r.Key}); r.Golden != 0 {
			found[reference] = append(found[reference], r.Entry())
		}
	})
}

// CountRecords returns how many of an entity's records are in the crosswalk.
func (t *Tx) CountRecords(entity string) (n int, err error) {
	err = t.db.Raw("SELECT count(*) FROM records WHERE entity = ? AND golden_id <> 0", entity).Scan(&n).Error
	return n, err
}

// SaveRecords stores new and changed records.
func (t *Tx) SaveRecords(entity string, records []*Record) error {
	slices.SortFunc(records, func(a, b *Record) int { return cmp.Compare(a.ID, b.ID) })
	name := any(entity)
	return writeMany(t, `INSERT INTO records (id, entity, source, record_key, valid_from, written, valid_to, retired, golden_id, digest) VALUES ...
		ON CONFLICT (id) DO UPDATE SET written = excluded.written, valid_to = excluded.valid_to, retired = excluded.retired,
		golden_id = excluded.golden_id, digest = excluded.digest`, 10, records, func(args []any, r *Record) []any {
		return append(args, int64(r.ID), name, r.Source, r.Key, int64(r.From), r.Written, int64(r.To), int64(r.Retired), int64(r.Golden), r.Digest)
	})
}

// Changes passes all changes of the given records to take.
func (t *Tx) Changes(ids []model.RecordID, take func(feed.Change)) error {
	var record, load int64
	var change feed.Change
	var changes []feed.Change
	loads := map[model.LoadID]*Load{}
	slices.Sort(ids)
	err := among(t, "SELECT record_id, load_id, ordinal, serial, source_time, sequence, body FROM changes WHERE record_id IN (...)", nil, ids, appendID,
		func(rows *sql.Rows) error {
			err := rows.Scan(&record, &load, &change.Row, &change.Serial, &change.Time, &change.Sequence, &change.Body)
			change.Record, change.Load = model.RecordID(record), model.LoadID(load)
			changes, loads[change.Load] = append(changes, change), nil
			return err
		})
	if err != nil {
		return err
	}
	err = among(t, "SELECT id, feed, hash FROM loads WHERE id IN (...)", nil, slices.Collect(maps.Keys(loads)), appendID, func(rows *sql.Rows) error {
		var l Load
		err := rows.Scan(&l.ID, &l.Feed, &l.Hash)
		loads[l.ID] = &l
		return err
	})
	if err != nil {
		return err
	}
	for _, change := range changes {
		change.Feed, change.Hash = loads[change.Load].Feed, hashPrefix(loads[change.Load].Hash)
		take(change)
	}
	return nil
}

// AddChanges stores the source changes of some loads.
func (t *Tx) AddChanges(loads ...[]feed.Change) error {
	for _, changes := range loads {
		// In the order of their records, the index grows at its end.
		order := make([]uint64, len(changes))
		for i := range changes {
			order[i] = uint64(changes[i].Record)<<32 | uint64(i)
		}
		slices.Sort(order)
		err := writeMany(t, "INSERT INTO changes (record_id, load_id, ordinal, serial, source_time, sequence, body) VALUES ...", 7, order,
			func(args []any, position uint64) []any {
				c := &changes[uint32(position)]
				return append(args, int64(c.Record), int64(c.Load), c.Row, c.Serial, c.Time, c.Sequence, bytesOf(c.Body))
			})
		if err != nil {
			return err
		}
	}
	return nil
}
