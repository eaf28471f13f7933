package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// starterHub returns a hub under what init writes, with more at its end.
func starterHub(t *testing.T, database, more string) (h *testHub, dir string) {
	t.Helper()
	h, dir = newHub(t, database), t.TempDir()
	h.run("init", dir)
	path := filepath.Join(dir, "nayose.yaml")
	h.env = append(h.env, "NAYOSE_CONFIG="+putFile(t, path, append(readFile(t, path), more...)))
	return h, dir
}

const (
	starterHeader = "equipment,serial_no,model,location,cost\n"
	// starterRows are one that applies and one that is quarantined.
	starterRows = starterHeader + "1,S-1,V30,Confidential Quay,1\n2,S-2,V30,Pier,Confidential Price\n"
)

func starterUpload(day int) string {
	return fmt.Sprintf("/api/v1/feeds/erp_machines/loads?name=erp_machines_202602%02d.csv", day)
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestInit(t *testing.T) {
	h, dir := starterHub(t, "", "# Mine.\n")
	wantAll(t, h.run("load", filepath.Join(dir, "files")), "6 rows: 6 applied")
	if machines := h.run("export", "machine"); strings.Count(machines, "\nmachine-") != 4 {
		t.Errorf("the six records make\n%s", machines)
	}
	wantAll(t, h.run("show", "machine/field:F-17"), "east gate", "erp:10000001")

	if err := os.RemoveAll(filepath.Join(dir, "files")); err != nil {
		t.Fatal(err)
	}
	wantAll(t, h.fail("init", dir), "nayose.yaml is there already")
	if left, _ := os.ReadDir(dir); len(left) != 1 || !strings.HasSuffix(string(readFile(t, filepath.Join(dir, "nayose.yaml"))), "# Mine.\n") {
		t.Errorf("a second init left %v", left)
	}
	wantAll(t, h.run("version"), "nayose ", " go1.")
}

func TestTheDatabasesPasswordIsNeverPrinted(t *testing.T) {
	h, file := newHub(t, ""), filepath.Join(t.TempDir(), "database")
	h.env = append(h.env, "NAYOSE_DATABASE_FILE="+file)
	wantAll(t, h.fail("token", "list"), "NAYOSE_DATABASE_FILE", "no such file")
	for content, want := range map[string]string{
		"\n":                                                "is empty",
		"postgres://u:1/hunter2@127.0.0.1/hub":              "ambiguous",
		"postgres://u:a@hunter2@127.0.0.1/hub":              "ambiguous",
		"postgres://u:a#hunter2@127.0.0.1/hub":              "ambiguous",
		"postgres://u:hunter2%zz@127.0.0.1/hub":             "ambiguous",
		"postgres://u:hunter2@127.0.0.1:port/hub":           "cannot parse",
		"host=" + t.TempDir() + " password=a hunter2":       "cannot parse",
		"host=" + t.TempDir() + " user=u password=hunter2 ": "connect",
	} {
		putFile(t, file, []byte(content))
		if said := h.fail("token", "list"); strings.Contains(said, "hunter2") || !strings.Contains(said, want) {
			t.Errorf("%s gives %s", content, said)
		}
	}
	h.database = "postgres://127.0.0.1/hub"
	wantAll(t, h.fail("token", "list"), "set only one")
}

func TestTheDatabaseFromAFile(t *testing.T) {
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		if url := database(t); url != "" {
			h, _ := starterHub(t, url, "")
			h.token("made_by_variable", "role=admin")
			h.database, h.env = "", append(h.env, "NAYOSE_DATABASE_FILE="+putFile(t, filepath.Join(t.TempDir(), "url"), []byte(url+"\n")))
			wantAll(t, h.run("token", "list"), "made_by_variable")
		}
	})
}

// alter changes one of a hub's databases behind its back.
func (h *testHub) alter(schema, statement string) {
	h.Helper()
	driver, source := "pgx", h.database
	if source == "" {
		driver, source = "sqlite3", filepath.Join(h.data, schema+".db")+"?_busy_timeout=60000"
	}
	db, err := sql.Open(driver, source)
	if err == nil {
		defer db.Close()
		_, err = db.Exec(statement)
	}
	if err != nil {
		h.Fatal(err)
	}
}

func (s *testServer) awaitReadiness(status int) {
	s.Helper()
	waitUntil(s, fmt.Sprint("readyz answers ", status), func() bool {
		reply, _ := tryRequest(http.MethodGet, s.url+"/readyz", "", "")
		return reply.status == status
	})
	s.expect(http.StatusOK, http.MethodGet, "/healthz", "", "")
}

func (s *testServer) awaitLog(text string) {
	s.Helper()
	waitUntil(s, "the log has "+text, func() bool { return strings.Contains(s.log(), text) })
}

func TestReadiness(t *testing.T) {
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		t.Parallel()
		h, _ := starterHub(t, database(t), "")
		s := h.serve()
		unready := func(cause string) {
			t.Helper()
			s.awaitReadiness(http.StatusServiceUnavailable)
			s.awaitLog(cause)
		}
		s.awaitReadiness(http.StatusOK)

		h.alter("inbox", "ALTER TABLE audit_head RENAME TO away")
		unready("takes no writes")
		h.alter("inbox", "ALTER TABLE away RENAME TO audit_head")
		s.awaitReadiness(http.StatusOK)

		h.alter("hub", "INSERT INTO hub_migrations (version_id, is_applied) VALUES (9999, TRUE)")
		unready("run a newer nayose")
		h.alter("hub", "DELETE FROM hub_migrations WHERE version_id = 9999")
		s.awaitReadiness(http.StatusOK)
		s.awaitLog("ready again")

		if err := os.Rename(h.data, filepath.Join(testdb.Folder(t), "away")); err != nil {
			t.Fatal(err)
		}
		if s.awaitReadiness(http.StatusServiceUnavailable); h.database != "" {
			s.awaitLog("the blob store")
		}
	})
}

func TestTheLog(t *testing.T) {
	h, _ := starterHub(t, "", "")
	wantAll(t, h.fail("serve", "--log-format", "xml"), "text or json")
	wantAll(t, h.fail("serve", "--log-level", "loud"), "debug, info")
	token := h.token("me", "role=admin")
	s := h.serve("--log-level", "debug")
	s.expect(http.StatusCreated, http.MethodPost, starterUpload(1), token, starterRows, "X-Request-Id", "from-the-proxy")
	s.expect(http.StatusNotFound, http.MethodGet, "/api/v1/crosswalk/machine/erp/Confidential", token, "")
	h.alter("inbox", "ALTER TABLE tokens RENAME TO away")
	failed := s.expect(http.StatusInternalServerError, http.MethodGet, "/api/v1/revision", token, "", "X-Request-Id", `"unsound" id`)
	id := failed.header.Get("X-Request-Id")
	if s.stop(); len(id) != 26 || !strings.Contains(failed.body, id) {
		t.Errorf("the request %q got %s", id, failed.body)
	}
	wantAll(t, s.log(), "load=1 feed=erp_machines status=pending request=from-the-proxy", "no such table: tokens\" request="+id,
		"load=1 feed=erp_machines outcome=applied file=erp_machines_20260201.csv rows=2 applied=1 unchanged=0 skipped=0 quarantined=1")
	if strings.Contains(s.log(), token) || strings.Contains(s.log(), "Confidential") {
		t.Error("the log has a token or a value")
	}
}

func TestTheLogAsJSON(t *testing.T) {
	h, dir := starterHub(t, "", "")
	h.env = append(h.env, "NAYOSE_LOG_FORMAT=json", "NAYOSE_LOG_LEVEL=info")
	load := h.command("load", filepath.Join(dir, "files"))
	var log strings.Builder
	if load.Stderr = &log; load.Run() != nil {
		t.Fatal(log.String())
	}
	var messages []string
	for line := range strings.Lines(log.String() + h.fail("serve", "--listen", "127.0.0.1:none")) {
		var entry struct{ Msg string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Errorf("%s: %v", line, err)
		}
		messages = append(messages, entry.Msg)
	}
	if all := strings.Join(messages, ", "); strings.Count(all, "load ended") != 2 || !strings.HasSuffix(all, "failed") {
		t.Errorf("the log has %s", all)
	}
}

func TestSmallPushesDoNotFloodTheLog(t *testing.T) {
	h, _ := starterHub(t, "", "")
	token, s := h.token("me", "role=admin"), h.serve()
	const pushes = 300
	for i := range pushes {
		s.expect(http.StatusCreated, http.MethodPost, starterUpload(1), token, fmt.Sprintf("%s%d,S%[2]d,V30,Pier,1\n", starterHeader, i+1))
	}
	s.stop()
	if lines := strings.Count(s.log(), "load ended"); lines < 60 || lines >= pushes {
		t.Errorf("%d pushes made %d lines", pushes, lines)
	}
}

// beginUpload returns once the server is reading a file. Its status, or zero, comes when the body has been closed.
func (s *testServer) beginUpload(token string) (io.WriteCloser, <-chan int) {
	s.Helper()
	in, body := io.Pipe()
	reading, status := make(chan struct{}), make(chan int, 1)
	ctx := httptrace.WithClientTrace(s.Context(), &httptrace.ClientTrace{Got100Continue: func() { close(reading) }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+starterUpload(1), in)
	if err != nil {
		s.Fatal(err)
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Expect": {"100-continue"}}
	go func() {
		defer close(status)
		if response, err := http.DefaultClient.Do(request); err == nil {
			status <- response.StatusCode
			response.Body.Close()
		}
	}()
	s.Cleanup(func() { body.Close() })
	select {
	case <-reading:
	case got := <-status:
		s.Fatalf("the upload ended with %d", got)
	}
	return body, status
}

func TestAGracefulStop(t *testing.T) {
	h, _ := starterHub(t, "", "")
	token := h.token("me", "role=admin")
	signal := func(s *testServer) {
		if err := s.process.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		s.awaitLog("msg=stopping")
	}

	s := h.serve("--drain", "1h")
	s.awaitReadiness(http.StatusOK)
	signal(s)
	s.awaitReadiness(http.StatusServiceUnavailable)
	s.expect(http.StatusOK, http.MethodGet, "/api/v1/revision", token, "")
	s.kill()

	s = h.serve("--grace", "1h")
	body, status := s.beginUpload(token)
	signal(s)
	waitUntil(t, "no new request is taken", func() bool {
		_, err := tryRequest(http.MethodGet, s.url+"/healthz", "", "")
		return err != nil
	})
	_, _ = io.WriteString(body, starterRows)
	body.Close()
	if <-s.ended; s.err != nil || <-status != http.StatusCreated {
		t.Errorf("the upload in flight failed, or the server ended with %v", s.err)
	}
	wantAll(t, h.run("export", "machine"), "Quay")

	s = h.serve("--grace", "1ms")
	s.beginUpload(token)
	s.stop()
	wantAll(t, s.log(), "cut off", "msg=stopped")
}
