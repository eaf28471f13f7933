// Package access decides what a subject may do and see. Nothing is allowed unless a policy allows it, and a policy that
// denies always wins.
package access

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/casbin/casbin/v2"
	casbinmodel "github.com/casbin/casbin/v2/model"

	"github.com/nayose-mdm/nayose/domain/model"
)

// An Action is something that a subject does.
type Action string

// The actions.
const (
	// Read covers golden records, the crosswalk, exports and the change feed.
	Read Action = "read"
	// Load covers sending a delivery and seeing what became of it, and the quarantined rows of one's own.
	Load Action = "load"
	// Report covers the write-off report.
	Report Action = "report"
	// Close covers asking for and approving the close of a month, and entering a missing cost.
	Close Action = "close"
	// Steward covers the review queue, decisions on records and corrections of quarantined rows.
	Steward Action = "steward"
	// Operate covers releasing and undoing loads, applying configuration, tokens and metrics.
	Operate Action = "operate"
	// Monitor covers metrics alone: counts for the whole hub, under names in the configuration.
	Monitor Action = "monitor"
	// Audit covers the audit log and the list of loads.
	Audit Action = "audit"
	// Raw covers a load's file as it was delivered, with the fields that no feed maps.
	Raw Action = "raw"
	// Refill covers forecasts and refill plans, for a subject who may also read all that they follow from.
	Refill Action = "refill"
	// Indicators covers a partner's own figures, and those of comparable sites.
	Indicators Action = "indicators"
)

var actions = []Action{Read, Load, Report, Close, Steward, Operate, Monitor, Audit, Raw, Refill, Indicators}

// The claims by which a policy can be narrowed.
const (
	claimBottler = "bottler"
	claimBranch  = "branch"
	claimSource  = "source"
)

var confining = []string{claimBottler, claimBranch, claimSource}

// A Subject is whoever asks.
type Subject struct {
	Name   string
	Claims Claims
}

// Claims are a subject's attributes, such as role and bottler. One can have several values.
type Claims map[string][]string

// String writes claims as in "bottler=east,north role=viewer".
func (c Claims) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(c)) {
		pairs = append(pairs, name+"="+strings.Join(c[name], ","))
	}
	return strings.Join(pairs, " ")
}

// A Policy allows or denies actions. A list that is left out means all.
type Policy struct {
	// What the policy is for.
	Name string `yaml:"name"`
	// Claims that the subject must have, each with one of the listed values.
	Subject Claims `yaml:"subject,omitempty"`
	// The actions allowed: read, load, report, close, steward, operate, monitor, audit, raw, refill, indicators.
	Allow []Action `yaml:"allow,omitempty"`
	// The actions denied, whatever other policies allow.
	Deny []Action `yaml:"deny,omitempty"`
	// The entities whose records it covers.
	Entities []string `yaml:"entities,omitempty"`
	// The sources whose values, keys, movements and feeds it covers.
	Sources []string `yaml:"sources,omitempty"`
	// Covers only these attributes.
	Attributes []string `yaml:"attributes,omitempty"`
	// Covers only attributes with one of these tags.
	Tags []string `yaml:"tags,omitempty"`
	// Covers no attribute with one of these tags.
	ExceptTags []string `yaml:"except_tags,omitempty"`
	// Of bottler, branch and source, the claims that confine a subject which has them to its own.
	NarrowBy []string `yaml:"narrow_by,omitempty"`
	// Of bottler, branch, source and partner, the claims that a subject must have, and that confine it to its own.
	Own []string `yaml:"own,omitempty"`
}

// Vocabulary is what policies may name.
type Vocabulary struct {
	Entities, Sources, Attributes, Tags []string
}

// Policies are a configuration's policies, ready to run. They are safe for concurrent use.
type Policies struct {
	all      []Policy
	enforcer *casbin.SyncedEnforcer
}

// The model asks, for one policy at a time, whether it speaks of this subject and action.
const casbinModel = `
[request_definition]
r = subject, policy, action
[policy_definition]
p = policy, action
[policy_effect]
e = some(where (p.eft == allow))
[matchers]
m = r.policy == p.policy && r.action == p.action && hasClaims(r.subject, p.policy)`

// Compile checks policies against what they may name.
func Compile(policies []Policy, known Vocabulary) (*Policies, error) {
	definition, err := casbinmodel.NewModelFromString(casbinModel)
	if err != nil {
		return nil, err
	}
	enforcer, err := casbin.NewSyncedEnforcer(definition)
	if err != nil {
		return nil, err
	}
	byName := map[string]*Policy{}
	for i := range policies {
		policy := &policies[i]
		err := policy.check(known)
		if byName[policy.Name] != nil {
			err = fmt.Errorf("another policy is named %q", policy.Name)
		}
		if err != nil {
			return nil, model.At(err, strconv.Itoa(i))
		}
		byName[policy.Name] = policy
		for _, action := range slices.Concat(policy.Allow, policy.Deny) {
			if _, err := enforcer.AddPolicy(policy.Name, string(action)); err != nil {
				return nil, err
			}
		}
	}
	enforcer.AddFunction("hasClaims", func(args ...any) (any, error) {
		return byName[args[1].(string)].speaksOf(args[0].(Subject).Claims), nil
	})
	return &Policies{policies, enforcer}, nil
}

func (p *Policy) check(known Vocabulary) error {
	if p.Name == "" || (len(p.Allow) == 0) == (len(p.Deny) == 0) {
		return errors.New("a policy needs a name, and either allow or deny")
	}
	narrowing := slices.Concat(p.NarrowBy, p.Own)
	if len(p.Deny) > 0 && len(narrowing) > 0 {
		return errors.New("only a policy that allows can have narrow_by or own")
	}
	return cmp.Or(
		model.AllKnown("action", slices.Concat(p.Allow, p.Deny), actions),
		model.AllKnown("entity", p.Entities, known.Entities),
		model.AllKnown("source", p.Sources, known.Sources),
		model.AllKnown("attribute", p.Attributes, known.Attributes),
		model.AllKnown("tag", slices.Concat(p.Tags, p.ExceptTags), known.Tags),
		model.AllKnown("confining claim", p.NarrowBy, confining),
		model.AllKnown("confining claim", p.Own, append([]string{claimPartner}, confining...)),
		p.checkForPartners(),
	)
}

func (p *Policy) speaksOf(claims Claims) bool { return p.lacks(claims) == "" }

// lacks returns a claim for want of which the policy does not speak of a subject, or nothing.
func (p *Policy) lacks(claims Claims) string {
	for _, claim := range slices.Sorted(maps.Keys(p.Subject)) {
		if !overlap(p.Subject[claim], claims[claim]) {
			return cmp.Or(claim, `""`)
		}
	}
	for _, claim := range p.Own {
		if len(claims[claim]) == 0 {
			return claim
		}
	}
	return ""
}

func (p *Policy) claimsRead() []string {
	return slices.Concat(slices.Collect(maps.Keys(p.Subject)), p.NarrowBy, p.Own)
}

func (p *Policies) claimsRead() (claims []string) {
	for i := range p.all {
		claims = append(claims, p.all[i].claimsRead()...)
	}
	return sorted(claims)
}

// deniesBy reports whether some policy denies subjects by a claim.
func (p *Policies) deniesBy(claim string) bool {
	return slices.ContainsFunc(p.all, func(policy Policy) bool { return len(policy.Deny) > 0 && policy.Subject[claim] != nil })
}

// CheckClaims refuses a claim that has no value, that no policy reads, or that none of the subject's own policies reads,
// since any of these would fail to confine the subject.
func (p *Policies) CheckClaims(claims Claims) error {
	if err := model.AllKnown("claim", slices.Sorted(maps.Keys(claims)), p.claimsRead()); err != nil {
		return err
	}
	var heeded []string
	for _, policy := range p.all {
		if policy.speaksOf(claims) {
			heeded = append(heeded, policy.claimsRead()...)
		}
	}
	for _, claim := range slices.Sorted(maps.Keys(claims)) {
		if len(claims[claim]) == 0 || slices.Contains(claims[claim], "") {
			return fmt.Errorf("the claim %s is blank; give it a value, or leave it out", claim)
		}
		if slices.Contains(confining, claim) && heeded != nil && !slices.Contains(heeded, claim) {
			return fmt.Errorf("no policy for this subject confines it by %s; leave the claim out, or add it to a policy's narrow_by", claim)
		}
	}
	return p.checkPartner(claims)
}

// Grants returns what the policies give a subject. It is worth keeping for as long as the configuration stands.
func (p *Policies) Grants(subject Subject) (*Grants, error) {
	grants := &Grants{byAction: map[Action][]grant{}}
	open := actions
	if p.isPartner(subject.Claims) {
		grants.partner, open = subject.Claims[claimPartner][0], []Action{Indicators}
	}
	for i := range p.all {
		policy := &p.all[i]
		for _, action := range open {
			applies, err := p.enforcer.Enforce(subject, policy.Name, string(action))
			if err != nil {
				return nil, err
			}
			if applies {
				grants.byAction[action] = append(grants.byAction[action], policy.grant(subject.Claims))
			}
		}
	}
	return grants, nil
}

func (p *Policy) grant(claims Claims) grant {
	own := func(claim string) []string {
		if slices.Contains(p.NarrowBy, claim) || slices.Contains(p.Own, claim) {
			return claims[claim]
		}
		return nil
	}
	return grant{p, Region{own(claimBottler), own(claimBranch)}, own(claimSource)}
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(s string) bool { return slices.Contains(b, s) })
}
