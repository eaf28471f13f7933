package hub

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/books"
	"github.com/nayose-mdm/nayose/internal/store"
)

// ApproveClose closes the month for ever. The approver must be another person than the one who asked, and the figures
// the very ones that were asked for, with no new blocker.
func (c *Caller) ApproveClose(ctx context.Context, id int64) (*Close, error) {
	v, request, err := c.reviewClose(ctx, id)
	if err != nil {
		return nil, err
	}
	defer v.Close()
	if c.is(request.Terms.AskedBy) {
		return nil, fail(Forbidden, "close %d needs a second person, and %s asked for it", id, request.Terms.AskedBy)
	}
	d, blockers, err := v.draft((*books.Reading).Draft, request.Bottler, request.Month)
	if err != nil {
		return nil, err
	}
	if d.Digest() != request.Terms.Digest {
		was, now := request.Figures, d.Figures()
		return nil, fail(Conflict, "the lines have changed since close %d was asked for, when stock and adjustments came to %s and %s; they come to %s and %s now. Look at them, and ask again",
			id, was.Amount, was.Adjusted, now.Amount, now.Adjusted)
	}
	if blockers = slices.DeleteFunc(blockers, func(b writeoff.Blocker) bool { return slices.Contains(request.Terms.Overridden, b) }); len(blockers) > 0 {
		return nil, fail(Conflict, "these have come up since close %d was asked for; mend them, or ask again:%s", id, v.blockedBy(blockers))
	}
	terms := request.Terms
	terms.ID, terms.ApprovedBy, terms.ClosedAt = id, c.subject.Name, moment(time.Now().Unix(), v.config.Zone)
	closing, err := d.Freeze(c.hub.blobs, terms)
	if err == nil {
		err = c.commitClose(ctx, request, closing)
	}
	if err != nil {
		return nil, refusedByBooks(err)
	}
	return v.describeClose(request, closing), nil
}

// commitClose makes the closing a revision. Whatever has changed since its month was valued becomes an adjustment.
func (c *Caller) commitClose(ctx context.Context, request *store.CloseRequest, closing *store.Closing) error {
	commit, all, err := c.hub.lockCloses(ctx, request.ID)
	if err != nil {
		return err
	}
	defer commit.Close()
	if closing.Basis.First && all.OpenFrom()[closing.Bottler] != 0 {
		return fail(Conflict, "another month has been closed meanwhile; ask again")
	}
	if err := cmp.Or(all.CheckNext(closing.Bottler, closing.Month), all.CheckReference(closing.Journal)); err != nil {
		return err
	}
	closing.Terms.Revision = commit.Tx.Head.Revision
	if err := commit.Tx.AddClosing(closing); err != nil {
		return err
	}
	// The log is another database, so its entry goes first. After a crash between the two, the request still waits.
	if err := c.moveClose(ctx, request, Pending, eventApproveClose); err != nil {
		return err
	}
	return commit.Finish(store.Revision{Cause: causeClose, Actor: c.subject.Name})
}

// lockCloses takes the applier's lock, under which a request is either approved or turned down.
func (h *Hub) lockCloses(ctx context.Context, id int64) (*applier.Commit, books.Closings, error) {
	commit, err := applier.Begin(ctx, h.store, h.blobs)
	if err != nil {
		return nil, nil, err
	}
	all, err := commit.Tx.Closings()
	if closingOf(all, id) != nil {
		err = fail(Conflict, "close %d is approved, and stays so", id)
	}
	if err != nil {
		commit.Close()
	}
	return commit, all, err
}

func (c *Caller) moveClose(ctx context.Context, request *store.CloseRequest, to Status, event string) error {
	request.Status, request.Reviewer = to, c.subject.Name
	return c.hub.store.Inbox.Audited(ctx, func(inbox store.Inbox) (*store.AuditEntry, error) {
		if moved, err := inbox.MoveCloseRequest(ctx, request); !moved {
			return nil, cmp.Or(err, fail(Conflict, "close %d has been turned down, or asked for again", request.ID))
		}
		return c.closeEntry(event, request), nil
	})
}

// RejectClose turns down a request that waits. Whoever asked may do so.
func (c *Caller) RejectClose(ctx context.Context, id int64, reason string) (*Close, error) {
	v, request, err := c.reviewClose(ctx, id)
	if err != nil {
		return nil, err
	}
	defer v.Close()
	if request.Cause = strings.TrimSpace(reason); request.Cause == "" || len(request.Cause) > maxReasonBytes {
		return nil, fail(Invalid, "turning a close down needs a reason of up to %d bytes", maxReasonBytes)
	}
	commit, _, err := c.hub.lockCloses(ctx, id)
	if err != nil {
		return nil, err
	}
	defer commit.Close()
	err = c.moveClose(ctx, request, Discarded, eventRejectClose)
	return v.describeClose(request, nil), err
}

// reviewClose returns a request that waits and that the subject may decide on, and the view in which it does.
func (c *Caller) reviewClose(ctx context.Context, id int64) (v *View, request *store.CloseRequest, err error) {
	if v, err = c.View(ctx); err != nil {
		return nil, nil, err
	}
	var closing *store.Closing
	if err = v.closer(); err == nil {
		request, closing, err = v.visibleClose(id)
	}
	if err == nil {
		err = v.mayClose(request.Bottler)
	}
	if err == nil && (closing != nil || request.Status == Discarded) {
		err = fail(Conflict, "close %d is %s, and waits for no approval", id, v.describeClose(request, closing).Status)
	}
	if err != nil {
		v.Close()
	}
	return v, request, err
}
