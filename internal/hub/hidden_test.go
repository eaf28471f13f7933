package hub_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

const withSalary = `
time_zone: UTC
sources: {hr: Staff.}
entities:
  person:
    attributes: {name: {type: text}, bonus: {type: money, tags: [finance]}, salary: {type: money, tags: [finance]}}
feeds:
  hr: {source: hr, entity: person, files: "hr_{date}.csv", format: {delimited: {}}, key: id, map: {name: name}}
policies:
  - {name: stewards, subject: {role: [steward]}, allow: [read, steward], except_tags: [finance]}
`

func TestPinStaysHiddenOnceItsAttributeIsRemoved(t *testing.T) {
	config := filepath.Join(t.TempDir(), "nayose.yaml")
	write := func(text string) {
		if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(withSalary)
	h := open(t, config, "")
	owner := h.Owner("owner")
	send(owner, &file{name: "hr_20260101.csv", text: "id,name\n1,Ann\n"})
	must(owner.Act(ctx, hub.Request{Kind: model.ActPin, Entity: "person", IDs: []string{"person-1"}, Values: map[string]string{"salary": "9"}, Reason: "agreed"}))
	write(strings.Replace(withSalary, ", salary: {type: money, tags: [finance]}", "", 1))
	must(owner.Configure(ctx, "", false))

	steward := must(h.Authenticate(ctx, must(owner.CreateToken(ctx, "steward", access.Claims{"role": {"steward"}}, 0))))
	for caller, want := range map[*hub.Caller]int{owner: 1, steward: 0} {
		view := must(caller.View(ctx))
		if acts := must(view.Acts("", 0, 10)); len(acts) != want {
			t.Errorf("%s sees %d acts, not %d", caller.Name(), len(acts), want)
		}
		view.Close()
	}
}
