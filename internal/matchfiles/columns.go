package matchfiles

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/nayose-mdm/nayose/domain/match/compare"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/normalise"
)

// A column is one file's column, or its latitude and longitude together.
type column struct {
	// code is the name as headings are compared.
	name, code string
	// cell is the column's position after the ID. Longitude is that of the second of two, and otherwise -1.
	cell, longitude int
	// values are some that are not blank.
	values []string
	// attribute is the name under which the column is compared with those of other files.
	attribute string
}

const rowsSampled = 2000

// columnsOf describes a file's columns from the rows whose IDs hash lowest.
func columnsOf(f *file) []*column {
	highest := math.MaxUint64 / uint64(max(len(f.rows), rowsSampled)) * rowsSampled
	var rows []string
	for _, row := range f.rows {
		if len(f.rows) <= rowsSampled || xxh3.HashString(firstCell(row)) <= highest {
			rows = append(rows, row)
		}
	}
	columns := make([]*column, len(f.columns))
	for i, name := range f.columns {
		columns[i] = &column{name: name, code: normalise.Code(name), cell: i, longitude: -1}
	}
	for _, row := range rows {
		for i, cell := range cellsOf(nil, row) {
			if cell != "" {
				columns[i].values = append(columns[i].values, cell)
			}
		}
	}
	for i := 0; i+1 < len(columns); i++ {
		first, second := columns[i], columns[i+1]
		if !first.holdsDegrees(90) || first.heading("LO", "LN", "経度") {
			first, second = second, first
		}
		if first.holdsDegrees(90) && second.holdsDegrees(180) {
			columns = slices.Replace(columns, i, i+2, &column{name: "coordinates", code: "COORDINATES", cell: first.cell, longitude: second.cell})
		}
	}
	return columns
}

func (c *column) heading(starts ...string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(c.code, start) })
}

// holdsDegrees reports whether the column's values are angles, most of them finer than prices are.
func (c *column) holdsDegrees(limit float64) bool {
	angles, fine := 0, 0
	for _, text := range c.values {
		if n, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(n) <= limit {
			angles++
			if _, decimals, _ := strings.Cut(text, "."); len(decimals) > 2 {
				fine++
			}
		}
	}
	return 10*angles >= 9*len(c.values) && 2*fine > len(c.values)
}

// align gives every column an attribute, which it shares with at most one column of each other file: the one with the
// same heading, or else the one whose values are most like its own. Files are in the order of their sources.
func align(files [][]*column) model.Attributes {
	var attributes model.Attributes
	var firsts []*column
	for _, columns := range files {
		type offer struct {
			own, known *column
			likeness   float64
		}
		var offers []offer
		named := func(all []*column, c *column) bool {
			return slices.ContainsFunc(all, func(other *column) bool { return other.code == c.code })
		}
		portraits := map[*column]*portrait{}
		portray := func(c *column) *portrait {
			if portraits[c] == nil {
				portraits[c] = portraitOf(c)
			}
			return portraits[c]
		}
		for _, own := range columns {
			for _, known := range firsts {
				switch {
				case own.code == known.code:
					offers = append(offers, offer{own, known, math.Inf(1)})
				case !named(firsts, own) && !named(columns, known):
					offers = append(offers, offer{own, known, portray(own).likeness(portray(known))})
				}
			}
		}
		slices.SortStableFunc(offers, func(a, b offer) int { return cmp.Compare(b.likeness, a.likeness) })
		for _, o := range offers {
			taken := slices.ContainsFunc(columns, func(c *column) bool { return c.attribute == o.known.attribute })
			if o.likeness >= leastLikeness && o.own.attribute == "" && !taken {
				o.own.attribute = o.known.attribute
			}
		}
		for _, own := range columns {
			if own.attribute != "" {
				continue
			}
			for own.attribute = own.name; attributes.Named(own.attribute) != nil; {
				own.attribute += "'"
			}
			attribute := &model.Attribute{Name: own.attribute, Type: model.TypeText}
			if own.longitude >= 0 {
				attribute.Type = model.TypeCoordinates
			}
			attributes, firsts = append(attributes, attribute), append(firsts, own)
		}
	}
	slices.SortFunc(attributes, func(a, b *model.Attribute) int { return cmp.Compare(a.Name, b.Name) })
	return attributes
}

// leastLikeness is the share of their terms that two columns with different headings must have in common.
const leastLikeness = 0.2

// A portrait counts the words and n-grams of a column's values, each written in the form of its kind.
type portrait struct {
	terms map[string]int
	total int
}

func portraitOf(c *column) *portrait {
	p := &portrait{terms: map[string]int{}}
	readings := compare.Infer(c.values)
	if readings == nil {
		return p
	}
	own, text := compare.Lookup(readings[0].Kind), compare.Lookup(compare.Text)
	for _, value := range c.values {
		for _, name := range readings[0].As {
			step, _ := normalise.Lookup(name)
			value = step(value)
		}
		text.CountTerms(p.terms, own.Clean(value, readings[0].As != nil), 1)
	}
	for _, n := range p.terms {
		p.total += n
	}
	return p
}

// likeness is the overlap of two columns' distributions of terms, from 0 to 1.
func (p *portrait) likeness(other *portrait) float64 {
	shared := 0
	for term, n := range p.terms {
		shared += min(n*other.total, other.terms[term]*p.total)
	}
	return float64(shared) / float64(max(p.total*other.total, 1))
}
