package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/nayose-mdm/nayose/internal/wire"
)

// restoringTable exists from before a restore's first write until after its last. No hub opens while it does.
const restoringTable = "restoring"

// ErrNotEmpty is the error of restoring into a hub that has been used.
var ErrNotEmpty = errors.New("the hub is not empty, and a restore replaces nothing; give it a new folder, and a new database or schema")

// A Restoration fills an empty store. It must end in Finish or Abandon, and then be closed.
type Restoration struct {
	// Again says that an earlier one was cut short.
	Again  bool
	store  *Store
	lock   *Lock
	tables []Table
}

// Restore readies an empty store for the rows of a format's tables. Vacant is asked, before anything is written, for an
// error if the rest of the hub is not empty.
func (s *Store) Restore(ctx context.Context, format Format, tables []Table, vacant func() error) (*Restoration, error) {
	known, err := copiedTables(ctx, format)
	if err != nil {
		return nil, err
	} else if !reflect.DeepEqual(known, tables) {
		return nil, fmt.Errorf("the backup's tables are not those that this program knows for the format %s; restore it with the nayose that made it", format)
	}
	r := &Restoration{store: s, tables: known}
	if r.lock, err = s.TryLock(ctx, "restore"); r.lock == nil {
		return nil, cmp.Or(err, errors.New("another restore into this hub is under way"))
	}
	err = s.withFormat(r.lock, func(ctx context.Context, found Format, restoring bool) error {
		if r.Again = restoring; restoring {
			return nil
		}
		if err := s.checkUnused(ctx, found); err != nil {
			return err
		}
		if err := vacant(); err != nil {
			return err
		}
		return s.exec(ctx, inboxSchema, "CREATE TABLE "+restoringTable+" (id INTEGER)")
	})
	if err == nil {
		if err = r.prepare(format); err != nil {
			err = errors.Join(err, r.Abandon())
		}
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (s *Store) checkUnused(ctx context.Context, format Format) error {
	if format[hubSchema] == 0 {
		return nil
	}
	var revision int64
	if err := s.reader.WithContext(ctx).Raw("SELECT revision FROM head").Row().Scan(&revision); err != nil || revision == 0 {
		return err
	}
	return ErrNotEmpty
}

func (s *Store) exec(ctx context.Context, schema, statement string, args ...any) error {
	writer, _ := s.pools(schema)
	_, err := writer.ExecContext(ctx, statement, args...)
	return err
}

func (r *Restoration) prepare(format Format) error {
	if err := r.dropTables(r.lock); err != nil {
		return err
	}
	if err := r.store.migrate(r.lock, format); err != nil {
		return err
	}
	// Migrations give some tables their first row.
	for _, table := range r.tables {
		if err := r.store.exec(r.lock, table.Schema, "DELETE FROM "+table.Name); err != nil {
			return err
		}
	}
	return nil
}

// dropTables drops only those that the store's own migrations made.
func (r *Restoration) dropTables(ctx context.Context) error {
	format, err := r.store.format(ctx)
	if err != nil {
		return err
	}
	tables, err := tablesOf(ctx, format)
	for _, schema := range schemas {
		tables = append(tables, Table{Schema: schema, Name: migrationsTable(schema)})
	}
	for _, table := range tables {
		if err == nil {
			err = r.store.exec(ctx, table.Schema, "DROP TABLE IF EXISTS "+table.Name)
		}
	}
	return err
}

// Insert stores a batch that Snapshot.Rows gave.
func (r *Restoration) Insert(name string, batch []byte) error {
	i := slices.IndexFunc(r.tables, func(t Table) bool { return t.Name == name })
	if i < 0 {
		return fmt.Errorf("there is no table %q", name)
	}
	table, d := r.tables[i], wire.Decoder{Rest: string(batch)}
	writer, _ := r.store.pools(table.Schema)
	tx, err := writer.BeginTx(r.lock, nil)
	if err != nil {
		return err
	}
	t := &Tx{sql: tx, store: r.store, ctx: context.WithoutCancel(r.lock)}
	defer t.Close()
	for values := []any(nil); d.Rest != "" && err == nil; values = values[:0] {
		for n := 0; n < rowsPerInsert && d.Rest != ""; n++ {
			for _, column := range table.Columns {
				values = append(values, column.read(&d))
			}
		}
		err = write(t, "INSERT INTO "+name+" ("+table.columnList()+") VALUES ...", len(table.Columns), slices.Collect(slices.Chunk(values, len(table.Columns))),
			func(args, row []any) []any { return append(args, row...) })
	}
	if err := cmp.Or(d.Err, err); err != nil {
		return fmt.Errorf("filling the table %s: %w", name, err)
	}
	return tx.Commit()
}

// Upgrade has IDs go on from the last that each table gave out, and migrates the store to the newest format.
func (r *Restoration) Upgrade(serials map[string]int64) error {
	for _, table := range r.tables {
		err := r.setSerial(table, serials[table.Name])
		if analyse := r.store.dialect.analyse; analyse != "" && err == nil {
			err = r.store.exec(r.lock, table.Schema, analyse+table.Name)
		}
		if err != nil {
			return err
		}
	}
	return r.store.migrate(r.lock, Newest())
}

func (r *Restoration) setSerial(table Table, last int64) (err error) {
	for _, statement := range r.store.dialect.setSerial {
		if last > 0 && err == nil {
			err = r.store.exec(r.lock, table.Schema, statement, table.Name, last)
		}
	}
	return err
}

// Finish lets the hub be opened.
func (r *Restoration) Finish() error {
	return r.store.exec(r.lock, inboxSchema, "DROP TABLE "+restoringTable)
}

// Abandon leaves the store empty, even if the restore's context has ended.
func (r *Restoration) Abandon() error {
	ctx := context.WithoutCancel(r.lock)
	if err := r.dropTables(ctx); err != nil {
		return err
	}
	return r.store.exec(ctx, inboxSchema, "DROP TABLE "+restoringTable)
}

// Close lets another restore begin.
func (r *Restoration) Close() { r.lock.Release() }
