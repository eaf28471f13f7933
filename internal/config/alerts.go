package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"slices"
	"strconv"
	"time"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/endpoint"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// An AlertsSpec says who is told of alerts.
type AlertsSpec struct {
	// Webhooks and mail, each with the alerts that it takes.
	Channels map[string]ChannelSpec `yaml:"channels"`
}

// A ChannelSpec is one way to tell people of alerts. It takes those that meet all its conditions.
type ChannelSpec struct {
	// An address to post them to as JSON. A channel has this or mail.
	Webhook *endpoint.Spec `yaml:"webhook,omitempty"`
	// The webhook's Standard Webhooks secret, whsec_ and then Base64. Only one with a secret_url can do without.
	SigningSecret *connectors.Secret `yaml:"signing_secret,omitempty"`
	// A mail server, and whom it writes to.
	Mail *MailSpec `yaml:"mail,omitempty"`
	// The lowest priority that it takes: low, normal, high or critical. Left out, it takes all.
	MinPriority feed.Priority `yaml:"min_priority,omitempty"`
	// It takes only the alerts of these sources.
	Sources feed.List `yaml:"sources,omitempty"`
	// It takes only the alerts of these feeds.
	Feeds feed.List `yaml:"feeds,omitempty"`
	// How long until it is told again of an open alert that nobody has acknowledged, such as 30m, or never. 4h unless set.
	Remind string `yaml:"remind,omitempty"`
}

// A MailSpec is an SMTP server and the recipients.
type MailSpec struct {
	// The server, as host:port.
	Server string `yaml:"server"`
	// starttls, which the server must then offer; tls, from the first byte; or none, which sends all unencrypted. Left out, it is tls on port 465 and starttls on any other.
	Security string `yaml:"security,omitempty"`
	// Whom to trust, and a client certificate.
	TLS *connectors.TLS `yaml:"tls,omitempty"`
	// The name to sign in with.
	User string `yaml:"user,omitempty"`
	// Its password.
	Password *connectors.Secret `yaml:"password,omitempty"`
	// The sender's address.
	From string `yaml:"from"`
	// The recipients' addresses.
	To feed.List `yaml:"to"`
}

// The ways to secure a connection to a mail server.
const (
	MailStartTLS = "starttls"
	MailTLS      = "tls"
	MailPlain    = "none"
)

// Channels returns the channels of alerts by name. A configuration that is nil has none.
func (c *Config) Channels() map[string]ChannelSpec {
	if c == nil || c.Spec.Alerts == nil {
		return nil
	}
	return c.Spec.Alerts.Channels
}

// Takes reports whether an alert goes to the channel.
func (s *ChannelSpec) Takes(priority feed.Priority, source, feedName string) bool {
	return priority.Rank() >= s.MinPriority.Rank() &&
		(len(s.Sources) == 0 || slices.Contains(s.Sources, source)) && (len(s.Feeds) == 0 || slices.Contains(s.Feeds, feedName))
}

// Reminder returns the time between reminders, or zero for none.
func (s *ChannelSpec) Reminder() time.Duration {
	every, _ := time.ParseDuration(cmp.Or(s.Remind, "4h")) // Anything else is "never".
	return every
}

func (c *Config) compileAlerts(doc document, _ connectors.ReadFile) error {
	channels, err := names(doc, c.Channels(), nil, "alerts", "channels")
	for _, name := range channels {
		if err := c.checkChannel(c.Channels()[name]); err != nil {
			return model.At(err, "alerts", "channels", name)
		}
	}
	return err
}

func (c *Config) checkChannel(s ChannelSpec) error {
	var err error
	switch {
	case (s.Webhook == nil) == (s.Mail == nil):
		return errors.New("a channel needs either webhook or mail")
	case s.Remind != "never" && s.Reminder() < time.Second:
		return model.At(fmt.Errorf("%q is not a length of time such as 30m or 4h, nor never", s.Remind), "remind")
	case s.Mail != nil && s.SigningSecret != nil:
		return model.At(errors.New("only a webhook is signed"), "signing_secret")
	case s.Mail != nil:
		err = model.At(s.Mail.check(), "mail")
	case s.SigningSecret == nil && s.Webhook.SecretURL == nil:
		return errors.New("a webhook needs a signing_secret, by which its receiver tells the hub's alerts from anyone's, or a secret_url")
	default:
		err = model.At(s.Webhook.Check(), "webhook")
	}
	return cmp.Or(err, model.At(s.MinPriority.Check(), "min_priority"),
		model.At(model.AllKnown("source", s.Sources, c.Sources), "sources"), model.At(model.AllKnown("feed", s.Feeds, c.FeedNames()), "feeds"))
}

// Address returns the server's host and port.
func (s *MailSpec) Address() (host string, port int, err error) {
	host, digits, _ := net.SplitHostPort(s.Server)
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || host == "" || number == 0 {
		return "", 0, fmt.Errorf("%q is not a host and a port, such as smtp.example.com:587", s.Server)
	}
	return host, int(number), nil
}

func (s *MailSpec) check() error {
	_, _, err := s.Address()
	securities := []string{MailStartTLS, MailTLS, MailPlain}
	switch {
	case err != nil:
		return model.At(err, "server")
	case s.Security != "" && !slices.Contains(securities, s.Security):
		return model.At(model.Unknown("security", s.Security, securities), "security")
	case (s.User == "") != (s.Password == nil):
		return errors.New("user and password go together")
	case s.Security == MailPlain && s.User != "":
		return model.At(errors.New("the password would travel unencrypted; use starttls or tls"), "security")
	case len(s.To) == 0:
		return errors.New("mail needs at least one address under to")
	}
	for setting, addresses := range map[string]feed.List{"from": {s.From}, "to": s.To} {
		for _, address := range addresses {
			if _, err := mail.ParseAddress(address); err != nil {
				return model.At(fmt.Errorf("%q is not one mail address", address), setting)
			}
		}
	}
	return nil
}
