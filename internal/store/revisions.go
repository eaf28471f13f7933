package store

import (
	"reflect"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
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

// A Configuration is one that the hub has run under.
type Configuration struct {
	ID          model.Revision
	Fingerprint string
	Engine      int
	Bundle      config.Bundle  `gorm:"serializer:json"`
	Config      *config.Config `gorm:"-"`
}

// Adopt puts a configuration in force from the transaction's revision on.
func (t *Tx) Adopt(c *config.Config, engine int) error {
	t.Head.Configuration, t.adopted = t.Head.Revision, &Configuration{t.Head.Revision, c.Fingerprint, engine, c.Bundle, c}
	return t.db.Create(t.adopted).Error
}

// InForce returns the configuration of the transaction's revision, or nil in an empty hub.
func (t *Tx) InForce() (*Configuration, error) { return t.Configuration(t.Head.Configuration) }

// Configuration returns the configuration that a revision adopted, compiled, or nil.
func (t *Tx) Configuration(id model.Revision) (*Configuration, error) {
	if t.adopted != nil && t.adopted.ID == id {
		return t.adopted, nil
	}
	if known, ok := t.store.configurations.Load(id); ok {
		return known.(*Configuration), nil
	}
	c, err := first[Configuration](t.db.Where("id = ?", id))
	if c == nil {
		return nil, err
	}
	if offered := t.store.Compiled; offered != nil && reflect.DeepEqual(offered.Bundle, c.Bundle) {
		c.Config = offered
	} else if c.Config, err = c.Bundle.Open(); err != nil {
		return nil, err
	}
	known, _ := t.store.configurations.LoadOrStore(id, c)
	return known.(*Configuration), nil
}

// printable makes any text fit a text column: PostgreSQL takes neither zero bytes nor broken UTF-8.
func printable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", `\0`), "?")
}
