package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/nayose-mdm/nayose/api/console"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func callerOf(ctx context.Context) *hub.Caller { return hub.CallerOf(ctx) }

func authenticate(h *hub.Hub) gin.HandlerFunc {
	sameOrigin := http.NewCrossOriginProtection()
	return func(c *gin.Context) {
		if slices.Contains(open, c.FullPath()) {
			return
		}
		caller, err := signIn(h, c.Request)
		if err == nil {
			c.Request = c.Request.WithContext(caller.Visit(c.Request.Context(), c.Request.Method+" "+c.FullPath()))
			// A browser sends a password or a certificate by itself, even for another site's page.
			if _, bearer := bearerToken(c.Request); !bearer && sameOrigin.Check(c.Request) != nil {
				err = &hub.Error{Problem: hub.Forbidden, Err: errors.New("a request from another site's page needs a bearer token")}
			}
		}
		if err != nil {
			refuse(c, err)
		}
	}
}

// signIn goes by the Authorization header if there is one, so that bad credentials never fall back on a certificate.
func signIn(h *hub.Hub, request *http.Request) (*hub.Caller, error) {
	ctx := request.Context()
	if name, secret, ok := request.BasicAuth(); ok {
		return h.AuthenticateBasic(ctx, name, secret)
	}
	if request.Header["Authorization"] == nil && request.Header.Get(console.ProofHeader) != "" {
		return console.Caller(h, request)
	}
	if request.Header["Authorization"] == nil && request.TLS != nil && len(request.TLS.VerifiedChains) > 0 {
		return h.AuthenticateCertificate(ctx, request.TLS.VerifiedChains[0][0])
	}
	token, _ := bearerToken(request)
	return h.Authenticate(ctx, token)
}

func bearerToken(request *http.Request) (token string, ok bool) {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", false
	}
	return strings.TrimSpace(token), true
}

// challenge offers Basic only to a client that tried no bearer token or session, since a browser would answer with a password box.
func challenge(c *gin.Context) {
	c.Header("WWW-Authenticate", `Bearer realm="nayose"`)
	if _, bearer := bearerToken(c.Request); !bearer && c.GetHeader(console.ProofHeader) == "" {
		c.Writer.Header().Add("WWW-Authenticate", `Basic realm="nayose", charset="UTF-8"`)
	}
}
