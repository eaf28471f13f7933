package store

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

var ctx = context.Background()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// conform runs a test on each database. Open returns another handle on the same empty hub, as a second process has.
func conform(t *testing.T, test func(t *testing.T, open func() (*Store, error))) {
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		dir, url := testdb.Folder(t), database(t)
		test(t, func() (*Store, error) {
			s, err := Open(ctx, dir, url)
			if err == nil {
				t.Cleanup(func() { _ = s.Close() })
			}
			return s, err
		})
	})
}

func version(id model.GoldenID, bottler string) *Version {
	return &Version{Entity: "thing", Kind: Updated, Related: []model.GoldenID{7}, Anchor: 1, Golden: model.Golden{
		ID: id, Scope: model.Scope{Bottler: bottler}, Members: []*model.SourceRecord{{
			ID: 1, Reference: model.Reference{Source: "a", Key: "007"}, Valid: model.Period{From: 20260101, To: 20260131},
			Values: []model.Value{{Attribute: "name", Text: "名寄せ", Load: 3, Changed: -5}, {Attribute: "size", From: 20260102, Load: 3, Changed: -5}, {Attribute: "tag", Text: "x"}},
			Pins:   []model.Pin{{Attribute: "name", During: model.Period{To: 20260105}, Text: "pin", Act: 2}},
		}},
	}}
}

func list(tx *Tx) (found []*Version) {
	must(0, tx.List("thing", func(v *Version) { found = append(found, v) }))
	return found
}

func TestARevisionShowsWholeAndOnlyOnceCommitted(t *testing.T) {
	conform(t, func(t *testing.T, open func() (*Store, error)) {
		s := must(open())
		abandoned := must(s.Write(ctx))
		must(0, abandoned.SaveVersions([]*Version{version(9, "")}))
		abandoned.Close()

		// A count that is no power of two takes statements of several sizes.
		var versions []*Version
		for id := range model.GoldenID(333) {
			versions = append(versions, version(id+1, []string{"east", "north", ""}[id%3]))
		}
		writing := must(s.Write(ctx))
		must(0, writing.SaveVersions(versions))
		early := must(s.Read(ctx))
		defer early.Close()
		// An acknowledgement does not wait for the applier.
		must(s.Inbox.Receive(Arrival{Receipt: Receipt{Feed: "f", Hash: "h"}}))
		must(0, writing.Commit(Revision{Cause: "load"}))

		late := must(s.Read(ctx))
		defer late.Close()
		if got := list(early); early.Head.Revision != 0 || got != nil {
			t.Errorf("a reader of revision %d saw %d records of a later one", early.Head.Revision, len(got))
		}
		if got := list(late); late.Head.Revision != 1 || !reflect.DeepEqual(got, versions) {
			t.Errorf("revision %d has %d records, not as they were saved", late.Head.Revision, len(got))
		}
		if got := must(late.Census("thing", false)); len(got) != 3 || got[model.Scope{Bottler: "east"}] != 111 {
			t.Errorf("the census is %v", got)
		}
	})
}

func TestWritersTakeTurns(t *testing.T) {
	conform(t, func(t *testing.T, open func() (*Store, error)) {
		var group sync.WaitGroup
		for range 3 {
			group.Go(func() {
				s := must(open())
				for range 10 {
					tx := must(s.Write(ctx))
					tx.Head.LastGolden++
					must(0, tx.SaveVersions([]*Version{version(tx.Head.LastGolden, "")}))
					must(0, tx.Commit(Revision{}))
					must(s.Inbox.Receive(Arrival{Receipt: Receipt{Feed: "f", Hash: "the same"}}))
				}
			})
		}
		group.Wait()
		s := must(open())
		tx := must(s.Read(ctx))
		defer tx.Close()
		found := list(tx)
		for i, v := range found {
			if int(v.ID) != i+1 || int(v.Revision) != i+1 || int(v.Number) != i+1 {
				t.Fatalf("record %d has the ID %d, revision %d and version %d", i+1, v.ID, v.Revision, v.Number)
			}
		}
		if receipts := must(s.Inbox.Receipts(ctx, ReceiptFilter{AllFeeds: true})); len(found) != 30 || len(receipts) != 1 {
			t.Errorf("got %d records and %d receipts", len(found), len(receipts))
		}
	})
}

func TestKeysAreText(t *testing.T) {
	conform(t, func(t *testing.T, open func() (*Store, error)) {
		tx := must(must(open()).Write(ctx))
		defer tx.Close()
		const odd = `a'); DROP TABLE records; -- ? $1`
		must(0, tx.SaveRecords("thing", []*Record{{ID: 1, RecordKey: model.RecordKey{Source: "a", Key: odd}, Written: odd, Golden: 5}}))
		keys := []model.Reference{{Source: "a", Key: odd}, {Source: "a", Key: strings.ToUpper(odd)}, {Source: "a\x00", Key: "\xff\x00"}}
		if found := must(tx.Crosswalk("thing", keys)); len(found) != 1 || found[keys[0]][0].Golden != 5 {
			t.Errorf("got %v", found)
		}
	})
}

func TestANewerStoreIsRefused(t *testing.T) {
	conform(t, func(t *testing.T, open func() (*Store, error)) {
		must(0, must(open()).writer.Exec("INSERT INTO hub_migrations (version_id, is_applied) VALUES (999, ?)", true).Error)
		if _, err := open(); err == nil || !strings.Contains(err.Error(), "run a newer nayose") {
			t.Errorf("got %v", err)
		}
	})
}

func TestOnlyTheOwnerReadsTheFiles(t *testing.T) {
	dir := testdb.Folder(t)
	defer must(Open(ctx, dir, "")).Close()
	for _, name := range []string{"hub.db", "hub.db-wal", "inbox.db"} {
		if mode := must(os.Stat(filepath.Join(dir, name))).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", name, mode)
		}
	}
}

func TestADamagedVersionIsAnError(t *testing.T) {
	v := version(1, "east")
	for blob, decode := range map[string]func(string) error{string(appendOutline(nil, v)): new(Version).decodeOutline, string(appendBody(nil, v)): func(body string) error { return v.decodeBody(body, nil) }} {
		for end := range len(blob) {
			if decode(blob[:end]) == nil {
				t.Fatalf("the first %d of %d bytes decoded", end, len(blob))
			}
		}
	}
}

func TestHotReadsUseIndexes(t *testing.T) {
	s := must(Open(ctx, testdb.Folder(t), ""))
	defer s.Close()
	tx := must(s.Read(ctx))
	defer tx.Close()
	for query, index := range map[string]string{
		selectRecords + "entity = 'e' AND source = 's' AND record_key IN ('a', 'b')":       "records_by_key (entity=? AND source=? AND record_key=?)",
		selectCurrent + "g.id IN (1, 2)":                                                   "g USING INTEGER PRIMARY KEY",
		selectCurrent + "g.entity = 'e' AND g.status <> 2 ORDER BY g.id":                   "goldens_by_entity (entity=?)",
		selectPostings + "term BETWEEN 1 AND 2 ORDER BY term DESC, chunk DESC":             "PRIMARY KEY (field=? AND term>? AND term<?)",
		selectWithRecent + "term BETWEEN 1 AND 2 AND (chunk BETWEEN 1 AND 2 OR field = ?)": "PRIMARY KEY (field=? AND term>? AND term<?)",
		selectCurrent + "g.status = 2 AND g.anchor IN (1, 2)":                              "goldens_dormant",
		selectVersions + "v.golden_id = 1 AND v.revision <= 9 ORDER BY v.revision DESC":    "versions_by_golden",
		"SELECT 1 FROM claims c WHERE c.entity = 'e' AND c.notable":                        "claims_notable",
	} {
		var plan string
		must(0, tx.query("EXPLAIN QUERY PLAN "+strings.ReplaceAll(query, "?", "'f'"), nil, func(rows *sql.Rows) error {
			var id, parent, cost int
			var step string
			err := rows.Scan(&id, &parent, &cost, &step)
			plan += fmt.Sprintln(step)
			return err
		}))
		if !strings.Contains(plan, index) || strings.Contains(plan, "SCAN") || strings.Contains(plan, "TEMP B-TREE") {
			t.Errorf("%s\nmisses %s:\n%s", query, index, plan)
		}
	}
}
