package hub

import (
	"cmp"
	"encoding/base64"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/reconciler"
	"github.com/nayose-mdm/nayose/internal/report"
)

// What the door tells of a reconciliation.
type (
	Reconciliation = reconciler.Summary
	ReconciledDay  = reconciler.Day
	Break          = reconciler.Break
	BreakLine      = reconciler.Line
)

// Reconciliations returns the names of those whose results the subject may see.
func (v *View) Reconciliations() []string {
	return slices.DeleteFunc(v.config.ReconciliationNames(), func(name string) bool {
		return !v.seesMatter(access.Report, matterOf(v.config.Reconciliations[name]), nil)
	})
}

// results returns a period's results with everyone's totals, which the caller must not pass on if they are partial.
func (v *View) results(name string, period model.Period) (*config.Reconciliation, *Reconciliation, error) {
	rec := v.config.Reconciliations[name]
	switch {
	case !v.May(access.Report):
		return nil, nil, fail(Forbidden, "no policy allows %s to run reports", v.caller.subject.Name)
	case rec == nil:
		return nil, nil, &Error{NotFound, model.Unknown("reconciliation", name, v.Reconciliations())}
	case !v.seesMatter(access.Report, matterOf(rec), nil):
		return nil, nil, fail(Forbidden, "no policy allows %s to report on all that %s compares, in both its feeds", v.caller.subject.Name, name)
	case period.To != 0 && period.From > period.To:
		return nil, nil, fail(Invalid, "the period from %s to %s ends before it starts", period.From, period.To)
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	days, err := v.caller.hub.reconciler().Days(v.ctx, v.tx, v.config, rec, period)
	return rec, &Reconciliation{
		Name: name, Rules: rec.Rules, Period: period, Revision: v.revision, Days: days, Partial: !v.seesAll(access.Report, matterOf(rec)),
	}, err
}

// Reconciliation returns a period's totals, day by day. A zero end of the period is open.
func (v *View) Reconciliation(name string, period model.Period) (*Reconciliation, error) {
	rec, summary, err := v.results(name, period)
	if err == nil && summary.Partial {
		err = v.recount(rec, summary)
	}
	if err != nil {
		return nil, err
	}
	return summary, nil
}

// share works a summary's totals out again from the machines that the subject sees, and passes those to any take. A day
// that has none is left out unless it is stale.
func (v *View) share(rec *config.Reconciliation, summary *Reconciliation, take func(reconcile.Place, reconciler.Share)) error {
	for i, d := range summary.Days {
		var shares []reconciler.Share
		var keys []string
		err := v.caller.hub.reconciler().Shares(v.ctx, d, func(s reconciler.Share) { shares, keys = append(shares, s), append(keys, s.Machines...) })
		if err != nil {
			return err
		}
		chart, err := v.chart(access.Report, matterOf(rec), keys, d.Date, take != nil)
		if err != nil {
			return err
		}
		summary.Days[i].Totals = reconcile.Totals{}
		for _, s := range shares {
			if !chart.shows(s.Machines) {
				continue
			}
			if summary.Days[i].Totals.Add(s.Outcome, s.Tally); take != nil {
				take(chart.places[s.Machines[0]], s)
			}
		}
	}
	summary.Days = slices.DeleteFunc(summary.Days, func(d ReconciledDay) bool { return len(d.Totals) == 0 && !d.Stale })
	return nil
}

// A BreakFilter picks breaks. What is blank picks all.
type BreakFilter struct {
	Period  model.Period
	Outcome reconcile.Outcome
	// Key has a part for each of the reconciliation's.
	Key []string
	// Machine is a golden ID.
	Machine string
}

// A BreakPage is some breaks, in the order of their days and keys.
type BreakPage struct {
	Rules  *reconcile.Rules
	Breaks []Break
	// Stale says that the results of some day in the period are out of date or missing.
	Stale, More bool
}

// BreakCursor returns the cursor that resumes after a break.
func BreakCursor(b Break) string {
	return b.Date.String() + "." + base64.RawURLEncoding.EncodeToString([]byte(b.Key))
}

// Breaks returns up to limit of the breaks that follow a cursor.
func (v *View) Breaks(name string, filter BreakFilter, cursor string, limit int) (*BreakPage, error) {
	list, err := v.listBreaks(name, filter)
	if err = cmp.Or(err, checkLimit(limit)); err != nil {
		return nil, err
	}
	text, encoded, _ := strings.Cut(cursor, ".")
	date, dateErr := model.ParseDate(text)
	key, keyErr := base64.RawURLEncoding.DecodeString(encoded)
	if cursor != "" && (dateErr != nil || keyErr != nil) {
		return nil, fail(Invalid, "%q is not a cursor of this list", cursor)
	}
	return list.after(date, string(key), limit)
}

// A breakList pages through one set of results.
type breakList struct {
	view    *View
	rec     *config.Reconciliation
	summary *Reconciliation
	filter  BreakFilter
	machine *Record
}

func (v *View) listBreaks(name string, filter BreakFilter) (l *breakList, err error) {
	l = &breakList{view: v, filter: filter}
	switch l.rec, l.summary, err = v.results(name, filter.Period); {
	case err != nil:
	case filter.Outcome != "" && !slices.Contains(reconcile.Breaks, filter.Outcome):
		err = invalid(model.Unknown("outcome of a break", filter.Outcome, reconcile.Breaks))
	case filter.Machine != "":
		l.machine, err = v.reconciledMachine(l.rec, filter.Machine)
	}
	return l, err
}

func (l *breakList) after(date model.Date, key string, limit int) (page *BreakPage, err error) {
	page = &BreakPage{Rules: l.rec.Rules, Stale: l.summary.Stale()}
	for _, d := range l.summary.Days {
		search := reconciler.Search{Outcome: l.filter.Outcome, Key: strings.Join(l.filter.Key, model.ListSeparator), Limit: limit + 1}
		if d.Date == date {
			search.After = key
		}
		if l.machine != nil {
			search.Machines = keysOn(l.machine, l.rec.Final.SourceOf(l.rec.Rules.Machine), d.Date)
		}
		if d.Date >= date && (l.machine == nil || search.Machines != nil) {
			if page.Breaks, err = l.view.appendBreaks(page.Breaks, l.rec, d, search); err != nil {
				return nil, err
			}
		}
	}
	page.Breaks, page.More = page.Breaks[:min(len(page.Breaks), limit)], len(page.Breaks) > limit
	return page, nil
}

// breaksAtOnce is the most that are read in one go.
const breaksAtOnce = 50_000

func (v *View) reconciledMachine(rec *config.Reconciliation, id string) (*Record, error) {
	if rec.Machines == nil {
		return nil, fail(Invalid, "%s has no machine to pick breaks by", rec.Name)
	}
	return v.Record(rec.Machines.Name, id)
}

func keysOn(record *Record, source string, day model.Date) (keys []string) {
	for _, key := range record.Keys() {
		if key.Source == source && key.Valid.Holds(day) {
			keys = append(keys, model.CanonicalKey(key.Key))
		}
	}
	return keys
}

// appendBreaks adds the breaks of a day that the subject sees, until there are search.Limit or more in all.
func (v *View) appendBreaks(breaks []Break, rec *config.Reconciliation, d ReconciledDay, search reconciler.Search) ([]Break, error) {
	// Each round reads more, in case the subject sees few.
	for wanted := search.Limit; len(breaks) < wanted; search.Limit *= 8 {
		search.Limit = min(search.Limit, breaksAtOnce+1)
		found, err := v.caller.hub.reconciler().Breaks(v.ctx, d, search)
		if err != nil || len(found) == 0 {
			return breaks, err
		}
		var keys []string
		for _, b := range found {
			keys = append(keys, b.Machines...)
		}
		chart, err := v.chart(access.Report, matterOf(rec), keys, d.Date, true)
		if err != nil {
			return nil, err
		}
		for _, b := range found {
			if b.Place = chart.places[b.Machines[0]]; chart.shows(b.Machines) {
				breaks = append(breaks, b)
			}
		}
		if search.After = found[len(found)-1].Key; len(found) < search.Limit {
			break
		}
	}
	return breaks, nil
}

// maxWorkbookBreaks is what one sheet holds, and about a gigabyte of memory.
const maxWorkbookBreaks = 1_000_000

// ReconciliationWorkbook returns a period's summary and the writer of its workbook, in the language "en" or "ja". The
// writer needs the view no longer.
func (v *View) ReconciliationWorkbook(name string, period model.Period, language string) (*Reconciliation, func(io.Writer) error, error) {
	labels, err := report.ParseLanguage(language)
	if err != nil {
		return nil, nil, invalid(err)
	}
	rec, summary, err := v.results(name, period)
	if err != nil {
		return nil, nil, err
	}
	r, subtotals := &reconciler.Report{Summary: summary, Zone: v.config.Zone}, map[reconcile.Place]int{}
	err = v.share(rec, summary, func(place reconcile.Place, s reconciler.Share) {
		if _, known := subtotals[place]; !known {
			subtotals[place], r.Machines = len(r.Machines), append(r.Machines, reconcile.Subtotal{Place: place})
		}
		r.Machines[subtotals[place]].Add(s.Outcome, s.Tally)
	})
	if err != nil {
		return nil, nil, err
	}
	if n := summary.Totals().Sum(reconcile.Breaks).Payments; n > maxWorkbookBreaks {
		return nil, nil, fail(Invalid, "the period has %d breaks and a workbook takes %d; ask for fewer days, or page through the breaks", n, maxWorkbookBreaks)
	}
	for _, d := range summary.Days {
		if r.Breaks, err = v.appendBreaks(r.Breaks, rec, d, reconciler.Search{Limit: math.MaxInt32}); err != nil {
			return nil, nil, err
		}
	}
	if !summary.Partial {
		if r.Ledger, err = v.caller.hub.reconciler().Count(v.ctx, rec.Rules, summary.Days); err != nil {
			return nil, nil, err
		}
	}
	write := func(w io.Writer) error { return report.WriteReconciliation(w, r, labels) }
	return summary, write, v.noteDownload(eventReport, "reconciliation "+name)
}
