// Package indicator turns a month's payments into what site owners see: their own figures, beside those of a fixed group of
// comparable sites. All that it gives out has been through disclosure control.
package indicator

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/domain/disclosure"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A Spec says what partners, who own the sites where machines stand, are shown. Each month is released once.
type Spec struct {
	// The feeds of payments, all of one movement type. A payment in both feeds of a reconciliation counts once.
	Feeds []string `yaml:"feeds,flow"`
	// The kinds of line that are sales.
	Sales []string `yaml:"sales,flow"`
	// The kinds of line that take a sale back. Their amounts are added as they stand, so map them to negative ones.
	Refunds []string `yaml:"refunds,omitempty,flow"`
	// The money that is added up.
	Amount string `yaml:"amount"`
	// The amount's currency, such as JPY.
	Currency string `yaml:"currency"`
	// The time of a payment, which gives its hour.
	Time string `yaml:"time"`
	// The text that tells one card from another, such as the processor's token. It is only counted, and never shown.
	Card string `yaml:"card"`
	// The payment's texts that put a customer in a coarse band, each with its bands in order. Any other value is unknown.
	Bands map[string][]string `yaml:"bands,omitempty"`
	// The reference to what was sold.
	Product string `yaml:"product"`
	// The product's attributes that name it to partners. Products that agree in them are one.
	ProductName []string `yaml:"product_name,flow"`
	// The reference to the machine.
	Machine string `yaml:"machine"`
	// The machine's dated attribute that says whose site it stands on. A partner signs in with that text as its claim partner.
	Partner string `yaml:"partner"`
	// The machine's dated attribute that names its site to the partner.
	Site string `yaml:"site"`
	// The machine's dated attributes, such as area and kind of site, in which comparable sites agree.
	GroupBy []string `yaml:"group_by,flow"`
	// A card is returning if it paid at the partner's sites of the group in so many months before. From 1 to 12, and 3 unless set.
	ReturningMonths int `yaml:"returning_months,omitempty"`
	// The days after a month's end for which late payments and changes of owner are awaited. From 1 to 90, and 10 unless set.
	WaitDays int `yaml:"wait_days,omitempty"`
	// For how long a month's payments must have stayed as they are, with no load of owners, before the hub releases it by itself. 1h unless set.
	Quiet string `yaml:"quiet,omitempty"`
	// When a figure is withheld.
	Withhold disclosure.Rules `yaml:"withhold,omitempty"`
}

const (
	maxBandings = 4
	maxBands    = 20
)

// Checked returns the Spec with its defaults, if its own settings are sound.
func (s Spec) Checked() (_ Spec, err error) {
	s.ReturningMonths, s.WaitDays = cmp.Or(s.ReturningMonths, 3), cmp.Or(s.WaitDays, 10)
	switch {
	case len(s.Feeds) == 0 || len(s.Sales) == 0 || len(s.ProductName) == 0 || len(s.GroupBy) == 0 || s.Currency == "":
		return s, errors.New("indicators need feeds, sales, currency, product_name and group_by")
	case s.ReturningMonths < 1 || s.ReturningMonths > 12:
		return s, model.At(errors.New("give from 1 to 12 months"), "returning_months")
	case s.WaitDays < 1 || s.WaitDays > 90:
		return s, model.At(errors.New("give from 1 to 90 days"), "wait_days")
	case len(s.Bands) > maxBandings:
		return s, model.At(fmt.Errorf("give at most %d attributes", maxBandings), "bands")
	}
	for _, name := range s.Bandings() {
		if bands := s.Bands[name]; len(bands) < 2 || len(bands) > maxBands || slices.Contains(bands, "") || repeated(bands) != "" {
			return s, model.At(fmt.Errorf("list from 2 to %d different bands, none of them blank", maxBands), "bands", name)
		}
	}
	for _, names := range [][]string{
		s.Feeds, slices.Concat(s.Sales, s.Refunds), s.ProductName, append([]string{s.Partner, s.Site}, s.GroupBy...), append(s.Bandings(), s.Card),
	} {
		if name := repeated(names); name != "" {
			return s, fmt.Errorf("%s is named twice", name)
		}
	}
	s.Withhold, err = s.Withhold.Checked()
	return s, model.At(err, "withhold")
}

func repeated(names []string) string {
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return name
		}
	}
	return ""
}

// Bandings returns the attributes of Bands in order.
func (s Spec) Bandings() []string { return slices.Sorted(maps.Keys(s.Bands)) }
