package store

import (
	"database/sql"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// rowsOf returns every row of every table that a store's databases say they have, with the type of each value.
func rowsOf(s *Store) map[string][]string {
	list := "SELECT name FROM sqlite_master WHERE type = 'table' AND name <> 'sqlite_sequence'"
	if _, postgres := s.JobPool(); postgres {
		list = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
	}
	found := map[string][]string{}
	for _, schema := range schemas {
		_, db := s.pools(schema)
		tables, err := db.Query(list)
		must(0, each(tables, err, func(rows *sql.Rows) error {
			var name string
			if must(0, rows.Scan(&name)); strings.HasSuffix(name, "_migrations") || name == homeTable {
				return nil
			}
			found[name] = []string{}
			defer func() { slices.Sort(found[name]) }()
			all, err := db.Query("SELECT * FROM " + name)
			return each(all, err, func(rows *sql.Rows) error {
				values := make([]any, len(must(rows.Columns())))
				into := make([]any, len(values))
				for i := range values {
					into[i] = &values[i]
				}
				err := rows.Scan(into...)
				found[name] = append(found[name], fmt.Sprintf("%#v", values))
				return err
			})
		}))
	}
	return found
}

func copyStore(t *testing.T, from *Store, url string) *Store {
	snapshot, to := must(from.Snapshot(ctx)), must(Connect(testdb.Folder(t), url))
	t.Cleanup(func() { _ = to.Close() })
	defer snapshot.Close()
	r := must(to.Restore(ctx, snapshot.Format, snapshot.Tables, func() error { return nil }))
	defer r.Close()
	for _, table := range snapshot.Tables {
		must(snapshot.Rows(table, func(batch []byte) error { return r.Insert(table.Name, batch) }))
	}
	must(0, r.Upgrade(snapshot.Serials))
	must(0, r.Finish())
	return to
}

func TestACopyHasEveryTable(t *testing.T) {
	first := must(Open(ctx, testdb.Folder(t), ""))
	defer first.Close()
	samples := map[string][2]any{
		"INTEGER": {-7, 20260301}, "BIGINT": {int64(math.MinInt64), int64(math.MaxInt64)}, "BOOLEAN": {false, true}, "DOUBLE PRECISION": {0.1, 3.0},
		"TEXT": {"", "緑茶 'x' \\"}, "BLOB": {[]byte{}, []byte{0, 0xff}},
	}
	for _, table := range must(copiedTables(ctx, Newest())) {
		for n := range 2 {
			values := make([]any, len(table.Columns))
			for i, column := range table.Columns {
				if values[i] = samples[column.Type][n]; column.Name == "id" {
					values[i] = 5 + n
				}
			}
			must(0, first.exec(ctx, table.Schema, "INSERT INTO "+table.Name+" VALUES ("+marks(len(values))+")", values...))
		}
	}
	must(0, first.exec(ctx, hubSchema, "UPDATE head SET revision = 1"))
	must(0, first.exec(ctx, hubSchema, "UPDATE quarantine SET raw = NULL WHERE load_id < 0"))
	// A body this large ends a batch.
	must(0, first.exec(ctx, hubSchema, "UPDATE versions SET body = ? WHERE id = 5", make([]byte, batchBytes)))
	must(0, first.exec(ctx, inboxSchema, "UPDATE sqlite_sequence SET seq = 40 WHERE name = 'acts'"))
	want := rowsOf(first)

	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		there := copyStore(t, first, database(t))
		back := copyStore(t, there, "")
		for _, s := range []*Store{there, back} {
			got := rowsOf(s)
			for table, rows := range want {
				if len(rows) < 2 || !reflect.DeepEqual(got[table], rows) {
					t.Errorf("the table %s has %.300q, want %.300q", table, got[table], rows)
				}
			}
			act := &Act{}
			if must(0, s.Inbox.AddAct(ctx, act)); act.ID != 41 {
				t.Errorf("the next act is %d", act.ID)
			}
		}
	})
}

func TestASnapshotWaitsForTheRevisionThatIsBeingMade(t *testing.T) {
	conform(t, func(t *testing.T, open func() (*Store, error)) {
		s, other := must(open()), must(open())
		tx := must(s.Write(ctx))
		defer tx.Close()
		taken := make(chan *Snapshot)
		go func() { taken <- must(other.Snapshot(ctx)) }()
		must(0, s.Inbox.Audit(ctx, &AuditEntry{Event: "before"}))
		must(0, tx.Commit(Revision{}))
		snapshot := <-taken
		defer snapshot.Close()

		// Both databases take writes while it is open, and it sees none of them.
		must(0, s.Inbox.Audit(ctx, &AuditEntry{Event: "after"}))
		must(0, must(s.Write(ctx)).Commit(Revision{}))
		for _, table := range snapshot.Tables {
			if n := must(snapshot.Rows(table, func([]byte) error { return nil })); n != 1 && (table.Name == "revisions" || table.Name == "audit_entries") {
				t.Errorf("it has %d rows of %s", n, table.Name)
			}
		}
	})
}
