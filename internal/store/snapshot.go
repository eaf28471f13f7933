package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
)

const backupLock = "backup"

// LockForBackup waits for any other backup. While it is held, BackingUp says so.
func (s *Store) LockForBackup(ctx context.Context) (*Lock, error) { return s.Lock(ctx, backupLock) }

// BackingUp reports whether a backup is under way. Whoever removes a blob that a database once named asks after its last
// name has gone, and leaves it for later if so. A backup that begins after the answer does not name the blob.
func (s *Store) BackingUp(ctx context.Context) (bool, error) {
	// One asks at a time, or each could take the other for a backup.
	asking, err := s.Lock(ctx, "ask for "+backupLock)
	if err != nil {
		return true, err
	}
	defer asking.Release()
	lock, err := s.TryLock(ctx, backupLock)
	if lock != nil {
		lock.Release()
	}
	return lock == nil, err
}

// A Snapshot is both databases at one moment, as a crash at that moment would have left them. It must be closed.
type Snapshot struct {
	Format   Format
	Revision model.Revision
	Tables   []Table
	// Serials has the last ID that each serial table gave out.
	Serials map[string]int64
	txs     map[string]*sql.Tx
}

// ErrNoHub is the error of a store that has never had a configuration.
var ErrNoHub = errors.New("there is no hub there; check --data and --database")

// Snapshot takes one of the store in whatever format it has. It waits for the revision that is being made, and delays no
// acknowledgement.
func (s *Store) Snapshot(ctx context.Context) (*Snapshot, error) {
	snapshot := &Snapshot{Serials: map[string]int64{}, txs: map[string]*sql.Tx{}}
	for {
		format, err := s.settledFormat(ctx)
		if err == nil {
			snapshot.Format = format
			snapshot.Tables, err = copiedTables(ctx, format)
		}
		if err == nil {
			err = snapshot.begin(ctx, s)
		}
		if err == nil {
			format, err = s.settledFormat(ctx)
		}
		if err == nil && format.String() == snapshot.Format.String() {
			return snapshot, nil
		}
		if snapshot.Close(); err != nil {
			return nil, err
		}
	}
}

// settledFormat returns the format of a hub that no migration or restore is changing.
func (s *Store) settledFormat(ctx context.Context) (settled Format, err error) {
	err = s.withFormat(ctx, func(_ context.Context, format Format, restoring bool) error {
		switch settled = format; {
		case restoring:
			return errRestoring
		case format[hubSchema] == 0:
			return ErrNoHub
		}
		return nil
	})
	return settled, err
}

// begin holds the applier's lock while both transactions take their first read. Golden state thus stands still, and the
// inbox is neither behind it, which would lose an applied load's receipt, nor ahead, with a status or a cursor.
func (n *Snapshot) begin(ctx context.Context, s *Store) error {
	writer, _ := s.pools(hubSchema)
	applier, err := writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = applier.Rollback() }()
	if err := applier.QueryRowContext(ctx, "UPDATE head SET id = id RETURNING revision").Scan(&n.Revision); err != nil {
		return err
	} else if n.Revision == 0 {
		return ErrNoHub
	}
	for _, schema := range schemas {
		_, reader := s.pools(schema)
		tx, err := reader.BeginTx(ctx, s.dialect.snapshot)
		if err != nil {
			return err
		}
		n.txs[schema] = tx
		if err := tx.QueryRowContext(ctx, "SELECT count(*) FROM "+migrationsTable(schema)).Scan(new(int)); err != nil {
			return err
		}
	}
	for _, table := range n.Tables {
		var last int64
		if !table.Serial {
			continue
		}
		if err := n.txs[table.Schema].QueryRowContext(ctx, s.dialect.lastSerial, table.Name).Scan(&last); err != nil {
			return err
		}
		n.Serials[table.Name] = last
	}
	// This fails if the lock was lost on the way.
	return applier.Rollback()
}

// Close ends the snapshot. It can be called again.
func (n *Snapshot) Close() {
	for _, tx := range n.txs {
		_ = tx.Rollback()
	}
}

// query goes without a context, which SQLite's driver would watch for every row. The transaction has one.
func (n *Snapshot) query(schema, query string, scan func(*sql.Rows) error) error {
	rows, err := n.txs[schema].Query(query)
	return each(rows, err, scan)
}

// batchBytes is the size at which a batch of rows ends.
const batchBytes = 4 << 20

// Rows passes a table's rows to take in batches, which Restoration.Insert reads and take must not keep. It counts them.
func (n *Snapshot) Rows(table Table, take func(batch []byte) error) (count int64, err error) {
	var batch []byte
	cells := make([]any, len(table.Columns))
	for i, column := range table.Columns {
		cells[i] = cell{column, &batch}
	}
	err = n.query(table.Schema, "SELECT "+table.columnList()+" FROM "+table.Name, func(rows *sql.Rows) error {
		if count++; len(batch) >= batchBytes {
			if err := take(batch); err != nil {
				return err
			}
			batch = batch[:0]
		}
		return rows.Scan(cells...)
	})
	if err == nil && len(batch) > 0 {
		err = take(batch)
	}
	if err != nil {
		return 0, fmt.Errorf("copying the table %s: %w", table.Name, err)
	}
	return count, nil
}

func (n *Snapshot) has(table string) bool {
	return slices.ContainsFunc(n.Tables, func(t Table) bool { return t.Name == table })
}

// Needed returns the blobs without which the hub is not whole: the keys of some, and the hashes of kept bytes.
func (n *Snapshot) Needed() (keys, hashes map[string]bool, err error) {
	keys, hashes = map[string]bool{}, map[string]bool{}
	deliveries := "hash FROM receipts r WHERE status IN ('pending', 'held', 'applied')"
	if n.has("small_files") {
		const key = "'raw/' || substr(r.hash, 1, 1) || '/' || r.hash"
		deliveries += " AND NOT EXISTS (SELECT 1 FROM small_files WHERE name IN (" + key + ", " + key + " || '.age'))"
	}
	if n.has("dropped_files") {
		deliveries += " AND NOT EXISTS (SELECT 1 FROM dropped_files d WHERE d.hash = r.hash)"
	}
	for _, named := range []struct {
		schema, table, query string
		into                 map[string]bool
	}{
		{inboxSchema, "receipts", deliveries, hashes},
		{inboxSchema, "pulled_files", "kept FROM pulled_files", hashes},
		{hubSchema, "outgoing_files", "hash FROM outgoing_files", hashes},
		{hubSchema, "parts", "path FROM parts", keys},
		{inboxSchema, "workbooks", "path FROM workbooks WHERE status = 'ready'", keys},
		{inboxSchema, "reconciled_days", "findings FROM reconciled_days UNION SELECT rest FROM reconciled_days", keys},
	} {
		if err == nil && n.has(named.table) {
			err = n.query(named.schema, "SELECT "+named.query, func(rows *sql.Rows) error {
				var name string
				err := rows.Scan(&name)
				named.into[name] = true
				return err
			})
		}
	}
	if err == nil && n.has("closings") {
		err = n.query(hubSchema, "SELECT files FROM closings", func(rows *sql.Rows) error {
			var text []byte
			var files ClosedFiles
			err := cmp.Or(rows.Scan(&text), json.Unmarshal(text, &files))
			keys[files.Lines.Path], keys[files.Adjustments.Path], keys[files.Prior.Path] = true, true, true
			return err
		})
	}
	delete(keys, "")
	delete(hashes, "")
	return keys, hashes, err
}
