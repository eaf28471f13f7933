package release

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/indicator"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/figures"
	"github.com/nayose-mdm/nayose/internal/ledger"
)

// separator ends each of the texts that travel in one column. SQL takes it out of the texts themselves.
const separator = "\x1f"

// A query reads a month's lines, and the cards of the months before, in the order of group and card.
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

// sql returns the query over a relation of q.fields.
func (q *query) sql(month model.Period, places int32) func(lines string) string {
	s, machine := q.spec, q.spec.Machine+"."
	day, card, partner := q.column("day"), q.column(s.Card), q.column(machine+s.Partner)
	var sales []string
	for _, kind := range s.Sales {
		sales = append(sales, ledger.Literal(kind))
	}
	sale := q.column("kind") + " IN (" + strings.Join(sales, ", ") + ")"
	who := fmt.Sprintf("%s AS peers, %s AS card, %s AS partner", q.joined(machine, s.GroupBy), card, partner)
	what := strings.Join([]string{
		q.column(machine + s.Site), q.column(s.Machine), q.joined(s.Product+".", s.ProductName), q.joined("", s.Bandings()), q.column(s.Time),
		"date_diff('day', " + ledger.Day(month.From) + ", " + day + ")", "coalesce(" + ledger.Units(q.column(s.Amount), places) + ", 0)", "NOT " + sale,
	}, ", ")
	return func(lines string) string {
		owned := fmt.Sprintf("FROM %s x WHERE %s <> '' AND %s", lines, partner, day)
		return fmt.Sprintf("SELECT * FROM (SELECT %[1]s, %[2]s %[3]s >= %[4]s UNION ALL SELECT peers, card, partner, '', '', '', '', '', -1, 0, FALSE "+
			"FROM (SELECT DISTINCT %[1]s %[3]s < %[4]s AND %[5]s <> '' AND %[6]s) y) x (peers, card, partner, site, machine, product, bands, paid_at, day_of_month, units, refund) ORDER BY peers, card",
			who, what, owned, ledger.Day(month.From), card, sale)
	}
}

// eachGroup adds up a month, one group at a time.
func eachGroup(ctx context.Context, r *figures.Reader, month model.Period, take func(values []string, g *indicator.Group) error) error {
	spec := r.Config.Indicators.Spec
	start := month.From.In(time.UTC)
	selection := figures.Selection{
		Days:  model.Period{From: model.DateOf(start.AddDate(0, -spec.ReturningMonths, 0)), To: month.To},
		Where: []figures.Condition{{Field: "feed", Is: spec.Feeds}, {Field: "kind", Is: slices.Concat(spec.Sales, spec.Refunds)}},
	}
	q, names := &query{spec: spec}, productNames{}
	over := q.sql(month, r.Type.Attributes.Named(spec.Amount).Places())
	for _, name := range spec.ProductName {
		names.numeric = append(names.numeric, r.Config.Indicators.Products.Attributes.Named(name).Numeric())
	}
	var g *indicator.Group
	var current string
	flush := func() error {
		if g == nil || g.Empty() {
			return nil
		}
		return take(parts(current), g)
	}
	err := r.Relation(ctx, selection, q.fields, func(s *ledger.Session, lines string) error {
		var l indicator.Line
		var peers, product, bands, paidAt string
		var day int64
		into := []any{&peers, &l.Card, &l.Partner, &l.Site, &l.Machine, &product, &bands, &paidAt, &day, &l.Amount, &l.Refund}
		return s.Stream(over(lines), func(rows *sql.Rows) error {
			if err := rows.Scan(into...); err != nil {
				return err
			}
			if g == nil || peers != current {
				if err := flush(); err != nil {
					return err
				}
				g, current = indicator.NewGroup(spec), peers
			}
			if l.Earlier = day < 0; !l.Earlier {
				l.Product, l.Bands, l.Hour, l.Weekday = names.of(product), parts(bands), -1, (start.Weekday()+time.Weekday(day))%7
				if at, err := time.Parse(time.RFC3339, paidAt); err == nil {
					l.Hour = at.In(r.Config.Zone).Hour()
				}
			}
			g.Add(&l)
			return nil
		})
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
