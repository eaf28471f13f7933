package hub_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "15")
	flag.Parse()
	testenv.Seed()
	os.Exit(m.Run())
}

// must returns a value, and panics on an error, which fails the test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var ctx = context.Background()

func open(t testdb.T, config, database string) *hub.Hub {
	h := must(hub.Open(ctx, hub.Options{Data: testdb.Folder(t), Config: config, Database: database}))
	t.Cleanup(func() { _ = h.Close() })
	return h
}

type file struct {
	name, text string
	modified   time.Time
	load       model.LoadID
	undone     bool
}

func send(c *hub.Caller, f *file) *hub.Load {
	load := must(c.Send(ctx, hub.Upload{Name: f.name, Body: strings.NewReader(f.text), Modified: f.modified}))
	if load.Repeat {
		return load
	}
	if load = must(c.Await(ctx, load.ID)); load.Status == hub.Held {
		load = must(c.Release(ctx, load.ID, ""))
	}
	return load
}

// A world is a hub, and what a test knows must be true of it.
type world struct {
	owner *hub.Caller
	files []*file
	// standing are the acts that have been neither undone nor overridden, and acted says that there has been any.
	standing []*standingAct
	acted    bool
	// issued are all the IDs that a record has ever had.
	issued map[string]bool
	// followers keep copies from the change feed, each as its own subject.
	followers []*follower
}

type standingAct struct {
	*hub.Act
	sides [][]model.Reference
}

type follower struct {
	caller *hub.Caller
	cursor string
	copy   map[string]string
}

func pick(t *rapid.T, label string, from ...string) string {
	return rapid.SampledFrom(from).Draw(t, label)
}

func (w *world) load(t *rapid.T) {
	feed := pick(t, "feed", "a", "a", "b", "c", "shelves")
	f := &file{name: fmt.Sprintf("%s_2026010%d.csv", feed, rapid.IntRange(1, 5).Draw(t, "day")), modified: time.Unix(int64(1+len(w.files)), 0)}
	var last []string
	for _, earlier := range w.files {
		if strings.HasPrefix(earlier.name, feed) {
			last = strings.Split(earlier.text, "\n")
		}
	}
	f.text = "id,code,name,size,grade,shelf,gone,at\n"
	for _, id := range rapid.SliceOfNDistinct(rapid.IntRange(1, 6), 0, 6, rapid.ID).Draw(t, "ids") {
		// Sources mostly say what they said before.
		if i := slices.IndexFunc(last, func(row string) bool { return strings.HasPrefix(row, fmt.Sprint(id, ",")) }); i >= 0 && rapid.Bool().Draw(t, "again") {
			f.text += last[i] + "\n"
			continue
		}
		f.text += strings.Join([]string{
			fmt.Sprint(id), pick(t, "code", "", "k", "l", "m"), pick(t, "name", "", "east", "north", "x"), pick(t, "size", "", "", "1", "1", "2", "bad"),
			pick(t, "grade", "", "g", "h"), pick(t, "shelf", "", "1", "2"), pick(t, "gone", "", "", "", "x"), pick(t, "at", "2026-01-02 09:00", "2026-01-04 09:00", ""),
		}, ",") + "\n"
	}
	load := send(w.owner, f)
	if load.Repeat {
		return
	}
	if load.Status != hub.Applied || load.Rows != int64(strings.Count(f.text, "\n")-1) || load.Rows != load.Applied+load.Unchanged+load.Skipped+load.Quarantined {
		t.Fatalf("not every row is accounted for: %+v", load)
	}
	f.load, w.files = load.ID, append(w.files, f)
}

func (w *world) undoOrRedo(t *rapid.T) {
	if len(w.files) == 0 {
		t.Skip()
	}
	f, do := rapid.SampledFrom(w.files).Draw(t, "file"), w.owner.UndoLoad
	if f.undone {
		do = w.owner.RedoLoad
	}
	must(do(ctx, f.load, "", false))
	f.undone = !f.undone
}

func records(c *hub.Caller, entity string) (all []*hub.Record) {
	view := must(c.View(ctx))
	defer view.Close()
	must(0, view.Each(entity, true, func(r *hub.Record) error { all = append(all, r); return nil }))
	return all
}

func keysOf(r *hub.Record) (keys []model.Reference) {
	for _, key := range r.Keys() {
		keys = append(keys, key.Reference)
	}
	return keys
}

// act makes an act, which the hub may refuse only as a conflict.
func (w *world) act(t *rapid.T, request hub.Request, sides ...[]model.Reference) bool {
	request.Entity, request.Reason = "thing", "a test"
	act, err := w.owner.Act(ctx, request)
	if refusal := (*hub.Error)(nil); errors.As(err, &refusal) && refusal.Problem == hub.Conflict {
		return false
	} else if err != nil {
		t.Fatal(err)
	}
	if w.acted = true; request.Kind != model.ActUndo {
		w.standing = append(w.standing, &standingAct{act, sides})
	}
	return true
}

func (w *world) decide(t *rapid.T) {
	all := records(w.owner, "thing")
	if len(all) < 2 {
		t.Skip()
	}
	two := rapid.SliceOfNDistinct(rapid.IntRange(0, len(all)-1), 2, 2, rapid.ID).Draw(t, "records")
	a, b := all[two[0]], all[two[1]]
	switch kind := pick(t, "kind", model.ActMerge, model.ActNotAMatch, model.ActUnmerge, model.ActPin); kind {
	case model.ActPin:
		w.act(t, hub.Request{Kind: kind, IDs: []string{a.ID}, Values: map[string]string{"shelf": pick(t, "shelf", "a:1", "a:2")}})
	case model.ActUnmerge:
		keys := keysOf(a)
		if w.act(t, hub.Request{Kind: kind, IDs: []string{a.ID}, Keys: keys[:1]}, keys[:1], keys[1:]) {
			// It may have overridden merges.
			w.standing = slices.DeleteFunc(w.standing, func(s *standingAct) bool {
				return s.Kind == model.ActMerge && slices.Contains(slices.Concat(s.sides...), keys[0])
			})
		}
	default:
		w.act(t, hub.Request{Kind: kind, IDs: []string{a.ID, b.ID}}, keysOf(a), keysOf(b))
	}
}

func (w *world) correct(t *rapid.T) {
	view := must(w.owner.View(ctx))
	var rows []hub.QuarantinedRow
	for _, f := range w.files {
		rows = append(rows, must(view.Quarantine(f.load, 0, 10))...)
	}
	if view.Close(); len(rows) == 0 {
		t.Skip()
	}
	row := rapid.SampledFrom(rows).Draw(t, "row")
	w.act(t, hub.Request{Kind: model.ActCorrect, Load: row.Load, Row: row.Row, Values: map[string]string{"size": pick(t, "size", "1", "2")}})
}

func (w *world) undoAct(t *rapid.T) {
	if len(w.standing) == 0 {
		t.Skip()
	}
	if i := rapid.IntRange(0, len(w.standing)-1).Draw(t, "act"); w.act(t, hub.Request{Kind: model.ActUndo, Undoes: w.standing[i].ID}) {
		w.standing = slices.Delete(w.standing, i, i+1)
	}
}

// describe says all that a record holds but its ID and the numbers of its loads, which depend on history.
func describe(r *hub.Record) string {
	text := fmt.Sprint(r.Scope)
	for _, d := range hub.Differences(nil, r) {
		text += fmt.Sprint(d)
	}
	return text
}

func (w *world) check(t *rapid.T) {
	if verdict := must(w.owner.Verify(ctx)); verdict.Differences > 0 {
		t.Fatalf("promise 3: %v", verdict.Examples)
	}
	things, idOf := records(w.owner, "thing"), map[model.Reference]string{}
	for _, r := range things {
		w.issued[r.ID] = true
		for _, key := range keysOf(r) {
			idOf[key] = r.ID
		}
	}
	w.checkIDs(t)
	for _, s := range w.standing {
		if s.sides == nil {
			continue
		}
		for _, a := range s.sides[0] {
			for _, b := range s.sides[1] {
				if idOf[a] != "" && idOf[b] != "" && (idOf[a] == idOf[b]) != (s.Kind == model.ActMerge) {
					t.Fatalf("promise 5: act %d, %s, no longer holds for %s and %s", s.ID, s.Kind, a, b)
				}
			}
		}
	}
	for _, f := range w.followers {
		f.check(t)
	}
}

// checkIDs holds promise 4: an ID leads to a record, unless it or the one that it was merged into was emptied by an undo.
func (w *world) checkIDs(t *rapid.T) {
	view := must(w.owner.View(ctx))
	defer view.Close()
	for id := range w.issued {
		if must(view.ByID("thing", id))[0] == nil && !slices.ContainsFunc(w.files, func(f *file) bool { return f.undone }) && !w.acted {
			t.Fatalf("promise 4: %s dangles", id)
		}
		if event := must(view.History("thing", id, 0, 1))[0]; event.Kind == "merged" && event.Revision == view.Revision() {
			if into := must(view.ByID("thing", id))[0]; into.ID != event.Related[0] || model.ParseGoldenID("thing", into.ID) > model.ParseGoldenID("thing", id) {
				t.Fatalf("promise 4: %s was merged into %v and leads to %s", id, event.Related, into.ID)
			}
		}
	}
}

func (f *follower) check(t *rapid.T) {
	view := must(f.caller.View(ctx))
	for more := true; more; {
		var events []hub.Event
		var err error
		if events, f.cursor, more, err = view.Changes(f.cursor, 3); err != nil {
			t.Fatal(err)
		}
		for _, event := range events {
			if had, has := f.copy[event.ID]; has != (event.Before != nil) || has && had != describe(event.Before) {
				t.Fatalf("promise 6: the %s event of %s does not follow from the one before", event.Kind, event.ID)
			}
			if delete(f.copy, event.ID); event.After != nil {
				f.copy[event.ID] = describe(event.After)
			}
		}
	}
	view.Close()
	want := map[string]string{}
	for _, r := range append(records(f.caller, "thing"), records(f.caller, "shelf")...) {
		want[r.ID] = describe(r)
	}
	if !maps.Equal(f.copy, want) {
		t.Fatalf("promise 6: the feed of %s gives\n%v, and the hub has\n%v", f.caller.Name(), f.copy, want)
	}
}

func described(c *hub.Caller) (all []string) {
	for _, r := range records(c, "thing") {
		all = append(all, describe(r))
	}
	slices.Sort(all)
	return all
}

func newWorld(t *rapid.T, database testdb.Maker) *world {
	h := open(t, "testdata/promises.yaml", database(t))
	w := &world{owner: h.Owner("owner"), issued: map[string]bool{}}
	secret := must(w.owner.CreateToken(ctx, "reader", access.Claims{"role": {"reader"}, "bottler": {"east"}}, 0))
	w.followers = []*follower{{w.owner, "", map[string]string{}}, {must(h.Authenticate(ctx, secret)), "", map[string]string{}}}
	return w
}

// TestPromises holds promises 2 to 6 over random loads, deltas, deletions, decisions, corrections and undos.
func TestPromises(t *testing.T) {
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		t.Parallel()
		rapid.Check(t, func(t *rapid.T) {
			w := newWorld(t, database)
			t.Repeat(map[string]func(*rapid.T){
				"load": w.load, "load more": w.load, "undo or redo": w.undoOrRedo, "decide": w.decide, "correct": w.correct, "undo act": w.undoAct, "": w.check,
			})
		})
	})
}

// TestAnyOrderOfArrival compares a hub that has seen loads come and go with one that gets only those that stand, shuffled.
func TestAnyOrderOfArrival(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, func(testdb.T) string { return "" })
		t.Repeat(map[string]func(*rapid.T){"load": w.load, "load more": w.load, "undo or redo": w.undoOrRedo})
		other := open(t, "testdata/promises.yaml", "").Owner("owner")
		for _, f := range rapid.Permutation(w.files).Draw(t, "order") {
			if !f.undone {
				send(other, f)
			}
		}
		if got, want := described(other), described(w.owner); !slices.Equal(got, want) {
			t.Fatalf("promise 3: another order gives\n%s\nand not\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	})
}
