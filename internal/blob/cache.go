package blob

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const cacheFolder = "cache"

// A cache keeps on this machine the blobs of a bucket that were last used. A reader gets a hard link of its own, so no
// eviction, by whichever process, takes a file from under it.
type cache struct {
	root disk
	// most is its size in bytes, which it may pass by a sixteenth for each process before it is trimmed.
	most int64

	mutex sync.Mutex
	// room is what may be added before the next trim.
	room int64
}

func cachedKey(url string) string {
	return fmt.Sprintf("%s/%.16x", cacheFolder, sha256.Sum256([]byte(url)))
}

// pin returns the path of a blob in a reader's folder. Fetch gives a scratch file of it, if the cache has none.
func (c *cache) pin(url, folder string, fetch func() (*os.File, int64, error)) (string, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	pinned := filepath.Join(folder, path.Base(cachedKey(url)))
	if err := os.Link(c.root.path(cachedKey(url)), pinned); err == nil || errors.Is(err, fs.ErrExist) {
		return pinned, os.Chtimes(pinned, time.Time{}, time.Now())
	}
	file, size, err := fetch()
	if err != nil {
		return "", err
	}
	defer file.Close()
	c.add(url, file, size)
	return pinned, os.Rename(file.Name(), pinned)
}

// add gives a whole file a name in the cache too. If it cannot, the blob is only fetched again.
func (c *cache) add(url string, file *os.File, size int64) {
	// Unless it is synced, a loss of power could leave a torn file under a good name.
	if size > c.most || file.Sync() != nil || os.Link(file.Name(), c.root.path(cachedKey(url))) != nil {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.room -= size; c.room < 0 {
		c.room = c.most / 16
		c.trim()
	}
}

// trim evicts what was used longest ago. It also sweeps the scratch, since only one replica sweeps the ledger.
func (c *cache) trim() {
	var entries []Entry
	_, _ = c.root.sweepScratch(context.Background())
	_ = c.root.list(context.Background(), cacheFolder, func(e Entry) error {
		entries = append(entries, e)
		return nil
	})
	slices.SortFunc(entries, func(a, b Entry) int { return b.Modified.Compare(a.Modified) })
	var held int64
	for _, e := range entries {
		if held += e.Size; held > c.most {
			c.root.remove(e.Key)
		}
	}
}
