//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/nayose-mdm/nayose/internal/sample"
	"github.com/nayose-mdm/nayose/testenv/testdb"
	"github.com/nayose-mdm/nayose/testenv/testkafka"
)

// onEachDatabase runs a benchmark on SQLite and on the PostgreSQL server that NAYOSE_TEST_DATABASE names, at each of some
// sizes. The last is ten times the one before it.
func onEachDatabase(b *testing.B, sizes []int, run func(h *timedHub, size int)) {
	for _, database := range []string{"sqlite", "postgres"} {
		tenth := &timesheet{}
		for i, size := range sizes {
			b.Run(fmt.Sprint(database, "/", size), func(b *testing.B) {
				h := newTimedHub(b, "")
				if database == "postgres" {
					h.database = testdb.Postgres(b)
				}
				defer h.print(b.Name())
				if run(h, size); i == len(sizes)-1 {
					h.checkGrowth(b, tenth)
				}
				tenth = &h.timesheet
			})
		}
	}
}

// BenchmarkFeatures times each feature through each interface that offers it, on hubs of 100, 10,000 and 100,000 machines
// with 38 days of movements. Each try asks about another machine, and its answer is checked against the sample's truth.
func BenchmarkFeatures(b *testing.B) {
	onEachDatabase(b, []int{100, 10_000, 100_000}, func(h *timedHub, machines int) {
		dir := h.TempDir()
		must(sample.Write(dir, sample.Options{Machines: machines, Days: 38, Movements: 2, Readings: true, Payments: max(machines/4, 100), Seed: benchSeed()}))
		putFile(h, filepath.Join(dir, "files", "sap", "ZVMMAS_20260402.jsonl"), doubtfulMachines)
		h.configure("")
		h.values = func(int) []string { return []string{"{dir}", dir} }
		h.time(feature{name: "Load the delivery", command: "load {dir}/files", want: "Loaded", whole: true, once: true})
		h.values = truthOf(h.testHub, dir)
		h.time(nightlyJobs...)
		h.open()
		h.partner = h.signIn("partner", "role=partner", "partner="+sample.LargestPartner)
		h.time(slices.Concat(financeReads, recordReads, writes)...)
		h.server.stop()
		h.time(operatorJobs...)
		timeKafka(h)
	})
}

// truthOf returns values for tries: the month's totals, and a machine that the mainframe and SAP both know and that had a write-off.
func truthOf(h *testHub, dir string) func(int) []string {
	expected := func(name string) []map[string]string {
		return parseCSV(h, string(readFile(h, filepath.Join(dir, "expected", name))))
	}
	find := func(name, column, value string) map[string]string {
		rows := expected(name)
		return rows[slices.IndexFunc(rows, func(row map[string]string) bool { return row[column] == value })]
	}
	keys, ids, records := map[string]map[string]string{}, map[string]string{}, map[string]map[string]string{}
	for _, row := range expected("crosswalk.csv") {
		if row["entity"] == "machine" {
			if keys[row["truth"]] == nil {
				keys[row["truth"]] = map[string]string{}
			}
			keys[row["truth"]][row["source"]] = row["key"]
		}
	}
	for _, row := range parseCSV(h, h.run("export", "crosswalk")) {
		ids[row["entity"]+row["source"]+row["key"]] = row["golden_id"]
	}
	for _, row := range parseCSV(h, h.run("export", "machine")) {
		records[row["id"]] = row
	}
	routes, routeTotals, wroteOff := map[string]string{}, map[string]int{}, map[string]bool{}
	for _, row := range expected("crosswalk.csv") {
		if row["entity"] == "route" {
			routes[row["truth"]] = ids["route"+row["source"]+row["key"]]
		}
	}
	for _, line := range expected("writeoff-2026-03.csv") {
		amount, _ := strconv.Atoi(line["amount"]) // An unvalued line has none.
		routeTotals[routes[line["route"]]] += amount
		wroteOff[line["machine"]] = true
	}
	all := []string{
		"{dir}", dir, "{total}", find("totals-2026-03.csv", "item", "stock_total")["amount"],
		"{corrected}", find("payment-totals.csv", "outcome", "corrected")["final_amount"],
		"{break}", find("payment-breaks.csv", "outcome", "corrected")["key"],
		"{sales}", find("partner-totals.csv", "partner", sample.LargestPartner)["sales"],
	}
	var machines [][]string
	for truth, known := range keys {
		id := ids["machinehost"+known["host"]]
		if r := records[id]; wroteOff[truth] && known["sap"] != "" && r["serial"] != "" && r["route"] != "" && !strings.Contains(r["serial"], " ") {
			machines = append(machines, append([]string{
				"{id}", id, "{host}", known["host"], "{sap}", strings.TrimLeft(known["sap"], "0"), "{serial}", r["serial"], "{model}", r["model"], "{route}", r["route"],
				"{routeTotal}", strconv.Itoa(routeTotals[r["route"]]),
			}, all...))
		}
	}
	rand.Shuffle(len(machines), func(i, j int) { machines[i], machines[j] = machines[j], machines[i] })
	return func(try int) []string { return machines[try%len(machines)] }
}

var nightlyJobs = []feature{
	{name: "Reconcile a week's payments", command: "reconcile run cashless", want: "{corrected}", whole: true, once: true},
	{name: "Make refill plans", command: "forecast run", want: "pairs", whole: true},
	{name: "Backtest the forecast", command: "forecast backtest --format csv", want: "four_week_mean", whole: true},
	{name: "Release a month to partners", command: "partners release 2026-03 --anyway", want: "2026-03", whole: true, once: true},
}

var recordReads = []feature{
	{
		name: "Show a record", want: "{sap}", command: "show machine/host:{host}", rest: "/crosswalk/machine/host/{host}",
		graphQL: `{ machine(source: "host", key: "{host}") { keys { key } values { text source } } }`, console: "/records/machine/{id}",
	},
	{
		name: "Search", want: "{id}", rest: "/records/machine?search={serial}", console: "/search?q={serial}",
		graphQL: `{ machines(search: "{serial}") { nodes { id } } }`,
	},
	{
		name: "Filter and sort", want: "{model}", rest: "/records/machine?where=model:is:{model}&sort=installed",
		graphQL: `{ machines(where: {model: {is: "{model}"}}, sort: "installed") { nodes { id model } } }`,
	},
	{
		name: "Count a bottler's machines", want: "total", whole: true, rest: "/records/machine?bottler=east&count=true&limit=1",
		graphQL: `{ machines(where: {bottler: {is: "east"}}) { totalCount } }`,
	},
	{name: "Translate a key", want: "{sap}", rest: `/translate/machine {"from": "host", "to": "sap", "keys": ["{host}"]}`},
	{name: "Match before create", want: "candidates", rest: `/records/machine/match {"values": {"serial": "{serial}", "model": "{model}"}}`},
	{
		name: "A record's history", want: "created", command: "history {id}", rest: "/records/machine/{id}/history",
		graphQL: `{ machine(id: "{id}") { history { nodes { kind differences { field old new } } } } }`,
	},
	{
		name: "Explain its links", want: "{sap}", command: "explain {id}", rest: "/records/machine/{id}/explain",
		graphQL: `{ machine(id: "{id}") { explain { a { key } b { key } rules } } }`,
	},
	{
		name: "The review queue", want: "machine-", command: "review machine", rest: "/review/machine", console: "/queue?entity=machine",
		graphQL: `{ review(entity: "machine") { nodes { a { id } b { id } probability } } }`,
	},
	{name: "A page of changes", want: "created", rest: "/changes", graphQL: `{ changes { nodes { kind id after { title } } } }`},
	{
		name: "Quality scores", want: "serial", whole: true, command: "quality machine", rest: "/quality/machine",
		graphQL: `{ quality(entity: "machine") { attribute checked passed } }`, console: "/quality?entity=machine",
	},
	{name: "List loads", want: "HHT_", command: "load list", rest: "/loads", graphQL: `{ loads { nodes { file status } } }`, console: "/loads"},
	{name: "The audit log", want: "load", command: "audit list", rest: "/audit"},
	{name: "Export machines", want: "{id}", whole: true, command: "export machine", rest: "/exports/machine"},
	{name: "Export the crosswalk", want: "{host}", whole: true, command: "export crosswalk", rest: "/exports/crosswalk"},
}

var financeReads = []feature{
	{
		name: "Write-offs' totals", want: "{total}", whole: true, rest: "/writeoffs/summary?period=2026-03", console: "/finance?period=2026-03",
		graphQL: `{ writeOffSummary(of: {period: "2026-03"}) { total { amount } } }`,
	},
	{
		name: "A route's write-offs", want: "{routeTotal}", rest: "/writeoffs/summary?period=2026-03&route={route}",
		graphQL: `{ writeOffSummary(of: {period: "2026-03", route: "{route}"}) { total { amount } } }`,
		console: "/finance?period=2026-03&route={route}",
	},
	{
		name: "The write-off workbook", want: "{total}", whole: true, command: "report writeoff --period 2026-03 --out @march.xlsx",
		rest: "/reports/writeoff?period=2026-03",
	},
	{
		name: "Check a close", want: "nvalued", whole: true, rest: "/closes/check?month=2026-03&bottler=east", console: "/finance/close?period=2026-03&bottler=east",
		graphQL: `{ checkClose(month: "2026-03", bottler: "east") { figures { amount } blockers { kind } } }`,
	},
	{
		name: "Sum a month's movements by route", want: "{route}", whole: true, command: "movements sum stock --period 2026-03 --by route --measures units --limit 10000",
		rest:    "/movements/stock/sums?period=2026-03&by=route&measures=units&limit=10000",
		graphQL: `{ movementSums(movement: "stock", period: "2026-03", by: ["route"], measures: ["units"], limit: 10000) { rows } }`,
	},
	{
		name: "A machine's movements in a month", want: "{id}", whole: true, command: "movements lines stock --period 2026-03 --where machine={id} --format csv",
		rest:    "/movements/stock/lines?period=2026-03&where=machine={id}",
		graphQL: `{ movementLines(movement: "stock", period: "2026-03", where: [{field: "machine", is: ["{id}"]}]) { columns { name } rows } }`,
	},
	{
		name: "Export a day's movements", want: "", whole: true, command: "movements export stock --from 2026-03-02 --to 2026-03-02 --out @day",
		rest: "/exports/movements/stock?from=2026-03-02&to=2026-03-02",
	},
	{
		name: "A reconciliation's totals", want: "{corrected}", command: "reconcile show cashless", rest: "/reconciliations/cashless",
		graphQL: `{ reconciliation(name: "cashless") { outcomes { finalAmount } } }`, console: "/finance/reconciliation?period=2026-03",
	},
	{
		name: "One payment's break", want: "{break}", whole: true, command: "reconcile breaks cashless --key {break}", rest: "/reconciliations/cashless/breaks?key={break}",
		graphQL: `{ breaks(reconciliation: "cashless", key: ["{break}"]) { nodes { key } } }`,
	},
	{
		name: "The reconciliation's workbook", want: "{corrected}", whole: true, command: "reconcile workbook cashless --out @breaks.xlsx",
		rest: "/reconciliations/cashless/workbook",
	},
	{
		name: "A route's refill plan", want: "2026-0", command: "forecast show --route {route}", rest: "/refills/routes/{route}",
		graphQL: `{ refillPlan(route: "{route}") { day stops { machine { name } fill } load { cases } } }`, console: "/refills/routes/{route}",
	},
	{
		name: "A partner's indicators", want: "{sales}", partner: true, rest: "/indicators/2026-03", console: "/indicators",
		graphQL: `{ indicators(month: "2026-03") { total { sales } groups { id own { sales } } } }`,
	},
}

var writes = []feature{
	{
		name: "Pin a value", want: "S{try}", then: "/records/machine/{id}", command: "act pin {id} spot=S{try} --reason timing",
		rest:    `/acts {"kind": "pin", "entity": "machine", "ids": ["{id}"], "values": {"spot": "S{try}"}, "reason": "timing"}`,
		graphQL: `mutation { pin(entity: "machine", id: "{id}", values: [{name: "spot", text: "S{try}"}], reason: "timing") { result } }`,
		console: "/records/machine/{id} do=pin&attribute=spot&value=S{try}&reason=timing",
	},
	{
		name: "Unmerge", want: "{sap}", then: "/acts?status=applied&limit=1", once: true, command: "act unmerge {id} sap:{sap} --reason timing",
		rest:    `/acts {"kind": "unmerge", "entity": "machine", "ids": ["{id}"], "keys": [{"source": "sap", "key": "{sap}"}], "reason": "timing"}`,
		graphQL: `mutation { unmerge(entity: "machine", id: "{id}", keys: [{source: "sap", key: "{sap}"}], reason: "timing") { result } }`,
		console: "/records/machine/{id} do=unmerge&key=sap:{sap}&reason=timing",
	},
	{name: "Upsert a record", want: "N{try}", rest: `/feeds/sap_machine_records/records/{sap} {"site": "N{try}"}`},
	{name: "Send a small file", want: "F{try}", then: "/feeds/sap_machine_records/records/{sap}", rest: `/feeds/sap_machine_records/loads?name=ZVMMAS_20260501_{try}.jsonl {"key": "{sap}", "site": "F{try}"}`},
	{
		name: "Try undoing a master file", want: "route", whole: true, command: "load undo 1 --dry-run", rest: "/loads/1/undo?dryRun=true {}",
		graphQL: `mutation { undoLoad(id: 1, dryRun: true) { counts { entity kind count } } }`,
	},
}

var operatorJobs = []feature{
	{name: "Close a month", command: "period close 2026-03 --bottler east --override timing", want: "2026-03", whole: true, once: true},
	{name: "Train a model", command: "train machine --out @model.yaml", want: "serial", whole: true},
	{name: "Back up", command: "backup {dir}/hub.backup", want: "Copied", whole: true, once: true},
	{name: "Verify", command: "verify", want: "No difference", whole: true},
}

// timeKafka applies a subscriber and a target, and times a snapshot, single changes, and the target's file.
func timeKafka(h *timedHub) {
	cluster, outbound := testkafka.New(h), h.TempDir()
	h.configure(fmt.Sprintf("subscribers: {all: {subject: {role: [admin]}, kafka: {brokers: [%q], events: events, partitions: 1}}}\n"+
		"targets: {planner: {source: processor, entity: machine, subject: {role: [admin]}, discloses: true, without_key: id, file: 'machines_{number}.csv',\n"+
		"  format: {delimited: {}}, fields: [{name: id, from: record.id}, {name: gone, retired: X}], to: {folder: %q}}}\n", cluster.Address, outbound),
		"same: [serial, model], unless_differ: [installed]", "same: [serial, model, installed]")
	h.time(feature{name: "Plan a change of rules", command: "plan", whole: true}, feature{name: "Apply it", command: "apply", want: "evision", whole: true, once: true},
		feature{name: "Write all machines to a target", command: "target run planner", want: "sent machines_", whole: true, once: true})
	must(0, os.RemoveAll(outbound))

	following := &publishingHub{testHub: h.testHub, admin: h.admin.token}
	h.timeWay(feature{name: "Publish all records", want: "following", whole: true, once: true}, "Kafka", func(func(string) string) answer {
		began := time.Now()
		following.server = h.serve()
		return answer{text: following.await("all", "following").State, took: time.Since(began)}
	})
	defer following.server.stop()
	reader := kafkago.NewReader(kafkago.ReaderConfig{Brokers: []string{cluster.Address}, Topic: "events"})
	defer reader.Close()
	must(0, reader.SetOffset(int64(len(cluster.Read("events")))))
	h.timeWay(feature{name: "From an act to its event", want: "K{try}"}, "Kafka", func(fill func(string) string) answer {
		began := time.Now()
		call(http.MethodPost, following.server.url+"/api/v1/acts", following.admin,
			fill(`{"kind": "pin", "entity": "machine", "ids": ["{id}"], "values": {"spot": "K{try}"}, "reason": "timing"}`))
		return answer{text: string(must(reader.ReadMessage(h.Context())).Value), took: time.Since(began)}
	})
}
