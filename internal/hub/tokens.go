package hub

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"regexp"
	"time"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Token is what is known of a bearer token, which is not its secret. A zero time is never.
type Token struct {
	Name                      string
	Claims                    access.Claims
	Created, Expires, Revoked time.Time
}

// A secret has 130 random bits, so a fast hash is enough to keep it.
func hashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

const secretPrefix = "nys_"

// A name has no colon, which sets it apart from those that other ways of signing in give.
var tokenName = regexp.MustCompile(`^[\pL\pN][\pL\pN._@-]{0,99}$`)

// CreateToken returns a new token's secret, which is not kept. A lifetime of zero never ends.
func (c *Caller) CreateToken(ctx context.Context, name string, claims access.Claims, lifetime time.Duration) (string, error) {
	_, stored, err := c.enterAsOperator(ctx)
	if err != nil {
		return "", err
	}
	if !tokenName.MatchString(name) {
		return "", fail(Invalid, "a token's name is up to 100 letters, digits and the marks . _ @ -")
	}
	if err := stored.Config.Policies.CheckClaims(claims); err != nil {
		return "", invalid(err)
	}
	secret := secretPrefix + rand.Text()
	token := &store.Token{Name: name, Hash: hashSecret(secret), Claims: claims, CreatedAt: time.Now().Unix()}
	detail := claims.String()
	if lifetime != 0 {
		token.ExpiresAt = time.Now().Add(lifetime).Unix()
		detail += ", until " + moment(token.ExpiresAt, time.UTC).Format(time.RFC3339)
	}
	return secret, c.hub.store.Inbox.Audited(ctx, func(inbox store.Inbox) (*store.AuditEntry, error) {
		return c.entry(eventCreateToken, "token "+name, detail), inbox.AddToken(ctx, token)
	})
}

// RevokeToken ends a token at once.
func (c *Caller) RevokeToken(ctx context.Context, name string) error {
	if err := c.Operator(ctx); err != nil {
		return err
	}
	return c.hub.store.Inbox.Audited(ctx, func(inbox store.Inbox) (*store.AuditEntry, error) {
		revoked, err := inbox.RevokeToken(ctx, name)
		if err == nil && !revoked {
			err = fail(NotFound, "there is no token named %q that has not been revoked", name)
		}
		return c.entry(eventRevokeToken, "token "+name, ""), err
	})
}

// Tokens lists all tokens.
func (c *Caller) Tokens(ctx context.Context) ([]Token, error) {
	if err := c.Operator(ctx); err != nil {
		return nil, err
	}
	stored, err := c.hub.store.Inbox.Tokens(ctx)
	tokens := make([]Token, len(stored))
	for i, t := range stored {
		tokens[i] = Token{t.Name, t.Claims, moment(t.CreatedAt, time.Local), moment(t.ExpiresAt, time.Local), moment(t.RevokedAt, time.Local)}
	}
	return tokens, err
}

// ended returns why a token no longer signs in, if it does not.
func ended(token *store.Token) error {
	switch {
	case token.RevokedAt != 0:
		return errors.New("the token has been revoked; nayose token create makes another")
	case token.ExpiresAt != 0 && token.ExpiresAt <= time.Now().Unix():
		return errors.New("the token has expired; nayose token create makes another")
	}
	return nil
}
