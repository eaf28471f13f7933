package hub_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/internal/hub"
	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// TestEchoesChangeNothingInAnyOrder compares a hub that writes to a system, and gets its files back late and in any order,
// with one that never writes.
func TestEchoesChangeNothingInAnyOrder(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		config, out := testenv.Root("cmd/nayose/testdata/targets.yaml"), testdb.Folder(t)
		writing, silent := open(t, config, "").Owner("owner"), open(t, config, "").Owner("owner")
		day := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		next := func(feed, text string) *file {
			day = day.AddDate(0, 0, 1)
			return &file{name: feed + day.Format("_20060102.csv"), text: text, modified: day}
		}
		both := func(f *file) { send(writing, f); send(silent, f) }
		both(next("host", "NO,SER,SITE,MODEL,TEL,KIND,ROUTE,COST,PER,DEL\n0001,S1,,m,1,,,,,\n0002,S2,Park,,,H,,10,1,\n"))
		var echoes []*file
		for range rapid.IntRange(1, 6).Draw(t, "rounds") {
			both(next("erp", fmt.Sprintf("id,serial,site,model,phone,kind,route,cost,per,gone\nE%[1]s,S%[1]s,%s,%s,%[1]s%[4]s,%s,,%s,\n", pick(t, "machine", "1", "2"),
				pick(t, "site", "", "a", "b"), pick(t, "model", "", "m", "n"), pick(t, "phone", "0", "1"), pick(t, "kind", "", "cold", "hot"), pick(t, "cost", ",", "24,24", "30,1"))))
			for _, sent := range must(writing.RunTarget(ctx, "host", hub.TargetRun{Folder: out})).Files {
				echoes = append(echoes, next("host", string(must(os.ReadFile(filepath.Join(out, sent.Name))))))
			}
			echoes = rapid.Permutation(echoes).Draw(t, "order")
			back := rapid.IntRange(0, len(echoes)).Draw(t, "back")
			for _, echo := range echoes[:back] {
				send(writing, echo)
				if got, want := machines(writing), machines(silent); got != want {
					t.Fatalf("with the echo %s\n%sthe hub has\n%s\nand not\n%s", echo.name, echo.text, got, want)
				}
			}
			echoes = echoes[back:]
		}
		if verdict := must(writing.Verify(ctx)); verdict.Differences > 0 {
			t.Fatalf("promise 3: %v", verdict.Examples)
		}
	})
}

func machines(c *hub.Caller) string {
	var all []string
	for _, r := range records(c, "machine") {
		all = append(all, describe(r))
	}
	slices.Sort(all)
	return strings.Join(all, "\n")
}
