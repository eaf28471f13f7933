package applier

import (
	"cmp"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/domain/match"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A work is what one commit does to one entity.
type work struct {
	*Commit
	entity *config.Entity
	// rebuild folds, matches and indexes every record again. Before is the entity as it was, if its rules changed.
	rebuild bool
	before  *config.Entity
	// strict refuses the commit if a steward's decision would not hold.
	strict bool

	byID map[model.RecordID]*record
	// dirty records are folded again, and touched ones are matched again even if they have not changed.
	dirty   []*record
	touched []model.RecordID
	// rescoped golden records follow one whose scope may have changed.
	rescoped []model.GoldenID
	// goldens are the versions, from before the commit, that have been read.
	goldens map[model.GoldenID]*store.Version
	// pool is the records that are matched again. No link leads out of it. It is whole if it has them all.
	pool  []*record
	whole bool

	// unsaved are the new changes, by load.
	unsaved [][]feed.Change

	// Counts of source records: new, and moved to another golden record; and by source, new, newly retired, and both.
	born, moved                  int
	bornOf, retired, bornRetired map[string]int
}

// A record is a source record on its way through a commit.
type record struct {
	// Record is the stored row. One that was reached through its golden record has only ID and Golden.
	store.Record
	// unstored marks a record that has no row yet.
	unstored bool
	dirty    bool
	changes  []feed.Change
	// old and now are its values before and after the commit, or nil where it has none. Old is set once its golden
	// record has been read.
	old, now *model.SourceRecord
	changed  bool
	prepared *match.Record
	pooled   bool
	// position is its place in the pool, and next its golden record after the commit.
	position int
	next     model.GoldenID
}

func recordIDs(set *roaring.Bitmap) []model.RecordID {
	ids := make([]model.RecordID, 0, set.GetCardinality())
	for id := range roaring.Values(set) {
		ids = append(ids, model.RecordID(id))
	}
	return ids
}

// markDirty adds a stored record to those that are folded again.
func (w *work) markDirty(row store.Record) {
	if w.byID[row.ID] == nil {
		r := &record{Record: row, dirty: true}
		w.byID[row.ID], w.dirty = r, append(w.dirty, r)
	}
}

// refold marks the records that find passes on, and reads their changes.
func (w *work) refold(find func(func(store.Record)) error) error {
	start := len(w.dirty)
	if err := find(w.markDirty); err != nil {
		return err
	}
	ids := make([]model.RecordID, 0, len(w.dirty)-start)
	for _, r := range w.dirty[start:] {
		ids = append(ids, r.ID)
	}
	return w.Tx.Changes(ids, func(change feed.Change) {
		r := w.byID[change.Record]
		r.changes = append(r.changes, change)
	})
}

func (w *work) refoldIDs(ids []model.RecordID) error {
	return w.refold(func(take func(store.Record)) error { return w.Tx.Records(ids, take) })
}

func (w *work) refoldSource(source string) error {
	return w.refold(func(take func(store.Record)) error { return w.Tx.RecordsOf(w.entity.Name, source, take) })
}

// refoldKeys marks the records of some keys of a source, or all the source's, and returns the record of each key. It
// makes those that are new.
func (w *work) refoldKeys(source string, keys []model.RecordKey, wholeSource bool) ([]*record, error) {
	var err error
	if wholeSource {
		err = w.refoldSource(source)
	} else {
		texts := make([]string, len(keys))
		for i, key := range keys {
			texts[i] = key.Key
		}
		err = w.refold(func(take func(store.Record)) error { return w.Tx.RecordsByKey(w.entity.Name, source, texts, take) })
	}
	if err != nil {
		return nil, err
	}
	if int64(w.Tx.Head.LastRecord)+int64(len(keys)) > math.MaxUint32 {
		return nil, errors.New("a hub holds at most 4,294,967,295 source records")
	}
	known := make(map[model.RecordKey]*record)
	for _, r := range w.dirty {
		if r.Source == source {
			known[r.RecordKey] = r
		}
	}
	type newcomer struct {
		model.RecordKey
		position int
	}
	newcomers := make([]newcomer, 0, max(len(keys)-len(known), 0))
	records := make([]*record, len(keys))
	for i, key := range keys {
		if records[i] = known[key]; records[i] == nil {
			newcomers = append(newcomers, newcomer{key, i})
		}
	}
	// IDs in the order of the keys let the table and its index both grow at their ends.
	slices.SortFunc(newcomers, func(a, b newcomer) int { return cmp.Or(strings.Compare(a.Key, b.Key), cmp.Compare(a.From, b.From)) })
	made := make([]record, 0, len(newcomers))
	w.dirty = slices.Grow(w.dirty, len(newcomers))
	for i, n := range newcomers {
		if i == 0 || n.RecordKey != newcomers[i-1].RecordKey {
			w.Tx.Head.LastRecord++
			made = append(made, record{Record: store.Record{ID: w.Tx.Head.LastRecord, RecordKey: n.RecordKey}, dirty: true, unstored: true})
			w.byID[w.Tx.Head.LastRecord], w.dirty = &made[len(made)-1], append(w.dirty, &made[len(made)-1])
		}
		records[n.position] = &made[len(made)-1]
	}
	return records, nil
}

// fewItems are not worth any preparation.
const fewItems = 512

// inParallel shares items among the cores, unless they are few.
func inParallel[T any](items []T, do func([]T) error) error {
	if len(items) <= fewItems {
		return do(items)
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for run := range slices.Chunk(items, cmp.Or(len(items)/(8*runtime.GOMAXPROCS(0)), fewItems)) {
		group.Go(func() error { return do(run) })
	}
	return group.Wait()
}

// settle folds, matches and stores.
func (w *work) settle() error {
	if w.rebuild {
		if err := w.refoldSource(""); err != nil {
			return err
		}
	}
	if err := w.fold(); err != nil {
		return err
	}
	oversized, err := w.fillPool()
	if err != nil {
		return err
	}
	decisions, err := w.decisionsOn(w.pool)
	if err != nil {
		return err
	}
	if err := w.bequeath(decisions); err != nil {
		return err
	}
	var saving errgroup.Group
	saving.Go(w.saveLookups)
	clusters, doubts, err := w.cluster(oversized, decisions)
	if err := errors.Join(err, saving.Wait()); err != nil {
		return err
	}
	firstNew := w.Tx.Head.LastGolden + 1
	versions, err := w.identify(clusters)
	if err != nil {
		return err
	}
	return w.save(versions, doubts, firstNew)
}
