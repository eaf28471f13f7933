package hub

import (
	"context"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/schedule"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/publish"
	"github.com/nayose-mdm/nayose/internal/retention"
)

const (
	retentionJob = "retention"
	// retentionTime is in the hub's time zone.
	retentionTime schedule.Cron = "30 3 * * *"
)

func (h *Hub) retentionDuties() []duty {
	return []duty{{
		kind: retentionJob, workers: 1,
		work: func(ctx context.Context, _ string) error {
			_, err := h.Owner(retentionJob).Prune(ctx, false)
			return err
		},
		schedules: func(cfg *config.Config) map[string]schedule.Cron {
			if cfg.Spec.Retention == (config.RetentionSpec{}) {
				return nil
			}
			return map[string]schedule.Cron{"": retentionTime}
		},
	}}
}

// Pruned is what retention removed, or would.
type Pruned = retention.Outcome

// Prune applies the retention settings that are in force. A trial only counts. Its counts are of the whole hub, so the
// subject must both operate it and read everything.
func (c *Caller) Prune(ctx context.Context, trial bool) (Pruned, error) {
	if err := c.Operator(ctx); err != nil {
		return Pruned{}, err
	}
	h := c.hub
	lock, err := h.store.Lock(ctx, retentionJob)
	if err != nil {
		return Pruned{}, err
	}
	defer lock.Release()
	d, stored, err := c.enter(lock)
	switch {
	case err != nil:
		return Pruned{}, err
	case !d.readsEverything():
		return Pruned{}, fail(Forbidden, "retention is for those who may read everything, which %s may not", c.subject.Name)
	}
	if err := h.checkCurrent(stored); err != nil {
		return Pruned{}, fail(Waiting, "nothing is removed under settings that may be about to change: %w", err)
	}
	if stored.Config.Spec.Retention == (config.RetentionSpec{}) {
		return Pruned{}, nil
	}
	if !trial {
		if err := c.note(lock, eventPrune, "configuration "+stored.Fingerprint, ""); err != nil {
			return Pruned{}, err
		}
	}
	run := &retention.Run{Store: h.store, Blobs: h.blobs, Trial: trial, Readers: func(ctx context.Context) ([]retention.Reader, error) {
		return c.readers(ctx, stored.Config)
	}}
	err = run.Apply(lock, stored.Config, time.Now())
	return run.Done, err
}

// readers returns the subscribers' places. A sweep compares with any earlier version, so it needs them all.
func (c *Caller) readers(ctx context.Context, cfg *config.Config) (readers []retention.Reader, err error) {
	for _, name := range subscriberNames(cfg) {
		err := c.withSubscriber(ctx, name, func(_ lens, at *publish.Standing) error {
			reader := retention.Reader{Name: subscriberObject(name)}
			if at.Sweep == nil {
				reader.Version = at.Version
			}
			readers = append(readers, reader)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return readers, nil
}

// checkKept refuses a revision from before the horizon.
func (v *View) checkKept(revision model.Revision) error {
	if horizon := v.tx.Head.Horizon; revision < horizon {
		return fail(Invalid, "retention has removed the history before revision %d, so the hub cannot be read as it was at revision %d; "+
			"ask for a later one, or restore a backup elsewhere", horizon, revision)
	}
	return nil
}

// causeRetention is the cause of an event that stands for all of a record's up to the horizon.
const causeRetention = "retention"

// abridge makes an event from before the horizon say only what its record came to. Who changed what is no longer known.
func (e *Event) abridge() {
	e.Commit = Commit{Revision: e.Revision, At: e.At, Cause: causeRetention}
	if e.After != nil {
		e.Kind, e.Before, e.Related, e.differences = kindEntered, nil, nil, nil
	}
}

// droppedFile is the error of a load whose file is absent, if retention gave it up.
func (h *Hub) droppedFile(ctx context.Context, load *Load) error {
	tx, err := h.store.Read(ctx)
	if err != nil {
		return err
	}
	defer tx.Close()
	if dropped, err := tx.Dropped(load.SHA256); !dropped {
		return err
	}
	return fail(NotFound, "retention has removed the file of load %d; its lines are still in the ledger, and the file is in older backups", load.ID)
}
