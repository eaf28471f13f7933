package config

import (
	"fmt"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
)

// CheckDisclosure refuses a target through whose system a hidden value could reach a reader. An echo keeps its first
// source, but the system's files hold it too, and what a person there makes of it is the system's own.
func (c *Config) CheckDisclosure(t *Target) error {
	if t.Discloses {
		return nil
	}
	entity, sender := c.Entity(t.Entity), c.Policies.Reader(access.Subject{Claims: t.Subject})
	gives := func(source string, a *model.Attribute) bool {
		return source == model.Steward || c.Maps(source, t.Entity, a.Name)
	}
	for _, reader := range c.Policies.Readers(c.Sources, t.Subject) {
		scopes := []*model.Scope{nil}
		if entity.Scoped() {
			scopes = access.Scopes(reader.Claims, t.Subject)
		}
		for _, scope := range scopes {
			sent, seen := sender.Class(t.Entity, entity.Attributes, c.Sources, scope), reader.Class(t.Entity, entity.Attributes, c.Sources, scope)
			for _, a := range t.Attributes {
				i := entity.Attributes.Index(a.Name)
				for _, source := range c.Sources {
					if seen.Sees(i, t.Source) && sent.Sees(i, source) && !seen.Sees(i, source) && gives(t.Source, a) && gives(source, a) {
						return fmt.Errorf("it would send %s's %s to %s, and the policy %q lets a subject (%s) read that from %[3]s for records where it cannot from %[1]s; "+
							"give the target a subject that sees no more than those readers, leave %[2]s out, or set discloses if they may learn it",
							source, a.Name, t.Source, reader.Name, reader.Claims)
					}
				}
			}
		}
	}
	return nil
}
