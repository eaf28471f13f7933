package hub

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/books"
	"github.com/nayose-mdm/nayose/internal/store"
)

func (h *Hub) periodDuties() []duty {
	return []duty{{kind: workbookJob, work: h.buildWorkbook, workers: 1}, {kind: "write-offs", standing: once, everywhere: true, work: h.keepWarm}}
}

// causeClose is the cause of the revision that closes a month.
const causeClose = "close"

// A CloseStatus says how far a close has come.
type CloseStatus string

// The statuses.
const (
	// CloseWaiting waits for a second person.
	CloseWaiting  CloseStatus = "waiting"
	CloseDone     CloseStatus = "closed"
	CloseRejected CloseStatus = "rejected"
)

// A Close is the request to close one bottler's month, and what became of it.
type Close struct {
	writeoff.Closing
	Status  CloseStatus
	Figures writeoff.Figures
	// Reviewer turned it down, for Cause.
	Reviewer, Cause string
	// Reference is that of its journal, if it has one.
	Reference string
}

// A CloseRequest asks to close a month, written as YYYY-MM, for a bottler or for writeoff.Unassigned.
type CloseRequest struct {
	Month, Bottler string
	// Override is the reason for closing in spite of blockers.
	Override string
}

// A CloseCheck is what closing a month would freeze, and what stands in its way.
type CloseCheck struct {
	Figures  writeoff.Figures
	Blockers []writeoff.Blocker
}

// closer returns an error unless the subject may close some bottler's months.
func (v *View) closer() error {
	if !v.May(access.Close) {
		return fail(Forbidden, "no policy allows %s to close periods", v.caller.subject.Name)
	}
	return v.reporter()
}

// mayClose returns an error unless the subject may close a bottler's months, and sees all that it would be closing.
func (v *View) mayClose(bottler string) error {
	scope := model.Scope{Bottler: bottler}
	err := v.closer()
	if err == nil && (!v.grants.Allows(access.Close, access.Target{Entity: v.config.Spec.WriteOff.Stock, Scope: &scope}) || !v.seesEveryLine(scope)) {
		return fail(Forbidden, "no policy allows %s to close, and to see all the write-offs of, the bottler %q", v.caller.subject.Name, cmp.Or(bottler, writeoff.Unassigned))
	}
	return err
}

// closeTarget reads the bottler and month of a request.
func (v *View) closeTarget(request CloseRequest) (bottler string, month model.Date, err error) {
	if err := v.reporter(); err != nil {
		return "", 0, err
	}
	period, err := model.ParseMonth(request.Month)
	if err == nil {
		_, err = v.span(request.Month)
	}
	if err == nil && request.Bottler == "" {
		err = fmt.Errorf("each bottler closes on its own; name one, or %s for the lines that have none", writeoff.Unassigned)
	}
	return writeoff.Selected(request.Bottler), period.From, invalid(err)
}

// A drafter is a reading's Draft or Preview.
type drafter func(r *books.Reading, bottler string, month model.Date) (*books.Draft, error)

// draft values a month for closing, and finds all that blocks it.
func (v *View) draft(value drafter, bottler string, month model.Date) (*books.Draft, []writeoff.Blocker, error) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	reading, err := v.reading()
	if err != nil {
		return nil, nil, err
	}
	d, err := value(reading, bottler, month)
	if err == nil && d.Prior != nil && len(d.Lines)+len(d.Scrapped) == 0 {
		err = v.checkScope(model.Scope{Bottler: bottler})
	}
	if err == nil {
		d.Unapplied, err = v.unapplied(d.Period)
	}
	if err != nil {
		return nil, nil, refusedByBooks(err)
	}
	missing, err := missingDeliveries(v.tx, v.config, d.Period)
	var blockers []writeoff.Blocker
	for _, m := range missing {
		if slices.Contains(v.config.WriteOffFeeds(), m.Feed) {
			blockers = append(blockers, writeoff.Blocker{Obstacle: writeoff.MissingDelivery, Feed: m.Feed, Day: m.Date})
		}
	}
	return d, append(blockers, d.Blockers()...), err
}

// shownBlockers tells a subject that could not see quarantined rows only that there are some.
func (v *View) shownBlockers(all []writeoff.Blocker) []writeoff.Blocker {
	if len(all) == 0 || v.seesEveryLine(unplaced) {
		return all
	}
	shown := slices.DeleteFunc(slices.Clone(all), func(b writeoff.Blocker) bool { return b.Obstacle == writeoff.QuarantinedRows })
	if len(shown) < len(all) {
		shown = append(shown, writeoff.Blocker{Obstacle: writeoff.QuarantinedRows})
	}
	return shown
}

// blockedBy lists the first few blockers, a line each.
func (v *View) blockedBy(blockers []writeoff.Blocker) string {
	const listed = 20
	blockers = v.shownBlockers(blockers)
	var lines strings.Builder
	for _, b := range blockers[:min(listed, len(blockers))] {
		lines.WriteString("\n  " + b.String())
	}
	if len(blockers) > listed {
		fmt.Fprintf(&lines, "\n  and %d more", len(blockers)-listed)
	}
	return lines.String()
}

// CheckClose tells what closing a month would freeze, and what blocks it. It changes nothing.
func (v *View) CheckClose(request CloseRequest) (*CloseCheck, error) {
	bottler, month, err := v.closeTarget(request)
	if err != nil {
		return nil, err
	}
	if !v.seesEveryLine(model.Scope{Bottler: bottler}) {
		return nil, fail(Forbidden, "no policy allows %s to see all the write-offs of the bottler %q", v.caller.subject.Name, request.Bottler)
	}
	d, blockers, err := v.draft((*books.Reading).Preview, bottler, month)
	if err != nil {
		return nil, err
	}
	return &CloseCheck{d.Figures(), v.shownBlockers(blockers)}, nil
}

// AskToClose records the request to close a month at its present figures, for a second person to approve. A month that
// has not ended, is not the bottler's next, or has blockers and no override is a Conflict.
func (c *Caller) AskToClose(ctx context.Context, request CloseRequest) (*Close, error) {
	v, err := c.View(ctx)
	if err != nil {
		return nil, err
	}
	defer v.Close()
	if err := v.closer(); err != nil {
		return nil, err
	}
	bottler, month, err := v.closeTarget(request)
	if err == nil {
		err = v.mayClose(bottler)
	}
	override := strings.TrimSpace(request.Override)
	switch {
	case err != nil:
		return nil, err
	case len(override) > maxReasonBytes:
		return nil, fail(Invalid, "a reason has up to %d bytes", maxReasonBytes)
	case v.today <= writeoff.MonthOf(month).To:
		return nil, fail(Conflict, "%s has not ended in the time zone %s", request.Month, v.config.Zone)
	}
	d, blockers, err := v.draft((*books.Reading).Draft, bottler, month)
	switch {
	case err != nil:
		return nil, err
	case blockers == nil:
		override = ""
	case override == "":
		return nil, fail(Conflict, "%s cannot be closed until these are mended, or overridden with a reason:%s", request.Month, v.blockedBy(blockers))
	}
	stored := &store.CloseRequest{Bottler: bottler, Month: month, Status: Held, Figures: d.Figures(), Terms: writeoff.Closing{
		Bottler: bottler, Month: month, AskedBy: c.subject.Name, AskedAt: moment(time.Now().Unix(), v.config.Zone),
		Override: override, Overridden: blockers, Digest: d.Digest(),
	}}
	err = c.hub.store.Inbox.Audited(ctx, func(inbox store.Inbox) (*store.AuditEntry, error) {
		err := inbox.AddCloseRequest(ctx, stored)
		return c.closeEntry(eventAskClose, stored), err
	})
	return v.describeClose(stored, nil), err
}

func (c *Caller) closeEntry(event string, r *store.CloseRequest) *store.AuditEntry {
	detail := writeoff.MonthName(r.Month) + ", figures " + r.Terms.Digest
	if n := len(r.Terms.Overridden); n > 0 {
		detail += fmt.Sprintf(", blockers overridden: %d", n)
	}
	return c.entry(event, closeObject(r.ID), detail)
}

func closeObject(id int64) string { return fmt.Sprintf("close %d", id) }

// ApproveClose closes the month for ever. The approver must be another person than the one who asked, and the figures
// the very ones that were asked for, with no new blocker.
func (c *Caller) ApproveClose(ctx context.Context, id int64) (*Close, error) {
	v, request, err := c.reviewClose(ctx, id)
	if err != nil {
		return nil, err
	}
	defer v.Close()
	if strings.EqualFold(strings.TrimSpace(request.Terms.AskedBy), strings.TrimSpace(c.subject.Name)) {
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

func closingOf(all books.Closings, id int64) *store.Closing {
	if i := slices.IndexFunc(all, func(c *store.Closing) bool { return c.ID == id }); i >= 0 {
		return all[i]
	}
	return nil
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
