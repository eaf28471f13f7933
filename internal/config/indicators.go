package config

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/indicator"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// An IndicatorsSpec says what the owners of sites are shown.
type IndicatorsSpec = indicator.Spec

// Indicators are an IndicatorsSpec, ready to run.
type Indicators struct {
	// Spec has its defaults.
	Spec               IndicatorsSpec
	Type               *model.MovementType
	Feeds              []*feed.Feed
	Machines, Products *Entity
	Quiet              time.Duration
}

func (c *Config) compileIndicators(document, connectors.ReadFile) error {
	if c.Spec.Indicators == nil {
		return nil
	}
	spec, err := c.Spec.Indicators.Checked()
	if err != nil {
		return model.At(err, "indicators")
	}
	in := &Indicators{Spec: spec}
	c.Indicators = in
	if in.Quiet, err = connectors.Duration(spec.Quiet, time.Hour); err != nil {
		return model.At(err, "indicators", "quiet")
	}
	if err := in.findFeeds(c); err != nil {
		return model.At(err, "indicators", "feeds")
	}
	if err := in.checkPayments(); err != nil {
		return model.At(err, "indicators")
	}
	return model.At(in.checkRecords(c), "indicators")
}

func (in *Indicators) findFeeds(c *Config) error {
	for _, name := range in.Spec.Feeds {
		f, err := c.movementFeed(name)
		if err != nil {
			return err
		}
		if in.Type != nil && f.Type != in.Type {
			return fmt.Errorf("%s holds %s movements, and %s holds %s; list feeds of one type", name, f.Type.Name, in.Feeds[0].Name, in.Type.Name)
		}
		in.Type, in.Feeds = f.Type, append(in.Feeds, f)
	}
	return nil
}

func (in *Indicators) checkPayments() error {
	var kinds []string
	for _, kind := range in.Type.Kinds {
		kinds = append(kinds, kind.Name)
	}
	attribute := func(name string, want model.Type, path ...string) (err error) {
		switch a := in.Type.Attributes.Named(name); {
		case name == "":
			err = fmt.Errorf("%s must name an attribute of %s of the type %s", path[0], in.Type.Name, want)
		case a == nil:
			err = in.Type.Attributes.Unknown(name)
		case a.Type != want:
			err = fmt.Errorf("%s has the type %s, not %s", name, a.Type, want)
		case !slices.ContainsFunc(in.Feeds, func(f *feed.Feed) bool { return f.SourceOf(name) != "" }):
			err = fmt.Errorf("none of the feeds maps %s", name)
		}
		return model.At(err, path...)
	}
	s := in.Spec
	errs := []error{
		model.At(model.AllKnown("kind", s.Sales, kinds), "sales"), model.At(model.AllKnown("kind", s.Refunds, kinds), "refunds"),
		attribute(s.Amount, model.TypeMoney, "amount"), attribute(s.Time, model.TypeTime, "time"), attribute(s.Card, model.TypeText, "card"),
		attribute(s.Product, model.TypeReference, "product"), attribute(s.Machine, model.TypeReference, "machine"),
	}
	for _, name := range s.Bandings() {
		errs = append(errs, attribute(name, model.TypeText, "bands", name))
	}
	return cmp.Or(errs...)
}

func (in *Indicators) checkRecords(c *Config) error {
	s := in.Spec
	in.Machines, in.Products = c.Entity(in.Type.Attributes.Named(s.Machine).To), c.Entity(in.Type.Attributes.Named(s.Product).To)
	if in.Machines == nil || in.Products == nil {
		return fmt.Errorf("%s and %s must refer to entities", s.Machine, s.Product)
	}
	attribute := func(e *Entity, name, setting string) (err error) {
		switch a := e.Attributes.Named(name); {
		case name == "":
			err = fmt.Errorf("%s must name an attribute of %s", setting, e.Name)
		case a == nil:
			err = e.Attributes.Unknown(name)
		case e == in.Products && setting == "product_name":
			if a.To != "" {
				err = fmt.Errorf("%s is a reference, which names nothing to a partner", name)
			}
		case a.Type != model.TypeText || !a.Dated:
			err = fmt.Errorf("%s must be a dated text, or a machine that moves would take its past with it", name)
		}
		return model.At(err, setting)
	}
	errs := []error{attribute(in.Machines, s.Partner, "partner"), attribute(in.Machines, s.Site, "site")}
	for _, name := range s.GroupBy {
		errs = append(errs, attribute(in.Machines, name, "group_by"))
	}
	for _, name := range s.ProductName {
		errs = append(errs, attribute(in.Products, name, "product_name"))
	}
	return cmp.Or(errs...)
}
