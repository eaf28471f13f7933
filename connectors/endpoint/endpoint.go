// Package endpoint posts to another system over HTTP: a webhook, or SAP's inbound port.
package endpoint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/nayose-mdm/nayose/connectors"
)

// Spec is an address that the hub posts to.
type Spec struct {
	// Its URL. Plain http is for loopback only, unless plain_http is set.
	URL string `yaml:"url,omitempty"`
	// In place of url, for one that holds a secret.
	SecretURL *connectors.Secret `yaml:"secret_url,omitempty"`
	// Allows http beyond loopback, where all that is sent travels unencrypted.
	PlainHTTP bool `yaml:"plain_http,omitempty"`
	// The name for Basic sign-in.
	User string `yaml:"user,omitempty"`
	// Its password or, without a user, a bearer token.
	Password *connectors.Secret `yaml:"password,omitempty"`
	// Whom to trust, and a client certificate.
	TLS *connectors.TLS `yaml:"tls,omitempty"`
}

// Check finds what is wrong without reading a secret or a file.
func (s *Spec) Check() error {
	if (s.URL == "") == (s.SecretURL == nil) {
		return errors.New("it needs either url or secret_url")
	}
	if s.URL == "" {
		return nil
	}
	return s.checkURL(s.URL)
}

// checkURL never quotes the URL, which may be a secret.
func (s *Spec) checkURL(text string) error {
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return errors.New("the URL must start with https:// and name a host")
	case address.User != nil:
		return errors.New("the URL holds a user; give user and password instead")
	case address.Scheme == "http" && !s.PlainHTTP && !Loopback(address.Hostname()):
		return errors.New("http would send everything unencrypted; use https, or set plain_http")
	}
	return nil
}

// Loopback reports whether a host is this machine by its name alone.
func Loopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// An Endpoint is safe for concurrent use.
type Endpoint struct {
	url, host, user, password string
	client                    *http.Client
}

const (
	timeout       = 30 * time.Second
	maxReplyBytes = 1 << 20
)

// Open reads the secrets and certificates.
func (s *Spec) Open() (*Endpoint, error) {
	secretURL, err1 := s.SecretURL.Read()
	password, err2 := s.Password.Read()
	trust, err3 := s.TLS.Config()
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	e := &Endpoint{url: s.URL + secretURL, user: s.User, password: password}
	if err := s.checkURL(e.url); err != nil {
		return nil, err
	}
	address, _ := url.Parse(e.url) // It has been checked.
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, transport.MaxIdleConnsPerHost = trust, 16
	// A redirect would turn the POST into a GET that succeeds, or take the data elsewhere.
	e.host, e.client = address.Host, &http.Client{
		Transport: transport, Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return e, nil
}

// Close drops idle connections.
func (e *Endpoint) Close() { e.client.CloseIdleConnections() }

// A Refusal is an answer other than 2xx. It leaves out the body, which can quote what was sent.
type Refusal struct {
	Host   string
	Status int
	Header http.Header
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("%s answered %d %s", r.Host, r.Status, http.StatusText(r.Status))
}

// Post sends a body, which must get a 2xx reply. Its errors name only the host.
func (e *Endpoint) Post(ctx context.Context, header http.Header, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if maps.Copy(request.Header, header); e.user != "" {
		request.SetBasicAuth(e.user, e.password)
	} else if e.password != "" {
		request.Header.Set("Authorization", "Bearer "+e.password)
	}
	response, err := e.client.Do(request)
	if err != nil {
		return fmt.Errorf("posting to %s: %w", e.host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	// Reading the reply frees its connection for the next.
	_, err = io.Copy(io.Discard, io.LimitReader(response.Body, maxReplyBytes))
	if response.StatusCode/100 != 2 {
		return &Refusal{e.host, response.StatusCode, response.Header}
	}
	return err
}
