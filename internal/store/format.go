package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"testing/fstest"

	"github.com/pressly/goose/v3"
	"gorm.io/gorm"

	"github.com/nayose-mdm/nayose/migrations"
)

// The schemas.
const (
	inboxSchema = "inbox"
	hubSchema   = "hub"
)

var schemas = []string{inboxSchema, hubSchema}

// A Format has the number of each schema's last migration.
type Format map[string]int64

func (f Format) String() string {
	return fmt.Sprintf("hub %d, inbox %d", f[hubSchema], f[inboxSchema])
}

// Newest returns the format that this program writes.
func Newest() Format {
	newest := Format{}
	for _, schema := range schemas {
		newest[schema] = slices.Max(slices.Collect(maps.Keys(migrationNames(schema))))
	}
	return newest
}

// CheckKnown refuses a format that a newer program wrote. What says whose format it is.
func (f Format) CheckKnown(what string) error {
	newest := Newest()
	for schema, number := range f {
		if number > newest[schema] {
			return fmt.Errorf("%s has the format %s, and this program knows only up to %s; run a newer nayose", what, f, newest)
		}
	}
	return nil
}

func migrationNames(schema string) map[int64]string {
	names := map[int64]string{}
	paths, _ := fs.Glob(migrations.Files, schema+"/*.sql") // The pattern is sound.
	for _, path := range paths {
		number, _ := goose.NumericComponent(path) // Goose refuses a file that has none.
		names[number] = path[len(schema)+1:]
	}
	return names
}

func migrationsTable(schema string) string { return schema + "_migrations" }

// pools returns the pool that writes a schema, and the one that only reads it.
func (s *Store) pools(schema string) (writer, reader *sql.DB) {
	of := func(db *gorm.DB) *sql.DB { return db.ConnPool.(*sql.DB) }
	if schema == inboxSchema {
		return of(s.Inbox.db), of(s.Inbox.signIns)
	}
	return of(s.writer), of(s.reader)
}

func (s *Store) hasTable(ctx context.Context, schema, name string) (bool, error) {
	var n int
	_, reader := s.pools(schema)
	err := reader.QueryRowContext(ctx, s.dialect.hasTable, name).Scan(&n)
	return n > 0, err
}

// format returns the store's own, which is of zeros before any migration. It refuses one that is too new.
func (s *Store) format(ctx context.Context) (Format, error) {
	format := Format{}
	for _, schema := range schemas {
		var number int64
		made, err := s.hasTable(ctx, schema, migrationsTable(schema))
		if _, reader := s.pools(schema); made {
			err = reader.QueryRowContext(ctx, "SELECT coalesce(max(version_id), 0) FROM "+migrationsTable(schema)).Scan(&number)
		}
		if format[schema] = number; err != nil {
			return nil, err
		}
	}
	return format, format.CheckKnown("the hub")
}

// errRestoring is the error of a store that a restore has begun to fill.
var errRestoring = errors.New("the hub is being restored, or its restore was cut short; wait for it, or run nayose restore again")

// withFormat passes the store's format to use, and lets no other process change it meanwhile.
func (s *Store) withFormat(ctx context.Context, use func(ctx context.Context, format Format, restoring bool) error) error {
	lock, err := s.Lock(ctx, "migrate")
	if err != nil {
		return err
	}
	defer lock.Release()
	restoring, err := s.hasTable(lock, inboxSchema, restoringTable)
	if err != nil {
		return err
	}
	format, err := s.format(lock)
	if err != nil {
		return err
	}
	return use(lock, format, restoring)
}

// upgrade brings the store to the newest format. It changes neither schema if either is too new.
func (s *Store) upgrade(ctx context.Context) error {
	return s.withFormat(ctx, func(ctx context.Context, _ Format, restoring bool) error {
		if restoring {
			return errRestoring
		}
		return s.migrate(ctx, Newest())
	})
}

func (s *Store) migrate(ctx context.Context, to Format) error {
	for _, schema := range schemas {
		writer, _ := s.pools(schema)
		if err := s.dialect.migrate(ctx, writer, schema, to[schema]); err != nil {
			return fmt.Errorf("migrating the %s database: %w", schema, err)
		}
	}
	return nil
}

// migrate runs each migration up to a number in a transaction of its own, unless it has run before.
func (d dialect) migrate(ctx context.Context, db *sql.DB, schema string, to int64) error {
	files := fstest.MapFS{}
	for _, name := range migrationNames(schema) {
		text, err := fs.ReadFile(migrations.Files, schema+"/"+name)
		if err != nil {
			return err
		}
		files[name] = &fstest.MapFile{Data: []byte(d.words.Replace(string(text)))}
	}
	provider, err := goose.NewProvider(d.goose, db, files, goose.WithTableName(migrationsTable(schema)))
	if err == nil && to > 0 {
		_, err = provider.UpTo(ctx, to)
	}
	return err
}
