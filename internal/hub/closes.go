package hub

import (
	"cmp"
	"io"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/books"
	"github.com/nayose-mdm/nayose/internal/report"
	"github.com/nayose-mdm/nayose/internal/store"
)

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

func closingOf(all books.Closings, id int64) *store.Closing {
	if i := slices.IndexFunc(all, func(c *store.Closing) bool { return c.ID == id }); i >= 0 {
		return all[i]
	}
	return nil
}
