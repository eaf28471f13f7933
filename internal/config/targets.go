package config

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/access"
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
		Zone: c.Zone, Sources: c.Sources[:len(c.Sources)-1], Entities: map[string]model.Attributes{}, Feeds: c.Feeds, Read: read,
		Inseparable: func(entity, a, b string) bool { return c.Entity(entity).Inseparable(a, b) },
	}
	for _, entity := range c.Entities {
		in.Entities[entity.Name] = entity.Attributes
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
	return c.checkDisclosure(t)
}

// checkDisclosure refuses a target through whose system a hidden value could reach a reader. An echo keeps its first
// source, but the system's files hold it too, and what a person there makes of it is the system's own.
func (c *Config) checkDisclosure(t *Target) error {
	if t.Discloses {
		return nil
	}
	attributes := c.Entity(t.Entity).Attributes
	class := func(subject access.Subject) (*access.Class, error) {
		grants, err := c.Policies.Grants(subject)
		if err != nil {
			return nil, err
		}
		return grants.Class(t.Entity, attributes, c.Sources, nil), nil
	}
	gives := func(source string, a *model.Attribute) bool {
		return source == model.Steward || slices.ContainsFunc(c.FeedNames(), func(name string) bool {
			f := c.Feeds[name]
			return f.Source == source && f.Entity == t.Entity && f.SourceOf(a.Name) != ""
		})
	}
	sent, err := class(access.Subject{Claims: t.Subject})
	if err != nil {
		return err
	}
	for _, reader := range c.Policies.Readers(c.Sources) {
		seen, err := class(reader)
		if err != nil {
			return err
		}
		for _, a := range t.Attributes {
			i := attributes.Index(a.Name)
			for _, source := range c.Sources {
				if seen.Sees(i, t.Source) && sent.Sees(i, source) && !seen.Sees(i, source) && gives(t.Source, a) && gives(source, a) {
					return model.At(fmt.Errorf("it would send %s's %s to %s, and the policy %q lets a subject (%s) read that from %[3]s but not from %[1]s; "+
						"give the target a subject that sees no more than those readers, leave %[2]s out, or set discloses if they may learn it",
						source, a.Name, t.Source, reader.Name, reader.Claims), "subject")
				}
			}
		}
	}
	return nil
}
