package writeoff_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
)

func TestSpansAndThoseBeforeThem(t *testing.T) {
	for text, want := range map[string]string{
		"2026-03":                "2026-03-01 2026-03-31 after 2026-02",
		"FY2025":                 "2025-04-01 2026-03-31 after 2024-04-01..2025-03-31",
		"fy2025-q4":              "2026-01-01 2026-03-31 after 2025-10-01..2025-12-31",
		"2024-03-01..2024-03-10": "2024-03-01 2024-03-10 after 2024-02-20..2024-02-29",
		"2026-03-01..2026-04-30": "2026-03-01 2026-04-30 after 2026-01-01..2026-02-28",
		"2026-03-02..2026-03-01": "ends before it starts",
		"2020-01-01..2026-01-01": "more than 24 months",
		"FY2026-Q5":              "not a month written as YYYY-MM",
		"0000":                   "outside the years",
	} {
		span, err := writeoff.ParseSpan(text, time.April)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%s %s after %s", span.Period.From, span.Period.To, span.Before().Name)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestOutliersStandOutFromTheirOwnBottler(t *testing.T) {
	for name, c := range map[string]struct{ east, want string }{
		"one far above":            {"90 100 110 95 105 120 80 5000", "[7 5000 100]"},
		"two that would mask":      {"90 100 110 95 105 120 80 85 9000 5000", "[8 9000 100 9 5000 100]"},
		"a wide spread":            {"10 30 100 300 1000 3000 10000 30000", "[]"},
		"mostly equal":             {"100 100 100 100 100 100 100 900", "[7 900 100]"},
		"all equal":                {"100 100 100 100 100 100 100 100", "[]"},
		"too few with any amount":  {"90 100 110 95 105 0 -20 5000", "[]"},
		"far below is not flagged": {"90 100 110 95 105 120 80 1", "[]"},
	} {
		var r writeoff.Report
		for bottler, amounts := range map[string]string{"east": c.east, "north": "5000 5100 4900 5000 5200 4800 5050 4950"} {
			for i, amount := range strings.Fields(amounts) {
				r.Add(lineToSum(writeoff.Valued, "expired", amount, writeoff.Booking{Scope: model.Scope{Bottler: bottler}, Route: &writeoff.Party{ID: fmt.Sprint(i)}}))
			}
		}
		var got []string
		for _, o := range r.Outliers() {
			got = append(got, o.Party.ID, o.Amount.String(), o.Median.String())
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}
