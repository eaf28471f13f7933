package api

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"
	"github.com/xuri/excelize/v2"

	"github.com/nayose-mdm/nayose/api/shape"
)

func TestOpenAPIDescribesEveryRoute(t *testing.T) {
	s := emptySite(t)
	document := s.as("viewer").get(openAPIPath).is(http.StatusOK).has("openapi", "3.1.0", "paths./feeds/{feed}/loads.post.responses.202.description", "Pending, or held for a person.")
	for _, route := range s.server.Config.Handler.(*gin.Engine).Routes() {
		if path, rest := strings.CutPrefix(route.Path, basePath); rest && path != openAPIPath {
			if path = regexp.MustCompile(`:(\w+)`).ReplaceAllString(path, "{$1}"); document.at("paths."+path+"."+strings.ToLower(route.Method)+".summary").json == nil {
				t.Errorf("%s %s is not described", route.Method, path)
			}
		}
	}
}

func TestKeysMayHoldAnyCharacter(t *testing.T) {
	admin := emptySite(t).as("admin")
	keys := []string{"A/1", "A 1", "A+1", "A%2F1", "ルート?#", "00042"}
	rows := routesHead
	for i, key := range keys {
		rows += key + ",P110," + string(rune('1'+i)) + ",name\n"
	}
	admin.send("sap_routes", "name=ROUTES_20260401.csv", rows).is(http.StatusCreated)
	for _, key := range keys {
		admin.get("/crosswalk/route/sap/"+url.PathEscape(key)).is(http.StatusOK).has("matchedKey.key", key, "keys.0.key", key)
	}
	admin.get("/crosswalk/route/sap/42").has("matchedKey.key", "00042")
}

func TestRESTRefusals(t *testing.T) {
	admin := emptySite(t).as("admin")
	for _, test := range []struct {
		path   string
		status int
		words  string
	}{
		{"/crosswalk/route/sap/1", 404, "names no route"},
		{"/crosswalk/rout/sap/1", 404, "choose from"},
		{"/crosswalk/route/sap/1?validOn=20260301", 422, "YYYY-MM-DD"},
		{"/crosswalk/route/sap/1?valid_on=2026-03-01", 422, "unknown query parameter"},
		{"/records/route?limit=1001", 422, "1000"},
		{"/records/route/route-1?knownAt=99", 422, "revisions go from"},
		{"/records/route/route-1?knownAt=1&at=2026-03-01", 422, "not both"},
		{"/changes?cursor=99", 422, "not a cursor"},
		{"/exports/rout", 404, "choose from"},
		{"/reports/writeoff?period=March", 422, "YYYY-MM"},
		{"/loads/9", 404, "no load 9"},
		{"/configuration/plan", 405, "POST"},
		{"/nothing", 404, "openapi.json"},
	} {
		if a := admin.get(test.path).is(test.status).has("status", test.status).says(test.words); a.header.Get("Content-Type") != problemType {
			t.Errorf("%s has the type %s", test.path, a.header.Get("Content-Type"))
		}
	}
	admin.post("/acts", `{"reason": "`+strings.Repeat("x", maxBodyBytes)+`"}`).is(http.StatusRequestEntityTooLarge)
}

func TestTheChangeFeedReplayedEqualsTheExport(t *testing.T) {
	s := loadedSite(t)
	admin := s.as("admin")
	machines := ids(admin.get("/records/machine").at("items").items())
	admin.query(`mutation { merge(entity: "machine", ids: [%q, %q], reason: "one") { id } }`, machines[0], machines[1])
	admin.query(`mutation { pin(entity: "route", id: "route-1", values: [{name: "branch", text: "仙台"}, {name: "bottler", text: "north"}], reason: "handed over") { id } }`)
	admin.post("/loads/"+admin.get("/loads?feed=field_machines").at("items.0.id").String()+"/undo", "").is(http.StatusOK)

	const day = "2026-03-12"
	for _, c := range []client{admin, s.as("viewer", "bottler=east")} {
		copied, kinds, events := map[string]answer{}, map[string]bool{}, c.all("/changes?limit=97")
		for _, event := range events {
			id := event.at("id").String()
			if copied[id], kinds[event.at("kind").String()] = event.at("record"), true; event.at("record").json == nil {
				delete(copied, id)
			}
		}
		if c == admin && !kinds["merged"] || c != admin && !kinds["left"] {
			t.Errorf("the feed has only %v", kinds)
		}
		replayed, exported := map[string]string{}, map[string]string{}
		named := map[string]string{}
		for id, record := range copied {
			for _, key := range record.at("keys").items() {
				reference := key.at("source").String() + ":" + key.at("key").String()
				replayed[id+" "+reference], named[record.at("entity").String()+" "+reference] = "from "+strings.Replace(key.at("validFrom").String(), null, "", 1), id
			}
		}
		for id, record := range copied {
			for attribute := range record.at("timelines").json.(map[string]any) {
				for _, value := range record.at("timelines." + attribute).items() {
					if from, _ := value.at("from").json.(string); from <= day {
						text, _ := value.at("text").json.(string)
						to := map[string]string{"route": "route", "lineup": "product"}[attribute]
						members := shape.Each(strings.Split(text, "|"), func(member string) string { return cmp.Or(named[to+" "+member], member) })
						replayed[id+" "+attribute] = strings.Join(members, "|")
					}
				}
			}
		}
		for _, row := range table(c.get("/exports/crosswalk").text) {
			exported[row["golden_id"]+" "+row["source"]+":"+row["key"]] = "from " + row["valid_from"]
		}
		for _, entity := range []string{"machine", "product", "route"} {
			for _, row := range table(c.get("/exports/" + entity + "?withRetired=true&validOn=" + day).text) {
				for column, text := range row {
					if column != "id" && text != "" {
						exported[row["id"]+" "+column] = text
					}
				}
			}
		}
		maps.DeleteFunc(replayed, func(_, text string) bool { return text == "" })
		for fact := range exported {
			if replayed[fact] != exported[fact] {
				t.Fatalf("%s is %q in the replay and %q in the export", fact, replayed[fact], exported[fact])
			}
		}
		if len(replayed) != len(exported) {
			t.Errorf("the replay has %d facts and the export %d", len(replayed), len(exported))
		}
		last := events[len(events)-1]
		c.query(`{ changes(after: %q) { edges { cursor node { id kind } } pageInfo { hasNextPage endCursor } } latestCursor }`, events[len(events)-2].at("cursor")).
			has("changes.edges.0.cursor", last.at("cursor"), "changes.edges.0.node.kind", last.at("kind"), "changes.edges.1", null,
				"changes.pageInfo.endCursor", c.get("/revision").at("cursor"), "latestCursor", c.get("/revision").at("cursor"))
	}
}

func TestWriteOffReport(t *testing.T) {
	finance := loadedSite(t).as("finance")
	sheets := func(query string) []string {
		a := finance.get("/reports/writeoff?period=2026-03" + query).is(http.StatusOK)
		if got := a.header.Get("Content-Disposition"); got != "attachment; filename=writeoff-2026-03.xlsx" || a.header.Get("Content-Type") != mediaTypes["xlsx"] {
			t.Errorf("the headers are %v", a.header)
		}
		book := must(excelize.OpenReader(strings.NewReader(a.text)))
		defer book.Close()
		return book.GetSheetList()
	}
	if english, japanese := sheets(""), sheets("&lang=ja"); english[0] != "Summary" || len(english) != len(japanese) || reflect.DeepEqual(english, japanese) {
		t.Errorf("the sheets are %v and %v", english, japanese)
	}
	lines := table(finance.get("/reports/writeoff?period=2026-03&format=csv").is(http.StatusOK).text)
	if len(lines) == 0 || !strings.HasPrefix(lines[0]["date"], "2026-03") {
		t.Errorf("the lines are %v", lines)
	}
}

func TestAFailureInMidStreamBreaksTheConnection(t *testing.T) {
	router := gin.New()
	router.Use(recoverPanic)
	router.GET("/", func(c *gin.Context) {
		download("half", "csv", func(w io.Writer) error {
			_, err := io.WriteString(w, strings.Repeat("a,b\n", 10_000))
			return errors.Join(err, errors.New("the disk failed"))
		}).Body(humagin.NewContext(nil, c))
	})
	server := httptest.NewServer(router)
	defer server.Close()
	response, err := server.Client().Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if _, err := io.ReadAll(response.Body); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("reading the body gave %v", err)
	}
}
