package notation

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A DateOrder says how a source writes a date whose year comes last.
type DateOrder string

// The orders that a source can declare.
const (
	DayFirst   DateOrder = "day_first"
	MonthFirst DateOrder = "month_first"
)

var (
	errDate = errors.New("is not a date")
	errYear = errors.New("has no four-digit year and no era; give the column a format such as yyyy/mm/dd and save it again")

	clockSuffix = regexp.MustCompile(`(?i)(?:[ T]|日 ?)(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([AP]M)? ?(Z|[+-]\d\d(?::?\d\d)?)?$`)
	// Excel's short formats: 3月1日, 3/1, 1-Mar and 1-Mar-26.
	shortOfYear = regexp.MustCompile(`^(?:\d\d?[月/]\d\d?日?|\d\d?-[A-Za-z]{3}(?:-\d\d)?|\d{6})$`)
	weekday     = regexp.MustCompile(` ?\([月火水木金土日]\)$`)
	threeParts  = regexp.MustCompile(`^(\pL*?)\.? ?(\d{1,4}|元) ?([-/.年]) ?(\d{1,2}) ?[-/.月] ?(\d{1,4})日?$`)
	namedMonths = []string{"2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "Monday, January 2, 2006"}

	// The year before each era's first.
	eras = map[string]int{"M": 1867, "明治": 1867, "T": 1911, "大正": 1911, "S": 1925, "昭和": 1925, "昭": 1925,
		"H": 1988, "平成": 1988, "平": 1988, "R": 2018, "令和": 2018, "令": 2018}
)

// ReadDate reads 20260301, 2026-03-01, 2026/3/1, 2026年3月1日, R8.3.1, 令和8年3月1日, 01.03.2026 and 1 Mar 2026, in any
// width. Zeros are no date. A time of day may follow; one with an offset is moved to the zone first.
func ReadDate(text string, order DateOrder, zone *time.Location) (model.Date, error) {
	if n, ok := digits(text); ok && (len(text) == 8 || n == 0) {
		if date, valid := model.NewDate(int(n/10000), int(n/100%100), int(n%100)); valid || n == 0 {
			return date, nil
		}
	}
	moment, err := ReadTime(text, order, zone)
	// The first day of the year 1, which databases write for "always", is a date even where it is Go's zero time.
	if err != nil || moment.IsZero() && isBlankDate(norm.NFKC.String(text)) {
		return 0, err
	}
	return model.DateOf(moment), nil
}

// ReadTime reads a date as ReadDate does, with an optional time of day, or YYYYMMDDHHMM[SS]. It returns it in the zone.
func ReadTime(text string, order DateOrder, zone *time.Location) (time.Time, error) {
	if moment, ok := isoTime(text, zone); ok {
		return moment, nil
	}
	moment, err := readTime(norm.NFKC.String(text), order, zone)
	if err != nil {
		return moment, fmt.Errorf("%q %w", text, err)
	}
	return moment, nil
}

// isoTime reads what programs write, 2026-03-01 23:59:58 and RFC 3339, but for the dates that stand for open ends.
func isoTime(text string, zone *time.Location) (time.Time, bool) {
	if len(text) < len(time.DateTime) || text[13] != ':' {
		return time.Time{}, false
	}
	if text[10] == ' ' {
		text = text[:10] + "T" + text[11:]
	}
	local := len(text) == len(time.DateTime)
	if local {
		text += "Z"
	}
	moment, err := time.ParseInLocation(time.RFC3339, text, zone)
	year, month, day := moment.Date()
	if local {
		hour, minute, second := moment.Clock()
		moment = time.Date(year, month, day, hour, minute, second, 0, zone)
	}
	return moment.Truncate(time.Second).In(zone), err == nil && year > 1 && year < 9999
}

func isBlankDate(text string) bool { return strings.Trim(text, "0-/.: ") == "" }

func readTime(text string, order DateOrder, zone *time.Location) (time.Time, error) {
	if isBlankDate(text) {
		return time.Time{}, nil
	}
	if text = unformat(text); shortOfYear.MatchString(text) {
		return time.Time{}, errYear
	}
	if _, ok := digits(text); ok {
		return compactTime(text, zone)
	}
	var clock time.Duration
	in := zone
	if strings.Contains(text, ":") {
		m := clockSuffix.FindStringSubmatch(text)
		if m == nil {
			return time.Time{}, errDate
		}
		hour, minute, second := atoi(m[1]), atoi(m[2]), atoi(m[3])
		if hour > 24 || hour > 12 && m[4] != "" || minute > 59 || second > 60 {
			return time.Time{}, errDate
		}
		if m[4] != "" {
			if hour %= 12; strings.EqualFold(m[4], "PM") {
				hour += 12
			}
		}
		clock = time.Duration(hour*3600+minute*60+second) * time.Second
		if m[5] != "" {
			written := strings.ToUpper(strings.ReplaceAll(m[5], ":", ""))
			offset, err := time.Parse("Z0700"[:max(len(written), 3)], written)
			if err != nil {
				return time.Time{}, errDate
			}
			_, seconds := offset.Zone()
			in = time.FixedZone("", seconds)
		}
		text = strings.TrimSpace(text[:len(text)-len(m[0])])
	}
	date, err := readDay(weekday.ReplaceAllString(text, ""), order)
	if err != nil {
		return time.Time{}, err
	}
	return at(date, clock, in, zone), nil
}

// at moves a time of day from one zone to another. The first and the last date stand for open ends, and stay as they are.
func at(date model.Date, clock time.Duration, from, to *time.Location) time.Time {
	year, month, day := date.In(time.UTC).Date()
	if year == 1 || year == 9999 {
		return date.In(to)
	}
	return time.Date(year, month, day, 0, 0, int(clock.Seconds()), 0, from).In(to)
}

func compactTime(text string, zone *time.Location) (time.Time, error) {
	if len(text) == 5 {
		return time.Time{}, errors.New("looks like a spreadsheet's day number; give the column a date format and save it again")
	}
	if len(text) != 8 && len(text) != 12 && len(text) != 14 {
		return time.Time{}, errDate
	}
	text += "000000"
	date, ok := model.NewDate(atoi(text[:4]), atoi(text[4:6]), atoi(text[6:8]))
	hour, minute, second := atoi(text[8:10]), atoi(text[10:12]), atoi(text[12:14])
	// SAP ends a day at 240000.
	if !ok || hour > 23 && text[8:14] != "240000" || minute > 59 || second > 59 {
		return time.Time{}, errDate
	}
	return at(date, time.Duration(hour*3600+minute*60+second)*time.Second, zone, zone), nil
}

func readDay(text string, order DateOrder) (model.Date, error) {
	m := threeParts.FindStringSubmatch(text)
	if m == nil {
		for _, layout := range namedMonths {
			if t, err := time.Parse(layout, text); err == nil && t.Year() > 0 {
				return model.DateOf(t), nil
			}
		}
		return 0, errDate
	}
	era, separator := strings.ToUpper(m[1]), m[3]
	year, month, day := atoi(m[2]), atoi(m[4]), atoi(m[5])
	switch {
	case era != "":
		if m[2] == "元" {
			year = 1
		}
		if eras[era] == 0 || year < 1 || year > 64 {
			return 0, errDate
		}
		year += eras[era]
	case len(m[2]) == 4:
	case len(m[5]) != 4:
		return 0, errYear
	default:
		first, second := year, month
		year = day
		// Dots are the European and SAP form, which has the day first.
		if separator == "." || first > 12 || first == second {
			order = cmp.Or(order, DayFirst)
		} else if second > 12 {
			order = cmp.Or(order, MonthFirst)
		}
		switch {
		case order == DayFirst && second > 12 && first <= 12, order == MonthFirst && first > 12 && second <= 12:
			return 0, fmt.Errorf("is not a date when read as %s; write it as 2026-03-31, or correct the feed's date_order", order)
		case order == DayFirst:
			day, month = first, second
		case order == MonthFirst:
			day, month = second, first
		default:
			return 0, errors.New("could have the day or the month first; set the feed's date_order")
		}
	}
	date, ok := model.NewDate(year, month, day)
	if !ok {
		return 0, errDate
	}
	return date, nil
}

func atoi(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
