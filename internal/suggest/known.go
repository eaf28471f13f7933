package suggest

import (
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// likeliestEntity returns the known entity with which most names agree, or nil if too few do.
func (d *draft) likeliestEntity(title string) (likeliest *config.Entity) {
	most := 1
	for _, entity := range d.known.Entities {
		agreeing := len(d.agreeing(entity))
		if strings.Contains(title, entity.Name) {
			agreeing += 2
		}
		if agreeing > most {
			likeliest, most = entity, agreeing
		}
	}
	return likeliest
}

// agreeing returns mappings for an entity's attributes: another feed's where the sample has all its fields, and
// otherwise that of the column with the attribute's name.
func (d *draft) agreeing(entity *config.Entity) map[string]feed.Mapping {
	found := map[string]feed.Mapping{}
	// In a file of products, product_name is the name.
	for _, prefix := range []string{entity.Name + "_", ""} {
		for _, e := range d.entries {
			if name, ok := strings.CutPrefix(e.attribute.Name, prefix); ok && entity.Attributes.Named(name) != nil {
				found[name] = e.mapping
			}
		}
	}
	for _, name := range d.known.FeedNames() {
		if other := d.known.Feeds[name]; other.Entity == entity.Name {
			for attribute, mapping := range other.Map {
				if fields := fieldsOf(&mapping); len(fields) > 0 && !slices.ContainsFunc(fields, func(field string) bool { return d.byName[field] == nil }) {
					if entity.Attributes.Named(attribute).To != "" && other.SourceOf(attribute) != d.spec.Source {
						mapping.Source = other.SourceOf(attribute)
					}
					found[attribute] = mapping
				}
			}
		}
	}
	return found
}

func fieldsOf(m *feed.Mapping) []string {
	if m == nil {
		return nil
	}
	return slices.Concat(m.Field, fieldsOf(m.Times), fieldsOf(m.Per))
}

// adopt replaces the proposed attributes by the entity's. Those that it lacks follow as comments.
func (d *draft) adopt() {
	found, used := d.agreeing(d.entity), slices.Clone(d.spec.Key.Field)
	for _, mapping := range found {
		used = append(used, fieldsOf(&mapping)...)
	}
	var entries []*entry
	for _, attribute := range d.entity.Attributes {
		if mapping, ok := found[attribute.Name]; ok {
			entries = append(entries, &entry{attribute: *attribute, mapping: mapping})
		}
	}
	for _, e := range d.entries {
		if !slices.Contains(used, e.mapping.Field[0]) {
			if e.off = d.entity.Name + " has no such attribute; it would be " + string(e.attribute.Type); d.entity.Attributes.Named(e.attribute.Name) != nil {
				e.off = "another field is mapped to it"
			}
			entries = append(entries, e)
		}
	}
	d.entries = entries
}
