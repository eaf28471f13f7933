package hub

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/books"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/report"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A ReportRequest says which write-offs are wanted.
type ReportRequest struct {
	// Period is a month, a fiscal quarter or year, or two dates, as writeoff.ParseSpan reads them.
	Period string
	writeoff.Selection
}

// A ReportFile is a report that is ready to be written in one format. It needs its view no longer.
type ReportFile struct {
	*writeoff.Report
	Write func(io.Writer) error
}

// WriteOffFile returns a period's workbook, "xlsx", in the language "en" or "ja", or its stock lines, "csv".
func (v *View) WriteOffFile(request ReportRequest, format, language string) (*ReportFile, error) {
	labels, err := report.ParseLanguage(language)
	if err != nil {
		return nil, invalid(err)
	}
	if err := model.AllKnown("format", []string{format}, []string{"xlsx", "csv"}); err != nil {
		return nil, invalid(err)
	}
	r, err := v.writeOffs(request, reportOptions{compared: format == "xlsx"})
	if err != nil {
		return nil, err
	}
	r.Sort()
	file := &ReportFile{r, func(w io.Writer) error { return report.WriteCSV(w, r) }}
	if format == "xlsx" {
		file.Write = func(w io.Writer) error { return report.WriteWorkbook(w, r, labels, nil) }
	}
	return file, v.noteDownload(eventReport, reportObject(r.Period))
}

func reportObject(period model.Period) string {
	return "writeoff " + period.From.String() + " to " + period.To.String()
}

// reporter returns an error unless the subject may see some write-offs.
func (v *View) reporter() error {
	if !v.May(access.Report) {
		return fail(Forbidden, "no policy allows %s to run reports", v.caller.subject.Name)
	}
	if v.config.Spec.WriteOff == nil {
		return fail(NotFound, "the configuration has no writeoff section")
	}
	return nil
}

func (v *View) span(period string) (writeoff.Span, error) {
	if err := v.reporter(); err != nil {
		return writeoff.Span{}, err
	}
	span, err := writeoff.ParseSpan(period, v.config.Spec.WriteOff.YearStart())
	return span, invalid(err)
}

// reading opens the books. The view's mutex must be held.
func (v *View) reading() (*books.Reading, error) {
	// A report of zeros from a mistyped folder would look like a quiet month.
	if empty, err := v.tx.Empty(); err != nil || empty {
		return nil, cmp.Or(err, fail(Conflict, "nothing has been loaded into this hub; load some files, or check which hub is meant"))
	}
	h := v.caller.hub
	reading, err := books.Books{Ledger: h.ledger, Blobs: h.blobs, Inbox: h.store.Inbox, Cache: &h.books}.Read(v.ctx, v.tx, v.config)
	if err == nil {
		reading.Prompt = v.ctx.Value(promptly{}) != nil
	}
	return reading, err
}

// refusedByBooks makes the books' refusals fit to be shown.
func refusedByBooks(err error) error {
	if errors.As(err, &books.Refusal{}) {
		return &Error{Conflict, err}
	}
	return err
}

type reportOptions struct {
	// compared adds the period before, and the ties to the ERP's balances.
	compared bool
	// valued is called after each month that had to be valued.
	valued func()
}

// writeOffs returns a report whose lines are in no order. They are valued from all sources, and then those that the
// subject may not see are left out.
func (v *View) writeOffs(request ReportRequest, options reportOptions) (*writeoff.Report, error) {
	span, err := v.span(request.Period)
	if err != nil {
		return nil, err
	}
	bottlers, err := v.reportedBottlers(request.Bottler)
	if err != nil {
		return nil, err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	reading, err := v.reading()
	if err != nil {
		return nil, err
	}
	reading.Valued = options.valued
	r, err := reading.Report(span, bottlers, options.compared)
	if err == nil && r.Open {
		r.Unapplied, err = v.unapplied(span.Period)
	}
	if err == nil && options.compared && span.WholeMonths() && request.Selection == (writeoff.Selection{Bottler: request.Bottler}) {
		err = v.tie(r, reading, bottlers)
	}
	if err == nil {
		err = v.confine(r)
	}
	if err == nil {
		err = v.narrow(r, request.Selection)
	}
	if err != nil {
		return nil, refusedByBooks(err)
	}
	r.SettleReasons()
	return r, v.listLoads(r)
}

// reportedBottlers returns the bottler that was asked for, or else those to which the subject is confined.
func (v *View) reportedBottlers(asked string) (own books.Bottlers, err error) {
	for _, region := range v.grants.Regions(access.Report, "") {
		if own = append(own, region.Bottlers...); len(region.Bottlers) == 0 {
			own = nil
			break
		}
	}
	switch bottler := writeoff.Selected(asked); {
	case asked == "":
		return slices.Compact(slices.Sorted(slices.Values(own))), nil
	case own != nil && !slices.Contains(own, bottler):
		return nil, fail(Forbidden, "no policy allows %s to report on the bottler %q", v.caller.subject.Name, asked)
	default:
		return books.Bottlers{bottler}, nil
	}
}

// narrow keeps what is selected. It comes after confine, so that a hidden key selects nothing.
func (v *View) narrow(r *writeoff.Report, selection writeoff.Selection) error {
	if r.Selection = selection; selection == (writeoff.Selection{}) {
		return nil
	}
	keeps := selection.Keeps()
	r.Extract = true
	r.Filter(func(line *writeoff.Line) *writeoff.Line {
		if keeps(line) {
			return line
		}
		return nil
	})
	if len(r.Lines)+len(r.Scrapped)+len(r.Adjustments)+len(r.Closings) > 0 {
		return nil
	}
	return v.checkScope(model.Scope{Bottler: writeoff.Selected(selection.Bottler), Branch: writeoff.Selected(selection.Branch)})
}

// checkScope refuses a bottler or branch that no route has, since a mistyped one would look like a quiet one. The
// view's mutex must be held.
func (v *View) checkScope(wanted model.Scope) error {
	census, err := v.tx.Census(v.config.WriteOffEntity(writeoff.Route).Name, true)
	if err != nil {
		return err
	}
	bottlers, branches := []string{writeoff.Unassigned}, []string{writeoff.Unassigned}
	for scope := range census {
		if slices.ContainsFunc(v.config.Sources, func(source string) bool { return v.sees(sight{v.config.Spec.WriteOff.Stock, source, scope}) }) {
			if bottlers = append(bottlers, scope.Bottler); wanted.Bottler == "" || wanted.Bottler == scope.Bottler {
				branches = append(branches, scope.Branch)
			}
		}
	}
	for _, check := range []struct {
		what, name string
		known      []string
	}{{"bottler", wanted.Bottler, bottlers}, {"branch", wanted.Branch, branches}} {
		if check.name != "" && !slices.Contains(check.known, check.name) {
			return &Error{NotFound, model.Unknown(check.what, check.name, slices.Compact(slices.Sorted(slices.Values(check.known))))}
		}
	}
	return nil
}

// tie compares a report from all sources with the ERP's balances, for the bottlers of which the subject sees all of both.
func (v *View) tie(r *writeoff.Report, reading *books.Reading, bottlers books.Bottlers) error {
	ties, err := reading.Ties(r, bottlers)
	hidden := map[model.Scope]bool{}
	r.Ties = slices.DeleteFunc(ties, func(t writeoff.Tie) bool {
		scope := model.Scope{Bottler: t.Bottler}
		return remembered(hidden, scope, func() bool {
			return !v.seesEveryLine(scope) || slices.ContainsFunc(v.config.Sources, func(source string) bool {
				return !v.sees(sight{v.config.Spec.WriteOff.Balances, source, scope})
			})
		})
	})
	return err
}

// listLoads gives a report that cannot account for whole files the loads of its lines, with no counts of rows.
func (v *View) listLoads(r *writeoff.Report) error {
	if !r.Partial && !r.Extract {
		return nil
	}
	var ids []model.LoadID
	listed := map[model.LoadID]bool{}
	for line := range r.All() {
		if !listed[line.Load] {
			listed[line.Load], ids = true, append(ids, line.Load)
		}
	}
	slices.Sort(ids)
	r.Loads = nil
	for some := range slices.Chunk(ids, MaxPage) {
		loads, err := v.tx.Loads(some)
		if err != nil {
			return err
		}
		for _, load := range loads {
			r.Loads = append(r.Loads, writeoff.LoadCount{Load: load.ID, Feed: load.Feed, File: load.File, Control: -1})
		}
	}
	slices.SortFunc(r.Loads, func(a, b writeoff.LoadCount) int { return cmp.Compare(a.Load, b.Load) })
	return nil
}

// unapplied returns the deliveries that could bear on the period and are in no figure. One that has been sent again
// and applied, or overtaken by a newer snapshot, is not missing.
func (v *View) unapplied(period model.Period) (missing []writeoff.UnappliedLoad, err error) {
	receipts, err := v.caller.hub.store.Inbox.Receipts(v.ctx, store.ReceiptFilter{Feeds: v.config.WriteOffFeeds(), Statuses: []Status{Pending, Held, Refused}})
	if err != nil {
		return nil, err
	}
	loads := map[string][]*store.Load{}
	for _, r := range slices.Backward(receipts) {
		f := v.config.Feeds[r.Feed]
		if f.Type != nil && model.DateOf(time.Unix(r.SourceTime, 0).In(v.config.Zone)) < period.From {
			continue
		}
		if loads[r.Feed] == nil {
			if loads[r.Feed], err = v.tx.LoadsOf(r.Feed); err != nil {
				return nil, err
			}
		}
		if slices.ContainsFunc(loads[r.Feed], func(l *store.Load) bool {
			resent := l.File == r.File && l.SourceTime == r.SourceTime && l.ID >= r.ID
			return !l.Undone && (resent || f.Snapshot && l.SourceTime > r.SourceTime)
		}) {
			continue
		}
		load := writeoff.UnappliedLoad{Load: r.ID, Feed: r.Feed, File: r.File, Status: string(r.Status), Cause: r.Cause}
		if !v.seesFeed(r.Feed) { // A cause can quote the file.
			if load.Cause = feed.Unquoted(r.Cause); r.Status == Refused {
				load.Cause = ""
			}
		}
		missing = append(missing, load)
	}
	return missing, nil
}
