package hub

import (
	"cmp"
	"context"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Effects are what a revision changes, or would, in the caller's view.
type Effects struct {
	// Revision is zero for a trial.
	Revision model.Revision
	// Counts are in the order of entity and kind.
	Counts []EventCount
	// Examples are the first few events of each count.
	Examples []Event
	// Rereads are the loads whose quarantine changed because their files were read again.
	Rereads []Reread
}

// An EventCount counts the events of one kind on one entity.
type EventCount struct {
	Entity, Kind string
	Count        int
}

// A Reread says how many of a load's rows were quarantined before, and how many are after.
type Reread = applier.Reread

const examplesPerCount = 5

// operate makes one revision as an operator, or only tries it.
func (c *Caller) operate(ctx context.Context, revision store.Revision, trial bool, do func(*applier.Commit) error) (*Effects, error) {
	if err := c.Operator(ctx); err != nil {
		return nil, err
	}
	commit, err := applier.Begin(ctx, c.hub.store, c.hub.blobs)
	if err != nil {
		return nil, err
	}
	defer commit.Close()
	start, before := commit.Tx.Head.LastVersion, commit.Config
	commit.Trial = trial
	if err := do(commit); err != nil {
		if err = c.unquoted(before, shown(err)); trial {
			err = disclosed(err)
		}
		return nil, err
	}
	effects, err := c.effects(ctx, commit, start)
	if err != nil || trial {
		return effects, err
	}
	effects.Revision = commit.Tx.Head.Revision
	return effects, c.finish(ctx, commit, revision, before)
}

// effects sums up the versions that an open commit has made since a number.
func (c *Caller) effects(ctx context.Context, commit *applier.Commit, start int64) (*Effects, error) {
	view, err := c.viewOf(ctx, commit.Tx)
	if err != nil {
		return nil, err
	}
	effects := &Effects{Rereads: commit.Rereads}
	for cursor, more := view.cursorAt(start), true; more; {
		var events []Event
		if events, cursor, more, err = view.Changes(cursor, MaxPage); err != nil {
			return nil, err
		}
		for _, event := range events {
			i := slices.IndexFunc(effects.Counts, func(n EventCount) bool { return n.Entity == event.Entity && n.Kind == event.Kind })
			if i < 0 {
				i, effects.Counts = len(effects.Counts), append(effects.Counts, EventCount{Entity: event.Entity, Kind: event.Kind})
			}
			if effects.Counts[i].Count++; effects.Counts[i].Count <= examplesPerCount {
				effects.Examples = append(effects.Examples, event)
			}
		}
	}
	slices.SortFunc(effects.Counts, func(a, b EventCount) int { return cmp.Or(cmp.Compare(a.Entity, b.Entity), cmp.Compare(a.Kind, b.Kind)) })
	slices.SortStableFunc(effects.Examples, func(a, b Event) int { return cmp.Or(cmp.Compare(a.Entity, b.Entity), cmp.Compare(a.Kind, b.Kind)) })
	return effects, nil
}

// Configure puts the configuration file in force, and rebuilds what it or a new engine changes. A trial only tells what
// that would be. It returns nil if the hub is already as the file says.
func (c *Caller) Configure(ctx context.Context, reason string, trial bool) (*Effects, error) {
	_, stored, err := c.enterAsOperator(ctx)
	if err != nil {
		return nil, err
	}
	next := stored.Config
	if c.hub.options.Config != "" {
		if next, err = config.Load(c.hub.options.Config); err != nil {
			return nil, invalid(err)
		}
	}
	if next.Fingerprint == stored.Fingerprint && stored.Engine == applier.Engine {
		return nil, nil
	}
	return c.operate(ctx, store.Revision{Cause: eventApply, Reason: reason}, trial, func(commit *applier.Commit) error { return c.hub.configure(ctx, commit, next) })
}

// A Verdict is what Verify found.
type Verdict = applier.Verdict

// Verify rebuilds golden state aside, from the kept files and stewards' decisions, and compares.
func (c *Caller) Verify(ctx context.Context) (*Verdict, error) {
	if err := c.Operator(ctx); err != nil {
		return nil, err
	}
	v, err := c.View(ctx)
	if err != nil {
		return nil, err
	}
	defer v.Close()
	if v.config.Tokenises() {
		if _, err := c.hub.secret(ctx); err != nil {
			return nil, err
		}
	}
	verdict, err := applier.Verify(ctx, v.tx, v.config, c.hub.blobs)
	if err != nil {
		return nil, err
	}
	return verdict, v.verifyClosings(verdict)
}
