package api

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// Known holds the parameters of every read of an earlier revision.
type Known struct {
	KnownAt model.Revision `query:"knownAt" minimum:"1" doc:"Reads an earlier revision."`
	At      string         `query:"at" doc:"Reads the last revision committed by a time, in the hub's time zone unless it has an offset."`
}

// revision returns nil for the newest.
func (k Known) revision(v *hub.View) (*model.Revision, error) {
	switch {
	case k.At == "":
		return shape.Optional(k.KnownAt), nil
	case k.KnownAt != 0:
		return nil, shape.Invalid("give knownAt or at, not both")
	}
	revision, err := shape.RevisionAt(v, k.At)
	if err == nil && revision == 0 {
		err = shape.NotFound("the hub held nothing at %s", k.At)
	}
	return &revision, err
}

func (k Known) vantage(v *hub.View, day model.Date) (shape.Vantage, error) {
	revision, err := k.revision(v)
	if err != nil {
		return shape.Vantage{}, err
	}
	return shape.VantageAt(v, revision, day)
}

// Selection holds the parameters that pick records.
type Selection struct {
	Where       []string `query:"where,explode" doc:"ATTRIBUTE:TEST:VALUE, such as installed:atLeast:2020-01-01. The tests are is, isNot, below, atMost, above, atLeast and startsWith; in and notIn, with values joined by |; and present and absent, with no value. Repeat it for more; all must hold."`
	Bottler     string   `query:"bottler"`
	Branch      string   `query:"branch"`
	Search      string   `query:"search" doc:"Words that must all occur, in any width, case or kana."`
	Near        string   `query:"near" doc:"LATITUDE,LONGITUDE,METRES, and a fourth part to name an attribute other than the first of coordinates. The nearest come first."`
	WithRetired bool     `query:"withRetired"`
}

var tests = map[string]hub.Op{
	"is": hub.Is, "in": hub.Is, "isNot": hub.IsNot, "notIn": hub.IsNot, "below": hub.Below, "atMost": hub.AtMost,
	"above": hub.Above, "atLeast": hub.AtLeast, "startsWith": hub.StartsWith, "present": hub.Present, "absent": hub.Absent,
}

func parseCondition(text string) (hub.Condition, error) {
	attribute, rest, _ := strings.Cut(text, ":")
	test, value, valued := strings.Cut(rest, ":")
	op, known := tests[test]
	condition := hub.Condition{Attribute: attribute, Op: op}
	switch bare := op == hub.Present || op == hub.Absent; {
	case !known:
		return condition, shape.Invalid("where=%s is not ATTRIBUTE:TEST:VALUE: %w", text, model.Unknown("test", test, slices.Sorted(maps.Keys(tests))))
	case bare && valued:
		return condition, shape.Invalid("where=%s: %s takes no value", text, test)
	case !bare && !valued:
		return condition, shape.Invalid("where=%s: %s needs a value after a colon", text, test)
	case test == "in" || test == "notIn":
		condition.Values = strings.Split(value, "|")
	case valued:
		condition.Values = []string{value}
	}
	return condition, nil
}

func parseNear(text string) (*hub.Near, error) {
	near, parts := &hub.Near{}, make([]string, 4)
	copy(parts, strings.SplitN(text, ",", len(parts)))
	for i, number := range []*float64{&near.Latitude, &near.Longitude, &near.Metres} {
		var err error
		if *number, err = strconv.ParseFloat(strings.TrimSpace(parts[i]), 64); err != nil {
			return nil, shape.Invalid("near=%s is not LATITUDE,LONGITUDE,METRES, such as 35.681,139.767,500", text)
		}
	}
	near.Attribute = parts[3]
	return near, nil
}

func (s Selection) query(day model.Date) (q hub.Query, err error) {
	q = hub.Query{Search: s.Search, Day: day, WithRetired: s.WithRetired}
	for _, text := range s.Where {
		condition, err := parseCondition(text)
		if err != nil {
			return q, err
		}
		q.Where = append(q.Where, condition)
	}
	for _, scope := range [][2]string{{hub.Bottler, s.Bottler}, {hub.Branch, s.Branch}} {
		if scope[1] != "" {
			q.Where = append(q.Where, hub.Condition{Attribute: scope[0], Op: hub.Is, Values: []string{scope[1]}})
		}
	}
	if s.Near != "" {
		q.Near, err = parseNear(s.Near)
	}
	return q, err
}

type recordList struct {
	shape.Page[*record]
	KnownAt model.Revision `json:"knownAt" doc:"The revision that this page and those after it read."`
	Total   *int           `json:"total,omitempty" doc:"The records on all pages, if count was asked for."`
}

func listRecords(v *hub.View, in *struct {
	Entity string `path:"entity" example:"machine"`
	Selection
	Sort       string `query:"sort" doc:"An indexed attribute. Left out, the order is that of the IDs."`
	Descending bool   `query:"descending"`
	Count      bool   `query:"count" doc:"Also counts the records on all pages."`
	Dated
	Known
	Paging
}) (*recordList, error) {
	revision, err := in.revision(v)
	if err != nil {
		return nil, err
	}
	at, position, err := shape.Resume(v, in.Cursor, revision, in.ValidOn.Date)
	if err != nil {
		return nil, err
	}
	all, err := in.query(at.Day)
	if err != nil {
		return nil, err
	}
	page := all
	page.Sort, page.Descending, page.After, page.Limit = in.Sort, in.Descending, position, in.Limit
	hits, more, err := at.View.Find(in.Entity, page)
	if err != nil {
		return nil, err
	}
	list := &recordList{KnownAt: at.View.Revision(), Page: convertPage(at.Page(hits, more), func(hit hub.Hit) *record {
		shaped := recordOn(hit.Record, at.Day)
		if all.Near != nil {
			shaped.Metres = new(shape.Metres(hit))
		}
		return shaped
	})}
	if in.Count {
		total, err := at.View.Count(in.Entity, all)
		if err != nil {
			return nil, err
		}
		list.Total = &total
	}
	return list, nameTargets(at, shape.Each(hits, func(hit hub.Hit) *hub.Record { return hit.Record }), list.Items)
}

// nameTargets gives the references of records, all of one entity and version of the configuration, their golden IDs.
func nameTargets(at shape.Vantage, records []*hub.Record, shaped []*record) error {
	if len(records) == 0 {
		return nil
	}
	for _, attribute := range records[0].Attributes() {
		if attribute.To == "" {
			continue
		}
		targets, err := at.Follow(records, attribute.Name, attribute.To)
		if err != nil {
			return err
		}
		for i, r := range records {
			for _, match := range targets.Of(r.Value(attribute.Name, at.Day)) {
				if value := shaped[i].Values[attribute.Name]; attribute.Type == model.TypeList {
					value.IDs = append(value.IDs, match.ID)
				} else {
					value.ID = match.ID
				}
			}
		}
	}
	return nil
}
