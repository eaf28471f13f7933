package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// readyPatience is how long the databases and the blob store have to answer.
	readyPatience = 3 * time.Second
	// readyRest is how long an answer stands. Anyone may ask, so asking must not be a way to load the database.
	readyRest = 500 * time.Millisecond
	// probeKey names an empty blob.
	probeKey = "probe"
)

var (
	errStopping   = errors.New("it is stopping")
	errUnanswered = fmt.Errorf("the databases and the blob store did not answer within %v", readyPatience)
)

type readiness struct {
	stopping, passed atomic.Bool

	mutex sync.Mutex
	// last stands until stale.
	last  error
	stale time.Time
	// answer is that of a check which has outlasted its patience. No other starts meanwhile.
	answer chan error
}

// Withdraw makes the hub unready for good, as the first step of stopping. It goes on working.
func (h *Hub) Withdraw() {
	h.monitoring.readiness.stopping.Store(true)
	h.monitoring.readiness.passed.Store(false)
}

// Ready returns an error unless this process could take a delivery now. It logs each change of the answer, with its cause.
func (h *Hub) Ready(ctx context.Context) error {
	r := &h.monitoring.readiness
	if r.stopping.Load() {
		return errStopping
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if time.Now().Before(r.stale) {
		return r.last
	}
	if r.answer == nil {
		r.answer = make(chan error, 1)
		go func(answer chan<- error) { answer <- h.checkReady(context.WithoutCancel(ctx)) }(r.answer)
	}
	err := errUnanswered
	select {
	case err = <-r.answer:
		r.answer = nil
	case <-time.After(readyPatience):
	}
	if err == nil && r.last != nil {
		slog.Info("ready again")
	} else if err != nil && (r.last == nil || r.last.Error() != err.Error()) {
		slog.Error("not ready", "error", err)
	}
	r.last, r.stale = err, time.Now().Add(readyRest)
	r.passed.Store(err == nil && !r.stopping.Load())
	return err
}

func (h *Hub) checkReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyPatience)
	defer cancel()
	if err := h.store.CheckFormat(ctx); err != nil {
		return err
	}
	if _, err := h.store.InForce(ctx); err != nil {
		return fmt.Errorf("the configuration cannot be read: %w", err)
	}
	if err := h.store.Inbox.CheckWritable(); err != nil {
		return fmt.Errorf("the database takes no writes: %w", err)
	}
	// A folder or a bucket that has gone looks like one that lacks the blob, until something is stored in it.
	_, err := h.blobs.Stat(probeKey)
	if errors.Is(err, fs.ErrNotExist) {
		err = h.blobs.Put(func(io.Writer) (string, error) { return probeKey, nil })
	}
	if err != nil {
		return fmt.Errorf("the blob store: %w", err)
	}
	return nil
}
