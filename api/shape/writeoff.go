package shape

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A WriteOffQuery picks a period's write-offs.
type WriteOffQuery struct {
	Period  string `json:"period" query:"period" required:"true" example:"2026-03" doc:"A month, a fiscal quarter or year (FY2026-Q1, FY2026), or two dates (2026-03-01..2026-03-15)."`
	Bottler string `json:"bottler,omitempty" query:"bottler" doc:"Here and below, - picks the lines that have none."`
	Branch  string `json:"branch,omitempty" query:"branch"`
	Route   string `json:"route,omitempty" query:"route" doc:"Here and below, a golden ID or source:key."`
	Machine string `json:"machine,omitempty" query:"machine"`
	Product string `json:"product,omitempty" query:"product"`
}

// Request converts the query for the hub.
func (q WriteOffQuery) Request() hub.ReportRequest {
	return hub.ReportRequest{Period: q.Period, Selection: writeoff.Selection{Bottler: q.Bottler, Branch: q.Branch, Route: q.Route, Machine: q.Machine, Product: q.Product}}
}

func figure(n decimal.NullDecimal) *string {
	if !n.Valid {
		return nil
	}
	return new(n.Decimal.String())
}

// A WriteOffParty is a machine, product or route as it was on a line's date.
type WriteOffParty struct {
	ID   string       `json:"id"`
	Name *string      `json:"name"`
	Keys []*Reference `json:"keys"`
}

func partyOf(p *writeoff.Party) *WriteOffParty {
	if p == nil {
		return nil
	}
	return &WriteOffParty{p.ID, Optional(p.Name), Each(p.Keys, func(key model.Reference) *Reference { return new(Reference(key)) })}
}

// A WriteOffTotal sums some lines. Money is a decimal string.
type WriteOffTotal struct {
	Amount       string          `json:"amount" doc:"The period's own stock lines."`
	Adjusted     string          `json:"adjusted" doc:"Adjustments to closed months."`
	Booked       string          `json:"booked" doc:"The two together."`
	Prior        string          `json:"prior" doc:"The amount of the period before."`
	Reasons      []*ReasonAmount `json:"reasons"`
	Quantity     string          `json:"quantity"`
	Valued       int64           `json:"valued"`
	Duplicates   int64           `json:"duplicates"`
	Unvalued     int64           `json:"unvalued"`
	Scrapped     int64           `json:"scrapped"`
	Loss         string          `json:"loss" doc:"On scrapped machines, apart from stock."`
	AdjustedLoss string          `json:"adjustedLoss"`
	PriorLoss    string          `json:"priorLoss"`
}

// A ReasonAmount is one reason's share of a total.
type ReasonAmount struct {
	Reason string `json:"reason"`
	Amount string `json:"amount"`
	Prior  string `json:"prior"`
}

func totalOf(t writeoff.Total) *WriteOffTotal {
	return &WriteOffTotal{
		t.Amount.String(), t.Adjusted.String(), t.Booked().String(), t.Prior.String(),
		Each(slices.Sorted(maps.Keys(t.ByReason)), func(reason string) *ReasonAmount {
			return &ReasonAmount{reason, t.ByReason[reason].String(), t.PriorByReason[reason].String()}
		}),
		t.Quantity.String(), t.Valued, t.Duplicates, t.Unvalued, t.Scrapped, t.Loss.String(), t.AdjustedLoss.String(), t.PriorLoss.String(),
	}
}

// A WriteOffSubtotal is the total of one bottler, branch, route, machine or product.
type WriteOffSubtotal struct {
	Bottler *string        `json:"bottler"`
	Branch  *string        `json:"branch"`
	Party   *WriteOffParty `json:"party,omitempty"`
	Unknown *Reference     `json:"unknown,omitempty" doc:"The number that was booked, where it names no record."`
	Total   *WriteOffTotal `json:"total"`
}

func subtotalOf(s writeoff.Subtotal) *WriteOffSubtotal {
	return &WriteOffSubtotal{Optional(s.Scope.Bottler), Optional(s.Scope.Branch), partyOf(s.Party), Optional(Reference(s.Unknown)), totalOf(s.Total)}
}

// A WriteOffLine is a stock line or a scrapped machine.
type WriteOffLine struct {
	Source      string         `json:"source"`
	LineID      string         `json:"lineId"`
	Date        string         `json:"date" format:"date"`
	Reason      string         `json:"reason"`
	Status      string         `json:"status" enum:"valued,duplicate,unvalued,scrapped"`
	Bottler     *string        `json:"bottler"`
	Branch      *string        `json:"branch"`
	Machine     *WriteOffParty `json:"machine,omitempty"`
	Product     *WriteOffParty `json:"product,omitempty"`
	Route       *WriteOffParty `json:"route,omitempty"`
	MachineKey  *string        `json:"machineKey" doc:"Here and below, as booked."`
	ProductKey  *string        `json:"productKey"`
	RouteKey    *string        `json:"routeKey"`
	Quantity    *string        `json:"quantity"`
	UnitCost    *string        `json:"unitCost"`
	CostSource  *string        `json:"costSource"`
	Amount      *string        `json:"amount" doc:"For a scrapped machine, the loss."`
	Posted      *string        `json:"posted" doc:"The amount at which the ERP booked it."`
	Reverses    *string        `json:"reverses"`
	DuplicateOf *string        `json:"duplicateOf"`
	Note        *string        `json:"note"`
	Problems    []string       `json:"problems"`
	Load        int64          `json:"load"`
	File        string         `json:"file"`
	Row         int64          `json:"row"`
}

func lineOf(l *writeoff.Line) *WriteOffLine {
	if l == nil {
		return nil
	}
	return &WriteOffLine{
		l.Source, l.LineID, l.Date.String(), l.Reason, string(l.Status), Optional(l.Scope.Bottler), Optional(l.Scope.Branch),
		partyOf(l.Machine), partyOf(l.Product), partyOf(l.Route), Optional(l.MachineKey), Optional(l.ProductKey), Optional(l.RouteKey),
		figure(l.Quantity), figure(l.UnitCost()), Optional(l.CostSource), figure(l.Counted()), figure(l.Posted),
		Optional(l.Reverses), Optional(l.Twin), Optional(l.Note), Each(l.Problems, func(p writeoff.Problem) string { return string(p) }),
		int64(l.Load), l.File, l.Row,
	}
}

// A WriteOffOutlier wrote off far more than the others of its kind and bottler.
type WriteOffOutlier struct {
	Kind    string         `json:"kind" enum:"route,product,machine"`
	Party   *WriteOffParty `json:"party"`
	Bottler *string        `json:"bottler"`
	Branch  *string        `json:"branch"`
	Amount  string         `json:"amount"`
	Median  string         `json:"median"`
	Prior   string         `json:"prior"`
	Peers   int            `json:"peers"`
	Score   float64        `json:"score" doc:"The modified z-score of the amount's logarithm."`
}

// A PostedTie compares the lines that carry the ERP's posted amount with ours.
type PostedTie struct {
	Lines     int             `json:"lines"`
	Ours      string          `json:"ours"`
	Posted    string          `json:"posted"`
	Differing int             `json:"differing"`
	First     []*WriteOffLine `json:"first" doc:"Up to 50 of those that differ. The workbook has all."`
}

// A LedgerTie compares one month on one expense account with the ERP's balance.
type LedgerTie struct {
	Month      string  `json:"month"`
	Bottler    *string `json:"bottler"`
	Account    string  `json:"account"`
	CostCentre *string `json:"costCentre"`
	ByERP      string  `json:"byErp"`
	Journalled string  `json:"journalled"`
	Ledger     string  `json:"ledger"`
	Difference string  `json:"difference"`
}

// A ReasonLabel names a reason in each language.
type ReasonLabel struct {
	Reason   string  `json:"reason"`
	English  *string `json:"english"`
	Japanese *string `json:"japanese"`
}

// A WriteOffSummary is a report's first page.
type WriteOffSummary struct {
	Period      string              `json:"period"`
	From        string              `json:"from" format:"date"`
	To          string              `json:"to" format:"date"`
	PriorPeriod string              `json:"priorPeriod" doc:"Blank, and every prior amount zero, beside a closed period whose closes did not keep the one before."`
	Revision    int64               `json:"revision"`
	Currency    string              `json:"currency"`
	Open        bool                `json:"open" doc:"Whether any of it can still change."`
	Partial     bool                `json:"partial" doc:"Whether the subject's access could hide lines."`
	Closes      []int64             `json:"closes"`
	Reasons     []*ReasonLabel      `json:"reasons"`
	Total       *WriteOffTotal      `json:"total"`
	Bottlers    []*WriteOffSubtotal `json:"bottlers"`
	Outliers    []*WriteOffOutlier  `json:"outliers" doc:"Up to 50 of each kind. The workbook has all."`
	Posted      *PostedTie          `json:"posted"`
	Ledger      []*LedgerTie        `json:"ledger"`
	Adjustments int                 `json:"adjustments"`
	Exceptions  int                 `json:"exceptions"`
}

// SummariseWriteOffs returns a report's first page.
func SummariseWriteOffs(v *hub.View, query WriteOffQuery) (*WriteOffSummary, error) {
	s, err := v.WriteOffSummary(query.Request())
	if err != nil {
		return nil, err
	}
	prior := cmp.Or(s.Prior, &writeoff.Report{})
	return &WriteOffSummary{
		Period: s.Name, From: s.Period.From.String(), To: s.Period.To.String(), PriorPeriod: prior.Name, Revision: int64(s.Revision),
		Currency: s.Currency, Open: s.Open, Partial: s.Partial, Closes: Each(s.Closings, func(c writeoff.Closing) int64 { return c.ID }),
		Reasons: Each(s.Reasons, func(r writeoff.Reason) *ReasonLabel {
			return &ReasonLabel{r.Name, Optional(r.Label.English), Optional(r.Label.Japanese)}
		}),
		Total: totalOf(s.Total), Bottlers: Each(s.Bottlers, subtotalOf),
		Outliers: Each(s.Outliers, func(o writeoff.Outlier) *WriteOffOutlier {
			return &WriteOffOutlier{
				string(o.Dimension), partyOf(o.Party), Optional(o.Scope.Bottler), Optional(o.Scope.Branch),
				o.Amount.String(), o.Median.String(), o.Prior.String(), o.Peers, o.Score,
			}
		}),
		Posted: &PostedTie{s.Posted.Lines, s.Posted.Ours.String(), s.Posted.Posted.String(), s.PostedDiffering, Each(s.Posted.Differing, lineOf)},
		Ledger: Each(s.Ties, func(t writeoff.Tie) *LedgerTie {
			return &LedgerTie{
				model.MonthName(t.Month), Optional(t.Bottler), t.Account, Optional(t.CostCentre),
				t.ByERP.String(), t.Journalled.String(), t.Ledger.String(), t.Difference().String(),
			}
		}),
		Adjustments: s.Adjustments, Exceptions: s.Exceptions,
	}, nil
}

// A CountedPage is part of a list whose length is known.
type CountedPage[T any] struct {
	Page[T]
	Total int `json:"total"`
}

func counted[From, To any](cursor string, read func(offset int) (hub.ReportPage[From], error), convert func(From) To) (CountedPage[To], error) {
	offset, err := position(cursor)
	if err != nil {
		return CountedPage[To]{}, err
	}
	found, err := read(int(offset))
	page := Page[To]{Items: Each(found.Items, convert)}
	if next := int(offset) + len(found.Items); next < found.All {
		page.Next, page.More = strconv.Itoa(next), true
	}
	return CountedPage[To]{page, found.All}, err
}

// WriteOffBreakdown returns a page of subtotals, the largest first.
func WriteOffBreakdown(v *hub.View, query WriteOffQuery, by, cursor string, limit int) (CountedPage[*WriteOffSubtotal], error) {
	return counted(cursor, func(offset int) (hub.ReportPage[writeoff.Subtotal], error) {
		return v.WriteOffBreakdown(query.Request(), writeoff.Dimension(by), offset, limit)
	}, subtotalOf)
}

// WriteOffLines returns a page of lines.
func WriteOffLines(v *hub.View, query WriteOffQuery, cursor string, limit int) (CountedPage[*WriteOffLine], error) {
	return counted(cursor, func(offset int) (hub.ReportPage[*writeoff.Line], error) {
		return v.WriteOffLines(query.Request(), offset, limit)
	}, lineOf)
}

// A WriteOffAdjustment books a change to a line of a closed month.
type WriteOffAdjustment struct {
	Date        string        `json:"date" format:"date"`
	Amount      string        `json:"amount"`
	Description string        `json:"description"`
	Changes     []string      `json:"changes" doc:"added, removed, moved_in or moved_out, or else the aspects that differ."`
	Was         *WriteOffLine `json:"was,omitempty"`
	Now         *WriteOffLine `json:"now,omitempty"`
}

// WriteOffAdjustments returns a page of adjustments.
func WriteOffAdjustments(v *hub.View, query WriteOffQuery, language, cursor string, limit int) (CountedPage[*WriteOffAdjustment], error) {
	return counted(cursor, func(offset int) (hub.ReportPage[hub.Adjustment], error) {
		return v.WriteOffAdjustments(query.Request(), language, offset, limit)
	}, func(a hub.Adjustment) *WriteOffAdjustment {
		changes := Each(a.Changes(), func(c writeoff.Change) string { return string(c.Aspect) })
		return &WriteOffAdjustment{a.Day.String(), a.Worth().String(), a.Description, changes, lineOf(a.Was), lineOf(a.Now)}
	})
}

// A WriteOffException is something that needs a person.
type WriteOffException struct {
	Kind    string        `json:"kind"`
	Name    string        `json:"name"`
	Cause   string        `json:"cause"`
	Remedy  string        `json:"remedy"`
	Counted bool          `json:"counted" doc:"Whether it is in the figures all the same."`
	Load    int64         `json:"load"`
	File    string        `json:"file"`
	Place   string        `json:"place"`
	Line    *WriteOffLine `json:"line,omitempty"`
}

// WriteOffExceptions returns a page of exceptions.
func WriteOffExceptions(v *hub.View, query WriteOffQuery, language, cursor string, limit int) (CountedPage[*WriteOffException], error) {
	return counted(cursor, func(offset int) (hub.ReportPage[hub.Exception], error) {
		return v.WriteOffExceptions(query.Request(), language, offset, limit)
	}, func(e hub.Exception) *WriteOffException {
		return &WriteOffException{e.Kind, e.Name, e.Cause, e.Remedy, e.Amount.Valid, int64(e.Load), e.File, e.Place, lineOf(e.Line)}
	})
}
