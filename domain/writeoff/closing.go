package writeoff

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Closing is one bottler's close of one month, or the request for it.
type Closing struct {
	ID int64
	// Bottler is blank for the lines that have none.
	Bottler string
	// Month is the month's first day.
	Month   model.Date
	AskedBy string
	AskedAt time.Time
	// Override is the reason for closing in spite of Overridden.
	Override   string
	Overridden []Blocker
	// Digest is that of the figures that were asked for.
	Digest string
	// The rest is set on approval. Revision made the close.
	ApprovedBy string
	ClosedAt   time.Time
	Revision   model.Revision
}

// Figures are the totals that a person asks for and another approves.
type Figures struct {
	Lines, Scrapped, Adjustments         int
	Amount, Loss, Adjusted, AdjustedLoss decimal.Decimal
}

// Figures sums the report.
func (r *Report) Figures() Figures {
	all, _ := (&Report{Lines: r.Lines, Scrapped: r.Scrapped, Adjustments: r.Adjustments}).Overall()
	return Figures{len(r.Lines), len(r.Scrapped), len(r.Adjustments), all.Amount, all.Loss, all.Adjusted, all.AdjustedLoss}
}

// Digest returns a hash of the figures, dimensions and accounts of every line and adjustment of a sorted report.
func (r *Report) Digest() string {
	hash := sha256.New()
	var buffer []byte
	field := func(text string) {
		buffer = append(append(strconv.AppendInt(buffer, int64(len(text)), 10), ':'), text...)
	}
	write := func(role string, l *Line) {
		buffer = append(buffer[:0], role...)
		if l != nil {
			field(l.Source)
			field(l.Date.String())
			field(model.CanonicalKey(l.LineID))
			for _, aspect := range aspects {
				field(aspect.text(l))
			}
			if p := l.Posting; p != nil {
				for _, text := range []string{p.Debit, p.Credit, p.CostCentre, strconv.FormatBool(p.ByERP)} {
					field(text)
				}
			}
		}
		hash.Write(buffer)
	}
	write(r.Currency, nil)
	for line := range r.All() {
		write("line", line)
	}
	for _, a := range r.Adjustments {
		write("was", a.Was)
		write("now", a.Now)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// An Obstacle is a kind of Blocker.
type Obstacle string

// The obstacles.
const (
	MissingDelivery   Obstacle = "missing_delivery"
	UnappliedDelivery Obstacle = "unapplied_delivery"
	QuarantinedRows   Obstacle = "quarantined_rows"
	UnvaluedLines     Obstacle = "unvalued_lines"
)

// A Blocker is a reason to think that a month's figures are not complete.
type Blocker struct {
	Obstacle Obstacle
	// Feed, File and Load are set as far as they are known. Day is when a missing delivery was due.
	Feed, File string
	Load       model.LoadID
	Day        model.Date
	// Count is of rows or lines.
	Count int
}

// Blockers lists what the report says is left out of its figures.
func (r *Report) Blockers() (blockers []Blocker) {
	for _, load := range r.Unapplied {
		blockers = append(blockers, Blocker{Obstacle: UnappliedDelivery, Feed: load.Feed, File: load.File, Load: load.Load})
	}
	for i, row := range r.Quarantined {
		if i == 0 || r.Quarantined[i-1].Load != row.Load {
			blockers = append(blockers, Blocker{Obstacle: QuarantinedRows, Feed: row.Feed, File: row.File, Load: row.Load})
		}
		blockers[len(blockers)-1].Count++
	}
	unvalued := Blocker{Obstacle: UnvaluedLines}
	for _, line := range r.Lines {
		if line.Status == Unvalued {
			unvalued.Count++
		}
	}
	for _, a := range r.Adjustments {
		if a.Now != nil && a.Now.Status == Unvalued && (a.Was == nil || a.Was.Status != Unvalued) {
			unvalued.Count++
		}
	}
	if unvalued.Count > 0 {
		blockers = append(blockers, unvalued)
	}
	return blockers
}

// String says what the blocker is, and the way out.
func (b Blocker) String() string {
	count := strconv.Itoa(b.Count)
	switch {
	case b.Obstacle == MissingDelivery:
		return "the delivery of " + b.Feed + " for " + b.Day.String() + " is missing; load it"
	case b.Obstacle == UnappliedDelivery:
		return b.File + " (load " + strconv.FormatInt(int64(b.Load), 10) + ") is not applied; have it released, sent again or discarded"
	case b.Obstacle == UnvaluedLines:
		return "unvalued lines: " + count + "; the report's exceptions say what each lacks"
	case b.File == "":
		return "some rows are quarantined, whose bottler cannot be known; have a steward correct them"
	}
	return "quarantined rows of " + b.File + ": " + count + "; have them corrected or discarded"
}
