package sample

import (
	"slices"
	"time"
)

// month is the period that the truth reports.
const month = "2026-03"

// day counts from the first of month.
type day int

const (
	mastersExtracted day = -5
	sheetsSaved      day = -4
	deltasSent       day = 9
	costsExtracted   day = 15
	monthEnd         day = 30

	codesStart day = -334 // 2025-04-01
	yearStart  day = -59

	endOfTime day = 2_912_383 // 9999-12-31
)

func (d day) time() time.Time { return time.Date(2026, time.March, 1+int(d), 0, 0, 0, 0, time.UTC) }
func (d day) compact() string { return d.time().Format("20060102") }
func (d day) iso() string     { return d.time().Format(time.DateOnly) }
func (d day) inMonth() bool   { return 0 <= d && d <= monthEnd }

// holidays are Japan's, from the sample's first day to the end of 2026.
var holidays = []string{
	"20260320", "20260429", "20260503", "20260504", "20260505", "20260506", "20260720", "20260811", "20260921", "20260922", "20260923",
	"20261012", "20261103", "20261123",
}

func (d day) holiday() bool { return slices.Contains(holidays, d.compact()) }

// calendar holds the days with movements. Most lie in month, however few they are.
type calendar struct {
	first, last day
	// changeover is the day from which the host's reused codes name their new products.
	changeover day
}

func newCalendar(days int) calendar {
	first := max(mastersExtracted, day(-days/4))
	return calendar{first: first, last: first + day(days-1), changeover: min(14, first+day(days/2))}
}
