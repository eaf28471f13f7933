package hub

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/books"
	"github.com/nayose-mdm/nayose/internal/report"
	"github.com/nayose-mdm/nayose/internal/store"
)

func (v *View) closings() (books.Closings, error) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return v.tx.Closings()
}

// visibleClose returns a request, and its closing if it has been approved.
func (v *View) visibleClose(id int64) (*store.CloseRequest, *store.Closing, error) {
	if err := v.reporter(); err != nil {
		return nil, nil, err
	}
	request, err := v.caller.hub.store.Inbox.CloseRequest(v.ctx, id)
	if request == nil || !v.seesEveryLine(model.Scope{Bottler: request.Bottler}) {
		return nil, nil, cmp.Or(err, fail(NotFound, "there is no close %d", id))
	}
	all, err := v.closings()
	return request, closingOf(all, id), err
}

func (v *View) describeClose(request *store.CloseRequest, closing *store.Closing) *Close {
	c := &Close{Closing: request.Terms, Status: CloseWaiting, Figures: request.Figures}
	switch c.ID = request.ID; {
	case closing != nil:
		if c.Closing, c.Status = closing.Terms, CloseDone; closing.Journal != nil {
			c.Reference = closing.Journal.Reference
		}
	case request.Status == Discarded:
		c.Status, c.Reviewer, c.Cause = CloseRejected, request.Reviewer, request.Cause
	}
	c.Overridden = v.shownBlockers(c.Overridden)
	return c
}

// PeriodClose returns one close.
func (v *View) PeriodClose(id int64) (*Close, error) {
	request, closing, err := v.visibleClose(id)
	if err != nil {
		return nil, err
	}
	return v.describeClose(request, closing), nil
}

// PeriodCloses returns the closes of the bottlers of which the subject sees all write-offs, newest first.
func (v *View) PeriodCloses() (closes []*Close, err error) {
	if err := v.reporter(); err != nil {
		return nil, err
	}
	all, err := v.closings()
	if err != nil {
		return nil, err
	}
	requests, err := v.caller.hub.store.Inbox.CloseRequests(v.ctx)
	shown := map[string]bool{}
	for _, r := range requests {
		if remembered(shown, r.Bottler, func() bool { return v.seesEveryLine(model.Scope{Bottler: r.Bottler}) }) {
			closes = append(closes, v.describeClose(r, closingOf(all, r.ID)))
		}
	}
	return closes, err
}

// A JournalFile is a close's journal, which is the same however often it is fetched.
type JournalFile struct{ *writeoff.Journal }

// Write writes the journal as CSV.
func (j JournalFile) Write(w io.Writer) error { return report.WriteJournal(w, j.Journal) }

// Journal returns the journal of an approved close.
func (v *View) Journal(id int64) (JournalFile, error) {
	_, closing, err := v.visibleClose(id)
	switch {
	case err != nil:
		return JournalFile{}, err
	case closing == nil:
		return JournalFile{}, fail(Conflict, "close %d is not approved, and only a closed month has a journal", id)
	case closing.Journal == nil:
		return JournalFile{}, fail(NotFound, "close %d has no journal, since the configuration had no writeoff.journal then", id)
	}
	return JournalFile{closing.Journal}, v.noteDownload(eventJournal, closeObject(id))
}

// verifyClosings adds to a verdict each closed month whose files are not as they were approved.
func (v *View) verifyClosings(verdict *Verdict) error {
	all, err := v.closings()
	for _, closing := range all {
		if err := books.Verify(v.caller.hub.blobs, closing); err != nil {
			verdict.Differences, verdict.Examples = verdict.Differences+1, append(verdict.Examples, err.Error())
		}
	}
	return err
}

// A CostEntry gives a product a cost on days when it has none.
type CostEntry struct {
	// Product is a golden ID, or source:key.
	Product string
	// Cost is the price of Per units, or of one if that is blank.
	Cost, Per string
	// During needs both its ends, so that the entry cannot outrank a cost that a source sends for later days.
	During model.Period
	Reason string
}

// maxCostDays bounds the days of one entry.
const maxCostDays = 732

// EnterCost pins a missing cost, as an act that whoever may close can make and undo without being a steward.
func (c *Caller) EnterCost(ctx context.Context, entry CostEntry) (*Act, error) {
	return c.makeAct(ctx, func(v *View) (*store.Act, error) { return v.checkCost(entry) })
}

func (v *View) checkCost(entry CostEntry) (*store.Act, error) {
	during, reason := entry.During, strings.TrimSpace(entry.Reason)
	switch err := v.closer(); {
	case err != nil:
		return nil, err
	case reason == "" || len(reason) > maxReasonBytes:
		return nil, fail(Invalid, "a cost needs a reason of up to %d bytes", maxReasonBytes)
	case during.From == 0 || during.To < during.From || during.To > during.From.AddDays(maxCostDays):
		return nil, fail(Invalid, "a cost needs a first and a last day, in that order and at most %d days apart", maxCostDays)
	}
	entity := v.config.WriteOffEntity(writeoff.Product)
	product, err := v.costedProduct(entity.Name, entry.Product, during.From)
	if err != nil {
		return nil, err
	}
	request := Request{Kind: model.ActPin, Entity: entity.Name, IDs: []string{product.ID}, Values: map[string]string{writeoff.Cost: entry.Cost}, During: during}
	if entity.Attributes.Named(writeoff.CostPer) != nil || entry.Per != "" {
		request.Values[writeoff.CostPer] = cmp.Or(entry.Per, "1")
	}
	act := &store.Act{Kind: request.Kind, Reason: reason, Actor: v.caller.subject.Name, Status: Pending}
	if slices.Contains(v.config.Spec.NeedApproval, act.Kind) {
		act.Status = Held
	}
	act.Request.Seen = v.Revision()
	if err := v.checkDecision(request, act); err != nil {
		return nil, err
	}
	if values := act.Request.Values; strings.HasPrefix(values[writeoff.Cost], "-") || strings.HasPrefix(values[writeoff.CostPer], "-") || values[writeoff.CostPer] == "0" {
		return nil, fail(Invalid, "a cost cannot be negative, and must be for more than 0 units")
	}
	if !v.mayEnterCost(act) {
		return nil, fail(Forbidden, "no policy allows %s to close periods and to see every source's costs", v.caller.subject.Name)
	}
	if day := books.CostedOn(entity, product.version, during); day != 0 {
		return nil, fail(Conflict, "%s has a cost on %s; enter one only for days that have none, or have a steward pin it", product.ID, day)
	}
	return act, nil
}

func (v *View) costedProduct(entity, name string, day model.Date) (product *Record, err error) {
	if key := model.ParseReference(name); key.Key != "" {
		var matches []*Match
		if matches, err = v.ByKey(entity, day, key); err == nil && matches[0] != nil {
			product = matches[0].Record
		}
	} else {
		var records []*Record
		if records, err = v.ByID(entity, name); err == nil {
			product = records[0]
		}
	}
	if product == nil {
		return nil, cmp.Or(err, fail(NotFound, "there is no %s %q on %s; a steward can create it, or map its key", entity, name, day))
	}
	return product, nil
}

// mayEnterCost reports whether an act is such as EnterCost makes, and the subject one who may make it.
func (v *View) mayEnterCost(act *store.Act) bool {
	if act.Kind != model.ActPin || act.Request.During.From == 0 || act.Request.During.To == 0 || v.closer() != nil {
		return false
	}
	for name := range act.Request.Values {
		if name != writeoff.Cost && name != writeoff.CostPer {
			return false
		}
	}
	terms := v.newScreen().terms
	return act.Entity == terms.entity.Name && !terms.partial(unplaced) && v.grants.Allows(access.Close, access.Target{Entity: act.Entity})
}
