package store

import (
	"context"
	"database/sql"

	"gorm.io/gorm"
)

// The Inbox holds deliveries, stewards' requests, tokens and the audit log. Each write is durable when it returns.
type Inbox struct {
	db *gorm.DB
	// signIns is a pool apart that only reads, so that no request waits behind writes for its token or its load.
	signIns *gorm.DB
	store   *Store
}

// A Status says how far a delivery or an act has come.
type Status string

// The statuses.
const (
	// Pending is acknowledged and waits for the applier.
	Pending Status = "pending"
	// Held waits for a person: a load for its release, an act for its approval.
	Held    Status = "held"
	Refused Status = "refused"
	Applied Status = "applied"
	// Discarded is a load, or an act, that a person turned down.
	Discarded Status = "discarded"
)

// read runs a query that every push needs past gorm, and without the context that SQLite's driver would watch with a
// goroutine. Both databases take $1 for an argument.
func (i Inbox) read(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := i.signIns.ConnPool.QueryContext(context.WithoutCancel(ctx), query, args...)
	return each(rows, err, scan)
}
