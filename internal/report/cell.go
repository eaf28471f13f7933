package report

import (
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"golang.org/x/text/width"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A format says what a cell holds and how that is shown.
type format uint8

const (
	asText format = iota
	// asProse is text that wraps.
	asProse
	// asSerial is a number that names something, so it has no separators.
	asSerial
	asCount
	// asMeasure is a quantity that is not whole.
	asMeasure
	asPrice
	asAmount
	asDate
	asTime
	// asFlag is 1 for true and 0 for false.
	asFlag
	formats
)

func (f format) isText() bool { return f == asText || f == asProse }

// A cell holds text or, in any other format, a number in decimal digits; never a float and never a formula. It is
// empty if its value is.
type cell struct {
	value  string
	format format
	look   look
}

func text(value string) cell  { return cell{value: value, format: asText} }
func prose(value string) cell { return cell{value: value, format: asProse} }

func serial[N ~int64](n N) cell { return cell{value: digits(n), format: asSerial} }
func count(n int64) cell        { return cell{value: digits(n), format: asCount} }

func number(n decimal.Decimal, f format) cell {
	// The library would format even a small whole number as a big one, which takes several times as long.
	if n.Exponent() == 0 && n.NumDigits() <= 18 {
		return cell{value: digits(n.CoefficientInt64()), format: f}
	}
	c := cell{value: n.String(), format: f}
	if f == asCount && strings.Contains(c.value, ".") {
		c.format = asMeasure
	}
	return c
}

func amount(n decimal.Decimal) cell { return number(n, asAmount) }

func optional(n decimal.NullDecimal, f format) cell {
	if !n.Valid {
		return cell{format: f}
	}
	return number(n.Decimal, f)
}

const (
	secondsPerDay = 24 * 60 * 60
	// unixEpoch is 1970-01-01 as Excel counts days, which it does rightly from firstExcelDate on.
	unixEpoch                 = 25569
	firstExcelDate model.Date = 19000301
)

func date(d model.Date) cell {
	if d == 0 {
		return cell{format: asDate}
	}
	if d < firstExcelDate {
		return text(d.String())
	}
	return cell{value: digits(d.In(time.UTC).Unix()/secondsPerDay + unixEpoch), format: asDate}
}

// moment holds the time on the clock of t's zone, because Excel knows no zones.
func moment(t time.Time) cell {
	if model.DateOf(t) < firstExcelDate {
		return cell{}
	}
	_, offset := t.Zone()
	seconds := decimal.NewFromInt(t.Unix() + int64(offset) + unixEpoch*secondsPerDay)
	// Rounding up keeps a program that cuts fractions off from showing the second before.
	return number(seconds.Div(decimal.NewFromInt(secondsPerDay)).RoundCeil(8), asTime)
}

func (c cell) in(l look) cell {
	c.look = l
	return c
}

// dressed gives a look to a row's cells. A warning stays one.
func dressed(l look, cells []cell) []cell {
	for i := range cells {
		switch {
		case cells[i].look == body:
			cells[i].look = l
		case cells[i].look == warning && l == total:
			cells[i].look = totalWarning
		}
	}
	return cells
}

// width returns about how many digits' room the cell takes when amounts have so many decimals.
func (c cell) width(decimals int) int {
	switch c.format {
	case asText, asProse:
		return textWidth(c.value)
	case asDate:
		return len(time.DateOnly) + 2
	case asTime:
		return len(time.DateTime) + 1
	}
	whole, fraction, _ := strings.Cut(c.value, ".")
	places := len(fraction)
	switch c.format {
	case asAmount:
		places = decimals
	case asPrice:
		places = max(places, 2)
	}
	// Beside the digits and separators there are the point, the margin, and the Japanese minus sign, which is wide.
	return len(whole) + len(whole)/3 + places + 2
}

// textWidth counts a wide character as two, and so an ambiguous one, which Japanese fonts draw wide.
func textWidth(text string) int {
	n := 0
	for _, r := range text {
		n++
		if r < 0x80 {
			continue
		}
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth || kind == width.EastAsianAmbiguous {
			n++
		}
	}
	return n
}

func digits[N ~int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// flagged draws the eye to a number that should be zero and is not.
func flagged(c cell) cell {
	if c.value != "0" && c.value != "" {
		c.look = warning
	}
	return c
}
