package compare

import (
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/nayose-mdm/nayose/domain/normalise"
)

// mostEdited is how many characters of a value edit distance looks at.
const mostEdited = 48

type letters [mostEdited]rune

// of returns the start of a text, without its spaces.
func (l *letters) of(text string) []rune {
	runes := l[:0]
	for _, r := range text {
		if r != ' ' && len(runes) < mostEdited {
			runes = append(runes, r)
		}
	}
	return runes
}

// trim removes what two texts have in common at either end.
func trim(a, b []rune) (_, _ []rune) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}

// distance counts the insertions, deletions, substitutions and swaps of neighbours that turn one text into the other.
func distance(a, b []rune) int {
	a, b = trim(a, b)
	var rows [3][mostEdited + 1]uint8
	older, old, row := &rows[0], &rows[1], &rows[2]
	for j := range len(b) + 1 {
		old[j] = uint8(j)
	}
	for i, x := range a {
		row[0] = uint8(i + 1)
		for j, y := range b {
			cost := old[j]
			if x != y {
				cost = min(cost, old[j+1], row[j]) + 1
				if i > 0 && j > 0 && x == b[j-1] && y == a[i-1] {
					cost = min(cost, older[j-1]+1)
				}
			}
			row[j+1] = cost
		}
		older, old, row = old, row, older
	}
	return int(old[len(b)])
}

// swapped reports whether two texts differ only in that two characters have changed places.
func swapped(a, b []rune) bool {
	a, b = trim(a, b)
	last := len(a) - 1
	return last > 0 && len(a) == len(b) && a[0] == b[last] && a[last] == b[0] && string(a[1:last]) == string(b[1:last])
}

func nameSimilarity(a, b Value) Similarity {
	var first, second letters
	x, y := first.of(a.Text), second.of(b.Text)
	size := max(len(x), len(y))
	similarity := share(size-distance(x, y), size)
	// An initial, a short form, or one word of several.
	if short, long := byLength(a.Text, b.Text); strings.HasPrefix(long, short) || len(short) > 2 && strings.HasSuffix(long, short) {
		return max(similarity, share(min(len(short), 3)+4, 10))
	}
	return similarity
}

func byLength(a, b string) (short, long string) {
	if len(a) > len(b) {
		return b, a
	}
	return a, b
}

// cleanCode drops leading zeros, which spreadsheets lose.
func cleanCode(text string) string {
	if whole, ok := strings.CutSuffix(text, ".0"); ok && !strings.ContainsFunc(whole, func(r rune) bool { return !isDigit(r) }) {
		text = whole
	}
	return strings.TrimLeft(normalise.Serial(text), "0")
}

// How two codes can differ, from the least alike. Neighbours in a series are one substitution apart, so that ranks
// below the slips which only a typist makes.
const (
	codeUnlike = iota
	codeSameStart
	codeTwoEdits
	codeSubstituted
	codeShortened
	codeSwapped
	codeSteps
)

func codeSimilarity(a, b Value) Similarity {
	var first, second letters
	short, long := byLength(a.Text, b.Text)
	x, y := first.of(short), second.of(long)
	level := codeUnlike
	switch edits := distance(x, y); {
	case swapped(x, y):
		level = codeSwapped
	case len(x) > 3 && len(x) < len(y) && (edits == 1 || strings.Contains(long, short)):
		level = codeShortened
	case edits == 1:
		level = codeSubstituted
	case edits == 2 && len(x) > 4:
		level = codeTwoEdits
	case strings.HasPrefix(long, short[:len(short)/2+1]):
		level = codeSameStart
	}
	return step(level, codeSteps)
}

// halves appends the start and the end of a code, of which one typing error leaves one whole.
func halves(parts []uint64, v Value, _ *Rarity) []uint64 {
	return appendEnds(parts, v.Text, max(len(v.Text)/4*2, 3))
}

// ends appends the start and the end of a name, which outlast a typing error or a word added.
func ends(parts []uint64, v Value, _ *Rarity) []uint64 { return appendEnds(parts, v.Text, 4) }

func appendEnds(parts []uint64, text string, size int) []uint64 {
	var buffer letters
	runes := buffer.of(text)
	size = min(size, len(runes))
	return append(parts, xxh3.HashStringSeed(string(runes[:size]), 1), xxh3.HashStringSeed(string(runes[len(runes)-size:]), 2))
}
