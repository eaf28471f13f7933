package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"gorm.io/gorm"
)

// An AuditEntry is one link of the audit log's chain. IDs count from 1 with no gaps.
type AuditEntry struct {
	ID int64
	// MadeAt is in Unix seconds.
	MadeAt int64
	// Via is how the subject signed in.
	Subject, Via          string
	Event, Object, Detail string
	Hash                  string
}

// Sum returns the hash that the entry must have, given that of the one before. The first follows a blank one.
func (e *AuditEntry) Sum(previous string) string {
	hash := sha256.New()
	for _, field := range []string{previous, fmt.Sprint(e.ID), fmt.Sprint(e.MadeAt), e.Subject, e.Via, e.Event, e.Object, e.Detail} {
		fmt.Fprintf(hash, "%d:%s,", len(field), field)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// follow makes the entry the next link after another.
func (e *AuditEntry) follow(last *AuditEntry) {
	e.ID, e.MadeAt, e.Subject, e.Object, e.Detail = last.ID+1, time.Now().Unix(), printable(e.Subject), printable(e.Object), printable(e.Detail)
	e.Hash = e.Sum(last.Hash)
}

// Audited makes a write and appends the entry that it returns, both or neither. The write returns nil if it changed nothing.
func (i Inbox) Audited(ctx context.Context, write func(Inbox) (*AuditEntry, error)) error {
	return i.db.WithContext(ctx).Transaction(func(db *gorm.DB) error {
		within := i
		within.db = db
		e, err := write(within)
		if e == nil || err != nil {
			return err
		}
		// The head stays locked until commit, which makes one chain of what all processes append.
		var last AuditEntry
		if err := db.Raw("UPDATE audit_head SET id = id + 1 RETURNING id - 1, hash").Row().Scan(&last.ID, &last.Hash); err != nil {
			return err
		}
		e.follow(&last)
		if err := db.Create(e).Error; err != nil {
			return err
		}
		return db.Exec("UPDATE audit_head SET hash = ?", e.Hash).Error
	})
}

// Audit appends an entry.
func (i Inbox) Audit(ctx context.Context, e *AuditEntry) error {
	return i.Audited(ctx, func(Inbox) (*AuditEntry, error) { return e, nil })
}

// AuditHead returns the ID and hash of the last entry that was appended.
func (i Inbox) AuditHead(ctx context.Context) (id int64, hash string, err error) {
	err = i.db.WithContext(ctx).Raw("SELECT id, hash FROM audit_head").Row().Scan(&id, &hash)
	return id, hash, err
}

// An AuditFilter picks entries. Zero fields pick all.
type AuditFilter struct {
	Subject, Event, Object string
	Before                 int64
	Limit                  int
}

// AuditEntries returns entries, newest first.
func (i Inbox) AuditEntries(ctx context.Context, filter AuditFilter) ([]*AuditEntry, error) {
	query := i.db.WithContext(ctx).Order("id DESC").Limit(filter.Limit).
		Where(&AuditEntry{Subject: printable(filter.Subject), Event: filter.Event, Object: printable(filter.Object)})
	if filter.Before != 0 {
		query = query.Where("id < ?", filter.Before)
	}
	return all[*AuditEntry](query)
}

// AuditEntriesAfter returns up to limit entries, oldest first.
func (i Inbox) AuditEntriesAfter(ctx context.Context, id int64, limit int) ([]*AuditEntry, error) {
	return all[*AuditEntry](i.db.WithContext(ctx).Where("id > ?", id).Order("id").Limit(limit))
}
