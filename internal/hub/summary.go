package hub

import (
	"cmp"
	"slices"
	"sync"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/report"
)

// A WriteOffSummary is a report's first page. Selecting a bottler, branch, route or machine drills down.
type WriteOffSummary struct {
	// Report says what is covered. It has no lines, and its Prior, if any, only a Span.
	*writeoff.Report
	Total    writeoff.Total
	Bottlers []writeoff.Subtotal
	// Outliers are the highest few of each kind.
	Outliers []writeoff.Outlier
	// Posted ties the lines that carry the ERP's amount. It has the first few that differ, of PostedDiffering.
	Posted          writeoff.PostedTie
	PostedDiffering int
	// Adjustments and Exceptions count what WriteOffAdjustments and WriteOffExceptions list.
	Adjustments, Exceptions int
}

// summarised is how many outliers of a kind, or differences, a summary holds.
const summarised = 50

// WriteOffSummary sums a period's write-offs, beside those of the period before.
func (v *View) WriteOffSummary(request ReportRequest) (*WriteOffSummary, error) {
	r, err := v.writeOffs(request, reportOptions{compared: true})
	if err != nil {
		return nil, err
	}
	return summarise(r), nil
}

// A WriteOffOverview is a summary, and a page of one of its breakdowns.
type WriteOffOverview struct {
	*WriteOffSummary
	Breakdown ReportPage[writeoff.Subtotal]
}

// WriteOffOverview gives what WriteOffSummary and WriteOffBreakdown do, in less time than the two.
func (v *View) WriteOffOverview(request ReportRequest, by writeoff.Dimension, offset, limit int) (*WriteOffOverview, error) {
	r, err := v.brokenDown(request, by, offset, limit)
	if err != nil {
		return nil, err
	}
	var o WriteOffOverview
	var summing sync.WaitGroup
	summing.Go(func() { o.WriteOffSummary = summarise(r) })
	o.Breakdown.Items, o.Breakdown.All = r.Breakdown(by, offset, limit)
	summing.Wait()
	return &o, nil
}

func summarise(r *writeoff.Report) *WriteOffSummary {
	s := &WriteOffSummary{Report: new(*r), Adjustments: len(r.Adjustments), Exceptions: len(r.Unapplied) + len(r.Quarantined)}
	var summing sync.WaitGroup
	summing.Go(func() { s.Total, s.Bottlers = r.Overall() })
	summing.Go(func() {
		s.Posted = r.PostedTie()
		s.PostedDiffering, s.Posted.Differing = len(s.Posted.Differing), pageOf(s.Posted.Differing, 0, summarised).Items
		for line := range r.All() {
			s.Exceptions += len(line.Problems)
		}
	})
	counts := map[writeoff.Dimension]int{}
	for _, outlier := range r.Outliers() {
		if counts[outlier.Dimension]++; counts[outlier.Dimension] <= summarised {
			s.Outliers = append(s.Outliers, outlier)
		}
	}
	summing.Wait()
	if s.Lines, s.Scrapped, s.Report.Adjustments = nil, nil, nil; r.Prior != nil {
		s.Prior = &writeoff.Report{Span: r.Prior.Span}
	}
	return s
}

// A ReportPage is part of one of a report's lists, which has All items.
type ReportPage[T any] struct {
	Items []T
	All   int
}

func pageOf[T any](items []T, offset, limit int) ReportPage[T] {
	offset = min(offset, len(items))
	return ReportPage[T]{items[offset:min(offset+limit, len(items))], len(items)}
}

func (v *View) paged(request ReportRequest, offset, limit int, options reportOptions) (*writeoff.Report, error) {
	if offset < 0 {
		return nil, fail(Invalid, "a list starts at 0, not %d", offset)
	}
	if err := cmp.Or(v.reporter(), checkLimit(limit)); err != nil {
		return nil, err
	}
	return v.writeOffs(request, options)
}

func (v *View) brokenDown(request ReportRequest, by writeoff.Dimension, offset, limit int) (*writeoff.Report, error) {
	if err := model.AllKnown("dimension", []writeoff.Dimension{by}, writeoff.Dimensions); err != nil {
		return nil, invalid(err)
	}
	return v.paged(request, offset, limit, reportOptions{compared: true})
}

// WriteOffBreakdown returns a page of the subtotals along one dimension, the largest first.
func (v *View) WriteOffBreakdown(request ReportRequest, by writeoff.Dimension, offset, limit int) (page ReportPage[writeoff.Subtotal], err error) {
	r, err := v.brokenDown(request, by, offset, limit)
	if err == nil {
		page.Items, page.All = r.Breakdown(by, offset, limit)
	}
	return page, err
}

// WriteOffLines returns a page of the stock lines and then the scrapped machines, each with its file and row.
func (v *View) WriteOffLines(request ReportRequest, offset, limit int) (ReportPage[*writeoff.Line], error) {
	r, err := v.paged(request, offset, limit, reportOptions{})
	if err != nil {
		return ReportPage[*writeoff.Line]{}, err
	}
	r.Sort()
	return pageOf(slices.Concat(r.Lines, r.Scrapped), offset, limit), nil
}

// An Adjustment is a change to a closed month, with what changed in words.
type Adjustment struct {
	writeoff.Adjustment
	Description string
}

// WriteOffAdjustments returns a page of the adjustments that the period bears, described in "en" or "ja".
func (v *View) WriteOffAdjustments(request ReportRequest, language string, offset, limit int) (page ReportPage[Adjustment], err error) {
	words, err := report.ParseLanguage(language)
	if err != nil {
		return page, invalid(err)
	}
	r, err := v.paged(request, offset, limit, reportOptions{})
	if err != nil {
		return page, err
	}
	r.Lines = nil
	r.Sort()
	for _, a := range pageOf(r.Adjustments, offset, limit).Items {
		page.Items = append(page.Items, Adjustment{a, words.Describe(&a)})
	}
	page.All = len(r.Adjustments)
	return page, nil
}

// An Exception is something in a report that needs a person, with what would mend it.
type Exception = report.Exception

// WriteOffExceptions returns a page of the exceptions in "en" or "ja". What is left out of the figures comes first.
func (v *View) WriteOffExceptions(request ReportRequest, language string, offset, limit int) (ReportPage[Exception], error) {
	words, err := report.ParseLanguage(language)
	if err != nil {
		return ReportPage[Exception]{}, invalid(err)
	}
	r, err := v.paged(request, offset, limit, reportOptions{})
	if err != nil {
		return ReportPage[Exception]{}, err
	}
	r.Lines = slices.DeleteFunc(r.Lines, func(line *writeoff.Line) bool { return line.Problems == nil })
	r.Sort()
	return pageOf(words.Exceptions(r), offset, limit), nil
}
