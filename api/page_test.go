package api

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/xuri/excelize/v2"

	"github.com/nayose-mdm/nayose/testenv"
)

func TestPageInABrowser(t *testing.T) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	s := loadedSite(t)
	admin := s.as("admin")
	const markup = "<b id=bold>site</b>"
	admin.query(`mutation { pin(entity: "machine", id: %q, values: [{name: "site", text: %q}], reason: "r") { id } }`, admin.get("/records/machine").at("items.0.id"), markup)
	if policy := admin.do(http.MethodGet, "/", "", "").header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()
	do := func(steps ...chromedp.Action[chromedp.Void]) {
		t.Helper()
		if err := chromedp.Do(ctx, steps...); err != nil {
			t.Fatal(err)
		}
	}
	// await returns a status line once it tells an outcome.
	await := func(id string) string {
		return must(chromedp.Run(ctx, chromedp.Poll[string](`(text => text !== "Working…" && text)(document.getElementById("`+id+`").textContent)`)))
	}
	holds := func(expression string) {
		t.Helper()
		if !must(chromedp.Run(ctx, chromedp.Evaluate[bool](expression))) {
			t.Errorf("it is not so that %s", expression)
		}
	}

	do(chromedp.Navigate(s.server.URL + "/#token=" + admin.token + "&period=2026-03"))
	await("query-status")
	holds(`location.hash === "" && document.getElementById("period").value === "2026-03"`)
	holds(`document.getElementById("answer").textContent.includes("` + markup + `") && !document.getElementById("bold")`)
	holds(`getComputedStyle(document.getElementById("work")).display === "grid"`)

	for _, example := range must(chromedp.Run(ctx, chromedp.Nodes(chromedp.CSSAll("#examples button")))) {
		do(chromedp.MouseClickNode(example))
		if status := await("query-status"); !strings.HasPrefix(status, "Answered") {
			t.Errorf("an example gives %q", status)
		}
	}
	holds(`document.getElementById("answer").textContent.includes('"quality"')`)

	// set replaces a control's text.
	set := func(selector, text string) {
		holds(fmt.Sprintf(`(c => (c.value = %q, c.dispatchEvent(new Event("input"))))(document.querySelector(%q))`, text, selector))
	}
	shows := func(id, text string) {
		t.Helper()
		holds(fmt.Sprintf(`document.getElementById(%q).textContent.includes(%q)`, id, text))
	}
	set("#variables", "{")
	if do(chromedp.Click(chromedp.ID("run"))); !strings.Contains(await("query-status"), "variables are not JSON") {
		t.Errorf("broken variables give %q", await("query-status"))
	}
	shows("schema", "machines: MachineConnection!")
	set("#schema-search", "MachineFilter")
	do(chromedp.Click(chromedp.CSS("#schema button")))
	shows("schema", "installed: DateFilter")

	do(chromedp.Click(chromedp.CSS("#tabs [value=rest]")))
	send := func(want string) {
		t.Helper()
		if do(chromedp.Click(chromedp.ID("send"))); !strings.Contains(await("rest-status"), want) {
			t.Errorf("a request gives %q, want %q", await("rest-status"), want)
		}
	}
	set("[name=where]", "site:startsWith:<b\nserial:is")
	send("needs a value")
	set("[name=where]", "site:startsWith:<b")
	send("Answered")
	shows("response", markup)
	holds(`!document.getElementById("bold")`)
	holds(`[...document.querySelectorAll("#operations button")].every(b => (b.click(), document.querySelector("#parameters details")))`)
	do(chromedp.Click(chromedp.CSS("#operations [value=translateKeys]")))
	set("[name=body]", keysBody([]string{s.truth("machine", "host")[0]["key"]}))
	send("Answered")
	shows("response", `"id": "machine-`)

	downloads := t.TempDir()
	must(chromedp.CallBrowser(ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads}))
	do(chromedp.Click(chromedp.ID("download")))
	if status := await("report-status"); status != "Downloaded writeoff-2026-03.xlsx." {
		t.Fatalf("the download gives %q", status)
	}
	for {
		book, err := excelize.OpenFile(filepath.Join(downloads, "writeoff-2026-03.xlsx"))
		if err == nil {
			book.Close()
			break
		}
		do(chromedp.Sleep(10 * time.Millisecond))
	}

	do(chromedp.Reload(), chromedp.Click(chromedp.ID("sign-out")), chromedp.SendKeys(chromedp.ID("token"), "nys_UNKNOWN\r"))
	if status := await("sign-in-status"); !strings.Contains(status, "does not know this token") {
		t.Errorf("a wrong token gives %q", status)
	}
	do(chromedp.SendKeys(chromedp.ID("token"), s.as("viewer").token+"\r"), chromedp.Click(chromedp.ID("download")))
	if status := await("report-status"); !strings.Contains(status, "no policy allows") {
		t.Errorf("a viewer's download gives %q", status)
	}
}
