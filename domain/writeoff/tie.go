package writeoff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
)

// PostedDifference returns by how much our amount exceeds the one at which the ERP booked the line. A duplicate or
// unvalued line counts as nothing on our side.
func (l *Line) PostedDifference() decimal.Decimal { return l.Amount.Decimal.Sub(l.Posted.Decimal) }

// A PostedTie compares the lines that carry the ERP's posted amount with ours.
type PostedTie struct {
	Lines        int
	Ours, Posted decimal.Decimal
	// Differing account for all of Ours less Posted.
	Differing []*Line
}

// PostedTie ties the period's own lines to the ERP's amounts.
func (r *Report) PostedTie() (tie PostedTie) {
	var ours, posted exact
	for _, line := range r.Lines {
		if !line.Posted.Valid {
			continue
		}
		tie.Lines++
		ours.add(line.Amount.Decimal)
		if posted.add(line.Posted.Decimal); !line.Amount.Decimal.Equal(line.Posted.Decimal) {
			tie.Differing = append(tie.Differing, line)
		}
	}
	tie.Ours, tie.Posted = ours.value(), posted.value()
	return tie
}

// A Balance is the net debit of one month on one of a bottler's expense accounts in the ERP's ledger. With no cost
// centre it is that of the whole account.
type Balance struct {
	Source                       string
	Day                          model.Date
	Bottler, Account, CostCentre string
	Amount                       decimal.Decimal
}

// A Tie compares what one month puts on an expense account with the ledger's balance.
type Tie struct {
	Month                        model.Date
	Bottler, Account, CostCentre string
	// Ours is ByERP, the lines that the ERP posted itself at our amounts, plus Journalled, the others. Both hold adjustments.
	ByERP, Journalled, Ledger decimal.Decimal
}

// Ours returns what the ledger should hold once the month's journal is posted.
func (t *Tie) Ours() decimal.Decimal { return t.ByERP.Add(t.Journalled) }

// Difference returns Ours less Ledger.
func (t *Tie) Difference() decimal.Decimal { return t.Ours().Sub(t.Ledger) }

// Tie compares a report of whole months and bottlers with the balances of the chart's expense accounts. A month and
// bottler with no balance at all is left out. Of several balances of one account and cost centre in a month, which
// must come in the order of their dates, the last stands.
func (c *Chart) Tie(r *Report, balances []Balance) []Tie {
	type book struct {
		month   model.Date
		bottler string
	}
	type account struct {
		book
		name, costCentre string
	}
	expenses, books, split, ties := map[string]bool{}, map[book]bool{}, map[account]bool{}, map[account]*Tie{}
	tie := func(key account) *Tie {
		if ties[key] == nil {
			ties[key] = &Tie{Month: key.month, Bottler: key.bottler, Account: key.name, CostCentre: key.costCentre}
		}
		return ties[key]
	}
	first := func(day model.Date) model.Date { return model.MonthOf(day).From }
	for _, b := range balances {
		key := account{book: book{first(b.Day), b.Bottler}, name: b.Account}
		books[key.book], split[key] = true, split[key] || b.CostCentre != ""
	}
	for _, accounts := range c.Accounts {
		expenses[accounts.Debit] = true
	}
	add := func(day model.Date, l *Line, worth decimal.Decimal) {
		key := account{book: book{first(day), l.Scope.Bottler}}
		if !books[key.book] || worth.IsZero() {
			return
		}
		p := c.Posting(l)
		if key.name = p.Debit; key.name == "" {
			return
		} else if expenses[p.Debit] = true; split[key] {
			key.costCentre = p.CostCentre
		}
		if t := tie(key); p.ByERP {
			t.ByERP = t.ByERP.Add(worth)
		} else {
			t.Journalled = t.Journalled.Add(worth)
		}
	}
	for line := range r.All() {
		add(line.Date, line, line.Worth())
	}
	for _, a := range r.Adjustments {
		for line, worth := range a.Sides() {
			add(a.Day, line, worth)
		}
	}
	for _, b := range balances {
		if expenses[b.Account] {
			tie(account{book{first(b.Day), b.Bottler}, b.Account, b.CostCentre}).Ledger = b.Amount
		}
	}
	var list []Tie
	for _, t := range ties {
		list = append(list, *t)
	}
	slices.SortFunc(list, func(a, b Tie) int {
		return cmp.Or(cmp.Compare(a.Month, b.Month), compareBlankLast(a.Bottler, b.Bottler), strings.Compare(a.Account, b.Account),
			compareBlankLast(a.CostCentre, b.CostCentre))
	})
	return list
}
