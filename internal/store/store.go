// Package store keeps a hub's state in SQLite or PostgreSQL. All SQL but the ledger's is here.
package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync"

	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
)

// A Store is a hub's two databases. It is safe for concurrent use, by several processes too.
type Store struct {
	// Inbox holds what has been acknowledged. Writing to it never waits for the applier.
	Inbox          Inbox
	reader, writer *gorm.DB
	dialect        dialect
	// configurations holds each committed *Configuration that has been read, by its ID.
	configurations sync.Map
	// Compiled, if set before the first read, spares compiling a stored configuration that has the same bytes.
	Compiled *config.Config
	// Committed is raised by each revision that this process makes.
	Committed Signal
	grouper   grouper
	// flusher is nil on PostgreSQL.
	flusher *flusher
	// jobs is River's pool, and locks has the connection that holds PostgreSQL's locks.
	jobs, locks *gorm.DB
	tryLock     func(ctx context.Context, name string) (*Lock, error)
}

// A dialect is what differs between databases.
type dialect struct {
	goose goose.Dialect
	// words fill the braces in migrations.
	words *strings.Replacer
	// placeholder returns the mark for a statement's nth argument, counted from 1.
	placeholder func(n int) string
	// arrays says that many rows are best sent as an array for each column.
	arrays bool
	// snapshot makes a transaction see one revision.
	snapshot *sql.TxOptions
	// hasTable counts the tables named $1.
	hasTable string
	// lastSerial reads the last ID that the table named $1 gave out, and setSerial makes $2 that.
	lastSerial string
	setSerial  []string
	// analyse, unless blank, goes before the name of a table that has been filled.
	analyse string
}

// Open opens the PostgreSQL database at url or, if that is blank, the SQLite files in dir. It creates or migrates them.
func Open(ctx context.Context, dir, url string) (*Store, error) {
	s, err := Connect(dir, url)
	if err != nil {
		return nil, err
	}
	if err := s.upgrade(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Connect opens a store in whatever format it has, or none, for a backup or a restore.
func Connect(dir, url string) (s *Store, err error) {
	if url != "" {
		s, err = openPostgres(url)
	} else {
		s, err = openSQLite(dir)
	}
	if err == nil {
		s.Inbox.store = s
	}
	return s, err
}

func gormConfig() *gorm.Config {
	return &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true, CreateBatchSize: 500}
}

// JobPool returns the pool in which River keeps jobs, and whether it is PostgreSQL's.
func (s *Store) JobPool() (pool *sql.DB, postgres bool) {
	return s.jobs.ConnPool.(*sql.DB), s.dialect.goose == goose.DialectPostgres
}

// Close closes the databases.
func (s *Store) Close() error {
	if f := s.flusher; f != nil {
		f.stop()
		defer f.closed.Do(f.close)
	}
	var errs []error
	for _, db := range []*gorm.DB{s.Inbox.db, s.Inbox.signIns, s.reader, s.writer, s.jobs, s.locks} {
		if db != nil {
			pool, err := db.DB()
			if err == nil {
				err = pool.Close()
			}
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// Head is where a hub stands.
type Head struct {
	Revision model.Revision
	// Configuration is the revision that adopted the one in force, or zero in an empty hub.
	Configuration model.Revision
	LastRecord    model.RecordID
	LastGolden    model.GoldenID
	LastVersion   int64
	LastSerial    int64
	// Horizon is the oldest revision that can be read, and HorizonVersion its last version. They are zero until retention
	// has removed history.
	Horizon        model.Revision
	HorizonVersion int64
	// Restored is when the hub was last put back to an earlier state, in Unix milliseconds, or zero.
	Restored int64
}

// A Tx sees one revision. It is not safe for concurrent use, and must be closed.
type Tx struct {
	// Head has, in a transaction that writes, the revision being made. Its counters are stored on commit.
	Head    Head
	db      *gorm.DB
	sql     *sql.Tx
	store   *Store
	ctx     context.Context
	adopted *Configuration
	// ended, if set, is called by Close.
	ended func()
}

// Read begins a transaction that only reads, and never waits for the applier.
func (s *Store) Read(ctx context.Context) (*Tx, error) {
	return s.begin(ctx, s.reader, s.dialect.snapshot, "SELECT "+headColumns+" FROM head")
}

// Write begins the next revision. It waits until no other process or goroutine is making one.
func (s *Store) Write(ctx context.Context) (*Tx, error) {
	t, err := s.begin(ctx, s.writer, nil, "UPDATE head SET revision = revision + 1 RETURNING "+headColumns)
	if err == nil {
		t.ended = s.flusher.trickle(5 * flushPace)
	}
	return t, err
}

// InForce returns the newest configuration, or nil in an empty hub. Every request needs it, so it mostly costs one query.
func (s *Store) InForce(ctx context.Context) (*Configuration, error) {
	var id model.Revision
	if err := s.reader.ConnPool.QueryRowContext(context.WithoutCancel(ctx), "SELECT configuration FROM head").Scan(&id); err != nil {
		return nil, err
	}
	if known, ok := s.configurations.Load(id); ok {
		return known.(*Configuration), nil
	}
	t, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	return t.InForce()
}

const headColumns = "revision, configuration, last_record, last_golden, last_version, last_serial, horizon, horizon_version, restored"

func (s *Store) begin(ctx context.Context, db *gorm.DB, options *sql.TxOptions, readHead string) (*Tx, error) {
	db = db.WithContext(ctx).Begin(options)
	if db.Error != nil {
		return nil, db.Error
	}
	// Cancelling ctx ends the transaction. Statements go without it, since SQLite's driver would watch it with a
	// goroutine for every row.
	quiet := context.WithoutCancel(ctx)
	t := &Tx{db: db.WithContext(quiet), sql: db.Statement.ConnPool.(*sql.Tx), store: s, ctx: quiet}
	h := &t.Head
	if err := t.sql.QueryRowContext(quiet, readHead).Scan(&h.Revision, &h.Configuration, &h.LastRecord, &h.LastGolden, &h.LastVersion, &h.LastSerial,
		&h.Horizon, &h.HorizonVersion, &h.Restored); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// Close ends the transaction, and discards whatever was not committed.
func (t *Tx) Close() {
	if _ = t.sql.Rollback(); t.ended != nil {
		t.ended()
	}
}

// first returns the query's first row, or nil.
func first[T any](query *gorm.DB) (*T, error) {
	var rows []*T
	if err := query.Limit(1).Find(&rows).Error; err != nil || len(rows) == 0 {
		return nil, err
	}
	return rows[0], nil
}

// all returns the query's rows.
func all[T any](query *gorm.DB) ([]T, error) {
	var rows []T
	err := query.Find(&rows).Error
	return rows, err
}
