package applier

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// ingest stores another reading of an applied load in place of the last. Its parts are the commit's from then on.
func (c *Commit) ingest(d *Delivery) error {
	if d.Records == nil {
		c.rereadings = append(c.rereadings, d)
	}
	if err := c.Tx.ForgetLoad(d.Load.ID); err != nil {
		return err
	}
	return c.ingestNew(d)
}

// ingestNew stores what one feed's deliveries say, and leaves the records that they touch to be settled.
func (c *Commit) ingestNew(run ...*Delivery) error {
	if run[0].Records != nil {
		if err := c.on(run[0].Feed.Entity).ingest(run); err != nil {
			return err
		}
		return c.addLoads(run...)
	}
	for _, d := range run {
		if err := c.ingestParts(d); err != nil {
			return err
		}
	}
	return c.addLoads(run...)
}

func (c *Commit) addLoads(run ...*Delivery) error {
	loads := make([]*store.Load, len(run))
	for i, d := range run {
		if loads[i] = &d.Load; len(d.Account.Quarantined)+len(d.Account.Corrected) == 0 {
			continue
		}
		if err := c.Tx.AddAccount(&d.Load, &d.Account); err != nil {
			return err
		}
	}
	return c.Tx.AddLoads(loads...)
}

func (w *work) ingest(run []*Delivery) error {
	records, err := w.admit(run...)
	if err != nil {
		return err
	}
	undone, err := w.Tx.Undone(w.entity.Name)
	if err != nil {
		return err
	}
	var all []feed.Change
	for _, d := range run {
		named := len(d.Records.Entries) + len(d.Records.Present)
		d.claim = w.newClaim(d, records[:named])
		if changes := d.changes(records[:named], undone); all == nil {
			all = slices.Clip(changes)
		} else {
			all = append(all, changes...)
		}
		records = records[named:]
	}
	return w.store(all, run...)
}

// fewRows is the most that an upload has and is still one of a stream, and not a file.
const fewRows = 1000

// changes gives a delivery's rows to their records, counts them, and returns those that must be stored.
func (d *Delivery) changes(records []*record, undone map[model.LoadID]bool) []feed.Change {
	claim := d.claim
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
			// A claim that repeats is read for every fold, which costs more than storing a push's few rows again.
			if !d.Single && (!d.Pushed || len(d.Records.Entries) > fewRows) {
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
	return changes
}

func (w *work) store(changes []feed.Change, run ...*Delivery) error {
	claims := make([]*feed.Claim, len(run))
	for i, d := range run {
		claims[i] = d.claim
	}
	w.unsaved = append(w.unsaved, changes)
	return w.Tx.AddClaims(w.entity.Name, claims, func(claim *feed.Claim) bool {
		return run[0].Feed.Whole() || claim.Undone || !claim.Repeated.IsEmpty()
	})
}

// admit returns, for each of a feed's deliveries in turn, the record of each entry and then of each key that it only
// shows to be present.
func (w *work) admit(run ...*Delivery) ([]*record, error) {
	var keys []model.RecordKey
	for _, d := range run {
		keys = slices.Grow(keys, len(d.Records.Entries)+len(d.Records.Present))
		for _, entry := range d.Records.Entries {
			keys = append(keys, entry.Key)
		}
		keys = append(keys, d.Records.Present...)
	}
	return w.refoldKeys(run[0].Feed.Source, keys, run[0].Feed.Whole())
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
	d.claim = claim
	if err := w.Tx.ForgetLoad(d.Load.ID); err != nil {
		return false, err
	}
	if err := w.store(added, d); err != nil {
		return false, err
	}
	return true, w.addLoads(d)
}
