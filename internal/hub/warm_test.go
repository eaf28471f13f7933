package hub_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/nayose-mdm/nayose/internal/hub"
)

// A line that was not valued again is the very same in two reports.
func TestAMonthIsCarriedAcrossChangesThatLeaveItsFiguresAlone(t *testing.T) {
	data := t.TempDir()
	reopen := func() *hub.Hub {
		h := must(hub.Open(ctx, hub.Options{Data: data, Config: booksConfig}))
		t.Cleanup(func() { _ = h.Close() })
		return h
	}
	h, files, january := reopen(), 0, hub.ReportRequest{Period: "2026-01"}
	load := func(feed, text string) {
		files++
		send(h.Owner("first"), &file{name: fmt.Sprintf("%s_202603%02d.csv", feed, files), text: text})
	}
	const machines = "id,from,serial,route\n"
	load("routes", "id,from,bottler,branch\nr1,20250101,east,a\nr2,20250101,north,c\n")
	load("costs", "id,from,cost\np1,20250101,50\n")
	load("machines", machines+"m1,20250101,a,r1\nm2,20250101,b,r1\nm3,20250101,c,r1\n")
	load("slips", stockHeader+"1,20260110,expired,r1,,p1,1,,,\n2,20260110,expired,r1,m1,p1,1,,,\n3,20260120,expired,r1,m1,p1,1,,,\n"+
		"4,20260120,expired,,m2,p1,1,,,\n5,20260120,expired,r1,m3,p1,1,,,\n6,20260120,expired,r1,m4,p1,1,,,\n")
	before := reportOf(h, january)
	for _, change := range []struct {
		name, feed, text string
		carried          bool
	}{
		{"a machine with no lines", "machines", machines + "m9,20250101,z,r1\n", true},
		{"a name, between a machine's lines", "machines", machines + "m1,20260115,d,r1\n", true},
		{"a further key", "machines", machines + "m8,20250101,c,r1\n", true},
		{"a product with no lines", "costs", "id,from,cost\np2,20250101,9\n", true},
		{"a quarantined cost", "costs", "id,from,cost\np3,20250101,9\np1,20260105,dear\n", true},
		{"the route that a line takes from its machine", "machines", machines + "m2,20260115,b,r2\n", false},
		{"a machine that was unknown", "machines", machines + "m4,20250101,e,r1\n", false},
		{"a merge", "machines", machines + "m4,20260301,c,r1\n", false},
		{"a cost", "costs", "id,from,cost\np1,20260115,60\n", false},
		{"a later reversal", "slips", stockHeader + "7,20260210,reversal,r1,m1,p1,1,2,,\n", false},
	} {
		load(change.feed, change.text)
		now := reportOf(h, january)
		if fresh := reportOf(reopen(), january); !reflect.DeepEqual(now.Lines, fresh.Lines) || !reflect.DeepEqual(now.Quarantined, fresh.Quarantined) {
			t.Errorf("after %s the lines are\n%s%v\nand afresh\n%s%v", change.name, textOf(now), now.Quarantined, textOf(fresh), fresh.Quarantined)
		}
		if carried := now.Lines[0] == before.Lines[0]; carried != change.carried {
			t.Errorf("across %s, carried is %t", change.name, carried)
		}
		before = now
	}
}
