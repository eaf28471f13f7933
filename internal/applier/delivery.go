package applier

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"time"

	"github.com/nayose-mdm/nayose/connectors/unwrap"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Delivery is a file to be read and applied. Reading takes no lock, so a large file holds up no other.
type Delivery struct {
	// Load has the file's identity and its control count. Reading fills in the counts.
	Load        store.Load
	Feed        *feed.Feed
	Corrections feed.Corrections
	// Control is the text of its control file.
	Control string
	// Single marks an upsert, whose one row is taken or else refused.
	Single bool
	// Pushed marks one of a stream of small deliveries.
	Pushed bool
	// Path is where the bytes lie, if they are not kept.
	Path string
	// Progress, if set, learns how many of the file's bytes have been read.
	Progress func(bytes int64)
	// Peek, if set, sees each movement.
	Peek func(*model.Movement)

	Account feed.Account
	// Records is set for a feed of records, and writer and parts for one of movements.
	Records *feed.Reading
	writer  *ledger.Writer
	parts   []store.Part
	claim   *feed.Claim
	blobs   blob.Folder
	// flow is its bytes while they are still being kept.
	flow *flow
	// check is what FindRepeats found, if it was called.
	check *ledger.Check
}

// NewDelivery prepares a receipt for reading under its feed's corrections, and checks its control file.
func NewDelivery(cfg *config.Config, r *store.Receipt, corrections feed.Corrections) (d *Delivery, err error) {
	d = &Delivery{
		Load: store.Load{ID: r.ID, Feed: r.Feed, File: r.File, SourceTime: r.SourceTime, Sequence: r.Sequence, Hash: r.Hash},
		Feed: cfg.Feeds[r.Feed], Corrections: corrections, Control: r.Control, Single: r.Upsert != nil, Pushed: r.Pushed,
	}
	if d.Feed == nil {
		return nil, refuse("the feed %s is no longer in the configuration", r.Feed)
	}
	if d.Load.Control, err = d.Feed.ControlCount(r.File, r.Control, time.Unix(r.SourceTime, 0)); err != nil {
		return nil, Refusal{err}
	}
	return d, nil
}

// Read decodes and maps the file, and checks its count. Unless it is a trial, it writes a movement feed's parts.
func (d *Delivery) Read(ctx context.Context, blobs blob.Folder, trial bool) error {
	d.blobs = blobs
	file, err := d.open(blobs)
	if err != nil {
		return err
	}
	defer file.Close()
	if d.Path == "" && d.Feed.Tokenises() && !file.Sealed {
		return refuse("it came before its feed tokenised, and lies in clear at %s; remove that file, and send it again", blobs.Path(blob.RawKey(d.Load.Hash)))
	}
	if err = d.read(ctx, file, blobs, trial); err == nil {
		err = d.Feed.CheckCount(d.Load.File, d.Load.Control, d.Account.Records)
	} else if d.Feed.Tokenises() && !hubsFault(ctx, err) {
		err = Sealed{err.Error()}
	}
	if err == nil && d.Single && len(d.Account.Quarantined) > 0 {
		err = errors.New(d.Account.Quarantined[0].Cause)
	}
	if err != nil {
		d.Abandon()
		if hubsFault(ctx, err) {
			return err
		}
		return Refusal{err}
	}
	load, account := &d.Load, d.Account
	load.Total, load.Records, load.Skipped, load.Quarantined = account.Rows, account.Records, account.Skipped, int64(len(account.Quarantined))
	load.Applied, load.Unchanged = d.taken(), 0
	return nil
}

// hubsFault reports whether an error is no fault of the file's, as with a full disk or a failing one.
func hubsFault(ctx context.Context, err error) bool {
	_, onDisk := errors.AsType[*fs.PathError](err)
	return onDisk || ctx.Err() != nil
}

// Sealed is why a file of a feed that tokenises is refused. Its cause may quote the file, so its message leaves it out.
type Sealed struct{ Cause string }

func (Sealed) Error() string { return feed.SealedCause }

func (d *Delivery) open(blobs blob.Folder) (*blob.Raw, error) {
	if d.flow != nil {
		return &blob.Raw{SectionReader: io.NewSectionReader(d.flow, 0, math.MaxInt64), Closer: io.NopCloser(nil)}, nil
	}
	if d.Path != "" {
		return blob.OpenFile(d.Path)
	}
	return blobs.OpenRaw(d.Load.Hash)
}

// taken counts the rows that are applied or unchanged.
func (d *Delivery) taken() int64 { return d.Load.Total - d.Load.Skipped - d.Load.Quarantined }

func (d *Delivery) read(ctx context.Context, file *blob.Raw, blobs blob.Folder, trial bool) error {
	unpacked, _, err := unwrap.Unpack(file.SectionReader, d.Load.File)
	if err != nil {
		return err
	}
	in := &watched{unpacked, ctx, file, d.Progress}
	f := d.Feed.Keyed(blobs.Secret)
	if f.Type == nil {
		if d.Records, err = f.ReadRecords(in, d.Load.File, d.Corrections); err == nil {
			d.Account = d.Records.Account
		}
		return err
	}
	return d.readMovements(f, in, blobs, trial)
}

// Abandon removes the parts of a delivery that no commit has taken.
func (d *Delivery) Abandon() {
	if d.writer != nil {
		d.writer.Abandon()
	} else {
		for _, part := range d.parts {
			d.blobs.Remove(part.Path)
		}
	}
	d.writer, d.parts = nil, nil
}

// watched is a file's content, which stops when its context ends and reports its progress.
type watched struct {
	io.Reader
	ctx      context.Context
	file     io.Seeker
	progress func(int64)
}

func (w *watched) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.Reader.Read(p)
	if w.progress != nil {
		if offset, err := w.file.Seek(0, io.SeekCurrent); err == nil {
			w.progress(offset)
		}
	}
	return n, err
}

// Unreadable is the error of an applied load that fails when it is read again. Its cause can quote the file.
type Unreadable struct {
	Load  *store.Load
	cause error
}

func (u Unreadable) Error() string {
	return fmt.Sprintf("load %d, %s, can no longer be read: %v", u.Load.ID, u.Load.File, u.cause)
}

func (u Unreadable) Unwrap() error { return u.cause }

// readAgain reads an applied load's kept bytes under the commit's configuration and corrections.
func (c *Commit) readAgain(load *store.Load) (*Delivery, error) {
	d := &Delivery{Load: *load, Feed: c.Config.Feeds[load.Feed]}
	var err error
	if d.Corrections, err = c.Tx.Corrections(load.Feed); err != nil {
		return nil, err
	}
	if err := d.Read(c.ctx, c.blobs, c.Trial); err != nil {
		return nil, Unreadable{load, c.explainAbsence(load, err)}
	}
	if load.Quarantined != d.Load.Quarantined {
		c.Rereads = append(c.Rereads, Reread{load.ID, load.File, load.Quarantined, d.Load.Quarantined})
	}
	return d, nil
}
