package api

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestExplorersInABrowser(t *testing.T) {
	b := newBrowser(t)
	s := loadedSite(t)
	admin, ctx, do, holds := s.as("admin"), b.ctx, b.do, b.holds
	admin.query(`mutation { pin(entity: "machine", id: %q, values: [{name: "site", text: %q}], reason: "r") { id } }`, admin.get("/records/machine").at("items.0.id"), markup)
	// await returns a status line once it tells an outcome.
	await := func(id string) string {
		return must(chromedp.Run(ctx, chromedp.Poll[string](`(text => text !== "Working…" && text)(document.getElementById("`+id+`").textContent)`)))
	}

	b.signIn(admin)
	b.follow("API")
	await("query-status")
	holds(`document.getElementById("answer").textContent.includes("` + markup + `") && !document.getElementById("bold")`)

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

	b.follow("REST")
	do(chromedp.WaitVisible(chromedp.CSS("[name=where]")))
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
}
