package store

import (
	"context"
	"sync"
	"time"
)

// A Signal wakes those in this process who wait for something to happen. Its zero value is ready.
type Signal struct {
	mutex sync.Mutex
	next  chan struct{}
}

// Next returns a channel that is closed at the next Raise. Take it before looking, and nothing is missed.
func (s *Signal) Next() <-chan struct{} {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Raise wakes all who wait.
func (s *Signal) Raise() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// Poll is how soon a process notices what another has written.
const Poll = 200 * time.Millisecond

// Wait returns when a signal comes or it is time to look for other processes' writes, with ctx's error if it has ended.
func Wait(ctx context.Context, signal <-chan struct{}) error {
	select {
	case <-ctx.Done():
	case <-signal:
	case <-time.After(Poll):
	}
	return ctx.Err()
}
