package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/release"
	"github.com/nayose-mdm/nayose/internal/store"
)

const (
	dutyRelease = "indicators"
	// topicUnreleased starts the topic of a month that is overdue.
	topicUnreleased = "unreleased"
)

type (
	// A Released counts what a month's edition holds.
	Released = release.Summary
	// An Unreleased is a month with payments whose indicators partners do not see yet.
	Unreleased = release.Candidate
)

func (h *Hub) releaseDuties() []duty {
	return []duty{{kind: dutyRelease, work: h.keepReleased, standing: func(cfg *config.Config) []string {
		if cfg.Indicators == nil {
			return nil
		}
		return once(cfg)
	}}}
}

// A lull is the time for which a month's payments and the machines' owners have been as they are.
type lull struct {
	mark  int64
	since time.Time
	// tried stands for the hub as it was when the month was last refused.
	tried trial
}

type trial struct {
	version  int64
	obstacle string
}

// keepReleased releases each month once it is due, looks complete, and has been quiet. A release cannot be taken back, so
// the quiet keeps it from falling in the middle of a backfill.
func (h *Hub) keepReleased(ctx context.Context, _ string) error {
	stored, err := h.store.InForce(ctx)
	if err != nil || stored.Config.Indicators == nil {
		return err
	}
	quiet, lulls := stored.Config.Indicators.Quiet, map[string]*lull{}
	for pause(ctx, min(max(quiet/4, 100*time.Millisecond), 5*time.Minute)) == nil {
		v, err := h.Owner(ownerName).View(ctx)
		if err != nil {
			return err
		}
		_, months, err := v.Releases()
		today, version := v.today, v.tx.Head.LastVersion
		if v.Close(); err != nil {
			return err
		}
		for _, m := range months {
			if lulls[m.Month] == nil || lulls[m.Month].mark != m.Mark {
				lulls[m.Month] = &lull{m.Mark, time.Now(), trial{version: -1}}
			}
			l, now := lulls[m.Month], trial{version, m.Obstacle}
			if m.Obstacle != "" {
				now.version = 0
			}
			if today < m.Due || time.Since(l.since) < quiet || l.tried == now {
				continue
			}
			if err := h.releaseUnchanged(ctx, m); err == nil {
				l.tried = now
			} else if !errors.Is(err, errUnsettled) {
				return err
			}
		}
	}
	return nil
}

// releaseUnchanged releases a month if it is still as it was seen, and raises an alert if it is incomplete.
func (h *Hub) releaseUnchanged(ctx context.Context, seen Unreleased) error {
	_, err := h.Owner(ownerName).release(ctx, seen.Month, func(_ *View, now Unreleased) error {
		if now != seen {
			return errUnsettled
		}
		return obstacleOf(now)
	})
	switch _, refused := errors.AsType[*Error](err); {
	case errors.Is(err, errReleased):
	case refused:
		h.raise(ctx, Alert{Topic: dutyTopic(topicUnreleased, seen.Month), Step: topicUnreleased, Message: err.Error()})
	default:
		return err
	}
	return nil
}

var (
	errUnsettled = errors.New("the month has changed")
	errReleased  = errors.New("a month is released once; to correct partners' own totals, restate it")
)

func obstacleOf(m Unreleased) error {
	if m.Obstacle == "" {
		return nil
	}
	return fail(Conflict, "partners do not see %s yet, because %s; mend that or, to release it as it is, run nayose partners release %[1]s --anyway", m.Month, m.Obstacle)
}

func (v *View) checkReleasing() error {
	switch {
	case !v.Operates():
		return fail(Forbidden, "no policy allows %s to operate the hub", v.caller.subject.Name)
	case v.config.Indicators == nil:
		return errNoIndicators
	}
	return nil
}

// Releases returns the months that partners see, latest first, and those that wait, earliest first.
func (v *View) Releases() (released []release.Edition, waiting []Unreleased, err error) {
	if err := v.checkReleasing(); err != nil {
		return nil, nil, err
	}
	h := v.caller.hub
	if released, err = release.Newest(v.ctx, h.blobs); err != nil {
		return nil, nil, err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	waiting, err = release.Candidates(v.ctx, v.tx, h.store.Inbox, v.config, h.ledger, released)
	for i := 0; i < len(waiting) && err == nil; i++ {
		err = v.suspectLoss(&waiting[i])
	}
	return released, waiting, err
}

// suspectLoss stops a month of which partners may have read an edition that the hub no longer has.
func (v *View) suspectLoss(m *Unreleased) error {
	entries, err := v.caller.hub.store.Inbox.AuditEntries(v.ctx, store.AuditFilter{Event: eventReleaseMonth, Object: monthObject(m.Month), Limit: 1})
	const risk = ", and two releases that differ can give a contributor away"
	if restored := model.DateOf(time.UnixMilli(v.tx.Head.Restored).In(v.config.Zone)); len(entries) > 0 {
		m.Obstacle = "the audit log has a release of it whose file is missing" + risk
	} else if restored > m.Days.To {
		m.Obstacle = fmt.Sprintf("it may have been released after the backup that was restored on %s%s", restored, risk)
	}
	return err
}

func monthObject(month string) string { return "indicators " + month }

// ReleaseMonth shows partners a month that has ended, for good. With anyway, it need be neither due nor look complete.
func (c *Caller) ReleaseMonth(ctx context.Context, month string, anyway bool) (Released, error) {
	return c.release(ctx, month, func(v *View, m Unreleased) error {
		switch {
		case v.today <= m.Days.To:
			return fail(Conflict, "%s has not ended", month)
		case anyway:
			return nil
		case v.today < m.Due:
			return fail(Conflict, "late payments of %s are awaited until %s; if the month is whole, add --anyway", month, m.Due.AddDays(-1))
		}
		return obstacleOf(m)
	})
}

func (c *Caller) release(ctx context.Context, month string, ready func(*View, Unreleased) error) (Released, error) {
	return c.makeEdition(ctx, month, eventReleaseMonth, func(v *View, last int, waiting []Unreleased) error {
		i := slices.IndexFunc(waiting, func(m Unreleased) bool { return m.Month == month })
		switch {
		case last > 0:
			return fail(Conflict, "partners see %s already, and %w", month, errReleased)
		case i < 0:
			return fail(NotFound, "there is no payment in %s", month)
		}
		return ready(v, waiting[i])
	})
}

// RestateMonth brings partners' own totals and sites in a released month up to date. Comparisons stay as they were released.
func (c *Caller) RestateMonth(ctx context.Context, month string) (Released, error) {
	return c.makeEdition(ctx, month, eventRestateMonth, func(_ *View, last int, _ []Unreleased) error {
		if last == 0 {
			return fail(Conflict, "%s has not been released, so there is nothing to restate", month)
		}
		return nil
	})
}

// makeEdition makes a month's next edition if check, which is given the number of its last, allows it.
func (c *Caller) makeEdition(ctx context.Context, month, event string, check func(v *View, last int, waiting []Unreleased) error) (Released, error) {
	if _, err := model.ParseMonth(month); err != nil {
		return Released{}, invalid(err)
	}
	if err := c.Operator(ctx); err != nil {
		return Released{}, err
	}
	h := c.hub
	lock, err := h.store.Lock(ctx, "release of indicators")
	if err != nil {
		return Released{}, err
	}
	defer lock.Release()
	// Every partner's figures come from all sources, whatever the operator may read.
	v, err := h.Owner(ownerName).View(lock)
	if err != nil {
		return Released{}, err
	}
	defer v.Close()
	released, waiting, err := v.Releases()
	if err != nil {
		return Released{}, err
	}
	last := editionOf(released, month).Number
	if err := check(v, last, waiting); err != nil {
		return Released{}, err
	}
	made, err := release.Make(lock, v.movementReader(v.config.Indicators.Type), h.blobs, release.Edition{Month: month, Number: last + 1}, func(s Released) error {
		return c.note(lock, event, monthObject(month), fmt.Sprintf("edition %d at revision %d: %d partners, %d groups", s.Number, v.revision, s.Partners, s.Groups))
	})
	if errors.Is(err, release.ErrEmpty) {
		return made, fail(Conflict, "partners do not see %s yet, because %w; load the machines' %s", month, err, v.config.Indicators.Spec.Partner)
	} else if err == nil {
		h.resolve(ctx, dutyTopic(topicUnreleased, month))
	}
	return made, err
}

// editionOf returns a month's edition among some, whose number is zero if it has none.
func editionOf(editions []release.Edition, month string) release.Edition {
	if i := slices.IndexFunc(editions, func(e release.Edition) bool { return e.Month == month }); i >= 0 {
		return editions[i]
	}
	return release.Edition{}
}
