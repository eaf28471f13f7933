package console

import (
	"cmp"
	"slices"

	"github.com/a-h/templ"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// act makes an act, with the posted reason unless it has one, at the revision that the form was shown at.
func (p *page) act(request hub.Request) (outcome, error) {
	request.Reason, request.Seen = cmp.Or(p.field("reason"), request.Reason), whole[model.Revision](p.field("seen"))
	return p.acted(p.caller.Act(p.ctx(), request))
}

// acted tells what became of an act, and offers to undo it.
func (p *page) acted(act *hub.Act, err error) (outcome, error) {
	switch {
	case err != nil:
		return outcome{}, err
	case act.Status == hub.Held:
		return told(p.T("%s: act %d waits for a second person's approval.", "%s：操作 %d は別の担当者の承認待ちです。", p.word(causes, act.Kind), act.ID)), nil
	case act.Status == hub.Discarded:
		return told(p.T("Act %d was rejected.", "操作 %d を却下しました。", act.ID)), nil
	case act.Kind == model.ActUndo:
		return told(p.T("Act %d was undone.", "操作 %d を取り消しました。", act.Undoes)), nil
	}
	return outcome{notice: notice{p.T("%s: done, as act %d.", "%s：完了しました（操作 %d）。", p.word(causes, act.Kind), act.ID), []model.ActID{act.ID}}}, nil
}

func told(text string) outcome { return outcome{notice: notice{Text: text}} }

func showActs(p *page) (templ.Component, error) {

	if id := whole[model.ActID](p.query("act")); id != 0 {
		act, err := p.view.Act(id)
		return p.actsPage([]*hub.Act{act}), err
	}
	var status hub.Status
	if p.tab == approvalsTab {
		status = hub.Held
	}
	acts, err := p.view.Acts(status, whole[model.ActID](p.query("before")), pageSize)
	return p.actsPage(acts), err
}

var actActions = map[string]action{
	model.ActUndo: undo,
	"approve": func(p *page) (outcome, error) {
		return p.acted(p.caller.Approve(p.ctx(), whole[model.ActID](p.field("name"))))
	},
	"reject": func(p *page) (outcome, error) {
		return p.acted(p.caller.Reject(p.ctx(), whole[model.ActID](p.field("name")), p.field("reason")))
	},
}

// undo takes acts back, the newest first, and returns to the page that offered to.
func undo(p *page) (done outcome, err error) {
	ids := p.c.Request.PostForm["name"]
	if len(ids) == 0 || len(ids) > pageSize {
		return done, shape.Invalid("name from 1 to %d acts to undo", pageSize)
	}
	for _, id := range slices.Backward(ids) {
		request := hub.Request{Kind: model.ActUndo, Undoes: whole[model.ActID](id), Reason: p.T("Undone in the console", "コンソールから取消")}
		if done, err = p.act(request); err != nil {
			return done, err
		}
	}
	if len(ids) > 1 {
		done = told(p.T("The undoing of %d acts was recorded.", "%d件の操作の取消を受け付けました。", len(ids)))
	}
	done.to = p.field("back")
	return done, nil
}
