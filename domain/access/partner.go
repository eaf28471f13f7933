package access

import (
	"errors"
	"fmt"
	"slices"
)

// claimPartner names the owner of sites for whom a subject acts. Such a subject is an outsider: whatever other policies
// speak of it, it has its own indicators and nothing else, since any other read could undo their disclosure control.
const claimPartner = "partner"

func (p *Policy) forPartners() bool { return slices.Contains(p.Allow, Indicators) }

func (p *Policy) checkForPartners() error {
	switch {
	case p.forPartners() != slices.Contains(p.Own, claimPartner):
		return errors.New("allow: [indicators] and own: [partner] go together, so that a partner sees its own sites alone")
	case p.forPartners() && len(p.Allow)+len(p.Own)+len(p.NarrowBy)+len(p.Entities)+len(p.Sources)+len(p.Attributes)+len(p.Tags)+len(p.ExceptTags) > 2:
		return errors.New("a policy that allows indicators can have only a subject and own: [partner] beside that")
	}
	return nil
}

func (p *Policies) isPartner(claims Claims) bool {
	return len(claims[claimPartner]) > 0 && slices.ContainsFunc(p.all, func(policy Policy) bool { return policy.forPartners() })
}

func (p *Policies) checkPartner(claims Claims) error {
	switch {
	case !p.isPartner(claims):
	case len(claims[claimPartner]) > 1:
		return fmt.Errorf("the claim partner has %d values; give it one, since figures are protected from one partner at a time", len(claims[claimPartner]))
	case !slices.ContainsFunc(p.all, func(policy Policy) bool { return policy.forPartners() && policy.speaksOf(claims) }):
		return errors.New("a subject with the claim partner may only see its indicators, and no policy allows this one that; leave the claim out, or give it a partner's role")
	}
	return nil
}

// Partner returns the partner whose indicators the subject may see as its own, or nothing.
func (g *Grants) Partner() string {
	if !g.Allows(Indicators, Target{}) {
		return ""
	}
	return g.partner
}
