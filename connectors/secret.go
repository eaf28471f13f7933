package connectors

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
)

// A Secret says where a password or a key is kept. It is read each time that it is used, and the hub never stores it.
type Secret struct {
	// The environment variable that holds it.
	Env string `yaml:"env,omitempty"`
	// In place of that, the file that holds it. A line end at its end is dropped.
	File string `yaml:"file,omitempty"`
}

// UnmarshalYAML refuses a secret that is written out, without quoting it, since a hub stores its configuration.
func (s *Secret) UnmarshalYAML(unmarshal func(any) error) error {
	type secret Secret
	if unmarshal((*secret)(s)) != nil || (s.Env == "") == (s.File == "") {
		return errors.New("a secret is {env: NAME} or {file: PATH}, and is never written in the configuration")
	}
	return nil
}

// Read returns the secret. One that is not configured is blank.
func (s *Secret) Read() (string, error) {
	content, err := s.Bytes()
	return strings.TrimRight(string(content), "\r\n"), err
}

// Bytes returns the secret as it is kept, for a key that may be binary.
func (s *Secret) Bytes() ([]byte, error) {
	switch {
	case s == nil:
		return nil, nil
	case s.File != "":
		return os.ReadFile(s.File)
	case os.Getenv(s.Env) == "":
		return nil, fmt.Errorf("the environment variable %s is not set", s.Env)
	}
	return []byte(os.Getenv(s.Env)), nil
}

// TLS says whom a connection trusts, and how it proves itself.
type TLS struct {
	// A PEM file of the authorities to trust, in place of the system's.
	CA string `yaml:"ca,omitempty"`
	// A PEM file of a client certificate and its chain.
	Certificate string `yaml:"certificate,omitempty"`
	// That certificate's private key, in PEM.
	Key *Secret `yaml:"key,omitempty"`
}

// Config reads the files. Settings that are left out give the system's defaults.
func (t *TLS) Config() (*tls.Config, error) {
	config := &tls.Config{}
	if t == nil {
		return config, nil
	}
	if t.CA != "" {
		authorities, err := os.ReadFile(t.CA)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s holds no certificate in PEM form", t.CA)
		}
	}
	if t.Certificate == "" && t.Key == nil {
		return config, nil
	}
	certificate, err1 := os.ReadFile(t.Certificate)
	key, err2 := t.Key.Bytes()
	if err := errors.Join(err1, err2); err != nil {
		return nil, fmt.Errorf("the client certificate and its key: %w", err)
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("%s and its key: %w", t.Certificate, err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}
