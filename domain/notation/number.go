// Package notation reads numbers, dates and keys as people and programs write them. Where a spelling has two readings
// it returns an error that says so, and never guesses.
package notation

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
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
	errMark    = errors.New("could have a thousands separator or a decimal mark; set the feed's decimal_mark")
	// The marks of a sign and of a thousands gap, in one spelling each. CP932 has the yen sign in the backslash's place.
	numberMarks = strings.NewReplacer("−", "-", "▲", "-", "△", "-", "\\", "¥", " ", "'", "\u00a0", "'", "\u202f", "'", "\u2009", "'", "’", "'")
	yen         = regexp.MustCompile(`^([-+(]?)'*¥?'*(.*?)'*円?'*([-+)]?)$`)
	scientific  = regexp.MustCompile(`^(\d)(?:[.,](\d+))?[Ee]([-+]\d\d?)$`)
)

// ReadNumber reads a number with thousands separators, a decimal point or comma, any width, a yen sign, and a sign
// before, behind or as brackets. Mark is the source's decimal mark, or 0 if it has declared none; then places, the
// decimal places that the value may have, settles "1,234" where it can.
func ReadNumber(text string, mark byte, places int32) (Number, error) {
	if n, ok := digits(text); ok {
		return Number{n, 0}, nil
	}
	figure, negative := unsigned(text)
	n, err := readFigure(figure, mark, places)
	if err != nil {
		return Number{}, fmt.Errorf("%q %w", text, err)
	}
	if negative {
		n.Units = -n.Units
	}
	return n, nil
}

// MarkOf returns the decimal mark with which ReadNumber reads text, or 0 if that takes none, and whether text itself
// proves it: "2,5" and "1.000.000" prove the comma, and "1.234" proves nothing.
func MarkOf(text string, declared byte, places int32) (mark byte, proved bool) {
	if Unmarked(text) {
		return 0, false
	}
	figure, _ := unsigned(text)
	if _, err := readFigure(figure, declared, places); err != nil || !strings.ContainsAny(figure, ".,") {
		return 0, false
	}
	if mark = evidentMark(figure); mark != 0 {
		return mark, true
	}
	return cmp.Or(declared, '.'), false
}

// Unmarked reports whether text has only digits and minus signs, and so shows nothing of its source's decimal mark.
func Unmarked(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 && text[i] != '-' {
			return false
		}
	}
	return true
}

// unsigned returns a number's digits and marks, and whether it is negative.
func unsigned(text string) (string, bool) {
	if strings.ContainsFunc(text, func(r rune) bool { return r < '+' || r > '9' }) {
		text = yen.ReplaceAllString(strings.Trim(numberMarks.Replace(width.Fold.String(text)), "'"), "$1$2$3")
	}
	return cutSign(text)
}

func readFigure(figure string, declared byte, places int32) (Number, error) {
	if strings.ContainsAny(figure, "Ee") {
		return readScientific(figure)
	}
	mark := cmp.Or(evidentMark(figure), declared)
	if mark == 0 {
		// The point is the usual mark, so it is assumed unless the comma would give a likelier number of decimals.
		if mark = '.'; strings.Contains(figure, ",") == (places >= 3) {
			return Number{}, errMark
		}
	}
	whole, fraction, _ := strings.Cut(figure, string(mark))
	whole, ok := ungroup(whole)
	if !ok || whole == "" && fraction == "" {
		return Number{}, errNumber
	}
	return fromDigits(whole, fraction)
}

// readScientific reads only a number whose every whole digit is written out: 2.40E+01, but not 4.59999E+12.
func readScientific(figure string) (Number, error) {
	m := scientific.FindStringSubmatch(figure)
	if m == nil {
		return Number{}, errNumber
	}
	all, exponent := m[1]+m[2], atoi(m[3])
	switch {
	case exponent >= len(all):
		return Number{}, errExponent
	case exponent < 0:
		return fromDigits("", strings.Repeat("0", -exponent-1)+all)
	}
	return fromDigits(all[:exponent+1], all[exponent+1:])
}

func fromDigits(whole, fraction string) (Number, error) {
	fraction = strings.TrimRight(fraction, "0")
	all := strings.TrimLeft(whole+fraction, "0")
	if strings.Trim(all, "0123456789") != "" {
		return Number{}, errNumber
	}
	if max(len(all), len(fraction)) > maxDigits {
		return Number{}, errTooLong
	}
	units, _ := digits(all)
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
		return text[1:], first == '-'
	case last == '-' || last == '+':
		return text[:len(text)-1], last == '-'
	}
	return text, false
}

// evidentMark returns the decimal mark of a figure, or 0 if it is like "1,234", which reads both ways.
func evidentMark(figure string) byte {
	last := strings.LastIndexAny(figure, ".,")
	if last < 0 {
		return '.'
	}
	mark, other := figure[last], byte('.')
	if mark == '.' {
		other = ','
	}
	if strings.IndexByte(figure, mark) < last {
		return other
	}
	if _, plain := digits(figure[:last]); plain && last <= 3 && figure[0] != '0' {
		if _, plain = digits(figure[last+1:]); plain && len(figure)-last == 4 {
			return 0
		}
	}
	return mark
}

// ungroup removes thousands separators, which must stand between groups of three digits.
func ungroup(whole string) (string, bool) {
	first := strings.IndexAny(whole, ".,'")
	if first < 0 {
		return whole, true
	}
	groups := strings.Split(whole, whole[first:first+1])
	for i, group := range groups {
		if len(group) != 3 && (i > 0 || group == "" || len(group) > 3) {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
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
