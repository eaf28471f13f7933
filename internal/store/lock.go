package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// A Lock is held by one goroutine of one process among all that share the store. It ends with its process.
type Lock struct {
	// Context ends if the lock is lost, as when PostgreSQL restarts. For a moment another may then hold it too.
	context.Context
	Release func()
}

// TryLock returns nil if another holds the lock.
func (s *Store) TryLock(ctx context.Context, name string) (*Lock, error) { return s.tryLock(ctx, name) }

// Lock waits for a lock.
func (s *Store) Lock(ctx context.Context, name string) (*Lock, error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		if lock, err := s.tryLock(ctx, name); lock != nil || err != nil {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func fileLocks(dir string) func(context.Context, string) (*Lock, error) {
	return func(ctx context.Context, name string) (*Lock, error) {
		file := flock.New(filepath.Join(dir, fmt.Sprintf(".%.12x.lock", sha256.Sum256([]byte(name)))))
		locked, err := file.TryLock()
		if locked {
			// Its last holder may have removed the file after this process opened it.
			held, _ := file.Stat()
			named, _ := os.Stat(file.Path())
			locked = os.SameFile(held, named)
		}
		if !locked {
			return nil, errors.Join(err, file.Close())
		}
		return &Lock{ctx, func() { _, _ = os.Remove(file.Path()), file.Close() }}, nil
	}
}
