package shape

import (
	"math"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// An Entity describes a kind of record.
type Entity struct {
	Name        string       `json:"name"`
	Description *string      `json:"description,omitempty"`
	Attributes  []*Attribute `json:"attributes"`
}

// An Attribute describes one fact about a record.
type Attribute struct {
	Name        string  `json:"name"`
	Type        string  `json:"type"`
	Description *string `json:"description,omitempty"`
	Dated       bool    `json:"dated"`
	To          *string `json:"to,omitempty" doc:"The entity that a reference, or each member of a list, names."`
	Indexed     bool    `json:"indexed" doc:"Filters on it are fast, and lists can be sorted by it."`
	Searched    bool    `json:"searched" doc:"Search looks in it."`
}

// EntityOf converts an entity.
func EntityOf(e hub.Entity) *Entity {
	return &Entity{e.Name, Optional(e.Description), Each(e.Attributes, func(a *model.Attribute) *Attribute {
		return &Attribute{a.Name, string(a.Type), Optional(a.Description), a.Dated, Optional(a.To), a.Index, a.Search}
	})}
}

// An Entry is one key in the crosswalk.
type Entry struct {
	Source    string  `json:"source"`
	Key       string  `json:"key"`
	ValidFrom *string `json:"validFrom,omitempty" format:"date"`
	ValidTo   *string `json:"validTo,omitempty" format:"date"`
	RetiredOn *string `json:"retiredOn,omitempty" format:"date"`
}

func date(d model.Date) *string { return Optional(d.String()) }

// EntryOf converts an entry.
func EntryOf(e model.CrosswalkEntry) *Entry {
	return &Entry{e.Source, e.Key, date(e.Valid.From), date(e.Valid.To), date(e.Retired)}
}

// A Value is a value with its lineage.
type Value struct {
	Attribute string     `json:"attribute"`
	Type      string     `json:"type"`
	Text      *string    `json:"text,omitempty" doc:"Absent where a dated value ends. A reference is source:key, and a list is joined by |."`
	Members   []string   `json:"members,omitempty" doc:"A list's members."`
	ID        string     `json:"id,omitempty" doc:"The golden ID that a reference names, in the values of /records."`
	IDs       []string   `json:"ids,omitempty" doc:"Likewise for a list of references, leaving out members that name no visible record."`
	From      *string    `json:"from,omitempty" format:"date" doc:"The first day of a dated value; absent for always."`
	Source    *string    `json:"source,omitempty"`
	Key       *string    `json:"key,omitempty"`
	Load      *int64     `json:"load,omitempty"`
	Rule      *string    `json:"rule,omitempty"`
	Changed   *time.Time `json:"changed,omitempty" doc:"When it last changed, in the source's own time."`
	Act       *int64     `json:"act,omitempty" doc:"The steward's act that pinned it."`
}

func readable(text string) *string {
	return Optional(strings.ReplaceAll(text, model.ListSeparator, "|"))
}

// ValueOf converts a value.
func ValueOf(v hub.Value) *Value {
	value := &Value{
		Attribute: v.Attribute.Name, Type: string(v.Attribute.Type), Text: readable(v.Text), From: date(v.From),
		Source: Optional(v.Source), Key: Optional(v.Key), Load: Optional(int64(v.Load)), Rule: Optional(v.Rule),
		Changed: Optional(v.Changed), Act: Optional(int64(v.Act)),
	}
	if v.Attribute.Type == model.TypeList && v.Text != "" {
		value.Members = strings.Split(v.Text, model.ListSeparator)
	}
	return value
}

// A SourceRecord is what one source says of a golden record.
type SourceRecord struct {
	Entry
	Values []*Value `json:"values"`
	Echoes []*Value `json:"echoes,omitempty" doc:"What the hub wrote to the source and has had back. Each has the source that first gave it, and no vote."`
}

// SourceRecordOf converts a source record.
func SourceRecordOf(r hub.SourceRecord) *SourceRecord {
	return &SourceRecord{*EntryOf(r.CrosswalkEntry), Each(r.Values, ValueOf), Each(r.Echoes, ValueOf)}
}

// Metres returns a hit's distance to a tenth of a metre.
func Metres(hit hub.Hit) float64 { return math.Round(hit.Metres*10) / 10 }

// An Event says who changed a record, and how.
type Event struct {
	Cursor   string     `json:"cursor"`
	Kind     string     `json:"kind" enum:"created,updated,merged,split,retired,removed,entered,left"`
	Entity   string     `json:"entity"`
	ID       string     `json:"id"`
	Related  []string   `json:"related" doc:"The IDs that a merged one leads to, that a split one left, or that an updated one took records from."`
	Revision int64      `json:"revision"`
	At       *time.Time `json:"at,omitempty"`
	Cause    *string    `json:"cause,omitempty"`
	Loads    []int64    `json:"loads,omitempty"`
	Act      *int64     `json:"act,omitempty"`
	Actor    *string    `json:"actor,omitempty"`
}

// EventOf converts an event, without its records.
func EventOf(e hub.Event) Event {
	return Event{
		Cursor: e.Cursor, Kind: e.Kind, Entity: e.Entity, ID: e.ID, Related: list(e.Related), Revision: int64(e.Revision),
		At: Optional(e.At), Cause: Optional(e.Cause), Loads: Each(e.Loads, func(id model.LoadID) int64 { return int64(id) }), Act: Optional(int64(e.Act)), Actor: Optional(e.Actor),
	}
}

// A Difference is one way in which two versions of a record differ.
type Difference struct {
	Field string  `json:"field" doc:"An attribute, or one of (key), (bottler) and (branch)."`
	From  *string `json:"from,omitempty" format:"date"`
	Old   *string `json:"old,omitempty"`
	New   *string `json:"new,omitempty"`
}

// DifferenceOf converts a difference.
func DifferenceOf(d hub.Difference) *Difference {
	return &Difference{d.Field, date(d.From), readable(d.Old), readable(d.New)}
}

// RevisionAt returns the last revision that had been committed by a time, or zero.
func RevisionAt(v *hub.View, text string) (model.Revision, error) {
	at, err := v.ParseTime(text)
	if err != nil {
		return 0, err
	}
	return v.RevisionAt(at)
}
