package compare

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nayose-mdm/nayose/domain/normalise"
)

// A Reading is one way to compare a column.
type Reading struct {
	Kind Kind
	// As names the normalisers to apply first.
	As []string
}

var (
	japaneseAddress = regexp.MustCompile(`[市区町村郡].*([0-9０-９]|丁目)`)
	japaneseFloor   = regexp.MustCompile(`^\PN{0,6}[0-9０-９一二三四五六七八九十]+(階|[FＦ])`)
	longWord        = regexp.MustCompile(`\pL{4}\PL*\s|\s\PL*\pL{4}|\pL{7}`)
)

// A sample is some of a column's values, none of them blank.
type sample []string

// share returns the part of the values that pass a test.
func (s sample) share(test func(string) bool) float64 {
	return s.mean(func(text string) int {
		if test(text) {
			return 1
		}
		return 0
	})
}

func (s sample) mean(measure func(string) int) float64 {
	sum := 0
	for _, text := range s {
		sum += measure(text)
	}
	return float64(sum) / float64(len(s))
}

// Infer returns the ways to compare a column, the main one first, given some of its values.
func Infer(values []string) []Reading {
	var s sample
	for _, text := range values {
		if text != "" && !isPlaceholder(text) {
			s = append(s, text)
		}
	}
	switch {
	case len(s) == 0:
		return nil
	case s.share(isCoordinates) > 0.9:
		return []Reading{{Kind: Coordinates}}
	case s.share(isDate) > 0.7:
		return []Reading{{Kind: Date}}
	case s.isMeasure():
		return []Reading{{Kind: Number}}
	case s.share(isCode) > 0.7:
		return []Reading{{Kind: Code}}
	case s.share(func(text string) bool { return strings.ContainsFunc(text, isUnspaced) }) > 0.5:
		return s.withFigures(Reading{Text, s.japaneseNormalisers()})
	}
	switch words := s.mean(func(text string) int { return len(strings.Fields(text)) }); {
	case words > 20:
		return s.withFigures(Reading{Kind: Prose})
	case words < 1.7 && s.mean(utf8.RuneCountInString) < 16:
		return []Reading{{Kind: Name}}
	}
	return s.withFigures(Reading{Kind: Text})
}

// withFigures adds the model numbers and quantities of a text, where enough values have them.
func (s sample) withFigures(main Reading) []Reading {
	readings := []Reading{main}
	if len(main.As) > 0 && (main.As[0] == "address" || main.As[0] == "spot") {
		return readings
	}
	for _, kind := range []Kind{Models, Quantities} {
		if s.share(func(text string) bool { return methods[kind].Clean(text, false) != "" }) > 0.2 {
			readings = append(readings, Reading{Kind: kind})
		}
	}
	return readings
}

func (s sample) japaneseNormalisers() []string {
	switch {
	case s.share(japaneseAddress.MatchString) > 0.6:
		return []string{"address"}
	case s.share(japaneseFloor.MatchString) > 0.3:
		return []string{"spot"}
	}
	var steps []string
	if s.share(isKana) > 0.5 {
		steps = append(steps, "kana")
	}
	if s.share(func(text string) bool { return normalise.Company(text) != normalise.Text(text) }) > 0.05 {
		steps = append(steps, "company")
	}
	return steps
}

// isMeasure tells numbers whose size means something from those that are labels, which are long or all of one length.
func (s sample) isMeasure() bool {
	if s.share(func(text string) bool { _, ok := readNumber(text); return ok }) < 0.9 {
		return false
	}
	lengths := map[int]int{}
	commonest := 0
	for _, text := range s {
		lengths[len(text)]++
		commonest = max(commonest, lengths[len(text)])
	}
	return s.share(func(text string) bool { return strings.Contains(cleanNumber(text), ".") }) > 0.1 ||
		5*commonest < 4*len(s) && s.mean(func(text string) int { return len(cleanNumber(text)) }) < 5.5
}

// isCoordinates wants a decimal point, without which a number with a decimal comma would pass.
func isCoordinates(text string) bool {
	_, _, ok := readCoordinates(text)
	return ok && strings.Count(text, ".") == 2
}

func isDate(text string) bool {
	date, ok := readDate(text)
	return ok && date > 1000_00_00 && date < 2200_00_00
}

func isCode(text string) bool {
	code := normalise.Code(text)
	return len(code) <= 24 && strings.ContainsFunc(code, isDigit) && !strings.ContainsFunc(code, isUnspaced) && !longWord.MatchString(text)
}

func isKana(text string) bool {
	return !strings.ContainsFunc(text, isHan) && strings.ContainsFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.Hiragana, unicode.Katakana)
	})
}
