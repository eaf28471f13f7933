package hub

import (
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/quality"
)

// A Score says how many of a source's records pass one quality check of one attribute.
type Score struct {
	Entity, Source, Attribute string
	// Check is required, pattern, range, jan or dangling.
	Check           string
	Checked, Passed int
	// Examples are the keys of the first few records that fail.
	Examples []string
}

// Quality scores the visible source records of an entity that are not retired, by their values of today.
func (v *View) Quality(entityName string) ([]Score, error) {
	return v.quality(entityName, examplesPerCount)
}

func (v *View) quality(entityName string, examples int) ([]Score, error) {
	entity, err := v.entity(entityName)
	if err != nil {
		return nil, err
	}
	// A source is not blamed for an attribute that none of its feeds maps.
	var scores []Score
	bySource := map[string][]scoring{}
	for _, source := range v.config.Sources {
		for i, check := range entity.Checks {
			if v.config.Maps(source, entityName, check.Attribute) {
				bySource[source] = append(bySource[source], scoring{&entity.Checks[i], entity.Position(check.Attribute), len(scores)})
				scores = append(scores, Score{Entity: entityName, Source: source, Attribute: check.Attribute, Check: check.Name})
			}
		}
	}
	targets := v.newTargets(0)
	err = v.Each(entityName, false, func(r *Record) (err error) {
		for _, member := range r.version.Members {
			for _, s := range bySource[member.Source] {
				if !member.HeldOn(v.today) || !r.class.Sees(s.attribute, member.Source) {
					continue
				}
				var text string
				if value := member.On(s.Attribute, v.today); value != nil {
					text = value.Text
				}
				var resolves bool
				if s.Name == quality.Dangling {
					if resolves, err = targets.resolves(entity.Attributes[s.attribute], text); err != nil {
						return err
					}
				}
				scores[s.score].count(member, s.Check, text, resolves, examples)
			}
		}
		return nil
	})
	return slices.DeleteFunc(scores, func(s Score) bool { return s.Checked == 0 }), err
}

// A scoring is a check with the positions of its attribute and its score.
type scoring struct {
	*quality.Check
	attribute, score int
}

func (s *Score) count(member *model.SourceRecord, check *quality.Check, text string, resolves bool, examples int) {
	applies, passes := check.Judge(text, resolves)
	if !applies {
		return
	}
	if s.Checked++; passes {
		s.Passed++
	} else if len(s.Examples) < examples {
		s.Examples = append(s.Examples, strings.Clone(member.Key))
	}
}

// MaxFailures is how many failing records QualityFigure lists for each score.
const MaxFailures = 1000

// QualityFigure is Quality as a Figure, with up to MaxFailures examples in each score.
func (v *View) QualityFigure(entity string) (Figure[[]Score], error) {
	if _, err := v.entity(entity); err != nil {
		return Figure[[]Score]{}, err
	}
	return figure(v, "quality "+entity, func(v *View) ([]Score, error) { return v.quality(entity, MaxFailures) })
}
