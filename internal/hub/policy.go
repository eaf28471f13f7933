package hub

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Question asks whether a subject may do something. All but the subject and the action may be left out.
type Question struct {
	// Token names a hub token. Without one, Claims are the subject's.
	Token  string
	Claims access.Claims
	Action access.Action
	// Entity may also be a movement type. A Record implies it.
	Entity            string
	Record            *Record
	Source, Attribute string
}

// An Answer says what the policies make of a Question.
type Answer struct {
	Claims access.Claims
	// Barred is why the subject cannot sign in, whatever the policies say.
	Barred error
	// Scope is the record's, if it has one.
	Scope   *model.Scope
	Rulings []Ruling
}

// A Ruling is the decision for the sources that fare alike. It has none if the action is not taken source by source.
type Ruling struct {
	Sources []string
	access.Decision
}

// ExplainPolicies says which policies allow or deny a request, and why the others do not apply. Only the owner may ask,
// since the answer tells of every source that holds a record.
func (v *View) ExplainPolicies(q Question) (*Answer, error) {
	if !v.caller.owner {
		return nil, fail(Forbidden, "only the hub's owner has policies explained")
	}
	answer, err := v.subjectOf(q)
	if err != nil {
		return nil, err
	}
	target, err := v.targetOf(q)
	if err != nil {
		return nil, err
	}
	if q.Record != nil {
		answer.Scope = scopeOf(q.Record.entity, q.Record.Scope)
	}
	for _, target.Source = range v.sourcesOf(q) {
		decision, err := v.config.Policies.Explain(access.Subject{Claims: answer.Claims}, q.Action, target)
		if err != nil {
			return nil, invalid(err)
		}
		i := slices.IndexFunc(answer.Rulings, func(r Ruling) bool { return reflect.DeepEqual(r.Decision, decision) })
		if i < 0 {
			i, answer.Rulings = len(answer.Rulings), append(answer.Rulings, Ruling{Decision: decision})
		}
		if target.Source != "" {
			answer.Rulings[i].Sources = append(answer.Rulings[i].Sources, target.Source)
		}
	}
	return answer, nil
}

func (v *View) subjectOf(q Question) (*Answer, error) {
	if q.Token == "" {
		return &Answer{Claims: q.Claims}, invalid(v.config.Policies.CheckClaims(q.Claims))
	}
	tokens, err := v.caller.hub.store.Inbox.Tokens(v.ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(tokens, func(t *store.Token) bool { return t.Name == q.Token })
	if i < 0 {
		return nil, fail(NotFound, "there is no token named %q; nayose token list shows them", q.Token)
	}
	return &Answer{Claims: tokens[i].Claims, Barred: ended(tokens[i])}, nil
}

// targetOf returns the target by which the hub itself would decide, but for its source.
func (v *View) targetOf(q Question) (target access.Target, err error) {
	if target.Entity = q.Entity; q.Record != nil {
		target.Entity, target.Scope = q.Record.Entity, scopeOf(q.Record.entity, q.Record.Scope)
	}
	if (q.Action == access.Operate || q.Action == access.Monitor) && (target.Entity != "" || q.Source != "") {
		return target, fail(Invalid, "%s is an action on the whole hub; leave out the record and the source", q.Action)
	}
	if slices.Contains([]access.Action{access.Load, access.Operate, access.Monitor, access.Audit, access.Raw}, q.Action) {
		target.Scope = &unplaced
	}
	if q.Source != "" && !slices.Contains(v.config.Sources, q.Source) {
		return target, invalid(model.Unknown("source", q.Source, v.config.Sources))
	}
	attributes := v.attributesOf(target.Entity)
	switch target.Attribute = attributes.Named(q.Attribute); {
	case attributes == nil && target.Entity != "":
		return target, invalid(model.Unknown("entity", target.Entity, slices.Concat(v.config.EntityNames(), slices.Sorted(maps.Keys(v.config.Movements)))))
	case attributes == nil && q.Attribute != "":
		return target, fail(Invalid, "an attribute needs its entity or a record")
	case target.Attribute == nil && q.Attribute != "":
		return target, invalid(attributes.Unknown(q.Attribute))
	}
	return target, nil
}

// attributesOf returns the attributes of an entity or a movement type, or nil.
func (d *door) attributesOf(name string) model.Attributes {
	if entity := d.config.Entity(name); entity != nil {
		return entity.Attributes
	} else if movement := d.config.Movements[name]; movement != nil {
		return movement.Attributes
	}
	return nil
}

// sourcesOf returns the sources for which a question is to be answered. A blank one is the whole hub.
func (v *View) sourcesOf(q Question) (sources []string) {
	switch {
	case q.Action == access.Steward:
		return []string{cmp.Or(q.Source, model.Steward)}
	case q.Source != "", q.Action == access.Operate, q.Action == access.Monitor, q.Action == access.Audit:
		return []string{q.Source}
	case q.Record == nil:
		return slices.DeleteFunc(slices.Clone(v.config.Sources), func(s string) bool { return s == model.Steward && q.Action != access.Read })
	}
	for _, member := range q.Record.version.Members {
		sources = append(sources, member.Source)
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}
