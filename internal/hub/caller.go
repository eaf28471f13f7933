package hub

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Caller is a subject at the door.
type Caller struct {
	hub     *Hub
	subject access.Subject
	owner   bool
	// via is how it signed in.
	via string
}

const ownerName = "operator"

// Owner returns the caller who holds the hub's files, and so may do anything. Acts are recorded under the name.
func (h *Hub) Owner(name string) *Caller {
	return &Caller{hub: h, subject: access.Subject{Name: name}, owner: true, via: viaOwner}
}

// Name returns the name under which the caller's acts are recorded.
func (c *Caller) Name() string { return c.subject.Name }

// A door is what one configuration's policies give the subjects that have the same claims.
type door struct {
	config *config.Config
	grants *access.Grants
	// claims are the subjects' as JSON, and blank for the owner. They are the key of what is remembered for all such subjects.
	claims string
	// classes holds each *access.Class by its classKey.
	classes sync.Map
}

func (c *Caller) door(cfg *config.Config) (*door, error) {
	if c.owner {
		return &door{config: cfg, grants: access.Everything()}, nil
	}
	claims, err := json.Marshal(c.subject.Claims)
	if err != nil {
		return nil, err
	}
	if known, ok := c.hub.visitors.doors.Get(string(claims)); ok && known.config == cfg {
		return known, nil
	}
	grants, err := cfg.Policies.Grants(c.subject)
	if err != nil {
		return nil, err
	}
	d := &door{config: cfg, grants: grants, claims: string(claims)}
	c.hub.visitors.doors.Add(d.claims, d)
	return d, nil
}

// enter returns the caller's door under the configuration in force.
func (c *Caller) enter(ctx context.Context) (*door, *store.Configuration, error) {
	stored, err := c.hub.store.InForce(ctx)
	if err != nil {
		return nil, nil, err
	}
	d, err := c.door(stored.Config)
	return d, stored, err
}

// wholly reports whether the subject may do the action on the target for every bottler and branch.
func (d *door) wholly(action access.Action, target access.Target) bool {
	target.Scope = &unplaced
	return d.grants.Allows(action, target)
}

// May reports whether a policy allows the subject an action on anything.
func (d *door) May(action access.Action) bool { return d.grants.Regions(action, "") != nil }

// Operates reports whether the subject may operate the hub.
func (d *door) Operates() bool { return d.wholly(access.Operate, access.Target{}) }

// enterAsOperator is enter, for a caller who must be one that may operate the hub.
func (c *Caller) enterAsOperator(ctx context.Context) (*door, *store.Configuration, error) {
	d, stored, err := c.enter(ctx)
	if err == nil && !d.Operates() {
		return nil, nil, fail(Forbidden, "no policy allows %s to operate the hub", c.subject.Name)
	}
	return d, stored, err
}

// Operator returns an error unless the caller may operate the hub.
func (c *Caller) Operator(ctx context.Context) error {
	_, _, err := c.enterAsOperator(ctx)
	return err
}
