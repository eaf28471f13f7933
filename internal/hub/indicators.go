package hub

import (
	"cmp"
	"slices"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/indicator"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/release"
)

type (
	// An Edition says when and under what a month's indicators were released.
	Edition = release.About
	// A SiteGroup is a partner's sites among those that they are compared with.
	SiteGroup = release.Group
)

var errNoIndicators = fail(NotFound, "the configuration has no indicators")

// Partner returns the owner of sites for whom the subject acts, or nothing.
func (v *View) Partner() string { return v.grants.Partner() }

// SeesIndicators reports whether the subject is a partner, or may see any partner's indicators as that one does.
func (v *View) SeesIndicators() bool {
	return v.config.Indicators != nil && (v.Partner() != "" || v.seesBehind(v.config.Indicators))
}

// seesBehind reports whether the subject may read all that indicators are made from, so that they tell it nothing new.
func (d *door) seesBehind(in *config.Indicators) bool {
	s := in.Spec
	for _, f := range in.Feeds {
		if !d.seesAll(access.Report, matter{feeds: [2]string{f.Name, f.Name}, attributes: append(s.Bandings(), s.Amount, s.Time, s.Card, s.Product, s.Machine)}) {
			return false
		}
	}
	reads := func(e *config.Entity, names ...string) bool {
		return !slices.ContainsFunc(names, func(name string) bool {
			return !d.wholly(access.Read, access.Target{Entity: e.Name, Attribute: e.Attributes.Named(name)})
		})
	}
	return reads(in.Machines, s.Partner, s.Site) && reads(in.Machines, s.GroupBy...) && reads(in.Products, s.ProductName...)
}

// WaitDays returns for how many days after its end a month is not released.
func (v *View) WaitDays() int {
	if v.config.Indicators == nil {
		return 0
	}
	return v.config.Indicators.Spec.WaitDays
}

// Indicators are one partner's figures of the months that have been released.
type Indicators struct {
	Partner  string
	view     *View
	editions []release.Edition
}

// Indicators returns a partner's indicators. A blank one is the subject's own.
func (v *View) Indicators(partner string) (*Indicators, error) {
	own := v.Partner()
	switch {
	case v.config.Indicators == nil && (own != "" || v.Operates()):
		return nil, errNoIndicators
	case !v.SeesIndicators():
		return nil, fail(Forbidden, "no policy allows %s to see a partner's indicators", v.caller.subject.Name)
	case own != "" && partner != "" && partner != own:
		return nil, fail(Forbidden, "a partner sees only its own indicators")
	case own != "":
		partner = own
	case partner == "":
		return nil, fail(Invalid, "name the partner whose indicators are wanted")
	}
	editions, err := release.Newest(v.ctx, v.caller.hub.blobs)
	return &Indicators{partner, v, editions}, err
}

// A PartnerMonth is a partner's takings in one month.
type PartnerMonth struct {
	Edition
	Total indicator.Trade
	// Groups are best first. A list of months leaves them out.
	Groups []SiteGroup
}

// listedMonths lets a month be seen beside the same one of two years before.
const listedMonths = 25

// Months returns the latest released months, latest first.
func (in *Indicators) Months() (months []PartnerMonth, err error) {
	for _, e := range in.editions[:min(len(in.editions), listedMonths)] {
		err := in.read(e.Month, func(f *release.File) error {
			total, err := f.Total(in.Partner)
			months = append(months, PartnerMonth{Edition: f.About, Total: total})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return months, nil
}

// Released reports whether partners see a month.
func (in *Indicators) Released(month string) bool { return editionOf(in.editions, month).Number > 0 }

func (in *Indicators) read(month string, read func(*release.File) error) error {
	if _, err := model.ParseMonth(month); err != nil {
		return invalid(err)
	} else if !in.Released(month) {
		return fail(NotFound, "%s has not been released; a month is, once its payments are complete, and no sooner than %d days after its end", month, in.view.WaitDays())
	}
	f, err := release.Open(in.view.ctx, in.view.caller.hub.blobs, editionOf(in.editions, month))
	if err != nil {
		return err
	}
	defer f.Close()
	return read(f)
}

// Month returns one month with its groups.
func (in *Indicators) Month(month string) (m PartnerMonth, err error) {
	err = in.read(month, func(f *release.File) error {
		if m.Total, err = f.Total(in.Partner); err == nil {
			m.Edition = f.About
			m.Groups, err = f.Groups(in.Partner)
		}
		return err
	})
	return m, err
}

// A PartnerGroup is all that a partner sees of one group in one month.
type PartnerGroup struct {
	Edition
	SiteGroup
	Tables release.Breakdowns
}

// readGroup reads one of the partner's groups. One in which it had no payment looks like one that does not exist.
func (in *Indicators) readGroup(month, id string, read func(*release.File, SiteGroup) error) error {
	return in.read(month, func(f *release.File) error {
		groups, err := f.Groups(in.Partner)
		if i := slices.IndexFunc(groups, func(g SiteGroup) bool { return g.ID == id }); err == nil && i >= 0 {
			return read(f, groups[i])
		}
		return cmp.Or(err, fail(NotFound, "%s had no payment in the group %q in %s", in.Partner, id, month))
	})
}

// Group returns one group's breakdowns.
func (in *Indicators) Group(month, id string) (g PartnerGroup, err error) {
	err = in.readGroup(month, id, func(f *release.File, group SiteGroup) error {
		g.Edition, g.SiteGroup = f.About, group
		g.Tables, err = f.Breakdowns(in.Partner, id)
		return err
	})
	return g, err
}

// A SitePage is some of a partner's sites in a group, best first.
type SitePage struct {
	Edition
	Sites []indicator.Site
	// All counts those of every page.
	All int
}

// Sites returns up to limit sites, after so many.
func (in *Indicators) Sites(month, id string, offset, limit int) (page SitePage, err error) {
	if err := checkLimit(limit); err != nil {
		return page, err
	}
	err = in.readGroup(month, id, func(f *release.File, group SiteGroup) error {
		page.Edition, page.All = f.About, group.Sites
		page.Sites, err = f.Sites(in.Partner, id, offset, limit)
		return err
	})
	return page, err
}
