package writeoff

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Span is the days that a report covers, and the name that they were asked for by.
type Span struct {
	Period model.Period
	Name   string
}

// maxMonths bounds a span, whose lines are all held in memory.
const maxMonths = 24

var fiscalName = regexp.MustCompile(`^(?i:FY)?(\d{4})(?:-?[Qq]([1-4]))?$`)

// ParseSpan reads a month (2026-03), a fiscal quarter (FY2026-Q1) or year (FY2026), or two dates (2026-03-01..2026-03-15).
// A fiscal year starts in firstMonth, and is named after the calendar year in which it starts.
func ParseSpan(text string, firstMonth time.Month) (span Span, err error) {
	span.Name = text
	if first, last, isRange := strings.Cut(text, ".."); isRange {
		if span.Period.From, err = model.ParseDate(first); err == nil {
			span.Period.To, err = model.ParseDate(last)
		}
	} else if found := fiscalName.FindStringSubmatch(text); found != nil {
		year, _ := strconv.Atoi(found[1])
		start, months := model.Date(year*10000+int(firstMonth)*100+1), 12
		if span.Name = "FY" + found[1]; found[2] != "" {
			start, months, span.Name = addMonths(start, 3*int(found[2][0]-'1')), 3, span.Name+"-Q"+found[2]
		}
		span.Period = model.Period{From: start, To: addMonths(start, months).AddDays(-1)}
	} else if span.Period, err = model.ParseMonth(text); err != nil {
		err = fmt.Errorf("%w, a fiscal quarter or year such as FY2026-Q1 or FY2026, or two dates such as 2026-03-01..2026-03-15", err)
	}
	switch p := span.Period; {
	case err != nil:
		return Span{}, err
	case p.To < p.From:
		return Span{}, fmt.Errorf("the period %s ends before it starts", text)
	case p.From < 19000101 || p.To > 99981231:
		return Span{}, fmt.Errorf("the period %s is outside the years 1900 to 9998", text)
	case p.To >= addMonths(model.MonthOf(p.From).From, maxMonths):
		return Span{}, fmt.Errorf("the period %s reaches into more than %d months; ask for it in parts", text, maxMonths)
	}
	return span, nil
}

func addMonths(first model.Date, n int) model.Date {
	return model.DateOf(first.In(time.UTC).AddDate(0, n, 0))
}

// Month returns the span of the month that holds a day.
func Month(day model.Date) Span { return Span{model.MonthOf(day), model.MonthName(day)} }

// Pieces cuts the span at the ends of months.
func (s Span) Pieces() (pieces []model.Period) {
	for day := s.Period.From; day <= s.Period.To; day = addMonths(model.MonthOf(day).From, 1) {
		pieces = append(pieces, model.Period{From: day, To: min(s.Period.To, model.MonthOf(day).To)})
	}
	return pieces
}

// WholeMonths reports whether the span starts and ends with months.
func (s Span) WholeMonths() bool {
	return s.Period.From == model.MonthOf(s.Period.From).From && s.Period.To == model.MonthOf(s.Period.To).To
}

// Before returns the span that ends on the eve of this one: as many months if it is whole months, and else as many days.
func (s Span) Before() Span {
	p := model.Period{From: addMonths(s.Period.From, -len(s.Pieces())), To: s.Period.From.AddDays(-1)}
	if !s.WholeMonths() {
		days := s.Period.To.In(time.UTC).Sub(s.Period.From.In(time.UTC)) / (24 * time.Hour)
		p.From = p.To.AddDays(-int(days))
	}
	if p == model.MonthOf(p.From) {
		return Month(p.From)
	}
	return Span{p, p.From.String() + ".." + p.To.String()}
}
