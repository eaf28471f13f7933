package hub

import (
	"encoding/csv"
	"io"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/report"
)

// ExportCrosswalk writes every visible key, retired ones too, as CSV. Keys are as their sources write them.
func (v *View) ExportCrosswalk(w io.Writer) error {
	out := csv.NewWriter(w)
	_ = out.Write([]string{"entity", "source", "key", "valid_from", "valid_to", "golden_id"}) // Error reports it.
	for _, entity := range v.Entities() {
		err := v.Each(entity.Name, true, func(r *Record) error {
			for _, key := range r.Keys() {
				if err := out.Write([]string{r.Entity, key.Source, report.SafeText(key.Key), key.Valid.From.String(), key.Valid.To.String(), r.ID}); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// Export writes an entity's records as CSV: the ID, then each attribute's value on a day. A reference is the golden ID
// that it names or, if it names none, source:key. A list's members are joined by "|".
func (v *View) Export(w io.Writer, entityName string, day model.Date, withRetired bool) error {
	entity, err := v.Entity(entityName)
	if err != nil {
		return err
	}
	out, row := csv.NewWriter(w), []string{"id"}
	for _, attribute := range entity.Attributes {
		row = append(row, attribute.Name)
	}
	_ = out.Write(row) // Error reports it.
	targets := v.newTargets(day)
	err = v.Each(entityName, withRetired, func(r *Record) error {
		row[0] = r.ID
		for i, attribute := range entity.Attributes {
			text := r.Value(attribute.Name, day).Text
			switch attribute.Type {
			case model.TypeReference:
				if id, err := targets.id(attribute, text); err != nil {
					return err
				} else if id != "" {
					text = id
				}
			case model.TypeText, model.TypeList:
				text = report.SafeText(strings.ReplaceAll(text, model.ListSeparator, "|"))
			}
			row[i+1] = text
		}
		return out.Write(row)
	})
	if out.Flush(); err != nil {
		return err
	}
	return out.Error()
}

// targets remembers what references name on one day, since many records share few.
type targets struct {
	view  *View
	day   model.Date
	known map[[2]string]string
}

func (v *View) newTargets(day model.Date) *targets { return &targets{v, day, map[[2]string]string{}} }

// id returns the ID of the visible record that a reference names, or nothing.
func (t *targets) id(attribute *model.Attribute, text string) (string, error) {
	id, known := t.known[[2]string{attribute.To, text}]
	if _, err := t.view.entity(attribute.To); known || text == "" || err != nil {
		return id, nil
	}
	matches, err := t.view.ByKey(attribute.To, t.day, model.ParseReference(text))
	if err != nil {
		return "", err
	}
	if matches[0] != nil {
		id = matches[0].ID
	}
	t.known[[2]string{attribute.To, strings.Clone(text)}] = id
	return id, nil
}
