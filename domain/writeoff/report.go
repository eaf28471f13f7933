// Package writeoff values stock write-offs and scrapped machines. All money is exact, and is rounded once a line.
package writeoff

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Report is one period's write-offs as one subject may see them.
type Report struct {
	Period   model.Period
	Revision model.Revision
	// RevisedAt is when the revision was committed, in the hub's time zone.
	RevisedAt time.Time
	// Configuration is the short fingerprint of the configuration in force.
	Configuration string
	// Currency is an ISO 4217 code, and Decimals the places to which each line's amount is rounded.
	Currency string
	Decimals int32
	// Partial says that the subject's access leaves lines out. Loads then has no row counts, and Quarantined no rows.
	Partial bool
	// Reasons are the configured reasons in their order, then any other that a line has.
	Reasons []Reason
	// Lines and Scrapped are in the order of date, source and line ID.
	Lines    []Line
	Scrapped []Scrap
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
	// Keys are its numbers in every source on the line's date, as the sources write them.
	Keys []model.Reference
}

// A Booking is what stock lines and scrapped machines have in common.
type Booking struct {
	Source, LineID string
	Date           model.Date
	// MachineKey and RouteKey are the numbers as they were booked. Machine and Route are nil where those are unknown.
	MachineKey, RouteKey string
	Machine, Route       *Party
	Scope                model.Scope
	Load                 model.LoadID
	// File and Row locate the line in its delivery.
	File     string
	Row      int64
	Problems []Problem
}

// A Line is one stock write-off.
type Line struct {
	Booking
	Reason string
	Status Status
	// ProductKey is the number as it was booked. Product is nil where that is unknown.
	ProductKey string
	Product    *Party
	// Booked is the quantity as the source wrote it, in cases if InCases.
	Booked  decimal.Decimal
	InCases bool
	// Quantity is in units, signed. It is null only for cases of unknown size.
	Quantity decimal.NullDecimal
	// Cost is the price of CostPer units according to CostSource. All three are set on valued lines only.
	Cost, CostPer decimal.Decimal
	CostSource    string
	// Amount is null unless the line is valued.
	Amount decimal.NullDecimal
	// Reverses is the ID of the line that this one reverses, and Twin that of the line which counts in its place.
	Reverses, Twin string
	Note           string
}

// A Scrap is one scrapped machine.
type Scrap struct {
	Booking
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
