package console

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/a-h/templ"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A monthEnd is how one bottler's month stands.
type monthEnd struct {
	bottler string
	// close is the one that is done or waits. Without one, there is a check, or why there can be none.
	close   *hub.Close
	check   *hub.CloseCheck
	refusal string
}

// monthEnds are how every bottler's month stands, and the closes of all months.
type monthEnds struct {
	ends   []monthEnd
	closes []*hub.Close
}

func showClose(p *page, b books) (templ.Component, error) {
	b.span = writeoff.Month(b.span.Period.From)
	return valued(p, b, func(v *hub.View) (monthEnds, error) { return monthEndsOf(v, b.span) },
		func(b books, m monthEnds) templ.Component {
			return p.closePage(b, m.ends, m.closes[:min(len(m.closes), pageSize)])
		})
}

func monthEndsOf(v *hub.View, month writeoff.Span) (monthEnds, error) {
	closes, err1 := v.PeriodCloses()
	subtotals, err2 := v.WriteOffBreakdown(hub.ReportRequest{Period: month.Name}, writeoff.ByBottler, 0, hub.MaxPage)
	if err := cmp.Or(err1, err2); err != nil {
		return monthEnds{}, err
	}
	// A bottler that has closed before must close a month with no lines too.
	bottlers := slices.Concat(
		shape.Each(subtotals.Items, func(s writeoff.Subtotal) string { return s.Scope.Bottler }),
		shape.Each(closes, func(c *hub.Close) string { return c.Bottler }))
	slices.SortFunc(bottlers, func(a, b string) int { return cmp.Or(min(len(b), 1)-min(len(a), 1), cmp.Compare(a, b)) })
	var ends []monthEnd
	for _, bottler := range slices.Compact(bottlers) {
		end := monthEnd{bottler: bottler}
		var err error
		if i := slices.IndexFunc(closes, func(c *hub.Close) bool {
			return c.Bottler == bottler && c.Month == month.Period.From && c.Status != hub.CloseRejected
		}); i >= 0 {
			end.close = closes[i]
		} else if end.check, err = v.CheckClose(hub.CloseRequest{Month: month.Name, Bottler: cmp.Or(bottler, writeoff.Unassigned)}); err != nil {
			refusal, told := errors.AsType[*hub.Error](err)
			if !told {
				return monthEnds{}, err
			}
			end.refusal = refusal.Error()
		}
		ends = append(ends, end)
	}
	return monthEnds{ends, closes}, nil
}

func askToClose(p *page) (outcome, error) {
	_, err := p.caller.AskToClose(p.ctx(), hub.CloseRequest{Month: p.field("month"), Bottler: p.field("bottler"), Override: p.field("override")})
	return told(p.T("The close waits for a second person's approval.", "締めを申請しました。別の担当者の承認をお待ちください。")), err
}

func approveClose(p *page) (outcome, error) {
	_, err := p.caller.ApproveClose(p.ctx(), whole[int64](p.field("name")))
	return told(p.T("The month is closed.", "月次締めが完了しました。")), err
}

func rejectClose(p *page) (outcome, error) {
	_, err := p.caller.RejectClose(p.ctx(), whole[int64](p.field("name")), p.field("reason"))
	return told(p.T("The close was turned down.", "締めの申請を差し戻しました。")), err
}

var closeStatuses = glossary{"waiting": {"Awaits approval", "承認待ち", warn}, "closed": {"Closed", "締め済み", good}, "rejected": {"Turned down", "差し戻し", plain}}

// blocker says what stands in a close's way, and where to mend it.
func (p *page) blocker(b writeoff.Blocker, month, bottler string) (text, address string) {
	address = link(exceptionsTab.path, "period", month, "bottler", bottler)
	if b.Load != 0 && loadsTab.open(p.view) {
		address = loadPath(b.Load)
	}
	switch {
	case b.Obstacle == writeoff.MissingDelivery && loadsTab.open(p.view):
		address = link(loadsTab.path, "feed", b.Feed)
		fallthrough
	case b.Obstacle == writeoff.MissingDelivery:
		text = p.T("%s has not delivered for %s", "%s の %s 分が未着です", b.Feed, p.date(b.Day))
	case b.Obstacle == writeoff.UnappliedDelivery:
		text = p.T("%s has not been applied", "%s が未反映です", cmp.Or(b.File, b.Feed))
	case b.Obstacle == writeoff.QuarantinedRows && b.Count == 0:
		text = p.T("Some rows are quarantined", "未解消のエラー行があります")
	case b.Obstacle == writeoff.QuarantinedRows:
		text = p.T("Quarantined rows of %s: %s", "%s にエラー行が%s件あります", b.File, count(b.Count))
	default:
		text = p.T("Unvalued lines: %s", "未評価の明細 %s件", count(b.Count))
	}
	return text, address
}

func showWorkbooks(p *page, b books) (templ.Component, error) {
	workbooks, err := p.view.Workbooks(whole[int64](p.query("before")), pageSize)
	return p.workbooksPage(b, workbooks), err
}

func askForWorkbook(p *page) (outcome, error) {
	_, err := p.caller.AskForWorkbook(p.ctx(), p.reportRequest(p.field("period")), p.field("language"))
	return outcome{}, err
}

var workbookStatuses = glossary{
	"queued": {"Queued", "待機中", busy}, "building": {"Building", "作成中", busy}, "ready": {"Ready", "作成済み", good}, "failed": {"Failed", "失敗", bad},
}

func unfinished(w *hub.Workbook) bool {
	return w.Status == hub.WorkbookQueued || w.Status == hub.WorkbookBuilding
}

// A file is a download that needs its view no longer.
type file struct {
	name, format string
	write        func(io.Writer) error
}

func (p *page) give(prepare func(*hub.View) (file, error)) error {
	f, err := viewing(p, prepare)
	if err != nil {
		return err
	}
	return f.write(p.Attach(p.c, f.name, f.format))
}

func downloadLines(p *page) error {
	return p.give(func(v *hub.View) (file, error) {
		report, err := v.WriteOffFile(p.reportRequest(p.query("period")), "csv", string(p.language))
		if err != nil {
			return file{}, err
		}
		return file{"writeoff-" + report.Name, "csv", report.Write}, nil
	})
}

func downloadWorkbook(p *page) error {
	return p.give(func(v *hub.View) (file, error) {
		workbook, write, err := v.WorkbookFile(whole[int64](p.param("id")))
		if err != nil {
			return file{}, err
		}
		return file{"writeoff-" + workbook.Period, "xlsx", write}, nil
	})
}

func downloadJournal(p *page) error {
	return p.give(func(v *hub.View) (file, error) {
		journal, err := v.Journal(whole[int64](p.param("id")))
		if err != nil {
			return file{}, err
		}
		return file{journal.Reference, "csv", journal.Write}, nil
	})
}
