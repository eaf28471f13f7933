package hub

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A View is what one subject may see at one revision. What it may not see is absent. It is safe for concurrent use, and
// must be closed; the records that it returned stay usable.
type View struct {
	*door
	caller *Caller
	ctx    context.Context
	opened time.Time
	today  model.Date

	// revision is the one at which records are read, and then the configuration that was in force at it.
	revision model.Revision
	then     *config.Config

	// mutex guards tx, which is one connection.
	mutex *sync.Mutex
	tx    *store.Tx
}

// At returns the view as it was known at an earlier revision: records are found, listed and followed as they were then,
// under today's policies. It shares this view's transaction, and is not closed itself.
func (v *View) At(revision model.Revision) (*View, error) {
	if revision < 1 || revision > v.tx.Head.Revision {
		return nil, fail(Invalid, "the hub's revisions go from 1 to %d, not %d", v.tx.Head.Revision, revision)
	}
	if revision == v.revision {
		return v, nil
	}
	if err := v.checkKept(revision); err != nil {
		return nil, err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	revisions, err := v.tx.Revisions(revision)
	if err != nil {
		return nil, err
	}
	if revisions[revision] == nil {
		return nil, fail(Invalid, "the hub has no revision %d, since it was restored from a backup that ends before it", revision)
	}
	then, err := v.tx.Configuration(revisions[revision].Configuration)
	if err != nil {
		return nil, err
	}
	past := *v
	past.revision, past.then = revision, then.Config
	return &past, nil
}

// entity returns an entity as it was at the view's revision. One that did not exist then had no records.
func (v *View) entity(name string) (*config.Entity, error) {
	entity, err := v.door.entity(name)
	if then := v.then.Entity(name); then != nil && err == nil {
		return then, nil
	}
	return entity, err
}

// View opens a view of the newest revision.
func (c *Caller) View(ctx context.Context) (*View, error) {
	tx, err := c.hub.store.Read(ctx)
	if err != nil {
		return nil, err
	}
	v, err := c.viewOf(ctx, tx)
	if err != nil {
		tx.Close()
	}
	return v, err
}

func (c *Caller) viewOf(ctx context.Context, tx *store.Tx) (*View, error) {
	stored, err := tx.InForce()
	if err != nil {
		return nil, err
	}
	d, err := c.door(stored.Config)
	return &View{
		door: d, caller: c, ctx: ctx, opened: time.Now(), today: model.DateOf(time.Now().In(stored.Config.Zone)),
		revision: tx.Head.Revision, then: stored.Config, mutex: new(sync.Mutex), tx: tx,
	}, err
}

// Close ends the view.
func (v *View) Close() { v.tx.Close() }

// Revision returns the revision that the view sees.
func (v *View) Revision() model.Revision { return v.revision }

// Today returns the date in the hub's time zone. A zero date given to a view or a record means this one.
func (v *View) Today() model.Date { return v.today }

// An Entity describes a kind of record.
type Entity struct {
	Name, Description string
	Attributes        model.Attributes
}

// Entities returns the entities of which the subject may read something.
func (v *View) Entities() (entities []Entity) {
	for _, name := range v.config.EntityNames() {
		if entity, err := v.Entity(name); err == nil {
			entities = append(entities, entity)
		}
	}
	return entities
}

// Entity describes one entity.
func (v *View) Entity(name string) (Entity, error) {
	e, err := v.entity(name)
	if err != nil {
		return Entity{}, err
	}
	return Entity{e.Name, e.Spec.Description, e.Attributes}, nil
}

func (d *door) entity(name string) (*config.Entity, error) {
	if d.grants.Regions(access.Read, name) == nil {
		return nil, fail(Forbidden, "no policy allows reading %s records", name)
	}
	if entity := d.config.Entity(name); entity != nil {
		return entity, nil
	}
	return nil, &Error{NotFound, model.Unknown("entity", name, d.config.EntityNames())}
}

// unplaced is the scope of what belongs to no known bottler, which only an unconfined subject reaches.
var unplaced model.Scope

func scopeOf(entity *config.Entity, scope model.Scope) *model.Scope {
	if !entity.Scoped() {
		return nil
	}
	return &scope
}

type classKey struct {
	entity *config.Entity
	scope  model.Scope
}

// class returns what the subject sees of an entity's records in a scope. The entity may be an earlier configuration's;
// today's policies and tags govern all the same.
func (d *door) class(entity *config.Entity, scope model.Scope) *access.Class {
	if known, ok := d.classes.Load(classKey{entity, scope}); ok {
		return known.(*access.Class)
	}
	attributes, governing := slices.Clone(entity.Attributes), entity
	if now := d.config.Entity(entity.Name); now != nil {
		for i, attribute := range attributes {
			if tagged := now.Attributes.Named(attribute.Name); tagged != nil {
				attributes[i] = tagged
			}
		}
		if now.Scoped() {
			governing = now
		}
	}
	class := d.grants.Class(entity.Name, attributes, d.config.Sources, scopeOf(governing, scope))
	d.classes.Store(classKey{entity, scope}, class)
	return class
}

// record returns a version as the subject sees it, or nil if it sees none of its source records.
func (v *View) record(entity *config.Entity, version *store.Version) *Record {
	if version == nil || entity == nil {
		return nil
	}
	r := &Record{
		ID: version.ID.Format(entity.Name), Entity: entity.Name, Scope: version.Scope, Revision: version.Revision,
		version: version, entity: entity, class: v.class(entity, version.Scope), today: v.today, zone: v.config.Zone,
	}
	if !slices.ContainsFunc(version.Members, r.seesMember) {
		return nil
	}
	return r
}

func moment(seconds int64, zone *time.Location) time.Time {
	if seconds == 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).In(zone)
}
