package hub

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"path"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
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
	// Pushed marks one that came by itself over HTTP, of which there may be a thousand a second. Awaited leaves it to a
	// sender that has called Attend, and is about to call AwaitAll.
	Pushed, Awaited bool

	// request and upsert are those of its receipt.
	request string
	upsert  *store.Upsert
}

// MaxControlBytes is the most that a control file holds.
const MaxControlBytes = 4096

// receipt checks an upload, and returns its feed and all of its receipt that does not depend on its bytes.
func (c *Caller) receipt(d *door, u Upload) (f *feed.Feed, r store.Receipt, err error) {
	name := path.Base(strings.ReplaceAll(u.Name, `\`, "/"))
	switch {
	case !d.May(access.Load):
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
		Request: u.request, Upsert: u.upsert, Pushed: u.Pushed, Awaited: u.Awaited,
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
	start, small, leave, err := c.hub.admit(u.Body)
	if err != nil {
		return nil, err
	}
	defer leave()
	arrival := store.Arrival{Receipt: receipt}
	var stored *store.Receipt
	body := io.Reader(bytes.NewReader(start))
	if !small {
		body = io.MultiReader(body, u.Body)
		if early := c.hub.readEarly(ctx, f, receipt); early != nil {
			defer func() { early.Close(stored) }()
			body = io.TeeReader(body, early)
		}
	}
	if err = c.keep(ctx, f, &arrival, body, small && u.Pushed); err == nil && u.Trailer != nil {
		if u.Control, err = u.Trailer(); err == nil {
			_, _, err = c.receipt(d, u)
		}
		arrival.Control = u.Control
	}
	if err != nil {
		return nil, err
	}
	if stored, err = c.receive(ctx, arrival); err == nil {
		err = checkRetry(stored, &arrival.Receipt)
	}
	if err != nil {
		return nil, err
	}
	load, err := c.Load(ctx, stored.ID)
	if err != nil || load.Revision == 0 || stored.Fresh {
		return load, err
	}
	// The same bytes under a control file that disowns them are still a fault of the sender's.
	count, err := f.ControlCount(receipt.File, u.Control, time.Unix(receipt.SourceTime, 0))
	if err == nil {
		err = cmp.Or(f.CheckCount(receipt.File, count, load.records), f.CheckSumsAgain(receipt.File, u.Control, stored.Control))
	}
	load.Repeat = true
	return load, invalid(err)
}

// keep makes a delivery's bytes durable or, if they are to be inline, ready to commit with its receipt.
func (c *Caller) keep(ctx context.Context, f *feed.Feed, a *store.Arrival, body io.Reader, inline bool) (err error) {
	if err := c.hub.checkBacklog(ctx, f.Name); err != nil {
		return err
	}
	if f.Tokenises() {
		if _, err := c.hub.bindSecret(ctx); err != nil {
			return err
		}
	}
	if !inline {
		a.Hash, a.Size, err = c.hub.blobs.Keep(body, f.Tokenises())
		a.Kept = func() error {
			if !c.hub.blobs.Keeps(a.Hash) {
				return errors.New("retention removed an old file with the same bytes just as these came; send them again")
			}
			return nil
		}
		return c.hub.unkept(ctx, f.Name, err)
	}
	packed := bytes.NewBuffer([]byte{})
	a.Small = &store.SmallFile{}
	a.Small.Name, a.Hash, a.Size, err = c.hub.blobs.Pack(packed, body, f.Tokenises())
	a.Small.Body = packed.Bytes()
	return err
}

// receive records a delivery, which is its acknowledgement.
func (c *Caller) receive(ctx context.Context, a store.Arrival) (*store.Receipt, error) {
	a.Entry = func(stored *store.Receipt) *store.AuditEntry {
		detail := "feed " + stored.Feed
		if stored.Status != Pending {
			detail += ", already " + string(stored.Status)
		}
		return c.entry(eventSendLoad, loadObject(stored.ID), detail)
	}
	stored, err := c.hub.store.Inbox.Receive(a)
	switch {
	case errors.As(err, new(store.Resent)):
		return nil, err
	case err != nil:
		return nil, c.hub.unkept(ctx, a.Feed, err)
	}
	slog.Log(ctx, c.hub.monitoring.receipts.level(stored), "load received", "load", int64(stored.ID), "feed", stored.Feed, "status", string(stored.Status))
	c.hub.arrivals.add(a.Feed)
	if _, was := c.hub.turningAway.LoadAndDelete(a.Feed); was {
		c.hub.resolve(ctx, dutyTopic(stepReceive, a.Feed))
	}
	return stored, nil
}
