package api

import (
	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

type record struct {
	ID        string                    `json:"id"`
	Entity    string                    `json:"entity"`
	Retired   bool                      `json:"retired"`
	Revision  int64                     `json:"revision" doc:"The revision that made this version."`
	Bottler   string                    `json:"bottler,omitempty"`
	Branch    string                    `json:"branch,omitempty"`
	Metres    *float64                  `json:"metres,omitempty" doc:"Its distance from the point given as near."`
	Keys      []*shape.Entry            `json:"keys"`
	Values    map[string]*shape.Value   `json:"values" doc:"Each attribute's value on the day."`
	Timelines map[string][]*shape.Value `json:"timelines,omitempty" doc:"Each attribute's values of every date. Not in lists."`
	Sources   []*shape.SourceRecord     `json:"sources,omitempty" doc:"What each source says. Only in a record that was asked for by ID."`
}

func recordOn(r *hub.Record, day model.Date) *record {
	shaped := &record{
		ID: r.ID, Entity: r.Entity, Retired: r.Retired(), Revision: int64(r.Revision), Bottler: r.Scope.Bottler, Branch: r.Scope.Branch,
		Keys: shape.Each(r.Keys(), shape.EntryOf), Values: map[string]*shape.Value{},
	}
	for _, value := range r.Values(day) {
		shaped.Values[value.Attribute.Name] = shape.ValueOf(value)
	}
	return shaped
}

func wholeRecord(r *hub.Record, day model.Date) *record {
	shaped := recordOn(r, day)
	shaped.Timelines = map[string][]*shape.Value{}
	for _, attribute := range r.Attributes() {
		if timeline := r.Timeline(attribute.Name); len(timeline) > 0 {
			shaped.Timelines[attribute.Name] = shape.Each(timeline, shape.ValueOf)
		}
	}
	return shaped
}

// A change is an event of the change feed.
type change struct {
	shape.Event
	Record *record `json:"record,omitempty" doc:"Store it under id or, if it is absent, delete id."`
}

func changeOf(e hub.Event) *change {
	c := &change{Event: shape.EventOf(e)}
	if e.After != nil {
		c.Record = wholeRecord(e.After, 0)
	}
	return c
}

// An edit is an event with what it changed.
type edit struct {
	shape.Event
	Differences []*shape.Difference `json:"differences"`
}

func editOf(e hub.Event) *edit {
	return &edit{shape.EventOf(e), shape.Each(hub.Differences(e.Before, e.After), shape.DifferenceOf)}
}

// RecordPath names a record.
type RecordPath struct {
	Entity string `path:"entity"`
	ID     string `path:"id"`
}

func routeRecords(rest huma.API) {
	read(rest, operation("GET /entities", "listEntities", "List the entities and their attributes"), listEntities)
	read(rest, operation("GET /revision", "getRevision", "Get the newest revision and cursor"), getRevision)
	read(rest, operation("GET /crosswalk/{entity}/{source}/{key}", "lookUpKey", "Find the record that a source's key names"), lookUpKey)
	read(rest, operation("GET /records/{entity}", "listRecords", "List, filter, search, sort and count records"), listRecords)
	handle(rest, operation("GET /records/{entity}/{id}", "getRecord", "Get a record with its lineage"), revalidated(getRecord))
	read(rest, operation("GET /records/{entity}/{id}/history", "getHistory", "List an ID's events, newest first"), getHistory)
	read(rest, operation("GET /records/{entity}/{id}/diff", "getDiff", "Compare a record at two revisions"), getDiff)
	read(rest, operation("GET /records/{entity}/{id}/explain", "explain", "Explain why source records are or are not linked"), explain)
	read(rest, operation("GET /changes", "listChanges", "Read the change feed"), listChanges)
	routeTranslation(rest)
}

func listEntities(v *hub.View, _ *struct{}) ([]*shape.Entity, error) {
	return shape.Each(v.Entities(), shape.EntityOf), nil
}

type head struct {
	Revision int64  `json:"revision"`
	Cursor   string `json:"cursor" doc:"From it, the change feed holds only what happens after this revision."`
}

func getRevision(v *hub.View, _ *struct{}) (head, error) {
	return head{int64(v.Revision()), v.LatestCursor()}, nil
}

type crosswalk struct {
	ID      string         `json:"id" doc:"The golden ID."`
	Entity  string         `json:"entity"`
	Retired bool           `json:"retired"`
	Matched *shape.Entry   `json:"matchedKey" doc:"The entry that was taken."`
	Keys    []*shape.Entry `json:"keys"`
}

func lookUpKey(v *hub.View, in *struct {
	Entity string `path:"entity"`
	Source string `path:"source"`
	Key    string `path:"key" doc:"With or without its leading zeros. Escape a slash as %2F."`
	Dated
	Known
}) (*crosswalk, error) {
	at, err := in.vantage(v, in.ValidOn.Date)
	if err != nil {
		return nil, err
	}
	key := model.Reference{Source: in.Source, Key: in.Key}
	matches, err := at.View.ByKey(in.Entity, at.Day, key)
	if err != nil {
		return nil, err
	}
	m := matches[0]
	if m == nil {
		return nil, shape.NotFound("%q names no %s", key, in.Entity)
	}
	return &crosswalk{m.ID, m.Entity, m.Retired(), shape.EntryOf(m.Entry), shape.Each(m.Keys(), shape.EntryOf)}, nil
}

func getRecord(v *hub.View, in *struct {
	RecordPath
	Dated
	Known
	Revalidating
}) (*record, error) {
	at, err := in.vantage(v, in.ValidOn.Date)
	if err != nil {
		return nil, err
	}
	found, err := at.View.Record(in.Entity, in.ID)
	if err != nil {
		return nil, err
	}
	shaped := wholeRecord(found, at.Day)
	shaped.Sources = shape.Each(found.Sources(), shape.SourceRecordOf)
	return shaped, nameTargets(at, []*hub.Record{found}, []*record{shaped})
}

func getHistory(v *hub.View, in *struct {
	RecordPath
	Paging
}) (shape.Page[*edit], error) {
	page, err := shape.History(v, in.Entity, in.ID, 0, in.Cursor, in.Limit)
	if err == nil && in.Cursor == "" && len(page.Items) == 0 {
		err = shape.NotFound("there is no %s %q", in.Entity, in.ID)
	}
	return convertPage(page, editOf), err
}

func getDiff(v *hub.View, in *struct {
	RecordPath
	From model.Revision `query:"from" required:"true"`
	To   model.Revision `query:"to" doc:"Left out, it is the newest."`
}) ([]*shape.Difference, error) {
	differences, err := v.Diff(in.Entity, in.ID, in.From, in.To)
	return shape.Each(differences, shape.DifferenceOf), err
}

func explain(v *hub.View, in *struct {
	RecordPath
	Other string `query:"other" doc:"Another ID, whose source records to compare with this one's."`
}) ([]*shape.Comparison, error) {
	found, err := v.Record(in.Entity, in.ID)
	if err != nil {
		return nil, err
	}
	return shape.Explain(v, found, in.Other)
}

func listChanges(v *hub.View, in *struct{ Paging }) (shape.Page[*change], error) {
	page, err := shape.Changes(v, in.Cursor, in.Limit)
	return convertPage(page, changeOf), err
}
