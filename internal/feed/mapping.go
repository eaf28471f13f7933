package feed

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/expr-lang/expr"

	"github.com/nayose-mdm/nayose/domain/model"
)

func (f *Feed) compileMapping(mapping *Mapping, attribute *model.Attribute, in Surroundings) (m *mapper, err error) {
	if mapping == nil {
		return nil, nil
	}
	if err := f.checkMapping(mapping, attribute, in); err != nil {
		return nil, err
	}
	m = &mapper{Mapping: mapping, feed: f, attribute: attribute, mark: f.mark(), zeros: "0" + mapping.Join}
	for _, name := range mapping.Field {
		m.slots = append(m.slots, f.fields.add(name))
	}
	for _, name := range mapping.Through {
		valueMap, err := f.useMap(name, in)
		if err != nil {
			return nil, err
		}
		m.through = append(m.through, valueMap)
	}
	if mapping.Units != "" {
		if m.units, err = f.useMap(mapping.Units, in); err != nil {
			return nil, err
		}
	}
	if mapping.Expr != "" {
		if m.program, err = expr.Compile(mapping.Expr, expr.Env(operands{}), expr.AsKind(reflect.String), expr.DisableBuiltin("now")); err != nil {
			return nil, model.At(err, "expr")
		}
	}
	m.inputs = slices.Clone(m.slots)
	m.verbatim = len(m.slots) == 1 && m.Pad == nil && m.program == nil && m.through == nil && m.Blank == nil && m.TrimSuffix+m.Default == ""
	operand := &model.Attribute{Name: attribute.Name, Type: model.TypeNumber}
	if m.times, err = f.compileMapping(mapping.Times, operand, in); err != nil {
		return nil, model.At(err, "times")
	}
	if m.per, err = f.compileMapping(mapping.Per, operand, in); err != nil {
		return nil, model.At(err, "per")
	}
	for _, other := range []*mapper{m.times, m.per} {
		if other != nil {
			m.inputs = append(m.inputs, other.inputs...)
		}
	}
	if attribute.Numeric() && len(m.slots) == 1 && m.through == nil && m.program == nil {
		f.figures = append(f.figures, m)
	}
	if len(m.inputs) == 0 {
		_, err = m.value(nil)
	}
	if mapping.Tokenise != "" && err == nil {
		return f.tokenised(m)
	}
	return m, err
}

func (f *Feed) checkMapping(m *Mapping, attribute *model.Attribute, in Surroundings) error {
	switch {
	case (len(m.Field) == 0) == (m.Value == ""):
		return errors.New("a mapping needs either field or value")
	case m.Pad != nil && len(m.Pad) != len(m.Field):
		return errors.New("pad needs one length for each field")
	case slices.ContainsFunc(m.Pad, func(length int) bool { return length < 0 || length > MaxKeyBytes }):
		return fmt.Errorf("pad is a number of digits, up to %d", MaxKeyBytes)
	case attribute.Type == model.TypeCoordinates && len(m.Field) > 2:
		return errors.New("coordinates take a latitude and a longitude, in two fields or in one")
	case m.Expr != "" && (f.Type != nil || attribute.Type == model.TypeMoney):
		return errors.New("expr is not for movements, which it would slow, nor for money, which it could round")
	case (m.Units != "" || m.Times != nil || m.Per != nil) && !attribute.Numeric():
		return errors.New("units, times and per are for numbers and money")
	case m.Split != "" && attribute.Type != model.TypeList:
		return errors.New("split is for lists")
	case m.Expr != "" && attribute.Type == model.TypeList && attribute.To != "":
		return errors.New("expr is not for a list of references, whose other steps run on each member")
	case m.Source != "" && attribute.To == "":
		return errors.New("source is for references")
	case m.Source != "" && !slices.Contains(in.Sources, m.Source):
		return model.Unknown("source", m.Source, in.Sources)
	}
	return nil
}

func (f *Feed) useMap(name string, in Surroundings) (*ValueMap, error) {
	valueMap := in.Maps[name]
	if valueMap == nil {
		return nil, model.Unknown("value map", name, slices.Sorted(maps.Keys(in.Maps)))
	}
	f.Maps = append(f.Maps, valueMap)
	return valueMap, nil
}

func (f *Feed) compileMappings(in Surroundings) error {
	var scope *Mapping
	if f.Scope != "" {
		scope = &Mapping{Field: List{f.Scope}}
	}
	for _, role := range []struct {
		name    string
		as      model.Type
		mapping *Mapping
		into    **mapper
	}{
		{"key", model.TypeText, &f.Key, &f.key}, {"scope", model.TypeText, scope, &f.scope},
		{"valid_from", model.TypeDate, f.ValidFrom, &f.validFrom}, {"valid_to", model.TypeDate, f.ValidTo, &f.validTo},
		{"dated_from", model.TypeDate, f.DatedFrom, &f.datedFrom}, {"time", model.TypeDate, f.Time, &f.time},
		{"sequence", model.TypeNumber, f.Sequence, &f.sequence},
		{"date", model.TypeDate, f.Date, &f.date}, {"kind", model.TypeText, f.Kind, &f.kind},
	} {
		var err error
		if *role.into, err = f.compileMapping(role.mapping, &model.Attribute{Name: role.name, Type: role.as}, in); err != nil {
			return model.At(err, role.name)
		}
	}
	if err := f.compileValues(in); err != nil {
		return model.At(err, "map")
	}
	for _, list := range []struct {
		name       string
		conditions []Condition
		into       *[]condition
	}{{"skip_when", f.SkipWhen, &f.skip}, {"require", f.Require, &f.require}, {"retire_when", f.RetireWhen, &f.retireWhen}} {
		for i, declared := range list.conditions {
			if declared.Field == "" || (declared.Is == nil) == (declared.IsNot == nil) {
				return model.At(errors.New("a condition needs field, and either is or is_not"), list.name, strconv.Itoa(i))
			}
			*list.into = append(*list.into, newCondition(declared, f.fields.add(declared.Field)))
		}
	}
	return f.checkTokens()
}

func (f *Feed) compileValues(in Surroundings) error {
	attributes := in.Entities[f.Entity]
	if f.Type != nil {
		attributes = f.Type.Attributes
	}
	f.values = make([]*mapper, len(attributes))
	for _, name := range slices.Sorted(maps.Keys(f.Map)) {
		i, mapping := attributes.Index(name), f.Map[name]
		var err error
		switch {
		case i < 0:
			err = attributes.Unknown(name)
		case f.DatedFrom != nil && !attributes[i].Dated:
			err = fmt.Errorf("the feed has dated_from, so %s must be dated", name)
		default:
			f.values[i], err = f.compileMapping(&mapping, attributes[i], in)
		}
		if err != nil {
			return model.At(err, name)
		}
		f.byName = append(f.byName, f.values[i])
	}
	for i, attribute := range attributes {
		if f.Type != nil && f.Type.Required[i] && f.values[i] == nil {
			return fmt.Errorf("%s is required, and must be mapped", attribute.Name)
		}
	}
	return nil
}
