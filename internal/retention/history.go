package retention

import (
	"context"
	"time"

	"github.com/nayose-mdm/nayose/internal/books"
	"github.com/nayose-mdm/nayose/internal/store"
)

// versionsAtOnce bounds how far the horizon moves while loads wait, unless a single revision made more.
const versionsAtOnce = 50_000

// dropHistory removes the versions that had been superseded by a time, but for those that closed periods name.
func (r *Run) dropHistory(ctx context.Context, before time.Time) error {
	var named books.NamedVersions
	goal, err := r.aim(ctx, before, &named)
	for reached := goal == nil || r.Trial; !reached && err == nil; {
		reached, err = r.step(ctx, goal, &named)
	}
	return err
}

// aim returns the revision that the horizon can move to, or nil. It reads the closed periods, which takes long, under no lock.
func (r *Run) aim(ctx context.Context, before time.Time, named *books.NamedVersions) (*store.Revision, error) {
	readers, err := r.Readers(ctx)
	if err != nil {
		return nil, err
	}
	tx, err := r.Store.Read(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Close()
	goal, err := tx.RevisionAt(before)
	for _, reader := range readers {
		if goal != nil && reader.Version < goal.LastVersion {
			r.Done.HeldBy = reader.Name
			goal, err = tx.LastRevisionWithin(goal.ID, reader.Version)
		}
	}
	if goal == nil || goal.LastVersion <= tx.Head.HorizonVersion {
		return nil, err
	}
	if err := named.Update(ctx, tx, r.Store.Inbox, r.Blobs); err != nil || !r.Trial {
		return goal, err
	}
	r.Done.Horizon = goal.ID
	return goal, tx.Superseded(goal.LastVersion, func(number int64) {
		if !named.Has(number) {
			r.Done.Versions++
		}
	})
}

// step moves the horizon towards the goal under the applier's lock.
func (r *Run) step(ctx context.Context, goal *store.Revision, named *books.NamedVersions) (reached bool, err error) {
	tx, err := r.Store.Write(ctx)
	if err != nil {
		return false, err
	}
	defer tx.Close()
	if err := named.Update(ctx, tx, r.Store.Inbox, r.Blobs); err != nil {
		return false, err
	}
	to := goal
	if far := tx.Head.HorizonVersion + versionsAtOnce; far < goal.LastVersion {
		if to, err = tx.RevisionOfVersion(far); err != nil {
			return false, err
		}
	}
	var superseded []int64
	err = tx.Superseded(to.LastVersion, func(number int64) {
		if !named.Has(number) {
			superseded = append(superseded, number)
		}
	})
	if err == nil {
		err = tx.MoveHorizon(to, superseded)
	}
	if err == nil {
		err = tx.Amend()
	}
	if err == nil {
		r.Done.Horizon, r.Done.Versions = to.ID, r.Done.Versions+int64(len(superseded))
	}
	return to.ID == goal.ID, err
}
