package books

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
)

// A row is a valued line as closed months keep it for ever: columns can be added, but never changed. Numbers are exact
// decimal text, since their scale is a setting, and are blank where there is none.
type row struct {
	Source   string   `parquet:"source,dict"`
	LineID   string   `parquet:"line_id"`
	Date     string   `parquet:"date,dict"`
	Reason   string   `parquet:"reason,dict"`
	Status   string   `parquet:"status,dict"`
	Bottler  string   `parquet:"bottler,dict"`
	Branch   string   `parquet:"branch,dict"`
	Machine  partyRow `parquet:"machine"`
	Product  partyRow `parquet:"product"`
	Route    partyRow `parquet:"route"`
	Booked   string   `parquet:"booked_quantity,dict"`
	InCases  bool     `parquet:"booked_in_cases"`
	Quantity string   `parquet:"quantity,dict"`
	// Cost is a machine's own if it is scrapped, and Amount then the loss.
	Cost         string `parquet:"cost,dict"`
	CostPer      string `parquet:"cost_per,dict"`
	CostSource   string `parquet:"cost_source,dict"`
	Depreciation string `parquet:"depreciation,dict"`
	Proceeds     string `parquet:"proceeds,dict"`
	Amount       string `parquet:"amount,dict"`
	Posted       string `parquet:"posted_amount,dict"`
	Reverses     string `parquet:"reverses"`
	Twin         string `parquet:"duplicate_of"`
	Note         string `parquet:"note"`
	Problems     string `parquet:"problems,dict"`
	Load         int64  `parquet:"load"`
	File         string `parquet:"file,dict"`
	Row          int64  `parquet:"row"`

	HasPosting bool   `parquet:"has_posting"`
	Debit      string `parquet:"debit_account,dict"`
	Credit     string `parquet:"credit_account,dict"`
	CostCentre string `parquet:"cost_centre,dict"`
	ByERP      bool   `parquet:"posted_by_erp"`

	// Adjustment numbers an adjustment's one or two rows from 1, and is zero for a line.
	Adjustment int64  `parquet:"adjustment"`
	AdjustedOn string `parquet:"adjusted_on,dict"`
	TakenBack  bool   `parquet:"taken_back"`
	Moved      bool   `parquet:"moved"`
}

type partyRow struct {
	Booked string `parquet:"key"`
	// ID is blank where the party is unknown. Keys are each source:key, joined by model.ListSeparator.
	ID      string `parquet:"id"`
	Name    string `parquet:"name"`
	Keys    string `parquet:"keys"`
	Version int64  `parquet:"version"`
	Bottler string `parquet:"bottler,dict"`
	Branch  string `parquet:"branch,dict"`
}

func rowOf(l *writeoff.Line) row {
	optional := func(n decimal.NullDecimal) string {
		if !n.Valid {
			return ""
		}
		return n.Decimal.String()
	}
	r := row{
		Source: l.Source, LineID: l.LineID, Date: l.Date.String(), Reason: l.Reason, Status: string(l.Status), Bottler: l.Scope.Bottler, Branch: l.Scope.Branch,
		Machine: partyRowOf(l.Machine, l.MachineKey), Product: partyRowOf(l.Product, l.ProductKey), Route: partyRowOf(l.Route, l.RouteKey),
		Booked: l.Booked.String(), InCases: l.InCases, Quantity: optional(l.Quantity), CostSource: l.CostSource, Amount: optional(l.Amount),
		Posted: optional(l.Posted), Reverses: l.Reverses, Twin: l.Twin, Note: l.Note, Load: int64(l.Load), File: l.File, Row: l.Row,
	}
	if a := l.Asset; a != nil {
		r.Cost, r.Depreciation, r.Proceeds, r.Amount = a.Cost.String(), a.Depreciation.String(), a.Proceeds.String(), a.Loss.String()
	} else if l.Status == writeoff.Valued {
		r.Cost, r.CostPer = l.Cost.String(), l.CostPer.String()
	}
	for _, problem := range l.Problems {
		r.Problems = strings.TrimSpace(r.Problems + " " + string(problem))
	}
	if p := l.Posting; p != nil {
		r.HasPosting, r.Debit, r.Credit, r.CostCentre, r.ByERP = true, p.Debit, p.Credit, p.CostCentre, p.ByERP
	}
	return r
}

func partyRowOf(p *writeoff.Party, booked string) partyRow {
	if p == nil {
		return partyRow{Booked: booked}
	}
	keys := make([]string, len(p.Keys))
	for i, key := range p.Keys {
		keys[i] = key.String()
	}
	return partyRow{booked, p.ID, p.Name, strings.Join(keys, model.ListSeparator), p.Version, p.Scope.Bottler, p.Scope.Branch}
}

// A decoder turns rows into lines, which share what they have in common.
type decoder struct {
	texts    map[string]string
	dates    map[string]model.Date
	numbers  map[string]decimal.Decimal
	parties  map[partyRow]*writeoff.Party
	postings map[writeoff.Posting]*writeoff.Posting
	err      error
}

func newDecoder() *decoder {
	return &decoder{
		texts: map[string]string{}, dates: map[string]model.Date{"": 0}, numbers: map[string]decimal.Decimal{"": {}},
		parties: map[partyRow]*writeoff.Party{}, postings: map[writeoff.Posting]*writeoff.Posting{},
	}
}

func shared[K comparable, V any](d *decoder, known map[K]V, key K, read func(K) (V, error)) V {
	value, ok := known[key]
	if !ok {
		var err error
		value, err = read(key)
		known[key], d.err = value, cmp.Or(d.err, err)
	}
	return value
}

func (d *decoder) text(text string) string {
	return shared(d, d.texts, text, func(text string) (string, error) { return text, nil })
}
func (d *decoder) date(text string) model.Date { return shared(d, d.dates, text, model.ParseDate) }
func (d *decoder) number(text string) decimal.Decimal {
	return shared(d, d.numbers, text, decimal.NewFromString)
}
func (d *decoder) optional(text string) decimal.NullDecimal {
	return decimal.NullDecimal{Decimal: d.number(text), Valid: text != ""}
}

func (d *decoder) party(r partyRow) *writeoff.Party {
	if r.Booked = ""; r.ID == "" {
		return nil
	}
	return shared(d, d.parties, r, func(r partyRow) (*writeoff.Party, error) {
		number, err := strconv.ParseInt(r.ID[strings.LastIndexByte(r.ID, '-')+1:], 10, 64)
		p := &writeoff.Party{
			ID: r.ID, Number: model.GoldenID(number), Name: r.Name, Version: r.Version, Scope: model.Scope{Bottler: d.text(r.Bottler), Branch: d.text(r.Branch)},
		}
		for key := range strings.SplitSeq(r.Keys, model.ListSeparator) {
			if key != "" {
				p.Keys = append(p.Keys, model.ParseReference(key))
			}
		}
		return p, err
	})
}

func (d *decoder) line(r *row) *writeoff.Line {
	l := &writeoff.Line{
		Booking: writeoff.Booking{
			Source: d.text(r.Source), LineID: r.LineID, Date: d.date(r.Date), MachineKey: r.Machine.Booked, RouteKey: r.Route.Booked,
			Machine: d.party(r.Machine), Route: d.party(r.Route), Scope: model.Scope{Bottler: d.text(r.Bottler), Branch: d.text(r.Branch)},
			Load: model.LoadID(r.Load), File: d.text(r.File), Row: r.Row,
		},
		Reason: d.text(r.Reason), Status: writeoff.Status(d.text(r.Status)), ProductKey: r.Product.Booked, Product: d.party(r.Product),
		Booked: d.number(r.Booked), InCases: r.InCases, Quantity: d.optional(r.Quantity), CostSource: d.text(r.CostSource),
		Posted: d.optional(r.Posted), Reverses: r.Reverses, Twin: r.Twin, Note: r.Note,
	}
	if l.Status == writeoff.Scrapped {
		l.Asset = &writeoff.Asset{Cost: d.number(r.Cost), Depreciation: d.number(r.Depreciation), Proceeds: d.number(r.Proceeds), Loss: d.number(r.Amount)}
	} else {
		l.Cost, l.CostPer, l.Amount = d.number(r.Cost), d.number(r.CostPer), d.optional(r.Amount)
	}
	for problem := range strings.FieldsSeq(r.Problems) {
		l.Problems = append(l.Problems, writeoff.Problem(problem))
	}
	if r.HasPosting {
		l.Posting = shared(d, d.postings, writeoff.Posting{Debit: r.Debit, Credit: r.Credit, CostCentre: r.CostCentre, ByERP: r.ByERP},
			func(p writeoff.Posting) (*writeoff.Posting, error) { return &p, nil })
	}
	l.Seal()
	return l
}
