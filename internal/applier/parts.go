package applier

import (
	"context"
	"errors"

	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A load is compared at once with no more than so many lines for each of its own, and with a part for each and a few
// more. The rest, such as one pushed line among a day's random IDs, are compared later, many at a time.
const (
	linesPerLine = 10_000
	fewParts     = 8
)

func (d *Delivery) listedParts() []*store.ListedPart {
	listed := make([]*store.ListedPart, len(d.parts))
	for i, part := range d.parts {
		listed[i] = d.Load.List(part)
	}
	return listed
}

func (d *Delivery) planCheck(l *ledger.Ledger, tx *store.Tx, cfg *config.Config) (*ledger.Check, error) {
	return l.PlanCheck(tx, cfg, d.Feed, d.listedParts(), fewParts+int(d.taken()))
}

// FindRepeats compares a delivery of movements that has been read with the ledger, under no lock. A load that is applied
// without it gives the same figures, and its account is completed later.
func (d *Delivery) FindRepeats(ctx context.Context, s *store.Store, l *ledger.Ledger) error {
	if len(d.parts) == 0 {
		return nil
	}
	var kin []string
	plan := func() (*ledger.Check, error) {
		tx, err := s.Read(ctx)
		if err != nil {
			return nil, err
		}
		defer tx.Close()
		stored, err := tx.InForce()
		if err != nil || stored.Config.Feeds[d.Feed.Name] != d.Feed {
			return &ledger.Check{}, err
		}
		for _, f := range ledger.Kin(stored.Config, d.Feed) {
			kin = append(kin, f.Name)
		}
		return d.planCheck(l, tx, stored.Config)
	}
	check, err := plan()
	if err == nil && check.Lines() > 0 && d.taken() >= store.SmallPart {
		// Parts without bounds would otherwise be read for every load.
		if err = (&ledger.Upkeep{Ledger: l, Store: s}).Measure(ctx, kin...); err == nil {
			check, err = plan()
		}
	}
	if err != nil || !check.Whole || check.Lines() > linesPerLine*d.taken() {
		return err
	}
	if err := check.Run(ctx, false); err != nil {
		return err
	}
	d.check = check
	return nil
}

// ingestParts enters a delivery's parts in the manifest. They are checked if nothing has come, since they were
// compared, that could share an ID with them.
func (c *Commit) ingestParts(d *Delivery) error {
	if d.Feed.ReplacesByName() && d.Feed.Replacing(d.Load.File) {
		if err := c.Tx.SaveIssue(&d.Load, d.Feed.IssueOf(d.Load.File)); err != nil {
			return err
		}
	}
	now, err := d.planCheck(ledger.New(c.blobs), c.Tx, c.Config)
	if err != nil {
		return err
	}
	var repeats store.Repeats
	switch {
	case d.check != nil && d.check.Covers(now):
		repeats, err = d.check.Repeats[d.Load.ID], c.Tx.AddClashes(d.check.Clashes)
	case !now.Whole || now.Lines() > 0:
		repeats.Lines = store.Uncounted
	}
	d.Load.Repeated, d.Load.Unchanged, d.Load.Applied = repeats.Lines, repeats.Unchanged, d.taken()-repeats.Unchanged
	return errors.Join(err, c.Tx.SaveParts(d.Load.ID, d.parts, repeats.Lines != store.Uncounted))
}

func verifyLedger(c *Commit, verdict *Verdict) error {
	l := ledger.New(c.blobs)
	defer l.Close()
	for _, name := range c.Config.FeedNames() {
		if c.Config.Feeds[name].Type == nil {
			continue
		}
		loads, err1 := c.Tx.LoadsOf(name)
		held, parts, err2 := l.Held(c.ctx, c.Tx, c.Config.Feeds[name], func(path string, err error) { verdict.differ("the ledger's part %s: %v", path, err) })
		if err := errors.Join(err1, err2); err != nil {
			return err
		}
		verdict.Parts += parts
		for _, load := range loads {
			if taken := load.Applied + load.Unchanged; !load.Undone && c.intact(load, verdict) && held[load.ID] != taken {
				verdict.differ("the ledger holds %d of the %d movements of load %d", held[load.ID], taken, load.ID)
			}
		}
	}
	return nil
}
