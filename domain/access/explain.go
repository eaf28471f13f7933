package access

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
)

// An Effect is what one policy does to one request.
type Effect string

// The effects.
const (
	Allowing Effect = "allows"
	Denying  Effect = "denies"
	Silent   Effect = "does not apply"
)

// A Finding is one policy's part in a decision. Why says why it is silent, or how far it allows.
type Finding struct {
	Policy string
	Effect Effect
	Why    string
}

// A Decision is what Grants.Allows answers, with a finding for each policy.
type Decision struct {
	Allowed  bool
	Findings []Finding
}

// Explain decides a request, and says what each policy has to do with it.
func (p *Policies) Explain(subject Subject, action Action, target Target) (Decision, error) {
	if err := model.AllKnown("action", []Action{action}, actions); err != nil {
		return Decision{}, err
	}
	grants, err := p.Grants(subject)
	if err != nil {
		return Decision{}, err
	}
	decision := Decision{Allowed: grants.Allows(action, target)}
	for i := range p.all {
		f := p.all[i].finding(subject.Claims, action, target)
		if f.Effect == Allowing && action != Indicators && p.isPartner(subject.Claims) {
			f.Effect, f.Why = Silent, "a partner may only see its indicators"
		}
		decision.Findings = append(decision.Findings, f)
	}
	return decision, nil
}

func (p *Policy) finding(claims Claims, action Action, target Target) Finding {
	f, g := Finding{Policy: p.Name, Effect: Silent}, p.grant(claims)
	named := slices.Concat(p.Allow, p.Deny)
	switch lacking, gap := p.lacks(claims), g.gap(target); {
	case p.Subject[lacking] != nil:
		f.Why = fmt.Sprintf("it is for subjects whose %s is %s", lacking, either(p.Subject[lacking]))
	case lacking != "":
		f.Why = "it is for subjects that have a " + lacking
	case !slices.Contains(named, action):
		f.Why = "it covers only the action " + either(named)
	case gap != noGap:
		f.Why = g.describe(gap)
	case len(p.Deny) > 0:
		f.Effect = Denying
	case g.region.Whole():
		f.Effect = Allowing
	default:
		f.Effect, f.Why = Allowing, g.describe(otherRegion)
	}
	return f
}

func (g *grant) describe(gap gap) string {
	switch gap {
	case otherEntity:
		return "it covers only the entity " + either(g.Entities)
	case otherSource:
		return "it covers only the source " + either(g.Sources)
	case notOwnSource:
		return "it confines this subject to the source " + either(g.ownSources)
	case otherRegion:
		var limits []string
		if len(g.region.Bottlers) > 0 {
			limits = append(limits, "the bottler "+either(g.region.Bottlers))
		}
		if len(g.region.Branches) > 0 {
			limits = append(limits, "the branch "+either(g.region.Branches))
		}
		return "it confines this subject to " + strings.Join(limits, " and ")
	case otherAttribute:
		return "it covers only the attribute " + either(g.Attributes)
	case lacksTag:
		return "it covers only attributes tagged " + either(g.Tags)
	case exceptedTag:
		return "it covers no attribute tagged " + either(g.ExceptTags)
	}
	return "it denies some attributes, and not the record"
}

func either[T ~string](list []T) string {
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = string(item)
	}
	return strings.Join(texts, " or ")
}
