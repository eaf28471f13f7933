package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/internal/store"
)

const smallFiles = "testdata/formats/files/"

// smallHub is an empty hub under the small configuration of testdata/formats, with more settings.
func smallHub(t *testing.T, database, more string) *testHub {
	h := newHub(t, database)
	h.env = append(h.env, "NAYOSE_USER=first", "FIRST="+firstSecret, "SECOND="+secondSecret)
	h.configureSmall(more)
	return h
}

func (h *testHub) configureSmall(more string, replacements ...string) {
	text := strings.NewReplacer(replacements...).Replace(string(readFile(h, smallFiles+"nayose.yaml")))
	h.env = append(h.env, "NAYOSE_CONFIG="+putFile(h, filepath.Join(h.TempDir(), "nayose.yaml"), []byte(text+more)))
}

// successor is an empty hub with the same variables.
func (h *testHub) successor(database string) *testHub {
	next := newHub(h.TB, database)
	next.env = append(next.env, h.env...)
	return next
}

func (h *testHub) backUp() string {
	h.Helper()
	file := filepath.Join(h.TempDir(), "hub.backup")
	h.run("backup", file)
	return file
}

// loadLines loads a file of a name, and returns its path.
func (h *testHub) loadLines(name string, lines ...string) string {
	h.Helper()
	file := putFile(h, filepath.Join(h.TempDir(), name), []byte(strings.Join(lines, "\n")+"\n"))
	h.run("load", file)
	return file
}

const movesHeader = "id,date,kind,machine,product,quantity"

// closeMarch closes east's March.
func (h *testHub) closeMarch() {
	h.Helper()
	asked := h.run("period", "close", "2026-03", "--bottler", "east", "--override", "the row is a sale")
	second := *h
	second.env = append(second.env[:len(h.env):len(h.env)], "NAYOSE_USER=second")
	second.run("period", "approve", regexp.MustCompile(`Close (\d+),`).FindStringSubmatch(asked)[1])
}

func (h *testHub) reportOf(month string) string {
	h.Helper()
	file := filepath.Join(h.TempDir(), "report.csv")
	h.run("report", "writeoff", "--period", month, "--out", file)
	return string(readFile(h, file))
}

// openSchema opens the database that holds a schema's tables.
func (h *testHub) openSchema(schema string) *sql.DB {
	driver, source := "pgx", h.database
	if h.database == "" {
		driver, source = "sqlite3", filepath.Join(h.data, schema+".db")+"?_busy_timeout=60000"
	}
	db := must(sql.Open(driver, source))
	h.Cleanup(func() { _ = db.Close() })
	return db
}

func (h *testHub) selectNumber(schema, query string) (n int64) {
	h.Helper()
	if err := h.openSchema(schema).QueryRow(query).Scan(&n); err != nil {
		h.Fatal(err)
	}
	return n
}

// age makes all that has happened so many days older.
func (h *testHub) age(days int) {
	must(h.openSchema("hub").Exec("UPDATE revisions SET committed_at = committed_at - $1", days*86400))
	must(h.openSchema("inbox").Exec("UPDATE receipts SET received_at = received_at - $1", days*86400))
}

// whileBackingUp runs a function under the lock that a backup holds.
func (h *testHub) whileBackingUp(run func()) {
	s := must(store.Connect(h.data, h.database))
	defer s.Close()
	defer must(s.LockForBackup(h.Context())).Release()
	run()
}

// blobs returns the content of every file in a folder of the hub's, but for scratch.
func (h *testHub) blobs() map[string]string {
	found := map[string]string{}
	must(0, fs.WalkDir(os.DirFS(h.data), ".", func(key string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(key, "/") && !strings.HasPrefix(key, "partial/") {
			found[key] = string(readFile(h, filepath.Join(h.data, key)))
		}
		return err
	}))
	return found
}

type changesPage struct {
	Items []struct {
		ID, Kind string
		Record   json.RawMessage
	}
	Next string
	More bool
}

// followChanges reads the change feed two events at a time, and returns the copy that it gives and the last cursor.
func (s *testServer) followChanges(token, cursor string) (records map[string]string, next string) {
	s.Helper()
	records = map[string]string{}
	for page := (changesPage{More: true}); page.More; cursor = page.Next {
		page = changesPage{}
		must(0, json.Unmarshal([]byte(s.expect(http.StatusOK, "GET", "/api/v1/changes?limit=2&cursor="+cursor, token, "").body), &page))
		for _, item := range page.Items {
			if records[item.ID] = string(item.Record); len(item.Record) == 0 || string(item.Record) == "null" {
				delete(records, item.ID)
			}
		}
	}
	return records, cursor
}

func checkSays(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

func checkEqual(t testing.TB, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s is\n%.3000s\nwant\n%.3000s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
