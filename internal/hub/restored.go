package hub

import (
	"context"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// outward are the kinds of duty that write to other systems, or take from them.
var outward = []string{"publish", targetJob, "acknowledge", pullJob, "watch"}

// holdBack raises the alert under which a restored hub leaves other systems alone, since it may be a trial, and lacks all
// that came after its backup.
func holdBack(ctx context.Context, s *store.Store, cfg *config.Config) error {
	if len(cfg.Spec.Subscribers)+len(cfg.Targets)+len(cfg.Spec.Pulls)+len(acknowledging(cfg)) == 0 {
		return nil
	}
	// The backup may be of a hub that had been let go on, and had not served since.
	now := time.Now().Unix()
	if _, err := s.Inbox.ResolveAlert(ctx, eventRestore, now); err != nil {
		return err
	}
	return s.Inbox.RaiseAlert(ctx, &store.Alert{
		Topic: eventRestore, Step: eventRestore, Priority: feed.Critical, Times: 1, RaisedAt: now, LastAt: now,
		Message: "the hub has been restored, and its subscribers, targets, pulls and ALEAUD wait until this alert is acknowledged",
	}, nil)
}

// HeldBackBy returns the alert whose acknowledgement a restored hub waits for, or zero.
func (c *Caller) HeldBackBy(ctx context.Context) (int64, error) {
	if !c.owner {
		return 0, fail(Forbidden, "only the hub's owner restores it")
	}
	return c.hub.heldBackBy(ctx)
}

func (h *Hub) heldBackBy(ctx context.Context) (int64, error) {
	open, err := h.store.Inbox.Alerts(ctx, store.AlertFilter{Step: eventRestore})
	if len(open) == 0 {
		return 0, err
	}
	if open[0].AcknowledgedAt == 0 {
		return open[0].ID, nil
	}
	h.resolve(ctx, eventRestore)
	return 0, nil
}

// heldBack makes an outward duty wait for as long as that alert does.
func (h *Hub) heldBack(d duty) duty {
	if !slices.Contains(outward, d.kind) {
		return d
	}
	work := d.work
	d.work = func(ctx context.Context, key string) error {
		for {
			alert, err := h.heldBackBy(ctx)
			if err != nil {
				return err
			} else if alert == 0 {
				return work(ctx, key)
			}
			if err := store.Wait(ctx, nil); err != nil {
				return err
			}
		}
	}
	return d
}
