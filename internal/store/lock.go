package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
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

const (
	advisoryKey = "hashtextextended(current_schema() || ' ' || $1, 0)"
	// lockWatch is how often a holder checks that its connection stands.
	lockWatch = time.Second
)

func advisoryLocks(pool *sql.DB) func(context.Context, string) (*Lock, error) {
	return func(ctx context.Context, name string) (*Lock, error) {
		conn, err := pool.Conn(ctx)
		if err != nil {
			return nil, err
		}
		// A connection that may still hold the lock must not go back to the pool.
		leave := func(err error) {
			if err != nil {
				_ = conn.Raw(func(any) error { return driver.ErrBadConn })
			}
			_ = conn.Close()
		}
		var locked bool
		if err := conn.QueryRowContext(ctx, "SELECT pg_try_advisory_lock("+advisoryKey+")", name).Scan(&locked); !locked {
			leave(err)
			return nil, err
		}
		held, lose := context.WithCancelCause(ctx)
		run := func(statement string, args ...any) error {
			brief, cancel := context.WithTimeout(context.Background(), 10*lockWatch)
			defer cancel()
			_, err := conn.ExecContext(brief, statement, args...)
			return err
		}
		release, released := make(chan struct{}), make(chan struct{})
		go func() {
			defer close(released)
			for {
				select {
				case <-release:
					leave(run("SELECT pg_advisory_unlock("+advisoryKey+")", name))
					return
				case <-time.After(lockWatch):
					if err := run("SELECT 1"); err != nil {
						lose(fmt.Errorf("the lock %s was lost: %w", name, err))
						leave(err)
						return
					}
				}
			}
		}()
		return &Lock{held, func() { close(release); <-released; lose(nil) }}, nil
	}
}
