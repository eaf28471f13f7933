package store

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/index"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A term's golden IDs are stored in chunks that share their upper bits, so that listing one more rewrites at most 8 KB.
const chunkBits = 16

// Postings list golden IDs by field.
type Postings map[string]Lists

// Field returns a field's lists.
func (p Postings) Field(name string) Lists {
	if p[name] == nil {
		p[name] = Lists{}
	}
	return p[name]
}

// Lists hold golden IDs by term.
type Lists map[string]*[]uint32

// Add lists an ID under a term. IDs must come in rising order, and may repeat.
func (l Lists) Add(term string, id uint32) {
	if ids := l[term]; ids == nil {
		// A term of its own is near the map in memory, where the record's text is not.
		l[strings.Clone(term)] = &[]uint32{id}
	} else if (*ids)[len(*ids)-1] != id {
		*ids = append(*ids, id)
	}
}

type posting struct {
	term  string
	chunk int64
}

func appendTerm(args []any, term string) []any { return append(args, []byte(term)) }

const (
	selectPostings   = "SELECT term, chunk, ids FROM postings WHERE field = ? AND "
	selectWithRecent = "SELECT term, chunk, ids FROM postings WHERE field IN (?, ?) AND "
)

func scanPosting(take func(posting, *roaring.Bitmap)) func(*sql.Rows) error {
	var p posting
	return func(rows *sql.Rows) error {
		var stored []byte
		ids := roaring.New()
		err := rows.Scan(&p.term, &p.chunk, &stored)
		if err == nil {
			if _, err = ids.FromBuffer(stored); err == nil {
				take(p, ids)
			}
		}
		return err
	}
}

// AddPostings lists records of an entity under more terms. Nothing is ever taken off a list. No ID from unlisted on is
// in any list yet.
func (t *Tx) AddPostings(entity string, postings Postings, unlisted model.GoldenID) error {
	for _, field := range slices.Sorted(maps.Keys(postings)) {
		if field == index.Text {
			if err := t.addRecent(entity+"."+field+recent, postings[field]); err != nil {
				return err
			}
		}
		if err := t.addPostings(entity+"."+field, postings[field], unlisted); err != nil {
			return err
		}
	}
	return nil
}

// A site's name has a dozen search terms, each with a long list in every chunk. So that a small commit need not rewrite
// those, a term's newest IDs gather in one short list, under the field's name with recent after it, until they are many.
const (
	recent     = "+"
	manyRecent = 512
)

// addRecent takes out of lists the terms that can wait in a recent list. The others gain what was waiting in theirs.
func (t *Tx) addRecent(field string, lists Lists) error {
	name, terms, waiting := any(field), slices.Sorted(maps.Keys(lists)), map[string]*roaring.Bitmap{}
	err := among(t, selectPostings+"term IN (...)", []any{name}, terms, appendTerm, scanPosting(func(p posting, ids *roaring.Bitmap) { waiting[p.term] = ids }))
	if err != nil {
		return err
	}
	terms = slices.DeleteFunc(terms, func(term string) bool { return waiting[term] == nil && len(*lists[term]) > manyRecent })
	return writeMany(t, upsertPostings, 4, terms, func(args []any, term string) []any {
		ids := cmp.Or(waiting[term], roaring.New())
		if ids.AddMany(*lists[term]); ids.GetCardinality() > manyRecent {
			*lists[term] = ids.ToArray()
			ids.Clear()
		} else {
			delete(lists, term)
		}
		return appendPosting(args, name, term, 0, ids)
	})
}

const upsertPostings = "INSERT INTO postings (field, term, chunk, ids) VALUES ... ON CONFLICT (field, term, chunk) DO UPDATE SET ids = excluded.ids"

func appendPosting(args []any, field any, term string, chunk int64, ids *roaring.Bitmap) []any {
	stored, _ := ids.ToBytes() // Writing to memory cannot fail.
	return append(appendTerm(append(args, field), term), chunk, stored)
}

func (t *Tx) addPostings(field string, lists Lists, unlisted model.GoldenID) error {
	type row struct {
		term string
		ids  []uint32
	}
	chunks := map[int64][]row{}
	for _, term := range slices.Sorted(maps.Keys(lists)) {
		for ids := *lists[term]; len(ids) > 0; {
			chunk := ids[0] >> chunkBits
			end, _ := slices.BinarySearch(ids, (chunk+1)<<chunkBits)
			chunks[int64(chunk)], ids = append(chunks[int64(chunk)], row{term, ids[:end]}), ids[end:]
		}
	}
	name, merged := any(field), roaring.New()
	for _, chunk := range slices.Sorted(maps.Keys(chunks)) {
		stored := map[string]*roaring.Bitmap{}
		if chunk<<chunkBits < int64(unlisted) {
			err := among(t, selectPostings+"chunk = ? AND term IN (...)", []any{name, chunk}, chunks[chunk],
				func(args []any, r row) []any { return appendTerm(args, r.term) }, scanPosting(func(p posting, ids *roaring.Bitmap) { stored[p.term] = ids }))
			if err != nil {
				return err
			}
		}
		rows := slices.DeleteFunc(chunks[chunk], func(r row) bool {
			listed := stored[r.term]
			return listed != nil && !slices.ContainsFunc(r.ids, func(id uint32) bool { return !listed.Contains(id) })
		})
		err := writeMany(t, upsertPostings, 4, rows, func(args []any, r row) []any {
			merged.Clear()
			if merged.AddMany(r.ids); stored[r.term] != nil {
				merged.Or(stored[r.term])
			}
			return appendPosting(args, name, r.term, chunk, merged)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ClearPostings removes all of an entity's postings.
func (t *Tx) ClearPostings(entity string) error {
	return t.db.Exec("DELETE FROM postings WHERE field >= ? AND field < ?", entity+".", entity+"/").Error
}

// Listed returns the golden IDs under each of some terms. A term that has none is left out.
func (t *Tx) Listed(entity, field string, terms ...string) (map[string]*roaring.Bitmap, error) {
	found := map[string]*roaring.Bitmap{}
	field = entity + "." + field
	err := among(t, selectWithRecent+"term IN (...)", []any{field, field + recent}, terms, appendTerm, scanPosting(func(p posting, ids *roaring.Bitmap) {
		if found[p.term] == nil {
			found[p.term] = ids
		} else {
			found[p.term].Or(ids)
		}
	}))
	return found, err
}

// ListedUnder returns the golden IDs under any of some terms.
func (t *Tx) ListedUnder(entity, field string, terms ...string) (*roaring.Bitmap, error) {
	found, err := t.Listed(entity, field, terms...)
	return roaring.FastOr(slices.Collect(maps.Values(found))...), err
}

// LastInChunk returns the greatest golden ID that is stored with one.
func LastInChunk(id uint32) uint32 { return id | (1<<chunkBits - 1) }

// ListedWithin returns at least those of some golden IDs that are under a range of terms, or nil if that takes more than
// limit listings.
func (t *Tx) ListedWithin(entity, field string, terms index.Range, wanted *roaring.Bitmap, limit int) (*roaring.Bitmap, error) {
	if wanted.IsEmpty() {
		return roaring.New(), nil
	}
	var lists []*roaring.Bitmap
	field = entity + "." + field
	err := t.query(selectWithRecent+"term BETWEEN ? AND ? AND (chunk BETWEEN ? AND ? OR field = ?) LIMIT ?", []any{field, field + recent,
		[]byte(terms.From), []byte(terms.To), int64(wanted.Minimum() >> chunkBits), int64(wanted.Maximum() >> chunkBits), field + recent, limit + 1},
		scanPosting(func(_ posting, ids *roaring.Bitmap) { lists = append(lists, ids) }))
	if err != nil || len(lists) > limit {
		return nil, err
	}
	return roaring.FastOr(lists...), nil
}

// A Listing is one chunk of a term's golden IDs.
type Listing struct {
	Term  string
	Chunk int64
	IDs   *roaring.Bitmap
}

// Walk returns up to limit listings in a range of terms, in the order of term and chunk or its reverse. After, unless
// nil, is the last of the walk so far. The field may be any but index.Text.
func (t *Tx) Walk(entity, field string, terms index.Range, backward bool, after *Listing, limit int) (found []Listing, err error) {
	beyond, order := " AND (term, chunk) > (?, ?)", " ORDER BY term, chunk LIMIT ?"
	if backward {
		beyond, order = " AND (term, chunk) < (?, ?)", " ORDER BY term DESC, chunk DESC LIMIT ?"
	}
	if after != nil && backward {
		terms.To = after.Term
	} else if after != nil {
		terms.From = after.Term
	}
	query, args := selectPostings+"term BETWEEN ? AND ?", appendTerm(appendTerm([]any{entity + "." + field}, terms.From), terms.To)
	if after != nil {
		query, args = query+beyond, append(appendTerm(args, after.Term), after.Chunk)
	}
	err = t.query(query+order, append(args, limit), scanPosting(func(p posting, ids *roaring.Bitmap) {
		found = append(found, Listing{p.term, p.chunk, ids})
	}))
	return found, err
}
