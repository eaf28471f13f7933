package hub

import (
	"context"
	"errors"
	"time"

	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
	"github.com/nayose-mdm/nayose/internal/telemetry"
)

// survey fills in as much as can be read. It goes through what is unfinished, and never through records or old loads.
func (h *Hub) survey(ctx context.Context, s *telemetry.Survey) error {
	stored, err := h.store.InForce(ctx)
	if err != nil {
		return err
	}
	s.Unapplied = h.checkCurrent(stored) != nil
	owner, errs := h.Owner(ownerName), make([]error, 7)
	errs[0] = owner.surveyRevision(ctx, s)
	s.Subscribers, errs[1] = owner.surveySubscribers(ctx)
	s.Targets, errs[2] = owner.surveyTargets(ctx)
	s.Pulls, errs[3] = h.surveyPulls(ctx, stored.Config)
	s.Jobs, errs[4] = h.surveyJobs(ctx)
	s.Alerts, errs[5] = h.surveyAlerts(ctx)
	s.HeldActs, errs[6] = h.store.Inbox.CountHeldActs(ctx)
	return errors.Join(errs...)
}

// surveyRevision reads what needs a view: the feeds and the review queue.
func (c *Caller) surveyRevision(ctx context.Context, s *telemetry.Survey) error {
	v, err := c.View(ctx)
	if err != nil {
		return err
	}
	defer v.Close()
	states, err := v.FeedStates()
	if err != nil {
		return err
	}
	s.Revision, s.Feeds, s.Doubts = int64(v.Revision()), map[string]telemetry.Feed{}, map[string]int64{}
	for _, state := range states {
		f := telemetry.Feed{Pending: state.Pending, Held: state.Held, Refused: state.Refused, Late: len(state.Late)}
		if state.Last != nil {
			f.Last = state.Last.Received
		}
		if f.PendingSince, err = c.hub.store.Inbox.PendingSince(ctx, state.Feed); err != nil {
			return err
		}
		s.Feeds[state.Feed] = f
	}
	for _, entity := range v.config.EntityNames() {
		n, err := v.tx.CountDoubts(entity)
		if err != nil {
			return err
		}
		s.Doubts[entity] = n
	}
	return nil
}

func (c *Caller) surveySubscribers(ctx context.Context) (map[string]telemetry.Subscriber, error) {
	all, err := c.Subscribers(ctx)
	found := map[string]telemetry.Subscriber{}
	for _, s := range all {
		found[s.Name] = telemetry.Subscriber{Behind: s.Behind, Lag: s.Lag, Failing: s.Trouble != nil, Paused: s.State == SubscriberPaused}
	}
	return found, err
}

func (c *Caller) surveyTargets(ctx context.Context) (map[string]telemetry.Target, error) {
	all, err := c.Targets(ctx)
	found := map[string]telemetry.Target{}
	for _, t := range all {
		found[t.Name] = telemetry.Target{Behind: t.Behind, Waiting: len(t.Waiting), Unwritten: t.Unwritten, Failing: t.Failure != ""}
	}
	return found, err
}

func (h *Hub) surveyPulls(ctx context.Context, cfg *config.Config) (map[string]telemetry.Pull, error) {
	found := map[string]telemetry.Pull{}
	for _, name := range cfg.PullNames() {
		run, err := h.store.Inbox.PullRun(ctx, name)
		if err != nil {
			return nil, err
		}
		found[name] = telemetry.Pull{Ended: moment(run.EndedAt, cfg.Zone), Waiting: len(run.Waiting), Troubles: len(run.Troubles)}
	}
	return found, nil
}

func (h *Hub) surveyJobs(ctx context.Context) (map[string]telemetry.Jobs, error) {
	unfinished, err := h.jobs.Unfinished(ctx)
	if err != nil {
		return nil, err
	}
	found := map[string]telemetry.Jobs{}
	for _, d := range h.duties() {
		if d.workers > 0 {
			found[d.kind] = telemetry.Jobs{}
		}
	}
	for _, job := range unfinished {
		kind := found[job.Kind]
		switch {
		case job.Running:
			kind.Running++
		case job.Failures > 0:
			kind.Retrying++
		default:
			kind.Waiting++
		}
		if !job.Running && job.Next.Before(time.Now()) && (kind.Due.IsZero() || job.Next.Before(kind.Due)) {
			kind.Due = job.Next
		}
		found[job.Kind] = kind
	}
	return found, nil
}

func (h *Hub) surveyAlerts(ctx context.Context) (map[string]telemetry.Alerts, error) {
	open, err := h.store.Inbox.Alerts(ctx, store.AlertFilter{})
	if err != nil {
		return nil, err
	}
	found := map[string]telemetry.Alerts{string(feed.Low): {}, string(feed.Normal): {}, string(feed.High): {}, string(feed.Critical): {}}
	for _, a := range open {
		count := found[string(a.Priority)]
		if a.AcknowledgedAt == 0 {
			count.Open++
		} else {
			count.Acknowledged++
		}
		found[string(a.Priority)] = count
	}
	return found, nil
}
