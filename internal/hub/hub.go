// Package hub is the one door: every read and write is made by a Caller, under its subject's grants.
package hub

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/nayose-mdm/nayose/internal/alert"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/books"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/jobs"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Options say where a hub lives.
type Options struct {
	// Data is the folder of raw files, Parquet parts and SQLite's files.
	Data string
	// Database is a PostgreSQL URL, or blank for SQLite.
	Database string
	// Blobs is the URL of a bucket that holds raw files and parts in place of Data, and Trino that of a cluster that reads it.
	Blobs, Trino string
	// Config is the path of the configuration file. Blank runs under the stored configuration alone.
	Config string
	// Secret, or the file that holds it, is what feeds tokenise with.
	Secret, SecretFile string
}

// A Hub is safe for concurrent use, and several processes can open one at once.
type Hub struct {
	options Options
	store   *store.Store
	blobs   blob.Folder
	ledger  *ledger.Ledger
	jobs    *jobs.Queue
	// reading bounds the files that are read at once.
	reading  *semaphore.Weighted
	visitors *visitors
	denials  *denials
	alerting alert.Desk
	books    books.Cache

	// arriving and largeArriving bound the deliveries that are being received.
	arriving, largeArriving *semaphore.Weighted
	arrivals                arrivals
	turns                   turns
	// turningAway holds the feeds for which this process has raised the alert of that.
	turningAway sync.Map
	// backlogs is as a serving hub last found them.
	backlogs atomic.Pointer[map[string]store.Backlog]

	monitoring monitoring

	// secretBound says that the hub is known to tokenise with this process's secret.
	secretBound atomic.Bool

	mutex sync.Mutex
	// file is the configuration file as it was last read.
	file *config.Config
}

// Open opens a hub, making it if need be. One that holds no data adopts the configuration file.
func Open(ctx context.Context, options Options) (h *Hub, err error) {
	h = &Hub{
		options: options, reading: semaphore.NewWeighted(maxReading), visitors: newVisitors(), denials: newDenials(),
		arriving: semaphore.NewWeighted(maxArriving), largeArriving: semaphore.NewWeighted(maxLargeArriving),
	}
	if options.Config != "" {
		if h.file, err = config.Load(options.Config); err != nil {
			return nil, err
		}
	}
	if h.blobs, err = openBlobs(ctx, options); err != nil {
		return nil, err
	}
	if h.blobs.Secret, err = readSecret(options, h.blobs.Root); err != nil {
		return nil, err
	}
	if h.store, err = store.Open(ctx, h.blobs.Root, options.Database); err != nil {
		return nil, err
	}
	h.blobs.Small, h.store.Compiled = h.store.Inbox.SmallFile, h.file
	h.ledger, h.jobs = ledger.New(h.blobs), jobs.New(h.store)
	if err := h.start(ctx); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

// start is the part of opening that leaves something to close if it fails.
func (h *Hub) start(ctx context.Context) error {
	if h.options.Trino != "" {
		if err := h.ledger.UseTrino(h.options.Trino); err != nil {
			return err
		}
	}
	if err := h.checkHome(ctx); err != nil {
		return err
	}
	if h.blobs.Secret != nil {
		if _, err := h.secret(ctx); err != nil {
			return err
		}
	}
	return h.adopt(ctx)
}

func (h *Hub) adopt(ctx context.Context) error {
	wanted := func(tx *store.Tx) (bool, error) {
		stored, err := tx.InForce()
		switch {
		case err != nil:
			return false, err
		case stored == nil && h.file == nil:
			return false, fmt.Errorf("the hub in %s has no configuration yet; give one with --config", h.options.Data)
		case h.file == nil || stored != nil && stored.Fingerprint == h.file.Fingerprint:
			return false, nil
		}
		return tx.Empty()
	}
	tx, err := h.store.Read(ctx)
	if err != nil {
		return err
	}
	adopt, err := wanted(tx)
	if tx.Close(); !adopt {
		return err
	}
	commit, err := applier.Begin(ctx, h.store, h.blobs)
	if err != nil {
		return err
	}
	defer commit.Close()
	if adopt, err = wanted(commit.Tx); !adopt {
		return err
	}
	before := commit.Config
	if err := h.configure(ctx, commit, h.file); err != nil {
		return err
	}
	return h.Owner(ownerName).finish(ctx, commit, store.Revision{Cause: eventApply}, before)
}

// Close closes the hub.
func (h *Hub) Close() error {
	h.alerting.Close()
	return errors.Join(h.noteOmittedDenials(context.Background()), h.ledger.Close(), h.store.Close())
}

// checkCurrent returns why loads must wait for apply, if they must.
func (h *Hub) checkCurrent(stored *store.Configuration) error {
	if stored.Engine != applier.Engine {
		return &Error{Waiting, applier.ErrWaiting}
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.file == nil || h.file.Fingerprint == stored.Fingerprint {
		return nil
	}
	// Another process may have applied a newer file since this one read it.
	if file, err := config.Load(h.options.Config); err == nil {
		if h.file = file; file.Fingerprint == stored.Fingerprint {
			return nil
		}
	}
	return fail(Waiting, "%s differs from the configuration in force, so loads wait; see the effect with nayose plan, then run nayose apply", h.options.Config)
}
