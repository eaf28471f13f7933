package compare

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/unicode/norm"

	"github.com/nayose-mdm/nayose/domain/normalise"
)

func foldWords(text string) string {
	out := make([]byte, 0, 256)
	for word := range strings.FieldsSeq(text) {
		out = append(append(out, normalise.Text(word)...), ' ')
	}
	if folded := string(out); !strings.ContainsFunc(folded, isAccented) {
		return folded
	}
	return string(norm.NFD.Bytes(out))
}

// cleanWords returns words without accents and with one space between them. Punctuation divides words, except inside a
// model number (RX-V363), a decimal or an abbreviation.
func cleanWords(text string) string {
	out := make([]byte, 0, 256)
	for word := range strings.SplitSeq(text, " ") {
		joined := (strings.Contains(word, "-") || strings.Contains(word, "/")) && strings.ContainsFunc(word, isLatin) && strings.ContainsFunc(word, isDigit)
		gap, previous := true, ' '
		for i, r := range word {
			switch {
			case isLatin(r) || isDigit(r) || isWordly(r),
				r == '.' && isDigit(previous) && i+1 < len(word) && isDigit(rune(word[i+1])):
				if gap && len(out) > 0 {
					out = append(out, ' ')
				}
				out, gap = utf8.AppendRune(out, r), false
			case r == '\'', r == '.', unicode.Is(unicode.Mn, r), r == '-' && isUnspaced(previous), joined && (r == '-' || r == '/'):
			default:
				gap = true
			}
			previous = r
		}
	}
	return string(out)
}

func isDigit(r rune) bool    { return '0' <= r && r <= '9' }
func isLatin(r rune) bool    { return 'A' <= r && r <= 'Z' }
func isAccented(r rune) bool { return 'À' <= r && r <= 'ɏ' || 'Ḁ' <= r && r <= 'ỿ' }
func isWordly(r rune) bool {
	return isHan(r) || 'ァ' <= r && r <= 'ヺ' || unicode.IsLetter(r) || unicode.IsDigit(r)
}
func isHan(r rune) bool { return '一' <= r && r <= '鿿' }

// isUnspaced reports whether a letter belongs to a script that is written without spaces.
func isUnspaced(r rune) bool { return r >= '々' && r <= '鿿' }

// words yields the words of a cleaned text. In a script without spaces, every two neighbouring letters count as one.
func words(text string, yield func(string)) {
	for text != "" {
		var word string
		if word, text, _ = strings.Cut(text, " "); strings.ContainsFunc(word, isUnspaced) {
			grams(word, 2, yield)
		} else {
			yield(word)
		}
	}
}

// wordsAndGrams adds trigrams, which run across spaces so that a word split in two still matches.
func wordsAndGrams(text string, yield func(string)) {
	words(text, yield)
	if !strings.ContainsFunc(text, isUnspaced) {
		grams(strings.ReplaceAll(text, " ", ""), 3, yield)
	}
}

// grams yields every run of n characters, or the whole of a shorter text.
func grams(text string, n int, yield func(string)) {
	start, count := 0, 0
	for end := range text {
		if count++; count > n {
			yield(text[start:end])
			_, size := utf8.DecodeRuneInString(text[start:])
			start += size
		}
	}
	if text != "" {
		yield(text[start:])
	}
}

func cosine(a, b Value) Similarity {
	x, y, shared := a.Terms, b.Terms, 0
	for len(x) > 0 && len(y) > 0 {
		switch {
		case x[0] < y[0]:
			x = x[1:]
		case x[0] > y[0]:
			y = y[1:]
		default:
			shared += x[0].weight() * x[0].weight()
			x, y = x[1:], y[1:]
		}
	}
	if shared == 0 {
		return 0
	}
	return Similarity(float64(shared*int(Closest)) / math.Sqrt(float64(mass(a.Terms)*mass(b.Terms))))
}

func mass(terms []Term) (sum int) {
	for _, t := range terms {
		sum += t.weight() * t.weight()
	}
	return sum
}

const mostParts = 6

func rarestWords(parts []uint64, v Value, terms *Rarity) []uint64 {
	type word struct {
		rarity uint8
		hash   uint64
	}
	found := make([]word, 0, 32)
	words(v.Text, func(w string) {
		hash := xxh3.HashString(w)
		found = append(found, word{terms.of(hash), hash})
	})
	slices.SortFunc(found, func(a, b word) int { return cmp.Or(cmp.Compare(b.rarity, a.rarity), cmp.Compare(a.hash, b.hash)) })
	found = slices.Compact(found)
	for _, w := range found[:min(len(found), mostParts)] {
		parts = append(parts, w.hash)
	}
	return parts
}
