package api

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/japanese"

	"github.com/nayose-mdm/nayose/examples/vending"
	"github.com/nayose-mdm/nayose/internal/hub"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

const ownMachines = "/feeds/sap_machine_records/records/"

// A restartable is an empty site whose hub can be stopped and opened again.
type restartable struct {
	*site
	database string
}

func onEachDatabase(t *testing.T, test func(s restartable, erp client)) {
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		s := restartable{&site{TB: t, dir: testdb.Folder(t)}, database(t)}
		if err := os.CopyFS(s.dir, vending.Files); err != nil {
			t.Fatal(err)
		}
		s.start()
		t.Cleanup(s.stop)
		test(s, s.as("erp", "source=sap"))
	})
}

func (s restartable) start() {
	s.hub = must(hub.Open(s.Context(), hub.Options{
		Data: filepath.Join(s.dir, "data"), Database: s.database, Config: filepath.Join(s.dir, "nayose.yaml"),
		Secret: strings.Repeat("0123456789abcdef", 4),
	}))
	s.server = httptest.NewServer(Handler(s.hub, DefaultLimits))
}

func (s restartable) stop() {
	s.server.Close()
	s.hub.Close()
}

// with sends a request that has further headers, as pairs of a name and a value.
func (c client) with(method, path, body string, headers ...string) answer {
	request := must(http.NewRequestWithContext(c.Context(), method, c.server.URL+basePath+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+c.token)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := c.server.Client().Do(request)
	if err != nil {
		panic(err)
	}
	defer response.Body.Close()
	a := answer{t: c.TB, request: fmt.Sprint(method, " ", path, " ", body, headers), status: response.StatusCode, header: response.Header}
	a.text = string(must(io.ReadAll(response.Body)))
	_ = json.Unmarshal([]byte(a.text), &a.json) // A 304 has none.
	return a
}

func (c client) put(key, body string, headers ...string) answer {
	return c.with(http.MethodPut, ownMachines+key, body, headers...)
}

func (a answer) etag() string { return a.header.Get("ETag") }

func TestAnUpsertChangesWhatItNamesInOrder(t *testing.T) {
	onEachDatabase(t, func(s restartable, erp client) {
		admin := s.as("admin")
		first := erp.put("7", `{"site": "A", "spot": "1F", "acquisition_cost": 1234567890123456.78}`).is(http.StatusCreated).
			has("record.values.site.text", "A", "record.keys.0.key", "000000000000000007", "record.values.acquisition_cost", null)
		path := "/records/machine/" + first.at("record.id").String()
		var last answer
		for _, site := range []string{"A", "B", "A", "A", "B", "A"} {
			last = erp.put("007", `{"site": "`+site+`"}`).is(http.StatusOK).has("record.values.site.text", site, "record.values.spot.text", "1F")
		}
		admin.get(path).has("values.site.text", "A", "values.acquisition_cost.text", "1234567890123456.78")
		admin.post("/loads/"+last.at("load").String()+"/undo", `{"reason": "test"}`).is(http.StatusOK)
		admin.get(path).has("values.site.text", "B")
		erp.put("7", `{"key": "07", "spot": null}`).is(http.StatusOK).has("record.values.spot", null, "record.values.site.text", "B")
		erp.put("7", `{"retired": true}`).is(http.StatusOK).has("record.retired", true)
		erp.put("7", `{"retired": false}`).is(http.StatusOK).has("record.retired", false)

		// The source's clock is ahead of the hub's.
		ahead := "time=" + time.Now().Add(5*time.Minute).UTC().Format(time.RFC3339)
		erp.send("sap_machine_records", ahead, `{"key": "7", "site": "File"}`+"\n").is(http.StatusCreated)
		erp.put("7", `{"site": "Later"}`).is(http.StatusOK).has("record.values.site.text", "Later")

		revision := admin.get("/revision").text
		for body, words := range map[string]string{
			`{"site": "X", "installed": "soon"}`: "installed: ", `{"sight": "X"}`: "no field", `{"key": "8"}`: "another key",
			`{"site": "X", "site": "Y"}`: "site: the row has this key twice", `{"site": {"a": 1}}`: "site: ",
			`[{"site": "X"}]`: "one JSON object", `null`: "one JSON object", `{"site": "X"} {}`: "not JSON",
		} {
			erp.put("7", body).is(http.StatusUnprocessableEntity).says(words)
		}
		erp.put("7", `{"site": "`+strings.Repeat("x", maxBodyBytes)+`"}`).is(http.StatusRequestEntityTooLarge)
		erp.with(http.MethodPut, "/feeds/sap_routes/records/1", `{}`).is(http.StatusUnprocessableEntity).says("takes only files")
		for _, other := range []client{s.as("viewer"), s.as("erp", "source=host")} {
			other.put("7", `{"site": "X"}`).is(http.StatusForbidden)
			other.get(ownMachines + "7").is(http.StatusForbidden)
		}
		admin.get("/revision").says(revision)
	})
}

func TestARetryGetsTheFirstAnswer(t *testing.T) {
	onEachDatabase(t, func(s restartable, erp client) {
		const key = "Idempotency-Key"
		answers := make([]answer, 4)
		var senders sync.WaitGroup
		for i := range answers {
			senders.Go(func() { answers[i] = erp.put("7", `{"site": "A"}`, key, "one") })
		}
		senders.Wait()
		erp.put("8", `{"site": "A"}`, key, "early", "If-Match", "*").is(http.StatusPreconditionFailed)
		erp.put("8", `{"site": "Eight"}`).is(http.StatusCreated)
		erp.put("7", `{"site": "B"}`, key, "two").is(http.StatusOK)
		s.stop()
		s.start()
		revision := erp.get("/revision").text
		for _, a := range append(answers, erp.put("7", `{ "site":"A" }`, key, "one")) {
			if a.is(http.StatusCreated).has("record.values.site.text", "A"); a.text != answers[0].text || a.etag() != answers[0].etag() {
				s.Errorf("a retry got %s, not %s", a.text, answers[0].text)
			}
		}
		erp.put("8", `{"site": "A"}`, key, "early", "If-Match", "*").is(http.StatusPreconditionFailed)
		erp.put("8", `{"site": "A"}`, key, "early").is(http.StatusUnprocessableEntity).says("idempotency key")
		erp.put("7", `{"site": "C"}`, key, "one").is(http.StatusUnprocessableEntity).says("idempotency key")
		erp.put("9", `{"site": "A"}`, key, "one").is(http.StatusUnprocessableEntity).says("idempotency key")
		erp.get("/revision").says(revision)
		erp.get(ownMachines+"7").has("values.0.text", "B")
		s.as("erp", "source=sap").put("7", `{"site": "C"}`, key, "one").is(http.StatusOK).has("record.values.site.text", "C")
	})
}

func TestOfRacingWritersOneWins(t *testing.T) {
	onEachDatabase(t, func(s restartable, erp client) {
		condition, success := []string{"If-None-Match", "*"}, http.StatusCreated
		for round := range 6 {
			answers := make([]answer, 2)
			var writers sync.WaitGroup
			for i := range answers {
				writers.Go(func() { answers[i] = erp.put("7", fmt.Sprintf(`{"site": "%d-%d"}`, round, i), condition...) })
			}
			writers.Wait()
			slices.SortFunc(answers, func(a, b answer) int { return a.status - b.status })
			answers[1].is(http.StatusPreconditionFailed)
			now := erp.get(ownMachines+"7").has("values.0.text", answers[0].is(success).at("record.values.site.text"))
			if now.etag() != answers[0].etag() {
				s.Fatalf("the ETag is %s, and the winner was told %s", now.etag(), answers[0].etag())
			}
			condition, success = []string{"If-Match", now.etag()}, http.StatusOK
		}
		s.as("admin").get("/loads?status=refused").has("items", "[]")
	})
}

func TestAResumedUpsertChecksItsCondition(t *testing.T) {
	onEachDatabase(t, func(s restartable, erp client) {
		etag := erp.put("7", `{"site": "A", "acquisition_cost": "5"}`).is(http.StatusCreated).etag()
		write := func(site string) answer {
			return erp.put("7", `{"site": "`+site+`"}`, "If-Match", etag, "Idempotency-Key", site)
		}
		// Under a configuration that is not in force, loads are acknowledged and not applied.
		s.stop()
		s.editConfiguration("min: 50,", "min: 51,")
		s.start()
		erp.get(strings.TrimPrefix(write("B").is(http.StatusAccepted).header.Get("Location"), basePath)).has("status", "pending")
		write("C").is(http.StatusAccepted).says("nayose apply")
		s.stop()
		s.editConfiguration("min: 51,", "min: 50,")
		s.start()
		if err := s.hub.Resume(s.Context()); err != nil {
			s.Fatal(err)
		}
		erp.get(ownMachines+"7").has("values.0.text", "B")
		write("C").is(http.StatusPreconditionFailed)
		write("B").is(http.StatusOK).has("record.values.site.text", "B")
	})
}

func TestETagsFollowOnlyWhatIsSeen(t *testing.T) {
	onEachDatabase(t, func(s restartable, erp client) {
		admin := s.as("admin")
		erp.get(ownMachines + "7").is(http.StatusNotFound)
		golden := "/records/machine/" + erp.put("7", `{"site": "A", "acquisition_cost": "5"}`).at("record.id").String()
		for i, path := range []string{ownMachines + "7", golden} {
			ours, theirs := erp.get(path).etag(), admin.get(path).etag()
			admin.put("7", fmt.Sprintf(`{"acquisition_cost": %d}`, i+10)).is(http.StatusOK)
			if a := erp.with(http.MethodGet, path, "", "If-None-Match", `"other", `+ours).is(http.StatusNotModified); a.text != "" || a.etag() != ours {
				s.Errorf("a 304 has the body %q and the ETag %s", a.text, a.etag())
			}
			admin.with(http.MethodGet, path, "", "If-None-Match", theirs).is(http.StatusOK)
			admin.put("7", fmt.Sprintf(`{"site": "%d"}`, i)).is(http.StatusOK)
			erp.with(http.MethodGet, path, "", "If-None-Match", ours).is(http.StatusOK)
		}
		for _, pair := range [][2]client{{erp, admin}, {admin, erp}} {
			pair[0].put("7", `{}`, "If-Match", pair[1].get(ownMachines+"7").etag()).is(http.StatusPreconditionFailed)
			pair[0].put("7", `{}`, "If-Match", pair[0].get(ownMachines+"7").etag()).is(http.StatusOK)
		}
	})
}

func TestMatchBeforeCreate(t *testing.T) {
	onEachDatabase(t, func(s restartable, erp client) {
		const machine = `{"serial": "ab-1234567", "model": "M1"}`
		admin := s.as("admin")
		match := func(c client, source, values string) answer {
			return c.post("/records/machine/match", `{"source": "`+source+`", "values": `+values+`}`)
		}
		erp.put("7", `{"serial": "AB1234567", "model": "M1", "host_number": "5"}`).is(http.StatusCreated)
		erp.put("8", `{"serial": "CD7654320", "model": "M2"}`).is(http.StatusCreated)
		erp.put("9", `{"serial": "CD7654320", "model": "M2"}`).is(http.StatusCreated)
		revision := admin.get("/revision").text
		match(erp, "host", machine).is(http.StatusOK).has("candidates.0.outcome", "linked", "candidates.1", null,
			"candidates.0.record.keys.0.key", "000000000000000007", "candidates.0.comparisons.0.rules", `["serial"]`).says(`"verdict":"same"`)
		match(erp, "sap", machine).has("candidates.0.outcome", "duplicate", "candidates.0.comparisons.0.conflicts", `["sap holds each thing once"]`)
		match(erp, "", `{"host_number": "05", "model": "M9"}`).has("candidates.0.outcome", "doubted")
		match(erp, "host", `{"serial": "CD7654320", "model": "M2"}`).has("candidates.0.outcome", "doubted", "candidates.1.outcome", "doubted")
		match(erp, "", `{"serial": "AB1234567", "model": "M2"}`).has("candidates", "[]")
		match(s.as("viewer", "bottler=east"), "host", machine).has("candidates", "[]")
		match(erp, "", `{"installed": "soon"}`).is(http.StatusUnprocessableEntity).says("installed: ")
		match(erp, "", `{"colour": "red"}`).is(http.StatusUnprocessableEntity).says("no attribute")
		match(erp, "crm", machine).is(http.StatusUnprocessableEntity).says("no source")
		match(s.as("partner"), "", machine).is(http.StatusForbidden)

		refused := erp.put("10?refuseMatches=true", machine).is(http.StatusConflict).has("candidates.0.outcome", "duplicate", "status", 409)
		if refused.header.Get("Content-Type") != problemType {
			s.Errorf("the refusal is %s", refused.header.Get("Content-Type"))
		}
		admin.get("/revision").says(revision)
		erp.put("7?refuseMatches=true", machine).is(http.StatusOK)
		erp.put("10?refuseMatches=true", `{"serial": "EF1111110", "model": "M1"}`).is(http.StatusCreated)
	})
}

func TestMatchingIsNoOracleForHiddenValues(t *testing.T) {
	onEachDatabase(t, func(s restartable, erp client) {
		admin, viewer := s.as("admin"), s.as("viewer")
		s.editConfiguration("    match:\n      one_per_source: [sap, host]", "    match:\n      block_limit: 3\n      one_per_source: [sap, host]")
		s.editConfiguration("policies:\n", "policies:\n  - {name: no serials, subject: {role: [viewer]}, deny: [read], attributes: [serial]}\n"+
			"  - {name: no field service, subject: {role: [viewer]}, deny: [read], sources: [field]}\n")
		admin.post("/configuration/apply", `{"reason": "test"}`).is(http.StatusOK)
		erp.put("7", `{"serial": "AB1234567", "model": "M1", "host_number": "5"}`).is(http.StatusCreated)
		match := func(c client, values string) answer {
			return c.post("/records/machine/match", `{"values": `+values+`}`).is(http.StatusOK)
		}
		for serial, outcome := range map[string]string{"AB1234567": "linked", "ZZ9999990": "doubted"} {
			match(viewer, `{"serial": "`+serial+`", "model": "M1"}`).has("candidates", "[]")
			match(admin, `{"serial": "`+serial+`", "host_number": "5"}`).has("candidates.0.outcome", outcome)
			seen := match(viewer, `{"serial": "`+serial+`", "host_number": "5"}`).has("candidates.0.outcome", "linked", "candidates.0.comparisons.0.withheld", true)
			if strings.Contains(seen.text, "1234567") {
				s.Errorf("the serial shows in %s", seen.text)
			}
		}
		// Records that only a hidden value puts in a block do not fill it.
		const place = `{"address": "1-2-3", "spot": "1F", "model": "M5"}`
		erp.put("8", place).is(http.StatusCreated)
		sheet := must(japanese.ShiftJIS.NewEncoder().String("管理番号,製造番号,メーカー,型式,設置先名,住所,設置場所,設置日,緯度,経度,ルートID,担当者電話\n" +
			"1,,,M5,,1-2-3,1F,,,,,\n2,,,M5,,1-2-3,1F,,,,,\n"))
		admin.send("field_machines", "name=machines_20260101.csv", sheet).is(http.StatusCreated)
		match(admin, place).has("candidates", "[]")
		match(viewer, place).has("candidates.0.outcome", "linked", "candidates.0.comparisons.1", null)
	})
}

func TestAnUpsertKeepsNoClearTextOfWhatItsFeedTokenises(t *testing.T) {
	onEachDatabase(t, func(s restartable, _ client) {
		s.editConfiguration("sources:\n", "sources:\n  cards: The card issuer.\n")
		s.editConfiguration("entities:\n", "entities:\n  card:\n    attributes: {holder: {type: text}, since: {type: date}}\n"+
			"    match: {rules: [{name: holder, same: [holder]}]}\n")
		s.editConfiguration("feeds:\n", "feeds:\n  cards: {source: cards, entity: card, files: 'cards_{date}.json', format: {json: {partial: true}},\n"+
			"    key: {field: number, tokenise: key}, map: {holder: {field: holder, tokenise: text}, since: since}}\n")
		admin := s.as("admin")
		admin.post("/configuration/apply", `{"reason": "test"}`).is(http.StatusOK)
		const cards, holder = "/feeds/cards/records/", `{"holder": "Hanako Yamada"}`
		token := admin.with(http.MethodPut, cards+"4111222233334444", holder).is(http.StatusCreated).at("record.values.holder.text")
		admin.with(http.MethodPut, cards+"4111222233334444", `{"since": "2026-01-01"}`, "If-Match", admin.get(cards+"4111222233334444").etag()).
			is(http.StatusOK).has("record.values.holder.text", token)
		// What was read can be sent back.
		key := admin.get(cards + "4111222233334444").at("key").String()
		admin.with(http.MethodPut, cards+key, `{"holder": "`+token.String()+`"}`, "If-Match", admin.get(cards+key).is(http.StatusOK).etag()).
			is(http.StatusOK).has("record.values.holder.text", token, "record.keys.0.key", key, "record.keys.1", null)
		admin.with(http.MethodPut, cards+"4111222233334444", `{"since": "soon"}`).is(http.StatusUnprocessableEntity).says("soon")
		admin.with(http.MethodPut, cards+"4111222233335555?refuseMatches=true", holder).is(http.StatusConflict).has("candidates.0.outcome", "linked")
		kept, data := admin.get("/loads").text, os.DirFS(filepath.Join(s.dir, "data"))
		err := fs.WalkDir(data, ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				kept += string(must(fs.ReadFile(data, path)))
			}
			return err
		})
		if err != nil || strings.Contains(kept, "411122223333") || strings.Contains(kept, "Yamada") {
			s.Errorf("clear text is kept, or %v", err)
		}
	})
}

func TestAnUnreadableConditionLeavesNothingToResume(t *testing.T) {
	erp := emptySite(t).as("erp", "source=sap")
	erp.put("7", `{"site": "x"}`, "If-None-Match", "\x81\x96").is(http.StatusUnprocessableEntity).says("not UTF-8")
	erp.get("/loads").has("items", "[]")
}
