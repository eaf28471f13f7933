package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A File is a backup that has been found whole, and fit for this program. It must be closed.
type File struct {
	*Contents
	file *os.File
}

// Open reads a backup through.
func Open(ctx context.Context, name string) (*File, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	contents, err := check(ctx, file)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, err), file.Close())
	}
	return &File{contents, file}, nil
}

// Close closes the file.
func (f *File) Close() { _ = f.file.Close() } // It was only read.

func fromStart(file *os.File) io.Reader { return io.NewSectionReader(file, 0, math.MaxInt64) }

func check(ctx context.Context, file *os.File) (*Contents, error) {
	return read(ctx, fromStart(file), func(name string, _ io.Reader) error {
		_, _, err := parseName(name)
		return err
	})
}

// parseName returns the table of an entry of rows, or the key of a blob. No key leads out of the blobs' own folders.
func parseName(name string) (table, key string, err error) {
	if batch, ok := strings.CutPrefix(name, tablesFolder); ok {
		return path.Dir(batch), "", nil
	}
	key, ok := strings.CutPrefix(name, blobsFolder)
	if kind, _, _ := strings.Cut(key, "/"); !ok || !fs.ValidPath(strings.ToValidUTF8(key, "?")) || !slices.Contains(kinds, kind) {
		return "", "", damaged(fmt.Errorf("it holds %q", name))
	}
	return "", key, nil
}

// Restore fills an empty hub. It calls vacate once the hub has been found empty, and settle when it is in the newest format
// and nobody can yet open it. On an error the hub is left empty. If even that fails, or the process is killed, it stays
// shut until a restore has finished.
func (f *File) Restore(ctx context.Context, s *store.Store, blobs blob.Folder, vacate func(), settle func(*store.Restoration) error) error {
	r, err := s.Restore(ctx, f.Format, f.Tables, func() error {
		err := eachBlob(ctx, blobs, func(e blob.Entry) error { return fmt.Errorf("%s exists: %w", blobs.Path(e.Key), store.ErrNotEmpty) })
		if err == nil {
			vacate()
		}
		return err
	})
	if err != nil {
		return err
	}
	defer r.Close()
	if err = f.fill(ctx, r, blobs); err == nil {
		err = settle(r)
	}
	switch {
	case err == nil:
		return r.Finish()
	case r.Again:
		// Nothing shows that the blobs are the earlier restore's, so they stay, and the hub stays shut.
		return err
	}
	emptied := eachBlob(context.WithoutCancel(ctx), blobs, func(e blob.Entry) error {
		blobs.Remove(e.Key)
		return nil
	})
	if emptied == nil {
		emptied = r.Abandon()
	}
	return errors.Join(err, emptied)
}

func (f *File) fill(ctx context.Context, r *store.Restoration, blobs blob.Folder) error {
	contents, err := read(ctx, fromStart(f.file), func(name string, content io.Reader) error {
		table, key, err := parseName(name)
		if err != nil {
			return err
		}
		if key != "" {
			return blobs.Put(func(out io.Writer) (string, error) {
				_, err := io.Copy(out, content)
				return key, err
			})
		}
		batch, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return r.Insert(table, batch)
	})
	if err != nil {
		return err
	} else if contents.SHA256 != f.SHA256 {
		return fmt.Errorf("%s changed while it was read", f.file.Name())
	}
	return r.Upgrade(f.Serials)
}

func eachBlob(ctx context.Context, blobs blob.Folder, take func(blob.Entry) error) error {
	for _, kind := range kinds {
		if err := blobs.List(ctx, kind, take); err != nil {
			return err
		}
	}
	return nil
}
