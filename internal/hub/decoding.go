package hub

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/internal/blob"
)

// maxReading is the most files that one process decodes at once, beside small ones.
const maxReading = 4

// decodeAll reads the attempts' files, the large ones side by side. Each attempt gets its own error.
func (h *Hub) decodeAll(ctx context.Context, attempts []*attempt, progress Progress) (err error) {
	var inline []string
	for _, a := range attempts {
		if a.delivery != nil && a.Pushed && a.small() {
			inline = append(inline, blob.RawKey(a.Hash))
		}
	}
	blobs := h.blobs
	if blobs.Small, err = h.store.Inbox.SmallFiles(ctx, inline); err != nil {
		return err
	}
	var large errgroup.Group
	large.SetLimit(maxReading)
	for _, a := range attempts {
		switch {
		case a.delivery == nil:
		case a.small():
			a.decode(func() error { return a.delivery.Read(ctx, blobs, false) })
		default:
			large.Go(func() error {
				a.decode(func() error { return h.decodeLarge(ctx, a, progress) })
				return nil
			})
		}
	}
	return large.Wait()
}

func (a *attempt) decode(read func() error) {
	began := time.Now()
	if a.step, a.err = stepDecode, read(); a.err != nil {
		a.delivery = nil
	}
	a.decoding = time.Since(began)
}

// decodeLarge reads an attempt's file, unless an earlier attempt has.
func (h *Hub) decodeLarge(ctx context.Context, a *attempt, progress Progress) (err error) {
	d := a.delivery
	if a.kept, err = d.Restore(h.blobs, a.configuration); a.kept || err != nil {
		slog.Debug("going on from a decoded load", "load", a.ID)
		return err
	}
	if progress != nil {
		d.Progress = func(bytes int64) { progress(a.ID, bytes) }
	}
	if err := h.reading.Acquire(ctx, 1); err != nil {
		return err
	}
	defer h.reading.Release(1)
	// Records are as costly to write down as to decode, so they are kept only once a later step has failed.
	if err := d.Read(ctx, h.blobs, false); err != nil || d.Records != nil {
		return err
	}
	err = d.Checkpoint(a.configuration)
	if a.kept = err == nil; err != nil {
		d.Abandon()
	}
	return err
}
