package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Status says how far a load or an act has come.
type Status = store.Status

// The statuses.
const (
	Pending   = store.Pending
	Held      = store.Held
	Refused   = store.Refused
	Applied   = store.Applied
	Discarded = store.Discarded
	// Undone is a load that was applied and has been taken back out.
	Undone Status = "undone"
)

// checkStatus refuses a filter that nothing could pass. A blank one picks all.
func checkStatus(status Status) error {
	if status == "" {
		return nil
	}
	return invalid(model.AllKnown("status", []Status{status}, []Status{Pending, Held, Refused, Applied, Discarded}))
}

// A Load is one delivery and what became of it. Once it is applied, Rows = Applied + Unchanged + Skipped + Quarantined.
type Load struct {
	ID         model.LoadID
	Feed, File string
	// Time is the source's time of the file.
	Time, Received time.Time
	Sender         string
	Size           int64
	SHA256         string
	Status         Status
	// Cause says why it is refused, held or still pending.
	Cause string
	// Step is the one at which a pending load has failed, and Failures how often.
	Step     string
	Failures int
	// Repeat says that this delivery had been applied before it was sent again, and so changed nothing.
	Repeat bool
	// Revision applied it, and is zero until then.
	Revision                                       model.Revision
	Rows, Applied, Unchanged, Skipped, Quarantined int64
	// Retired counts the source records that it retired.
	Retired int64
	// Repeated counts the movements whose IDs earlier loads had, unchanged or not. It is nil until they have been counted.
	Repeated *int64

	records int64
}

func describeLoad(r *store.Receipt, applied *store.Load, zone *time.Location) *Load {
	load := &Load{
		ID: r.ID, Feed: r.Feed, File: r.File, Time: moment(r.SourceTime, zone), Received: moment(r.ReceivedAt, zone),
		Sender: r.Sender, Size: r.Size, SHA256: r.Hash, Status: r.Status, Cause: r.Cause, Step: r.Step, Failures: r.Failures,
	}
	if applied != nil {
		load.Step, load.Failures = "", 0
		load.Status, load.Cause, load.Revision, load.records = Applied, "", applied.Revision, applied.Records
		load.Rows, load.Applied, load.Unchanged = applied.Total, applied.Applied, applied.Unchanged
		if applied.Repeated != store.Uncounted {
			load.Repeated = &applied.Repeated
		}
		if load.Skipped, load.Quarantined, load.Retired = applied.Skipped, applied.Quarantined, applied.Retired; applied.Undone {
			load.Status = Undone
		}
	}
	return load
}

// Load returns one load.
func (c *Caller) Load(ctx context.Context, id model.LoadID) (*Load, error) {
	v, err := c.View(ctx)
	if err != nil {
		return nil, err
	}
	defer v.Close()
	return v.Load(id)
}

// Load returns one load.
func (v *View) Load(id model.LoadID) (*Load, error) {
	receipt, err := v.caller.hub.store.Inbox.Receipt(v.ctx, id)
	if err != nil {
		return nil, err
	}
	if receipt == nil || !v.listsFeed(receipt.Feed) {
		return nil, fail(NotFound, "there is no load %d", id)
	}
	if receipt.Status == Pending && receipt.Cause == "" {
		first, err := v.caller.hub.store.Inbox.Pending(v.ctx, receipt.Feed, 1)
		if err != nil {
			return nil, err
		}
		if len(first) > 0 && first[0].ID < id && first[0].Cause != "" {
			receipt.Cause = fmt.Sprintf("it waits for load %d: %s", first[0].ID, first[0].Cause)
		}
	}
	loads, err := v.describe([]*store.Receipt{receipt})
	if err != nil {
		return nil, err
	}
	return loads[0], nil
}

// A LoadFilter picks loads. Zero fields pick all.
type LoadFilter struct {
	Feed string
	// Status is as it was recorded on arrival, so Applied also picks undone loads.
	Status Status
	Before model.LoadID
	Limit  int
}

// Loads returns loads, newest first.
func (v *View) Loads(filter LoadFilter) ([]*Load, error) {
	if err := cmp.Or(checkLimit(filter.Limit), checkStatus(filter.Status)); err != nil {
		return nil, err
	}
	query := store.ReceiptFilter{AllFeeds: filter.Feed == "" && v.listsFeed(""), Before: filter.Before, Limit: filter.Limit}
	query.Feeds = slices.DeleteFunc(v.config.FeedNames(), func(name string) bool {
		return filter.Feed != "" && name != filter.Feed || !v.listsFeed(name)
	})
	if filter.Status != "" {
		query.Statuses = []Status{filter.Status}
	}
	receipts, err := v.caller.hub.store.Inbox.Receipts(v.ctx, query)
	if err != nil {
		return nil, err
	}
	return v.describe(receipts)
}

func (v *View) describe(receipts []*store.Receipt) ([]*Load, error) {
	ids := make([]model.LoadID, len(receipts))
	for i, receipt := range receipts {
		ids[i] = receipt.ID
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	rows, err := v.tx.Loads(ids)
	applied := map[model.LoadID]*store.Load{}
	for _, row := range rows {
		applied[row.ID] = row
	}
	loads := make([]*Load, len(receipts))
	for i, receipt := range receipts {
		if loads[i] = v.withhold(describeLoad(receipt, applied[receipt.ID], v.config.Zone)); loads[i].Status == Applied && loads[i].Revision == 0 {
			loads[i].Status = Pending // It was applied after this view's revision.
		}
	}
	return loads, err
}

// A QuarantinedRow is a row that a load could not take.
type QuarantinedRow = store.QuarantinedRow

// Quarantine returns up to limit of a load's quarantined rows, from the one after a given row.
func (v *View) Quarantine(load model.LoadID, after int64, limit int) ([]QuarantinedRow, error) {
	if described, err := v.Load(load); err != nil {
		return nil, err
	} else if !v.seesQuotes(described.Feed, described.Sender) {
		return nil, fail(Forbidden, "the rows of load %d are for its sender, and for those who may read every attribute of the feed %s", load, described.Feed)
	}
	if err := checkLimit(limit); err != nil {
		return nil, err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return v.tx.Quarantine(load, after, limit)
}

// operated returns an error unless the caller is an operator, and a load has one of the statuses.
func (c *Caller) operated(ctx context.Context, id model.LoadID, statuses ...Status) error {
	if err := c.Operator(ctx); err != nil {
		return err
	}
	load, err := c.Load(ctx, id)
	if err == nil && !slices.Contains(statuses, load.Status) {
		return fail(Conflict, "load %d is %s, not %s", id, load.Status, statuses[0])
	}
	return err
}

// Release applies a held load.
func (c *Caller) Release(ctx context.Context, id model.LoadID, reason string) (*Load, error) {
	if err := c.operated(ctx, id, Held); err != nil {
		return nil, err
	}
	if err := c.note(ctx, eventReleaseLoad, loadObject(id), ""); err != nil {
		return nil, err
	}
	if err := c.hub.release(ctx, id, store.Revision{Actor: c.subject.Name, Reason: reason}); err != nil {
		return nil, err
	}
	return c.Load(ctx, id)
}

// Discard turns down a held or refused load, or one that keeps failing, so that its feed goes on and reports no longer list it as missing. Its bytes stay, and sending
// it again under the same name does not bring it back.
func (c *Caller) Discard(ctx context.Context, id model.LoadID, reason string) (*Load, error) {
	if err := c.operated(ctx, id, Held, Refused, Pending); err != nil {
		return nil, err
	}
	// With the feed's turn, nobody is applying or releasing it.
	turn, receipt, err := c.hub.awaitTurn(ctx, id, Pending, Held)
	if err != nil {
		return nil, err
	}
	if turn != nil {
		defer turn.Release()
	}
	if err := c.operated(ctx, id, Held, Refused, Pending); err != nil {
		return nil, err
	}
	if receipt.Status == Pending && receipt.Failures == 0 {
		return nil, fail(Conflict, "load %d is pending and has not failed; undo it once it is applied", id)
	}
	cause := "discarded by " + c.subject.Name
	if reason != "" {
		cause += ": " + reason
	}
	err = c.hub.store.Inbox.Audited(ctx, func(inbox store.Inbox) (*store.AuditEntry, error) {
		return c.entry(eventDiscardLoad, loadObject(id), ""), inbox.Settle(ctx, id, Discarded, cause)
	})
	if err != nil {
		return nil, err
	}
	applier.DropCheckpoint(c.hub.blobs, id)
	c.hub.resolve(ctx, loadObject(id))
	return c.Load(ctx, id)
}

// Retry tries at once the step at which a pending load failed, or reads a refused one again, as after a change of its feed.
func (c *Caller) Retry(ctx context.Context, id model.LoadID, _ string) (*Load, error) {
	if err := c.operated(ctx, id, Pending, Refused); err != nil {
		return nil, err
	}
	err := c.hub.store.Inbox.Audited(ctx, func(inbox store.Inbox) (*store.AuditEntry, error) {
		return c.entry(eventRetryLoad, loadObject(id), ""), inbox.Reopen(ctx, id)
	})
	if err == nil {
		err = c.hub.bring(ctx, id, true)
	}
	if err != nil && !errors.As(err, new(alerted)) {
		return nil, err
	}
	return c.Load(ctx, id)
}

// UndoLoad takes an applied load back out, however old it is. A trial only tells what that would change.
func (c *Caller) UndoLoad(ctx context.Context, id model.LoadID, reason string, trial bool) (*Effects, error) {
	return c.operate(ctx, store.Revision{Cause: eventUndoLoad, Loads: []model.LoadID{id}, Reason: reason}, trial,
		func(commit *applier.Commit) error { return commit.SetUndone(id, true) })
}

// RedoLoad puts an undone load back.
func (c *Caller) RedoLoad(ctx context.Context, id model.LoadID, reason string, trial bool) (*Effects, error) {
	return c.operate(ctx, store.Revision{Cause: eventRedoLoad, Loads: []model.LoadID{id}, Reason: reason}, trial,
		func(commit *applier.Commit) error { return commit.SetUndone(id, false) })
}

// BytesRead returns how much of a pending load this server has decoded, if it is the one at work on it.
func (v *View) BytesRead(load *Load) (int64, bool) {
	read, _ := v.caller.hub.turns.read.Load(load.ID)
	n, known := read.(int64)
	return n, known
}

// Quarantining returns up to limit of the standing loads that have quarantined rows, newest first, of the feeds whose
// rows the subject may see. A zero before starts at the newest.
func (v *View) Quarantining(before model.LoadID, limit int) ([]*Load, error) {
	if err := checkLimit(limit); err != nil {
		return nil, err
	}
	var feeds []string
	for _, name := range v.config.FeedNames() {
		if v.seesFeed(name) {
			feeds = append(feeds, name)
		}
	}
	v.mutex.Lock()
	ids, err := v.tx.Quarantining(feeds, before, limit)
	if v.mutex.Unlock(); err != nil {
		return nil, err
	}
	receipts := make([]*store.Receipt, len(ids))
	for i, id := range ids {
		if receipts[i], err = v.caller.hub.store.Inbox.Receipt(v.ctx, id); err != nil {
			return nil, err
		}
	}
	return v.describe(receipts)
}
