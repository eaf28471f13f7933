package console

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/a-h/templ"

	"github.com/nayose-mdm/nayose/domain/forecast"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/refill"
	"github.com/nayose-mdm/nayose/internal/hub"
)

var refillsTab = &tab{path: Prefix + "refills", name: named("Refill plans", "補充計画"), open: (*hub.View).SeesRefills}

func init() {
	addSection(&section{
		order: 60, name: refillsTab.name, tabs: []*tab{refillsTab},
		icon: "M5 17H2V6h12v11H9m5-8h4l4 4v4h-3m-4 0h-1M5 17a2 2 0 1 0 4 0 2 2 0 0 0-4 0m10 0a2 2 0 1 0 4 0 2 2 0 0 0-4 0",
	},
		route{path: refillsTab.path, tab: refillsTab, show: showRefills, actions: map[string]action{"plan": planNow}},
		route{path: refillsTab.path + "/routes/:id", tab: refillsTab, show: showRefillSheet((*hub.RefillPlans).Route, (*page).refillRoutePage)},
		route{path: refillsTab.path + "/machines/:id", tab: refillsTab, show: showRefillSheet((*hub.RefillPlans).Machine, (*page).refillMachinePage)},
	)
	downloads = append(downloads, download{"refills", downloadRefills})
}

func (p *page) refillPlans(v *hub.View) (*hub.RefillPlans, error) {
	day, err := optionalDate(p.query("day"))
	if err != nil {
		return nil, err
	}
	return v.RefillPlans(day)
}

func (p *page) chosenScope() model.Scope {
	return model.Scope{Bottler: p.query("bottler"), Branch: p.query("branch")}
}

func showRefills(p *page) (templ.Component, error) {
	all, err := p.refillPlans(p.view)
	if shown, is := errors.AsType[*hub.Error](err); is && shown.Problem == hub.NotFound && p.query("day") == "" {
		return p.noRefillsPage(), nil
	} else if err != nil {
		return nil, err
	}
	var scopes []model.Scope
	for _, route := range all.Routes {
		if route.Scope.Branch != "" {
			scopes = append(scopes, route.Scope)
		}
	}
	plans := all.Within(p.chosenScope())
	shown := plans.Routes[min(p.offset(), len(plans.Routes)):min(p.offset()+pageSize, len(plans.Routes))]
	names, err := plans.Name(shown...)
	return p.refillsPage(plans, slices.Compact(scopes), shown, names), err
}

func showRefillSheet(
	find func(*hub.RefillPlans, string) (*hub.RefillSheet, error), show func(*page, *hub.RefillSheet) templ.Component,
) func(*page) (templ.Component, error) {
	return func(p *page) (templ.Component, error) {
		plans, err := p.refillPlans(p.view)
		if err != nil {
			return nil, err
		}
		sheet, err := find(plans, p.param("id"))
		if err != nil {
			return nil, err
		}
		return show(p, sheet), nil
	}
}

func planNow(p *page) (outcome, error) {
	return told(p.T("The hub is making the plans that are due. If it cannot, an alert says why.", "補充計画を作成しています。作成できない場合はアラートでお知らせします。")),
		p.caller.StartPlanningRefills(p.ctx())
}

func downloadRefills(p *page) error {
	return p.give(func(v *hub.View) (file, error) {
		plans, err := p.refillPlans(v)
		if err != nil {
			return file{}, err
		}
		write, err := plans.Within(p.chosenScope()).Workbook(p.query("route"), string(p.language))
		return file{"refills-" + plans.Day.String(), "xlsx", write}, err
	})
}

func refillPath(kind string, name hub.RefillName, day model.Date) string {
	return link(refillsTab.path+"/"+kind+"/"+url.PathEscape(name.ID), "day", day.String())
}

func (p *page) said(label model.Label) string { return p.either(label.English, label.Japanese) }

func expected(u refill.Units) string { return grouped(u.String()) }

func (l language) weekday(day model.Date) string {
	weekday := day.In(time.UTC).Weekday()
	return l.either(weekday.String()[:3], string([]rune("日月火水木金土")[weekday]))
}

func (l language) plannedDay(day model.Date) string {
	return l.either(l.weekday(day)+" "+l.date(day), l.date(day)+"（"+l.weekday(day)+"）")
}

// weekMarks draws a machine's demand on each coming day.
func (p *page) weekMarks(s *hub.RefillSheet) []mark {
	m, marks := &s.Machines[0], make([]mark, forecast.Week)
	var days [forecast.Week]refill.Units
	for i := range m.Columns {
		for d, units := range m.Week(&m.Columns[i]) {
			days[d] += units
		}
	}
	for d, units := range days {
		day := s.Day.AddDays(d)
		marks[d] = mark{p.weekday(day) + " " + p.shortDate(day), expected(units), units.Float(), plain, "#columns"}
		if d < s.Horizon {
			marks[d].tone = busy
		}
	}
	return marks
}

// urgentFirst returns a machine's columns from the one that saves the most.
func urgentFirst(m *refill.Machine) []refill.Column {
	return slices.SortedStableFunc(slices.Values(m.Columns), func(a, b refill.Column) int {
		return cmp.Or(cmp.Compare(b.Saves, a.Saves), cmp.Compare(b.Daily, a.Daily))
	})
}
