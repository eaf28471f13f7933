package reconcile

import (
	"cmp"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
)

// A Side is one of the two feeds.
type Side string

// The sides.
const (
	Live  Side = "live"
	Final Side = "final"
)

// An Outcome is what became of a payment. It has the first of Duplicated, Reversed, OnlyFinal, OnlyLive or Pending,
// Corrected and Matched that holds.
type Outcome string

// The outcomes.
const (
	Matched    Outcome = "matched"
	Pending    Outcome = "pending"
	Corrected  Outcome = "corrected"
	OnlyFinal  Outcome = "only_final"
	OnlyLive   Outcome = "only_live"
	Duplicated Outcome = "duplicated"
	Reversed   Outcome = "reversed"
)

// Breaks lists the outcomes that a person should look at, and Outcomes all of them.
var (
	Breaks   = []Outcome{Corrected, OnlyFinal, OnlyLive, Duplicated, Reversed}
	Outcomes = slices.Concat([]Outcome{Matched, Pending}, Breaks)
)

// A Line is one side's word on a payment.
type Line struct {
	Side     Side
	ID       string
	Day      model.Date
	Reversal bool
	// Cells are in the order of the rules' Fields.
	Cells []model.Cell
}

// A Change is a field in which the final feed overrules the live one. A blank is no value.
type Change struct {
	Field string `json:"field"`
	Old   string `json:"old"`
	New   string `json:"new"`
	// Reversal says that it is in the payment's reversal.
	Reversal bool `json:"reversal,omitempty"`
}

// A Tally adds up payments. Amounts are in units of their last decimal place.
type Tally struct {
	Payments                int64
	LiveLines, LiveAmount   int64
	FinalLines, FinalAmount int64
}

// Add adds another tally.
func (t *Tally) Add(other Tally) {
	t.Payments += other.Payments
	t.LiveLines, t.LiveAmount = t.LiveLines+other.LiveLines, t.LiveAmount+other.LiveAmount
	t.FinalLines, t.FinalAmount = t.FinalLines+other.FinalLines, t.FinalAmount+other.FinalAmount
}

// Totals hold a tally for each outcome.
type Totals map[Outcome]Tally

// Add adds to one outcome.
func (t Totals) Add(outcome Outcome, tally Tally) {
	tally.Add(t[outcome])
	t[outcome] = tally
}

// Sum adds up the outcomes.
func (t Totals) Sum(outcomes []Outcome) (sum Tally) {
	for _, outcome := range outcomes {
		sum.Add(t[outcome])
	}
	return sum
}

// A Finding is what became of one payment, as it shows on one day. Every line counts on its own day, so that totals tie
// to both feeds over any run of days, and the payment counts on the day of its first line.
type Finding struct {
	Outcome Outcome
	Tally
	// Changes are given for every outcome that has both sides, on the day on which the payment counts.
	Changes []Change
	// Machines are the keys that its lines name, the winning one first. A blank is a line that names none.
	Machines []string
}

// Judge returns what the lines of one key come to on a day, which one of them must have. It sorts them, so their order
// does not matter.
func (r *Rules) Judge(lines []Line, day model.Date, overdue bool) Finding {
	slices.SortFunc(lines, func(a, b Line) int {
		return cmp.Or(cmp.Compare(a.Side, b.Side), cmp.Compare(a.Day, b.Day), cmp.Compare(a.ID, b.ID))
	})
	var f Finding
	var live, final struct{ payments, reversals []*Line }
	first, named := day, map[string]bool{}
	for i := range lines {
		line, side, share := &lines[i], &live, Tally{LiveLines: 1, LiveAmount: lines[i].Cells[0].Units}
		if line.Side == Final {
			side, share = &final, Tally{FinalLines: 1, FinalAmount: share.LiveAmount}
		}
		if line.Reversal {
			side.reversals = append(side.reversals, line)
		} else {
			side.payments = append(side.payments, line)
		}
		if first = min(first, line.Day); line.Day == day {
			f.Add(share)
		}
		if machine := r.machineOf(line); !named[machine] {
			named[machine], f.Machines = true, append(f.Machines, machine)
		}
	}
	var changes []Change
	if len(live.payments) > 0 && len(final.payments) > 0 {
		changes = r.changes(live.payments[0], final.payments[0])
	}
	if len(live.reversals) == 1 && len(final.reversals) == 1 {
		changes = append(changes, r.changes(live.reversals[0], final.reversals[0])...)
	}
	if first == day {
		f.Payments, f.Changes = 1, changes
	}
	switch {
	case len(live.payments) > 1 || len(final.payments) > 1:
		f.Outcome = Duplicated
	case len(live.reversals)+len(final.reversals) > 0:
		f.Outcome = Reversed
	case len(live.payments) == 0:
		f.Outcome = OnlyFinal
	case len(final.payments) == 0 && overdue:
		f.Outcome = OnlyLive
	case len(final.payments) == 0:
		f.Outcome = Pending
	case len(changes) > 0:
		f.Outcome = Corrected
	default:
		f.Outcome = Matched
	}
	return f
}

func (r *Rules) machineOf(line *Line) string {
	if r.machine < 0 {
		return ""
	}
	return model.CanonicalKey(line.Cells[r.machine].Text)
}

func (r *Rules) changes(live, final *Line) (changes []Change) {
	for i, f := range r.Fields {
		if old, now := live.Cells[i], final.Cells[i]; !f.agree(old, now) {
			changes = append(changes, Change{f.Name, f.Text(old), f.Text(now), live.Reversal})
		}
	}
	return changes
}

func (f Field) agree(a, b model.Cell) bool {
	within := func(a, b int64) bool { return max(a, b)-min(a, b) <= f.Tolerance }
	switch {
	case !a.Set || !b.Set:
		return a.Set == b.Set
	case f.Numeric():
		return within(a.Units, b.Units)
	case f.Type == model.TypeReference:
		return model.CanonicalKey(a.Text) == model.CanonicalKey(b.Text)
	case f.Type == model.TypeTime && a.Text != b.Text:
		one, err := time.Parse(time.RFC3339, a.Text)
		other, otherErr := time.Parse(time.RFC3339, b.Text)
		return err == nil && otherErr == nil && within(one.Unix(), other.Unix())
	}
	return a.Text == b.Text
}

// Text returns the canonical text of one of the field's values.
func (f Field) Text(cell model.Cell) string {
	if cell.Set && f.Numeric() {
		return notation.Number{Units: cell.Units, Scale: f.Places()}.String()
	}
	return cell.Text
}
