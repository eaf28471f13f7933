package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/testenv/testdb"
	"github.com/nayose-mdm/nayose/testenv/testserver"
)

// pullingHub returns a hub with the pulls that some YAML gives.
func pullingHub(t testing.TB, database, pulls string, args ...any) *testHub {
	h := newHub(t, database)
	text := fmt.Appendf(readFile(t, "testdata/pulls.yaml"), "pulls: {"+pulls+"}\n", args...)
	h.env = append(h.env, "NAYOSE_CONFIG="+putFile(t, filepath.Join(t.TempDir(), "nayose.yaml"), text), "NAYOSE_SECRET="+rand.Text()+rand.Text())
	return h
}

// itemNames returns the names of the items in use, in order.
func (h *testHub) itemNames() string {
	var names []string
	for _, line := range strings.Split(strings.TrimSpace(h.run("export", "item")), "\n")[1:] {
		names = append(names, strings.Split(line, ",")[1])
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func (h *testHub) wantItems(want string) {
	h.Helper()
	if got := h.itemNames(); got != want {
		h.Fatalf("the items are %q, want %q", got, want)
	}
}

func wantSaid(t testing.TB, said string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(said, part) {
			t.Fatalf("%q is not in:\n%s", part, said)
		}
	}
}

func itemsFile(key, name string) []byte { return []byte("id,name\n" + key + "," + name + "\n") }

func TestWatchedFolder(t *testing.T) {
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		dir := testdb.Folder(t)
		h := pullingHub(t, database(t), "drop: {feeds: [items, counted], files: {folder: %s, settle: 100ms, patience: 0s, archive: done}}", dir)
		putFile(t, dir+"/counted_20260101.csv", itemsFile("1", "counted"))
		putFile(t, dir+"/items_20260102.csv.part", itemsFile("2", "partial"))
		putFile(t, dir+"/notes.txt", nil)
		putFile(t, dir+"/items_20260101.csv", itemsFile("3", "plain"))
		slow, err := os.Create(dir + "/items_20260103.csv")
		if err != nil {
			t.Fatal(err)
		}
		s := h.serve()
		waitUntil(t, "the plain file is loaded", func() bool { return h.itemNames() == "plain" })
		waitUntil(t, "both alerts are raised", func() bool {
			return strings.Contains(s.log(), "notes.txt: the name fits none") && strings.Contains(s.log(), "for its control file counted_20260101.ctrl")
		})
		if _, err := os.Stat(slow.Name()); err != nil && runtime.GOOS == "linux" {
			t.Errorf("a file that is open for writing was taken: %v", err)
		}
		_, _ = slow.Write(itemsFile("4", "slow"))
		_ = slow.Close()

		wantSaid(t, s.expect(http.StatusOK, "GET", "/api/v1/pulls", h.token("a", "role=admin"), "").body, `"file":"notes.txt"`, `"standing":true`)
		sender, reader := h.token("s", "role=sender"), h.token("r", "role=reader")
		if body := s.expect(http.StatusAccepted, "POST", "/api/v1/pulls/drop/runs", sender, "").body; strings.Contains(body, "notes") || !strings.Contains(body, "withheld") {
			t.Errorf("one who may not read is told %s", body)
		}
		s.expect(http.StatusNotFound, "POST", "/api/v1/pulls/drop/runs", reader, "")
		wantSaid(t, s.expect(http.StatusOK, "GET", "/api/v1/pulls", reader, "").body, `"items":[]`)

		putFile(t, dir+"/counted_20260101.CTRL", []byte("1\r\n"))
		waitUntil(t, "the rest is loaded and archived", func() bool {
			done, _ := os.ReadDir(dir + "/done")
			return len(done) == 4 && h.itemNames() == "counted plain slow"
		})
		s.stop()
	})
}

func TestPullsStartByScheduleAndByCall(t *testing.T) {
	timed, called := testdb.Folder(t), testdb.Folder(t)
	h := pullingHub(t, "", `timed: {feeds: items, schedule: "@every 1s", files: {folder: %s, settle: 0s, remove: true}},
  called: {feeds: items, files: {bucket: {url: "file://%s"}, settle: 0s}}`, timed, called)
	putFile(t, timed+"/items_20260101.csv", itemsFile("1", "timed"))
	putFile(t, called+"/items_20260102.csv", itemsFile("2", "called"))
	s := h.serve()
	waitUntil(t, "the schedule has run", func() bool { left, _ := os.ReadDir(timed); return len(left) == 0 && h.itemNames() == "timed" })
	s.expect(http.StatusAccepted, "POST", "/api/v1/pulls/called/runs", h.token("s", "role=sender"), "")
	waitUntil(t, "the call has run", func() bool { return h.itemNames() == "called timed" })
	wantSaid(t, h.run("pull", "list"), "when asked", "@every 1s")
}

func TestSFTPPull(t *testing.T) {
	sftp := testserver.SSHD(t)
	line := testserver.NewLine(t, sftp.Host)
	h := pullingHub(t, "", "host: {feeds: items, files: {settle: 10ms, sftp: {host: %q, user: %s, folder: %s, host_keys: [%q], key: {file: %s}}}}",
		line.Address, sftp.User, sftp.Folder, sftp.HostKeys[0], sftp.Key.File)
	large := []byte("id,name,note\n" + strings.Repeat("1,large,"+strings.Repeat("x", 1000)+"\n", 2000))
	putFile(t, sftp.Folder+"/items_20260101.csv", large)
	putFile(t, sftp.Folder+"/items_20260102.csv", itemsFile("2", "small"))
	line.Cut(1 << 20)
	wantSaid(t, h.fail("pull", "host"), "items_20260101.csv, step fetch", "connection lost", "source=erp", "feed=items")
	h.wantItems("small")
	line.Mend()
	wantSaid(t, h.run("pull", "host"), "items_20260101.csv: load 2")
	before := line.Received.Load()
	if wantSaid(t, h.run("pull", "host"), "nothing new"); line.Received.Load()-before > 100<<10 {
		t.Error("a file was downloaded again")
	}
	putFile(t, sftp.Folder+"/items_20260102.csv", itemsFile("2", "mended"))
	h.run("pull", "host")
	h.wantItems("large mended")
	h.run("pull", "reset", "host")
	wantSaid(t, h.run("pull", "host"), "already loaded as load 2")
}

// gnuPG makes keys for hub, partner and stranger, and returns a way to run gpg with them, and the folder of their exports.
func gnuPG(t *testing.T) (gpg func(input []byte, args ...string) []byte, dir string) {
	dir = testdb.Folder(t)
	gpg = func(input []byte, args ...string) []byte {
		return testserver.Run(t, input, "gpg", append([]string{"--homedir", dir, "--batch", "--trust-model", "always", "--pinentry-mode", "loopback", "--passphrase", ""}, args...)...)
	}
	t.Cleanup(func() { _ = exec.Command("gpgconf", "--homedir", dir, "--kill", "all").Run() })
	for _, name := range []string{"hub", "partner", "stranger"} {
		gpg(nil, "--quick-generate-key", name, "future-default")
		putFile(t, dir+"/"+name+".asc", gpg(nil, "--armor", "--export", name))
		putFile(t, dir+"/"+name+".key", gpg(nil, "--export-secret-keys", name))
	}
	return gpg, dir
}

func TestOpenPGPPull(t *testing.T) {
	gpg, keys := gnuPG(t)
	seal := func(content []byte, signer string, more ...string) []byte {
		return gpg(content, append([]string{"-z", "0", "-e", "-r", "hub", "-s", "-u", signer}, more...)...)
	}
	attached, detached, clear := testdb.Folder(t), testdb.Folder(t), testdb.Folder(t)
	h := pullingHub(t, "", `attached: {feeds: [items, counted, cards], files: {folder: %s, settle: 0s, openpgp: {key: {file: %[4]s/in_use}, signers: [%[4]s/partner.asc]}}},
  detached: {feeds: items, files: {folder: %[2]s, settle: 0s, openpgp: {key: {file: %[4]s/hub.key}, signers: [%[4]s/partner.asc], detached: true}}},
  clear: {feeds: [items, cards], files: {folder: %[3]s, settle: 0s, openpgp: {signers: [%[4]s/partner.asc], detached: true}}}`, attached, detached, clear, keys)

	// A file that waits for its key is not fetched again: by then it has gone.
	putFile(t, keys+"/in_use", readFile(t, keys+"/stranger.key"))
	first := putFile(t, attached+"/items_20260101.csv.pgp", seal(itemsFile("1", "binary"), "partner"))
	wantSaid(t, h.fail("pull", "attached"), "step=decrypt", "source=erp", "none of the hub's keys")
	putFile(t, keys+"/in_use", readFile(t, keys+"/hub.key"))
	_ = os.Remove(first)
	h.run("pull", "attached")

	bad := itemsFile("9", "bad")
	tampered := seal(bad, "partner")
	tampered[len(tampered)-150] ^= 1
	faults := map[string][]byte{
		"is not signed": gpg(bad, "-e", "-r", "hub"), "not among the signers": seal(bad, "stranger"), "is signed by the key": seal(bad, "hub"),
		"is not encrypted": gpg(bad, "-s", "-u", "partner"), "not an OpenPGP file": bad, "sent again": tampered, "cut off": seal(bad, "partner")[:200],
		"more follows": slices.Concat(seal(bad, "partner", "-a"), seal(bad, "partner", "-a")), "would be lost": slices.Concat(seal(bad, "partner"), seal(bad, "partner")),
	}
	names := map[string]string{}
	for fault, content := range faults {
		names[fault] = putFile(t, fmt.Sprintf("%s/items_202602%02d.csv.gpg", attached, len(names)+1), content)
	}
	putFile(t, attached+"/counted_20260101.csv.asc", gpg(itemsFile("2", "armoured"), "-a", "-e", "-r", "hub", "-s", "-u", "partner"))
	putFile(t, attached+"/counted_20260101.ctrl.pgp", gpg([]byte("1"), "-e", "-r", "hub"))
	putFile(t, attached+"/cards_20260101.csv.pgp", seal(itemsFile("CARD4711", "card"), "partner"))
	said := h.fail("pull", "attached")
	for fault, path := range names {
		_, rest, _ := strings.Cut(said, filepath.Base(path)+", step decrypt: ")
		line, _, _ := strings.Cut(rest, "\n")
		wantSaid(t, line+".", fault)
		_ = os.Remove(path)
	}
	h.wantItems("armoured binary card")
	h.run("pull", "attached")

	sign := func(content []byte, more ...string) []byte {
		return gpg(content, append(more, "-b", "-u", "partner")...)
	}
	outer := gpg(itemsFile("3", "outer"), "-e", "-r", "hub")
	putFile(t, detached+"/items_20260103.csv.pgp", outer)
	wantSaid(t, h.run("pull", "detached"), "nothing new")
	putFile(t, detached+"/items_20260103.csv.pgp.sig", sign(outer))
	putFile(t, detached+"/items_20260104.csv.pgp", gpg(itemsFile("4", "inner"), "-e", "-r", "hub"))
	putFile(t, detached+"/items_20260104.csv.asc", sign(itemsFile("4", "inner"), "-a"))
	for name, content := range map[string][]byte{"/items_20260105.csv": itemsFile("5", "clear"), "/cards_20260102.csv": itemsFile("CARD4712", "card")} {
		putFile(t, clear+name, content)
		putFile(t, clear+name+".sig", sign(content))
	}
	h.run("pull", "detached", "clear")
	putFile(t, clear+"/items_20260106.csv", bad)
	putFile(t, clear+"/items_20260106.csv.sig", sign(itemsFile("9", "good")))
	wantSaid(t, h.fail("pull", "clear"), "its signature does not hold")
	h.wantItems("armoured binary card card clear inner outer")
	h.run("verify")
	_ = filepath.WalkDir(h.data, func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() && bytes.Contains(readFile(t, path), []byte("CARD471")) {
			t.Errorf("%s holds a card's number", path)
		}
		return nil
	})
}
