package store

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"gorm.io/gorm/clause"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/target"
	"github.com/nayose-mdm/nayose/internal/wire"
)

// An OutgoingFile is a file that was made for a target. It never changes.
type OutgoingFile struct {
	Target string
	// Number counts the target's files.
	Number   int64
	Revision model.Revision
	MadeAt   int64
	Name     string
	Hash     string
	// LastRecord counts the records of all targets' files up to this one's last, and so numbers IDocs.
	Records, LastRecord  int64
	ControlName, Control string
}

// OutgoingFiles returns a target's files from a number on, in order.
func (t *Tx) OutgoingFiles(name string, from int64) ([]OutgoingFile, error) {
	return all[OutgoingFile](t.db.Where("target = ? AND number >= ?", name, from).Order("number"))
}

// LastOutgoing returns the number of a target's last file, and the LastRecord of any target's.
func (t *Tx) LastOutgoing(name string) (number, record int64, err error) {
	err = t.db.Raw(`SELECT (SELECT coalesce(max(number), 0) FROM outgoing_files WHERE target = ?),
		(SELECT coalesce(max(last_record), 0) FROM outgoing_files)`, name).Row().Scan(&number, &record)
	return number, record, err
}

// OutgoingAfter returns the numbers that a target's next file and next record follow. Those are LastOutgoing's, unless a
// restore has lost files that the target may have had, and none has been made since.
func (t *Tx) OutgoingAfter(name string) (number, record int64, lost bool, err error) {
	if number, record, err = t.LastOutgoing(name); err != nil || t.Head.Restored == 0 {
		return number, record, false, err
	}
	// The offset keeps these IDocs' numbers apart from those of acknowledgements, which are the clock's.
	const offset = 4e15
	var had int64
	err = t.db.Raw("SELECT coalesce(max(number), ?) FROM last_files WHERE target = ?", time.UnixMilli(t.Head.Restored).Unix(), name).Row().Scan(&had)
	return max(number, had), max(record, offset+t.Head.Restored*leapPerMillisecond), had > number, err
}

// AddOutgoing stores a file, and reports false if the target has had one of its name.
func (t *Tx) AddOutgoing(file *OutgoingFile) (bool, error) {
	result := t.db.Clauses(clause.OnConflict{DoNothing: true}).Create(file)
	return result.RowsAffected > 0, result.Error
}

// Told returns what a target was last told under each key.
func (t *Tx) Told(name string) (map[string]target.Told, error) {
	found := map[string]target.Told{}
	return found, t.query("SELECT row_key, body FROM told WHERE target = ?", []any{name}, func(rows *sql.Rows) error {
		var told target.Told
		var d wire.Decoder
		err := rows.Scan(&told.Row, &d.Rest)
		told.Retired = d.Bool()
		for range d.Len() {
			told.Values = append(told.Values, target.ToldValue{Attribute: d.Text(), Text: d.Text(), Held: d.Text(), Changed: d.Int()})
		}
		found[told.Row] = told
		return cmp.Or(err, d.Err)
	})
}

// SaveTold stores what a target is being told.
func (t *Tx) SaveTold(name string, rows []target.Told) error {
	return write(t, "INSERT INTO told (target, row_key, body) VALUES ... ON CONFLICT (target, row_key) DO UPDATE SET body = excluded.body", 3, rows,
		func(args []any, told target.Told) []any {
			body := wire.AppendInt(wire.AppendBool(nil, told.Retired), len(told.Values))
			for _, v := range told.Values {
				body = wire.AppendInt(wire.AppendText(wire.AppendText(wire.AppendText(body, v.Attribute), v.Text), v.Held), v.Changed)
			}
			return append(args, name, told.Row, body)
		})
}

// RevisionAfter returns the revision that made the version after a number, or nil.
func (t *Tx) RevisionAfter(version int64) (*Revision, error) {
	return first[Revision](t.db.Where("id = (SELECT revision FROM versions WHERE id > ? ORDER BY id LIMIT 1)", version))
}

// A TargetState is written only under its target's lock.
type TargetState struct {
	Target string `gorm:"primaryKey"`
	// Sent is the number of the last file that reached the destination.
	Sent, SentAt int64
	// Version and Configuration are the hub's last when the target was last brought up to date, at CheckedAt.
	Version       int64
	Configuration model.Revision
	CheckedAt     int64
	Keyless       int
	// Unwritten counts the problems, of which only the first are kept.
	Unwritten int
	Problems  []target.Problem `gorm:"serializer:json"`
	Failure   string
}

// TargetState returns a target's state, which is empty before its first run.
func (i Inbox) TargetState(ctx context.Context, name string) (*TargetState, error) {
	state, err := first[TargetState](i.db.WithContext(ctx).Where("target = ?", name))
	return cmp.Or(state, &TargetState{Target: name}), err
}

// SaveTargetState stores it.
func (i Inbox) SaveTargetState(ctx context.Context, state *TargetState) error {
	state.Failure = printable(state.Failure)
	return i.db.WithContext(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(state).Error
}
