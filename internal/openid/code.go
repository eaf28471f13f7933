package openid

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/nayose-mdm/nayose/domain/access"
)

// A Client signs people in at a provider by the authorisation code flow, with PKCE.
type Client struct {
	Issuer, ID, Secret, ReturnURL string
	Scopes                        []string
}

// An Attempt is a random secret that one browser holds while it is at the provider. The state, the nonce and the
// verifier all derive from it, so any replica can finish what another began.
type Attempt string

func (a Attempt) derive(purpose string) string {
	sum := sha256.Sum256([]byte(purpose + " " + string(a)))
	return hex.EncodeToString(sum[:])
}

func (v *Verifier) flow(client Client) (*oauth2.Config, error) {
	provider, err := v.issuer(client.Issuer).discover()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return &oauth2.Config{
		ClientID: client.ID, ClientSecret: client.Secret, Endpoint: provider.Endpoint(), RedirectURL: client.ReturnURL,
		Scopes: append([]string{oidc.ScopeOpenID}, client.Scopes...),
	}, nil
}

// Begin returns the provider's page to which to send the browser.
func (v *Verifier) Begin(client Client, attempt Attempt) (string, error) {
	flow, err := v.flow(client)
	if err != nil {
		return "", err
	}
	return flow.AuthCodeURL(attempt.derive("state"), oidc.Nonce(attempt.derive("nonce")), oauth2.S256ChallengeOption(attempt.derive("verifier"))), nil
}

// Finish trades the code with which a browser came back for the claims of a verified ID token.
func (v *Verifier) Finish(ctx context.Context, client Client, attempt Attempt, state, code string) (payload access.Payload, err error) {
	if attempt == "" || state != attempt.derive("state") {
		return nil, errors.New("this browser did not begin the sign-in, or took too long; begin again")
	}
	flow, err := v.flow(client)
	if err != nil {
		return nil, err
	}
	answer, err := flow.Exchange(oidc.ClientContext(ctx, &http.Client{Timeout: patience}), code, oauth2.VerifierOption(attempt.derive("verifier")))
	// A refusal's own text can quote the client's secret.
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < http.StatusInternalServerError {
		return nil, fmt.Errorf("the provider refused the code with %q; begin again, and if that fails check console.providers", refusal.ErrorCode)
	} else if ok {
		return nil, fmt.Errorf("%w: it answered %s", ErrUnreachable, refusal.Response.Status)
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	text, _ := answer.Extra("id_token").(string)
	token, err := v.issuer(client.Issuer).verify(ctx, client.ID, text)
	if err != nil {
		return nil, err
	}
	if token.Nonce != attempt.derive("nonce") {
		return nil, errors.New("the ID token is of another sign-in; begin again")
	}
	err = token.Claims(&payload)
	return payload, err
}
