package books

import (
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A directory is the golden records of one entity that a reading's lines name.
type directory struct {
	entity *config.Entity
	// crosswalk has every key that was looked for, with no entries if it is unknown.
	crosswalk store.Crosswalk
	goldens   map[model.GoldenID]*listing
}

type listing struct {
	id model.GoldenID
	// Version has all the record's values if whole is set. Otherwise it is nil, or has those of a name that changes, for
	// a month's machines would fill gigabytes.
	*store.Version
	whole bool
	// party serves every day. It is nil if the record's name or one of its keys holds only for a time.
	party *writeoff.Party
	// steady says that none of the record's values has a start or an end.
	steady bool
}

func newDirectory(entity *config.Entity) *directory {
	return &directory{entity, store.Crosswalk{}, map[model.GoldenID]*listing{}}
}

// read adds the records that some keys name, with or without their values.
func (d *directory) read(tx *store.Tx, keys []model.Reference, values bool) error {
	var unasked []model.Reference
	var ids []model.GoldenID
	want := func(id model.GoldenID) {
		if l := d.goldens[id]; l == nil || values && !l.whole {
			ids = append(ids, id)
		}
	}
	for _, key := range keys {
		key = key.Canonical()
		entries, asked := d.crosswalk[key]
		if !asked && key.Key != "" {
			d.crosswalk[key], unasked = nil, append(unasked, key)
		} else if values {
			for _, entry := range entries {
				want(entry.Golden)
			}
		}
	}
	err := tx.RecordsNamed(d.entity.Name, unasked, func(r store.Record) {
		if key := (model.Reference{Source: r.Source, Key: r.Key}); r.Golden != 0 {
			d.crosswalk[key] = append(d.crosswalk[key], r.Entry())
			want(r.Golden)
		}
	})
	if err != nil {
		return err
	}
	var only []string
	if !values {
		for _, attribute := range survivingWith(d.entity, d.entity.Attributes[d.entity.Title].Name) {
			only = append(only, attribute.Name)
		}
	}
	return tx.GoldensWith(only, ids, func(v *store.Version) { d.goldens[v.ID] = d.list(v, values) })
}

func (d *directory) list(v *store.Version, values bool) *listing {
	l := &listing{id: v.ID, Version: v, whole: values}
	timely := slices.ContainsFunc(v.Members, func(m *model.SourceRecord) bool { return m.Valid != model.Period{} })
	if !timely && !d.entity.Attributes[d.entity.Title].Dated {
		if l.party = d.party(l, model.LastDate); !values {
			l.Version = nil
			return l
		}
	}
	l.steady = !timely && !slices.ContainsFunc(v.Members, func(m *model.SourceRecord) bool {
		return m.Retired != 0 || m.Pins != nil || slices.ContainsFunc(m.Values, func(value model.Value) bool { return value.From != 0 })
	})
	return l
}

// find returns what a key named on a day, or nil.
func (d *directory) find(key model.Reference, day model.Date) *listing {
	entry, _ := d.crosswalk.On(key, day)
	return d.goldens[entry.Golden]
}

// party returns a record as it is from all sources.
func (d *directory) party(l *listing, day model.Date) *writeoff.Party {
	if l == nil {
		return nil
	}
	if l.party != nil {
		return l.party
	}
	party := &writeoff.Party{
		ID: l.id.Format(d.entity.Name), Version: l.Number, Scope: l.Scope, Keys: make([]model.Reference, 0, len(l.Members)),
		// The name alone must not keep all the record's values in memory.
		Name: strings.Clone(d.entity.Survival.On(l.Members, d.entity.Title, day, nil).Text),
	}
	for _, member := range l.Members {
		if member.Valid.Holds(day) {
			party.Keys = append(party.Keys, member.Reference)
		}
	}
	return party
}

// scope returns whose a record was on a day, under one of its keys. Records are matched by their newest values, so
// those that agree now may have been apart then; the key's own past counts, unless a steward pinned another.
func (d *directory) scope(l *listing, key model.Reference, day model.Date) model.Scope {
	if d.entity.Follows != nil {
		return l.Scope
	}
	named := slices.Clone(l.Members)
	for i, member := range named {
		if member.Canonical() != key.Canonical() {
			named[i] = &model.SourceRecord{Alias: true, Pins: member.Pins}
		}
	}
	if own := d.entity.OwnScope(named, day); own != (model.Scope{}) && d.entity.OwnScope(named, model.LastDate) == l.Scope {
		return own
	}
	return d.entity.OwnScope(l.Members, day)
}

// survivingWith returns some attributes, and those that survive together with them.
func survivingWith(entity *config.Entity, names ...string) (attributes model.Attributes) {
	for i, attribute := range entity.Attributes {
		if slices.ContainsFunc(names, func(name string) bool {
			j := entity.Attributes.Index(name)
			return j == i || j >= 0 && entity.Survival.Together(i, j)
		}) {
			attributes = append(attributes, attribute)
		}
	}
	return attributes
}
