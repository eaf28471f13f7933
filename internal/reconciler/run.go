package reconciler

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

const (
	digestStep = "digest"
	siftStep   = "sift"
	meetStep   = "meet"
	gatherStep = "gather"
	totalStep  = "total"
	judgeStep  = "judge"
)

// A run brings a reconciliation up to the revision of its survey.
type run struct {
	*journal
	*survey
	session *ledger.Session
}

// Run brings a reconciliation up to date with the newest revision, and reports each step that it does. It waits for any
// other run of it. One that the configuration no longer has needs nothing.
func (r *Reconciler) Run(ctx context.Context, name string, report func(Step)) error {
	lock, err := r.store.Lock(ctx, "reconcile "+name)
	if err != nil {
		return err
	}
	defer lock.Release()
	run := &run{}
	if run.survey, err = r.surveyAll(lock, name); run.survey == nil || err != nil {
		return err
	}
	if run.journal, err = r.openJournal(lock, name, report); err != nil {
		return err
	}
	stale := slices.DeleteFunc(slices.Clone(run.dates), func(date model.Date) bool { return !run.stale(date) })
	if len(stale) == 0 {
		return nil
	}
	// Steps hand large files to each other, keyed by DuckDB's hash, so that any replica can go on from another's.
	if run.session, err = r.ledger.LocalSession(lock); err != nil {
		return err
	}
	defer run.session.Close()
	for _, date := range stale {
		if err := run.settle(date); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reconciler) surveyAll(ctx context.Context, name string) (*survey, error) {
	tx, err := r.store.Read(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Close()
	stored, err := tx.InForce()
	if err != nil || stored.Config.Reconciliations[name] == nil {
		return nil, err
	}
	return r.survey(ctx, tx, stored.Config, stored.Config.Reconciliations[name], model.Period{})
}

// settle gives a date its results. Its notices go first, so that a date which is up to date has no more to come.
func (r *run) settle(date model.Date) (err error) {
	result := &store.ReconciledDay{Reconciliation: r.Name, Day: date, Rules: r.Print, Inputs: r.inputs(date), Revision: r.revision, Totals: reconcile.Totals{}}
	var used []*store.ReconciliationStep
	if d := r.days[date]; d != nil {
		if used, err = r.work(d, result); err != nil {
			return err
		}
	}
	// Should the notices be cut short, the date stays stale even if its lines go back to what they were.
	unfinished := *cmp.Or(r.results[date], &store.ReconciledDay{Reconciliation: r.Name, Day: date, Totals: reconcile.Totals{}})
	unfinished.Inputs = "unfinished"
	if err := r.store.Inbox.SaveReconciledDay(r.ctx, &unfinished); err != nil {
		return err
	}
	if err := r.announce(date, result.Findings); err != nil {
		return err
	}
	result.FinishedAt = time.Now().Unix()
	if err := r.store.Inbox.SaveReconciledDay(r.ctx, result); err != nil {
		return err
	}
	return r.retire(date, func(step *store.ReconciliationStep) bool { return slices.Contains(used, step) })
}

// work does a day's steps, fills in its result, and returns the steps that are worth keeping.
func (r *run) work(d *day, result *store.ReconciledDay) ([]*store.ReconciliationStep, error) {
	sifted, err := r.sift(d)
	if err != nil {
		return nil, err
	}
	met, err := r.meet(d)
	if err != nil {
		return nil, err
	}
	var own *store.ReconciliationStep
	var gathered []*store.ReconciliationStep
	for _, near := range r.around(d.date, r.Rules.Window) {
		step, err := r.gather(near)
		if err != nil {
			return nil, err
		}
		if gathered = append(gathered, step); near == d {
			own = step
		}
	}
	rest, err := r.do(d.date, totalStep, fingerprint(d.print, own.Output), func(path string) (string, error) {
		_, err := r.session.Save(r.restQuery(d, r.files(own)), path)
		return "", err
	})
	if err != nil {
		return nil, err
	}
	findings, err := r.do(d.date, judgeStep, fingerprint(r.Print, d.overdue, outputs(gathered)), func(path string) (string, error) {
		return "", r.judge(d, r.files(own), r.files(gathered...), path)
	})
	if err != nil {
		return nil, err
	}
	result.Findings, result.Rest = findings.Path, rest.Path
	err = r.tally(r.session, Day{findings: findings.Path, rest: rest.Path}, false, func(s Share) { result.Totals.Add(s.Outcome, s.Tally) })
	return append(met, sifted, own, rest, findings), err
}

// sift returns the step that holds a day's odd keys.
func (r *run) sift(d *day) (sifted *store.ReconciliationStep, err error) {
	var digests [2]*store.ReconciliationStep
	if r.find(d.date, siftStep, d.print) == nil {
		for i, side := range sides {
			digests[i], err = r.do(d.date, digestStep+" "+string(side), fingerprint(r.Print, d.lines[i].Mark), func(path string) (string, error) {
				_, err := r.session.Save(r.digestQuery(d.lines[i], side), path)
				return "", err
			})
			if err != nil {
				return nil, err
			}
		}
	}
	if sifted, err = r.do(d.date, siftStep, d.print, func(path string) (string, error) { return r.findOdd(d, digests, path) }); err != nil {
		return nil, err
	}
	return sifted, r.retire(d.date, func(step *store.ReconciliationStep) bool { return !strings.HasPrefix(step.Name, digestStep) })
}

// meet returns the steps that hold the keys which a day's live lines share with those of each day near it. Each key that
// sifting passes has a live line, so these are all that are odd only across days. A step is the later day's.
func (r *run) meet(d *day) (met []*store.ReconciliationStep, err error) {
	for _, near := range r.around(d.date, r.Rules.Window) {
		first, second := r.days[min(d.date, near.date)], r.days[max(d.date, near.date)]
		a, b := first.lines[0], second.lines[0]
		if near == d || a.AtMost == 0 || b.AtMost == 0 {
			continue
		}
		step, err := r.do(second.date, meetStep+" "+first.date.String(), fingerprint(r.Print, a.Mark, b.Mark), func(path string) (string, error) {
			return r.save(r.meetQuery(a, b), path, "h")
		})
		if err != nil {
			return nil, err
		}
		met = append(met, step)
	}
	return met, nil
}

func (r *run) gather(d *day) (*store.ReconciliationStep, error) {
	odd, err := r.meet(d)
	if err != nil {
		return nil, err
	}
	for _, near := range r.around(d.date, r.Rules.Window) {
		sifted, err := r.sift(near)
		if err != nil {
			return nil, err
		}
		odd = append(odd, sifted)
	}
	return r.do(d.date, gatherStep, fingerprint(d.print, outputs(odd)), func(path string) (string, error) {
		return r.save(r.gatherQuery(d, r.files(odd...)), path, r.lineColumns())
	})
}

// save stores a query's result, and returns a fingerprint of its rows that does not depend on their order. A step whose
// rows come out the same spares those that follow it.
func (r *run) save(query, path, columns string) (output string, err error) {
	rows, err := r.session.Save(query, path)
	if err == nil && rows > 0 {
		err = r.session.Row("SELECT CAST(sum(CAST("+ledger.Hash(columns)+" AS DECIMAL(38))) AS VARCHAR) FROM "+r.ledger.Files(path), &output)
	}
	return output, err
}

func (r *run) files(steps ...*store.ReconciliationStep) string {
	paths := make([]string, len(steps))
	for i, step := range steps {
		paths[i] = step.Path
	}
	return r.ledger.Files(paths...)
}

// outputs leaves out the steps that came to nothing.
func outputs(steps []*store.ReconciliationStep) (all []string) {
	for _, step := range steps {
		if step.Output != "" {
			all = append(all, step.Output)
		}
	}
	return all
}
