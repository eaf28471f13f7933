package figures

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/ledger"
)

// A Listing is lines with some of their fields, in the order of day, load and row.
type Listing struct {
	Columns model.Attributes

	reader    *Reader
	selection Selection
	// fields are the columns, and then those of the order.
	fields []*field
	days   []model.Date
	// daysAtOnce is how many of them one query reads.
	daysAtOnce int
}

// linesAtOnce take about as long to sort as a query takes to start.
const linesAtOnce = 2_000_000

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
	var total int64
	for _, f := range r.feeds(tests) {
		lines, err := r.Ledger.Standing(r.Tx, r.Config, f, selection.Days)
		if err != nil {
			return nil, err
		}
		l.days, total = append(l.days, lines.Days...), total+lines.AtMost
	}
	slices.Sort(l.days)
	l.days = slices.Compact(l.days)
	l.daysAtOnce = int(max(linesAtOnce*int64(len(l.days))/(total+1), 1))
	return l, nil
}

// A place is where a line stands in a listing.
type place struct {
	day       model.Date
	load, row int64
}

func parsePlace(cursor string) (p place, err error) {
	const layout = "%d.%d.%d"
	if _, err := fmt.Sscanf(cursor, layout, &p.day, &p.load, &p.row); cursor != "" && (err != nil || fmt.Sprintf(layout, int32(p.day), p.load, p.row) != cursor) {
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
	first, _ := slices.BinarySearch(l.days, after.day)
	// Most pages are full within their first day.
	for days, atOnce := l.days[first:], 1; len(days) > 0 && len(t.Rows) <= limit; days, atOnce = days[atOnce:], l.daysAtOnce {
		where := "TRUE"
		if atOnce = min(atOnce, len(days)); days[0] == after.day {
			where = fmt.Sprintf("c%d > %d OR c%[1]d = %[2]d AND c%d > %d", n+1, after.load, n+2, after.row)
		}
		err := l.read(ctx, days[:atOnce], len(l.fields), where, fmt.Sprint(" LIMIT ", limit+1-len(t.Rows)), func(row []string) error {
			if t.Rows = append(t.Rows, slices.Clone(row[:n])); len(t.Rows) <= limit {
				next = strings.ReplaceAll(row[n], "-", "") + "." + row[n+1] + "." + row[n+2]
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
	for days := range slices.Chunk(l.days, l.daysAtOnce) {
		if err := l.read(ctx, days, len(l.Columns), "TRUE", "", take); err != nil {
			return err
		}
	}
	return nil
}

// read passes the first so many fields of each line to take.
func (l *Listing) read(ctx context.Context, days []model.Date, fields int, where, limit string, take func([]string) error) error {
	n, selection := len(l.Columns), Selection{Days: model.Period{From: days[0], To: days[len(days)-1]}, Where: l.selection.Where, Bounded: true}
	return l.reader.query(ctx, selection, l.fields, func(s *ledger.Session, lines string) error {
		return s.Stream(fmt.Sprintf("SELECT %s FROM %s x WHERE %s ORDER BY c%d, c%d, c%d%s", asTexts("c", fields), lines, where, n, n+1, n+2, limit),
			scanner(l.fields[:fields], take))
	})
}
