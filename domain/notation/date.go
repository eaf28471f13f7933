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

	clockSuffix = regexp.MustCompile(`(?i)(?:[ T]|日 ?)(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([AP]M)? ?(Z|[+-]\d\d:?\d\d)?$`)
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
	if err != nil || moment.IsZero() {
		return 0, err
	}
	return model.DateOf(moment), nil
}

// ReadTime reads a date as ReadDate does, with an optional time of day, or YYYYMMDDHHMMSS. It returns it in the zone.
func ReadTime(text string, order DateOrder, zone *time.Location) (time.Time, error) {
	moment, err := readTime(norm.NFKC.String(text), order, zone)
	if err != nil {
		return moment, fmt.Errorf("%q %w", text, err)
	}
	return moment, nil
}

func readTime(text string, order DateOrder, zone *time.Location) (time.Time, error) {
	if strings.Trim(text, "0-/.: ") == "" {
		return time.Time{}, nil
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
		if hour > 24 || minute > 59 || second > 60 {
			return time.Time{}, errDate
		}
		if m[4] != "" {
			if hour %= 12; strings.EqualFold(m[4], "PM") {
				hour += 12
			}
		}
		clock = time.Duration(hour*3600+minute*60+second) * time.Second
		if offset, err := time.Parse("Z0700", strings.ToUpper(strings.ReplaceAll(m[5], ":", ""))); err == nil {
			_, seconds := offset.Zone()
			in = time.FixedZone("", seconds)
		}
		text = strings.TrimSpace(text[:len(text)-len(m[0])])
	}
	date, err := readDay(weekday.ReplaceAllString(text, ""), order)
	if err != nil {
		return time.Time{}, err
	}
	year, month, day := date.In(time.UTC).Date()
	return time.Date(year, month, day, 0, 0, int(clock.Seconds()), 0, in).In(zone), nil
}

func compactTime(text string, zone *time.Location) (time.Time, error) {
	if len(text) == 5 {
		return time.Time{}, errors.New("looks like a spreadsheet's day number; give the column a date format and save it again")
	}
	const layout = "20060102150405"
	if len(text) != 8 && len(text) != len(layout) {
		return time.Time{}, errDate
	}
	moment, err := time.ParseInLocation(layout[:len(text)], text, zone)
	if err != nil {
		return moment, errDate
	}
	return moment, nil
}

func readDay(text string, order DateOrder) (model.Date, error) {
	m := threeParts.FindStringSubmatch(text)
	if m == nil {
		for _, layout := range namedMonths {
			if t, err := time.Parse(layout, text); err == nil {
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
		return 0, errors.New("has no four-digit year and no era")
	default:
		first, second := year, month
		year = day
		// Dots are the European and SAP form, which always has the day first.
		if separator == "." || first > 12 || first == second {
			order = cmp.Or(order, DayFirst)
		} else if second > 12 {
			order = cmp.Or(order, MonthFirst)
		}
		switch order {
		case DayFirst:
			day, month = first, second
		case MonthFirst:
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
