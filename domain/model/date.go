package model

import (
	"fmt"
	"time"
)

// A Date is a calendar day held as the number YYYYMMDD, so dates compare as integers. Zero is no date: as a start it
// means "always", and as an end "still".
type Date int32

// FirstDate is earlier than or equal to every date.
const FirstDate Date = 10101

// LastDate is later than or equal to every date. Sources write it for an open end.
const LastDate Date = 99991231

// NewDate returns the date, and whether the calendar has it.
func NewDate(year, month, day int) (Date, bool) {
	if year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 {
		return 0, false
	}
	if day > 28 && time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() != day {
		return 0, false
	}
	return Date(year*10000 + month*100 + day), true
}

// DateOf returns the day of t in t's own time zone.
func DateOf(t time.Time) Date {
	year, month, day := t.Date()
	return Date(year*10000 + int(month)*100 + day)
}

// ParseDate reads YYYY-MM-DD.
func ParseDate(text string) (Date, error) {
	t, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a date written as YYYY-MM-DD", text)
	}
	return DateOf(t), nil
}

// In returns the start of the day in a time zone.
func (d Date) In(zone *time.Location) time.Time {
	return time.Date(int(d/10000), time.Month(d/100%100), int(d%100), 0, 0, 0, 0, zone)
}

// AddDays returns the date n days later.
func (d Date) AddDays(n int) Date { return DateOf(d.In(time.UTC).AddDate(0, 0, n)) }

// String returns YYYY-MM-DD, or nothing for no date.
func (d Date) String() string {
	if d == 0 {
		return ""
	}
	var text [10]byte
	for i, n := 9, d; i >= 0; i-- {
		if i == 4 || i == 7 {
			text[i] = '-'
			continue
		}
		text[i], n = byte('0'+n%10), n/10
	}
	return string(text[:])
}

// A Period is a run of days, both ends included. A zero end is open.
type Period struct {
	From, To Date
}

// Holds reports whether the day lies in the period.
func (p Period) Holds(day Date) bool { return p.From <= day && (p.To == 0 || day <= p.To) }

// ParseMonth reads YYYY-MM.
func ParseMonth(text string) (Period, error) {
	t, err := time.Parse("2006-01", text)
	if err != nil {
		return Period{}, fmt.Errorf("the period %q is not a month written as YYYY-MM", text)
	}
	return MonthOf(DateOf(t)), nil
}

// MonthOf returns the calendar month that holds a day.
func MonthOf(day Date) Period {
	first := day - day%100 + 1
	return Period{first, DateOf(first.In(time.UTC).AddDate(0, 1, -1))}
}

// MonthName returns YYYY-MM.
func MonthName(day Date) string { return day.String()[:len("YYYY-MM")] }
