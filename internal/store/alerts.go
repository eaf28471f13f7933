package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// An Alert is one trouble. A topic has at most one that is not resolved. Times are Unix seconds, and zero is not yet.
type Alert struct {
	ID                  int64
	Topic, Source, Feed string
	LoadID              model.LoadID
	Step                string
	Priority            feed.Priority
	// Detail can quote a file.
	Message, Detail string
	// Times counts how often it was raised.
	Times, RaisedAt, LastAt int64
	AcknowledgedAt          int64
	AcknowledgedBy          string
	ResolvedAt              int64
}

// RaiseAlert opens an alert, or counts it into its topic's open one. Told has its channels, each with when it was told.
func (i Inbox) RaiseAlert(ctx context.Context, a *Alert, told map[string]int64) error {
	return i.db.WithContext(ctx).Transaction(func(db *gorm.DB) error {
		var id int64
		err := db.Raw(`INSERT INTO alerts (topic, source, feed, load_id, step, priority, message, detail, times, raised_at, last_at,
				acknowledged_at, acknowledged_by, resolved_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, '', 0)
			ON CONFLICT (topic) WHERE resolved_at = 0 DO UPDATE SET step = excluded.step, priority = excluded.priority,
				message = excluded.message, detail = excluded.detail, times = alerts.times + excluded.times, last_at = excluded.last_at
			RETURNING id`,
			printable(a.Topic), a.Source, a.Feed, a.LoadID, a.Step, a.Priority, printable(a.Message), printable(a.Detail), a.Times, a.RaisedAt, a.LastAt,
		).Scan(&id).Error
		for channel, at := range told {
			if err == nil {
				err = db.Exec("INSERT INTO alert_routes VALUES (?, ?, ?) ON CONFLICT DO NOTHING", channel, id, at).Error
			}
		}
		return err
	})
}

// ResolveAlert ends a topic's open alert, and reports whether there was one. If there is none, it only reads an index.
func (i Inbox) ResolveAlert(ctx context.Context, topic string, at int64) (bool, error) {
	var id int64
	err := i.signIns.ConnPool.QueryRowContext(ctx, "SELECT id FROM alerts WHERE topic = $1 AND resolved_at = 0", printable(topic)).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	result := i.db.WithContext(ctx).Exec("UPDATE alerts SET resolved_at = ? WHERE id = ? AND resolved_at = 0", at, id)
	return result.RowsAffected > 0, result.Error
}

// AcknowledgeAlert records who sees to an open alert, and reports whether nobody had.
func (i Inbox) AcknowledgeAlert(ctx context.Context, id int64, by string) (bool, error) {
	result := i.db.WithContext(ctx).Exec("UPDATE alerts SET acknowledged_at = ?, acknowledged_by = ? WHERE id = ? AND acknowledged_at = 0 AND resolved_at = 0",
		time.Now().Unix(), printable(by), id)
	return result.RowsAffected > 0, result.Error
}

// An AlertFilter picks alerts. Zero fields pick all that are open.
type AlertFilter struct {
	// All picks resolved alerts too.
	All                bool
	Source, Feed, Step string
	Priority           feed.Priority
	Before             int64
	Limit              int
}

// Alerts returns alerts, newest first.
func (i Inbox) Alerts(ctx context.Context, filter AlertFilter) ([]*Alert, error) {
	query := i.signIns.WithContext(ctx).Order("id DESC").
		Where(&Alert{Source: printable(filter.Source), Feed: printable(filter.Feed), Step: printable(filter.Step), Priority: filter.Priority})
	if !filter.All {
		query = query.Where("resolved_at = 0")
	}
	if filter.Before != 0 {
		query = query.Where("id < ?", filter.Before)
	}
	if filter.Limit != 0 {
		query = query.Limit(filter.Limit)
	}
	return all[*Alert](query)
}

// Alert returns one alert, or nil.
func (i Inbox) Alert(ctx context.Context, id int64) (*Alert, error) {
	return first[Alert](i.signIns.WithContext(ctx).Where("id = ?", id))
}

// RouteAlerts makes sure that a channel will be told of some alerts, as long as they are open.
func (i Inbox) RouteAlerts(ctx context.Context, channel string, ids []int64) error {
	return i.db.WithContext(ctx).Exec(`INSERT INTO alert_routes SELECT CAST(? AS TEXT), id, 0 FROM alerts WHERE id IN ? AND resolved_at = 0
		ON CONFLICT DO NOTHING`, channel, ids).Error
}

// An Untold alert is one that a channel is due to hear of.
type Untold struct {
	Alert
	// ToldAt is when the channel last did.
	ToldAt int64
}

// UntoldAlerts returns, oldest first, a channel's alerts that are new or resolved, and those that nobody has
// acknowledged and that it was last told of by a time.
func (i Inbox) UntoldAlerts(ctx context.Context, channel string, remindBy int64, limit int) (untold []Untold, err error) {
	err = i.signIns.WithContext(ctx).Raw(`SELECT a.*, r.told_at FROM alert_routes r JOIN alerts a ON a.id = r.alert_id
		WHERE r.channel = ? AND (r.told_at = 0 OR a.resolved_at > 0 OR a.acknowledged_at = 0 AND r.told_at <= ?)
		ORDER BY r.alert_id LIMIT ?`, channel, remindBy, limit).Scan(&untold).Error
	return untold, err
}

// NoteTold records that a channel has heard of alerts as they then were.
func (i Inbox) NoteTold(ctx context.Context, channel string, told []Untold) error {
	var open, resolved []int64
	for _, a := range told {
		if a.ResolvedAt == 0 {
			open = append(open, a.ID)
		} else {
			resolved = append(resolved, a.ID)
		}
	}
	return i.db.WithContext(ctx).Transaction(func(db *gorm.DB) error {
		if err := db.Exec("UPDATE alert_routes SET told_at = ? WHERE channel = ? AND alert_id IN ?", time.Now().Unix(), channel, open).Error; err != nil {
			return err
		}
		return db.Exec("DELETE FROM alert_routes WHERE channel = ? AND alert_id IN ?", channel, resolved).Error
	})
}

// PruneAlerts forgets what was left for any but the given channels, and the alerts that were resolved before a time and
// that no channel waits for.
func (i Inbox) PruneAlerts(ctx context.Context, channels []string, before time.Time) error {
	// SQL has no empty list, and no channel has a blank name.
	if err := i.db.WithContext(ctx).Exec("DELETE FROM alert_routes WHERE channel NOT IN ?", append([]string{""}, channels...)).Error; err != nil {
		return err
	}
	return i.db.WithContext(ctx).Exec("DELETE FROM alerts WHERE resolved_at BETWEEN 1 AND ? AND id NOT IN (SELECT alert_id FROM alert_routes)", before.Unix()).Error
}
