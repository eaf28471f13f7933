package applier

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/model"
)

// Load applies deliveries that have been read, in one revision: any number of one feed, unless a load of it can change
// what it does not name; or of one entity, each from another source. Unless a person has released them, it fails with a
// Hold if any is unusual.
func (c *Commit) Load(released bool, deliveries ...*Delivery) error {
	if err := c.checkEngine(); err != nil {
		return err
	}
	var runs [][]*Delivery
	for _, d := range deliveries {
		if last := len(runs) - 1; last >= 0 && runs[last][0].Load.Feed == d.Load.Feed {
			runs[last] = append(runs[last], d)
		} else {
			runs = append(runs, []*Delivery{d})
		}
	}
	for i, run := range runs {
		if err := c.refresh(run); err != nil {
			return err
		}
		if f := run[0].Feed; len(run) > 1 && !f.Groups() || slices.ContainsFunc(runs[:i], func(other []*Delivery) bool {
			return f.Type != nil || other[0].Feed.Entity != f.Entity || other[0].Feed.Source == f.Source
		}) {
			return refuse("load %d cannot share a revision with the others", run[0].Load.ID)
		}
		for _, d := range run {
			if err := c.checkGates(d, len(run), released); err != nil {
				return err
			}
			d.Load.Revision = c.Tx.Head.Revision
		}
	}
	for _, run := range runs {
		if err := c.ingestNew(run...); err != nil || run[0].Records == nil {
			return err
		}
	}
	w := c.on(deliveries[0].Feed.Entity)
	if err := c.settle(); err != nil {
		return err
	}
	for _, run := range runs {
		for _, d := range run {
			if err := w.countRetired(d, len(run) == 1); err != nil {
				return err
			}
		}
		if released {
			continue
		}
		if err := w.checkUsual(run[0]); err != nil {
			return err
		}
	}
	return nil
}

// countRetired gives a delivery those of its source's newly retired records that it names, or all if it is alone.
func (w *work) countRetired(d *Delivery, alone bool) error {
	if alone {
		d.Load.Retired = int64(w.retired[d.Feed.Source])
	} else if d.Load.Retired = 0; w.retired[d.Feed.Source] > 0 {
		for id := range roaring.Values(d.claim.Asserted) {
			if w.byID[model.RecordID(id)].newlyRetired() {
				d.Load.Retired++
			}
		}
	}
	return w.Tx.CountRetired(&d.Load)
}

// refresh reads a feed's deliveries again if another revision has since changed how their files read.
func (c *Commit) refresh(run []*Delivery) error {
	name := run[0].Load.Feed
	corrections, err := c.Tx.Corrections(name)
	if err != nil {
		return err
	}
	current := c.Config.Feeds[name]
	if current == nil {
		return refuse("the feed %s is no longer in the configuration", name)
	}
	for _, d := range run {
		if current == d.Feed && reflect.DeepEqual(corrections, d.Corrections) {
			continue
		}
		d.Abandon()
		d.Feed, d.Corrections = current, corrections
		if err := d.Read(c.ctx, c.blobs, c.Trial); err != nil {
			return err
		}
	}
	return nil
}

// A load that retires or re-clusters no more than these is never unusual, whatever their share.
const (
	fewRetired     = 2
	fewReclustered = 10
)

func (w *work) checkUsual(d *Delivery) error {
	kept, retired, late := len(d.Records.Entries)+len(d.Records.Present), w.retired[d.Feed.Source], w.bornRetired[d.Feed.Source]
	switch held := retired + kept - w.bornOf[d.Feed.Source]; {
	case !d.Feed.Snapshot:
	case kept == 0 && d.Load.Quarantined == 0:
		return Hold{fmt.Errorf("the snapshot is empty, and would retire %d records", retired)}
	case retired <= fewRetired || !d.Feed.Unusual(retired, held):
	case late == retired:
		return Hold{fmt.Errorf("a newer snapshot omits %d of its %d records, so they would be retired", retired, held)}
	default:
		return Hold{fmt.Errorf("it would retire %d of %d records", retired, held)}
	}
	if w.moved <= fewReclustered {
		return nil
	}
	all, err := w.Tx.CountRecords(w.entity.Name)
	if before := all - w.born; err == nil && d.Feed.Unusual(w.moved, before) {
		return Hold{fmt.Errorf("it would move %d of %d records to other golden records", w.moved, before)}
	}
	return err
}
