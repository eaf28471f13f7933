package hub

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nayose-mdm/nayose/domain/schedule"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/jobs"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Run does the hub's duties until ctx ends. No failure ends it: each raises an alert, and is tried again.
func (h *Hub) Run(ctx context.Context) {
	duties, workers := map[string]duty{}, map[string]int{}
	for _, d := range h.duties() {
		if duties[d.kind] = h.heldBack(d); d.workers > 0 {
			workers[d.kind] = d.workers
		}
	}
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		h.persist(ctx, duty{kind: "jobs", everywhere: true, work: func(ctx context.Context, _ string) error {
			return h.jobs.Run(ctx, workers, func(ctx context.Context, job jobs.Name) error { return h.perform(ctx, duties[job.Kind], job.Key) })
		}}, "")
	})
	h.persist(ctx, duty{kind: "configuration", everywhere: true, work: func(ctx context.Context, _ string) error {
		for ctx.Err() == nil {
			if err := h.stand(ctx, duties); err != nil {
				return err
			}
		}
		return nil
	}}, "")
}

// stand does the standing duties of the configuration in force, until another is.
func (h *Hub) stand(ctx context.Context, duties map[string]duty) error {
	stored, err := h.store.InForce(ctx)
	if err != nil {
		return err
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, d := range duties {
		if d.standing == nil {
			continue
		}
		keys := d.standing(stored.Config)
		for _, key := range keys {
			running.Go(func() { h.persist(ctx, d, key) })
		}
		if err := h.resolveRemoved(ctx, d.kind, keys); err != nil {
			return err
		}
	}
	for store.Wait(ctx, nil) == nil {
		// While the database is away, each duty fails and says so by itself.
		if now, err := h.store.InForce(ctx); err == nil && now.ID != stored.ID {
			break
		}
	}
	return nil
}

// singly makes a duty wait until no other process is doing it.
func (h *Hub) singly(d duty) duty {
	if d.everywhere {
		return d
	}
	work := d.work
	d.work = func(ctx context.Context, key string) error {
		lock, err := h.store.Lock(ctx, "duty "+d.kind+" "+key)
		if err != nil {
			return err
		}
		defer lock.Release()
		if err := work(lock, key); lock.Err() == nil {
			return err
		}
		return context.Cause(lock)
	}
	return d
}

// recovered is how long standing work must run without failing to count as well again. It exceeds the time limit of any
// one call to another system.
const recovered = 45 * time.Second

// recovering makes a duty end its alert once it has been working for long enough.
func (h *Hub) recovering(d duty) duty {
	work := d.work
	d.work = func(ctx context.Context, key string) error {
		working, stop := context.WithCancel(ctx)
		defer stop()
		go func() {
			for pause(working, recovered) == nil {
				if d.stalled != nil && d.stalled(working, key) {
					continue
				}
				// The one process that does a duty also ends the alerts of those that failed while they waited for it.
				if h.resolve(working, dutyTopic(d.kind, key)); d.everywhere {
					return
				}
			}
		}()
		return work(ctx, key)
	}
	return d
}

// resolveRemoved ends the alerts of standing work that has left the configuration, which nothing else would.
func (h *Hub) resolveRemoved(ctx context.Context, kind string, keys []string) error {
	open, err := h.store.Inbox.Alerts(ctx, store.AlertFilter{Step: kind})
	for _, a := range open {
		if key, keyed := strings.CutPrefix(a.Topic, kind+" "); keyed && !slices.Contains(keys, key) {
			h.resolve(ctx, a.Topic)
		}
	}
	return err
}

// maxStandingBackOff is short, since a backlog grows while standing work waits.
const maxStandingBackOff = 15 * time.Second

// persist does standing work until ctx ends.
func (h *Hub) persist(ctx context.Context, d duty, key string) {
	d = h.singly(h.recovering(d))
	for failures := 1; ctx.Err() == nil; failures++ {
		began := time.Now()
		_ = h.perform(ctx, d, key) // It has raised the alert.
		if time.Since(began) > recovered {
			failures = 1
		}
		_ = pause(ctx, min(jobs.BackOff(failures), maxStandingBackOff))
	}
}

func dutyTopic(kind, key string) string { return strings.TrimSpace(kind + " " + key) }

// alerted is a failure for which a duty has raised an alert of its own.
type alerted struct{ error }

func (a alerted) Unwrap() error { return a.error }

// perform does a duty once, and raises or resolves its alert.
func (h *Hub) perform(ctx context.Context, d duty, key string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		h.report(ctx, d, key, err)
	}()
	return d.work(ctx, key)
}

func (h *Hub) report(ctx context.Context, d duty, key string, err error) {
	switch {
	case ctx.Err() != nil, errors.As(err, new(alerted)):
	case err == nil:
		h.resolve(ctx, dutyTopic(d.kind, key))
	default:
		alert := Alert{Topic: dutyTopic(d.kind, key), Step: d.kind, Message: err.Error()}
		if stored, err := h.store.InForce(ctx); err == nil && d.blame != nil {
			d.blame(stored.Config, key, &alert)
		}
		h.raise(ctx, alert)
	}
}

// startDue adds each scheduled job when it falls due, and once for all the times that passed while no hub ran.
func (h *Hub) startDue(ctx context.Context, _ string) error {
	stored, err := h.store.InForce(ctx)
	if err != nil {
		return err
	}
	schedules, err := h.schedules(stored.Config)
	if err != nil {
		return err
	}
	started, err := h.store.Inbox.Schedules(ctx)
	for ; err == nil; err = store.Wait(ctx, nil) {
		for job, s := range schedules {
			last, known := started[job.String()]
			if known && s.Next(last).After(time.Now()) {
				continue
			}
			if started[job.String()] = time.Now(); known {
				if err := h.jobs.Hurry(ctx, job); err != nil {
					return err
				}
			}
			if err := h.store.Inbox.NoteStart(ctx, job.String(), started[job.String()]); err != nil {
				return err
			}
		}
	}
	return err
}

func (h *Hub) schedules(cfg *config.Config) (all map[jobs.Name]schedule.Schedule, err error) {
	all = map[jobs.Name]schedule.Schedule{}
	for _, d := range h.duties() {
		if d.schedules == nil {
			continue
		}
		for key, cron := range d.schedules(cfg) {
			if all[jobs.Name{Kind: d.kind, Key: key}], err = cron.In(cfg.Zone); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// pause returns after a time or, with its error, once ctx has ended.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
