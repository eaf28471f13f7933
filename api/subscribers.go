package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

type subscriber struct {
	Name        string             `json:"name"`
	Description string             `json:"description,omitempty"`
	Via         string             `json:"via" enum:"kafka,webhook"`
	State       string             `json:"state" enum:"following,snapshot,adjusting,blind,failing,held,paused"`
	Epoch       int64              `json:"epoch"`
	Revision    int64              `json:"revision" doc:"The last revision that it has been sent whole, or the one that its snapshot is of."`
	Behind      int64              `json:"behind" doc:"The changes that wait, those that it will not be shown included."`
	LagSeconds  int64              `json:"lagSeconds" doc:"The age of the oldest of them."`
	Unswept     int64              `json:"unswept" doc:"The IDs that a snapshot or an adjustment has yet to go through."`
	Trouble     *subscriberTrouble `json:"trouble,omitempty"`
}

type subscriberTrouble struct {
	Cause     string     `json:"cause"`
	Since     time.Time  `json:"since"`
	Event     string     `json:"event,omitempty" doc:"The ID of an event that the receiver will not take."`
	Record    string     `json:"record,omitempty"`
	Revision  int64      `json:"revision,omitempty"`
	NotBefore *time.Time `json:"notBefore,omitempty" doc:"When the receiver asked to be tried again."`
}

func subscriberOf(s hub.Subscriber) *subscriber {
	shaped := &subscriber{s.Name, s.Description, s.Via, string(s.State), s.Epoch, int64(s.Revision), s.Behind, int64(s.Lag.Seconds()), s.Unswept, nil}
	if t := s.Trouble; t != nil {
		shaped.Trouble = &subscriberTrouble{t.Cause, t.Since, t.Event, t.Record, int64(t.Revision), shape.Optional(t.NotBefore)}
	}
	return shaped
}

// SubscriberPath names a subscriber.
type SubscriberPath struct {
	Name string `path:"name"`
}

// after answers with the subscriber, unless what was done to it failed.
func (p *SubscriberPath) after(ctx context.Context, c *hub.Caller, err error) (*reply[*subscriber], error) {
	if err != nil {
		return nil, err
	}
	s, err := c.Subscriber(ctx, p.Name)
	return &reply[*subscriber]{subscriberOf(s)}, err
}

func routeSubscribers(rest huma.API) {
	handle(rest, operation("GET /events/schema", "getEventSchema", "Get the JSON Schema of subscribers' events"), getEventSchema)
	handle(rest, operation("GET /subscribers", "listSubscribers", "List the subscribers, with their lag"), listSubscribers)
	handle(rest, operation("GET /subscribers/{name}", "getSubscriber", "Get a subscriber"), getSubscriber)
	handle(rest, operation("POST /subscribers/{name}/pause", "pauseSubscriber", "Stop sending a subscriber events"), pausing(true))
	handle(rest, operation("POST /subscribers/{name}/resume", "resumeSubscriber", "Go on from where a subscriber was paused"), pausing(false))
	handle(rest, operation("POST /subscribers/{name}/replay", "replaySubscriber", "Send events again, from a revision on"), replaySubscriber)
	handle(rest, operation("POST /subscribers/{name}/snapshot", "snapshotSubscriber", "Send every record as it is now"), snapshotSubscriber)
	handle(rest, operation("POST /subscribers/{name}/skip", "skipEvent", "Give up the event at which a subscriber is held"), skipEvent)
}

type eventSchema struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func getEventSchema(context.Context, *hub.Caller, *struct{}) (*eventSchema, error) {
	return &eventSchema{"application/schema+json", hub.EventSchema}, nil
}

func listSubscribers(ctx context.Context, c *hub.Caller, _ *struct{}) (*reply[[]*subscriber], error) {
	all, err := c.Subscribers(ctx)
	return &reply[[]*subscriber]{shape.Each(all, subscriberOf)}, err
}

func getSubscriber(ctx context.Context, c *hub.Caller, in *SubscriberPath) (*reply[*subscriber], error) {
	return in.after(ctx, c, nil)
}

func pausing(paused bool) handler[SubscriberPath, reply[*subscriber]] {
	return func(ctx context.Context, c *hub.Caller, in *SubscriberPath) (*reply[*subscriber], error) {
		return in.after(ctx, c, c.PauseSubscriber(ctx, in.Name, paused))
	}
}

func replaySubscriber(ctx context.Context, c *hub.Caller, in *struct {
	SubscriberPath
	From model.Revision `query:"from" required:"true" doc:"The first revision to send again."`
}) (*reply[*subscriber], error) {
	return in.after(ctx, c, c.ReplaySubscriber(ctx, in.Name, in.From))
}

func snapshotSubscriber(ctx context.Context, c *hub.Caller, in *SubscriberPath) (*reply[*subscriber], error) {
	return in.after(ctx, c, c.SnapshotSubscriber(ctx, in.Name))
}

func skipEvent(ctx context.Context, c *hub.Caller, in *struct {
	SubscriberPath
	Event string `query:"event" required:"true" doc:"The ID of the event, as the subscriber's trouble gives it."`
}) (*reply[*subscriber], error) {
	return in.after(ctx, c, c.SkipEvent(ctx, in.Name, in.Event))
}
