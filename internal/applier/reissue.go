package applier

import (
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// checkReissue holds a file that would replace much more than it brings, as an export that failed would.
func (c *Commit) checkReissue(d *Delivery) error {
	switch {
	case !d.Feed.Replacing(d.Load.File):
		return nil
	case d.Feed.ReplacesDays():
		return c.checkDays(d)
	}
	old, err := c.lastIssue(d)
	if old != nil && old.Moment().Compare(d.Load.Moment()) < 0 && d.cuts(old.Total, d.Load.Total) {
		return Hold{fmt.Errorf("it would replace load %d, and cut its rows from %d to %d", old.ID, old.Total, d.Load.Total)}
	}
	return err
}

// cuts reports whether it takes a person to replace so many rows with so few.
func (d *Delivery) cuts(before, after int64) bool {
	lost := int(before - after)
	return lost > 0 && (after == 0 || lost > fewRetired && d.Feed.Unusual(lost, int(before)))
}

// lastIssue returns the newest load that a delivery's name makes it an issue of, or nil.
func (c *Commit) lastIssue(d *Delivery) (*store.Load, error) {
	if d.Feed.Type != nil {
		return c.Tx.NewestIssue(d.Feed.Name, d.Feed.IssueOf(d.Load.File))
	}
	loads, err := c.Tx.LoadsOf(d.Load.Feed)
	loads = slices.DeleteFunc(loads, func(l *store.Load) bool { return l.Undone || d.Feed.Issue(l.File) != d.Feed.Issue(d.Load.File) })
	if len(loads) == 0 {
		return nil, err
	}
	return loads[len(loads)-1], err
}

// checkDays looks at each day by itself, since one late line in today's file would replace all of yesterday.
func (c *Commit) checkDays(d *Delivery) error {
	l := ledger.New(c.blobs)
	defer l.Close()
	losses, err := l.Losses(c.ctx, c.Tx, d.Feed, d.listedParts())
	for _, loss := range losses {
		if d.cuts(loss.Before, loss.After) {
			return Hold{fmt.Errorf("it would replace %d lines of %s with %d", loss.Before, loss.Day, loss.After)}
		}
	}
	return err
}
