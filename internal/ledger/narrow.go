package ledger

import "github.com/nayose-mdm/nayose/internal/feed"

// Bare returns the lines with no value for any attribute but one, so that a search reads few columns. Only undoes it.
func (all *Lines) Bare(kept string) *Lines {
	bare, mapped := *all, map[string]feed.Mapping{}
	if mapping, has := all.Feed.Map[kept]; has {
		mapped[kept] = mapping
	}
	bare.SQL = "(SELECT line_date, line_load, line_row, line_id, kind, line_moment" + all.own.attributes(mapped) + " FROM " + all.SQL + " x)"
	return &bare
}

// Having returns the lines that have a text in a column, which an engine finds before it reads the others. Only undoes it.
func (all *Lines) Having(column string) *Lines {
	some := *all
	some.SQL = "(SELECT * FROM " + all.SQL + " x WHERE " + Column(column) + " <> '')"
	return &some
}
