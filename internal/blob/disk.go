package blob

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/nayose-mdm/nayose/connectors/durable"
)

// A disk is the path of a folder that holds blobs as files.
type disk string

func (d disk) path(key string) string { return filepath.Join(string(d), filepath.FromSlash(key)) }

func (d disk) take(file *trickle, key string) error {
	if err := cmp.Or(file.sync(), mkdir(filepath.Dir(d.path(key)))); err != nil {
		return err
	}
	err := durable.Rename(file.file.Name(), d.path(key))
	if failure, ok := errors.AsType[*os.LinkError](err); ok {
		return &fs.PathError{Op: "store", Path: d.path(key), Err: failure.Err}
	}
	return err
}

func (d disk) get(key string) (*Raw, error) { return OpenFile(d.path(key)) }

func (d disk) peek(key string) (*Raw, error) { return d.get(key) }

func (d disk) stat(key string) (Entry, error) {
	info, err := os.Stat(d.path(key))
	if err != nil {
		return Entry{}, err
	}
	return Entry{key, info.Size(), info.ModTime()}, nil
}

func (d disk) list(ctx context.Context, folder string, take func(Entry) error) error {
	return fs.WalkDir(os.DirFS(string(d)), folder, func(key string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return cmp.Or(ctx.Err(), ignoreAbsent(err))
		}
		info, err := entry.Info()
		if err != nil {
			return ignoreAbsent(err)
		}
		return take(Entry{key, info.Size(), info.ModTime()})
	})
}

func (d disk) remove(key string) { _ = os.Remove(d.path(key)) }

func (d disk) local(_ context.Context, key, _ string) (string, error) { return d.path(key), nil }

func (d disk) sweepScratch(ctx context.Context) (removed int, err error) {
	err = d.list(ctx, ScratchFolder, func(e Entry) error {
		if time.Since(e.Modified) > 24*time.Hour && filepath.Ext(e.Key) != ".lock" {
			d.remove(e.Key)
			removed++
		}
		return nil
	})
	return removed, err
}

// mkdir makes a folder and its parents, each durably and for the owner alone.
func mkdir(path string) error { return durable.MkdirAll(path, 0o700) }
