package hub

import (
	"context"
	"errors"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/nayose-mdm/nayose/domain/match"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Training is a scored model, and what it was learned from.
type Training struct {
	Scored          *match.Scored
	Records, Labels int
}

// Write writes the model as a file that an entity's configuration can name.
func (t *Training) Write(w io.Writer) error {
	out := yaml.NewEncoder(w)
	out.SetIndent(2)
	return errors.Join(out.Encode(t.Scored), out.Close())
}

// Train learns a scored model from an entity's source records, with stewards' decisions as labels. It changes nothing.
// Only the owner may, since a model quotes common values from every source.
func (c *Caller) Train(ctx context.Context, entityName string) (*Training, error) {
	if !c.owner {
		return nil, fail(Forbidden, "only the hub's owner trains a model")
	}
	v, err := c.View(ctx)
	if err != nil {
		return nil, err
	}
	defer v.Close()
	entity, err := v.entity(entityName)
	if err != nil {
		return nil, err
	}
	var records []*model.SourceRecord
	positions := map[model.RecordID]int{}
	withheld := sensitive(entity)
	err = v.tx.List(entityName, func(golden *store.Version) {
		for _, member := range golden.Members {
			member.Values = slices.DeleteFunc(member.Values, func(value model.Value) bool { return slices.Contains(withheld, value.Attribute) })
			if !member.Alias {
				positions[member.ID], records = len(records), append(records, member)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	decisions, err := v.tx.Decisions(entityName, nil)
	if err != nil {
		return nil, err
	}
	var labels []match.Decision
	for _, d := range decisions {
		a, hasA := positions[d.RecordID]
		if b, hasB := positions[d.OtherID]; hasA && hasB && a < b {
			labels = append(labels, match.Decision{A: a, B: b, Same: d.Kind == store.Same})
		}
	}
	scored, err := match.Train(entity.Match, entity.Attributes, records, labels)
	return &Training{scored, len(records), len(labels)}, invalid(err)
}

// sensitive returns the tagged attributes that no scored field asks for. Their values must not end up in a model's file.
func sensitive(entity *config.Entity) (names []string) {
	for _, a := range entity.Attributes {
		if len(a.Tags) > 0 && (entity.Match.Scored == nil || !slices.ContainsFunc(entity.Match.Scored.Fields, func(f match.Field) bool {
			return f.From == a.Name || f.From == "" && f.Name == a.Name || slices.Contains(f.With, a.Name)
		})) {
			names = append(names, a.Name)
		}
	}
	return names
}
