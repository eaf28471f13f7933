package applier

import (
	"cmp"
	"fmt"
	"time"
)

// checkGates refuses a delivery that cannot be right, and holds one that is unusual unless a person has released it.
func (c *Commit) checkGates(d *Delivery, released bool) error {
	if released {
		return nil
	}
	return cmp.Or(c.checkTimes(d), c.checkReissue(d))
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
