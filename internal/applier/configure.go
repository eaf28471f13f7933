package applier

import (
	"errors"
	"slices"

	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Configure puts a configuration in force. Files whose feed reads differently are read again from their kept bytes,
// quarantined rows included, and entities whose rules or feeds changed are matched again. Golden IDs carry over.
func (c *Commit) Configure(next *config.Config) error {
	old, sameEngine := c.Config, c.engine == Engine
	c.Config, c.engine = next, Engine
	if err := c.Tx.Adopt(next, Engine); err != nil || old == nil {
		return err
	}
	if err := c.checkNothingLost(old); err != nil {
		return err
	}
	var changed []string
	for _, name := range old.FeedNames() {
		if next.ReadsAlike(old, name) {
			if sameEngine {
				continue
			}
			// The ledger's lines stand for files that are gone, or the hub could never take a new engine.
			if lacks, err := c.lacksFiles(name); err != nil {
				return err
			} else if lacks {
				continue
			}
		}
		if err := c.forget(name); err != nil {
			return err
		}
		for _, f := range []*feed.Feed{old.Feeds[name], next.Feeds[name]} {
			if f != nil && next.Entity(f.Entity) != nil {
				c.on(f.Entity).rebuild = true
			}
		}
		changed = append(changed, name)
	}
	for _, name := range next.FeedNames() {
		// A feed that comes back finds the loads that were undone before it was removed.
		if slices.Contains(changed, name) || old.Feeds[name] == nil {
			if err := c.readAll(name); err != nil {
				return err
			}
		}
	}
	for _, entity := range next.Entities {
		if before := old.Entity(entity.Name); !sameEngine || !entity.SameAs(before) {
			w := c.on(entity.Name)
			w.rebuild, w.before = true, before
		}
	}
	return c.settle()
}

// checkNothingLost refuses a configuration that has no place for something that the hub holds.
func (c *Commit) checkNothingLost(old *config.Config) error {
	for _, name := range old.FeedNames() {
		if c.Config.Feeds[name] != nil {
			continue
		}
		loads, err := c.Tx.LoadsOf(name)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(loads, func(l *store.Load) bool { return !l.Undone }); i >= 0 {
			return refuse("the feed %s is gone, but its load %d stands; keep the feed, or undo its loads first", name, loads[i].ID)
		}
	}
	for _, entity := range old.Entities {
		if c.Config.Entity(entity.Name) != nil {
			continue
		}
		if n, err := c.Tx.CountRecords(entity.Name); err != nil {
			return err
		} else if n > 0 {
			return refuse("the entity %s is gone, but it has %d records; keep it, or undo their loads first", entity.Name, n)
		}
	}
	return nil
}

// forget drops all that was read from a feed's files.
func (c *Commit) forget(name string) error {
	ofFeed := func(change feed.Change) bool { return change.Feed == name }
	for _, w := range c.work {
		w.unsaved = slices.DeleteFunc(w.unsaved, func(changes []feed.Change) bool { return slices.ContainsFunc(changes, ofFeed) })
		for _, r := range w.dirty {
			r.changes = slices.DeleteFunc(r.changes, ofFeed)
		}
	}
	return c.Tx.ForgetReadings(name)
}

// readAll reads every load of a feed again.
func (c *Commit) readAll(name string) error {
	loads, err := c.Tx.LoadsOf(name)
	if err != nil {
		return err
	}
	for _, load := range loads {
		d, err := c.readAgain(load)
		if load.Undone && errors.As(err, &Refusal{}) {
			continue
		}
		if err == nil {
			err = c.ingest(d)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// replay reads again the loads of a feed that have a fault whose correction has changed.
func (c *Commit) replay(name, signature string) error {
	loads, err := c.Tx.LoadsWithFault(name, signature)
	if err != nil || c.Config.Feeds[name] == nil {
		return err
	}
	for _, load := range loads {
		d, err := c.readAgain(load)
		if err != nil {
			return err
		}
		if d.Records == nil {
			if err := c.ingest(d); err != nil {
				return err
			}
			continue
		}
		w := c.on(d.Feed.Entity)
		if extended, err := w.extend(d, load.Unchanged); err != nil {
			return err
		} else if !extended {
			if err := errors.Join(w.refoldSource(d.Feed.Source), c.forget(name)); err != nil {
				return err
			}
			return c.readAll(name)
		}
	}
	return nil
}
