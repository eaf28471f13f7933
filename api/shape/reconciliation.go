package shape

import (
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A Reconciliation is a period's results.
type Reconciliation struct {
	Name     string           `json:"name"`
	Live     string           `json:"live" doc:"The feed whose lines come first."`
	Final    string           `json:"final" doc:"The feed whose values win."`
	Stale    bool             `json:"stale" doc:"Whether some day's results are out of date or missing."`
	Partial  bool             `json:"partial" doc:"Whether the subject's access could hide a payment."`
	Outcomes []*OutcomeTotal  `json:"outcomes"`
	Total    *PaymentTally    `json:"total"`
	Days     []*ReconciledDay `json:"days"`
}

// A ReconciledDay is one date's results.
type ReconciledDay struct {
	Date       string          `json:"date" format:"date"`
	Stale      bool            `json:"stale"`
	Revision   *int64          `json:"revision" doc:"The revision at which they were worked out."`
	FinishedAt *time.Time      `json:"finishedAt"`
	Outcomes   []*OutcomeTotal `json:"outcomes"`
	Total      *PaymentTally   `json:"total"`
}

// A PaymentTally adds up payments and both sides' lines.
type PaymentTally struct {
	Payments    int64  `json:"payments"`
	LiveLines   int64  `json:"liveLines"`
	LiveAmount  string `json:"liveAmount"`
	FinalLines  int64  `json:"finalLines"`
	FinalAmount string `json:"finalAmount"`
	Difference  string `json:"difference" doc:"The final amount less the live one."`
}

// An OutcomeTotal adds up the payments of one outcome.
type OutcomeTotal struct {
	Outcome string `json:"outcome"`
	PaymentTally
}

func paymentTally(rules *reconcile.Rules, t reconcile.Tally) *PaymentTally {
	return &PaymentTally{t.Payments, t.LiveLines, rules.Money(t.LiveAmount), t.FinalLines, rules.Money(t.FinalAmount), rules.Money(t.FinalAmount - t.LiveAmount)}
}

func outcomeTotals(rules *reconcile.Rules, totals reconcile.Totals) ([]*OutcomeTotal, *PaymentTally) {
	return Each(reconcile.Outcomes, func(o reconcile.Outcome) *OutcomeTotal {
			return &OutcomeTotal{string(o), *paymentTally(rules, totals[o])}
		}),
		paymentTally(rules, totals.Sum(reconcile.Outcomes))
}

// ReconciliationOf returns a reconciliation's results for a period.
func ReconciliationOf(v *hub.View, name string, period model.Period) (*Reconciliation, error) {
	s, err := v.Reconciliation(name, period)
	if err != nil {
		return nil, err
	}
	r := &Reconciliation{Name: s.Name, Live: s.Rules.Live, Final: s.Rules.Final, Stale: s.Stale(), Partial: s.Partial}
	r.Outcomes, r.Total = outcomeTotals(s.Rules, s.Totals())
	r.Days = Each(s.Days, func(d hub.ReconciledDay) *ReconciledDay {
		day := &ReconciledDay{Date: d.Date.String(), Stale: d.Stale, Revision: Optional(int64(d.Revision)), FinishedAt: Optional(d.FinishedAt)}
		day.Outcomes, day.Total = outcomeTotals(s.Rules, d.Totals)
		return day
	})
	return r, nil
}

// A Break is a payment that does not match, as it shows on one day.
type Break struct {
	Date       string         `json:"date" format:"date"`
	Key        []string       `json:"key"`
	Outcome    string         `json:"outcome"`
	Changes    []*FieldChange `json:"changes"`
	Total      *PaymentTally  `json:"total" doc:"Its lines of this day."`
	Lines      []*BreakLine   `json:"lines" doc:"Its first 100 lines on all days, the final ones first."`
	MachineKey *string        `json:"machineKey"`
	MachineID  *string        `json:"machineId"`
	Site       *string        `json:"site"`
	RouteID    *string        `json:"routeId"`
	RouteName  *string        `json:"routeName"`
	Bottler    *string        `json:"bottler"`
	Branch     *string        `json:"branch"`
}

// A FieldChange is a field in which the final feed overrules the live one.
type FieldChange struct {
	Field    string  `json:"field"`
	Old      *string `json:"old"`
	New      *string `json:"new"`
	Reversal bool    `json:"reversal" doc:"Whether it is in the payment's reversal."`
}

// A BreakLine is one side's word on a payment.
type BreakLine struct {
	Side     string        `json:"side" enum:"live,final"`
	ID       string        `json:"id"`
	Date     string        `json:"date" format:"date"`
	Reversal bool          `json:"reversal"`
	Values   []*FieldValue `json:"values"`
}

// A FieldValue is a compared attribute of a line.
type FieldValue struct {
	Field string  `json:"field"`
	Value *string `json:"value"`
}

// A BreakPage is part of a list of breaks.
type BreakPage struct {
	Page[*Break]
	Stale bool `json:"stale" doc:"Whether the results of some day in the period are out of date or missing."`
}

// Breaks returns a page of breaks, in the order of their days and keys.
func Breaks(v *hub.View, name string, filter hub.BreakFilter, cursor string, limit int) (BreakPage, error) {
	page, err := v.Breaks(name, filter, cursor, limit)
	if err != nil {
		return BreakPage{}, err
	}
	breaks := Each(page.Breaks, func(b hub.Break) *Break { return breakOf(page.Rules, b) })
	return BreakPage{With(pageOf(page.Breaks, page.More, hub.BreakCursor), breaks), page.Stale}, nil
}

func breakOf(rules *reconcile.Rules, b hub.Break) *Break {
	p := b.Place
	return &Break{
		Date: b.Date.String(), Key: strings.SplitN(b.Key, model.ListSeparator, len(rules.Key)), Outcome: string(b.Outcome), Total: paymentTally(rules, b.Tally),
		Changes: Each(b.Changes, func(c reconcile.Change) *FieldChange {
			return &FieldChange{c.Field, Optional(c.Old), Optional(c.New), c.Reversal}
		}),
		Lines: Each(b.Lines, func(l hub.BreakLine) *BreakLine {
			line := &BreakLine{Side: string(l.Side), ID: l.ID, Date: l.Date.String(), Reversal: l.Reversal}
			for i, value := range l.Values {
				line.Values = append(line.Values, &FieldValue{rules.Fields[i].Name, Optional(value)})
			}
			return line
		}),
		MachineKey: Optional(p.MachineKey), MachineID: Optional(p.Machine.ID), Site: Optional(p.Machine.Name),
		RouteID: Optional(p.Route.ID), RouteName: Optional(p.Route.Name), Bottler: Optional(p.Scope.Bottler), Branch: Optional(p.Scope.Branch),
	}
}
