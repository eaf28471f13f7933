// Package blob keeps raw files and Parquet parts in a folder. A blob is whole and durable before it has its name.
package blob

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/nayose-mdm/nayose/internal/secret"
)

// A Folder holds blobs under keys with forward slashes. It is safe for concurrent use.
type Folder struct {
	Root string
	// Secret encrypts the deliveries of feeds that tokenise. It is nil in a process that was given none.
	Secret *secret.Key
	// Small, if set, finds the deliveries that were kept elsewhere for being small.
	Small func(key string) (body []byte, found bool, err error)
}

// Path returns where a blob lies.
func (f Folder) Path(key string) string { return filepath.Join(f.Root, filepath.FromSlash(key)) }

// Put stores what write writes, under the key that it returns.
func (f Folder) Put(write func(io.Writer) (key string, err error)) (err error) {
	file, err := os.CreateTemp(f.Path("partial"), "")
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = os.Remove(file.Name())
		}
	}()
	out := &trickle{file: file}
	key, err := write(out)
	if err == nil {
		err = out.sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	folder := filepath.Dir(f.Path(key))
	if err := mkdir(folder); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), f.Path(key)); err != nil {
		return err
	}
	return syncFolder(folder)
}

// mkdir makes a folder and its parents, each durably and for the owner alone.
func mkdir(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := mkdir(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// Open returns the folder at root, which it makes if need be.
func Open(root string) (Folder, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return Folder{}, err
	}
	return Folder{Root: root}, mkdir(filepath.Join(root, "partial"))
}

// Remove removes a blob that nothing names. One that is left behind only takes room.
func (f Folder) Remove(key string) { _ = os.Remove(f.Path(key)) }

// Get opens a blob. The error of one that is absent is fs.ErrNotExist.
func (f Folder) Get(key string) (*Raw, error) { return OpenFile(f.Path(key)) }

// Has reports whether a blob is known to be there.
func (f Folder) Has(key string) bool {
	_, err := os.Stat(f.Path(key))
	return err == nil
}
