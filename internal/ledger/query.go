package ledger

import (
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
)

// A Ledger queries parts. It is safe for concurrent use, and starts its engines only when first asked.
type Ledger struct {
	blobs blob.Folder
	mutex sync.Mutex
	db    *sql.DB
	// trino is nil if DuckDB does everything.
	trino *trino
	// localLines is the most lines that DuckDB compares for repeats where there is a Trino. So a push waits for no cluster.
	localLines int64
}

// New returns the ledger of some blobs.
func New(blobs blob.Folder) *Ledger { return &Ledger{blobs: blobs, localLines: 1 << 21} }

func (l *Ledger) open() (db *sql.DB, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.db == nil {
		l.db, err = l.start()
	}
	return l.db, err
}

// Close stops the engines.
func (l *Ledger) Close() (err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.db != nil {
		err = l.db.Close()
	}
	if l.trino != nil {
		err = errors.Join(err, l.trino.db.Close())
	}
	return err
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
