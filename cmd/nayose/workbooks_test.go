package main

import (
	"bytes"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/testenv/testdb"
)

func TestAWorkbookIsBuiltInTheBackgroundAndKeptForItsView(t *testing.T) {
	t.Parallel()
	files := filepath.Join(writeSample(t, 1), "files")
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h, kept, direct := newHub(t, database(t)), filepath.Join(t.TempDir(), "kept.xlsx"), filepath.Join(t.TempDir(), "direct.xlsx")
		h.run("load", files)
		h.run("report", "writeoff", "--period", "2026-03", "--background")
		if said := h.fail("report", "get", "1", "--out", kept); !strings.Contains(said, "workbook 1 is queued") {
			t.Errorf("with no hub serving: %s", said)
		}
		s := h.serve()
		waitUntil(t, "the workbook is ready", func() bool { return strings.Contains(h.run("report", "list"), "ready") })
		h.run("report", "get", "1", "--out", kept)
		h.run("report", "writeoff", "--period", "2026-03", "--out", direct)
		if !bytes.Equal(readFile(t, kept), readFile(t, direct)) {
			t.Error("the kept workbook is not the one that is written at once")
		}
		s.expect(http.StatusNotFound, http.MethodGet, "/api/v1/reports/workbooks/1", h.token("east", "role=finance", "bottler=east"), "")
		s.expect(http.StatusForbidden, http.MethodGet, "/api/v1/reports/workbooks/1", h.token("viewer", "role=viewer"), "")
	})
}
