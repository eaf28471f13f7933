package suggest

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/formats"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A sample ends after this many rows, or when its rows times its columns pass maxCells.
const (
	maxRows  = 100_000
	maxCells = 5_000_000
)

// A sample is the first rows of a file, by column.
type sample struct {
	columns []*column
	byName  map[string]*column
	// rows counts those in the columns, and records those in the file, unreadable ones included.
	rows, records int
	// cut says that the file goes on.
	cut bool
}

// A column is one field's values.
type column struct {
	// name is the field's full name, which ends in field. In an IDoc it starts with segment.
	name, segment, field string
	// values has a member for each row, and filled those that are not blank.
	values, filled []string
	// written says that some value is text, not one of a numeric type.
	written bool
	// rows counts those that have the field at all.
	rows int
	// fault says why the field cannot be mapped, if so.
	fault string
}

func readSample(file *formats.File) (*sample, error) {
	s := &sample{byName: map[string]*column{}}
	unreadable, first := 0, ""
	for {
		row, err := file.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if row.Skip != "" {
			continue
		}
		s.records++
		switch s.cut = s.cut || s.rows >= maxRows || s.rows*len(s.columns) > maxCells; {
		case len(row.Faults) > 0:
			if unreadable++; unreadable == 1 {
				first = fmt.Sprintf("%s, %s", row.Place, row.Faults[0].Cause)
			}
		case !s.cut:
			s.add(row)
		}
	}
	switch {
	case 2*unreadable > s.records:
		return nil, fmt.Errorf("%d of %d rows cannot be read, so check --encoding and --layout; the first is %s", unreadable, s.records, first)
	case len(s.columns) == 0:
		return nil, errors.New("it has no rows to learn from; give a sample with data")
	}
	for _, c := range s.columns {
		c.values = append(c.values, make([]string, s.rows-len(c.values))...)
	}
	return s, nil
}

func (s *sample) add(row *connectors.Row) {
	for _, segment := range row.Segments {
		for i, field := range segment.Names {
			name := field
			if segment.Path != "" {
				name = segment.Path + "." + field
			}
			c := s.byName[name]
			if c == nil && field != "" {
				c = &column{name: name, segment: segment.Path, field: field}
				s.byName[name], s.columns = c, append(s.columns, c)
			}
			if c == nil || len(c.values) > s.rows {
				continue
			}
			value := string(segment.Values[i])
			c.values, c.rows = append(append(c.values, make([]string, s.rows-len(c.values))...), value), c.rows+1
			if value != "" {
				c.filled, c.written = append(c.filled, value), c.written || segment.Kinds == nil || segment.Kinds[i] != connectors.Number
			}
		}
	}
	s.rows++
}

// value returns a field's first value, or nothing.
func (s *sample) value(name string) string {
	if c := s.byName[name]; c != nil && len(c.filled) > 0 {
		return c.filled[0]
	}
	return ""
}

var numbered = regexp.MustCompile(`\[(\d+)\]`)

// data returns the columns that describe a record, and the names of the arrays and segments whose later members it
// left out.
func (s *sample) data() (columns []*column, repeats []string) {
	starts := map[string]bool{}
	for _, c := range s.columns {
		starts[c.segment], starts[c.name] = true, true
	}
	for _, c := range s.columns {
		// An IDoc's brackets hold a key, unless the same path also occurs without them. JSON's plain array is a list.
		repeat := slices.IndexFunc(numbered.FindAllStringSubmatchIndex(c.name, -1), func(at []int) bool {
			array := c.name[:at[0]]
			later := c.name[at[2]:at[3]] != "1" && (c.segment == "" || starts[array])
			if later && (c.segment != "" || !starts[array]) && !slices.Contains(repeats, array) && !numbered.MatchString(array) {
				repeats = append(repeats, array)
			}
			return later || c.segment == "" && starts[array]
		})
		if repeat < 0 && (c.segment == "" || c.segment != controlRecord && c.field != "MSGFN" && len(c.filled) > 0 && !c.namesSegment()) {
			columns = append(columns, c)
		}
	}
	return columns, repeats
}

func (c *column) all(test func(string) bool) bool {
	return len(c.filled) > 0 && !slices.ContainsFunc(c.filled, func(value string) bool { return !test(value) })
}

// namesSegment reports whether an IDoc's field only repeats the key in its path.
func (c *column) namesSegment() bool {
	return c.field == "SPRAS_ISO" || !isDigits(c.filled[0]) && c.all(func(value string) bool { return strings.HasSuffix(c.segment, "["+value+"]") })
}

func (c *column) isList() bool {
	return slices.ContainsFunc(c.filled, func(value string) bool { return strings.Contains(value, model.ListSeparator) })
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

func (c *column) zeroFilled() bool {
	return slices.ContainsFunc(c.filled, func(value string) bool { return len(value) > 1 && value[0] == '0' && isDigits(value) })
}

// width returns the length to which the column's digits are filled with zeros, or 0.
func (c *column) width() int {
	width := 0
	for _, value := range c.filled {
		if isDigits(value) {
			if width != 0 && len(value) != width {
				return 0
			}
			width = len(value)
		}
	}
	if !c.zeroFilled() {
		return 0
	}
	return width
}
