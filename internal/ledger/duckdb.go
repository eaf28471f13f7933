package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"iter"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/internal/blob"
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
		Literal(l.blobs.Scratch("duckdb-"+rand.Text())), threads, megabytesPerThread*max(threads, 3)))
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// A duckSession is one connection to DuckDB, which reads only files of this machine.
type duckSession struct {
	blobs blob.Folder
	ctx   context.Context
	conn  *sql.Conn
	// scratch holds the session's links to what it has fetched from a bucket.
	scratch string
	tables  int
}

func (s *duckSession) close() {
	_, _ = s.conn.Close(), os.RemoveAll(s.scratch) // It has written nothing that must last.
}

// DuckDB reads every path as a pattern.
var unglob = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// atOnce is how many requests a session makes of a bucket, or of Trino, side by side.
const atOnce = 8

func (s *duckSession) files(keys []string) (string, error) {
	paths := make([]string, len(keys))
	fetching, ctx := errgroup.WithContext(s.ctx)
	fetching.SetLimit(atOnce)
	for i, key := range keys {
		fetching.Go(func() error {
			path, err := s.blobs.Local(ctx, key, s.scratch)
			paths[i] = Literal(unglob.Replace(path))
			return err
		})
	}
	err := fetching.Wait()
	return "read_parquet([" + strings.Join(paths, ", ") + "], hive_partitioning = false)", err
}

func (s *duckSession) each(query string, scan func(*sql.Rows) error) error {
	failed := func(err error) error { return fmt.Errorf("reading the ledger: %w", err) }
	query, err := spell(query, duckDBMark, s.files)
	if err != nil {
		return failed(err)
	}
	rows, err := s.conn.QueryContext(s.ctx, query)
	return scanAll(rows, err, scan, failed)
}

func (s *duckSession) run(statement string) error {
	return s.each(statement, func(*sql.Rows) error { return nil })
}

func (s *duckSession) create(definition string) (string, error) {
	s.tables++
	name := "table_" + strconv.Itoa(s.tables)
	return name, s.run("CREATE TEMP TABLE " + name + " " + definition)
}

func (s *duckSession) table(columns string, rows iter.Seq[[]any]) (string, error) {
	name, err := s.create("(" + columns + ")")
	if err != nil {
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

func (s *duckSession) keep(query string) (string, error) { return s.create("AS " + query) }

// stream fetches a result in runs, since the driver holds a whole one in memory.
func (s *duckSession) stream(query string, scan func(*sql.Rows) error) error {
	const run = 1 << 17
	table, err := s.keep(query)
	if err != nil {
		return err
	}
	for first, more := 0, true; more; first += run {
		more = false
		err := s.each(fmt.Sprintf("SELECT * FROM %s WHERE rowid >= %d AND rowid < %d ORDER BY rowid", table, first, first+run), func(rows *sql.Rows) error {
			more = true
			return scan(rows)
		})
		if err != nil {
			return err
		}
	}
	return s.run("DROP TABLE " + table)
}

func (s *duckSession) save(query, key string) (count int64, err error) {
	path := s.blobs.Scratch(rand.Text())
	defer os.Remove(path)
	if err := s.each("COPY ("+query+") TO "+Literal(path)+" (FORMAT parquet)", func(rows *sql.Rows) error { return rows.Scan(&count) }); err != nil {
		return 0, err
	}
	return count, s.blobs.PutFile(key, path)
}
