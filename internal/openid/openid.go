// Package openid verifies the bearer tokens of OpenID Connect providers. A provider is first asked for its keys when one
// of its tokens comes, so one that is down stops only its own users.
package openid

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"

	"github.com/nayose-mdm/nayose/domain/access"
)

// ErrUnreachable is in the error for a token that could not be checked, and so may be good.
var ErrUnreachable = errors.New("the provider cannot be reached")

const (
	// patience is how long a provider has to answer.
	patience = 5 * time.Second
	// retryAfter is how long a provider that failed is left alone.
	retryAfter = time.Second
	// refreshAfter is how long its keys are trusted while it can be asked, so that a withdrawn key ends.
	refreshAfter = time.Hour
)

// A Verifier is safe for concurrent use. The zero value is ready.
type Verifier struct {
	// issuers holds each configured *issuer that has been needed, by its URL.
	issuers sync.Map
}

// A Token has been verified.
type Token struct {
	Provider string
	Payload  access.Payload
	Expires  time.Time
}

// Verify checks a token's signature, issuer, audience and times. It calls no address but a configured provider's.
func (v *Verifier) Verify(ctx context.Context, providers map[string]access.Provider, text string) (*Token, error) {
	var claimed jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(text, &claimed); err != nil {
		return nil, errors.New("the token is neither one of the hub's nor a JWT")
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(providers)), func(name string) bool {
		return providers[name].Issuer != claimed.Issuer || !slices.Contains(claimed.Audience, providers[name].Audience)
	})
	if len(names) != 1 {
		return nil, errors.New("the token's iss and aud must be those of one of the configuration's sign_in.oidc")
	}
	provider := providers[names[0]]
	verified, err := v.issuer(provider.Issuer).verify(ctx, provider.Audience, text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", names[0], err)
	}
	token := &Token{Provider: names[0], Expires: verified.Expiry}
	return token, verified.Claims(&token.Payload)
}

func (v *Verifier) issuer(url string) *issuer {
	known, _ := v.issuers.LoadOrStore(url, &issuer{url: url, calls: rate.NewLimiter(rate.Every(retryAfter), 10)})
	return known.(*issuer)
}

type issuer struct {
	url string
	// calls keeps forged tokens, each of which asks for new keys, from flooding the provider.
	calls *rate.Limiter
	// down is whether the last call failed.
	down atomic.Bool

	mutex    sync.Mutex
	provider *oidc.Provider
	failure  error
	askAgain time.Time
}

func (i *issuer) verify(ctx context.Context, audience, text string) (*oidc.IDToken, error) {
	provider, err := i.discover()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	token, err := provider.Verifier(&oidc.Config{ClientID: audience}).Verify(ctx, text)
	switch {
	case err == nil:
		return token, nil
	case errors.As(err, new(*oidc.TokenExpiredError)):
		return nil, errors.New("the token has expired; get a new one")
	case i.down.Load() || ctx.Err() != nil:
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return nil, errors.New("the token is not signed by the provider, or is not yet valid")
}

// discover keeps the keys that it has while the provider is down.
func (i *issuer) discover() (*oidc.Provider, error) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if time.Now().After(i.askAgain) {
		// The context outlives any one request, since keys are fetched under it later.
		provider, err := oidc.NewProvider(oidc.ClientContext(context.Background(), &http.Client{Transport: i, Timeout: patience}), i.url)
		switch {
		case err == nil:
			i.provider, i.failure, i.askAgain = provider, nil, time.Now().Add(refreshAfter)
		case i.provider == nil:
			i.failure, i.askAgain = err, time.Now().Add(retryAfter)
		default:
			i.askAgain = time.Now().Add(time.Minute)
		}
	}
	return i.provider, i.failure
}

// RoundTrip calls the provider, unless it has been called too often.
func (i *issuer) RoundTrip(request *http.Request) (*http.Response, error) {
	if !i.calls.Allow() {
		return nil, errors.New("it was asked a moment ago")
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	i.down.Store(err != nil || response.StatusCode >= http.StatusBadRequest)
	return response, err
}
