package reconciler

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/ledger"
)

// A Share is the payments of one outcome on one day whose lines name the same machines.
type Share struct {
	// Machines are their keys, the winning one first.
	Machines []string
	Outcome  reconcile.Outcome
	reconcile.Tally
}

// Shares passes on a day's totals by machine, in no order.
func (r *Reconciler) Shares(ctx context.Context, d Day, take func(Share)) error {
	if d.findings == "" {
		return nil
	}
	session, err := r.ledger.LocalSession(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	return r.tally(session, d, true, take)
}

func (r *Reconciler) tally(session *ledger.Session, d Day, byMachine bool, take func(Share)) error {
	rest, machines := r.ledger.Files(d.rest), "''"
	if byMachine {
		machines = "machines"
	}
	const sums = "payments, live_lines, live_amount, final_lines, final_amount"
	all := ledger.Union(
		"SELECT machines, outcome, "+sums+" FROM "+r.ledger.Files(d.findings),
		fmt.Sprintf("SELECT machine, '%s', final_lines, final_lines, final_amount, final_lines, final_amount FROM %s WHERE final_lines > 0", reconcile.Matched, rest),
		fmt.Sprintf("SELECT machine, '%s', live_lines - final_lines, live_lines - final_lines, live_amount - final_amount, 0, 0 FROM %s WHERE live_lines > final_lines",
			reconcile.Pending, rest),
	)
	query := "SELECT " + machines + ", outcome"
	for column := range strings.SplitSeq(sums, ", ") {
		query += ", CAST(sum(" + column + ") AS BIGINT)"
	}
	return session.Each(query+" FROM "+all+" x GROUP BY 1, 2", func(rows *sql.Rows) error {
		var s Share
		var keys string
		err := rows.Scan(&keys, &s.Outcome, &s.Payments, &s.LiveLines, &s.LiveAmount, &s.FinalLines, &s.FinalAmount)
		if s.Machines = strings.Split(keys, model.ListSeparator); err == nil {
			take(s)
		}
		return err
	})
}

// Count adds up both sides' lines of some days afresh, with no regard to results.
func (r *Reconciler) Count(ctx context.Context, rules *reconcile.Rules, days []Day) (total reconcile.Tally, err error) {
	session, err := r.ledger.Session(ctx)
	if err != nil {
		return total, err
	}
	defer session.Close()
	sum := ledger.Units("coalesce(sum("+ledger.Column(rules.Amount)+"), 0)", rules.Fields[0].Places())
	for _, d := range days {
		if d.lines[0] == nil {
			continue
		}
		var t reconcile.Tally
		query := fmt.Sprintf("SELECT * FROM (SELECT count(*) AS n, %[1]s AS a FROM %[2]s x) l, (SELECT count(*) AS m, %[1]s AS b FROM %[3]s x) f", sum, d.lines[0].SQL, d.lines[1].SQL)
		if err := session.Row(query, &t.LiveLines, &t.LiveAmount, &t.FinalLines, &t.FinalAmount); err != nil {
			return total, err
		}
		total.Add(t)
	}
	return total, nil
}

// A Break is a payment that does not match, as it shows on one day.
type Break struct {
	Date model.Date
	// Key has its parts joined as a list is.
	Key string
	reconcile.Finding
	// Lines are both sides' lines on all days, the final ones first.
	Lines []Line
	// Place is left for the door to fill.
	Place reconcile.Place
}

// A Search picks some of a day's breaks.
type Search struct {
	// Outcome, Key and Machines, of which the winning one must be one, pick nothing out if left blank.
	Outcome  reconcile.Outcome
	Key      string
	Machines []string
	// After is the key to go on from.
	After string
	Limit int
}

// Breaks returns some of a day's breaks, in the order of their keys.
func (r *Reconciler) Breaks(ctx context.Context, d Day, search Search) (breaks []Break, err error) {
	outcomes := reconcile.Breaks
	if search.Outcome != "" {
		outcomes = []reconcile.Outcome{search.Outcome}
	}
	if sum := d.Totals.Sum(outcomes); sum.LiveLines+sum.FinalLines == 0 {
		return nil, nil
	}
	where := "payment > " + ledger.Literal(search.After) + " AND outcome IN " + list(outcomes, func(o reconcile.Outcome) string { return ledger.Literal(string(o)) })
	if search.Key != "" {
		where += " AND payment = " + ledger.Literal(search.Key)
	}
	if len(search.Machines) > 0 {
		where += " AND machine IN " + list(search.Machines, ledger.Literal)
	}
	session, err := r.ledger.LocalSession(ctx)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	query := fmt.Sprintf("SELECT payment, outcome, machines, payments, live_lines, live_amount, final_lines, final_amount, changes, lines "+
		"FROM %s WHERE %s ORDER BY payment LIMIT %d", r.ledger.Files(d.findings), where, search.Limit)
	err = session.Each(query, func(rows *sql.Rows) error {
		b := Break{Date: d.Date}
		var machines, changes, lines string
		if err := rows.Scan(&b.Key, &b.Outcome, &machines, &b.Payments, &b.LiveLines, &b.LiveAmount, &b.FinalLines, &b.FinalAmount, &changes, &lines); err != nil {
			return err
		}
		b.Machines = strings.Split(machines, model.ListSeparator)
		err := cmp.Or(json.Unmarshal([]byte(cmp.Or(changes, "null")), &b.Changes), json.Unmarshal([]byte(lines), &b.Lines))
		breaks = append(breaks, b)
		return err
	})
	return breaks, err
}
