package store

import (
	"context"
	"time"
)

// A Session is one sign-in to the console, of whose secret only the hash is kept.
type Session struct {
	Hash string `gorm:"primaryKey"`
	// Token is the hash of a hub token. Without one, Payload is the JSON of the ID token that Provider gave as Issuer.
	Token                     string
	Provider, Issuer, Payload string
	// ExpiresAt is in Unix seconds.
	ExpiresAt int64
}

// AddSession stores a session, and removes those that have expired.
func (i Inbox) AddSession(ctx context.Context, s *Session) error {
	if err := i.db.WithContext(ctx).Exec("DELETE FROM sessions WHERE expires_at <= ?", time.Now().Unix()).Error; err != nil {
		return err
	}
	return i.db.WithContext(ctx).Create(s).Error
}

// Session returns the session that has a hash, or nil if there is none or it has expired.
func (i Inbox) Session(ctx context.Context, hash string) (*Session, error) {
	return first[Session](i.signIns.WithContext(ctx).Where("hash = ? AND expires_at > ?", hash, time.Now().Unix()))
}

// EndSession removes a session.
func (i Inbox) EndSession(ctx context.Context, hash string) error {
	return i.db.WithContext(ctx).Exec("DELETE FROM sessions WHERE hash = ?", hash).Error
}
