// Package index turns values into the terms by which records are found.
//
// A record is listed under every term that any of its sources has ever given it. So for any subject, business date and
// revision the lists hold at least the records that match, and a reader checks each against what it may see.
package index

import (
	"encoding/binary"
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/normalise"
)

// The fields that are no attribute.
const (
	// All has the blank term, with every record under it.
	All     = "(all)"
	Bottler = "(bottler)"
	Branch  = "(branch)"
	// Text has the grams of every searched attribute.
	Text = "(text)"
	// Left has, under a source record's term, the golden records that it has left.
	Left = "(left)"
)

// Indexed reports whether an attribute is a field.
func Indexed(a *model.Attribute) bool { return a.Index || a.To != "" }

// Members returns the members of a list, or else the one value.
func Members(a *model.Attribute, text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := text != ""; more; {
			member := text
			if more = false; a.Type == model.TypeList {
				member, text, more = strings.Cut(text, model.ListSeparator)
			}
			if !yield(member) {
				return
			}
		}
	}
}

// Key returns bytes that are ordered as a value, or a list's member, is.
func Key(a *model.Attribute, text string) string {
	switch {
	case a.To != "":
		return model.ParseReference(text).Canonical().String()
	case a.Numeric():
		return numberKey(text)
	}
	return text
}

// numberKey writes the sign, the length of the whole part, then the digits, all turned over if it is negative.
func numberKey(text string) string {
	text, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(text, ".")
	key := append([]byte{2, byte(len(whole))}, whole+fraction...)
	if negative {
		for i := range key {
			key[i] = ^key[i]
		}
		key[0] = 1
		key = append(key, 0xff)
	}
	return string(key)
}

// maxTerm keeps a term within what databases index.
const maxTerm = 200

// Term returns the term of a value, or of a list's member. Terms are ordered as their keys, but long ones can be equal.
func Term(a *model.Attribute, text string) string {
	if a.Type == model.TypeCoordinates {
		return PointOf(text).cell()
	}
	return Cut(Key(a, text))
}

// Cut returns the term of a key.
func Cut(key string) string { return key[:min(len(key), maxTerm)] }

// RecordTerm returns a source record's term in Left.
func RecordTerm(id model.RecordID) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(id)))
}

// A Range is the terms from one to another, both included.
type Range struct{ From, To string }

// Last is later than every term.
var Last = strings.Repeat("\xff", maxTerm+1)

// Prefix returns the terms that start with text.
func Prefix(text string) Range { return Range{Cut(text), Cut(text) + Last} }

// Searchable returns text as a search compares it: in one width, case, script of kana and form of kanji, with no spaces
// and no hyphen after a Latin letter, so that "sv-12" finds "SV12".
func Searchable(text string) string {
	text = normalise.Kana(text)
	for i := 1; i < len(text); i++ {
		if text[i] == '-' && text[i-1] >= 'A' && text[i-1] <= 'Z' {
			text = text[:i] + text[i+1:]
		}
	}
	return text
}

// Grams returns the terms of searchable text: each character with the next, and the last alone.
func Grams(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			_, first := utf8.DecodeRuneInString(text)
			_, second := utf8.DecodeRuneInString(text[first:])
			if !yield(text[:first+second]) {
				return
			}
			text = text[first:]
		}
	}
}

// A Point is a place, in degrees.
type Point struct{ Latitude, Longitude float64 }

// PointOf reads canonical coordinates.
func PointOf(text string) (p Point) {
	latitude, longitude, _ := strings.Cut(text, ",")
	p.Latitude, _ = strconv.ParseFloat(latitude, 64)
	p.Longitude, _ = strconv.ParseFloat(longitude, 64)
	return p
}

const (
	earthMetres    = 6_371_000
	radians        = math.Pi / 180
	cellsPerDegree = 500
)

// Metres returns the distance over a spherical Earth.
func (p Point) Metres(q Point) float64 {
	north, east := math.Sin((q.Latitude-p.Latitude)*radians/2), math.Sin((q.Longitude-p.Longitude)*radians/2)
	return 2 * earthMetres * math.Asin(min(1, math.Sqrt(north*north+math.Cos(p.Latitude*radians)*math.Cos(q.Latitude*radians)*east*east)))
}

func (p Point) cell() string { return cell(row(p.Latitude), p.Longitude) }

func row(latitude float64) int { return int((min(max(latitude, -90), 90) + 90) * cellsPerDegree) }

func cell(row int, longitude float64) string {
	return string(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(row)), uint32((longitude+180)*cellsPerDegree)))
}

// Around returns terms that cover every place within a distance.
func (p Point) Around(metres float64) (ranges []Range) {
	reach := metres / earthMetres / radians
	width := reach / math.Cos(min(math.Abs(p.Latitude)+reach, 90)*radians)
	west, east := p.Longitude-width, p.Longitude+width
	if west < -180 || east > 180 {
		west, east = -180, 180
	}
	for r := row(p.Latitude - reach); r <= row(p.Latitude+reach); r++ {
		ranges = append(ranges, Range{cell(r, west), cell(r, east)})
	}
	return ranges
}
