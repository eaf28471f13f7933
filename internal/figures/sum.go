package figures

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nayose-mdm/nayose/internal/ledger"
)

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
