package feed

import (
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
)

// A Tally is what gates need to know of a file's rows. It holds only what some gate of the feed asks for.
type Tally struct {
	// Controls has a sum for each of the control file's, over all records.
	Controls []Sum `json:",omitempty"`
	// Sums has one for each attribute that a check reads, over the movements that were taken.
	Sums []Sum `json:",omitempty"`
	// Days counts those movements by date, but for the last Run of them, which are all of Day.
	Days map[model.Date]int64 `json:",omitempty"`
	Day  model.Date           `json:",omitempty"`
	Run  int64                `json:",omitempty"`
}

// A Sum is exact, however large it grows.
type Sum struct {
	// Units adds up the numbers of each count of decimal places apart, and Carried holds what would overflow them.
	Units   [19]int64
	Carried *big.Rat `json:",omitempty"`
	// Blank and Unreadable count the fields that gave no number.
	Blank, Unreadable int64
}

func (s *Sum) add(n notation.Number) {
	const room = 8e18 // A number has at most 18 digits, so one more still fits.
	units := &s.Units[n.Scale]
	if *units += n.Units; *units > room || *units < -room {
		s.Carried, s.Units = s.total(), [19]int64{}
	}
}

func (s *Sum) total() *big.Rat {
	total := new(big.Rat)
	if s.Carried != nil {
		total.Set(s.Carried)
	}
	for scale, units := range s.Units {
		total.Add(total, fraction(units, scale))
	}
	return total
}

func fraction(units int64, scale int) *big.Rat {
	return new(big.Rat).SetFrac(big.NewInt(units), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil))
}

// decimal writes a sum with all its decimal places.
func decimal(n *big.Rat) string {
	places, _ := n.FloatPrec()
	return n.FloatString(places)
}

// sumAt returns one of a tally's sums, which a file with no rows has none of.
func sumAt(sums []Sum, i int) *Sum {
	if i < len(sums) {
		return &sums[i]
	}
	return &Sum{}
}

// record sees every record once, before any rule or correction.
func (t *Tally) record(f *Feed, in fields) {
	if f.totals != nil {
		t.addControls(f, in)
	}
}

func (t *Tally) addControls(f *Feed, in fields) {
	if t.Controls == nil {
		t.Controls = make([]Sum, len(f.totals))
	}
	for i := range f.totals {
		total, sum := &f.totals[i], &t.Controls[i]
		text, mark := in[total.slot].text, total.mark
		if in[total.slot].exact {
			mark = '.'
		}
		if text = strings.TrimSpace(text); text == "" || slices.Contains(total.blank, text) {
			sum.Blank++
		} else if n, err := notation.ReadNumber(text, mark, total.places); err != nil {
			sum.Unreadable++
		} else {
			sum.add(n)
		}
	}
}

// movement sees every movement that is taken.
func (t *Tally) movement(f *Feed, m *model.Movement) {
	if f.gating.tallies {
		t.addMovement(f, m)
	}
}

func (t *Tally) addMovement(f *Feed, m *model.Movement) {
	if m.Date != t.Day {
		t.Days, t.Day, t.Run = t.endRun(t.Days), m.Date, 0
	}
	if t.Run++; t.Sums == nil {
		t.Sums = make([]Sum, len(f.gating.summed))
	}
	for i, attribute := range f.gating.summed {
		if cell := &m.Cells[attribute]; cell.Set {
			t.Sums[i].add(notation.Number{Units: cell.Units, Scale: f.Type.Attributes[attribute].Places()})
		}
	}
}

// endRun adds the last run to counts by date, which it makes if need be.
func (t *Tally) endRun(days map[model.Date]int64) map[model.Date]int64 {
	if days == nil {
		days = map[model.Date]int64{}
	}
	if t.Run > 0 {
		days[t.Day] += t.Run
	}
	return days
}

func (t *Tally) days() map[model.Date]int64 { return t.endRun(maps.Clone(t.Days)) }

// merge adds the tally of a later part of the same file.
func (t *Tally) merge(later *Tally) {
	t.Controls, t.Sums = mergeSums(t.Controls, later.Controls), mergeSums(t.Sums, later.Sums)
	if later.Run > 0 {
		t.Days = later.endRun(t.Days)
	}
	for day, lines := range later.Days {
		t.Days[day] += lines
	}
}

func mergeSums(sums, later []Sum) []Sum {
	if sums == nil {
		return slices.Clone(later)
	}
	for i := range later {
		a, b := &sums[i], &later[i]
		*a = Sum{Carried: new(big.Rat).Add(a.total(), b.total()), Blank: a.Blank + b.Blank, Unreadable: a.Unreadable + b.Unreadable}
	}
	return sums
}
