package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// TestServe shares one hub between the server and the command line, as an operator would.
func TestServe(t *testing.T) {
	files := filepath.Join(writeSample(t, 1), "files")
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := newHub(t, database(t))
		token := strings.TrimSpace(h.run("token", "create", "sap", "--attr", "role=erp", "--attr", "source=sap"))
		server := h.command("serve", "--listen", "127.0.0.1:0")
		stderr, err := server.StderrPipe()
		if err == nil {
			err = server.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		log := bufio.NewReader(stderr)
		line, _ := log.ReadString('\n')
		address, serving := strings.CutPrefix(strings.TrimSpace(line), "Serving on ")
		if !serving {
			t.Fatalf("serve said %q", line)
		}
		call := func(method, path string, body []byte, status int) []byte {
			t.Helper()
			request, err := http.NewRequestWithContext(t.Context(), method, address+path, bytes.NewReader(body))
			if err != nil {
				t.Fatal(err)
			}
			request.Header.Set("Authorization", "Bearer "+token)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			answer, err := io.ReadAll(response.Body)
			if err != nil || response.StatusCode != status {
				t.Fatalf("%s %s: %s, %v: %s", method, path, response.Status, err, answer)
			}
			return answer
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

		if err := server.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		rest, _ := io.ReadAll(log)
		if err := server.Wait(); err != nil || len(rest) > 0 {
			t.Errorf("serve ended with %v: %s", err, rest)
		}
	})
}
