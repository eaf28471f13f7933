// Package kafka connects to Kafka brokers, to publish and to consume.
package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/endpoint"
)

// Spec says how to reach a Kafka cluster.
type Spec struct {
	// The brokers to ask first, each as host:port.
	Brokers []string `yaml:"brokers"`
	// Whom to trust, and a client certificate. TLS is used without this too, unless every broker is on loopback.
	TLS *connectors.TLS `yaml:"tls,omitempty"`
	// Turns TLS off beyond loopback, so that all that is sent travels unencrypted.
	Plaintext bool `yaml:"plaintext,omitempty"`
	// How to sign in.
	SASL *SASL `yaml:"sasl,omitempty"`
}

// SASL is a sign-in to a broker.
type SASL struct {
	// PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.
	Mechanism string `yaml:"mechanism"`
	// The user's name.
	User string `yaml:"user"`
	// The user's password.
	Password *connectors.Secret `yaml:"password"`
}

var scrams = map[string]scram.Algorithm{"SCRAM-SHA-256": scram.SHA256, "SCRAM-SHA-512": scram.SHA512}

// Check finds what is wrong without reading a secret or a file.
func (s *Spec) Check() error {
	if len(s.Brokers) == 0 {
		return errors.New("it needs brokers, such as [kafka.example.com:9093]")
	}
	for _, broker := range s.Brokers {
		if host, port, err := net.SplitHostPort(broker); err != nil || host == "" || port == "" {
			return fmt.Errorf("the broker %q is not host:port", broker)
		}
	}
	switch {
	case s.Plaintext && s.TLS != nil:
		return errors.New("it has both tls and plaintext; keep one")
	case s.SASL == nil:
	case s.SASL.Mechanism != "PLAIN" && scrams[s.SASL.Mechanism] == nil:
		return fmt.Errorf("the SASL mechanism is PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512, not %q", s.SASL.Mechanism)
	case s.SASL.User == "" || s.SASL.Password == nil:
		return errors.New("sasl needs a user and a password")
	}
	return nil
}

const (
	clientID    = "nayose"
	dialTimeout = 10 * time.Second
)

// Transport reads the secrets and certificates, for a kafka-go Client or Writer. Close its idle connections after use.
func (s *Spec) Transport() (*kafkago.Transport, error) {
	d, err := s.Dialer()
	if err != nil {
		return nil, err
	}
	return &kafkago.Transport{ClientID: d.ClientID, DialTimeout: d.Timeout, TLS: d.TLS, SASL: d.SASLMechanism}, nil
}

// Dialer reads the secrets and certificates, for a kafka-go Reader or ConsumerGroup.
func (s *Spec) Dialer() (*kafkago.Dialer, error) {
	trust, err1 := s.trust()
	signIn, err2 := s.SASL.mechanism()
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	return &kafkago.Dialer{ClientID: clientID, Timeout: dialTimeout, DualStack: true, TLS: trust, SASLMechanism: signIn}, nil
}

func (s *Spec) trust() (*tls.Config, error) {
	remote := slices.ContainsFunc(s.Brokers, func(broker string) bool {
		host, _, _ := net.SplitHostPort(broker) // It has been checked.
		return !endpoint.Loopback(host)
	})
	if s.Plaintext || s.TLS == nil && !remote {
		return nil, nil
	}
	return s.TLS.Config()
}

func (s *SASL) mechanism() (sasl.Mechanism, error) {
	if s == nil {
		return nil, nil
	}
	password, err := s.Password.Read()
	if err != nil {
		return nil, err
	}
	if s.Mechanism == "PLAIN" {
		return plain.Mechanism{Username: s.User, Password: password}, nil
	}
	mechanism, err := scram.Mechanism(scrams[s.Mechanism], s.User, password)
	if err != nil {
		// The library's error quotes the password.
		return nil, errors.New("the SASL user or password holds a character that SCRAM forbids")
	}
	return mechanism, nil
}
