package store

import (
	"database/sql"

	"github.com/nayose-mdm/nayose/domain/model"
)

// LastRevisionWithin returns the last revision, up to one, that made no version after a number, or nil.
func (t *Tx) LastRevisionWithin(revision model.Revision, version int64) (*Revision, error) {
	return first[Revision](t.db.Where("id <= ? AND last_version <= ?", revision, version).Order("id DESC"))
}

// Superseded passes to take the versions whose successors came after the horizon, and by the version of a number.
func (t *Tx) Superseded(until int64, take func(number int64)) error {
	return t.query("SELECT previous FROM versions WHERE id > ? AND id <= ? AND previous <> 0", []any{t.Head.HorizonVersion, until}, func(rows *sql.Rows) error {
		var number int64
		err := rows.Scan(&number)
		take(number)
		return err
	})
}

// MoveHorizon removes superseded versions, and makes a revision the oldest that can be read. Each version that remains
// follows the last of its record's that does.
func (t *Tx) MoveHorizon(to *Revision, superseded []int64) error {
	if err := inBatches(t, "DELETE FROM versions WHERE id IN (...)", "?", keysPerQuery, nil, superseded, appendID, t.execute); err != nil {
		return err
	}
	err := t.run(`UPDATE versions SET previous = coalesce((SELECT max(h.id) FROM versions h WHERE h.golden_id = versions.golden_id AND h.id < versions.id), 0)
		WHERE id > ? AND id <= ? AND previous <> 0`, t.Head.HorizonVersion, to.LastVersion)
	if err != nil {
		return err
	}
	return t.run("UPDATE head SET horizon = ?, horizon_version = ?", int64(to.ID), to.LastVersion)
}
