package hub_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/internal/hub"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

const withPhones = `
time_zone: UTC
sources: {hr: Staff.}
entities:
  person:
    attributes: {phone: {type: text, tags: [personal]}}
feeds:
  hr: {source: hr, entity: person, files: "hr_{date}.csv", format: {delimited: {}}, key: id, map: {phone: phone}}
policies:
  - {name: operators, subject: {role: [operator]}, allow: [read, operate], except_tags: [personal]}
`

func writeConfig(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestNobodyGetsTheFileOfAFeedThatTokenises(t *testing.T) {
	config := writeConfig(t, filepath.Join(t.TempDir(), "nayose.yaml"), strings.Replace(withPhones, "{phone: phone}", "{phone: {field: phone, tokenise: code}}", 1))
	h := must(hub.Open(ctx, hub.Options{Data: testdb.Folder(t), Config: config, Secret: "q3Zr8vT1xK5mB7nW2yH9cL4dF6gJ0sAeUpOiRtYbVwM="}))
	defer h.Close()
	owner := h.Owner("owner")
	send(owner, &file{name: "hr_20260101.csv", text: "id,phone\n1,0312349876\n"})
	if _, err := owner.RawFile(ctx, 1); err == nil || !strings.Contains(err.Error(), "gives to nobody") {
		t.Errorf("the owner gets %v", err)
	}
}

func TestAnOperatorIsNotToldWhatAFileHolds(t *testing.T) {
	config := writeConfig(t, filepath.Join(t.TempDir(), "nayose.yaml"), withPhones)
	h := open(t, config, "")
	owner := h.Owner("owner")
	send(owner, &file{name: "hr_20260101.csv", text: "id,phone,0312349876\n1,2,3\n"})
	writeConfig(t, config, strings.Replace(withPhones, "{phone: phone}", "{phone: mobile}", 1))
	operator := must(h.Authenticate(ctx, must(owner.CreateToken(ctx, "operator", access.Claims{"role": {"operator"}}, 0))))
	for caller, told := range map[*hub.Caller]bool{owner: true, operator: false} {
		if _, err := caller.Configure(ctx, "", true); !errors.As(err, new(*hub.Error)) || strings.Contains(err.Error(), "0312349876") != told {
			t.Errorf("%s is told %v", caller.Name(), err)
		}
	}
}
