package normalise

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Text folds widths (NFKC), case, dashes and long vowels, the characters that IBM and Windows decode differently,
// old and variant kanji, and ヶ. It removes white space.
func Text(s string) string {
	return unspaced(fold(s))
}

// Kana is Text for product names, some of which come from a host that has only large katakana.
// It also folds hiragana and small kana, and removes dots, except a decimal point.
func Kana(s string) string {
	previous := ' '
	return strings.Map(func(r rune) rune {
		afterDigit := isDigit(previous)
		previous = r
		if 'ぁ' <= r && r <= 'ゖ' {
			r += 'ァ' - 'ぁ'
		}
		switch r {
		case 'ァ', 'ィ', 'ゥ', 'ェ', 'ォ', 'ッ', 'ャ', 'ュ', 'ョ', 'ヮ':
			return r + 1
		case 'ヵ':
			return 'カ'
		case 'ヶ':
			return 'ケ'
		case ' ', '・', '·', '•':
			return drop
		case '.':
			if !afterDigit {
				return drop
			}
		}
		return r
	}, fold(s))
}

// drop makes strings.Map leave a character out.
const drop = -1

// fold is Text with white space kept as ' ', for the callers to which a gap means something.
func fold(s string) string {
	s = strings.Map(foldRune, s)
	if strings.ContainsFunc(s, mayCompose) {
		s = strings.Map(foldRune, norm.NFKC.String(s))
	}
	return s
}

// mayCompose is false for the bulk of Japanese text, which NFKC would leave alone at several times the cost.
func mayCompose(r rune) bool {
	return r >= utf8.RuneSelf && (r < '一' || r > '\u9fff') && (r < 'ァ' || r > '・') && (r < 'ぁ' || r > 'ゖ')
}

func foldRune(r rune) rune {
	if '！' <= r && r <= '～' {
		r -= '！' - '!'
	}
	switch {
	case r > ' ' && r < utf8.RuneSelf:
		return unicode.ToUpper(r)
	case int(r) < len(variants) && variants[r] != 0:
		return rune(variants[r])
	case !mayCompose(r) && r > ' ':
		return r
	case r == '𠮷':
		return '吉'
	case r == '𠮟':
		return '叱'
	case unicode.IsSpace(r):
		return ' '
	case unicode.In(r, unicode.Variation_Selector, unicode.Cf, unicode.Cc):
		return drop
	}
	return unicode.ToUpper(r)
}

func unspaced(s string) string {
	return strings.ReplaceAll(s, " ", "")
}

func skipSpaces(s string) string {
	return strings.TrimLeft(s, " ")
}

// cutPrefix removes the first of the prefixes that s begins with, and says which it was.
func cutPrefix(s string, prefixes []string) (rest, prefix string) {
	for _, p := range prefixes {
		if rest, ok := strings.CutPrefix(s, p); ok {
			return rest, p
		}
	}
	return s, ""
}

func startsWith(s string, prefixes []string) bool {
	_, prefix := cutPrefix(s, prefixes)
	return prefix != ""
}
