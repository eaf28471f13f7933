package notation_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"golang.org/x/text/width"
	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/domain/notation"
	"github.com/nayose-mdm/nayose/testenv"
)

func TestMain(m *testing.M) {
	testenv.Seed()
	os.Exit(m.Run())
}

// expect compares a result with want, which is the result itself or else "!" and a part of the error.
func expect(t *testing.T, input string, got any, err error, want string) {
	t.Helper()
	cause, fails := strings.CutPrefix(want, "!")
	if fails != (err != nil) || fails && !strings.Contains(err.Error(), cause) || !fails && fmt.Sprint(got) != want {
		t.Errorf("%q gives %v, %v; expected %s", input, got, err, want)
	}
}

func TestReadNumber(t *testing.T) {
	for want, texts := range map[string][]string{
		"0":           {"0", "000", "0.00", "-0", "0,000", ".0", "0.00E+00"},
		"1200":        {"1200", "0001200", "1,200", "1,200.00", "1.200,00", "1 200", "1\u00a0200", "1'200", "１，２００", "¥1,200", "\\1,200", "￥1,200", "1,200円", "1200 円", "+1200", "1200+", "1200.", "'1200", "1.200E+03"},
		"-1200.5":     {"-1200.5", "1200.50-", "1200,5-", "1200.5 -", "- 1200.5", "(1,200.5)", "（1,200.5）", "▲1,200.5", "△1200.5", "−1200.5", "－１２００．５", "-¥1,200.5", "¥-1,200.5", "(¥1,200.5)", "-1.2005E+03"},
		"1234567":     {"1,234,567", "1.234.567", "1 234 567", "1\u202f234\u202f567"},
		"1234.567":    {"1234.567", "1234,567", "1,234.567", "1.234,567", "1 234,567"},
		"0.125":       {"0.125", "0,125", ".125", "1.25E-01", "1,25e-1"},
		"!not a":      {"", "-", ".", "NaN", "inf", "n/a", "1,23,456", "12 34", "1.2.3", "1,,234", "--5", "-5-", "(-5)", "5%", "$5", "100円50", "1\\2", "10³", "①", "1/2", "0x10", "1e3", "about 5", "1.234,5.0", "1,abc"},
		"!rounded":    {"4.59999E+12", "4,59999E+12", "1E+03", "-1.2e+05", "４．５Ｅ＋１２"},
		"!18 digits":  {"1234567890123456789", "0.0000000000000000001", "1E-99"},
		"!decimal_ma": {"1.200", "12.500-"},
	} {
		for _, text := range texts {
			n, err := notation.ReadNumber(text, 0, 2)
			expect(t, text, n, err, want)
		}
	}
}

func TestNumbersThatReadBothWays(t *testing.T) {
	for _, c := range []struct {
		text   string
		mark   byte
		places int32
		want   string
	}{
		{"6.000", 0, 3, "6"}, {"6,000", 0, 3, "!decimal_mark"}, {"6.000", 0, 2, "!decimal_mark"}, {"6,000", 0, 2, "6000"},
		{"6.000", '.', 0, "6"}, {"6,000", '.', 3, "6000"}, {"6.000", ',', 3, "6000"}, {"6,000", ',', 0, "6"},
	} {
		n, err := notation.ReadNumber(c.text, c.mark, c.places)
		expect(t, fmt.Sprint(c), n, err, c.want)
	}
}

func TestMarkOf(t *testing.T) {
	for text, want := range map[string]string{
		"2,5": ", true", "1.000.000": ", true", "1.234,5-": ", true", "0,125": ", true", "２．５": ". true", "1,000,000": ". true",
		"1.234": ". false", "1,234": "\x00 false", "12": "\x00 false", "1 234": "\x00 false", "a,b": "\x00 false",
	} {
		mark, proved := notation.MarkOf(text, 0, 3)
		expect(t, text, fmt.Sprintf("%c %t", mark, proved), nil, want)
	}
}

func TestArithmeticNeverRounds(t *testing.T) {
	type number = notation.Number
	for _, c := range []struct {
		n      number
		places int32
		want   string
	}{
		{number{-125, 2}, 3, "-1250"}, {number{1200, 2}, 0, "12"}, {number{125, 2}, 1, "!more than 1 decimal"},
		{number{1e17, 0}, 1, "!too large"}, {number{1, 30}, 2, "!more than 2 decimal"},
	} {
		units, err := c.n.At(c.places)
		expect(t, fmt.Sprint(c), units, err, c.want)
	}
	for _, c := range []struct {
		n, m              number
		product, quotient string
	}{
		{number{24, 0}, number{5, 1}, "12", "48"}, {number{-1, 0}, number{8, 0}, "-8", "!not exact"}, {number{3, 0}, number{-4, 0}, "-12", "-0.75"},
		{number{1, 0}, number{}, "0", "!not exact"}, {number{1e10, 0}, number{1e10, 0}, "!too large", "1"},
	} {
		product, err := c.n.Times(c.m)
		expect(t, fmt.Sprint(c), product, err, c.product)
		quotient, err := c.n.Per(c.m, 2)
		expect(t, fmt.Sprint(c), quotient, err, c.quotient)
	}
}

func TestEverySpellingGivesTheSameNumber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := decimal.New(rapid.Int64Range(0, 1e15).Draw(t, "units"), -rapid.Int32Range(0, 5).Draw(t, "scale"))
		locale := rapid.SampledFrom([][2]string{{".", ""}, {".", ","}, {",", "."}, {",", " "}, {".", "'"}}).Draw(t, "locale")
		whole, fraction, hasFraction := strings.Cut(value.StringFixed(-value.Exponent()), ".")
		for i := len(whole) - 3; i > 0; i -= 3 {
			whole = whole[:i] + locale[1] + whole[i:]
		}
		if hasFraction {
			whole += locale[0] + fraction
		}
		sign := rapid.SampledFrom([]string{"%s", "-%s", "%s-", "(%s)", "▲%s円"}).Draw(t, "sign")
		text := fmt.Sprintf(sign, whole)
		if sign != "%s" {
			value = value.Neg()
		}
		if rapid.Bool().Draw(t, "wide") {
			text = width.Widen.String(text)
		}
		if n, err := notation.ReadNumber(text, locale[0][0], 3); err != nil || n.String() != value.String() {
			t.Fatalf("%q gives %s, %v; expected %s", text, n, err, value)
		}
		if mark, proved := notation.MarkOf(text, 0, 3); proved && mark != locale[0][0] {
			t.Fatalf("%q is taken to prove %c", text, mark)
		}
	})
}

// FuzzReadNumber checks that no digit is invented or lost, and that the canonical form reads back.
func FuzzReadNumber(f *testing.F) {
	for _, seed := range []string{"1,234.50-", "（１２）", "¥-1 200,5", "1.25E-01"} {
		f.Add(seed, true)
	}
	notDigit := regexp.MustCompile(`[Ee].*|\D`)
	significant := func(text string) string {
		return strings.Trim(notDigit.ReplaceAllString(width.Fold.String(text), ""), "0")
	}
	f.Fuzz(func(t *testing.T, text string, comma bool) {
		n, err := notation.ReadNumber(text, map[bool]byte{true: ','}[comma], 3)
		if err != nil {
			return
		}
		if again, err := notation.ReadNumber(n.String(), '.', 3); err != nil || again != n || significant(text) != significant(n.String()) {
			t.Fatalf("%q gives %s, and then %s, %v", text, n, again, err)
		}
	})
}
