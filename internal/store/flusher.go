package store

import (
	"context"
	"os"
	"sync"
	"time"
)

const (
	// flushPace is how often the flusher looks for work.
	flushPace = 50 * time.Millisecond
	// checkpointPages is how much of the log is worth moving to the database. Pages that change often move only once.
	checkpointPages = 24_000
)

// A flusher takes the waits for the disk that hub.db's log causes off the applier and the inbox. Nothing depends on it for
// durability, since SQLite still syncs each commit and checkpoints a long log, so it drops its errors.
type flusher struct {
	file    *os.File
	stop    context.CancelFunc
	running sync.WaitGroup
	closed  sync.Once
}

// Closing any descriptor of a file drops all of a process's locks on it, SQLite's too. So the flushers' stay open for as
// long as any store is.
var descriptors struct {
	sync.Mutex
	stores int
	files  []*os.File
}

// newFlusher must come before SQLite opens the file, and close after SQLite has closed it.
func newFlusher(path string) (*flusher, error) {
	descriptors.Lock()
	defer descriptors.Unlock()
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	descriptors.stores, descriptors.files = descriptors.stores+1, append(descriptors.files, file)
	return &flusher{file: file, stop: func() {}}, nil
}

func (f *flusher) close() {
	descriptors.Lock()
	defer descriptors.Unlock()
	if descriptors.stores--; descriptors.stores == 0 {
		for _, file := range descriptors.files {
			_ = file.Close()
		}
		descriptors.files = nil
	}
}

// start checkpoints the log beside the applier from now on.
func (f *flusher) start(s *Store) {
	ctx, stop := context.WithCancel(context.Background())
	f.stop = func() { stop(); f.running.Wait() }
	committed := s.Committed.Next()
	f.running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-committed:
				committed = s.Committed.Next()
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(flushPace):
				f.checkpoint(ctx, s)
			}
		}
	})
}

func (f *flusher) checkpoint(ctx context.Context, s *Store) {
	writer, reader := s.pools(hubSchema)
	var busy, logged, moved int
	if reader.QueryRowContext(ctx, "PRAGMA wal_checkpoint(NOOP)").Scan(&busy, &logged, &moved) != nil || logged-moved < checkpointPages {
		return
	}
	defer f.trickle(0)()
	_, _ = reader.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
	_ = f.file.Sync()
	// The log starts afresh only if nothing is added while its last pages move, so those go between two commits.
	_, _ = writer.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
}

// trickle syncs the log and the database again and again, from a while on until it is stopped. Left to SQLite, a bulk
// load reaches the disk all at once, and every acknowledgement waits behind it. A nil flusher does nothing.
func (f *flusher) trickle(after time.Duration) (stop func()) {
	if f == nil {
		return func() {}
	}
	ctx, stop := context.WithCancel(context.Background())
	time.AfterFunc(after, func() {
		for ; ctx.Err() == nil; time.Sleep(flushPace / 5) {
			// SQLite holds no lock on the log.
			if log, err := os.Open(f.file.Name() + "-wal"); err == nil {
				_, _ = log.Sync(), log.Close()
			}
			_ = f.file.Sync()
		}
	})
	return stop
}
