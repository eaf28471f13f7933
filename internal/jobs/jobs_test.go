package jobs

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/internal/store"
	"github.com/nayose-mdm/nayose/testenv/testdb"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A run is a job that has started, and waits to be told how it ends.
type run struct {
	Name
	end chan error
}

func start(t *testing.T, q *Queue) (next func() run) {
	runs, stopped := make(chan run), make(chan error)
	go func() {
		stopped <- q.Run(t.Context(), map[string]int{"pull": 4}, func(ctx context.Context, name Name) error {
			r := run{name, make(chan error)}
			runs <- r
			return <-r.end
		})
	}()
	t.Cleanup(func() { must(t, <-stopped) })
	return func() run {
		select {
		case r := <-runs:
			return r
		case <-time.After(time.Minute):
			t.Fatal("no job started")
			return run{}
		}
	}
}

func TestJobs(t *testing.T) {
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		s, err := store.Open(t.Context(), testdb.Folder(t), database(t))
		must(t, err)
		t.Cleanup(func() { must(t, s.Close()) })
		q, orphan, asked := New(s), Name{"pull", "orphan"}, Name{"pull", "asked"}

		must(t, errors.Join(q.Add(t.Context(), orphan), q.Add(t.Context(), orphan)))
		if waiting, err := q.Unfinished(t.Context()); err != nil || len(waiting) != 1 || waiting[0].Name != orphan {
			t.Fatalf("a job that was added twice waits as %v, %v", waiting, err)
		}
		pool, postgres := s.JobPool()
		_, err = pool.Exec("UPDATE river_job SET state = 'running', attempt = 1, attempted_by = " + map[bool]string{true: `'{dead}'`, false: `jsonb('["dead"]')`}[postgres])
		must(t, err)

		next := start(t, q)
		r := next()
		if r.Name != orphan {
			t.Fatalf("%v ran in place of a dead process's job", r.Name)
		}
		r.end <- nil

		must(t, q.Add(t.Context(), asked))
		next().end <- errors.New("the first try fails")
		r = next()
		// Asked for while it runs, it runs once more.
		must(t, q.Add(t.Context(), asked))
		r.end <- nil
		if r = next(); r.Name != asked {
			t.Fatalf("%v ran", r.Name)
		}
		r.end <- nil
	})
}
