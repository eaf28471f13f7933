// Package compare says how alike two values are. It computes in integers and in the float operations that every
// processor rounds alike, so its answers are the same on every machine.
package compare

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Kind is a way of comparing values.
type Kind string

// The kinds.
const (
	Code        Kind = "code"        // serials, telephone numbers and postcodes, by their typing errors
	Name        Kind = "name"        // a word or two, by edit distance
	Text        Kind = "text"        // titles and addresses, by their shared words and n-grams, rare ones counting most
	Prose       Kind = "prose"       // descriptions, by their shared words alone
	Models      Kind = "models"      // the model numbers in a text
	Quantities  Kind = "quantities"  // the numbers in a text, with their units
	Number      Kind = "number"      // prices and counts, by their ratio
	Date        Kind = "date"        // by typing errors and by the days between
	Coordinates Kind = "coordinates" // by distance
)

// A Similarity runs from 0, for values with nothing in common, to Closest, for the most alike that are not the same.
type Similarity int16

// The top of the scale, and the two outcomes that lie outside it.
const (
	Closest Similarity = 1000
	Same    Similarity = Closest + 1
	Missing Similarity = -1
)

// Between places a similarity on a scale of even steps: at one of them, and a part of Closest beyond it.
func (s Similarity) Between(steps int) (step, beyond int) {
	at := int(s) * (steps - 1)
	return at / int(Closest), at % int(Closest)
}

// A Value is a cleaned text and its terms.
type Value struct {
	Text  string
	Terms []Term
}

// A Method is what a Kind does.
type Method struct {
	// Steps is how many evenly spaced similarities are worth telling apart.
	Steps int
	clean func(string) string
	// worded kinds clean text that is folded word by word.
	worded bool
	// split yields the terms of a cleaned text. It is nil for a kind that has none.
	split func(string, func(string))
	// ordered keeps the terms in the order of the text, one for each word.
	ordered bool
	// measure appends numbers in place of terms, for a kind that is costly to parse.
	measure    func([]Term, string) []Term
	similarity func(a, b Value) Similarity
	// parts appends hashes, one of which a similar value is likely to share. It is nil for a kind that has none.
	parts func([]uint64, Value, *Rarity) []uint64
}

var methods = map[Kind]*Method{
	Code:        {Steps: codeSteps, clean: cleanCode, similarity: codeSimilarity, parts: halves},
	Name:        {Steps: 8, worded: true, clean: cleanWords, similarity: nameSimilarity, parts: ends},
	Text:        {Steps: 11, worded: true, clean: cleanWords, split: wordsAndGrams, similarity: cosine, parts: rarestWords},
	Prose:       {Steps: 11, worded: true, clean: cleanWords, split: words, similarity: cosine, parts: rarestWords},
	Models:      {Steps: 6, worded: true, clean: cleanModels, split: words, ordered: true, similarity: modelSimilarity, parts: modelStems},
	Quantities:  {Steps: 5, worded: true, clean: cleanQuantities, split: words, similarity: cosine},
	Number:      {Steps: 6, clean: cleanNumber, similarity: numberSimilarity},
	Date:        {Steps: dateSteps, clean: cleanDate, similarity: dateSimilarity},
	Coordinates: {Steps: 6, clean: cleanCoordinates, measure: appendAngles, similarity: nearness, parts: squares},
}

// Lookup returns a kind's method, or nil.
func Lookup(kind Kind) *Method { return methods[kind] }

// Kinds returns, in order, the kinds that Lookup knows.
func Kinds() []Kind { return slices.Sorted(maps.Keys(methods)) }

// longest is how many bytes of a value are compared. It bounds the cost of a pair.
const longest = 2000

// Clean returns the text that is compared, which is blank for no value. Unless a normaliser has already been applied,
// it folds widths, case and old kanji.
func (m *Method) Clean(text string, normalised bool) string {
	if len(text) > longest {
		end := longest
		for end > 0 && !utf8.RuneStart(text[end]) {
			end--
		}
		text = text[:end]
	}
	if isPlaceholder(text) {
		return ""
	}
	if m.worded && !normalised {
		text = foldWords(text)
	}
	return m.clean(text)
}

func isPlaceholder(text string) bool {
	if len(text) > len("unknown") {
		return false
	}
	return text == "不明" || slices.ContainsFunc([]string{"n/a", "null", "none", "nan", "unknown"}, func(word string) bool {
		return len(word) == len(text) && strings.EqualFold(word, text)
	})
}

// Compare returns the same for b and a as for a and b.
func (m *Method) Compare(a, b Value) Similarity {
	switch {
	case a.Text == "" || b.Text == "":
		return Missing
	case a.Text == b.Text:
		return Same
	}
	return m.similarity(a, b)
}

// HasParts reports whether AppendParts may be called.
func (m *Method) HasParts() bool { return m.parts != nil }

// AppendParts appends a few hashes of a value, one of which a similar value is likely to share.
func (m *Method) AppendParts(parts []uint64, v Value, terms *Rarity) []uint64 {
	if v.Text == "" {
		return parts
	}
	return m.parts(parts, v, terms)
}

// step returns the similarity of the nth of a kind's steps, counting from 0.
func step(n, steps int) Similarity { return Similarity(n * int(Closest) / (steps - 1)) }

func share(part, whole int) Similarity { return Similarity(part * int(Closest) / whole) }
