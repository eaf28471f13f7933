package console

import (
	"cmp"

	"github.com/a-h/templ"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// selectors are the parameters that say which write-offs are meant. The last five are named as the dimensions are.
var selectors = []string{"period", "bottler", "branch", "route", "machine", "product"}

func financeTab(path string, name func(language) string) *tab {
	return &tab{path: Prefix + "finance" + path, name: name, open: (*hub.View).Reports, carried: selectors}
}

var (
	summaryTab     = financeTab("", named("Write-offs", "廃棄損"))
	linesTab       = financeTab("/lines", named("Lines", "明細"))
	exceptionsTab  = financeTab("/exceptions", named("Exceptions", "要確認事項"))
	adjustmentsTab = financeTab("/adjustments", named("Adjustments", "締め後の修正"))
	workbooksTab   = financeTab("/workbooks", named("Downloads", "ダウンロード"))
	closeTab       = financeTab("/close", named("Close", "月次締め"))
)

func init() {
	addSection(&section{
		order: 50, name: named("Finance", "経理"), icon: "m6 4 6 8 6-8m-6 8v8m-5-8h10M7 16h10",
		tabs: []*tab{summaryTab, linesTab, exceptionsTab, adjustmentsTab, workbooksTab, closeTab, reconciliationTab},
	},
		route{path: summaryTab.path, tab: summaryTab, show: inBooks(showSummary), slow: true},
		route{path: linesTab.path, tab: linesTab, show: inBooks(showLines), slow: true},
		route{path: exceptionsTab.path, tab: exceptionsTab, show: inBooks(showExceptions), slow: true, actions: map[string]action{
			"cost": enterCost, model.ActMapKey: mapKey,
		}},
		route{path: adjustmentsTab.path, tab: adjustmentsTab, show: inBooks(showAdjustments), slow: true},
		route{path: workbooksTab.path, tab: workbooksTab, show: inBooks(showWorkbooks), actions: map[string]action{"build": askForWorkbook}},
		route{path: closeTab.path, tab: closeTab, show: inBooks(showClose), slow: true, actions: map[string]action{
			"ask": askToClose, "approve": approveClose, "reject": rejectClose,
		}},
		route{path: reconciliationTab.path, tab: reconciliationTab, show: showReconciliation, slow: true},
	)
	downloads = append(downloads, download{"lines", downloadLines}, download{"workbooks/:id", downloadWorkbook}, download{"journals/:id", downloadJournal},
		download{"reconciliation", downloadReconciliation})
}

const periodCookie = "period"

// period returns the one that is asked for, which it remembers, or else the one that was last, or else this month.
func (p *page) period() (writeoff.Span, error) {
	if asked := p.query("period"); asked != "" {
		span, err := p.view.ParseSpan(asked)
		if err == nil {
			p.setCookie(periodCookie, span.Name, 0)
		}
		return span, err
	}
	if span, err := p.view.ParseSpan(cookieOf(p.c.Request, periodCookie)); err == nil {
		return span, nil
	}
	return p.view.ParseSpan("")
}

func (p *page) reportRequest(period string) hub.ReportRequest {
	return hub.ReportRequest{Period: period, Selection: writeoff.Selection{
		Bottler: p.query("bottler"), Branch: p.query("branch"), Route: p.query("route"), Machine: p.query("machine"), Product: p.query("product"),
	}}
}

// books is the part of the write-offs that a page is about.
type books struct {
	hub.ReportRequest
	span writeoff.Span
	// trail leads back up through what is selected.
	trail []crumb
	// waiting says that the figures are still to come. AsOf is their revision, if the hub has changed since.
	waiting bool
	asOf    model.Revision
}

type crumb struct{ name, address string }

func inBooks(show func(*page, books) (templ.Component, error)) func(*page) (templ.Component, error) {
	return func(p *page) (templ.Component, error) {
		span, err := p.period()
		if err != nil {
			return nil, err
		}
		b, pairs := books{ReportRequest: p.reportRequest(span.Name), span: span}, []string{"period", span.Name}
		b.trail = []crumb{{p.T("Everything", "全体"), link(summaryTab.path, pairs...)}}
		for _, name := range selectors[1:] {
			if value := p.query(name); value != "" {
				pairs = append(pairs, name, value)
				b.trail = append(b.trail, crumb{p.selectedName(writeoff.Dimension(name), value), link(summaryTab.path, pairs...)})
			}
		}
		return show(p, b)
	}
}

func (p *page) selectedName(by writeoff.Dimension, value string) string {
	if value == writeoff.Unassigned {
		return p.unassigned(by)
	}
	if by != writeoff.ByBottler && by != writeoff.ByBranch {
		// The name is only for show, so a record that cannot be read goes by its ID.
		if record, err := p.view.Record(p.view.WriteOffEntity(string(by)), value); err == nil {
			return cmp.Or(record.Title(), value)
		}
	}
	return value
}

func (l language) unassigned(by writeoff.Dimension) string {
	return l.T("%s unknown", "%s不明", l.word(dimensions, string(by)))
}

func (p *page) currency() currency {
	code, decimals := p.view.Currency()
	return currency{code, decimals}
}

func isMonth(span writeoff.Span) bool { return span.Period == model.MonthOf(span.Period.From) }

func (l language) span(span writeoff.Span) string {
	if isMonth(span) {
		return l.month(span.Period.From)
	}
	return l.days(span.Period)
}

var dimensions = glossary{
	"bottler": {"Bottler", "ボトラー", plain}, "branch": {"Branch", "営業所", plain}, "route": {"Route", "ルート", plain},
	"machine": {"Machine", "自販機", plain}, "product": {"Product", "商品", plain},
}

var lineStatuses = glossary{
	"valued": {"Valued", "計上", good}, "duplicate": {"Duplicate", "重複", plain}, "unvalued": {"Unvalued", "未評価", bad}, "scrapped": {"Scrapped", "除却", busy},
}

// below returns the dimension along which a selection is next broken down.
func below(s writeoff.Selection) writeoff.Dimension {
	switch {
	case s.Machine != "":
		return writeoff.ByProduct
	case s.Route != "":
		return writeoff.ByMachine
	case s.Branch != "":
		return writeoff.ByRoute
	}
	return writeoff.ByBranch
}

// selecting returns the parameters that select a subtotal's lines.
func selecting(s writeoff.Subtotal, by writeoff.Dimension) []string {
	bottler, branch := cmp.Or(s.Scope.Bottler, writeoff.Unassigned), cmp.Or(s.Scope.Branch, writeoff.Unassigned)
	party := writeoff.Unassigned
	if s.Party != nil {
		party = s.Party.ID
	} else if s.Unknown.Key != "" {
		party = s.Unknown.String()
	}
	switch by {
	case writeoff.ByBottler:
		return []string{"bottler", bottler}
	case writeoff.ByBranch:
		return []string{"bottler", bottler, "branch", branch}
	case writeoff.ByProduct:
		return []string{"product", party}
	}
	return []string{"bottler", bottler, "branch", branch, string(by), party}
}

// drill leads to the next breakdown or, from a machine or a product, to the lines.
func (p *page) drill(b books, s writeoff.Subtotal, by writeoff.Dimension) string {
	to := summaryTab
	if by == writeoff.ByMachine || by == writeoff.ByProduct {
		to = linesTab
	}
	return p.carrying(to, append(selecting(s, by), "period", b.Period)...)
}

func (l language) subtotalName(s writeoff.Subtotal, by writeoff.Dimension) string {
	switch {
	case by == writeoff.ByBottler:
		return cmp.Or(s.Scope.Bottler, l.unassigned(by))
	case by == writeoff.ByBranch:
		return cmp.Or(s.Scope.Branch, l.unassigned(by))
	case s.Party != nil:
		return cmp.Or(s.Party.Name, s.Party.ID)
	case s.Unknown.Key != "":
		return l.T("%s (unknown)", "%s（未登録）", s.Unknown)
	}
	return l.unassigned(by)
}

func (p *page) subtotalMarks(b books, subtotals []writeoff.Subtotal, by writeoff.Dimension) (marks []mark) {
	for _, s := range subtotals {
		marks = append(marks, mark{p.subtotalName(s, by), p.currency().money(s.Amount), s.Amount.InexactFloat64(), busy, p.drill(b, s, by)})
	}
	return marks
}

// valued shows what some work on the write-offs gives or, while a large month is being valued for it, how far that has
// come. The work may outlive the request, so it must not use the page.
func valued[T any](p *page, b books, work func(*hub.View) (T, error), show func(books, T) templ.Component) (templ.Component, error) {
	if p.posted != "" { // What was typed into a form that failed is not kept for a later request.
		value, err := work(p.view)
		if err != nil {
			return nil, err
		}
		return show(b, value), nil
	}
	result, err := hub.Promptly(p.view, string(p.language)+p.here("period", b.Period), work)
	switch {
	case err != nil:
		return nil, err
	case result.Revision == 0:
		b.waiting = true
		return p.valuingPage(b, result.Progress.Done, result.Progress.All), nil
	case result.Revision < p.view.Revision():
		b.asOf = result.Revision
	}
	return show(b, result.Value), nil
}

func showSummary(p *page, b books) (templ.Component, error) {
	by, offset := cmp.Or(writeoff.Dimension(p.query("by")), below(b.Selection)), p.offset()
	return valued(p, b, func(v *hub.View) (*hub.WriteOffOverview, error) {
		return v.WriteOffOverview(b.ReportRequest, by, offset, pageSize)
	},
		func(b books, o *hub.WriteOffOverview) templ.Component {
			return p.summaryPage(b, o.WriteOffSummary, by, o.Breakdown)
		})
}

func showLines(p *page, b books) (templ.Component, error) {
	offset := p.offset()
	return valued(p, b, func(v *hub.View) (hub.ReportPage[*writeoff.Line], error) {
		return v.WriteOffLines(b.ReportRequest, offset, pageSize)
	}, p.linesPage)
}

func showExceptions(p *page, b books) (templ.Component, error) {
	language, offset := string(p.language), p.offset()
	return valued(p, b, func(v *hub.View) (hub.ReportPage[hub.Exception], error) {
		return v.WriteOffExceptions(b.ReportRequest, language, offset, pageSize)
	}, p.exceptionsPage)
}

func showAdjustments(p *page, b books) (templ.Component, error) {
	language, offset := string(p.language), p.offset()
	return valued(p, b, func(v *hub.View) (hub.ReportPage[hub.Adjustment], error) {
		return v.WriteOffAdjustments(b.ReportRequest, language, offset, pageSize)
	}, p.adjustmentsPage)
}

// unknownKey returns the key of which an exception says that it names nothing, and what it should name.
func unknownKey(e hub.Exception) (part, key string) {
	switch writeoff.Problem(e.Kind) {
	case writeoff.UnknownProduct:
		return writeoff.Product, e.Line.ProductKey
	case writeoff.UnknownMachine:
		return writeoff.Machine, e.Line.MachineKey
	case writeoff.UnknownRoute:
		return writeoff.Route, e.Line.RouteKey
	}
	return "", ""
}

// mending returns an action's name if it is the one that has just failed for an exception, whose form then stays as it was.
func (p *page) mending(action string, i int) string {
	if p.failed(action) && p.field("exception") == digits(i) {
		return action
	}
	return ""
}

func enterCost(p *page) (outcome, error) {
	during, err := p.during()
	if err != nil {
		return outcome{}, err
	}
	return p.acted(p.caller.EnterCost(p.ctx(), hub.CostEntry{
		Product: p.field("product"), Cost: p.field("cost"), Per: p.field("per"), During: during, Reason: p.field("reason"),
	}))
}

func mapKey(p *page) (outcome, error) {
	during, err1 := p.during()
	record, err2 := viewing(p, func(v *hub.View) (*hub.Record, error) { return oneNamed(v, p.field("entity"), p.field("record")) })
	if err := cmp.Or(err1, err2); err != nil {
		return outcome{}, err
	}
	return p.act(hub.Request{
		Kind: model.ActMapKey, Entity: record.Entity, IDs: []string{record.ID}, Keys: []model.Reference{model.ParseReference(p.field("key"))}, During: during,
	})
}
