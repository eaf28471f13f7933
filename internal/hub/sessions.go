package hub

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/openid"
	"github.com/nayose-mdm/nayose/internal/store"
)

const (
	// sessionLife is a working day, after which a provider is asked again who the person is.
	sessionLife = 10 * time.Hour
	// ReturnPath is where providers send people back to.
	ReturnPath = "/console/oidc/return"
)

// OpenSession signs in the holder of a hub token, and returns the session's secret, which is not kept.
func (h *Hub) OpenSession(ctx context.Context, token string) (string, error) {
	c, err := h.tokenHolder(ctx, hashSecret(token), viaToken, "")
	if err != nil {
		return "", err
	}
	return c.openSession(ctx, &store.Session{Token: hashSecret(token)})
}

func (c *Caller) openSession(ctx context.Context, s *store.Session) (string, error) {
	secret := rand.Text()
	s.Hash, s.ExpiresAt = hashSecret(secret), time.Now().Add(sessionLife).Unix()
	return secret, c.hub.store.Inbox.Audited(ctx, func(inbox store.Inbox) (*store.AuditEntry, error) {
		return c.entry(eventSignIn, "console", ""), inbox.AddSession(ctx, s)
	})
}

// SessionHolder returns the caller who holds a session's secret. It asks the store every time, and maps a provider's
// claims anew, so a sign-out, a revocation or a change of configuration holds from the next request on every server.
func (h *Hub) SessionHolder(ctx context.Context, secret string) (*Caller, error) {
	s, err := h.store.Inbox.Session(ctx, hashSecret(secret))
	switch {
	case err != nil:
		return nil, err
	case s == nil:
		return nil, fail(Unauthenticated, "the session has ended; sign in again")
	case s.Token != "":
		return h.tokenHolder(ctx, s.Token, viaToken, "")
	}
	return h.sessionsUser(ctx, s)
}

func (h *Hub) sessionsUser(ctx context.Context, s *store.Session) (*Caller, error) {
	stored, err := h.store.InForce(ctx)
	if err != nil {
		return nil, err
	}
	spec := stored.Config.Spec
	if _, offered := spec.Console.Providers[s.Provider]; !offered || spec.SignIn.OIDC[s.Provider].Issuer != s.Issuer {
		return nil, fail(Unauthenticated, "the console no longer takes this provider; sign in again")
	}
	var payload access.Payload
	if err := json.Unmarshal([]byte(s.Payload), &payload); err != nil {
		return nil, err
	}
	subject, err := spec.SignIn.Bearer(s.Provider, payload, stored.Config.Policies)
	if err != nil {
		return nil, h.turnAway(ctx, subject.Name, viaOIDC, err)
	}
	return &Caller{hub: h, subject: subject, via: viaOIDC}, nil
}

// EndSession signs out.
func (c *Caller) EndSession(ctx context.Context, secret string) error {
	return c.hub.store.Inbox.Audited(ctx, func(inbox store.Inbox) (*store.AuditEntry, error) {
		return c.entry(eventSignOut, "console", ""), inbox.EndSession(ctx, hashSecret(secret))
	})
}

// Providers names those with which people sign in to the console.
func (h *Hub) Providers(ctx context.Context) ([]string, error) {
	stored, err := h.store.InForce(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(stored.Config.Spec.Console.Providers)), nil
}

func (h *Hub) client(ctx context.Context, provider string) (client openid.Client, err error) {
	stored, err := h.store.InForce(ctx)
	if err != nil {
		return client, err
	}
	spec := stored.Config.Spec
	registered, offered := spec.Console.Providers[provider]
	if !offered {
		return client, &Error{NotFound, model.Unknown("provider", provider, slices.Sorted(maps.Keys(spec.Console.Providers)))}
	}
	secret, err := registered.ClientSecret.Read()
	return openid.Client{
		Issuer: spec.SignIn.OIDC[provider].Issuer, ID: registered.ClientID, Secret: secret, Scopes: registered.Scopes,
		ReturnURL: strings.TrimSuffix(spec.Console.URL, "/") + ReturnPath,
	}, err
}

// BeginSignIn returns a provider's page, and a secret that the browser alone must hold until it is back.
func (h *Hub) BeginSignIn(ctx context.Context, provider string) (page, attempt string, err error) {
	client, err := h.client(ctx, provider)
	if err != nil {
		return "", "", err
	}
	attempt = rand.Text()
	page, err = h.visitors.verifier.Begin(client, openid.Attempt(attempt))
	return page, attempt, h.providersFault(ctx, err)
}

// FinishSignIn signs in the person who is back from a provider, and returns the session's secret.
func (h *Hub) FinishSignIn(ctx context.Context, provider, attempt, state, code string) (string, error) {
	client, err := h.client(ctx, provider)
	if err != nil {
		return "", err
	}
	payload, err := h.visitors.verifier.Finish(ctx, client, openid.Attempt(attempt), state, code)
	if err != nil {
		return "", h.providersFault(ctx, err)
	}
	text, err := json.Marshal(payload)
	if err != nil {
		return "", err
	}
	s := &store.Session{Provider: provider, Issuer: client.Issuer, Payload: strings.ToValidUTF8(string(text), "?")}
	c, err := h.sessionsUser(ctx, s)
	if err != nil {
		return "", err
	}
	return c.openSession(ctx, s)
}

// providersFault tells a provider that is down from credentials that are bad.
func (h *Hub) providersFault(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, openid.ErrUnreachable):
		h.visitors.outages.Do(func() { slog.ErrorContext(ctx, "checking an OIDC token", "error", err) })
		return fail(Unavailable, "the token's provider cannot be reached to check it; try again shortly")
	}
	return h.turnAway(ctx, "", viaOIDC, err)
}
