// Package applier is the one writer of golden state. Whatever it does is one transaction and one revision, and leaves
// the clusters and values that a rebuild from nothing would give.
package applier

import (
	"context"
	"errors"
	"fmt"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Engine is the version of the rules in this program. It grows whenever the same loads and configuration would give
// other values, blocks or clusters, so that a hub is rebuilt before it takes another load.
const Engine = 1

// A Refusal is an error in what was sent or asked. Sending the same again cannot help.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

func refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

// A Hold is the error of a load that needs a person's release.
type Hold struct{ error }

// ErrWaiting is the error of whatever must wait for the hub to be rebuilt under this program's engine.
var ErrWaiting = errors.New("the hub was built by another version of the engine; run nayose plan, then nayose apply")

// A Commit is a revision in the making. After any error it can only be closed.
type Commit struct {
	Tx     *store.Tx
	Config *config.Config
	// Trial says that the commit will be closed and not finished, so no Parquet part need be written.
	Trial bool
	// Rereads are the loads whose quarantine has changed.
	Rereads []Reread

	ctx    context.Context
	blobs  blob.Folder
	engine int
	// work is what each entity has yet to settle.
	work map[string]*work
	// rereadings have written parts that only this commit's manifest rows name.
	rereadings []*Delivery
}

// A Reread says how many of a load's rows were quarantined before its file was read again, and how many after.
type Reread struct {
	Load          model.LoadID
	File          string
	Before, After int64
}

// Begin waits for the applier's lock and starts a revision. Config is nil in an empty hub.
func Begin(ctx context.Context, s *store.Store, blobs blob.Folder) (*Commit, error) {
	tx, err := s.Write(ctx)
	if err != nil {
		return nil, err
	}
	c := &Commit{Tx: tx, ctx: ctx, blobs: blobs, work: map[string]*work{}}
	stored, err := tx.InForce()
	if err != nil {
		tx.Close()
		return nil, err
	}
	if stored != nil {
		c.Config, c.engine = stored.Config, stored.Engine
	}
	return c, nil
}

// Finish commits.
func (c *Commit) Finish(revision store.Revision) error {
	// A commit that reports an error may still have landed, so its parts stay.
	c.rereadings = nil
	return c.Tx.Commit(revision)
}

// Close discards the revision unless it was finished.
func (c *Commit) Close() {
	c.Tx.Close()
	for _, d := range c.rereadings {
		d.Abandon()
	}
}

func (c *Commit) checkEngine() error {
	if c.engine != Engine {
		return ErrWaiting
	}
	return nil
}

// on returns an entity's work.
func (c *Commit) on(entity string) *work {
	if c.work[entity] == nil {
		c.work[entity] = &work{
			Commit: c, entity: c.Config.Entity(entity),
			byID: map[model.RecordID]*record{}, goldens: map[model.GoldenID]*store.Version{},
			bornOf: map[string]int{}, retired: map[string]int{}, bornRetired: map[string]int{},
		}
	}
	return c.work[entity]
}

// settle brings golden records in line with what has changed, each entity before those whose scope follows it.
func (c *Commit) settle() error {
	defer clear(c.work)
	for _, entity := range c.Config.Entities {
		if w := c.work[entity.Name]; w != nil {
			if err := w.settle(); err != nil {
				return err
			}
		}
	}
	return nil
}

// SetUndone takes an applied load back out, or puts an undone one back.
func (c *Commit) SetUndone(id model.LoadID, undone bool) error {
	load, err := c.Tx.Load(id)
	switch {
	case err != nil:
		return err
	case load == nil:
		return refuse("load %d has not been applied", id)
	case load.Undone == undone && undone:
		return refuse("load %d has already been undone", id)
	case load.Undone == undone:
		return refuse("load %d has not been undone", id)
	case c.Config.Feeds[load.Feed] == nil:
		return refuse("the feed %s of load %d is no longer in the configuration", load.Feed, id)
	}
	if err := errors.Join(c.checkEngine(), c.Tx.SetUndone(id, undone)); err != nil {
		return err
	}
	f := c.Config.Feeds[load.Feed]
	unreadable := refuse("load %d cannot be read under the present configuration", id)
	if f.Type != nil {
		has, err := c.Tx.HasLines(id)
		if err == nil && load.Applied+load.Unchanged > 0 && !has {
			return unreadable
		}
		return err
	}
	w := c.on(f.Entity)
	claim, err := c.Tx.Claim(id)
	if err != nil {
		return err
	}
	if claim == nil {
		return unreadable
	}
	if f.Whole() {
		err = w.refoldSource(f.Source)
	} else {
		err = w.refoldIDs(recordIDs(claim.Asserted))
	}
	if err != nil {
		return err
	}
	return c.settle()
}
