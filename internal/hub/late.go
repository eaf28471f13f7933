package hub

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

const (
	stepExpect = "expect"
	// lookBack is for how many days after its deadline a missing delivery is noticed. Its alert then stays until it comes.
	lookBack = 7
)

// lateTopic names a missing delivery. A feed that catches up has one topic, since any delivery ends all that it owes.
func lateTopic(f *feed.Feed, due time.Time) string {
	if f.CatchesUp() {
		return "late " + f.Name
	}
	return "late " + f.Name + " " + due.Format(time.RFC3339)
}

// lateDeliveries returns what a feed owes, oldest first: what fell late in the last days, and what has an open alert.
func lateDeliveries(tx *store.Tx, cfg *config.Config, f *feed.Feed, open []*store.Alert, now time.Time) ([]MissingDelivery, error) {
	if f.Expect == nil {
		return nil, nil
	}
	since, err := expectedSince(tx, f)
	if err != nil {
		return nil, err
	}
	dues := slices.DeleteFunc(f.DuesLateIn(now.AddDate(0, 0, -lookBack), now), func(due feed.Due) bool { return !due.Closes.After(since.first) || due.At.Before(since.adopted) })
	for _, a := range open {
		if a.Feed != f.Name || a.Step != stepExpect {
			continue
		}
		if at, err := time.Parse(time.RFC3339, a.Topic[strings.LastIndexByte(a.Topic, ' ')+1:]); err == nil {
			day := model.DateOf(at.In(cfg.Zone)).AddDays(-f.Expect.DaysBefore)
			dues = append(dues, slices.DeleteFunc(f.Dues(model.Period{From: day, To: day}), func(due feed.Due) bool { return !due.At.Equal(at) })...)
		} else if raised := time.Unix(a.RaisedAt, 0); f.CatchesUp() {
			dues = append(dues, f.DuesLateIn(raised.AddDate(0, 0, -lookBack), raised)...)
		}
	}
	slices.SortFunc(dues, func(a, b feed.Due) int { return a.At.Compare(b.At) })
	return unmet(tx, f, slices.CompactFunc(dues, func(a, b feed.Due) bool { return a.At.Equal(b.At) }))
}

// A start is when a feed began to owe deliveries: with its first load or, if it has none, when its configuration was adopted.
type start struct{ first, adopted time.Time }

func expectedSince(tx *store.Tx, f *feed.Feed) (start, error) {
	if f.Expect.From != "" {
		return start{}, nil
	}
	load, err := tx.FirstLoad(f.Name)
	if err != nil {
		return start{}, err
	} else if load != nil {
		return start{first: time.Unix(load.SourceTime, 0)}, nil
	}
	revisions, err := tx.Revisions(tx.Head.Configuration)
	if err != nil {
		return start{}, err
	}
	return start{adopted: time.Unix(revisions[tx.Head.Configuration].CommittedAt, 0)}, nil
}

// watchDeliveries looks at what is late every minute, and within a second of a revision.
func (h *Hub) watchDeliveries(ctx context.Context, _ string) error {
	var seen model.Revision
	for minute := (time.Time{}); ; {
		tx, err := h.store.Read(ctx)
		if err != nil {
			return err
		}
		if now := time.Now(); tx.Head.Revision != seen || !now.Truncate(time.Minute).Equal(minute) {
			seen, minute = tx.Head.Revision, now.Truncate(time.Minute)
			err = h.alertLate(ctx, tx, now)
		}
		if tx.Close(); err != nil {
			return err
		}
		if err := pause(ctx, time.Second); err != nil {
			return err
		}
	}
}

func (h *Hub) alertLate(ctx context.Context, tx *store.Tx, now time.Time) error {
	stored, err := tx.InForce()
	if err != nil {
		return err
	}
	open, err := h.store.Inbox.Alerts(ctx, store.AlertFilter{Step: stepExpect})
	if err != nil {
		return err
	}
	// late says of each topic that has an alert whether it still is.
	late := map[string]bool{}
	for _, a := range open {
		if a.Feed != "" {
			late[a.Topic] = false
		}
	}
	for _, name := range stored.Config.FeedNames() {
		f := stored.Config.Feeds[name]
		missing, err := lateDeliveries(tx, stored.Config, f, open, now)
		if err != nil {
			return err
		}
		for _, m := range missing {
			topic := lateTopic(f, m.Due)
			if _, raised := late[topic]; !raised {
				instead, err := h.cameInstead(ctx, tx, f, m)
				if err != nil {
					return err
				}
				h.raise(ctx, Alert{Topic: topic, Feed: name, Step: stepExpect, Priority: feed.Normal, Message: m.String() + instead})
			}
			late[topic] = true
		}
	}
	for topic, still := range late {
		if !still {
			h.resolve(ctx, topic)
		}
	}
	return nil
}

// cameInstead tells of a delivery that may be the missing one: one that is stopped, or the last, which is for another date.
func (h *Hub) cameInstead(ctx context.Context, tx *store.Tx, f *feed.Feed, m MissingDelivery) (string, error) {
	stopped, err := h.store.Inbox.UnsettledReceipt(ctx, f.Name, m.due.Opens.Unix(), m.due.Closes.Unix())
	if err != nil {
		return "", err
	} else if stopped != nil {
		return fmt.Sprintf("; load %d came for it, and is %s", stopped.ID, stopped.Status), nil
	}
	last, err := tx.LastLoad(f.Name)
	if last == nil {
		return "", err
	}
	return fmt.Sprintf("; the last that came, load %d, is dated %s", last.ID, model.DateOf(moment(last.SourceTime, m.Due.Location()))), nil
}

// A FeedState is how one feed's deliveries stand.
type FeedState struct {
	Feed, Source string
	// Last is the standing load that came last, or nil.
	Last *Load
	// NextDue is zero for a feed that expects nothing.
	NextDue time.Time
	// Late is oldest first. Of a feed whose next delivery makes up for the rest, it has only the oldest.
	Late []MissingDelivery
	// Pending, Held and Refused count loads.
	Pending, Held, Refused int
	// Failing counts its open alerts for work that is failing, such as a pull.
	Failing int
}

// FeedStates returns the state of each feed that the subject lists, by name.
func (v *View) FeedStates() (states []*FeedState, err error) {
	inbox, now := v.caller.hub.store.Inbox, time.Now()
	open, err := inbox.Alerts(v.ctx, store.AlertFilter{})
	if err != nil {
		return nil, err
	}
	unsettled, err := inbox.UnsettledReceipts(v.ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range v.listedFeeds() {
		state, err := v.feedState(v.config.Feeds[name], open, now)
		if err != nil {
			return nil, err
		}
		for _, count := range unsettled {
			if count.Feed == name {
				*map[Status]*int{Pending: &state.Pending, Held: &state.Held, Refused: &state.Refused}[count.Status] = count.Total
			}
		}
		states = append(states, state)
	}
	return states, nil
}

func (v *View) feedState(f *feed.Feed, open []*store.Alert, now time.Time) (state *FeedState, err error) {
	state = &FeedState{Feed: f.Name, Source: f.Source, NextDue: f.NextDue(now)}
	for _, a := range open {
		if a.Feed != f.Name || a.Step == stepExpect {
			continue
		}
		if a.LoadID != 0 {
			if receipt, err := v.caller.hub.store.Inbox.Receipt(v.ctx, a.LoadID); err != nil {
				return nil, err
			} else if receipt != nil && receipt.Status != Pending {
				continue
			}
		}
		state.Failing++
	}
	v.mutex.Lock()
	last, err := v.tx.LastLoad(f.Name)
	if err == nil {
		state.Late, err = lateDeliveries(v.tx, v.config, f, open, now)
	}
	v.mutex.Unlock()
	if f.CatchesUp() {
		state.Late = state.Late[:min(len(state.Late), 1)]
	}
	if err == nil && last != nil {
		state.Last, err = v.Load(last.ID)
	}
	return state, err
}
