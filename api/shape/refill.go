package shape

import (
	"strconv"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/refill"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A RefillHeading is what a day's plans have in common.
type RefillHeading struct {
	Day         string    `json:"day" format:"date" doc:"The day that is planned."`
	MadeAt      time.Time `json:"madeAt"`
	Revision    int64     `json:"revision" doc:"The revision that they were made from."`
	SalesFrom   string    `json:"salesFrom" format:"date"`
	SalesTo     string    `json:"salesTo" format:"date" doc:"The last day with sales that was learnt from."`
	HorizonDays int       `json:"horizonDays" doc:"The days whose sales a visit can save."`
}

// RefillPlans are a page of a day's routes.
type RefillPlans struct {
	RefillHeading
	Days   []string       `json:"days" doc:"All that have plans, from the latest."`
	Total  *RefillFigures `json:"total" doc:"Of all the routes, on any page."`
	Routes []*RefillRoute `json:"routes"`
	Next   *string        `json:"next" doc:"The cursor to go on from, if there are more."`
}

// RefillFigures sum up one or more routes' plans.
type RefillFigures struct {
	Machines    int     `json:"machines" doc:"Those that are forecast."`
	Pairs       int     `json:"pairs" doc:"Their products."`
	Uncounted   int     `json:"uncounted" doc:"Those of them with no reading of stock and capacity."`
	Silent      int     `json:"silent" doc:"Machines that are left out for not having reported."`
	Stops       int     `json:"stops"`
	Saves       float64 `json:"saves" doc:"The units expected to be sold within the horizon that would otherwise be lost."`
	Cases       int     `json:"cases"`
	CasesWanted int     `json:"casesWanted" doc:"Those that would fill every stop."`
	TruckCases  int     `json:"truckCases"`
	Expiring    int     `json:"expiring" doc:"The columns with stock that will expire."`
	Lacks       *string `json:"lacks" doc:"What the plan had to do without."`
}

// A RefillRoute is one route's figures.
type RefillRoute struct {
	Route   *Mention       `json:"route,omitempty" doc:"Absent for the machines that have no route, which are forecast and not planned."`
	Bottler *string        `json:"bottler"`
	Branch  *string        `json:"branch"`
	Figures *RefillFigures `json:"figures"`
}

// A Mention names a record that a plan speaks of.
type Mention struct {
	ID      string   `json:"id"`
	Name    *string  `json:"name"`
	Key     *string  `json:"key" doc:"The one under which its sales are reported."`
	Details []string `json:"details"`
}

// A RefillPlan is one route's.
type RefillPlan struct {
	RefillHeading
	RefillRoute
	Stops    []*MachineForecast `json:"stops" doc:"From the one that saves the most."`
	Load     []*TruckLoad       `json:"load"`
	Expiring []*ExpiringStock   `json:"expiring" doc:"In any of the route's machines, from the earliest."`
}

// A MachineOutlook is one machine's part of a day's plans.
type MachineOutlook struct {
	RefillHeading
	Route    *Mention         `json:"route,omitempty"`
	Forecast *MachineForecast `json:"forecast"`
	Expiring []*ExpiringStock `json:"expiring"`
}

// A MachineForecast is a machine's demand, and what a visit would do.
type MachineForecast struct {
	Machine      *Mention          `json:"machine"`
	Stop         *int              `json:"stop" doc:"Its place among the route's stops, from 1."`
	Saves        float64           `json:"saves"`
	Fill         int               `json:"fill" doc:"The units to put in."`
	ReportsDaily bool              `json:"reportsDaily"`
	LastReport   string            `json:"lastReport" format:"date"`
	LastRefill   *string           `json:"lastRefill" format:"date"`
	LastReading  *string           `json:"lastReading" format:"date"`
	Why          string            `json:"why"`
	Columns      []*ColumnForecast `json:"columns"`
}

// A ColumnForecast is that of one product in one machine.
type ColumnForecast struct {
	Product   *Mention  `json:"product"`
	Daily     float64   `json:"daily" doc:"The mean of week."`
	Week      []float64 `json:"week" doc:"The demand on each of seven days from the plan's."`
	Demand    float64   `json:"demand" doc:"That within the horizon."`
	Stock     *float64  `json:"stock" doc:"What is expected to be left on the plan's morning."`
	Capacity  *int      `json:"capacity"`
	Fill      int       `json:"fill"`
	Short     int       `json:"short" doc:"More units that it would take, for which the truck has no room."`
	Saves     float64   `json:"saves"`
	FromPeers bool      `json:"fromPeers" doc:"Whether the forecast rests mostly on other machines and like products."`
	RanOut    bool      `json:"ranOut" doc:"Whether it allows for a sell-out in the last two weeks."`
	Why       string    `json:"why"`
}

// A TruckLoad is what the truck takes of one product.
type TruckLoad struct {
	Product         *Mention `json:"product"`
	Cases           int      `json:"cases"`
	CaseSize        int      `json:"caseSize"`
	CaseSizeAssumed bool     `json:"caseSizeAssumed"`
	Units           int      `json:"units" doc:"Those that go into machines."`
	Why             string   `json:"why"`
}

// ExpiringStock is not expected to sell in time.
type ExpiringStock struct {
	Machine    *Mention `json:"machine"`
	Product    *Mention `json:"product"`
	BestBefore string   `json:"bestBefore" format:"date"`
	Stock      float64  `json:"stock" doc:"The most units that have that date."`
	Unsold     float64  `json:"unsold" doc:"Those expected to be left then."`
	Why        string   `json:"why"`
}

// A telling puts plans in one language.
type telling struct {
	japanese bool
	names    hub.RefillNames
	horizon  int
}

func openRefills(v *hub.View, day model.Date, language string) (*hub.RefillPlans, *telling, error) {
	if language != "en" && language != "ja" {
		return nil, nil, Invalid("plans have no language %q; use en or ja", language)
	}
	plans, err := v.RefillPlans(day)
	if err != nil {
		return nil, nil, err
	}
	return plans, &telling{japanese: language == "ja", horizon: plans.Horizon}, nil
}

func (t *telling) say(label model.Label) string {
	if t.japanese {
		return label.Japanese
	}
	return label.English
}

func (t *telling) mention(id model.GoldenID) *Mention {
	if id == 0 {
		return nil
	}
	name := t.names[id]
	return &Mention{name.ID, Optional(name.Title), Optional(name.Key), list(name.Details)}
}

func refillHeading(p *hub.RefillPlans) RefillHeading {
	return RefillHeading{p.Day.String(), p.MadeAt, int64(p.Revision), p.History.From.String(), p.History.To.String(), p.Horizon}
}

func (t *telling) figures(s *refill.Summary) *RefillFigures {
	return &RefillFigures{s.Forecast, s.Pairs, s.Uncounted, s.Silent, s.Stops, s.Saves.Float(), s.Cases, s.Wanted, s.Truck, s.Flags, Optional(t.say(s.Lacks()))}
}

func (t *telling) route(s *refill.Summary) *RefillRoute {
	return &RefillRoute{t.mention(s.ID), Optional(s.Scope.Bottler), Optional(s.Scope.Branch), t.figures(s)}
}

func (t *telling) machine(m refill.Machine) *MachineForecast {
	return &MachineForecast{
		t.mention(m.ID), Optional(m.Stop), m.Saves.Float(), m.Fill, m.Daily, m.Reported.String(), Optional(m.Filled.String()), Optional(m.Counted.String()),
		t.say(m.Why(t.horizon)), Each(m.Columns, func(c refill.Column) *ColumnForecast {
			week := m.Week(&c)
			column := &ColumnForecast{
				t.mention(c.Product), c.Daily.Float(), Each(week[:], refill.Units.Float), c.Demand.Float(), nil, Optional(c.Capacity),
				c.Fill, c.Short, c.Saves.Float(), c.FromPeers, c.RanOut, t.say(c.Why()),
			}
			if !c.Uncounted {
				column.Stock = new(c.Stock.Float())
			}
			return column
		}),
	}
}

func (t *telling) load(l refill.Load) *TruckLoad {
	return &TruckLoad{t.mention(l.Product), l.Cases, l.CaseSize, l.Assumed, l.Units, t.say(l.Why())}
}

func (t *telling) expiry(e refill.Expiry) *ExpiringStock {
	return &ExpiringStock{t.mention(e.Machine), t.mention(e.Product), e.BestBefore.String(), e.Stock.Float(), e.Unsold.Float(), t.say(e.Why())}
}

// RefillPlansOf returns a page of the routes that have plans for a day.
func RefillPlansOf(v *hub.View, day model.Date, within model.Scope, language, cursor string, limit int) (*RefillPlans, error) {
	offset, err := position(cursor)
	if err != nil {
		return nil, err
	}
	if limit < 1 || limit > hub.MaxPage {
		return nil, Invalid("a page has from 1 to %d routes", hub.MaxPage)
	}
	plans, t, err := openRefills(v, day, language)
	if err != nil {
		return nil, err
	}
	plans = plans.Within(within)
	page := &RefillPlans{RefillHeading: refillHeading(plans), Days: Each(plans.Days, model.Date.String), Total: t.figures(new(plans.Total()))}
	routes := plans.Routes[min(offset, int64(len(plans.Routes))):]
	if len(routes) > limit {
		routes, page.Next = routes[:limit], new(strconv.FormatInt(offset+int64(limit), 10))
	}
	t.names, err = plans.Name(routes...)
	page.Routes = Each(routes, t.route)
	return page, err
}

// RefillPlanOf returns the plan of the route that a golden ID or source:key names.
func RefillPlanOf(v *hub.View, route string, day model.Date, language string) (*RefillPlan, error) {
	plans, t, err := openRefills(v, day, language)
	if err != nil {
		return nil, err
	}
	s, err := plans.Route(route)
	if err != nil {
		return nil, err
	}
	t.names = s.Names
	return &RefillPlan{refillHeading(plans), *t.route(&s.Summary), Each(s.Stops(), t.machine), Each(s.Load, t.load), Each(s.Expiring, t.expiry)}, nil
}

// MachineOutlookOf returns the forecast of the machine that a golden ID or source:key names.
func MachineOutlookOf(v *hub.View, machine string, day model.Date, language string) (*MachineOutlook, error) {
	plans, t, err := openRefills(v, day, language)
	if err != nil {
		return nil, err
	}
	s, err := plans.Machine(machine)
	if err != nil {
		return nil, err
	}
	t.names = s.Names
	return &MachineOutlook{refillHeading(plans), t.mention(s.ID), t.machine(s.Machines[0]), Each(s.Expiring, t.expiry)}, nil
}
