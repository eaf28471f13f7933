package retention

import (
	"context"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// dropFiles gives up old files of movements. Those of records stay: golden records are a function of them, which verify
// checks and apply works out anew.
func (r *Run) dropFiles(ctx context.Context, cfg *config.Config, before time.Time) error {
	feeds := slices.DeleteFunc(cfg.FeedNames(), func(name string) bool { return cfg.Feeds[name].Type == nil })
	dropping, err := r.Store.NewDropping(ctx, feeds, before)
	if err != nil {
		return err
	}
	r.Done.FaultyFiles = dropping.Faulty
	return dropping.Each(ctx, func(files []store.OldFile) (err error) {
		if !r.Trial {
			if files, err = dropping.Drop(files, blob.RawKeys); err != nil {
				return err
			}
		}
		for _, file := range files {
			r.Done.Files, r.Done.Bytes = r.Done.Files+1, r.Done.Bytes+file.Size
		}
		return nil
	})
}

// removeFiles takes what has been given up out of the blob store, unless a backup may have yet to copy it.
func (r *Run) removeFiles(ctx context.Context) error {
	for {
		hashes, err := r.Store.Inbox.LyingFiles(ctx)
		if err != nil || len(hashes) == 0 {
			return err
		}
		if r.Done.Postponed, err = r.Store.BackingUp(ctx); r.Done.Postponed || err != nil {
			return err
		}
		var absent []string
		for _, hash := range hashes {
			// Acknowledgements wait for a removal, so each has a commit of its own.
			if !r.Blobs.Keeps(hash) {
				absent = append(absent, hash)
			} else if err := r.Store.Inbox.RemoveDropped([]string{hash}, r.Blobs.Discard); err != nil {
				return err
			}
		}
		if err := r.Store.Inbox.RemoveDropped(absent, nil); err != nil {
			return err
		}
	}
}
