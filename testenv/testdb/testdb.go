// Package testdb gives tests empty places for hubs, on each database.
package testdb

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // The driver.

	"github.com/nayose-mdm/nayose/testenv"
)

// A Maker returns the URL of an empty database, which is blank for SQLite.
type Maker func(T) string

// T is the part of testing.TB that a property test also has.
type T interface {
	Cleanup(func())
	Fatal(...any)
}

// Each runs a test on SQLite, and on the PostgreSQL server that NAYOSE_TEST_DATABASE names.
func Each(t *testing.T, test func(*testing.T, Maker)) {
	t.Run("sqlite", func(t *testing.T) { test(t, func(T) string { return "" }) })
	t.Run("postgres", func(t *testing.T) {
		server := testenv.Variable(t, "NAYOSE_TEST_DATABASE")
		test(t, func(t T) string { return schema(t, server) })
	})
}

func schema(t T, server string) string {
	name := "test_" + strings.ToLower(rand.Text())
	run := func(statement string) {
		db, err := sql.Open("pgx", server)
		if err == nil {
			defer db.Close()
			_, err = db.Exec(statement)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	run("CREATE SCHEMA " + name)
	t.Cleanup(func() { run("DROP SCHEMA " + name + " CASCADE") })
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	query := address.Query()
	query.Set("search_path", name)
	address.RawQuery = query.Encode()
	return address.String()
}

// Folder returns an empty folder, in memory where the system has such a place, since a hub syncs all that it writes.
func Folder(t T) string {
	dir, err := os.MkdirTemp("/dev/shm", "nayose-test-")
	if err != nil {
		dir, err = os.MkdirTemp("", "nayose-test-")
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
