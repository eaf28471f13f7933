package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/match"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/quality"
	"github.com/nayose-mdm/nayose/domain/survive"
)

// An Entity is an EntitySpec, ready to run.
type Entity struct {
	Name       string
	Spec       EntitySpec
	Attributes model.Attributes
	// Title is the position of the attribute that names a record.
	Title int
	// Match is the Spec's, with the model from its file.
	Match    match.Spec
	Matcher  *match.Matcher
	Survival *survive.Rules
	Checks   []quality.Check
	// Follows is the reference whose target's scope the entity shares, or nil.
	Follows *model.Attribute

	print     string
	positions map[string]int
}

// Position returns that of the named attribute, or -1, in the same time however many there are.
func (e *Entity) Position(attribute string) int {
	if i, known := e.positions[attribute]; known {
		return i
	}
	return -1
}

// Scoped reports whether the entity's records belong to bottlers and branches.
func (e *Entity) Scoped() bool { return e.Spec.Scope != nil }

// Text returns the named attribute's value on a day, from the sources that sees admits, or nothing.
func (e *Entity) Text(members []*model.SourceRecord, attribute string, day model.Date, sees survive.Sees) string {
	i := e.Position(attribute)
	if i < 0 {
		return ""
	}
	return e.Survival.On(members, i, day, sees).Text
}

// OwnScope returns the scope that a record's own attributes give it on a day.
func (e *Entity) OwnScope(members []*model.SourceRecord, day model.Date) model.Scope {
	if !e.Scoped() {
		return model.Scope{}
	}
	return model.Scope{Bottler: e.Text(members, e.Spec.Scope.Bottler, day, nil), Branch: e.Text(members, e.Spec.Scope.Branch, day, nil)}
}

func (c *Config) compileEntities(doc document, read connectors.ReadFile) error {
	pending, err := names(doc, c.Spec.Entities, []string{"crosswalk"}, "entities")
	if err != nil {
		return err
	}
	compiled := map[string]*Entity{}
	for _, name := range pending {
		if compiled[name], err = c.compileEntity(name, doc, read); err != nil {
			return model.At(err, "entities", name)
		}
	}
	for len(pending) > 0 {
		i := slices.IndexFunc(pending, func(name string) bool {
			return compiled[name].Follows == nil || c.Entity(compiled[name].Follows.To) != nil
		})
		if i < 0 {
			return model.At(errors.New("scopes follow each other in a circle"), "entities", pending[0], "scope")
		}
		c.Entities, pending = append(c.Entities, compiled[pending[i]]), slices.Delete(pending, i, i+1)
	}
	return nil
}

func (c *Config) compileEntity(name string, doc document, read connectors.ReadFile) (e *Entity, err error) {
	e = &Entity{Name: name, Spec: c.Spec.Entities[name]}
	order, err := names(doc, e.Spec.Attributes, []string{"id"}, "entities", name, "attributes")
	if err != nil {
		return nil, within(err, 2)
	}
	if e.Attributes, err = attributes(order, e.Spec.Attributes, c.EntityNames()); err != nil {
		return nil, model.At(err, "attributes")
	}
	e.positions = make(map[string]int, len(e.Attributes))
	for i, a := range e.Attributes {
		e.positions[a.Name] = i
	}
	if i := slices.IndexFunc(e.Attributes, func(a *model.Attribute) bool { return a.Type == model.TypeTime }); i >= 0 {
		return nil, model.At(errors.New("the type time is for movements; use date or text"), "attributes", e.Attributes[i].Name)
	}
	if e.Spec.Title != "" {
		if e.Title = e.Attributes.Index(e.Spec.Title); e.Title < 0 {
			return nil, model.At(e.Attributes.Unknown(e.Spec.Title), "title")
		}
	}
	if e.Spec.Stake != "" {
		if err := need(e.Attributes, e.Spec.Stake, model.TypeMoney); err != nil {
			return nil, model.At(err, "stake")
		}
	}
	if err := c.compileScope(e); err != nil {
		return nil, model.At(err, "scope")
	}
	if err := c.compileMatch(e, read); err != nil {
		return nil, err
	}
	if e.Survival, err = survive.Compile(e.Spec.Survivorship, e.Attributes, c.Sources); err != nil {
		return nil, model.At(err, "survivorship")
	}
	e.Checks, err = quality.Compile(e.Spec.Quality, e.Attributes)
	return e, model.At(err, "quality")
}

func (c *Config) compileMatch(e *Entity, read connectors.ReadFile) (err error) {
	e.Match = e.Spec.Match
	if e.Spec.Model == "" {
		e.Matcher, err = match.Compile(e.Match, e.Attributes, c.Sources)
		return model.At(err, "match")
	}
	text, err := read(e.Spec.Model)
	if err != nil {
		return model.At(err, "model")
	}
	e.Match.Scored = &match.Scored{}
	doc, err := decode(e.Spec.Model, text, e.Match.Scored)
	if err != nil {
		return model.At(err, "model")
	}
	e.Matcher, err = match.Compile(e.Match, e.Attributes, c.Sources)
	if located, ok := errors.AsType[*model.SpecError](err); ok && located.Path[0] == "scored" {
		_, line := doc.find(located.Path[1:]...)
		return model.At(fmt.Errorf("%s line %d: %w", e.Spec.Model, line, located.Err), "model")
	}
	return model.At(err, "match")
}

// within drops the first keys of an error's path, for a caller that will put them back.
func within(err error, keys int) error {
	var located *model.SpecError
	if errors.As(err, &located) {
		return model.At(located.Err, located.Path[keys:]...)
	}
	return err
}

func (c *Config) compileScope(e *Entity) error {
	switch scope := e.Spec.Scope; {
	case scope == nil:
		return nil
	case (scope.Follows == "") == (scope.Bottler == "" && scope.Branch == ""):
		return errors.New("a scope needs either follows, or bottler and branch")
	case scope.Follows != "":
		if err := need(e.Attributes, scope.Follows, model.TypeReference); err != nil {
			return err
		}
		if e.Follows = e.Attributes.Named(scope.Follows); c.Spec.Entities[e.Follows.To].Scope == nil {
			return fmt.Errorf("%s has no scope to follow", e.Follows.To)
		}
	default:
		for _, name := range []string{scope.Bottler, scope.Branch} {
			if name != "" {
				if err := need(e.Attributes, name, model.TypeText); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// need demands an attribute of a type.
func need(all model.Attributes, name string, as model.Type) error {
	attribute := all.Named(name)
	if attribute == nil {
		return all.Unknown(name)
	}
	if attribute.Type != as {
		return fmt.Errorf("%s must be of the type %s, not %s", name, as, attribute.Type)
	}
	return nil
}

const maxScale = 9

// attributes checks and names a block of attributes. Targets are what a reference may name.
func attributes(order []string, block map[string]*model.Attribute, targets []string) (all model.Attributes, err error) {
	if len(order) == 0 {
		return nil, errors.New("at least one attribute is needed")
	}
	for _, name := range order {
		a := block[name]
		switch {
		case a == nil:
			err = errors.New("an attribute needs a type")
		case !slices.Contains(model.Types, a.Type):
			err = model.Unknown("type", a.Type, model.Types)
		case (a.Type == model.TypeReference) != (a.To != "") && a.Type != model.TypeList:
			err = errors.New("a reference needs to, and nothing else has it but a list of references")
		case a.To != "" && !slices.Contains(targets, a.To):
			err = model.Unknown("entity", a.To, targets)
		case a.Scale != nil && (!a.Numeric() || *a.Scale < 0 || *a.Scale > maxScale):
			err = fmt.Errorf("scale is for numbers and money, from 0 to %d", maxScale)
		}
		if err != nil {
			return nil, model.At(err, name)
		}
		named := *a
		named.Name = name
		all = append(all, &named)
	}
	return all, nil
}

// lineColumns are the columns that every movement has.
var lineColumns = []string{"line_id", "line_row", "line_date", "line_load", "line_moment", "kind", "file_index"}

func (c *Config) compileMovements(doc document) error {
	order, err := names(doc, c.Spec.Movements, c.EntityNames(), "movements")
	if err != nil {
		return err
	}
	c.Movements = map[string]*model.MovementType{}
	for _, name := range order {
		if c.Movements[name], err = c.compileMovement(name, doc); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) compileMovement(name string, doc document) (*model.MovementType, error) {
	spec, t := c.Spec.Movements[name], &model.MovementType{Name: name}
	order, err := names(doc, spec.Attributes, lineColumns, "movements", name, "attributes")
	if err != nil {
		return nil, err
	}
	if t.Attributes, err = attributes(order, spec.Attributes, append(c.EntityNames(), name)); err != nil {
		return nil, model.At(err, "movements", name, "attributes")
	}
	if err := model.AllKnown("attribute", spec.Required, order); err != nil {
		return nil, model.At(err, "movements", name, "required")
	}
	for _, attribute := range order {
		if a := spec.Attributes[attribute]; a.Type == model.TypeList && a.To != "" {
			return nil, model.At(errors.New("a list of references is for entities; give each reference a line of its own"), "movements", name, "attributes", attribute)
		}
		t.Required = append(t.Required, slices.Contains(spec.Required, attribute))
	}
	if order, err = names(doc, spec.Kinds, nil, "movements", name, "kinds"); err != nil {
		return nil, err
	}
	for _, kindName := range order {
		var kind model.Kind
		if spec.Kinds[kindName] != nil {
			kind = *spec.Kinds[kindName]
		}
		switch of := spec.Kinds[kind.Of]; {
		case kind.Effect != "" && !slices.Contains(model.Effects, kind.Effect):
			err = model.Unknown("write-off effect", kind.Effect, model.Effects)
		case kind.Of != "" && (kind.Effect != model.Reversal || of == nil || of.Effect != model.Loss && of.Effect != model.Gain):
			err = fmt.Errorf("of is for a reversal, and names a loss or a gain among %v", slices.Sorted(maps.Keys(spec.Kinds)))
		}
		if err != nil {
			return nil, model.At(err, "movements", name, "kinds", kindName)
		}
		kind.Name = kindName
		t.Kinds = append(t.Kinds, &kind)
	}
	return t, nil
}
