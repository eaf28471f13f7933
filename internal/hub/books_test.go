package hub_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/hub"
)

const stockHeader = "id,date,kind,route,machine,product,quantity,reverses,twin,posted\n"

// smallBooks is a hub with the route r1, which is east's, and the product p1, which costs 1.
type smallBooks struct {
	*testing.T
	*hub.Hub
	files int
}

// openBooks takes pairs of a text in the configuration and what to put in its place.
func openBooks(t *testing.T, replacements ...string) *smallBooks {
	config := filepath.Join(t.TempDir(), "books.yaml")
	must(0, os.WriteFile(config, []byte(strings.NewReplacer(replacements...).Replace(string(must(os.ReadFile(booksConfig))))), 0o600))
	b := &smallBooks{T: t, Hub: open(t, config, "")}
	b.load("routes", "id,from,bottler,branch\nr1,20250101,east,a\n")
	b.load("costs", "id,from,cost\np1,20250101,1\n")
	return b
}

func (b *smallBooks) load(feed, text string) {
	b.Helper()
	b.files++
	if load := send(b.Owner("first"), &file{name: fmt.Sprintf("%s_202604%02d.csv", feed, b.files), text: text}); load.Status != hub.Applied {
		b.Fatalf("%s is %s: %s", feed, load.Status, load.Cause)
	}
}

func (b *smallBooks) summary(period string) *hub.WriteOffSummary {
	v := must(b.Owner("first").View(ctx))
	defer v.Close()
	return must(v.WriteOffSummary(hub.ReportRequest{Period: period}))
}

func (b *smallBooks) expect(period, amount, adjusted string) {
	b.Helper()
	if total := b.summary(period).Total; total.Amount.String() != amount || total.Adjusted.String() != adjusted {
		b.Errorf("%s has %s and adjustments of %s, not %s and %s", period, total.Amount, total.Adjusted, amount, adjusted)
	}
}

func TestAnIDThatRecursNamesTheNearestEarlierLine(t *testing.T) {
	b := openBooks(t, "files: slips_{date}.csv\n", "files: slips_{date}.csv\n    repeats_within: 0\n")
	b.load("slips", stockHeader+"7,20260105,expired,r1,,p1,1,,,\n7,20260120,expired,r1,,p1,20,,,\n8,20260106,reversal,r1,,p1,1,7,,\n")
	b.expect("2026-01", "20", "0")
	b.load("slips", stockHeader+"7,20260205,expired,r1,,p1,300,,,\n7,20260220,sale,r1,,p1,1,,,\n9,20260221,reversal,r1,,p1,1,7,,\n")
	b.load("erp", stockHeader+"1,20260206,expired,r1,,p1,300,,7,\n")
	b.expect("2026-01", "20", "0")
	b.expect("2026-02", "300", "0")

	// The ERP's line of March is taken for January's slip until the one that it means has come.
	closeMonth(b.Hub, "2026-01", "east")
	b.load("slips", stockHeader+"5,20260110,expired,r1,,p1,4000,,,\n")
	b.load("erp", stockHeader+"2,20260310,expired,r1,,p1,4000,,5,\n")
	b.expect("2026-02", "300", "0")
	b.load("slips", stockHeader+"5,20260309,expired,r1,,p1,4000,,,\n")
	b.expect("2026-02", "300", "4000")

	b.load("slips", stockHeader+"6,20260310,expired,r1,,p1,many,,,\n")
	b.load("slips", stockHeader+"6,20260311,expired,r1,,p1,1,,,\n")
	if rows := reportOf(b.Hub, hub.ReportRequest{Period: "2026-03"}).Quarantined; len(rows) != 1 {
		t.Errorf("another day's line has made up for a quarantined one: %v", rows)
	}
}

func TestALineThatLeavesAClosedMonthIsTakenBackBeforeAnyTidying(t *testing.T) {
	b, slips := openBooks(t), stockHeader+"50,20260115,expired,r1,,p1,5,,,\n"
	// Its ID is within the range of so many parts that a load of one line is not compared with them at once.
	for day := 1; day <= 12; day++ {
		slips += fmt.Sprintf("%d,202601%02[1]d,sale,r1,,p1,1,,,\n1%02[1]d,202601%02[1]d,sale,r1,,p1,1,,,\n", day)
	}
	b.load("slips", slips)
	closeMonth(b.Hub, "2026-01", "east")
	b.expect("2026-02", "0", "0")
	b.load("slips", stockHeader+"50,20260202,expired,r1,,p1,5,,,\n")
	b.expect("2026-02", "5", "-5")
}

func TestAClosedMonthKeepsItsTiesAndTheNextTiesItAgain(t *testing.T) {
	const header = "date,bottler,account,centre,amount\n"
	b := openBooks(t)
	workbook := func() string {
		v := must(b.Owner("first").View(ctx))
		defer v.Close()
		return textOf(must(v.WriteOffFile(hub.ReportRequest{Period: "2026-01", Selection: writeoff.Selection{Bottler: "east"}}, "xlsx", "en")))
	}
	expect := func(period, want string) {
		t.Helper()
		var got string
		for _, tie := range b.summary(period).Ties {
			got += fmt.Sprintf("%s is out by %s;", model.MonthName(tie.Month), tie.Difference())
		}
		if got != want {
			t.Errorf("in %s, %s not %s", period, got, want)
		}
	}
	b.load("slips", stockHeader+"1,20260110,expired,r1,,p1,5,,,\n")
	b.load("balances", header+"20260131,east,loss,A,0\n")
	closeMonth(b.Hub, "2026-01", "east")
	closed := workbook()
	b.load("balances", header+"20260131,east,loss,A,5\n20260228,east,loss,A,2\n")
	if workbook() != closed {
		t.Error("new balances have changed a closed month's workbook")
	}
	const both = "2026-01 is out by 0;2026-02 is out by -2;"
	expect("2026-01", "2026-01 is out by 5;")
	expect("2026-02", both)
	closeMonth(b.Hub, "2026-02", "east")
	b.load("balances", header+"20260131,east,loss,A,9\n")
	expect("2026-02", both)
	expect("2026-01-01..2026-02-28", both)
}

func TestTwoFeedsOfOneSourceShareTheirIDsUnlessTheyAreReconciled(t *testing.T) {
	oneSource := []string{"  erp:\n    source: erp\n", "  erp:\n    source: host\n"}
	load := func(b *smallBooks) {
		b.load("slips", stockHeader+"1,20260110,expired,r1,,p1,1,,,\n2,20260110,expired,r1,,p1,20,,,\n3,20260110,expired,r1,,p1,300,,,\n")
		b.load("erp", stockHeader+"1,20260110,expired,r1,,p1,1,,,\n2,20260110,expired,r1,,p1,40,,,\n")
	}
	sum := func(b *smallBooks, where ...string) string {
		v := must(b.Owner("first").View(ctx))
		defer v.Close()
		question := hub.MovementQuestion{Selection: must(hub.SelectMovements("", model.Period{}, where)), Measures: []string{"quantity"}, Limit: 1}
		return must(v.SumMovements("stock", question)).Rows[0][0]
	}
	b := openBooks(t, oneSource...)
	if load(b); sum(b) != "341" || sum(b, "feed=slips") != "300" {
		t.Errorf("all lines come to %s, and the older feed's to %s", sum(b), sum(b, "feed=slips"))
	}

	b = openBooks(t, append(oneSource, "\nfeeds:", "\nreconciliations:\n  both: {live: slips, final: erp, key: [line_id], amount: quantity, grace_hours: 0}\nfeeds:")...)
	load(b)
	must(0, b.Owner("first").Reconcile(ctx, "both", func(hub.ReconciliationStep) {}))
	v := must(b.Owner("first").View(ctx))
	defer v.Close()
	totals := must(v.Reconciliation("both", model.Period{})).Totals()
	if totals[reconcile.Matched].Payments != 1 || totals[reconcile.Corrected].Payments != 1 || totals[reconcile.OnlyLive].Payments != 1 {
		t.Errorf("the outcomes are %v", totals)
	}
	if sum(b) != "341" || sum(b, "feed=slips") != "321" {
		t.Errorf("reconciled, all lines come to %s, and the live ones to %s", sum(b), sum(b, "feed=slips"))
	}
}

func TestAClosedPeriodIsComparedOnlyWithWhatItsClosesKept(t *testing.T) {
	b := openBooks(t)
	b.load("routes", "id,from,bottler,branch\nr2,20250101,north,c\n")
	b.load("slips", stockHeader+"1,20251110,expired,r1,,p1,1,,,\n2,20251210,expired,r1,,p1,20,,,\n3,20260110,expired,r1,,p1,300,,,\n")
	const quarter = "2026-01-01..2026-03-31"
	if prior := b.summary(quarter).Total.Prior; prior.String() != "21" {
		t.Errorf("the open quarter is compared with %s", prior)
	}
	for _, month := range []string{"2026-01", "2026-02", "2026-03"} {
		closeMonth(b.Hub, month, "east")
	}
	workbooks := func() map[hub.ReportRequest]string {
		v := must(b.Owner("first").View(ctx))
		defer v.Close()
		texts := map[hub.ReportRequest]string{}
		for _, period := range []string{quarter, "2026-01", "2026-01-01..2026-01-20", "2026-01-05..2026-02-20"} {
			for _, bottler := range []string{"east", ""} {
				request := hub.ReportRequest{Period: period, Selection: writeoff.Selection{Bottler: bottler}}
				texts[request] = textOf(must(v.WriteOffFile(request, "xlsx", "en")))
			}
		}
		return texts
	}
	closed := workbooks()
	// The months before the first close stay open, and so does a bottler that has no line in the closed ones.
	b.load("slips", stockHeader+"4,20251125,expired,r1,,p1,4000,,,\n5,20251220,expired,r1,,p1,50000,,,\n6,20251220,expired,r2,,p1,600000,,,\n")
	for request, text := range workbooks() {
		if text != closed[request] {
			t.Errorf("the closed workbook of %v has changed", request)
		}
	}
	if s := b.summary(quarter); s.Prior != nil || !s.Total.Prior.IsZero() {
		t.Errorf("the closed quarter is compared with %s, which was never closed", s.Total.Prior)
	}
	if prior := b.summary("2026-01").Total.Prior; prior.String() != "20" {
		t.Errorf("the first closed month is compared with %s", prior)
	}
	if prior := b.summary("2026-02-01..2026-03-31").Total.Prior; prior.String() != "320" {
		t.Errorf("two later months are compared with %s", prior)
	}
}
