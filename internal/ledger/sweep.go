package ledger

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Grace is how long a file is kept after it is first seen that no manifest names it, for readers that began earlier.
const Grace = 24 * time.Hour

// Sweep removes the ledger's files that no manifest has named for a time, and unfinished files that nothing has written
// to for Grace. It must not run beside Tidy, whose new part is unnamed for a moment.
func (u *Upkeep) Sweep(ctx context.Context, grace time.Duration) error {
	var paths []string
	err := u.Ledger.blobs.List(ctx, "ledger", func(e blob.Entry) error {
		if utf8.ValidString(e.Key) {
			paths = append(paths, e.Key)
		}
		return nil
	})
	if err != nil {
		return err
	}
	// Files, receipts and the manifest are read in this order, so a load that is applied meanwhile is in one of the last two.
	unfinished, err := u.Store.Inbox.Receipts(ctx, store.ReceiptFilter{AllFeeds: true, Statuses: []store.Status{store.Pending, store.Held}})
	if err != nil {
		return err
	}
	waiting := map[string]bool{}
	for _, receipt := range unfinished {
		waiting[strconv.FormatInt(int64(receipt.ID), 10)] = true
	}
	paths = slices.DeleteFunc(paths, func(key string) bool {
		load, _, _ := strings.Cut(path.Base(key), "-")
		return waiting[load]
	})
	var strays map[string]time.Time
	// Whoever reads a file again writes its parts under the applier's lock, so by now they are named or abandoned.
	err = u.amend(ctx, nil, func(tx *store.Tx) (err error) {
		strays, err = tx.NoteStrays(paths, time.Now())
		return err
	})
	if err != nil {
		return err
	}
	backingUp, err := u.Store.BackingUp(ctx)
	if err != nil {
		return err
	}
	for key, since := range strays {
		if time.Since(since) < grace || backingUp {
			u.Done.Waiting++
		} else {
			u.Ledger.blobs.Remove(key)
			u.Done.Removed++
		}
	}
	unfinishedFiles, err := u.Ledger.blobs.SweepScratch(ctx)
	if u.Done.Removed += unfinishedFiles; err == nil && u.Ledger.trino != nil {
		err = u.Ledger.trino.dropAbandoned(ctx)
	}
	return err
}
