package store

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"
)

// A grouper gives the inbox's writes that come while one commit is under way a single next commit, and so a single wait
// for the disk.
type grouper struct {
	mutex   sync.Mutex
	waiting []*member
	running bool
}

type member struct {
	write func(*group) error
	done  chan error
}

// A group is one transaction of the inbox. It holds the audit log's head, so no other group runs in any process.
type group struct {
	*Tx
	last AuditEntry
	// These are stored at its end, with a statement for each table.
	entries []AuditEntry
	small   []*SmallFile
	idocs   []fedIDoc
}

// groupTimeout ends a commit that a database which has gone away would leave hanging.
const groupTimeout = time.Minute

// together makes a write durable, or returns an error. It waits even if its caller gives up, so that the outcome is known.
func (i Inbox) together(write func(*group) error) error {
	g, m := &i.store.grouper, &member{write, make(chan error, 1)}
	g.mutex.Lock()
	if g.waiting = append(g.waiting, m); !g.running {
		g.running = true
		go i.commitGroups()
	}
	g.mutex.Unlock()
	return <-m.done
}

func (i Inbox) commitGroups() {
	for g := &i.store.grouper; ; {
		g.mutex.Lock()
		members := g.waiting
		g.waiting, g.running = nil, len(members) > 0
		g.mutex.Unlock()
		if len(members) == 0 {
			return
		}
		err := i.commitGroup(members)
		for _, m := range members {
			if err != nil && len(members) > 1 {
				// One write that the database refuses must not fail the others.
				m.done <- i.commitGroup([]*member{m})
			} else {
				m.done <- err
			}
		}
	}
}

func (i Inbox) commitGroup(members []*member) error {
	ctx, cancel := context.WithTimeout(context.Background(), groupTimeout)
	defer cancel()
	pool, err := i.store.Inbox.db.DB()
	if err != nil {
		return err
	}
	tx, err := pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	g := &group{Tx: &Tx{sql: tx, store: i.store, ctx: context.Background()}}
	defer g.Close()
	if err := tx.QueryRow("UPDATE audit_head SET id = id RETURNING id, hash").Scan(&g.last.ID, &g.last.Hash); err != nil {
		return err
	}
	for _, m := range members {
		if err := m.write(g); err != nil {
			return err
		}
	}
	if err := cmp.Or(g.saveSmall(), g.saveIDocs()); err != nil {
		return err
	}
	if err := g.saveEntries(); err != nil {
		return fmt.Errorf("the audit log: %w", err)
	}
	return tx.Commit()
}

func (g *group) audit(e AuditEntry) {
	e.follow(&g.last)
	g.last, g.entries = e, append(g.entries, e)
}

func (g *group) saveEntries() error {
	if g.entries == nil {
		return nil
	}
	err := write(g.Tx, "INSERT INTO audit_entries (id, made_at, subject, via, event, object, detail, hash) VALUES ...", 8, g.entries,
		func(args []any, e AuditEntry) []any {
			return append(args, e.ID, e.MadeAt, e.Subject, e.Via, e.Event, e.Object, e.Detail, e.Hash)
		})
	if err != nil {
		return err
	}
	return g.run("UPDATE audit_head SET id = ?, hash = ?", g.last.ID, g.last.Hash)
}

// run runs a statement whose arguments are marked with ?.
func (t *Tx) run(statement string, args ...any) error { return t.execute(t.bind(statement), args) }
