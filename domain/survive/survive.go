// Package survive chooses a golden record's values from its source records. The choice depends only on the records,
// the rules and the sources that the reader may see, never on the order of arrival.
package survive

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nayose-mdm/nayose/domain/model"
)

// Sees reports whether a reader may see an attribute, given by position, from a source. Nil sees all.
type Sees func(attribute int, source string) bool

// A Choice is a golden value with its origin.
type Choice struct {
	model.Value
	// Record supplied the value; for a union, its first member.
	Record *model.SourceRecord
	Rule   Strategy
	// Act is the steward's act behind a Pinned value.
	Act model.ActID
}

// Source returns the source of the value.
func (c *Choice) Source() string {
	if c.Rule == Pinned {
		return model.Steward
	}
	return c.Record.Source
}

// On returns an attribute's value on a day. Its Text is blank if there is none. Only dated attributes heed the day.
func (r *Rules) On(members []*model.SourceRecord, attribute int, day model.Date, sees Sees) Choice {
	rule, a := r.rules[attribute], r.attributes[attribute]
	if !a.Dated {
		day = model.LastDate
	}
	if pinned := newestPin(members, a.Name, day); pinned.Act != 0 && (sees == nil || sees(attribute, model.Steward)) {
		return pinned
	}
	var buffer [8]candidate
	candidates := r.candidates(buffer[:0], members, attribute, day, sees)
	if len(candidates) == 0 {
		return Choice{}
	}
	if rule.by == Frequent {
		votes := make(map[string]int64, len(candidates))
		for _, c := range candidates {
			votes[c.lead]++
		}
		for i := range candidates {
			candidates[i].merit = votes[candidates[i].lead]
		}
	}
	best := slices.MinFunc(candidates, compare)
	value := best.record.On(a.Name, day)
	if value == nil || sees != nil && !sees(attribute, best.record.Source) {
		return Choice{}
	}
	choice := Choice{Value: *value, Record: best.record, Rule: rule.by}
	if rule.by == Union {
		var all []string
		for _, c := range candidates {
			all = append(all, strings.Split(c.lead, model.ListSeparator)...)
		}
		slices.Sort(all)
		choice.Text = strings.Join(slices.Compact(all), model.ListSeparator)
	}
	return choice
}

func newestPin(members []*model.SourceRecord, attribute string, day model.Date) (newest Choice) {
	for _, member := range members {
		for _, pin := range member.Pins {
			if pin.Attribute == attribute && pin.During.Holds(day) && pin.Act > newest.Act {
				newest = Choice{model.Value{Attribute: attribute, From: pin.During.From, Text: pin.Text}, member, Pinned, pin.Act}
			}
		}
	}
	return newest
}

// Timeline returns each of an attribute's values, earliest first, with From set to the day on which it starts to win.
// A blank one ends its predecessor.
func (r *Rules) Timeline(members []*model.SourceRecord, attribute int, sees Sees) []Choice {
	starts := []model.Date{0}
	if r.attributes[attribute].Dated {
		for _, member := range members {
			starts = appendBounds(append(starts, member.Retired), member.Valid)
			for _, pin := range member.Pins {
				starts = appendBounds(starts, pin.During)
			}
			for _, i := range r.rules[attribute].group {
				for _, value := range member.Timeline(r.attributes[i].Name) {
					starts = append(starts, value.From)
				}
			}
		}
		slices.Sort(starts)
	}
	var timeline []Choice
	var last Choice
	for _, start := range slices.Compact(starts) {
		if choice := r.On(members, attribute, start, sees); choice.Text != last.Text || choice.Record != last.Record || choice.Act != last.Act {
			choice.From = start
			timeline, last = append(timeline, choice), choice
		}
	}
	return timeline
}

func appendBounds(starts []model.Date, period model.Period) []model.Date {
	if period.To == 0 {
		return append(starts, period.From)
	}
	return append(starts, period.From, period.To.AddDays(1))
}

// A candidate is a record that has a value in an attribute's group.
type candidate struct {
	record *model.SourceRecord
	// lead is its first value in the group, and gaps the number of attributes before that one.
	lead string
	gaps int
	// merit is what the strategy prizes.
	merit   int64
	rank    int
	lapsed  bool
	changed int64
}

// candidates returns the visible records that have a value on the day. A record retired by then counts only where no
// visible record is left.
func (r *Rules) candidates(found []candidate, members []*model.SourceRecord, attribute int, day model.Date, sees Sees) []candidate {
	rule := r.rules[attribute]
	anyLeft := slices.ContainsFunc(members, func(m *model.SourceRecord) bool {
		return m.HeldOn(day) && (sees == nil || sees(attribute, m.Source))
	})
	for _, member := range members {
		if anyLeft && !member.HeldOn(day) {
			continue
		}
		c := candidate{record: member, rank: rule.rank(member.Source), lapsed: !member.Valid.Holds(day)}
		for position, i := range rule.group {
			value := member.On(r.attributes[i].Name, day)
			if value == nil || sees != nil && !sees(i, member.Source) {
				continue
			}
			if c.lead == "" {
				c.lead, c.gaps = value.Text, position
			}
			c.changed = max(c.changed, value.Changed)
		}
		switch rule.by {
		case Newest:
			c.merit = c.changed
		case Longest:
			c.merit = int64(utf8.RuneCountInString(c.lead))
		}
		if c.lead != "" {
			found = append(found, c)
		}
	}
	return found
}

// compare puts the winner first. It is a total order.
func compare(a, b candidate) int {
	if c := cmp.Or(cmp.Compare(a.gaps, b.gaps), cmp.Compare(b.merit, a.merit), cmp.Compare(a.rank, b.rank)); c != 0 {
		return c
	}
	if a.lapsed != b.lapsed {
		if a.lapsed {
			return 1
		}
		return -1
	}
	return cmp.Or(cmp.Compare(b.record.Valid.From, a.record.Valid.From), cmp.Compare(b.changed, a.changed),
		a.record.Identity().Compare(b.record.Identity()))
}
