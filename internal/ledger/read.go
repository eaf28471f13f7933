package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Filter picks the lines whose column, LineID or a reference, holds one of the keys, whatever its leading zeros.
type Filter struct {
	Column string
	Keys   []string
}

// Read passes lines to take, in no order. The movement is reused; its texts are not.
func (l *Ledger) Read(ctx context.Context, lines *Lines, filter *Filter, take func(model.LoadID, *model.Movement)) error {
	if filter != nil {
		return l.query(ctx, lines, filter, take)
	}
	for _, p := range lines.parts {
		if !lines.plain(p) {
			continue
		}
		if err := l.readPart(ctx, lines.Feed, p, take); err != nil {
			return fmt.Errorf("reading %s: %w", l.blobs.Path(p.Path), err)
		}
	}
	return l.query(ctx, lines.rest(), nil, take)
}

// readPart is Read for a plain part, in a fifth of the time. The lines of a page share the memory of their texts.
func (l *Ledger) readPart(ctx context.Context, f *feed.Feed, p *store.ListedPart, take func(model.LoadID, *model.Movement)) error {
	columns := model.Attributes{rowColumn: {Name: "line_row", Type: model.TypeNumber}, idColumn: {Name: LineID}, kindColumn: {Name: "kind"}}
	cells := newLayout(f).cells
	for _, i := range cells {
		columns = append(columns, f.Type.Attributes[i])
	}
	m, texts := &model.Movement{Date: p.Day, Cells: make([]model.Cell, len(f.Type.Attributes))}, make([]string, len(columns))
	return l.scanPart(ctx, p.Path, columns, func(lines int, vectors []Vector) {
		for i := range vectors {
			texts[i] = string(vectors[i].texts)
		}
		for line := range lines {
			text := func(i int) string { return texts[i][vectors[i].offsets[line]:vectors[i].offsets[line+1]] }
			m.Row, m.ID, m.Kind = vectors[rowColumn].Numbers[line], text(idColumn), f.Type.Kind(text(kindColumn))
			for n, cell := range cells {
				switch i := firstAttribute + n; {
				case !columns[i].Numeric():
					m.Cells[cell] = model.Cell{Text: text(i), Set: text(i) != ""}
				case vectors[i].Numbers[line] == Missing:
					m.Cells[cell] = model.Cell{}
				default:
					m.Cells[cell] = model.Cell{Units: vectors[i].Numbers[line], Set: true}
				}
			}
			take(p.LoadID, m)
		}
	})
}

func (l *Ledger) query(ctx context.Context, lines *Lines, filter *Filter, take func(model.LoadID, *model.Movement)) error {
	if lines.AtMost == 0 || filter != nil && len(filter.Keys) == 0 {
		return nil
	}
	s, err := l.Session(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	var load model.LoadID
	var day time.Time
	var kind string
	t := lines.Feed.Type
	m, numbers := &model.Movement{Cells: make([]model.Cell, len(t.Attributes))}, make([]sql.NullInt64, len(t.Attributes))
	columns, into := []string{"line_load, line_date, line_row, line_id, kind"}, []any{&load, &day, &m.Row, &m.ID, &kind}
	for i, a := range t.Attributes {
		switch _, mapped := lines.Feed.Map[a.Name]; {
		case !mapped:
		case a.Numeric():
			columns, into = append(columns, Units(Column(a.Name), a.Places())), append(into, &numbers[i])
		default:
			columns, into = append(columns, Column(a.Name)), append(into, &m.Cells[i].Text)
		}
	}
	relation := lines.SQL
	if filter != nil && filter.Column != LineID { // An engine finds the lines that have a text there before it reads the others.
		relation = "(SELECT * FROM " + relation + " x WHERE " + Column(filter.Column) + " <> '')"
	}
	query := "SELECT " + strings.Join(columns, ", ") + " FROM " + relation + " x"
	if filter != nil {
		keys, err := s.Table("wanted VARCHAR", func(yield func([]any) bool) {
			for _, key := range filter.Keys {
				if !yield([]any{model.CanonicalKey(key)}) {
					return
				}
			}
		})
		if err != nil {
			return err
		}
		query += " WHERE " + Canonical(Column(filter.Column)) + " IN (SELECT wanted FROM " + keys + ")"
	}
	return s.Each(query, func(rows *sql.Rows) error {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		for i := range m.Cells {
			m.Cells[i].Units, m.Cells[i].Set = numbers[i].Int64, numbers[i].Valid || m.Cells[i].Text != ""
		}
		m.Date, m.Kind = model.DateOf(day), t.Kind(kind)
		take(load, m)
		return nil
	})
}

// Units returns a number of a line as a BIGINT, in units of its last decimal place.
func Units(number string, places int32) string {
	return fmt.Sprintf("CAST(CAST(%s AS DECIMAL(38, %d)) * 1%s AS BIGINT)", number, places, strings.Repeat("0", int(places)))
}
