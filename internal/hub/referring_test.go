package hub_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func TestReferrersAreFoundAmongManyThatComeLater(t *testing.T) {
	t.Parallel()
	config := filepath.Join(t.TempDir(), "nayose.yaml")
	head, _, _ := strings.Cut(queriedConfig, "entities:")
	must(0, os.WriteFile(config, []byte(head+`entities:
  thing: {attributes: {parent: {type: reference, to: thing, dated: true}}}
feeds:
  a: {source: a, entity: thing, files: "a_{date}.csv", format: {delimited: {}}, key: id, dated_from: since, map: {parent: parent}}
`), 0o600))
	owner, text := open(t, config, "").Owner("owner"), "id,since,parent\n"
	for id := 1001; id <= 1400; id++ {
		since := "2026-02-01"
		if id%100 == 0 || id > 1390 {
			since = "2026-01-01"
		}
		text += fmt.Sprintf("%d,%s,1001\n", id, since)
	}
	send(owner, &file{name: "a_20260101.csv", text: text})
	view := must(owner.View(ctx))
	defer view.Close()
	parent := must(view.ByKey("thing", 0, model.Reference{Source: "a", Key: "1001"}))[0].Record
	for day, want := range map[model.Date]int{20251231: 0, 20260101: 13, 20260201: 400} {
		found := 0
		for page, more := (hub.Page{Limit: 2}), true; more; {
			got := must(view.Referring("thing", "parent", day, page, parent))[0]
			if found, more = found+len(got.Records), got.More; more {
				page.After = got.Records[1].ID
			}
		}
		if found != want {
			t.Errorf("on %s there are %d, not %d", day, found, want)
		}
	}
}
