package hub

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/books"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/report"
	"github.com/nayose-mdm/nayose/internal/store"
)

// WriteOffs returns a period's report. Lines are valued from all sources, and then those that the subject may not see
// are left out.
func (v *View) WriteOffs(period model.Period) (*writeoff.Report, error) {
	spec := v.config.Spec.WriteOff
	if v.grants.Regions(access.Report, "") == nil {
		return nil, fail(Forbidden, "no policy allows %s to run reports", v.caller.subject.Name)
	}
	if spec == nil {
		return nil, fail(NotFound, "the configuration has no writeoff section")
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	// A report of zeros from a mistyped folder would look like a quiet month.
	if empty, err := v.tx.Empty(); err != nil || empty {
		return nil, cmp.Or(err, fail(Conflict, "nothing has been loaded into this hub; load some files, or check which hub is meant"))
	}
	bases := v.newBases()
	r, err := books.Report(v.ctx, v.tx, v.config, v.caller.hub.ledger, period, bases.present)
	if err != nil {
		return nil, err
	}
	if r.Unapplied, err = v.unapplied(period); err != nil {
		return nil, err
	}
	if err := v.noteDownload(eventReport, "writeoff "+period.From.String()+" to "+period.To.String()); err != nil {
		return nil, err
	}
	v.confine(r, bases)
	return r, nil
}

func (v *View) party(entity *config.Entity, golden *store.Version, day model.Date) *writeoff.Party {
	party := &writeoff.Party{ID: golden.ID.Format(entity.Name)}
	if record := v.record(entity, golden); record != nil {
		party.Name = record.Value(entity.Attributes[entity.Title].Name, day).Text
		for _, key := range record.Keys() {
			if key.Valid.Holds(day) {
				party.Keys = append(party.Keys, key.Reference)
			}
		}
	}
	return party
}

// unapplied returns the deliveries that could bear on the period and are in no figure. One that has been sent again
// and applied, or overtaken by a newer snapshot, is not missing.
func (v *View) unapplied(period model.Period) (missing []writeoff.UnappliedLoad, err error) {
	receipts, err := v.caller.hub.store.Inbox.Receipts(v.ctx, store.ReceiptFilter{Feeds: v.config.FeedNames(), Statuses: []Status{Pending, Held, Refused}})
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
		if !slices.ContainsFunc(loads[r.Feed], func(l *store.Load) bool {
			resent := l.File == r.File && l.SourceTime == r.SourceTime && l.ID >= r.ID
			return !l.Undone && (resent || f.Snapshot && l.SourceTime > r.SourceTime)
		}) {
			missing = append(missing, writeoff.UnappliedLoad{Load: r.ID, Feed: r.Feed, File: r.File, Status: string(r.Status), Cause: r.Cause})
		}
	}
	return missing, nil
}

// A sight is what decides whether a subject sees a line.
type sight struct {
	movement, source string
	scope            model.Scope
}

// sees reports whether the subject may have the movement, in all its attributes.
func (v *View) sees(s sight) bool {
	movement := v.config.Movements[s.movement]
	for _, attribute := range movement.Attributes {
		if !v.grants.Allows(access.Report, access.Target{Entity: s.movement, Source: s.source, Scope: &s.scope, Attribute: attribute}) {
			return false
		}
	}
	return true
}

// confine removes what the subject may not see. The report is partial if the subject's access could hide a line,
// whether or not it did.
func (v *View) confine(r *writeoff.Report, bases bases) {
	spec := v.config.Spec.WriteOff
	r.Partial = bases.terms.partial() || bases.route.partial() || slices.ContainsFunc(v.config.Sources, func(source string) bool {
		return !v.sees(sight{spec.Stock, source, unplaced}) || spec.Scrap != "" && !v.sees(sight{spec.Scrap, source, unplaced})
	})
	for i, load := range r.Unapplied {
		if !v.seesFeed(load.Feed) && load.Status == string(Refused) {
			r.Unapplied[i].Cause = "" // It quotes the file.
		}
	}
	for i, row := range r.Quarantined {
		if f := v.config.Feeds[row.Feed]; f.Type == nil && !v.readsAll(f) {
			r.Quarantined[i].Cause = ""
		}
	}
	if !r.Partial {
		return
	}
	decided, shown := map[sight]bool{}, map[model.LoadID]bool{}
	hidden := func(movement string, b *writeoff.Booking) bool {
		s := sight{movement, b.Source, b.Scope}
		if _, known := decided[s]; !known {
			decided[s] = v.sees(s)
		}
		shown[b.Load] = shown[b.Load] || decided[s]
		return !decided[s]
	}
	r.Lines = slices.DeleteFunc(r.Lines, func(line writeoff.Line) bool {
		return bases.terms.hidden(line.Product, line.Scope) || hidden(spec.Stock, &line.Booking)
	})
	r.Scrapped = slices.DeleteFunc(r.Scrapped, func(scrap writeoff.Scrap) bool { return hidden(spec.Scrap, &scrap.Booking) })
	for i := range r.Lines {
		bases.withholdRoute(&r.Lines[i].Booking)
		v.withholdTwin(&r.Lines[i])
	}
	for i := range r.Scrapped {
		bases.withholdRoute(&r.Scrapped[i].Booking)
	}
	r.Quarantined = nil
	r.Loads = slices.DeleteFunc(r.Loads, func(load writeoff.LoadCount) bool { return !shown[load.Load] })
	for i, load := range r.Loads {
		r.Loads[i] = writeoff.LoadCount{Load: load.Load, Feed: load.Feed, File: load.File, Control: -1}
	}
	for i := range r.Unapplied {
		r.Unapplied[i].Cause = ""
	}
}

// A Rendering writes a report in one format.
type Rendering func(io.Writer, *writeoff.Report) error

// Render returns the writer of a report's workbook, "xlsx", in the language "en" or "ja", or of its stock lines, "csv".
func Render(format, language string) (Rendering, error) {
	labels, err := report.ParseLanguage(language)
	switch {
	case err != nil:
		return nil, invalid(err)
	case format == "csv":
		return report.WriteCSV, nil
	case format == "xlsx":
		return func(w io.Writer, r *writeoff.Report) error { return report.WriteWorkbook(w, r, labels) }, nil
	}
	return nil, invalid(model.Unknown("format", format, []string{"xlsx", "csv"}))
}
