package figures

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/ledger"
)

// A plan writes the query of one feed's lines, which are the relation x. It joins only the golden records that the
// fields turn out to need.
type plan struct {
	*Reader
	ctx     context.Context
	session *ledger.Session
	feed    *feed.Feed
	lines   string
	// joins has those by the line's own references. Placed and shown find a route by a line's machine: as all sources
	// have it, and as the subject sees it.
	joins         []*join
	placed, shown *join
}

// A join gives a line the readings of the record that one of its references names on its date.
type join struct {
	name      string
	reference *model.Attribute
	readings  []reading
}

func (j *join) column(of reading) string {
	i := slices.IndexFunc(j.readings, func(known reading) bool { return known.name == of.name })
	if i < 0 {
		i, j.readings = len(j.readings), append(j.readings, of)
	}
	return j.name + ".v" + strconv.Itoa(i)
}

func (j *join) sql(table string) string {
	return fmt.Sprintf(" LEFT JOIN %s %s ON %[2]s.written = x.%s AND %[2]s.first_day <= x.line_date AND %[2]s.last_day >= x.line_date",
		table, j.name, ledger.Column(j.reference.Name))
}

func (p *plan) joinBy(a *model.Attribute) *join {
	for _, j := range p.joins {
		if j.reference == a {
			return j
		}
	}
	p.joins = append(p.joins, &join{name: "j" + strconv.Itoa(len(p.joins)), reference: a})
	return p.joins[len(p.joins)-1]
}

func (p *plan) maps(a *model.Attribute) bool { return a != nil && p.feed.SourceOf(a.Name) != "" }

// visible returns the condition that the subject sees a line or, if given, one attribute of it. It is blank for always.
func (p *plan) visible(a *model.Attribute) string {
	terms := []string{"FALSE"}
	for _, scope := range p.sight(p.feed.Source, a) {
		var all []string
		if scope.Bottler != "" {
			all = append(all, p.scope(bottler)+" = "+ledger.Literal(scope.Bottler))
		}
		if scope.Branch != "" {
			all = append(all, p.scope(branch)+" = "+ledger.Literal(scope.Branch))
		}
		if all == nil {
			return ""
		}
		terms = append(terms, strings.Join(all, " AND "))
	}
	return "(" + strings.Join(terms, " OR ") + ")"
}

// seen returns a value that follows from an attribute where the subject sees that, and none elsewhere.
func (p *plan) seen(a *model.Attribute, value, none string) string {
	if slices.Equal(p.sight(p.feed.Source, a), p.sight(p.feed.Source, nil)) {
		return value
	}
	if visible := p.visible(a); visible != "" {
		return "CASE WHEN " + visible + " THEN " + value + " ELSE " + none + " END"
	}
	return value
}

// own returns a line's own value.
func (p *plan) own(a *model.Attribute) string {
	return p.seen(a, "x."+ledger.Column(a.Name), (&field{Attribute: *a}).none())
}

// named returns a reading of the record that a reference names. The ID of a key that names none is source:key.
func (p *plan) named(a *model.Attribute, of reading) string {
	if !p.maps(a) {
		return of.none()
	}
	key, unknown := "x."+ledger.Column(a.Name), of.none()
	if of.name == goldenID.name {
		unknown = fmt.Sprintf("CASE WHEN %s = '' THEN '' ELSE %s || %s END", key, ledger.Literal(p.feed.SourceOf(a.Name)+":"), ledger.Canonical(key))
	}
	return p.seen(a, "coalesce("+p.joinBy(a).column(of)+", "+unknown+")", of.none())
}

// ofOwner returns a reading of a line's route which, if it names none, is its machine's.
func (p *plan) ofOwner(of reading) string {
	own, follower := p.placing()
	followed := of.none()
	if p.maps(follower) {
		if p.shown == nil {
			p.shown = &join{name: "shown", reference: follower}
		}
		followed = p.seen(follower, "coalesce("+p.shown.column(of)+", "+of.none()+")", of.none())
	}
	switch {
	case own == nil:
		return followed
	case !p.maps(own):
		return p.seen(own, followed, of.none())
	}
	return p.seen(own, fmt.Sprintf("CASE WHEN x.%s = '' THEN %s ELSE %s END", ledger.Column(own.Name), followed, p.named(own, of)), of.none())
}

// scope returns a line's bottler or branch, from all sources: its route's or, if that is not known, its machine's route's.
func (p *plan) scope(part reading) string {
	var values []string
	own, follower := p.placing()
	if p.maps(own) {
		values = append(values, p.joinBy(own).column(part))
	}
	if p.maps(follower) {
		if p.placed == nil {
			p.placed = &join{name: "placed", reference: follower}
		}
		values = append(values, p.placed.column(part))
	}
	if values == nil {
		return "''"
	}
	return "coalesce(" + strings.Join(values, ", ") + ", '')"
}

func (p *plan) query(fields []*field, tests []test) (string, error) {
	list, where := []string{"1"}, []string{"TRUE"}
	for i, f := range fields {
		list = append(list, f.sql(p)+" AS c"+strconv.Itoa(i))
	}
	if visible := p.visible(nil); visible != "" {
		where = append(where, visible)
	}
	for _, t := range tests {
		where = append(where, t.sql("("+t.field.sql(p)+")"))
	}
	from, err := p.joined()
	return "SELECT " + strings.Join(list, ", ") + " FROM " + from + " WHERE " + strings.Join(where, " AND "), err
}

// joined returns the lines with all the joins that have been asked for.
func (p *plan) joined() (string, error) {
	own, _ := p.placing()
	from, unplaced := p.lines+" x", p.lines+" x"
	for _, j := range p.joins {
		table, gaps, err := p.spell(j.reference, p.lines+" x", j.readings)
		if err != nil {
			return "", err
		}
		if from += j.sql(table); j.reference != own {
			continue
		}
		if unplaced += j.sql(table) + " WHERE " + j.name + ".written IS NULL"; !gaps {
			unplaced += " AND FALSE"
		}
	}
	joins, err := p.follow(unplaced)
	return from + joins, err
}

// follow returns the joins that lead from the machines of some lines to their routes.
func (p *plan) follow(lines string) (joins string, err error) {
	var machines string
	for i, j := range []*join{p.placed, p.shown} {
		if j == nil {
			continue
		}
		entity := p.Config.Entity(j.reference.To)
		if machines == "" {
			if machines, _, err = p.spell(j.reference, lines, p.followed(entity)); err != nil {
				return "", err
			}
		}
		var keys int
		if err := p.session.Row("SELECT count(*) FROM "+machines, &keys); err != nil {
			return "", err
		}
		routes, err := p.directory(p.Config.Entity(entity.Follows.To), "", j.readings, keys > 0, nil)
		if err != nil {
			return "", err
		}
		table, err := p.session.Keep(fmt.Sprintf("SELECT m.written, greatest(m.first_day, d.first_day) AS first_day, least(m.last_day, d.last_day) AS last_day%s "+
			"FROM %s m JOIN %s d ON d.reference = m.v%d AND d.first_day <= m.last_day AND d.last_day >= m.first_day", typed(j.readings), machines, routes, i))
		if err != nil {
			return "", err
		}
		joins += j.sql(table)
	}
	return joins, nil
}
