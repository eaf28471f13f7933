package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func stewarding(v *hub.View) bool { return v.May(access.Steward) }

const comparePath = Prefix + "compare"

var (
	reviewTab    = &tab{path: Prefix + "review", name: named("One at a time", "1件ずつ確認"), open: stewarding, carried: []string{"entity"}}
	queueTab     = &tab{path: Prefix + "queue", name: named("In bulk", "一括判定"), open: stewarding, carried: []string{"entity"}}
	approvalsTab = &tab{path: Prefix + "approvals", name: named("Approvals", "承認待ち"), open: stewarding}
	actsTab      = &tab{path: Prefix + "acts", name: named("Acts", "操作履歴"), open: stewarding}
)

func init() {
	addSection(&section{
		order: 30, name: named("Review", "名寄せ確認"), icon: "M3 5h7v14H3zm11 0h7v14h-7zm-4 7h4", tabs: []*tab{reviewTab, queueTab, approvalsTab, actsTab},
	},
		route{path: reviewTab.path, tab: reviewTab, show: showReview, actions: map[string]action{model.ActMerge: decide, model.ActNotAMatch: decide}},
		route{path: comparePath, tab: reviewTab, show: showComparison, actions: map[string]action{model.ActMerge: decide, model.ActNotAMatch: decide}},
		route{path: queueTab.path, tab: queueTab, show: showQueue, actions: map[string]action{model.ActMerge: decideAll, model.ActNotAMatch: decideAll}},
		route{path: approvalsTab.path, tab: approvalsTab, show: showActs, actions: actActions},
		route{path: actsTab.path, tab: actsTab, show: showActs, actions: actActions},
	)
}

// A backlog is the size of one entity's review queue.
type backlog struct {
	hub.Figure[int]
	entity string
}

func backlogs(v *hub.View) (all []backlog, err error) {
	for _, entity := range v.Entities() {
		if v.Stewards(entity.Name) {
			figure, err := v.Backlog(entity.Name)
			if all = append(all, backlog{figure, entity.Name}); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// A queue is a page of one entity's doubts.
type queue struct {
	entity   string
	doubts   []hub.Doubt
	next     int
	backlogs []backlog
}

// queue returns the doubts of the entity that was asked for or, if none was, of the first that has any.
func (p *page) queue(limit int) (q queue, err error) {
	if q.backlogs, err = backlogs(p.view); err != nil {
		return q, err
	}
	entities := shape.Each(q.backlogs, func(b backlog) string { return b.entity })
	if name := p.query("entity"); name != "" {
		entities = []string{name}
	}
	for _, q.entity = range entities {
		if q.doubts, q.next, err = p.view.Review(q.entity, p.offset(), limit); err != nil || q.doubts != nil {
			break
		}
	}
	return q, err
}

// A pair is two records side by side.
type pair struct {
	a, b        *hub.Record
	targets     targets
	comparisons []hub.Comparison
}

func (p *page) pairOf(a, b *hub.Record, comparisons []hub.Comparison) (*pair, error) {
	two := &pair{a, b, targets{}, comparisons}
	two.targets.want(slices.Concat(a.Values(0), b.Values(0)))
	return two, two.targets.find(p.view, 0)
}

// alike reports whether both records have the same value of an attribute, or references to the same records.
func (two *pair) alike(a *model.Attribute) bool {
	meaning := func(r *hub.Record) []string {
		return slices.Sorted(slices.Values(shape.Each(members(r.Value(a.Name, 0).Text), func(member string) string {
			if target := two.targets[a.To][member]; target != nil {
				return target.ID
			}
			return member
		})))
	}
	return slices.Equal(meaning(two.a), meaning(two.b))
}

func showReview(p *page) (templ.Component, error) {
	q, err := p.queue(1)
	var two *pair
	if err == nil && q.doubts != nil {
		two, err = p.pairOf(q.doubts[0].A, q.doubts[0].B, []hub.Comparison{q.doubts[0].Comparison})
	}
	return p.reviewPage(q, two), err
}

// bulk is how many pairs are decided at once.
const bulk = 25

func showQueue(p *page) (templ.Component, error) {
	q, err := p.queue(bulk)
	return p.queuePage(q), err
}

// oneNamed returns the one record that a golden ID or a key names.
func oneNamed(v *hub.View, entity, text string) (*hub.Record, error) {
	switch named, err := v.Named(entity, text); {
	case err != nil:
		return nil, err
	case len(named) == 0:
		return nil, shape.NotFound("no %s has the ID or key %q; search for it, and copy its ID", entity, text)
	case len(named) > 1:
		return nil, shape.Invalid("%q names both %s and %s; give one of those, or source:key", text, named[0].ID, named[1].ID)
	default:
		return named[0], nil
	}
}

func showComparison(p *page) (templ.Component, error) {
	a, err1 := oneNamed(p.view, p.query("entity"), p.query("a"))
	b, err2 := oneNamed(p.view, p.query("entity"), p.query("b"))
	if err := cmp.Or(err1, err2); err != nil {
		return nil, err
	}
	if a.ID == b.ID {
		p.leaveNotice(notice{Text: p.T("Those are one record.", "この2件は同じレコードです。")})
		p.redirect(recordPath(a.Entity, a.ID))
		return nil, nil
	}
	comparisons, err := p.view.Explain(a, b)
	if err != nil {
		return nil, err
	}
	two, err := p.pairOf(a, b, comparisons[:min(len(comparisons), linksShown)])
	return p.comparisonPage(two), err
}

func (p *page) decision(ids string) hub.Request {
	return hub.Request{Kind: p.posted, Entity: p.field("entity"), IDs: strings.Fields(typed(ids)), Reason: p.T("Compared in the console", "コンソールで比較して判定")}
}

// decide moves on to the next pair. One that waits for approval stays in the queue, and so is stepped over.
func decide(p *page) (outcome, error) {
	request := p.decision(p.field("pair"))
	done, err := p.act(request)
	switch {
	case err != nil:
	case p.c.FullPath() == comparePath:
		done.to = recordPath(request.Entity, request.IDs[0])
	case done.Undo == nil:
		done.to = p.here("entity", request.Entity, "offset", p.field("next"))
	default:
		done.to = p.here("entity", request.Entity)
	}
	return done, err
}

// decideAll makes an act of each pair. It passes over one that the hub refuses, as it does when an earlier decision has
// changed one of its records.
func decideAll(p *page) (done outcome, err error) {
	pairs := p.c.Request.PostForm["pair"]
	if len(pairs) == 0 || len(pairs) > bulk {
		return done, shape.Invalid("tick from 1 to %d pairs", bulk)
	}
	var refusals []error
	for _, ids := range pairs {
		one, err := p.act(p.decision(ids))
		if done.Undo = append(done.Undo, one.Undo...); err == nil {
			continue
		} else if hub.Tell(p.ctx(), err) == nil {
			return done, err
		}
		refusals = append(refusals, err)
	}
	if len(refusals) == len(pairs) {
		return done, refusals[0]
	}
	done.Text = p.T("%s: %d done, %d awaiting approval, %d left to look at again.", "%s：完了 %d件、承認待ち %d件、要再確認 %d件。",
		p.word(causes, p.posted), len(done.Undo), len(pairs)-len(done.Undo)-len(refusals), len(refusals))
	return done, nil
}

var doubtCauses = glossary{
	"rival":    {"Another link is as good", "同程度の候補が他にあります", warn},
	"conflict": {"A constraint forbids the link", "統合を禁じる条件に該当します", bad},
	"score":    {"The score is undecided", "スコアが判定保留の範囲です", warn},
}

var verdicts = glossary{
	"same":    {"Same", "一致", good},
	"similar": {"Similar", "類似", warn},
	"differs": {"Differs", "不一致", bad},
	"missing": {"Missing", "値なし", plain},
}

func chance(probability float64) string { return fmt.Sprintf("%.0f%%", 100*probability) }

// A stretch is a part of a text, which the other text lacks if it is marked.
type stretch struct {
	text   string
	marked bool
}

// maxCompared bounds the square that stretches fills.
const maxCompared = 200

// stretches parts a text by whether its characters are in a longest sequence that it shares with another.
func stretches(text, other string) (all []stretch) {
	a, b := []rune(text), []rune(other)
	if len(a) > maxCompared || len(b) > maxCompared {
		return []stretch{{text, text != other}}
	}
	shared := make([][maxCompared + 1]uint8, len(a)+1)
	for i := range slices.Backward(a) {
		for j := range slices.Backward(b) {
			if shared[i][j] = max(shared[i+1][j], shared[i][j+1]); a[i] == b[j] {
				shared[i][j] = shared[i+1][j+1] + 1
			}
		}
	}
	j := 0
	for i, r := range a {
		for j < len(b) && r != b[j] && shared[i][j+1] > shared[i+1][j] {
			j++
		}
		marked := j == len(b) || r != b[j]
		if !marked {
			j++
		}
		if len(all) == 0 || all[len(all)-1].marked != marked {
			all = append(all, stretch{marked: marked})
		}
		all[len(all)-1].text += string(r)
	}
	return all
}
