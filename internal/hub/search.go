package hub

import (
	"cmp"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/index"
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

// addWord demands a word in one of the searched attributes, or as one of the record's keys or its ID.
func (f *filter) addWord(word string) error {
	text := index.Searchable(word)
	key := model.CanonicalKey(asFiled(word))
	searched := slices.DeleteFunc(slices.Clone(f.config.Entity(f.entity.Name).Attributes), func(a *model.Attribute) bool { return !a.Search })
	if text == "" {
		return nil
	}
	f.tests = append(f.tests, func(r *Record) bool {
		for _, a := range searched {
			for member := range index.Members(a, f.text(r, a)) {
				if strings.Contains(index.Searchable(member), text) {
					return true
				}
			}
		}
		return r.ID == word || slices.ContainsFunc(r.Keys(), func(entry model.CrosswalkEntry) bool { return model.CanonicalKey(entry.Key) == key })
	})
	ids, err := f.containing(text)
	if ids == nil {
		return err
	}
	references := make([]model.Reference, len(f.config.Sources))
	for i, source := range f.config.Sources {
		references[i] = model.Reference{Source: source, Key: key}
	}
	crosswalk, err := f.crosswalk(f.entity.Name, references)
	for _, entries := range crosswalk {
		for _, entry := range entries {
			ids.Add(uint32(entry.Golden))
		}
	}
	ids.Add(uint32(model.ParseGoldenID(f.entity.Name, word)))
	f.candidates.And(ids)
	return err
}

// containing returns the records that have all the grams of searchable text, or nil for any.
func (f *filter) containing(text string) (*roaring.Bitmap, error) {
	grams := slices.Collect(index.Grams(text))
	if len(grams) == 1 {
		return f.tx.ListedWithin(f.entity.Name, index.Text, index.Prefix(text), f.candidates, maxListings)
	}
	grams = grams[:len(grams)-1]
	listed, err := f.tx.Listed(f.entity.Name, index.Text, grams...)
	if err != nil {
		return nil, err
	}
	lists := make([]*roaring.Bitmap, len(grams))
	for i, gram := range grams {
		lists[i] = cmp.Or(listed[gram], roaring.New())
	}
	return roaring.FastAnd(lists...), nil
}
