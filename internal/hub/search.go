package hub

import (
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
)

// Found is what a search found among one entity's records.
type Found struct {
	Entity string
	// Named are the records whose golden ID or key the whole text is, and Others those that have all its words.
	Named, Others []*Record
	// Next is the cursor after which more Others follow, if they do.
	Next string
}

// Search looks among an entity's records, retired ones too, for a golden ID, any source's key with or without "source:",
// or words. Blank text finds all. Named is set only on the first page, whose after is blank.
func (v *View) Search(entity, text, after string, limit int) (found Found, err error) {
	text = strings.TrimSpace(text)
	hits, more, err := v.Find(entity, Query{Search: text, After: after, Limit: limit, WithRetired: true})
	if err != nil {
		return found, err
	}
	named, err := v.Named(entity, text)
	if found.Entity = entity; after == "" {
		found.Named = named
	}
	for _, hit := range hits {
		if !slices.ContainsFunc(named, func(r *Record) bool { return r.ID == hit.ID }) {
			found.Others = append(found.Others, hit.Record)
		}
	}
	if more {
		found.Next = hits[len(hits)-1].Cursor
	}
	return found, err
}

// Named returns the records that a golden ID, a source:key or a key of any source names.
func (v *View) Named(entity, text string) (named []*Record, err error) {
	if text = strings.TrimSpace(text); text == "" || strings.ContainsRune(text, 0) {
		return nil, nil
	}
	var keys []model.Reference
	for _, source := range v.config.Sources {
		keys = append(keys, model.Reference{Source: source, Key: text})
		if key, prefixed := strings.CutPrefix(text, source+":"); prefixed {
			keys = append(keys, model.Reference{Source: source, Key: key})
		}
	}
	if named, err = v.ByID(entity, text); err != nil {
		return nil, err
	}
	named = slices.DeleteFunc(named, func(r *Record) bool { return r == nil })
	matches, err := v.ByKey(entity, 0, keys...)
	for _, match := range matches {
		if match != nil && !slices.ContainsFunc(named, func(r *Record) bool { return r.ID == match.ID }) {
			named = append(named, match.Record)
		}
	}
	return named, err
}
