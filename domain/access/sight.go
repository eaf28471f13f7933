package access

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Shape is what policies can tell of an entity.
type Shape struct {
	Entity     string
	Scoped     bool
	Attributes model.Attributes
}

// Sight is a digest of all that decides what the subject reads of some entities. While it stays the same, so does what
// the subject sees of any record. Policies' names and order, other actions and other subjects' policies are no part of it.
func (g *Grants) Sight(entities []Shape) string {
	var facts []string
	for _, grant := range g.byAction[Read] {
		facts = append(facts, fmt.Sprintf("%t %q", len(grant.Deny) > 0, [][]string{
			sorted(grant.Entities), sorted(grant.Sources), sorted(grant.ownSources), sorted(grant.region.Bottlers), sorted(grant.region.Branches),
			sorted(grant.Attributes), sorted(grant.Tags), sorted(grant.ExceptTags),
		}))
		for _, entity := range entities {
			if !admits(grant.Entities, entity.Entity) {
				continue
			}
			if entity.Scoped && !grant.region.Whole() {
				facts = append(facts, entity.Entity)
			}
			for _, attribute := range entity.Attributes {
				for _, tag := range attribute.Tags {
					if slices.Contains(grant.Tags, tag) || slices.Contains(grant.ExceptTags, tag) {
						facts = append(facts, entity.Entity+" "+attribute.Name+" "+tag)
					}
				}
			}
		}
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", sorted(facts))))
}

// Outlook is Sight for reports, which show what a subject may both report on and read.
func (g *Grants) Outlook(shapes []Shape) string {
	reports := Grants{byAction: map[Action][]grant{Read: g.byAction[Report]}}
	return g.Sight(shapes) + reports.Sight(shapes)
}

func sorted(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
