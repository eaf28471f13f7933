package hub

import (
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/publish"
)

func publishedValue(attribute *model.Attribute, text string) publish.Value {
	return publish.Value{Text: text, List: attribute != nil && attribute.Type == model.TypeList}
}

func (e *Event) published() (changes []publish.Difference) {
	for _, d := range e.differences {
		changes = append(changes, publish.Difference{
			Field: d.Field, From: d.From.String(),
			Old: publishedValue(e.Before.Attributes().Named(d.Field), d.Old), New: publishedValue(e.After.Attributes().Named(d.Field), d.New),
		})
	}
	return changes
}

// published returns the record as subscribers are sent it, or nil for nil.
func (r *Record) published(version int64) *publish.Record {
	if r == nil {
		return nil
	}
	out := &publish.Record{
		ID: r.ID, Entity: r.Entity, Version: version, Retired: r.Retired(), Bottler: r.Scope.Bottler, Branch: r.Scope.Branch,
		Values: make(map[string]publish.Value, len(r.Attributes())), Dated: map[string][]publish.Step{},
	}
	for _, key := range r.Keys() {
		out.Keys = append(out.Keys, publish.Key{
			Source: key.Source, Key: key.Key, ValidFrom: key.Valid.From.String(), ValidTo: key.Valid.To.String(), RetiredOn: key.Retired.String(),
		})
	}
	for _, attribute := range r.Attributes() {
		var last string
		for _, value := range r.Timeline(attribute.Name) {
			switch published := publishedValue(attribute, value.Text); {
			case value.Text == last:
				// Only its source has changed, which makes no event.
			case attribute.Dated:
				out.Dated[attribute.Name] = append(out.Dated[attribute.Name], publish.Step{From: value.From.String(), Value: published})
			default:
				out.Values[attribute.Name] = published
			}
			last = value.Text
		}
	}
	return out
}
