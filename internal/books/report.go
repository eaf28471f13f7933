package books

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Bottlers picks bottlers by name, where a blank one stands for the lines that have none. Nil picks all.
type Bottlers []string

func (b Bottlers) pick(bottler string) bool { return b == nil || slices.Contains(b, bottler) }

// A Refusal is a request that the state of the books does not allow.
type Refusal struct{ error }

func refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

// A piece is some days of one month, and where each picked bottler's lines of them come from.
type piece struct {
	model.Period
	// frozen has the file of each bottler that has one. The others' lines are valued now.
	frozen   map[string]store.ClosedFile
	closings Closings
	// live is false if no picked bottler could lack a file.
	live bool
}

func (r *Reading) pieces(span writeoff.Span, bottlers Bottlers, prior bool) (pieces []piece) {
	for _, period := range span.Pieces() {
		p, month := piece{Period: period, frozen: map[string]store.ClosedFile{}}, model.MonthOf(period.From)
		for _, c := range r.closings {
			switch {
			case !bottlers.pick(c.Bottler):
			case c.Month == month.From:
				p.frozen[c.Bottler], p.closings = c.Files.Lines, append(p.closings, c)
			case prior && c.Basis.First && c.Month == month.To.AddDays(1):
				p.frozen[c.Bottler] = c.Files.Prior
			}
		}
		p.live = bottlers == nil || len(p.frozen) < len(bottlers)
		pieces = append(pieces, p)
	}
	return pieces
}

func anyLive(pieces []piece) bool {
	return slices.ContainsFunc(pieces, func(p piece) bool { return p.live })
}

// keptBefore returns the period before a closed one, for the bottlers that closed it. It is nil unless their closes have
// kept all of it, since nothing beside closed figures may move.
func (r *Reading) keptBefore(span writeoff.Span, closed []piece) []piece {
	closers := Bottlers{}
	for _, p := range closed {
		closers = slices.AppendSeq(closers, maps.Keys(p.frozen))
	}
	slices.Sort(closers)
	if before := r.pieces(span.Before(), slices.Compact(closers), true); !anyLive(before) {
		return before
	}
	return nil
}

// Report returns some bottlers' write-offs from all sources, and if asked those of the period before: a closed month
// as it was closed, and any other as it is now. It fills in all but the deliveries that have not been applied, and the ties.
func (r *Reading) Report(span writeoff.Span, bottlers Bottlers, withPrior bool) (*writeoff.Report, error) {
	pieces, before := r.pieces(span, bottlers, false), []piece(nil)
	if withPrior && anyLive(pieces) {
		before = r.pieces(span.Before(), bottlers, true)
	} else if withPrior {
		before = r.keptBefore(span, pieces)
	}
	var periods []model.Period
	for _, p := range slices.Concat(pieces, before) {
		if p.live {
			periods = append(periods, p.Period)
		}
	}
	thawing := r.thaw(slices.Concat(pieces, before))
	valuations, err := r.valuations(periods...)
	thawed, failure := thawing()
	if err := cmp.Or(err, failure); err != nil {
		return nil, err
	}
	r.cache.want(periods)
	report := &writeoff.Report{Span: span, Extract: bottlers != nil}
	var closings Closings
	for _, p := range pieces {
		open := p.gather(report, bottlers, thawed, valuations[p.Period])
		if closings = append(closings, p.closings...); open {
			report.Open = true
			addOmissions(report, valuations[p.Period])
		}
	}
	if err := r.addAdjustments(report, closings, bottlers); err != nil {
		return nil, err
	}
	if withPrior && !report.Open {
		before = r.keptBefore(span, pieces)
	}
	if before != nil {
		report.Prior = &writeoff.Report{Span: span.Before()}
	}
	for _, p := range before {
		p.gather(report.Prior, bottlers, thawed, valuations[p.Period])
	}
	return report, r.addBasis(report, closings)
}

// thaw starts to read the pieces' files, two at a time, and returns the function that waits for their content.
func (r *Reading) thaw(pieces []piece) func() (map[store.ClosedFile]*frozen, error) {
	var reading errgroup.Group
	thawed, turns := map[store.ClosedFile]*frozen{}, make(chan struct{}, 2)
	for _, p := range pieces {
		for _, file := range p.frozen {
			content := new(frozen)
			thawed[file] = content
			reading.Go(func() (err error) {
				turns <- struct{}{}
				*content, err = r.frozen(file)
				<-turns
				return err
			})
		}
	}
	return func() (map[store.ClosedFile]*frozen, error) { return thawed, reading.Wait() }
}

// gather adds a piece's lines to a report, and says whether the piece is still open to any picked bottler.
func (p piece) gather(report *writeoff.Report, bottlers Bottlers, thawed map[store.ClosedFile]*frozen, v *valuation) (open bool) {
	for _, bottler := range slices.Sorted(maps.Keys(p.frozen)) {
		for _, line := range thawed[p.frozen[bottler]].lines {
			if p.Holds(line.Date) {
				report.Add(line)
			}
		}
	}
	if !p.live {
		return false
	}
	open = len(p.frozen) == 0 || bottlers != nil
	report.Lines = slices.Grow(report.Lines, len(v.Lines))
	for _, lines := range [][]*writeoff.Line{v.Lines, v.Scrapped} {
		for _, line := range lines {
			if _, closed := p.frozen[line.Scope.Bottler]; !closed && bottlers.pick(line.Scope.Bottler) {
				report.Add(line)
				open = true
			}
		}
	}
	return open
}

// addOmissions adds a valuation's control counts and quarantined rows to those of the months before it.
func addOmissions(report *writeoff.Report, v *valuation) {
	listed := map[writeoff.QuarantinedRow]bool{}
	for _, row := range report.Quarantined {
		listed[row] = true
	}
	for _, row := range v.Quarantined {
		if !listed[row] {
			report.Quarantined = append(report.Quarantined, row)
		}
	}
	earlier := len(report.Loads)
	for _, load := range v.Loads {
		i := slices.IndexFunc(report.Loads[:earlier], func(other writeoff.LoadCount) bool { return other.Load == load.Load })
		if i < 0 {
			report.Loads = append(report.Loads, load)
			continue
		}
		count := &report.Loads[i]
		count.OtherPeriods -= load.Rows - load.Skipped - load.Quarantined - load.OtherPeriods
		count.NoWriteOff += load.NoWriteOff
		count.Superseded += load.Superseded
	}
}

// addAdjustments adds those that the report's closes froze, and those that wait in an open month of the report.
func (r *Reading) addAdjustments(report *writeoff.Report, closings Closings, bottlers Bottlers) error {
	for _, c := range closings {
		if report.Period.Holds(c.Month) {
			frozen, err := r.frozen(c.Files.Adjustments)
			if err != nil {
				return err
			}
			report.Adjustments = append(report.Adjustments, frozen.adjustments...)
		}
	}
	days := map[string]model.Date{}
	for bottler, day := range r.closings.OpenFrom() {
		if bottlers.pick(bottler) && report.Period.Holds(day) {
			days[bottler], report.Open = day, true
		}
	}
	if len(days) == 0 {
		return nil
	}
	pending, err := r.pending()
	for _, a := range pending {
		if a.Day = days[a.Line().Scope.Bottler]; a.Day != 0 {
			report.Adjustments = append(report.Adjustments, a)
		}
	}
	return err
}

// addBasis says what the report rests on. A closed one rests on its closes alone, so that nothing in it can change.
func (r *Reading) addBasis(report *writeoff.Report, closings Closings) error {
	var bases []store.ClosedBasis
	for _, c := range closings {
		report.Closings, bases = append(report.Closings, c.Terms), append(bases, c.Basis)
	}
	if report.Extract = report.Extract || closings != nil; report.Open {
		basis, err := r.basis(report)
		if err != nil {
			return err
		}
		bases = append(bases, basis)
	}
	slices.SortStableFunc(bases, func(a, b store.ClosedBasis) int { return cmp.Compare(b.Revision, a.Revision) })
	newest := bases[0]
	report.Revision, report.RevisedAt, report.Configuration, report.Currency = newest.Revision, newest.RevisedAt, newest.Configuration, newest.Currency
	for _, basis := range bases {
		if basis.Currency != newest.Currency {
			return refuse("%s has figures in %s and in %s; ask for its months one by one", report.Name, basis.Currency, newest.Currency)
		}
		report.Decimals = max(report.Decimals, basis.Decimals)
		for _, reason := range basis.Reasons {
			if !slices.ContainsFunc(report.Reasons, func(other writeoff.Reason) bool { return other.Name == reason.Name }) {
				report.Reasons = append(report.Reasons, reason)
			}
		}
	}
	return nil
}

func (r *Reading) basis(report *writeoff.Report) (store.ClosedBasis, error) {
	spec, revision := r.cfg.Spec.WriteOff, r.tx.Head.Revision
	revisions, err := r.tx.Revisions(revision)
	if err != nil {
		return store.ClosedBasis{}, err
	}
	basis := store.ClosedBasis{
		Revision: revision, RevisedAt: time.Unix(revisions[revision].CommittedAt, 0).In(r.cfg.Zone),
		Configuration: r.cfg.Fingerprint, Currency: spec.Currency, Decimals: spec.Decimals,
	}
	for _, kind := range r.cfg.Movements[spec.Stock].Kinds {
		if kind.Effect == model.Loss || kind.Effect == model.Gain || kind.Effect == model.Reversal && kind.Of == "" {
			basis.Reasons = append(basis.Reasons, writeoff.Reason{Name: kind.Name, Label: kind.Label, Rare: kind.Effect == model.Reversal})
		}
	}
	if n := len(r.closings); n > 0 && report.Adjustments != nil && r.closings[n-1].Basis.Currency != spec.Currency {
		return basis, refuse("months were closed in %s, and cannot be adjusted in %s; set the currency back", r.closings[n-1].Basis.Currency, spec.Currency)
	}
	return basis, nil
}
