package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// A ReconciliationSpec says how two movement feeds are compared.
type ReconciliationSpec = reconcile.Spec

// A Reconciliation is a ReconciliationSpec, ready to run.
type Reconciliation struct {
	Name        string
	Rules       *reconcile.Rules
	Live, Final *feed.Feed
	// Machines is the entity that the rules' machine refers to, or nil.
	Machines *Entity
	// Print differs where the same lines could give other results.
	Print string
}

// Feed returns one side's feed.
func (r *Reconciliation) Feed(side reconcile.Side) *feed.Feed {
	if side == reconcile.Final {
		return r.Final
	}
	return r.Live
}

// ReconciliationNames returns the reconciliations' names in order.
func (c *Config) ReconciliationNames() []string { return slices.Sorted(maps.Keys(c.Reconciliations)) }

func (c *Config) compileReconciliations(doc document, _ connectors.ReadFile) error {
	order, err := names(doc, c.Spec.Reconciliations, nil, "reconciliations")
	if err != nil {
		return err
	}
	c.Reconciliations = map[string]*Reconciliation{}
	for _, name := range order {
		r, err := c.compileReconciliation(name, c.Spec.Reconciliations[name])
		if err != nil {
			return model.At(err, "reconciliations", name)
		}
		c.Reconciliations[name] = r
	}
	return nil
}

func (c *Config) compileReconciliation(name string, spec reconcile.Spec) (r *Reconciliation, err error) {
	r = &Reconciliation{Name: name, Live: c.Feeds[spec.Live], Final: c.Feeds[spec.Final]}
	for _, side := range [][2]string{{"live", spec.Live}, {"final", spec.Final}} {
		switch f, err := c.movementFeed(side[1]); {
		case err != nil:
			return nil, model.At(err, side[0])
		case c.ReconciliationOf(f) != nil:
			return nil, model.At(fmt.Errorf("%s is in %s already, and its lines can count only once", f.Name, c.ReconciliationOf(f).Name), side[0])
		}
	}
	if r.Live == r.Final {
		return nil, model.At(errors.New("a feed cannot be reconciled with itself"), "final")
	}
	r.Rules, err = reconcile.Compile(spec, reconcile.Feed{Type: r.Live.Type, SourceOf: r.Live.SourceOf}, reconcile.Feed{Type: r.Final.Type, SourceOf: r.Final.SourceOf})
	if err != nil {
		return nil, err
	}
	if spec.Machine != "" {
		if r.Machines = c.Entity(r.Final.Type.Attributes.Named(spec.Machine).To); r.Machines == nil {
			return nil, model.At(fmt.Errorf("%s must refer to an entity", spec.Machine), "machine")
		}
	}
	// The grace only decides which days are overdue, and each day's results note that themselves.
	spec.GraceHours = 0
	r.Print, err = fingerprint(spec, c.feedPrints[spec.Live], c.feedPrints[spec.Final])
	return r, err
}

// ReconciliationOf returns the reconciliation of which a feed is a side, or nil.
func (c *Config) ReconciliationOf(f *feed.Feed) *Reconciliation {
	for _, r := range c.Reconciliations {
		if r.Live == f || r.Final == f {
			return r
		}
	}
	return nil
}
