package store

import (
	"context"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
)

// An Upsert is what a delivery of one record asks beyond being applied. It is kept with the receipt, so that whoever
// resumes the load checks the same things.
type Upsert struct {
	Key model.RecordKey
	Conditions
	// Subject sent it. The conditions are about what it may see, which is everything if it is the Owner.
	Subject access.Subject
	Owner   bool
	// Unmet is the kind of condition for which it was turned down.
	Unmet Unmet
}

// Conditions must hold at the moment when an upsert is applied.
type Conditions struct {
	// IfMatch and IfNoneMatch are as in HTTP: blank, "*", or ETags with commas between them.
	IfMatch, IfNoneMatch string
	// RefuseMatches turns down a new key whose values match an existing record.
	RefuseMatches bool
}

// An Unmet is a kind of condition that failed.
type Unmet string

// The kinds.
const (
	UnmetETag  Unmet = "etag"
	UnmetMatch Unmet = "match"
)

// TurnDown discards an upsert whose condition failed. Its sender is told, so no report lists it as missing.
func (i Inbox) TurnDown(ctx context.Context, r *Receipt, unmet Unmet, cause string) error {
	r.Status, r.Cause, r.Upsert.Unmet = Discarded, printable(cause), unmet
	return i.db.WithContext(ctx).Model(r).Select("status", "cause", "upsert").Updates(r).Error
}
