package console

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A dossier is all that a record's page shows.
type dossier struct {
	*hub.Record
	// day is the business date, and past the revision if that is not the newest.
	day     model.Date
	past    model.Revision
	sources []hub.SourceRecord
	targets targets
	history []hub.Event
	links   []hub.Comparison
	// referrers has the records that name this one, for each attribute that can.
	referrers []referrers
	decides   bool
	pinnable  model.Attributes
}

type referrers struct {
	hub.Referrers
	entity, attribute string
}

const (
	historyShown = 12
	linksShown   = 10
)

func showRecord(p *page) (templ.Component, error) {
	day, err := optionalDate(p.query("on"))
	v, d := p.view, &dossier{day: cmp.Or(day, p.view.Today()), past: whole[model.Revision](p.query("at")), targets: targets{}}
	if err == nil && d.past != 0 {
		v, err = v.At(d.past)
	}
	if err != nil {
		return nil, err
	}
	if d.Record, err = v.Record(p.param("entity"), p.param("id")); err != nil {
		return nil, err
	}
	d.sources = d.Sources()
	for _, source := range d.sources {
		d.targets.want(source.Values)
	}
	for _, a := range d.Attributes() {
		d.targets.want(d.Timeline(a.Name))
	}
	var err1, err2 error
	d.history, err1 = p.view.History(d.Entity, d.ID, whole[model.Revision](p.query("older")), historyShown+1)
	d.links, err2 = v.Explain(d.Record, nil)
	if d.past == 0 {
		d.decides, d.pinnable = v.MayDecide(d.Record), v.Pinnable(d.Record)
	}
	if err := cmp.Or(err1, err2, d.targets.find(v, day), d.findReferrers(p, v)); err != nil {
		return nil, err
	}
	return p.recordPage(d), nil
}

func (d *dossier) findReferrers(p *page, v *hub.View) error {
	for _, entity := range v.Entities() {
		for _, a := range entity.Attributes {
			if a.To != d.Entity {
				continue
			}
			found, err := v.Referring(entity.Name, a.Name, d.day, hub.Page{After: p.query(entity.Name + "." + a.Name), Limit: historyShown}, d.Record)
			if err != nil {
				return err
			}
			if found[0].Records != nil {
				d.referrers = append(d.referrers, referrers{found[0], entity.Name, a.Name})
			}
		}
	}
	return nil
}

// said returns what a source record says of an attribute on a day.
func said(source hub.SourceRecord, a *model.Attribute, day model.Date) hub.Value {
	for i := len(source.Values) - 1; i >= 0; i-- {
		if value := &source.Values[i]; value.Attribute == a && value.From <= day {
			return *value
		}
	}
	return hub.Value{}
}

// shown returns the attributes that have a value on the day. One that is hidden looks like one that has none.
func (d *dossier) shown() model.Attributes {
	return slices.DeleteFunc(slices.Clone(d.Attributes()), func(a *model.Attribute) bool {
		return d.Value(a.Name, d.day).Text == "" && !slices.ContainsFunc(d.sources, func(s hub.SourceRecord) bool { return said(s, a, d.day).Text != "" })
	})
}

// dated returns the attributes whose value depends on the day.
func (d *dossier) dated() model.Attributes {
	return slices.DeleteFunc(slices.Clone(d.Attributes()), func(a *model.Attribute) bool {
		return !slices.ContainsFunc(d.Timeline(a.Name), func(value hub.Value) bool { return value.From != 0 })
	})
}

// periodOf returns the days on which one of a timeline's values holds.
func periodOf(timeline []hub.Value, i int) model.Period {
	if i+1 == len(timeline) {
		return model.Period{From: timeline[i].From}
	}
	return model.Period{From: timeline[i].From, To: timeline[i+1].From.AddDays(-1)}
}

// targets holds, by entity and source:key, the records that references name. One that names nothing visible is nil.
type targets map[string]map[string]*hub.Record

func (t targets) want(values []hub.Value) {
	for _, value := range values {
		if to := value.Attribute.To; to != "" && value.Text != "" {
			if t[to] == nil {
				t[to] = map[string]*hub.Record{}
			}
			for _, member := range members(value.Text) {
				t[to][member] = nil
			}
		}
	}
}

func (t targets) find(v *hub.View, day model.Date) error {
	for _, entity := range v.Entities() {
		texts := slices.Collect(maps.Keys(t[entity.Name]))
		if texts == nil {
			continue
		}
		matches, err := v.ByKey(entity.Name, day, shape.Each(texts, model.ParseReference)...)
		if err != nil {
			return err
		}
		for i, match := range matches {
			if match != nil {
				t[entity.Name][texts[i]] = match.Record
			}
		}
	}
	return nil
}

// titles returns a value with each reference that names a record replaced by that record's title.
func (t targets) titles(a *model.Attribute, text string) string {
	return strings.Join(shape.Each(members(text), func(member string) string {
		if r := t[a.To][member]; r != nil {
			return cmp.Or(r.Title(), r.ID)
		}
		return member
	}), model.ListSeparator)
}

func members(list string) []string { return strings.Split(list, model.ListSeparator) }

// written returns a value that is no reference as people write it.
func (l language) written(a *model.Attribute, text string) string {
	day, notDate := model.ParseDate(text)
	switch {
	case text == "":
		return nothing
	case a == nil:
	case a.Numeric():
		return grouped(text)
	case a.Type == model.TypeDate && notDate == nil:
		return l.date(day)
	case a.Type == model.TypeCoordinates:
		return strings.Replace(text, ",", ", ", 1)
	case a.Type == model.TypeFlag && text == "true":
		return l.T("Yes", "はい")
	case a.Type == model.TypeFlag:
		return l.T("No", "いいえ")
	}
	return strings.Join(members(text), ", ")
}

var rules = glossary{
	"priority": {"most trusted source", "連携元の優先順位", plain},
	"newest":   {"newest value", "最新の値", plain},
	"frequent": {"most sources agree", "最も多い値", plain},
	"longest":  {"longest value", "最も長い値", plain},
	"union":    {"all sources together", "全連携元の合併", plain},
	"pinned":   {"pinned", "固定値", plain},
}

// changedPart names an attribute, or a part of a record that can differ between versions.
func (p *page) changedPart(name string) string {
	switch name {
	case "(key)":
		return p.T("Keys", "各システムのコード")
	case "(bottler)":
		return p.T("Bottler", "ボトラー")
	case "(branch)":
		return p.T("Branch", "営業所")
	}
	return p.label(name)
}

func scopeText(scope model.Scope) string {
	return strings.Trim(scope.Bottler+" / "+scope.Branch, " /")
}

func pin(p *page) (outcome, error) {
	during, err := p.during()
	if err != nil {
		return outcome{}, err
	}
	return p.act(hub.Request{
		Kind: p.posted, Entity: p.param("entity"), IDs: []string{p.param("id")}, During: during,
		Values: map[string]string{p.field("attribute"): p.field("value")},
	})
}

func unmerge(p *page) (outcome, error) {
	keys := p.c.Request.PostForm["key"]
	if keys == nil {
		return outcome{}, shape.Invalid("tick the source records to take out")
	}
	return p.act(hub.Request{Kind: model.ActUnmerge, Entity: p.param("entity"), IDs: []string{p.param("id")}, Keys: shape.Each(keys, model.ParseReference)})
}
