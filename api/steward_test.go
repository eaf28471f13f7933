package api

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/text/encoding/japanese"
)

// twins are one change in both APIs, with $1 and so on for its arguments.
type twins struct{ mutation, path, body string }

// A desk makes every change through one API, and reads through both.
type desk struct {
	client
	rest bool
}

var selections = map[string]string{
	"/acts":          "id kind status actor reason reviewer cause result revision from to",
	"/loads":         "id status cause",
	"/configuration": "revision alreadyInForce counts { entity kind count } examples { id differences { field old new } } rereads { before after }",
}

// try returns a change's result or, as GraphQL's code, why there is none.
func (d desk) try(change twins, args ...any) (result answer, code string) {
	d.Helper()
	fill := func(text string) string {
		for i, arg := range args {
			text = strings.ReplaceAll(text, fmt.Sprintf("$%d", i+1), fmt.Sprint(arg))
		}
		return text
	}
	if d.rest {
		result = d.post(fill(change.path), fill(change.body))
		if result.status < http.StatusBadRequest {
			if held := result.at("status").String() == "held"; held != (result.status == http.StatusAccepted) {
				d.Fatalf("%s: %d for %s", result.request, result.status, result.text)
			}
			return result, ""
		}
		return result, cmp.Or(map[int]string{403: "FORBIDDEN", 404: "NOT_FOUND", 409: "CONFLICT", 422: "INVALID"}[result.status], result.text)
	}
	selection := selections["/"+strings.Split(change.path, "/")[1]]
	if strings.Contains(change.mutation, "doLoad") {
		selection = selections["/configuration"]
	}
	result = d.ask("mutation { it: " + fill(change.mutation) + " { " + selection + " } }")
	code, _ = result.at("errors.0.extensions.code").json.(string)
	return result.at("data.it"), code
}

func (d desk) refused(code string, change twins, args ...any) answer {
	d.Helper()
	result, got := d.try(change, args...)
	if got != code {
		d.Fatalf("%s: got %q, want %q: %.600s", result.request, got, code, result.text)
	}
	return result
}

func (d desk) make(change twins, args ...any) answer {
	d.Helper()
	return d.refused("", change, args...)
}

func (d desk) find(entity, source, key string) answer {
	d.Helper()
	return d.get("/crosswalk/" + entity + "/" + source + "/" + key).is(http.StatusOK).at("id")
}

func throughBoth(t *testing.T, test func(*testing.T, desk)) {
	for name, rest := range map[string]bool{"GraphQL": false, "REST": true} {
		t.Run(name, func(t *testing.T) { test(t, desk{emptySite(t).as("admin"), rest}) })
	}
}

var (
	merge = twins{`merge(entity: "product", ids: ["$1", "$2"], reason: "same", seen: $3)`, "/acts",
		`{"kind": "merge", "entity": "product", "ids": ["$1", "$2"], "reason": "same", "seen": $3}`}
	notAMatch = twins{`notAMatch(entity: "product", ids: ["$1", "$2"], reason: "two")`, "/acts",
		`{"kind": "not_a_match", "entity": "product", "ids": ["$1", "$2"], "reason": "two"}`}
	unmerge = twins{`unmerge(entity: "product", id: "$1", keys: [{source: "field", key: "$2"}], reason: "two")`, "/acts",
		`{"kind": "unmerge", "entity": "product", "ids": ["$1"], "keys": [{"source": "field", "key": "$2"}], "reason": "two"}`}
	pin = twins{`pin(entity: "product", id: "$1", values: [{name: "units_per_case", text: "$2"}], from: "2026-03-01", to: "2026-03-31", reason: "offer", seen: $3)`, "/acts",
		`{"kind": "pin", "entity": "product", "ids": ["$1"], "values": {"units_per_case": "$2"}, "from": "2026-03-01", "to": "2026-03-31", "reason": "offer", "seen": $3}`}
	clearValue = twins{`clear(entity: "product", id: "$1", attributes: ["temperature"], reason: "wrong")`, "/acts",
		`{"kind": "clear", "entity": "product", "ids": ["$1"], "values": {"temperature": ""}, "reason": "wrong"}`}
	create = twins{`create(entity: "product", values: [{name: "name", text: "$1"}], reason: "new")`, "/acts",
		`{"kind": "create", "entity": "product", "values": {"name": "$1"}, "reason": "new"}`}
	mapKey = twins{`mapKey(entity: "product", id: "$1", source: "host", key: "777", from: "2026-03-01", reason: "old code")`, "/acts",
		`{"kind": "map_key", "entity": "product", "ids": ["$1"], "keys": [{"source": "host", "key": "777"}], "from": "2026-03-01", "reason": "old code"}`}
	correct = twins{`correct(load: $1, row: $2, values: [{name: "WERKS", text: "P110"}], reason: "typo")`, "/acts",
		`{"kind": "correct", "load": $1, "row": $2, "values": {"WERKS": "P110"}, "reason": "typo"}`}
	discardRow = twins{`correct(load: $1, row: $2, discard: true, reason: "test")`, "/acts",
		`{"kind": "correct", "load": $1, "row": $2, "discard": true, "reason": "test"}`}
	undo    = twins{`undoAct(id: $1, reason: "mistake")`, "/acts/$1/undo", `{"reason": "mistake"}`}
	approve = twins{`approve(id: $1)`, "/acts/$1/approve", ""}
	reject  = twins{`reject(id: $1, reason: "no")`, "/acts/$1/reject", `{"reason": "no"}`}

	release     = twins{`releaseLoad(id: $1)`, "/loads/$1/release", ""}
	discardLoad = twins{`discardLoad(id: $1, reason: "empty")`, "/loads/$1/discard", `{"reason": "empty"}`}
	undoLoad    = twins{`undoLoad(id: $1, dryRun: $2)`, "/loads/$1/undo?dryRun=$2", ""}
	redoLoad    = twins{`redoLoad(id: $1, dryRun: $2, reason: "right")`, "/loads/$1/redo?dryRun=$2", `{"reason": "right"}`}
	plan        = twins{`planConfiguration`, "/configuration/plan", ""}
	apply       = twins{`applyConfiguration(reason: "new")`, "/configuration/apply", `{"reason": "new"}`}
)

// namesakes loads two products, and a third with no barcode that could be either.
func (d desk) namesakes() (first, second, either answer) {
	d.Helper()
	rows := "商品ID,商品名,JAN,容量,温度帯\nA,茶,4900000000016,500ml,コールド\nB,茶,4900000000023,500ml,コールド\nC,茶,,500ml,コールド\n"
	d.send("field_products", "name=products_20260225.csv", must(japanese.ShiftJIS.NewEncoder().String(rows))).is(http.StatusCreated)
	return d.find("product", "field", "A"), d.find("product", "field", "B"), d.find("product", "field", "C")
}

func TestDecidingWhatIsTheSame(t *testing.T) {
	throughBoth(t, func(t *testing.T, d desk) {
		first, second, either := d.namesakes()
		queue := d.all("/review/product?limit=1")
		if len(queue) < 2 {
			t.Fatalf("the queue is %v", queue)
		}
		page := d.query(`{ review(entity: "product", first: 1) { pageInfo { hasNextPage endCursor } } }`).has("review.pageInfo.hasNextPage", true)
		d.query(`{ review(entity: "product", after: %q) { nodes { cause a { id } b { id } comparison { rules } } } }`, page.at("review.pageInfo.endCursor")).at("review.nodes.0").
			has("cause", queue[1].at("cause"), "a.id", queue[1].at("a.id"), "b.id", queue[1].at("b.id"), "comparison.rules", `["name and size"]`)
		d.query(`{ product(id: %q) { explain(other: %q) { conflicts } } }`, first, second).has("product.explain.0.conflicts.0", "jan differs")

		seen := d.get("/revision").at("revision")
		merged := d.make(merge, either, first, seen).has("status", "applied", "result", first, "actor", "admin-0", "reason", "same")
		d.get("/records/product/"+either.String()).has("id", first)
		d.query(`{ now: product(id: %[1]q) { id } then: product(id: %[1]q, knownAt: %s) { id } }`, either, seen).has("now.id", first, "then.id", either)
		d.refused("CONFLICT", merge, first, second, seen).says("changed at revision")

		parted := d.make(unmerge, first, "C")
		d.get("/records/product/"+first.String()).has("keys.1", null)
		d.make(undo, parted.at("id")).has("kind", "undo", "status", "applied")
		d.get("/crosswalk/product/field/C").has("id", first)

		apart := d.make(notAMatch, first, second)
		d.get(fmt.Sprintf("/records/product/%s/explain?other=%s", first, second)).says(`"decision":"apart","act":` + apart.at("id").String())
		d.get("/review/product").has("items", "[]")

		acts := d.all("/acts?limit=2")
		acts[len(acts)-1].has("id", merged.at("id"), "ids.0", either)
		d.query(`{ acts(status: "refused") { nodes { id cause } pageInfo { hasNextPage } } act(id: %s) { keys { key } record { id } } }`, parted.at("id")).
			has("acts.nodes.0.cause", d.get("/acts/2").at("cause"), "acts.nodes.1", null, "act.keys.0.key", "C", "act.record.id", first)
		if len(acts) != 5 {
			t.Errorf("the acts are %v", acts)
		}
	})
}

func TestDecidingValuesAndKeys(t *testing.T) {
	throughBoth(t, func(t *testing.T, d desk) {
		id, _, _ := d.namesakes()
		path, before := "/records/product/"+id.String(), d.get("/revision").at("revision")
		d.refused("INVALID", pin, id, "many", 0).says("not a number")
		d.refused("NOT_FOUND", pin, "product-99", 30, 0)
		pinned := d.make(pin, id, 30, before).has("from", "2026-03-01", "to", "2026-03-31")
		d.get(path+"?validOn=2026-03-31").at("values.units_per_case").has("text", 30, "source", "steward", "rule", "pinned", "act", pinned.at("id"))
		d.query(`{ product(id: %q, validOn: "2026-04-01") { unitsPerCase march: value(attribute: "units_per_case", validOn: "2026-03-01") { act }
			timeline(attribute: "units_per_case") { from text } } act(id: %s) { values { name text } } }`, id, pinned.at("id")).
			has("product.unitsPerCase", null, "product.march.act", pinned.at("id"), "act.values.0.text", 30).
			says(`{"from":"2026-03-01","text":"30"},{"from":"2026-04-01","text":null}`)

		cleared := d.make(clearValue, id)
		d.get(path).has("values.temperature", null)
		d.get(path+"?knownAt="+before.String()).has("values.temperature.text", "cold")
		d.get(path+"?at=2999-01-01").has("revision", cleared.at("revision"))
		d.get(path + "?at=2001-01-01").is(http.StatusNotFound)
		d.get(path+"/diff?from="+pinned.at("revision").String()).has("0", `{"field":"temperature","old":"cold"}`, "1", null)
		d.query(`{ diff(entity: "product", id: %q, from: %s, to: %s) { field new } revisionAt(time: "2999-01-01") }`, id, before, pinned.at("revision")).
			has("diff", `[{"field":"units_per_case","new":"30"}]`, "revisionAt", cleared.at("revision"))
		history := d.all(path + "/history?limit=1")
		if len(history) != 3 {
			t.Fatalf("the history is %v", history)
		}
		history[0].has("cause", "clear", "actor", "admin-0", "differences.0.old", "cold")
		d.query(`{ product(id: %q) { history(first: 1) { nodes { act before { ... on Product { temperature } } after { revision } } pageInfo { hasNextPage } } } }`, id).
			at("product.history").has("nodes.0.act", cleared.at("id"), "nodes.0.before.temperature", "cold", "nodes.0.after.revision", cleared.at("revision"), "pageInfo.hasNextPage", true)

		made := d.make(create, "水").at("result")
		d.make(mapKey, made)
		d.query(`{ a: product(source: "host", key: "00777") { id name } b: product(source: "host", key: "777", validOn: "2026-02-28") { id } }`).has("a.id", made, "a.name", "水", "b", null)
	})
}

func TestEachMutationIsReadAfterItsCommit(t *testing.T) {
	d := desk{client: emptySite(t).as("admin")}
	id, _, _ := d.namesakes()
	rename := func(name string) string {
		return fmt.Sprintf(`%[1]s: pin(entity: "product", id: %q, values: [{name: "name", text: %[1]q}], reason: "r") { record { title } }`, name, id)
	}
	d.query("mutation { %s %s }", rename("a"), rename("b")).has("a.record.title", "a", "b.record.title", "b")
}

func TestASecondPersonApproves(t *testing.T) {
	throughBoth(t, func(t *testing.T, d desk) {
		d.editConfiguration("time_zone:", "need_approval: [create]\ntime_zone:")
		d.make(apply)
		other := desk{d.as("steward"), d.rest}
		wanted, unwanted := d.make(create, "tea").has("status", "held").at("id"), d.make(create, "mud").at("id")
		d.refused("FORBIDDEN", approve, wanted).says("second person")
		other.make(reject, unwanted).has("status", "discarded", "cause", "no")
		other.refused("CONFLICT", approve, unwanted)
		d.get("/records/product").has("items", "[]")
		other.make(approve, wanted).has("status", "applied", "reviewer", "steward-1")
		d.get("/records/product").has("items.0.values.name.text", "tea", "items.1", null)
	})
}

func TestQuarantineAndConfiguration(t *testing.T) {
	throughBoth(t, func(t *testing.T, d desk) {
		load := d.send("sap_routes", "name=ROUTES_20260224.csv", routesHead+"R1,P11O,1,a\nR2,TEST,2,b\nR3,P120,3,c\nR4,P110,4,d\nR5,P110,5,e\nR6,P110,6,f\nR7,P110,7,g\n").
			is(http.StatusCreated).has("quarantined", 3).at("id")
		rows := d.all("/loads/" + load.String() + "/quarantine?limit=2")
		rows[2].has("key", "R3", "field", "WERKS")
		d.query(`{ loads(feed: "sap_routes") { nodes { size quarantine(first: 3) { nodes { cause } pageInfo { hasNextPage } } } } }`).at("loads.nodes.0.quarantine").
			has("nodes.0.cause", rows[0].at("cause"), "pageInfo.hasNextPage", false)
		d.make(correct, load, rows[0].at("row"))
		d.make(discardRow, load, rows[1].at("row"))
		d.find("route", "sap", "R1")
		d.get("/loads/"+load.String()).has("quarantined", 1, "skipped", 1)

		d.make(plan).has("alreadyInForce", true)
		d.editConfiguration("P110: 品川,", "P110: 品川, P120: 品川,")
		d.make(plan).has("revision", null, "counts", `[{"count":1,"entity":"route","kind":"created"}]`, "rereads.0.before", 1, "rereads.0.after", 0)
		d.get("/crosswalk/route/sap/R3").is(http.StatusNotFound)
		d.make(apply).has("revision", d.get("/revision").at("revision"), "examples.0.id", d.find("route", "sap", "R3"))
	})
}

func TestOperatingLoads(t *testing.T) {
	throughBoth(t, func(t *testing.T, d desk) {
		d.sendForm("host_routes", part{"file", "RTEMST_20260224.dat", d.file("files/host/RTEMST_20260224.dat")},
			part{"control", "", d.file("files/host/RTEMST_20260224.ctrl")}).is(http.StatusCreated)
		empty := func(date string) answer {
			return d.send("host_routes", "name=RTEMST_"+date+".dat&control=0%7C"+date, "").is(http.StatusAccepted).has("status", "held").at("id")
		}
		routes := func() int { return len(d.all("/records/route?limit=5")) }
		all := routes()

		unwanted := empty("20260225")
		d.make(discardLoad, unwanted).has("status", "discarded", "cause", "discarded by admin-0: empty")
		d.refused("CONFLICT", release, unwanted)
		wanted := empty("20260226")
		d.get("/loads?status=held").has("items.0.id", wanted, "items.1", null)
		d.make(release, wanted).has("status", "applied")
		for _, step := range []struct {
			change twins
			dryRun bool
			left   int
		}{{undoLoad, true, 0}, {undoLoad, false, all}, {redoLoad, true, all}, {redoLoad, false, 0}} {
			effects := d.make(step.change, wanted, step.dryRun).has("counts.0.count", all)
			if left := routes(); left != step.left || (effects.at("revision").json == nil) != step.dryRun {
				t.Fatalf("%s left %d routes, want %d: %s", effects.request, left, step.left, effects)
			}
		}
	})
}
