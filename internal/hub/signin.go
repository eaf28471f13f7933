package hub

import (
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/openid"
)

// The ways of signing in, as the audit log names them.
const (
	viaOwner       = "owner"
	viaToken       = "token"
	viaBasic       = "basic"
	viaOIDC        = "oidc"
	viaCertificate = "certificate"
)

// maxRemembered bounds each thing that is kept for recent subjects.
const maxRemembered = 4096

func remembering[V any]() *lru.Cache[string, V] {
	cache, _ := lru.New[string, V](maxRemembered) // It fails only for a size below one.
	return cache
}

// visitors is what a hub remembers of those who come to it.
type visitors struct {
	// doors holds doors by their subjects' claims, as JSON. Grants depend on claims alone, and one name can come with different ones.
	doors *lru.Cache[string, *door]
	// bearers holds verified OIDC tokens by their hash.
	bearers  *lru.Cache[string, bearer]
	verifier openid.Verifier
	outages  rate.Sometimes
	memos    memos
}

// A bearer is the caller that an OIDC token gives under one configuration, until it expires.
type bearer struct {
	caller  *Caller
	config  *config.Config
	expires time.Time
}

func newVisitors() *visitors {
	return &visitors{doors: remembering[*door](), bearers: remembering[bearer](), outages: rate.Sometimes{Interval: time.Minute}, memos: newMemos()}
}

// turnAway records a failed sign-in, under a name only if the credentials proved it.
func (h *Hub) turnAway(ctx context.Context, name, via string, cause error) error {
	h.noteDenial(ctx, &Caller{hub: h, subject: access.Subject{Name: name}, via: via}, "sign-in", cause)
	return &Error{Unauthenticated, cause}
}

var errBadToken = errors.New("send a valid token as Authorization: Bearer TOKEN; nayose token create makes one")

// Authenticate returns the caller who holds a bearer token: the hub's own, or a configured provider's.
func (h *Hub) Authenticate(ctx context.Context, secret string) (*Caller, error) {
	switch {
	case secret == "":
		return nil, &Error{Unauthenticated, errBadToken}
	case strings.HasPrefix(secret, secretPrefix):
		return h.tokenHolder(ctx, hashSecret(secret), viaToken, "")
	}
	return h.providersUser(ctx, secret)
}

// AuthenticateBasic returns the caller who gives a hub token's name and secret.
func (h *Hub) AuthenticateBasic(ctx context.Context, name, secret string) (*Caller, error) {
	return h.tokenHolder(ctx, hashSecret(secret), viaBasic, name)
}

// tokenHolder asks the store every time, so that a revocation by any process holds from the next request.
func (h *Hub) tokenHolder(ctx context.Context, hash, via, name string) (*Caller, error) {
	token, err := h.store.Inbox.Token(ctx, hash)
	switch {
	case err != nil:
		return nil, err
	case via == viaBasic && (token == nil || token.Name != name):
		return nil, h.turnAway(ctx, "", via, errors.New("give a token's name as the user and its secret as the password; nayose token create makes one"))
	case token == nil:
		return nil, h.turnAway(ctx, "", via, errBadToken)
	}
	if err := ended(token); err != nil {
		return nil, h.turnAway(ctx, token.Name, via, err)
	}
	return &Caller{hub: h, subject: access.Subject{Name: token.Name, Claims: token.Claims}, via: via}, nil
}

func (h *Hub) providersUser(ctx context.Context, text string) (*Caller, error) {
	stored, err := h.store.InForce(ctx)
	if err != nil {
		return nil, err
	}
	cfg, hash := stored.Config, hashSecret(text)
	if len(cfg.Spec.SignIn.OIDC) == 0 {
		return nil, h.turnAway(ctx, "", viaToken, errBadToken)
	}
	if known, ok := h.visitors.bearers.Get(hash); ok && known.config == cfg && time.Now().Before(known.expires) {
		return known.caller, nil
	}
	token, err := h.visitors.verifier.Verify(ctx, cfg.Spec.SignIn.OIDC, text)
	if err != nil {
		return nil, h.providersFault(ctx, err)
	}
	subject, err := cfg.Spec.SignIn.Bearer(token.Provider, token.Payload, cfg.Policies)
	if err != nil {
		return nil, h.turnAway(ctx, subject.Name, viaOIDC, err)
	}
	caller := &Caller{hub: h, subject: subject, via: viaOIDC}
	h.visitors.bearers.Add(hash, bearer{caller, cfg, token.Expires})
	return caller, nil
}

// AuthenticateCertificate returns the caller who holds a client certificate that TLS has verified.
func (h *Hub) AuthenticateCertificate(ctx context.Context, certificate *x509.Certificate) (*Caller, error) {
	stored, err := h.store.InForce(ctx)
	if err != nil {
		return nil, err
	}
	// A connection can outlast its certificate.
	if time.Now().After(certificate.NotAfter) {
		return nil, h.turnAway(ctx, "", viaCertificate, errors.New("the client certificate has expired; renew it"))
	}
	// The parsed subject would drop all but one of a repeated CN, and reorder the rest.
	var names pkix.RDNSequence
	if _, err := asn1.Unmarshal(certificate.RawSubject, &names); err != nil {
		return nil, h.turnAway(ctx, "", viaCertificate, errors.New("the client certificate's subject cannot be read"))
	}
	subject, err := stored.Config.Spec.SignIn.Holder(names.String())
	if err != nil {
		return nil, h.turnAway(ctx, "", viaCertificate, err)
	}
	return &Caller{hub: h, subject: subject, via: viaCertificate}, nil
}

type visitKey struct{}

// A visit is one request of a caller's.
type visit struct {
	caller  *Caller
	request string
}

// Visit returns the context of one of the caller's requests, which the audit log names as given if it is denied.
func (c *Caller) Visit(ctx context.Context, request string) context.Context {
	return context.WithValue(ctx, visitKey{}, visit{c, request})
}

// CallerOf returns the caller of a context that Visit made.
func CallerOf(ctx context.Context) *Caller { return ctx.Value(visitKey{}).(visit).caller }

// Tell returns what a request's caller may be told of an error, or nil if it is the hub's own. Every interface asks
// before it answers, so this is where a denial is recorded.
func Tell(ctx context.Context, err error) *Error {
	told, ok := errors.AsType[*Error](err)
	if !ok {
		// What a cancelled request fails with is of no interest beside why it was cancelled.
		if told, _ = errors.AsType[*Error](context.Cause(ctx)); ctx.Err() == nil {
			return outage(ctx, err)
		}
		return told
	}
	if v, ok := ctx.Value(visitKey{}).(visit); ok && told.Problem == Forbidden {
		v.caller.hub.noteDenial(ctx, v.caller, v.request, told)
	}
	return told
}
