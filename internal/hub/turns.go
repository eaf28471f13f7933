package hub

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Progress learns how many of a load's bytes have been read. It is called from several goroutines.
type Progress func(load model.LoadID, bytes int64)

// turns are the feeds whose loads this process is applying. Whoever has a feed's turn takes its pending deliveries
// oldest first, so they apply in order, and no feed waits for another but in the applier.
type turns struct {
	held sync.Map
	// moved is raised when loads have been settled, or a turn given up.
	moved store.Signal
	// read holds, by ID, the bytes that have been decoded of the loads in hand.
	read sync.Map
}

// tryTurn returns nil if another has the feed's turn.
func (h *Hub) tryTurn(ctx context.Context, feed string) (*store.Lock, error) {
	if _, held := h.turns.held.LoadOrStore(feed, true); held {
		return nil, nil
	}
	lock, err := h.store.TryLock(ctx, "feed "+feed)
	if lock == nil {
		h.turns.held.Delete(feed)
		return nil, err
	}
	return &store.Lock{Context: lock, Release: func() {
		lock.Release()
		h.turns.held.Delete(feed)
		h.turns.moved.Raise()
	}}, nil
}

// awaitTurn returns the turn of a load's feed, or nil once the load has none of the statuses.
func (h *Hub) awaitTurn(ctx context.Context, id model.LoadID, statuses ...Status) (*store.Lock, *store.Receipt, error) {
	for {
		moved := h.turns.moved.Next()
		receipt, err := h.store.Inbox.Receipt(ctx, id)
		if err != nil || !slices.Contains(statuses, receipt.Status) {
			return nil, receipt, err
		}
		if turn, err := h.tryTurn(context.WithoutCancel(ctx), receipt.Feed); turn != nil || err != nil {
			return turn, receipt, err
		}
		if err := store.Wait(ctx, moved); err != nil {
			return nil, nil, err
		}
	}
}

// maxGroup is the most small deliveries that share a commit.
const maxGroup = 512

// nextInLine returns the deliveries of a feed that go next: its oldest pending one and, if that can share a commit,
// those after it that can.
func (h *Hub) nextInLine(ctx context.Context, name string) ([]*store.Receipt, error) {
	pending, err := h.store.Inbox.Pending(ctx, name, maxGroup)
	if len(pending) < 2 {
		return pending, err
	}
	stored, err := h.store.InForce(ctx)
	if err != nil {
		return nil, err
	}
	f := stored.Config.Feeds[name]
	end := slices.IndexFunc(pending, func(r *store.Receipt) bool {
		return f == nil || !f.Groups() || !r.Pushed || r.Size > smallLoad || r.Failures > 0 || r.Cause != "" && r.ID == pending[0].ID
	})
	if end < 0 {
		return pending, nil
	}
	return pending[:max(end, 1)], nil
}

// advance applies a feed's pending deliveries in order, for as long as wanted says so of the oldest. It reports false if
// it stopped at one that stays pending. The caller has the feed's turn.
func (h *Hub) advance(ctx context.Context, feed string, wanted func(*store.Receipt) bool) (clear bool, err error) {
	how := processing{progress: func(load model.LoadID, bytes int64) { h.turns.read.Store(load, bytes) }}
	for tried := model.LoadID(0); ; {
		next, err := h.nextInLine(ctx, feed)
		switch {
		case err != nil:
			return false, err
		case len(next) == 0 || !wanted(next[0]):
			return true, nil
		case next[0].ID == tried:
			return false, nil
		}
		tried, err = next[0].ID, h.process(ctx, next, how)
		h.turns.read.Delete(tried)
		if h.turns.moved.Raise(); err != nil {
			return false, err
		}
	}
}

// bring applies a pending load, and those of its feed before it. An eager caller tries again at once an earlier one that
// has failed; any other leaves that to its job. A caller that gives up ends only its wait for the turn.
func (h *Hub) bring(ctx context.Context, id model.LoadID, eager bool) error {
	work := context.WithoutCancel(ctx)
	if eager {
		work = ctx
	}
	turn, receipt, err := h.awaitTurn(ctx, id, Pending)
	if turn == nil {
		return err
	}
	defer turn.Release()
	_, err = h.advance(work, receipt.Feed, func(r *store.Receipt) bool { return r.ID <= id && (eager || r.Failures == 0) })
	return err
}

// Await applies a load that is pending, unless another is doing so, and returns what became of it. It stays pending
// while an earlier one of its feed does. Once it has been taken up, the end of ctx no longer stops it.
func (c *Caller) Await(ctx context.Context, id model.LoadID) (*Load, error) {
	if _, err := c.Load(context.WithoutCancel(ctx), id); err != nil {
		return nil, err
	}
	if err := c.hub.bring(ctx, id, false); err != nil {
		return nil, err
	}
	return c.Load(ctx, id)
}

// AwaitAll applies pending loads of one entity, each from another source, in one revision, so that their records are
// matched once. Each is still refused or held by itself.
func (c *Caller) AwaitAll(ctx context.Context, ids []model.LoadID, progress Progress) error {
	byFeed := map[string]model.LoadID{}
	for _, id := range ids {
		load, err := c.Load(ctx, id)
		if err != nil {
			return err
		}
		byFeed[load.Feed] = id
	}
	var ready []*store.Receipt
	for _, feed := range slices.Sorted(maps.Keys(byFeed)) {
		id := byFeed[feed]
		turn, _, err := c.hub.awaitTurn(ctx, id, Pending)
		if err != nil {
			return err
		} else if turn == nil {
			continue
		}
		defer turn.Release()
		var own *store.Receipt
		_, err = c.hub.advance(ctx, feed, func(r *store.Receipt) bool {
			if r.ID == id {
				own = r
			}
			return r.ID < id
		})
		if err != nil {
			return err
		}
		if own != nil {
			ready = append(ready, own)
		}
	}
	slices.SortFunc(ready, func(a, b *store.Receipt) int { return int(a.ID - b.ID) })
	if ready == nil {
		return nil
	}
	return c.hub.process(ctx, ready, processing{progress: progress})
}

// release applies a held load.
func (h *Hub) release(ctx context.Context, id model.LoadID, by store.Revision) error {
	turn, _, err := h.awaitTurn(ctx, id, Held)
	if turn == nil {
		return err
	}
	defer turn.Release()
	receipt, err := h.store.Inbox.Receipt(ctx, id)
	if err != nil || receipt.Status != Held {
		return err
	}
	return h.process(ctx, []*store.Receipt{receipt}, processing{release: &by})
}

// Resume applies the loads and acts that were acknowledged but not finished. It leaves alone the feeds on which another
// process is working.
func (h *Hub) Resume(ctx context.Context) error {
	backlogs, err := h.store.Inbox.Backlogs(ctx)
	errs := []error{err}
	for _, feed := range slices.SortedFunc(maps.Keys(backlogs), func(a, b string) int { return int(backlogs[a].Newest - backlogs[b].Newest) }) {
		turn, err := h.tryTurn(ctx, feed)
		if turn != nil {
			_, err = h.advance(ctx, feed, func(r *store.Receipt) bool { return r.ID <= backlogs[feed].Newest })
			turn.Release()
		}
		errs = append(errs, err)
	}
	return errors.Join(append(errs, h.resumeActs(ctx))...)
}

func (h *Hub) resumeActs(ctx context.Context) error {
	acts, err := h.store.Inbox.Acts(ctx, Pending, 0, MaxPage)
	for _, act := range slices.Backward(acts) {
		err = errors.Join(err, h.enact(ctx, act))
	}
	return err
}
