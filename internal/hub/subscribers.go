package hub

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/docs"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/publish"
	"github.com/nayose-mdm/nayose/internal/store"
)

// EventSchema is the JSON Schema of the events that subscribers are sent.
var EventSchema = docs.EventSchema

func subscriberObject(name string) string { return "subscriber " + name }

func subscriberNames(cfg *config.Config) []string {
	return slices.Sorted(maps.Keys(cfg.Spec.Subscribers))
}

func (h *Hub) subscriberDuties() []duty {
	return []duty{{kind: "publish", work: h.publish, standing: subscriberNames, stalled: func(ctx context.Context, name string) bool {
		at, err := publish.Read(ctx, h.store.Inbox, name)
		return err != nil || at.Trouble != nil
	}}}
}

// publish sends one subscriber its events for as long as the configuration stands.
func (h *Hub) publish(ctx context.Context, name string) error {
	stored, err := h.store.InForce(ctx)
	if err != nil {
		return err
	}
	if _, kept := stored.Config.Spec.Subscribers[name]; !kept {
		return nil
	}
	f, err := h.follower(stored, name)
	if err != nil {
		return err
	}
	stream := &publish.Stream{Name: name, Spec: f.spec, Source: f, Store: h.store}
	switch err = stream.Run(ctx); {
	case errors.Is(err, errReconfigured):
		return nil
	case errors.Is(err, publish.ErrGone):
		return errors.Join(fmt.Errorf("%w; it is paused until: nayose subscriber resume %s", err, name), f.caller.pause(ctx, name, true))
	}
	return err
}

// A SubscriberState says what a subscriber is doing.
type SubscriberState string

// The states.
const (
	SubscriberFollowing SubscriberState = "following"
	// SubscriberSnapshot and SubscriberAdjusting are being sent every record, or those that a change of policy affects.
	SubscriberSnapshot  SubscriberState = "snapshot"
	SubscriberAdjusting SubscriberState = "adjusting"
	// SubscriberBlind has a subject that no policy lets read.
	SubscriberBlind   SubscriberState = "blind"
	SubscriberFailing SubscriberState = "failing"
	// SubscriberHeld is at an event that its receiver will not take.
	SubscriberHeld   SubscriberState = "held"
	SubscriberPaused SubscriberState = "paused"
)

// A Subscriber is one as it was last saved, which a running hub does every second.
type Subscriber struct {
	Name, Description string
	// Via is kafka or webhook.
	Via   string
	State SubscriberState
	Epoch int64
	// Revision is the last one that it has been sent whole, or the one that its snapshot is of.
	Revision model.Revision
	// Behind counts the changes that wait, those that it will not be shown included, and Lag is the age of the oldest.
	Behind int64
	Lag    time.Duration
	// Unswept counts the IDs that a snapshot or an adjustment has yet to go through.
	Unswept int64
	Trouble *SubscriberTrouble
}

// A SubscriberTrouble is why a subscriber makes no progress.
type SubscriberTrouble = publish.Trouble

// Subscribers returns every subscriber, for an operator.
func (c *Caller) Subscribers(ctx context.Context) ([]Subscriber, error) {
	_, stored, err := c.enterAsOperator(ctx)
	if err != nil {
		return nil, err
	}
	var all []Subscriber
	for _, name := range subscriberNames(stored.Config) {
		s, err := c.Subscriber(ctx, name)
		if err != nil {
			return nil, err
		}
		all = append(all, s)
	}
	return all, nil
}

// Subscriber returns one subscriber, for an operator.
func (c *Caller) Subscriber(ctx context.Context, name string) (s Subscriber, err error) {
	err = c.withSubscriber(ctx, name, func(now lens, at *publish.Standing) error {
		s = Subscriber{
			Name: name, Description: now.spec.Description, Via: "webhook", State: now.state(at), Epoch: at.Epoch,
			Revision: now.Revision(), Behind: max(now.tx.Head.LastVersion-at.Version, 0), Trouble: at.Trouble,
		}
		if now.spec.Kafka != nil {
			s.Via = "kafka"
		}
		if at.Sweep != nil {
			if s.Unswept, err = now.tx.CountGoldensAfter(at.Swept); err != nil {
				return err
			}
			s.Lag = time.Since(at.Sweep.Started)
		}
		next, err := now.tx.RevisionOfVersion(at.Version + 1)
		if next != nil {
			s.Revision, s.Lag = next.ID-1, max(s.Lag, time.Since(time.Unix(next.CommittedAt, 0)))
		}
		s.Lag = s.Lag.Truncate(time.Second)
		return err
	})
	return s, err
}

func (l lens) state(at *publish.Standing) SubscriberState {
	switch {
	case at.Paused:
		return SubscriberPaused
	case at.Trouble != nil && at.Trouble.Event != "":
		return SubscriberHeld
	case at.Trouble != nil:
		return SubscriberFailing
	case at.Sweep != nil && at.Sweep.Whole:
		return SubscriberSnapshot
	case at.Sweep != nil:
		return SubscriberAdjusting
	case l.blind():
		return SubscriberBlind
	}
	return SubscriberFollowing
}

// withSubscriber gives an operator a subscriber's place, fitted to the configuration in force.
func (c *Caller) withSubscriber(ctx context.Context, name string, use func(lens, *publish.Standing) error) error {
	_, stored, err := c.enterAsOperator(ctx)
	if err != nil {
		return err
	}
	at, err := publish.Read(ctx, c.hub.store.Inbox, name)
	if err != nil {
		return err
	}
	f, err := c.hub.follower(stored, name)
	if err != nil {
		return err
	}
	now, err := f.open(ctx)
	if errors.Is(err, errReconfigured) {
		return c.withSubscriber(ctx, name, use)
	} else if err != nil {
		return err
	}
	defer now.Close()
	if err := f.align(now, &at.Place); err != nil {
		return err
	}
	return use(now, at)
}

// moveSubscriber changes a place, and audits that with the detail that the move returns.
func (c *Caller) moveSubscriber(ctx context.Context, name, event string, move func(lens, *publish.Place) (string, error)) (err error) {
	for saved := false; !saved && err == nil; {
		err = c.withSubscriber(ctx, name, func(now lens, at *publish.Standing) error {
			detail, err := move(now, &at.Place)
			if err != nil {
				return err
			}
			return c.hub.store.Inbox.Audited(ctx, func(inbox store.Inbox) (*store.AuditEntry, error) {
				if saved, err = at.Save(ctx, inbox); !saved {
					return nil, err
				}
				return c.entry(event, subscriberObject(name), detail), nil
			})
		})
	}
	return err
}

// PauseSubscriber stops or resumes sending. A paused subscriber misses nothing.
func (c *Caller) PauseSubscriber(ctx context.Context, name string, paused bool) error {
	return c.withSubscriber(ctx, name, func(lens, *publish.Standing) error { return c.pause(ctx, name, paused) })
}

func (c *Caller) pause(ctx context.Context, name string, paused bool) error {
	event := eventResumeSubscriber
	if paused {
		event = eventPauseSubscriber
	}
	return c.hub.store.Inbox.Audited(ctx, func(inbox store.Inbox) (*store.AuditEntry, error) {
		return c.entry(event, subscriberObject(name), ""), inbox.PauseSubscriber(ctx, name, paused)
	})
}

// ReplaySubscriber sends the events and notices of a revision and all after it again, under today's policies. It never
// moves a subscriber forward, which would drop events.
func (c *Caller) ReplaySubscriber(ctx context.Context, name string, from model.Revision) error {
	return c.moveSubscriber(ctx, name, eventReplaySubscriber, func(now lens, place *publish.Place) (string, error) {
		if _, err := now.At(from); err != nil {
			return "", err
		}
		if horizon := now.tx.Head.Horizon; from <= horizon {
			return "", fail(Invalid, "retention has removed the events up to revision %d; replay from a later one, or send a snapshot", horizon)
		}
		if place.Sweep != nil {
			return "", fail(Conflict, "%s is being sent a snapshot, or the effect of a change of policy; replay when that has ended", name)
		}
		version, err1 := now.tx.LastVersionAt(from - 1)
		unsent, _, more, err2 := now.noticesAfter(place.Notice)
		// Notices have no cursor for a revision. They are read from their start, and none that waits is passed over.
		if len(unsent) == 0 && !more || from <= place.NoticesAfter {
			place.NoticesAfter = from - 1
		}
		place.Replayed, place.Version = max(place.Replayed, place.Version), min(place.Version, version)
		place.Notice, place.Trouble = "", nil
		return fmt.Sprintf("from revision %d", from), errors.Join(err1, err2)
	})
}

// SnapshotSubscriber sends every record as it is now, and ends those that are gone, in place of the changes that wait.
func (c *Caller) SnapshotSubscriber(ctx context.Context, name string) error {
	return c.moveSubscriber(ctx, name, eventSnapshotSubscriber, func(now lens, place *publish.Place) (string, error) {
		head := now.tx.Head
		detail := fmt.Sprintf("at revision %d, in place of %d changes", head.Revision, max(head.LastVersion-place.Version, 0))
		place.StartSnapshot(head)
		return detail, nil
	})
}

// SkipEvent gives up the event at which a subscriber is held. The record's next event shows the subscriber the gap.
func (c *Caller) SkipEvent(ctx context.Context, name, event string) error {
	return c.moveSubscriber(ctx, name, eventSkipEvent, func(_ lens, place *publish.Place) (string, error) {
		held := place.Trouble
		if held == nil || held.Event == "" {
			return "", fail(Conflict, "%s is not held at an event that its receiver refused", name)
		}
		if held.Event != event {
			return "", fail(Conflict, "%s is held at the event %s, not %q", name, held.Event, event)
		}
		place.Skip, place.Trouble = event, nil
		return fmt.Sprintf("event %s of revision %d", event, held.Revision), nil
	})
}
