package alert

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nayose-mdm/nayose/internal/store"
)

const (
	// maxWaiting bounds what is kept in memory. Alerts beyond it reach only the log.
	maxWaiting = 10_000
	// retry is the time between two tries to store or send what waits.
	retry = 2 * time.Second
)

// keep adds to what waits in memory, and sees that it is worked off.
func (d *Desk) keep(inbox store.Inbox, w *waiting) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	var last *waiting
	for _, other := range d.waiting {
		if other.Topic == w.Topic {
			last = other
		}
	}
	switch {
	case last != nil && (last.ResolvedAt == 0) == (w.ResolvedAt == 0):
		w.Times, w.RaisedAt = last.Times+w.Times, last.RaisedAt
		last.Alert = w.Alert
	// Most topics that are resolved were never raised, and must not crowd out alerts.
	case len(d.waiting) < maxWaiting/2, len(d.waiting) < maxWaiting && (w.ResolvedAt == 0 || last != nil):
		d.waiting = append(d.waiting, w)
	}
	if d.hurry == nil {
		ctx, cancel := context.WithCancel(context.Background())
		d.hurry = cancel
		d.working.Go(func() {
			defer cancel()
			d.workOff(ctx, inbox)
		})
	}
}

// workOff stores what waits as soon as it can, and until then tells the channels without the database.
func (d *Desk) workOff(ctx context.Context, inbox store.Inbox) {
	for {
		select {
		case <-ctx.Done():
		case <-time.After(retry):
		}
		last := ctx.Err() != nil
		if d.saveWaiting(ctx, inbox) {
			return
		}
		if d.tellWaiting(ctx); last {
			return
		}
	}
}

// saveWaiting reports whether nothing waits any more.
func (d *Desk) saveWaiting(ctx context.Context, inbox store.Inbox) bool {
	for {
		d.mutex.Lock()
		if len(d.waiting) == 0 {
			d.hurry = nil
			d.mutex.Unlock()
			return true
		}
		first := *d.waiting[0]
		d.mutex.Unlock()
		if d.save(ctx, inbox, &first) != nil {
			return false
		}
		d.mutex.Lock()
		// It may have been raised again meanwhile.
		if d.waiting[0].Times -= first.Times; d.waiting[0].Times == 0 {
			d.waiting = d.waiting[1:]
		}
		d.mutex.Unlock()
	}
}

func (d *Desk) tellWaiting(ctx context.Context) {
	cfg := d.Configure(nil)
	var sending sync.WaitGroup
	defer sending.Wait()
	for _, name := range slices.Sorted(maps.Keys(cfg.Channels())) {
		c := channel{name, cfg.Channels()[name], cfg.Zone}
		var due []*waiting
		var untold []store.Untold
		d.mutex.Lock()
		for _, w := range d.waiting {
			if at, takes := w.told[name]; takes && at == 0 && len(due) < c.most() {
				due, untold = append(due, w), append(untold, store.Untold{Alert: w.Alert})
			}
		}
		d.mutex.Unlock()
		if due == nil || d.pace(c).Tokens() < 1 {
			continue
		}
		sending.Go(func() {
			ctx, cancel := Patient(ctx)
			defer cancel()
			if err := d.send(ctx, c, untold); err != nil {
				slog.Error("alerts can be neither stored nor sent", "channel", name, "cause", err)
				return
			}
			d.mutex.Lock()
			defer d.mutex.Unlock()
			for _, w := range due {
				w.told[name] = time.Now().Unix()
			}
		})
	}
}
