package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"time"
)

const (
	advisoryKey = "hashtextextended(current_schema() || ' ' || $1, 0)"
	// lockWatch is how often a holder checks that its connection stands, and lockPatience how long it waits for an answer.
	lockWatch, lockPatience = time.Second, 10 * time.Second
)

// A keyring holds all of a process's PostgreSQL locks on one connection, since a hub has one for every subscriber and
// watched place, and a server has few connections.
type keyring struct {
	pool *sql.DB
	// inUse has room for the one goroutine that may touch the rest.
	inUse chan struct{}
	// conn is nil while no lock is held. PostgreSQL would grant it the same lock twice, so held rules within the process.
	conn *sql.Conn
	held map[string]context.CancelCauseFunc
}

func advisoryLocks(pool *sql.DB) func(context.Context, string) (*Lock, error) {
	return (&keyring{pool: pool, inUse: make(chan struct{}, 1), held: map[string]context.CancelCauseFunc{}}).try
}

func (k *keyring) try(ctx context.Context, name string) (_ *Lock, err error) {
	waiting, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	select {
	case k.inUse <- struct{}{}:
	case <-waiting.Done():
		return nil, waiting.Err()
	}
	defer k.leave()
	if k.held[name] != nil {
		return nil, nil
	}
	fresh := k.conn == nil
	if fresh {
		if k.conn, err = k.pool.Conn(waiting); err != nil {
			return nil, err
		}
	}
	if locked, err := k.ask("SELECT pg_try_advisory_lock("+advisoryKey+")", name); !locked {
		return nil, err
	}
	conn := k.conn
	if fresh {
		time.AfterFunc(lockWatch, func() { k.watch(conn) })
	}
	held, lose := context.WithCancelCause(ctx)
	k.held[name] = lose
	return &Lock{held, func() {
		k.inUse <- struct{}{}
		defer k.leave()
		if lose(nil); k.conn == conn {
			delete(k.held, name)
			_, _ = k.ask("SELECT pg_advisory_unlock("+advisoryKey+")", name) // A failure ends the connection, and so the lock.
		}
	}}, nil
}

func (k *keyring) watch(conn *sql.Conn) {
	k.inUse <- struct{}{}
	defer k.leave()
	if k.conn != conn {
		return
	}
	if stands, _ := k.ask("SELECT true"); stands {
		time.AfterFunc(lockWatch, func() { k.watch(conn) })
	}
}

// ask takes no caller's context, whose end would break the connection for all. If it fails, every lock is lost.
func (k *keyring) ask(query string, args ...any) (answer bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	if err = k.conn.QueryRowContext(ctx, query, args...).Scan(&answer); err != nil {
		for name, lose := range k.held {
			lose(fmt.Errorf("the lock %s was lost: %w", name, err))
		}
		clear(k.held)
		// A connection that may still hold locks must not go back to the pool.
		_ = k.conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	return answer, err
}

func (k *keyring) leave() {
	if k.conn != nil && len(k.held) == 0 {
		_ = k.conn.Close()
		k.conn = nil
	}
	<-k.inUse
}
