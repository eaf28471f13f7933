package store

import (
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Revision says who made one commit, and why.
type Revision struct {
	ID            model.Revision
	CommittedAt   int64
	Configuration model.Revision
	LastVersion   int64
	// Cause is load, undo_load, redo_load, apply, or the kind of a steward's act.
	Cause         string
	Loads         []model.LoadID `gorm:"serializer:json"`
	ActID         model.ActID
	Actor, Reason string
}

// Commit makes the transaction's revision durable and visible, all at once.
func (t *Tx) Commit(r Revision) error {
	h := t.Head
	r.ID, r.CommittedAt, r.Configuration, r.LastVersion = h.Revision, time.Now().Unix(), h.Configuration, h.LastVersion
	r.Reason = printable(r.Reason)
	if err := t.db.Create(&r).Error; err != nil {
		return err
	}
	err := t.db.Exec("UPDATE head SET configuration = ?, last_record = ?, last_golden = ?, last_version = ?, last_serial = ?",
		h.Configuration, h.LastRecord, h.LastGolden, h.LastVersion, h.LastSerial).Error
	if err != nil {
		return err
	}
	defer t.store.Committed.Raise()
	return t.sql.Commit()
}

// Revisions returns the revisions with the given IDs.
func (t *Tx) Revisions(ids ...model.Revision) (map[model.Revision]*Revision, error) {
	rows, err := all[*Revision](t.db.Where("id IN ?", ids))
	found := make(map[model.Revision]*Revision, len(rows))
	for _, row := range rows {
		found[row.ID] = row
	}
	return found, err
}

// RevisionAt returns the last revision committed by a time, or nil.
func (t *Tx) RevisionAt(at time.Time) (*Revision, error) {
	return first[Revision](t.db.Where("committed_at <= ?", at.Unix()).Order("committed_at DESC, id DESC"))
}

// RevisionOf returns the revision that applied an act, or nil.
func (t *Tx) RevisionOf(act model.ActID) (*Revision, error) {
	return first[Revision](t.db.Where("act_id = ? AND act_id <> 0", act))
}

// RevisionOfVersion returns the revision that made a version, or nil.
func (t *Tx) RevisionOfVersion(number int64) (*Revision, error) {
	return first[Revision](t.db.Where("id = (SELECT revision FROM versions WHERE id = ?)", number))
}

// LastVersionAt returns the number of the last version that had been made by a revision.
func (t *Tx) LastVersionAt(revision model.Revision) (int64, error) {
	found, err := first[Revision](t.db.Where("id <= ?", revision).Order("id DESC"))
	if found == nil {
		return 0, err
	}
	return found.LastVersion, nil
}
