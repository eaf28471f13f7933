package console

import (
	"github.com/a-h/templ"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

var (
	alertsTab      = &tab{path: Prefix + "alerts", name: named("Alerts", "アラート"), open: (*hub.View).Operates}
	subscribersTab = &tab{path: Prefix + "subscribers", name: named("Subscribers", "イベント配信先"), open: (*hub.View).Operates}
	pullsTab       = &tab{path: Prefix + "pulls", name: named("Pulls", "自動取得"), open: (*hub.View).Operates}
	targetsTab     = &tab{path: Prefix + "targets", name: named("Targets", "連携先への出力"), open: (*hub.View).Operates}
)

func init() {
	addSection(&section{order: 70, name: named("Operations", "運用監視"), icon: "M3 12h4l3-8 4 16 3-8h4", tabs: []*tab{alertsTab, pullsTab, subscribersTab, targetsTab}},
		route{path: pullsTab.path, tab: pullsTab, show: showPulls, actions: map[string]action{
			"run": order(func(p *page, name string) error {
				_, err := p.caller.StartPull(p.ctx(), name)
				return err
			}),
		}},
		route{path: alertsTab.path, tab: alertsTab, show: showAlerts, actions: map[string]action{"acknowledge": acknowledge}},
		route{path: subscribersTab.path, tab: subscribersTab, show: showSubscribers, actions: map[string]action{
			"pause":    order(func(p *page, name string) error { return p.caller.PauseSubscriber(p.ctx(), name, true) }),
			"resume":   order(func(p *page, name string) error { return p.caller.PauseSubscriber(p.ctx(), name, false) }),
			"snapshot": order(func(p *page, name string) error { return p.caller.SnapshotSubscriber(p.ctx(), name) }),
			"skip":     order(func(p *page, name string) error { return p.caller.SkipEvent(p.ctx(), name, p.field("event")) }),
			"replay": order(func(p *page, name string) error {
				return p.caller.ReplaySubscriber(p.ctx(), name, whole[model.Revision](p.field("revision")))
			}),
		}},
		route{path: targetsTab.path, tab: targetsTab, show: showTargets, actions: map[string]action{
			"run": order(func(p *page, name string) error { return p.caller.StartTarget(p.ctx(), name) }),
		}},
	)
}

// order is an action on the thing that the form names, which the hub then sees to in the background.
func order(do func(p *page, name string) error) action {
	return func(p *page) (outcome, error) {
		return told(p.T("%s: the hub has taken your request.", "%s：指示を受け付けました。", p.field("name"))), do(p, p.field("name"))
	}
}

func showAlerts(p *page) (templ.Component, error) {
	alerts, err := p.caller.Alerts(p.ctx(), hub.AlertFilter{All: p.query("all") != "", Before: whole[int64](p.query("before")), Limit: pageSize})
	return p.alertsPage(alerts), err
}

func acknowledge(p *page) (outcome, error) {
	_, err := p.caller.AcknowledgeAlert(p.ctx(), whole[int64](p.field("name")))
	return told(p.T("The alert is acknowledged, and its reminders stop.", "アラートを対応中にしました。再通知は停止します。")), err
}

func showSubscribers(p *page) (templ.Component, error) {
	subscribers, err := p.caller.Subscribers(p.ctx())
	return p.subscribersPage(subscribers), err
}

func showPulls(p *page) (templ.Component, error) {
	pulls, err := p.caller.Pulls(p.ctx())
	return p.pullsPage(pulls), err
}

func showTargets(p *page) (templ.Component, error) {
	targets, err := p.caller.Targets(p.ctx())
	return p.targetsPage(targets), err
}

var priorities = glossary{
	"low": {"Low", "低", plain}, "normal": {"Normal", "中", warn}, "high": {"High", "高", bad}, "critical": {"Critical", "緊急", bad},
}

var alertStates = glossary{
	"open": {"Open", "未対応", warn}, "acknowledged": {"Acknowledged", "対応中", busy}, "resolved": {"Resolved", "解消済み", good},
}

var subscriberStates = glossary{
	"following": {"Following", "配信中", good},
	"snapshot":  {"Sending all records", "全件配信中", busy},
	"adjusting": {"Adjusting to new policies", "権限変更を反映中", busy},
	"blind":     {"May read nothing", "閲覧権限なし", warn},
	"failing":   {"Failing", "障害発生中", bad},
	"held":      {"Stuck at an event", "イベントで停止中", bad},
	"paused":    {"Paused", "一時停止中", plain},
}
