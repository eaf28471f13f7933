package main

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testserver"
)

// A sourceDatabase has a table of items. Its settings lack the host, and failing is a condition that fails on one row.
type sourceDatabase struct {
	*sql.DB
	address, settings, table, failing, password string
}

func execSQL(t *testing.T, db interface {
	Exec(string, ...any) (sql.Result, error)
}, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			t.Fatal(statement, err)
		}
	}
}

func openSource(t *testing.T, driver, address string) *sql.DB {
	db, err := sql.Open(driver, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestSQLPull(t *testing.T) {
	const columns = " (id BIGINT PRIMARY KEY, name TEXT, cost DECIMAL(18, 2), since DATE, ratio FLOAT4, version BIGINT, changed "
	t.Run("mariadb", func(t *testing.T) {
		db := sourceDatabase{address: testserver.MariaDB(t), settings: "driver: mysql, user: root, database: shop", table: "items"}
		db.DB = openSource(t, "mysql", "root@tcp("+db.address+")/")
		execSQL(t, db, "CREATE DATABASE shop CHARACTER SET utf8mb4")
		db.DB, db.failing = openSource(t, "mysql", "root@tcp("+db.address+")/shop"), "EXP(version * 500) > 0"
		execSQL(t, db, "CREATE TABLE items"+columns+"TIMESTAMP(6) NULL, wall DATETIME)")
		pullRows(t, db)
	})
	t.Run("postgres", func(t *testing.T) {
		address, _ := url.Parse(testenv.Variable(t, "NAYOSE_TEST_DATABASE"))
		schema := "test_" + strings.ToLower(rand.Text())
		query := address.Query()
		query.Set("search_path", schema)
		address.RawQuery = query.Encode()
		password, _ := address.User.Password()
		db := sourceDatabase{
			DB: openSource(t, "pgx", address.String()), address: address.Host, table: schema + ".items", failing: "1 / (version - 2) < 9",
			settings: fmt.Sprintf("driver: postgres, user: %s, database: %s, password: {env: PASSWORD}", address.User.Username(), address.Path[1:]), password: password,
		}
		execSQL(t, db, "CREATE SCHEMA "+schema, "CREATE TABLE "+schema+".items"+columns+"TIMESTAMPTZ, wall TIMESTAMP)")
		t.Cleanup(func() { execSQL(t, db, "DROP SCHEMA "+schema+" CASCADE") })
		pullRows(t, db)
	})
}

func pullRows(t *testing.T, db sourceDatabase) {
	line := testserver.NewLine(t, db.address)
	newPull := func(feed, more, where string) *testHub {
		h := pullingHub(t, "", "p: {feeds: %s, sql: {%s, host: %q, query: %q%s}}", feed, db.settings, line.Address, "SELECT * FROM "+db.table+where+";", more)
		h.env = append(h.env, "PASSWORD="+cmp.Or(db.password, "none"))
		return h
	}
	insert := func(id, version int, name string) string {
		return fmt.Sprintf("INSERT INTO items (id, name, version, changed) VALUES (%d, '%s', %d, CURRENT_TIMESTAMP(6))", id, name, version)
	}
	byTime, byNumber, whole := newPull("rows", ", watermark: changed, overlap: 0s", ""), newPull("rows", ", watermark: version", ""), newPull("all_rows", "", "")
	pull := func(want string) {
		t.Helper()
		for _, h := range []*testHub{byTime, byNumber, whole} {
			h.run("pull", "p")
			h.wantItems(want)
			wantSaid(t, h.run("pull", "p"), "nothing new")
		}
	}
	execSQL(t, db, "INSERT INTO items VALUES (9007199254740993, '髙🍵', 1234567890123456.78, '2026-03-01', 1.2345678, 1, '2026-03-01 00:00:00', NULL)", insert(2, 2, "b"))
	pull("b 髙🍵")
	wantSaid(t, whole.run("export", "item"), "髙🍵,1234567890123456.78,2026-03-01", "b,,")
	wantSaid(t, whole.run("load", "raw", "1"), `"id":9007199254740993`, `"ratio":1.2345678`, `"cost":null`)

	// One transaction takes the lower watermark and commits after runs that have seen a higher one.
	late, err := db.Begin()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = late.Rollback() }()
	execSQL(t, late, insert(3, 3, "late"))
	execSQL(t, db, insert(4, 4, "d"))
	pull("b d 髙🍵")
	if err := late.Commit(); err != nil {
		t.Fatal(err)
	}
	pull("b d late 髙🍵")
	wantSaid(t, byNumber.run("pull", "list"), "version >= ")

	// These have the highest watermark that has been seen, and none.
	execSQL(t, db, "INSERT INTO items (id, name, version, changed) SELECT 5, 'equal', version, changed FROM items WHERE id = 4",
		"INSERT INTO items (id, name) VALUES (6, 'null')", "UPDATE items SET name = 'dd' WHERE id = 4")
	pull("b dd equal late null 髙🍵")

	// The clocks go back an hour between two writes.
	local := newPull("rows", ", watermark: wall", " WHERE id IN (2, 4) AND wall IS NOT NULL")
	execSQL(t, db, "UPDATE items SET wall = '2025-10-26 02:59:00' WHERE id = 2")
	local.run("pull", "p")
	execSQL(t, db, "UPDATE items SET wall = '2025-10-26 02:00:00' WHERE id = 4")
	local.run("pull", "p")
	local.wantItems("b dd")

	failing := newPull("all_rows", "", " WHERE "+db.failing)
	wantSaid(t, failing.fail("pull", "p"), "step fetch")
	failing.wantItems("")
	if alerts := failing.run("alert", "list"); !strings.Contains(alerts, "can quote a row") {
		t.Errorf("the server's own message leaves the hub: %s", alerts)
	}
	expected := newPull("expected_rows", ", watermark: version", " WHERE id = 0")
	wantSaid(t, expected.run("pull", "p"), "load 1")
	wantSaid(t, expected.run("pull", "p"), "nothing new")
	execSQL(t, db, "DELETE FROM items WHERE id = 2", "UPDATE items SET name = REPEAT('x', 20000) WHERE id IN (3, 4, 5)")
	line.Cut(30000)
	wantSaid(t, whole.fail("pull", "p"), "step fetch")
	whole.wantItems("b dd equal late null 髙🍵")
	line.Mend()
	if wantSaid(t, whole.run("pull", "p"), "1 record retired"); strings.HasPrefix(whole.itemNames(), "b ") {
		t.Error("a snapshot did not retire what it omits")
	}
}
