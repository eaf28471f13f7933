package store

import (
	"context"
	"time"

	"gorm.io/gorm/clause"
)

type schedule struct {
	Name      string `gorm:"primaryKey"`
	StartedAt int64
}

// Schedules returns when each recurring job was last started.
func (i Inbox) Schedules(ctx context.Context) (map[string]time.Time, error) {
	rows, err := all[schedule](i.signIns.WithContext(ctx))
	started := make(map[string]time.Time, len(rows))
	for _, row := range rows {
		started[row.Name] = time.Unix(row.StartedAt, 0)
	}
	return started, err
}

// NoteStart records that a recurring job was started.
func (i Inbox) NoteStart(ctx context.Context, name string, at time.Time) error {
	return i.db.WithContext(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&schedule{name, at.Unix()}).Error
}
