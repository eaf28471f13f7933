package hub

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/store"
)

const (
	// homeKey is the blob that holds a hub's mark.
	homeKey = "home"
	// inFolder is the place of blobs that are in no bucket. Its path may differ between the processes that share it.
	inFolder = "folder"
)

func openBlobs(ctx context.Context, options Options) (blob.Folder, error) {
	blobs, err := blob.Open(options.Data)
	if err != nil || options.Blobs == "" {
		return blobs, err
	}
	return blobs.InBucket(ctx, options.Blobs)
}

// checkHome refuses a process that has another place for blobs than the hub's own, which is the first that it was opened with.
func (h *Hub) checkHome(ctx context.Context) error {
	const move = "to move a hub, back it up and restore that into a new one"
	home, err := h.store.Inbox.Home(ctx)
	if err == nil && home.Place == "" {
		home, err = h.makeHome(ctx)
	}
	switch {
	case err != nil:
		return err
	case home.Place == inFolder && h.blobs.Bucket() != "":
		return fmt.Errorf("this hub keeps its files in a folder, not in %s; leave out --blobs or, %s", h.blobs.Bucket(), move)
	case home.Place != cmp.Or(h.blobs.Bucket(), inFolder):
		return fmt.Errorf("this hub keeps its files in %s, not in %s; give that with --blobs or, %s", home.Place, h.blobPlace(), move)
	case !h.needsMark():
		return nil
	}
	mark, err := h.readMark()
	if err == nil && mark != home.Mark {
		return fmt.Errorf("%s does not hold this hub's files, since %s is missing or another hub's; give the --data folder, or the --blobs endpoint, "+
			"that its other processes have", h.blobPlace(), h.blobs.Path(homeKey))
	}
	return err
}

func (h *Hub) blobPlace() string { return cmp.Or(h.blobs.Bucket(), h.blobs.Root) }

// needsMark reports whether the database and the blobs lie apart.
func (h *Hub) needsMark() bool { return h.options.Database != "" || h.blobs.Bucket() != "" }

// readMark returns nothing if there is none.
func (h *Hub) readMark() (string, error) {
	file, err := h.blobs.Get(homeKey)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	mark, err := io.ReadAll(file)
	return string(mark), err
}

// makeHome makes this process's place the hub's, unless another process has been quicker.
func (h *Hub) makeHome(ctx context.Context) (home store.Home, err error) {
	lock, err := h.store.Lock(ctx, "home")
	if err != nil {
		return home, err
	}
	defer lock.Release()
	if home, err = h.store.Inbox.Home(ctx); err != nil || home.Place != "" {
		return home, err
	}
	if h.needsMark() {
		// The mark is saved first, so that a process which stops midway leaves none that looks like another hub's.
		home.Mark = cmp.Or(home.Mark, rand.Text())
		if err := h.store.Inbox.SaveHome(ctx, home); err != nil {
			return home, err
		}
		if err := h.markPlace(ctx, home.Mark); err != nil {
			return home, err
		}
	}
	home.Place = cmp.Or(h.blobs.Bucket(), inFolder)
	return home, h.store.Inbox.SaveHome(ctx, home)
}

func (h *Hub) markPlace(ctx context.Context, mark string) error {
	found, err := h.readMark()
	if err != nil {
		return err
	}
	if found != "" && found != mark {
		return fmt.Errorf("%s holds the files of a hub with another database, and each would sweep away the other's; give that --database, or an empty place", h.blobPlace())
	}
	// A hub that has files before it has a home must find them here.
	parts, hashes, err := h.store.SomeBlobs(ctx)
	if err != nil {
		return err
	}
	if len(parts)+len(hashes) > 0 && !slices.ContainsFunc(parts, h.blobs.Has) && !slices.ContainsFunc(hashes, h.blobs.Keeps) {
		return fmt.Errorf("%s holds none of this hub's newest files; give the --data folder in which it has kept them, and no --blobs", h.blobPlace())
	}
	return h.blobs.Put(func(out io.Writer) (string, error) {
		_, err := io.WriteString(out, mark)
		return homeKey, err
	})
}
