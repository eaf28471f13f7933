package alert

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/wneessen/go-mail"
	"golang.org/x/time/rate"

	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

type channel struct {
	name string
	config.ChannelSpec
	zone *time.Location
}

// most is how many alerts one message holds.
func (c channel) most() int {
	if c.Mail != nil {
		return 1000
	}
	return 200
}

// newPace lets a few messages go at once. In a storm, alerts then gather into one every so often.
func (c channel) newPace() *rate.Limiter {
	if c.Mail != nil {
		return rate.NewLimiter(rate.Every(5*time.Minute), 10)
	}
	return rate.NewLimiter(rate.Every(5*time.Second), 20)
}

func (c channel) send(ctx context.Context, alerts []store.Untold) error {
	m, deliver := newMessage(alerts, c.zone), c.post
	if c.Mail != nil {
		deliver = c.mail
	}
	if err := deliver(ctx, m); err != nil {
		return fmt.Errorf("the channel %s cannot be told of alerts: %w", c.name, err)
	}
	return nil
}

// Test sends a channel an alert that is about nothing, and stores none.
func Test(ctx context.Context, cfg *config.Config, name, sender string) error {
	now := time.Now().Unix()
	return channel{name, cfg.Channels()[name], cfg.Zone}.send(ctx, []store.Untold{{Alert: store.Alert{
		Topic: "test", Step: "test", Priority: feed.Low, Times: 1, RaisedAt: now, LastAt: now,
		Message: fmt.Sprintf("%s is testing the channel %s; nothing is wrong", sender, name),
	}}})
}

func (c channel) post(ctx context.Context, m message) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	header := http.Header{"Content-Type": {"application/json"}}
	if c.SigningSecret != nil {
		if err := c.sign(header, m, body); err != nil {
			return err
		}
	}
	to, err := c.Webhook.Open()
	if err != nil {
		return err
	}
	defer to.Close()
	return to.Post(ctx, header, body)
}

// sign gives a message that is sent again the same ID, by which its receiver can drop it.
func (c channel) sign(header http.Header, m message, body []byte) error {
	secret, err := c.SigningSecret.Read()
	if err != nil {
		return err
	}
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return errors.New("its signing_secret is not whsec_ and then Base64")
	}
	hash := sha256.New()
	for _, a := range m.Data.Alerts {
		fmt.Fprintln(hash, a.ID, a.Topic, a.State, a.Raised.Unix(), a.toldAt)
	}
	id := fmt.Sprintf("msg_%.16x", hash.Sum(nil))
	signature, err := signer.Sign(id, m.Timestamp, body)
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(m.Timestamp.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return err
}

func (c channel) mail(ctx context.Context, m message) error {
	spec := c.Mail
	host, port, err1 := spec.Address()
	trust, err2 := spec.TLS.Config()
	password, err3 := spec.Password.Read()
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	trust.ServerName = host
	options := []mail.Option{mail.WithPort(port), mail.WithTLSConfig(trust), mail.WithTLSPolicy(mail.TLSMandatory)}
	const implicitTLSPort = 465
	if spec.Security == config.MailTLS || spec.Security == "" && port == implicitTLSPort {
		options = append(options, mail.WithSSL())
	} else if spec.Security == config.MailPlain {
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	}
	if spec.User != "" {
		options = append(options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(spec.User), mail.WithPassword(password))
	}
	client, err := mail.NewClient(host, options...)
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := cmp.Or(err, letter.From(spec.From), letter.To(spec.To...)); err != nil {
		return err
	}
	letter.Subject(m.Text)
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	letter.SetBodyString(mail.TypeTextPlain, m.prose())
	return client.DialAndSendWithContext(ctx, letter)
}
