package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm/clause"

	"github.com/nayose-mdm/nayose/domain/access"
)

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
