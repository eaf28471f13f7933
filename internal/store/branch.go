package store

import (
	"errors"
	"math"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
)

// leapPerMillisecond is more notices, or IDocs, than a hub makes in one.
const leapPerMillisecond = 1000

// IDs that people type leap less far than to the clock: by more than a hub gives out in a burst, and then by more than it
// gives out on average for each second of the backup's age.
const (
	leapAtLeast    = 10_000_000
	loadsPerSecond = 1000
	idsPerSecond   = 10
)

// A Branching says where a restored hub parts from the one that may have gone on after the backup.
type Branching struct {
	TakenAt time.Time
	// Serials are the backup's.
	Serials map[string]int64
	// LastFiles has the last file of each target for which that is known.
	LastFiles map[string]int64
}

// Branch makes every number that others keep leap past those that the first hub can have given out, in a revision of its own.
func (r *Restoration) Branch(b Branching, now time.Time) error {
	tables, err := copiedTables(r.lock, Newest())
	if err != nil {
		return err
	}
	tx, err := r.store.Write(r.lock)
	if err != nil {
		return err
	}
	defer tx.Close()
	leap := func(perSecond int64) int64 {
		return leapAtLeast + perSecond*max(now.Sub(b.TakenAt).Milliseconds(), 0)/1000
	}
	head := &tx.Head
	head.Restored = max(now.UnixMilli(), head.Restored+1)
	head.Revision += model.Revision(leap(loadsPerSecond))
	// Postings hold golden IDs in 32 bits.
	head.LastGolden += min(model.GoldenID(leap(idsPerSecond)), (math.MaxUint32-head.LastGolden)/2)
	if err := tx.db.Exec("UPDATE head SET revision = ?, restored = ?", head.Revision, head.Restored).Error; err != nil {
		return err
	}
	if err := tx.Commit(Revision{Cause: "restore"}); err != nil {
		return err
	}
	errs := []error{
		r.store.exec(r.lock, inboxSchema, "UPDATE notice_head SET id = $1 WHERE id < $1", head.Restored*leapPerMillisecond),
		r.store.exec(r.lock, hubSchema, "DELETE FROM last_files"),
	}
	for target, number := range b.LastFiles {
		errs = append(errs, r.store.exec(r.lock, hubSchema, "INSERT INTO last_files VALUES ($1, $2)", target, number))
	}
	for _, table := range tables {
		switch {
		case table.Name == "receipts":
			errs = append(errs, r.setSerial(table, b.Serials[table.Name]+leap(loadsPerSecond)))
		case table.Serial:
			errs = append(errs, r.setSerial(table, b.Serials[table.Name]+leap(idsPerSecond)))
		}
	}
	return errors.Join(errs...)
}
