package store

import (
	"strconv"
	"testing"
)

// TestManyLocksAtOnce holds more than a PostgreSQL server has connections by default.
func TestManyLocksAtOnce(t *testing.T) {
	conform(t, func(t *testing.T, open func() (*Store, error)) {
		own, other := must(open()), must(open())
		var locks []*Lock
		for i := range 150 {
			locks = append(locks, must(own.Lock(ctx, strconv.Itoa(i))))
		}
		for i, lock := range locks {
			name := strconv.Itoa(i)
			if lock.Err() != nil || must(own.TryLock(ctx, name)) != nil || must(other.TryLock(ctx, name)) != nil {
				t.Fatalf("lock %d is lost, or held twice", i)
			}
			lock.Release()
			next := must(other.TryLock(ctx, name))
			if next == nil {
				t.Fatalf("lock %d was not released", i)
			}
			next.Release()
		}
	})
}
