package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/target"
)

type (
	// A TargetSpec describes how one entity's golden records go back to one system.
	TargetSpec = target.Spec
	// A Target is a TargetSpec, ready to run.
	Target = target.Target
)

// Inseparable reports whether two attributes are numbers that always come from one record, as a cost and the units that
// it is for do.
func (e *Entity) Inseparable(a, b string) bool {
	i, j := e.Attributes.Index(a), e.Attributes.Index(b)
	return e.Attributes[i].Numeric() && e.Attributes[j].Numeric() && e.Survival.Together(i, j)
}

func (c *Config) compileTargets(doc document, read connectors.ReadFile) error {
	order, err := names(doc, c.Spec.Targets, nil, "targets")
	if err != nil {
		return err
	}
	in := target.Surroundings{
		Zone: c.Zone, Sources: c.Sources[:len(c.Sources)-1], Entities: c.entityAttributes(), Feeds: c.Feeds, Read: read,
		Inseparable: func(entity, a, b string) bool { return c.Entity(entity).Inseparable(a, b) },
	}
	c.Targets = map[string]*Target{}
	for _, name := range order {
		t, err := target.Compile(name, c.Spec.Targets[name], in)
		if err == nil {
			err = c.checkTarget(t)
		}
		if err != nil {
			return model.At(err, "targets", name)
		}
		c.Targets[name] = t
	}
	return nil
}

func (c *Config) checkTarget(t *Target) error {
	holdings := []Holding{KeysOf(t.Entity, t.Source)}
	for _, a := range t.Attributes {
		holdings = append(holdings, ValuesOf(t.Entity, a.Name), KeysOf(a.To, t.Source))
	}
	for _, f := range t.Fields {
		if a := t.Attributes.Named(f.From); a != nil {
			holdings = append(holdings, KeysOf(a.To, cmp.Or(f.Source, t.Source)))
		}
	}
	for _, holding := range holdings {
		if c.Spelling(holding) != "" {
			return fmt.Errorf("the hub keeps only tokens of %s, which would overwrite the system's real values", holding)
		}
	}
	for _, other := range c.Targets {
		if t.To != nil && other.Destination() == t.Destination() && other.File == t.File {
			return fmt.Errorf("the target %s puts files of the same names in the same place; give one another file", other.Name)
		}
	}
	return nil
}

// checkNewTargets refuses what a stored configuration may hold, but should not be given again.
func (c *Config) checkNewTargets() error {
	for _, name := range slices.Sorted(maps.Keys(c.Targets)) {
		t := c.Targets[name]
		err := model.At(c.CheckDisclosure(t), "subject")
		if t.Control != nil && strings.Contains(t.Control.Line, "{sum}") {
			err = model.At(errors.New("a target cannot write {sum}; give it a control of its own, whose line has none"), "control")
		}
		if err != nil {
			return model.At(err, "targets", name)
		}
	}
	return nil
}
