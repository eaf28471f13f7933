package figures

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Condition tests one field. A blank value stands for none.
type Condition struct {
	Field string
	// Is, unless nil, has the values that pass, and IsNot has some that do not.
	Is, IsNot []string
	// From and To, unless blank, are the least and the greatest that pass.
	From, To string
}

// maxValues bounds the values in a query's conditions.
const maxValues = 1000

// ParseConditions reads conditions written as field=value, field!=value, field>=value or field<=value. Several values
// given to one field with = are alternatives.
func ParseConditions(texts []string) (all []Condition, err error) {
	for _, text := range texts {
		name, value, found := strings.Cut(text, "=")
		field := strings.TrimRight(name, "!<>")
		c := Condition{Field: strings.TrimSpace(field)}
		switch sign := name[len(field):]; {
		case found && sign == "":
			if i := slices.IndexFunc(all, func(other Condition) bool { return other.Field == c.Field && other.Is != nil }); i >= 0 {
				all[i].Is = append(all[i].Is, value)
				continue
			}
			c.Is = []string{value}
		case sign == "!" && found:
			c.IsNot = []string{value}
		case sign == ">" && value != "":
			c.From = value
		case sign == "<" && value != "":
			c.To = value
		default:
			return nil, invalid("%q is not a condition written as field=value, or with !=, >= or <=", text)
		}
		all = append(all, c)
	}
	return all, nil
}

// A test is a condition with its values as SQL.
type test struct {
	Condition
	field           *field
	is, isNot       []string
	least, greatest string
}

func (t test) admits(value string) bool {
	return (t.Is == nil || slices.Contains(t.Is, value)) && !slices.Contains(t.IsNot, value)
}

func (r *Reader) tests(selection Selection) (tests []test, err error) {
	if days := selection.Days; days.To != 0 && days.From > days.To {
		return nil, invalid("the period starts on %s, after its end on %s", days.From, days.To)
	}
	values := 0
	for _, c := range selection.Where {
		if values += 1 + len(c.Is) + len(c.IsNot); values > maxValues {
			return nil, invalid("a query's conditions hold at most %d values", maxValues)
		}
		fields, err := r.fields([]string{c.Field})
		if err != nil {
			return nil, err
		}
		t := test{Condition: c, field: fields[0]}
		var errs [4]error
		t.is, errs[0] = r.literals(t.field, c.Is)
		t.isNot, errs[1] = r.literals(t.field, c.IsNot)
		t.least, errs[2] = literal(t.field, c.From)
		t.greatest, errs[3] = literal(t.field, c.To)
		if err := cmp.Or(errs[:]...); err != nil {
			return nil, err
		}
		tests = append(tests, t)
	}
	return tests, nil
}

// literals returns as SQL all that some values of a field stand for.
func (r *Reader) literals(f *field, values []string) (all []string, err error) {
	for _, value := range values {
		meanings, err := r.meanings(f, value)
		if err != nil {
			return nil, err
		}
		for _, meaning := range meanings {
			sql, err := literal(f, meaning)
			if err != nil {
				return nil, err
			}
			all = append(all, sql)
		}
	}
	return all, nil
}

func (r *Reader) meanings(f *field, value string) (meanings []string, err error) {
	switch {
	case value == "":
	case f == kindField && r.Type.Kind(value) == nil:
		return nil, invalid("%s has no kind %q", r.Type.Name, value)
	case f == sourceField && !slices.Contains(r.Config.Sources, value):
		return nil, Invalid{model.Unknown("source", value, r.Config.Sources)}
	case f == feedField && r.Config.Feeds[value] == nil:
		return nil, Invalid{model.Unknown("feed", value, r.Config.FeedNames())}
	case f.names != nil:
		return r.identify(f.names, value)
	case f.holding != nil && f.Type == model.TypeText:
		for _, source := range r.Config.Sources {
			stored, err := r.Stored(f.holding(source), value)
			if err != nil {
				return nil, err
			}
			if stored != "" && !slices.Contains(meanings, stored) {
				meanings = append(meanings, stored)
			}
		}
		return meanings, nil
	}
	return []string{value}, nil
}

// identify returns what a golden ID leads to now or, for source:key, the key itself, as which an unknown one is shown,
// and the record that is its newest meaning.
func (r *Reader) identify(entity *config.Entity, value string) (meanings []string, err error) {
	id, source := model.ParseGoldenID(entity.Name, value), ""
	if id == 0 {
		key := model.ParseReference(value)
		if !slices.Contains(r.Config.Sources, key.Source) {
			return nil, invalid("%q is neither an ID such as %s nor a key written as source:key", value, model.GoldenID(1).Format(entity.Name))
		}
		if key.Key, err = r.Stored(config.KeysOf(entity.Name, key.Source), key.Key); err != nil {
			return nil, err
		}
		crosswalk, err := r.Tx.Crosswalk(entity.Name, []model.Reference{key})
		if err != nil {
			return nil, err
		}
		entry, _ := crosswalk.On(key, model.LastDate)
		id, source, meanings = entry.Golden, key.Source, []string{key.Canonical().String()}
	}
	found, err := r.Tx.Resolve(entity.Name, []model.GoldenID{id})
	if v := found[id]; v != nil && (source == "" || r.seesSource(entity, v, source)) {
		meanings = append(meanings, v.ID.Format(entity.Name))
	}
	return meanings, err
}

func (r *Reader) seesSource(entity *config.Entity, v *store.Version, source string) bool {
	return r.Sees(entity, v.Scope)(-1, source)
}

// literal returns a value as SQL, or nothing for none.
func literal(f *field, value string) (sql string, err error) {
	var days model.Period
	switch {
	case value == "":
		return "", nil
	case f.month:
		days, err = model.ParseMonth(value)
	case f.calendar:
		days.From, err = model.ParseDate(value)
	case f.Type != model.TypeText:
		value, err = notation.ReadValue(&f.Attribute, value)
	default:
		err = notation.CheckText(value)
	}
	switch {
	case err != nil:
		return "", invalid("%s: %w", f.Name, err)
	case f.calendar:
		return ledger.Day(days.From), nil
	case f.Numeric():
		return fmt.Sprintf("CAST(%s AS DECIMAL(38, %d))", ledger.Literal(value), f.Places()), nil
	}
	return ledger.Literal(value), nil
}

// sql returns the test of a value.
func (t test) sql(value string) string {
	missing := value + " IS NULL"
	if t.field.none() == "''" {
		missing = value + " = ''"
	}
	among := func(literals []string) string {
		terms := []string{"FALSE"}
		if slices.Contains(literals, "") {
			terms = append(terms, missing)
		}
		if given := slices.DeleteFunc(slices.Clone(literals), func(sql string) bool { return sql == "" }); len(given) > 0 {
			terms = append(terms, "coalesce("+value+" IN ("+strings.Join(given, ", ")+"), FALSE)")
		}
		return "(" + strings.Join(terms, " OR ") + ")"
	}
	terms := []string{"NOT " + among(t.isNot)}
	if t.Is != nil {
		terms = append(terms, among(t.is))
	}
	if t.least != "" {
		terms = append(terms, value+" >= "+t.least)
	}
	if t.greatest != "" {
		terms = append(terms, value+" <= "+t.greatest, "NOT ("+missing+")")
	}
	return strings.Join(terms, " AND ")
}
