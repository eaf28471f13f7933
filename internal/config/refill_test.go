package config_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/examples/vending"
	"github.com/nayose-mdm/nayose/internal/config"
)

func TestRefillSettingsAreCheckedWithTheirLines(t *testing.T) {
	read := func(name string) ([]byte, error) { return fs.ReadFile(vending.Files, name) }
	example, err := read("nayose.yaml")
	if err != nil {
		t.Fatal(err)
	}
	const sales = "sales: {feeds: [host_movements], kinds: [sale]}"
	for _, c := range []struct{ old, replacement, want string }{
		{`schedule: "0 4 * * *"`, "schedule: nightly", "is not a schedule"},
		{sales, "sales: {feeds: [hht], kinds: [sale]}", "hht"},
		{sales, "sales: {feeds: [host_routes], kinds: [sale]}", "a feed of records"},
		{sales, "sales: {feeds: [host_movements], kinds: []}", "at least one feed and one kind"},
		{sales, "sales: {feeds: [host_movements], kinds: [sold]}", "has no kind sold"},
		{sales, "sales: {feeds: [host_movements], kinds: [expired]}", "is a write-off"},
		{sales, "sales: {feeds: [cashless_payments, processor_settlement], kinds: [sale]}", "would count twice"},
		{sales, "sales: {feeds: [cashless_payments], kinds: [sale]}", "payment to have the number quantity"},
		{"kinds: [transfer]}", "kinds: [sale]}", "named twice"},
		{"season: temperature", "season: volume_ml", "must be of the type text"},
		{"peers: [volume_ml]", "peers: [size]", "size"},
		{"visits: 20", "visits: 0", "from 1 to 1000"},
		{"truck_cases: 200", "truck_cases: -1", "from 1 to 100000"},
		{"2026-03-20, 2026-04-29", "2026-03-32, 2026-04-29", "2026-03-32"},
	} {
		before, after, found := strings.Cut(string(example), c.old)
		_, err := config.Parse("nayose.yaml", []byte(before+c.replacement+after), read)
		if line := fmt.Sprintf("line %d,", strings.Count(before, "\n")+1); !found || err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), line) {
			t.Errorf("%s gives %v, want %q at %s", c.replacement, err, c.want, line)
		}
	}
}
