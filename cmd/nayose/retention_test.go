package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/testenv/testdb"
)

const keepFiles, keepHistory = "retention: {raw_file_days: 30}\n", "retention: {event_days: 7, history_days: 30}\n"

func TestRetentionSettingsAreChecked(t *testing.T) {
	t.Parallel()
	checkSays(t, smallHub(t, "", "retention: {raw_file_days: 0}").fail("prune"), "nayose.yaml", "from 1 to 36500 days")
	checkSays(t, smallHub(t, "", "retention: {event_days: 7}").fail("prune"), "give both")
}

func TestOldRawFilesGo(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := smallHub(t, database(t), "")
		h.run("load", smallFiles+"first")
		old := h.loadLines("moves_20260312.csv", movesHeader, "6,2026-03-12,expired,M1,P2,5")
		shared := []string{movesHeader, "7,2026-03-13,sale,M1,P2,5"}
		h.loadLines("moves_20260313.csv", shared...)
		token, s := h.token("admin", "role=admin"), h.serve()
		pushed := movesHeader + "\n8,2026-03-14,expired,M1,P2,1\n"
		s.expect(http.StatusCreated, "POST", "/api/v1/feeds/moves/loads?name=moves_20260314.csv", token, pushed)
		s.stop()
		h.age(31)
		h.loadLines("moves_20260315.csv", shared...)
		checkSays(t, h.run("prune"), "Removed 0 raw files")
		h.configureSmall(keepFiles)
		checkSays(t, h.fail("prune"), "nayose apply")
		h.run("apply")
		report, files := h.reportOf("2026-03"), len(glob(t, h.data, "raw/*/*"))

		checkSays(t, h.run("prune", "--dry-run"), "Would remove 2 raw files of 134 bytes", "corrected rows: 1 old file")
		h.run("load", "raw", "8")
		h.whileBackingUp(func() { checkSays(t, h.run("prune"), "Removed 2 raw files", "backup is under way") })
		checkEqual(t, "the number of files", len(glob(t, h.data, "raw/*/*")), files)
		checkSays(t, h.run("prune"), "Removed 0 raw files")
		checkEqual(t, "the number of files", len(glob(t, h.data, "raw/*/*")), files-1)
		for _, load := range []string{"6", "8"} {
			checkSays(t, h.fail("load", "raw", load), "retention has removed the file")
		}
		h.run("load", "raw", "7")

		// What reads files again gives the same result, or refuses.
		checkSays(t, h.run("verify", h.backUp()), "No difference", "removed the files of 2 loads")
		checkEqual(t, "the report", h.reportOf("2026-03"), report)
		h.run("act", "correct", "5", "5", "quantity=2", "--reason", "typed in words")
		h.configureSmall(keepFiles, "jan: jan, cost: cost", "jan: jan, cost: {field: cost, default: 1}")
		h.run("apply")
		h.configureSmall(keepFiles, "quantity: quantity", "quantity: {field: quantity, default: 1}")
		checkSays(t, h.fail("apply"), "load 6, moves_20260312.csv", "retention has removed its file")
		h.configureSmall(keepFiles, "jan: jan, cost: cost", "jan: jan, cost: {field: cost, default: 1}")
		h.run("load", old)
		h.run("load", "undo", "8", "--reason", "its file is gone")
		h.configureSmall(keepFiles, "quantity: quantity", "quantity: {field: quantity, default: 1}")
		h.run("apply")
		if verdict := h.run("verify"); strings.Contains(verdict, "Retention") {
			t.Errorf("the file did not come back: %s", verdict)
		}
	})
}

func TestOldHistoryGoes(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		receiver, late := newHookReceiver(t, firstSecret), newHookReceiver(t, firstSecret)
		hook := receiver.hook("copy", "subject: {role: [admin]}", "")
		h := smallHub(t, database(t), keepHistory+"subscribers: {"+hook+"}\n")
		h.run("load", smallFiles+"first")
		admin, erp := h.token("admin", "role=admin"), h.token("erp", "role=erp")
		day := 0
		change := func(site string) {
			day++
			h.loadLines(fmt.Sprintf("machines_202602%02d.csv", day), "id,site,route", "M1,"+site+",R1")
		}
		change("Before the close")
		h.closeMarch()
		change("After the close")
		h.run("act", "merge", "product/erp:P1", "product/erp:P3", "--reason", "one tea")
		change("At the horizon")
		horizon := h.selectNumber("hub", "SELECT revision FROM head")
		h.age(21)
		change("Ten days ago")
		h.age(10)
		checkSays(t, h.run("prune"), "and 0 old versions", "until the subscriber copy has had it")

		s := h.serve()
		caughtUp := func(name string) {
			waitUntil(t, name+" has had all", func() bool {
				return regexp.MustCompile(name + ` +webhook +following +\d+ +0 `).MatchString(h.run("subscriber", "list"))
			})
		}
		caughtUp("copy")
		answers := func() (all []string) {
			for _, token := range []string{admin, erp} {
				for _, path := range []string{
					"reports/writeoff?format=csv&period=2026-03", "reports/writeoff?format=csv&period=2026-04", "exports/product", "exports/crosswalk",
				} {
					all = append(all, s.expect(http.StatusOK, "GET", "/api/v1/"+path, token, "").body)
				}
				records, _ := s.followChanges(token, "")
				all = append(all, fmt.Sprint(records))
			}
			return append(all, h.run("show", "machine/erp:M1", "--known-at", fmt.Sprint(horizon)), h.run("show", "product-4"))
		}
		want, versions := answers(), h.selectNumber("hub", "SELECT count(*) FROM versions")
		_, latest := s.followChanges(admin, "")
		early := "2-" + strings.Split(latest, "-")[1]
		s.followChanges(admin, early)

		// The versions that the closed lines name stay, so only two of the machine's go.
		checkSays(t, h.run("prune", "--dry-run"), "Would remove 0 raw files of 0 bytes, and 2 old versions")
		checkSays(t, h.run("prune"), "and 2 old versions", fmt.Sprintf("can be read is %d", horizon))
		checkEqual(t, "the number of versions", h.selectNumber("hub", "SELECT count(*) FROM versions"), versions-2)
		checkEqual(t, "what the hub answers", answers(), want)
		checkSays(t, h.fail("show", "machine/erp:M1", "--known-at", fmt.Sprint(horizon-1)), "retention has removed the history before revision")
		checkSays(t, s.expect(http.StatusConflict, "GET", "/api/v1/changes?cursor="+early, admin, "").body, "retention has removed events")
		checkSays(t, h.fail("subscriber", "replay", "copy", fmt.Sprint(horizon)), "retention has removed the events")
		checkSays(t, h.run("history", "machine/erp:M1"), "At the horizon  →  Ten days ago", "entered by retention")

		h.configureSmall(keepHistory + "subscribers: {" + hook + late.hook("late", "subject: {role: [admin]}, start: history", "") + "}\n")
		s.stop()
		h.run("apply")
		s = h.serve()
		change("Today")
		if changed, _ := s.followChanges(admin, latest); len(changed) != 1 {
			t.Errorf("the latest cursor gives %v", changed)
		}
		caughtUp("copy")
		caughtUp("late")
		whole, gaps := followed(receiver.taken())
		abridged, lateGaps := followed(late.taken())
		checkEqual(t, "the late subscriber's copy", string(must(json.Marshal(abridged))), string(must(json.Marshal(whole))))
		if gaps != nil || lateGaps != nil || len(whole) != 5 {
			t.Errorf("the copy has %d records, with the gaps %v and %v", len(whole), gaps, lateGaps)
		}
		checkSays(t, h.run("verify"), "No difference")
	})
}

func TestAServingHubAppliesRetention(t *testing.T) {
	t.Parallel()
	h := smallHub(t, "", keepFiles)
	h.loadLines("moves_20260312.csv", movesHeader, "6,2026-03-12,expired,M1,P2,5")
	h.age(31)
	must(h.openSchema("inbox").Exec("INSERT INTO schedules VALUES ('retention ', 1)"))
	h.serve()
	waitUntil(t, "the file is removed", func() bool { return h.command("load", "raw", "1").Run() != nil })
	checkSays(t, h.run("audit", "list"), "prune")
}
