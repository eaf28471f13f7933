package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// Every sensitive text in these files, in any spelling, has one of these in it.
var sensitive = regexp.MustCompile(`(?i)49801111|77665544|７７６６|HUSH`)

const (
	crmFile = "card,name,tel,since,friends,mail\n" +
		"0004980111101,Ito,090-77665544-1,2020-01-01,4980111102;4980111103,hush1@example.com\n" +
		"4980111102,Sato,090-77665544-2,2020-01-02,,hush2@example.com\n" +
		"4980111103,Kato,090-77665544-3,090-77665544-3,,hush3@example.com\n" +
		"4980111102,Sato,090-77665544-9,2020-01-02,,hush2@example.com\n" +
		"4980111104,Goto,090-77665544-4,2020-01-04,,hush4@example.com,hush\n"
	appFile  = `[{"login": "hush-a", "name": "Ito K.", "phone": "９０ ７７６６５５４４ １"}]`
	tillFile = "slip,day,card,holder,amount\n1,2026-03-01,4980111101.0,Hush Ito,120\n2,2026-03-01,4980111102,Hush Sato,HUSH\n"
	// With no header, the refusal quotes the first row.
	headless = "4980111105,Hush,090-77665544-5,2020-01-05,,hush5@example.com\n"

	testSecret = "0123456789abcdef0123456789abcdef"
)

// A secretHub runs under testdata/members.yaml, and has a folder for its deliveries.
type secretHub struct {
	*testHub
	inbox, config string
	env           []string
}

func newSecretHub(t *testing.T, database string) *secretHub {
	h := &secretHub{testHub: newHub(t, database), inbox: testdb.Folder(t), env: []string{"NAYOSE_SECRET=" + testSecret}}
	h.config = h.put("members.yaml", string(readFile(t, testenv.Root("cmd/nayose/testdata/members.yaml"))))
	return h
}

func (h *secretHub) put(name, content string) string {
	return putFile(h, filepath.Join(h.inbox, name), []byte(content))
}

func (h *secretHub) edit(pairs ...string) {
	h.put("members.yaml", strings.NewReplacer(pairs...).Replace(string(readFile(h, h.config))))
}

func (h *secretHub) with(env ...string) *secretHub {
	other := *h
	other.env = env
	return &other
}

// environment puts temporary files in the hub's folder too, where they will be searched.
func (h *secretHub) environment() []string {
	return append([]string{"NAYOSE_CONFIG=" + h.config, "TMPDIR=" + h.data, "NAYOSE_SECRET=", "NAYOSE_SECRET_FILE="}, h.env...)
}

// says runs a command, and demands a pattern in all that it prints, followed by "ok" or "failed".
func (h *secretHub) says(pattern string, args ...string) string {
	h.Helper()
	cmd := h.command(args...)
	cmd.Env = append(cmd.Env, h.environment()...)
	out, err := cmd.CombinedOutput()
	said := string(out) + map[bool]string{true: "ok", false: "failed"}[err == nil]
	if !regexp.MustCompile("(?s)" + pattern + "$").MatchString(said) {
		h.Fatalf("nayose %v does not say %s:\n%s", args, pattern, said)
	}
	return string(out)
}

// logs is says, for output that may be written down.
func (h *secretHub) logs(pattern string, args ...string) string {
	h.Helper()
	out := h.says(pattern, args...)
	h.lacks(fmt.Sprint("the output of ", args), []byte(out))
	return out
}

func (h *secretHub) lacks(place string, content []byte) {
	h.Helper()
	if found := sensitive.Find(content); found != nil {
		h.Errorf("%s holds %s", place, found)
	}
	for _, text := range []string{testSecret, fmt.Sprintf("%x", sha256.Sum256([]byte(crmFile)))} {
		if bytes.Contains(content, []byte(text)) {
			h.Errorf("%s holds %s", place, text)
		}
	}
}

// stored returns every byte under the hub's folder, the rows of its Parquet parts and those of PostgreSQL, by place.
func (h *secretHub) stored() map[string][]byte {
	h.Helper()
	all := map[string][]byte{}
	err := filepath.WalkDir(h.data, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content := readFile(h, path)
		if all[path] = append([]byte(path), content...); filepath.Ext(path) == ".parquet" {
			rows := make([]parquet.Row, 100)
			n, _ := parquet.NewReader(bytes.NewReader(content)).ReadRows(rows)
			all["parquet"] = fmt.Append(all["parquet"], rows[:n])
		}
		return nil
	})
	if err == nil && h.database != "" {
		err = readTables(h.database, all)
	}
	if err != nil {
		h.Fatal(err)
	}
	return all
}

func readTables(database string, into map[string][]byte) error {
	db, err := sql.Open("pgx", database)
	if err != nil {
		return err
	}
	defer db.Close()
	var tables string
	if err := db.QueryRow("SELECT string_agg(tablename, ' ') FROM pg_tables WHERE schemaname = current_schema()").Scan(&tables); err != nil {
		return err
	}
	for table := range strings.FieldsSeq(tables) {
		// A row's binary form holds its bytea columns as they are.
		var rows []byte
		if err := db.QueryRow("SELECT string_agg(record_send(t), '') FROM " + table + " t").Scan(&rows); err != nil {
			return err
		}
		into["the table "+table] = rows
	}
	return nil
}

// serve starts a server, which keeps SQLite's write-ahead logs on disk until the test ends. It returns a function that
// makes a request and demands a pattern in its status and answer.
func (h *secretHub) serve() func(role, pattern, method, path, body string) {
	tokens := map[string]string{}
	for _, role := range []string{"admin", "sender"} {
		tokens[role] = regexp.MustCompile(`\S{30,}`).FindString(h.says("ok", "token", "create", role, "--attr", "role="+role))
	}
	server := h.command("serve", "--listen", "127.0.0.1:0")
	server.Env, server.Cancel = append(server.Env, h.environment()...), func() error { return nil }
	stderr, err := server.StderrPipe()
	if err := errors.Join(err, server.Start()); err != nil {
		h.Fatal(err)
	}
	log := bufio.NewReader(stderr)
	h.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt)
		rest, _ := io.ReadAll(log)
		h.lacks("the server's log", rest)
		_ = server.Wait() // It reports the test's context, which has ended.
	})
	line, _ := log.ReadString('\n')
	return func(role, pattern, method, path, body string) {
		h.Helper()
		request, err := http.NewRequestWithContext(h.Context(), method, strings.TrimPrefix(strings.TrimSpace(line), "Serving on ")+"/api/v1"+path, strings.NewReader(body))
		if err != nil {
			h.Fatal(line, err)
		}
		request.Header.Set("Authorization", "Bearer "+tokens[role])
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			h.Fatal(line, err)
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		if got := response.Status + " " + string(answer); !regexp.MustCompile("(?s)^" + pattern).MatchString(got) {
			h.Errorf("%s %s does not answer %s:\n%s", method, path, pattern, got)
		}
	}
}

func packed(t *testing.T, name, content string) (zipped, gzipped string) {
	var z, g bytes.Buffer
	archive, stream := zip.NewWriter(&z), gzip.NewWriter(&g)
	member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
	if err == nil {
		_, err = io.WriteString(io.MultiWriter(member, stream), content)
	}
	if err := errors.Join(err, archive.Close(), stream.Close()); err != nil {
		t.Fatal(err)
	}
	return z.String(), g.String()
}

func TestTokenisedTextIsNowhereOnDisk(t *testing.T) {
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := newSecretHub(t, database(t))
		call := h.serve()
		crm, bad := h.put("crm_20260101.csv", crmFile), h.put("crm_20260102.csv", headless)
		zipped, _ := packed(t, "till.csv", tillFile)
		_, gzipped := packed(t, "app.json", appFile)

		h.says(`tok_\w+ +Ito.*"090-77665544-3" is not a date.*ok`, "load", "--dry-run", crm)
		h.says(`would be refused: .*Hush.*failed`, "load", "--dry-run", bad)
		h.logs(`2 applied, 3 quarantined.*line 4 is quarantined: since: .*encrypted.*ok`, "load", crm)
		h.logs(`refused: .*encrypted.*failed`, "load", bad)
		h.logs(`1 applied.*1 applied, 1 quarantined.*ok`, "load", h.put("app_20260101.json.gz", gzipped), h.put("till_20260301.zip", zipped))
		h.logs(`already loaded.*ok`, "load", crm)
		h.logs(`loaded before.*ok`, "load", "--dry-run", h.put("app_20260101.json.gz", gzipped))
		h.logs(`ok`, "load", "list")
		h.says(`tok_\w+ +since: "090-77665544-3" is not a date.*ok`, "load", "show", "1")
		h.says(`refused .*Hush.*ok`, "load", "show", "2")

		// Two sources' spellings of one phone number match, and a movement holds the record's key.
		key := regexp.MustCompile(`crm:(tok_\w+)`).FindStringSubmatch(h.logs(`app:tok_.*ok`, "show", "member/app:hush-a"))
		if shown := h.logs(`ok`, "show", "member/crm:4980111101"); key == nil || !strings.Contains(shown, "app:tok_") {
			t.Fatalf("the two records are not one:\n%s", shown)
		}

		h.says(`reason repeats.*failed`, "act", "correct", "1", "3", "tel=090-77665544-7", "--reason", "it is 090-77665544-7")
		h.logs(`still be quarantined.*failed`, "act", "correct", "1", "3", "since=hush", "--reason", "typo")
		h.logs(`ok`, "act", "correct", "1", "3", "since=2020-01-03", "tel=090-77665544-7", "--reason", "typo")
		h.logs(`ok`, "act", "correct", "4", "2", "amount=130", "holder=Hush Satou", "--reason", "typo")
		h.logs(`ok`, "act", "pin", "member/crm:4980111102", "phone=090-77665544-8", "friends=crm:4980111101|crm:4980111103", "--reason", "moved")
		h.logs(`ok`, "act", "map-key", "member/crm:4980111102", "crm:4980111199", "--reason", "old card")
		h.logs(`ok`, "act", "create", "member", "name=Mori", "phone=090-77665544-6", "--reason", "walk-in")
		h.logs(`ok`, "act", "unmerge", "member/crm:4980111101", "app:hush-a", "--reason", "a shared phone")
		h.logs(`Sato.*ok`, "show", "member/crm:004980111199")
		h.logs(`ok`, "act", "list")

		call("admin", `201`, http.MethodPut, "/feeds/app/records/hush-b", `{"name": "Ueda", "phone": "090-77665544-0"}`)
		call("admin", `200`, http.MethodPut, "/feeds/app/records/hush-b", `{"name": "Ueda M."}`)
		call("admin", `200.*Ueda M`, http.MethodPost, "/records/member/match", `{"values": {"phone": "090776655440"}}`)
		call("admin", `200.*Kato`, http.MethodGet, "/records/member?where=phone:is:090776655447", "")
		call("admin", `200.*Sato`, http.MethodGet, "/records/member?where=phone:is:090776655448", "")
		call("admin", `4.*tokenised`, http.MethodGet, "/records/member?where=phone:startsWith:090", "")
		call("admin", `404`, http.MethodGet, "/crosswalk/member/crm/4980111177", "")
		call("admin", `200.*also at line 3.*7 cells`, http.MethodGet, "/loads/1/quarantine", "")
		call("sender", `200.*encrypted.*encrypted`, http.MethodGet, "/loads/1/quarantine", "")
		call("admin", `200.*Hush`, http.MethodGet, "/loads/2", "")
		call("sender", `200.*encrypted`, http.MethodGet, "/loads/2", "")

		// A field that was never stored can still be tokenised, from the kept files.
		h.edit("      since: since\n", "      since: since\n      mail: {field: mail, tokenise: text}\n")
		h.logs(`ok`, "apply")
		h.logs(`mail +tok_.*ok`, "show", "member/crm:4980111103")
		h.logs(`ok`, "verify")
		h.logs(`ok`, "export", "member")

		stored, control := h.stored(), false
		for place, content := range stored {
			h.lacks(place, content)
			control = control || bytes.Contains(content, []byte("Ueda M."))
		}
		if !control || !bytes.Contains(stored["parquet"], []byte(key[1])) {
			t.Errorf("the search finds no clear name, or the movements lack %s: %s", key[1], stored["parquet"])
		}
	})
}

func TestAMissingOrDifferentSecretIsRefused(t *testing.T) {
	h := newSecretHub(t, "")
	crm, none := h.put("crm_20260101.csv", crmFile), h.with()
	const missing = `needs the hub's secret.*failed`
	none.logs(missing, "load", crm)
	none.logs(missing, "load", "--dry-run", crm)
	h.with("NAYOSE_SECRET=short").says(`needs 32.*failed`, "load", crm)
	h.with("NAYOSE_SECRET_FILE="+h.put("secret", testSecret+"\n")).logs(`2 applied.*ok`, "load", crm)
	h.logs(`already loaded.*ok`, "load", crm)

	h.with("NAYOSE_SECRET=x"+testSecret).logs(`not the one that this hub tokenises with.*failed`, "load", crm)
	none.logs(`Ito.*ok`, "export", "member")
	none.logs(missing, "verify")
	none.logs(missing, "load", "show", "1")
	none.logs(missing, "show", "member/crm:4980111102")
	none.logs(missing, "act", "pin", "member-1", "phone=090-77665544-8", "--reason", "moved")
	none.logs(missing, "act", "correct", "1", "3", "since=2020-01-03", "--reason", "typo")
	h.with("NAYOSE_SECRET_FILE="+putFile(t, filepath.Join(h.data, "secret"), []byte(testSecret))).says(`in the hub's folder.*failed`, "verify")

	kept := glob(t, h.data, "raw", "*", "*")[0]
	damaged := readFile(t, kept)
	damaged[len(damaged)-20]++
	putFile(t, kept, damaged)
	h.logs(`kept file of load 1.*damaged.*failed`, "verify")
}

func TestTokenisingCannotBeTurnedOnOrOffOverStoredText(t *testing.T) {
	off := []string{", tokenise: key", "", ", tokenise: code", "", ", tokenise: text", ""}
	for name, leave := range map[string]func(*secretHub){
		"load 1 of the feed crm":  func(h *secretHub) { h.says(`ok`, "load", h.put("crm_20260101.csv", crmFile)) },
		"load 1 of the feed till": func(h *secretHub) { h.says(`failed`, "load", h.put("till_20260101.csv", headless)) },
		"act 1":                   func(h *secretHub) { h.says(`ok`, "act", "create", "member", "phone=09077665544", "--reason", "new") },
	} {
		h := newSecretHub(t, "")
		on := string(readFile(t, h.config))
		h.edit(off...)
		leave(h)
		h.put("members.yaml", on)
		h.says(name+` has left clear text.*new hub.*failed`, "apply")
	}

	h := newSecretHub(t, "")
	h.says(`ok`, "load", h.put("crm_20260101.csv", crmFile))
	h.edit(off...)
	h.says(`must stay tokenised.*failed`, "apply")
}

func TestFeedsMustTokeniseAlike(t *testing.T) {
	for cause, change := range map[string][]string{
		"feeds.till.map.member: the feed crm tokenises crm's member keys": {"source: crm, tokenise: key", "source: crm"},
		"tokenises member.phone, so this needs tokenise: text":            {"field: phone, tokenise: code", "field: phone, tokenise: text"},
		"phone is a token by now":                                         {"    match:\n", "    match:\n      values: {phone: {as: [code]}}\n"},
		"those cannot be tokenised":                                       {"    match:\n", "    scope: {branch: phone}\n    match:\n"},
	} {
		h := newSecretHub(t, "")
		h.edit(change...)
		h.says(cause+`.*failed`, "plan")
	}
}
