// Package alert stores alerts, and tells webhooks and mail of them.
package alert

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Desk takes one process's alerts. What it cannot store, it keeps in memory and tells the channels of from there. Its
// zero value is ready, and it is safe for concurrent use.
type Desk struct {
	mutex sync.Mutex
	// waiting holds what is yet to be stored, in order. While it has any, all that follows joins it.
	waiting []*waiting
	// config is the last that was seen, for when none can be read.
	config *config.Config
	// hurry, unless nil, makes the goroutine that works off waiting try once more and end.
	hurry   func()
	working sync.WaitGroup
	// paces and unnoted are by channel. The latter were told, but that could not be recorded.
	paces   map[string]*rate.Limiter
	unnoted map[string][]store.Untold
	changed store.Signal
}

const (
	// patience is how long the database may keep an alert's raiser waiting.
	patience = 5 * time.Second
	// maxText bounds a message and a detail.
	maxText = 4000
)

// Configure notes the configuration in force, if it is known, and returns the last that was.
func (d *Desk) Configure(cfg *config.Config) *config.Config {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if cfg != nil {
		d.config = cfg
	}
	return d.config
}

// Patient returns a context for an alert's work, which outlives that of the work which failed, but not for long.
func Patient(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), patience)
}

// Raise logs an alert and stores it. It waits for no channel.
func (d *Desk) Raise(ctx context.Context, inbox store.Inbox, a store.Alert) {
	level := slog.LevelError
	if a.Priority.Rank() < feed.High.Rank() {
		level = slog.LevelWarn
	}
	slog.Log(ctx, level, a.Message, "topic", a.Topic, "source", a.Source, "feed", a.Feed, "load", a.LoadID, "step", a.Step, "priority", a.Priority)
	now := time.Now().Unix()
	a.Message, a.Detail, a.Times, a.RaisedAt, a.LastAt = clip(a.Message), clip(a.Detail), 1, now, now
	w := &waiting{Alert: a, told: map[string]int64{}}
	for name, channel := range d.Configure(nil).Channels() {
		if channel.Takes(a.Priority, a.Source, a.Feed) {
			w.told[name] = 0
		}
	}
	d.take(ctx, inbox, w)
}

// Resolve ends a topic's alert, if it has one.
func (d *Desk) Resolve(ctx context.Context, inbox store.Inbox, topic string) {
	d.take(ctx, inbox, &waiting{Alert: store.Alert{Topic: topic, ResolvedAt: time.Now().Unix()}})
}

func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}

// A waiting is an alert to be raised or, if it has ResolvedAt, a topic to be resolved.
type waiting struct {
	store.Alert
	// told has the alert's channels, each with when it was told from memory.
	told map[string]int64
}

func (d *Desk) take(ctx context.Context, inbox store.Inbox, w *waiting) {
	d.mutex.Lock()
	behind := len(d.waiting) > 0
	d.mutex.Unlock()
	if !behind {
		err := d.save(ctx, inbox, w)
		if err == nil {
			return
		}
		slog.Error("alerts cannot be stored, and wait in memory", "cause", err)
	}
	d.keep(inbox, w)
}

func (d *Desk) save(ctx context.Context, inbox store.Inbox, w *waiting) (err error) {
	ctx, cancel := Patient(ctx)
	defer cancel()
	changed := true
	if w.ResolvedAt == 0 {
		err = inbox.RaiseAlert(ctx, &w.Alert, w.told)
	} else if changed, err = inbox.ResolveAlert(ctx, w.Topic, w.ResolvedAt); changed {
		slog.Info("resolved", "topic", w.Topic)
	}
	if changed && err == nil {
		d.changed.Raise()
	}
	return err
}

// Close gives what waits in memory a last try.
func (d *Desk) Close() {
	d.mutex.Lock()
	if d.hurry != nil {
		d.hurry()
	}
	d.mutex.Unlock()
	d.working.Wait()
}

// gathering is how long a channel waits for the alerts that come with the first.
const gathering = 500 * time.Millisecond

// Tell sends a channel its alerts until ctx ends or it fails. Each is sent at least once. It calls sent after every message.
func (d *Desk) Tell(ctx context.Context, inbox store.Inbox, cfg *config.Config, name string, sent func()) error {
	channel := channel{name, cfg.Channels()[name], cfg.Zone}
	if err := channel.takeOpen(ctx, inbox); err != nil {
		return err
	}
	for gathered := false; ; {
		changed := d.changed.Next()
		if err := d.noteTold(ctx, inbox, name, nil); err != nil {
			return err
		}
		var remindBy int64
		if every := channel.Reminder(); every > 0 {
			remindBy = time.Now().Add(-every).Unix()
		}
		untold, err := inbox.UntoldAlerts(ctx, name, remindBy, channel.most())
		pause := time.Second
		switch {
		case err != nil:
			return err
		case len(untold) == 0:
			gathered = false
		case !gathered || d.pace(channel).Tokens() < 1:
			gathered, changed, pause = true, nil, gathering
		default:
			if err := d.send(ctx, channel, untold); err != nil {
				return err
			}
			if err := d.noteTold(ctx, inbox, name, untold); err != nil {
				return err
			}
			sent()
			gathered, pause = false, 0
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		case <-time.After(pause):
		}
	}
}

// takeOpen gives a channel that is new, or takes more than it did, the alerts that are already open.
func (c channel) takeOpen(ctx context.Context, inbox store.Inbox) error {
	open, err := inbox.Alerts(ctx, store.AlertFilter{})
	var ids []int64
	for _, a := range open {
		if c.Takes(a.Priority, a.Source, a.Feed) && a.AcknowledgedAt == 0 {
			ids = append(ids, a.ID)
		}
	}
	for some := range slices.Chunk(ids, c.most()) {
		err = errors.Join(err, inbox.RouteAlerts(ctx, c.name, some))
	}
	return err
}

// noteTold remembers what it cannot record, so that a full disk does not have the same message sent over and over.
func (d *Desk) noteTold(ctx context.Context, inbox store.Inbox, name string, told []store.Untold) error {
	d.mutex.Lock()
	told = append(told, d.unnoted[name]...)
	d.mutex.Unlock()
	if told == nil {
		return nil
	}
	ctx, cancel := Patient(ctx)
	defer cancel()
	err := inbox.NoteTold(ctx, name, told)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.unnoted == nil {
		d.unnoted = map[string][]store.Untold{}
	}
	if delete(d.unnoted, name); err != nil {
		d.unnoted[name] = told
	}
	return err
}

func (d *Desk) pace(c channel) *rate.Limiter {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.paces == nil {
		d.paces = map[string]*rate.Limiter{}
	}
	if d.paces[c.name] == nil {
		d.paces[c.name] = c.newPace()
	}
	return d.paces[c.name]
}

// send counts only a message that got through against the channel's pace.
func (d *Desk) send(ctx context.Context, c channel, alerts []store.Untold) error {
	err := c.send(ctx, alerts)
	if err == nil {
		d.pace(c).Allow()
	}
	return err
}
