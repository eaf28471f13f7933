package store

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"time"

	"gorm.io/gorm"
)

// CheckFormat returns an error unless both databases answer, and have the format that this program writes.
func (s *Store) CheckFormat(ctx context.Context) error {
	format, err := s.format(ctx)
	if err == nil && !maps.Equal(format, Newest()) {
		return fmt.Errorf("the hub has gone back to the format %s; restart this program, which writes %s", format, Newest())
	}
	return err
}

// CheckWritable commits a write that changes nothing, by the path that every acknowledgement takes.
func (i Inbox) CheckWritable() error { return i.together(func(*group) error { return nil }) }

// PoolStats describes each pool of connections, by what it is for.
func (s *Store) PoolStats() map[string]sql.DBStats {
	stats := map[string]sql.DBStats{}
	for name, db := range map[string]*gorm.DB{
		"inbox_write": s.Inbox.db, "inbox_read": s.Inbox.signIns, "hub_write": s.writer, "hub_read": s.reader, "jobs": s.jobs, "locks": s.locks,
	} {
		if db != nil {
			stats[name] = db.ConnPool.(*sql.DB).Stats()
		}
	}
	return stats
}

// PendingSince returns when the next of a feed's pending deliveries was received, or zero if it has none.
func (i Inbox) PendingSince(ctx context.Context, feed string) (time.Time, error) {
	next, err := i.Pending(ctx, feed, 1)
	if len(next) == 0 {
		return time.Time{}, err
	}
	return time.Unix(next[0].ReceivedAt, 0), err
}

// CountHeldActs counts the acts that wait for approval.
func (i Inbox) CountHeldActs(ctx context.Context) (n int64, err error) {
	err = i.signIns.WithContext(ctx).Table("acts").Where("status = ?", Held).Count(&n).Error
	return n, err
}

// CountDoubts counts an entity's review queue.
func (t *Tx) CountDoubts(entity string) (n int64, err error) {
	err = t.db.Table("doubts").Where("entity = ?", entity).Count(&n).Error
	return n, err
}
