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
	// keys has, in canonical form, every key that was looked for. An unknown one has no entries.
	keys    map[model.Reference]*meanings
	goldens map[model.GoldenID]*listing
	// unnamed are those that were read without their values, and whose parties are blank until name has run.
	unnamed []model.GoldenID
}

// meanings are what one key has named.
type meanings struct {
	// always is the record that it names on every day, if there is one.
	always  *listing
	entries []model.CrosswalkEntry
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
	return &directory{entity: entity, keys: map[model.Reference]*meanings{}, goldens: map[model.GoldenID]*listing{}}
}

// read adds the records that some keys name, with their values or else unnamed.
func (d *directory) read(tx *store.Tx, keys []model.Reference, values bool) error {
	var unasked []model.Reference
	var ids []model.GoldenID
	// want returns a record's listing, which is filled in last.
	want := func(id model.GoldenID) *listing {
		l := d.goldens[id]
		if l == nil {
			l = &listing{id: id}
			d.goldens[id], ids = l, append(ids, id)
		} else if values && !l.whole {
			ids = append(ids, id)
		}
		return l
	}
	for _, key := range keys {
		if key = key.Canonical(); key.Key == "" {
			continue
		}
		if m := d.keys[key]; m == nil {
			d.keys[key], unasked = &meanings{}, append(unasked, key)
		} else if values && (m.always == nil || !m.always.whole) {
			for _, entry := range m.entries {
				want(entry.Golden)
			}
		}
	}
	err := tx.RecordsNamed(d.entity.Name, unasked, func(r store.Record) {
		m := d.keys[model.Reference{Source: r.Source, Key: r.Key}]
		if m == nil || r.Golden == 0 {
			return
		}
		if m.always, m.entries = want(r.Golden), append(m.entries, r.Entry()); len(m.entries) > 1 || r.From != 0 || r.To != 0 {
			m.always = nil
		}
	})
	if err != nil {
		return err
	}
	if values {
		return tx.Goldens(ids, func(v *store.Version) { *d.goldens[v.ID] = d.list(v, true) })
	}
	for _, id := range ids {
		d.goldens[id].party = new(writeoff.Party)
	}
	d.unnamed = append(d.unnamed, ids...)
	return nil
}

// name fills in the parties of the unnamed records, which lines may be given meanwhile. A record whose name or keys
// depend on the day has no one party, so the lines that got its blank one need mend, once all have been valued.
func (d *directory) name(tx *store.Tx) (mend func(...*valuation), err error) {
	var only []string
	for _, attribute := range survivingWith(d.entity, d.entity.Attributes[d.entity.Title].Name) {
		only = append(only, attribute.Name)
	}
	timely := map[*writeoff.Party]listing{}
	err = tx.GoldensWith(only, d.unnamed, func(v *store.Version) {
		switch blank, named := d.goldens[v.ID], d.list(v, false); {
		case blank.whole:
		case named.party != nil:
			*blank.party = *named.party
		default:
			timely[blank.party] = named
		}
	})
	d.unnamed = nil
	return func(valued ...*valuation) {
		if len(timely) == 0 {
			return
		}
		for _, named := range timely {
			*d.goldens[named.id] = named
		}
		for _, v := range valued {
			for _, line := range slices.Concat(v.Lines, v.Scrapped) {
				if named, is := timely[line.Machine]; is {
					line.Machine = d.party(&named, line.Date)
				}
			}
		}
	}, err
}

func (d *directory) list(v *store.Version, values bool) listing {
	l := listing{id: v.ID, Version: v, whole: values}
	timely := slices.ContainsFunc(v.Members, func(m *model.SourceRecord) bool { return m.Valid != model.Period{} })
	if !timely && !d.entity.Attributes[d.entity.Title].Dated {
		if l.party = d.party(&l, model.LastDate); !values {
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
	m := d.keys[key.Canonical()]
	if m == nil {
		return nil
	} else if m.always != nil {
		return m.always
	}
	entry, _ := model.EntryOn(m.entries, day)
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
