package ledger

// This file has all that the ledger's SQL needs of DuckDB alone. The rest keeps to what Trino also understands.

import (
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"runtime"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
)

// The engine takes this much memory for each thread, and no less than for three. Past that it spills to disk.
const (
	megabytesPerThread = 256
	maxThreads         = 16
)

func (l *Ledger) start() (*sql.DB, error) {
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false&autoload_known_extensions=false")
	if err != nil {
		return nil, err
	}
	// A connection's temporary tables end with it.
	db.SetMaxIdleConns(0)
	threads := min(runtime.GOMAXPROCS(0), maxThreads)
	// Two engines that shared a folder would overwrite each other's files.
	_, err = db.Exec(fmt.Sprintf("SET temp_directory = %s; SET threads = %d; SET memory_limit = '%dMB'; SET preserve_insertion_order = false",
		Literal(l.blobs.Path("partial/duckdb-"+rand.Text())), threads, megabytesPerThread*max(threads, 3)))
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// DuckDB reads every path as a pattern.
var unglob = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// Files returns a relation over Parquet blobs that have the same columns.
func (l *Ledger) Files(keys ...string) string {
	paths := make([]string, len(keys))
	for i, key := range keys {
		paths[i] = Literal(unglob.Replace(l.blobs.Path(key)))
	}
	return "read_parquet([" + strings.Join(paths, ", ") + "], hive_partitioning = false)"
}

// perFile returns an expression, over Files, that has one of some values for each of them.
func perFile(values []string) string {
	return "[" + strings.Join(values, ", ") + "][CAST(file_index AS BIGINT) + 1]"
}

// Hash returns a 64-bit hash of some expressions, which may differ between versions of the engine.
func Hash(expressions ...string) string { return "hash(" + strings.Join(expressions, ", ") + ")" }

// byteLength returns the length of a text in UTF-8.
func byteLength(text string) string { return "strlen(" + text + ")" }

// Table makes a table of rows from Go, and returns its name. Columns are as in CREATE TABLE. A row, which may be reused,
// holds string, int64, int32, bool, time.Time for a DATE, or nil.
func (s *Session) Table(columns string, rows iter.Seq[[]any]) (string, error) {
	name := s.newName()
	if _, err := s.conn.ExecContext(s.ctx, "CREATE TEMP TABLE "+name+" ("+columns+")"); err != nil {
		return "", err
	}
	return name, s.conn.Raw(func(conn any) error {
		appender, err := duckdb.NewAppender(conn.(driver.Conn), "temp", "main", name)
		if err != nil {
			return err
		}
		var values []driver.Value
		for row := range rows {
			values = values[:0]
			for _, value := range row {
				values = append(values, value)
			}
			if err = appender.AppendRow(values...); err != nil {
				break
			}
		}
		return errors.Join(err, appender.Close())
	})
}

// Keep runs a query once, and returns the name of a table of its result, which spills to disk if need be.
func (s *Session) Keep(query string) (string, error) {
	name := s.newName()
	_, err := s.conn.ExecContext(s.ctx, "CREATE TEMP TABLE "+name+" AS "+query)
	return name, err
}

// Stream is Each for a result of any size. The driver holds a whole result in memory, so it is fetched in runs.
func (s *Session) Stream(query string, scan func(*sql.Rows) error) error {
	const run = 1 << 17
	table, err := s.Keep(query)
	if err != nil {
		return err
	}
	for first, more := 0, true; more; first += run {
		more = false
		err := s.Each(fmt.Sprintf("SELECT * FROM %s WHERE rowid >= %d AND rowid < %d ORDER BY rowid", table, first, first+run), func(rows *sql.Rows) error {
			more = true
			return scan(rows)
		})
		if err != nil {
			return err
		}
	}
	_, err = s.conn.ExecContext(s.ctx, "DROP TABLE "+table)
	return err
}

// Save stores a query's result durably as one Parquet blob, and returns its number of rows.
func (s *Session) Save(query, key string) (rows int64, err error) {
	err = s.ledger.blobs.Put(func(out io.Writer) (string, error) {
		rows, err = s.Copy(query, out)
		return key, err
	})
	return rows, err
}

// Copy writes a query's result as Parquet, and returns its number of rows.
func (s *Session) Copy(query string, out io.Writer) (rows int64, err error) {
	path := s.ledger.blobs.Path("partial/" + rand.Text())
	defer os.Remove(path)
	if err := s.conn.QueryRowContext(s.ctx, "COPY ("+query+") TO "+Literal(path)+" (FORMAT parquet)").Scan(&rows); err != nil {
		return 0, err
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	_, err = io.Copy(out, file)
	return rows, err
}
