package books

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"unique"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A directory is the golden records of one entity that a reading's lines name.
type directory struct {
	entity *config.Entity
	// keys has every key that was looked for, and all those of the sources in complete.
	keys     model.KeyMap[meanings]
	complete []string
	// goldens has every record that was looked for by a key, or is one of a key's entries.
	goldens map[model.GoldenID]*listing
}

// meanings are what one key has named: one record on every day, or else those of its entries. An unknown key has neither.
type meanings struct {
	always  *listing
	entries *[]model.CrosswalkEntry
}

type listing struct {
	id model.GoldenID
	// Version has all the record's values if whole is set. Otherwise it is nil, or has those of a name that changes, for
	// a month's machines would fill gigabytes.
	*store.Version
	// party serves every day. It is nil if the record's name or one of its keys holds only for a time.
	party *writeoff.Party
	// steady says that none of the record's values has a start or an end.
	whole, steady bool
}

func newDirectory(entity *config.Entity) *directory {
	return &directory{entity: entity, goldens: map[model.GoldenID]*listing{}}
}

// enter notes that a key names a record for a time.
func (d *directory) enter(key model.Reference, valid model.Period, l *listing) {
	m, _ := d.keys.Get(key)
	if m == (meanings{}) && valid == (model.Period{}) {
		d.keys.Set(key, meanings{always: l})
		return
	}
	if m.entries == nil {
		m.entries = new([]model.CrosswalkEntry)
		d.keys.Set(key, meanings{entries: m.entries})
	}
	add := func(l *listing, valid model.Period) {
		d.goldens[l.id], *m.entries = l, append(*m.entries, model.CrosswalkEntry{Valid: valid, Golden: l.id})
	}
	if add(l, valid); m.always != nil {
		add(m.always, model.Period{})
	}
}

// read adds the records that some keys name, with all their values or else only their names.
func (d *directory) read(tx *store.Tx, keys iter.Seq[model.Reference], values bool) error {
	var unasked []model.Reference
	unread := map[model.GoldenID]*listing{}
	want := func(l *listing) {
		if values && !l.whole || l.party == nil && l.Version == nil {
			unread[l.id] = l
		}
	}
	for key := range keys {
		complete := slices.Contains(d.complete, key.Source)
		if key.Key == "" || complete && !values {
			continue
		}
		switch m, asked := d.keys.Get(key); {
		case m.always != nil:
			want(m.always)
		case m.entries != nil:
			for _, entry := range *m.entries {
				want(d.goldens[entry.Golden])
			}
		case !asked && !complete:
			d.keys.Set(key, meanings{})
			unasked = append(unasked, key)
		}
	}
	err := tx.RecordsNamed(d.entity.Name, unasked, func(r store.Record) {
		if r.Golden == 0 {
			return
		}
		if d.goldens[r.Golden] == nil {
			d.goldens[r.Golden] = &listing{id: r.Golden}
		}
		want(d.goldens[r.Golden])
		d.enter(model.Reference{Source: r.Source, Key: r.Key}, r.Entry().Valid, d.goldens[r.Golden])
	})
	if err != nil {
		return err
	}
	return d.fill(tx, unread, values)
}

func (d *directory) fill(tx *store.Tx, unread map[model.GoldenID]*listing, values bool) error {
	var only []string
	if !values {
		only = d.naming()
	}
	return tx.GoldensWith(only, slices.Collect(maps.Keys(unread)), func(v *store.Version) { *unread[v.ID] = d.list(v, values) })
}

// naming returns the attributes that decide a record's name.
func (d *directory) naming() (names []string) {
	for _, attribute := range d.entity.SurvivingWith(d.entity.Attributes[d.entity.Title].Name) {
		names = append(names, attribute.Name)
	}
	return names
}

// readAll fills an empty directory with the name of every record that has a key in one of some sources. A record takes
// a third of the time that finding it by its key does.
func (d *directory) readAll(tx *store.Tx, sources []string) error {
	timely := map[model.GoldenID]*listing{}
	err := tx.Roll(d.entity.Name, d.naming(), func(v *store.Version) {
		var l *listing
		for _, member := range v.Members {
			i := slices.Index(sources, member.Source)
			if i < 0 {
				continue
			}
			if l == nil {
				if l = new(d.list(v, false)); l.party == nil { // It needs a version that lasts.
					timely[v.ID] = l
				}
			}
			d.enter(model.Reference{Source: sources[i], Key: strings.Clone(member.Key)}, member.Valid, l)
		}
	})
	if d.complete = sources; err != nil {
		return err
	}
	return d.fill(tx, timely, false)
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
	m, _ := d.keys.Get(key)
	if m.entries == nil {
		return m.always
	}
	entry, _ := model.EntryOn(*m.entries, day)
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
		ID: l.id.Format(d.entity.Name), Number: l.id, Version: l.Number, Scope: l.Scope, Keys: make([]model.Reference, 0, len(l.Members)),
		Name: d.entity.Survival.On(l.Members, d.entity.Title, day, nil).Text,
	}
	for _, member := range l.Members {
		if member.Valid.Holds(day) {
			party.Keys = append(party.Keys, member.Reference)
		}
	}
	detach(party)
	return party
}

// detach gives a party copies of its texts, so that it keeps no more of its record in memory. Its own lie together,
// which saves a report most of its waiting for memory.
func detach(p *writeoff.Party) {
	size := len(p.ID) + len(p.Name)
	for _, key := range p.Keys {
		size += len(key.Key)
	}
	var all strings.Builder
	all.Grow(size)
	own := func(text string) string {
		all.WriteString(text)
		return all.String()[all.Len()-len(text):]
	}
	p.ID, p.Name, p.Scope = own(p.ID), own(p.Name), commonScope(p.Scope)
	for i, key := range p.Keys {
		p.Keys[i] = model.Reference{Source: common(key.Source), Key: own(key.Key)}
	}
}

// common returns the one copy of a text that many have, which is compared with itself without being read.
func common(text string) string { return unique.Make(text).Value() }

func commonScope(s model.Scope) model.Scope {
	return model.Scope{Bottler: common(s.Bottler), Branch: common(s.Branch)}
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
