package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"iter"
	"time"
)

// maxSession is the longest that a session lasts. It is well short of Grace, so no file goes from under one.
const maxSession = 12 * time.Hour

// A Session runs SQL, and holds the tables that it makes until it is closed. It is not safe for concurrent use.
type Session struct {
	ledger *Ledger
	cancel func()
	engine engine
	// local is the engine, or else helps it.
	local *duckSession
}

// An engine does what Session's methods of the same names say.
type engine interface {
	each(query string, scan func(*sql.Rows) error) error
	stream(query string, scan func(*sql.Rows) error) error
	table(columns string, rows iter.Seq[[]any]) (string, error)
	keep(query string) (string, error)
	close()
}

// LocalSession starts a session on this process's DuckDB. All of those share one limit on memory.
func (l *Ledger) LocalSession(ctx context.Context) (*Session, error) {
	db, err := l.open()
	if err != nil {
		return nil, err
	}
	local := &duckSession{blobs: l.blobs, scratch: l.blobs.Scratch("session-" + rand.Text())}
	if local.conn, err = db.Conn(ctx); err != nil {
		return nil, err
	}
	s := &Session{ledger: l, engine: local, local: local}
	local.ctx, s.cancel = context.WithTimeout(ctx, maxSession)
	return s, nil
}

// Session starts a session on Trino, if the ledger has one, and otherwise a local one.
func (l *Ledger) Session(ctx context.Context) (*Session, error) {
	s, err := l.LocalSession(ctx)
	if err == nil && l.trino != nil {
		s.engine = &trinoSession{trino: l.trino, ctx: s.local.ctx, local: s.local, relations: map[string]string{}}
	}
	return s, err
}

// Close ends the session.
func (s *Session) Close() {
	s.cancel()
	s.engine.close()
}

// Each calls scan for each row of a query whose result fits in memory. Scan must not use the session.
func (s *Session) Each(query string, scan func(*sql.Rows) error) error {
	return s.engine.each(query, scan)
}

// Stream is Each for a result of any size.
func (s *Session) Stream(query string, scan func(*sql.Rows) error) error {
	return s.engine.stream(query, scan)
}

// Row scans the row of a query that has one.
func (s *Session) Row(query string, into ...any) error {
	return s.Each(query, func(rows *sql.Rows) error { return rows.Scan(into...) })
}

// Table makes a relation of rows from Go. Columns are as in CREATE TABLE. A row, which may be reused, holds string,
// int64, int32, bool, time.Time for a DATE, or nil.
func (s *Session) Table(columns string, rows iter.Seq[[]any]) (string, error) {
	return s.engine.table(columns, rows)
}

// Keep runs a query once, and returns the name of a table of its result, which spills to disk if need be.
func (s *Session) Keep(query string) (string, error) { return s.engine.keep(query) }

// Save stores a query's result durably as one Parquet blob, and returns its number of rows. DuckDB runs it, so only in a
// local session can it name what Keep made.
func (s *Session) Save(query, key string) (rows int64, err error) { return s.local.save(query, key) }

// each is Each in a local session of its own.
func (l *Ledger) each(ctx context.Context, query string, scan func(*sql.Rows) error) error {
	s, err := l.LocalSession(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Each(query, scan)
}

func (l *Ledger) row(ctx context.Context, query string, into ...any) error {
	return l.each(ctx, query, func(rows *sql.Rows) error { return rows.Scan(into...) })
}

// scanAll passes each row to scan, and gives any failure of the engine's to failed.
func scanAll(rows *sql.Rows, err error, scan func(*sql.Rows) error, failed func(error) error) error {
	if err != nil {
		return failed(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return failed(err)
	}
	return nil
}
