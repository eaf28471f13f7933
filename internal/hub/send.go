package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gofrs/flock"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// An Upload is a delivery on its way in.
type Upload struct {
	// Feed may be blank if the name picks one.
	Feed, Name string
	Body       io.Reader
	// Control is the text of its control file, if the feed has those.
	Control string
	// Trailer, if set, gives the control text once Body has been read, for a stream in which it may follow the file.
	Trailer func() (string, error)
	// Time, unless zero, is the source's time of the file in place of the one in its name.
	Time time.Time
	// Modified orders two files of the same time, so that a corrected one wins. Zero is now.
	Modified time.Time
}

// MaxControlBytes is the most that a control file holds.
const MaxControlBytes = 4096

// mayLoad reports whether the subject may send a feed's files and see their rows, which can be of any bottler.
func (d *door) mayLoad(f *feed.Feed) bool {
	return d.wholly(access.Load, access.Target{Entity: f.Entity + f.Movement, Source: f.Source})
}

// receipt checks an upload, and returns its feed and all of its receipt that does not depend on its bytes.
func (c *Caller) receipt(d *door, u Upload) (f *feed.Feed, r store.Receipt, err error) {
	name := path.Base(strings.ReplaceAll(u.Name, `\`, "/"))
	switch {
	case d.grants.Regions(access.Load, "") == nil:
		return nil, r, fail(Forbidden, "no policy allows %s to send files", c.subject.Name)
	case u.Name == "" || len(name) > 255 || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return nil, r, fail(Invalid, "a file needs a name of up to 255 bytes of printable UTF-8")
	case len(u.Control) > MaxControlBytes || !utf8.ValidString(u.Control) || strings.ContainsRune(u.Control, 0):
		return nil, r, fail(Invalid, "its control file is not a short line of ASCII text")
	case u.Feed == "":
		f, err = d.config.FeedFor(name)
	default:
		if f = d.config.Feeds[u.Feed]; f == nil {
			return nil, r, &Error{NotFound, model.Unknown("feed", u.Feed, d.config.FeedNames())}
		}
	}
	if err != nil {
		return nil, r, invalid(err)
	}
	if !d.mayLoad(f) {
		return nil, r, fail(Forbidden, "no policy allows %s to send the feed %s", c.subject.Name, f.Name)
	}
	if u.Modified.IsZero() {
		u.Modified = time.Now()
	}
	if u.Time.IsZero() {
		u.Time, err = f.TimeOf(name, u.Modified)
	}
	return f, store.Receipt{
		Feed: f.Name, File: name, SourceTime: u.Time.Unix(), Sequence: u.Modified.UnixNano(), Control: u.Control, Sender: c.subject.Name,
	}, invalid(err)
}

// Send keeps a delivery durably and returns its load, which is pending unless the same delivery came before. From then
// on it will be applied even if this process dies.
func (c *Caller) Send(ctx context.Context, u Upload) (*Load, error) {
	d, _, err := c.enter(ctx)
	if err != nil {
		return nil, err
	}
	f, receipt, err := c.receipt(d, u)
	if err != nil {
		return nil, err
	}
	hash, size, err := c.hub.blobs.Keep(u.Body)
	if err == nil && u.Trailer != nil {
		if u.Control, err = u.Trailer(); err == nil {
			_, receipt, err = c.receipt(d, u)
		}
	}
	if err != nil {
		return nil, err
	}
	receipt.Hash, receipt.Size = hash, size
	stored, err := c.hub.store.Inbox.Receive(ctx, receipt)
	if err != nil {
		return nil, err
	}
	load, err := c.Load(ctx, stored.ID)
	if err != nil || load.Revision == 0 {
		return load, err
	}
	// The same bytes under a control file that disowns them are still a fault of the sender's.
	count, err := f.ControlCount(receipt.File, u.Control, time.Unix(receipt.SourceTime, 0))
	if err == nil {
		err = f.CheckCount(receipt.File, count, load.records)
	}
	load.Repeat = true
	return load, invalid(err)
}

// Await applies a load that is pending, unless another process is doing so, and returns what became of it. Progress,
// if set, learns how many of its bytes have been read.
func (c *Caller) Await(ctx context.Context, id model.LoadID, progress func(bytes int64)) (*Load, error) {
	if _, err := c.Load(ctx, id); err != nil {
		return nil, err
	}
	if err := c.hub.process(ctx, id, processing{progress: progress}); err != nil {
		return nil, err
	}
	return c.Load(ctx, id)
}

// readingLocks is also the most files that are read at once.
const readingLocks = 4

type processing struct {
	// release names who lets a held load through, and why.
	release  *store.Revision
	progress func(int64)
	// yield gives up if another is working on the load.
	yield bool
}

// process takes a receipt as far as it can go. It is idempotent: a load that has committed is only marked as applied.
func (h *Hub) process(ctx context.Context, id model.LoadID, how processing) error {
	// The lock only saves two processes from reading one file. The applier's own lock keeps the load from counting twice.
	lock := flock.New(h.blobs.Path(fmt.Sprintf("partial/%d.lock", id%readingLocks)))
	locked, err := lock.TryLock()
	if err == nil && !locked && !how.yield {
		locked, err = lock.TryLockContext(ctx, 10*time.Millisecond)
	}
	defer lock.Close()
	if !locked {
		return err
	}
	receipt, err := h.store.Inbox.Receipt(ctx, id)
	if err != nil || receipt.Status != store.Pending && (receipt.Status != store.Held || how.release == nil) {
		return err
	}
	var waiting *Error
	switch err := shown(h.apply(ctx, receipt, how)); {
	case err == nil:
		return h.store.Inbox.Settle(ctx, id, store.Applied, "")
	case errors.As(err, &applier.Hold{}):
		return h.store.Inbox.Settle(ctx, id, store.Held, err.Error())
	case errors.As(err, &applier.Refusal{}):
		return h.store.Inbox.Settle(ctx, id, store.Refused, err.Error())
	case errors.As(err, &waiting) && receipt.Status == store.Pending:
		if receipt.Cause == err.Error() {
			return nil
		}
		return h.store.Inbox.Settle(ctx, id, store.Pending, err.Error())
	default:
		return err
	}
}

func (h *Hub) apply(ctx context.Context, receipt *store.Receipt, how processing) error {
	d, err := h.delivery(ctx, receipt)
	if d == nil {
		return err
	}
	d.Path, d.Progress = h.blobs.Path(blob.RawKey(receipt.Hash)), how.progress
	if err := d.Read(ctx, h.blobs, false); err != nil {
		return err
	}
	defer d.Abandon()
	commit, err := applier.Begin(ctx, h.store, h.blobs)
	if err != nil {
		return err
	}
	defer commit.Close()
	if done, err := commit.Tx.Load(receipt.ID); err != nil || done != nil {
		return err
	}
	if err := commit.Load(d, how.release != nil); err != nil {
		return err
	}
	revision := store.Revision{Actor: receipt.Sender}
	if how.release != nil {
		revision = *how.release
	}
	revision.Cause, revision.LoadID = "load", receipt.ID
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
func (h *Hub) Resume(ctx context.Context) error {
	pending, err := h.store.Inbox.Receipts(ctx, store.ReceiptFilter{AllFeeds: true, Statuses: []store.Status{store.Pending}})
	errs := []error{err}
	for _, receipt := range slices.Backward(pending) {
		errs = append(errs, h.process(ctx, receipt.ID, processing{yield: true}))
	}
	acts, err := h.store.Inbox.Acts(ctx, store.Pending, 0, MaxPage)
	for _, act := range slices.Backward(acts) {
		errs = append(errs, h.enact(ctx, act))
	}
	return errors.Join(append(errs, err)...)
}

// Run resumes unfinished work every second until ctx ends. After an error it waits longer each time, up to a minute.
func (h *Hub) Run(ctx context.Context) {
	for pause := time.Second; ; {
		if err := h.Resume(ctx); err != nil && ctx.Err() == nil {
			pause = min(2*pause, time.Minute)
			slog.Error("applying acknowledged work", "error", err, "retry_in", pause)
		} else {
			pause = time.Second
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
