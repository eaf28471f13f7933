package hub

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/store"
	"github.com/nayose-mdm/nayose/internal/telemetry"
)

// monitoring is what a process knows of how it and the hub are doing.
type monitoring struct {
	once   sync.Once
	meters *telemetry.Meters

	readiness         readiness
	receipts, endings lineQuota

	// reporting says that this process is the one which reports the figures that all replicas share.
	reporting atomic.Bool
	mutex     sync.Mutex
	// survey serves scrapes until stale.
	survey *telemetry.Survey
	stale  time.Time
}

func (h *Hub) meters() *telemetry.Meters {
	m := &h.monitoring
	m.once.Do(func() { m.meters = telemetry.New(h.store.PoolStats, m.readiness.passed.Load) })
	return m.meters
}

// reportShared is a duty so that one process at a time does it, and a sum over replicas counts nothing twice.
func (h *Hub) reportShared(ctx context.Context, _ string) error {
	h.monitoring.reporting.Store(true)
	defer h.monitoring.reporting.Store(false)
	<-ctx.Done()
	return nil
}

// Metrics returns this process's metrics and, if it is the one that reports them, the whole hub's.
func (c *Caller) Metrics(ctx context.Context) (prometheus.Gatherer, error) {
	d, _, err := c.enter(ctx)
	if err != nil {
		return nil, err
	}
	if !d.wholly(access.Monitor, access.Target{}) && !d.Operates() {
		return nil, fail(Forbidden, "no policy allows %s to monitor the hub", c.subject.Name)
	}
	h := c.hub
	_ = h.Ready(ctx) // The outcome is among the metrics.
	if h.meters().Expect(d.config.FeedNames()); !h.monitoring.reporting.Load() {
		return h.meters(), nil
	}
	shared := prometheus.NewRegistry()
	return prometheus.Gatherers{h.meters(), shared}, shared.Register(h.recentSurvey(ctx))
}

const (
	// surveyPatience leaves time to answer within the ten seconds that Prometheus waits by default.
	surveyPatience = 5 * time.Second
	// surveyRest is how many times as long as it took a survey is reused, so that no number of scrapers can load the hub.
	surveyRest = 10
)

func (h *Hub) recentSurvey(ctx context.Context) *telemetry.Survey {
	m := &h.monitoring
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if began := time.Now(); began.After(m.stale) {
		patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), surveyPatience)
		defer cancel()
		m.survey = &telemetry.Survey{}
		err := h.survey(patient, m.survey)
		if m.survey.Whole, m.survey.Took = err == nil, time.Since(began); err != nil {
			slog.WarnContext(ctx, "some metrics could not be read", "error", err)
		}
		m.stale = time.Now().Add(surveyRest * m.survey.Took)
	}
	return m.survey
}

// A lineQuota keeps the default log quiet under small pushes, which can come a thousand times a second.
type lineQuota struct {
	once  sync.Once
	lines *rate.Limiter
}

// level is debug for the small pushes beyond 60 in a row and one a second, and info for any other load.
func (q *lineQuota) level(r *store.Receipt) slog.Level {
	q.once.Do(func() { q.lines = rate.NewLimiter(1, 60) })
	if r.Pushed && r.Size <= smallLoad && !q.lines.Allow() {
		return slog.LevelDebug
	}
	return slog.LevelInfo
}

// account counts and logs how an attempt ended. The cause is left to its alert, since it can quote the file.
func (h *Hub) account(ctx context.Context, a *attempt) {
	outcome := a.outcome()
	if outcome == "" || outcome == telemetry.Failed && ctx.Err() != nil {
		return
	}
	m := h.meters()
	m.Load(a.Feed, outcome)
	m.Step(a.Feed, stepDecode, a.decoding)
	m.Step(a.Feed, stepApply, a.applying)
	if outcome == telemetry.Applied {
		m.Rows(&a.delivery.Load)
	}
	level := h.monitoring.endings.level(a.Receipt)
	if !slog.Default().Enabled(ctx, level) {
		return
	}
	attrs := []slog.Attr{slog.Int64("load", int64(a.ID)), slog.String("feed", a.Feed), slog.String("outcome", string(outcome))}
	if a.Upsert == nil {
		attrs = append(attrs, slog.String("file", a.File))
	}
	if outcome == telemetry.Applied {
		l := &a.delivery.Load
		attrs = append(attrs, slog.Int64("rows", l.Total), slog.Int64("applied", l.Applied), slog.Int64("unchanged", l.Unchanged),
			slog.Int64("skipped", l.Skipped), slog.Int64("quarantined", l.Quarantined))
	} else {
		attrs = append(attrs, slog.String("step", a.step))
	}
	attrs = append(attrs, slog.Int64("bytes", a.Size), slog.Int64("ms", (a.decoding+a.applying).Milliseconds()))
	// A request applies others' loads with its own, so its ID would mislead.
	slog.LogAttrs(context.Background(), level, "load ended", attrs...)
}

// outcome is blank for an attempt that found nothing to do, or nothing new.
func (a *attempt) outcome() telemetry.Outcome {
	switch err := shown(a.err); {
	case err == nil && a.delivery == nil, errors.Is(err, errBehind):
		return ""
	case err == nil:
		return telemetry.Applied
	case errors.As(err, &applier.Hold{}):
		return telemetry.Held
	case a.decided():
		return telemetry.Refused
	case !errors.As(err, new(*Error)):
		return telemetry.Failed
	case a.Cause == err.Error():
		return ""
	}
	return telemetry.Waiting
}
