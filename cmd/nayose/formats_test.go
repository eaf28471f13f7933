package main

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nayose-mdm/nayose/internal/store"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

func TestTheNewestFormatHasAStore(t *testing.T) {
	newest := store.Newest()
	name := fmt.Sprintf("hub%d-inbox%d", newest["hub"], newest["inbox"])
	if _, err := os.Stat("testdata/formats/" + name + ".tar.gz"); err != nil {
		t.Errorf("a migration needs a store of its format: build the program, and run cmd/nayose/testdata/formats/make.sh PROGRAM %s", name)
	}
}

// storedHub unpacks a hub that an earlier program made, and returns it with the folder of that program's answers.
func storedHub(t *testing.T, archive string) (h *testHub, answers string) {
	h = smallHub(t, "", "")
	file := must(os.Open(archive))
	defer file.Close()
	for entries := tar.NewReader(must(gzip.NewReader(file))); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if path := filepath.Join(h.data, must(header, err).Name); header.Typeflag == tar.TypeDir {
			must(0, os.MkdirAll(path, 0o700))
		} else {
			putFile(t, path, must(io.ReadAll(entries)))
		}
	}
	h.data, answers = filepath.Join(h.data, "hub"), filepath.Join(h.data, "answers")
	return h, answers
}

// checkAnswers checks that the hub answers as the program that made it did.
func (h *testHub) checkAnswers(answers string) {
	h.Helper()
	for i, question := range strings.Split(strings.TrimSpace(string(readFile(h, answers+"/questions.txt"))), "\n") {
		checkEqual(h, question, h.run(strings.Fields(question)...), string(readFile(h, fmt.Sprintf("%s/%d", answers, i+1))))
	}
	for _, report := range glob(h, answers, "*.csv") {
		month := strings.TrimSuffix(filepath.Base(report), ".csv")
		want, got := parseCSV(h, string(readFile(h, report))), parseCSV(h, h.reportOf(month))
		if len(want) == 0 || len(got) != len(want) {
			h.Fatalf("the report of %s has %d lines, want %d", month, len(got), len(want))
		}
		// A later report may have more columns.
		for i, line := range want {
			for column, value := range line {
				checkEqual(h, fmt.Sprintf("the %s of line %d in %s", column, i+1, month), got[i][column], value)
			}
		}
	}
	checkSays(h, h.run("load", "show", "5"), `"many" is not a number`)
	checkSays(h, h.run("load", "show", "6"), "undone")
	checkSays(h, h.run("load", "show", "7"), "pending")
	h.run("audit", "verify")
}

func TestEveryFormatOpensWhole(t *testing.T) {
	for _, archive := range glob(t, "testdata/formats/*.tar.gz") {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			t.Parallel()
			h, answers := storedHub(t, archive)
			h.startAtOnce()
			h.checkAnswers(answers)
			checkSays(t, h.run("verify"), "No difference")

			h.loadLines("moves_20260312.csv", movesHeader, "4,2026-03-11,expired,M2,P3,1", "6,2026-03-12,expired,M3,P2,5")
			checkSays(t, h.run("load", "list"), "\n8 ")
			checkSays(t, h.run("export", "machine"), "Harbour")
			h.run("load", "redo", "6")
			h.closeMarch()
			checkSays(t, h.run("period", "list"), " 820 ")
			checkSays(t, h.run("verify", h.backUp()), "No difference")
			h.serve().expect(http.StatusOK, "GET", "/api/v1/changes", strings.TrimSpace(string(readFile(t, answers+"/token"))), "")
		})
	}
}

func TestABackupOfAnOlderFormatIsMigrated(t *testing.T) {
	t.Parallel()
	old, answers := storedHub(t, "testdata/formats/hub1-inbox1.tar.gz")
	file := old.backUp()
	if format := old.selectNumber("hub", "SELECT max(version_id) FROM hub_migrations"); format != 1 {
		t.Errorf("the backup took the hub to format %d", format)
	}
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := smallHub(t, database(t), "")
		checkSays(t, h.run("restore", file), "No difference")
		h.checkAnswers(answers)
	})
}

// startAtOnce has several processes open the hub at the same time, which must run each migration once.
func (h *testHub) startAtOnce() {
	var processes sync.WaitGroup
	for range 3 {
		processes.Go(func() {
			if out, err := h.command("token", "list").CombinedOutput(); err != nil {
				h.Errorf("%v: %s", err, out)
			}
		})
	}
	processes.Wait()
	for schema, newest := range store.Newest() {
		table := " FROM " + schema + "_migrations"
		checkEqual(h, "the format", h.selectNumber(schema, "SELECT max(version_id)"+table), newest)
		checkEqual(h, "the number of repeated migrations", h.selectNumber(schema, "SELECT count(*) - count(DISTINCT version_id)"+table), 0)
	}
}

func TestMigrationsRunOnceAndANewerHubIsLeftAlone(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := smallHub(t, database(t), "")
		h.startAtOnce()
		checkEqual(t, "the revision", h.selectNumber("hub", "SELECT revision FROM head"), 1)
		must(h.openSchema("hub").Exec("INSERT INTO hub_migrations (version_id, is_applied) VALUES (9999, TRUE)"))
		checkSays(t, h.fail("load", smallFiles+"first"), "has the format hub 9999", "run a newer nayose")
		checkSays(t, h.fail("backup", filepath.Join(t.TempDir(), "b")), "run a newer nayose")
		checkEqual(t, "the number of receipts", h.selectNumber("inbox", "SELECT count(*) FROM receipts"), 0)
	})
}
