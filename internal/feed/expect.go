package feed

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors/unwrap"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/schedule"
)

// Expect says when a feed's deliveries are due.
type Expect struct {
	// When each is due, as five cron fields such as "30 5 * * MON-FRI".
	Schedule schedule.Cron `yaml:"schedule"`
	// How long after that it is late, such as 90m. One hour unless set.
	Grace string `yaml:"grace,omitempty"`
	// How many days before its due day a file is dated: 1 if yesterday's file comes today.
	DaysBefore int `yaml:"days_before,omitempty"`
	// Name patterns that must each have a file, such as one for each scope. * is any text.
	Each List `yaml:"each,omitempty"`
	// How many files of different names are due, for each of those patterns. 1 unless set.
	Count int `yaml:"count,omitempty"`
	// The first date, as YYYY-MM-DD, for which a delivery is due.
	From string `yaml:"from,omitempty"`
	// Dates for which none is due, as YYYY-MM-DD or, for every year, MM-DD.
	Except List `yaml:"except,omitempty"`
}

// An expectation is an Expect, ready to run.
type expectation struct {
	schedule schedule.Schedule
	grace    time.Duration
	from     model.Date
	each     []*regexp.Regexp
}

func (f *Feed) compileExpect() (err error) {
	if f.Expect == nil {
		return nil
	}
	spec, e := f.Expect, &f.expectation
	if e.schedule, err = spec.Schedule.In(f.zone); err != nil {
		return model.At(err, "schedule")
	}
	if strings.Contains(string(spec.Schedule), "@every") {
		return model.At(errors.New(`deliveries are due at times of the clock; write "*/15 * * * *" for "@every 15m"`), "schedule")
	}
	if e.grace, err = time.ParseDuration(cmp.Or(spec.Grace, "1h")); err != nil || e.grace < 0 {
		return model.At(fmt.Errorf("%q is not a length of time such as 90m or 2h", spec.Grace), "grace")
	}
	if spec.Count < 0 || spec.DaysBefore < 0 {
		return errors.New("count and days_before cannot be negative")
	}
	if spec.From != "" {
		if e.from, err = model.ParseDate(spec.From); err != nil {
			return model.At(err, "from")
		}
	}
	for _, day := range spec.Except {
		_, whole := model.ParseDate(day)
		if _, yearly := model.ParseDate("2000-" + day); whole != nil && yearly != nil {
			return model.At(fmt.Errorf("%q is not a date as YYYY-MM-DD or MM-DD", day), "except")
		}
	}
	for _, pattern := range spec.Each {
		compiled, err := compilePattern(lowerExtension(pattern), nameParts)
		if err != nil {
			return model.At(err, "each")
		}
		e.each = append(e.each, compiled)
	}
	return nil
}

// A Due is one delivery that a feed expects.
type Due struct {
	// Date is the business date that it is for.
	Date model.Date
	// At is when it is due, and Deadline when it is late.
	At, Deadline time.Time
	// Opens and Closes bound the source's times of the files that count for it.
	Opens, Closes time.Time
	// files is how many each pattern needs. A day's second delivery needs the files of its first too.
	files int
}

// Streams reports whether nothing tells which due delivery a load is, as with pushes and files with no date in their names.
func (f *Feed) Streams() bool { return f.Port != nil || !f.namesHave("{date}") }

// CatchesUp reports whether a later delivery makes up for one that never came.
func (f *Feed) CatchesUp() bool { return f.Streams() || f.Snapshot }

// Dues returns the deliveries that the feed expects for some business dates, in order.
func (f *Feed) Dues(dates model.Period) (dues []Due) {
	if f.Expect == nil {
		return nil
	}
	e, lag := &f.expectation, f.Expect.DaysBefore
	at := e.schedule.Next(max(dates.From, e.from).AddDays(lag).In(f.zone).Add(-time.Second))
	for previous := e.before(at); !at.IsZero(); {
		next := e.schedule.Next(at)
		due := Due{
			Date: model.DateOf(at.In(f.zone)).AddDays(-lag), At: at.In(f.zone), Deadline: at.Add(e.grace).In(f.zone), files: max(f.Expect.Count, 1),
			Opens: previous.Add(at.Sub(previous) / 2), Closes: at.Add(next.Sub(at) / 2),
		}
		switch {
		case due.Date > dates.To:
			return dues
		case f.Streams():
			// What came within the last delivery's grace was that one.
			if graced := previous.Add(min(e.grace, at.Sub(previous))); graced.After(due.Opens) {
				due.Opens = graced
			}
		case f.namesHave("{time}") && model.DateOf(previous.In(f.zone)) == model.DateOf(at.In(f.zone)),
			f.namesHave("{time}") && model.DateOf(next.In(f.zone)) == model.DateOf(at.In(f.zone)):
			due.Opens, due.Closes = due.Opens.In(f.zone).AddDate(0, 0, -lag), due.Closes.In(f.zone).AddDate(0, 0, -lag)
		default:
			due.Opens, due.Closes = due.Date.In(f.zone), due.Date.AddDays(1).In(f.zone)
			if last := len(dues) - 1; last >= 0 && dues[last].Date == due.Date && !f.Snapshot {
				due.files += dues[last].files
			}
		}
		if day := due.Date.String(); !slices.Contains(f.Expect.Except, day) && !slices.Contains(f.Expect.Except, day[len("2000-"):]) {
			dues = append(dues, due)
		}
		previous, at = at, next
	}
	return dues
}

// DuesLateIn returns the deliveries whose deadline is from one time to another, in order.
func (f *Feed) DuesLateIn(from, to time.Time) []Due {
	date := func(deadline time.Time) model.Date {
		return model.DateOf(deadline.Add(-f.expectation.grace).In(f.zone)).AddDays(-f.Expect.DaysBefore)
	}
	return slices.DeleteFunc(f.Dues(model.Period{From: date(from), To: date(to)}), func(due Due) bool {
		return due.Deadline.Before(from) || due.Deadline.After(to)
	})
}

// before returns the last time before a due one at which the schedule was due.
func (e *expectation) before(at time.Time) time.Time {
	const leapYears = 9 * 366 * 24 * time.Hour
	for back := time.Minute; back < leapYears; back *= 2 {
		var last time.Time
		for t := e.schedule.Next(at.Add(-back)); !t.IsZero() && t.Before(at); t = e.schedule.Next(t) {
			last = t
		}
		if !last.IsZero() {
			return last
		}
	}
	return at.Add(-leapYears)
}

// NextDue returns when the next delivery is due, or the zero time if none is within a year or so.
func (f *Feed) NextDue(after time.Time) time.Time {
	if f.Expect == nil {
		return time.Time{}
	}
	from := max(model.DateOf(after.In(f.zone)).AddDays(-f.Expect.DaysBefore), f.expectation.from)
	for days := 1; days <= 512; days *= 2 {
		for _, due := range f.Dues(model.Period{From: from, To: from.AddDays(days)}) {
			if due.At.After(after) {
				return due.At
			}
		}
	}
	return time.Time{}
}

// OwesSince reports whether a delivery made now would count for a due one that the last came too early for.
func (f *Feed) OwesSince(last, now time.Time) bool {
	next := f.NextDue(now)
	if next.IsZero() {
		return false
	}
	date := func(due time.Time) model.Date { return f.dayOf(due.Unix()).AddDays(-f.Expect.DaysBefore) }
	return slices.ContainsFunc(f.Dues(model.Period{From: max(date(last), date(now).AddDays(-31)), To: date(next)}), func(due Due) bool {
		return due.Opens.After(last) && !due.Opens.After(now)
	})
}

// A Past load is one that stands.
type Past struct {
	ID         model.LoadID
	File, Hash string
	SourceTime int64
	Records    int64
}

// Lacks says what a due delivery still lacks, given the feed's loads newest first, or nothing if it is whole.
func (f *Feed) Lacks(due Due, loads []Past) string {
	since := func(t time.Time) int {
		i, _ := slices.BinarySearchFunc(loads, t.Unix()-1, func(l Past, at int64) int { return cmp.Compare(at, l.SourceTime) })
		return i
	}
	counting := loads[:since(due.Opens)]
	if !f.CatchesUp() {
		counting = counting[since(due.Closes):]
	}
	var lacking []string
	for i := range max(len(f.expectation.each), 1) {
		// A file that is issued again, or packed, is still one file.
		came, like := map[string]bool{}, ""
		if f.expectation.each != nil {
			like = " like " + f.Expect.Each[i]
		}
		for _, load := range counting {
			name := lowerExtension(unwrap.Name(load.File))
			if like == "" || f.expectation.each[i].MatchString(name) {
				if came[name] = true; len(came) == due.files {
					break
				}
			}
		}
		if len(came) == 0 {
			lacking = append(lacking, "no file"+like)
		} else if len(came) < due.files {
			lacking = append(lacking, fmt.Sprintf("only %d of %d files%s", len(came), due.files, like))
		}
	}
	return strings.Join(lacking, " and ")
}
