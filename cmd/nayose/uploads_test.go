package main

import (
	"database/sql"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnUploadedFileMeetsTheVolumeGate(t *testing.T) {
	t.Parallel()
	h := newAlertingHub(t, "")
	h.set(`files: "sites_{date}.csv", gates: {volume: {min: 50}}`)
	const rows = "1,10\n2,10\n3,10\n4,10\n"
	h.run("load", h.file(-3, rows), h.file(-2, rows), h.file(-1, rows))
	admin, s := h.token("admin", "role=admin"), h.serve()
	reply := must(tryRequest(http.MethodPost, s.url+"/api/v1/feeds/sites/loads?name=sites_"+h.day(0)+".csv", admin, "id,rent\n1,10\n"))
	wantSaid(t, reply.body, `"held"`, "25% of the usual 4")
}

func TestAStreamsTroublesAreToldAndEnd(t *testing.T) {
	t.Parallel()
	h := servePort(newHub(t, ""))
	h.push(http.StatusUnprocessableEntity, machinePacket(machineIDoc(0, 1, "a")))
	h.push(http.StatusOK, machinePacket(strings.Replace(machineIDoc(1, 1, "a"), "20200401", "never", 1)))
	waitUntil(t, "the quarantine is told of", func() bool {
		return strings.Contains(h.run("alert", "list"), "rows sent to sap_machines are being quarantined")
	})
	wantSaid(t, h.run("alert", "list"), "IDocs from sap are refused")
	h.push(http.StatusOK, machinePacket(machineIDoc(2, 1, "a")))
	h.server.stop()

	inbox := must(sql.Open("sqlite3", filepath.Join(h.data, "inbox.db")))
	defer inbox.Close()
	must(inbox.Exec("UPDATE alerts SET last_at = last_at - 100"))
	h.serve()
	waitUntil(t, "both have ended", func() bool { return !strings.Contains(h.run("alert", "list"), " are ") })
}

func TestARepeatIsCheckedAgainstItsControlSum(t *testing.T) {
	t.Parallel()
	h := newAlertingHub(t, "")
	h.set(`files: "sites_{date}.csv", control: {extension: .ctrl, line: "{count} {sum}", sums: [{field: rent}]}`)
	file := h.file(0, "1,10\n2,20\n")
	control := func(sum string) { putFile(t, strings.TrimSuffix(file, "csv")+"ctrl", fmt.Append(nil, "2 ", sum)) }
	control("30")
	h.run("load", file)
	control("0030")
	wantSaid(t, h.run("load", file), "already loaded")
	control("31")
	wantSaid(t, h.fail("load", file), "not the one with which the same file came before")
}
