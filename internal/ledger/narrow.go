package ledger

import (
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Bare returns the lines with no value for any attribute but one, so that a search reads few columns. Only undoes it.
func (all *Lines) Bare(kept string) *Lines {
	bare, mapped := *all, map[string]feed.Mapping{}
	if mapping, has := all.Feed.Map[kept]; has {
		mapped[kept] = mapping
	}
	bare.SQL = "(SELECT line_date, line_load, line_row, line_id, kind, line_moment" + all.own.attributes(mapped) + " FROM " + all.SQL + " x)"
	return &bare
}

// plain reports whether all of a part's lines stand and a load wrote it, so that it can be read without an engine.
func (all *Lines) plain(p *store.ListedPart) bool {
	return p.LoadID != 0 && len(all.threats[p]) == 0 && len(all.own.covers[p.Path]) == 0
}

// rest returns the lines of the parts that are not plain.
func (all *Lines) rest() *Lines {
	paths := map[string]bool{}
	for _, p := range all.parts {
		paths[p.Path] = !all.plain(p)
	}
	return all.Only(func(p *store.Part) bool { return paths[p.Path] })
}
