package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/secret"
	"github.com/nayose-mdm/nayose/internal/store"
)

func feedTarget(f *feed.Feed) access.Target {
	return access.Target{Entity: f.Entity + f.Movement, Source: f.Source}
}

// listsFeed reports whether the subject may know of a feed's loads: their names, senders, statuses and counts.
func (d *door) listsFeed(name string) bool {
	f := d.config.Feeds[name]
	if f == nil {
		return d.wholly(access.Load, access.Target{}) || d.auditsAll(access.Target{})
	}
	return d.mayLoad(f) || d.auditsAll(feedTarget(f)) || d.seesFeed(name)
}

func (d *door) listedFeeds() []string {
	return slices.DeleteFunc(d.config.FeedNames(), func(name string) bool { return !d.listsFeed(name) })
}

func (d *door) auditsAll(target access.Target) bool {
	return d.wholly(access.Audit, target) && d.wholly(access.Read, target)
}

// seesFeed reports whether the subject may see what quotes a feed's files, whoever sent them: causes and quarantined rows.
func (d *door) seesFeed(name string) bool {
	f := d.config.Feeds[name]
	if f == nil {
		return d.wholly(access.Load, access.Target{}) && d.readsEverything()
	}
	return (d.mayLoad(f) || d.wholly(access.Steward, feedTarget(f)) || d.wholly(access.Raw, feedTarget(f))) && d.readsAll(f)
}

// seesQuotes reports whether the subject may see what quotes one load that it lists. A sender knows its own file.
func (v *View) seesQuotes(feedName, sender string) bool {
	f := v.config.Feeds[feedName]
	return f != nil && sender == v.caller.subject.Name && v.mayLoad(f) || v.seesFeed(feedName)
}

// withhold takes from a load what the subject may not see. The hash of a short file could be matched to a guess.
func (v *View) withhold(load *Load) *Load {
	if !v.seesQuotes(load.Feed, load.Sender) {
		if load.SHA256 = ""; load.Status == store.Refused || load.Status == store.Discarded {
			load.Cause = "its cause can quote the file, and is withheld"
		} else if load.Status == store.Held {
			load.Cause = feed.Unquoted(load.Cause)
		}
	}
	return load
}

// unquoted keeps from an operator what an error quotes of a file whose rows it may not see.
func (c *Caller) unquoted(cfg *config.Config, err error) error {
	unreadable, ok := errors.AsType[applier.Unreadable](err)
	if !ok || !errors.As(err, new(*Error)) {
		return err
	}
	if d, failure := c.door(cfg); failure != nil || d.seesFeed(unreadable.Load.Feed) {
		return cmp.Or(failure, err)
	}
	return fail(Conflict, "load %d can no longer be read; the cause can quote its file, so only those who may see its rows are told it", unreadable.Load.ID)
}

// readsEverything reports whether no attribute of any entity, movement type, source or bottler is hidden.
func (d *door) readsEverything() bool {
	for _, name := range slices.AppendSeq(d.config.EntityNames(), maps.Keys(d.config.Movements)) {
		for _, attribute := range d.attributesOf(name) {
			if !d.wholly(access.Read, access.Target{Entity: name, Attribute: attribute}) {
				return false
			}
		}
	}
	return true
}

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
