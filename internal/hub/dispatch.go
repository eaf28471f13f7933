package hub

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/jobs"
	"github.com/nayose-mdm/nayose/internal/store"
)

const loadJob = "load"

func (h *Hub) loadDuties() []duty {
	return []duty{
		{kind: "dispatch", work: h.dispatch, standing: once, everywhere: true},
		// A job that waits for a place to decode in holds a worker, so there are enough for every feed to have one.
		{kind: loadJob, work: h.workLoad, workers: 100},
		{kind: "calm", work: h.resolveCalm, standing: once},
		{kind: "acts", work: h.keepEnacting, standing: once},
		{kind: "acknowledge", work: h.acknowledge, standing: acknowledging, blame: blameFeed},
	}
}

func blameFeed(_ *config.Config, name string, alert *Alert) { alert.Feed = name }

func (h *Hub) keepEnacting(ctx context.Context, _ string) error {
	for {
		if err := errors.Join(h.resumeActs(ctx), pause(ctx, time.Second)); err != nil {
			return err
		}
	}
}

func (h *Hub) workLoad(ctx context.Context, key string) error {
	id, err := strconv.ParseInt(key, 10, 64)
	if err != nil {
		return jobs.Final(err)
	}
	if err := h.bring(ctx, model.LoadID(id), true); err != nil {
		return err
	}
	// The feed's next file need not wait for a survey.
	receipt, err := h.store.Inbox.Receipt(ctx, model.LoadID(id))
	if receipt != nil {
		h.arrivals.add(receipt.Feed)
	}
	return err
}

// arrivals are the feeds that this process has received a delivery of, and not yet looked at.
type arrivals struct {
	mutex  sync.Mutex
	feeds  map[string]bool
	signal store.Signal
}

func (a *arrivals) add(feed string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.feeds == nil {
		a.feeds = map[string]bool{}
	}
	a.feeds[feed] = true
	a.signal.Raise()
}

func (a *arrivals) take() []string {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	defer clear(a.feeds)
	return slices.Collect(maps.Keys(a.feeds))
}

// dispatch gives each feed that has pending deliveries a lane, and wakes it when more come, here or in another process.
func (h *Hub) dispatch(ctx context.Context, _ string) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	lanes := map[string]*lane{}
	for surveyed := (time.Time{}); ; {
		arrived, feeds := h.arrivals.signal.Next(), h.arrivals.take()
		if time.Since(surveyed) >= store.Poll {
			backlogs, err := h.store.Inbox.Backlogs(ctx)
			if err != nil {
				return err
			}
			h.backlogs.Store(&backlogs)
			surveyed, feeds = time.Now(), slices.AppendSeq(feeds, maps.Keys(backlogs))
		}
		for _, feed := range feeds {
			l := lanes[feed]
			if l == nil {
				l = &lane{hub: h, feed: feed, wake: make(chan struct{}, 1)}
				lanes[feed] = l
				running.Go(func() { l.run(ctx) })
			}
			l.nudge()
		}
		if err := store.Wait(ctx, arrived); err != nil {
			return err
		}
	}
}

// A lane applies one feed's small pushes as they come, and makes a job of each file, and of each push that fails.
type lane struct {
	hub  *Hub
	feed string
	wake chan struct{}
	// handed is the load for which a job was last added, and when.
	handed   model.LoadID
	handedAt time.Time
}

func (l *lane) nudge() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *lane) run(ctx context.Context) {
	for failures := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-l.wake:
		}
		// Only a change goes to the alerts, since this can run hundreds of times a second.
		err := l.drive(ctx)
		if err != nil || failures > 0 {
			l.hub.report(ctx, duty{kind: stepApply, blame: blameFeed}, l.feed, err)
		}
		if err == nil {
			failures = 0
		} else {
			failures++
			_ = pause(ctx, min(jobs.BackOff(failures), maxStandingBackOff))
		}
	}
}

const (
	// rehand is how soon a load that is still pending gets a job again, should its last have ended without applying it.
	rehand = 2 * time.Second
	// commitPace is the least time between a lane's commits while pushes keep coming, so that more of them share each.
	commitPace = 20 * time.Millisecond
)

func (l *lane) drive(ctx context.Context) error {
	turn, err := l.hub.tryTurn(ctx, l.feed)
	if turn == nil {
		return err
	}
	var file *store.Receipt
	began, groups := time.Now(), 0
	clear, err := l.hub.advance(turn, l.feed, func(r *store.Receipt) bool {
		if !r.Pushed || r.Size > smallLoad || r.Failures > 0 {
			file = r
		}
		groups++
		return file == nil && groups == 1
	})
	switch turn.Release(); {
	case err != nil:
		return err
	case !clear:
		return pause(ctx, time.Second)
	case file == nil && groups > 1:
		l.nudge()
		return pause(ctx, commitPace-time.Since(began))
	case file == nil, file.ID == l.handed && time.Since(l.handedAt) < rehand:
		return nil
	case l.hub.attended(ctx, file):
		return nil
	}
	l.handed, l.handedAt = file.ID, time.Now()
	return l.hub.jobs.Add(ctx, jobs.Name{Kind: loadJob, Key: strconv.FormatInt(int64(file.ID), 10)})
}
