// Package blob keeps raw files, Parquet parts and whatever else is not in a database, in a folder or in a bucket. A blob is
// whole and durable before it has its name. Every failure to store or fetch one is an *fs.PathError.
package blob

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/nayose-mdm/nayose/internal/secret"
)

// A Folder holds blobs under keys with forward slashes. It is safe for concurrent use.
type Folder struct {
	// Root is on this machine. If the blobs are in a bucket, it holds only scratch and a cache.
	Root string
	// Secret encrypts the deliveries of feeds that tokenise. It is nil in a process that was given none.
	Secret *secret.Key
	// Small, if set, finds the deliveries that were kept elsewhere for being small.
	Small func(key string) (body []byte, found bool, err error)

	shelf shelf
}

// A shelf is where blobs lie.
type shelf interface {
	path(key string) string
	// take stores a file of the scratch folder, and may move it.
	take(file *trickle, key string) error
	get(key string) (*Raw, error)
	peek(key string) (*Raw, error)
	stat(key string) (Entry, error)
	list(ctx context.Context, folder string, take func(Entry) error) error
	remove(key string)
	local(ctx context.Context, key, scratch string) (string, error)
}

// An Entry describes a blob.
type Entry struct {
	Key      string
	Size     int64
	Modified time.Time
}

// ScratchFolder is the folder under Root of unfinished files, which are not blobs.
const ScratchFolder = "partial"

// Open returns the folder at root, which it makes if need be.
func Open(root string) (Folder, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return Folder{}, err
	}
	f := Folder{Root: root, shelf: disk(root)}
	return f, mkdir(f.Scratch(""))
}

// Path returns where a blob lies, as a path or as a URL. To read one, use Get or Local.
func (f Folder) Path(key string) string { return f.shelf.path(key) }

// Scratch returns the path of a file on this machine that need not last.
func (f Folder) Scratch(name string) string { return filepath.Join(f.Root, ScratchFolder, name) }

// PutFile stores a copy of a file of this machine.
func (f Folder) PutFile(key, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return f.Put(func(out io.Writer) (string, error) {
		_, err := io.Copy(out, file)
		return key, err
	})
}

// Put stores what write writes, under the key that it returns.
func (f Folder) Put(write func(io.Writer) (key string, err error)) error {
	file, err := os.CreateTemp(f.Scratch(""), "")
	if err != nil {
		return err
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }() // What was stored has been synced or sent.
	out := &trickle{file: file}
	key, err := write(out)
	if err != nil {
		return err
	}
	return f.shelf.take(out, key)
}

// Get opens a blob as it is stored, never a cached copy. The error of one that is absent is fs.ErrNotExist.
func (f Folder) Get(key string) (*Raw, error) { return f.shelf.get(key) }

// Peek is Get for a reader that wants little of a blob, such as its footer. In a bucket each read is a request.
func (f Folder) Peek(key string) (*Raw, error) { return f.shelf.peek(key) }

// Stat describes a blob. The error of one that is absent is fs.ErrNotExist.
func (f Folder) Stat(key string) (Entry, error) { return f.shelf.stat(key) }

// Has reports whether a blob is known to be there.
func (f Folder) Has(key string) bool {
	_, err := f.Stat(key)
	return err == nil
}

// List passes to take the blobs at any depth of a folder, such as "raw". Others may be adding and removing them.
func (f Folder) List(ctx context.Context, folder string, take func(Entry) error) error {
	return f.shelf.list(ctx, folder, take)
}

// Remove removes a blob that nothing names. One that is left behind only takes room.
func (f Folder) Remove(key string) { f.shelf.remove(key) }

// Local returns the path on this machine of a blob that never changes. The path holds until the caller removes scratch,
// a folder of its own under Scratch, which is made if need be.
func (f Folder) Local(ctx context.Context, key, scratch string) (string, error) {
	return f.shelf.local(ctx, key, scratch)
}

// SweepScratch removes this machine's unfinished files that nothing has written to for a day, and counts them.
func (f Folder) SweepScratch(ctx context.Context) (removed int, err error) {
	return disk(f.Root).sweepScratch(ctx)
}

func ignoreAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
