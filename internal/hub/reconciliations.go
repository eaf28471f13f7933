package hub

import (
	"context"
	"time"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/jobs"
	"github.com/nayose-mdm/nayose/internal/reconciler"
)

const reconcileJob = "reconcile"

func (h *Hub) reconciler() *reconciler.Reconciler { return reconciler.New(h.store, h.blobs, h.ledger) }

func (h *Hub) reconciliationDuties() []duty {
	return []duty{
		{kind: reconcileJob, workers: 1, work: h.reconcile},
		{kind: "reconciliation", standing: (*config.Config).ReconciliationNames, work: h.keepReconciled},
	}
}

func (h *Hub) reconcile(ctx context.Context, name string) error {
	return h.reconciler().Run(ctx, name, func(reconciler.Step) {})
}

const (
	// A run is followed by a rest of restFactor times its length, so a trickle of live lines takes a tenth of the hub's time.
	restFactor = 9
	// leastRest is how often the hub looks for a change, and longestRest how soon it notices the end of a grace.
	leastRest, longestRest = time.Second, time.Minute
)

// keepReconciled runs a reconciliation whenever it may be stale. Only a change of the final feed cuts a rest short.
func (h *Hub) keepReconciled(ctx context.Context, name string) error {
	for {
		ran, err := h.markFinal(ctx, name, finalMark{})
		began := time.Now()
		if err == nil {
			err = h.reconcile(ctx, name)
		}
		if err != nil {
			return err
		}
		ended, rest := time.Now(), restFactor*time.Since(began)
		for now := ran; now.mark == ran.mark && (time.Since(ended) < rest || now.revision == ran.revision && time.Since(ended) < longestRest); {
			if err := pause(ctx, leastRest); err != nil {
				return err
			}
			if now, err = h.markFinal(ctx, name, now); err != nil {
				return err
			}
		}
	}
}

// A finalMark stands for a final feed's lines at a revision.
type finalMark struct {
	revision model.Revision
	mark     int64
}

func (h *Hub) markFinal(ctx context.Context, name string, last finalMark) (finalMark, error) {
	tx, err := h.store.Read(ctx)
	if err != nil {
		return last, err
	}
	defer tx.Close()
	stored, err := tx.InForce()
	if err != nil || tx.Head.Revision == last.revision || stored.Config.Reconciliations[name] == nil {
		return last, err
	}
	lines, err := h.ledger.Side(tx, stored.Config, stored.Config.Reconciliations[name].Final, model.Period{})
	if err != nil {
		return last, err
	}
	return finalMark{tx.Head.Revision, lines.Mark}, nil
}

// A ReconciliationStep is a piece of a run that has become durable.
type ReconciliationStep = reconciler.Step

// Reconcile brings a reconciliation up to date here and now, and reports each step that it had to do.
func (c *Caller) Reconcile(ctx context.Context, name string, report func(ReconciliationStep)) error {
	if err := c.askToReconcile(ctx, name); err != nil {
		return err
	}
	return c.hub.reconciler().Run(ctx, name, report)
}

// StartReconciling has a serving hub bring a reconciliation up to date without resting first.
func (c *Caller) StartReconciling(ctx context.Context, name string) error {
	if err := c.askToReconcile(ctx, name); err != nil {
		return err
	}
	return c.hub.jobs.Hurry(ctx, jobs.Name{Kind: reconcileJob, Key: name})
}

func (c *Caller) askToReconcile(ctx context.Context, name string) error {
	d, _, err := c.enter(ctx)
	if err != nil {
		return err
	}
	if rec := d.config.Reconciliations[name]; !d.Operates() && (rec == nil || !d.seesAll(access.Report, matterOf(rec))) {
		return fail(Forbidden, "no policy allows %s to run the reconciliation %s", c.subject.Name, name)
	} else if rec == nil {
		return &Error{NotFound, model.Unknown("reconciliation", name, d.config.ReconciliationNames())}
	}
	return c.note(ctx, eventReconcile, "reconciliation "+name, "")
}
