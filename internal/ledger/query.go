package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
)

// A Ledger queries parts. It is safe for concurrent use, and starts its engine only when first asked.
type Ledger struct {
	blobs blob.Folder
	mutex sync.Mutex
	db    *sql.DB
}

// New returns the ledger in a folder.
func New(blobs blob.Folder) *Ledger { return &Ledger{blobs: blobs} }

func (l *Ledger) open() (db *sql.DB, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.db == nil {
		l.db, err = l.start()
	}
	return l.db, err
}

// Close stops the engine.
func (l *Ledger) Close() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.db == nil {
		return nil
	}
	return l.db.Close()
}

// maxSession is the longest that a session lasts. It is well short of Grace, so no file goes from under one.
const maxSession = 12 * time.Hour

// A Session runs SQL, and holds the tables that it makes until it is closed. All sessions of a process share one limit
// on memory. It is not safe for concurrent use.
type Session struct {
	ledger *Ledger
	ctx    context.Context
	cancel func()
	conn   *sql.Conn
	tables int
}

// Session starts a session.
func (l *Ledger) Session(ctx context.Context) (*Session, error) {
	db, err := l.open()
	if err != nil {
		return nil, err
	}
	s := &Session{ledger: l}
	if s.conn, err = db.Conn(ctx); err != nil {
		return nil, err
	}
	s.ctx, s.cancel = context.WithTimeout(ctx, maxSession)
	return s, nil
}

// Close ends the session.
func (s *Session) Close() {
	s.cancel()
	_ = s.conn.Close() // It has written nothing that must last.
}

func (s *Session) newName() string {
	s.tables++
	return "table_" + strconv.Itoa(s.tables)
}

// Each calls scan for each row of a query whose result fits in memory. Scan must not use the session.
func (s *Session) Each(query string, scan func(*sql.Rows) error) error {
	rows, err := s.conn.QueryContext(s.ctx, query)
	if err != nil {
		return fmt.Errorf("reading the ledger: %w", err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Row scans the row of a query that has one.
func (s *Session) Row(query string, into ...any) error {
	return s.Each(query, func(rows *sql.Rows) error { return rows.Scan(into...) })
}

// Literal returns a text as SQL.
func Literal(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, "\x00") {
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}

// Day returns a date as SQL.
func Day(day model.Date) string { return "DATE '" + day.String() + "'" }

// Column returns the name of an attribute's column as SQL.
func Column(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Canonical is model.CanonicalKey in SQL. Patterns are slow, so they are left for what is not a padded number.
func Canonical(key string) string {
	return fmt.Sprintf("CASE WHEN %[1]s NOT LIKE '0%%' THEN %[1]s WHEN lpad(%[2]s, CAST(length(%[1]s) AS INTEGER), '0') = %[1]s THEN %[2]s "+
		"WHEN regexp_extract(%[1]s, '^[0-9]*') = %[1]s THEN trim(LEADING '0' FROM %[1]s) ELSE %[1]s END", key, "CAST(TRY_CAST("+key+" AS BIGINT) AS VARCHAR)")
}

func joinIDs(ids []model.LoadID) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.FormatInt(int64(id), 10)
	}
	return strings.Join(texts, ", ")
}

// Union returns one relation, in brackets, with the rows of some queries.
func Union(queries ...string) string { return "(" + strings.Join(queries, " UNION ALL ") + ")" }
