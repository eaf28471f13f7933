package hub_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/hub"
	"github.com/nayose-mdm/nayose/testenv"
)

var booksConfig = testenv.Root("internal/hub/testdata/books.yaml")

// twinBooks are two hubs that take the same files. One closes months; the other never does, and so values all afresh.
type twinBooks struct {
	closing, fresh *hub.Hub
	files          []*file
	// next is the month that each bottler closes next, and closed the lines of each closed month as they were then.
	next   map[string]int
	closed map[hub.ReportRequest]string
}

func (w *twinBooks) send(feed, text string) {
	f := &file{name: fmt.Sprintf("%s_%s.csv", feed, model.Date(20260101).AddDays(len(w.files)).In(time.UTC).Format("20060102")), text: text}
	f.load = send(w.closing.Owner("first"), f).ID
	if load := send(w.fresh.Owner("first"), f); load.ID != f.load || load.Status != hub.Applied {
		panic(fmt.Sprintf("%s is %s: %s", f.name, load.Status, load.Cause))
	}
	w.files = append(w.files, f)
}

func reportOf(h *hub.Hub, request hub.ReportRequest) *hub.ReportFile {
	v := must(h.Owner("first").View(ctx))
	defer v.Close()
	return must(v.WriteOffFile(request, "csv", "en"))
}

func textOf(file *hub.ReportFile) string {
	var text bytes.Buffer
	must(0, file.Write(&text))
	return text.String()
}

func closeMonth(h *hub.Hub, month, bottler string) {
	asked := must(h.Owner("first").AskToClose(ctx, hub.CloseRequest{Month: month, Bottler: bottler, Override: "a test"}))
	must(h.Owner("second").ApproveClose(ctx, asked.ID))
}

// booked sums a report's lines and adjustments by every dimension at once.
func booked(r *writeoff.Report) map[string]string {
	sums := map[string]decimal.Decimal{}
	add := func(l *writeoff.Line, worth decimal.Decimal) {
		key := fmt.Sprint(l.Source, l.LineID, l.Date, l.Scope, l.Reason)
		for _, party := range []*writeoff.Party{l.Machine, l.Product, l.Route} {
			if key += " "; party != nil {
				key += party.ID
			}
		}
		sums[key] = sums[key].Add(worth)
	}
	for _, line := range r.Lines {
		add(line, line.Worth())
	}
	for _, a := range r.Adjustments {
		for line, worth := range a.Sides() {
			add(line, worth)
		}
	}
	texts := map[string]string{}
	for key, sum := range sums {
		if !sum.IsZero() {
			texts[key] = sum.String()
		}
	}
	return texts
}

func someDay(t *rapid.T) string {
	return pick(t, "day", "20260110", "20260120", "20260210", "20260310")
}

func (w *twinBooks) book(t *rapid.T) {
	source := pick(t, "source", "slips", "erp")
	text := stockHeader
	for _, id := range rapid.SliceOfNDistinct(rapid.IntRange(1, 9), 1, 4, rapid.ID).Draw(t, "ids") {
		kind, reverses, twin := pick(t, "kind", "expired", "expired", "gain", "reversal", "sale"), "", pick(t, "twin", "", "", "1", "2", "3", "4")
		if kind == "reversal" {
			reverses = fmt.Sprint(rapid.IntRange(1, 9).Draw(t, "original"))
		}
		text += strings.Join([]string{
			fmt.Sprint(id), someDay(t), kind, pick(t, "route", "r1", "r2", "r3", ""), pick(t, "machine", "m1", "m2", "m3"),
			pick(t, "product", "p1", "p1", "p2", "p3"), pick(t, "quantity", "1", "2", "7"), reverses, twin, "",
		}, ",") + "\n"
	}
	w.send(source, text)
}

func (w *twinBooks) changeMasters(t *rapid.T) {
	from, price := pick(t, "from", "20250101", "20260115", "20260201", "20260401"), pick(t, "price", "10.5", "33.33", "100")
	switch product := pick(t, "product", "p1", "p2", "p3"); pick(t, "master", "costs", "plants", "routes", "machines") {
	case "costs":
		w.send("costs", fmt.Sprintf("id,from,cost\n%s,%s,%s\n", product, from, price))
	case "plants":
		w.send("plants", fmt.Sprintf("product,branch,from,cost\n%s,%s,%s,%s\n", product, pick(t, "branch", "a", "b"), from, price))
	case "routes":
		w.send("routes", fmt.Sprintf("id,from,bottler,branch\n%s,%s,%s\n", pick(t, "route", "r1", "r2", "r3"), from, pick(t, "scope", "east,a", "east,b", "north,c")))
	default:
		w.send("machines", fmt.Sprintf("id,from,serial,route\n%s,%s,%s,%s\n", pick(t, "machine", "m1", "m2", "m3"), from, pick(t, "serial", "x", "y"), pick(t, "route", "r1", "r2")))
	}
}

func (w *twinBooks) undoOrRedo(t *rapid.T) {
	f := rapid.SampledFrom(w.files).Draw(t, "load")
	if f == w.files[0] { // It names the bottlers.
		return
	}
	for _, h := range []*hub.Hub{w.closing, w.fresh} {
		change := h.Owner("first").UndoLoad
		if f.undone {
			change = h.Owner("first").RedoLoad
		}
		must(change(ctx, f.load, "a test", false))
	}
	f.undone = !f.undone
}

func (w *twinBooks) close(t *rapid.T) {
	bottler := pick(t, "bottler", "east", "north", writeoff.Unassigned)
	if w.next[bottler]++; w.next[bottler] > 5 {
		return
	}
	request := hub.ReportRequest{Period: fmt.Sprint("2026-0", w.next[bottler]), Selection: writeoff.Selection{Bottler: bottler}}
	open := booked(reportOf(w.closing, request).Report)
	closeMonth(w.closing, request.Period, bottler)
	closed := reportOf(w.closing, request)
	if w.closed[request] = textOf(closed); !maps.Equal(open, booked(closed.Report)) {
		t.Fatalf("closing %v changed it from %v to %v", request, open, booked(closed.Report))
	}
}

func (w *twinBooks) check(t *rapid.T) {
	year := hub.ReportRequest{Period: "2026-01-01..2026-06-30"}
	if got, want := booked(reportOf(w.closing, year).Report), booked(reportOf(w.fresh, year).Report); !maps.Equal(got, want) {
		t.Fatalf("closed figures and adjustments come to\n%v, and a fresh valuation to\n%v", got, want)
	}
}

// checkClosed also checks that the journals add up to all that the ERP did not post itself.
func (w *twinBooks) checkClosed(t *rapid.T) {
	var wanted, journalled decimal.Decimal
	for request, then := range w.closed {
		now := reportOf(w.closing, request)
		if textOf(now) != then {
			t.Fatalf("%v was closed as\n%s\nand is now\n%s", request, then, textOf(now))
		}
		for key, worth := range booked(now.Report) {
			if strings.HasPrefix(key, "host") {
				wanted = wanted.Add(decimal.RequireFromString(worth))
			}
		}
	}
	v := must(w.closing.Owner("first").View(ctx))
	defer v.Close()
	for _, c := range must(v.PeriodCloses()) {
		var balance decimal.Decimal
		for _, item := range must(v.Journal(c.ID)).Items {
			if balance = balance.Add(item.Amount); item.Account != "stock" {
				journalled = journalled.Add(item.Amount)
			}
		}
		if !balance.IsZero() {
			t.Fatalf("the journal %s is out by %s", c.Reference, balance)
		}
	}
	if !wanted.Equal(journalled) {
		t.Fatalf("the journals come to %s, not %s", journalled, wanted)
	}
}

func TestClosedFiguresAndAdjustmentsEqualAFreshValuation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &twinBooks{closing: open(t, booksConfig, ""), fresh: open(t, booksConfig, ""), next: map[string]int{}, closed: map[hub.ReportRequest]string{}}
		w.send("routes", "id,from,bottler,branch\nr1,20250101,east,a\nr2,20250101,north,c\nr8,20250101,east,a\nr9,20250101,north,c\n")
		w.send("costs", "id,from,cost\np1,20250101,50\n")
		w.book(t)
		w.book(t)
		w.close(t)
		for range 10 {
			rapid.SampledFrom([]func(*rapid.T){w.book, w.book, w.changeMasters, w.changeMasters, w.undoOrRedo, w.close}).Draw(t, "step")(t)
			if rapid.IntRange(0, 2).Draw(t, "look") > 0 {
				w.check(t)
			}
		}
		w.check(t)
		w.checkClosed(t)
	})
}

// A closed month that is valued again must be read, so with its files gone a report fails if and only if it is.
func TestOnlyATouchedClosedMonthIsValuedAgain(t *testing.T) {
	data := t.TempDir()
	reopen := func() *hub.Hub {
		h := must(hub.Open(ctx, hub.Options{Data: data, Config: booksConfig}))
		t.Cleanup(func() { _ = h.Close() })
		return h
	}
	h, files := reopen(), 0
	load := func(feed, text string) {
		files++
		send(h.Owner("first"), &file{name: fmt.Sprintf("%s_202603%02d.csv", feed, files), text: text})
	}
	march := func() error {
		v := must(reopen().Owner("first").View(ctx))
		defer v.Close()
		_, err := v.WriteOffFile(hub.ReportRequest{Period: "2026-03"}, "csv", "en")
		return err
	}
	load("routes", "id,from,bottler,branch\nr1,20250101,east,a\n")
	load("costs", "id,from,cost\np1,20250101,50\n")
	load("machines", "id,from,serial,route\nm1,20250101,x,r1\n")
	load("slips", stockHeader+"1,20260110,expired,r1,m1,p1,1,,,\n2,20260210,expired,r1,m1,p1,1,,,\n")
	closeMonth(h, "2026-01", "east")
	closeMonth(h, "2026-02", "east")
	must(0, march())
	must(0, os.RemoveAll(filepath.Join(data, "closed/month=2026-01")))

	load("slips", stockHeader+"3,20260310,expired,r1,m1,p1,1,,,\n4,20260310,reversal,r1,m1,p1,1,1,,\n")
	load("erp", stockHeader+"1,20260311,expired,r1,m1,p1,1,,2,\n")
	load("costs", "id,from,cost\np1,20260201,60\np2,20250101,1\n")
	load("plants", "product,branch,from,cost\np1,a,20260301,70\n")
	load("machines", "id,from,serial,route\nm1,20260301,x,r2\nm2,20250101,y,r1\n")
	if err := march(); err != nil {
		t.Fatalf("nothing touched January, yet: %v", err)
	}
	load("costs", "id,from,cost\np1,20260105,55\n")
	if err := march(); err == nil || !strings.Contains(err.Error(), "closed/month=2026-01") {
		t.Fatalf("January was repriced, and got: %v", err)
	}
	if verdict := must(h.Owner("first").Verify(ctx)); verdict.Differences != 1 {
		t.Errorf("verify finds %q", verdict.Examples)
	}
}

func TestPlantCostsAndTiesToTheERP(t *testing.T) {
	h := open(t, booksConfig, "")
	for name, text := range map[string]string{
		"routes":   "id,from,bottler,branch\nr1,20250101,east,a\nr2,20250101,east,b\n",
		"costs":    "id,from,cost\np1,20250101,50\n",
		"plants":   "product,branch,from,cost\np1,b,20260115,70\n",
		"slips":    stockHeader + "1,20260110,expired,r2,,p1,1,,,\n2,20260120,expired,r2,,p1,1,,,\n",
		"erp":      stockHeader + "1,20260120,expired,r1,,p1,2,,,100\n2,20260120,expired,r2,,p1,2,,,141\n3,20260120,gain,r1,,p1,1,,,50\n",
		"balances": "date,bottler,account,centre,amount\n20260131,east,loss,A,50\n20260131,east,loss,B,141\n20260131,east,rent,A,9\n",
	} {
		send(h.Owner("first"), &file{name: name + "_20260131.csv", text: text})
	}
	v := must(h.Owner("first").View(ctx))
	defer v.Close()
	s := must(v.WriteOffSummary(hub.ReportRequest{Period: "2026-01"}))
	got := fmt.Sprint(s.Total.Amount, s.Posted.Ours, s.Posted.Posted, s.PostedDiffering, " ", s.Posted.Differing[0].CostSource)
	for _, tie := range s.Ties {
		got += fmt.Sprint("; ", tie.CostCentre, " ", tie.ByERP, tie.Journalled, tie.Ledger, tie.Difference())
	}
	if want := "310 190 191 1 erp/b; A 50 0 50 0; B 140 120 141 119"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
