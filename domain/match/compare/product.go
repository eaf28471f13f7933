package compare

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// A unit is a multiple of the base unit of its dimension.
type unit struct {
	base   string
	factor float64
}

var units = func() map[string]unit {
	all := map[string]unit{}
	for _, u := range []struct {
		names string
		unit
	}{
		{"ML CC", unit{"ML", 1}}, {"CL", unit{"ML", 10}}, {"L LTR LITRE LITRES LITER LITERS", unit{"ML", 1000}},
		{"MG", unit{"G", 0.001}}, {"G GR GRAM GRAMS", unit{"G", 1}}, {"KG", unit{"G", 1000}},
		{"OZ OUNCE OUNCES", unit{"OZ", 1}}, {"LB LBS POUND POUNDS", unit{"OZ", 16}},
		{"MM", unit{"MM", 1}}, {"CM", unit{"MM", 10}}, {"M METRE METRES METER METERS", unit{"MM", 1000}},
		// Inches and feet are as often marked by quotes, which cleaning drops. An ordinal is a bare number too.
		{"INCH INCHES FT FOOT FEET ST ND RD TH", unit{"", 1}},
		{"MB", unit{"MB", 1}}, {"GB", unit{"MB", 1000}}, {"TB", unit{"MB", 1e6}},
		{"HZ", unit{"HZ", 1}}, {"KHZ", unit{"HZ", 1e3}}, {"MHZ", unit{"HZ", 1e6}}, {"GHZ", unit{"HZ", 1e9}},
		{"W WATT WATTS", unit{"W", 1}}, {"KW", unit{"W", 1000}}, {"V VOLT VOLTS", unit{"V", 1}}, {"MAH", unit{"MAH", 1}},
		{"MP MEGAPIXEL MEGAPIXELS", unit{"MP", 1}}, {"PK PACK CT COUNT PCS 本 個 缶 枚", unit{"PK", 1}},
	} {
		for name := range strings.FieldsSeq(u.names) {
			all[name] = u.unit
		}
	}
	return all
}()

// spacedWords returns the cleaned words of a text, with Latin letters and digits set apart from an unspaced script.
func spacedWords(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range cleanWords(text) {
		if isUnspaced(r) != isUnspaced(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		previous = r
	}
	return strings.Fields(spaced.String())
}

// cutQuantity reads a word that is a number, with or without a unit.
func cutQuantity(word string) (amount float64, unitName string, ok bool) {
	unitName = strings.TrimLeft(word, "0123456789.")
	if _, known := units[unitName]; unitName == word || unitName != "" && !known {
		return 0, "", false
	}
	amount, err := strconv.ParseFloat(word[:len(word)-len(unitName)], 64)
	return amount, unitName, err == nil
}

// cleanQuantities returns the distinct numbers in a text, in base units: "0.5 l" and "500ml" both give 500ML.
func cleanQuantities(text string) string {
	var found []string
	all := spacedWords(text)
	for i, word := range all {
		amount, name, ok := cutQuantity(word)
		if !ok {
			continue
		}
		if name == "" && i+1 < len(all) {
			name = all[i+1]
		}
		u, known := units[name]
		if known {
			amount *= u.factor
		}
		found = append(found, strconv.FormatFloat(amount, 'g', 12, 64)+u.base)
	}
	return distinct(found)
}

const (
	shortestModel = 4
	mostModels    = 12
)

// cleanModels returns the distinct words that mix letters with digits and are no quantity, and the long numbers.
func cleanModels(text string) string {
	found := slices.DeleteFunc(spacedWords(text), func(word string) bool {
		if _, name, ok := cutQuantity(word); ok {
			return name != "" || len(word) <= shortestModel || strings.Contains(word, ".")
		}
		return len(word) < shortestModel || !strings.ContainsFunc(word, isDigit)
	})
	return distinct(found[:min(len(found), mostModels)])
}

func distinct(words []string) string {
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}

// modelSimilarity judges by the best pair of model numbers. One may be the other with a colour or a region added, and
// one that many records have, such as 1080P, counts for less.
func modelSimilarity(a, b Value) Similarity {
	const rare = 9 * Eighths
	best, i := 0, 0
	for x := range strings.FieldsSeq(a.Text) {
		j := 0
		for y := range strings.FieldsSeq(b.Text) {
			rarity := min(a.Terms[i].weight(), b.Terms[j].weight(), rare)
			best = max(best, modelLikeness(x, y)*rarity*rarity/(rare*rare))
			j++
		}
		i++
	}
	return Similarity(best)
}

func modelLikeness(a, b string) int {
	short, long := byLength(a, b)
	if short == long {
		return int(Closest)
	}
	if strings.Contains(long, short) {
		return 600 + 300*len(short)/len(long)
	}
	n := 0
	for short[n] == long[n] {
		n++
	}
	return 600 * n / len(long)
}

// modelStems appends the start of each model number, which its variants share.
func modelStems(parts []uint64, v Value, _ *Rarity) []uint64 {
	for word := range strings.FieldsSeq(v.Text) {
		parts = append(parts, xxh3.HashString(word[:min(len(word), shortestModel+1)]))
	}
	return parts
}
