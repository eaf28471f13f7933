package ledger

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/nayose-mdm/nayose/internal/store"
)

// Grace is how long a file is kept after it is first seen that no manifest names it, for readers that began earlier.
const Grace = 24 * time.Hour

// Sweep removes the ledger's files that no manifest has named for a time, and unfinished files that nothing has written
// to for Grace. It must not run beside Tidy, whose new part is unnamed for a moment.
func (u *Upkeep) Sweep(ctx context.Context, grace time.Duration) error {
	var paths []string
	err := u.walk("ledger", func(key string, _ fs.DirEntry) {
		if utf8.ValidString(key) {
			paths = append(paths, key)
		}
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
	for key, since := range strays {
		if time.Since(since) < grace {
			u.Done.Waiting++
		} else {
			u.remove(key)
		}
	}
	return u.walk("partial", func(key string, entry fs.DirEntry) {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > Grace && path.Ext(key) != ".lock" {
			u.remove(key)
		}
	})
}

func (u *Upkeep) remove(key string) {
	u.Ledger.blobs.Remove(key)
	u.Done.Removed++
}

// walk passes the files under a prefix to take. Others may be adding and removing them.
func (u *Upkeep) walk(prefix string, take func(key string, entry fs.DirEntry)) error {
	return fs.WalkDir(os.DirFS(u.Ledger.blobs.Root), prefix, func(key string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			take(key, entry)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}
