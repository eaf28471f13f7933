package hub

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/sample"
	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

func TestEachPaymentCountsOnceWithOrWithoutResults(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, ctx := testdb.Folder(t), t.Context()
	_, err := sample.Write(dir, sample.Options{Machines: 20, Days: 2, Payments: 200})
	check(err)
	h, err := Open(ctx, Options{Data: testdb.Folder(t), Config: testenv.Root("examples/vending/nayose.yaml")})
	check(err)
	defer h.Close()
	owner := h.Owner("test")
	load := func(paths ...string) {
		files, err := owner.Files(ctx, paths, "", "")
		check(err)
		for _, file := range files {
			content, err := os.ReadFile(file.Path)
			check(err)
			if file.Body = bytes.NewReader(content); file.Err != nil {
				t.Fatal(file.Err)
			}
			load, err := owner.Send(ctx, file.Upload)
			check(err)
			_, err = owner.Await(ctx, load.ID)
			check(err)
		}
	}
	load(filepath.Join(dir, "files/cashless"), filepath.Join(dir, "files/processor"))
	truth, err := os.ReadFile(filepath.Join(dir, "expected/payment-totals.csv"))
	check(err)
	rows, err := csv.NewReader(bytes.NewReader(truth)).ReadAll()
	check(err)
	var want [2]int
	for _, row := range rows[1:] {
		for i, text := range row[6:] {
			n, err := strconv.Atoi(text)
			check(err)
			want[i] += n
		}
	}
	count := func() (got [2]int) {
		v, err := owner.View(ctx)
		check(err)
		defer v.Close()
		session, err := h.ledger.Session(ctx)
		check(err)
		defer session.Close()
		for _, name := range []string{"cashless_payments", "processor_settlement"} {
			for _, days := range []model.Period{{To: 20260301}, {From: 20260302}} {
				lines, err := h.reconciler().Counting(ctx, v.tx, v.config, v.config.Feeds[name], days)
				check(err)
				var n, amount int
				check(session.Row("SELECT count(*), CAST(coalesce(sum(amount), 0) AS BIGINT) FROM "+lines.SQL+" x", &n, &amount))
				got[0], got[1] = got[0]+n, got[1]+amount
			}
		}
		return got
	}
	before := count()
	inShares := h.reconciler()
	inShares.LinesPerShare = 150
	check(inShares.Run(ctx, "cashless", func(ReconciliationStep) {}))
	v, err := owner.View(ctx)
	check(err)
	defer v.Close()
	summary, err := v.Reconciliation("cashless", model.Period{})
	check(err)
	for _, row := range rows[1:] {
		if got := summary.Totals()[reconcile.Outcome(row[0])]; fmt.Sprint(got) != "{"+strings.Join(row[1:6], " ")+"}" {
			t.Errorf("sifted in shares, %v is not %v", got, row)
		}
	}
	if after := count(); before != want || after != want {
		t.Errorf("lines and amount are %v before a run and %v after, not %v", before, after, want)
	}

	seenBy := func(bottler string) int64 {
		v, err := (&Caller{hub: h, subject: access.Subject{Name: "finance", Claims: map[string][]string{"role": {"finance"}, "bottler": {bottler}}}}).View(ctx)
		check(err)
		defer v.Close()
		summary, err := v.Reconciliation("cashless", model.Period{})
		check(err)
		return summary.Totals().Sum(reconcile.Outcomes).Payments
	}
	unplaced := seenBy("east")
	load(filepath.Join(dir, "files/host"))
	if first, again, other := seenBy("east"), seenBy("east"), seenBy("nobody"); unplaced != 0 || first == 0 || again != first || other != 0 {
		t.Errorf("east sees %d payments before its machines come, then %d and %d, and another bottler %d", unplaced, first, again, other)
	}
}
