package figures

import (
	"slices"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
)

// sight returns, of the scopes that its claims tell apart, those in which the subject sees a source's lines or, if given,
// one attribute of them. Since a policy can only confine what it allows, a blank bottler or branch among them means any.
func (r *Reader) sight(source string, a *model.Attribute) (scopes []model.Scope) {
	for _, scope := range access.Scopes(r.Claims, nil) {
		if r.Grants.Allows(access.Report, access.Target{Entity: r.Type.Name, Source: source, Scope: scope, Attribute: a}) {
			scopes = append(scopes, *scope)
		}
	}
	return scopes
}

func (r *Reader) hides(a *model.Attribute) bool {
	return !slices.ContainsFunc(r.Config.Sources, func(source string) bool { return r.sight(source, a) != nil })
}

// Visible reports whether the subject could see any line of the type.
func (r *Reader) Visible() bool { return !r.hides(nil) }

func (r *Reader) reads(entity *config.Entity, a *model.Attribute) bool {
	return slices.ContainsFunc(access.Scopes(r.Claims, nil), func(scope *model.Scope) bool {
		return slices.ContainsFunc(r.Config.Sources, func(source string) bool { return r.Sees(entity, *scope)(entity.Position(a.Name), source) })
	})
}
