package hub

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/alert"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// An Alert tells people that something has failed, is held or is late.
type Alert struct {
	// Topic is the same for the same trouble, so that it is told once, and can be resolved.
	Topic string
	// Source, Feed and Load are set as far as they are known.
	Source, Feed string
	Load         model.LoadID
	// Step is fetch, decrypt, decode, check, apply or publish, or the kind of another duty.
	Step string
	// Priority is that of its kind, and high if blank. A feed's own setting outranks it.
	Priority feed.Priority
	// Message leaves the hub, so it quotes no file.
	Message string
	// Detail can quote the feed's files, and is only for subjects who may see those.
	Detail string
}

// raise is the one path of every alert. One that names a feed gets that feed's source and priority.
func (h *Hub) raise(ctx context.Context, a Alert) {
	if cfg := h.lastKnown(ctx); cfg != nil && cfg.Feeds[a.Feed] != nil {
		f := cfg.Feeds[a.Feed]
		a.Source, a.Priority = cmp.Or(a.Source, f.Source), cmp.Or(f.Priority, a.Priority)
	}
	h.alerting.Raise(ctx, h.store.Inbox, store.Alert{
		Topic: a.Topic, Source: a.Source, Feed: a.Feed, LoadID: a.Load, Step: a.Step, Priority: cmp.Or(a.Priority, feed.High), Message: a.Message, Detail: a.Detail,
	})
}

// lastKnown returns the configuration in force or, while the database is away, the last that this process saw.
func (h *Hub) lastKnown(ctx context.Context) *config.Config {
	ctx, cancel := alert.Patient(ctx)
	defer cancel()
	if stored, err := h.store.InForce(ctx); err == nil && stored != nil {
		return h.alerting.Configure(stored.Config)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.alerting.Configure(cmp.Or(h.alerting.Configure(nil), h.file))
}

// resolve says that a trouble is over, whether or not it was raised.
func (h *Hub) resolve(ctx context.Context, topic string) {
	h.alerting.Resolve(ctx, h.store.Inbox, topic)
}

const dutyAlert = "alert"

func channelNames(cfg *config.Config) []string { return slices.Sorted(maps.Keys(cfg.Channels())) }

func (h *Hub) alertDuties() []duty {
	return []duty{
		{kind: dutyAlert, work: h.tell, standing: func(cfg *config.Config) []string { return channelNames(h.alerting.Configure(cfg)) }},
		{kind: "prune_alerts", work: h.pruneAlerts, standing: once},
		{kind: stepExpect, work: h.watchDeliveries, standing: once},
	}
}

func (h *Hub) tell(ctx context.Context, channel string) error {
	stored, err := h.store.InForce(ctx)
	if err != nil || !slices.Contains(channelNames(stored.Config), channel) {
		return err
	}
	return h.alerting.Tell(ctx, h.store.Inbox, stored.Config, channel, func() { h.resolve(ctx, dutyTopic(dutyAlert, channel)) })
}

// alertsKept is how long a resolved alert stays.
const alertsKept = 90 * 24 * time.Hour

func (h *Hub) pruneAlerts(ctx context.Context, _ string) error {
	stored, err := h.store.InForce(ctx)
	if err != nil {
		return err
	}
	channels := channelNames(stored.Config)
	for ; err == nil; err = pause(ctx, 24*time.Hour) {
		if err := h.store.Inbox.PruneAlerts(ctx, channels, time.Now().Add(-alertsKept)); err != nil {
			return err
		}
	}
	return err
}

// A Priority says how soon a person should see to an alert.
type Priority = feed.Priority

// A RaisedAlert is an alert and what became of it. Its Detail is blank unless the subject may see its feed's files.
type RaisedAlert struct {
	ID int64
	Alert
	// State is open, acknowledged or resolved.
	State string
	// Count is how often it was raised, first at Raised and last at Last.
	Count                                int64
	Raised, Last, Acknowledged, Resolved time.Time
	AcknowledgedBy                       string
}

func (d *door) describeAlert(a *store.Alert) *RaisedAlert {
	zone := d.config.Zone
	r := &RaisedAlert{
		ID: a.ID, State: "open", Count: a.Times, Raised: moment(a.RaisedAt, zone), Last: moment(a.LastAt, zone), AcknowledgedBy: a.AcknowledgedBy,
		Alert: Alert{Topic: a.Topic, Source: a.Source, Feed: a.Feed, Load: a.LoadID, Step: a.Step, Priority: a.Priority, Message: a.Message},
	}
	if a.AcknowledgedAt != 0 {
		r.State, r.Acknowledged = "acknowledged", moment(a.AcknowledgedAt, zone)
	}
	if a.ResolvedAt != 0 {
		r.State, r.Resolved = "resolved", moment(a.ResolvedAt, zone)
	}
	if d.seesFeed(a.Feed) {
		r.Detail = a.Detail
	}
	return r
}

// An AlertFilter picks alerts. Zero fields pick all that are not resolved.
type AlertFilter = store.AlertFilter

// Alerts returns alerts, newest first. They are for operators alone, since a failure's message can name the hub's own
// paths and hosts.
func (c *Caller) Alerts(ctx context.Context, filter AlertFilter) ([]*RaisedAlert, error) {
	d, _, err := c.enterAsOperator(ctx)
	if err := cmp.Or(err, checkLimit(filter.Limit), invalid(filter.Priority.Check())); err != nil {
		return nil, err
	}
	stored, err := c.hub.store.Inbox.Alerts(ctx, filter)
	alerts := make([]*RaisedAlert, len(stored))
	for i, a := range stored {
		alerts[i] = d.describeAlert(a)
	}
	return alerts, err
}

// Alert returns one alert.
func (c *Caller) Alert(ctx context.Context, id int64) (*RaisedAlert, error) {
	d, _, err := c.enterAsOperator(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := c.hub.store.Inbox.Alert(ctx, id)
	if stored == nil {
		return nil, cmp.Or(err, fail(NotFound, "there is no alert %d", id))
	}
	return d.describeAlert(stored), nil
}

// AcknowledgeAlert says that the caller sees to an alert, which stops its reminders. One that is already acknowledged or
// resolved stays as it is.
func (c *Caller) AcknowledgeAlert(ctx context.Context, id int64) (*RaisedAlert, error) {
	if err := c.Operator(ctx); err != nil {
		return nil, err
	}
	err := c.hub.store.Inbox.Audited(ctx, func(inbox store.Inbox) (*store.AuditEntry, error) {
		if changed, err := inbox.AcknowledgeAlert(ctx, id, c.subject.Name); !changed {
			return nil, err
		}
		return c.entry(eventAcknowledgeAlert, fmt.Sprintf("alert %d", id), ""), nil
	})
	if err != nil {
		return nil, err
	}
	return c.Alert(ctx, id)
}

// A ChannelTest is what came of sending a channel a test. Failure is blank if it took it.
type ChannelTest struct{ Channel, Failure string }

// TestChannels sends a test to some channels, or to all, whichever alerts they take.
func (c *Caller) TestChannels(ctx context.Context, names ...string) (tests []ChannelTest, err error) {
	d, _, err := c.enterAsOperator(ctx)
	if err != nil {
		return nil, err
	}
	known := channelNames(d.config)
	if known == nil {
		return nil, fail(Conflict, "the configuration in force has no channel under alerts; add one, and run nayose apply")
	}
	if err := model.AllKnown("channel", names, known); err != nil {
		return nil, &Error{NotFound, err}
	}
	if len(names) == 0 {
		names = known
	}
	for _, name := range names {
		if err := c.note(ctx, eventTestChannel, "channel "+name, ""); err != nil {
			return nil, err
		}
		test := ChannelTest{Channel: name}
		if err := alert.Test(ctx, d.config, name, c.subject.Name); err != nil {
			test.Failure = err.Error()
		}
		tests = append(tests, test)
	}
	return tests, nil
}
