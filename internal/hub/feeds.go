package hub

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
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

// readsAll reports whether the subject may read every attribute that a feed maps, for every bottler.
func (d *door) readsAll(f *feed.Feed) bool {
	return !slices.ContainsFunc(f.Attributes(), func(attribute *model.Attribute) bool {
		return !d.wholly(access.Read, access.Target{Entity: f.Entity + f.Movement, Source: f.Source, Attribute: attribute})
	})
}

// mayLoad reports whether the subject may send a feed's files, whose rows can be of any bottler.
func (d *door) mayLoad(f *feed.Feed) bool {
	return d.wholly(access.Load, feedTarget(f))
}
