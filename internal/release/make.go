package release

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/indicator"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/figures"
	"github.com/nayose-mdm/nayose/internal/ledger"
)

// ErrEmpty is the error of releasing a month that would show nobody anything.
var ErrEmpty = errors.New("none of its payments was at a machine that had a partner on the day")

// Make works an edition out from a reader who sees everything, and stores it if approve lets it. Only one process at a
// time may make editions, and none that exists.
func Make(ctx context.Context, r *figures.Reader, blobs blob.Folder, e Edition, approve func(Summary) error) (Summary, error) {
	days, err := model.ParseMonth(e.Month)
	if err != nil {
		return Summary{}, err
	}
	spec := r.Config.Indicators.Spec
	about := About{
		Format: format, Edition: e, Revision: r.Tx.Head.Revision, ReleasedAt: time.Now().Truncate(time.Second), Currency: spec.Currency,
		Places: r.Type.Attributes.Named(spec.Amount).Places(), GroupBy: spec.GroupBy, Bands: spec.Bands, ReturningMonths: spec.ReturningMonths, Withhold: spec.Withhold,
	}
	var first *File
	if e.Number > 1 {
		if first, err = Open(ctx, blobs, Edition{e.Month, 1}); err != nil {
			return Summary{}, err
		}
		defer first.Close()
		if first.Currency != about.Currency || first.Places != about.Places {
			return Summary{}, fmt.Errorf("%s was released in %s with %d decimal places, and cannot be restated in another unit", e.Month, first.Currency, first.Places)
		}
		about.RestatedAt, about.ReleasedAt = about.ReleasedAt, first.ReleasedAt
		about.Bands, about.ReturningMonths, about.Withhold = first.Bands, first.ReturningMonths, first.Withhold
	}
	d, err := newDraft(ctx, blobs, about, first)
	if err != nil {
		return Summary{}, err
	}
	defer d.close()
	if err := eachGroup(ctx, r, days, d.add); err != nil {
		return Summary{}, err
	}
	if d.Partners == 0 && first == nil {
		return Summary{}, ErrEmpty
	}
	if err := d.finish(); err != nil {
		return Summary{}, err
	}
	if err := approve(d.Summary); err != nil {
		return Summary{}, err
	}
	return d.Summary, d.publish(blobs)
}

// separator parts the texts that travel in one column. No attribute of a master should hold it, and SQL takes it out if one does.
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
