package writeoff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Chart says to which accounts write-offs go.
type Chart struct {
	// The sources whose lines the ERP has posted itself. The journal leaves them out.
	PostedBy []string `yaml:"posted_by,omitempty"`
	// The accounts of each reason: each kind of movement that is a loss, a gain or a scrapping, or a reversal with no of.
	Accounts map[string]Accounts `yaml:"accounts"`
	// Each branch's cost centre.
	CostCentres map[string]string `yaml:"cost_centres,omitempty"`
	// The cost centre of lines whose branch is unknown or not listed. Left out, a month with such a line to journal cannot be closed.
	OtherCostCentre string `yaml:"other_cost_centre,omitempty"`
	// Each bottler's company code, which is part of a journal's reference. Left out, it is the bottler's name. Lines with no bottler are under "-".
	Companies map[string]string `yaml:"companies,omitempty"`
}

// Accounts are the two sides of one reason's entries. A negative amount, such as a gain, goes the other way.
type Accounts struct {
	// The expense account, which takes the cost centre.
	Debit string `yaml:"debit"`
	// The stock or asset account.
	Credit string `yaml:"credit"`
}

// A Posting is where a line goes in the ERP's ledger.
type Posting struct {
	Debit, Credit, CostCentre string
	// ByERP says that the ERP has posted the line itself.
	ByERP bool
}

// Posting returns where a line went when it was frozen, or else where it would go now.
func (c *Chart) Posting(l *Line) Posting {
	if l.Posting != nil {
		return *l.Posting
	}
	accounts := c.Accounts[l.Reason]
	return Posting{accounts.Debit, accounts.Credit, cmp.Or(c.CostCentres[l.Scope.Branch], c.OtherCostCentre), slices.Contains(c.PostedBy, l.Source)}
}

// Company returns a bottler's company code.
func (c *Chart) Company(bottler string) string {
	return cmp.Or(c.Companies[cmp.Or(bottler, Unassigned)], bottler, "unassigned")
}

// postings lets lines share theirs.
type postings map[Posting]*Posting

func (shared postings) post(l *Line, p Posting) *Line {
	if shared[p] == nil {
		shared[p] = new(p)
	}
	posted := *l
	posted.Posting = shared[p]
	return &posted
}

// PostLines gives the report's lines their postings, so that a later adjustment takes a line back from where it went.
func (c *Chart) PostLines(r *Report) {
	post := postings{}.post
	for _, lines := range [][]*Line{r.Lines, r.Scrapped} {
		for i, line := range lines {
			lines[i] = post(line, c.Posting(line))
		}
	}
}

// PostAdjustments gives both sides of the report's adjustments their postings.
func (c *Chart) PostAdjustments(r *Report) {
	post := postings{}.post
	for i := range r.Adjustments {
		a := &r.Adjustments[i]
		if a.Was != nil {
			a.Was = post(a.Was, c.Posting(a.Was))
		}
		if a.Now != nil {
			p := c.Posting(a.Now)
			if a.Was != nil { // Who posted a line is a fact of the past, whatever the settings say now.
				p.ByERP = a.Was.Posting.ByERP
			}
			a.Now = post(a.Now, p)
		}
	}
}

// A Journal is one balanced document for the ERP: what one close adds to the books, less what the ERP has posted itself.
type Journal struct {
	// Reference is made of the month and the company. A bottler closes a month once, so no other journal has it.
	Reference, Company string
	// Date is the month's last day.
	Date     model.Date
	Currency string
	Decimals int32
	Items    []JournalItem
}

// A JournalItem is the net of one account and cost centre, for the month's own lines or for adjustments.
type JournalItem struct {
	Account, CostCentre string
	Adjustment          bool
	// Amount is positive for a debit and negative for a credit.
	Amount decimal.Decimal
}

// A booking is the sum of the lines, or of the sides of adjustments, that have all that decides their posting in common.
type booking struct {
	// line is the first of them.
	line       *Line
	adjustment bool
	worth      exact
}

// bookings sums all that adds something to the books.
func (r *Report) bookings() (all []*booking) {
	type kind struct {
		source, reason, branch string
		posting                *Posting
		adjustment             bool
	}
	known := map[kind]*booking{}
	of := func(l *Line, adjustment bool) *exact {
		key := kind{l.Source, l.Reason, l.Scope.Branch, l.Posting, adjustment}
		b := known[key]
		if b == nil {
			b = &booking{line: l, adjustment: adjustment}
			known[key], all = b, append(all, b)
		}
		return &b.worth
	}
	for line := range r.All() {
		if line.brief().amount != (scaled{}) {
			of(line, false).addAmount(line)
		} else if !line.Worth().IsZero() {
			of(line, false).add(line.Worth())
		}
	}
	for _, a := range r.Adjustments {
		for line, worth := range a.Sides() {
			if !worth.IsZero() {
				of(line, true).add(worth)
			}
		}
	}
	return all
}

// Journal returns the journal of a report of one bottler and month.
func (c *Chart) Journal(r *Report, bottler string) (j *Journal, err error) {
	j = &Journal{Company: c.Company(bottler), Date: r.Period.To, Currency: r.Currency, Decimals: r.Decimals}
	j.Reference = fmt.Sprintf("WO%d-%s", r.Period.From/100, j.Company)
	sums := map[JournalItem]*exact{}
	add := func(item JournalItem, worth decimal.Decimal) {
		if sums[item] == nil {
			sums[item] = &exact{}
		}
		sums[item].add(worth)
	}
	for _, b := range r.bookings() {
		l, worth, adjustment := b.line, b.worth.value(), b.adjustment
		switch p := c.Posting(l); {
		case p.ByERP:
		case p.Debit == "":
			err = fmt.Errorf("the reason %s has no accounts; add it to writeoff.journal.accounts", l.Reason)
		case p.CostCentre == "":
			err = fmt.Errorf("the branch %q has no cost centre; add it to writeoff.journal.cost_centres, or set other_cost_centre", l.Scope.Branch)
		default:
			add(JournalItem{Account: p.Debit, CostCentre: p.CostCentre, Adjustment: adjustment}, worth)
			add(JournalItem{Account: p.Credit, Adjustment: adjustment}, worth.Neg())
		}
	}
	for _, item := range slices.SortedFunc(maps.Keys(sums), compareItems) {
		if item.Amount = sums[item].value(); !item.Amount.IsZero() {
			j.Items = append(j.Items, item)
		}
	}
	return j, err
}

func compareItems(a, b JournalItem) int {
	if a.Adjustment != b.Adjustment {
		if a.Adjustment {
			return 1
		}
		return -1
	}
	return cmp.Or(compareBlankLast(a.CostCentre, b.CostCentre), strings.Compare(a.Account, b.Account))
}
