package main

import (
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const alertSecret = "whsec_YWxlcnRzLW9mLWEtdGVzdC1odWItMDEyMzQ1Njc4OQ=="

type postedAlert struct {
	ID, Count                                           int64
	State, Topic, Priority, Source, Feed, Step, Message string
}

// An alertHook takes only posts that are rightly signed.
type alertHook struct {
	url  string
	down atomic.Bool

	mutex  sync.Mutex
	bodies []string
	alerts []postedAlert
}

func newAlertHook(t *testing.T) *alertHook {
	hook, verifier := &alertHook{}, must(standardwebhooks.NewWebhook(alertSecret))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var posted struct {
			Data struct{ Alerts []postedAlert }
		}
		body, err := io.ReadAll(r.Body)
		if err != nil || hook.down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		if err := errors.Join(verifier.Verify(body, r.Header), json.Unmarshal(body, &posted)); err != nil {
			t.Errorf("the webhook got %s: %v", body, err)
		}
		hook.mutex.Lock()
		defer hook.mutex.Unlock()
		hook.bodies, hook.alerts = append(hook.bodies, string(body)), append(hook.alerts, posted.Data.Alerts...)
	}))
	t.Cleanup(server.Close)
	hook.url = server.URL
	return hook
}

// channel returns its settings.
func (h *alertHook) channel() string {
	return "webhook: {url: " + h.url + "}, signing_secret: {env: ALERT_SECRET}"
}

// told returns the alerts of a state and a step.
func (h *alertHook) told(state, step string) []postedAlert {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(h.alerts), func(a postedAlert) bool { return a.State != state || a.Step != step })
}

func (h *alertHook) await(t *testing.T, state, step string) []postedAlert {
	t.Helper()
	waitUntil(t, "the webhook is told that an alert of "+step+" is "+state, func() bool { return len(h.told(state, step)) > 0 })
	return h.told(state, step)
}

// A mailbox is an SMTP server. One with TLS takes mail only from the user hub.
type mailbox struct {
	address, authority string

	mutex   sync.Mutex
	letters []string
}

func newMailbox(t *testing.T, security string) *mailbox {
	box := &mailbox{}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) {
		return &mailSession{box: box, admitted: security == "none"}, nil
	}))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	if box.address = listener.Addr().String(); security != "none" {
		certificate := certify(t, "mail", nil)
		server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{*certificate}}
		box.authority = putFile(t, filepath.Join(t.TempDir(), "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}))
	}
	if security == "tls" {
		listener = tls.NewListener(listener, server.TLSConfig)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return box
}

// channel returns its settings, with more of mail's.
func (b *mailbox) channel(more string) string {
	if b.authority != "" {
		more += "user: hub, password: {env: MAIL_PASSWORD}, tls: {ca: " + b.authority + "}"
	}
	return `mail: {server: "` + b.address + `", from: hub@example.com, to: [ops@example.com], ` + more + "}"
}

// read returns each letter's subject and text.
func (b *mailbox) read() []string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return slices.Clone(b.letters)
}

type mailSession struct {
	box      *mailbox
	admitted bool
}

func (*mailSession) Reset()                               {}
func (*mailSession) Logout() error                        { return nil }
func (*mailSession) Rcpt(string, *smtp.RcptOptions) error { return nil }
func (*mailSession) AuthMechanisms() []string             { return []string{sasl.Plain} }

var _ smtp.AuthSession = (*mailSession)(nil)

func (s *mailSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.admitted = user == "hub" && password == "letmein"; !s.admitted {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *mailSession) Mail(string, *smtp.MailOptions) error {
	if !s.admitted {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	letter, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(quotedprintable.NewReader(letter.Body))
	s.box.mutex.Lock()
	defer s.box.mutex.Unlock()
	s.box.letters = append(s.box.letters, letter.Header.Get("Subject")+"\n"+string(text))
	return err
}
