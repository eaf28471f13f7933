// Package figures sums and lists the movements that stand, by golden dimensions, as one subject may see them.
package figures

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/survive"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Reader reads one movement type for one subject, at a transaction's revision. It is not safe for concurrent use.
type Reader struct {
	Tx     *store.Tx
	Config *config.Config
	Ledger *ledger.Ledger
	Type   *model.MovementType
	// Counting returns a reconciled feed's lines without those that count in the other feed.
	Counting func(context.Context, *store.Tx, *config.Config, *feed.Feed, model.Period) (*ledger.Lines, error)

	Grants *access.Grants
	// Claims are the subject's, and nil for one who may see everything. With the configuration they decide Grants and Sees.
	Claims access.Claims
	// Sees says what the subject may read of an entity's records in a scope.
	Sees func(*config.Entity, model.Scope) survive.Sees
	// Stored returns a caller's text as the hub holds it.
	Stored func(config.Holding, string) (string, error)
}

// Invalid is the error of a query that cannot be right as it stands.
type Invalid struct{ error }

// Hidden is the error of a query that names what the subject sees nowhere.
type Hidden struct{ error }

func invalid(format string, args ...any) error { return Invalid{fmt.Errorf(format, args...)} }

// A Selection picks lines.
type Selection struct {
	// Days has a zero end where it is open.
	Days model.Period
	// Where are conditions that must all hold.
	Where []Condition
}

// A Question asks for measures of the selected lines, for each combination of some fields' values.
type Question struct {
	Selection
	By []string
	// Measures are Count, or numeric fields to sum. None means Count.
	Measures []string
	// Order names some of By and Measures, each with a minus sign before it to go from the greatest. By breaks ties.
	Order         []string
	Offset, Limit int
}

// Count is the measure that counts lines.
const Count = "count"

// maxFields bounds the fields that one query names.
const maxFields = 64

// A Table is rows under typed columns. A value is in the canonical text of its type, or blank for none.
type Table struct {
	Columns model.Attributes
	Rows    [][]string
	// More says that the limit cut it short.
	More bool
}

// Sum answers a question. Sums are exact, and leave out the lines that have no value.
func (r *Reader) Sum(ctx context.Context, q Question) (*Table, error) {
	if len(q.Measures) == 0 {
		q.Measures = []string{Count}
	}
	summed := slices.DeleteFunc(slices.Clone(q.Measures), func(name string) bool { return name == Count })
	fields, err := r.fields(slices.Concat(q.By, summed))
	if err != nil {
		return nil, err
	}
	shown, list := slices.Clone(fields[:len(q.By)]), numbered("c", len(q.By))
	for _, name := range q.Measures {
		i := len(q.By) + slices.Index(summed, name)
		switch {
		case name == Count:
			shown, list = append(shown, whole(Count, "")), append(list, "count(*)")
		case !fields[i].Numeric():
			return nil, invalid("%s is no number, so it cannot be summed; group by it, or ask for %s", name, Count)
		default:
			shown, list = append(shown, fields[i]), append(list, fmt.Sprintf("sum(c%d)", i))
		}
	}
	order, err := ordering(q)
	if err != nil {
		return nil, err
	}
	for i := range list {
		list[i] += " AS o" + strconv.Itoa(i)
	}
	t := &Table{Columns: columnsOf(shown)}
	err = r.query(ctx, q.Selection, fields, func(s *ledger.Session, lines string) error {
		query := "SELECT " + strings.Join(list, ", ") + " FROM " + lines + " x"
		if len(q.By) > 0 {
			query += " GROUP BY " + strings.Join(numbered("c", len(q.By)), ", ")
		}
		query = fmt.Sprintf("SELECT %s FROM (%s) x%s OFFSET %d LIMIT %d", asTexts("o", len(list)), query, order, q.Offset, q.Limit+1)
		return s.Each(query, scanner(shown, func(row []string) error {
			t.Rows = append(t.Rows, slices.Clone(row))
			return nil
		}))
	})
	t.cut(q.Limit)
	return t, err
}

func (t *Table) cut(limit int) {
	if t.More = len(t.Rows) > limit; t.More {
		t.Rows = t.Rows[:limit]
	}
}

func ordering(q Question) (string, error) {
	var terms []string
	names := slices.Concat(q.By, q.Measures)
	for _, name := range slices.Concat(q.Order, q.By) {
		name, descending := strings.CutPrefix(name, "-")
		i := slices.Index(names, name)
		if i < 0 {
			return "", invalid("the order names %q, which is not asked for; it can name %s", name, strings.Join(names, ", "))
		}
		if terms = append(terms, "o"+strconv.Itoa(i)); descending {
			terms[len(terms)-1] += " DESC"
		}
	}
	if terms == nil {
		return "", nil
	}
	return " ORDER BY " + strings.Join(terms, ", "), nil
}

func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i)
	}
	return names
}

func asTexts(prefix string, n int) string {
	return "coalesce(CAST(" + strings.Join(numbered(prefix, n), " AS VARCHAR), ''), coalesce(CAST(") + " AS VARCHAR), '')"
}

// scanner passes rows of texts to take in their canonical form. The row is reused.
func scanner(fields []*field, take func([]string) error) func(*sql.Rows) error {
	row, into := make([]string, len(fields)), make([]any, len(fields))
	for i := range row {
		into[i] = &row[i]
	}
	return func(rows *sql.Rows) error {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		for i, f := range fields {
			switch {
			case f.Numeric() && strings.Contains(row[i], "."):
				row[i] = strings.TrimSuffix(strings.TrimRight(row[i], "0"), ".")
			case f.month:
				row[i] = row[i][:len("2026-03")]
			}
		}
		return take(row)
	}
}

// A Listing is lines with some of their fields, in the order of day, load and row.
type Listing struct {
	Columns model.Attributes

	reader    *Reader
	selection Selection
	// fields are the columns, and then those of the order.
	fields []*field
	days   []model.Date
}

// List checks what is asked, and reads no line yet. No names mean the usual fields that the subject may see.
func (r *Reader) List(selection Selection, names []string) (*Listing, error) {
	if len(names) == 0 {
		names = r.usual()
	}
	fields, err := r.fields(names)
	if err != nil {
		return nil, err
	}
	l := &Listing{Columns: columnsOf(fields), reader: r, selection: selection, fields: append(fields, dayField, loadField, rowField)}
	tests, err := r.tests(selection)
	if err != nil {
		return nil, err
	}
	for _, f := range r.feeds(tests) {
		lines, err := r.Ledger.Standing(r.Tx, r.Config, f, selection.Days)
		if err != nil {
			return nil, err
		}
		l.days = append(l.days, lines.Days...)
	}
	slices.Sort(l.days)
	l.days = slices.Compact(l.days)
	return l, nil
}

// A Place is where a line stands in a listing.
type Place struct {
	Day       model.Date
	Load, Row int64
}

// String returns the place as a cursor.
func (p Place) String() string { return fmt.Sprintf("%d.%d.%d", int32(p.Day), p.Load, p.Row) }

func parsePlace(cursor string) (p Place, err error) {
	if _, err := fmt.Sscanf(cursor, "%d.%d.%d", &p.Day, &p.Load, &p.Row); cursor != "" && (err != nil || p.String() != cursor) {
		return p, invalid("%q is not a cursor of a list of movements", cursor)
	}
	return p, nil
}

// Page returns up to limit lines that follow a cursor, and the cursor of the last. A line that stands throughout is on
// exactly one page, whatever is loaded or compacted between them.
func (l *Listing) Page(ctx context.Context, cursor string, limit int) (t *Table, next string, err error) {
	after, err := parsePlace(cursor)
	if err != nil {
		return nil, "", err
	}
	t, n := &Table{Columns: l.Columns}, len(l.Columns)
	for _, day := range l.days {
		if day < after.Day || len(t.Rows) > limit {
			continue
		}
		where := "TRUE"
		if day == after.Day {
			where = fmt.Sprintf("c%d > %d OR c%[1]d = %[2]d AND c%d > %d", n+1, after.Load, n+2, after.Row)
		}
		err := l.read(ctx, day, where, fmt.Sprint(" LIMIT ", limit+1-len(t.Rows)), func(row []string) error {
			if t.Rows = append(t.Rows, slices.Clone(row[:n])); len(t.Rows) <= limit {
				next = fmt.Sprintf("%d.%s.%s", int32(day), row[n+1], row[n+2])
			}
			return nil
		})
		if err != nil {
			return nil, "", err
		}
	}
	t.cut(limit)
	return t, next, nil
}

// Each passes every line to take, in bounded memory. The row is reused.
func (l *Listing) Each(ctx context.Context, take func([]string) error) error {
	for _, day := range l.days {
		if err := l.read(ctx, day, "TRUE", "", func(row []string) error { return take(row[:len(l.Columns)]) }); err != nil {
			return err
		}
	}
	return nil
}

func (l *Listing) read(ctx context.Context, day model.Date, where, limit string, take func([]string) error) error {
	n := len(l.Columns)
	return l.reader.query(ctx, Selection{model.Period{From: day, To: day}, l.selection.Where}, l.fields, func(s *ledger.Session, lines string) error {
		return s.Stream(fmt.Sprintf("SELECT %s FROM %s x WHERE %s ORDER BY c%d, c%d%s", asTexts("c", len(l.fields)), lines, where, n+1, n+2, limit),
			scanner(l.fields, take))
	})
}

// query gives run a relation of the selected lines that the subject sees, with the fields as c0, c1 and so on.
func (r *Reader) query(ctx context.Context, selection Selection, fields []*field, run func(s *ledger.Session, lines string) error) error {
	tests, err := r.tests(selection)
	if err != nil {
		return err
	}
	s, err := r.Ledger.Session(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	lines, err := r.relation(ctx, s, selection.Days, tests, fields)
	if err != nil {
		return err
	}
	return run(s, lines)
}

func (r *Reader) relation(ctx context.Context, s *ledger.Session, days model.Period, tests []test, fields []*field) (string, error) {
	queries := []string{noLines(fields)}
	feeds := r.feeds(tests)
	for _, f := range feeds {
		lines, err := r.linesOf(ctx, f, feeds, days)
		if err != nil {
			return "", err
		}
		if lines.AtMost == 0 {
			continue
		}
		query, err := (&plan{Reader: r, ctx: ctx, session: s, feed: f, lines: lines.SQL}).query(fields, tests)
		if err != nil {
			return "", err
		}
		queries = append(queries, query)
	}
	return ledger.Union(queries...), nil
}

// linesOf returns a feed's lines. A payment that is in two reconciled feeds counts once if both are read, and the subject
// sees them alike; otherwise a missing line would tell of a hidden one.
func (r *Reader) linesOf(ctx context.Context, f *feed.Feed, read []*feed.Feed, days model.Period) (*ledger.Lines, error) {
	if rec := r.Config.ReconciliationOf(f); rec != nil && slices.Contains(read, rec.Live) && slices.Contains(read, rec.Final) &&
		slices.Equal(r.sight(rec.Live.Source, nil), r.sight(rec.Final.Source, nil)) {
		return r.Counting(ctx, r.Tx, r.Config, f, days)
	}
	return r.Ledger.Side(r.Tx, r.Config, f, days)
}

func noLines(fields []*field) string {
	list := []string{"1"}
	for i, f := range fields {
		list = append(list, f.none()+" AS c"+strconv.Itoa(i))
	}
	return "SELECT " + strings.Join(list, ", ") + " WHERE FALSE"
}

// feeds returns the type's feeds of which the subject sees something, and that the tests of source and feed let through.
func (r *Reader) feeds(tests []test) (feeds []*feed.Feed) {
	for _, name := range r.Config.FeedNames() {
		f := r.Config.Feeds[name]
		if f.Type == r.Type && r.sight(f.Source, nil) != nil && !slices.ContainsFunc(tests, func(t test) bool {
			return t.field == sourceField && !t.admits(f.Source) || t.field == feedField && !t.admits(name)
		}) {
			feeds = append(feeds, f)
		}
	}
	return feeds
}
