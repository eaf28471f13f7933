// Package writeoff values stock write-offs and scrapped machines. All money is exact, and is rounded once a line.
package writeoff

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Report is one period's write-offs as one subject may see them.
type Report struct {
	Span
	Selection Selection
	Revision  model.Revision
	// RevisedAt is when the revision was committed, in the hub's time zone.
	RevisedAt time.Time
	// Configuration is the short fingerprint of the configuration in force.
	Configuration string
	// Currency is an ISO 4217 code, and Decimals the places to which each line's amount is rounded.
	Currency string
	Decimals int32
	// Partial says that the subject's access leaves lines out. Loads then has no row counts, and Quarantined no rows.
	Partial bool
	// Extract says that the lines are a selection, or frozen ones, and so not all that their loads hold today. Loads
	// then has no row counts either.
	Extract bool
	// Closings froze some of the lines. Open says that others, or lines yet to come, can still change.
	Closings []Closing
	Open     bool
	// Reasons are the configured reasons in their order, then any other that a line has.
	Reasons []Reason
	// Lines and Scrapped are shared with other reports, and never changed. Sort puts them in order.
	Lines, Scrapped []*Line
	// Adjustments are the changes to closed months that are booked in this period.
	Adjustments []Adjustment
	// Prior has only the Span, Lines and Scrapped of the period before. It is nil unless it was asked for and, beside
	// a closed period, was frozen too.
	Prior *Report
	// Ties compare the report with the ERP's ledger balances.
	Ties []Tie
	// Loads are the applied loads that have movements or quarantined rows in the period.
	Loads []LoadCount
	// Quarantined are the rows that are in no figure, and may be lines of the period or the costs, case sizes and
	// branches of its lines.
	Quarantined []QuarantinedRow
	// Unapplied are the deliveries that are in no figure.
	Unapplied []UnappliedLoad
}

// A Reason is why stock was written off.
type Reason struct {
	Name  string
	Label Label
	// Rare reasons are shown only where a line has them.
	Rare bool
}

// A Label is a name in each of the workbook's languages.
type Label = model.Label

// A Status says whether a line counts.
type Status string

const (
	// Valued lines have an amount, and make up the totals.
	Valued Status = "valued"
	// Duplicate lines were booked in another source too, whose line counts.
	Duplicate Status = "duplicate"
	// Unvalued lines lack a product, a case size or a cost.
	Unvalued Status = "unvalued"
	// Scrapped lines are machines. They have an Asset, and no quantity or amount.
	Scrapped Status = "scrapped"
)

// A Problem is why a line needs a person's attention.
type Problem string

// The problems that a line can have. Those from UnknownMachine on leave its amount in the totals.
const (
	UnknownProduct   Problem = "unknown_product"
	NoCost           Problem = "no_cost"
	NoCaseSize       Problem = "no_case_size"
	OriginalUnvalued Problem = "original_unvalued"
	// TwinDiffers marks a duplicate whose twin has another product, reason or quantity.
	TwinDiffers Problem = "twin_differs"
	// TwinNotReversed marks the reversal of a duplicate whose twin still counts.
	TwinNotReversed Problem = "twin_not_reversed"
	UnknownMachine  Problem = "unknown_machine"
	UnknownRoute    Problem = "unknown_route"
	// OriginalMissing marks a reversal whose original no load holds; it is valued on its own date.
	OriginalMissing Problem = "original_missing"
	// ReversedTwice marks a reversal whose original another line reverses too.
	ReversedTwice Problem = "reversed_twice"
)

// A Party is the machine, product or route of a line. Lines share them.
type Party struct {
	// ID is the golden ID. Name is a machine's site, or a product's or route's name.
	ID, Name string
	// Number is the ID's, or else zero on every line that has the party.
	Number model.GoldenID
	// Keys are its numbers in every source on the line's date, as the sources write them.
	Keys []model.Reference
	// Version numbers the version of the golden record that all this is from, and Scope is that version's.
	Version int64
	Scope   model.Scope
}

// A Booking is what stock lines and scrapped machines have in common.
type Booking struct {
	Source, LineID string
	// File and Row locate the line in its delivery.
	File string
	Row  int64
	// MachineKey and RouteKey are the numbers as they were booked. Machine and Route are nil where those are unknown.
	MachineKey, RouteKey string
	Problems             []Problem
	Load                 model.LoadID
	Date                 model.Date
	Machine, Route       *Party
	Scope                model.Scope
}

// A Line is one stock write-off or scrapped machine. What sums read of it lies together, from Date to Amount.
type Line struct {
	Booking
	Reason string
	Status Status
	sealed brief
	Asset  *Asset
	// Product is nil where the number that was booked, ProductKey, is unknown.
	Product *Party
	// Amount is null unless the line is valued.
	Amount     decimal.NullDecimal
	ProductKey string
	// Booked is the quantity as the source wrote it, in cases if InCases.
	Booked  decimal.Decimal
	InCases bool
	// Quantity is in units, signed. It is null only for cases of unknown size.
	Quantity decimal.NullDecimal
	// Cost is the price of CostPer units according to CostSource. All three are set on valued lines only.
	Cost, CostPer decimal.Decimal
	CostSource    string
	// Reverses is the ID of the line that this one reverses, and Twin that of the line which counts in its place.
	Reverses, Twin string
	Note           string
	// Posted is the amount at which the ERP itself booked the line, with the sign of Quantity.
	Posted decimal.NullDecimal
	// Posting is set once the line is frozen, if there were accounts for it then.
	Posting *Posting
}

// Worth returns what the line adds to the stock total or, if it is a machine, to the loss on those.
func (l *Line) Worth() decimal.Decimal {
	if l.Asset != nil {
		return l.Asset.Loss
	}
	return l.Amount.Decimal
}

// Counted is Worth, but null for a line that is in no total, and for no line.
func (l *Line) Counted() decimal.NullDecimal {
	if l == nil || !l.Amount.Valid && l.Asset == nil {
		return decimal.NullDecimal{}
	}
	return decimal.NewNullDecimal(l.Worth())
}

// UnitCost returns the cost of one unit to four places, or null for a line with no cost. It is for showing: the
// line's amount comes from Cost and CostPer, unrounded.
func (l *Line) UnitCost() decimal.NullDecimal {
	if l.CostPer.IsZero() {
		return decimal.NullDecimal{}
	}
	return decimal.NewNullDecimal(l.Cost.DivRound(l.CostPer, 4))
}

// Add appends a line to Lines or Scrapped.
func (r *Report) Add(line *Line) {
	if line.Asset != nil {
		r.Scrapped = append(r.Scrapped, line)
	} else {
		r.Lines = append(r.Lines, line)
	}
}

// All yields Lines and then Scrapped.
func (r *Report) All() iter.Seq[*Line] {
	return func(yield func(*Line) bool) {
		for _, lines := range [...][]*Line{r.Lines, r.Scrapped} {
			for _, line := range lines {
				if !yield(line) {
					return
				}
			}
		}
	}
}

// Sort puts the lines in the order of date, source and line ID.
func (r *Report) Sort() {
	slices.SortFunc(r.Lines, compareLines)
	slices.SortFunc(r.Scrapped, compareLines)
	slices.SortStableFunc(r.Adjustments, func(a, b Adjustment) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), compareLines(a.Line(), b.Line()))
	})
}

func compareLines(a, b *Line) int {
	if a.Date != b.Date {
		return cmp.Compare(a.Date, b.Date)
	}
	if a.Source != b.Source {
		return strings.Compare(a.Source, b.Source)
	}
	return strings.Compare(a.LineID, b.LineID)
}

// An Asset is the figures of a scrapped machine.
type Asset struct {
	// Loss is Cost less Depreciation and Proceeds.
	Cost, Depreciation, Proceeds, Loss decimal.Decimal
}

// A LoadCount accounts for every row of one load:
// Rows = Skipped + Quarantined + OtherPeriods + NoWriteOff + Superseded + its lines and scrapped machines in the report.
type LoadCount struct {
	Load       model.LoadID
	Feed, File string
	// Control is the count in the control file, or -1 where the feed has none.
	Control int64
	Rows    int64
	Skipped int64
	// Quarantined counts rows of every period.
	Quarantined  int64
	OtherPeriods int64
	// NoWriteOff counts the period's sales, refills and the like.
	NoWriteOff int64
	// Superseded counts the period's write-offs that a newer load holds under the same line ID.
	Superseded int64
}

// A QuarantinedRow is a row that could not be read.
type QuarantinedRow struct {
	Load                     model.LoadID
	Feed, File, Place, Cause string
}

// An UnappliedLoad is a delivery that is "held", "refused" or "pending".
type UnappliedLoad struct {
	Load                      model.LoadID
	Feed, File, Status, Cause string
}

// SettleReasons drops the rare reasons that no line has, and adds any that the configuration has lost.
func (r *Report) SettleReasons() {
	var used []string
	note := func(lines []*Line) {
		for _, line := range lines {
			if !slices.Contains(used, line.Reason) {
				used = append(used, line.Reason)
			}
		}
	}
	if note(r.Lines); r.Prior != nil {
		note(r.Prior.Lines)
	}
	r.Reasons = slices.DeleteFunc(r.Reasons, func(reason Reason) bool { return reason.Rare && !slices.Contains(used, reason.Name) })
	for _, name := range slices.Sorted(slices.Values(used)) {
		if !slices.ContainsFunc(r.Reasons, func(reason Reason) bool { return reason.Name == name }) {
			r.Reasons = append(r.Reasons, Reason{Name: name})
		}
	}
}
