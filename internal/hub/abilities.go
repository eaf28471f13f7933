package hub

import (
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/store"
)

// The methods here let a page offer only what the subject may do. Whatever it then asks for is checked again.

// Stewards reports whether the subject may review some of an entity's records.
func (v *View) Stewards(entity string) bool { return v.steward(entity) == nil }

// MayDecide reports whether the subject may merge and unmerge a record.
func (v *View) MayDecide(r *Record) bool { return v.mayAct(r, nil) }

// Pinnable returns the attributes of a record that the subject may pin or clear.
func (v *View) Pinnable(r *Record) model.Attributes {
	return slices.DeleteFunc(slices.Clone(r.Attributes()), func(a *model.Attribute) bool { return !v.mayAct(r, map[string]string{a.Name: ""}) })
}

func (v *View) mayAct(r *Record, values map[string]string) bool {
	return v.Stewards(r.Entity) && v.authorise(&store.Act{Entity: r.Entity, Request: store.Request{Goldens: []model.GoldenID{r.version.ID}, Values: values}}) == nil
}

// SeesRows reports whether the subject may see a load's quarantined rows.
func (v *View) SeesRows(load *Load) bool { return v.seesQuotes(load.Feed, load.Sender) }

// Correctable returns the fields that the subject may set in a load's quarantined rows, if it may correct those.
func (v *View) Correctable(load *Load) []string {
	if v.authorise(&store.Act{Kind: model.ActCorrect, Request: store.Request{Load: load.ID}}) != nil {
		return nil
	}
	return v.config.Feeds[load.Feed].Fields()
}

// MayHaveFile reports whether a policy lets the subject have the files of a load's feed as they were delivered.
func (v *View) MayHaveFile(load *Load) bool {
	f := v.config.Feeds[load.Feed]
	return f != nil && !f.Tokenises() && v.wholly(access.Raw, feedTarget(f)) && v.readsAll(f)
}

// A Feed describes one kind of delivery.
type Feed struct {
	Name string
	// ControlExtension is that of its control files, if it has those.
	ControlExtension string
	// Sendable says that the subject may send its files.
	Sendable bool
}

// Feeds returns, by name, the feeds whose loads the subject may list.
func (v *View) Feeds() (feeds []Feed) {
	for _, name := range v.listedFeeds() {
		f := v.config.Feeds[name]
		feed := Feed{Name: name, Sendable: v.mayLoad(f)}
		if f.Control != nil {
			feed.ControlExtension = f.Control.Extension
		}
		feeds = append(feeds, feed)
	}
	return feeds
}

// Label returns what the configuration calls an entity, an attribute or a source. It is blank if nothing.
func (v *View) Label(name string) model.Label { return v.config.Spec.Console.Labels[name] }

// Zone returns the hub's time zone.
func (v *View) Zone() *time.Location { return v.config.Zone }
