package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Progress learns how many of a load's bytes have been read. It is called from several goroutines.
type Progress func(load model.LoadID, bytes int64)

// Await applies a load that is pending, unless another process is doing so, and returns what became of it.
func (c *Caller) Await(ctx context.Context, id model.LoadID, progress Progress) (*Load, error) {
	if err := c.AwaitAll(ctx, []model.LoadID{id}, progress); err != nil {
		return nil, err
	}
	return c.Load(ctx, id)
}

// AwaitAll applies pending loads of one entity, each from another source, in one revision, so that their records are
// matched once. Each is still refused or held by itself.
func (c *Caller) AwaitAll(ctx context.Context, ids []model.LoadID, progress Progress) error {
	for _, id := range ids {
		if _, err := c.Load(ctx, id); err != nil {
			return err
		}
	}
	return c.hub.process(ctx, ids, processing{progress: progress})
}

// maxReading is the most files that one process reads at once.
const maxReading = 4

type processing struct {
	// release names who lets a held load through, and why.
	release  *store.Revision
	progress Progress
	// yield gives up if another is working on the load.
	yield bool
}

// An attempt is one receipt on its way to being applied. Err is why it was not.
type attempt struct {
	*store.Receipt
	delivery *applier.Delivery
	err      error
}

// process takes receipts as far as they can go. It is idempotent: a load that has committed is only marked as applied.
func (h *Hub) process(ctx context.Context, ids []model.LoadID, how processing) error {
	var attempts []*attempt
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		unlock, err := h.lockLoad(ctx, id, how.yield)
		if unlock == nil {
			return err
		}
		defer unlock()
		receipt, err := h.store.Inbox.Receipt(ctx, id)
		if err != nil {
			return err
		}
		if receipt.Status == store.Pending || receipt.Status == store.Held && how.release != nil {
			attempts = append(attempts, &attempt{Receipt: receipt})
		}
	}
	var reading errgroup.Group
	for _, a := range attempts {
		reading.Go(func() error {
			a.delivery, a.err = h.read(ctx, a.Receipt, how.progress)
			return nil
		})
	}
	_ = reading.Wait() // Each attempt has its own error.
	ready := slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool { return a.delivery == nil })
	if len(ready) < 2 || h.commitLoads(ctx, ready, how.release) != nil {
		// Applied one by one, those that are at fault can be told from the rest.
		for _, a := range ready {
			a.err = h.commitLoads(ctx, []*attempt{a}, how.release)
			a.delivery.Abandon()
		}
	}
	var errs []error
	for _, a := range attempts {
		errs = append(errs, h.settle(ctx, a))
	}
	return cmp.Or(errs...) // What fails one, such as a full disk, fails the rest.
}

// lockLoad only saves two processes from reading one file; the applier's own lock keeps a load from counting twice.
// It returns nil if it gave up.
func (h *Hub) lockLoad(ctx context.Context, id model.LoadID, yield bool) (unlock func(), err error) {
	lock := flock.New(h.blobs.Path(fmt.Sprintf("partial/%d.lock", id)))
	locked, err := lock.TryLock()
	if err == nil && !locked && !yield {
		locked, err = lock.TryLockContext(ctx, 10*time.Millisecond)
	}
	if !locked {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { _, _ = os.Remove(lock.Path()), lock.Close() }, nil
}

func (h *Hub) settle(ctx context.Context, a *attempt) error {
	if sealed, is := errors.AsType[applier.Sealed](a.err); is {
		if err := h.store.Inbox.SealCause(ctx, a.ID, h.blobs.Secret.Seal([]byte(sealed.Cause))); err != nil {
			return err
		}
	}
	switch err := shown(a.err); {
	case err == nil:
		return h.store.Inbox.Settle(ctx, a.ID, store.Applied, "")
	case errors.Is(err, errTurnedDown):
		return nil
	case errors.As(err, &applier.Hold{}):
		return h.store.Inbox.Settle(ctx, a.ID, store.Held, err.Error())
	case errors.As(err, &applier.Refusal{}):
		return h.store.Inbox.Settle(ctx, a.ID, store.Refused, err.Error())
	case !errors.As(err, new(*Error)) || a.Status != store.Pending:
		return err
	case a.Cause != err.Error():
		return h.store.Inbox.Settle(ctx, a.ID, store.Pending, err.Error())
	}
	return nil
}

// read returns a receipt's delivery, or nil if it has been applied.
func (h *Hub) read(ctx context.Context, receipt *store.Receipt, progress Progress) (*applier.Delivery, error) {
	d, err := h.delivery(ctx, receipt)
	if d == nil {
		return nil, err
	}
	if progress != nil {
		d.Progress = func(bytes int64) { progress(receipt.ID, bytes) }
	}
	if err := h.reading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer h.reading.Release(1)
	if err := d.Read(ctx, h.blobs, false); err != nil {
		return nil, err
	}
	return d, nil
}

func (h *Hub) commitLoads(ctx context.Context, attempts []*attempt, release *store.Revision) error {
	commit, err := applier.Begin(ctx, h.store, h.blobs)
	if err != nil {
		return err
	}
	defer commit.Close()
	revision := store.Revision{Actor: attempts[0].Sender}
	if release != nil {
		revision = *release
	}
	var deliveries []*applier.Delivery
	for _, a := range attempts {
		if done, err := commit.Tx.Load(a.ID); err != nil {
			return err
		} else if done == nil {
			if err := h.checkConditions(ctx, commit.Tx, a); err != nil {
				return err
			}
			deliveries, revision.Loads = append(deliveries, a.delivery), append(revision.Loads, a.ID)
		}
	}
	if deliveries == nil {
		return nil
	}
	if err := commit.Load(release != nil, deliveries...); err != nil {
		return err
	}
	revision.Cause = "load"
	return commit.Finish(revision)
}

// delivery prepares a receipt for reading, or returns nil if it has been applied.
func (h *Hub) delivery(ctx context.Context, receipt *store.Receipt) (*applier.Delivery, error) {
	tx, err := h.store.Read(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Close()
	if done, err := tx.Load(receipt.ID); err != nil || done != nil {
		return nil, err
	}
	stored, err := tx.Configuration(tx.Head.Configuration)
	if err != nil {
		return nil, err
	}
	if err := h.checkCurrent(stored); err != nil {
		return nil, err
	}
	return applier.NewDelivery(tx, stored.Config, receipt)
}

// Resume applies the loads and acts that were acknowledged but not finished, oldest first. It leaves alone those on
// which another process is working.
func (h *Hub) Resume(ctx context.Context) error { return h.resume(ctx, time.Now()) }

func (h *Hub) resume(ctx context.Context, receivedBy time.Time) error {
	pending, err := h.store.Inbox.Receipts(ctx, store.ReceiptFilter{AllFeeds: true, Statuses: []store.Status{store.Pending}})
	errs := []error{err}
	for _, receipt := range slices.Backward(pending) {
		if receipt.ReceivedAt <= receivedBy.Unix() {
			errs = append(errs, h.process(ctx, []model.LoadID{receipt.ID}, processing{yield: true}))
		}
	}
	acts, err := h.store.Inbox.Acts(ctx, store.Pending, 0, MaxPage)
	for _, act := range slices.Backward(acts) {
		errs = append(errs, h.enact(ctx, act))
	}
	return errors.Join(append(errs, err)...)
}

// senderGrace is how long a new load is left to whoever sent it, who may be about to apply it with others.
const senderGrace = 10 * time.Second

// applyAcknowledged resumes unfinished work every second.
func (h *Hub) applyAcknowledged(ctx context.Context, _ string) error {
	for receivedBy := time.Now(); ; receivedBy = time.Now().Add(-senderGrace) {
		if err := h.resume(ctx, receivedBy); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
}

func (h *Hub) loadDuties() []duty {
	return []duty{
		{kind: "apply", work: h.applyAcknowledged, standing: once},
		{kind: "load", work: func(ctx context.Context, _ string) error { return h.Resume(ctx) }, workers: 1},
	}
}
