package compare

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/normalise"
	"github.com/nayose-mdm/nayose/domain/notation"
)

// readNumber reads a number that may bear a currency sign or code.
func readNumber(text string) (float64, bool) {
	text = strings.TrimFunc(text, func(r rune) bool { return unicode.Is(unicode.Sc, r) || r == ' ' || r == '円' })
	for _, code := range []string{"USD", "EUR", "GBP", "JPY"} {
		text = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(strings.ToUpper(text), code), code))
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return n, math.Abs(n) < 1e30
	}
	n, err := notation.ReadNumber(text, 0, 2)
	return float64(n.Units) / math.Pow10(int(n.Scale)), err == nil
}

func cleanNumber(text string) string {
	if n, ok := readNumber(text); ok {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return normalise.Code(text)
}

// numberSimilarity spends most of its scale on ratios near one.
func numberSimilarity(a, b Value) Similarity {
	x, errX := strconv.ParseFloat(a.Text, 64)
	y, errY := strconv.ParseFloat(b.Text, 64)
	gap := math.Abs(x-y) / max(math.Abs(x), math.Abs(y))
	if errX != nil || errY != nil || !(gap < 1) {
		return 0
	}
	return Similarity(float64(Closest) * (1 - math.Sqrt(gap)))
}

// readDate prefers the day first where a date reads both ways. The other reading is one of dateSimilarity's slips.
func readDate(text string) (model.Date, bool) {
	if len(text) == len(time.DateOnly) && text[4] == '-' && text[7] == '-' {
		text = text[:4] + text[5:7] + text[8:]
	}
	date, err := notation.ReadDate(text, notation.DayFirst, time.UTC)
	if err != nil {
		date, err = notation.ReadDate(text, notation.MonthFirst, time.UTC)
	}
	return date, err == nil
}

// cleanDate returns YYYYMMDD. A date that the calendar lacks keeps its digits, since most of them are right.
func cleanDate(text string) string {
	switch date, ok := readDate(text); {
	case !ok:
		return normalise.Code(text)
	case date == 0:
		return ""
	default:
		return strconv.Itoa(int(date))
	}
}

// How two dates can differ, from the least alike.
const (
	dateUnlike = iota
	dateTwoEdits
	dateSameYear
	dateNear
	dateSlip
	dateSteps
)

func dateSimilarity(a, b Value) Similarity {
	var first, second letters
	x, y := a.Text, b.Text
	whole := len(x) == 8 && len(y) == 8
	level := dateUnlike
	switch edits := distance(first.of(x), second.of(y)); {
	case edits == 1, whole && x[:4] == y[:4] && x[4:6] == y[6:] && x[6:] == y[4:6]:
		level = dateSlip
	case len(x) < 4 || len(y) < 4:
	case whole && x[:6] == y[:6]:
		level = dateNear
	case x[:4] == y[:4]:
		level = dateSameYear
	case edits == 2:
		level = dateTwoEdits
	}
	return step(level, dateSteps)
}

func readCoordinates(text string) (latitude, longitude float64, ok bool) {
	first, second, _ := strings.Cut(text, ",")
	latitude, err1 := strconv.ParseFloat(strings.TrimSpace(first), 64)
	longitude, err2 := strconv.ParseFloat(strings.TrimSpace(second), 64)
	return latitude, longitude, err1 == nil && err2 == nil && math.Abs(latitude) <= 90 && math.Abs(longitude) <= 180
}

// cleanCoordinates takes 0,0 for no place.
func cleanCoordinates(text string) string {
	if latitude, longitude, ok := readCoordinates(text); !ok || latitude == 0 && longitude == 0 {
		return ""
	}
	return text
}

const unitsInDegree = 1e7

func appendAngles(terms []Term, text string) []Term {
	latitude, longitude, _ := readCoordinates(text)
	return append(terms, Term(int32(latitude*unitsInDegree)), Term(int32(longitude*unitsInDegree)))
}

func angles(v Value) (latitude, longitude float64) {
	return float64(int32(v.Terms[0])) / unitsInDegree, float64(int32(v.Terms[1])) / unitsInDegree
}

// nearness falls by a fifth for each tenfold of the distance, from 3 m to 300 km.
func nearness(a, b Value) Similarity {
	const metresInDegree = 111_195
	latA, lonA := angles(a)
	latB, lonB := angles(b)
	// Bhaskara's cosine is within 0.2%, and needs only operations that round alike everywhere.
	mid := (latA + latB) / 2
	shrink := (32400 - float64(4*float64(mid*mid))) / (32400 + float64(mid*mid))
	north, east := latA-latB, math.Abs(lonA-lonB)
	east = min(east, 360-east) * shrink
	metres := metresInDegree * math.Sqrt(float64(north*north)+float64(east*east))
	fraction, exponent := math.Frexp(max(metres/3, 1))
	doublings := float64(exponent-2) + float64(2*fraction)
	return max(Closest-Similarity(60*doublings), 0)
}

// squares appends a point's squares of about 500 m and 10 km, each in two grids whose lines do not meet.
func squares(parts []uint64, v Value, _ *Rarity) []uint64 {
	latitude, longitude := angles(v)
	for size, halvesInDegree := range []float64{400, 20} {
		row, column := uint64((latitude+90)*halvesInDegree), uint64((longitude+180)*halvesInDegree)
		for shift := range uint64(2) {
			parts = append(parts, (row+shift)/2<<32|(column+shift)/2<<2|shift<<1|uint64(size))
		}
	}
	return parts
}
