package hub

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/survive"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Record is a golden record, survived from the sources that one subject may see.
type Record struct {
	ID, Entity string
	Scope      model.Scope
	// Revision is the one that made this version of the record.
	Revision model.Revision

	version *store.Version
	entity  *config.Entity
	class   *access.Class
	today   model.Date
	zone    *time.Location
}

// A Value is a golden value with its lineage. Its Text, in the canonical form of its type, is blank if there is none.
type Value struct {
	Attribute *model.Attribute
	Text      string
	// From is the first day on which a dated value holds, or zero for always.
	From model.Date
	// Source and Key name the source record that supplied it. A pinned value has the source "steward" and no key.
	Source, Key string
	// Rule is the survivorship rule that chose it, or "pinned".
	Rule string
	// Load delivered it, and Changed is when it last changed in the source's own time. A pinned value has an Act instead.
	Load    model.LoadID
	Changed time.Time
	Act     model.ActID
}

func (r *Record) seesMember(member *model.SourceRecord) bool {
	return r.class.SeesSource(member.Source)
}

// Attributes returns the attributes of the record's entity.
func (r *Record) Attributes() model.Attributes { return r.entity.Attributes }

// Retired reports whether no visible source holds the record any more.
func (r *Record) Retired() bool {
	return !slices.ContainsFunc(r.version.Members, func(m *model.SourceRecord) bool { return r.seesMember(m) && m.HeldOn(model.LastDate) })
}

// Title returns the value that names the record to people.
func (r *Record) Title() string { return r.titleOn(0) }

func (r *Record) titleOn(day model.Date) string {
	return r.Value(r.entity.Attributes[r.entity.Title].Name, day).Text
}

// Value returns an attribute's value on a day. An attribute that the entity lacks has none.
func (r *Record) Value(attribute string, day model.Date) Value {
	i := r.entity.Position(attribute)
	if i < 0 {
		return Value{}
	}
	return r.value(i, r.entity.Survival.On(r.version.Members, i, cmp.Or(day, r.today), r.class.Sees))
}

// Values returns the values that the record has on a day, in the order of its attributes.
func (r *Record) Values(day model.Date) (values []Value) {
	for _, attribute := range r.entity.Attributes {
		if value := r.Value(attribute.Name, day); value.Text != "" {
			values = append(values, value)
		}
	}
	return values
}

// Timeline returns each of an attribute's values, earliest first. A blank one ends the one before it.
func (r *Record) Timeline(attribute string) (values []Value) {
	if i := r.entity.Position(attribute); i >= 0 {
		for _, choice := range r.entity.Survival.Timeline(r.version.Members, i, r.class.Sees) {
			values = append(values, r.value(i, choice))
		}
	}
	return values
}

func (r *Record) value(attribute int, choice survive.Choice) Value {
	value := Value{Attribute: r.entity.Attributes[attribute], Text: choice.Text, From: choice.From, Rule: string(choice.Rule), Act: choice.Act}
	if choice.Record != nil {
		if value.Source = choice.Source(); choice.Act == 0 {
			value.Key, value.Load, value.Changed = choice.Record.Key, choice.Load, moment(choice.Changed, r.zone)
		}
	}
	return value
}

// Keys returns the record's visible entries in the crosswalk, in the order of source and key.
func (r *Record) Keys() (keys []model.CrosswalkEntry) {
	for _, m := range r.version.Members {
		if r.seesMember(m) {
			keys = append(keys, r.entry(m))
		}
	}
	return keys
}

func (r *Record) entry(m *model.SourceRecord) model.CrosswalkEntry { return m.Entry(r.version.ID) }

// A SourceRecord is what one source says of a golden record, whether or not its values won.
type SourceRecord struct {
	model.CrosswalkEntry
	Values []Value
	// Echoes are what the hub wrote to the source and has had back. Each names the sources that first gave it.
	Echoes []Value
}

// Sources returns the visible source records, with their visible values of every date.
func (r *Record) Sources() (sources []SourceRecord) {
	for _, m := range r.version.Members {
		if !r.seesMember(m) {
			continue
		}
		source := SourceRecord{CrosswalkEntry: r.entry(m), Echoes: r.echoes(m)}
		for i, attribute := range r.entity.Attributes {
			for _, value := range m.Timeline(attribute.Name) {
				if r.class.Sees(i, m.Source) {
					source.Values = append(source.Values, r.value(i, survive.Choice{Value: value, Record: m}))
				}
			}
		}
		sources = append(sources, source)
	}
	return sources
}

// echoes returns the values that the hub wrote to a member's system and has had back from it. Each has as its Source
// those that first gave it, and is left out unless the subject may see it from all of them.
func (r *Record) echoes(m *model.SourceRecord) (values []Value) {
	for _, echo := range m.Echoes {
		i := r.entity.Position(echo.Attribute)
		visible, sources := echo.Text != "" && len(echo.Origins) > 0 && r.class.Sees(i, m.Source), []string(nil)
		for _, origin := range echo.Origins {
			from := r.entity.Position(origin.Attribute)
			visible, sources = visible && from >= 0 && r.class.Sees(from, origin.Source), append(sources, origin.Source)
		}
		if slices.Sort(sources); visible {
			values = append(values, Value{
				Attribute: r.entity.Attributes[i], Text: echo.Text, From: echo.From, Rule: "echo",
				Source: strings.Join(slices.Compact(sources), ","), Load: echo.Load, Changed: moment(echo.Changed, r.zone),
			})
		}
	}
	return values
}
