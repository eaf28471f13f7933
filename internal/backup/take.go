package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors/durable"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Take writes a backup to a new file, for its owner alone. The file has its name only once it is on the disk and has been
// read back. Begun learns of the moment that is copied, and can stop the backup before anything is written.
func Take(ctx context.Context, s *store.Store, blobs blob.Folder, name string, begun func(Manifest) error) (*Contents, error) {
	if _, err := os.Lstat(name); err == nil {
		return nil, fmt.Errorf("%s exists, and a backup replaces no file; give another name", name)
	}
	file, err := os.CreateTemp(filepath.Dir(name), "."+filepath.Base(name)+".*")
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", name, errors.Unwrap(err))
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }() // A whole one has been synced and renamed.
	if err := write(ctx, s, blobs, file, begun); err != nil {
		return nil, err
	}
	if err := file.Sync(); err != nil {
		return nil, err
	}
	contents, err := check(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("reading %s back: %w", name, err)
	}
	return contents, durable.Rename(file.Name(), name)
}

// write goes in this order: the lock, which stops blobs from being removed; the snapshot; and last the blobs, each of
// which was stored before any row named it.
func write(ctx context.Context, s *store.Store, blobs blob.Folder, out io.Writer, begun func(Manifest) error) error {
	lock, err := s.LockForBackup(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	snapshot, err := s.Snapshot(lock)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	manifest := Manifest{layout, snapshot.Format, time.Now().Truncate(time.Second), snapshot.Revision, snapshot.Tables, snapshot.Serials}
	if err := begun(manifest); err != nil {
		return err
	}
	c := &copying{blobs: blobs}
	if c.writer, err = newWriter(out, manifest.TakenAt); err != nil {
		return err
	}
	if err := c.addJSON(manifestName, manifest); err != nil {
		return err
	}
	if err := c.addTables(snapshot); err != nil {
		return err
	}
	snapshot.Close()
	if err := c.addBlobs(lock); err != nil {
		return err
	}
	if lock.Err() != nil {
		return context.Cause(lock)
	}
	return c.finish(&c.summary)
}

type copying struct {
	*writer
	blobs   blob.Folder
	summary Summary
	// keys and hashes are of the blobs that the snapshot needs, and that have yet to be copied.
	keys, hashes map[string]bool
}

func (c *copying) addTables(snapshot *store.Snapshot) (err error) {
	for _, table := range snapshot.Tables {
		batches := 0
		rows, err := snapshot.Rows(table, func(batch []byte) error {
			batches++
			return c.addBytes(fmt.Sprintf("%s%s/%06d", tablesFolder, table.Name, batches), batch)
		})
		if c.summary.Rows += rows; err != nil {
			return err
		}
	}
	c.keys, c.hashes, err = snapshot.Needed()
	return err
}

// addBlobs copies all that are there. Those that came after the snapshot only take room.
func (c *copying) addBlobs(ctx context.Context) error {
	if err := eachBlob(ctx, c.blobs, func(e blob.Entry) error { return c.addBlob(ctx, e.Key) }); err != nil {
		return err
	}
	for hash := range c.hashes {
		c.keys[blob.RawKey(hash)] = true
	}
	for _, key := range slices.Sorted(maps.Keys(c.keys)) {
		c.summary.fault("%s is missing", key)
	}
	return nil
}

func (c *copying) addBlob(ctx context.Context, key string) error {
	if slices.ContainsFunc(remade, func(folder string) bool { return strings.HasPrefix(key, folder) }) {
		return nil
	}
	content, err := c.blobs.Get(key)
	if errors.Is(err, fs.ErrNotExist) {
		// A load has abandoned it since it was listed.
		return nil
	} else if err != nil {
		return err
	}
	defer content.Close()
	sum, err := c.add(blobsFolder+key, content.Size(), stoppable{ctx, content})
	if err != nil {
		return fmt.Errorf("copying %s: %w", key, err)
	}
	hash, _, sealed := strings.Cut(path.Base(key), ".")
	if c.hashes[hash] && !sealed && sum != hash {
		c.summary.fault("%s is not as it was delivered", key)
	}
	c.summary.Blobs++
	delete(c.keys, key)
	delete(c.hashes, hash)
	return nil
}
