package api

import (
	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func routeIndicators(rest huma.API) {
	read(rest, operation("GET /indicators", "listIndicatorMonths", "List a partner's takings in the latest 25 released months"), listIndicatorMonths)
	read(rest, operation("GET /indicators/{month}", "getIndicators", "Get a partner's month, by group of comparable sites"), getIndicators)
	read(rest, operation("GET /indicators/{month}/groups/{group}", "getGroupIndicators", "Get a group's products, hours, weekdays and customers"), getGroupIndicators)
	read(rest, operation("GET /indicators/{month}/groups/{group}/sites", "listSites", "List a partner's sites in a group, best first"), listSites)
}

// OfPartner holds the parameter of every read of indicators.
type OfPartner struct {
	Partner string `query:"partner" doc:"Whose they are, for staff who may read all payments. A partner leaves it out."`
}

// PartnersMonth names one month of a partner's.
type PartnersMonth struct {
	OfPartner
	Month string `path:"month" doc:"YYYY-MM."`
}

// PartnersGroup names one group in such a month.
type PartnersGroup struct {
	PartnersMonth
	Group string `path:"group" doc:"The id of one of the month's groups."`
}

func listIndicatorMonths(v *hub.View, in *OfPartner) (shape.Page[*shape.IndicatorMonth], error) {
	months, err := shape.IndicatorMonths(v, in.Partner)
	return shape.Page[*shape.IndicatorMonth]{Items: months}, err
}

func getIndicators(v *hub.View, in *PartnersMonth) (*shape.Indicators, error) {
	return shape.IndicatorsOf(v, in.Partner, in.Month)
}

func getGroupIndicators(v *hub.View, in *PartnersGroup) (*shape.GroupIndicators, error) {
	return shape.GroupIndicatorsOf(v, in.Partner, in.Month, in.Group)
}

func listSites(v *hub.View, in *struct {
	PartnersGroup
	Paging
}) (shape.Page[*shape.Site], error) {
	return shape.Sites(v, in.Partner, in.Month, in.Group, in.Cursor, in.Limit)
}
