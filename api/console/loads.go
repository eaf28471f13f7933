package console

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func listingLoads(v *hub.View) bool { return v.Feeds() != nil }

var (
	loadsTab      = &tab{path: Prefix + "loads", name: named("Loads", "取込履歴"), open: listingLoads}
	quarantineTab = &tab{path: Prefix + "quarantine", name: named("Quarantine", "エラー行"), open: listingLoads}
	feedsTab      = &tab{path: Prefix + "feeds", name: named("Feeds", "フィード"), open: listingLoads}
	uploadTab     = &tab{path: Prefix + "upload", name: named("Send a file", "ファイル取込"), open: func(v *hub.View) bool {
		return slices.ContainsFunc(v.Feeds(), func(f hub.Feed) bool { return f.Sendable })
	}}
)

func init() {
	addSection(&section{
		order: 40, name: named("Loads", "データ取込"), icon: "M12 3v11m-4-4 4 4 4-4M4 15v5h16v-5", tabs: []*tab{loadsTab, uploadTab, quarantineTab, feedsTab},
	},
		route{path: loadsTab.path, tab: loadsTab, show: showLoads},
		route{path: loadsTab.path + "/:id", tab: loadsTab, show: showLoad, actions: map[string]action{
			"release": settle((*hub.Caller).Release), "discard": settle((*hub.Caller).Discard), "retry": settle((*hub.Caller).Retry),
			"try-undo": reverse((*hub.Caller).UndoLoad, true), "undo": reverse((*hub.Caller).UndoLoad, false),
			"try-redo": reverse((*hub.Caller).RedoLoad, true), "redo": reverse((*hub.Caller).RedoLoad, false),
			"correct": correct, "skip": correct,
		}},
		route{path: uploadTab.path, tab: uploadTab, actions: map[string]action{"preview": preview, "send": send},
			show: func(p *page) (templ.Component, error) { return p.uploadPage(), nil }},
		route{path: quarantineTab.path, tab: quarantineTab, show: showQuarantine},
		route{path: feedsTab.path, tab: feedsTab, show: showFeeds},
	)
	downloads = append(downloads, download{"loads/:id", downloadRaw})
}

func loadPath(id model.LoadID) string { return loadsTab.path + "/" + digits(id) }

func (p *page) loadID() model.LoadID { return whole[model.LoadID](p.param("id")) }

func showLoads(p *page) (templ.Component, error) {
	loads, err := p.view.Loads(hub.LoadFilter{
		Feed: p.query("feed"), Status: hub.Status(p.query("status")), Before: whole[model.LoadID](p.query("before")), Limit: pageSize,
	})
	return p.loadsPage(loads), err
}

func showQuarantine(p *page) (templ.Component, error) {
	loads, err := p.view.Quarantining(whole[model.LoadID](p.query("before")), pageSize)
	return p.quarantinePage(loads), err
}

func showFeeds(p *page) (templ.Component, error) {
	states, err := p.view.FeedStates()
	slices.SortStableFunc(states, func(a, b *hub.FeedState) int { return min(troubles(b), 1) - min(troubles(a), 1) })
	return p.feedsPage(states), err
}

func troubles(s *hub.FeedState) int { return len(s.Late) + s.Held + s.Refused + s.Failing }

func showLoad(p *page) (templ.Component, error) {
	load, err := p.view.Load(p.loadID())
	if err != nil {
		return nil, err
	}
	var rows []hub.QuarantinedRow
	if load.Quarantined > 0 && p.view.SeesRows(load) {
		rows, err = p.view.Quarantine(load.ID, whole[int64](p.query("after")), pageSize+1)
	}
	return p.loadPage(load, rows, p.view.Correctable(load)), err
}

func settle(do func(*hub.Caller, context.Context, model.LoadID, string) (*hub.Load, error)) action {
	return func(p *page) (outcome, error) {
		load, err := do(p.caller, p.ctx(), p.loadID(), p.field("reason"))
		if err != nil {
			return outcome{}, err
		}
		return told(p.T("The status of load %d is now: %s.", "取込 %d の状態は「%s」です。", load.ID, p.word(statuses, string(load.Status)))), nil
	}
}

// reverse undoes or redoes a load. A trial shows what that would change, and asks whether to go on.
func reverse(do func(*hub.Caller, context.Context, model.LoadID, string, bool) (*hub.Effects, error), trial bool) action {
	return func(p *page) (outcome, error) {
		effects, err := do(p.caller, p.ctx(), p.loadID(), p.field("reason"), trial)
		if err != nil {
			return outcome{}, err
		}
		if !trial {
			return told(p.T("Done, as revision %s.", "完了しました（リビジョン %s）。", count(effects.Revision))), nil
		}
		return outcome{show: func(p *page) (templ.Component, error) {
			load, err := p.view.Load(p.loadID())
			return p.reversalPage(load, strings.TrimPrefix(p.posted, "try-"), effects), err
		}}, nil
	}
}

// correct sets the fields that were filled in, which come as pairs of field and value, or skips the row.
func correct(p *page) (outcome, error) {
	request := hub.Request{Kind: model.ActCorrect, Load: p.loadID(), Row: whole[int64](p.field("row")), Discard: p.posted == "skip"}
	if form := p.c.Request.PostForm; !request.Discard {
		request.Values = map[string]string{}
		for i, name := range form["field"][:min(len(form["field"]), len(form["value"]))] {
			if value := typed(form["value"][i]); value != "" {
				request.Values[typed(name)] = value
			}
		}
	}
	return p.act(request)
}

// retyped returns the values that were typed for a row whose correction has just failed, or else blanks.
func (p *page) retyped(row hub.QuarantinedRow, name string, i int) string {
	if values := p.c.Request.PostForm[name]; p.field("row") == digits(row.Row) && i < len(values) {
		return typed(values[i])
	}
	return ""
}

func (p *page) upload() (hub.Upload, error) {
	u, err := p.Receive(p.c)
	u.Feed = p.query("as")
	return u, err
}

// previewRows is how many of a file's rows, and of its faults, a preview shows.
const previewRows = 10

func preview(p *page) (outcome, error) {
	u, err := p.upload()
	if err != nil {
		return outcome{}, err
	}
	trial, effects, err := p.caller.Preview(p.ctx(), u, previewRows)
	return outcome{show: func(p *page) (templ.Component, error) { return p.trialPage(trial, effects), nil }}, err
}

func send(p *page) (outcome, error) {
	u, err := p.upload()
	if err != nil {
		return outcome{}, err
	}
	load, err := p.caller.Send(p.ctx(), u)
	if err != nil {
		return outcome{}, err
	}
	if load.Repeat {
		return outcome{to: link(loadPath(load.ID), "repeat", "yes")}, nil
	}
	return outcome{to: loadPath(load.ID)}, nil
}

func (p *page) controlExtensions() string {
	var extensions []string
	for _, f := range p.view.Feeds() {
		extensions = append(extensions, f.ControlExtension)
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(extensions))), " ")
}

func downloadRaw(p *page) error {
	file, err := p.caller.RawFile(p.ctx(), p.loadID())
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(p.Attach(p.c, file.Name, ""), file)
	return err
}
