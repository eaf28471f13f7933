package applier

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Verdict is what Verify found.
type Verdict struct {
	Loads, Records, Goldens, Parts int
	// Dropped counts the loads of movements whose files retention has removed, so that only their parts were checked.
	Dropped int
	// Differences counts them all, and Examples describes the first few.
	Differences int
	Examples    []string
}

func (v *Verdict) differ(format string, args ...any) {
	if v.Differences++; len(v.Examples) < 20 {
		v.Examples = append(v.Examples, fmt.Sprintf(format, args...))
	}
}

// Verify rebuilds golden state in memory, from the kept files and the stewards' decisions alone, and compares the
// stored state with it. It also checks that every part of the ledger is there with all its rows.
func Verify(ctx context.Context, tx *store.Tx, cfg *config.Config, blobs blob.Folder) (*Verdict, error) {
	c, verdict := &Commit{Tx: tx, Config: cfg, Trial: true, ctx: ctx, blobs: blobs}, &Verdict{}
	for _, entity := range cfg.Entities {
		r := &rebuild{Commit: c, Verdict: verdict, entity: entity, byKey: map[model.RecordKey]*record{}}
		if err := r.run(); err != nil {
			return nil, err
		}
	}
	return verdict, verifyLedger(c, verdict)
}

type rebuild struct {
	*Commit
	*Verdict
	entity  *config.Entity
	byKey   map[model.RecordKey]*record
	records []*record
	claims  []*feed.Claim
}

func (b *rebuild) run() error {
	err := b.Tx.RecordsOf(b.entity.Name, "", func(row store.Record) {
		r := &record{Record: row}
		b.byKey[row.RecordKey], b.records = r, append(b.records, r)
	})
	if err != nil {
		return err
	}
	for _, name := range b.Config.FeedNames() {
		if b.Config.Feeds[name].Entity == b.entity.Name {
			if err := b.readFeed(name); err != nil {
				return err
			}
		}
	}
	decisions, err := b.Tx.Decisions(b.entity.Name, nil)
	if err != nil {
		return err
	}
	history, decided := feed.NewHistory(b.Config.Feeds, b.claims), byRecord(decisions)
	if history.Written, err = b.written(b.entity, b.records); err != nil {
		return err
	}
	err = inParallel(b.records, func(records []*record) (err error) {
		for _, r := range records {
			if r.now, err = history.Fold(r.ID, r.RecordKey, r.changes); err != nil {
				return err
			}
			if r.now, r.changes = overlay(b.entity, r.ID, r.RecordKey, r.now, decided[r.ID]), nil; r.now != nil {
				r.prepared = b.entity.Matcher.Prepare(r.now)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return b.compare(decided)
}

// readFeed gives every row of every load that stands a change of its own, with none of the stored shortcuts.
func (b *rebuild) readFeed(name string) error {
	loads, err := b.Tx.LoadsOf(name)
	if err != nil {
		return err
	}
	for _, load := range loads {
		if load.Undone || !b.intact(load, b.Verdict) {
			continue
		}
		d, err := b.readAgain(load)
		if err != nil {
			return err
		}
		claim := &feed.Claim{
			Load: load.ID, Feed: name, File: load.File, Moment: load.Moment(), Asserted: roaring.New(), Repeated: roaring.New(),
			Complete: d.Feed.Snapshot && !d.Records.Partial, Scopes: d.Records.Scopes,
		}
		for _, key := range d.Records.Present {
			if r := b.byKey[key]; r != nil {
				claim.Asserted.Add(uint32(r.ID))
			}
		}
		for _, entry := range d.Records.Entries {
			r := b.byKey[entry.Key]
			if r == nil {
				b.differ("%s %s:%s of load %d is not in the crosswalk", b.entity.Name, entry.Key.Source, entry.Key.Key, load.ID)
				continue
			}
			claim.Asserted.Add(uint32(r.ID))
			change := changeOf(claim, r.ID, entry)
			// Equal bodies share their memory, or a year of daily snapshots would not fit.
			if n := len(r.changes); n > 0 && r.changes[n-1].Body == change.Body {
				change.Body = r.changes[n-1].Body
			}
			r.changes = append(r.changes, change)
		}
		if d.Feed.Whole() {
			b.claims = append(b.claims, claim)
		}
		if d.Load.Quarantined != load.Quarantined || d.Load.Total != load.Total {
			b.differ("load %d has %d rows and quarantines %d, not %d and %d", load.ID, d.Load.Total, d.Load.Quarantined, load.Total, load.Quarantined)
		}
	}
	return nil
}

// intact reports whether a load's kept file still has the bytes that came, unless retention has removed it.
func (c *Commit) intact(load *store.Load, verdict *Verdict) bool {
	verdict.Loads++
	err := c.explainAbsence(load, c.blobs.Check(load.Hash))
	if errors.Is(err, errDropped) {
		verdict.Dropped++
		return true
	} else if err != nil {
		verdict.differ("the kept file of load %d, %s: %v", load.ID, load.File, err)
	}
	return err == nil
}

func (b *rebuild) compare(decisions map[model.RecordID][]store.Decision) error {
	w := &work{Commit: b.Commit, entity: b.entity, byID: make(map[model.RecordID]*record, len(b.records)), pool: b.records}
	for _, r := range b.records {
		if w.byID[r.ID], r.pooled = r, true; r.now == nil && r.Golden != 0 {
			b.differ("%s %s:%s is in the crosswalk, but in no load", b.entity.Name, r.Source, r.Key)
		}
	}
	clusters, doubts, err := w.cluster(nil, decisions)
	if err != nil {
		return err
	}
	rebuilt := make([]*store.Version, len(clusters))
	byFirst := make(map[model.RecordID]*store.Version, len(clusters))
	for i, cluster := range clusters {
		rebuilt[i] = &store.Version{}
		for _, r := range cluster {
			rebuilt[i].Members = append(rebuilt[i].Members, r.now)
		}
		byFirst[cluster[0].ID], b.Records = rebuilt[i], b.Records+len(cluster)
	}
	if err := setScopes(b.Tx, b.entity, rebuilt); err != nil {
		return err
	}
	var current []*store.Version
	err = b.Tx.List(b.entity.Name, func(stored *store.Version) {
		b.Goldens, current = b.Goldens+1, append(current, stored)
		b.compareGolden(stored, byFirst[stored.Members[0].ID], w.byID)
		delete(byFirst, stored.Members[0].ID)
	})
	if err != nil {
		return err
	}
	if err := b.comparePostings(current); err != nil {
		return err
	}
	for id := range byFirst {
		b.differ("a rebuild has a %s that starts with %s, and the hub has not", b.entity.Name, w.byID[id].now.Reference)
	}
	queue, err := b.Tx.Doubts(b.entity.Name, false, 0, len(doubts)+1)
	queued := map[[2]model.RecordID]bool{}
	for _, d := range queue {
		queued[[2]model.RecordID{d.RecordA, d.RecordB}] = true
	}
	if len(queue) != len(doubts) || slices.ContainsFunc(doubts, func(d doubt) bool { return !queued[[2]model.RecordID{d.a.ID, d.b.ID}] }) {
		b.differ("the review queue of %s is not the one that a rebuild gives", b.entity.Name)
	}
	return err
}

// comparePostings checks that every record can be found by all its values. Lists may hold more.
func (b *rebuild) comparePostings(current []*store.Version) error {
	for field, lists := range postings(b.entity, current, func(*store.Version) *store.Version { return nil }) {
		stored, err := b.Tx.Listed(b.entity.Name, field, slices.Collect(maps.Keys(lists))...)
		if err != nil {
			return err
		}
		for term, ids := range lists {
			if i := slices.IndexFunc(*ids, func(id uint32) bool { return stored[term] == nil || !stored[term].Contains(id) }); i >= 0 {
				b.differ("%s cannot be found by its %s", model.GoldenID((*ids)[i]).Format(b.entity.Name), field)
			}
		}
	}
	return nil
}

func (b *rebuild) compareGolden(stored, rebuilt *store.Version, records map[model.RecordID]*record) {
	id := stored.ID.Format(b.entity.Name)
	if rebuilt == nil || !slices.Equal(idsOf(stored.Members), idsOf(rebuilt.Members)) {
		b.differ("%s has other source records than in a rebuild", id)
		return
	}
	if stored.Scope != rebuilt.Scope {
		b.differ("%s has the scope %v, and in a rebuild %v", id, stored.Scope, rebuilt.Scope)
	}
	var scratch []byte
	for i, member := range stored.Members {
		digest, row := store.Digest(member, &scratch), records[member.ID]
		if digest != store.Digest(rebuilt.Members[i], &scratch) {
			b.differ("%s has other values from %s than in a rebuild", id, member.Reference)
		} else if row.Digest != digest || row.Entry() != member.Entry(stored.ID) {
			b.differ("the crosswalk's entry for %s disagrees with %s", member.Reference, id)
		}
	}
}
