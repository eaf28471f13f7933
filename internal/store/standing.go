package store

import (
	"context"
	"math"

	"github.com/nayose-mdm/nayose/internal/feed"
)

// Forever is the source's time that no load is after.
const Forever = math.MaxInt64

// StandingLoads returns a feed's loads that are not undone, from one source's time to another, newest first. A limit of
// -1 is none.
func (t *Tx) StandingLoads(name string, from, to int64, limit int) ([]feed.Past, error) {
	return all[feed.Past](t.db.Table("loads").Select("id, file, hash, source_time, records").
		Where("feed = ? AND source_time BETWEEN ? AND ? AND NOT undone", name, from, to).Order("source_time DESC, id DESC").Limit(limit))
}

// FirstLoad returns a feed's standing load of the earliest source's time, or nil.
func (t *Tx) FirstLoad(name string) (*Load, error) {
	return first[Load](t.db.Where("feed = ? AND NOT undone", name).Order("source_time"))
}

// LastLoad returns the standing load of a feed that came last, or nil.
func (t *Tx) LastLoad(name string) (*Load, error) {
	return first[Load](t.db.Where("feed = ? AND NOT undone", name).Order("id DESC"))
}

// newestReceipts is how far back ReceivedAfter looks: over ten seconds of the fastest stream.
const newestReceipts = 50_000

// ReceivedAfter reports whether one of the newest deliveries came after a time, for a feed or from a sender.
func (i Inbox) ReceivedAfter(ctx context.Context, at int64, name, sender string) (came bool, err error) {
	err = i.signIns.WithContext(ctx).Raw(`SELECT EXISTS (SELECT 1 FROM receipts WHERE id > (SELECT max(id) FROM receipts) - ?
		AND received_at > ? AND (feed = ? OR sender = ?))`, newestReceipts, at, name, sender).Scan(&came).Error
	return came, err
}
