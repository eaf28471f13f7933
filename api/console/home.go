package console

import (
	"cmp"
	"slices"

	"github.com/a-h/templ"

	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/hub"
)

var homeTab = &tab{path: "/", name: named("Home", "ホーム"), open: func(v *hub.View) bool {
	return searchTab.open(v) || loadsTab.open(v) || v.Reports()
}}

func init() {
	addSection(&section{order: 10, name: homeTab.name, icon: "m3 11 9-8 9 8M5 9.5V20h5v-6h4v6h5V9.5", tabs: []*tab{homeTab}},
		route{path: homeTab.path, show: showHome})
}

// An overview is what the home page shows. What the subject may not see is nil.
type overview struct {
	feeds       []*hub.FeedState
	quarantined []*hub.Load
	backlogs    []backlog
	scores      *hub.Figure[[]hub.Score]
	span        writeoff.Span
	writeOffs   *hub.Figure[hub.WriteOffGlance]
}

// showHome leads a subject that has no home page to the first page that it does have.
func showHome(p *page) (templ.Component, error) {
	v := p.view
	if !homeTab.open(v) {
		for _, s := range sections {
			if tabs := p.openTabs(s); len(tabs) > 0 {
				p.redirect(tabs[0].path)
				return nil, nil
			}
		}
		return p.nothingOpen(), nil
	}
	p.tab = homeTab
	var o overview
	var errs [5]error
	o.backlogs, errs[0] = backlogs(v)
	if searchTab.open(v) {
		o.scores = new(hub.Figure[[]hub.Score])
		*o.scores, errs[1] = scoresOf(v)
	}
	if v.Reports() {
		o.writeOffs = new(hub.Figure[hub.WriteOffGlance])
		if o.span, errs[2] = p.period(); errs[2] == nil {
			*o.writeOffs, errs[2] = v.WriteOffFigure(o.span)
		}
	}
	if loadsTab.open(v) {
		o.feeds, errs[3] = v.FeedStates()
		o.quarantined, errs[4] = v.Quarantining(0, pageSize)
	}
	return p.homePage(o), cmp.Or(errs[:]...)
}

func (o overview) behind() bool {
	return o.scores != nil && o.scores.Behind || o.writeOffs != nil && o.writeOffs.Behind ||
		slices.ContainsFunc(o.backlogs, func(b backlog) bool { return b.Behind })
}

func (o overview) troubled() []*hub.FeedState {
	return slices.DeleteFunc(slices.Clone(o.feeds), func(s *hub.FeedState) bool { return troubles(s) == 0 })
}

// quarantinedRows counts those of the newest loads, and says if there may be more.
func (o overview) quarantinedRows() string {
	var rows int64
	for _, load := range o.quarantined {
		rows += load.Quarantined
	}
	if len(o.quarantined) == pageSize {
		return count(rows) + "+"
	}
	return count(rows)
}

// doubts counts the whole backlog, once all of it is known.
func (o overview) doubts() (n int, known bool) {
	for _, b := range o.backlogs {
		if n += b.Value; b.Revision == 0 {
			return 0, false
		}
	}
	return n, true
}

func (p *page) backlogMarks(o overview) (marks []mark) {
	for _, b := range o.backlogs {
		marks = append(marks, mark{p.label(b.entity), count(b.Value), float64(b.Value), busy, link(reviewTab.path, "entity", b.entity)})
	}
	return marks
}

func (p *page) sourceMarks(scores []hub.Score) (marks []mark) {
	var sums []hub.Score
	for _, s := range scores {
		i := slices.IndexFunc(sums, func(sum hub.Score) bool { return sum.Source == s.Source })
		if i < 0 {
			i, sums = len(sums), append(sums, hub.Score{Source: s.Source})
		}
		sums[i].Checked, sums[i].Passed = sums[i].Checked+s.Checked, sums[i].Passed+s.Passed
	}
	for _, s := range sums {
		marks = append(marks, mark{
			p.label(s.Source), share(s.Passed, s.Checked), float64(s.Passed) / float64(s.Checked), passTone(s.Passed, s.Checked), link(qualityTab.path, "source", s.Source),
		})
	}
	return marks
}
