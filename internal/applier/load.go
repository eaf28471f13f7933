package applier

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// Load applies deliveries that have been read: one of movements, or any of one entity's records, each from another
// source. Unless a person has released them, it fails with a Hold if any is unusual.
func (c *Commit) Load(released bool, deliveries ...*Delivery) error {
	if err := c.checkEngine(); err != nil {
		return err
	}
	for i, d := range deliveries {
		if err := c.refresh(d); err != nil {
			return err
		}
		if slices.ContainsFunc(deliveries[:i], func(other *Delivery) bool {
			return d.Records == nil || other.Feed.Entity != d.Feed.Entity || other.Feed.Source == d.Feed.Source
		}) {
			return refuse("load %d cannot share a revision with the others", d.Load.ID)
		}
		if err := c.checkGates(d, released); err != nil {
			return err
		}
	}
	for _, d := range deliveries {
		d.Load.Revision = c.Tx.Head.Revision
		if err := c.ingest(d); err != nil || d.Records == nil {
			return err
		}
	}
	w := c.on(deliveries[0].Feed.Entity)
	if err := c.settle(); err != nil {
		return err
	}
	for _, d := range deliveries {
		d.Load.Retired = int64(w.retired[d.Feed.Source])
		if err := c.Tx.CountRetired(&d.Load); err != nil {
			return err
		}
		if released {
			continue
		}
		if err := w.checkUsual(d); err != nil {
			return err
		}
	}
	return nil
}

// refresh reads a delivery again if another revision has since changed how its file reads.
func (c *Commit) refresh(d *Delivery) error {
	corrections, err := c.Tx.Corrections(d.Load.Feed)
	current := c.Config.Feeds[d.Load.Feed]
	switch {
	case err != nil:
		return err
	case current == nil:
		return refuse("the feed %s is no longer in the configuration", d.Load.Feed)
	case current == d.Feed && reflect.DeepEqual(corrections, d.Corrections):
		return nil
	}
	d.Abandon()
	d.Feed, d.Corrections = current, corrections
	return d.Read(c.ctx, c.blobs, c.Trial)
}

// A load that retires or re-clusters no more than these is never unusual, whatever their share.
const (
	fewRetired     = 2
	fewReclustered = 10
)

func (w *work) checkUsual(d *Delivery) error {
	kept, retired, late := len(d.Records.Entries)+len(d.Records.Present), w.retired[d.Feed.Source], w.bornRetired[d.Feed.Source]
	switch held := retired + kept - w.bornOf[d.Feed.Source]; {
	case !d.Feed.Snapshot:
	case kept == 0 && d.Load.Quarantined == 0:
		return Hold{fmt.Errorf("the snapshot is empty, and would retire %d records", retired)}
	case retired <= fewRetired || !d.Feed.Unusual(retired, held):
	case late == retired:
		return Hold{fmt.Errorf("a newer snapshot omits %d of its %d records, so they would be retired", retired, held)}
	default:
		return Hold{fmt.Errorf("it would retire %d of %d records", retired, held)}
	}
	if w.moved <= fewReclustered {
		return nil
	}
	all, err := w.Tx.CountRecords(w.entity.Name)
	if before := all - w.born; err == nil && d.Feed.Unusual(w.moved, before) {
		return Hold{fmt.Errorf("it would move %d of %d records to other golden records", w.moved, before)}
	}
	return err
}

// ingest stores what a delivery says, and leaves the records that it touches to be settled.
func (c *Commit) ingest(d *Delivery) error {
	if d.Records != nil {
		if err := c.on(d.Feed.Entity).ingest(d); err != nil {
			return err
		}
	} else if err := c.ingestParts(d); err != nil {
		return err
	}
	if d.writer != nil {
		c.writers, d.writer = append(c.writers, d.writer), nil
	}
	return c.Tx.SaveLoad(&d.Load, d.Account)
}

func (w *work) ingest(d *Delivery) error {
	records, err := w.admit(d)
	if err != nil {
		return err
	}
	claim := w.newClaim(d, records)
	undone, err := w.undone()
	if err != nil {
		return err
	}
	changes := make([]feed.Change, 0, len(d.Records.Entries))
	d.Load.Unchanged = d.Records.Repeats
	for i, entry := range d.Records.Entries {
		r, change := records[i], changeOf(claim, records[i].ID, entry)
		if entry.Time != 0 {
			// A row with its own time is stored each time that it comes, so that either load can be undone.
			if slices.ContainsFunc(r.changes, func(old feed.Change) bool {
				return old.Time == change.Time && old.Sequence == change.Sequence && old.Body == change.Body && !undone[old.Load]
			}) {
				d.Load.Unchanged += entry.Rows
			}
		} else if last := claim.Precedent(r.changes); last != nil && last.Body == entry.Body && d.Feed.Time == nil {
			if !undone[last.Load] {
				d.Load.Unchanged += entry.Rows
			}
			// A claim that repeats is read for every fold, which costs more than storing one row again.
			if !d.Single {
				claim.Repeated.Add(uint32(r.ID))
				continue
			}
		}
		if changes = append(changes, change); r.changes == nil {
			r.changes = slices.Clip(changes[len(changes)-1:])
		} else {
			r.changes = append(r.changes, change)
		}
	}
	d.Load.Applied = d.taken() - d.Load.Unchanged
	return w.store(d, claim, changes)
}

func (w *work) store(d *Delivery, claim *feed.Claim, changes []feed.Change) error {
	w.unsaved = append(w.unsaved, changes)
	return w.Tx.SaveClaim(w.entity.Name, claim, d.Feed.Whole() || d.Load.Undone || !claim.Repeated.IsEmpty())
}

func (w *work) undone() (map[model.LoadID]bool, error) {
	claims, err := w.Tx.NotableClaims(w.entity.Name)
	undone := map[model.LoadID]bool{}
	for _, claim := range claims {
		undone[claim.Load] = claim.Undone
	}
	return undone, err
}

// admit returns the record of each of a delivery's entries, then of each key that it only shows to be present.
func (w *work) admit(d *Delivery) ([]*record, error) {
	keys := make([]model.RecordKey, 0, len(d.Records.Entries)+len(d.Records.Present))
	for _, entry := range d.Records.Entries {
		keys = append(keys, entry.Key)
	}
	return w.refoldKeys(d.Feed.Source, append(keys, d.Records.Present...), d.Feed.Whole())
}

func (w *work) newClaim(d *Delivery, records []*record) *feed.Claim {
	w.Tx.Head.LastSerial++
	claim := &feed.Claim{
		Load: d.Load.ID, Feed: d.Load.Feed, File: d.Load.File, Serial: w.Tx.Head.LastSerial, Moment: d.Load.Moment(), Undone: d.Load.Undone,
		Asserted: roaring.New(), Repeated: roaring.New(), Complete: d.Feed.Snapshot && !d.Records.Partial, Scopes: d.Records.Scopes,
	}
	for _, r := range records {
		claim.Asserted.Add(uint32(r.ID))
	}
	return claim
}

func changeOf(claim *feed.Claim, id model.RecordID, entry feed.Entry) feed.Change {
	change := feed.Change{Record: id, Load: claim.Load, Feed: claim.Feed, Serial: claim.Serial, Moment: claim.Moment, Body: entry.Body}
	if change.Row = entry.Row; entry.Time != 0 {
		change.Time, change.Sequence = entry.Time, entry.Sequence
	}
	return change
}

// extend stores the rows that another reading of an applied load adds to it. It stores nothing, and returns false, if
// the reading also changes or drops a row, since later loads may have repeated that row.
func (w *work) extend(d *Delivery, unchanged int64) (bool, error) {
	old, err := w.Tx.Claim(d.Load.ID)
	if err != nil {
		return false, err
	}
	records, err := w.admit(d)
	if err != nil {
		return false, err
	}
	stored := int(old.Repeated.GetCardinality())
	for _, id := range recordIDs(old.Asserted) {
		r := w.byID[id]
		if r == nil || !r.dirty {
			return false, nil
		}
		for _, change := range r.changes {
			if change.Load == d.Load.ID {
				stored++
			}
		}
	}
	claim := w.newClaim(d, records)
	var added []feed.Change
	for i, entry := range d.Records.Entries {
		r := records[i]
		if old.Repeated.Contains(uint32(r.ID)) && old.Precedent(r.changes).Body == entry.Body ||
			slices.ContainsFunc(r.changes, func(c feed.Change) bool { return c.Load == d.Load.ID && c.Row == entry.Row && c.Body == entry.Body }) {
			stored--
		} else {
			added = append(added, changeOf(claim, r.ID, entry))
		}
	}
	if stored != 0 {
		return false, nil
	}
	for _, change := range added {
		w.byID[change.Record].changes = append(w.byID[change.Record].changes, change)
	}
	claim.Serial, claim.Repeated = old.Serial, old.Repeated
	d.Load.Unchanged, d.Load.Applied = unchanged, d.taken()-unchanged
	if err := w.store(d, claim, added); err != nil {
		return false, err
	}
	return true, w.Tx.SaveLoad(&d.Load, d.Account)
}
