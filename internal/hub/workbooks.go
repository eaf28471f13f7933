package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/jobs"
	"github.com/nayose-mdm/nayose/internal/report"
	"github.com/nayose-mdm/nayose/internal/store"
)

const workbookJob = "workbook"

func (h *Hub) writeOffDuties() []duty {
	return []duty{{kind: workbookJob, work: h.buildWorkbook, workers: 1}, {kind: "write-offs", standing: once, everywhere: true, work: h.keepWarm}}
}

// The statuses of a workbook.
const (
	WorkbookQueued   = "queued"
	WorkbookBuilding = "building"
	WorkbookReady    = "ready"
	WorkbookFailed   = "failed"
)

// maxUnbuilt bounds the workbooks of one view that wait to be built.
const maxUnbuilt = 10

// A Workbook is a write-off workbook that is built in the background, and kept.
type Workbook struct {
	ID int64
	ReportRequest
	Language string
	AskedBy  string
	AskedAt  time.Time
	Status   string
	// Percent is its progress, and Cause why it failed.
	Percent int
	Cause   string
	// Revision, Size and Hash, its SHA-256, are set once it is ready.
	Revision model.Revision
	Size     int64
	Hash     string
}

// outlook stands for all that decides what the subject sees of a report.
func (d *door) outlook() string {
	shapes := d.entityShapes()
	for _, movement := range d.config.Movements {
		shapes = append(shapes, access.Shape{Entity: movement.Name, Scoped: true, Attributes: movement.Attributes})
	}
	return d.grants.Outlook(shapes)
}

func (v *View) describeWorkbook(w *store.Workbook) *Workbook {
	return &Workbook{
		w.ID, ReportRequest{w.Request.Period, w.Request.Selection}, w.Request.Language, w.AskedBy, moment(w.AskedAt, v.config.Zone),
		w.Status, w.Percent, w.Cause, w.Revision, w.Size, w.Hash,
	}
}

func unbuilt(w *store.Workbook) bool {
	return w.Status == WorkbookQueued || w.Status == WorkbookBuilding
}

// AskForWorkbook queues a workbook for a serving hub to build. If the same one waits, or was built for the same view
// at this revision, it returns that.
func (c *Caller) AskForWorkbook(ctx context.Context, request ReportRequest, language string) (*Workbook, error) {
	v, err := c.View(ctx)
	if err != nil {
		return nil, err
	}
	defer v.Close()
	span, err := v.span(request.Period)
	if err != nil {
		return nil, err
	}
	_, unknown := report.ParseLanguage(language)
	if _, err := v.reportedBottlers(request.Bottler); err != nil || unknown != nil {
		return nil, cmp.Or(err, invalid(unknown))
	}
	w := &store.Workbook{
		Request: store.WorkbookRequest{Period: span.Name, Selection: request.Selection, Language: language}, Status: WorkbookQueued,
		AskedBy: c.subject.Name, AskedAt: time.Now().Unix(), Claims: access.Claims{}, Owner: c.owner, Sight: v.outlook(),
	}
	maps.Copy(w.Claims, c.subject.Claims) // The owner has none, and the column takes no null.
	recent, err := c.hub.store.Inbox.Workbooks(ctx, w.Sight, 0, MaxPage)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(recent, func(other *store.Workbook) bool {
		return other.Request == w.Request && (other.Status == WorkbookQueued || other.Status == WorkbookReady && other.Revision == v.Revision())
	}); i >= 0 {
		w = recent[i]
	} else if waiting := slices.DeleteFunc(recent, func(other *store.Workbook) bool { return !unbuilt(other) }); len(waiting) >= maxUnbuilt {
		return nil, fail(TooMany, "%d workbooks already wait to be built; ask again when one is ready", len(waiting))
	} else {
		err = c.hub.store.Inbox.Audited(ctx, func(inbox store.Inbox) (*store.AuditEntry, error) {
			err := inbox.SaveWorkbook(ctx, w)
			return c.entry(eventAskWorkbook, workbookObject(w.ID), reportObject(span.Period)), err
		})
	}
	if err == nil && unbuilt(w) {
		err = c.hub.jobs.Add(ctx, jobs.Name{Kind: workbookJob, Key: strconv.FormatInt(w.ID, 10)})
	}
	return v.describeWorkbook(w), err
}

func workbookObject(id int64) string { return fmt.Sprintf("workbook %d", id) }

// buildWorkbook builds a workbook as the subject that asked for it, under the policies in force now.
func (h *Hub) buildWorkbook(ctx context.Context, key string) error {
	id, _ := strconv.ParseInt(key, 10, 64) // No workbook has the ID zero.
	w, err := h.store.Inbox.Workbook(ctx, id)
	if w == nil || !unbuilt(w) {
		return err
	}
	reach := func(percent int) {
		if percent > w.Percent {
			w.Percent = percent
			_ = h.store.Inbox.SaveWorkbook(ctx, w) // Progress is a courtesy; the last save reports a failure.
		}
	}
	w.Status, w.Percent = WorkbookBuilding, 0
	reach(1)
	err = h.writeWorkbook(ctx, w, reach)
	if shown, ok := errors.AsType[*Error](err); ok {
		w.Status, w.Cause = WorkbookFailed, shown.Error()
	} else if err != nil {
		return err
	} else {
		w.Status, w.Percent = WorkbookReady, 100
	}
	return h.store.Inbox.SaveWorkbook(ctx, w)
}

func (h *Hub) writeWorkbook(ctx context.Context, w *store.Workbook, reach func(percent int)) error {
	const valuedAt = 60
	caller := &Caller{hub: h, subject: access.Subject{Name: w.AskedBy, Claims: w.Claims}, owner: w.Owner}
	v, err := caller.View(ctx)
	if err != nil {
		return err
	}
	r, err := v.writeOffs(ReportRequest{w.Request.Period, w.Request.Selection}, reportOptions{
		compared: true, valued: func() { reach((w.Percent + valuedAt) / 2) },
	})
	if v.Close(); err != nil {
		return err
	}
	r.Sort()
	w.Sight, w.Revision = v.outlook(), v.Revision()
	err = h.blobs.Put(func(out io.Writer) (string, error) {
		hash := sha256.New()
		err := report.WriteWorkbook(io.MultiWriter(out, hash), r, report.Language(w.Request.Language), func(written, all int) {
			reach(valuedAt + (99-valuedAt)*written/all)
		})
		w.Hash = fmt.Sprintf("%x", hash.Sum(nil))
		w.Path = fmt.Sprintf("workbooks/%d-%.12s.xlsx", w.ID, w.Hash)
		return w.Path, err
	})
	if err != nil {
		return err
	}
	stored, err := h.blobs.Stat(w.Path)
	w.Size = stored.Size
	return err
}

// visibleWorkbook finds a workbook only for a subject that has today the view for which it was built.
func (v *View) visibleWorkbook(id int64) (*store.Workbook, error) {
	if err := v.reporter(); err != nil {
		return nil, err
	}
	w, err := v.caller.hub.store.Inbox.Workbook(v.ctx, id)
	if w == nil || w.Sight != v.outlook() {
		return nil, cmp.Or(err, fail(NotFound, "there is no workbook %d for your view", id))
	}
	return w, nil
}

// Workbook returns one workbook's state.
func (v *View) Workbook(id int64) (*Workbook, error) {
	w, err := v.visibleWorkbook(id)
	if err != nil {
		return nil, err
	}
	return v.describeWorkbook(w), nil
}

// Workbooks returns up to limit of the workbooks of the subject's view, newest first. A zero before starts at the newest.
func (v *View) Workbooks(before int64, limit int) (workbooks []*Workbook, err error) {
	if err := cmp.Or(v.reporter(), checkLimit(limit)); err != nil {
		return nil, err
	}
	stored, err := v.caller.hub.store.Inbox.Workbooks(v.ctx, v.outlook(), before, limit)
	for _, w := range stored {
		workbooks = append(workbooks, v.describeWorkbook(w))
	}
	return workbooks, err
}

// WorkbookFile returns a workbook that is ready, and a function that writes its file and needs the view no longer.
func (v *View) WorkbookFile(id int64) (*Workbook, func(io.Writer) error, error) {
	w, err := v.visibleWorkbook(id)
	if err != nil {
		return nil, nil, err
	}
	if w.Status != WorkbookReady {
		return nil, nil, fail(Conflict, "workbook %d is %s, at %d%%; a serving hub builds it", id, w.Status, w.Percent)
	}
	return v.describeWorkbook(w), func(out io.Writer) error {
		file, err := v.caller.hub.blobs.Get(w.Path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(out, file)
		return err
	}, v.caller.note(v.ctx, eventReport, workbookObject(id), fmt.Sprintf("revision %d", w.Revision))
}
