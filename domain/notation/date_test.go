package notation_test

import (
	"fmt"
	"testing"
	"time"

	"golang.org/x/text/width"
	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
)

var tokyo = time.FixedZone("JST", 9*3600)

func TestReadDate(t *testing.T) {
	for want, texts := range map[string][]string{
		"2026-03-01": {
			"20260301", "20260301.0", "20,260,301", "'20260301", "2026-03-01", "2026/3/1", "2026.3.1", "２０２６／３／１", "2026年3月1日", "2026年 3月 1日",
			"2026年3月1日（日）", "2026/3/1(日) 9:30", "R8.3.1", "R08/03/01", "r8-3-1", "令和8年3月1日", "㋿8年3月1日", "01.03.2026", "1 Mar 2026", "1-MAR-2026",
			"March 1, 2026", "2026/3/1 0:00", "2026-03-01T23:59:59.999", "2026-02-28T15:00:00Z", "2026-02-28 10:00:00-05", "2026-03-01T23:00+09:00",
			"20260301235959", "202603012359",
		},
		"2019-05-01":  {"令和元年5月1日", "R1.5.1"},
		"2019-04-30":  {"H31.4.30", "平成31年4月30日", "30/04/2019", "4/30/2019"},
		"1989-01-07":  {"S64.1.7", "昭和64年1月7日"},
		"2026-03-03":  {"3/3/2026"},
		"9999-12-31":  {"99991231", "31.12.9999", "9999-12-31T23:59:59Z", "99991231240000"},
		"0001-01-01":  {"00010101", "0001-01-01", "0001-01-01T00:00:00+14:00"},
		"":            {"0", "00000000", "0000-00-00", "00.00.0000", "0000-00-00 00:00:00", "-", "／／", "００００００００"},
		"!date_order": {"01/03/2026", "1-3-2026"},
		"!four-digit": {"26/3/1", "1/3/26", "3月1日", "3/1", "1-Mar", "1-Mar-26", "260301"},
		"!day number": {"46082", "46082.0"},
		"!not a date": {"20260230", "2026-13-01", "2025/2/29", "1900/1/0", "X8.3.1", "R0.3.1", "2026-03", "2026030", "today", "2026-03-01 25:00", "2026-03-01 13:00 AM", "2026-03-01T10:00+99:00", "20260301250000"},
	} {
		for _, text := range texts {
			date, err := notation.ReadDate(text, "", tokyo)
			expect(t, text, date, err, want)
		}
	}
	date, err := notation.ReadDate("0001-01-01", "", time.UTC)
	expect(t, "the first day in UTC", date, err, "0001-01-01")
}

func TestDateOrder(t *testing.T) {
	for text, wants := range map[string][2]string{
		"01/03/2026": {"2026-03-01", "2026-01-03"},
		"2026/01/03": {"2026-01-03", "2026-01-03"},
		"13/03/2026": {"2026-03-13", "!when read as month_first"},
		"03/13/2026": {"!when read as day_first", "2026-03-13"},
	} {
		for i, order := range []notation.DateOrder{notation.DayFirst, notation.MonthFirst} {
			date, err := notation.ReadDate(text, order, tokyo)
			expect(t, text, date, err, wants[i])
		}
	}
}

func TestReadTime(t *testing.T) {
	for text, want := range map[string]string{
		"20260301093015": "03-01 09:30:15", "20260301240000": "03-02 00:00:00", "2026/3/1 12:05 AM": "03-01 00:05:00",
		"2026/3/1 12:05 pm": "03-01 12:05:00", "2026年3月1日 9:30": "03-01 09:30:00", "2026-03-01T00:00:00+0530": "03-01 03:30:00",
	} {
		moment, err := notation.ReadTime(text, "", tokyo)
		expect(t, text, moment.Format("01-02 15:04:05"), err, want)
	}
}

func TestEverySpellingGivesTheSameDate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		day := time.Date(2019, 5, rapid.IntRange(1, 15000).Draw(t, "day"), 0, 0, 0, 0, tokyo)
		layout := rapid.SampledFrom([]string{"20060102", time.RFC3339, "2006/1/2", "2006年1月2日", "02.01.2006", "2/1/2006", "1/2/2006", "R.1.2"}).Draw(t, "layout")
		text := day.Format(layout)
		if text[0] == 'R' {
			text = fmt.Sprint("R", day.Year()-2018, text[1:])
		}
		if rapid.Bool().Draw(t, "wide") {
			text = width.Widen.String(text)
		}
		ambiguous := (layout == "2/1/2006" || layout == "1/2/2006") && day.Day() <= 12 && day.Day() != int(day.Month())
		if date, err := notation.ReadDate(text, "", tokyo); ambiguous != (err != nil) || !ambiguous && date != model.DateOf(day) {
			t.Fatalf("%q gives %s, %v", text, date, err)
		}
	})
}

func FuzzReadDate(f *testing.F) {
	for _, seed := range []string{"令和元年5月1日", "9999-12-31T23:59:59Z", "1.3.2026 9:30 PM", "20260301240000", "1 Jan 0000"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		date, err := notation.ReadDate(text, notation.DayFirst, tokyo)
		if err != nil || date == 0 {
			return
		}
		if again, err := notation.ReadDate(date.String(), "", time.UTC); err != nil || again != date {
			t.Fatalf("%q gives %d, and then %d, %v", text, date, again, err)
		}
	})
}
