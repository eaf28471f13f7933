package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A hub's dates must not depend on the machine's zone files being there.

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// A Config is a Spec, ready to run. It never changes, and is safe for concurrent use.
type Config struct {
	Spec   Spec
	Bundle Bundle
	// Fingerprint differs between two configurations unless only comments or layout do.
	Fingerprint string
	Zone        *time.Location
	// Sources ends with model.Steward.
	Sources []string
	// Entities lists each entity after the one whose scope it follows.
	Entities  []*Entity
	Movements map[string]*model.MovementType
	Feeds     map[string]*feed.Feed
	Policies  *access.Policies

	Targets         map[string]*Target
	Reconciliations map[string]*Reconciliation
	// Indicators is nil if partners are shown none.
	Indicators *Indicators
	// Refill is nil if there are no plans.
	Refill *Refill

	// feedPrints differ where a feed's files would be read differently.
	feedPrints map[string]string
	// spellings has the holdings that are tokenised.
	spellings map[Holding]feed.Spelling
}

// Entity returns the named entity, or nil.
func (c *Config) Entity(name string) *Entity {
	for _, entity := range c.Entities {
		if entity.Name == name {
			return entity
		}
	}
	return nil
}

// EntityNames returns the entities' names in order.
func (c *Config) EntityNames() []string { return slices.Sorted(maps.Keys(c.Spec.Entities)) }

// FeedNames returns the feeds' names in order.
func (c *Config) FeedNames() []string { return slices.Sorted(maps.Keys(c.Spec.Feeds)) }

// FeedFor returns the one feed whose name patterns a file's name fits.
func (c *Config) FeedFor(file string) (*feed.Feed, error) {
	var fitting, patterns []string
	for _, name := range c.FeedNames() {
		if patterns = append(patterns, c.Feeds[name].Files...); c.Feeds[name].Takes(file) {
			fitting = append(fitting, name)
		}
	}
	switch len(fitting) {
	case 0:
		if stem, ok := strings.CutSuffix(file, ".xlsx"); ok {
			for _, name := range c.FeedNames() {
				if f := c.Feeds[name]; f.Format.Delimited != nil && (f.Takes(stem+".csv") || f.Takes(stem+".tsv")) {
					return nil, fmt.Errorf("it is a workbook, but the feed %s takes delimited text; save it as CSV, or add a feed with the format xlsx", name)
				}
			}
		}
		return nil, fmt.Errorf("the name fits no feed's pattern (%s); rename the file or name its feed", strings.Join(patterns, ", "))
	case 1:
		return c.Feeds[fitting[0]], nil
	}
	return nil, fmt.Errorf("the name fits the feeds %s; name the one that is meant", strings.Join(fitting, " and "))
}

// Maps reports whether some feed of a source maps an entity's attribute.
func (c *Config) Maps(source, entity, attribute string) bool {
	for _, f := range c.Feeds {
		if _, mapped := f.Map[attribute]; mapped && f.Source == source && f.Entity == entity {
			return true
		}
	}
	return false
}

func (c *Config) compile(doc document, read connectors.ReadFile) (err error) {
	if c.Zone, err = time.LoadLocation(c.Spec.TimeZone); err != nil || c.Spec.TimeZone == "" || c.Spec.TimeZone == "Local" {
		return model.At(fmt.Errorf("%q is not a time zone such as Asia/Tokyo or UTC", c.Spec.TimeZone), "time_zone")
	}
	if c.Sources, err = names(doc, c.Spec.Sources, []string{model.Steward}, "sources"); err != nil {
		return err
	}
	c.Sources = append(c.Sources, model.Steward)
	if err := c.compileEntities(doc, read); err != nil {
		return err
	}
	if err := c.compileMovements(doc); err != nil {
		return err
	}
	if err := c.compileFeeds(doc, read); err != nil {
		return err
	}
	if err := c.compileTokens(); err != nil {
		return err
	}
	if err := c.checkWriteOff(); err != nil {
		return model.At(err, "writeoff")
	}
	if err := model.AllKnown("act", c.Spec.NeedApproval, model.ActKinds); err != nil {
		return model.At(err, "need_approval")
	}
	if c.Policies, err = access.Compile(c.Spec.Policies, c.vocabulary()); err != nil {
		return model.At(err, "policies")
	}
	if err := c.Spec.SignIn.Check(c.Policies); err != nil {
		return model.At(err, "sign_in")
	}
	for _, compile := range []func(document, connectors.ReadFile) error{
		c.compilePulls, c.compileSubscribers, c.compileTargets, c.compileAlerts, c.compileReconciliations, c.compileRefill, c.checkRetention, c.compileConsole,
		c.compileIndicators,
	} {
		if err := compile(doc, read); err != nil {
			return err
		}
	}
	return c.takeFingerprints()
}

var goodName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,62}$`)

// names checks the keys of the block at a path, and returns them in the file's order.
func names[T any](doc document, block map[string]T, reserved []string, path ...string) ([]string, error) {
	keys := slices.Sorted(maps.Keys(block))
	position := map[string][2]int{}
	for _, key := range keys {
		var err error
		if !goodName.MatchString(key) {
			err = errors.New("a name is lower-case letters, digits and underscores, and starts with a letter")
		} else if slices.Contains(reserved, key) {
			err = errors.New("the hub uses this name itself; choose another")
		}
		if err != nil {
			return nil, model.At(model.At(err, key), path...)
		}
		if node, line := doc.find(append(slices.Clip(path), key)...); node != nil {
			position[key] = [2]int{line, node.Column}
		}
	}
	slices.SortStableFunc(keys, func(a, b string) int {
		return cmp.Or(cmp.Compare(position[a][0], position[b][0]), cmp.Compare(position[a][1], position[b][1]))
	})
	return keys, nil
}

func (c *Config) entityAttributes() map[string]model.Attributes {
	all := map[string]model.Attributes{}
	for _, entity := range c.Entities {
		all[entity.Name] = entity.Attributes
	}
	return all
}

func (c *Config) movementFeed(name string) (*feed.Feed, error) {
	f := c.Feeds[name]
	switch {
	case f == nil:
		return nil, model.Unknown("feed", name, c.FeedNames())
	case f.Type == nil:
		return nil, fmt.Errorf("%s is a feed of records, not of movements", name)
	}
	return f, nil
}

func (c *Config) compileFeeds(doc document, read connectors.ReadFile) error {
	in := feed.Surroundings{
		Zone: c.Zone, Sources: c.Sources[:len(c.Sources)-1], Movements: c.Movements, Read: read,
		Entities: c.entityAttributes(), Maps: map[string]*feed.ValueMap{},
	}
	for _, name := range slices.Sorted(maps.Keys(c.Spec.ValueMaps)) {
		var err error
		if in.Maps[name], err = feed.NewValueMap(name, c.Spec.ValueMaps[name]); err != nil {
			return model.At(err, "value_maps", name)
		}
	}
	feedNames, err := names(doc, c.Spec.Feeds, nil, "feeds")
	if err != nil {
		return err
	}
	c.Feeds, c.feedPrints = map[string]*feed.Feed{}, map[string]string{}
	for _, name := range feedNames {
		var layouts [][]byte
		in.Read = func(file string) ([]byte, error) {
			content, err := read(file)
			layouts = append(layouts, content)
			return content, err
		}
		if c.Feeds[name], err = feed.Compile(name, c.Spec.Feeds[name], in); err == nil {
			c.feedPrints[name], err = c.feedPrint(c.Feeds[name], layouts)
		}
		if err != nil {
			return model.At(err, "feeds", name)
		}
	}
	return nil
}

func (c *Config) vocabulary() access.Vocabulary {
	known := access.Vocabulary{Entities: c.EntityNames(), Sources: c.Sources}
	var attributes model.Attributes
	for _, entity := range c.Entities {
		attributes = append(attributes, entity.Attributes...)
	}
	for name, movement := range c.Movements {
		known.Entities, attributes = append(known.Entities, name), append(attributes, movement.Attributes...)
	}
	for _, attribute := range attributes {
		known.Attributes, known.Tags = append(known.Attributes, attribute.Name), append(known.Tags, attribute.Tags...)
	}
	for _, list := range []*[]string{&known.Entities, &known.Attributes, &known.Tags} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return known
}
