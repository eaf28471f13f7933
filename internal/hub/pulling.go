package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/schedule"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/pull"
)

func (h *Hub) pullDuties() []duty {
	return []duty{
		{kind: pullJob, work: h.pullOnce, workers: 8, schedules: func(cfg *config.Config) map[string]schedule.Cron {
			scheduled := map[string]schedule.Cron{}
			for name, spec := range cfg.Spec.Pulls {
				if spec.Schedule != "" {
					scheduled[name] = spec.Schedule
				}
			}
			return scheduled
		}},
		{kind: "watch", work: h.watch, standing: func(cfg *config.Config) []string {
			return slices.DeleteFunc(cfg.PullNames(), func(name string) bool { return !cfg.Spec.Pulls[name].Standing() })
		}},
	}
}

func (h *Hub) pullOnce(ctx context.Context, name string) error {
	puller, err := h.puller(ctx, name)
	if problem, ok := errors.AsType[*Error](err); ok && problem.Problem == NotFound {
		return nil // It has left the configuration.
	} else if err != nil {
		return err
	}
	switch outcome, err := puller.Once(ctx); {
	case errors.Is(err, pull.ErrConsuming):
	case err != nil:
		return err
	case outcome.Unfinished && !puller.Config.Spec.Pulls[name].Standing():
		h.resolve(ctx, dutyTopic(pullJob, name))
		return alerted{errors.New("something failed or is waited for")}
	}
	return nil
}

func (h *Hub) watch(ctx context.Context, name string) error {
	puller, err := h.puller(ctx, name)
	if err != nil {
		return err
	}
	return puller.Stand(ctx)
}

func (h *Hub) puller(ctx context.Context, name string) (*pull.Puller, error) {
	stored, err := h.store.InForce(ctx)
	if err != nil {
		return nil, err
	}
	if err := model.AllKnown("pull", []string{name}, stored.Config.PullNames()); err != nil {
		return nil, &Error{NotFound, err}
	}
	door := &pullDoor{caller: h.Owner("pull " + name), name: name, config: stored.Config}
	return &pull.Puller{Name: name, Config: stored.Config, Store: h.store, Blobs: h.blobs, Door: door}, nil
}

// A pullDoor sends under a pull's own name.
type pullDoor struct {
	caller *Caller
	name   string
	config *config.Config
	// sent is the last load that it made.
	sent *Load
}

func (d *pullDoor) Send(ctx context.Context, in pull.Delivery) (model.LoadID, error) {
	load, err := d.caller.Send(ctx, Upload{
		Feed: in.Feed, Name: in.Name, Body: sourceBody{in.Body}, Control: in.Control, Time: in.Time, Modified: in.Modified, Pushed: in.Streamed,
	})
	switch problem, shown := errors.AsType[*Error](err); {
	case err == nil:
		d.sent = load
		return load.ID, nil
	case shown && (problem.Problem == TooMany || problem.Problem == Unavailable):
		return 0, fmt.Errorf("%w: %w", pull.ErrBusy, err)
	case shown && problem.Problem == Invalid:
		return 0, fmt.Errorf("%w: %w", pull.ErrRefused, err)
	}
	return 0, err
}

// A sourceBody blames its failures on the source, so that the hub raises no alert of its own for them.
type sourceBody struct{ io.Reader }

func (b sourceBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if errors.Is(err, io.EOF) {
		return n, err
	}
	return n, invalid(err)
}

func (d *pullDoor) topic(t PullTrouble) string {
	return strings.TrimSpace(t.Step + " " + d.name + " " + t.File)
}

func (d *pullDoor) Raise(ctx context.Context, t PullTrouble) {
	feeds := d.config.Spec.Pulls[d.name].Feeds
	if t.Feed != "" {
		feeds = []string{t.Feed}
	}
	var sources []string
	for _, name := range feeds {
		sources = append(sources, d.config.Feeds[name].Source)
	}
	alert := Alert{Topic: d.topic(t), Feed: t.Feed, Step: t.Step, Message: strings.TrimSuffix("pull "+d.name+", "+t.File, ", ") + ": " + cmp.Or(t.Unquoted, t.Message)}
	if t.Unquoted != "" {
		alert.Detail = t.Message
	}
	if sources = slices.Compact(sources); len(sources) == 1 {
		alert.Source = sources[0]
	}
	d.caller.hub.raise(ctx, alert)
}

func (d *pullDoor) Resolve(ctx context.Context, t PullTrouble) { d.caller.hub.resolve(ctx, d.topic(t)) }
