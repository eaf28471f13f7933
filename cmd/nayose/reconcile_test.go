package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/internal/sample"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

func writePayments(t testing.TB) string {
	t.Helper()
	dir := testdb.Folder(t)
	if _, err := sample.Write(dir, sample.Options{Machines: 200, Days: 3, Seed: 7, Payments: 300}); err != nil {
		t.Fatal(err)
	}
	return dir
}

// checkReconciled compares the totals and every break with a sample's truth.
func (h *testHub) checkReconciled(dir string) {
	h.Helper()
	shown := h.run("reconcile", "show", "cashless")
	totals := map[string]string{}
	for line := range strings.Lines(strings.ReplaceAll(shown, ",", "")) {
		totals[strings.Fields(line)[0]] = strings.Join(strings.Fields(line)[1:], " ")
	}
	for _, row := range parseCSV(h, string(readFile(h, filepath.Join(dir, "expected/payment-totals.csv")))) {
		want := strings.Join([]string{row["payments"], row["live_lines"], row["live_amount"], row["final_lines"], row["final_amount"]}, " ")
		if totals[row["outcome"]] != want || totals["pending"] != "0 0 0 0 0" || strings.Contains(shown, "out of date") {
			h.Errorf("%s should come to %s:\n%s", row["outcome"], want, shown)
		}
	}
	var breaks [2]map[string]string
	for i, text := range []string{h.run("reconcile", "breaks", "cashless"), string(readFile(h, filepath.Join(dir, "expected/payment-breaks.csv")))} {
		breaks[i] = map[string]string{}
		for _, row := range parseCSV(h, text) {
			if known := breaks[i][row["key"]]; known == "" {
				breaks[i][row["key"]] = row["outcome"] + " " + strings.ReplaceAll(row["fields"], "|", ";")
			}
		}
	}
	if !maps.Equal(breaks[0], breaks[1]) || len(breaks[1]) == 0 {
		h.Errorf("the %d breaks are not the truth's %d", len(breaks[0]), len(breaks[1]))
	}
}

// reconcileUntil kills a run once it has reported a step that stop accepts, and returns the steps that it reported.
func (h *testHub) reconcileUntil(stop func(step string) bool) (steps []string) {
	h.Helper()
	cmd := h.command("reconcile", "run", "cashless")
	progress, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		h.Fatal(err)
	}
	killed := false
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		step, _, done := strings.Cut(lines.Text(), ": done in ")
		if !done {
			h.Errorf("the run said: %s", lines.Text())
		}
		if steps = append(steps, step); !killed && stop(step) {
			killed = cmd.Process.Kill() == nil
		}
	}
	if err := cmd.Wait(); err != nil && !killed {
		h.Fatal(err)
	}
	return steps
}

func checkNoStepRepeats(t testing.TB, steps []string) {
	t.Helper()
	if len(slices.Compact(slices.Sorted(slices.Values(steps)))) != len(steps) || len(steps) == 0 {
		t.Errorf("a step was repeated: %q", steps)
	}
}

func getJSON[T any](s *testServer, path, token string) (body T) {
	s.Helper()
	if err := json.Unmarshal([]byte(s.expect(http.StatusOK, http.MethodGet, "/api/v1"+path, token, "").body), &body); err != nil {
		s.Fatal(err)
	}
	return body
}

func allPages[T any](s *testServer, path, token string) (items []T) {
	s.Helper()
	for page := (shape.Page[T]{More: true}); page.More; {
		page = getJSON[shape.Page[T]](s, path+"?limit=17&cursor="+page.Next, token)
		items = append(items, page.Items...)
	}
	return items
}

type testNotice struct {
	Kind, Subject string
	Data          struct {
		Machine string
		Changes []struct{ Field, Old, New string }
	}
}

func TestAKilledReconciliationGoesOnToTheTruth(t *testing.T) {
	dir := writePayments(t)
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := newHub(t, database(t))
		h.run("load", filepath.Join(dir, "files/cashless"), filepath.Join(dir, "files/processor"))
		var steps []string
		for _, last := range []string{"digest live", "sift", "judge", "none"} {
			steps = append(steps, h.reconcileUntil(func(step string) bool { return strings.HasSuffix(step, last) })...)
		}
		checkNoStepRepeats(t, steps)
		h.checkReconciled(dir)
		var lines, amount int
		for _, row := range parseCSV(h, string(readFile(h, filepath.Join(dir, "expected/payment-totals.csv")))) {
			lines, amount = lines+must(strconv.Atoi(row["winning_lines"])), amount+must(strconv.Atoi(row["winning_amount"]))
		}
		if sums := h.run("movements", "sum", "payment", "--measures", "count,amount", "--format", "csv"); !strings.Contains(sums, fmt.Sprintf("\n%d,%d", lines, amount)) {
			t.Errorf("counted once, the payments are %d lines of %d, not %s", lines, amount, sums)
		}
		if notices := allPages[testNotice](h.serve(), "/notices", h.token("books", "role=finance")); len(notices) != 21 {
			t.Errorf("%d notices for 21 corrections", len(notices))
		}
	})
}

func TestReconciliationsKeepToTheSubjectsView(t *testing.T) {
	dir, h := writePayments(t), newHub(t, "")
	h.run("load", filepath.Join(dir, "files"))
	h.run("reconcile", "run", "cashless")
	s, finance := h.serve(), h.token("all", "role=finance")
	whole := getJSON[shape.Reconciliation](s, "/reconciliations/cashless", finance)
	var payments int64
	var breaks, notices int
	for _, bottler := range []string{"east", "north"} {
		token := h.token(bottler, "role=finance", "bottler="+bottler)
		part := getJSON[shape.Reconciliation](s, "/reconciliations/cashless", token)
		if payments += part.Total.Payments; !part.Partial || part.Total.Payments == 0 {
			t.Errorf("%s sees %+v", bottler, part.Total)
		}
		for _, b := range allPages[shape.Break](s, "/reconciliations/cashless/breaks", token) {
			if breaks++; b.Bottler == nil || *b.Bottler != bottler || b.RouteID == nil {
				t.Errorf("%s sees %+v", bottler, b)
			}
		}
		notices += len(allPages[testNotice](s, "/notices", token))
		checkWorkbook(t, s.expect(http.StatusOK, http.MethodGet, "/api/v1/reconciliations/cashless/workbook", token, "").body, part.Total)
		s.expect(http.StatusForbidden, http.MethodPost, "/api/v1/reconciliations/cashless/run", token, "")
	}
	all := allPages[shape.Break](s, "/reconciliations/cashless/breaks", finance)
	if whole.Partial || whole.Stale || payments != 900 || whole.Total.Payments != 900 || breaks != len(all) || notices != 21 {
		t.Errorf("the bottlers see %d payments, %d of %d breaks and %d notices; the whole is %+v", payments, breaks, len(all), notices, whole)
	}
	checkWorkbook(t, s.expect(http.StatusOK, http.MethodGet, "/api/v1/reconciliations/cashless/workbook", finance, "").body, whole.Total)

	query := fmt.Sprintf(`{ reconciliation(name: "cashless") { total { payments } } breaks(reconciliation: "cashless", machine: %q, first: 1) { stale nodes { key } } }`, *all[0].MachineID)
	answer := s.expect(http.StatusOK, http.MethodPost, "/graphql", finance, `{"query": `+strconv.Quote(query)+`}`).body
	if !strings.Contains(answer, `"payments":900`) || !strings.Contains(answer, all[0].Key[0]) {
		t.Errorf("GraphQL answers %s", answer)
	}

	// A viewer sees no amounts, and so not whether they differ.
	viewer := h.token("viewer", "role=viewer")
	for _, path := range []string{"", "/breaks", "/workbook"} {
		s.expect(http.StatusForbidden, http.MethodGet, "/api/v1/reconciliations/cashless"+path, viewer, "")
	}
	if seen := allPages[testNotice](s, "/notices", viewer); len(seen) > 0 {
		t.Errorf("a viewer sees %v", seen)
	}
	s.expect(http.StatusAccepted, http.MethodPost, "/api/v1/reconciliations/cashless/run", finance, "")
	s.expect(http.StatusUnprocessableEntity, http.MethodGet, "/api/v1/reconciliations/cashless/breaks?cursor=x", finance, "")
}

// checkWorkbook checks that every sheet of totals comes to the summary's, and that no line is unaccounted for.
func checkWorkbook(t *testing.T, content string, total *shape.PaymentTally) {
	t.Helper()
	file, err := excelize.OpenReader(strings.NewReader(content), excelize.Options{RawCellValue: true})
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	want := fmt.Sprint(total.LiveLines, " ", total.LiveAmount, " ", total.FinalLines, " ", total.FinalAmount, " ", total.Difference)
	for _, sheet := range []string{"Summary", "By day", "By route", "By machine"} {
		rows, err := file.GetRows(sheet)
		labelled := map[string]string{}
		for _, row := range rows {
			if len(row) > 0 {
				labelled[row[0]] = strings.TrimSpace(strings.Join(row[1:], " "))
			}
		}
		if gap := labelled["Not accounted for"]; err != nil || !strings.HasSuffix(labelled["Total"], want) || strings.Trim(gap, " 0") != "" {
			t.Errorf("%s comes to %q with %q left over, not %q: %v", sheet, labelled["Total"], gap, want, err)
		}
	}
}

func TestATerminalsPaymentIsPendingThenCorrectedThenNot(t *testing.T) {
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		h := newHub(t, database(t))
		terminal, admin := h.token("reader", "role=terminal", "source=cashless"), h.token("admin", "role=admin")
		s, paid := h.serve(), time.Now().Add(-time.Hour).In(time.FixedZone("", 9*60*60))
		await := func(outcome string) {
			t.Helper()
			waitUntil(t, "the payment is "+outcome, func() bool {
				r := getJSON[shape.Reconciliation](s, "/reconciliations/cashless", admin)
				return !r.Stale && r.Total.LiveLines == 1 && slices.ContainsFunc(r.Outcomes, func(o *shape.OutcomeTotal) bool { return o.Outcome == outcome && o.Payments == 1 })
			})
		}
		payment := `{"event":"E1","transaction":"T1","type":"sale","machine":"42","product":"7","amount":120,"brand":"qr","time":"` + paid.Format(time.RFC3339) + `"}`
		for range 2 {
			if reply, err := tryRequest(http.MethodPost, s.url+"/api/v1/feeds/cashless_payments/loads", terminal, payment); err != nil || reply.status >= 300 {
				t.Fatal(reply, err)
			}
		}
		await("pending")
		settle := func(issue, amount int) {
			day := paid.Format("20060102")
			s.expect(http.StatusCreated, http.MethodPost, fmt.Sprintf("/api/v1/feeds/processor_settlement/loads?name=SETTLEMENT_%s_%d.csv&control=1%%7C%[1]s", day, issue), admin,
				"record_id,transaction_id,type,terminal_id,item_code,transaction_date,transacted_at,amount,currency,brand,card_token,age_band,sex\n"+
					fmt.Sprintf("S%d,T1,SALE,42,7,%s,%s,%d,JPY,qr,c,20-29,F\n", issue, day, paid.Format(time.DateTime), amount))
		}
		for issue, amount := range []int{130, 130, 140} {
			settle(issue, amount)
			await("corrected")
		}
		settle(3, 120)
		await("matched")
		var told []string
		for _, n := range allPages[testNotice](s, "/notices", admin) {
			if told = append(told, fmt.Sprint(n.Kind, n.Data.Changes)); n.Subject != "cashless/"+paid.Format(time.DateOnly)+"/T1" {
				t.Errorf("a notice is about %s", n.Subject)
			}
		}
		if want := []string{"corrected[{amount 120 130}]", "corrected[{amount 120 140}]", "correction_withdrawn[{amount 120 140}]"}; !slices.Equal(told, want) {
			t.Errorf("the notices are %q", told)
		}
	})
}
