package access

import (
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
)

// Grants are the policies that speak of one subject, with its claims filled in.
type Grants struct {
	byAction map[Action][]grant
	partner  string
}

type grant struct {
	*Policy
	region     Region
	ownSources []string
}

// A Region is the records of some bottlers and branches. An empty list means all, unknown ones included.
type Region struct {
	Bottlers, Branches []string
}

func (r Region) holds(scope model.Scope) bool {
	return admits(r.Bottlers, scope.Bottler) && admits(r.Branches, scope.Branch)
}

// Whole reports whether the region leaves no record out.
func (r Region) Whole() bool { return len(r.Bottlers) == 0 && len(r.Branches) == 0 }

func admits(list []string, value string) bool { return len(list) == 0 || slices.Contains(list, value) }

// Everything returns the grants of whoever holds the hub's files, from whom nothing can be hidden.
func Everything() *Grants {
	grants := &Grants{byAction: map[Action][]grant{}}
	for _, action := range actions {
		grants.byAction[action] = []grant{{Policy: &Policy{Allow: actions}}}
	}
	return grants
}

// A Target is what an action touches. A blank Entity or Source stands for all of them.
type Target struct {
	Entity, Source string
	// Scope is nil for what belongs to no bottler, such as a product.
	Scope *model.Scope
	// Attribute is nil for the record itself: that it exists, and its keys.
	Attribute *model.Attribute
}

// Allows reports whether some policy allows the action on the whole target and none denies it on any part.
func (g *Grants) Allows(action Action, target Target) bool {
	allowed := false
	for _, grant := range g.byAction[action] {
		if grant.covers(target) {
			if len(grant.Deny) > 0 {
				return false
			}
			allowed = true
		}
	}
	return allowed
}

// A gap is why a grant does not cover a target.
type gap int

const (
	noGap gap = iota
	otherEntity
	otherSource
	notOwnSource
	otherRegion
	otherAttribute
	lacksTag
	exceptedTag
	onlyAttributes
)

func (g *grant) covers(t Target) bool { return g.gap(t) == noGap }

func (g *grant) gap(t Target) gap {
	denies := len(g.Deny) > 0
	reaches := func(list []string, value string) bool { return admits(list, value) || denies && value == "" }
	switch {
	case !reaches(g.Entities, t.Entity):
		return otherEntity
	case !reaches(g.Sources, t.Source):
		return otherSource
	case !admits(g.ownSources, t.Source):
		return notOwnSource
	case t.Scope != nil && !g.region.holds(*t.Scope):
		return otherRegion
	case t.Attribute == nil:
		// To deny some attributes hides no record; to allow some shows their records.
		if denies && len(g.Attributes)+len(g.Tags)+len(g.ExceptTags) > 0 {
			return onlyAttributes
		}
	case !admits(g.Attributes, t.Attribute.Name):
		return otherAttribute
	case len(g.Tags) > 0 && !overlap(g.Tags, t.Attribute.Tags):
		return lacksTag
	case overlap(g.ExceptTags, t.Attribute.Tags):
		return exceptedTag
	}
	return noGap
}

// Regions returns where the subject may do the action on at least part of an entity, or of any entity if that is blank.
// It is the row predicate: a store need read no record outside them. None means nowhere.
func (g *Grants) Regions(action Action, entity string) []Region {
	var regions []Region
	for _, grant := range g.byAction[action] {
		if len(grant.Allow) > 0 && (entity == "" || admits(grant.Entities, entity)) {
			if grant.region.Whole() {
				return []Region{{}}
			}
			regions = append(regions, grant.region)
		}
	}
	return regions
}

// A Class is what a subject sees of the records of one entity in one scope, decided once rather than for each row.
type Class struct {
	sources []string
	// sees has a row for each source: first the record itself, then each attribute.
	sees [][]bool
}

// Class decides what the subject may read. The scope is nil for an entity that has none.
func (g *Grants) Class(entity string, attributes model.Attributes, sources []string, scope *model.Scope) *Class {
	c := &Class{sources, make([][]bool, len(sources))}
	for i, source := range sources {
		c.sees[i] = make([]bool, 1+len(attributes))
		c.sees[i][0] = g.Allows(Read, Target{entity, source, scope, nil})
		for j, attribute := range attributes {
			c.sees[i][1+j] = c.sees[i][0] && g.Allows(Read, Target{entity, source, scope, attribute})
		}
	}
	return c
}

// SeesSource reports whether the subject sees that the source holds the record, and under which key.
func (c *Class) SeesSource(source string) bool { return c.Sees(-1, source) }

// Sees reports whether the subject sees an attribute, given by position, from a source.
func (c *Class) Sees(attribute int, source string) bool {
	i := slices.Index(c.sources, source)
	return i >= 0 && c.sees[i][1+attribute]
}
