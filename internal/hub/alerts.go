package hub

import (
	"context"
	"log/slog"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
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

// raise is the one path of every alert.
func (h *Hub) raise(_ context.Context, a Alert) {
	slog.Error(a.Message, "topic", a.Topic, "source", a.Source, "feed", a.Feed, "load", a.Load, "step", a.Step)
}

// resolve says that a trouble is over, whether or not it was raised.
func (h *Hub) resolve(_ context.Context, topic string) { slog.Debug("resolved", "topic", topic) }

func (h *Hub) alertDuties() []duty { return nil }

// alertEvents are its events of the audit log.
var alertEvents []string

// alerting is what a process remembers of alerts.
type alerting struct{}
