package release

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/indicator"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/figures"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// separator ends each of the texts that travel in one column. SQL takes it out of the texts themselves.
const separator = "\x1f"

// A query reads some days' lines, and notes the fields that it needs of them.
type query struct {
	spec   indicator.Spec
	fields []string
}

// column returns the column of a field, which it asks for.
func (q *query) column(field string) string {
	if !slices.Contains(q.fields, field) {
		q.fields = append(q.fields, field)
	}
	return fmt.Sprint("c", slices.Index(q.fields, field))
}

func (q *query) joined(prefix string, names []string) string {
	texts := []string{"''"}
	for _, name := range names {
		texts = append(texts, fmt.Sprintf("replace(coalesce(CAST(%s AS VARCHAR), ''), chr(31), ' ') || chr(31)", q.column(prefix+name)))
	}
	return strings.Join(texts, " || ")
}

func parts(joined string) []string {
	return strings.Split(strings.TrimSuffix(joined, separator), separator)
}

// lineColumns are those of what is gathered. A card of the months before has -1 as its day.
const lineColumns = "peers, card, partner, site, machine, product, bands, paid_at, day_of_month, units, refund"

// sql returns the two ends of a query over a relation of q.fields: for days of the month, or for earlier ones.
func (q *query) sql(month, days model.Period, places int32) (before, after string) {
	s, machine := q.spec, q.spec.Machine+"."
	card, partner := q.column(s.Card), q.column(machine+s.Partner)
	var sales []string
	for _, kind := range s.Sales {
		sales = append(sales, ledger.Literal(kind))
	}
	sale := q.column("kind") + " IN (" + strings.Join(sales, ", ") + ")"
	list, where := []string{q.joined(machine, s.GroupBy), card, partner}, partner+" <> ''"
	if days.From < month.From {
		list[0], where = "DISTINCT "+list[0], where+" AND "+card+" <> '' AND "+sale
		list = append(list, "'-'", "'-'", "'-'", "'-'", "'-'", "-1", "0", "FALSE")
	} else {
		list = append(list, q.column(machine+s.Site), q.column(s.Machine), q.joined(s.Product+".", s.ProductName), q.joined("", s.Bandings()), q.column(s.Time),
			"date_diff('day', "+ledger.Day(month.From)+", "+q.column("day")+")", "coalesce("+ledger.Units(q.column(s.Amount), places)+", 0)", "NOT "+sale)
	}
	for i, name := range strings.Split(lineColumns, ", ") {
		list[i] += " AS " + name
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM ", " x WHERE " + where
}

// A step joins or sorts at most so many lines, unless one day or group has more, so that the engine's memory suffices.
const joinedAtOnce, sortedAtOnce = 2_000_000, 500_000

// steps cuts some days into runs that are joined at once, and leaves out those that have no line.
func steps(r *figures.Reader, days model.Period) (runs []model.Period, err error) {
	sizes := map[model.Date]int64{}
	for _, f := range r.Config.Indicators.Feeds {
		lines, err := r.Ledger.Side(r.Tx, r.Config, f, days)
		if err != nil {
			return nil, err
		}
		for _, day := range lines.Days {
			sizes[day] += lines.Only(func(p *store.Part) bool { return p.Day == day }).AtMost
		}
	}
	var size int64
	for _, day := range slices.Sorted(maps.Keys(sizes)) {
		if size += sizes[day]; runs == nil || size > joinedAtOnce {
			runs, size = append(runs, model.Period{From: day}), sizes[day]
		}
		runs[len(runs)-1].To = day
	}
	return runs, nil
}

// gather returns a relation of a month's lines and the cards of the months before, which is blank if there is none.
func gather(ctx context.Context, r *figures.Reader, s *ledger.Session, month model.Period) (string, error) {
	spec := r.Config.Indicators.Spec
	earlier, err1 := steps(r, model.Period{From: model.DateOf(month.From.In(time.UTC).AddDate(0, -spec.ReturningMonths, 0)), To: month.From.AddDays(-1)})
	within, err2 := steps(r, month)
	if err := cmp.Or(err1, err2); err != nil || within == nil {
		return "", err
	}
	where := []figures.Condition{{Field: "feed", Is: spec.Feeds}, {Field: "kind", Is: slices.Concat(spec.Sales, spec.Refunds)}}
	var kept []string
	for _, days := range slices.Concat(earlier, within) {
		q := &query{spec: spec}
		before, after := q.sql(month, days, r.Type.Attributes.Named(spec.Amount).Places())
		lines, err := r.Relation(ctx, s, figures.Selection{Days: days, Where: where, Bounded: true}, q.fields)
		if err == nil {
			lines, err = s.Keep(before + lines + after)
		}
		if err != nil {
			return "", err
		}
		kept = append(kept, "SELECT "+lineColumns+" FROM "+lines)
	}
	return ledger.Union(kept...), nil
}

// inOrder passes gathered lines to scan in the order of group and card.
func inOrder(s *ledger.Session, lines string, scan func(*sql.Rows) error) error {
	var ranges [][2]string
	var size int64
	err := s.Each("SELECT peers, count(*) FROM "+lines+" x GROUP BY peers ORDER BY peers", func(rows *sql.Rows) error {
		var peers string
		var n int64
		err := rows.Scan(&peers, &n)
		if size += n; ranges == nil || size > sortedAtOnce {
			ranges, size = append(ranges, [2]string{peers}), n
		}
		ranges[len(ranges)-1][1] = peers
		return err
	})
	for i := 0; i < len(ranges) && err == nil; i++ {
		err = s.Stream(fmt.Sprintf("SELECT %s FROM %s x WHERE peers BETWEEN %s AND %s ORDER BY peers, card",
			lineColumns, lines, ledger.Literal(ranges[i][0]), ledger.Literal(ranges[i][1])), scan)
	}
	return err
}

// eachGroup adds up a month, one group at a time.
func eachGroup(ctx context.Context, r *figures.Reader, month model.Period, take func(values []string, g *indicator.Group) error) error {
	s, err := r.Ledger.Session(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	lines, err := gather(ctx, r, s, month)
	if lines == "" {
		return err
	}
	in, first, names := r.Config.Indicators, month.From.In(time.UTC).Weekday(), productNames{}
	for _, name := range in.Spec.ProductName {
		names.numeric = append(names.numeric, in.Products.Attributes.Named(name).Numeric())
	}
	var g *indicator.Group
	var l indicator.Line
	var current, peers, product, bands, paidAt string
	var day int64
	flush := func() error {
		if g == nil || g.Empty() {
			return nil
		}
		return take(parts(current), g)
	}
	into := []any{&peers, &l.Card, &l.Partner, &l.Site, &l.Machine, &product, &bands, &paidAt, &day, &l.Amount, &l.Refund}
	err = inOrder(s, lines, func(rows *sql.Rows) error {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if g == nil || peers != current {
			if err := flush(); err != nil {
				return err
			}
			g, current = indicator.NewGroup(in.Spec), peers
		}
		if l.Earlier = day < 0; !l.Earlier {
			l.Product, l.Bands, l.Hour, l.Weekday = names.of(product), parts(bands), -1, (first+time.Weekday(day))%7
			if at, err := time.Parse(time.RFC3339, paidAt); err == nil {
				l.Hour = at.In(r.Config.Zone).Hour()
			}
		}
		g.Add(&l)
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// productNames makes each product's name once from its attributes.
type productNames struct {
	numeric []bool
	known   map[string]string
}

func (p *productNames) of(joined string) string {
	name, known := p.known[joined]
	if known {
		return name
	}
	words := parts(joined)
	for i, word := range words {
		if p.numeric[i] && strings.Contains(word, ".") {
			words[i] = strings.TrimSuffix(strings.TrimRight(word, "0"), ".")
		}
	}
	if p.known == nil {
		p.known = map[string]string{}
	}
	p.known[joined] = strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
	return p.known[joined]
}
