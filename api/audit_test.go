package api

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/internal/blob"
)

func TestAuditLog(t *testing.T) {
	s := loadedSite(t)
	auditor, admin, second, viewer := s.as("auditor"), s.as("admin"), s.as("admin"), s.as("viewer")
	start := auditor.get("/audit/head").is(http.StatusOK)

	s.editConfiguration("\npolicies:", "\nneed_approval: [pin]\npolicies:\n  - {name: partners read, subject: {role: [partner]}, allow: [read]}")
	admin.post("/configuration/apply", "").is(http.StatusOK)
	machine := admin.get("/records/machine?limit=1").at("items.0.id").String()
	pin := fmt.Sprintf(`{"kind": "pin", "entity": "machine", "ids": [%q], "values": {"contact_phone": "0312349876"}, "reason": "It is 0312349876"}`, machine)
	admin.post("/acts", pin).is(http.StatusAccepted)
	second.post("/acts/1/approve", "").has("status", "applied")
	admin.post("/acts", pin).is(http.StatusAccepted)
	second.post("/acts/2/reject", "").has("status", "discarded")
	load := admin.send("sap_routes", "name=ROUTES_20260401.csv", routesHead+"R1,P110,0090,new\n").is(http.StatusCreated).at("id").String()
	admin.post("/loads/"+load+"/undo?dryRun=true", "").is(http.StatusOK)
	admin.post("/loads/"+load+"/undo", "").is(http.StatusOK)
	admin.query(`mutation { redoLoad(id: %s) { revision } }`, load)
	var held [2]string
	for i, verb := range []string{"release", "discard"} {
		held[i] = admin.send("sap_routes", fmt.Sprintf("name=ROUTES_2099010%d.csv", i+1), routesHead+"R2,P110,0091,new\n").has("status", "held").at("id").String()
		admin.post("/loads/"+held[i]+"/"+verb, "").is(http.StatusOK)
	}
	viewer.get("/records/machine").is(http.StatusOK)
	viewer.query(`{ machines { nodes { id route { id } } } }`)
	viewer.get("/exports/machine").is(http.StatusOK)
	auditor.get("/reports/writeoff?period=2026-03&format=csv").is(http.StatusOK)
	auditor.get("/loads/" + load + "/file").is(http.StatusOK)
	viewer.get("/audit").is(http.StatusForbidden)
	viewer.ask(`mutation { planConfiguration { revision } }`).has("errors.0.extensions.code", "FORBIDDEN")
	if err := s.hub.Owner("owner").RevokeToken(t.Context(), "viewer-3"); err != nil {
		t.Fatal(err)
	}
	viewer.get("/revision").is(http.StatusUnauthorized)

	var got []string
	for _, e := range auditor.all("/audit?limit=7") {
		if e.at("hash").String() == start.at("hash").String() {
			break
		}
		got = append(got, fmt.Sprint(e.at("subject"), " ", e.at("event"), " ", e.at("object"), ": ", e.at("detail")))
	}
	slices.Reverse(got)
	want := []string{
		"admin-1 apply configuration ", "admin-1 act act 1: pin " + machine + " (contact_phone)", "admin-2 approve_act act 1", "admin-1 act act 2",
		"admin-2 reject_act act 2", "admin-1 send_load load " + load + ": feed sap_routes", "admin-1 undo_load load " + load, "admin-1 redo_load load " + load,
		"admin-1 send_load", "admin-1 release_load load " + held[0], "admin-1 send_load", "admin-1 discard_load load " + held[1],
		"viewer-3 export machine", "auditor-0 report writeoff 2026-03-01", "auditor-0 raw_file load " + load,
		"viewer-3 denial GET /api/v1/audit", "viewer-3 denial POST /graphql", "owner revoke_token token viewer-3", "viewer-3 denial sign-in: the token has been revoked",
	}
	if log := strings.Join(got, "\n"); !slices.EqualFunc(got, want, strings.HasPrefix) || strings.Contains(log, "0312349876") || !strings.Contains(log, `added policy "partners read"`) {
		t.Errorf("the log has\n%s", log)
	}
	auditor.get("/audit?event=create_token&object=token+viewer-3").has("items.0.detail", "role=viewer", "items.0.via", "owner", "items.1", null)
	for _, event := range []string{"sign_in", "sign_out", "preview_load"} {
		auditor.get("/audit?event=" + event).is(http.StatusOK)
	}
	auditor.get("/audit?event=sneeze").is(http.StatusUnprocessableEntity)
	auditor.get("/audit/head?noted="+start.at("hash").String()).is(http.StatusOK).has("noted", start.at("entries"))
	auditor.get("/audit/head?noted=00").is(http.StatusConflict)
	for _, other := range []client{s.as("auditor", "bottler=east"), s.as("finance"), s.as("steward")} {
		other.get("/audit").is(http.StatusForbidden)
		other.get("/audit/head").is(http.StatusForbidden)
	}
}

func TestAFloodOfDenialsIsBounded(t *testing.T) {
	s := emptySite(t)
	admin, flooder := s.as("admin"), s.as("partner")
	for i := range 100 {
		flooder.get("/records/" + strings.Repeat("x", 2000)).is(http.StatusForbidden)
		client{s, fmt.Sprint("nys_", i)}.get("/revision").is(http.StatusUnauthorized)
	}
	s.as("viewer").get("/audit").is(http.StatusForbidden)
	denials := admin.get("/audit?event=denial&limit=1000").has("items.0.subject", "viewer-2")
	omitted := 0
	for _, e := range admin.all("/audit?event=denials_omitted") {
		omitted += must(strconv.Atoi(strings.Fields(e.at("detail").String())[0]))
	}
	if n := len(denials.at("items").items()); n > 50 || n+omitted != 201 || len(denials.text) > 30_000 {
		t.Errorf("201 denials left %d entries of %d bytes, and %d are counted", n, len(denials.text), omitted)
	}
}

func TestAnAuditorFollowsFiguresToTheirFiles(t *testing.T) {
	s := loadedSite(t)
	auditor := s.as("auditor")
	follow := func(id string) (load answer, content string) {
		t.Helper()
		load = auditor.get("/loads/" + id).is(http.StatusOK)
		file := auditor.get("/loads/" + id + "/file").is(http.StatusOK)
		sent := must(filepath.Glob(filepath.Join(s.dir, "files", "*", load.at("file").String())))
		if len(sent) != 1 || file.text != string(must(os.ReadFile(sent[0]))) || !strings.Contains(file.header.Get("Content-Disposition"), filepath.Base(sent[0])) {
			t.Errorf("load %s gives %d bytes and %v, not %v", id, len(file.text), file.header, sent)
		}
		return load, file.text
	}
	loads := map[string]bool{}
	for _, line := range table(auditor.get("/reports/writeoff?period=2026-03&format=csv").text) {
		loads[line["load"]] = true
	}
	for id := range loads {
		follow(id)
	}
	cost := auditor.query(`{ products(first: 1) { nodes { value(attribute: "cost") { load } } } }`).at("products.nodes.0.value.load").String()
	load, content := follow(cost)
	if len(loads) < 2 {
		t.Errorf("the report's lines have the loads %v", loads)
	}

	phones := auditor.get("/loads?feed=field_machines").has("items.0.sha256", "").at("items.0.id").String()
	auditor.get("/loads/" + phones + "/file").is(http.StatusForbidden)
	auditor.get("/loads/" + phones + "/quarantine").is(http.StatusForbidden)
	s.as("admin").get("/loads/" + phones + "/file").is(http.StatusOK)
	s.as("steward").get("/loads/" + phones + "/file").is(http.StatusForbidden)
	s.as("erp", "source="+strings.Split(load.at("feed").String(), "_")[0]).get("/loads/" + cost + "/file").is(http.StatusForbidden)
	for _, other := range []client{s.as("finance"), s.as("auditor", "bottler=east"), s.as("admin", "bottler=east")} {
		other.get("/loads/" + cost + "/file").is(http.StatusNotFound)
	}
	auditor.post("/loads/"+cost+"/undo", "").is(http.StatusForbidden)
	auditor.send("sap_routes", "name=ROUTES_20260401.csv", routesHead).is(http.StatusForbidden)

	misfiled := s.as("admin").send("sap_routes", "name=ROUTES_20260401.csv", "phone\n0312349876\n").is(http.StatusUnprocessableEntity)
	auditor.get(strings.TrimPrefix(misfiled.header.Get("Location"), basePath) + "/file").is(http.StatusForbidden)

	if err := os.WriteFile(filepath.Join(s.dir, "data", blob.RawKey(load.at("sha256").String())), []byte(content+" "), 0o600); err != nil {
		t.Fatal(err)
	}
	auditor.get("/loads/" + cost + "/file").is(http.StatusInternalServerError)
}

func TestASenderSeesQuotesOnlyFromItsOwnFiles(t *testing.T) {
	s := emptySite(t)
	s.editConfiguration("\nfeeds:\n", `
feeds:
  sap_prices: {source: sap, entity: machine, files: "prices_{date}.csv", format: {delimited: {}}, key: id, map: {acquisition_cost: cost}}
`)
	must(s.hub.Owner("owner").Configure(t.Context(), "", false))
	sender, other := s.as("erp", "source=sap"), s.as("erp", "source=sap")
	id := sender.send("sap_prices", "name=prices_20260401.csv", "id,cost\n1,1\n2,about 98765\n").has("quarantined", 1).at("id").String()
	sender.send("sap_prices", "name=prices_20260402.csv", "1,98765\n2,3\n").is(http.StatusUnprocessableEntity).says("98765")
	sender.get("/loads/" + id + "/quarantine").is(http.StatusOK).says("98765")
	other.get("/loads/" + id + "/quarantine").is(http.StatusForbidden)
	seen := other.get("/loads").has("items.0.status", "refused", "items.1.quarantined", 1, "items.1.sha256", "").text +
		other.ask(`{ loads { nodes { cause quarantine { nodes { cause raw } } } } }`).text
	if strings.Contains(seen, "98765") {
		t.Errorf("another sender sees %s", seen)
	}
}
