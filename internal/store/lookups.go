package store

import (
	"cmp"
	"database/sql"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/nayose-mdm/nayose/domain/match"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A Hash finds records. What it finds must still be checked, since two things can share one.
type Hash int64

// BlockHash finds the records of an entity in a matching block.
func BlockHash(entity string, block match.Block) Hash {
	return Hash(xxh3.HashString(entity) ^ uint64(block))
}

// A Lookup is one record under one hash.
type Lookup struct {
	Hash   Hash
	Record model.RecordID
}

// Look passes each record under the hashes to take, with its golden ID.
func (t *Tx) Look(hashes []Hash, take func(Lookup, model.GoldenID)) error {
	var hash, record, golden int64
	slices.Sort(hashes)
	return among(t, "SELECT l.hash, l.record_id, r.golden_id FROM lookups l JOIN records r ON r.id = l.record_id WHERE l.hash IN (...)",
		nil, slices.Compact(hashes), appendID, func(rows *sql.Rows) error {
			err := rows.Scan(&hash, &record, &golden)
			take(Lookup{Hash(hash), model.RecordID(record)}, model.GoldenID(golden))
			return err
		})
}

// ChangeLookups removes some lookups and adds others.
func (t *Tx) ChangeLookups(remove, add []Lookup) error {
	args := func(args []any, l Lookup) []any { return append(args, int64(l.Hash), int64(l.Record)) }
	// In this order, each page of the table is visited once.
	for _, lookups := range [][]Lookup{remove, add} {
		slices.SortFunc(lookups, func(a, b Lookup) int {
			if a.Hash != b.Hash {
				return cmp.Compare(a.Hash, b.Hash)
			}
			return cmp.Compare(a.Record, b.Record)
		})
	}
	err := inBatches(t, "DELETE FROM lookups WHERE ...", "hash = ? AND record_id = ?", 1, nil, remove, args, t.execute)
	if err != nil {
		return err
	}
	return writeMany(t, "INSERT INTO lookups (hash, record_id) VALUES ...", 2, add, args)
}

// ClearLookups removes all of an entity's lookups.
func (t *Tx) ClearLookups(entity string) error {
	return t.db.Exec("DELETE FROM lookups WHERE record_id IN (SELECT id FROM records WHERE entity = ?)", entity).Error
}
