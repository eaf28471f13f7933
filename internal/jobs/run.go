package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/nayose-mdm/nayose/internal/logs"
	"github.com/nayose-mdm/nayose/internal/store"
)

const (
	// maxAttempts keeps a job trying for about a week. A schedule or a person can then ask for it again.
	maxAttempts = 2000
	maxBackOff  = 5 * time.Minute
)

// BackOff returns the wait after a number of failures in a row: a second, doubling up to five minutes.
func BackOff(failures int) time.Duration {
	return min(time.Second<<min(max(failures-1, 0), 16), maxBackOff)
}

// Final marks an error that trying again cannot mend. It ends the job.
func Final(err error) error { return river.JobCancel(err) }

type worker struct {
	river.WorkerDefaults[args]
	store *store.Store
	work  func(context.Context, Name) error
}

func (w *worker) NextRetry(job *river.Job[args]) time.Time {
	return time.Now().Add(BackOff(len(job.Errors) + 1))
}

func (w *worker) Work(ctx context.Context, job *river.Job[args]) error {
	lock, err := w.store.TryLock(ctx, "job "+job.Args.Name.String())
	if err != nil {
		return err
	}
	if lock == nil {
		return river.JobSnooze(store.Poll)
	}
	defer lock.Release()
	if err = w.work(lock, job.Args.Name); err != nil && ctx.Err() != nil {
		return river.JobSnooze(0) // The hub is stopping, which is no failure of the job's.
	}
	return err
}

// Run works jobs until ctx ends, with up to the given number at once of each kind. A job that fails is tried again with
// back-off, and one whose process died is taken over within seconds.
func (q *Queue) Run(ctx context.Context, workers map[string]int, work func(context.Context, Name) error) error {
	if _, err := q.open(ctx); err != nil {
		return err
	}
	config := &river.Config{
		ID: rand.Text(), Logger: logs.Errors(), Workers: river.NewWorkers(), Queues: map[string]river.QueueConfig{}, PollOnly: true,
		FetchCooldown: 10 * time.Millisecond, FetchPollInterval: 2 * store.Poll, JobTimeout: -1, RescueStuckJobsAfter: 24 * time.Hour,
		CompletedJobRetentionPeriod: time.Hour,
	}
	for kind, n := range workers {
		config.Queues[kind] = river.QueueConfig{MaxWorkers: n}
	}
	river.AddWorker(config.Workers, &worker{store: q.store, work: work})
	client, err := river.NewClient(q.driver, config)
	if err != nil {
		return err
	}
	alive, err := q.store.Lock(ctx, "worker "+config.ID)
	if err != nil {
		return err
	}
	defer alive.Release()
	if err := client.Start(alive); err != nil {
		return err
	}
	// A client that runs wakes its own workers when a job is added through it.
	q.mutex.Lock()
	q.client = client
	q.mutex.Unlock()
	for alive.Err() == nil {
		if err := q.rescue(alive, config.ID); err != nil && alive.Err() == nil {
			slog.Error("looking for jobs whose process died", "error", err)
		}
		select {
		case <-alive.Done():
		case <-time.After(2 * time.Second):
		}
	}
	<-client.Stopped()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(alive)
}

// rescue frees the running jobs of processes that have died. River alone would wait until they had run for too long.
func (q *Queue) rescue(ctx context.Context, self string) error {
	rows, err := q.list(ctx, rivertype.JobStateRunning)
	pool, _ := q.store.JobPool()
	for _, row := range rows {
		holder := row.AttemptedBy[len(row.AttemptedBy)-1]
		if holder == self {
			continue
		}
		lock, failure := q.store.TryLock(ctx, "worker "+holder)
		if lock != nil {
			lock.Release()
			_, failure = pool.ExecContext(ctx, fmt.Sprintf("UPDATE river_job SET state = 'available' WHERE id = %d AND state = 'running' AND attempt = %d", row.ID, row.Attempt))
		}
		err = errors.Join(err, failure)
	}
	return err
}
