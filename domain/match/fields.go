package match

import (
	"cmp"

	"github.com/nayose-mdm/nayose/domain/match/compare"
	"github.com/nayose-mdm/nayose/domain/model"
)

// inferredFrom is how many values tell a column's kind.
const inferredFrom = 1000

// inferFields returns the fields, without weights, by which records can be compared. An attribute keeps the
// normalisers that the rules give it. Model numbers and words are also pooled, since sources put them in different
// attributes.
func inferFields(spec Spec, attributes model.Attributes, sample []*model.SourceRecord) []Field {
	var fields []Field
	var withModels, texts []string
	// free returns a name for a derived field that no attribute has.
	free := func(name string) string {
		for attributes.Named(name) != nil {
			name += "'"
		}
		return name
	}
	for _, attribute := range attributes {
		var values []string
		for _, source := range sample {
			if text := newest(source, attribute.Name); text != "" {
				if values = append(values, text); len(values) == inferredFrom {
					break
				}
			}
		}
		for i, reading := range readings(attribute, values) {
			f := Field{Name: attribute.Name, As: reading.As, Kind: reading.Kind}
			if declared, ok := spec.Values[f.Name]; ok && i == 0 && cmp.Or(declared.From, f.Name) == f.Name {
				f.As, f.Ignore = declared.As, declared.Ignore
			}
			switch {
			case reading.Kind == compare.Models:
				withModels = append(withModels, attribute.Name)
				continue
			case i > 0:
				f.Name, f.From = free(attribute.Name+" "+string(reading.Kind)), attribute.Name
			case f.As == nil && (f.Kind == compare.Text || f.Kind == compare.Name || f.Kind == compare.Prose):
				texts = append(texts, attribute.Name)
			}
			fields = append(fields, f)
		}
	}
	if len(withModels) > 0 {
		fields = append(fields, Field{Name: free("model numbers"), From: withModels[0], With: withModels[1:], Kind: compare.Models})
	}
	// Pooled words count evidence twice, which only the rivals of a source that holds each thing once keep in check.
	if len(texts) > 1 && len(spec.OnePerSource) > 0 {
		fields = append(fields, Field{Name: free("all words"), From: texts[0], With: texts[1:], Kind: compare.Prose})
	}
	return fields
}

func readings(attribute *model.Attribute, values []string) []compare.Reading {
	switch {
	case len(values) == 0 || attribute.To != "":
		return nil
	case attribute.Numeric():
		return []compare.Reading{{Kind: compare.Number}}
	case attribute.Type == model.TypeDate:
		return []compare.Reading{{Kind: compare.Date}}
	case attribute.Type == model.TypeCoordinates:
		return []compare.Reading{{Kind: compare.Coordinates}}
	}
	return compare.Infer(values)
}
