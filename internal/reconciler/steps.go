package reconciler

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Step is a piece of work that has just become durable.
type Step struct {
	Day  model.Date
	Name string
	Took time.Duration
}

// readersGrace is how long a retired file stays for those who are reading it.
const readersGrace = time.Hour

// A journal holds a reconciliation's steps while its lock is held.
type journal struct {
	*Reconciler
	ctx    context.Context
	name   string
	done   map[model.Date][]*store.ReconciliationStep
	report func(Step)
}

// openJournal also removes the files of steps that were cut short, or retired a while ago.
func (r *Reconciler) openJournal(ctx context.Context, name string, report func(Step)) (*journal, error) {
	steps, err := r.store.Inbox.ReconciliationSteps(ctx, name)
	j := &journal{r, ctx, name, map[model.Date][]*store.ReconciliationStep{}, report}
	for _, step := range steps {
		if step.Status == store.StepDone {
			j.done[step.Day] = append(j.done[step.Day], step)
		} else if err == nil && (step.Status == store.StepStarted || time.Since(time.Unix(step.ChangedAt, 0)) > readersGrace) {
			err = j.remove(step)
		}
	}
	return j, err
}

// remove leaves a step to a later run while a backup may need its file.
func (j *journal) remove(step *store.ReconciliationStep) error {
	if busy, err := j.store.BackingUp(j.ctx); busy {
		return err
	}
	j.blobs.Remove(step.Path)
	return j.store.Inbox.DropStep(j.ctx, step)
}

// find returns the step that has been done for these inputs, or nil.
func (j *journal) find(date model.Date, name, inputs string) *store.ReconciliationStep {
	for _, step := range j.done[date] {
		if step.Name == name && step.Inputs == inputs {
			return step
		}
	}
	return nil
}

// do returns the step that has been done for these inputs, and does it if there is none. Work writes the file at a path,
// and returns a fingerprint of it if later steps go by that.
func (j *journal) do(date model.Date, name, inputs string, work func(path string) (string, error)) (step *store.ReconciliationStep, err error) {
	if step = j.find(date, name, inputs); step != nil {
		return step, nil
	}
	began := time.Now()
	step = &store.ReconciliationStep{
		Path:           fmt.Sprintf("reconciled/%s/day=%s/%s-%s.parquet", j.name, date, strings.ReplaceAll(name, " ", "-"), rand.Text()[:12]),
		Reconciliation: j.name, Day: date, Name: name, Inputs: inputs,
	}
	if err := j.store.Inbox.SaveSteps(j.ctx, store.StepStarted, step); err != nil {
		return nil, err
	}
	if step.Output, err = work(step.Path); err != nil {
		return nil, fmt.Errorf("reconciling %s for %s, %s: %w", j.name, date, name, err)
	}
	if err := j.store.Inbox.SaveSteps(j.ctx, store.StepDone, step); err != nil {
		return nil, err
	}
	j.done[date] = append(j.done[date], step)
	j.report(Step{date, name, time.Since(began)})
	return step, nil
}

// retire ends a date's steps but for some. Only findings and totals have readers, so the others go at once.
func (j *journal) retire(date model.Date, keep func(*store.ReconciliationStep) bool) error {
	ended := slices.DeleteFunc(slices.Clone(j.done[date]), keep)
	j.done[date] = slices.DeleteFunc(j.done[date], func(step *store.ReconciliationStep) bool { return !keep(step) })
	if err := j.store.Inbox.SaveSteps(j.ctx, store.StepRetired, ended...); err != nil {
		return err
	}
	for _, step := range ended {
		if step.Name != judgeStep && step.Name != totalStep {
			if err := j.remove(step); err != nil {
				return err
			}
		}
	}
	return nil
}
