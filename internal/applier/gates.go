package applier

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/nayose-mdm/nayose/internal/feed"
)

// maxHistory is how many of a feed's earlier loads the gates look through for like files.
const maxHistory = 2000

// checkGates refuses a delivery that cannot be right, and holds one that is unusual unless a person has released it.
// It makes no query unless a gate needs the feed's history, and a push to a port has none. Deliveries that come in a crowd
// share the looking.
func (c *Commit) checkGates(d *Delivery, crowd int, released bool) (err error) {
	var verdict feed.Verdict
	if load := &d.Load; !d.Single {
		verdict, err = d.Feed.Judge(feed.Candidate{
			Past: feed.Past{File: load.File, Hash: load.Hash, SourceTime: load.SourceTime}, Control: d.Control, Account: &d.Account,
			History: func() ([]feed.Past, error) {
				if d.Pushed && d.Feed.Port != nil {
					return nil, nil
				}
				return c.Tx.StandingLoads(load.Feed, 0, load.SourceTime, maxHistory/crowd)
			},
		}, time.Now())
	}
	switch {
	case err != nil:
		return err
	case verdict.Wrong != nil:
		return Refusal{verdict.Wrong}
	case released:
		return nil
	}
	err = cmp.Or(c.checkTimes(d), c.checkReissue(d))
	hold, held := errors.AsType[Hold](err)
	switch {
	case verdict.Unusual == nil || err != nil && !held:
		return err
	case held:
		return Hold{fmt.Errorf("%w; %w", hold.error, verdict.Unusual)}
	}
	return Hold{verdict.Unusual}
}

// clockSlack is how far a source's clock may run ahead of the hub's.
const clockSlack = 10 * time.Minute

// checkTimes holds a load from the future, which would outrank every true change until that day came.
func (c *Commit) checkTimes(d *Delivery) error {
	latest := d.Load.SourceTime
	if d.Records != nil {
		for _, entry := range d.Records.Entries {
			latest = max(latest, entry.Time)
		}
	}
	if at := time.Unix(latest, 0); time.Until(at) > clockSlack {
		return Hold{fmt.Errorf("its time, %s, is in the future", at.In(c.Config.Zone).Format(time.DateTime))}
	}
	return nil
}
