package store

import (
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/mattn/go-sqlite3"
	"github.com/pressly/goose/v3"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
)

var sqliteDialect = dialect{
	goose: goose.DialectSQLite3,
	words: strings.NewReplacer("{SERIAL}", "INTEGER PRIMARY KEY AUTOINCREMENT", "{KEY}", "INTEGER PRIMARY KEY",
		"{BLOB}", "BLOB", "{CLUSTERED}", "WITHOUT ROWID"),
	placeholder: func(int) string { return "?" },
	hasTable:    "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name = $1",
	lastSerial:  "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = $1",
	setSerial:   []string{"DELETE FROM sqlite_sequence WHERE name = $1 AND seq <= $2", "INSERT INTO sqlite_sequence (name, seq) VALUES ($1, $2)"},
}

// A writer takes the write lock as it begins, and waits for another's load as long as that may take.
const (
	sqliteShared = "_busy_timeout=3600000&_mutex=no&_stmt_cache_size=256"
	sqliteWriter = sqliteShared + "&_txlock=immediate&_cache_size=-262144"
	sqliteReader = sqliteShared + "&_query_only=true&_cache_size=-32768"
	sqliteDriver = "nayose-sqlite"
)

func init() {
	sql.Register(sqliteDriver, &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		// A commit writes every page that it touches, so small pages suit pushes, and larger ones bulk loads. A mapping is
		// made anew after each commit, which the inbox has too many of.
		tuning := "PRAGMA page_size = 4096; PRAGMA wal_autocheckpoint = 4000"
		if filepath.Base(conn.GetFilename("")) == "hub.db" {
			tuning = "PRAGMA page_size = 8192; PRAGMA mmap_size = 2147418112; PRAGMA wal_autocheckpoint = 32000"
		}
		// The page size must be set before the journal mode, which the driver's own options cannot do.
		_, err := conn.Exec(tuning+`; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
			PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 268435456`, nil)
		return err
	}})
}

func openSQLite(dir string) (s *Store, err error) {
	// Two processes that start at once must not both create the files.
	lock := flock.New(filepath.Join(dir, "open.lock"))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()

	s = &Store{dialect: sqliteDialect, tryLock: fileLocks(dir)}
	if s.flusher, err = newFlusher(filepath.Join(dir, "hub.db")); err != nil {
		return nil, err
	}
	for _, pool := range []struct {
		into            **gorm.DB
		schema, options string
		connections     int
	}{
		{&s.Inbox.db, "inbox", sqliteWriter, 4}, {&s.Inbox.signIns, "inbox", sqliteReader, 8},
		{&s.writer, "hub", sqliteWriter, 1}, {&s.reader, "hub", sqliteReader, 32},
		// River's polling takes the write lock, for which no acknowledgement should wait.
		{&s.jobs, "jobs", sqliteShared + "&_txlock=immediate", 1},
	} {
		path := filepath.Join(dir, pool.schema+".db")
		// SQLite would make the file readable by all. If it cannot be made here, opening it says why.
		if made, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
			_ = made.Close()
		}
		file := url.URL{Path: filepath.ToSlash(path)}
		db, err := gorm.Open(sqlite.New(sqlite.Config{DriverName: sqliteDriver, DSN: "file:" + file.EscapedPath() + "?" + pool.options}), gormConfig())
		if err == nil {
			*pool.into, err = db, limit(db, pool.connections)
		}
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	s.flusher.start(s)
	return s, nil
}

func limit(db *gorm.DB, connections int) error {
	pool, err := db.DB()
	if err == nil {
		pool.SetMaxOpenConns(connections)
		pool.SetMaxIdleConns(connections)
	}
	return err
}
