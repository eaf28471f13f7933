// Package notation reads numbers, dates and keys as people and programs write them. Where a spelling has two readings
// it returns an error that says so, and never guesses.
package notation

import (
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// A Number is exact: Units divided by ten to the power of Scale.
type Number struct {
	Units int64
	Scale int32
}

const maxDigits = 18

var (
	errTooLong = errors.New("has more than 18 digits")
	errNumber  = errors.New("is not a number")
	// The marks of a sign, a currency and a thousands gap, in one spelling each.
	numberMarks = strings.NewReplacer("−", "-", "▲", "-", "△", "-", "¥", "", "\\", "", "円", "", " ", "'", "’", "'")
)

// ReadNumber reads a number with thousands separators, a decimal point or comma, any width, and a sign before, behind
// or as brackets. Mark is the source's decimal mark, or 0 if it has declared none; then places, the decimal places
// that the value may have, settles "1,234" where it can.
func ReadNumber(text string, mark byte, places int32) (Number, error) {
	if n, ok := digits(text); ok {
		return Number{n, 0}, nil
	}
	n, err := readNumber(text, mark, places)
	if err != nil {
		return n, fmt.Errorf("%q %w", text, err)
	}
	return n, nil
}

func readNumber(text string, mark byte, places int32) (Number, error) {
	if strings.ContainsFunc(text, func(r rune) bool { return r < '+' || r > '9' }) {
		if excelExponent.MatchString(text) {
			return Number{}, errExponent
		}
		text = strings.Trim(numberMarks.Replace(norm.NFKC.String(text)), "'")
	}
	text, negative := cutSign(text)
	mark, err := decimalMark(text, mark, places)
	if err != nil {
		return Number{}, err
	}
	whole, fraction, _ := strings.Cut(text, string(mark))
	if whole, err = ungroup(whole); err != nil || whole == "" && fraction == "" {
		return Number{}, errNumber
	}
	fraction = strings.TrimRight(fraction, "0")
	all := strings.TrimLeft(whole+fraction, "0")
	if strings.Trim(all, "0123456789") != "" {
		return Number{}, errNumber
	}
	if len(all) > maxDigits {
		return Number{}, errTooLong
	}
	units, _ := digits(all)
	if negative {
		units = -units
	}
	return Number{units, int32(len(fraction))}, nil
}

func cutSign(text string) (string, bool) {
	if len(text) < 2 {
		return text, false
	}
	switch first, last := text[0], text[len(text)-1]; {
	case first == '(' && last == ')':
		return text[1 : len(text)-1], true
	case first == '-' || first == '+':
		return strings.TrimLeft(text[1:], "'"), first == '-'
	case last == '-' || last == '+':
		return strings.TrimRight(text[:len(text)-1], "'"), last == '-'
	}
	return text, false
}

// decimalMark returns the character that is the decimal mark in text.
func decimalMark(text string, declared byte, places int32) (byte, error) {
	last := strings.LastIndexAny(text, ".,")
	if last < 0 {
		return '.', nil
	}
	mark, other := text[last], byte('.')
	if mark == '.' {
		other = ','
	}
	if strings.IndexByte(text, mark) < last {
		return other, nil
	}
	couldGroup := len(text)-last == 4 && last >= 1 && last <= 3 && text[0] != '0' && strings.IndexByte(text, other) < 0
	switch {
	case !couldGroup:
		return mark, nil
	case declared != 0:
		return declared, nil
	case mark == ',' && places < 3, mark == '.' && places >= 3:
		return '.', nil
	}
	return 0, errors.New("could have a thousands separator or a decimal mark; set the feed's decimal_mark")
}

// ungroup removes thousands separators, which must stand between groups of three digits.
func ungroup(whole string) (string, error) {
	first := strings.IndexAny(whole, ".,'")
	if first < 0 {
		return whole, nil
	}
	groups := strings.Split(whole, whole[first:first+1])
	for i, group := range groups {
		if len(group) != 3 && (i > 0 || group == "" || len(group) > 3) {
			return "", errNumber
		}
	}
	return strings.Join(groups, ""), nil
}

// digits reads text that is nothing but a few digits.
func digits(text string) (n int64, ok bool) {
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + int64(digit)
	}
	return n, text != "" && len(text) <= maxDigits
}

var powers = [maxDigits + 1]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// At returns the number in units of the given decimal place. It never rounds.
func (n Number) At(places int32) (int64, error) {
	if n.Scale <= places {
		scaled, err := n.Times(Number{Units: powers[places-n.Scale]})
		return scaled.Units, err
	}
	if n.Scale-places > maxDigits || n.Units%powers[n.Scale-places] != 0 {
		return 0, fmt.Errorf("%s has more than %d decimal places; raise the attribute's scale if that is right", n, places)
	}
	return n.Units / powers[n.Scale-places], nil
}

// Times returns the exact product.
func (n Number) Times(m Number) (Number, error) {
	high, low := bits.Mul64(uint64(max(n.Units, -n.Units)), uint64(max(m.Units, -m.Units)))
	if high != 0 || low >= uint64(powers[maxDigits]) {
		return Number{}, fmt.Errorf("%s is too large: with its decimal places it %w", n, errTooLong)
	}
	return Number{n.Units * m.Units, n.Scale + m.Scale}, nil
}

// Per returns the quotient, which must be exact at the given decimal place.
func (n Number) Per(m Number, places int32) (Number, error) {
	units, err := n.At(min(places+m.Scale, maxDigits))
	if err != nil || m.Units == 0 || units%m.Units != 0 || places+m.Scale > maxDigits {
		return Number{}, fmt.Errorf("%s divided by %s is not exact to %d decimal places", n, m, places)
	}
	return Number{units / m.Units, places}, nil
}

// String returns the canonical form: no leading or trailing zeros.
func (n Number) String() string {
	for n.Scale > 0 && n.Units%10 == 0 {
		n.Units, n.Scale = n.Units/10, n.Scale-1
	}
	if n.Scale == 0 {
		return strconv.FormatInt(n.Units, 10)
	}
	text := fmt.Sprintf("%0*d", n.Scale+1, max(n.Units, -n.Units))
	point := len(text) - int(n.Scale)
	text = text[:point] + "." + text[point:]
	if n.Units < 0 {
		return "-" + text
	}
	return text
}
