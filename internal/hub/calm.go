package hub

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// The first words of the topics of a stream's troubles. The second is a sender's name, and a feed's.
const topicPort, topicQuarantine = "port", "quarantine"

// calm is how long a stream's trouble must stay away to be over, so that bad pushes among good ones make one alert.
const calm = time.Minute

// alertQuarantined tells of pushes that were applied less some rows. Each is too small for the gate on bad rows, so all of
// a stream could go to the quarantine unnoticed.
func (h *Hub) alertQuarantined(ctx context.Context, attempts []*attempt) {
	last := map[string]*attempt{}
	for _, a := range attempts {
		if a.err == nil && a.Pushed && a.delivery != nil && a.delivery.Load.Quarantined > 0 {
			last[a.Feed] = a
		}
	}
	for name, a := range last {
		h.raise(ctx, Alert{
			Topic: dutyTopic(topicQuarantine, name), Feed: name, Load: a.ID, Step: stepCheck, Priority: feed.Normal,
			Message: fmt.Sprintf("rows sent to %s are being quarantined, lately in load %d", name, a.ID),
		})
	}
}

// resolveCalm ends the alerts of streams that have since been taken, by this process or another.
func (h *Hub) resolveCalm(ctx context.Context, _ string) error {
	for {
		for _, step := range []string{stepReceive, stepCheck} {
			open, err := h.store.Inbox.Alerts(ctx, store.AlertFilter{Step: step})
			if err != nil {
				return err
			}
			for _, a := range open {
				if over, err := h.isOver(ctx, a); err != nil {
					return err
				} else if over {
					h.resolve(ctx, a.Topic)
				}
			}
		}
		if err := pause(ctx, calm/6); err != nil {
			return err
		}
	}
}

func (h *Hub) isOver(ctx context.Context, a *store.Alert) (bool, error) {
	if time.Since(time.Unix(a.LastAt, 0)) < calm {
		return false, nil
	}
	switch kind, name, _ := strings.Cut(a.Topic, " "); kind {
	case topicPort:
		return h.store.Inbox.ReceivedAfter(ctx, a.LastAt, "", name)
	case topicQuarantine, stepReceive:
		return h.store.Inbox.ReceivedAfter(ctx, a.LastAt, name, "")
	}
	return false, nil
}
