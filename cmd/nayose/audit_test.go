package main

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/testenv/testdb"
)

func TestAuditChain(t *testing.T) {
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := newHub(t, database(t))
		h.run("audit", "verify")
		var processes errgroup.Group
		for i := range 6 {
			processes.Go(h.command("token", "create", fmt.Sprint("t", i), "--attr", "role=viewer").Run)
		}
		if err := processes.Wait(); err != nil {
			t.Fatal(err)
		}
		verdict, head, _ := strings.Cut(strings.TrimSpace(h.run("audit", "verify")), "\nhead ")
		if verdict != "The chain is whole up to entry 7." || len(head) != 64 {
			t.Fatalf("verify says %q and %q", verdict, head)
		}
		h.run("token", "revoke", "t0")
		if got := h.run("audit", "verify", "--noted", head); !strings.Contains(got, "is that of entry 7") {
			t.Errorf("verify says %s", got)
		}

		driver, address := "sqlite3", filepath.Join(h.data, "inbox.db")
		if h.database != "" {
			driver, address = "pgx", h.database
		}
		db, err := sql.Open(driver, address)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		for _, c := range []struct{ tampering, says string }{
			{"DELETE FROM audit_entries WHERE id > 6", "it ends at entry 6 of 8"},
			{"UPDATE audit_head SET id = 6, hash = (SELECT hash FROM audit_entries WHERE id = 6)", "cut short or written anew"},
			{"UPDATE audit_entries SET detail = 'role=partner' WHERE id = 5", "entry 5 does not fit"},
			{"DELETE FROM audit_entries WHERE id = 2", "entry 2 is missing"},
		} {
			if _, err := db.ExecContext(t.Context(), c.tampering); err != nil {
				t.Fatal(err)
			}
			if got := h.fail("audit", "verify", "--noted", head); !strings.Contains(got, c.says) {
				t.Errorf("after %s, verify says %s", c.tampering, got)
			}
		}

		// What cannot be recorded does not happen.
		if _, err := db.ExecContext(t.Context(), "DROP TABLE audit_entries"); err != nil {
			t.Fatal(err)
		}
		h.fail("token", "create", "unseen", "--attr", "role=admin")
		if got := h.run("token", "list") + h.fail("export", "crosswalk"); strings.Contains(got, "unseen") || strings.Contains(got, "golden_id") {
			t.Errorf("with no log, the hub gives %s", got)
		}
	})
}
