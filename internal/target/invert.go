package target

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// invertFeed adds the columns that running the feed backwards gives. A field that several mappings read is made by the
// first that can be inverted.
func (t *Target) invertFeed(in Surroundings) error {
	f, attributes := t.feed, in.Entities[t.Entity]
	if err := model.AllKnown("attribute", t.Omit, slices.Sorted(maps.Keys(f.Map))); err != nil {
		return model.At(err, "omit")
	}
	mappings := map[string]*feed.Mapping{fromKey: &f.Key, fromValidFrom: f.ValidFrom, fromValidTo: f.ValidTo, fromToday: f.DatedFrom}
	for name, mapping := range f.Map {
		if !slices.Contains(t.Omit, name) {
			mappings[name] = &mapping
		}
	}
	var wanted []string
	obstacles := map[string]error{}
	for _, a := range slices.Concat(aboutRecord, attributes) {
		m := mappings[a.Name]
		if m == nil || !slices.ContainsFunc(m.Field, func(name string) bool { return t.column(name) == nil }) {
			continue
		}
		fields, err := t.invert(a, m)
		for i, name := range m.Field {
			switch {
			case t.column(name) != nil:
			case err != nil:
				wanted, obstacles[name] = append(wanted, name), cmp.Or(obstacles[name], fmt.Errorf("%s cannot be made from %s: %w", name, a.Name, err))
			default:
				if err := t.addColumn(fields[i], in); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
				t.column(name).inferred = true
			}
		}
	}
	var faults []string
	for _, name := range wanted {
		if t.column(name) == nil && !slices.Contains(t.Blank, name) && !slices.Contains(faults, obstacles[name].Error()) {
			faults = append(faults, obstacles[name].Error())
		}
	}
	if faults != nil {
		return fmt.Errorf("%s. Say how under fields, or list the attribute under omit", strings.Join(faults, ". "))
	}
	return t.invertConditions(in)
}

func (t *Target) invertConditions(in Surroundings) error {
	var fields []Field
	for _, c := range t.feed.Require {
		if len(c.Is) == 1 && c.Is[0] != "" && !strings.HasPrefix(c.Field, "EDI_DC40.") {
			fields = append(fields, Field{Name: c.Field, Value: c.Is[0]})
		}
	}
	for _, c := range t.feed.RetireWhen {
		if len(c.Is) > 0 && c.Is[0] != "" && !t.marksRetired() {
			fields = append(fields, Field{Name: c.Field, Retired: c.Is[0]})
			break
		}
	}
	for _, field := range fields {
		if t.column(field.Name) == nil {
			if err := t.addColumn(field, in); err != nil {
				return err
			}
		}
	}
	// Without a header, a layout orders the fields. With one, the order is the feed's, and then the target's.
	order := t.feed.Fields()
	rank := func(c *column) uint { return uint(slices.Index(order, c.Name)) }
	slices.SortStableFunc(t.columns, func(a, b *column) int { return cmp.Compare(rank(a), rank(b)) })
	for i, c := range t.columns {
		t.position[c.Name] = i
	}
	return nil
}

// invert returns a Field for each of a mapping's.
func (t *Target) invert(a *model.Attribute, m *feed.Mapping) ([]Field, error) {
	shared := Field{From: a.Name, Source: m.Source, Suffix: m.TrimSuffix, Separator: m.Split}
	several, positional := len(m.Field) > 1, a.Type == model.TypeList || a.Type == model.TypeCoordinates
	switch {
	case m.Expr != "":
		return nil, errors.New("an expression cannot be run backwards")
	case m.Tokenise != "":
		return nil, errors.New("the hub keeps only a token")
	case a.Type == model.TypeFlag && m.Through == nil:
		return nil, errors.New("the feed does not say how the system writes true and false")
	case several && !positional && (m.Through != nil || m.TrimSuffix != "" || m.Join == "" && (m.Pad == nil || slices.Contains(m.Pad, 0))):
		return nil, errors.New("the feed does not say where one field ends and the next starts")
	case a.Name == fromValidTo:
		shared.Default = model.LastDate.String()
	}
	if err := cmp.Or(t.invertCodes(&shared, m), t.invertScale(&shared, m)); err != nil {
		return nil, err
	}
	var fields []Field
	end := 0
	for i, name := range m.Field {
		f := shared
		if f.Name = name; m.Pad != nil {
			f.Pad = m.Pad[i]
		}
		switch {
		case positional && (several || a.Type == model.TypeList && m.Split == ""):
			f.Member = i + 1
		case several && m.Join != "":
			f.Member, f.Separator = i+1, m.Join
		case several:
			f.Characters, end = []int{end + 1, end + f.Pad}, end+f.Pad
		}
		fields = append(fields, f)
	}
	for i := range fields {
		if fields[i].Characters != nil {
			fields[i].Pad = end
		}
	}
	return fields, nil
}

func (t *Target) valueMap(name string) map[string]string {
	return t.feed.Maps[slices.IndexFunc(t.feed.Maps, func(m *feed.ValueMap) bool { return m.Name == name })].Entries
}

func (t *Target) invertCodes(f *Field, m *feed.Mapping) error {
	for _, name := range m.Through {
		entries, codes := t.valueMap(name), map[string]string{}
		for _, code := range slices.Sorted(maps.Keys(entries)) {
			first, reached := code, true
			if f.Codes != nil {
				first, reached = f.Codes[code]
			}
			if other, taken := codes[entries[code]]; reached && taken && entries[code] != "" {
				return fmt.Errorf("the value map %s has both %s and %s for %s", name, other, first, entries[code])
			} else if reached {
				codes[entries[code]] = first
			}
		}
		f.Codes = codes
	}
	return nil
}

func (t *Target) invertScale(f *Field, m *feed.Mapping) error {
	if m.Units != "" {
		units := t.valueMap(m.Units)
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(units)), func(unit string) bool { return units[unit] != "1" })
		if len(names) == 0 {
			return fmt.Errorf("the value map %s has no unit of the factor 1", m.Units)
		}
		f.Suffix = names[0] + f.Suffix
	}
	if m.Times == nil && m.Per == nil {
		return nil
	}
	for _, name := range t.feed.Inputs(f.From)[len(m.Field):] {
		c := t.column(name)
		if c == nil || c.Value == "" {
			return fmt.Errorf("it depends on %s, which needs a constant value", name)
		}
		c.unitOf = f.From
	}
	times, per, err := t.feed.Factors(f.From, func(name string) string { return cmp.Or(t.column(name), &column{}).Value })
	f.Times, f.Per = per.String(), times.String()
	return err
}
