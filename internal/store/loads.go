package store

import (
	"database/sql"
	"strconv"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// A Load is a delivery that has been applied. Total = Applied + Unchanged + Skipped + Quarantined.
type Load struct {
	ID                   model.LoadID
	Feed, File           string
	SourceTime, Sequence int64
	Hash                 string
	Revision             model.Revision
	Undone               bool
	// Control is the control file's count, or -1, and Records what it was compared with.
	Control, Records                                int64
	Total, Applied, Unchanged, Skipped, Quarantined int64
	// Retired counts the source records that it retired.
	Retired int64
	// Repeated counts the movements whose IDs earlier loads had, unchanged or not, or is Uncounted.
	Repeated int64
}

// Moment places the load in its source's time.
func (l *Load) Moment() feed.Moment {
	return feed.Moment{Time: l.SourceTime, Sequence: l.Sequence, Hash: hashPrefix(l.Hash)}
}

func hashPrefix(hash string) int64 {
	n, _ := strconv.ParseInt(hash[:15], 16, 64)
	return n
}

// AddLoads stores new loads.
func (t *Tx) AddLoads(loads ...*Load) error {
	return write(t, `INSERT INTO loads (id, feed, file, source_time, sequence, hash, revision, undone, control, records, total, applied, unchanged,
		skipped, quarantined, retired, repeated) VALUES ...`, 17, loads, func(args []any, l *Load) []any {
		return append(args, int64(l.ID), l.Feed, l.File, l.SourceTime, l.Sequence, l.Hash, int64(l.Revision), l.Undone, l.Control, l.Records,
			l.Total, l.Applied, l.Unchanged, l.Skipped, l.Quarantined, l.Retired, l.Repeated)
	})
}

// ForgetLoad removes a load with its claim and its quarantined and corrected rows, so that another reading can take its place.
func (t *Tx) ForgetLoad(id model.LoadID) error {
	for _, rows := range []string{"quarantine WHERE load_id", "corrected WHERE load_id", "claims WHERE load_id", "loads WHERE id"} {
		if err := t.run("DELETE FROM "+rows+" = ?", int64(id)); err != nil {
			return err
		}
	}
	return nil
}

// AddAccount stores a load's quarantined and corrected rows.
func (t *Tx) AddAccount(load *Load, account *feed.Account) error {
	err := write(t, "INSERT INTO corrected (load_id, signature) VALUES ... ON CONFLICT DO NOTHING", 2, account.Corrected,
		func(args []any, signature string) []any { return append(args, int64(load.ID), signature) })
	if err != nil {
		return err
	}
	return write(t, "INSERT INTO quarantine (load_id, ordinal, place, row_key, row_date, field, cause, signature, raw) VALUES ...", 9, account.Quarantined,
		func(args []any, q feed.Quarantined) []any {
			return append(args, int64(load.ID), q.Row, q.Place, printable(q.Key), int64(q.Date), printable(q.Field), printable(q.Cause), q.Signature, q.Raw)
		})
}

// SetUndone takes a load out of golden records and the ledger, or puts it back.
func (t *Tx) SetUndone(id model.LoadID, undone bool) error {
	if err := t.db.Exec("UPDATE loads SET undone = ? WHERE id = ?", undone, id).Error; err != nil {
		return err
	}
	return t.db.Exec("UPDATE claims SET notable = ? WHERE load_id = ?", true, id).Error
}

// Load returns one load, or nil.
func (t *Tx) Load(id model.LoadID) (*Load, error) { return first[Load](t.db.Where("id = ?", id)) }

// Loads returns the loads with the given IDs.
func (t *Tx) Loads(ids []model.LoadID) ([]*Load, error) {
	return all[*Load](t.db.Where("id IN ?", ids))
}

// Applied returns those of some loads that have been applied.
func (t *Tx) Applied(ids []model.LoadID) (map[model.LoadID]bool, error) {
	applied := map[model.LoadID]bool{}
	return applied, among(t, "SELECT id FROM loads WHERE id IN (...)", nil, ids, appendID, scanLoadID(applied))
}

func scanLoadID(into map[model.LoadID]bool) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		var id model.LoadID
		err := rows.Scan(&id)
		into[id] = true
		return err
	}
}

// LoadsOf returns all loads of some feeds, undone ones too, in the order of the sources' time.
func (t *Tx) LoadsOf(feeds ...string) ([]*Load, error) {
	return all[*Load](t.db.Where("feed IN ?", feeds).Order("source_time, sequence, hash"))
}

// A QuarantinedRow is a row that a load could not take.
type QuarantinedRow struct {
	Load model.LoadID
	feed.Quarantined
}

// Quarantine returns up to limit of a load's quarantined rows, from the one after a given row.
func (t *Tx) Quarantine(load model.LoadID, after int64, limit int) (found []QuarantinedRow, err error) {
	err = t.query("SELECT ordinal, place, row_key, row_date, field, cause, signature, raw FROM quarantine WHERE load_id = ? AND ordinal > ? ORDER BY ordinal LIMIT ?",
		[]any{int64(load), after, limit}, func(rows *sql.Rows) error {
			q := QuarantinedRow{Load: load}
			err := rows.Scan(&q.Row, &q.Place, &q.Key, &q.Date, &q.Field, &q.Cause, &q.Signature, &q.Raw)
			found = append(found, q)
			return err
		})
	return found, err
}

// QuarantinedRow returns one quarantined row, or nil.
func (t *Tx) QuarantinedRow(load model.LoadID, row int64) (*QuarantinedRow, error) {
	rows, err := t.Quarantine(load, row-1, 1)
	if len(rows) == 0 || rows[0].Row != row {
		return nil, err
	}
	return &rows[0], err
}

// LoadsWithFault returns a feed's loads that have a quarantined or corrected row with the signature.
func (t *Tx) LoadsWithFault(feed, signature string) ([]*Load, error) {
	return all[*Load](t.db.Where(`feed = ? AND id IN (SELECT load_id FROM quarantine WHERE signature = ?
		UNION SELECT load_id FROM corrected WHERE signature = ?)`, feed, signature, signature).Order("id"))
}

// ForgetReadings removes all that was made from a feed's files, so that they can be read again.
func (t *Tx) ForgetReadings(feed string) error {
	for _, table := range []string{"changes", "claims"} {
		if err := t.db.Exec("DELETE FROM "+table+" WHERE load_id IN (SELECT id FROM loads WHERE feed = ?)", feed).Error; err != nil {
			return err
		}
	}
	return t.forgetParts(feed)
}

// CountRetired stores how many records a load retired.
func (t *Tx) CountRetired(load *Load) error {
	if load.Retired == 0 {
		return nil
	}
	return t.db.Exec("UPDATE loads SET retired = ? WHERE id = ?", load.Retired, load.ID).Error
}

// Empty reports whether the hub has never taken a load or made a record.
func (t *Tx) Empty() (bool, error) {
	load, err := first[Load](t.db)
	return err == nil && load == nil && t.Head.LastRecord == 0, err
}

// LoadOf returns the load that applied the same delivery as a receipt, or nil.
func (t *Tx) LoadOf(r *Receipt) (*Load, error) {
	return first[Load](t.db.Where("feed = ? AND source_time = ? AND hash = ?", r.Feed, r.SourceTime, r.Hash))
}
