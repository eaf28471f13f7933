package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
)

// The Inbox holds deliveries, stewards' requests, tokens and the audit log. Each write is durable when it returns.
type Inbox struct {
	db *gorm.DB
	// signIns is a pool apart, so that no request waits behind writes for its token to be looked up.
	signIns *gorm.DB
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

// A Receipt is a delivery whose bytes are in the blob store.
type Receipt struct {
	ID         model.LoadID
	Feed, File string
	// SourceTime is in Unix seconds. Sequence orders two files of the same time: it is when the file was last modified.
	SourceTime, Sequence int64
	// Hash is the SHA-256 of the bytes, in hex.
	Hash string
	Size int64
	// SealedCause is the encrypted cause for which Cause stands in, if the feed tokenises.
	SealedCause []byte
	// Control is the text of the control file.
	Control    string
	Sender     string
	ReceivedAt int64
	Status     Status
	Cause      string
	// Request, unless blank, alone tells one upsert from another, since the same bytes may rightly come twice in a second.
	Request string
	// Upsert is nil for a file.
	Upsert *Upsert `gorm:"serializer:json"`
}

// Receive records a delivery, and returns the one receipt of its feed, time and content. One that was refused is
// pending again under its new name and control file, since either may be what was mended; one that was discarded, only
// if either differs. An upsert has the one receipt of its request, which stays as it is.
func (i Inbox) Receive(ctx context.Context, r Receipt) (*Receipt, error) {
	r.Status, r.ReceivedAt = Pending, time.Now().Unix()
	err := i.db.WithContext(ctx).Transaction(func(db *gorm.DB) error {
		find := func() (*Receipt, error) {
			if r.Request != "" {
				return first[Receipt](db.Where("request = ? AND request <> ''", r.Request))
			}
			return first[Receipt](db.Where("feed = ? AND source_time = ? AND hash = ? AND request = ''", r.Feed, r.SourceTime, r.Hash))
		}
		known, err := find()
		if err == nil && known == nil {
			if err = db.Clauses(clause.OnConflict{DoNothing: true}).Create(&r).Error; err == nil {
				known, err = find()
			}
		}
		if err != nil {
			return err
		}
		if r.Request == "" && (known.Status == Refused || known.Status == Discarded && (known.File != r.File || known.Control != r.Control)) {
			r.ID = known.ID
			return db.Save(&r).Error
		}
		r = *known
		return nil
	})
	return &r, err
}

// Settle records what became of a delivery. An applied one stays so.
func (i Inbox) Settle(ctx context.Context, id model.LoadID, status Status, cause string) error {
	return i.db.WithContext(ctx).Exec("UPDATE receipts SET status = ?, cause = ? WHERE id = ? AND status <> ?", status, printable(cause), id, Applied).Error
}

// Receipt returns one receipt, or nil.
func (i Inbox) Receipt(ctx context.Context, id model.LoadID) (*Receipt, error) {
	return first[Receipt](i.db.WithContext(ctx).Where("id = ?", id))
}

// A ReceiptFilter picks receipts. A zero field picks all, but Feeds must list what is wanted unless AllFeeds is set.
type ReceiptFilter struct {
	AllFeeds bool
	Feeds    []string
	Statuses []Status
	Before   model.LoadID
	Limit    int
}

// Receipts returns receipts, newest first.
func (i Inbox) Receipts(ctx context.Context, filter ReceiptFilter) ([]*Receipt, error) {
	query := i.db.WithContext(ctx).Order("id DESC")
	if !filter.AllFeeds {
		query = query.Where("feed IN ?", filter.Feeds)
	}
	if filter.Statuses != nil {
		query = query.Where("status IN ?", filter.Statuses)
	}
	if filter.Before != 0 {
		query = query.Where("id < ?", filter.Before)
	}
	if filter.Limit != 0 {
		query = query.Limit(filter.Limit)
	}
	return all[*Receipt](query)
}

// A Token is a bearer token, of which only the hash is kept. Times are Unix seconds, and zero is never.
type Token struct {
	Name      string `gorm:"primaryKey"`
	Hash      string
	Claims    access.Claims `gorm:"serializer:json"`
	CreatedAt int64
	ExpiresAt int64
	RevokedAt int64
}

// AddToken stores a token. A name is never used twice, because acts are recorded under it.
func (i Inbox) AddToken(ctx context.Context, token *Token) error {
	result := i.db.WithContext(ctx).Clauses(clause.OnConflict{DoNothing: true}).Create(token)
	if result.Error == nil && result.RowsAffected == 0 {
		return fmt.Errorf("there is already a token named %q; choose another name", token.Name)
	}
	return result.Error
}

// Token returns the token with a hash, or nil. Every request asks, so it goes past gorm to a statement that both drivers
// keep prepared, and without the context that SQLite's would watch with a goroutine.
func (i Inbox) Token(ctx context.Context, hash string) (*Token, error) {
	t, claims := &Token{Hash: hash}, []byte(nil)
	err := i.signIns.ConnPool.QueryRowContext(context.WithoutCancel(ctx), "SELECT name, claims, created_at, expires_at, revoked_at FROM tokens WHERE hash = $1", hash).
		Scan(&t.Name, &claims, &t.CreatedAt, &t.ExpiresAt, &t.RevokedAt)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil || len(claims) == 0 {
		return t, err
	}
	return t, json.Unmarshal(claims, &t.Claims)
}

// Tokens returns all tokens by name.
func (i Inbox) Tokens(ctx context.Context) ([]*Token, error) {
	return all[*Token](i.db.WithContext(ctx).Order("name"))
}

// RevokeToken ends a token, and reports whether there was one to end.
func (i Inbox) RevokeToken(ctx context.Context, name string) (bool, error) {
	result := i.db.WithContext(ctx).Exec("UPDATE tokens SET revoked_at = ? WHERE name = ? AND revoked_at = 0", time.Now().Unix(), name)
	return result.RowsAffected > 0, result.Error
}
