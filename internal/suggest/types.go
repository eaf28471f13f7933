package suggest

import (
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
)

// A locale is how a sample writes numbers and dates, as far as it proves it.
type locale struct {
	mark  byte
	order notation.DateOrder
}

const (
	maxScale = 9
	// Whole numbers of one length, and this long, are codes.
	codeLength = 8
)

func findLocale(columns []*column) (l locale) {
	var orders []notation.DateOrder
	for _, c := range columns {
		if c.written && !namedLike(c, identifiers) && c.all(func(value string) bool { _, err := notation.ReadNumber(value, '.', 0); return err == nil }) {
			for _, value := range c.filled {
				// Beside decimal points, "1,2" is likelier a list than a number.
				if mark, proved := notation.MarkOf(value, '.', 0); proved && l.mark != '.' {
					l.mark = mark
				}
			}
		}
		if dayFirst, monthFirst := c.isDate(notation.DayFirst), c.isDate(notation.MonthFirst); dayFirst && !monthFirst {
			orders = append(orders, notation.DayFirst)
		} else if monthFirst && !dayFirst {
			orders = append(orders, notation.MonthFirst)
		}
	}
	if len(slices.Compact(orders)) == 1 {
		l.order = orders[0]
	}
	return l
}

// isDate reports whether every value is a likely date or none, and some are dates.
func (c *column) isDate(order notation.DateOrder) bool {
	some := false
	return !namedLike(c, identifiers) && c.all(func(value string) bool {
		date, err := notation.ReadDate(value, order, time.UTC)
		some = some || date != 0
		return err == nil && (date == 0 || date == model.LastDate || date > 1900_00_00 && date < 2200_00_00)
	}) && some
}

// infer returns the type that all of a column's values have, and what a person should check.
func (l locale) infer(c *column) (a model.Attribute, check string) {
	switch {
	case len(c.filled) == 0:
		return model.Attribute{Type: model.TypeText}, "blank in the sample"
	case c.isList():
		return model.Attribute{Type: model.TypeList}, ""
	case c.isDate(l.order):
		if !c.all(func(value string) bool { return !strings.Contains(value, ":") && (len(value) < 12 || !isDigits(value)) }) {
			check = "a date keeps no time of day"
		}
		return model.Attribute{Type: model.TypeDate}, check
	case c.isDate(notation.DayFirst) || c.isDate(notation.MonthFirst):
		return model.Attribute{Type: model.TypeText}, "a date, once the feed has date_order: day_first or month_first"
	case c.all(func(value string) bool { _, err := notation.ReadFlag(value); return err == nil && !isDigits(value) }):
		return model.Attribute{Type: model.TypeFlag}, ""
	case !c.isCode():
		if a, check, ok := l.inferNumber(c); ok {
			return a, check
		}
	}
	return model.Attribute{Type: model.TypeText}, ""
}

// isCode reports whether a column's digits name something rather than count it.
func (c *column) isCode() bool {
	if namedLike(c, sums) || namedLike(c, counts) {
		return false
	}
	return namedLike(c, identifiers) || c.zeroFilled() ||
		c.all(func(value string) bool {
			return len(value) >= codeLength && len(value) == len(c.filled[0]) && isDigits(value)
		})
}

func (l locale) inferNumber(c *column) (a model.Attribute, check string, ok bool) {
	if a.Type = model.TypeNumber; namedLike(c, sums) {
		a.Type = model.TypeMoney
	}
	mark := l.mark
	if !c.written {
		mark = '.'
	}
	// The type's own scale comes first. With none, "1,234" is whole.
	for _, places := range []int32{a.Places(), 0, 3, 4, 5, 6, 7, 8, maxScale} {
		check = ""
		if c.all(func(value string) bool {
			n, err := notation.ReadNumber(value, mark, places)
			if err == nil {
				_, err = n.At(places)
			}
			read, proved := notation.MarkOf(value, mark, places)
			if read != 0 && !proved && mark == 0 && check == "" {
				check = value + " is read as " + n.String() + "; if that is wrong, set the feed's decimal_mark"
			}
			return err == nil && (!proved || read == mark)
		}) {
			if places != a.Places() {
				a.Scale = &places
			}
			return a, check, true
		}
	}
	return a, "", false
}

// findPlace returns the columns of a latitude and a longitude, if there are both and they are always set together.
func findPlace(columns []*column) []*column {
	var place []*column
	for _, names := range [][]string{{"lat", "latitude"}, {"lon", "lng", "long", "longitude"}} {
		i := slices.IndexFunc(columns, func(c *column) bool { return namedLike(c, names) })
		if i < 0 {
			return nil
		}
		place = append(place, columns[i])
	}
	for i, latitude := range place[0].values {
		if longitude := place[1].values[i]; latitude+longitude != "" {
			if _, err := notation.ReadCoordinates(latitude, longitude); err != nil {
				return nil
			}
		}
	}
	return place
}
