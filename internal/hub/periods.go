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
	"github.com/nayose-mdm/nayose/internal/books"
	"github.com/nayose-mdm/nayose/internal/store"
)

// causeClose is the cause of the revision that closes a month.
const causeClose = "close"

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
	case v.today <= model.MonthOf(month).To:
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
	detail := model.MonthName(r.Month) + ", figures " + r.Terms.Digest
	if n := len(r.Terms.Overridden); n > 0 {
		detail += fmt.Sprintf(", blockers overridden: %d", n)
	}
	return c.entry(event, closeObject(r.ID), detail)
}

func closeObject(id int64) string { return fmt.Sprintf("close %d", id) }
