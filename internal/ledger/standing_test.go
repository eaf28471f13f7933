package ledger_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type line struct {
	load    *store.Load
	id, day int
}

func (l line) String() string { return fmt.Sprint(l.load.ID, l.id, l.day) }

// stands is the rule, with no manifest.
func (l line) stands(all []line, reach int, byDay bool) bool {
	newer := func(a, b line) bool { return !a.load.Undone && a.load.SourceTime > b.load.SourceTime }
	live := func(l line) bool {
		return !l.load.Undone && !slices.ContainsFunc(all, func(o line) bool { return byDay && o.load.File == "f" && newer(o, l) && o.day == l.day })
	}
	return live(l) && !slices.ContainsFunc(all, func(o line) bool {
		return o.id == l.id && max(o.day-l.day, l.day-o.day) <= reach && newer(o, l) && live(o)
	})
}

func TestTheSameLinesStandWhateverIsCheckedOrCompacted(t *testing.T) { onEachEngine(t, sameLinesStand) }

func sameLinesStand(t *testing.T, open opener) {
	for seed, c := range []struct {
		settings string
		reach    int
	}{{"", 9}, {"repeats_within: 0,", 0}, {"repeats_within: 1,", 1}, {"replaces: {days: true, supplements: [more]},", 9}} {
		dice, ctx := rand.New(rand.NewPCG(uint64(seed), 1)), t.Context()
		cfg := must(config.Parse("test.yaml", []byte(strings.Replace(configuration, "key: id,", "key: id, "+c.settings, 1)), nil))
		l, blobs := open()
		f, db := cfg.Feeds["f"], must(store.Open(ctx, testdb.Folder(t), ""))
		t.Cleanup(func() { _ = db.Close() })
		var all []line
		for i, time := range dice.Perm(12) {
			// Each query on Trino takes a while. It gets the richest cases, once some parts are compacted and some unchecked.
			if l.OnTrino() && (seed < 2 || i > 4) {
				break
			}
			load := &store.Load{ID: model.LoadID(i + 1), Feed: "f", File: "more", SourceTime: int64(time), Hash: strings.Repeat("0", 64)}
			if i%5 == 4 {
				load.File = "f"
			}
			writer, tx := ledger.NewWriter(blobs, f, load.ID), must(db.Write(ctx))
			add := writer.Lane()
			for row, id := range dice.Perm(10)[:3] {
				all = append(all, line{load, id, 1 + dice.IntN(4)})
				must(0, add(&model.Movement{
					Row: int64(row), ID: fmt.Sprintf("%0*d", 1+i%2, id), Date: model.Date(20260300 + all[len(all)-1].day),
					Kind: f.Type.Kinds[dice.IntN(2)], Cells: make([]model.Cell, len(f.Type.Attributes)),
				}))
			}
			flipped := all[dice.IntN(len(all))].load
			must(0, errors.Join(tx.Adopt(cfg, 1), tx.AddLoads(load), tx.SaveParts(load.ID, must(writer.Finish()), false),
				tx.SetUndone(flipped.ID, !flipped.Undone), tx.Commit(store.Revision{})))
			if flipped.Undone = !flipped.Undone; i%3 == 2 {
				u := &ledger.Upkeep{Ledger: l, Store: db}
				must(0, errors.Join(u.Tidy(ctx, 2), u.Sweep(ctx, 0)))
			}

			if l.OnTrino() && i < 4 {
				continue
			}
			var got, want []string
			first := 1 + i%3
			for _, one := range all {
				if one.day >= first && one.day <= first+1 && one.stands(all, c.reach, f.Replaces != nil) {
					want = append(want, one.String())
				}
			}
			tx = must(db.Read(ctx))
			lines := must(l.Standing(tx, cfg, f, model.Period{From: model.Date(20260300 + first), To: model.Date(20260301 + first)}))
			tx.Close()
			must(0, l.Read(ctx, lines, nil, func(load model.LoadID, m *model.Movement) {
				got = append(got, fmt.Sprintf("%d %s %d", load, model.CanonicalKey(m.ID), m.Date%100))
			}))
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
				t.Fatalf("with %q after load %d: got %q, want %q", c.settings, load.ID, got, want)
			}
		}
	}
}
