package access

import (
	"maps"
	"slices"
)

// Readers returns the subjects who see least for what they are allowed: for each policy that allows reading, those with
// just the claims that it asks for, alone and with each claim that narrows or denies. Each is named after its policy.
func (p *Policies) Readers(sources []string) (readers []Subject) {
	for _, policy := range p.all {
		if !slices.Contains(policy.Allow, Read) {
			continue
		}
		all := least(Claims{}, policy.Subject)
		for _, claim := range policy.Own {
			if claim != claimSource && policy.Subject[claim] == nil {
				all = eachWith(all, claim, []string{"any"})
			}
		}
		if slices.Contains(slices.Concat(policy.NarrowBy, policy.Own), claimSource) && policy.Subject[claimSource] == nil {
			all = append(all, eachWith(all, claimSource, sources)...)
		}
		for _, claims := range slices.Clone(all) {
			for _, other := range p.all {
				if slices.Contains(other.Deny, Read) {
					all = append(all, least(claims, other.Subject)...)
				}
			}
		}
		for _, claims := range all {
			readers = append(readers, Subject{Name: policy.Name, Claims: claims})
		}
	}
	return readers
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
