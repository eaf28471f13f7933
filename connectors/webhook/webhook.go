// Package webhook posts messages that are signed as Standard Webhooks specifies.
package webhook

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/endpoint"
)

// Spec is a receiver of signed messages.
type Spec struct {
	endpoint.Spec `yaml:",inline"`
	// What to sign with: each is whsec_ and at least 24 random bytes in base64. While a secret is being replaced, list both.
	Secrets []connectors.Secret `yaml:"secrets"`
}

// Check finds what is wrong without reading a secret or a file.
func (s *Spec) Check() error {
	if len(s.Secrets) == 0 {
		return errors.New("it needs secrets to sign with, such as [{env: WEBHOOK_SECRET}]")
	}
	return s.Spec.Check()
}

// A Webhook must be closed.
type Webhook struct {
	endpoint *endpoint.Endpoint
	secrets  []connectors.Secret
}

// Open reads the secrets and certificates.
func (s *Spec) Open() (*Webhook, error) {
	w := &Webhook{secrets: s.Secrets}
	_, err := w.sign("", time.Time{}, nil)
	if err == nil {
		w.endpoint, err = s.Spec.Open()
	}
	return w, err
}

// Close drops idle connections.
func (w *Webhook) Close() { w.endpoint.Close() }

// Post sends a message. Its ID must be the same whenever it is sent again.
func (w *Webhook) Post(ctx context.Context, id, contentType string, body []byte) error {
	now, header := time.Now(), http.Header{}
	signatures, err := w.sign(id, now, body)
	if err != nil {
		return err
	}
	header.Set("Content-Type", contentType)
	header.Set(standard.HeaderWebhookID, id)
	header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standard.HeaderWebhookSignature, signatures)
	return w.endpoint.Post(ctx, header, body)
}

const minSecretBytes = 24

// sign reads the secrets each time, so that one in a file can be replaced while the hub runs.
func (w *Webhook) sign(id string, at time.Time, body []byte) (string, error) {
	signatures := make([]string, len(w.secrets))
	for i, secret := range w.secrets {
		text, err := secret.Read()
		if err != nil {
			return "", err
		}
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(text, "whsec_"))
		if err != nil || len(key) < minSecretBytes {
			return "", fmt.Errorf("the secret in %s is not whsec_ and at least %d bytes in base64; make one with: echo whsec_$(openssl rand -base64 32)",
				secret.Env+secret.File, minSecretBytes)
		}
		signer, err := standard.NewWebhookRaw(key)
		if err == nil {
			signatures[i], err = signer.Sign(id, at, body)
		}
		if err != nil {
			return "", err
		}
	}
	return strings.Join(signatures, " "), nil
}

// Rejected reports whether an error is an answer that the same request would get again.
func Rejected(err error) bool {
	refusal, ok := errors.AsType[*endpoint.Refusal](err)
	if !ok || RetryAfter(err) > 0 {
		return false
	}
	switch refusal.Status {
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests:
		return false
	}
	return refusal.Status/100 == 4
}

// Gone reports whether the receiver has said that it wants no more.
func Gone(err error) bool {
	refusal, ok := errors.AsType[*endpoint.Refusal](err)
	return ok && refusal.Status == http.StatusGone
}

// RetryAfter returns how long the receiver asked to be left alone, up to an hour, or zero.
func RetryAfter(err error) time.Duration {
	refusal, ok := errors.AsType[*endpoint.Refusal](err)
	if !ok {
		return 0
	}
	const longest = time.Hour
	text := refusal.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longest)
	}
	if at, err := http.ParseTime(text); err == nil {
		return min(max(time.Until(at), 0), longest)
	}
	return 0
}
