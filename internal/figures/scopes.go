package figures

import (
	"context"
	"database/sql"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/ledger"
)

// Scopes passes to take, for each of some keys, the bottler and branch of a feed's line of a day that has the key in a
// reference and names nothing else. They are from all sources, whatever the subject sees.
func (r Reader) Scopes(ctx context.Context, f *feed.Feed, reference *model.Attribute, day model.Date, keys []string, take func(string, model.Scope)) error {
	s, err := r.Ledger.Session(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	column := ledger.Column(reference.Name)
	lines, err := s.Table(column+" VARCHAR, line_date DATE", func(yield func([]any) bool) {
		row := []any{"", day.In(time.UTC)}
		for _, key := range keys {
			if row[0] = key; !yield(row) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	r.Type = &model.MovementType{Name: r.Type.Name, Attributes: model.Attributes{reference}}
	p := &plan{Reader: &r, ctx: ctx, session: s, feed: f, lines: lines}
	list := "x." + column + ", " + p.scope(bottler) + ", " + p.scope(branch)
	from, err := p.joined()
	if err != nil {
		return err
	}
	var key string
	var scope model.Scope
	return s.Each("SELECT "+list+" FROM "+from, func(rows *sql.Rows) error {
		err := rows.Scan(&key, &scope.Bottler, &scope.Branch)
		if err == nil {
			take(key, scope)
		}
		return err
	})
}
