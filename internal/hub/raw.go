package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/secret"
)

// A RawFile is a delivery as it came. It must be closed.
type RawFile struct {
	io.ReadCloser
	Name string
}

// RawFile opens a load's kept bytes, once they have been found to fit its hash. The subject needs the raw action, and
// must read all that the file holds. Nobody gets the file of a feed that tokenises.
func (c *Caller) RawFile(ctx context.Context, id model.LoadID) (*RawFile, error) {
	load, err := c.rawLoad(ctx, id)
	if err != nil {
		return nil, err
	}
	raw, err := c.hub.blobs.OpenRaw(load.SHA256)
	switch {
	case errors.Is(err, secret.ErrMissing):
		return nil, tokenised(id)
	case errors.Is(err, fs.ErrNotExist):
		return nil, cmp.Or(c.hub.droppedFile(ctx, load), err)
	case err != nil:
		return nil, err
	case raw.Sealed:
		err = tokenised(id)
	default:
		if err = c.hub.blobs.Check(load.SHA256); err != nil {
			err = fmt.Errorf("the kept file of load %d: %w; restore it from a backup", id, err)
		} else {
			err = c.note(ctx, eventRawFile, loadObject(id), "feed "+load.Feed)
		}
	}
	if err != nil {
		_ = raw.Close() // It was only read.
		return nil, err
	}
	return &RawFile{raw, load.File}, nil
}

func tokenised(id model.LoadID) error {
	return fail(Forbidden, "the file of load %d holds the clear text of tokenised fields, which the hub gives to nobody; ask its sender", id)
}

// rawLoad returns a load whose file the subject may have.
func (c *Caller) rawLoad(ctx context.Context, id model.LoadID) (*Load, error) {
	v, err := c.View(ctx)
	if err != nil {
		return nil, err
	}
	defer v.Close()
	load, err := v.Load(id)
	if err != nil {
		return nil, err
	}
	f, target := v.config.Feeds[load.Feed], access.Target{}
	if f != nil {
		target = feedTarget(f)
	}
	switch {
	case !v.wholly(access.Raw, target) || !v.seesFeed(load.Feed):
		return nil, fail(Forbidden, "the file of load %d needs the raw action, and to read every attribute of the feed %s for every bottler", id, load.Feed)
	case load.Revision == 0 && !v.readsEverything():
		// Nothing has shown that it is a file of its feed.
		return nil, fail(Forbidden, "load %d has not been applied, so its file could hold anything, and is only for those who may read everything", id)
	case f != nil && f.Tokenises():
		return nil, tokenised(id)
	}
	return load, nil
}
