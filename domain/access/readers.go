package access

import (
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Reader is a subject, with its grants to read.
type Reader struct {
	Subject
	*Grants
}

// Reader returns the reader that a subject is.
func (p *Policies) Reader(subject Subject) Reader {
	var grants []grant
	for i := range p.all {
		if policy := &p.all[i]; slices.Contains(slices.Concat(policy.Allow, policy.Deny), Read) && policy.speaksOf(subject.Claims) {
			grants = append(grants, policy.grant(subject.Claims))
		}
	}
	return Reader{subject, &Grants{byAction: map[Action][]grant{Read: grants}}}
}

// Readers returns the subjects who see least for what they are allowed: for each policy that allows reading, those with
// just the claims that it asks for, alone and with each claim that denies or narrows. Each is named after its policy. Its
// bottler or branch is one of another subject's, or else stands for any.
func (p *Policies) Readers(sources []string, other Claims) (readers []Reader) {
	values := Claims{claimSource: sources}
	for _, claim := range []string{claimBottler, claimBranch} {
		if values[claim] = other[claim]; values[claim] == nil {
			values[claim] = []string{"any"}
		}
	}
	known := map[string]bool{}
	for _, policy := range p.all {
		if !slices.Contains(policy.Allow, Read) {
			continue
		}
		all := least(Claims{}, policy.Subject)
		for _, claim := range policy.Own {
			if policy.Subject[claim] == nil {
				all = eachWith(all, claim, values[claim])
			}
		}
		for _, claims := range slices.Clone(all) {
			for _, other := range p.all {
				if slices.Contains(other.Deny, Read) {
					all = append(all, least(claims, other.Subject)...)
				}
			}
		}
		for _, claim := range confining {
			for _, claims := range slices.Clone(all) {
				narrows := func(by Policy) bool { return slices.Contains(by.NarrowBy, claim) && by.speaksOf(claims) }
				if claims[claim] == nil && slices.ContainsFunc(p.all, narrows) {
					all = append(all, eachWith([]Claims{claims}, claim, values[claim])...)
				}
			}
		}
		for _, claims := range all {
			if name := claims.String(); !known[name] {
				known[name], readers = true, append(readers, p.Reader(Subject{Name: policy.Name, Claims: claims}))
			}
		}
	}
	return readers
}

// Scopes returns one scope of each kind that the claims of two subjects tell apart. A blank stands for all that neither names.
func Scopes(a, b Claims) (scopes []*model.Scope) {
	named := func(claim string) []string { return sorted(slices.Concat(a[claim], b[claim], []string{""})) }
	for _, bottler := range named(claimBottler) {
		for _, branch := range named(claimBranch) {
			scopes = append(scopes, &model.Scope{Bottler: bottler, Branch: branch})
		}
	}
	return scopes
}

// least returns each way to give some claims one value of every claim that is asked for.
func least(claims, asked Claims) []Claims {
	all := []Claims{claims}
	for _, claim := range slices.Sorted(maps.Keys(asked)) {
		all = eachWith(all, claim, asked[claim])
	}
	return all
}

func eachWith(some []Claims, claim string, values []string) (all []Claims) {
	for _, claims := range some {
		for _, value := range values {
			with := maps.Clone(claims)
			if !slices.Contains(with[claim], value) {
				with[claim] = append(slices.Clip(with[claim]), value)
			}
			all = append(all, with)
		}
	}
	return all
}
