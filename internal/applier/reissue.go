package applier

import (
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/internal/store"
)

// checkReissue holds a file that would replace a much longer one, as an export that failed would.
func (c *Commit) checkReissue(d *Delivery) error {
	if !d.Feed.ReissueReplaces {
		return nil
	}
	loads, err := c.Tx.LoadsOf(d.Load.Feed)
	loads = slices.DeleteFunc(loads, func(l *store.Load) bool { return l.Undone || d.Feed.Issue(l.File) != d.Feed.Issue(d.Load.File) })
	if len(loads) == 0 {
		return err
	}
	old := loads[len(loads)-1]
	lost := int(old.Total - d.Load.Total)
	if old.Moment().Compare(d.Load.Moment()) < 0 && lost > 0 && (d.Load.Total == 0 || lost > fewRetired && d.Feed.Unusual(lost, int(old.Total))) {
		return Hold{fmt.Errorf("it would replace load %d, and cut its rows from %d to %d", old.ID, old.Total, d.Load.Total)}
	}
	return nil
}
