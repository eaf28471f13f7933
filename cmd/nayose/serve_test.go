package main

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// TestServe shares one hub between the server and the command line, as an operator would.
func TestServe(t *testing.T) {
	files := filepath.Join(writeSample(t, 1), "files")
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := newHub(t, database(t))
		token, server := h.token("sap", "role=erp", "source=sap"), h.serve()
		call := func(method, path string, body []byte, status int) []byte {
			t.Helper()
			return []byte(server.expect(status, method, path, token, string(body)).body)
		}
		call(http.MethodGet, "/readyz", nil, http.StatusOK)
		routes := glob(t, files, "sap", "ROUTES_*.csv")[0]
		for _, status := range []int{http.StatusCreated, http.StatusOK} {
			call(http.MethodPost, "/api/v1/feeds/sap_routes/loads?name="+filepath.Base(routes), readFile(t, routes), status)
		}
		h.run("load", glob(t, files, "host", "RTEMST_*.dat")[0])

		var found struct {
			Data struct {
				Route struct{ Keys []struct{ Source string } }
			}
		}
		answer := call(http.MethodPost, "/graphql", []byte(`{"query": "{ route(source: \"host\", key: \"101001\") { keys { source } } }"}`), http.StatusOK)
		if err := json.Unmarshal(answer, &found); err != nil || len(found.Data.Route.Keys) != 2 || found.Data.Route.Keys[1].Source != "sap" {
			t.Errorf("the two systems' route is %s: %v", answer, err)
		}
		if served, printed := call(http.MethodGet, "/api/v1/exports/crosswalk", nil, http.StatusOK), h.run("export", "crosswalk"); string(served) != printed {
			t.Errorf("the server exports\n%s\nand the command\n%s", served, printed)
		}
		h.run("token", "revoke", "sap")
		call(http.MethodGet, "/api/v1/exports/crosswalk", nil, http.StatusUnauthorized)

		if server.stop(); strings.Contains(server.log(), "level=WARN") || strings.Contains(server.log(), "level=ERROR") {
			t.Error("the server has complaints")
		}
	})
}

func TestAServerLeavesACommandItsSharedRevision(t *testing.T) {
	t.Parallel()
	files := filepath.Join(writeSample(t, 1), "files")
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := servePort(newHub(t, database(t)))
		h.run(slices.Concat([]string{"load"}, glob(t, files, "host/VMMST_*.dat"), glob(t, files, "sap/ZVMMAS_*"), glob(t, files, "field/machines_*"))...)
		if loads := h.loads(""); len(loads) != 3 || loads[0].Revision != loads[2].Revision || loads[1].Revision != loads[2].Revision {
			t.Errorf("the loads are %+v", loads)
		}
	})
}
