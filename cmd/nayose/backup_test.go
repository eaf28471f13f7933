package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/nayose-mdm/nayose/testenv/testdb"
)

const plannerTarget = `targets:
  planner:
    source: planner
    entity: machine
    subject: {role: [admin]}
    without_key: id
    format: {delimited: {}}
    fields: [{name: id, from: record.id}, {name: site, from: site}, {name: gone, retired: X}]
    file: planner_{number}.csv
`

func (h *testHub) configurePlanner(more string) {
	h.configureSmall(plannerTarget+more, "sources: {", "sources: {planner: It only receives., ")
}

func TestAHubMovesToOtherEnginesAndBack(t *testing.T) {
	t.Parallel()
	first, out := smallHub(t, "", ""), t.TempDir()
	first.configurePlanner("")
	first.run("load", smallFiles+"first")
	first.closeMarch()
	first.run("target", "run", "planner", "--out", out)
	token, s := first.token("admin", "role=admin"), first.serve()
	s.expect(http.StatusCreated, "POST", "/api/v1/feeds/moves/loads?name=moves_20260401.csv", token, movesHeader+"\n9,2026-03-12,expired,M1,P1,1\n")
	s.expect(http.StatusAccepted, "POST", "/api/v1/workbooks", token, `{"period": "2026-03"}`)
	waitUntil(t, "the workbook is built", func() bool {
		return strings.Contains(s.expect(http.StatusOK, "GET", "/api/v1/workbooks/1", token, "").body, `"ready"`)
	})
	workbook := s.expect(http.StatusOK, "GET", "/api/v1/reports/workbooks/1", token, "").body
	_, cursor := s.followChanges(token, "")
	s.stop()
	answers := func(h *testHub) []string {
		return []string{h.reportOf("2026-03"), h.reportOf("2026-04"), h.run("export", "crosswalk"), h.run("load", "raw", "6"), h.run("history", "product/erp:P2")}
	}
	want, file := answers(first), first.backUp()
	if info := must(os.Stat(file)); info.Mode().Perm() != 0o600 {
		t.Errorf("the backup has the mode %v", info.Mode())
	}
	if bytes.Contains(unpackBackup(t, file), []byte(strings.TrimPrefix(token, "nys_"))) {
		t.Error("the backup holds a token")
	}

	move := func(t *testing.T, database, bucket string) {
		first := *first
		first.TB = t
		there, back := first.successor(database), first.successor("")
		there.env = append(there.env, "NAYOSE_BLOBS="+bucket)
		checkSays(t, there.run("restore", file, "--moved"), "No difference: 6 loads")
		checkEqual(t, "what the moved hub answers", answers(there), want)
		back.run("restore", there.backUp(), "--moved")
		checkEqual(t, "the set of blobs", back.blobs(), first.blobs())
		checkSays(t, there.run("audit", "list"), "restore", "backup")
		back.run("audit", "verify")

		// Nothing that others keep has changed, and IDs go on.
		s := there.serve()
		checkEqual(t, "the workbook", s.expect(http.StatusOK, "GET", "/api/v1/reports/workbooks/1", token, "").body, workbook)
		checkSays(t, s.expect(http.StatusCreated, "POST", "/api/v1/feeds/machines/loads?name=machines_20260402.csv", token, "id,site,route\nM9,Pier,R1\n").body, `"id":7,`)
		if changed, _ := s.followChanges(token, cursor); len(changed) != 1 {
			t.Errorf("the old cursor gives %v", changed)
		}
		checkSays(t, there.run("target", "run", "planner", "--out", t.TempDir()), "planner_000002.csv: 1 record")
	}
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		if url := database(t); url == "" {
			move(t, "", "")
		} else {
			t.Run("folder", func(t *testing.T) { move(t, url, "") })
			t.Run("bucket", func(t *testing.T) { move(t, database(t), testdb.Bucket(t)) })
		}
	})
}

func TestABackupUnderPushesHasAllThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		receiver := newHookReceiver(t, firstSecret)
		h := smallHub(t, database(t), "subscribers: {"+receiver.hook("copy", "subject: {role: [admin]}", "batch: 50")+"}\n")
		token, s := h.token("admin", "role=admin"), h.serve()
		var acknowledged [2]atomic.Int64
		var done atomic.Bool
		var senders sync.WaitGroup
		for i, file := range [2][2]string{{"machines", "id,site,route\nM%d,Site,R1\n"}, {"moves", movesHeader + "\n%d,2026-03-10,sale,M1,P1,1\n"}} {
			senders.Go(func() {
				for n := int64(1); !done.Load(); n++ {
					url := fmt.Sprintf("%s/api/v1/feeds/%s/loads?name=%[2]s_20260310.csv&wait=%d", s.url, file[0], min(n%4, 1)^1)
					if reply, err := tryRequest("POST", url, token, fmt.Sprintf(file[1], n)); err != nil || reply.status > http.StatusAccepted {
						t.Errorf("a push got %d: %s %v", reply.status, reply.body, err)
						return
					}
					acknowledged[i].Store(n)
				}
			})
		}
		waitUntil(t, "the pushes are under way", func() bool { return t.Failed() || min(acknowledged[0].Load(), acknowledged[1].Load()) > 20 })
		machines, moves := acknowledged[0].Load(), acknowledged[1].Load()
		file := h.backUp()
		done.Store(true)
		senders.Wait()
		s.stop()

		restored := h.successor("")
		checkSays(t, restored.run("restore", file, "--moved"), "No difference")
		db := restored.openSchema("hub")
		db.SetMaxOpenConns(1)
		must(db.Exec("ATTACH ? AS inbox", filepath.Join(restored.data, "inbox.db")))
		for fault, rows := range map[string]string{
			"loads with no receipt":          "loads WHERE id NOT IN (SELECT id FROM receipts)",
			"applied receipts with no load":  "receipts WHERE status = 'applied' AND id NOT IN (SELECT id FROM loads)",
			"subscribers ahead of the store": "subscribers WHERE place ->> 'Version' > (SELECT last_version FROM head)",
		} {
			var n int
			must(0, db.QueryRow("SELECT count(*) FROM "+rows).Scan(&n))
			checkEqual(t, "the number of "+fault, n, 0)
		}
		restored.run("apply")
		exported := restored.run("export", "crosswalk")
		for n := range machines {
			checkSays(t, exported, fmt.Sprintf(",M%d,", n+1))
		}
		if n := restored.selectNumber("hub", "SELECT sum(applied) FROM loads WHERE feed = 'moves'"); n < moves {
			t.Errorf("%d of %d acknowledged movements are there", n, moves)
		}
		restored.run("verify")
	})
}

func unpackBackup(t *testing.T, file string) []byte {
	reader := must(zstd.NewReader(bytes.NewReader(readFile(t, file))))
	defer reader.Close()
	return must(io.ReadAll(reader))
}

func TestABadRestoreLeavesNothing(t *testing.T) {
	t.Parallel()
	first := smallHub(t, "", "")
	first.configurePlanner("")
	first.run("load", smallFiles+"first")
	file := first.backUp()
	checkSays(t, first.fail("backup", file), "replaces no file")
	checkSays(t, first.successor("").fail("backup", file+"2"), "there is no hub there")
	whole, unpacked := readFile(t, file), unpackBackup(t, file)
	altered := func(old, now string) []byte {
		return must(zstd.NewWriter(nil)).EncodeAll(regexp.MustCompile(old).ReplaceAll(unpacked, []byte(now)), nil)
	}
	flipped := slices.Clone(whole)
	flipped[len(flipped)/2] ^= 1
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := smallHub(t, database(t), "")
		for _, bad := range []struct {
			cause   string
			content []byte
		}{
			{"cut off", whole[:len(whole)/2]}, {"cut off", whole[:len(whole)-1]}, {"cut off", nil}, {"damaged", flipped},
			{"checksum does not fit", altered("Library", "Lobrary")}, {"not a backup", []byte("id,site\n")},
			{"run a newer nayose", altered(`"inbox":\d`, `"inbox":9`)}, {"run a newer nayose", altered(`"Layout":1`, `"Layout":2`)},
		} {
			checkSays(t, h.fail("restore", putFile(t, filepath.Join(t.TempDir(), "bad"), bad.content)), "bad: ", bad.cause)
		}
		// This is found only once all has been written.
		checkSays(t, h.fail("restore", file, "--last-file", "plannr=3"), `no target "plannr"`)
		checkEqual(t, "the set of blobs", h.blobs(), map[string]string{})
		h.run("restore", file)
		checkSays(t, h.fail("restore", file), "not empty")
		other := h.successor(database(t))
		other.data = first.data
		checkSays(t, other.fail("restore", file), "not empty")

		// A restore that is killed leaves this table, and no home.
		must(0, os.RemoveAll(filepath.Join(h.data, "home")))
		must(h.openSchema("inbox").Exec("CREATE TABLE restoring (id INTEGER)"))
		checkSays(t, h.fail("export", "machine"), "restore was cut short")
		checkSays(t, h.run("restore", file), "No difference: 5 loads")
	})

	must(0, os.Remove(glob(t, first.data, "ledger/*/*/*/*")[0]))
	raw := glob(t, first.data, "raw/*/*")
	must(0, os.Remove(raw[0]))
	putFile(t, raw[1], []byte("other"))
	checkSays(t, first.fail("backup", file+"3"), ".parquet is missing", filepath.Base(raw[0])+" is missing", "is not as it was delivered", "lost or damaged 3 files")
	checkSays(t, first.fail("verify", file+"3"), "not as a rebuild would be")
}

func TestARestoredHubPutsOthersRight(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		receiver, out := newHookReceiver(t, firstSecret), t.TempDir()
		lost := smallHub(t, database(t), "")
		lost.configurePlanner("subscribers: {" + receiver.hook("copy", "subject: {role: [admin]}", "") + "}\n")
		lost.run("load", smallFiles+"first")
		lost.run("target", "run", "planner", "--out", out)
		awaitSite := func(site string) {
			waitUntil(t, "the copy has "+site, func() bool {
				records, _ := followed(receiver.taken())
				return records["machine-5"] != nil && string(records["machine-5"].Values["site"]) == `"`+site+`"`
			})
		}
		token, s := lost.token("admin", "role=admin"), lost.serve()
		awaitSite("Station")
		file := lost.backUp()

		// The world hears of more than the backup has, in a later epoch.
		lost.run("subscriber", "snapshot", "copy")
		lost.loadLines("machines_20260201.csv", "id,site,route", "M1,Lost,R1", "M8,Gone,R1")
		lostID := regexp.MustCompile(`M8,.*(machine-\d+)`).FindStringSubmatch(lost.run("export", "crosswalk"))[1]
		checkSays(t, lost.run("target", "run", "planner", "--out", out), "planner_000002.csv")
		awaitSite("Lost")
		_, cursor := s.followChanges(token, "")
		s.stop()

		h := lost.successor(database(t))
		alert := regexp.MustCompile(`alert acknowledge (\d+)`).FindStringSubmatch(h.run("restore", file))[1]
		sent := len(receiver.taken())
		s = h.serve()
		s.expect(http.StatusCreated, "POST", "/api/v1/feeds/machines/loads?name=machines_20260201.csv", token, "id,site,route\nM2,Caught up,R1\n")
		checkSays(t, h.run("alert", "list"), "has been restored")
		checkEqual(t, "the number of events before the hub is let go on", len(receiver.taken()), sent)
		h.run("alert", "acknowledge", alert)
		awaitSite("Station")
		checkEqual(t, "whether the alert is open", strings.Contains(h.run("alert", "list"), "has been restored"), false)
		h.loadLines("machines_20260202.csv", "id,site,route", "M1,Found,R1")
		awaitSite("Found")

		// What was given out after the backup names nothing, and all goes on across the gaps.
		h.loadLines("machines_20260203.csv", "id,site,route", "M9,New,R1")
		s.expect(http.StatusNotFound, "GET", "/api/v1/records/machine/"+lostID, token, "")
		s.expect(http.StatusNotFound, "GET", "/api/v1/loads/6", token, "")
		checkSays(t, h.fail("show", "machine-5", "--known-at", "7"), "no revision 7", "restored")
		checkSays(t, s.expect(http.StatusOK, "GET", "/api/v1/records/machine?where=site:is:New", token, "").body, `"machine-1000`)
		h.run("subscriber", "snapshot", "copy")
		waitUntil(t, "a snapshot has the new machine", func() bool {
			return slices.ContainsFunc(receiver.taken(), func(e sentEvent) bool {
				return strings.HasSuffix(e.Type, "snapshot") && strings.HasPrefix(e.Subject, "machine-1000")
			})
		})
		h.closeMarch()
		h.run("verify")
		checkSays(t, s.expect(http.StatusConflict, "GET", "/api/v1/changes?cursor="+cursor, token, "").body, "restored from a backup")
		_, cursor = s.followChanges(token, "")
		s.followChanges(token, cursor)
		if notices := s.expect(http.StatusOK, "GET", "/api/v1/notices", token, "").body; !regexp.MustCompile(`"\d{16}"`).MatchString(notices) || strings.Contains(notices, "true") {
			t.Errorf("the notices go on as %s", notices)
		}
		if sent := h.run("target", "run", "planner", "--out", out); !regexp.MustCompile(`planner_\d{10}\.csv: 3 records`).MatchString(sent) {
			t.Errorf("the first run: %s", sent)
		}
		if sent := h.run("target", "run", "planner", "--out", out); strings.Contains(sent, ".csv") {
			t.Errorf("the second run: %s", sent)
		}

		told := lost.successor("")
		checkSays(t, told.fail("restore", file, "--last-file", "planner=0"), "up to number 1")
		told.run("restore", file, "--last-file", "planner=2")
		checkSays(t, told.run("target", "run", "planner", "--out", out), "planner_000003.csv: 2 records")
	})
}

func TestNoIDocNumberIsUsedAgainAfterARestore(t *testing.T) {
	t.Parallel()
	lost := sampleHub(t, t.TempDir(), "http://localhost")
	lost.run("reconcile", "run", "cashless")
	key := regexp.MustCompile(`product,sap,(\w+)`).FindStringSubmatch(lost.run("export", "crosswalk"))[1]
	file, numbers, blobs := lost.backUp(), map[string]bool{}, lost.blobs()
	for i, h := range []*testHub{lost, lost.successor(""), lost.successor("")} {
		if i > 0 {
			h.run("restore", file, "--verify=false")
			checkEqual(t, "the set of blobs", h.blobs(), blobs)
			checkEqual(t, "the reconciliation", h.run("reconcile", "breaks", "cashless"), lost.run("reconcile", "breaks", "cashless"))
		}
		out := t.TempDir()
		h.run("act", "pin", "product/sap:"+key, fmt.Sprint("name=Tea ", i), "--reason", "test")
		h.run("target", "run", "sap_products", "--out", out)
		found := regexp.MustCompile(`<DOCNUM>\d{16}<`).FindAllString(string(readFile(t, glob(t, out, "*")[0])), -1)
		if found == nil {
			t.Fatal("no IDoc was made")
		}
		for _, number := range found {
			if numbers[number] {
				t.Fatalf("%s is used again", number)
			}
			numbers[number] = true
		}
	}
}
