package target

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// A column is a Field, ready to run.
type column struct {
	Field
	// attribute describes what From names, and is nil for a constant. IsValue says that it is one of the entity's.
	attribute *model.Attribute
	isValue   bool
	// inferred marks one that the feed gave.
	inferred bool
	// unitOf is the attribute whose number this constant qualifies, and without which it is not written.
	unitOf     string
	times, per decimal.Decimal
	mark       string
	// members and length are how much of the value all its columns take together.
	members, length int
}

var aboutRecord = model.Attributes{
	{Name: fromKey, Type: model.TypeText}, {Name: fromID, Type: model.TypeText},
	{Name: fromValidFrom, Type: model.TypeDate}, {Name: fromValidTo, Type: model.TypeDate}, {Name: fromToday, Type: model.TypeDate},
}

func (t *Target) compileColumns(in Surroundings) error {
	for i, field := range t.Fields {
		if err := t.addColumn(field, in); err != nil {
			return model.At(err, "fields", strconv.Itoa(i))
		}
	}
	if t.feed != nil {
		if err := t.invertFeed(in); err != nil {
			return err
		}
	} else if t.Omit != nil {
		return model.At(errors.New("it is for a target with a feed"), "omit")
	}
	for _, c := range t.columns {
		for _, other := range t.columns {
			if c.From == other.From {
				c.members, c.length = max(c.members, other.Member), slices.Max(append([]int{c.length}, other.Characters...))
			}
		}
	}
	switch {
	case !t.writes(fromKey) && (t.OwnKeys() || !t.writes(fromID)):
		return fmt.Errorf("no field says which record a row is; add one with from: %s", fromKey)
	case !t.Full() && !t.marksRetired() && (!t.OwnKeys() || t.RetireWith != nil):
		return errors.New("no field can tell the system that a record is retired; add one such as {name: DELETED, retired: X}, or send full files")
	}
	return nil
}

func (t *Target) writes(from string) bool {
	return slices.ContainsFunc(t.columns, func(c *column) bool { return c.From == from })
}

func (t *Target) marksRetired() bool {
	return slices.ContainsFunc(t.columns, func(c *column) bool { return c.Retired != "" })
}

func (t *Target) addColumn(f Field, in Surroundings) error {
	attributes := slices.Concat(in.Entities[t.Entity], aboutRecord)
	c := &column{Field: f, attribute: attributes.Named(f.From), isValue: in.Entities[t.Entity].Named(f.From) != nil, mark: "."}
	if t.feed != nil {
		c.mark = cmp.Or(t.feed.DecimalMark, c.mark)
	}
	var err1, err2 error
	c.times, err1 = decimal.NewFromString(cmp.Or(f.Times, "1"))
	c.per, err2 = decimal.NewFromString(cmp.Or(f.Per, "1"))
	switch a := cmp.Or(c.attribute, &model.Attribute{}); {
	case f.Name == "" || t.column(f.Name) != nil:
		return errors.New("each field needs a name of its own")
	case f.From != "" && f.Value != "", f.From+f.Value+f.Retired == "":
		return errors.New("a field needs either from or value, or retired")
	case f.From != "" && c.attribute == nil:
		return attributes.Unknown(f.From)
	case err1 != nil || err2 != nil || c.per.IsZero() || c.times.IsZero() || f.Times+f.Per != "" && !a.Numeric():
		return errors.New("times and per are numbers other than zero, for numbers and money")
	case f.Date != "" && (a.Type != model.TypeDate || !strings.Contains(f.Date, "YYYY") || !strings.Contains(f.Date, "MM") || !strings.Contains(f.Date, "DD")):
		return errors.New("date is for dates, and needs YYYY, MM and DD")
	case f.Source != "" && (a.To == "" || !slices.Contains(in.Sources, f.Source)):
		return errors.New("source is for references, and names a source")
	case f.Member < 0 || f.Pad < 0 || f.Pad > feed.MaxKeyBytes:
		return fmt.Errorf("member counts from 1, and pad is a number of digits up to %d", feed.MaxKeyBytes)
	case f.Characters != nil && (len(f.Characters) != 2 || f.Characters[0] < 1 || f.Characters[1] < f.Characters[0]):
		return errors.New("characters are a first and a last position, as in [1, 3]")
	case a.Type == model.TypeList && f.Member == 0 && f.Separator == "":
		return errors.New("a list needs separator or member")
	case f.Member > 0 && f.Separator == "" && a.Type != model.TypeList && a.Type != model.TypeCoordinates:
		return errors.New("member needs a separator, unless the value is a list or coordinates")
	}
	if f.Default != "" && c.attribute != nil && c.attribute.To == "" {
		var err error
		if c.Default, err = notation.ReadValue(c.attribute, f.Default); err != nil {
			return model.At(err, "default")
		}
	}
	t.position[f.Name], t.columns = len(t.columns), append(t.columns, c)
	return nil
}

// cell runs the steps on a value in which each reference has become a bare key.
func (c *column) cell(text string) (cell connectors.Cell, err error) {
	a := c.attribute
	if (a.Numeric() || a.Type == model.TypeCoordinates && c.Member > 0) && c.Codes == nil && c.Suffix == "" {
		cell.Kind = connectors.Number
	}
	if text = cmp.Or(text, c.Default); text == "" {
		return cell, nil
	}
	parts := strings.Split(text, model.ListSeparator)
	if c.Member > 0 {
		if a.Type != model.TypeList {
			parts = strings.Split(text, cmp.Or(c.Separator, ","))
		}
		if len(parts) > c.members {
			return cell, connectors.Unfitf(c.Name, "%s has %d members, and the fields hold %d", c.From, len(parts), c.members)
		}
		parts = parts[min(c.Member-1, len(parts)):min(c.Member, len(parts))]
	}
	for i := range parts {
		if parts[i], err = c.spell(parts[i], cell.Kind); err != nil {
			return cell, err
		}
		if c.Separator != "" && strings.Contains(parts[i], c.Separator) {
			return cell, connectors.Unfitf(c.Name, "a member holds the separator %s", c.Separator)
		}
	}
	cell.Text = strings.Join(parts, c.Separator)
	return cell, nil
}

// exactPlaces is more than any attribute or factor has.
const exactPlaces = 30

func (c *column) spell(text string, kind connectors.Kind) (string, error) {
	switch {
	case c.Codes != nil:
		code, ok := c.Codes[text]
		if !ok {
			return "", connectors.Unfitf(c.Name, "the system has no code for the %s %q; add one", c.From, text)
		}
		text = code
	case c.attribute.Numeric() || kind == connectors.Number:
		n, err := decimal.NewFromString(text)
		quotient, rest := n.Mul(c.times).QuoRem(c.per, exactPlaces)
		if err != nil || !rest.IsZero() {
			return "", connectors.Unfitf(c.Name, "%s divided by %s is not exact", c.From, c.per)
		}
		text = strings.Replace(quotient.String(), ".", c.mark, 1)
	case c.attribute.Type == model.TypeDate:
		day, err := model.ParseDate(text)
		if err != nil {
			return "", connectors.Unfitf(c.Name, "%v", err)
		}
		iso := day.String()
		text = strings.NewReplacer("YYYY", iso[:4], "MM", iso[5:7], "DD", iso[8:]).Replace(cmp.Or(c.Date, "YYYYMMDD"))
	}
	if text != "" && strings.Trim(text, "0123456789") == "" {
		text = strings.Repeat("0", max(0, c.Pad-len(text))) + text
	}
	if c.Characters != nil {
		characters := []rune(text)
		if len(characters) != c.length {
			return "", connectors.Unfitf(c.Name, "%s has %d characters, and the fields take %d", c.From, len(characters), c.length)
		}
		text = string(characters[c.Characters[0]-1 : c.Characters[1]])
	}
	return text + c.Suffix, nil
}
