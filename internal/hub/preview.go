package hub

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/internal/applier"
)

// MaxPreviewBytes is the largest file that is previewed. Other loads wait while one is.
const MaxPreviewBytes = 32 << 20

// Preview tells whoever may send a delivery what loading it would do, with up to rows of its mapped rows, and keeps
// nothing of it. The effects are nil for a subject that reads no records.
func (c *Caller) Preview(ctx context.Context, u Upload, rows int) (*Trial, *Effects, error) {
	d, stored, err := c.enter(ctx)
	if err != nil {
		return nil, nil, err
	}
	f, _, err := c.receipt(d, u)
	if err == nil {
		err = c.hub.checkCurrent(stored)
	}
	if err != nil {
		return nil, nil, err
	}
	if f.Tokenises() {
		return nil, nil, fail(Invalid, "the files of %s are never written down in clear, so they have no preview; load it, and undo that if it is wrong", f.Name)
	}
	start, _, leave, err := c.hub.admit(u.Body)
	if err != nil {
		return nil, nil, err
	}
	defer leave()
	spool, err := os.CreateTemp("", "nayose-preview-")
	if err != nil {
		return nil, nil, err
	}
	defer os.Remove(spool.Name())
	size, err := io.Copy(spool, io.LimitReader(io.MultiReader(bytes.NewReader(start), u.Body), MaxPreviewBytes+1))
	if err = errors.Join(err, spool.Close()); err == nil && size > MaxPreviewBytes {
		err = fail(Invalid, "a file of over %d MB has no preview; load it, or use nayose load --dry-run", MaxPreviewBytes>>20)
	}
	if err == nil && u.Trailer != nil {
		u.Control, err = u.Trailer()
	}
	if err == nil {
		err = c.note(ctx, eventPreviewLoad, "feed "+f.Name, "")
	}
	if err != nil {
		return nil, nil, err
	}
	commit, err := applier.Begin(ctx, c.hub.store, c.hub.blobs)
	if err != nil {
		return nil, nil, err
	}
	defer commit.Close()
	commit.Trial = true
	first := commit.Tx.Head.LastVersion
	trial, err := c.tryFile(ctx, commit, &File{Upload: u, Path: spool.Name()}, trialLoad, rows)
	if err != nil || trial.Status != Applied || !d.May(access.Read) {
		return trial, nil, shown(err)
	}
	effects, err := c.effects(ctx, commit, first)
	return trial, effects, err
}
