package suggest

import (
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
	"github.com/nayose-mdm/nayose/internal/feed"
)

const controlRecord = "EDI_DC40"

// objectKeys are the fields in which an IDoc's first segment names its object. An order also names its material, so
// documents come first.
var objectKeys = []string{"AUFNR", "BELNR", "VBELN", "EBELN", "EQUNR", "TPLNR", "ANLN1", "MATNR", "KUNNR", "LIFNR", "KOSTL", "PRCTR"}

// objectKey returns the key of the object that IDocs describe, or failing that, their own number.
func (s *sample) objectKey(data []*column) []*column {
	for _, field := range objectKeys {
		if c := s.byName[data[0].segment+"."+field]; c != nil && len(c.filled) == s.rows {
			return []*column{c}
		}
	}
	if c := s.byName[controlRecord+".DOCNUM"]; c != nil && len(c.filled) == s.rows {
		return []*column{c}
	}
	return s.rowKey(data)
}

// rowKey returns a field that is named like a key and is one, or else the fewest leading fields that tell the rows apart.
func (s *sample) rowKey(data []*column) []*column {
	var full, gappy []*column
	keys := map[*column][]string{}
	for _, c := range s.columns {
		if c.segment == controlRecord {
			continue
		}
		if keys[c] = c.asKeys(); keys[c] != nil && len(c.filled) == s.rows && slices.Contains(data, c) {
			full = append(full, c)
		} else if keys[c] != nil {
			gappy = append(gappy, c)
		}
	}
	// Rows that are wholly alike may share a key.
	whole := newGroups(s.rows)
	for _, c := range s.columns {
		whole.split(c.values)
	}
	tellApart := func(columns []*column) bool {
		g := newGroups(s.rows)
		for _, c := range columns {
			g.split(keys[c])
		}
		return slices.ContainsFunc(columns, func(c *column) bool { return len(c.filled) == s.rows }) && g.count >= whole.count
	}
	for _, c := range full {
		if namedLike(c, identifiers) && tellApart([]*column{c}) {
			return []*column{c}
		}
	}
	var key []*column
	g := newGroups(s.rows)
	for _, c := range slices.Concat(full, gappy) {
		before := g.count
		if g.split(keys[c]); g.count > before || key == nil {
			key = append(key, c)
		}
		if g.count >= whole.count {
			break
		}
	}
	for i := len(key) - 2; i >= 0; i-- {
		// A name that happens to be unique is no reason to drop a code before it.
		if fewer := slices.Delete(slices.Clone(key), i, i+1); (i > 0 || !namedLike(key[0], identifiers)) && tellApart(fewer) {
			key = fewer
		}
	}
	return key
}

// asKeys returns the values as the hub would compare them, or nil if they cannot be keys.
func (c *column) asKeys() []string {
	if len(c.filled) == 0 || c.isList() || c.fault != "" {
		return nil
	}
	keys := make([]string, len(c.values))
	for i, value := range c.values {
		key, err := notation.ReadKey(value)
		if err != nil || len(key) > feed.MaxKeyBytes || strings.Contains(key, "\x00") {
			return nil
		}
		keys[i] = model.CanonicalKey(key)
	}
	return keys
}

// groups numbers the rows, alike where they have been equal in every column so far.
type groups struct {
	of    []int
	count int
}

func newGroups(rows int) *groups { return &groups{make([]int, rows), 1} }

func (g *groups) split(values []string) {
	type member struct {
		group int
		value string
	}
	if g.count == len(g.of) {
		return
	}
	numbers := map[member]int{}
	for i, value := range values {
		m := member{g.of[i], value}
		if _, known := numbers[m]; !known {
			numbers[m] = len(numbers)
		}
		g.of[i] = numbers[m]
	}
	g.count = len(numbers)
}

// keyMapping reads columns as a key, with the zeros that a spreadsheet may drop from a later file.
func keyMapping(columns ...*column) (m feed.Mapping) {
	for _, c := range columns {
		m.Field, m.Pad = append(m.Field, c.name), append(m.Pad, c.width())
	}
	if slices.Max(m.Pad) == 0 {
		m.Pad = nil
	}
	if len(columns) > 1 {
		m.Join = "-"
	}
	return m
}
