// Package jobs runs work in the background on River, in any process that shares the store. A job is only a kind and a
// key: what it has to do, and how far it has come, is in the hub's own tables.
package jobs

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"

	"github.com/nayose-mdm/nayose/internal/logs"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Name tells one job from all others. Two runs under one name never overlap.
type Name struct {
	Kind string `json:"kind"`
	Key  string `json:"key"`
}

func (n Name) String() string { return n.Kind + " " + n.Key }

type args struct {
	Name Name `json:"name"`
	// After is the job that was running when this one was asked for.
	After int64 `json:"after,omitempty"`
}

func (args) Kind() string { return "nayose" }

var unfinished = []rivertype.JobState{
	rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable, rivertype.JobStateRunning, rivertype.JobStateScheduled,
}

// A Queue is safe for concurrent use. It touches the database only when first used.
type Queue struct {
	store  *store.Store
	driver riverdriver.Driver[*sql.Tx]

	mutex  sync.Mutex
	client *river.Client[*sql.Tx]
}

// New returns a store's queue.
func New(s *store.Store) *Queue {
	pool, postgres := s.JobPool()
	if postgres {
		return &Queue{store: s, driver: riverdatabasesql.New(pool)}
	}
	return &Queue{store: s, driver: riversqlite.New(pool)}
}

func (q *Queue) open(ctx context.Context) (*river.Client[*sql.Tx], error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.client != nil {
		return q.client, nil
	}
	lock, err := q.store.Lock(ctx, "migrate jobs")
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	migrator, err := rivermigrate.New(q.driver, &rivermigrate.Config{Logger: logs.Errors()})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err == nil {
		q.client, err = river.NewClient(q.driver, &river.Config{Logger: logs.Errors()})
	}
	return q.client, err
}

// Add sees to it that a run of the job starts after this call. One that is waiting to start, or to be tried again, serves.
func (q *Queue) Add(ctx context.Context, name Name) error {
	_, _, err := q.add(ctx, name)
	return err
}

// Hurry is Add, and cuts short the wait of a job that has failed.
func (q *Queue) Hurry(ctx context.Context, name Name) error {
	client, job, err := q.add(ctx, name)
	if err == nil && job.ScheduledAt.After(time.Now()) {
		_, err = client.JobRetry(ctx, job.ID)
	}
	return err
}

func (q *Queue) add(ctx context.Context, name Name) (*river.Client[*sql.Tx], *rivertype.JobRow, error) {
	client, err := q.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	options := &river.InsertOpts{Queue: name.Kind, MaxAttempts: maxAttempts, UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: unfinished}}
	for next := (args{Name: name}); ; {
		result, err := client.Insert(ctx, next, options)
		if err != nil {
			return nil, nil, err
		}
		if result.Job.State != rivertype.JobStateRunning {
			return client, result.Job, nil
		}
		next.After = result.Job.ID
	}
}

// A Status is a job that has not ended.
type Status struct {
	Name
	Running bool
	// Failures counts its failed runs, and Next is when it runs again.
	Failures int
	Next     time.Time
}

// maxListed bounds a list of jobs, as River does.
const maxListed = 10_000

// Unfinished returns the jobs that run or wait, oldest first.
func (q *Queue) Unfinished(ctx context.Context) ([]Status, error) {
	rows, err := q.list(ctx, unfinished...)
	statuses := make([]Status, len(rows))
	for i, row := range rows {
		var job args
		failure := json.Unmarshal(row.EncodedArgs, &job)
		statuses[i], err = Status{job.Name, row.State == rivertype.JobStateRunning, len(row.Errors), row.ScheduledAt}, errors.Join(err, failure)
	}
	return statuses, err
}

func (q *Queue) list(ctx context.Context, states ...rivertype.JobState) ([]*rivertype.JobRow, error) {
	client, err := q.open(ctx)
	if err != nil {
		return nil, err
	}
	page, err := client.JobList(ctx, river.NewJobListParams().States(states...).First(maxListed))
	if err != nil {
		return nil, err
	}
	return page.Jobs, nil
}
