package main

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// breakFeeds makes the database refuse to apply the loads of some feeds, until mend is called.
func (h *testHub) breakFeeds(feeds string) (mend func()) {
	driver, address := "sqlite3", filepath.Join(h.data, "hub.db")+"?_busy_timeout=60000"
	breaking := "CREATE TRIGGER broken BEFORE INSERT ON loads WHEN new.feed IN (" + feeds + ") BEGIN SELECT raise(ABORT, 'broken'); END"
	mending := "DROP TRIGGER broken"
	if h.database != "" {
		driver, address = "pgx", h.database
		breaking, mending = "ALTER TABLE loads ADD CONSTRAINT broken CHECK (feed NOT IN ("+feeds+")) NOT VALID", "ALTER TABLE loads DROP CONSTRAINT broken"
	}
	db := must(sql.Open(driver, address))
	h.Cleanup(func() { _ = db.Close() })
	must(db.Exec(breaking))
	return func() { must(db.Exec(mending)) }
}

func TestAFailedStepIsRetriedAloneAndHoldsUpOnlyItsFeed(t *testing.T) {
	t.Parallel()
	files := filepath.Join(writeSample(t, 2), "files")
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := servePort(newHub(t, database(t)))
		mend := h.breakFeeds("'host_movements', 'sap_machines'")
		send := func(feed, path, control string) {
			h.server.expect(http.StatusAccepted, http.MethodPost, fmt.Sprintf("/api/v1/feeds/%s/loads?wait=0&name=%s&control=%s", feed, filepath.Base(path), control),
				h.admin, string(readFile(t, path)))
		}
		for _, day := range glob(t, files, "host", "HHT_*.dat") {
			send("host_movements", day, strings.TrimSpace(string(readFile(t, strings.TrimSuffix(day, ".dat")+".ctrl"))))
		}
		send("sap_machines", glob(t, files, "sap", "ZVMMAS_*.xml")[0], "")
		h.push(http.StatusOK, machinePacket(machineIDoc(1, 11, "a")))
		h.server.expect(http.StatusCreated, http.MethodPost, "/api/v1/feeds/sap_routes/loads?name=ROUTES_20260224.csv", h.admin,
			string(readFile(t, glob(t, files, "sap", "ROUTES_*.csv")[0])))

		var pending []listedLoad
		waitUntil(t, "both feeds' first loads have failed twice", func() bool {
			pending = h.loads("status=pending")
			return pending[1].Failures >= 2 && pending[3].Failures >= 2
		})
		if pending[3].Step != "apply" || pending[0].Failures+pending[2].Failures != 0 {
			t.Errorf("the pending loads are %+v", pending)
		}
		if alerts := h.run("alert", "list"); !strings.Contains(alerts, "load 1 failed") || !strings.Contains(alerts, "host_movements") {
			t.Errorf("the alerts are\n%s", alerts)
		}
		h.server.kill()

		// Were the two decoded again, they would now be refused.
		kept := map[string][]byte{}
		for _, path := range glob(t, h.data, "raw", "*", "*") {
			if content := readFile(t, path); string(content) != string(readFile(t, glob(t, files, "host", "HHT_*.dat")[1])) {
				kept[path] = content
				putFile(t, path, []byte("damaged"))
			}
		}
		mend()
		h.server = h.serve()
		h.awaitApplied()
		if l := h.loads("status=applied"); len(l) != 5 || l[4].Revision >= l[3].Revision || l[2].Revision >= l[1].Revision {
			t.Errorf("the applied loads are %+v", l)
		}
		for path, content := range kept {
			putFile(t, path, content)
		}
		h.run("verify")
		waitUntil(t, "the alerts are resolved and the checkpoints gone", func() bool {
			return !strings.Contains(h.run("alert", "list"), "failed") && len(must(os.ReadDir(filepath.Join(h.data, "steps")))) == 0
		})
	})
}

func TestAFailingLoadCanBeDiscardedAndARefusedOneRetried(t *testing.T) {
	t.Parallel()
	h := servePort(newHub(t, ""))
	mend := h.breakFeeds("'sap_machines'")
	h.push(http.StatusOK, machinePacket(machineIDoc(1, 11, "a")))
	h.push(http.StatusOK, machinePacket(machineIDoc(2, 12, "b")))
	waitUntil(t, "the first has failed", func() bool { return h.loads("")[1].Failures > 0 })
	h.server.stop()
	if said := h.fail("load", "discard", "2"); !strings.Contains(said, "has not failed") {
		t.Errorf("discarding a load that only waits: %s", said)
	}
	h.run("load", "discard", "1")
	mend()
	h.server = h.serve()
	h.checkSites("b")

	h.server.expect(http.StatusUnprocessableEntity, http.MethodPost, "/api/v1/feeds/sap_routes/loads?name=ROUTES_20260224.csv", h.admin,
		"ROUTE,WERKS,SEQNO,TITLE\nR1,P110,1,First\n")
	h.configure("", "name: BEZEI", "name: TITLE")
	h.server.stop()
	h.run("apply")
	if said := h.run("load", "retry", "3"); !strings.Contains(said, "1 applied") {
		t.Errorf("a refused load, once its feed fits it: %s", said)
	}
}
