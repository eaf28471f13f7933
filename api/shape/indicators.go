package shape

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"github.com/nayose-mdm/nayose/domain/indicator"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A Trade is what was sold.
type Trade struct {
	Sales           string  `json:"sales" doc:"Net of refunds."`
	Count           int64   `json:"count" doc:"The number of sales, refunded or not."`
	AverageTicket   *string `json:"averageTicket"`
	Machines        *int64  `json:"machines" doc:"Those that had a payment. Only a group and a site have it."`
	SalesPerMachine *string `json:"salesPerMachine"`
}

func tradeOf(t *indicator.Trade, places int32) *Trade {
	if t == nil {
		return nil
	}
	text := func(d *decimal.Decimal) *string {
		if d == nil {
			return nil
		}
		return new(d.String())
	}
	return &Trade{t.Amount(places).String(), t.Count, text(t.Ticket(places)), Optional(t.Machines), text(t.PerMachine(places))}
}

// An IndicatorMonth is a partner's takings in a released month.
type IndicatorMonth struct {
	Month      string     `json:"month"`
	Currency   string     `json:"currency"`
	ReleasedAt time.Time  `json:"releasedAt" doc:"What was loaded later is not in it."`
	RestatedAt *time.Time `json:"restatedAt" doc:"When the partner's own totals and sites were last corrected."`
	Total      *Trade     `json:"total"`
}

func indicatorMonthOf(m hub.PartnerMonth) *IndicatorMonth {
	return &IndicatorMonth{m.Month, m.Currency, m.ReleasedAt, Optional(m.RestatedAt), tradeOf(&m.Total, m.Places)}
}

// IndicatorMonths returns a partner's latest months, latest first.
func IndicatorMonths(v *hub.View, partner string) ([]*IndicatorMonth, error) {
	in, err := v.Indicators(partner)
	if err != nil {
		return nil, err
	}
	months, err := in.Months()
	return Each(months, indicatorMonthOf), err
}

// Indicators are a month with the groups in which the partner had payments.
type Indicators struct {
	IndicatorMonth
	Groups []*SiteGroup `json:"groups" doc:"Best first."`
}

// A SiteGroup is a partner's sites among those that they are compared with.
type SiteGroup struct {
	ID         string        `json:"id" doc:"The same in every month."`
	By         []*GroupValue `json:"by"`
	Sites      int64         `json:"sites" doc:"How many of the partner's sites are in it."`
	Own        *Trade        `json:"own"`
	Comparable *Trade        `json:"comparable,omitempty" doc:"Of the whole group, the partner's sites included. Left out if it is withheld."`
}

// A GroupValue is something in which a group's sites agree.
type GroupValue struct {
	Attribute string `json:"attribute"`
	Value     string `json:"value"`
}

func siteGroupOf(e hub.Edition, g hub.SiteGroup) *SiteGroup {
	group := &SiteGroup{ID: g.ID, Sites: int64(g.Sites), Own: tradeOf(&g.Own, e.Places), Comparable: tradeOf(g.Comparable, e.Places)}
	for i, name := range e.GroupBy {
		group.By = append(group.By, &GroupValue{name, g.Values[i]})
	}
	return group
}

// IndicatorsOf returns one month.
func IndicatorsOf(v *hub.View, partner, month string) (*Indicators, error) {
	in, err := v.Indicators(partner)
	if err != nil {
		return nil, err
	}
	m, err := in.Month(month)
	if err != nil {
		return nil, err
	}
	return &Indicators{*indicatorMonthOf(m), Each(m.Groups, func(g hub.SiteGroup) *SiteGroup { return siteGroupOf(m.Edition, g) })}, nil
}

// GroupIndicators are a group with its breakdowns.
type GroupIndicators struct {
	SiteGroup
	Hours    []*TradeCell `json:"hours" doc:"By the keys 0 to 23, in the hub's time zone."`
	Weekdays []*TradeCell `json:"weekdays" doc:"By the keys mon to sun."`
	Products []*TradeCell `json:"products" doc:"The partner's ten best that may be shown, and then the rest of the group's ten best."`
	Cards    *CardCell    `json:"cards" doc:"Each card counts once for each partner at whose sites it paid."`
	Visits   []*CardCell  `json:"visits" doc:"By the keys new and returning."`
	Bands    []*Banding   `json:"bands"`
}

// A TradeCell is one cell of a breakdown of sales.
type TradeCell struct {
	Key        string `json:"key" doc:"Blank for unknown."`
	Own        *Trade `json:"own,omitempty" doc:"Left out if it is withheld."`
	Comparable *Trade `json:"comparable,omitempty" doc:"Left out if it is withheld."`
}

// A CardCell is one cell of a breakdown of cards.
type CardCell struct {
	Key        string `json:"key" doc:"Blank for unknown."`
	Own        *int64 `json:"own,omitempty" doc:"Left out if it is withheld."`
	Comparable *int64 `json:"comparable,omitempty" doc:"Left out if it is withheld."`
}

// A Banding is cards by one attribute of their customers.
type Banding struct {
	Attribute string      `json:"attribute"`
	Cells     []*CardCell `json:"cells"`
}

// GroupIndicatorsOf returns one group of one month.
func GroupIndicatorsOf(v *hub.View, partner, month, id string) (*GroupIndicators, error) {
	in, err := v.Indicators(partner)
	if err != nil {
		return nil, err
	}
	g, err := in.Group(month, id)
	if err != nil {
		return nil, err
	}
	trade := func(p indicator.Pair[indicator.Trade]) *TradeCell {
		return &TradeCell{p.Key, tradeOf(p.Own, g.Places), tradeOf(p.Comparable, g.Places)}
	}
	cards := func(p indicator.Pair[int64]) *CardCell { return &CardCell{p.Key, p.Own, p.Comparable} }
	own, all := g.Tables.Own, g.Tables.Comparable
	return &GroupIndicators{
		SiteGroup: *siteGroupOf(g.Edition, g.SiteGroup),
		Hours:     Each(indicator.Pairs(indicator.Hours, own.Hours, all.Hours), trade),
		Weekdays:  Each(indicator.Pairs(indicator.Weekdays, own.Weekdays, all.Weekdays), trade),
		Products:  Each(indicator.Best(own.Products, all.Products), trade),
		Cards:     &CardCell{"all", own.Cards, all.Cards},
		Visits:    Each(indicator.Pairs(indicator.Visits, own.Visits, all.Visits), cards),
		Bands: Each(slices.Sorted(maps.Keys(g.Bands)), func(name string) *Banding {
			return &Banding{name, Each(indicator.Pairs(g.Bands[name], own.Bands[name], all.Bands[name]), cards)}
		}),
	}, nil
}

// A Site is one of a partner's places.
type Site struct {
	Name string `json:"name"`
	Own  *Trade `json:"own"`
}

// Sites returns a page of a partner's sites in a group, best first.
func Sites(v *hub.View, partner, month, id, cursor string, limit int) (Page[*Site], error) {
	in, err := v.Indicators(partner)
	if err != nil {
		return Page[*Site]{}, err
	}
	past, err := position(cursor)
	if err != nil {
		return Page[*Site]{}, err
	}
	page, err := in.Sites(month, id, int(past), limit)
	sites := Each(page.Sites, func(s indicator.Site) *Site { return &Site{s.Name, tradeOf(&s.Trade, page.Places)} })
	return pageOf(sites, int(past)+len(sites) < page.All, func(*Site) string {
		past++
		return strconv.FormatInt(past, 10)
	}), err
}
