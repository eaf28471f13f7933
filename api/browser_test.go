package api

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/xuri/excelize/v2"

	"github.com/nayose-mdm/nayose/internal/hub"
	"github.com/nayose-mdm/nayose/testenv"
)

// markup is what a source might send, and must stay text.
const markup = "<b id=bold>site</b>"

// A chromium is a person at a real browser.
type chromium struct {
	*testing.T
	ctx       context.Context
	downloads string
}

func newBrowser(t *testing.T) *chromium {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1360, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	b := &chromium{T: t, downloads: t.TempDir()}
	ctx, cancel := context.WithTimeout(context.Background(), 8*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	b.ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b.do(chromedp.Navigate("about:blank"))
	must(chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: b.downloads}))
	return b
}

func (b *chromium) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// holds waits until an expression is true in a page that has loaded, whatever pages come and go meanwhile.
func (b *chromium) holds(expression string) {
	b.Helper()
	for began := time.Now(); time.Since(began) < 90*time.Second; time.Sleep(25 * time.Millisecond) {
		if so, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && !window.leaving && !!(`+expression+`)`)); so {
			return
		}
	}
	page, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`location + "\n" + document.querySelector("main").innerText`))
	b.Fatalf("it is not so that %s, in %.2000s", expression, page)
}

func (b *chromium) sees(selector, text string) {
	b.Helper()
	b.holds(fmt.Sprintf(`document.querySelector(%q).innerText.includes(%q)`, selector, text))
}

// leave does something that must lead to another page, and waits for that.
func (b *chromium) leave(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.holds(`window.leaving = true`)
	b.do(steps...)
	b.holds("true")
}

// pointAt finds the first link, button or summary that starts with a text.
func (b *chromium) pointAt(text string) chromedp.Action[chromedp.Void] {
	b.Helper()
	const mark = `document.querySelector("[data-pointed]")?.removeAttribute("data-pointed"), ` +
		`[...document.querySelectorAll("a, button, summary")].find(e => (e.ariaLabel ?? e.textContent).trim().startsWith(%q)).toggleAttribute("data-pointed")`
	b.holds(fmt.Sprintf(mark, text))
	return b.click("[data-pointed]")
}

// click goes by the mouse, so what is hidden or covered cannot be clicked.
func (b *chromium) click(selector string) chromedp.Action[chromedp.Void] {
	b.Helper()
	b.holds(fmt.Sprintf(`document.querySelector(%q)`, selector))
	const centre = `(e => (e.scrollIntoView({block: "center"}), (r => [r.x + r.width / 2, r.y + r.height / 2])(e.getClientRects()[0])))(document.querySelector(%q))`
	at := must(chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](fmt.Sprintf(centre, selector))))
	return chromedp.MouseClickXY(at[0], at[1])
}

func (b *chromium) follow(text string) {
	b.Helper()
	b.leave(b.pointAt(text))
}

func (b *chromium) press(keys string) {
	b.Helper()
	b.leave(chromedp.KeyEvent(keys))
}

// fill types over a field's text.
func (b *chromium) fill(selector, text string) {
	b.Helper()
	b.holds(fmt.Sprintf(`(e => (e.focus(), e.select(), document.activeElement === e))(document.querySelector(%q))`, selector))
	b.do(chromedp.KeyEvent(text))
}

func (b *chromium) search(text string) {
	b.Helper()
	b.do(chromedp.KeyEvent("/"))
	b.holds(`document.activeElement.id === "search"`)
	b.fill("#search", text)
	b.press("\r")
}

// signIn follows a link such as the demo prints.
func (b *chromium) signIn(c client) {
	b.Helper()
	b.do(chromedp.Navigate("about:blank"))
	b.holds(fmt.Sprintf(`location.assign(%q), true`, c.server.URL+"/#token="+c.token+"&period=2026-03"))
	b.holds(`document.getElementById("sign-out") && location.hash === ""`)
}

func (b *chromium) download(text, name string) string {
	b.Helper()
	b.do(b.pointAt(text))
	for {
		if content, err := os.ReadFile(filepath.Join(b.downloads, name)); err == nil && len(content) > 0 {
			return string(content)
		}
		b.do(chromedp.Sleep(10 * time.Millisecond))
	}
}

const routesWithATypo = "ROUTE,WERKS,SEQNO,BEZEI\nR1,P110,1,First\nR2,P110,2O," + markup + "\n"

// doubtful returns pairs of machines that share a number which SAP may give only once.
func doubtful(pairs int) (lines string) {
	for i := range 2 * pairs {
		lines += fmt.Sprintf(`{"key": "%d", "host_number": "%d", "site": "Depot %d", "route": "R1", "acquisition_cost": "987654"}`+"\n", i+1, i/2+1, i+1)
	}
	return lines
}

func TestAStewardsMorning(t *testing.T) {
	b, s := newBrowser(t), emptySite(t)
	defer s.working()()
	admin := s.as("admin")
	admin.send("sap_routes", "name=ROUTES_20260101.csv", routesWithATypo).is(http.StatusCreated)
	admin.send("sap_machine_records", "name=ZVMMAS_20260101.jsonl", doubtful(3)).is(http.StatusCreated)
	b.signIn(s.as("steward"))
	b.sees(".stats", "Pairs to review\n3")

	// The chart leads to the row. A correction that is wrong too is refused, and what was typed stays.
	b.follow("ROUTES_20260101.csv")
	b.sees("#rows", `"2O" is not a number`)
	b.fill("#rows [name=value]", "twenty")
	b.fill("#rows [name=reason]", "O for zero")
	b.follow("Correct and replay")
	b.sees("#fault", "twenty")
	b.fill("#rows [name=value]", "20")
	b.press("\r")
	b.sees(".stats", "Quarantined\n0")
	b.search("sap:R2")
	b.follow(markup)
	b.sees("#values", "Number\t20")
	b.holds(`!document.getElementById("bold")`)

	// One key decides, and one takes it back.
	b.follow("Review")
	b.sees("#pair mark", "1")
	b.press("n")
	b.sees("#pair", "Depot 3")
	b.press("u")
	b.sees("#pair", "Depot 1")
	b.press("m")
	b.sees("#backlogs", "Machine 2")
	b.follow("In bulk")
	b.do(chromedp.KeyEvent("a"))
	b.follow("Not matches")
	b.sees("main", "2 done")
	b.sees("main", "Nothing waits for review")

	b.search("2")
	b.follow("Depot")
	b.sees("#values thead", "000000000000000001")
	b.sees("#values thead", "000000000000000002")
	b.holds(`!/987,?654/.test(document.documentElement.outerHTML)`)
	b.do(b.click(`[name=key][value="sap:000000000000000002"]`))
	b.fill("[name=reason]", "two machines after all")
	b.follow("Unmerge those ticked")
	b.holds(`document.getElementById("notice") && !document.getElementById("values").innerText.includes("000000000000000002")`)
	if one, other := admin.get("/crosswalk/machine/sap/1").at("id").String(), admin.get("/crosswalk/machine/sap/2").at("id").String(); one == other {
		t.Errorf("both keys still name %s", one)
	}

	b.fill("[name=value]", "KD0000001")
	b.fill("form:has([name=value]) [name=reason]", "read from its plate")
	b.press("\r")
	b.sees("#values", "KD0000001\nSteward · pinned")
	b.follow("日本語")
	b.sees("#values", "固定値")
	b.follow("サインアウト")
	b.fill("#token", "nys_UNKNOWN")
	b.press("\r")
	b.sees("#fault", "サインインできていません")
}

func TestAMonthEnd(t *testing.T) {
	b, s := newBrowser(t), emptySite(t)
	defer s.working()()
	admin := s.as("admin")
	admin.send("sap_routes", "name=ROUTES_20260101.csv", "ROUTE,WERKS,SEQNO,BEZEI\nR1,P110,1,First\n").is(http.StatusCreated)
	admin.send("sap_machine_records", "name=ZVMMAS_20260101.jsonl", doubtful(1)).is(http.StatusCreated)
	admin.send("sap_costs", "name=COSTS_20260101.csv", "MATNR,DATAB,STPRS,PEINH,WAERS\n100,20260101,1000,1,JPY\n200,20260401,70,1,JPY\n").is(http.StatusCreated)
	admin.send("sap_movements", "name=MSEG_20260331.tsv", strings.ReplaceAll("MJAHR,MBLNR,ZEILE,BUDAT,BWART,GRUND,MATNR,MENGE,MEINS,EQUNR,ROUTE,XBLNR,SJAHR,SMBLN,SMBLP\n"+
		"2026,1,1,20260312,551,0001,100,2,PCE,1,R1,,,,\n2026,2,1,20260320,551,0002,200,10,PCE,1,R1,,,,\n", ",", "\t")).is(http.StatusCreated)
	b.signIn(s.as("finance"))

	// From the home page's chart down to the file and its row.
	for _, mark := range []string{"品川: ¥2,000", "First: ¥2,000", "Depot 1: ¥2,000"} {
		b.follow(mark)
	}
	b.sees("#lines", "MSEG_20260331.tsv · row 2")

	b.follow("Finance")
	b.follow("Close")
	b.follow("Unvalued lines: 1")
	b.do(b.pointAt("Enter a cost"))
	b.fill("[name=cost]", "66.55")
	b.fill("[name=reason]", "invoice 4711")
	b.follow("Enter the cost")
	b.sees("main", "There is no exception")
	b.follow("Write-offs")
	b.sees("#total", "¥2,666")

	b.follow("Downloads")
	b.follow("Build the Excel workbook")
	book := must(excelize.OpenReader(strings.NewReader(b.download("Download (", "writeoff-2026-03.xlsx"))))
	defer book.Close()
	if summary := fmt.Sprint(must(book.GetRows(book.GetSheetName(0)))); !strings.Contains(summary, "2,666") {
		t.Errorf("the workbook's summary is %s", summary)
	}

	b.follow("Close")
	b.follow("Ask to close")
	b.sees("main", "another person must approve")
	b.follow("Sign out")
	b.signIn(s.as("finance", "bottler=east"))
	b.follow("Finance")
	b.follow("Close")
	b.do(b.click("[data-bottler=east] [type=checkbox]"))
	b.follow("Approve and close")
	b.sees("[data-bottler=east]", "Closed")
	if journal := b.download("Download the journal", "WO202603-1000.csv"); !strings.Contains(journal, "reference,company") {
		t.Errorf("the journal is %q", journal)
	}
	b.follow("Write-offs")
	b.sees("main", "these figures are final")
}

func TestAnOperatorLoadsAFileAndUndoesIt(t *testing.T) {
	b, s := newBrowser(t), emptySite(t)
	defer s.working()()
	admin := s.as("admin")
	choose := func(files ...string) {
		var paths []string
		for file := range slices.Chunk(files, 2) {
			paths = append(paths, filepath.Join(t.TempDir(), file[0]))
			must(0, os.WriteFile(paths[len(paths)-1], []byte(file[1]), 0o600))
		}
		b.follow("Loads")
		b.follow("Send a file")
		b.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), paths))
	}
	b.signIn(admin)
	choose("notes.txt", "to do")
	b.sees("#preview #fault", "feed")
	choose("HHT_20260310.dat", "000000000001202603101010010000000100007310000310000000            --------------------\n", "HHT_20260310.ctrl", "2|20260310")
	b.sees("#preview", "would be refused")
	choose("ROUTES_20260101.csv", routesWithATypo+"R3,P110,3,"+markup+"\n")
	b.sees("#preview", "Route × 2")
	b.holds(`!document.getElementById("bold")`)
	if loads := admin.get("/loads").at("items").items(); len(loads) > 0 {
		t.Fatalf("previews left %v", loads)
	}
	b.follow("Load it")
	b.sees("#load .stats", "Applied\n2")

	b.follow("Undo…")
	b.sees("#effects", "Removed")
	admin.get("/crosswalk/route/sap/R1").is(http.StatusOK)
	b.fill("[name=reason]", "the wrong file")
	b.follow("Undo the load")
	admin.get("/crosswalk/route/sap/R1").is(http.StatusNotFound)

	// A file from the future is held.
	choose("ROUTES_29990101.csv", "ROUTE,WERKS,SEQNO,BEZEI\nR9,P110,9,Ninth\n")
	b.sees("#preview", "would be held")
	b.follow("Load it")
	b.fill("[name=reason]", "the date is a typo")
	b.follow("Release")
	b.holds(`document.getElementById("load").dataset.status === "` + string(hub.Applied) + `"`)
}
