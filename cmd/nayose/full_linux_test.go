package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nayose-mdm/nayose/testenv"
)

func TestAFullDiskFailsCleanlyAndRecovers(t *testing.T) {
	t.Parallel()
	files, small := filepath.Join(writeSample(t, 1), "files"), newHub(t, "")
	if syscall.Mount("tmpfs", small.data, "tmpfs", 0, "size=64m") != nil {
		testenv.Missing(t, "the right to mount a small file system")
	}
	t.Cleanup(func() { _ = syscall.Unmount(small.data, syscall.MNT_DETACH) })
	h := servePort(small)
	h.push(http.StatusOK, machinePacket(machineIDoc(1, 11, "before")))
	h.checkSites("before")

	// This one is acknowledged, and meets the full disk when it is applied.
	mend := h.breakFeeds("'sap_machines'")
	h.push(http.StatusOK, machinePacket(machineIDoc(2, 12, "during")))
	waitUntil(t, "it has failed", func() bool { return h.loads("")[0].Failures > 0 })
	mend()
	ballast := filepath.Join(h.data, "ballast")
	if os.WriteFile(ballast, make([]byte, 64<<20), 0o600) == nil {
		t.Fatal("the disk has room")
	}

	packet := machinePacket(machineIDoc(3, 13, "turned away"))
	upload := func(status int) testReply {
		path := glob(t, files, "field", "machines_*.csv")[0]
		return h.server.expect(status, http.MethodPost, "/api/v1/feeds/field_machines/loads?name="+filepath.Base(path), h.admin, string(readFile(t, path)))
	}
	for _, reply := range []testReply{h.push(http.StatusServiceUnavailable, packet), upload(http.StatusServiceUnavailable)} {
		if reply.header.Get("Retry-After") == "" || !strings.Contains(reply.body, "disk is full") {
			t.Errorf("a full disk is answered with %v %s", reply.header, reply.body)
		}
	}
	h.server.expect(http.StatusOK, http.MethodGet, "/api/v1/crosswalk/machine/sap/11", h.admin, "")
	if said := h.fail("load", glob(t, files, "sap", "ZVMMAS_*.xml")[0]); !strings.Contains(said, "full") && !strings.Contains(said, "no space") {
		t.Errorf("the command says %s", said)
	}
	if !strings.Contains(h.server.log(), "being turned away") {
		t.Error("no alert was logged")
	}

	must(0, os.Remove(ballast))
	h.push(http.StatusOK, packet)
	h.checkSites("before", "during", "turned away")
	upload(http.StatusCreated)
	h.run("verify")
	h.run("audit", "verify")
}
